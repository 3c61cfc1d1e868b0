"""What every kind of run must do, and the policies and baselines of each."""

from collections import Counter
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from made import SCORING, runs, two_classes
from scoresheet.core.model import MISSING
from scoresheet.kinds import KINDS, kind_from_fields, kind_from_scorecard
from scoresheet.rendering import outputs
from scoresheet.rendering.figures import dataset, run
from scoresheet.stats.confusion import cells
from scoresheet.stats.metrics import metric_value

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


@every_kind
def test_its_lists_name_only_metrics_that_it_has(kind):
    within_class = map(kind.metric_within_class, range(kind.class_count))
    named = {*kind.headline_metrics, *kind.ranking_metrics, *kind.bar_metrics, *within_class}
    assert named <= kind.metrics.keys()
    assert kind.default_policy in kind.policies


@every_kind
def test_its_tables_and_figures_exist_and_can_be_targets(kind):
    assert set(kind.run_tables) <= outputs.RUN_TABLES.keys()
    assert set(kind.run_figures) <= set(outputs.RUN_FIGURES) & set(vars(run))
    assert set(kind.dataset_figures) <= set(outputs.DATASET_FIGURES) & set(vars(dataset))


@given(runs())
def test_a_kind_comes_back_from_the_store_and_from_metrics_json(predictions):
    kind = predictions.kind
    assert kind_from_fields(asdict(kind)) == kind
    stored_classes = kind.scorecard_fields(predictions, predictions, SCORING).get("classes", ())
    assert kind_from_scorecard(kind.named_classes, stored_classes) == kind


@given(runs(missing=0.3))
def test_the_stand_ins_that_the_report_shows_are_those_that_the_scores_use(predictions):
    kind, answered = predictions.kind, predictions.answered
    for policy in kind.policies:
        filled = predictions.with_policy(policy)
        stand_ins = kind.stand_ins(policy)[predictions.truth]
        expected = np.where(answered, kind.answer_codes(predictions), stand_ins)
        assert np.array_equal(kind.answer_codes(filled), expected)
        assert np.array_equal(filled.credit == 1, expected == predictions.truth)
        assert filled.complete == (policy != "drop" or answered.all())


@given(runs(missing=0.3))
def test_each_row_without_full_credit_is_in_exactly_one_error_file(predictions):
    filled = predictions.with_policy("wrong")
    files = filled.kind.error_files(filled)
    assert files.keys() <= set(outputs.ERROR_FILES)
    assert np.array_equal(sum(files.values()), predictions.credit != 1)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(MISSING, 1)), min_size=1))
def test_policies_give_the_counts_of_their_definitions(rows):
    predictions = two_classes(*zip(*rows, strict=True))
    meanings = {"negative": (0, 0), "positive": (1, 1), "wrong": (1, 0), "drop": (-1, -1)}
    for policy, stand_in in meanings.items():
        counts = Counter((t, stand_in[t] if answer < 0 else answer) for t, answer in rows)
        expected = sorted((*cell, n) for cell, n in counts.items() if cell[1] >= 0)
        assert cells(predictions.with_policy(policy)) == expected


@given(runs(least=10, most=200, clustered=False), st.integers(0, 9))
def test_baselines_guess_by_the_class_shares_alone(predictions, seed):
    kind, truth = predictions.kind, predictions.truth
    if not kind.classes:
        assert kind.baselines(predictions, "accuracy", SCORING) == []
        return
    sizes = np.bincount(truth, minlength=len(kind.classes))
    always, random = list(kind.trivial_predictions(predictions, seed).values())[:2]
    assert set(always.predicted) == {1 if kind.positive else sizes.argmax()}
    counts = np.zeros((len(sizes),) * 2)
    np.add.at(counts, (truth, random.predicted), 1)
    assert np.abs(counts - np.outer(sizes, sizes) / len(truth)).max() <= 1
    assert metric_value(always, "log_loss") == pytest.approx(stats.entropy(sizes))
