"""Paired tests between runs or systems, and the ranks that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from scoresheet.core.config import Scoring
from scoresheet.core.model import Bools, Estimate, Floats, Ints, Predictions
from scoresheet.stats import bootstrap, permutation
from scoresheet.stats.confusion import ConfusionMetric
from scoresheet.stats.differences import (
    Differences,
    Selection,
    SystemRuns,
    UnitIndex,
    answered_rows,
    differences_from_counts,
    jackknife_differences,
    score_sides,
    widest_metric,
)
from scoresheet.stats.intervals import IntervalMethod, as_estimates, estimates, interval_method
from scoresheet.stats.jackknife import Uncertainty
from scoresheet.stats.metrics import nan_to_none
from scoresheet.stats.rows import weighted_rows

# A smaller difference is a rounding error.
_TIE = 1e-14


@dataclass(frozen=True, kw_only=True)
class PairedTest:
    """a's score minus b's, on the items that both answered. If there is no test, `p` is None."""

    difference: Estimate = field(default_factory=Estimate)
    score_a: float | None = None
    score_b: float | None = None
    p: float | None = None  # The larger of the jackknife's p-value and `p_permutation`.
    p_permutation: float | None = None
    n: int = 0  # The rows that were paired or, with `by_item`, the items.
    items: int = 0
    by_item: bool = (
        False  # The two answered an item different numbers of times, so means were used.
    )
    only_a_right: int | None = None
    only_b_right: int | None = None
    detectable: float | None = None  # The smallest difference that is found four times in five.


@dataclass(frozen=True)
class Methods:
    """Which methods a metric gets on a dataset, for the methods paragraph."""

    interval: IntervalMethod
    has_units: bool  # Whether rows were resampled together, and not one at a time.
    clustered: bool  # The same, but not counting exact copies of a row.
    classes: int
    delong: bool
    exact_test: bool


def methods_for(predictions: Predictions, name: str, scoring: Scoring) -> Methods | None:
    """None if the predictions do not allow the metric."""
    if name not in predictions.metrics:
        return None
    metric = predictions.kind.metrics[name]
    rows = weighted_rows(predictions, metric.estimator.field)
    view = predictions.kind.as_two_classes(predictions, name)
    return Methods(
        interval=interval_method(rows, metric, scoring),
        has_units=predictions.units is not None,
        clustered=rows.clustered,
        classes=rows.class_count,
        delong=metric.estimator.normal_test and not rows.clustered,
        exact_test=bool(view and _exact_estimator(view, name)),
    )


def difference_level(scoring: Scoring, alpha: float) -> float:
    """The level of a difference's interval, lowered so that a significant one never contains 0."""
    return min(scoring.intervals.level, 1 - alpha)


def paired_tests(
    systems: Sequence[SystemRuns],
    pairs: Sequence[tuple[int, int]],
    metric: str,
    scoring: Scoring,
    alpha: float,
) -> list[PairedTest]:
    """A test for each pair of indexes into `systems`."""
    indexes, level = np.array(pairs, np.int64), difference_level(scoring, alpha)
    usable = [i for i in np.unique(indexes).tolist() if _has_metric(systems[i], metric)]
    if not usable:
        return [PairedTest()] * len(pairs)
    single_runs = {i: systems[i][0][0] for i in usable if _is_single_run(systems[i])}

    units = UnitIndex.of(systems[0])
    p_exact, batches = _exact_tests(single_runs, indexes, units, metric)
    remaining = _pairs_among(indexes, usable)
    for batch in batches:
        remaining = np.setdiff1d(remaining, batch.pairs)
    if len(remaining):
        batches += jackknife_differences(systems, indexes, remaining, units, metric)

    results, scores = np.full((5, len(pairs)), np.nan), np.full((2, len(pairs)), np.nan)
    (rows, items), by_item = np.zeros((2, len(pairs)), np.int64), np.zeros(len(pairs), bool)
    for batch in batches:
        uncertainty = batch.uncertainty
        test = [
            *uncertainty.difference_interval(level),
            uncertainty.p_values(),
            uncertainty.smallest_detectable(alpha),
        ]
        results[:, batch.pairs] = [uncertainty.value, *np.where(batch.withheld, np.nan, test)]
        scores[:, batch.pairs], by_item[batch.pairs] = batch.scores, batch.by_item
        rows[batch.pairs], items[batch.pairs] = batch.rows, batch.items
    difference, low, high, p, detectable = results
    difference[np.abs(difference) < _TIE] = 0
    # The exact test and the percentile bootstrap pair rows, so they do not apply to items' means.
    p_exact[np.isnan(difference) | by_item] = np.nan
    p = np.where(p_exact > p, p_exact, p)

    # If the exact test finds no difference, the interval is widened to contain 0.
    widest = widest_metric(systems[0], metric)
    span, contains_zero = widest.high - widest.low, p > 1 - level
    low = np.maximum(np.where(contains_zero, np.minimum(low, 0), low), -span)
    high = np.minimum(np.where(contains_zero, np.maximum(high, 0), high), span)
    if scoring.intervals.method == "percentile":
        defined = np.flatnonzero(~np.isnan(difference) & ~by_item)
        for i in np.intersect1d(_pairs_among(indexes, single_runs), defined).tolist():
            runs = [single_runs[side] for side in pairs[i]]
            draws = _percentile_draws(runs, difference[i], metric, scoring)
            low[i], high[i] = bootstrap.percentile_interval(draws, level)
            if low[i] <= 0 <= high[i]:
                p_bootstrap = 2 * np.min([np.mean(draws <= 0), np.mean(draws >= 0), 0.5])
                p[i] = np.max([p[i], p_bootstrap, np.nextafter(alpha, 1)])

    only_a_right, only_b_right = _only_one_right(single_runs, indexes, by_item)
    columns = {
        "difference": as_estimates(difference, low, high),
        "score_a": nan_to_none(scores[0]),
        "score_b": nan_to_none(scores[1]),
        "p": nan_to_none(p),
        "p_permutation": nan_to_none(p_exact),
        "n": rows.tolist(),
        "items": items.tolist(),
        "by_item": by_item.tolist(),
        "only_a_right": only_a_right,
        "only_b_right": only_b_right,
        "detectable": nan_to_none(np.where(detectable <= span, detectable, np.nan)),
    }
    return [
        PairedTest(**dict(zip(columns, values, strict=True)))
        for values in zip(*columns.values(), strict=True)
    ]


