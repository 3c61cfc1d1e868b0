"""Scores with their intervals: for a whole run, for its slices, and for its classes."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from scoresheet.core.config import Scoring
from scoresheet.core.model import Estimate, Floats, Groups, Ints, Predictions
from scoresheet.stats import bootstrap
from scoresheet.stats.confusion import ConfusionMetric
from scoresheet.stats.jackknife import too_sparse, uncertainty_of
from scoresheet.stats.metrics import Metric
from scoresheet.stats.rows import WeightedRows, weighted_rows

IntervalMethod = Literal["percentile", "beta", "bayesian draws", "jackknife"]

# The most groups times classes to score in one pass.
_CELLS_AT_ONCE = 2**17


def estimates(
    predictions: Predictions, scoring: Scoring, metrics: Sequence[str] | None = None
) -> dict[str, Estimate]:
    """The named metrics or, by default, all that the predictions allow."""
    metrics = predictions.metrics if metrics is None else metrics
    return _estimate_groups(predictions, None, 1, scoring, metrics)[0]


def estimates_by_group(
    predictions: Predictions, groups: Groups, scoring: Scoring, metrics: Sequence[str]
) -> list[dict[str, Estimate]]:
    """What `estimates` would give for the rows of each of the groups' values."""
    count = len(groups.values)
    batch = max(_CELLS_AT_ONCE // (len(predictions.kind.classes) + 1), 1)
    if scoring.intervals.method == "percentile":
        batch = 1  # It needs the groups for its draws.
    if count <= batch:
        return _estimate_groups(predictions, groups.index, count, scoring, metrics) if count else []
    order = np.argsort(groups.index)
    index, results = groups.index[order], []
    for first in range(0, count, batch):
        rows = slice(*np.searchsorted(index, [first, first + batch]))
        group, group_count = index[rows] - first, min(batch, count - first)
        results += _estimate_groups(
            predictions.take(order[rows]), group, group_count, scoring, metrics
        )
    return results


def per_class(
    predictions: Predictions, scoring: Scoring, metrics: Mapping[str, Metric]
) -> list[dict[str, Estimate]]:
    """For each class, these binary metrics of that class against the rest."""
    rows, level = weighted_rows(predictions, "predicted"), scoring.intervals.level
    estimators = list(_bayesian_estimators(metrics).values())

    def class_scores(rows: WeightedRows) -> Floats:
        """Indexed [metric, class, group]."""
        cells = rows.class_counts.cells
        scores = np.array([estimator.from_cells(*cells).T for estimator in estimators])
        return scores[:, : rows.class_count]

    values = class_scores(rows)[..., 0]
    if scoring.intervals.method == "percentile" and len(rows.predictions):
        draws = bootstrap.resample(rows, class_scores, scoring)
        lows, highs = bootstrap.percentile_interval(draws, level)
    else:
        unit, counts = rows.unit_class_counts
        ends = bootstrap.beta_intervals(
            estimators,
            counts.cells,
            rows.unit_copies[unit],
            counts.code,
            rows.class_count + 1,
            level,
        )[..., :-1]
        lows, highs = np.minimum(ends[:, 0], values), np.maximum(ends[:, 1], values)
    by_metric = map(as_estimates, values, lows, highs, strict=True)
    return [dict(zip(metrics, of_class, strict=True)) for of_class in zip(*by_metric, strict=True)]


def interval_method(rows: WeightedRows, metric: Metric, scoring: Scoring) -> IntervalMethod:
    """Which method `estimates` uses for this metric on these rows."""
    if scoring.intervals.method == "percentile":
        return "percentile"
    for estimator in _bayesian_estimators({"": metric}).values():
        if estimator.proportion:
            return "beta"
        if bootstrap.distinct_units(rows)[0]:
            return "bayesian draws"
    return "jackknife"


def as_estimates(values: Floats, lows: Floats, highs: Floats) -> list[Estimate]:
    return list(map(_as_estimate, values.tolist(), lows.tolist(), highs.tolist(), strict=True))


def _as_estimate(value: float, low: float, high: float) -> Estimate:
    if math.isnan(value):
        return Estimate()
    return Estimate(value) if math.isnan(low + high) else Estimate(value, low, high)


def _estimate_groups(
    predictions: Predictions,
    group: Ints | None,
    group_count: int,
    scoring: Scoring,
    names: Sequence[str],
) -> list[dict[str, Estimate]]:
    results = [dict.fromkeys(names, Estimate()) for _ in range(group_count)]
    metrics = {
        name: predictions.kind.metrics[name] for name in predictions.metrics if name in names
    }
    # The bootstrap's caches are keyed by `scoring`, so drop what does not affect the draws.
    scoring = Scoring(None, scoring.intervals, scoring.seed)
    compute = _percentile if scoring.intervals.method == "percentile" else _bayesian_or_jackknife
    for field in {metric.estimator.field for metric in metrics.values()}:
        rows = weighted_rows(predictions, field, group, group_count)
        if not len(rows.predictions):
            continue
        of_field = {name: m for name, m in metrics.items() if m.estimator.field == field}
        for name, arrays in compute(rows, of_field, scoring).items():
            for result, estimate in zip(results, as_estimates(*arrays), strict=True):
                result[name] = estimate
    return results


# The next four functions give arrays that are indexed [value or low or high, group].


def _percentile(
    rows: WeightedRows, metrics: Mapping[str, Metric], scoring: Scoring
) -> dict[str, Floats]:
    def scores(rows: WeightedRows) -> Floats:
        return np.array([metric.estimator.values(rows) for metric in metrics.values()])

    draws = bootstrap.resample(rows, scores, scoring)
    lows, highs = bootstrap.percentile_interval(draws, scoring.intervals.level)
    by_metric = np.stack([scores(rows)[:, 0], lows, highs], 1)[..., None]
    return dict(zip(metrics, by_metric, strict=True))


def _bayesian_or_jackknife(
    rows: WeightedRows, metrics: Mapping[str, Metric], scoring: Scoring
) -> dict[str, Floats]:
    """The jackknife fills in every interval that the Bayesian bootstrap does not give."""
    estimators = _bayesian_estimators(metrics)
    results = _bayesian(rows, estimators, scoring) if estimators else {}
    no_interval_yet = np.array([[0], [np.nan], [np.nan]])
    for name, metric in metrics.items():
        value, low, _ = so_far = results.get(name, no_interval_yet)
        needed = np.isnan(low) & ~np.isnan(value)
        if needed.any():
            jackknifed = _jackknife(rows, metric, scoring.intervals.level)
            results[name] = np.where(needed, jackknifed, so_far)
    return results


def _bayesian(
    rows: WeightedRows, estimators: dict[str, ConfusionMetric], scoring: Scoring
) -> dict[str, Floats]:
    """An interval is NaN if it needs draws, and its group has too many distinct units."""
    results = {name: np.full((3, rows.group_count), np.nan) for name in estimators}
    proportions, others = {}, {}
    for name, estimator in estimators.items():
        results[name][0] = estimator.values(rows)
        if estimator.proportion:
            proportions[name] = estimator
        else:
            others[name] = estimator
    if proportions:
        intervals = bootstrap.beta_intervals(
            list(proportions.values()),
            bootstrap.unit_cells(rows),
            rows.unit_copies,
            rows.unit_group,
            rows.group_count,
            scoring.intervals.level,
        )
        for name, ends in zip(proportions, intervals, strict=True):
            results[name][1:] = ends
    for group, units in enumerate(bootstrap.distinct_units(rows) if others else []):
        for name, estimator in others.items():
            if units and not math.isnan(results[name][0, group]):
                results[name][1:, group] = bootstrap.bayesian_interval(estimator, units, scoring)
    for value, low, high in results.values():
        low[:], high[:] = np.minimum(low, value), np.maximum(high, value)
    return results


def _jackknife(rows: WeightedRows, metric: Metric, level: float) -> Floats:
    influence = metric.estimator.influence(rows)
    ends = uncertainty_of(rows, influence, metric).score_interval(metric, level)
    return np.array([influence.value, *np.where(too_sparse(rows, metric), np.nan, ends)])


def _bayesian_estimators(metrics: Mapping[str, Metric]) -> dict[str, ConfusionMetric]:
    return {
        name: metric.estimator
        for name, metric in metrics.items()
        if isinstance(metric.estimator, ConfusionMetric) and metric.estimator.bayesian
    }
