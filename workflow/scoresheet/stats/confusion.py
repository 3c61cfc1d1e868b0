"""The confusion matrix: its metrics, and how it compares with chance.

Each class contributes a few terms, and a metric is a function of their sums. Leaving out a unit
changes only the terms of that unit's classes, so the jackknife takes one pass over all units.

The exact test assumes that no two-class metric falls when a false negative becomes a true positive.
A property test checks that.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from scoresheet.core.model import (
    NEGATIVE,
    POSITIVE,
    Codes,
    ConfusionCell,
    Field,
    Floats,
    Predictions,
)
from scoresheet.stats.metrics import (
    Influence,
    OneRowBounds,
    bounds_of_disagreement,
    finite_or_zero,
    ratio,
)
from scoresheet.stats.rows import (
    ClassCounts,
    WeightedRows,
    count_keys,
    factorize,
    sum_by,
    weighted_rows,
)

# The order of the four cells of a binary confusion matrix.
TP, FP, FN, TN = range(4)
# The relative change in a class's size with which a metric's curvature is measured.
_SIZE_STEP = 0.1
# Added to a denominator, so that a class with no rows scores 0.
_TINY = 1e-30


@dataclass(frozen=True)
class Proportion:
    """Says that a binary metric is an increasing function of hits / (hits + misses)."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]

    @property
    def masks(self) -> list[list[float]]:
        """For the hits and for the misses, 1 at each of the four cells that belongs to them."""
        return [[float(cell in cells) for cell in range(4)] for cells in (self.hits, self.misses)]


