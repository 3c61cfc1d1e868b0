"""Comparing two runs from Python."""

from dataclasses import dataclass
from typing import Any

from scoresheet import wording
from scoresheet.analysis.alignment import align
from scoresheet.analysis.comparing import RANKED_BY
from scoresheet.analysis.ranking import Pair
from scoresheet.analysis.scores import policy_for
from scoresheet.analysis.shared import Shared, contrast
from scoresheet.api import ARRAY_KEYS, check_threshold, config_of
from scoresheet.config import make_config
from scoresheet.model import Task
from scoresheet.reading.runs import array_runs
from scoresheet.refusal import Refusal
from scoresheet.stats.metrics import METRICS, available, title


@dataclass(frozen=True, repr=False)
class Difference:
    """a's score less b's, on the `n` items that both answered. What is undefined is None."""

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
    _items: int  # Where items have several rows, `n` counts those.

    @classmethod
    def of(cls, pair: Pair, task: Task) -> Difference:
        gap = pair.difference
        return cls(
            *(pair.a, pair.b, pair.metric, pair.n, pair.score_a, pair.score_b),
            *(gap.value, gap.low, gap.high, pair.p, pair.p_permutation, title(pair.metric, task)),
            pair.items,
        )

    def __repr__(self) -> str:
        a, b, gap, low, high = map(
            wording.number, (self.score_a, self.score_b, self.difference, self.low, self.high)
        )
        test = "no test" if self.p_value is None else wording.p_value(self.p_value)
        return (
            f"{self._title} on {wording.count(self._items, 'item')}: {self.a} {a}, {self.b} {b}. "
            f"Difference {gap} [{low}, {high}], {test}."
        )


def compare(labels: Any, a: Any, b: Any, *, metric: str | None = None, **config: Any) -> Difference:
    """Test two runs' predictions of the same items against each other, by default on F1.

    For a metric of probabilities, such as `roc_auc`, `a` and `b` are probabilities. Further
    keywords are config keys, such as `positive=1`.
    """
    checked = config_of(config, (*ARRAY_KEYS, "ranking"))
    make_config({"ranking": {"metric": metric}})  # It refuses an unknown metric.
    if metric and checked.ranking.metric not in (None, metric):
        raise Refusal(
            f"metric is {metric}, and ranking.metric is {checked.ranking.metric}. Give one."
        )
    metric, reading, sides = metric or checked.ranking.metric, checked.reading(""), {"a": a, "b": b}
    of_scores = metric and METRICS[metric].of_scores
    results, scores = ({}, sides) if of_scores else (sides, {})
    runs = array_runs(labels, results, scores, reading)
    check_threshold(checked, [run.source for run in runs])
    aligned = align(runs)
    policy = policy_for(aligned.task, checked.missing)
    ours, theirs = (aligned.predictions(name, policy) for name in aligned.runs)
    both = [name for name in available(ours) if name in available(theirs)]
    metric = metric or next((name for name in RANKED_BY if name in both), RANKED_BY[0])
    if metric not in both:
        raise Refusal(f"these predictions have no {metric}. Use one of {', '.join(both)}.")
    shared = Shared([ours], [theirs], {})
    found = contrast("a", "b", [shared], metric, checked.scoring, checked.ranking.alpha)
    return Difference.of(found, aligned.task)
