"""The intervals and tests of docs/statistics.md, by brute force. It uses none of our code.

A run is a DataFrame with a row for each answer, and the columns `row`, `item`, `unit`, `truth`,
`said` and `probability`. A graded answer has the truth 0, and says 0 if it is right. A contender is
a list with an entry for each dataset, which is a list with a run for each seed.
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn import metrics


@dataclass(frozen=True)
class Metric:
    name: str  # accuracy, f1_score or brier
    binary: bool  # Class 1 is positive. Otherwise the metric is accuracy.

    @property
    def sign(self):
        return -1 if self.name == "brier" else 1

    @property
    def is_mean_of_rows(self):
        return self.name == "brier" or not self.binary

    def of(self, run):
        """By scikit-learn. NaN where it is undefined."""
        if run.empty:
            return math.nan
        how = {"sample_weight": run.get("weight")}
        if self.name == "brier":
            return metrics.brier_score_loss(run.truth, run.probability, labels=[0, 1], **how)
        if self.name == "accuracy":
            return metrics.accuracy_score(run.truth, run.said, **how)
        return metrics.f1_score(run.truth, run.said, zero_division=np.nan, **how)

    def of_counts(self, tn, fp, fn, tp):
        hits = tp + tn if self.name == "accuracy" else 2 * tp
        with np.errstate(invalid="ignore"):
            return np.divide(hits, hits + fp + fn)

    def weighted(self, run, weights):
        """Its value for each row of weights, which is quicker than to call scikit-learn."""
        if not self.is_mean_of_rows:
            return self.of_counts(*(weights @ self.cells(run)).T)
        of_rows = (run.truth - run.probability) ** 2 if self.sign < 0 else run.truth == run.said
        with np.errstate(invalid="ignore"):
            return weights @ of_rows.to_numpy(float) / weights.sum(-1)

    def cells(self, run):
        """For each row, a 1 in the column of TN, FP, FN or TP."""
        code = 2 * run.truth + run.said if self.binary else 2 + (run.truth == run.said)
        return np.eye(4)[code.to_numpy(int)]


class Jackknife:
    """A contender's mean score, and how it changes without each unit or with one more row."""

    def __init__(self, contender, metric):
        self.change, self.steps, self.clustered = Counter(), [], False
        for seeds in contender:
            share = 1 / (len(contender) * len(seeds))
            self.steps.append(share * sum(self._add(run, metric, share) for run in seeds))
        self.steps = np.concatenate(self.steps, axis=1)
        scores = [[metric.of(run) for run in seeds] for seeds in contender]
        self.value = np.mean([np.mean(seeds) for seeds in scores])
        if len(set(map(len, scores))) == 1:
            scores = [np.mean(scores, axis=0)]
        self.seed_variances = [
            (np.var(seeds, ddof=1) / len(seeds) / len(scores) ** 2, len(seeds) - 1)
            for seeds in scores
            if len(seeds) > 1
        ]

    def _add(self, run, metric, share):
        """Gives how far added rows of each true class can lower the score, and raise it."""
        if run.empty:
            return np.zeros((2, 1))
        answer = run.probability if metric.name == "brier" else run.said
        copies = math.gcd(*Counter(zip(run.unit, run.truth, answer, strict=True)).values())
        weights = np.broadcast_to(run.get("weight", 1.0), len(run)) / copies
        unit = run.unit.to_numpy(str)
        units, value = np.unique(unit), metric.weighted(run, weights)
        without = metric.weighted(run, weights * (unit != units[:, None]))
        changes = share * np.nan_to_num(without - value)
        self.change.update(dict(zip(units, changes, strict=True)))
        self.clustered |= round(weights.sum()) > len(units)

        def rows_added(rows):
            return max((weights[rows].sum() + 1) / (len(set(unit[rows])) + 1) / 2, 1)

        if metric.is_mean_of_rows:
            room = np.array([[value], [1 - value]])
            return room / (weights.sum() + 1) * rows_added(slice(None))
        with_one_more = metric.of_counts(*(weights @ metric.cells(run) + np.eye(4)).T)
        moves = np.nan_to_num(with_one_more - value).reshape(2, 2)
        added = [rows_added(run.truth.to_numpy() == truth) for truth in (0, 1)]
        return np.maximum([-moves.min(1), moves.max(1)], 0) * added


def spread(changes, units, seed_variances):
    """The bias, the variance and its degrees of freedom."""
    bias = (units - 1) / units * changes.sum()
    variance = (units - 1) / units * max((changes**2).sum() - changes.sum() ** 2 / units, 0)
    if (of_seeds := sum(each for each, _ in seed_variances)) < 1e-25:
        return bias, variance, units - 1
    welch = of_seeds**2 / sum(each**2 / freedom for each, freedom in seed_variances)
    share = math.sqrt(of_seeds / (variance + of_seeds))
    return bias, variance + of_seeds, 1 / ((1 - share) / (units - 1) + share / welch)


def interval(contender, metric, level):
    """Of a contender's score. None where units have several rows: only pairs cover those."""
    tail, (first, *others) = (1 - level) / 2, [run for seeds in contender for run in seeds]
    if any(run.unit.duplicated().any() for run in (first, *others)):
        return None
    side = Jackknife(contender, metric)
    if others or metric.is_mean_of_rows:
        changes = np.array(list(side.change.values()))
        bias, variance, freedom = spread(changes, len(changes), side.seed_variances)
        variance *= (stats.t.ppf(tail, freedom) / stats.norm.ppf(tail)) ** 2
        fall, rise = side.steps.max(1)
        low = _beta(tail, side.value - max(bias, 0) - fall / 2, variance + fall**2 / 2)
        high = _beta(1 - tail, side.value - min(bias, 0) + rise / 2, variance + rise**2 / 2)
    else:
        counts = metric.cells(first).sum(0)
        low = _posterior(tail, counts, metric, errors=5 / 8, few_hits=1 / 8)
        high = _posterior(1 - tail, counts, metric, errors=1 / 8, few_hits=5 / 8)
    return min(low, side.value), max(high, side.value)


