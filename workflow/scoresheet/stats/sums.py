"""Metrics of classes. Each class gives a few terms, and the metric is a function of their sums.

A unit changes the terms of its own classes only, so all units can be left out in one pass.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoresheet.model import NEGATIVE, POSITIVE, Floats
from scoresheet.stats.keys import add_up
from scoresheet.stats.measure import Influence, Reach, only_one_right, or_zero, ratio
from scoresheet.stats.sample import ClassSums, Field, Sample

# The order of the four cells of two classes.
TP, FP, FN, TN = range(4)
_SIZE_STEP = 0.1


@dataclass(frozen=True)
class Share:
    """For a metric of two classes that is a rising function of hits / (hits + misses)."""

    hits: tuple[int, ...]
    misses: tuple[int, ...]

    @property
    def signs(self) -> list[list[float]]:
        return [[float(cell in side) for cell in range(4)] for side in (self.hits, self.misses)]


def two_classes(tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> tuple[ClassSums, ClassSums]:
    """By class code."""
    return (
        ClassSums(tn, tn + fn, tn + fp, np.array(NEGATIVE)),
        ClassSums(tp, tp + fp, tp + fn, np.array(POSITIVE)),
    )


@dataclass(frozen=True)
class Sums:
    terms: Callable[[ClassSums], Sequence[NDArray[Any]]]
    combine: Callable[..., Floats] = ratio
    codes: tuple[int, ...] = (NEGATIVE, POSITIVE)  # With a positive class, those that count.
    share: Share | None = None
    # What the exact test counts it as, where a permutation leaves it undefined.
    stand_in: float = 0
    field: Field = "predicted"

    def of_two(self, classes: Sequence[ClassSums]) -> Floats:
        """For two classes. It spares the draws and permutations an axis of length two."""
        first, *second = (self.terms(classes[code]) for code in self.codes)
        if second:
            first = [np.add(a, b, dtype=float) for a, b in zip(first, *second, strict=True)]
        return self.combine(*first)

    def of_cells(self, tp: Floats, fp: Floats, fn: Floats, tn: Floats) -> Floats:
        return self.of_two(two_classes(tp, fp, fn, tn))

    def of_share(self, share: Floats) -> Floats:
        assert self.share is not None
        cells = np.zeros((4, *share.shape))
        cells[self.share.hits[0]], cells[self.share.misses[0]] = share, 1 - share
        return self.of_cells(*cells)

    def values(self, sample: Sample) -> Floats:
        return self.combine(*self._terms(sample.class_sums).sum(-1))

    def influence(self, sample: Sample) -> Influence:
        whole = sample.class_sums
        terms = self._terms(whole)
        sums = terms.sum(-1)
        value = self.combine(*sums)

        unit, own = sample.unit_sums
        at = sample.unit_part[unit], own.code
        rest = ClassSums(
            whole.right[at] - own.right, whole.said[at] - own.said, whole.true[at] - own.true, at[1]
        )
        lost = [add_up(unit, each, len(sample.count)) for each in self._terms(rest) - terms[:, *at]]
        change = self.combine(*(sums[:, sample.unit_part] + lost)) - value[sample.unit_part]
        fall, rise = self._steps(sample, terms, value)
        return Influence(value, fall, rise, or_zero(change), self._size_bias(sample, terms, value))

    def gap_steps(self, a: Reach, b: Reach, largest: Floats) -> tuple[Floats, Floats]:
        return only_one_right(a, b)

    def _steps(self, sample: Sample, terms: Floats, value: Floats) -> tuple[Floats, Floats]:
        """An added row is right, or names the class in which a false alarm costs most."""
        whole, sums = sample.class_sums, terms.sum(-1, keepdims=True)
        right, alarm, missed = (
            self._terms(whole.plus(*row)) - terms for row in ((1, 1, 1), (0, 1, 0), (0, 0, 1))
        )
        after_alarm = self.combine(*(sums + alarm))
        worst = after_alarm.argmin(-1, keepdims=True)
        np.put_along_axis(after_alarm, worst, np.inf, -1)
        second = after_alarm.argmin(-1, keepdims=True)
        named = np.where(whole.code == worst, second, worst)
        wrong = missed + np.take_along_axis(alarm, named[None], -1)
        moves = np.stack([self.combine(*(sums + each)) for each in (right, wrong)])
        moves = or_zero(moves - value[:, None])
        if not sample.rows.task.has_positive:
            moves = (moves * (whole.true > 0))[..., :-1]
        return np.maximum(-moves.min(0), 0), np.maximum(moves.max(0), 0)

    def _size_bias(self, sample: Sample, terms: Floats, value: Floats) -> Floats | float:
        """Half the curvature in each class's relative size, times that size's variance.

        It matters where many classes each add a little, as with ImageNet's macro precision.
        """
        if sample.classes == 2:
            return 0
        whole, sums = sample.class_sums, terms.sum(-1, keepdims=True)
        curvature = -2 * value[:, None]
        for step in (_SIZE_STEP, -_SIZE_STEP):
            resized = whole.plus(step * whole.right, step * whole.right, step * whole.true)
            curvature = curvature + self.combine(*(sums + self._terms(resized) - terms))
        bias: Floats = or_zero(ratio(curvature[:, :-1], sample.class_units)).sum(1)
        return bias / (2 * _SIZE_STEP**2)

    def _terms(self, sums: ClassSums) -> Floats:
        terms = np.array(self.terms(sums), float)
        return terms * (sums.code == self.codes[0]) if len(self.codes) == 1 else terms
