"""What other thresholds would give, and whether probabilities are calibrated."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from scoresheet.model import POSITIVE, Bools, Estimate, Floats, Groups, Predictions, Task
from scoresheet.settings import Scoring
from scoresheet.stats.intervals import by_group
from scoresheet.stats.keys import add_up, numbered
from scoresheet.stats.means import of_truth
from scoresheet.stats.metrics import METRICS
from scoresheet.stats.sample import present
from scoresheet.stats.sums import Sums

MOST_CLASSES = 12
BINS = 10
GRID = (*(step / 20 for step in range(19, 0, -1)), 0.02, 0.01, 0.005, 0.002, 0.001, 0.0)
# Evenly spaced in recall, in the false positive rate, and in the logarithm of the rank.
_POINTS = 90, 70, 40
_CAME_TRUE = Task(("no", "yes"), has_positive=True)


@dataclass(frozen=True)
class Curve:
    """One class against the rest: exact counts of the scores that are at least each threshold.

    The thresholds are finite and descend. The last one flags everything, even a score of -inf.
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
        """A row for each point: the false positive rate, and recall."""
        if not (self.positives and self.negatives):
            return None
        counts = np.array([[0, *self.fp], [0, *self.tp]]).T
        return np.asarray(counts / (self.negatives, self.positives))

    def precision_recall(self) -> Floats | None:
        """In steps, as average precision adds them up. Straight lines would overstate it."""
        if not self.positives:
            return None
        tp, flagged = np.array([0, *self.tp]), np.add([0, *self.tp], [0, *self.fp])
        steps = np.flatnonzero(flagged)
        recall = np.column_stack([tp[steps - 1], tp[steps]]).ravel() / self.positives
        return np.column_stack([recall, np.repeat(tp[steps] / flagged[steps], 2)])

    def cells(self) -> Floats:
        """TP, FP, FN and TN, with a column for each threshold."""
        tp, fp = np.array([self.tp, self.fp], float)
        return np.array([tp, fp, self.positives - tp, self.negatives - fp])

    def values(self, metric: str) -> Floats:
        """A metric of classes at each threshold. NaN where it is undefined."""
        measure = METRICS[metric].with_positive
        assert isinstance(measure, Sums)
        return measure.of_cells(*self.cells())


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    n: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Curves:
    overall: Curve  # The positive class, or else all classes pooled.
    classes: list[Curve]  # With no positive class, the commonest ones.
    grid: Curve | None  # At round thresholds, for the probabilities of a positive class.
    reliability: list[Bin]  # With no positive class, of each row's likeliest class.
    calibration_p: float | None
    certain_errors: int  # Rows that give their true class no chance at all.


def curves(p: Predictions, scoring: Scoring) -> Curves | None:
    if p.scores is None or not (kept := present(p, "scores")).any():
        return None
    p = p if kept.all() else p.take(kept)
    scores, names = p.scores, p.task.classes
    assert scores is not None
    grid, classes = None, []
    if p.task.has_positive:
        chance, came_true = scores, p.truth == POSITIVE
        ordered = _ordered(scores, came_true)
        overall = _curve(names[POSITIVE], *ordered)
        grid = _curve(names[POSITIVE], *ordered, np.array(GRID)) if p.probabilistic else None
    else:
        chance, came_true = scores.max(1), scores.argmax(1) == p.truth
        overall = _curve("all classes", np.sort(scores, axis=None), np.sort(of_truth(p)))
        sizes = np.bincount(p.truth)
        held = sorted(np.flatnonzero(sizes).tolist(), key=lambda code: (-sizes[code], names[code]))
        classes = [
            _curve(names[code], *_ordered(scores[:, code], p.truth == code))
            for code in held[:MOST_CLASSES]
        ]
    if not p.probabilistic:
        return Curves(overall, classes, None, [], None, 0)
    forecasts = Predictions(
        _CAME_TRUE, np.ones_like(p.truth), came_true.astype(np.int16), units=p.units
    )
    bins, certain = _bins(chance, forecasts, scoring), int((of_truth(p) == 0).sum())
    return Curves(overall, classes, grid, bins, _calibration_p(chance, came_true, p), certain)


def confidence(p: Predictions) -> Floats | None:
    """For each row, the score of the class that the run answered. NaN where it has none."""
    if p.scores is None:
        return None
    if p.scores.ndim == 1:
        against = 1 - p.scores if p.probabilistic else -p.scores
        if p.predicted is None:
            return np.maximum(p.scores, against)
        return np.where(p.answered, np.where(p.predicted == POSITIVE, p.scores, against), np.nan)
    if p.predicted is None:
        likeliest: Floats = p.scores.max(1)
        return likeliest
    named = p.answered & (p.predicted != p.task.no_class)
    return np.where(named, p.scores[np.arange(len(p)), p.predicted * named], np.nan)


def _ordered(scores: Floats, positive: Bools) -> tuple[Floats, Floats]:
    return np.sort(scores), np.sort(scores[positive])


def _curve(name: str, every: Floats, own: Floats, thresholds: Floats | None = None) -> Curve:
    """From all scores and those of the positive rows, both ascending."""
    thresholds = _thresholds(every, own) if thresholds is None else thresholds
    flagged, tp = (len(each) - np.searchsorted(each, thresholds) for each in (every, own))
    flagged[-1], tp[-1] = len(every), len(own)
    negatives, fp = len(every) - len(own), flagged - tp
    return Curve(name, len(own), negatives, thresholds.tolist(), tp.tolist(), fp.tolist())


def _thresholds(every: Floats, own: Floats) -> Floats:
    changes = every[1:] != every[:-1]
    if np.count_nonzero(changes) < sum(_POINTS):
        chosen = np.append(every[:-1][changes], every[-1])
    else:
        by_recall, by_rank, at_the_top = _POINTS
        chosen = np.concatenate([
            own[np.linspace(0, len(own) - 1, min(by_recall, len(own))).astype(int)],
            every[np.linspace(0, len(every) - 1, by_rank).astype(int)],
            every[-np.geomspace(1, len(every), at_the_top).astype(int)],
        ])  # fmt: skip
    finite = every[np.searchsorted(every, -np.inf, "right") : np.searchsorted(every, np.inf)]
    low, high = (finite[0], finite[-1]) if len(finite) else (0, 0)
    # An infinite score gets a threshold beyond all others.
    ascending: Floats = np.unique(np.clip(chosen, low - 1, high + 1))
    return ascending[::-1]


def _bins(chance: Floats, forecasts: Predictions, scoring: Scoring) -> list[Bin]:
    index = np.clip((chance * BINS).astype(np.int64), 0, BINS - 1)
    sizes, sums = np.bincount(index, minlength=BINS).tolist(), add_up(index, chance, BINS).tolist()
    observed = by_group(forecasts, Groups([""] * BINS, index), scoring, ["recall"])
    return [
        Bin(each / BINS, (each + 1) / BINS, n, round(sums[each] / n, 10), observed[each]["recall"])
        for each, n in enumerate(sizes)
        if n
    ]


def _calibration_p(chance: Floats, came_true: Bools, p: Predictions) -> float | None:
    """Spiegelhalter's test. A unit's rows may err together, which then widens the variance."""
    lever = 1 - 2 * chance
    terms, variance = (came_true - chance) * lever, (lever**2 * chance * (1 - chance)).sum()
    if variance <= 0:
        return None
    if p.units is not None and terms.any():
        variance *= max((np.bincount(numbered(p.units)[1], terms) ** 2).sum() / (terms**2).sum(), 1)
    return float(f"{2 * special.ndtr(-abs(terms.sum()) / np.sqrt(variance)):.8g}")
