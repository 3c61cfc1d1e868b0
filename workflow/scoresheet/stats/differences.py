"""The jackknife of the difference between two systems, for many pairs at once.

A system has runs on one or more datasets, with one or more seeds. A single run is a system with
one of each. A *side* of a pair is one system's mean score on the rows that both systems have.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from scoresheet.core.kind import Kind
from scoresheet.core.model import Bools, Field, Floats, Ints, Predictions
from scoresheet.stats.confusion import ConfusionMetric
from scoresheet.stats.jackknife import Uncertainty, one_unit_bounds, too_sparse, typical_unit_rows
from scoresheet.stats.metrics import Influence, Metric, OneRowBounds, bounds_of_disagreement
from scoresheet.stats.rows import WeightedRows, factorize, representatives, weighted_rows

# A system's predictions, indexed [dataset][seed]. On one dataset, all systems have the same rows.
SystemRuns = Sequence[Sequence[Predictions]]

_CHANGES_AT_ONCE = 2**24  # Sides times units, which is 128 MB.
_NUMBERS_AT_ONCE = 2**16


@dataclass(frozen=True)
class UnitIndex:
    """Numbers the units of all datasets. An item that is in two datasets is one unit."""

    count: int
    # The rest have an entry for each dataset.
    of_rows: list[Ints]
    clustered: list[bool]
    items: list[Ints | None]  # The number of each row's item, if an item can have several rows.

    @classmethod
    def of(cls, system: SystemRuns) -> UnitIndex:
        runs = [seeds[0] for seeds in system]
        hashes = [run.units for run in runs if run.units is not None]
        lengths = [len(run) for run in runs]
        numbers = factorize(np.concatenate(hashes))[1] if hashes else np.arange(sum(lengths))
        of_rows = np.split(numbers, np.cumsum(lengths)[:-1])
        clustered = [bool(np.bincount(units).max(initial=0) > 1) for units in of_rows]
        items = [
            factorize(run.items)[1] if is_clustered and run.items is not None else None
            for run, is_clustered in zip(runs, clustered, strict=True)
        ]
        return cls(int(numbers.max(initial=-1)) + 1, of_rows, clustered, items)


@dataclass(frozen=True)
class Selection:
    """The rows of one dataset on which a pair is compared. Each side uses those it answered."""

    rows: Bools
    items: int
    by_item: bool = False  # If set, each item counts once, however many answers a run has for it.

    @classmethod
    def shared(cls, answered_a: Bools, answered_b: Bools, items: Ints | None) -> Selection:
        """All the rows of the items that both sides answered.

        If both answered exactly the same rows of those items, each row counts once.
        """
        if items is None:
            both = answered_a & answered_b
            return cls(both, int(np.count_nonzero(both)))
        in_both = (np.bincount(items, answered_a) > 0) & (np.bincount(items, answered_b) > 0)
        rows = in_both[items] & (answered_a | answered_b)
        by_item = bool((answered_a != answered_b)[rows].any())
        return cls(rows, int(np.count_nonzero(in_both)), by_item)

    @property
    def n(self) -> int:
        return self.items if self.by_item else int(np.count_nonzero(self.rows))


@dataclass(frozen=True)
class Sides:
    """Each array has an entry for each side."""

    bounds: OneRowBounds  # Its columns are the true classes of each dataset in turn.
    change: Floats  # Indexed [side, unit]: how the score changes when the unit is left out.
    size_bias: Floats
    units: Ints
    unit_bounds: Floats  # Indexed [side, fall or rise], for one added unit.
    seed_terms: Floats  # The two arguments of `Uncertainty.with_seeds`.
    too_sparse: Bools
    clustered: Bools  # Exact copies of a row do not make a cluster.


@dataclass(frozen=True)
class Differences:
    """Each array has an entry for each of some pairs."""

    pairs: Ints  # Their indexes among all the pairs.
    uncertainty: Uncertainty
    scores: Floats  # Indexed [a or b, pair].
    rows: Ints
    items: Ints
    by_item: Bools
    withheld: Bools  # Whether the pair gets no interval and no test.


def widest_metric(system: SystemRuns, name: str) -> Metric:
    """The metric as defined on the dataset where its range is widest."""
    return max((seeds[0].kind.metrics[name] for seeds in system), key=lambda metric: metric.high)


def answered_rows(system: SystemRuns, metric: str) -> list[Bools]:
    """For each dataset, the rows that any of the system's seeds answered."""
    return [
        np.logical_or.reduce([run.has(run.kind.metrics[metric].estimator.field) for run in seeds])
        for seeds in system
    ]


