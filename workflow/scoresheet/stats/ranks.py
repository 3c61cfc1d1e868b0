"""Metrics of the order in which scores put the items: ROC AUC and average precision.

Both go through the classes that have a score, each against the rest. A unit's change is the sum of
its rows' changes, over the rows that remain. That is exact for a unit of one row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoresheet.model import NEGATIVE, POSITIVE, Bools, Floats, Ints
from scoresheet.stats.keys import add_up
from scoresheet.stats.measure import Influence, Reach, or_zero, ratio
from scoresheet.stats.sample import Field, Sample

ENOUGH_MISPLACED = 8


@dataclass(frozen=True)
class Ordering:
    """Rows by one class's score, from the highest down in each part. Tied rows form a block."""

    code: int
    rows: Ints | slice  # Those below every row of the class may be left out: they cost nothing.
    own: Bools
    mass: Floats
    block: Ints
    part: Ints  # By block, as is all that follows.
    parts: int

    @cached_property
    def hits(self) -> Floats:
        return self.by_block(self.mass * self.own)

    @cached_property
    def counts(self) -> tuple[Floats, Floats]:
        """The rows of the class down to each block, and all rows down to it."""
        return self.so_far(self.hits), self.so_far(self.by_block(self.mass))

    def by_block(self, values: Floats) -> Floats:
        untied = len(self.part) == len(self.block)
        return values if untied else add_up(self.block, values, len(self.part))

    def total(self, values: Floats) -> Floats:
        return add_up(self.part, values, self.parts)

    def so_far(self, values: Floats) -> Floats:
        """The sum over each block and those above it."""
        running = np.cumsum(values)
        if self.parts > 1:
            running -= (running - values)[np.searchsorted(self.part, self.part)]
        return running

    def onward(self, values: Floats) -> Floats:
        """The sum over each block and those below it."""
        return self.total(values)[self.part] - self.so_far(values) + values


def orderings(sample: Sample) -> Iterator[Ordering]:
    scores, truth = sample.rows.scores, sample.rows.truth
    assert scores is not None
    if scores.ndim == 1:
        yield _ordering(sample, POSITIVE, slice(None), scores)
        return
    for code in np.flatnonzero(sample.class_size.any(0)).tolist():
        column = scores[:, code].copy()
        rows = np.flatnonzero(column >= column[truth == code].min())
        rows = rows[np.argsort(-column[rows])]
        if sample.parts > 1:
            rows = rows[np.argsort(sample.part[rows], kind="stable")]
        yield _ordering(sample, code, rows, column[rows])


def _ordering(sample: Sample, code: int, rows: Ints | slice, scores: Floats) -> Ordering:
    part, starts = sample.part[rows], np.ones(len(scores), bool)
    starts[1:] = (scores[1:] != scores[:-1]) | (part[1:] != part[:-1])
    own, block = sample.rows.truth[rows] == code, np.cumsum(starts) - 1
    return Ordering(code, rows, own, sample.mass[rows], block, part[starts], sample.parts)


class RocAuc:
    """The share of pairs in the right order. With many classes, its mean over pairs of them."""

    field: Field = "scores"

    def gap_steps(self, a: Reach, b: Reach, largest: Floats) -> tuple[Floats, Floats]:
        """None at all once both runs misplace enough rows: for ROC AUC that is DeLong's test.

        It rejects too often where a run's score hangs on a few misplaced rows, as it does with few
        positives or near a perfect score: a sample that lacks them also lacks their variance.
        """
        row = np.maximum(*((each.fall + each.rise).max(1) for each in (a, b)))
        misplaced = ratio(1 - np.maximum(a.value, b.value), row)
        step = np.maximum(largest, row / 2) * np.clip(2 - 2 * misplaced / ENOUGH_MISPLACED, 0, 1)
        return step, step

    def values(self, sample: Sample) -> Floats:
        return self.influence(sample).value

    def influence(self, sample: Sample) -> Influence:
        sizes, at = sample.class_size, (sample.part, sample.rows.truth)
        class_size, held = sizes[at], (sizes > 0).sum(1)
        if sample.rows.task.has_positive:
            pairs, each_in = held - 1.0, np.ones(sample.parts)
        else:
            pairs, each_in = held * (held - 1.0), 2 * (held - 1.0)

        # For each row, the share of another class that it is out of order with, summed over pairs.
        disorder, lost = np.zeros(len(sample.part)), np.zeros(sample.parts)
        for ordering in orderings(sample):
            rows, block, size = ordering.rows, ordering.block, sizes[:, ordering.code]
            part, other = sample.part[rows], ~ordering.own
            below = (ordering.onward(ordering.hits) - ordering.hits / 2)[block] * other
            rivals = ordering.by_block(ordering.mass * other / class_size[rows])
            above = (ordering.so_far(rivals) - rivals / 2)[block]
            disorder[rows] += np.where(other, below / np.maximum(size, 1)[part], above)
            # Whole and half counts until the last step, so that equal scores come out equal.
            keys = part * sample.classes + sample.rows.truth[rows]
            inverted = add_up(keys, ordering.mass * below, sizes.size).reshape(sizes.shape)
            lost += (inverted / np.maximum(sizes * size[:, None], 1)).sum(1)

        usual = sample.by_class(sample.mass * disorder) / np.maximum(sizes, 1)
        change = ratio(disorder - usual[at], (class_size - sample.alike) * pairs[sample.part])
        step = or_zero(ratio(np.sign(sizes), (sizes + 1) * pairs[:, None]))
        value = np.where(held > 1, 1 - ratio(lost, pairs), np.nan)
        fall = step * (each_in[:, None] - usual)
        # Each class is a sample of its own, which makes the jackknife's variance DeLong's.
        holders, units = sample.class_units, sample.units[:, None]
        change *= np.sqrt(ratio((holders - 1) * units, holders * (units - 1)))[at]
        return Influence(value, fall, step * usual, sample.by_unit(or_zero(change)))


