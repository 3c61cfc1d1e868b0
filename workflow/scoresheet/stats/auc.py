"""Metrics of how the scores rank the items: ROC AUC and average precision.

Both take each class that has a score against the rest. The effect of leaving out a unit is taken
as the sum of its rows' effects, which is exact for a unit of one row.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from scoresheet.core.model import NEGATIVE, POSITIVE, Bools, Field, Floats, Ints
from scoresheet.stats.metrics import Influence, OneRowBounds, finite_or_zero, ratio
from scoresheet.stats.rows import WeightedRows, sum_by

# Once both runs misplace this many rows, DeLong's test needs no correction.
ENOUGH_MISPLACED = 8


@dataclass(frozen=True)
class _Ranking:
    """Rows sorted by one class's score, from the highest down within each group.

    Rows with equal scores form a block.
    """

    code: int
    # Which of the weighted rows these are. Those below every row of the class may be left out,
    # because they do not affect either metric.
    positions: Ints | slice
    in_class: Bools
    weight: Floats
    block: Ints
    block_group: Ints
    group_count: int

    @cached_property
    def hits(self) -> Floats:
        """The rows of the class in each block."""
        return self.sum_by_block(self.weight * self.in_class)

    @cached_property
    def running_counts(self) -> tuple[Floats, Floats]:
        """With each block as the threshold: the true positives, and all the rows flagged."""
        return self.sum_from_top(self.hits), self.sum_from_top(self.sum_by_block(self.weight))

    def sum_by_block(self, row_values: Floats) -> Floats:
        has_ties = len(self.block_group) < len(self.block)
        return sum_by(self.block, row_values, len(self.block_group)) if has_ties else row_values

    def sum_by_group(self, block_values: Floats) -> Floats:
        return sum_by(self.block_group, block_values, self.group_count)

    def sum_from_top(self, block_values: Floats) -> Floats:
        """The sum over each block and those above it."""
        running = np.cumsum(block_values)
        if self.group_count > 1:
            group_start = np.searchsorted(self.block_group, self.block_group)
            running -= (running - block_values)[group_start]
        return running

    def sum_to_bottom(self, block_values: Floats) -> Floats:
        """The sum over each block and those below it."""
        totals = self.sum_by_group(block_values)[self.block_group]
        return totals - self.sum_from_top(block_values) + block_values


def _has_one_score(rows: WeightedRows) -> bool:
    """Whether only the positive class has a score. Otherwise every class has a column."""
    assert rows.predictions.scores is not None
    return rows.predictions.scores.ndim == 1


def _rankings(rows: WeightedRows) -> Iterator[_Ranking]:
    scores, truth = rows.predictions.scores, rows.predictions.truth
    assert scores is not None
    if _has_one_score(rows):
        yield _ranking(rows, POSITIVE, slice(None), scores)
        return
    for code in np.flatnonzero(rows.class_size.any(0)).tolist():
        column = scores[:, code].copy()
        positions = np.flatnonzero(column >= column[truth == code].min())
        positions = positions[np.argsort(-column[positions])]
        if rows.group_count > 1:
            positions = positions[np.argsort(rows.group[positions], kind="stable")]
        yield _ranking(rows, code, positions, column[positions])


def _ranking(rows: WeightedRows, code: int, positions: Ints | slice, scores: Floats) -> _Ranking:
    group, starts_block = rows.group[positions], np.ones(len(scores), bool)
    starts_block[1:] = (scores[1:] != scores[:-1]) | (group[1:] != group[:-1])
    return _Ranking(
        code=code,
        positions=positions,
        in_class=rows.predictions.truth[positions] == code,
        weight=rows.total_weight[positions],
        block=np.cumsum(starts_block) - 1,
        block_group=group[starts_block],
        group_count=rows.group_count,
    )


class RocAuc:
    """The share of pairs of items in the right order, averaged over all pairs of classes."""

    field: ClassVar[Field] = "scores"
    normal_test: ClassVar[bool] = True

    def difference_bounds(
        self, a: OneRowBounds, b: OneRowBounds, largest_change: Floats
    ) -> tuple[Floats, Floats]:
        """These are 0 once both runs misplace enough rows, and the test is then DeLong's.

        DeLong's test rejects too often if a score depends on a few misplaced rows, as it does with
        few positives or a nearly perfect run. A sample without those rows hides their variance.
        """
        one_row = np.maximum((a.fall + a.rise).max(1), (b.fall + b.rise).max(1))
        misplaced = ratio(1 - np.maximum(a.value, b.value), one_row)
        strength = np.clip(2 - 2 * misplaced / ENOUGH_MISPLACED, 0, 1)
        bound = np.maximum(largest_change, one_row / 2) * strength
        return bound, bound

    def values(self, rows: WeightedRows) -> Floats:
        return self.influence(rows).value

    def influence(self, rows: WeightedRows) -> Influence:
        sizes, truth = rows.class_size, rows.predictions.truth
        own_class = rows.group, truth
        own_class_size, classes = sizes[own_class], (sizes > 0).sum(1)
        # The ordered pairs of classes that are averaged, and how many of them one class is in.
        if _has_one_score(rows):
            pairs, pairs_per_class = classes - 1.0, np.ones(rows.group_count)
        else:
            pairs, pairs_per_class = classes * (classes - 1.0), 2 * (classes - 1.0)

        # For each row, the share of another class that it is out of order with, summed over pairs.
        disorder, lost_area = np.zeros(len(rows.group)), np.zeros(rows.group_count)
        for ranking in _rankings(rows):
            positions, block, size = ranking.positions, ranking.block, sizes[:, ranking.code]
            group, other = rows.group[positions], ~ranking.in_class
            hits_below = (ranking.sum_to_bottom(ranking.hits) - ranking.hits / 2)[block] * other
            others = ranking.sum_by_block(ranking.weight * other / own_class_size[positions])
            others_above = (ranking.sum_from_top(others) - others / 2)[block]
            share_below = hits_below / np.maximum(size, 1)[group]
            disorder[positions] += np.where(other, share_below, others_above)
            # Dividing last keeps the counts exact, so that equally good runs get equal scores.
            keys = group * rows.class_count + truth[positions]
            inversions = sum_by(keys, ranking.weight * hits_below, sizes.size).reshape(sizes.shape)
            lost_area += (inversions / np.maximum(sizes * size[:, None], 1)).sum(1)

        mean_disorder = rows.sum_by_class(rows.total_weight * disorder) / np.maximum(sizes, 1)
        remaining = own_class_size - rows.same_class_in_unit
        change = ratio(disorder - mean_disorder[own_class], remaining * pairs[rows.group])
        row_share = finite_or_zero(ratio(np.sign(sizes), (sizes + 1) * pairs[:, None]))
        # Treating each class as a separate sample turns the jackknife's variance into DeLong's.
        class_units, units = rows.class_units, rows.group_units[:, None]
        change *= np.sqrt(ratio((class_units - 1) * units, class_units * (units - 1)))[own_class]
        return Influence(
            value=np.where(classes > 1, 1 - ratio(lost_area, pairs), np.nan),
            fall=row_share * (pairs_per_class[:, None] - mean_disorder),
            rise=row_share * mean_disorder,
            change=rows.sum_by_unit(finite_or_zero(change)),
        )


class AveragePrecision:
    """With a score for each class, this is the mean over the classes in the truth."""

    field: ClassVar[Field] = "scores"
    normal_test: ClassVar[bool] = False

    def difference_bounds(
        self, a: OneRowBounds, b: OneRowBounds, largest_change: Floats
    ) -> tuple[Floats, Floats]:
        return largest_change, largest_change

    def values(self, rows: WeightedRows) -> Floats:
        total = np.zeros(rows.group_count)
        for ranking in _rankings(rows):
            found, flagged = ranking.running_counts
            size = np.maximum(rows.class_size[:, ranking.code], 1)
            total += ranking.sum_by_group(ranking.hits * found / flagged) / size
        return ratio(total, _classes_averaged(rows))

    def influence(self, rows: WeightedRows) -> Influence:
        units, sizes, one_score = rows.unit_count, rows.class_size, _has_one_score(rows)
        total, change = np.zeros(rows.group_count), np.zeros(units)
        ranked_last, ranked_first, other_first = np.zeros((3, *sizes.shape))
        for ranking in _rankings(rows):
            hits, block, code = ranking.hits, ranking.block, ranking.code
            found, flagged = ranking.running_counts
            size, terms = sizes[:, code], hits * found / flagged
            value = ranking.sum_by_group(terms) / np.maximum(size, 1)
            total += value

            # The effect of leaving out one row of another class, and one row of this class.
            one_fewer = np.maximum(flagged - 1, 1)
            without_other = ranking.sum_to_bottom(hits * found / one_fewer - terms)
            without_hit = without_other - ranking.sum_to_bottom(hits / one_fewer)
            without_hit = without_hit - (found - 1) / one_fewer + value[ranking.block_group]
            effect = np.where(ranking.in_class, without_hit[block], without_other[block])
            unit, weight = rows.unit[ranking.positions], rows.weight[ranking.positions]
            remaining = size[rows.unit_group] - sum_by(unit, weight * ranking.in_class, units)
            change += finite_or_zero(ratio(sum_by(unit, weight * effect, units), remaining))

            # The effect of new rows of this class at the bottom or the top, and of new rows of
            # another class at the top. It is far from linear in the number of rows, so it is
            # computed for a typical unit and then divided among that unit's rows.
            added = rows.class_rows_per_unit[:, code]
            added_other = rows.class_rows_per_unit[:, NEGATIVE] if one_score else added
            above, other_above = added[ranking.block_group], added_other[ranking.block_group]
            raised = added + ranking.sum_by_group(hits * (found + above) / (flagged + above))
            lowered = ranking.sum_by_group(hits * found / (flagged + other_above))
            new_size = size + added
            ranked_last[:, code] = (value - new_size / (rows.group_size + added)) / new_size
            ranked_first[:, code] = (raised / new_size - value) / added
            other_first[:, code] = (value - lowered / np.maximum(size, 1)) / added_other

        classes = _classes_averaged(rows)
        divisor = np.maximum(classes, 1)
        other_first = other_first[:, ::-1] if one_score else other_first.max(1, keepdims=True)
        return Influence(
            value=ratio(total, classes),
            fall=np.maximum(ranked_last + other_first, 0) * (sizes > 0) / divisor[:, None],
            rise=np.maximum(ranked_first, 0) * (sizes > 0) / divisor[:, None],
            change=change / divisor[rows.unit_group],
        )


def _classes_averaged(rows: WeightedRows) -> Floats:
    """0 if there is only one true class, since every ranking is then as good as any other."""
    classes = (rows.class_size > 0).sum(1)
    averaged: Floats = (classes > 1) * (1.0 if _has_one_score(rows) else 1.0 * classes)
    return averaged
