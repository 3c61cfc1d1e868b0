"""The Bayesian bootstrap, for one class against the rest.

Each unit gets a random weight, and a prior adds a little of each cell. The lower end allows for
more unseen errors than the upper one, which keeps the coverage up near a perfect score.
"""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from scoresheet.model import POSITIVE, Bools, Floats, Ints
from scoresheet.settings import Scoring
from scoresheet.stats.keys import add_up, examples, numbered
from scoresheet.stats.sample import ClassSums, Sample
from scoresheet.stats.sums import FN, FP, Sums, two_classes

# In units, on TP, FP, FN and TN: for the lower end, and for the upper.
_PRIORS = np.array([[1 / 2, 5 / 8, 5 / 8, 1 / 2], [1 / 2, 1 / 8, 1 / 8, 1 / 2]])
# For TP or TN where it is rarer than the errors: near 0 it is the hits that go unseen.
_SCARCE = np.array([[1 / 8, 5 / 8, 5 / 8, 1 / 8], [5 / 8, 1 / 8, 1 / 8, 5 / 8]])
# With more kinds of unit the draws are slow, and the jackknife gives much the same.
MOST_KINDS = 64
_CACHED_DRAWS = 10_000

# The cells of each kind of unit, with how many there are of it.
Kinds = tuple[tuple[tuple[float, ...], float], ...]


def unit_cells(sample: Sample) -> Floats:
    """Each unit's TP, FP, FN and TN, as four rows."""
    rows, units = sample.rows, len(sample.count)
    cell = 2 * (rows.predicted != POSITIVE) + (rows.truth != POSITIVE)
    return add_up(cell * units + sample.unit, sample.weight, 4 * units).reshape(4, units)


def _scarce(totals: Floats) -> Bools:
    scarce: Bools = totals < totals[FP] + totals[FN]
    scarce[[FP, FN]] = False
    return scarce


def share_ends(
    measures: Sequence[Sums], cells: Floats, count: Floats, part: Ints, parts: int, level: float
) -> Floats:
    """Indexed [measure, end, part]. For a share, the posterior is a Beta and needs no draws.

    That is exact for units of one row. For larger ones it is the Beta of that mean and variance.
    """

    def by_part(rows: Floats) -> Floats:
        return np.array([add_up(part, row, parts) for row in count * rows])

    # By measure and cell: 1 where the cell is a hit, and where it is a miss.
    good, bad = np.array([each.share.signs for each in measures if each.share]).swapaxes(0, 1)
    totals, products = by_part(cells), np.array([by_part(cells * cell) for cell in cells])
    hit, miss = good @ totals, bad @ totals
    hit2, both, miss2 = (
        np.einsum("mc,md,cdp->mp", *sides, products)
        for sides in ((good, good), (good, bad), (bad, bad))
    )
    unit = np.maximum(hit + miss, 1) / np.maximum(by_part(np.sign((good + bad) @ cells)), 1)
    priors = np.where(_scarce(totals), _SCARCE[..., None], _PRIORS[..., None])
    for_hits, for_misses = good @ priors * unit, bad @ priors * unit
    total = hit + miss + for_hits + for_misses
    mean = (hit + for_hits) / total
    squares = (
        (1 - mean) ** 2 * (hit2 + for_hits * unit)
        - 2 * mean * (1 - mean) * both
        + mean**2 * (miss2 + for_misses * unit)
    )
    size = mean * (1 - mean) * total**2 / squares
    tails = np.reshape([1 - level, 1 + level], (2, 1, 1)) / 2
    ends = special.betaincinv(mean * size, (1 - mean) * size, tails).swapaxes(0, 1)
    return np.array([each.of_share(share) for each, share in zip(measures, ends, strict=True)])


def kinds_of(sample: Sample) -> list[Kinds | None]:
    """For each part, its units with equal ones merged, unless there are too many kinds."""
    cells = unit_cells(sample)
    kind = sample.unit_part
    for cell in cells.astype(np.int64):
        distinct, kind = numbered(kind * (cell.max(initial=0) + 1) + cell)
    example = examples(distinct, kind)
    counts = add_up(kind, sample.count, len(distinct)).tolist()
    kinds = list(zip(map(tuple, cells.T[example].tolist()), counts, strict=True))
    starts = np.searchsorted(sample.unit_part[example], np.arange(sample.parts + 1)).tolist()
    return [
        tuple(kinds[start:end]) if 0 < end - start <= MOST_KINDS else None
        for start, end in itertools.pairwise(starts)
    ]


@lru_cache(maxsize=2**14)
def drawn_ends(measure: Sums, kinds: Kinds, scoring: Scoring) -> tuple[float, float]:
    lower, upper = map(measure.of_two, _drawn_sums(kinds, scoring))
    # Negated, the upper tail is the lower one.
    tail = (1 - scoring.intervals.level) / 2
    return _low_quantile(lower, tail), -_low_quantile(-upper, tail)


@lru_cache(maxsize=1)
def _drawn_sums(kinds: Kinds, scoring: Scoring) -> list[tuple[ClassSums, ClassSums]]:
    """Independent gammas are a Dirichlet draw but for their sum, on which no metric depends."""
    seed, draws = scoring.seed, scoring.intervals.draws
    gammas = _cached_gammas if draws <= _CACHED_DRAWS else _gammas
    seen = np.zeros((4, draws))
    for cells, count in kinds:
        weights = gammas(cells, count, seed, draws)
        for cell in np.flatnonzero(cells):
            seen[cell] += cells[cell] * weights
    totals = np.sum([np.multiply(cells, count) for cells, count in kinds], axis=0)
    unit = totals.sum() / sum(count for _, count in kinds)
    priors = _prior_draws(tuple(_scarce(totals).tolist()), seed, draws)
    return [two_classes(*(seen + unit * prior)) for prior in priors]


@lru_cache(maxsize=4)
def _prior_draws(scarce: tuple[bool, ...], seed: int, draws: int) -> Floats:
    priors = np.where(scarce, _SCARCE, _PRIORS)
    return np.random.default_rng(seed).standard_gamma(priors[..., None], (2, 4, draws))


def _gammas(cells: tuple[float, ...], count: float, seed: int, draws: int) -> Floats:
    rng = np.random.default_rng([seed, int(count), *map(int, cells)])
    return rng.standard_gamma(count, draws)


# The same counts recur all over a dataset's runs and slices, and drawing is much of the cost.
_cached_gammas = lru_cache(maxsize=512)(_gammas)


def _low_quantile(draws: Floats, tail: float) -> float:
    place = math.floor(tail * (len(draws) - 1))
    draws.partition(place)
    return float(draws[place])
