"""Predictions as the statistics see them: distinct rows, gathered into units.

A sample has parts, each of which is scored by itself: the slices of a run, the sides of many
pairs, or the draws of a bootstrap. So one pass over the arrays serves thousands of them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from scoresheet.model import MISSING, Bools, Floats, Ints, Predictions, blank
from scoresheet.stats.keys import add_up, counted, examples, numbered

# The field of `Predictions` that a metric reads.
Field = Literal["predicted", "scores", "grades"]


@dataclass(frozen=True)
class ClassSums:
    """The rows that are right in a class, that are said to be of it, and that truly are."""

    right: Floats
    said: Floats
    true: Floats
    code: Ints

    @property
    def cells(self) -> Floats:
        """TP, FP, FN and TN of each class against the rest. TN is not known, and is 0."""
        right = self.right
        return np.stack([right, self.said - right, self.true - right, np.zeros_like(right)])

    def plus(self, right: Floats | int, said: Floats | int, true: Floats | int) -> ClassSums:
        return ClassSums(self.right + right, self.said + said, self.true + true, self.code)


@dataclass(frozen=True)
class Sample:
    """The rows are in an order of their own: by part and, for one score, from its highest down."""

    rows: Predictions
    parts: int
    # For each row:
    part: Ints
    unit: Ints
    weight: Floats  # How often its unit holds it.
    # For each unit:
    unit_part: Ints
    count: Floats  # How many equal units it stands for.
    # The unit of each row that the sample was made from. Only pairs need it.
    find_units: Callable[[], Ints]

    @property
    def classes(self) -> int:
        return max(len(self.rows.task.classes), 1)

    @cached_property
    def mass(self) -> Floats:
        return self.weight * self.count[self.unit]

    @cached_property
    def size(self) -> Floats:
        return add_up(self.part, self.mass, self.parts)

    @cached_property
    def units(self) -> Floats:
        return add_up(self.unit_part, self.count, self.parts)

    @cached_property
    def clustered(self) -> bool:
        return bool((self.size > self.units).any())

    @cached_property
    def class_size(self) -> Floats:
        return self.by_class(self.mass)

    @cached_property
    def class_units(self) -> Floats:
        """How many units hold each true class."""
        if not self.clustered:
            return self.class_size
        return np.rint(self.by_class(self.mass / self.alike))

    @cached_property
    def unit_rows(self) -> Floats:
        """How many rows of each true class a unit holds, if any. It is 1 for units of one row."""
        return (self.class_size + 1) / (self.class_units + 1)

    @cached_property
    def alike(self) -> Floats:
        """For each row, how many of its unit's rows have its true class."""
        if not self.clustered:
            return self.weight
        kinds, kind = numbered(self.unit * self.classes + self.rows.truth)
        return add_up(kind, self.weight, len(kinds))[kind]

    @cached_property
    def class_sums(self) -> ClassSums:
        """By part and class. With no positive class, the last one stands for no class."""
        truth, predicted = self.rows.truth, self.rows.predicted
        assert predicted is not None
        width = self.classes + (not self.rows.task.has_positive)
        right, said, true = (
            add_up(self.part * width + code, mass, self.parts * width).reshape(-1, width)
            for code, mass in (
                (truth, self.mass * (truth == predicted)),
                (predicted, self.mass),
                (truth, self.mass),
            )
        )
        return ClassSums(right, said, true, np.arange(width))

    @cached_property
    def unit_sums(self) -> tuple[Ints, ClassSums]:
        """For each unit and each class that occurs in it: the unit, and its sums."""
        truth, predicted, width = self.rows.truth, self.rows.predicted, self.classes + 1
        assert predicted is not None
        keys, entry = numbered((self.unit * width + np.stack([truth, predicted])).ravel())
        as_true, as_said = entry.reshape(2, -1)
        return keys // width, ClassSums(
            add_up(as_true, self.weight * (truth == predicted), len(keys)),
            add_up(as_said, self.weight, len(keys)),
            add_up(as_true, self.weight, len(keys)),
            keys % width,
        )

    def by_class(self, values: Floats) -> Floats:
        """The sum of the rows' values, by part and true class."""
        keys = self.part * self.classes + self.rows.truth
        return add_up(keys, values, self.parts * self.classes).reshape(-1, self.classes)

    def by_unit(self, values: Floats) -> Floats:
        return add_up(self.unit, self.weight * values, len(self.count))

    def redrawn(self, counts: Floats | Ints) -> Sample:
        """From a sample of one part, a part for each row of counts of its units."""
        draws, units = counts.shape
        draw, row = np.nonzero(counts[:, self.unit])
        return Sample(
            self.rows.take(row),
            draws,
            draw,
            draw * units + self.unit[row],
            self.weight[row],
            np.repeat(np.arange(draws), units),
            counts.ravel().astype(float),
            self.find_units,
        )


