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

    @classmethod
    def of(cls, contender: Contender) -> Units:
        runs = [seeds[0] for seeds in contender]
        given = [p.units for p in runs if p.units is not None]
        lengths = [len(p) for p in runs]
        numbers = numbered(np.concatenate(given))[1] if given else np.arange(sum(lengths))
        of_rows = np.split(numbers, np.cumsum(lengths)[:-1])
        clustered = [bool(np.bincount(each).max(initial=0) > 1) for each in of_rows]
        return cls(int(numbers.max(initial=-1)) + 1, of_rows, clustered)


@dataclass(frozen=True)
class Sides:
    """Each field has an entry for each side."""

    reach: Reach  # With a column for each dataset's true classes in turn.
    change: Floats  # And for each unit, when that one is left out.
    size_bias: Floats
    units: Ints
    rows: Ints
    unit_steps: Floats  # The fall and the rise for one added unit.
    # The variance of the mean over seeds, and its square over its degrees of freedom.
    seeds: Floats
    too_sparse: Bools
    clustered: Bools  # Mere copies of a row do not count.


def sides_of(
    contenders: Sequence[Contender], masks: Sequence[Sequence[Bools]], units: Units, metric: Metric
) -> Sides:
    """`masks` is indexed [contender][dataset], and tells which rows to score."""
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
            kept = np.array([masks[s][dataset] & present(p, measure.field) for s, p in block])
            sample, own, unit = _stacked([p for _, p in block], measure.field, kept, units, dataset)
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
        rows=np.array([sum(map(np.count_nonzero, each)) for each in masks]),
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
    runs: Sequence[Predictions], field: Field, kept: Bools, units: Units, dataset: int
) -> tuple[Sample, Ints, Ints]:
    """A sample with a part for each run. Then each part's units: its number for them, and ours."""
    part, row = np.nonzero(kept)
    unit, clustered = units.of_rows[dataset][row], units.clustered[dataset]
    given: dict[str, Any] = {field: np.array([getattr(p, field) for p in runs])[kept]}
    hashes = unit.astype(np.uint64) if clustered else None
    stacked = Predictions(runs[0].task, runs[0].truth[row], units=hashes, **given)
    sample = sample_of(stacked, field, part, len(runs))
    one_each = examples(*numbered(part * units.count + unit)) if clustered else slice(None)
    return sample, sample.find_units()[one_each], unit[one_each]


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