def mean_estimate(system: SystemRuns, metric: str, scoring: Scoring) -> Estimate:
    """A system's mean over seeds and datasets. Its interval covers both items and seeds."""
    if _is_single_run(system):
        return estimates(system[0][0], scoring, [metric])[metric]
    if not _has_metric(system, metric):
        return Estimate()
    answered, units = answered_rows(system, metric), UnitIndex.of(system)
    selections = list(map(Selection.shared, answered, answered, units.items, strict=True))
    side = score_sides([system], [selections], units, metric)
    fall, rise = side.unit_bounds.T
    uncertainty = Uncertainty.from_changes(
        side.bounds.value,
        side.units.astype(float),
        side.change.sum(1),
        (side.change**2).sum(1),
        fall,
        rise,
        side.size_bias,
    ).with_seeds(*side.seed_terms.T)
    ends = uncertainty.score_interval(widest_metric(system, metric), scoring.intervals.level)
    return as_estimates(side.bounds.value, *np.where(side.too_sparse, np.nan, ends))[0]


def holm(p: Floats, family_size: int) -> Floats:
    """Holm's adjusted p-values. Members of the family that were not tested count as p = 1."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * (family_size - np.arange(len(p))))
    return np.minimum(adjusted, 1)


def rank_ranges(count: int, wins: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Each system's best and worst possible rank, from the significant (winner, loser) pairs."""
    best, worst = [1] * count, [count] * count
    for winner, loser in wins:
        best[loser] += 1
        worst[winner] -= 1
    return list(zip(best, worst, strict=True))


def _is_single_run(system: SystemRuns) -> bool:
    return len(system) == len(system[0]) == 1


def _has_metric(system: SystemRuns, metric: str) -> bool:
    return all(metric in run.metrics for seeds in system for run in seeds)


def _pairs_among(pairs: Ints, members: Iterable[int]) -> Ints:
    """The indexes of the pairs in which both systems are members."""
    return np.flatnonzero(np.isin(pairs, list(members)).all(1))


def _exact_estimator(two_classes: Predictions, metric: str) -> ConfusionMetric | None:
    """The exact test applies only to metrics of the confusion matrix."""
    estimator = two_classes.kind.metrics[metric].estimator
    return estimator if isinstance(estimator, ConfusionMetric) else None


def _exact_tests(
    single_runs: dict[int, Predictions], pairs: Ints, units: UnitIndex, metric: str
) -> tuple[Floats, list[Differences]]:
    """Each pair's exact p-value or NaN, and the differences that the same counts give for free."""
    p = np.full(len(pairs), np.nan)
    views = {
        index: view
        for index, run in single_runs.items()
        if (view := run.kind.as_two_classes(run, metric))
    }
    chosen, runs = _pairs_among(pairs, views), list(views.values())
    if not len(chosen) or not (estimator := _exact_estimator(runs[0], metric)):
        return p, []
    run_pairs = np.searchsorted(list(views), pairs[chosen])
    counts = permutation.joint_counts(runs, run_pairs)
    if units.clustered[0]:
        unit = units.of_rows[0]
        p[chosen] = permutation.clustered_p_values(runs, run_pairs, unit, counts, estimator)
        return p, []
    p[chosen] = permutation.p_values(counts, estimator)
    return p, [differences_from_counts(counts, chosen, runs[0].kind, estimator)]


def _only_one_right(
    single_runs: dict[int, Predictions], pairs: Ints, by_item: Bools
) -> list[list[int | None]]:
    runs = {index: run for index, run in single_runs.items() if "accuracy" in run.metrics}
    counts, chosen = np.full((len(pairs), 2), None), _pairs_among(pairs, runs)
    if len(chosen):
        run_pairs = np.searchsorted(list(runs), pairs[chosen])
        counts[chosen] = permutation.only_right_counts(list(runs.values()), run_pairs)
    counts[by_item] = None
    return [side.tolist() for side in counts.T]


def _percentile_draws(
    runs: list[Predictions], difference: float, metric: str, scoring: Scoring
) -> Floats:
    estimator = runs[0].kind.metrics[metric].estimator
    field = estimator.field
    shared = runs[0].has(field) & runs[1].has(field)
    # Always drawing in the same order makes "b against a" the exact mirror of "a against b".
    answers = [getattr(run, field)[shared].tobytes() for run in runs]
    sign = 1 if (difference, answers[0]) >= (0, answers[1]) else -1
    runs = [run.take(shared) for run in runs[::sign]]
    rows = [weighted_rows(run, field) for run in runs]
    return sign * bootstrap.resample_difference(rows, runs[0].units, estimator, scoring)
