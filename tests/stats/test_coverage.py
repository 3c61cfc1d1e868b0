"""Seeded simulations: 95% intervals cover at least 93%, and tests at 0.05 reject at most 6%.

`TRIALS=2000 pytest -sv tests/test_coverage.py` prints the figures in docs/statistics.md.
"""

import itertools
import os
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from made import SCORING, from_cells
from oracles import OF_SCORES
from scoresheet.core.config import Intervals, Scoring
from scoresheet.core.model import Groups
from scoresheet.stats.intervals import estimates, estimates_by_group
from scoresheet.stats.metrics import metric_value
from scoresheet.stats.paired import holm, mean_estimate, paired_tests
from worlds import Model, World

TRIALS = int(os.environ.get("TRIALS", "300"))
# Trials in a batch share their true classes and units, so that one call tests them all.
BATCH = 10
PAIRS = np.arange(2 * BATCH).reshape(-1, 2).tolist()
QUICK = SCORING if "TRIALS" in os.environ else Scoring(intervals=Intervals(draws=1000))

GOOD, NEAR_PERFECT = Model(0.8), Model(0.98)
SCORES, GRADES = {"gives": "scores"}, {"gives": "grades"}
REPEATS, CLUSTERS = {"size": 10, "alike": 0.8, "repeats": True}, {"size": 12, "alike": 0.3}

WORLDS = {
    "two classes": [
        World(n, model, prevalence)
        for n, prevalence in ((20, 0.5), (20, 0.15), (50, 0.3), (200, 0.5), (200, 0.04))
        for model in (Model(0.7), Model(0.9, lean=-0.6), NEAR_PERFECT)
    ]
    + [World(n, Model(0.6, lean=-1.8), 0.6) for n in (50, 200)],
    "two classes, repeats or clusters": [
        World(units, model, prevalence, **how)
        for how in (REPEATS, CLUSTERS)
        for units, prevalence in ((8, 0.5), (30, 0.2), (100, 0.5))
        for model in (GOOD, NEAR_PERFECT)
    ],
    "many classes": [
        World(n, model, classes=classes, skew=skew)
        for n, classes, skew in (
            (30, 2, 1),
            (40, 3, 1),
            (200, 10, 1),
            (1200, 100, 0),
            (1500, 50, 1),
        )
        for model in (Model(0.6, lean=1), NEAR_PERFECT)
    ],
    "classes of fixed size": [
        World(n, Model(accuracy, lean=1), classes=classes, balanced=True)
        for n, classes, accuracy in ((200, 40, 0.7), (1000, 100, 0.95), (3000, 300, 0.7))
    ],
    "many classes, repeats or clusters": [
        World(units, model, classes=5, skew=1, **how)
        for units, how in ((60, REPEATS), (10, CLUSTERS), (50, CLUSTERS))
        for model in (GOOD, NEAR_PERFECT)
    ],
    "probabilities": [
        World(n, model, prevalence, classes, 1, **SCORES)
        for n, prevalence, classes in ((30, 0.5, 0), (200, 0.05, 0), (500, 0.3, 0), (100, 0, 4))
        for model in (Model(0.7), Model(0.9, spread=2, sharpness=2), NEAR_PERFECT)
    ],
    "rare positives": [
        World(n, model, prevalence, **SCORES)
        for n, prevalence in ((60, 0.1), (1000, 0.02))
        for model in (Model(0.55), Model(0.85, spread=0.3), Model(0.97, spread=0.3))
    ],
    "probabilities, repeats or clusters": [
        World(units, model, 0.3, **SCORES, **how)
        for units, how in ((40, REPEATS), (10, CLUSTERS), (50, CLUSTERS))
        for model in (Model(0.75), Model(0.95))
    ],
    "grades": [
        World(units, model, **GRADES, **how)
        for units, how in ((20, {}), (200, {}), (20, REPEATS), (15, CLUSTERS))
        for model in (GOOD, Model(0.998))
    ],
}


def cases(grid):
    return [
        pytest.param(case, id=f"{name} {index}")
        for name, each in grid.items()
        for index, case in enumerate(each)
    ]


def at_most(events, share):
    """Whether so many could be chance, at a level that allows for the hundreds of checks here."""
    return stats.binom.sf(np.sum(events) - 1, len(events), share) > 1e-3


def misses(found, truth):
    return [not each.low <= truth <= each.high for each in found if each.low is not None]


def width(found):
    return np.mean([each.high - each.low for each in found if each.low is not None])


