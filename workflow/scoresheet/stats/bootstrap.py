"""The two bootstraps: the Bayesian one, which is the default for binary runs, and the classic one.

In the Bayesian bootstrap, each unit gets a random weight, and a prior adds a little to each cell of
the confusion matrix. The prior for the lower end has more errors than that for the upper end, which
keeps the coverage up near a perfect score.

The classic percentile bootstrap is there for matching published numbers.
"""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
from scipy import special

from scoresheet.core.config import Scoring
from scoresheet.core.model import POSITIVE, Bools, Floats, Hashes, Ints
from scoresheet.stats.confusion import FN, FP, ConfusionMetric, binary_counts
from scoresheet.stats.metrics import Estimator
from scoresheet.stats.rows import ClassCounts, WeightedRows, factorize, representatives, sum_by

# The prior's units in TP, FP, FN and TN: one row for the lower end, and one for the upper.
_PRIORS = np.array([[1 / 2, 5 / 8, 5 / 8, 1 / 2], [1 / 2, 1 / 8, 1 / 8, 1 / 2]])
# Used for TP or TN if that is rarer than the errors. Near a score of 0, it is hits that go unseen.
_RARE_HIT_PRIORS = np.array([[1 / 8, 5 / 8, 5 / 8, 1 / 8], [5 / 8, 1 / 8, 1 / 8, 5 / 8]])
# With more distinct units, drawing is slow, and the jackknife gives much the same interval.
_MOST_DISTINCT_UNITS = 64
_MOST_CACHED_DRAWS = 10_000
_NUMBERS_AT_ONCE = 2**19

# For each distinct unit: its TP, FP, FN and TN, and how many such units there are.
DistinctUnits = tuple[tuple[tuple[float, ...], float], ...]


def unit_cells(rows: WeightedRows) -> Floats:
    """Each unit's TP, FP, FN and TN, indexed [cell, unit]."""
    predictions, units = rows.predictions, rows.unit_count
    cell = 2 * (predictions.predicted != POSITIVE) + (predictions.truth != POSITIVE)
    return sum_by(cell * units + rows.unit, rows.weight, 4 * units).reshape(4, units)


def beta_intervals(
    metrics: Sequence[ConfusionMetric],
    cells: Floats,
    copies: Floats,
    group: Ints,
    group_count: int,
    level: float,
) -> Floats:
    """Bayesian intervals for proportions, with no draws. Indexed [metric, low or high, group].

    `cells`, `copies` and `group` describe the units. If each unit is one row, the posterior is
    exactly a Beta distribution. Otherwise this uses the Beta with the same mean and variance.
    """

    def sum_by_group(values: Floats) -> Floats:
        return np.array([sum_by(group, row, group_count) for row in copies * values])

    masks = [metric.proportion.masks for metric in metrics if metric.proportion]
    is_hit, is_miss = np.array(masks).swapaxes(0, 1)  # Each is indexed [metric, cell].
    totals = sum_by_group(cells)
    products = np.array([sum_by_group(cells * cell) for cell in cells])
    hits, misses = is_hit @ totals, is_miss @ totals
    hit_squares, cross_products, miss_squares = (
        np.einsum("mc,md,cdg->mg", first, second, products)
        for first, second in ((is_hit, is_hit), (is_hit, is_miss), (is_miss, is_miss))
    )
    units = sum_by_group(np.sign((is_hit + is_miss) @ cells))
    unit_size = np.maximum(hits + misses, 1) / np.maximum(units, 1)
    priors = np.where(_rare_hits(totals), _RARE_HIT_PRIORS[..., None], _PRIORS[..., None])
    prior_hits, prior_misses = is_hit @ priors * unit_size, is_miss @ priors * unit_size
    total = hits + misses + prior_hits + prior_misses
    mean = (hits + prior_hits) / total
    squared_deviations = (
        (1 - mean) ** 2 * (hit_squares + prior_hits * unit_size)
        - 2 * mean * (1 - mean) * cross_products
        + mean**2 * (miss_squares + prior_misses * unit_size)
    )
    size = mean * (1 - mean) * total**2 / squared_deviations
    tails = np.reshape([1 - level, 1 + level], (2, 1, 1)) / 2
    ends = special.betaincinv(mean * size, (1 - mean) * size, tails).swapaxes(0, 1)
    return np.array(
        [metric.from_proportion(end) for metric, end in zip(metrics, ends, strict=True)]
    )


def distinct_units(rows: WeightedRows) -> list[DistinctUnits | None]:
    """Each group's units, with identical ones merged. None if there are too many to draw for."""
    cells = unit_cells(rows)
    index = rows.unit_group
    for cell in cells.astype(np.int64):
        distinct, index = factorize(index * (cell.max(initial=0) + 1) + cell)
    example = representatives(distinct, index)
    copies = sum_by(index, rows.unit_copies, len(distinct)).tolist()
    units = list(zip(map(tuple, cells.T[example].tolist()), copies, strict=True))
    starts = np.searchsorted(rows.unit_group[example], np.arange(rows.group_count + 1)).tolist()
    return [
        tuple(units[start:end]) if 0 < end - start <= _MOST_DISTINCT_UNITS else None
        for start, end in itertools.pairwise(starts)
    ]


