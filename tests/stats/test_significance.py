"""The paired test, its correction and the checks behind findings."""

import itertools
import re
from dataclasses import astuple, replace

import numpy as np
import pandas as pd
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
from scoresheet.core.model import Estimate, Predictions
from scoresheet.kinds.graded import Graded
from scoresheet.stats import differences
from scoresheet.stats.confusion import ConfusionMetric, p_missing_by_class, p_worse_than_chance
from scoresheet.stats.intervals import estimates
from scoresheet.stats.metrics import metric_value
from scoresheet.stats.paired import holm, mean_estimate, paired_tests, rank_ranges
from scoresheet.stats.permutation import p_values
from worlds import Model, World

OF_CLASSES = [
    name for name, metric in BINARY.metrics.items() if isinstance(metric.estimator, ConfusionMetric)
]


def compare(a, b, metric, scoring=SCORING, alpha=0.05):
    return paired_tests([[[a]], [[b]]], [(0, 1)], metric, scoring, alpha)[0]


def numbers(test):
    return np.array([*astuple(test.difference), test.p, test.p_permutation], float)


def close(a, b):
    return numbers(a) == pytest.approx(numbers(b), abs=1e-9, nan_ok=True)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(*[st.integers(0, 1)] * 3, st.integers(0, 8)), min_size=1, max_size=9),
    st.booleans(),
)
def test_the_exact_test_equals_trying_every_permutation_of_units(rows, clustered):
    truth, a, b, unit = np.array(rows).T
    unit = unit if clustered else np.arange(len(rows))
    swaps = np.array(list(itertools.product([False, True], repeat=9)))[:, unit]

    def score(measure, said):
        cells = (((truth == t) & (said == p)).sum(-1) for t, p in ((1, 1), (0, 1), (1, 0), (0, 0)))
        return np.nan_to_num(measure.from_cells(*cells), nan=measure.if_undefined)

    for name in OF_CLASSES:
        measure = BINARY.metrics[name].estimator
        gap = score(measure, np.where(swaps, b, a)) - score(measure, np.where(swaps, a, b))
        found = compare(*(two_classes(truth, each, units=units_of(unit)) for each in (a, b)), name)
        if found.difference.value is not None:
            assert found.p_permutation == pytest.approx(np.mean(abs(gap) >= abs(gap[0]) - 1e-12))


@settings(max_examples=30)
@given(st.lists(st.integers(0, 40) | st.integers(120_000, 125_000), min_size=8, max_size=8))
def test_for_accuracy_it_is_mcnemars_exact_test_up_to_a_million_items(cells):
    only_a, only_b = cells[6] + cells[1], cells[5] + cells[2]
    right = stats.binomtest(only_a, only_a + only_b).pvalue if only_a + only_b else 1
    found = p_values(np.reshape(cells, (1, 2, 2, 2)), BINARY.metrics["accuracy"].estimator)[0]
    assert found == pytest.approx(right, rel=1e-7, abs=1e-280)


def test_accuracy_over_many_classes_has_mcnemars_test_too():
    rng, truth = np.random.default_rng(0), codes(np.arange(200) % 5)
    a, b = (made_up(rng, multiclass(5), truth, missing=0.1) for _ in "ab")
    only_a, only_b = np.sum(a.credit > b.credit), np.sum(a.credit < b.credit)
    found = compare(a, b, "accuracy")
    assert (found.only_a_right, found.only_b_right) == (only_a, only_b)
    assert found.p_permutation == pytest.approx(stats.binomtest(only_a, only_a + only_b).pvalue)


def test_the_exact_test_gives_the_p_values_listed_for_the_real_runs(nl2fol):
    def read(name):
        table = pd.read_csv(nl2fol / f"results/{name}_results.csv").sort_values("articles")
        return two_classes(table["label"] == 0, table["result"] == "LF")

    listed = re.findall(
        r"\| (\S+) \| (\S+) \| ([\d.]+) \| ([\d.e-]+) \|\n",
        (nl2fol / "README.md").read_text().split("## Exact")[1],
    )
    assert len(listed) == 4
    for a, b, gap, p in listed:
        for times in (1, 5):
            found = compare(repeated(read(a), times), repeated(read(b), times), "f1_score")
            assert found.difference.value == pytest.approx(float(gap), abs=1e-6)
            assert found.p >= found.p_permutation == pytest.approx(float(p), rel=1e-5)


@settings(max_examples=60)
@given(
    runs(2, missing=0.1),
    st.sampled_from([0.01, 0.05, 0.5]),
    st.sampled_from([SCORING, FEW_DRAWS]),
    st.data(),
)
def test_a_difference_is_on_shared_rows_mirrored_and_agrees_with_its_test(
    pair, alpha, scoring, data
):
    (a, b), shared = pair, pair[0].answered & pair[1].answered
    name = data.draw(st.sampled_from(a.metrics))
    found, mirror = compare(a, b, name, scoring, alpha), compare(b, a, name, scoring, alpha)
    gap = expected(a.take(shared), name) - expected(b.take(shared), name)
    assert found.n == shared.sum()
    assert numbers(found)[0] == pytest.approx(gap, abs=1e-12, nan_ok=True)
    turned = numbers(mirror)[[0, 2, 1, 3, 4]] * [-1, -1, -1, 1, 1]
    assert numbers(found) == pytest.approx(turned, abs=1e-12, nan_ok=True)
    if found.p is not None and found.p <= alpha:
        assert not found.difference.low <= 0 <= found.difference.high