@pytest.mark.parametrize("world", cases(WORLDS))
def test_intervals_cover_the_true_score(world):
    rng = np.random.default_rng(1)
    items = world.items(rng, world.units * TRIALS)
    p, trials = world.run(rng, items, world.model), Groups([""] * TRIALS, items[1] // world.units)
    found, population = (
        estimates_by_group(p, trials, QUICK, p.metrics),
        world.population(world.model),
    )
    missed = {
        name: misses([each[name] for each in found], metric_value(population, name))
        for name in p.metrics
    }
    print(
        *(
            f"{m} {1 - np.mean(x):.3f} ({width([e[m] for e in found]):.2f})"
            for m, x in missed.items()
        )
    )
    for name, each in missed.items():
        assert len(each) > TRIALS / 2
        assert at_most(each, 0.07), name


@pytest.mark.parametrize("n", [20, 50, 200])
def test_the_interval_of_a_share_covers_by_enumeration_from_none_right_to_all(n):
    hits, true = np.arange(n + 1), np.linspace(0.001, 0.999, 999)[:, None]
    found = [estimates(from_cells(x, 0, n - x, 0), SCORING, ["recall"])["recall"] for x in hits]
    low, high = np.array([(each.low, each.high) for each in found]).T
    coverage = (stats.binom.pmf(hits, n, true) * ((low <= true) & (true <= high))).sum(1)
    short = np.mean(coverage < 0.93)
    print(f"least {coverage.min():.3f} mean {coverage.mean():.3f} short {short:.3f}")
    # Counts are whole, so coverage jumps, and dips just short of each jump.
    assert coverage.min() > 0.915
    assert short < 0.015


@pytest.mark.parametrize(("n", "balanced"), [(2000, False), (3000, True), (7000, False)])
def test_over_a_thousand_small_classes_an_interval_covers_or_is_withheld(n, balanced):
    world, rng, trials = (
        World(n, Model(0.7), classes=1000, balanced=balanced),
        np.random.default_rng(4),
        TRIALS // 10,
    )
    population = replace(world, units=n // 3).population(world.model)
    found = [
        estimates(world.run(rng, world.items(rng), world.model), SCORING) for _ in range(trials)
    ]
    for name in found[0]:
        missed = misses([each[name] for each in found], metric_value(population, name))
        print(f"{name} {1 - np.mean(missed):.3f}" if missed else f"{name} withheld", end=" ")
        assert at_most(missed, 0.07), name
        assert missed or (metric := world.kind.metrics[name]).macro or metric.small_class


EAGER, SHY, ERRATIC = Model(0.8, lean=0.9), Model(0.8, lean=-0.7), Model(0.8, spread=3)
# A world, a model of other habits that is then given the same true score, and the metric.
EQUALS = {
    "two classes": [
        (World(n, one, prevalence), other, metric)
        for n, prevalence in ((30, 0.5), (200, 0.1), (1000, 0.02))
        for one, other, metric in (
            (EAGER, SHY, "f1_score"),
            (Model(0.5, lean=9), SHY, "f1_score"),
            (EAGER, SHY, "mcc"),
            (EAGER, SHY, "precision"),
            (EAGER, SHY, "balanced_accuracy"),
            (Model(0.95), GOOD, "accuracy"),
        )
    ],
    "many classes": [
        (World(n, Model(accuracy, lean=1), classes=classes, skew=skew), SHY, metric)
        for n, classes, skew in ((60, 3, 1), (300, 10, 1), (1200, 100, 0))
        for accuracy, metric in ((0.6, "f1_score"), (0.95, "f1_score"), (0.7, "precision"))
    ],
    "repeats or clusters": [
        (World(units, one, 0.3, **kind, **how), other, metric)
        for units, how in ((30, REPEATS), (10, CLUSTERS), (50, CLUSTERS))
        for one, other, kind, metric in (
            (EAGER, SHY, {}, "f1_score"),
            (EAGER, SHY, {"classes": 5}, "f1_score"),
            (GOOD, ERRATIC, SCORES, "roc_auc"),
            (GOOD, ERRATIC, GRADES, "accuracy"),
        )
    ],
    "ROC AUC": [
        (World(n, Model(accuracy), prevalence, **SCORES), other, "roc_auc")
        for n, prevalence in ((40, 0.5), (160, 0.1), (500, 0.1), (400, 0.5))
        for accuracy, other in ((0.75, GOOD), (0.75, ERRATIC), (0.93, ERRATIC))
    ],
    "other scores": [
        (World(n, Model(0.85), prevalence, classes, **SCORES), other, metric)
        for n, prevalence, classes in ((40, 0.5, 0), (200, 0.08, 0), (600, 0.3, 0), (100, 0, 4))
        for other, metric in (
            (ERRATIC, "average_precision"),
            (Model(0.8, sharpness=3), "brier"),
            (Model(0.8, sharpness=3), "log_loss"),
        )
    ],
    "near-perfect scores": [
        (World(n, Model(0.96), prevalence, **SCORES), other, metric)
        for n, prevalence in ((100, 0.5), (600, 0.1))
        for other, metric in (
            (ERRATIC, "average_precision"),
            (Model(0.8, sharpness=5), "brier"),
            (Model(0.8, sharpness=5), "log_loss"),
        )
    ],
    "grades": [(World(n, GOOD, **GRADES), ERRATIC, "accuracy") for n in (20, 200)],
}


def compared(world, other, metric):
    rng, found = np.random.default_rng(2), []
    for _ in range(TRIALS // BATCH):
        items, contenders = world.items(rng), []
        for _ in range(BATCH):
            difficulty = world.noise(rng, items)
            contenders += [
                [[world.run(rng, items, each, difficulty)]] for each in (world.model, other)
            ]
        found += paired_tests(contenders, PAIRS, metric, SCORING, 0.05)
    return found


def rejections(found):
    return [each.p <= 0.05 for each in found if each.p is not None]


@pytest.mark.parametrize("case", cases(EQUALS))
def test_unlike_runs_of_equal_score_are_seldom_called_different(case):
    world, other, metric = case
    rejected = rejections(compared(world, world.matched(other, metric), metric))
    print(f"{metric} size {np.mean(rejected):.3f}")
    assert len(rejected) > TRIALS / 2
    assert at_most(rejected, 0.06)


# Few items, a rare class or near-perfect runs, and the most samples that each run has of an item.
UNEVEN = [
    (World(units, model, prevalence, size=10, alike=alike, repeats=True), metric, most)
    for units, model, prevalence, metric in (
        (15, GOOD, 0.5, "accuracy"),
        (60, NEAR_PERFECT, 0.5, "accuracy"),
        (100, GOOD, 0.1, "f1_score"),
        (300, GOOD, 0.5, "f1_score"),
    )
    for alike, most in ((0.1, (1, 10)), (0.8, (1, 10)), (0.5, (3, 10)))
]


@pytest.mark.parametrize(("world", "metric", "most"), UNEVEN)
def test_equal_runs_with_unlike_numbers_of_samples_are_seldom_called_different(world, metric, most):
    """Hard items get more samples, as they do where failures are retried."""
    rng, found = np.random.default_rng(7), []
    for _ in range(TRIALS // BATCH):
        items, contenders = world.items(rng), []
        sample = np.arange(len(items[1])) % world.size
        for _ in range(BATCH):
            difficulty = world.noise(rng, items)
            hardness = rng.standard_normal(world.units)[items[1]]
            difficulty = (difficulty - hardness) / 2**0.5
            for samples in most:
                run = world.run(rng, items, world.model, difficulty)
                kept = sample < np.where(hardness > 0, samples, 1)
                run = replace(run, predicted=np.where(kept, run.predicted, -1), items=run.units)
                contenders.append([[run]])
        found += paired_tests(contenders, PAIRS, metric, SCORING, 0.05)
    print(f"{metric} size {np.mean(rejections(found)):.3f}")
    assert all(each.by_item for each in found)
    assert at_most(rejections(found), 0.06)


def test_among_six_equal_runs_few_batches_show_any_significant_pair():
    rng, world, alarms = np.random.default_rng(5), World(150, GOOD), []
    pairs = list(itertools.combinations(range(6), 2))
    for _ in range(TRIALS):
        items = world.items(rng)
        difficulty = world.noise(rng, items)
        contenders = [[[world.run(rng, items, GOOD, difficulty)]] for _ in range(6)]
        found = paired_tests(contenders, pairs, "f1_score", SCORING, 0.05)
        alarms.append(holm(np.array([each.p for each in found]), len(pairs)).min() <= 0.05)
    print(f"any {np.mean(alarms):.3f}")
    assert at_most(alarms, 0.05)


# A world, and a better model.
UNEQUALS = {
    "F1": [
        (World(200, GOOD), Model(0.88), "f1_score"),
        (World(50, GOOD), NEAR_PERFECT, "f1_score"),
        (World(400, SHY, 0.05), Model(0.97), "f1_score"),
    ],
    "macro F1": [
        (World(400, GOOD, classes=10, skew=1), Model(0.89), "f1_score"),
        (World(800, Model(0.5), classes=100), Model(0.6), "f1_score"),
    ],
    "clusters": [
        (World(30, GOOD, **CLUSTERS), Model(0.92), "f1_score"),
        (World(60, GOOD, **REPEATS), Model(0.95), "accuracy"),
        (World(12, Model(0.93), **REPEATS), Model(0.99), "accuracy"),
        (World(30, GOOD, **CLUSTERS, **SCORES), Model(0.92), "roc_auc"),
    ],
    "scores": [
        (World(n, GOOD, prevalence, **SCORES), better, metric)
        for metric in OF_SCORES
        for n, prevalence, better in ((200, 0.5, Model(0.87)), (200, 0.08, Model(0.95)))
    ],
    "grades": [(World(200, GOOD, **GRADES), Model(0.87), "accuracy")],
}


@pytest.mark.parametrize("case", cases(UNEQUALS))
def test_a_real_difference_is_covered_and_found_as_often_as_stated(case):
    world, better, metric = case
    gap = metric_value(world.population(world.model), metric) - metric_value(
        world.population(better), metric
    )
    found = compared(world, better, metric)
    gaps, power = [each.difference for each in found], np.mean(rejections(found))
    detectable = np.median([each.detectable or np.inf for each in found])
    print(
        f"{metric} gap {gap:.3f} coverage {1 - np.mean(misses(gaps, gap)):.3f} "
        f"({width(gaps):.2f}) power {power:.2f} detectable {detectable:.3f}"
    )
    assert at_most(misses(gaps, gap), 0.07)
    for each in found:
        assert each.p is None or (each.p > 0.05) == (
            each.difference.low <= 0 <= each.difference.high
        )
    assert power > 0.7 or abs(gap) < detectable
    assert power < 0.9 or abs(gap) > detectable / 2


def systems(rng, world, models, seeds, shared):
    """`models` is indexed [system][dataset]. Datasets after the first share a part of its items."""
    first = world.items(rng)
    datasets = []
    for index in range(len(models[0])):
        new = np.arange(world.units) >= shared * world.units
        truth, unit = world.items(rng)
        datasets.append(
            ((np.where(new, truth, first[0]), unit), unit + new * index * world.units, new)
        )
    contenders = []
    for _ in range(BATCH):
        common = world.noise(rng, first)
        difficulty = [np.where(new, world.noise(rng, first), common) for *_, new in datasets]
        for of_system, count in zip(models, seeds, strict=True):
            # A seed has the same luck on every dataset, and the same answer to a shared item.
            lucks = rng.standard_normal(count)
            contenders.append([[] for _ in datasets])
            for luck in lucks:
                own = world.noise(rng, first)
                for runs, model, (items, units, new), hard in zip(
                    contenders[-1], of_system, datasets, difficulty, strict=True
                ):
                    p = world.run(
                        rng, items, model, hard, luck, np.where(new, world.noise(rng, first), own)
                    )
                    runs.append(replace(p, units=units.astype(np.uint64)))
    return contenders


def seeded(*shares):
    return [[replace(GOOD, seeds=share)] for share in shares]


MIXED = [Model(0.9, seeds=0.02), Model(0.7, seeds=0.02), Model(0.8, seeds=0.02)]
# Items, models by system and dataset, seeds by system, and the share of shared items.
SYSTEMS = {
    "seeds": [
        (n, seeded(*shares), (count, count), 0)
        for count in (3, 5)
        for n, shares in (
            (100, (0, 0)),
            (300, (0.03, 0.03)),
            (2000, (0.03, 0.03)),
            (300, (0.1, 0)),
            (2000, (0.02, 0)),
            (2000, (0.1, 0.005)),
        )
    ]
    + [
        (1000, seeded(0.05, 0), (3, 1), 0),
        (1000, seeded(0.05, 0.01), (3, 5), 0),
        (1000, seeded(0.05, 0.01), (2, 2), 0),
    ],
    "datasets": [
        (100, [models, models[::-1]], (count, count), shared)
        for models, count in ((MIXED, 3), ([replace(each, seeds=0) for each in MIXED], 1))
        for shared in (0, 0.5, 1)
    ],
}


@pytest.mark.parametrize("case", cases(SYSTEMS))
def test_equal_systems_are_seldom_called_different_and_their_means_are_covered(case):
    n, models, seeds, shared = case
    rng, found, means = np.random.default_rng(3), [], []
    for _ in range(TRIALS // BATCH):
        contenders = systems(rng, World(n, GOOD), models, seeds, shared)
        found += paired_tests(contenders, PAIRS, "accuracy", SCORING, 0.05)
        means += [mean_estimate(each, "accuracy", SCORING) for each in contenders[::2]]
    size, coverage = np.mean(rejections(found)), 1 - np.mean(misses(means, 0.8))
    print(f"size {size:.3f} coverage {coverage:.3f} ({width(means):.2f})")
    assert at_most(rejections(found), 0.06)
    assert at_most(misses(means, 0.8), 0.07)
