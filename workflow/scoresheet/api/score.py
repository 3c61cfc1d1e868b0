"""Scoring one run, and comparing two, from Python."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from scoresheet.analysis.alignment import align
from scoresheet.analysis.overlap import SharedItems, compare_shared
from scoresheet.analysis.ranking import Pair
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scoring import make_scorecard
from scoresheet.analysis.summary import unused_threshold
from scoresheet.core import wording
from scoresheet.core.config import Config
from scoresheet.core.kind import Kind
from scoresheet.core.model import Run, Source
from scoresheet.core.refusal import Refusal
from scoresheet.kinds import METRICS, metric_of
from scoresheet.pipeline.config_loader import make_config
from scoresheet.reading.discovery import single
from scoresheet.reading.runs import array_runs, read_runs, table_runs

# The config keys that can have an effect on each sort of input.
_ARRAY_KEYS = (
    *("positive", "values", "classes", "extract", "threshold"),
    *("missing", "intervals", "seed", "limits"),
)
_TABLE_KEYS = (*_ARRAY_KEYS, "columns", "exclude")
_FILE_KEYS = (*_TABLE_KEYS, "gold", "encoding", "overrides")


@dataclass(frozen=True, repr=False)
class Difference:
    """a's score minus b's, on the `n` items that both answered. An undefined value is None."""

    a: str
    b: str
    metric: str
    n: int
    score_a: float | None
    score_b: float | None
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None  # Not corrected for other comparisons.
    p_permutation: float | None
    _title: str
    _items: int  # If items have several rows, `n` counts the rows.

    @classmethod
    def of(cls, pair: Pair, kind: Kind) -> Difference:
        return cls(
            a=pair.a,
            b=pair.b,
            metric=pair.metric,
            n=pair.n,
            score_a=pair.score_a,
            score_b=pair.score_b,
            difference=pair.difference.value,
            low=pair.difference.low,
            high=pair.difference.high,
            p_value=pair.p,
            p_permutation=pair.p_permutation,
            _title=metric_of(kind, pair.metric).title,
            _items=pair.items,
        )

    def __repr__(self) -> str:
        a, b, difference, low, high = map(
            wording.number, (self.score_a, self.score_b, self.difference, self.low, self.high)
        )
        test = "no test" if self.p_value is None else wording.p_value(self.p_value)
        return (
            f"{self._title} on {wording.count(self._items, 'item')}: {self.a} {a}, {self.b} {b}. "
            f"Difference {difference} [{low}, {high}], {test}."
        )


def score(data: Any, results: Any = None, /, *, scores: Any = None, **config: Any) -> Scorecard:
    """Scores a result file, a DataFrame, or labels against results and `scores` (probabilities).

    Further keywords are config keys, such as `positive=1` or `missing="drop"`. Raises `Refusal`
    where the workflow would refuse the file.
    """
    if results is not None or scores is not None:
        checked = config_of(config, _ARRAY_KEYS)
        reading = checked.reading("")
        runs = array_runs(data, {"": results}, {"": scores}, reading)
    elif isinstance(data, str | PathLike):
        checked = config_of(config, _FILE_KEYS)
        runs = _file_runs(Path(data), checked)
    elif hasattr(data, "items"):
        checked = config_of(config, _TABLE_KEYS)
        reading = checked.reading("")
        runs = table_runs("", data, reading)
    else:
        raise TypeError("score() takes a path, a DataFrame, or labels with results or scores")
    run = _only(runs)
    check_threshold(checked, [run.source])
    return make_scorecard(run, checked.scoring)


def compare(labels: Any, a: Any, b: Any, *, metric: str | None = None, **config: Any) -> Difference:
    """Tests two runs' predictions of the same items against each other, by default on F1.

    For a metric of probabilities, such as `roc_auc`, `a` and `b` are probabilities. Further
    keywords are config keys, such as `positive=1`.
    """
    checked = config_of(config, (*_ARRAY_KEYS, "ranking"))
    check_metric(metric)
    if metric and checked.ranking.metric not in (None, metric):
        raise Refusal(
            f"metric is {metric}, and ranking.metric is {checked.ranking.metric}. Give one."
        )
    metric, sides = metric or checked.ranking.metric, {"a": a, "b": b}
    results, scores = ({}, sides) if metric and METRICS[metric].of_scores else (sides, {})
    runs = array_runs(labels, results, scores, checked.reading(""))
    check_threshold(checked, [run.source for run in runs])

    aligned = align(runs)
    kind, policy = aligned.kind, aligned.kind.policy_for(checked.missing)
    of_a, of_b = (aligned.predictions(name, policy) for name in aligned.runs)
    common = [name for name in of_a.metrics if name in of_b.metrics]
    usual = [name for name in kind.ranking_metrics if name in common] or kind.ranking_metrics
    metric = metric or usual[0]
    if metric not in common:
        raise Refusal(f"these predictions have no {metric}. Use one of {', '.join(common)}.")
    shared = SharedItems([of_a], [of_b], {})
    pair = compare_shared("a", "b", [shared], metric, checked.scoring, checked.ranking.alpha)
    return Difference.of(pair, kind)


def load(path: str | PathLike[str]) -> Scorecard:
    """Opens a metrics.json."""
    return Scorecard.from_json(Path(path).read_bytes())


def score_file(path: Path, config: Config) -> Scorecard:
    """Unlike `score`, it accepts keys that have no effect, as they may be meant for other files."""
    return make_scorecard(_only(_file_runs(path, config)), config.scoring)


def config_of(keywords: Mapping[str, Any], effective: Collection[str]) -> Config:
    config = make_config(keywords)
    if unused := [key for key in keywords if key not in effective]:
        raise Refusal(f"{wording.series(unused)} can have no effect in this call. Leave that out.")
    return config


def check_metric(metric: str | None) -> None:
    """Refuses an unknown metric, with the message that config would get."""
    make_config({"ranking": {"metric": metric}})


def check_threshold(config: Config, sources: Iterable[Source]) -> None:
    if problem := unused_threshold(config, sources):
        raise Refusal(problem)


def _file_runs(path: Path, config: Config) -> list[Run]:
    file = single(path, config)
    return read_runs(file, config.reading(file.name))


def _only(runs: list[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    names = [run.name for run in runs]
    raise Refusal(
        f"there are {wording.count(len(runs), 'run')} ({wording.series(names, 8)}), and this "
        "scores one. Use evaluate for all of them."
    )