def present(p: Predictions, field: Field) -> Bools:
    values = getattr(p, field)
    there: Bools = values != MISSING if field == "predicted" else ~blank(values)
    return there


def only(p: Predictions, field: Field) -> Predictions:
    """Without the other fields, which would be copied along for nothing."""
    others: dict[str, Any] = dict.fromkeys({"predicted", "scores", "grades"} - {field})
    return replace(p, **others)


def sample_of(
    p: Predictions,
    field: Field,
    part: Ints | None = None,
    parts: int = 1,
    weights: Floats | None = None,
) -> Sample:
    """Of the rows that have the field and, if parts are given, a part other than -1.

    With `weights`, which need units and are at least 1, a row counts as that many.
    """
    p, kept = only(p, field), present(p, field)
    if part is not None:
        kept &= part >= 0
    if not kept.all():
        p, part = p.take(kept), None if part is None else part[kept]
    keys, outcomes, decode = _outcomes(p, field)
    if part is not None:
        keys = part * outcomes + keys

    def single_rows(kinds: Ints, count: Floats) -> Sample:
        part, each = kinds // outcomes, np.arange(len(kinds))
        rows, ones = decode(kinds % outcomes), np.ones(len(kinds))
        return Sample(rows, parts, part, each, ones, part, count, lambda: numbered(keys)[1])

    if p.units is None or not len(p):
        return single_rows(*counted(keys))

    kinds, kind = numbered(keys)
    names, name = numbered(p.units)
    units, unit = numbered(name if part is None else part * len(names) + name)
    entry = kind * len(units) + unit
    entries, weight = counted(entry)
    row_kind, row_unit = np.divmod(entries, len(units))
    row_part = kinds[row_kind] // outcomes
    # A file that is written five times over is the file written once.
    starts = np.flatnonzero(np.diff(row_part, prepend=-1))
    copies = np.gcd.reduceat(weight.astype(np.int64), starts)
    if weights is not None:
        weight = add_up(np.searchsorted(entries, entry), weights[kept], len(entries))
    weight /= np.repeat(copies, np.diff(starts, append=len(weight)))
    if weight.sum() == len(units):
        return single_rows(kinds, add_up(row_kind, weight, len(kinds)))
    rows, ones = decode(kinds[row_kind] % outcomes), np.ones(len(units))
    return Sample(rows, parts, row_part, row_unit, weight, units // len(names), ones, lambda: unit)


def _outcomes(p: Predictions, field: Field) -> tuple[Ints, int, Callable[[Ints], Predictions]]:
    """A number for each row's truth and answer, a bound on those numbers, and the way back."""
    values, classes = getattr(p, field), max(len(p.task.classes), 1)
    if field == "predicted":
        answers = np.arange(classes + 1, dtype=np.int16)
        answer = values.astype(np.int16 if classes < 180 else np.int64, copy=False)
    else:
        distinct, answer = numbered(-values if values.ndim == 1 else _row_hashes(values))
        answers = values[examples(distinct, answer)]

    def decode(keys: Ints) -> Predictions:
        answer, truth = np.divmod(keys, classes)
        given: dict[str, Any] = {field: answers[answer]}
        return Predictions(p.task, truth.astype(np.int16), probabilistic=p.probabilistic, **given)

    return answer * classes + p.truth, max(len(answers), 1) * classes, decode


def _row_hashes(scores: Floats) -> NDArray[np.uint64]:
    bits = np.ascontiguousarray(scores, np.float64).view(np.uint64)
    factors = np.random.default_rng(0).integers(2**64, size=bits.shape[1], dtype=np.uint64) | 1
    # Round numbers differ only in their high bits, which a product alone would overflow.
    hashes: NDArray[np.uint64] = bits @ factors + (bits >> 32) @ factors**2
    return hashes
