"""Scores with their intervals: of a run, of its classes and of its slices."""

import math
from collections.abc import Sequence

import numpy as np

from scoresheet.model import Estimate, Floats, Groups, Ints, Predictions
from scoresheet.settings import Scoring
from scoresheet.stats import bootstrap, posterior
from scoresheet.stats.jackknife import spread_of, too_sparse
from scoresheet.stats.measure import Measure
from scoresheet.stats.metrics import METRICS, OF_A_CLASS, available
from scoresheet.stats.sample import Sample, only, sample_of
from scoresheet.stats.sums import Sums

# Groups times classes.
_CELLS_AT_ONCE = 2**17


def estimates(
    p: Predictions, scoring: Scoring, metrics: Sequence[str] | None = None
) -> dict[str, Estimate]:
    return _by_part(p, None, 1, scoring, available(p) if metrics is None else metrics)[0]


def by_group(
    p: Predictions, groups: Groups, scoring: Scoring, metrics: Sequence[str]
) -> list[dict[str, Estimate]]:
    """For each value, what `estimates` gives for its rows."""
    count, found = len(groups.values), []
    step = max(_CELLS_AT_ONCE // (len(p.task.classes) + 1), 1)
    if scoring.intervals.method == "percentile":
        step = 1
    if count <= step:
        return _by_part(p, groups.index, count, scoring, metrics) if count else []
    order = np.argsort(groups.index)
    index = groups.index[order]
    for first in range(0, count, step):
        rows = slice(*np.searchsorted(index, [first, first + step]))
        parts = min(step, count - first)
        found += _by_part(p.take(order[rows]), index[rows] - first, parts, scoring, metrics)
    return found


def per_class(p: Predictions, scoring: Scoring) -> list[dict[str, Estimate]]:
    """By class code: its precision, recall and F1 against the rest."""
    if p.predicted is None:
        return []
    sample, level, classes = sample_of(p, "predicted"), scoring.intervals.level, len(p.task.classes)
    values = _class_scores(sample)[..., 0]
    if scoring.intervals.method == "percentile" and len(sample.rows):
        lows, highs = bootstrap.central(bootstrap.draws_of(sample, _class_scores, scoring), level)
    else:
        unit, own = sample.unit_sums
        measures, cells, count = list(OF_A_CLASS.values()), own.cells, sample.count[unit]
        ends = posterior.share_ends(measures, cells, count, own.code, classes + 1, level)[..., :-1]
        lows, highs = np.minimum(ends[:, 0], values), np.maximum(ends[:, 1], values)
    columns = map(as_estimates, values, lows, highs, strict=True)
    return [dict(zip(OF_A_CLASS, row, strict=True)) for row in zip(*columns, strict=True)]


def as_estimates(values: Floats, lows: Floats, highs: Floats) -> list[Estimate]:
    return [
        Estimate()
        if math.isnan(value)
        else Estimate(value)
        if math.isnan(low + high)
        else Estimate(value, low, high)
        for value, low, high in zip(values.tolist(), lows.tolist(), highs.tolist(), strict=True)
    ]


def _class_scores(sample: Sample) -> Floats:
    """By metric, class and part."""
    cells = sample.class_sums.cells
    return np.array([each.of_cells(*cells).T[: sample.classes] for each in OF_A_CLASS.values()])


def _by_part(
    p: Predictions, part: Ints | None, parts: int, scoring: Scoring, metrics: Sequence[str]
) -> list[dict[str, Estimate]]:
    found = [dict.fromkeys(metrics, Estimate()) for _ in range(parts)]
    measures = {name: METRICS[name].measure(p.task) for name in available(p) if name in metrics}
    # The policy has been applied, and would only split the caches.
    scoring = Scoring(None, scoring.intervals, scoring.seed)
    for field in {measure.field for measure in measures.values()}:
        sample = sample_of(only(p, field), field, part, parts)
        if not len(sample.rows):
            continue
        own = {name: measure for name, measure in measures.items() if measure.field == field}
        for name, column in _columns(sample, own, scoring).items():
            for each, estimate in zip(found, as_estimates(*column), strict=True):
                each[name] = estimate
    return found


def _columns(sample: Sample, measures: dict[str, Measure], scoring: Scoring) -> dict[str, Floats]:
    """For each metric, its values, lower ends and upper ends."""
    level, columns = scoring.intervals.level, {}
    if scoring.intervals.method == "percentile":

        def scores(sample: Sample) -> Floats:
            return np.array([measure.values(sample) for measure in measures.values()])

        ends = bootstrap.central(bootstrap.draws_of(sample, scores, scoring), level)
        return dict(
            zip(measures, np.stack([scores(sample)[:, 0], *ends], 1)[..., None], strict=True)
        )

    if sample.rows.task.has_positive:
        of_classes = {name: each for name, each in measures.items() if isinstance(each, Sums)}
        columns = _posteriors(sample, of_classes, scoring) if of_classes else {}
    for name, measure in measures.items():
        known = columns.get(name, np.array([[0], [np.nan], [np.nan]]))
        wanted = np.isnan(known[1]) & ~np.isnan(known[0])
        if wanted.any():
            columns[name] = np.where(wanted, _jackknifed(sample, name, measure, level), known)
    return columns


def _posteriors(sample: Sample, measures: dict[str, Sums], scoring: Scoring) -> dict[str, Floats]:
    """The ends are NaN where a part has too many kinds of unit to draw for."""
    cells, level = posterior.unit_cells(sample), scoring.intervals.level
    columns = {name: np.full((3, sample.parts), np.nan) for name in measures}
    for name, measure in measures.items():
        columns[name][0] = measure.values(sample)
    if shares := {name: measure for name, measure in measures.items() if measure.share}:
        ends = posterior.share_ends(
            list(shares.values()), cells, sample.count, sample.unit_part, sample.parts, level
        )
        for name, each in zip(shares, ends, strict=True):
            columns[name][1:] = each
    drawn = {name: measure for name, measure in measures.items() if not measure.share}
    for part, kinds in enumerate(posterior.kinds_of(sample) if drawn else []):
        for name, measure in drawn.items():
            if kinds and not math.isnan(columns[name][0, part]):
                columns[name][1:, part] = posterior.drawn_ends(measure, kinds, scoring)
    for value, low, high in columns.values():
        low[:], high[:] = np.minimum(low, value), np.maximum(high, value)
    return columns


def _jackknifed(sample: Sample, name: str, measure: Measure, level: float) -> Floats:
    metric, influence = METRICS[name].ranged_for(sample.rows.task), measure.influence(sample)
    ends = spread_of(sample, influence, metric).score_ends(metric, level)
    return np.array([influence.value, *np.where(too_sparse(sample, metric), np.nan, ends)])
