"""Scoring one run from Python."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scores import make_scorecard, unused_threshold
from scoresheet.config import make_config
from scoresheet.model import Run, Source
from scoresheet.reading.discovery import single
from scoresheet.reading.runs import array_runs, read_runs, table_runs
from scoresheet.refusal import Refusal
from scoresheet.settings import Config

# The config keys that can have an effect on each kind of input.
ARRAY_KEYS = (
    *("positive", "values", "classes", "extract", "threshold"),
    *("missing", "intervals", "seed", "limits"),
)
_TABLE_KEYS = (*ARRAY_KEYS, "columns", "exclude")
_FILE_KEYS = (*_TABLE_KEYS, "gold", "encoding", "overrides")


def score(data: Any, results: Any = None, /, *, scores: Any = None, **config: Any) -> Scorecard:
    """Score a result file, a DataFrame, or labels against results and `scores` (probabilities).

    Further keywords are config keys, such as `positive=1` or `missing="drop"`. Raises `Refusal`
    where the workflow would refuse the file.
    """
    if results is not None or scores is not None:
        checked = config_of(config, ARRAY_KEYS)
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


def load(path: str | PathLike[str]) -> Scorecard:
    """Open a metrics.json."""
    return Scorecard.from_json(Path(path).read_bytes())


def score_file(path: Path, config: Config) -> Scorecard:
    """Unlike a keyword, a config file may hold keys that are meant for other files."""
    return make_scorecard(_only(_file_runs(path, config)), config.scoring)


def config_of(keywords: Mapping[str, Any], effective: Collection[str]) -> Config:
    config = make_config(keywords)
    if idle := [key for key in keywords if key not in effective]:
        raise Refusal(f"{wording.series(idle)} can have no effect in this call. Leave that out.")
    return config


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
