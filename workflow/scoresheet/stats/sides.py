"""A side: a contender on the rows that it shares with another, over its seeds and datasets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scoresheet.model import Bools, Floats, Ints, Predictions
from scoresheet.stats.jackknife import too_sparse, unit_steps, usual_rows
from scoresheet.stats.keys import examples, numbered
from scoresheet.stats.measure import Reach
from scoresheet.stats.metrics import Metric
from scoresheet.stats.sample import Field, Sample, present, sample_of

# Indexed [dataset][seed]. A plain run is [[p]].
Contender = Sequence[Sequence[Predictions]]

_NUMBERS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Units:
    """The units of all datasets, numbered. An item that two datasets share is one unit."""

    count: int
    of_rows: list[Ints]  # By dataset.
    clustered: list[bool]
    items: list[Ints | None]  # By dataset: each row's item, numbered, if some have several rows.

    @classmethod
    def of(cls, contender: Contender) -> Units:
        runs = [seeds[0] for seeds in contender]
        given = [p.units for p in runs if p.units is not None]
        lengths = [len(p) for p in runs]
        numbers = numbered(np.concatenate(given))[1] if given else np.arange(sum(lengths))
        of_rows = np.split(numbers, np.cumsum(lengths)[:-1])
        clustered = [bool(np.bincount(each).max(initial=0) > 1) for each in of_rows]
        items = [
            numbered(p.items)[1] if several_rows and p.items is not None else None
            for p, several_rows in zip(runs, clustered, strict=True)
        ]
        return cls(int(numbers.max(initial=-1)) + 1, of_rows, clustered, items)


@dataclass(frozen=True)
class Selection:
    """The rows of one dataset on which a side is scored, as far as it has answered them."""

    rows: Bools
    items: int
    by_item: bool = False  # Each item counts once, however many answers a run has for it.

    @classmethod
    def shared(cls, a: Bools, b: Bools, items: Ints | None) -> Selection:
        """From the rows that each of two sides has answered: all rows of the items that both have.

        Where the two have answered the same rows of those items, each row counts once.
        """
        if items is None:
            return cls(both := a & b, int(np.count_nonzero(both)))
        in_both = (np.bincount(items, a) > 0) & (np.bincount(items, b) > 0)
        rows = in_both[items] & (a | b)
        return cls(rows, int(np.count_nonzero(in_both)), by_item=bool((a != b)[rows].any()))

    @property
    def n(self) -> int:
        return self.items if self.by_item else int(np.count_nonzero(self.rows))


@dataclass(frozen=True)
class Sides:
    """Each field has an entry for each side."""

    reach: Reach  # With a column for each dataset's true classes in turn.
    change: Floats  # And for each unit, when that one is left out.
    size_bias: Floats
    units: Ints
    unit_steps: Floats  # The fall and the rise for one added unit.
    # The variance of the mean over seeds, and its square over its degrees of freedom.
    seeds: Floats
    too_sparse: Bools
    clustered: Bools  # Mere copies of a row do not count.


def sides_of(
    contenders: Sequence[Contender],
    selections: Sequence[Sequence[Selection]],
    units: Units,
    metric: Metric,
) -> Sides:
    """`selections` is indexed [contender][dataset]."""
    count, datasets = len(contenders), len(units.of_rows)
    change, held = np.zeros((count, units.count)), np.zeros((count, units.count), bool)
    size_bias, (sparse, clustered) = np.zeros(count), np.zeros((2, count), bool)
    scores: list[list[list[float]]] = [[[] for _ in range(datasets)] for _ in range(count)]
    by_row, by_unit = [], np.zeros((datasets, count, 2))

    for dataset in range(datasets):
        runs = [(side, p) for side, each in enumerate(contenders) for p in each[dataset]]
        task = runs[0][1].task
        measure = metric.measure(task)
        shares = np.array([1 / (len(each[dataset]) * datasets) for each in contenders])
        by_row.append(np.zeros((count, 2, max(len(task.classes), 1))))
        for block in _blocks(runs, measure.field):
            side = np.array([side for side, _ in block])
            chosen = [selections[each][dataset] for each, _ in block]
            stacked = [p for _, p in block]
            sample, own, unit = _stacked(stacked, measure.field, chosen, units, dataset)
            influence, share = measure.influence(sample), shares[side]

            part = sample.unit_part[own]
            places = side[part] * units.count + unit
            np.add.at(change.reshape(-1), places, influence.change[own] * share[part])
            held.reshape(-1)[places] = True
            # Two runs seldom differ on a whole unit, so a difference allows for half of its rows.
            added = np.maximum(usual_rows(sample, influence) / 2, 1) * share[:, None]
            np.add.at(
                by_row[-1], side, np.stack([influence.fall * added, influence.rise * added], 1)
            )
            np.add.at(by_unit[dataset], side, (unit_steps(sample, influence, metric) * share).T)
            np.add.at(size_bias, side, influence.size_bias * share)
            np.logical_or.at(sparse, side, too_sparse(sample, metric))
            np.logical_or.at(clustered, side, sample.size > sample.units)
            for each, value in zip(side.tolist(), influence.value.tolist(), strict=True):
                scores[each][dataset].append(value)

    value, *seeds = np.array([_over_seeds(each) for each in scores]).T
    return Sides(
        reach=Reach(value, *np.concatenate(by_row, -1).swapaxes(0, 1)),
        change=change,
        size_bias=size_bias,
        units=held.sum(1),
        unit_steps=by_unit.max(0),
        seeds=np.stack(seeds, 1),
        too_sparse=sparse,
        clustered=clustered,
    )


def _blocks(
    runs: list[tuple[int, Predictions]], field: str
) -> Iterator[list[tuple[int, Predictions]]]:
    first = runs[0][1]
    step = max(_NUMBERS_AT_ONCE // (getattr(first, field).size + len(first.task.classes) + 1), 1)
    return (runs[start : start + step] for start in range(0, len(runs), step))


def _stacked(
    runs: Sequence[Predictions],
    field: Field,
    chosen: Sequence[Selection],
    units: Units,
    dataset: int,
) -> tuple[Sample, Ints, Ints]:
    """A sample with a part for each run. Then each part's units: its number for them, and ours."""
    kept = np.array([each.rows & present(p, field) for each, p in zip(chosen, runs, strict=True)])
    part, row = np.nonzero(kept)
    weights = None
    if (items := units.items[dataset]) is not None and any(each.by_item for each in chosen):
        by_item = np.array([each.by_item for each in chosen])
        weights = np.where(by_item[part], _even_weights(part, items[row]), 1.0)
    unit, clustered = units.of_rows[dataset][row], units.clustered[dataset]
    given: dict[str, Any] = {field: np.array([getattr(p, field) for p in runs])[kept]}
    hashes = unit.astype(np.uint64) if clustered else None
    stacked = Predictions(runs[0].task, runs[0].truth[row], units=hashes, **given)
    sample = sample_of(stacked, field, part, len(runs), weights)
    one_each = examples(*numbered(part * units.count + unit)) if clustered else slice(None)
    return sample, sample.find_units()[one_each], unit[one_each]


def _even_weights(part: Ints, item: Ints) -> Floats:
    """For each row, the weight that makes its item as heavy as the part's most repeated item."""
    keys = numbered(part * (item.max(initial=0) + 1) + item)[1]
    repeats = np.bincount(keys)[keys]
    most = np.zeros(part.max(initial=0) + 1)
    np.maximum.at(most, part, repeats)
    return most[part] / repeats


def _over_seeds(scores: list[list[float]]) -> tuple[float, float, float]:
    """From scores by dataset and seed: their mean, and the two entries of `Sides.seeds`."""
    if len({len(each) for each in scores}) == 1:
        # What a seed does on one dataset it tends to do on all, so each is averaged first.
        scores = [[sum(each) / len(scores) for each in zip(*scores, strict=True)]]
    means = [sum(each) / len(each) for each in scores]
    variance = uncertainty = 0.0
    for each, mean in zip(scores, means, strict=True):
        if freedom := len(each) - 1:
            squares = sum((score - mean) ** 2 for score in each)
            own = squares / freedom / len(each) / len(scores) ** 2
            variance, uncertainty = variance + own, uncertainty + own**2 / freedom
    return sum(means) / len(means), variance, uncertainty
