"""Metrics and their intervals, held to scikit-learn, SciPy and brute force."""

import itertools
from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from made import (
    BINARY,
    FEW_DRAWS,
    PERCENTILE,
    SCORING,
    codes,
    from_cells,
    made_up,
    multiclass,
    repeated,
    runs,
    two_classes,
    units_of,
)
from oracles import expected
from scoresheet.analysis.checks import statistical_limits
from scoresheet.core.config import Intervals, Scoring
from scoresheet.core.model import Estimate, Groups, Predictions
from scoresheet.kinds import METRICS
from scoresheet.kinds.classification import CLASS_METRICS, MulticlassClassification
from scoresheet.kinds.graded import Graded
from scoresheet.stats import intervals
from scoresheet.stats.confusion import ConfusionMetric, cells
from scoresheet.stats.intervals import estimates, estimates_by_group
from scoresheet.stats.metrics import metric_value
from scoresheet.stats.rows import weighted_rows

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def limits(p, scoring):
    return list(statistical_limits(p, scoring))


def per_class(p, scoring):
    return intervals.per_class(p, scoring, CLASS_METRICS)


def flat(found):
    return np.array([astuple(each) for each in found.values()], float)


def same(a, b, tolerance=1e-10):
    return flat(a) == pytest.approx(flat(b), abs=tolerance, nan_ok=True)


@given(runs(missing=0.1), seeds)
def test_every_metric_is_scikit_learns_whatever_the_order_of_classes(p, rng):
    shuffled = p
    if not p.kind.positive and not isinstance(p.kind, Graded):
        shuffled = MulticlassClassification(tuple(rng.permutation(p.kind.classes).tolist())).recode(
            p
        )
    for name, estimate in estimates(shuffled, SCORING).items():
        right = expected(p.take(p.answered), name)
        right = None if np.isnan(right) else pytest.approx(right, abs=1e-12)
        assert estimate.value == right, name
        assert metric_value(shuffled, name) == right, name


@pytest.mark.parametrize(
    ("p", "name", "right"),
    [
        (Predictions(multiclass(3), codes([2, 1, 0, 0]), codes([2, 1, 0, 1])), "f1_score", 7 / 9),
        (
            Predictions(multiclass(3), codes([0, 0, 1, 1, 1]), codes([0, 0, 1, 1, 2])),
            "macro_f1",
            0.9,
        ),
        (two_classes([1, 0, 0, 0], scores=np.zeros(4)), "average_precision", 0.25),
        (two_classes([1, 0, 0, 0], scores=np.zeros(4)), "roc_auc", 0.5),
        (two_classes([0, 1, 1], scores=np.array([0.5, 0.9, 0.5])), "roc_auc", 0.75),
        (
            two_classes([0, 1, 1, 0], scores=np.array([-np.inf, np.inf, -np.inf, 3])),
            "roc_auc",
            0.625,
        ),
    ],
)
def test_cases_with_known_scores(p, name, right):
    found = estimates(p, SCORING)[name]
    assert found.low <= found.value == pytest.approx(right)


def test_what_is_available_follows_from_what_a_run_gives():
    logits = two_classes([0, 1], scores=np.array([-2.0, 3.0]))
    assert logits.metrics == ("roc_auc", "average_precision")
    assert replace(logits, predicted=codes([0, 1]), probabilistic=True).metrics == (*METRICS,)
    assert Predictions(Graded(), codes([0]), grades=np.ones(1)).metrics == ("accuracy",)
    assert "specificity" not in Predictions(multiclass(2), codes([0]), codes([0])).metrics
    assert estimates(logits, SCORING, ["brier"]) == {"brier": Estimate()}
    assert BINARY.metrics["f1_score"].title == "F1"
    assert multiclass(3).metrics["recall"].title == "Macro recall"
    assert [multiclass(3).metrics[name].word for name in ("f1_score", "mcc", "brier")] == [
        "macro F1",
        "MCC",
        "Brier score",
    ]


def test_no_metric_falls_when_a_miss_becomes_a_hit():
    tp, fp, fn, tn = np.array(list(itertools.product([0.0, 1, 2, 3, 5, 17, 300, 1e6], repeat=4))).T
    for metric in (*BINARY.metrics.values(), *multiclass(2).metrics.values()):
        if isinstance(measure := metric.estimator, ConfusionMetric):
            before = np.nan_to_num(measure.from_cells(tp, fp, fn + 1, tn), nan=measure.if_undefined)
            after = np.nan_to_num(measure.from_cells(tp + 1, fp, fn, tn), nan=measure.if_undefined)
            assert (after >= before - 1e-12).all(), metric.title


