"""Metrics that are the mean of a number for each row: a grade, or a loss."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoresheet.model import POSITIVE, Floats, Predictions
from scoresheet.stats.keys import add_up
from scoresheet.stats.measure import Influence, Reach, only_one_right, or_zero, ratio
from scoresheet.stats.sample import Field, Sample

# Where scikit-learn clips a probability, so that a certain error has a finite loss.
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class RowMean:
    field: Field
    of_rows: Callable[[Predictions], Floats]  # None is below 0.
    ceiling: Callable[[Sample], Floats | float] = lambda _: 1.0  # For a row that is yet to come.

    def values(self, sample: Sample) -> Floats:
        return _mean(sample, self.of_rows(sample.rows))

    def influence(self, sample: Sample) -> Influence:
        numbers = self.of_rows(sample.rows)
        value = _mean(sample, numbers)
        others = sample.size[sample.unit_part] - add_up(
            sample.unit, sample.weight, len(sample.count)
        )
        change = or_zero(ratio(sample.by_unit(value[sample.part] - numbers), others))
        fall, rise = (room / (sample.size + 1) for room in (value, self.ceiling(sample) - value))
        return Influence(value, fall[:, None], np.maximum(rise, 0)[:, None], change)

    def gap_steps(self, a: Reach, b: Reach, largest: Floats) -> tuple[Floats, Floats]:
        if self.field != "scores":
            return only_one_right(a, b)
        # A row that both get wrong costs the more confident run more.
        more = a.rise - b.rise
        return np.maximum(largest, -more.min(1)), np.maximum(largest, more.max(1))


def _mean(sample: Sample, numbers: Floats) -> Floats:
    return ratio(add_up(sample.part, sample.mass * numbers, sample.parts), sample.size)


def credit(p: Predictions) -> Floats:
    return p.credit


def squared_error(p: Predictions) -> Floats:
    """As in scikit-learn: summed over the classes, and halved where there are two."""
    assert p.scores is not None
    missed = (1 - of_truth(p)) ** 2
    if p.scores.ndim == 1:
        return missed
    others = np.maximum(np.einsum("ij,ij->i", p.scores, p.scores) - of_truth(p) ** 2, 0)
    error: Floats = (missed + others) * worst_squared_error(p) / 2
    return error


def worst_squared_error(p: Predictions) -> float:
    return 1.0 if len(p.task.classes) == 2 else 2.0


def surprise(p: Predictions) -> Floats:
    return _loss(of_truth(p))


def worst_surprise(sample: Sample) -> Floats:
    """Log loss has no bound, so this is the part's most confident answer, turned wrong."""
    scores = sample.rows.scores
    assert scores is not None
    if scores.ndim == 1:
        doubt = np.minimum(scores, 1 - scores)
    else:
        doubt = np.minimum((1 - scores.max(1)) / max(scores.shape[1] - 1, 1), of_truth(sample.rows))
    least = np.ones(sample.parts)
    np.minimum.at(least, sample.part, doubt)
    return _loss(least)


def of_truth(p: Predictions) -> Floats:
    """The probability that each row gives to its true class."""
    assert p.scores is not None
    if p.scores.ndim == 1:
        return np.where(p.truth == POSITIVE, p.scores, 1 - p.scores)
    return p.scores[np.arange(len(p)), p.truth]


def _loss(probability: Floats) -> Floats:
    return -np.log(np.clip(probability, _EPSILON, 1 - _EPSILON))
