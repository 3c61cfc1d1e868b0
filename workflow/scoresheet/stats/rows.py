"""The form in which the statistics take predictions: equal rows merged, and sorted into units.

A unit is what is resampled: one row, or all the rows of an item or a cluster. A million rows of
two classes become four weighted rows.

The rows can be divided into groups, which are scored separately in one pass over the arrays. The
groups may be the slices of a run, the sides of many pairs of runs, or the draws of a bootstrap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoresheet.core.model import Field, Floats, Hashes, Ints, Predictions


def sum_by(index: Ints, values: Floats, length: int) -> Floats:
    """The sum of the values for each index from 0 up to `length`."""
    if length == 1:
        return np.array([values.sum()], float)
    return np.bincount(index, values, length).astype(float, copy=False)


def count_keys(keys: NDArray[Any]) -> tuple[Ints, Floats]:
    """The distinct keys in ascending order, and how often each occurs."""
    if _are_small(keys):
        counts = np.bincount(keys)
        distinct = np.flatnonzero(counts)
        return distinct, counts[distinct].astype(float)
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct.astype(np.int64), counts.astype(float)


def factorize(keys: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct keys in ascending order, and each key's index among them."""
    if _are_small(keys):
        keys = keys.astype(np.int64, copy=False)
        seen = np.bincount(keys) > 0
        return np.flatnonzero(seen), (np.cumsum(seen) - 1)[keys]
    return np.unique(keys, return_inverse=True)


def representatives(distinct: NDArray[Any], index: Ints) -> Ints:
    """For each distinct key that `factorize` found, one position at which it occurs."""
    positions = np.empty(len(distinct), np.int64)
    positions[index] = np.arange(len(index))
    return positions


def _are_small(keys: NDArray[Any]) -> bool:
    """Small integers can be counted in an array, which is much faster than sorting them."""
    return keys.dtype.kind != "f" and bool(keys.max(initial=0) < 8 * len(keys) + 1024)


@dataclass(frozen=True)
class ClassCounts:
    """For each class: its correct predictions, all its predictions, and its true rows."""

    correct: Floats
    predicted: Floats
    actual: Floats
    code: Ints

    @property
    def cells(self) -> Floats:
        """TP, FP, FN and TN of each class against the rest. TN is not known here, and is 0."""
        tp = self.correct
        return np.stack([tp, self.predicted - tp, self.actual - tp, np.zeros_like(tp)])

    def plus(
        self, correct: Floats | int, predicted: Floats | int, actual: Floats | int
    ) -> ClassCounts:
        return ClassCounts(
            self.correct + correct, self.predicted + predicted, self.actual + actual, self.code
        )


@dataclass(frozen=True)
class WeightedRows:
    """Distinct rows, sorted by group. Rows with a single score then go from the highest down."""

    predictions: Predictions
    group_count: int
    # One entry for each row:
    group: Ints
    unit: Ints
    weight: Floats  # How many times the row occurs in its unit.
    # One entry for each unit:
    unit_group: Ints
    unit_copies: Floats  # How many identical units it stands for.
    # Gives the unit of each row before the rows were merged. Only paired tests need that.
    original_units: Callable[[], Ints]

    @property
    def class_count(self) -> int:
        return self.predictions.kind.class_count

    @property
    def unit_count(self) -> int:
        """The number of units that are stored, not counting their copies."""
        return len(self.unit_copies)

    @cached_property
    def total_weight(self) -> Floats:
        """How many of the original rows each row stands for."""
        return self.weight * self.unit_copies[self.unit]

    @cached_property
    def group_size(self) -> Floats:
        return sum_by(self.group, self.total_weight, self.group_count)

    @cached_property
    def group_units(self) -> Floats:
        return sum_by(self.unit_group, self.unit_copies, self.group_count)

    @cached_property
    def clustered(self) -> bool:
        """Whether any unit has more than one row."""
        return bool((self.group_size > self.group_units).any())

    @cached_property
    def class_size(self) -> Floats:
        """The number of rows, by group and true class."""
        return self.sum_by_class(self.total_weight)

    @cached_property
    def class_units(self) -> Floats:
        """The number of units that contain a true class, by group and class."""
        if not self.clustered:
            return self.class_size
        return np.rint(self.sum_by_class(self.total_weight / self.same_class_in_unit))

    @cached_property
    def class_rows_per_unit(self) -> Floats:
        """About how many rows of a true class are in a unit that has any, by group and class."""
        return (self.class_size + 1) / (self.class_units + 1)

    @cached_property
    def same_class_in_unit(self) -> Floats:
        """For each row, how many rows of its unit have its true class."""
        if not self.clustered:
            return self.weight
        distinct, index = factorize(self.unit * self.class_count + self.predictions.truth)
        return sum_by(index, self.weight, len(distinct))[index]

    @cached_property
    def class_counts(self) -> ClassCounts:
        """By group and predicted code."""
        truth, predicted = self.predictions.truth, self.predictions.predicted
        assert predicted is not None
        width = self.predictions.kind.predicted_code_count

        def count(codes: NDArray[Any], weights: Floats) -> Floats:
            sums = sum_by(self.group * width + codes, weights, self.group_count * width)
            return sums.reshape(-1, width)

        return ClassCounts(
            correct=count(truth, self.total_weight * (truth == predicted)),
            predicted=count(predicted, self.total_weight),
            actual=count(truth, self.total_weight),
            code=np.arange(width),
        )

    @cached_property
    def unit_class_counts(self) -> tuple[Ints, ClassCounts]:
        """An entry for each unit and each class that occurs in it: the unit, and the counts."""
        truth, predicted = self.predictions.truth, self.predictions.predicted
        assert predicted is not None
        width = self.class_count + 1
        keys, entry = factorize((self.unit * width + np.stack([truth, predicted])).ravel())
        true_entry, predicted_entry = entry.reshape(2, -1)
        return keys // width, ClassCounts(
            correct=sum_by(true_entry, self.weight * (truth == predicted), len(keys)),
            predicted=sum_by(predicted_entry, self.weight, len(keys)),
            actual=sum_by(true_entry, self.weight, len(keys)),
            code=keys % width,
        )

    def sum_by_class(self, values: Floats) -> Floats:
        """The sum of the rows' values, by group and true class."""
        keys = self.group * self.class_count + self.predictions.truth
        sums = sum_by(keys, values, self.group_count * self.class_count)
        return sums.reshape(-1, self.class_count)

    def sum_by_unit(self, values: Floats) -> Floats:
        return sum_by(self.unit, self.weight * values, self.unit_count)

    def resampled(self, times_drawn: Floats | Ints) -> WeightedRows:
        """Makes a group of each bootstrap draw. `times_drawn` is indexed [draw, unit]."""
        draws, units = times_drawn.shape
        draw, row = np.nonzero(times_drawn[:, self.unit])
        return WeightedRows(
            predictions=self.predictions.take(row),
            group_count=draws,
            group=draw,
            unit=draw * units + self.unit[row],
            weight=self.weight[row],
            unit_group=np.repeat(np.arange(draws), units),
            unit_copies=times_drawn.ravel().astype(float),
            original_units=self.original_units,
        )