@settings(max_examples=60)
@given(runs(least=6, most=16))
def test_left_out_values_equal_brute_force(p):
    """The brute force goes through `metric_value`, which is held to scikit-learn above."""
    units = np.arange(len(p)) if p.units is None else p.units
    sizes = np.bincount(p.truth)[p.truth]
    for name in p.metrics:
        measure, of_order = p.kind.metrics[name].estimator, name in ("roc_auc", "average_precision")
        if (whole := metric_value(p, name)) is None or (
            of_order and (p.units is not None or sizes.min() < 2)
        ):
            continue
        sample = weighted_rows(p, measure.field)
        change = measure.influence(sample).change[sample.original_units()]
        if name == "roc_auc":
            change /= np.sqrt((sizes - 1) / sizes * len(p) / (len(p) - 1))
        left = np.array([metric_value(p.take(units != unit), name) for unit in units], float)
        assert change == pytest.approx(np.nan_to_num(left - whole), abs=1e-12), name


@pytest.mark.parametrize("kind", [BINARY, multiclass(3)])
@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_left_out_clusters_are_near_brute_force_for_metrics_of_order(kind, name):
    rng, unit = np.random.default_rng(0), np.arange(300) // 10
    p = made_up(rng, kind, codes(rng.integers(len(kind.classes), size=300)), units_of(unit))
    sample = weighted_rows(p, "scores")
    change = kind.metrics[name].estimator.influence(sample).change[sample.original_units()][::10]
    right = np.array([expected(p.take(unit != each), name) for each in range(30)]) - expected(
        p, name
    )
    assert np.linalg.norm(change - right) < 0.05 * np.linalg.norm(right)


@settings(max_examples=40)
@given(runs(least=8, most=16, clustered=False))
def test_the_steps_are_the_most_that_one_added_row_moves_a_metric_of_classes(p):
    if isinstance(p.kind, Graded) or len(set(p.truth)) < len(p.kind.classes):
        return
    answers = range(len(p.kind.classes) + (not p.kind.positive))
    more = [
        Predictions(p.kind, codes([*p.truth, truth]), codes([*p.predicted, answer]))
        for truth in set(p.truth)
        for answer in answers
    ]
    for name in ("precision", "recall", "f1_score", "accuracy"):
        if (whole := metric_value(p, name)) is not None:
            found = p.kind.metrics[name].estimator.influence(weighted_rows(p, "predicted"))
            moves = [0, *(metric_value(each, name) - whole for each in more)]
            assert (found.fall.max(), found.rise.max()) == pytest.approx((-min(moves), max(moves)))


@given(runs(missing=0.1))
def test_an_interval_holds_its_estimate_within_the_metrics_range(p):
    for name, each in estimates(p, SCORING).items():
        if each.low is not None:
            metric = p.kind.metrics[name]
            assert metric.low <= each.low <= each.value <= each.high <= metric.high


@settings(max_examples=40)
@given(runs(missing=0.1), seeds, st.sampled_from([SCORING, FEW_DRAWS]))
def test_row_order_and_writing_a_file_five_times_change_nothing(p, rng, scoring):
    shuffled = p.take(rng.permutation(len(p)))
    assert (
        estimates(shuffled, scoring) == estimates(p, scoring) == estimates(repeated(p, 5), scoring)
    )
    if p.predicted is not None:
        by_class = per_class(p, scoring)
        assert per_class(shuffled, scoring) == by_class == per_class(repeated(p, 5), scoring)


@settings(max_examples=40)
@given(runs(most=60, missing=0.1), seeds, st.sampled_from([SCORING, FEW_DRAWS]))
def test_a_group_gets_what_its_rows_get_alone(p, rng, scoring):
    groups = Groups(list("abcd"), rng.integers(-1, 3, len(p)))
    for index, found in enumerate(estimates_by_group(p, groups, scoring, p.metrics)):
        assert same(found, estimates(p.take(groups.index == index), scoring), 1e-9)


