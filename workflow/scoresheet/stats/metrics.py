"""What a metric must provide to get intervals and tests, and the simplest one that does: a mean.

`confusion` has the metrics of a confusion matrix, and `auc` those of a ranking.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from scoresheet.core.model import POSITIVE, Field, Floats, Ints, Predictions
from scoresheet.stats.rows import WeightedRows, sum_by, weighted_rows

# scikit-learn clips probabilities to this, so that a certain error has a finite log loss.
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class OneRowBounds:
    """Each group's score, and the most that one more row could lower it and raise it."""

    value: Floats  # NaN where the score is undefined.
    # Indexed [group, the added row's true class], or with one column if the class does not matter.
    fall: Floats
    rise: Floats

    def take(self, groups: Ints) -> OneRowBounds:
        return OneRowBounds(self.value[groups], self.fall[groups], self.rise[groups])


@dataclass(frozen=True)
class Influence(OneRowBounds):
    """All that the jackknife needs to know about a score."""

    # For each unit, how the score changes when it is left out. 0 if it is then undefined.
    change: Floats
    # For each group, the part of the jackknife's bias that comes from random class sizes.
    size_bias: Floats | float = 0


class Estimator(Protocol):
    """Computes one metric for every group of some rows."""

    # True if a difference is tested against the normal distribution, and not Student's t.
    normal_test: ClassVar[bool]

    @property
    def field(self) -> Field: ...

    def values(self, rows: WeightedRows) -> Floats: ...

    def influence(self, rows: WeightedRows) -> Influence: ...

    def difference_bounds(
        self, a: OneRowBounds, b: OneRowBounds, largest_change: Floats
    ) -> tuple[Floats, Floats]:
        """The most that one unseen row could lower a's lead over b, and raise it.

        `largest_change` is the most that leaving out any one unit changes that lead.
        """


@dataclass(frozen=True)
class Metric:
    title: str
    estimator: Estimator
    low: float = 0
    high: float = 1
    higher_is_better: bool = True
    needs_probabilities: bool = False
    # An average over many small classes can be more biased than its interval is wide. It gets no
    # interval if `macro` is set and many classes have one unit, or if very many classes have at
    # most `small_class` units. See `jackknife.too_sparse`.
    macro: bool = False
    small_class: int = 0

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    @property
    def of_scores(self) -> bool:
        return self.estimator.field == "scores"

    @property
    def word(self) -> str:
        """The title as it is written inside a sentence."""
        keeps_capital = not self.title[1].islower() or self.title.startswith("Brier")
        return self.title if keeps_capital else self.title[0].lower() + self.title[1:]


def metric_value(predictions: Predictions, name: str) -> float | None:
    """The score with no interval. None if it is undefined, or cannot be computed for this run."""
    if name not in predictions.metrics:
        return None
    estimator = predictions.kind.metrics[name].estimator
    return nan_to_none(estimator.values(weighted_rows(predictions, estimator.field)))[0]


def bounds_of_disagreement(a: OneRowBounds, b: OneRowBounds) -> tuple[Floats, Floats]:
    """`difference_bounds` for an unseen row that one run gets right and the other wrong."""
    return (a.fall + b.rise).max(1), (a.rise + b.fall).max(1)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is zero."""
    if not denominator.all():
        denominator = np.where(denominator == 0, np.nan, denominator)
    return numerator / denominator


def finite_or_zero(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def nan_to_none(values: Floats) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


@dataclass(frozen=True)
class RowMean:
    """The mean of a number that each row has, such as a grade or a loss. It is never negative."""

    field: Field
    row_values: Callable[[Predictions], Floats]
    # For each group, the largest value that an unseen row is taken to have.
    largest_value: Callable[[WeightedRows], Floats | float] = lambda _: 1.0

    normal_test: ClassVar[bool] = False

    def values(self, rows: WeightedRows) -> Floats:
        return _mean(rows, self.row_values(rows.predictions))

    def influence(self, rows: WeightedRows) -> Influence:
        row_values = self.row_values(rows.predictions)
        mean = _mean(rows, row_values)
        unit_size = sum_by(rows.unit, rows.weight, rows.unit_count)
        remaining = rows.group_size[rows.unit_group] - unit_size
        change = finite_or_zero(ratio(rows.sum_by_unit(mean[rows.group] - row_values), remaining))
        fall = mean / (rows.group_size + 1)
        rise = (self.largest_value(rows) - mean) / (rows.group_size + 1)
        return Influence(mean, fall[:, None], np.maximum(rise, 0)[:, None], change)

    def difference_bounds(
        self, a: OneRowBounds, b: OneRowBounds, largest_change: Floats
    ) -> tuple[Floats, Floats]:
        if self.field != "scores":
            return bounds_of_disagreement(a, b)
        # With a loss, a row that both runs get wrong costs the more confident run more.
        extra = a.rise - b.rise
        return np.maximum(largest_change, -extra.min(1)), np.maximum(largest_change, extra.max(1))


def true_class_probability(predictions: Predictions) -> Floats:
    scores = predictions.scores
    assert scores is not None
    if scores.ndim == 1:
        return np.where(predictions.truth == POSITIVE, scores, 1 - scores)
    return scores[np.arange(len(predictions)), predictions.truth]


def _mean(rows: WeightedRows, row_values: Floats) -> Floats:
    totals = sum_by(rows.group, rows.total_weight * row_values, rows.group_count)
    return ratio(totals, rows.group_size)


def _squared_error(predictions: Predictions) -> Floats:
    """As in scikit-learn, it is summed over the classes, and halved if there are two."""
    scores, of_truth = predictions.scores, true_class_probability(predictions)
    assert scores is not None
    on_true_class = (1 - of_truth) ** 2
    if scores.ndim == 1:
        return on_true_class
    on_others = np.maximum(np.einsum("ij,ij->i", scores, scores) - of_truth**2, 0)
    error: Floats = (on_true_class + on_others) * _largest_squared_error(predictions) / 2
    return error


def _largest_squared_error(predictions: Predictions) -> float:
    return 1.0 if predictions.kind.class_count == 2 else 2.0


def _log_loss(probability: Floats) -> Floats:
    return -np.log(np.clip(probability, _EPSILON, 1 - _EPSILON))


def _largest_log_loss(rows: WeightedRows) -> Floats:
    """Log loss has no upper bound, so use the loss if the most confident answer had been wrong."""
    scores = rows.predictions.scores
    assert scores is not None
    if scores.ndim == 1:
        least_likely = np.minimum(scores, 1 - scores)
    else:
        of_another_class = (1 - scores.max(1)) / max(scores.shape[1] - 1, 1)
        least_likely = np.minimum(of_another_class, true_class_probability(rows.predictions))
    lowest = np.ones(rows.group_count)
    np.minimum.at(lowest, rows.group, least_likely)
    return _log_loss(lowest)


SHARE_CORRECT = RowMean("predicted", lambda predictions: predictions.credit)
MEAN_GRADE = RowMean("grades", lambda predictions: predictions.credit)
BRIER = RowMean("scores", _squared_error, lambda rows: _largest_squared_error(rows.predictions))
LOG_LOSS = RowMean(
    "scores", lambda predictions: _log_loss(true_class_probability(predictions)), _largest_log_loss
)