def weighted_rows(
    predictions: Predictions,
    field: Field,
    group: Ints | None = None,
    group_count: int = 1,
    weights: Floats | None = None,
) -> WeightedRows:
    """Merges the rows that have a value in the field. Rows whose group is -1 are left out.

    With `weights`, a row counts that many times. They must be at least 1, and need units.
    """
    predictions, kept = predictions.only(field), predictions.has(field)
    if group is not None:
        kept &= group >= 0
    if not kept.all():
        predictions, group = predictions.take(kept), None if group is None else group[kept]
    keys, outcome_count, decode = _encode_outcomes(predictions, field)
    if group is not None:
        keys = group * outcome_count + keys

    def one_row_per_unit(distinct_keys: Ints, copies: Floats) -> WeightedRows:
        groups, outcomes = np.divmod(distinct_keys, outcome_count)
        return WeightedRows(
            predictions=decode(outcomes),
            group_count=group_count,
            group=groups,
            unit=np.arange(len(copies)),
            weight=np.ones(len(copies)),
            unit_group=groups,
            unit_copies=copies,
            original_units=lambda: factorize(keys)[1],
        )

    if predictions.units is None or not len(predictions):
        return one_row_per_unit(*count_keys(keys))

    distinct_keys, key_index = factorize(keys)
    unit_hashes, hash_index = factorize(predictions.units)
    # A unit whose rows are in several groups becomes one unit in each.
    units, unit = factorize(hash_index if group is None else group * len(unit_hashes) + hash_index)
    entry = key_index * len(units) + unit
    entries, weight = count_keys(entry)
    row_key, row_unit = np.divmod(entries, len(units))
    row_group = distinct_keys[row_key] // outcome_count
    # A file that repeats every row five times says no more than one copy, so divide that out.
    group_starts = np.flatnonzero(np.diff(row_group, prepend=-1))
    repetitions = np.gcd.reduceat(weight.astype(np.int64), group_starts)
    if weights is not None:
        weight = sum_by(np.searchsorted(entries, entry), weights[kept], len(entries))
    weight /= np.repeat(repetitions, np.diff(group_starts, append=len(weight)))
    if weight.sum() == len(units):
        return one_row_per_unit(distinct_keys, sum_by(row_key, weight, len(distinct_keys)))
    return WeightedRows(
        predictions=decode(distinct_keys[row_key] % outcome_count),
        group_count=group_count,
        group=row_group,
        unit=row_unit,
        weight=weight,
        unit_group=units // len(unit_hashes),
        unit_copies=np.ones(len(units)),
        original_units=lambda: unit,
    )


def _encode_outcomes(
    predictions: Predictions, field: Field
) -> tuple[Ints, int, Callable[[Ints], Predictions]]:
    """Encodes each row's truth and answer as one integer.

    Returns those integers, a bound that all are below, and the function that decodes them.
    """
    values, classes = getattr(predictions, field), predictions.kind.class_count
    if field == "predicted":
        answers = np.arange(classes + 1, dtype=np.int16)
        # With fewer than 180 classes, the encoded outcome still fits in 16 bits.
        answer = values.astype(np.int16 if classes < 180 else np.int64, copy=False)
    else:
        distinct, answer = factorize(-values if values.ndim == 1 else _row_hashes(values))
        answers = values[representatives(distinct, answer)]

    def decode(outcomes: Ints) -> Predictions:
        answer, truth = np.divmod(outcomes, classes)
        fields: dict[str, Any] = {
            field: answers[answer],
            "probabilistic": predictions.probabilistic,
        }
        return Predictions(predictions.kind, truth.astype(np.int16), **fields)

    return answer * classes + predictions.truth, max(len(answers), 1) * classes, decode


def _row_hashes(scores: Floats) -> Hashes:
    bits = np.ascontiguousarray(scores, np.float64).view(np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | 1
    # Round numbers differ only in their high bits, which the first product loses by overflow.
    hashes: Hashes = bits @ factors + (bits >> 32) @ factors**2
    return hashes