def binary_counts(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> tuple[ClassCounts, ...]:
    """The counts of the negative class and of the positive class."""
    return (
        ClassCounts(tn, tn + fn, tn + fp, np.array(NEGATIVE)),
        ClassCounts(tp, tp + fp, tp + fn, np.array(POSITIVE)),
    )


@dataclass(frozen=True)
class ConfusionMetric:
    terms: Callable[[ClassCounts], Sequence[NDArray[Any]]]
    combine: Callable[..., Floats] = ratio  # Takes the sum of each term over the classes.
    codes: tuple[int, ...] = (NEGATIVE, POSITIVE)  # If this is one code, only that class counts.
    bayesian: bool = False  # Whether its interval can come from the Bayesian bootstrap.
    proportion: Proportion | None = None
    if_undefined: float = 0  # Its value in the exact test, where a permutation leaves it undefined.

    field: ClassVar[Field] = "predicted"
    normal_test: ClassVar[bool] = False

    def for_binary(self) -> ConfusionMetric:
        return replace(self, bayesian=True)

    def from_binary_counts(self, classes: Sequence[ClassCounts]) -> Floats:
        """Adds the two classes directly, which is faster than summing an axis of length two."""
        sums, *other_class = (self.terms(classes[code]) for code in self.codes)
        if other_class:
            sums = [np.add(a, b, dtype=float) for a, b in zip(sums, *other_class, strict=True)]
        return self.combine(*sums)

    def from_cells(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return self.from_binary_counts(binary_counts(tp, fp, fn, tn))

    def from_proportion(self, proportion: Floats) -> Floats:
        assert self.proportion is not None
        cells = np.zeros((4, *proportion.shape))
        cells[self.proportion.hits[0]] = proportion
        cells[self.proportion.misses[0]] = 1 - proportion
        return self.from_cells(*cells)

    def values(self, rows: WeightedRows) -> Floats:
        return self.combine(*self._terms(rows.class_counts).sum(-1))

    def influence(self, rows: WeightedRows) -> Influence:
        counts = rows.class_counts
        terms = self._terms(counts)
        sums = terms.sum(-1)
        value = self.combine(*sums)

        unit, in_unit = rows.unit_class_counts
        at = rows.unit_group[unit], in_unit.code
        without_unit = ClassCounts(
            correct=counts.correct[at] - in_unit.correct,
            predicted=counts.predicted[at] - in_unit.predicted,
            actual=counts.actual[at] - in_unit.actual,
            code=in_unit.code,
        )
        term_changes = self._terms(without_unit) - terms[:, *at]
        sum_changes = [sum_by(unit, changes, rows.unit_count) for changes in term_changes]
        change = self.combine(*(sums[:, rows.unit_group] + sum_changes)) - value[rows.unit_group]
        fall, rise = self._one_row_bounds(rows, terms, value)
        size_bias = self._size_bias(rows, terms, value)
        return Influence(value, fall, rise, finite_or_zero(change), size_bias)

    def difference_bounds(
        self, a: OneRowBounds, b: OneRowBounds, largest_change: Floats
    ) -> tuple[Floats, Floats]:
        return bounds_of_disagreement(a, b)

    def _one_row_bounds(
        self, rows: WeightedRows, terms: Floats, value: Floats
    ) -> tuple[Floats, Floats]:
        """An added row is correct, or predicts the class where a false positive costs most."""
        counts, sums = rows.class_counts, terms.sum(-1, keepdims=True)
        true_positive = self._terms(counts.plus(1, 1, 1)) - terms
        false_positive = self._terms(counts.plus(0, 1, 0)) - terms
        false_negative = self._terms(counts.plus(0, 0, 1)) - terms
        after_false_positive = self.combine(*(sums + false_positive))
        costliest = after_false_positive.argmin(-1, keepdims=True)
        np.put_along_axis(after_false_positive, costliest, np.inf, -1)
        second_costliest = after_false_positive.argmin(-1, keepdims=True)
        wrong_class = np.where(counts.code == costliest, second_costliest, costliest)
        error = false_negative + np.take_along_axis(false_positive, wrong_class[None], -1)
        after = np.stack([self.combine(*(sums + added)) for added in (true_positive, error)])
        moves = finite_or_zero(after - value[:, None])
        if len(counts.code) > rows.class_count:
            # The last code means "no class". A new row has one of the true classes that occur.
            moves = (moves * (counts.actual > 0))[..., :-1]
        return np.maximum(-moves.min(0), 0), np.maximum(moves.max(0), 0)

    def _size_bias(self, rows: WeightedRows, terms: Floats, value: Floats) -> Floats | float:
        """Half the metric's curvature in each class's relative size, times that size's variance.

        It matters where many classes each add a little, as with macro precision on ImageNet.
        """
        if rows.class_count == 2:
            return 0
        counts, sums = rows.class_counts, terms.sum(-1, keepdims=True)
        curvature = -2 * value[:, None]
        for step in (_SIZE_STEP, -_SIZE_STEP):
            resized = counts.plus(
                step * counts.correct, step * counts.correct, step * counts.actual
            )
            curvature = curvature + self.combine(*(sums + self._terms(resized) - terms))
        bias: Floats = finite_or_zero(ratio(curvature[:, :-1], rows.class_units)).sum(1)
        return bias / (2 * _SIZE_STEP**2)

    def _terms(self, counts: ClassCounts) -> Floats:
        terms = np.array(self.terms(counts), float)
        return terms * (counts.code == self.codes[0]) if len(self.codes) == 1 else terms


def _precision(counts: ClassCounts) -> Floats:
    """In an average, a class that is never predicted has a precision of 0."""
    return counts.correct / (counts.predicted + _TINY)


def _recall(counts: ClassCounts) -> Floats:
    return counts.correct / (counts.actual + _TINY)


def _f1(counts: ClassCounts) -> Floats:
    return 2 * counts.correct / (counts.predicted + counts.actual + _TINY)


def _macro(score: Callable[[ClassCounts], Floats]) -> ConfusionMetric:
    """The mean over the classes in the truth, which are the same for all runs of a dataset."""
    return ConfusionMetric(lambda counts: (score(counts), counts.actual > 0))


def _weighted(score: Callable[[ClassCounts], Floats]) -> ConfusionMetric:
    return ConfusionMetric(lambda counts: (score(counts) * counts.actual, counts.actual))


def _mean_of_two_or_more(total: Floats, classes: Floats) -> Floats:
    return ratio(total, classes * (classes > 1))


def _agreement_terms(counts: ClassCounts) -> tuple[Floats, Floats, Floats]:
    return counts.correct, counts.actual, counts.actual * counts.predicted


def _kappa(correct: Floats, n: Floats, chance: Floats) -> Floats:
    return ratio(correct * n - chance, n * n - chance)


def _mcc(
    correct: Floats, n: Floats, chance: Floats, actual_squares: Floats, predicted_squares: Floats
) -> Floats:
    spread = np.sqrt(np.maximum((n * n - actual_squares) * (n * n - predicted_squares), 0))
    return np.clip(ratio(correct * n - chance, spread), -1, 1)


ACCURACY = ConfusionMetric(
    lambda counts: (counts.correct, counts.actual),
    bayesian=True,
    proportion=Proportion(hits=(TP, TN), misses=(FP, FN)),
)
PRECISION = ConfusionMetric(
    lambda counts: (counts.correct, counts.predicted),
    codes=(POSITIVE,),
    bayesian=True,
    proportion=Proportion(hits=(TP,), misses=(FP,)),
)
RECALL = ConfusionMetric(
    lambda counts: (counts.correct, counts.actual),
    codes=(POSITIVE,),
    bayesian=True,
    proportion=Proportion(hits=(TP,), misses=(FN,)),
)
SPECIFICITY = replace(RECALL, codes=(NEGATIVE,), proportion=Proportion(hits=(TN,), misses=(FP,)))
F1 = ConfusionMetric(
    lambda counts: (2 * counts.correct, counts.predicted + counts.actual),
    codes=(POSITIVE,),
    bayesian=True,
    proportion=Proportion(hits=(TP,), misses=(FP, FN)),
)
BINARY_MACRO_F1 = ConfusionMetric(
    lambda counts: (_f1(counts), counts.predicted + counts.actual > 0),
    _mean_of_two_or_more,
    bayesian=True,
    if_undefined=1,
)
MACRO_PRECISION, MACRO_RECALL, MACRO_F1 = _macro(_precision), _macro(_recall), _macro(_f1)
WEIGHTED_PRECISION, WEIGHTED_F1 = _weighted(_precision), _weighted(_f1)
BALANCED_ACCURACY = replace(MACRO_RECALL, combine=_mean_of_two_or_more)
KAPPA = ConfusionMetric(_agreement_terms, _kappa, if_undefined=1)
MCC = ConfusionMetric(
    lambda counts: (*_agreement_terms(counts), counts.actual**2, counts.predicted**2), _mcc
)


def cells(predictions: Predictions) -> list[ConfusionCell]:
    """The cells that are not empty, sorted by true code and then by predicted code."""
    if predictions.predicted is None:
        return []
    width = predictions.kind.predicted_code_count
    keys = predictions.truth.astype(int) * width + predictions.predicted
    distinct, counts = count_keys(keys[predictions.has("predicted")])
    truth, predicted = np.divmod(distinct, width)
    return list(zip(truth.tolist(), predicted.tolist(), counts.astype(int).tolist(), strict=True))


def stratified_guesses(predictions: Predictions, shares: Floats, seed: int) -> Codes:
    """Random guesses in the given class shares, whose confusion matrix is near its expectation.

    On a small dataset, independent guesses can be lucky or unlucky by tenths of F1. All the rows
    of one unit and true class get the same guess.
    """
    rng, classes = np.random.default_rng(seed), len(shares)
    truth, guess_of_row = predictions.truth, None
    if predictions.units is not None:
        keys, guess_of_row = factorize(factorize(predictions.units)[1] * classes + truth)
        truth = (keys % classes).astype(np.int16)
    # Systematic sampling within each true class. With many classes, each has a random offset.
    offsets = np.full(classes, 0.5) if classes == 2 else rng.random(classes)
    boundaries, codes, by_class = np.cumsum(shares)[:-1], np.arange(classes, dtype=np.int16), []
    for size, offset in zip(np.bincount(truth, minlength=classes), offsets, strict=True):
        below = np.clip(np.floor(boundaries * size - offset) + 1, 0, size).astype(np.int64)
        by_class.append(rng.permutation(np.repeat(codes, np.diff(below, prepend=0, append=size))))
    guesses = np.empty_like(truth)
    guesses[np.argsort(truth, kind="stable")] = np.concatenate(by_class)
    return guesses if guess_of_row is None else guesses[guess_of_row]


def p_worse_than_chance(predictions: Predictions) -> float:
    """The one-sided p-value that fewer answers are correct than if they were shuffled.

    For two classes this is Fisher's exact test. Counts are scaled down to the number of units.
    """
    if predictions.predicted is None:
        return 1.0
    rows = weighted_rows(predictions, "predicted")
    if not len(rows.predictions):
        return 1.0
    counts, n, units = rows.class_counts, rows.group_size[0], rows.group_units[0]
    correct, predicted, actual = counts.correct[0], counts.predicted[0], counts.actual[0]
    expected = predicted @ actual / n
    if correct.sum() >= expected:
        return 1.0
    if rows.class_count == 2 and not predicted[2:].any():
        table = [[correct[1], actual[1] - correct[1]], [actual[0] - correct[0], correct[0]]]
        probabilities, observed = _hypergeometric(np.array(table) * units / n)
        return min(float(probabilities[: observed + 1].sum()), 1)
    # A normal approximation, with the variance of the number of matches under shuffling.
    cubic_term = (predicted * actual) @ (predicted + actual) / n
    variance = (expected * (expected + n) - cubic_term) / (n - 1)
    return float(special.ndtr((correct.sum() + 0.5 - expected) / np.sqrt(variance * n / units)))


def p_missing_by_class(predictions: Predictions) -> float:
    """The p-value that answers are missing more often in some true class than in the others.

    This is Fisher's two-sided test of each class against the rest, with Bonferroni's correction.
    """
    missing, classes = ~predictions.answered, predictions.kind.class_count
    if not missing.any() or classes == 1:
        return 1.0
    weight = np.ones(len(predictions))
    if predictions.units is not None:
        unit = factorize(predictions.units)[1]
        weight /= np.bincount(unit)[unit]
    counts = sum_by(predictions.truth.astype(int) * 2 + missing, weight, 2 * classes).reshape(-1, 2)
    counts = counts[counts.any(1)]
    tested = counts[:1] if len(counts) == 2 else counts
    smallest_p = 1.0
    for of_class in np.unique(tested, axis=0):
        probabilities, observed = _hypergeometric(np.array([of_class, counts.sum(0) - of_class]))
        as_extreme = probabilities <= probabilities[observed] * (1 + 1e-7)
        smallest_p = min(smallest_p, float(probabilities[as_extreme].sum()))
    return min(smallest_p * len(tested), 1)


def _hypergeometric(table: Floats) -> tuple[Floats, int]:
    """The probability of every 2 × 2 table with these margins, and the index of this table."""
    (a, b), (c, d) = np.rint(table)
    shift = np.arange(-min(a, d), min(b, c) + 1)
    logs = -special.gammaln(np.array([a + shift, b - shift, c - shift, d + shift]) + 1).sum(0)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum(), int(min(a, d))
