"""Differences between runs or systems, and the mean of a system, with their intervals and tests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scoresheet.model import Bools, Estimate, Floats, Ints, Predictions
from scoresheet.settings import Scoring
from scoresheet.stats import bootstrap, gaps, permutation
from scoresheet.stats.intervals import as_estimates, estimates
from scoresheet.stats.jackknife import Spread
from scoresheet.stats.joint import as_two_classes, joint_counts, only_right
from scoresheet.stats.measure import optional
from scoresheet.stats.metrics import METRICS, available
from scoresheet.stats.sample import present, sample_of
from scoresheet.stats.sides import Contender, Selection, Units, sides_of
from scoresheet.stats.sums import Sums

__all__ = ["Contender", "PairedTest", "difference_level", "differences", "mean_estimate"]

# A smaller difference is rounding.
_TIE = 1e-14


@dataclass(frozen=True)
class PairedTest:
    """a's score less b's, on the items that both have."""

    estimate: Estimate
    score_a: float | None
    score_b: float | None
    p: float | None
    p_permutation: float | None  # The exact part of `p`, where there is one.
    n: int  # The rows that were paired or, if `by_item`, the items.
    items: int
    by_item: bool  # They differ in their answers to an item, so each item's mean was compared.
    only_a_right: int | None
    only_b_right: int | None
    # The least difference that these items would show four times in five. None if there is none.
    detectable: float | None


def difference_level(scoring: Scoring, alpha: float) -> float:
    """The level of a difference's interval. A significant one must not hold 0."""
    return min(scoring.intervals.level, 1 - alpha)


def differences(
    contenders: Sequence[Contender],
    pairs: Sequence[tuple[int, int]],
    metric: str,
    scoring: Scoring,
    alpha: float,
) -> list[PairedTest]:
    if not len(pairs):
        return []
    entry = METRICS[metric].ranged_for(*(seeds[0].task for seeds in contenders[0]))
    both, level = np.array(pairs, np.int64), difference_level(scoring, alpha)
    usable = [each for each in np.unique(both).tolist() if _has(contenders[each], metric)]
    plain = {each: contenders[each][0][0] for each in usable if _is_plain(contenders[each])}

    units, left = Units.of(contenders[0]), _within(both, usable)
    exact, blocks = _of_two_classes(plain, both, units, metric)
    for block in blocks:
        left = np.setdiff1d(left, block.pairs)
    if len(left):
        blocks += gaps.of_contenders(contenders, both, left, units, entry)

    found, scores = np.full((5, len(both)), np.nan), np.full((2, len(both)), np.nan)
    (rows, items), by_item = np.zeros((2, len(both)), np.int64), np.zeros(len(both), bool)
    for block in blocks:
        spread = block.spread
        tested = [*spread.difference_ends(level), spread.p_values(), spread.detectable(alpha)]
        found[:, block.pairs] = [spread.value, *np.where(block.withheld, np.nan, tested)]
        scores[:, block.pairs], by_item[block.pairs] = block.scores, block.by_item
        rows[block.pairs], items[block.pairs] = block.rows, block.items
    value, low, high, p, detectable = found
    value[np.abs(value) < _TIE] = 0
    # The exact test and the percentile bootstrap pair rows with rows.
    exact[np.isnan(value) | by_item] = np.nan
    p = np.where(exact > p, exact, p)

    # Where the exact test is the stricter, the interval follows it.
    span, doubt = entry.high - entry.low, p > 1 - level
    low = np.maximum(np.where(doubt, np.minimum(low, 0), low), -span)
    high = np.minimum(np.where(doubt, np.maximum(high, 0), high), span)
    if scoring.intervals.method == "percentile":
        defined = np.flatnonzero(~np.isnan(value) & ~by_item)
        for index in np.intersect1d(_within(both, plain), defined).tolist():
            draws = _draws([plain[side] for side in pairs[index]], value[index], metric, scoring)
            low[index], high[index] = bootstrap.central(draws, level)
            if low[index] <= 0 <= high[index]:
                beyond = 2 * np.min([np.mean(draws <= 0), np.mean(draws >= 0), 0.5])
                p[index] = np.max([p[index], beyond, np.nextafter(alpha, 1)])

    columns = zip(
        as_estimates(value, low, high),
        *map(optional, scores),
        optional(p),
        optional(exact),
        rows.tolist(),
        items.tolist(),
        by_item.tolist(),
        *_only_right(plain, both, by_item),
        optional(np.where(detectable <= span, detectable, np.nan)),
        strict=True,
    )
    return [PairedTest(*each) for each in columns]


