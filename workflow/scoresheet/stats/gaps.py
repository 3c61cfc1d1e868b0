"""The jackknife of the differences between contenders, for many pairs at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoresheet.model import Bools, Floats, Ints, Predictions, Task
from scoresheet.stats.jackknife import Spread
from scoresheet.stats.measure import only_one_right
from scoresheet.stats.metrics import Metric
from scoresheet.stats.ranks import RocAuc
from scoresheet.stats.sample import Sample, present
from scoresheet.stats.sides import Contender, Selection, Sides, Units, sides_of
from scoresheet.stats.sums import Sums

# Sides times units: 128 MB.
_CHANGES_AT_ONCE = 2**24
_DIFFERENCES_AT_ONCE = 2**16


@dataclass(frozen=True)
class Gaps:
    pairs: Ints  # Their places among all pairs.
    spread: Spread
    scores: Floats  # Two rows: a's and b's.
    rows: Ints
    items: Ints
    by_item: Bools
    withheld: Bools


def answered_rows(contender: Contender, metric: Metric) -> list[Bools]:
    """By dataset, the rows that any of its seeds has."""
    return [
        np.logical_or.reduce([present(p, metric.measure(p.task).field) for p in seeds])
        for seeds in contender
    ]


def of_contenders(
    contenders: Sequence[Contender], pairs: Ints, chosen: Ints, units: Units, metric: Metric
) -> Iterator[Gaps]:
    """For the chosen pairs, in as many blocks as memory asks for."""
    masks = {
        each: answered_rows(contenders[each], metric) for each in np.unique(pairs[chosen]).tolist()
    }
    # Contenders that answer the same rows need each other's side only once.
    first: dict[bytes, int] = {}
    like = {
        each: first.setdefault(np.packbits(np.concatenate(mask)).tobytes(), each)
        for each, mask in masks.items()
    }
    tile = max(_CHANGES_AT_ONCE // max(units.count, 1) // 2, 1)
    chosen = chosen[np.lexsort((pairs[chosen] // tile).T)]

    sides: dict[tuple[int, int], int] = {}
    block: list[tuple[int, int, int]] = []
    for index, (a, b) in zip(chosen.tolist(), pairs[chosen].tolist(), strict=True):
        keys = (a, like[b]), (b, like[a])
        if len(sides) + sum(key not in sides for key in keys) > 2 * tile:
            yield _of_block(contenders, masks, list(sides), block, units, metric)
            sides, block = {}, []
        side_a, side_b = (sides.setdefault(key, len(sides)) for key in keys)
        block.append((index, side_a, side_b))
    if block:
        yield _of_block(contenders, masks, list(sides), block, units, metric)


def _of_block(
    contenders: Sequence[Contender],
    masks: dict[int, list[Bools]],
    keys: list[tuple[int, int]],
    block: list[tuple[int, int, int]],
    units: Units,
    metric: Metric,
) -> Gaps:
    shared = [
        list(map(Selection.shared, masks[a], masks[b], units.items, strict=True)) for a, b in keys
    ]
    sides = sides_of([contenders[own] for own, _ in keys], shared, units, metric)
    index, a, b = np.array(block).T
    *moments, largest = _moments(sides, a, b)
    of_a, of_b = sides.reach.at(a), sides.reach.at(b)
    measure = metric.measure(contenders[0][0][0].task)
    count = np.minimum(sides.units[a], sides.units[b]).astype(float)
    clustered = sides.clustered[a] | sides.clustered[b]
    steps = [
        np.maximum(each, largest * clustered) for each in measure.gap_steps(of_a, of_b, largest)
    ]
    spread = Spread.of(
        of_a.value - of_b.value, count, moments, steps, sides.size_bias[a] - sides.size_bias[b]
    )
    if isinstance(measure, RocAuc):
        # DeLong's test is by the normal distribution.
        spread = replace(spread, freedom=np.where(clustered | (count < 2), spread.freedom, np.inf))
    spread = spread.with_seeds(*(sides.seeds[a] + sides.seeds[b]).T)
    counts = np.array([[(each.n, each.items, each.by_item) for each in side] for side in shared])
    rows, items, by_item = counts.sum(1)[a].T
    scores, withheld = np.array([of_a.value, of_b.value]), sides.too_sparse[a] | sides.too_sparse[b]
    return Gaps(index, spread, scores, rows, items, by_item > 0, withheld)


def _moments(sides: Sides, a: Ints, b: Ints) -> Floats:
    """Of the units' changes in each difference: their sum, the sum of squares, and the largest."""
    found = np.zeros((3, len(a)))
    step = max(_DIFFERENCES_AT_ONCE // max(sides.change.shape[1], 1), 1)
    for first in range(0, len(a), step):
        at = slice(first, first + step)
        change = sides.change[a[at]]
        change -= sides.change[b[at]]
        found[0, at], found[1, at] = change.sum(1), np.einsum("ij,ij->i", change, change)
        found[2, at] = np.abs(change, out=change).max(1, initial=0)
    return found


def of_joint_counts(joint: Ints, chosen: Ints, task: Task, measure: Sums) -> Gaps:
    """The same, for two classes and units of one row: there are then eight kinds of unit."""
    count = joint.reshape(-1, 8).astype(float)
    truth, *said = np.tile(np.indices((2, 2, 2), np.int16).reshape(3, 8), len(count))
    part, each = np.repeat(np.arange(len(count)), 8), np.arange(count.size)
    a, b = (
        measure.influence(
            Sample(
                Predictions(task, truth, predicted),
                *(len(count), part, each, np.ones(count.size), part, count.ravel(), lambda: each),
            )
        )
        for predicted in said
    )
    change = (a.change - b.change).reshape(-1, 8) * (count > 0)
    moments, rows = [(count * change).sum(1), (count * change**2).sum(1)], count.sum(1)
    spread = Spread.of(a.value - b.value, rows, moments, only_one_right(a, b))
    n, never = rows.astype(np.int64), np.zeros(len(count), bool)
    return Gaps(chosen, spread, np.array([a.value, b.value]), n, n, by_item=never, withheld=never)
