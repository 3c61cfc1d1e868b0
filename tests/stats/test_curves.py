"""Curves and calibration, held to scikit-learn and to counting."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from made import SCORING, codes, multiclass, repeated, runs, two_classes
from scoresheet.core.model import Predictions


def curves(p, scoring):
    return p.kind.curves(p, scoring)


def confidence(p):
    return p.kind.confidence(p)


def calibrated(n, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.beta(1, 2, n)
    return two_classes(rng.random(n) < scores, scores=scores, probabilistic=True)


def assert_counts(curve, scores, positive):
    flagged = scores.ravel() >= np.array(curve.thresholds)[:, None]
    assert (curve.positives, curve.negatives) == (positive.sum(), (~positive).sum())
    assert curve.tp == (flagged & positive.ravel()).sum(1).tolist()
    assert curve.fp == (flagged & ~positive.ravel()).sum(1).tolist()
    assert (np.diff(curve.thresholds) < 0).all()


@settings(max_examples=50)
@given(runs(missing=0.1))
def test_a_curve_has_the_exact_counts_at_each_threshold(p):
    found, p = curves(p, SCORING), p.take(p.answered)
    if p.scores is None or not len(p):
        assert found is None
    elif p.kind.positive:
        assert_counts(found.overall, p.scores, p.truth == 1)
        assert_counts(found.grid, p.scores, p.truth == 1)
    else:
        assert_counts(found.overall, p.scores, np.eye(len(p.kind.classes), dtype=bool)[p.truth])
        assert len(found.classes) == len(set(p.truth))
        for curve in found.classes:
            code = p.kind.classes.index(curve.name)
            assert_counts(curve, p.scores[:, code], p.truth == code)


@pytest.mark.parametrize(("n", "tolerance"), [(150, 1e-12), (20_000, 5e-4)])
def test_a_curve_is_thinned_but_keeps_its_area(n, tolerance):
    p = calibrated(n)
    curve = curves(p, SCORING).overall
    assert len(curve.thresholds) <= 200
    area = sk.auc([0, *curve.fp], [0, *curve.tp]) / curve.positives / curve.negatives
    assert area == pytest.approx(sk.roc_auc_score(p.truth, p.scores), abs=tolerance)


def test_infinite_logits_get_finite_thresholds_and_no_calibration():
    found = curves(two_classes([1, 0, 1, 0], scores=np.array([np.inf, 2, 1, -np.inf])), SCORING)
    assert np.isfinite(found.overall.thresholds).all()
    assert (found.overall.tp, found.overall.fp) == ([1, 1, 2, 2], [0, 1, 1, 2])
    assert (found.grid, found.reliability, found.calibration_p) == (None, [], None)


def test_the_reliability_bins_are_scikit_learns():
    p = calibrated(2000)
    observed, predicted = calibration_curve(p.truth, p.scores, n_bins=10, strategy="uniform")
    bins = curves(p, SCORING).reliability
    assert [each.observed.value for each in bins] == pytest.approx(observed)
    assert [each.predicted for each in bins] == pytest.approx(predicted)
    assert sum(each.n for each in bins) == 2000


def test_a_certain_error_is_counted_and_falls_in_the_top_bin():
    p = two_classes([0, 1, 0], scores=np.array([0.0, 1.0, 1.0]), probabilistic=True)
    found = curves(p, SCORING)
    assert found.certain_errors == 1
    assert [(each.low, each.high, each.n) for each in found.reliability] == [
        (0, 0.1, 1),
        (0.9, 1, 2),
    ]


def test_the_calibration_test_holds_its_level_and_finds_overconfidence():
    rejected = sum(
        curves(calibrated(200, seed), SCORING).calibration_p <= 0.05 for seed in range(600)
    )
    assert stats.binomtest(rejected, 600, 0.05).pvalue > 0.01
    p = calibrated(500)
    once = curves(p, SCORING).calibration_p
    assert curves(repeated(p, 5), SCORING).calibration_p == pytest.approx(once)
    sharp = p.scores**3 / (p.scores**3 + (1 - p.scores) ** 3)
    assert curves(replace(p, scores=sharp), SCORING).calibration_p < 1e-6


def test_confidence_is_the_score_of_the_answer():
    p = two_classes([0, 1, 1], [1, 0, -1], scores=np.array([0.7, 0.1, 0.5]), probabilistic=True)
    assert confidence(p) == pytest.approx([0.7, 0.9, np.nan], nan_ok=True)
    many = Predictions(
        multiclass(2), codes([0, 0]), codes([1, 2]), np.array([[0.6, 0.4], [0.5, 0.5]])
    )
    assert confidence(many) == pytest.approx([0.4, np.nan], nan_ok=True)
    assert confidence(two_classes([1], [1])) is None