def jackknife_differences(
    systems: Sequence[SystemRuns], pairs: Ints, chosen: Ints, units: UnitIndex, metric: str
) -> Iterator[Differences]:
    """The differences for the chosen pairs, in batches that fit in memory."""
    involved = np.unique(pairs[chosen]).tolist()
    answered = {index: answered_rows(systems[index], metric) for index in involved}
    # A side depends only on which rows its opponent answered, so such opponents share one side.
    first_with: dict[bytes, int] = {}
    same_rows_as = {
        index: first_with.setdefault(np.packbits(np.concatenate(masks)).tobytes(), index)
        for index, masks in answered.items()
    }
    # Taking the matrix of pairs in square tiles lets each batch reuse its sides.
    tile = max(_CHANGES_AT_ONCE // max(units.count, 1) // 2, 1)
    chosen = chosen[np.lexsort((pairs[chosen] // tile).T)]

    sides: dict[tuple[int, int], int] = {}  # Numbers each (system, opponent) of the batch.
    batch: list[tuple[int, int, int]] = []  # Each pair's index, and its two sides.
    for index, (a, b) in zip(chosen.tolist(), pairs[chosen].tolist(), strict=True):
        needed = (a, same_rows_as[b]), (b, same_rows_as[a])
        if len(sides) + sum(side not in sides for side in needed) > 2 * tile:
            yield _batch_differences(systems, answered, list(sides), batch, units, metric)
            sides, batch = {}, []
        side_a, side_b = (sides.setdefault(side, len(sides)) for side in needed)
        batch.append((index, side_a, side_b))
    if batch:
        yield _batch_differences(systems, answered, list(sides), batch, units, metric)


def _batch_differences(
    systems: Sequence[SystemRuns],
    answered: dict[int, list[Bools]],
    side_keys: list[tuple[int, int]],
    batch: list[tuple[int, int, int]],
    units: UnitIndex,
    metric: str,
) -> Differences:
    selections = [
        list(map(Selection.shared, answered[own], answered[opponent], units.items, strict=True))
        for own, opponent in side_keys
    ]
    sides = score_sides([systems[own] for own, _ in side_keys], selections, units, metric)
    index, a, b = np.array(batch).T
    change_sum, change_squares, largest_change = _summarise_changes(sides, a, b)
    bounds_a, bounds_b = sides.bounds.take(a), sides.bounds.take(b)
    estimator = systems[0][0][0].kind.metrics[metric].estimator
    unit_count = np.minimum(sides.units[a], sides.units[b]).astype(float)
    clustered = sides.clustered[a] | sides.clustered[b]
    fall, rise = estimator.difference_bounds(bounds_a, bounds_b, largest_change)
    uncertainty = Uncertainty.from_changes(
        bounds_a.value - bounds_b.value,
        unit_count,
        change_sum,
        change_squares,
        np.maximum(fall, largest_change * clustered),
        np.maximum(rise, largest_change * clustered),
        sides.size_bias[a] - sides.size_bias[b],
    )
    if estimator.normal_test:
        freedom = np.where(clustered | (unit_count < 2), uncertainty.degrees_of_freedom, np.inf)
        uncertainty = replace(uncertainty, degrees_of_freedom=freedom)
    sizes = np.array([[(part.n, part.items, part.by_item) for part in side] for side in selections])
    rows, items, by_item = sizes.sum(1)[a].T
    return Differences(
        pairs=index,
        uncertainty=uncertainty.with_seeds(*(sides.seed_terms[a] + sides.seed_terms[b]).T),
        scores=np.array([bounds_a.value, bounds_b.value]),
        rows=rows,
        items=items,
        by_item=by_item > 0,
        withheld=sides.too_sparse[a] | sides.too_sparse[b],
    )


def _summarise_changes(sides: Sides, a: Ints, b: Ints) -> Floats:
    """Over the units' changes in each difference: the sum, the sum of squares, and the largest."""
    summary = np.zeros((3, len(a)))
    step = max(_NUMBERS_AT_ONCE // max(sides.change.shape[1], 1), 1)
    for first in range(0, len(a), step):
        pairs = slice(first, first + step)
        change = sides.change[a[pairs]]
        change -= sides.change[b[pairs]]
        summary[0, pairs] = change.sum(1)
        summary[1, pairs] = np.einsum("ij,ij->i", change, change)
        summary[2, pairs] = np.abs(change, out=change).max(1, initial=0)
    return summary


def differences_from_counts(
    joint_counts: Ints, chosen: Ints, kind: Kind, estimator: ConfusionMetric
) -> Differences:
    """A fast `jackknife_differences` for two classes, where each row is a unit.

    A pair then has only eight distinct units: two truths, times two predictions for each run.
    """
    copies = joint_counts.reshape(-1, 8).astype(float)
    pair_count = len(copies)
    truth, of_a, of_b = np.tile(np.indices((2, 2, 2), np.int16).reshape(3, 8), pair_count)
    pair, unit = np.repeat(np.arange(pair_count), 8), np.arange(copies.size)

    def influence(predicted: Any) -> Influence:
        rows = WeightedRows(
            predictions=Predictions(kind, truth, predicted),
            group_count=pair_count,
            group=pair,
            unit=unit,
            weight=np.ones(copies.size),
            unit_group=pair,
            unit_copies=copies.ravel(),
            original_units=lambda: unit,
        )
        return estimator.influence(rows)

    a, b = influence(of_a), influence(of_b)
    change = (a.change - b.change).reshape(-1, 8) * (copies > 0)
    uncertainty = Uncertainty.from_changes(
        a.value - b.value,
        copies.sum(1),
        (copies * change).sum(1),
        (copies * change**2).sum(1),
        *bounds_of_disagreement(a, b),
    )
    n, never = copies.sum(1).astype(np.int64), np.zeros(pair_count, bool)
    scores = np.array([a.value, b.value])
    return Differences(chosen, uncertainty, scores, n, n, by_item=never, withheld=never)


def score_sides(
    systems: Sequence[SystemRuns],
    selections: Sequence[Sequence[Selection]],
    units: UnitIndex,
    metric: str,
) -> Sides:
    """Scores each system on its selected rows. `selections` is indexed [system][dataset]."""
    count, datasets = len(systems), len(units.of_rows)
    change, has_unit = np.zeros((count, units.count)), np.zeros((count, units.count), bool)
    size_bias, (sparse, clustered) = np.zeros(count), np.zeros((2, count), bool)
    scores: list[list[list[float]]] = [[[] for _ in range(datasets)] for _ in range(count)]
    row_bounds, unit_bounds = [], np.zeros((datasets, count, 2))
    widest = widest_metric(systems[0], metric)

    for dataset in range(datasets):
        runs = [(side, run) for side, system in enumerate(systems) for run in system[dataset]]
        kind = runs[0][1].kind
        on_dataset = kind.metrics[metric]
        field = on_dataset.estimator.field
        # A run's weight in its system's mean.
        run_weights = np.array([1 / (len(system[dataset]) * datasets) for system in systems])
        row_bounds.append(np.zeros((count, 2, kind.class_count)))
        for batch in _batches(runs, field):
            side = np.array([side for side, _ in batch])
            selected = [selections[side][dataset] for side, _ in batch]
            rows, own_unit, unit = _stack(
                [run for _, run in batch], field, selected, units, dataset
            )
            influence, weight = on_dataset.estimator.influence(rows), run_weights[side]

            run = rows.unit_group[own_unit]
            cells = side[run] * units.count + unit
            np.add.at(change.reshape(-1), cells, influence.change[own_unit] * weight[run])
            has_unit.reshape(-1)[cells] = True
            # Two runs seldom disagree on a whole unit, so allow for half of a unit's rows.
            added = np.maximum(typical_unit_rows(rows, influence) / 2, 1) * weight[:, None]
            bounds = np.stack([influence.fall * added, influence.rise * added], 1)
            np.add.at(row_bounds[-1], side, bounds)
            for_unit = np.array(one_unit_bounds(rows, influence, widest))
            np.add.at(unit_bounds[dataset], side, (for_unit * weight).T)
            np.add.at(size_bias, side, influence.size_bias * weight)
            np.logical_or.at(sparse, side, too_sparse(rows, on_dataset))
            np.logical_or.at(clustered, side, rows.group_size > rows.group_units)
            for index, value in zip(side.tolist(), influence.value.tolist(), strict=True):
                scores[index][dataset].append(value)

    mean, *seed_terms = np.array(list(map(_mean_over_seeds, scores))).T
    return Sides(
        bounds=OneRowBounds(mean, *np.concatenate(row_bounds, -1).swapaxes(0, 1)),
        change=change,
        size_bias=size_bias,
        units=has_unit.sum(1),
        unit_bounds=unit_bounds.max(0),
        seed_terms=np.stack(seed_terms, 1),
        too_sparse=sparse,
        clustered=clustered,
    )


def _batches(
    runs: list[tuple[int, Predictions]], field: Field
) -> Iterator[list[tuple[int, Predictions]]]:
    first = runs[0][1]
    size = max(_NUMBERS_AT_ONCE // (getattr(first, field).size + len(first.kind.classes) + 1), 1)
    return (runs[start : start + size] for start in range(0, len(runs), size))


def _stack(
    runs: Sequence[Predictions],
    field: Field,
    selected: Sequence[Selection],
    units: UnitIndex,
    dataset: int,
) -> tuple[WeightedRows, Ints, Ints]:
    """Makes one group of weighted rows from each run.

    Also returns, for each unit of each run, its number in those rows and its number in `units`.
    """
    kept = np.array([part.rows & run.has(field) for part, run in zip(selected, runs, strict=True)])
    group, row = np.nonzero(kept)
    weights, items = None, units.items[dataset]
    by_item = np.array([selection.by_item for selection in selected])
    if items is not None and by_item.any():
        weights = np.where(by_item[group], _equal_item_weights(group, items[row]), 1.0)
    unit, clustered = units.of_rows[dataset][row], units.clustered[dataset]
    answers: dict[str, Any] = {field: np.array([getattr(run, field) for run in runs])[kept]}
    hashes = unit.astype(np.uint64) if clustered else None
    stacked = Predictions(runs[0].kind, runs[0].truth[row], units=hashes, **answers)
    rows = weighted_rows(stacked, field, group, len(runs), weights)
    one_per_unit: Ints | slice = slice(None)
    if clustered:
        one_per_unit = representatives(*factorize(group * units.count + unit))
    return rows, rows.original_units()[one_per_unit], unit[one_per_unit]


def _equal_item_weights(group: Ints, item: Ints) -> Floats:
    """Row weights that make every item of a group weigh as much as its most repeated item."""
    keys = factorize(group * (item.max(initial=0) + 1) + item)[1]
    repeats = np.bincount(keys)[keys]
    most_repeats = np.zeros(group.max(initial=0) + 1)
    np.maximum.at(most_repeats, group, repeats)
    return most_repeats[group] / repeats


def _mean_over_seeds(scores: list[list[float]]) -> tuple[float, float, float]:
    """From scores indexed [dataset][seed]: their mean, and the terms for `with_seeds`."""
    if len({len(seeds) for seeds in scores}) == 1:
        # A good seed tends to be good on every dataset, so average each seed over them first.
        scores = [[sum(of_seed) / len(scores) for of_seed in zip(*scores, strict=True)]]
    means = [sum(seeds) / len(seeds) for seeds in scores]
    variance = welch_denominator = 0.0
    for seeds, mean in zip(scores, means, strict=True):
        if freedom := len(seeds) - 1:
            squares = sum((score - mean) ** 2 for score in seeds)
            contribution = squares / freedom / len(seeds) / len(scores) ** 2
            variance += contribution
            welch_denominator += contribution**2 / freedom
    return sum(means) / len(means), variance, welch_denominator