def test_groups_of_many_classes_are_scored_in_several_passes_alike():
    rng = np.random.default_rng(0)
    truth, groups = (
        codes(rng.integers(1000, size=3000)),
        Groups([""] * 300, rng.integers(300, size=3000)),
    )
    p = Predictions(multiclass(1000), truth, np.where(rng.random(3000) < 0.7, truth, truth // 2))
    found = estimates_by_group(p, groups, SCORING, ["accuracy", "mcc"])
    for index in range(0, 300, 23):
        assert same(
            found[index], estimates(p.take(groups.index == index), SCORING, ["accuracy", "mcc"])
        )


@settings(max_examples=40)
@given(runs(missing=0.1).filter(lambda p: p.predicted is not None))
def test_a_class_is_scored_as_the_positive_one_against_the_rest(p):
    found, p = per_class(p, SCORING), p.take(p.answered)
    assert len(found) == len(p.kind.classes)
    for code, own in enumerate(found):
        against_rest = two_classes(p.truth == code, p.predicted == code, units=p.units)
        assert same(own, estimates(against_rest, SCORING, list(own)))


@given(runs(missing=0.2).filter(lambda p: p.predicted is not None))
def test_cells_count_the_answered_rows(p):
    rows = zip(p.truth[p.answered], p.predicted[p.answered], strict=True)
    assert cells(p) == sorted((*cell, count) for cell, count in Counter(rows).items())


@pytest.mark.parametrize("counts", [(20, 0, 0, 9), (17, 3, 12, 40), (300, 80, 5, 90)])
def test_the_default_intervals_of_two_classes_are_the_bayesian_bootstraps(counts):
    found = estimates(from_cells(*counts), Scoring(intervals=Intervals(draws=100_000)))
    rng = np.random.default_rng(0)
    for end, errors, tail in (("low", 5 / 8, 0.025), ("high", 1 / 8, 0.975)):
        tp, fp, fn, tn = rng.dirichlet(np.add(counts, [0.5, errors, errors, 0.5]), 100_000).T
        draws = {
            "accuracy": tp + tn,
            "precision": tp / (tp + fp),
            "f1_score": 2 * tp / (2 * tp + fp + fn),
            "specificity": tn / (tn + fp),
            "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)),
        }
        for name, each in draws.items():
            if (ours := getattr(found[name], end)) != found[name].value:
                assert np.mean(each <= ours) == pytest.approx(tail, abs=0.002), name
    assert found["recall"].low == pytest.approx(
        stats.beta.ppf(0.025, counts[0] + 0.5, counts[2] + 5 / 8)
    )


@pytest.mark.parametrize("kind", [BINARY, multiclass(3), Graded()])
@pytest.mark.parametrize("size", [1, 4])
def test_the_percentile_method_is_scipys_bootstrap_of_units(kind, size):
    rng, rows = np.random.default_rng(0), np.arange(40 * size).reshape(40, size)
    truth = codes(rng.integers(max(len(kind.classes), 1), size=rows.size))
    p = made_up(rng, kind, truth, units_of(rows.ravel() // size) if size > 1 else None)

    def scores(units, axis):
        drawn = np.atleast_2d(units)
        sample = replace(p.take(rows[drawn].ravel()), units=None)
        part = np.repeat(np.arange(len(drawn)), rows.size)
        measures = [kind.metrics[name].estimator for name in p.metrics]
        found = [
            each.values(weighted_rows(sample, each.field, part, len(drawn))) for each in measures
        ]
        return np.reshape(found, (len(found), *units.shape[:-1]))

    right = stats.bootstrap([np.arange(40)], scores, n_resamples=2000, method="percentile", rng=1)
    error = flat(estimates(p, PERCENTILE))[:, 1:].T - right.confidence_interval
    # Two simulations of a discrete distribution can differ by one of its steps.
    assert (np.abs(error) <= 0.25 * right.standard_error + 1 / rows.size).all()


def test_a_macro_average_over_classes_of_one_item_gets_no_interval_and_says_why():
    truth = codes([*range(10), *range(10, 30)] + [*range(10, 30)] * 4)
    p = Predictions(multiclass(30), truth, np.roll(truth, 20))
    found = estimates(p, SCORING)
    assert found["f1_score"] == Estimate(pytest.approx(expected(p, "f1_score")))
    assert found["accuracy"].low is not None
    assert limits(p, SCORING)[0].startswith("Too many of the 30 classes are small (10 with only 1")
    assert limits(p.take(truth >= 10), SCORING) == []


def test_few_clusters_are_a_stated_limit():
    p = from_cells(40, 10, 10, 40)
    assert "only 5 units" in limits(replace(p, units=units_of(np.arange(100) % 5)), SCORING)[0]
    assert limits(repeated(p, 3), SCORING) == []
    alone = replace(p, units=units_of(np.zeros(100)))
    assert "one unit" in limits(alone, SCORING)[0]