@lru_cache(maxsize=2**14)
def bayesian_interval(
    metric: ConfusionMetric, units: DistinctUnits, scoring: Scoring
) -> tuple[float, float]:
    for_low, for_high = map(metric.from_binary_counts, _posterior_draws(units, scoring))
    tail = (1 - scoring.intervals.level) / 2
    return _lower_quantile(for_low, tail), -_lower_quantile(-for_high, tail)


def _rare_hits(totals: Floats) -> Bools:
    rare: Bools = totals < totals[FP] + totals[FN]
    rare[[FP, FN]] = False
    return rare


@lru_cache(maxsize=1)
def _posterior_draws(units: DistinctUnits, scoring: Scoring) -> list[tuple[ClassCounts, ...]]:
    """Draws of the confusion matrix, under the prior for each end.

    Independent gamma weights are a Dirichlet draw except for their sum, which no metric depends on.
    """
    seed, draws = scoring.seed, scoring.intervals.draws
    draw_weights = _cached_gamma_draws if draws <= _MOST_CACHED_DRAWS else _gamma_draws
    observed = np.zeros((4, draws))
    for cells, copies in units:
        weights = draw_weights(cells, copies, seed, draws)
        for cell in np.flatnonzero(cells):
            observed[cell] += cells[cell] * weights
    totals = np.sum([np.multiply(cells, copies) for cells, copies in units], axis=0)
    unit_size = totals.sum() / sum(copies for _, copies in units)
    priors = _prior_draws(tuple(_rare_hits(totals).tolist()), seed, draws)
    return [binary_counts(*(observed + unit_size * prior)) for prior in priors]


@lru_cache(maxsize=4)
def _prior_draws(rare_hits: tuple[bool, ...], seed: int, draws: int) -> Floats:
    priors = np.where(rare_hits, _RARE_HIT_PRIORS, _PRIORS)
    return np.random.default_rng(seed).standard_gamma(priors[..., None], (2, 4, draws))


def _gamma_draws(cells: tuple[float, ...], copies: float, seed: int, draws: int) -> Floats:
    rng = np.random.default_rng([seed, int(copies), *map(int, cells)])
    return rng.standard_gamma(copies, draws)


# The same counts recur across a dataset's runs and slices, and drawing is much of the cost.
_cached_gamma_draws = lru_cache(maxsize=512)(_gamma_draws)


def _lower_quantile(draws: Floats, tail: float) -> float:
    index = math.floor(tail * (len(draws) - 1))
    draws.partition(index)
    return float(draws[index])


def resample(
    rows: WeightedRows, statistic: Callable[[WeightedRows], Floats], scoring: Scoring
) -> Floats:
    """The statistic in each classic draw. It must give its groups on its last axis."""
    batches = _times_drawn(rows.unit_copies, _numbers_per_draw(rows), scoring)
    return np.concatenate([statistic(rows.resampled(batch)) for batch in batches], axis=-1)


def resample_difference(
    runs: Sequence[WeightedRows], units: Hashes | None, estimator: Estimator, scoring: Scoring
) -> Floats:
    """The first run's score minus the second's in each draw. Both are made from the same rows."""
    unit_a, unit_b = (rows.original_units() for rows in runs)
    if units is not None:
        first_rows = np.unique(units, return_index=True)[1]
        unit_a, unit_b = unit_a[first_rows], unit_b[first_rows]
    width = runs[1].unit_count
    unit_pairs, index = factorize(unit_a * width + unit_b)
    numbers = max(map(_numbers_per_draw, runs)) + len(unit_pairs)
    differences = []
    for batch in _times_drawn(np.bincount(index), numbers, scoring):
        scores = []
        for rows, unit in zip(runs, np.divmod(unit_pairs, width), strict=True):
            keys = np.arange(len(batch))[:, None] * rows.unit_count + unit
            times_drawn = sum_by(keys.ravel(), batch.ravel(), len(batch) * rows.unit_count)
            scores.append(estimator.values(rows.resampled(times_drawn.reshape(len(batch), -1))))
        differences.append(scores[0] - scores[1])
    return np.concatenate(differences)


def percentile_interval(draws: Floats, level: float) -> tuple[Floats, Floats]:
    """Draws in which the metric is undefined are left out."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = np.nanquantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=-1)
    return low, high


def _numbers_per_draw(rows: WeightedRows) -> int:
    scores = rows.predictions.scores
    return rows.class_count + (len(rows.predictions) if scores is None else scores.size)


def _times_drawn(
    copies: Floats | Ints, numbers_per_draw: int, scoring: Scoring
) -> Iterator[Floats]:
    """How often each distinct unit is drawn, in batches of as many draws as memory allows."""
    rng, total, draws = np.random.default_rng(scoring.seed), copies.sum(), scoring.intervals.draws
    batch = max(_NUMBERS_AT_ONCE // numbers_per_draw, 1)
    for done in range(0, draws, batch):
        yield rng.multinomial(int(total), copies / total, min(batch, draws - done)).astype(float)