@settings(max_examples=30)
@given(runs(2, least=5, missing=0.1))
def test_a_file_written_five_times_is_compared_as_the_file_written_once(pair):
    for name in pair[0].metrics:
        assert close(compare(*pair, name), compare(*(repeated(p, 5) for p in pair), name)), name


@settings(max_examples=20)
@given(runs(4, least=5, missing=0.1), st.data())
def test_pairs_tested_together_get_what_each_gets_alone_in_any_memory(made, data):
    name = data.draw(st.sampled_from(made[0].metrics))
    made[1:3] = [p.with_policy("wrong") for p in made[1:3]]
    pairs = list(itertools.permutations(range(4), 2))
    for memory in (2**24, 4 * len(made[0])):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(differences, "_CHANGES_AT_ONCE", memory)
            together = paired_tests([[[p]] for p in made], pairs, name, SCORING, 0.05)
        for (a, b), found in zip(pairs, together, strict=True):
            assert close(found, compare(made[a], made[b], name))


@pytest.mark.parametrize("scoring", [SCORING, PERCENTILE], ids=["default", "percentile"])
def test_the_paired_interval_agrees_with_scipys_paired_bootstrap(scoring):
    rng = np.random.default_rng(3)
    truth = rng.integers(2, size=1000)
    a = np.where(rng.random(1000) < 0.8, truth, 1 - truth)
    b = np.where(rng.random(1000) < 0.85, a, 1 - a)

    def gap(truth, a, b, axis):
        return np.subtract(
            *(2 * (truth & each).sum(axis) / (truth + each).sum(axis) for each in (a, b))
        )

    right = stats.bootstrap(
        (truth, a, b), gap, paired=True, n_resamples=3000, method="percentile", rng=0
    )
    found = compare(two_classes(truth, a), two_classes(truth, b), "f1_score", scoring).difference
    assert (found.low, found.high) == pytest.approx(right.confidence_interval, abs=0.002)


@pytest.mark.parametrize("seed", range(5))
def test_the_auc_test_is_delongs(seed):
    rng, world = np.random.default_rng(seed), World(300, Model(0.7), 0.4, gives="scores")
    items = world.items(rng)
    pair = [world.run(rng, items, Model(accuracy)) for accuracy in (0.7, 0.76)]
    pair[1] = replace(pair[1], scores=pair[1].scores.round(1))
    positive = items[0] == 1
    a, b = (np.sign(p.scores[positive, None] - p.scores[~positive]) / 2 for p in pair)
    error = np.sqrt(sum((a - b).mean(axis).var(ddof=1) / a.shape[1 - axis] for axis in (0, 1)))
    found, gap = compare(*pair, "roc_auc"), (a - b).mean()
    assert found.p == pytest.approx(2 * stats.norm.sf(abs(gap) / error), rel=1e-9)
    assert (found.difference.low, found.difference.high) == pytest.approx(
        stats.norm.interval(0.95, gap, error)
    )


def test_with_no_variance_between_items_systems_get_welchs_test():
    def system(chances):
        return [
            [
                two_classes([1] * 20_000, scores=np.full(20_000, each), probabilistic=True)
                for each in chances
            ]
        ]

    a, b = np.array([0.9, 0.8, 0.86]), np.array([0.7, 0.78, 0.6, 0.75, 0.72])
    right = stats.ttest_ind((1 - a) ** 2, (1 - b) ** 2, equal_var=False)
    found = paired_tests([system(a), system(b)], [(0, 1)], "brier", SCORING, 0.05)[0]
    assert found.p == pytest.approx(right.pvalue, rel=1e-3)
    assert (found.difference.low, found.difference.high) == pytest.approx(
        right.confidence_interval(), abs=1e-5
    )


def test_the_clustered_variance_of_accuracy_is_that_of_the_cluster_means():
    rng, world = np.random.default_rng(0), World(2000, Model(0.8), size=5, alike=0.5, repeats=True)
    items = world.items(rng)
    a, b = (world.run(rng, items, world.model) for _ in "ab")
    for found, rows in (
        (estimates(a, SCORING)["accuracy"], a.credit),
        (compare(a, b, "accuracy").difference, a.credit - b.credit),
    ):
        right = stats.ttest_1samp(rows.reshape(-1, 5).mean(1), 0).confidence_interval()
        assert found.high - found.low == pytest.approx(right.high - right.low, rel=0.02)


