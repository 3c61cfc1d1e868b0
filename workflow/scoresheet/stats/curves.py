"""What other thresholds would give, and whether probabilities are calibrated."""

from dataclasses import dataclass, field

import numpy as np
from scipy import special

from scoresheet.core.config import Scoring
from scoresheet.core.model import Bools, Estimate, Floats, Groups, Hashes, Predictions
from scoresheet.stats.confusion import ConfusionMetric
from scoresheet.stats.intervals import estimates_by_group
from scoresheet.stats.metrics import Metric
from scoresheet.stats.rows import factorize, sum_by

BINS = 10
ROUND_THRESHOLDS = (*(step / 20 for step in range(19, 0, -1)), 0.02, 0.01, 0.005, 0.002, 0.001, 0.0)
# A curve keeps this many points evenly spaced in recall, in rank, and in the logarithm of the rank.
_POINTS_BY_RECALL, _POINTS_BY_RANK, _POINTS_NEAR_TOP = 90, 70, 40


@dataclass(frozen=True)
class Curve:
    """One class against the rest, as exact counts of the scores at or above each threshold.

    The thresholds are finite and descend. The last one flags every row, even a score of -inf.
    """

    name: str
    positives: int
    negatives: int
    thresholds: list[float]
    tp: list[int]
    fp: list[int]

    @property
    def prevalence(self) -> float:
        return self.positives / (self.positives + self.negatives)

    def roc(self) -> Floats | None:
        """A row for each point, with its false positive rate and its recall."""
        if not (self.positives and self.negatives):
            return None
        counts = np.array([[0, *self.fp], [0, *self.tp]]).T
        return np.asarray(counts / (self.negatives, self.positives))

    def precision_recall(self) -> Floats | None:
        """A step curve, as in average precision. Straight lines would overstate the area."""
        if not self.positives:
            return None
        tp, flagged = np.array([0, *self.tp]), np.add([0, *self.tp], [0, *self.fp])
        steps = np.flatnonzero(flagged)
        recall = np.column_stack([tp[steps - 1], tp[steps]]).ravel() / self.positives
        return np.column_stack([recall, np.repeat(tp[steps] / flagged[steps], 2)])

    def cells(self) -> Floats:
        """TP, FP, FN and TN, indexed [cell, threshold]."""
        tp, fp = np.array([self.tp, self.fp], float)
        return np.array([tp, fp, self.positives - tp, self.negatives - fp])

    def values(self, metric: Metric) -> Floats:
        """A binary metric at each threshold. NaN where it is undefined."""
        assert isinstance(metric.estimator, ConfusionMetric)
        return metric.estimator.from_cells(*self.cells())


@dataclass(frozen=True)
class Bin:
    """A bin of a reliability diagram."""

    low: float
    high: float
    n: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Curves:
    overall: Curve  # Of the positive class, or of all classes pooled.
    classes: list[Curve] = field(default_factory=list)  # The commonest of the pooled classes.
    grid: Curve | None = None  # `overall` at `ROUND_THRESHOLDS`.
    # The rest need probabilities. Pooled classes are calibrated on each row's likeliest class.
    reliability: list[Bin] = field(default_factory=list)
    calibration_p: float | None = None
    certain_errors: int = 0  # The rows that give their true class a probability of 0.

    @property
    def pooled(self) -> bool:
        return bool(self.classes)


def curve(
    name: str, scores: Floats, positive_scores: Floats, thresholds: Floats | None = None
) -> Curve:
    """Takes the scores of all rows and those of the positive rows, both in ascending order."""
    if thresholds is None:
        thresholds = _choose_thresholds(scores, positive_scores)
    positives = len(positive_scores)
    flagged = len(scores) - np.searchsorted(scores, thresholds)
    tp = positives - np.searchsorted(positive_scores, thresholds)
    flagged[-1], tp[-1] = len(scores), positives
    negatives, fp = len(scores) - positives, flagged - tp
    return Curve(name, positives, negatives, thresholds.tolist(), tp.tolist(), fp.tolist())


def _choose_thresholds(scores: Floats, positive_scores: Floats) -> Floats:
    changes = scores[1:] != scores[:-1]
    if np.count_nonzero(changes) < _POINTS_BY_RECALL + _POINTS_BY_RANK + _POINTS_NEAR_TOP:
        chosen = np.append(scores[:-1][changes], scores[-1])
    else:
        positives = len(positive_scores)
        by_recall = np.linspace(0, positives - 1, min(_POINTS_BY_RECALL, positives)).astype(int)
        by_rank = np.linspace(0, len(scores) - 1, _POINTS_BY_RANK).astype(int)
        near_top = -np.geomspace(1, len(scores), _POINTS_NEAR_TOP).astype(int)
        chosen = np.concatenate([positive_scores[by_recall], scores[by_rank], scores[near_top]])
    finite = scores[np.searchsorted(scores, -np.inf, "right") : np.searchsorted(scores, np.inf)]
    low, high = (finite[0], finite[-1]) if len(finite) else (0, 0)
    # An infinite score gets a finite threshold beyond all the others.
    ascending: Floats = np.unique(np.clip(chosen, low - 1, high + 1))
    return ascending[::-1]


def reliability_bins(probability: Floats, outcomes: Predictions, scoring: Scoring) -> list[Bin]:
    """`outcomes` has a correct answer in each row whose forecast came true."""
    index = np.clip((probability * BINS).astype(np.int64), 0, BINS - 1)
    sizes = np.bincount(index, minlength=BINS).tolist()
    totals = sum_by(index, probability, BINS).tolist()
    observed = estimates_by_group(outcomes, Groups([""] * BINS, index), scoring, ["recall"])
    return [
        Bin(i / BINS, (i + 1) / BINS, n, round(totals[i] / n, 10), observed[i]["recall"])
        for i, n in enumerate(sizes)
        if n
    ]


def calibration_p_value(probability: Floats, happened: Bools, units: Hashes | None) -> float | None:
    """Spiegelhalter's test. Its variance is widened if the rows of a unit tend to err together."""
    weight = 1 - 2 * probability
    terms = (happened - probability) * weight
    variance = (weight**2 * probability * (1 - probability)).sum()
    if variance <= 0:
        return None
    if units is not None and terms.any():
        design_effect = (np.bincount(factorize(units)[1], terms) ** 2).sum() / (terms**2).sum()
        variance *= max(design_effect, 1)
    return float(f"{2 * special.ndtr(-abs(terms.sum()) / np.sqrt(variance)):.8g}")
