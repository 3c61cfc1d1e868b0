"""Made-up predictions, for the tests of the statistics."""

import numpy as np
from hypothesis import strategies as st

from scoresheet.core.config import Intervals, Scoring
from scoresheet.core.model import Predictions
from scoresheet.kinds.classification import BinaryClassification, MulticlassClassification
from scoresheet.kinds.graded import Graded

SCORING = Scoring()
PERCENTILE = Scoring(intervals=Intervals("percentile", draws=4000))
FEW_DRAWS = Scoring(intervals=Intervals("percentile", draws=100))
BINARY = BinaryClassification(("no", "yes"))


def multiclass(classes):
    return MulticlassClassification(tuple(f"class {code}" for code in range(classes)))


def codes(values):
    return np.asarray(values, np.int16)


def units_of(values):
    """Spread over the whole range, as hashes are."""
    return (np.asarray(values).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)


def two_classes(truth, predicted=None, **more):
    return Predictions(
        BINARY, codes(truth), None if predicted is None else codes(predicted), **more
    )


def from_cells(tp, fp, fn, tn):
    cells = tp, fp, fn, tn
    return two_classes(np.repeat([1, 0, 1, 0], cells), np.repeat([1, 1, 0, 0], cells))


def repeated(p, times):
    units = units_of(np.arange(len(p))) if p.units is None else p.units
    return Predictions(**vars(p) | {"units": units}).take(np.tile(np.arange(len(p)), times))


def made_up(rng, kind, truth, units=None, missing=0.0):
    """A run with few distinct scores, so that there are ties, and zeros among them."""
    n, classes, blank = len(truth), len(kind.classes), rng.random(len(truth)) < missing
    if isinstance(kind, Graded):
        grades = np.where(blank, np.nan, rng.integers(3, size=n) / 2)
        return Predictions(kind, truth, grades=grades, units=units)
    weights = rng.integers(4, size=(n, classes)) + 2 * np.eye(classes)[truth] * (
        rng.random((n, 1)) < 0.7
    )
    weights[~weights.any(1)] = 1
    scores = np.where(blank[:, None], np.nan, weights / weights.sum(1, keepdims=True))
    guess = rng.integers(classes + (not kind.positive), size=n)
    predicted = codes(np.where(blank, -1, np.where(rng.random(n) < 0.5, truth, guess)))
    scores = scores[:, 1].copy() if kind.positive else scores
    return Predictions(kind, truth, predicted, scores, probabilistic=True, units=units)


@st.composite
def runs(draw, count=1, least=1, most=30, clustered=None, missing=0.0):
    """Runs on the same rows, of any kind."""
    kind = draw(
        st.sampled_from([BINARY, BINARY, multiclass(2), multiclass(3), multiclass(5), Graded()])
    )
    n, rng = draw(st.integers(least, most)), np.random.default_rng(draw(st.integers(0, 2**32)))
    truth = codes(rng.integers(max(len(kind.classes), 1), size=n))
    clustered = draw(st.booleans()) if clustered is None else clustered
    units = units_of(rng.integers(max(n // 2, 1), size=n)) if clustered else None
    made = [made_up(rng, kind, truth, units, missing) for _ in range(count)]
    return made[0] if count == 1 else made