def test_an_item_that_two_datasets_share_is_one_unit():
    rng, truth = np.random.default_rng(0), codes(np.arange(400) % 3)
    a, b = (made_up(rng, multiclass(3), truth, units_of(np.arange(400))) for _ in "ab")

    def width(shift):
        twice = [[[p], [replace(p, units=units_of(np.arange(400) + shift))]] for p in (a, b)]
        found = paired_tests(twice, [(0, 1)], "f1_score", SCORING, 0.05)[0]
        assert (found.n, found.difference.value) == (800, pytest.approx(once.value))
        return found.difference.high - found.difference.low

    once = compare(a, b, "f1_score").difference
    assert width(0) == pytest.approx(once.high - once.low, rel=0.02)
    assert width(400) == pytest.approx((once.high - once.low) / 2**0.5, rel=0.02)


def test_a_mean_weighs_datasets_equally_however_many_seeds_and_rows_they_have():
    rng = np.random.default_rng(0)
    system = [
        [
            made_up(rng, BINARY, codes(np.arange(n) % 2), units_of(np.arange(n) + n), 0.1)
            for _ in range(seeds)
        ]
        for n, seeds in ((30, 2), (300, 3))
    ]
    right = np.mean(
        [np.mean([expected(p.take(p.answered), "mcc") for p in each]) for each in system]
    )
    found = mean_estimate(system, "mcc", SCORING)
    assert found.low < found.value == pytest.approx(right)
    assert mean_estimate([system[0][:1]], "mcc", SCORING) == estimates(system[0][0], SCORING)["mcc"]


def test_accuracy_is_averaged_over_datasets_of_grades_and_of_classes():
    rng, truth = np.random.default_rng(0), codes(np.arange(60) % 3)
    a, b = (
        [
            [made_up(rng, Graded(), truth * 0, units_of(np.arange(60)))],
            [made_up(rng, multiclass(3), truth, units_of(np.arange(60, 120)))],
        ]
        for _ in "ab"
    )
    of_a, of_b = (np.mean([p.credit for (p,) in each]) for each in (a, b))
    assert mean_estimate(a, "accuracy", SCORING).value == pytest.approx(of_a)
    found = paired_tests([a, b], [(0, 1)], "accuracy", SCORING, 0.05)[0].difference
    assert found.low < found.value == pytest.approx(of_a - of_b)


def test_what_cannot_be_tested_is_withheld():
    a, b = from_cells(9, 1, 1, 9), two_classes([1] * 9 + [0, 1] + [0] * 9, [0] * 20)
    assert (
        compare(a, b, "precision").difference == compare(a, b, "roc_auc").difference == Estimate()
    )
    found = compare(*(replace(p, units=units_of([0] * 20)) for p in (a, b)), "recall")
    assert (found.difference, found.p) == (Estimate(metric_value(a, "recall")), None)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12), st.integers(0, 5), st.floats(0.001, 0.5))
def test_holm_rejects_what_the_step_down_procedure_does(p, untested, alpha):
    family, rejected = len(p) + untested, set()
    for index in np.argsort(p):
        if p[index] * (family - len(rejected)) > alpha:
            break
        rejected.add(index)
    assert set(np.flatnonzero(holm(np.array(p), family) <= alpha)) == rejected


def test_rank_ranges():
    assert rank_ranges(4, [(0, 2), (0, 3), (1, 3)]) == [(1, 2), (1, 3), (2, 4), (3, 4)]


@given(st.tuples(*[st.integers(0, 40)] * 4))
def test_the_checks_on_two_classes_are_fishers(cells):
    (tp, fp, fn, tn), p = cells, from_cells(*cells)
    table = [[tp, fn], [fp, tn]]
    worse = stats.fisher_exact(table, alternative="less").pvalue if tp * tn < fp * fn else 1
    failing = replace(p, predicted=p.predicted - 1)
    for times in (1, 3):
        assert p_worse_than_chance(repeated(p, times)) == pytest.approx(worse)
        assert p_missing_by_class(repeated(failing, times)) == pytest.approx(
            stats.fisher_exact(table).pvalue
        )


def test_the_checks_on_many_classes():
    rng = np.random.default_rng(0)
    truth, said = codes(rng.choice(4, (2, 300), p=[0.5, 0.3, 0.1, 0.1]))
    said[:35] = (truth[:35] + 1) % 4
    matches = (rng.permuted(np.tile(said, (10_000, 1)), axis=1) == truth).sum(1)
    p = Predictions(multiclass(4), truth, said)
    assert p_worse_than_chance(p) == pytest.approx(
        np.mean(matches <= (said == truth).sum()), abs=0.015
    )
    assert p_missing_by_class(replace(p, predicted=codes(np.where(truth == 3, -1, said)))) < 1e-9
    assert (
        p_missing_by_class(replace(p, predicted=codes(np.where(np.arange(300) % 7, said, -1))))
        > 0.05
    )
    assert p_worse_than_chance(Predictions(Graded(), truth * 0, grades=np.zeros(300))) == 1