def mean_estimate(contender: Contender, metric: str, scoring: Scoring) -> Estimate:
    """The mean over seeds and datasets. Its interval covers both items and seeds."""
    if _is_plain(contender):
        return estimates(contender[0][0], scoring, [metric])[metric]
    if not _has(contender, metric):
        return Estimate()
    entry = METRICS[metric].ranged_for(*(seeds[0].task for seeds in contender))
    masks, units = gaps.answered_rows(contender, entry), Units.of(contender)
    answered = list(map(Selection.shared, masks, masks, units.items, strict=True))
    side = sides_of([contender], [answered], units, entry)
    moments = side.change.sum(1), (side.change**2).sum(1)
    value = side.reach.value
    spread = Spread.of(
        value, side.units.astype(float), moments, list(side.unit_steps.T), side.size_bias
    )
    ends = spread.with_seeds(*side.seeds.T).score_ends(entry, scoring.intervals.level)
    return as_estimates(value, *np.where(side.too_sparse, np.nan, ends))[0]


def _is_plain(contender: Contender) -> bool:
    return len(contender) == len(contender[0]) == 1


def _has(contender: Contender, metric: str) -> bool:
    return all(metric in available(p) for seeds in contender for p in seeds)


def _within(pairs: Ints, members: Iterable[int]) -> Ints:
    """The places of the pairs of which both are members."""
    return np.flatnonzero(np.isin(pairs, list(members)).all(1))


def _of_two_classes(
    plain: dict[int, Predictions], pairs: Ints, units: Units, metric: str
) -> tuple[Floats, list[gaps.Gaps]]:
    """The exact test's p-values, and the differences that follow from the same counts."""
    exact = np.full(len(pairs), np.nan)
    views = {each: view for each, p in plain.items() if (view := as_two_classes(p, metric))}
    chosen, runs = _within(pairs, views), list(views.values())
    if not len(chosen) or not isinstance(measure := METRICS[metric].measure(runs[0].task), Sums):
        return exact, []
    among = np.searchsorted(list(views), pairs[chosen])
    joint = joint_counts(runs, among)
    if units.clustered[0]:
        exact[chosen] = permutation.p_values_of_units(runs, among, units.of_rows[0], joint, measure)
        return exact, []
    exact[chosen] = permutation.p_values(joint, measure)
    return exact, [gaps.of_joint_counts(joint, chosen, runs[0].task, measure)]


def _only_right(
    plain: dict[int, Predictions], pairs: Ints, by_item: Bools
) -> list[list[int | None]]:
    runs = {each: p for each, p in plain.items() if "accuracy" in available(p)}
    counts, chosen = np.full((len(pairs), 2), None), _within(pairs, runs)
    if len(chosen):
        counts[chosen] = only_right(list(runs.values()), np.searchsorted(list(runs), pairs[chosen]))
    counts[by_item] = None
    return [each.tolist() for each in counts.T]


def _draws(runs: list[Predictions], gap: float, metric: str, scoring: Scoring) -> Floats:
    measure = METRICS[metric].measure(runs[0].task)
    shared = present(runs[0], measure.field) & present(runs[1], measure.field)
    # Drawing for one order of the pair makes b against a the mirror of a against b.
    answers = [getattr(p, measure.field)[shared].tobytes() for p in runs]
    sign = 1 if (gap, answers[0]) >= (0, answers[1]) else -1
    runs = [p.take(shared) for p in runs[::sign]]
    samples = [sample_of(p, measure.field) for p in runs]
    return sign * bootstrap.paired_draws(samples, runs[0].units, measure, scoring)