class AveragePrecision:
    """With no positive class, its mean over the classes in the truth."""

    field: Field = "scores"

    def gap_steps(self, a: Reach, b: Reach, largest: Floats) -> tuple[Floats, Floats]:
        return largest, largest

    def values(self, sample: Sample) -> Floats:
        total = np.zeros(sample.parts)
        for ordering in orderings(sample):
            found, flagged = ordering.counts
            size = np.maximum(sample.class_size[:, ordering.code], 1)
            total += ordering.total(ordering.hits * found / flagged) / size
        return ratio(total, _averaged(sample))

    def influence(self, sample: Sample) -> Influence:
        units, sizes = len(sample.count), sample.class_size
        total, change = np.zeros(sample.parts), np.zeros(units)
        last, first, alarm = np.zeros((3, *sizes.shape))
        for ordering in orderings(sample):
            hits, block, code = ordering.hits, ordering.block, ordering.code
            found, flagged = ordering.counts
            size, terms = sizes[:, code], hits * found / flagged
            value = ordering.total(terms) / np.maximum(size, 1)
            total += value

            fewer = np.maximum(flagged - 1, 1)
            without_other = ordering.onward(hits * found / fewer - terms)
            without_own = without_other - ordering.onward(hits / fewer) - (found - 1) / fewer
            without_own += value[ordering.part]
            moved = np.where(ordering.own, without_own[block], without_other[block])
            unit, weight = sample.unit[ordering.rows], sample.weight[ordering.rows]
            left = size[sample.unit_part] - add_up(unit, weight * ordering.own, units)
            change += or_zero(ratio(add_up(unit, weight * moved, units), left))

            # Rows of the class come last or first, or rows of another come first. Their effect is
            # far from linear, so it is taken for a unit's rows and shared among them.
            own = sample.unit_rows[:, code]
            other = sample.unit_rows[:, NEGATIVE] if sample.rows.task.has_positive else own
            ahead = own[ordering.part]
            lifted = own + ordering.total(hits * (found + ahead) / (flagged + ahead))
            pushed = ordering.total(hits * found / (flagged + other[ordering.part]))
            last[:, code] = (value - (size + own) / (sample.size + own)) / (size + own)
            first[:, code] = (lifted / (size + own) - value) / own
            alarm[:, code] = (value - pushed / np.maximum(size, 1)) / other

        classes = _averaged(sample)
        alarm = alarm[:, ::-1] if sample.rows.task.has_positive else alarm.max(1, keepdims=True)
        fall, rise = (
            np.maximum(step, 0) * (sizes > 0) / np.maximum(classes, 1)[:, None]
            for step in (last + alarm, first)
        )
        change /= np.maximum(classes, 1)[sample.unit_part]
        return Influence(ratio(total, classes), fall, rise, change)


def _averaged(sample: Sample) -> Floats:
    """How many classes the mean is over. With one true class, any order is as good as another."""
    held = (sample.class_size > 0).sum(1)
    classes: Floats = (held > 1) * (1.0 if sample.rows.task.has_positive else 1.0 * held)
    return classes