def _beta(share, mean, variance):
    mean = np.clip(mean, 1e-12, 1 - 1e-12)
    size = min(mean * (1 - mean) / max(variance, 1e-24), 1e12)
    return stats.beta.ppf(share, mean * size, (1 - mean) * size)


def _posterior(share, counts, metric, errors, few_hits):
    tn, fp, fn, tp = counts
    tn, tp = (hits + (few_hits if hits < fp + fn else 1 / 2) for hits in (tn, tp))
    if metric.name == "accuracy":
        return stats.beta.ppf(share, tp + tn, fp + fn + 2 * errors)
    found = stats.beta.ppf(share, tp, fp + fn + 2 * errors)
    return 2 * found / (1 + found)


def paired_test(a, b, metric, level):
    """Two contenders on the items that both have. The keys are the columns of pairwise.csv."""
    ours, theirs, sizes, uneven = zip(*map(_on_shared_items, a, b, strict=True), strict=True)
    side_a, side_b = Jackknife(ours, metric), Jackknife(theirs, metric)
    gap = round(side_a.value - side_b.value, 14)
    found = {"n": sum(sizes), "difference": gap, "score_a": side_a.value, "score_b": side_b.value}
    found |= dict.fromkeys(["low", "high", "p_value", "p_permutation"], math.nan)
    found |= dict.fromkeys(["only_a_right", "only_b_right"], math.nan)
    if len(a) == len(a[0]) == len(b[0]) == 1 and not any(uneven):
        x, y = (side[0][0].sort_values("row", ignore_index=True) for side in (ours, theirs))
        found["only_a_right"] = ((x.said == x.truth) & (y.said != y.truth)).sum()
        found["only_b_right"] = ((x.said != x.truth) & (y.said == y.truth)).sum()
        if metric.name != "brier" and not math.isnan(gap):
            found["p_permutation"] = permutation_test(x, y, metric)
    units = min(len(side_a.change), len(side_b.change))
    if math.isnan(gap) or units < 2:
        return found

    held = side_a.change.keys() | side_b.change.keys()
    changes = np.array([side_a.change[unit] - side_b.change[unit] for unit in held])
    bias, variance, freedom = spread(changes, units, side_a.seed_variances + side_b.seed_variances)
    fall, rise = (side_a.steps + side_b.steps[::-1]).max(1)
    if metric.name == "brier":
        more = side_a.steps[1] - side_b.steps[1]
        fall, rise = -more.min(), more.max()
    if metric.name == "brier" or side_a.clustered or side_b.clustered:
        fall, rise = np.maximum([fall, rise], np.abs(changes).max())
    low, high = gap - max(bias, 0) - fall / 2, gap - min(bias, 0) + rise / 2
    below, above = (max(math.sqrt(variance + step**2 / 2), 1e-13) for step in (fall, rise))
    p = min(2 * stats.t.sf(max(low / below, -high / above), freedom), 1)
    p, t = np.fmax(p, found["p_permutation"]), stats.t.isf((1 - level) / 2, freedom)
    low, high = max(low - t * below, -1), min(high + t * above, 1)
    if p > 1 - level:
        low, high = min(low, 0), max(high, 0)
    return found | {"low": low, "high": high, "p_value": p}


def _on_shared_items(a, b):
    """Both sides' seeds on one dataset, the size of the pair, and whether their rows differ."""
    items = _values(a, "item") & _values(b, "item")
    a, b = ([run[run["item"].isin(items)] for run in seeds] for seeds in (a, b))
    if _values(a, "row") == _values(b, "row"):
        return a, b, len(_values(a, "row")), False

    def evened(run):
        answers = run["item"].map(run["item"].value_counts())
        return run.assign(weight=answers.max() / answers)

    return list(map(evened, a)), list(map(evened, b)), len(items), True


def _values(runs, column):
    return set().union(*(run[column].tolist() for run in runs))


def permutation_test(a, b, metric):
    """Swaps the two runs' answers on whole units in every way. NaN where the docs promise none."""
    cells_a, cells_b = metric.cells(a), metric.cells(b)
    unit = a.unit.to_numpy(str)
    swaps = np.array([(cells_b - cells_a)[unit == each].sum(0) for each in set(unit)], int)
    swaps = swaps[swaps.any(1)]
    if (np.abs(swaps).sum(1) > 2 * math.gcd(*swaps.ravel())).sum() > 4:
        return math.nan
    chances = {(0, 0, 0, 0): 1.0}
    for swap in swaps:
        before, chances = chances, Counter()
        for moved, chance in before.items():
            chances[moved] += chance / 2
            chances[tuple(moved + swap)] += chance / 2
    moves = np.array([(0, 0, 0, 0), *chances])
    of_a = np.nan_to_num(metric.of_counts(*(cells_a.sum(0) + moves).T))
    of_b = np.nan_to_num(metric.of_counts(*(cells_b.sum(0) - moves).T))
    observed, *gaps = np.abs(of_a - of_b)
    return np.array(list(chances.values()))[np.array(gaps) >= observed - 1e-12].sum()


def holm(p_values, family=0):
    """Tests that are NaN are not counted, unless the family is given as larger."""
    tested = sorted(p for p in p_values if not math.isnan(p))
    family = max(family, len(tested))
    return [
        p
        if math.isnan(p)
        else min(max(q * (family - i) for i, q in enumerate(tested) if q <= p), 1)
        for p in p_values
    ]
