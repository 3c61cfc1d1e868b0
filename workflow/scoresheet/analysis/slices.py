"""A run's scores within each type of item, and within each value of a column to slice by."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scoresheet.model import POSITIVE, Estimate, Groups, Predictions, Run, Task
from scoresheet.settings import Policy, Scoring
from scoresheet.stats.intervals import by_group
from scoresheet.stats.metrics import HEADLINE, METRICS, available

SLICE_METRICS = (*HEADLINE, "specificity", "roc_auc", "average_precision", "brier", "log_loss")
_SEVERAL = -1


@dataclass(frozen=True)
class Slice:
    column: str
    value: str
    n: int
    missing: int
    estimates: dict[str, Estimate]


def within_one_class(task: Task, code: int) -> str:
    """The one rate to tell there: precision would be 1 or 0 whatever the run did."""
    if not task.has_positive:
        return "accuracy"
    return "recall" if code == POSITIVE else "specificity"


def in_slice_order(metrics: Collection[str | None]) -> list[str]:
    """The usual metrics of slices first, and then any other."""
    return [name for name in dict.fromkeys([*SLICE_METRICS, *METRICS]) if name in metrics]


def score_slices(run: Run, policy: Policy, scoring: Scoring) -> list[Slice]:
    chosen, slices = run.predictions.under(policy), []
    metrics = in_slice_order({*SLICE_METRICS, scoring.ranking_metric})
    for column, groups in run.slices.items():
        count, within = len(groups.values), groups.index >= 0
        sizes, missing = (
            np.bincount(groups.index[rows], minlength=count).tolist()
            for rows in (within, within & ~run.predictions.answered)
        )
        told = _metrics_to_tell(chosen, groups, metrics)
        wanted = [name for name in metrics if any(name in each for each in set(told))]
        found = by_group(chosen, groups, scoring, wanted)
        slices += [
            Slice(column, value, sizes[i], missing[i], {name: found[i][name] for name in told[i]})
            for i, value in enumerate(groups.values)
            if sizes[i]
        ]
    return slices


def _metrics_to_tell(
    predictions: Predictions, groups: Groups, metrics: list[str]
) -> list[tuple[str, ...]]:
    within = groups.index >= 0
    index, truth = groups.index[within], predictions.truth[within]
    only = np.zeros(len(groups.values), truth.dtype)
    only[index] = truth
    only[index[truth != only[index]]] = _SEVERAL
    has = available(predictions)

    def told(code: int) -> tuple[str, ...]:
        names = metrics if code == _SEVERAL else [within_one_class(predictions.task, code)]
        return tuple(name for name in names if name in has)

    by_code = {code: told(code) for code in set(only.tolist())}
    return [by_code[code] for code in only.tolist()]
