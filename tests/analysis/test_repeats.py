"""Runs that answer an item several times: samples, epochs and repeated cross-validation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

import scoresheet
from tabulating import evaluated, tabulated


def sampled(right, items=20):
    """`right` is indexed [sample][item]."""
    right = np.reshape(right, (-1, items))
    sample, item = np.indices(right.shape).reshape(2, -1)
    return pd.DataFrame({"id": item, "sample": sample, "correct": right.ravel().astype(int)})


ONCE = sampled(np.arange(20) > 0).drop(columns="sample")
# Its first sample is its best, at 0.75.
FIVE_TIMES = sampled([np.arange(20) < right for right in (15, 10, 14, 12, 14)])


@pytest.mark.parametrize("ids", [lambda n: n, lambda n: f"q{n}"], ids=["numbers", "names"])
def test_one_sample_and_five_are_one_dataset_and_compared_by_their_means(ids):
    runs = {"once": ONCE, "five": FIVE_TIMES}
    runs = {name: run.assign(id=run.id.map(ids)) for name, run in runs.items()}
    gate = [{"not_worse_than": "once", "margin": 0.25}]
    with pytest.warns(UserWarning, match=r"difference in accuracy is -0\.300"):
        evaluation = scoresheet.evaluate(runs, ranking={"reference": "once"}, gate=gate)
    table, (pair,) = evaluation.comparison, evaluation.pairwise.itertuples()
    assert (table.dataset.nunique(), table.incomplete.any()) == (1, False)
    assert list(table.accuracy) == pytest.approx([0.95, 0.65])
    assert (pair.n, pair.difference) == (20, pytest.approx(0.3))
    assert evaluation.reference.difference.item() == pytest.approx(-0.3)
    assert "on 20 items: once 0.950, five 0.650" in repr(evaluation.compare("once", "five"))
    assert "20 items in up to five repeats" in repr(evaluation)


def test_to_retry_the_hard_items_does_not_make_a_run_worse():
    once = sampled(np.arange(40) < 30, items=40)
    retries = [once[30:].assign(sample=sample) for sample in (1, 2, 3)]
    evaluation = scoresheet.evaluate({"once": once, "retried": pd.concat([once, *retries])})
    (pair,) = evaluation.pairwise.itertuples()
    assert (pair.n, pair.difference, pair.p_value) == (40, 0, 1)


@pytest.mark.parametrize("metric", ["f1_score", "roc_auc"])
@pytest.mark.parametrize("method", ["bayesian", "percentile"])
def test_with_uneven_samples_each_item_weighs_the_same_in_any_metric(metric, method):
    rng, truth, runs, expected = np.random.default_rng(0), np.arange(60) % 3 // 2, {}, {}
    for name in "ab":
        item = np.repeat(np.arange(60), times := rng.integers(1, 6, 60))
        chance = np.clip(truth[item] * 0.3 + rng.random(len(item)) * 0.7, 0, 1)
        runs[name] = pd.DataFrame({"id": item, "y_true": truth[item], "y_prob": chance})
        score, said = (f1_score, chance >= 0.5) if metric == "f1_score" else (roc_auc_score, chance)
        expected[name] = score(truth[item], said, sample_weight=1 / times[item])
    intervals = {"method": method, "draws": 100}
    evaluation = scoresheet.evaluate(runs, ranking={"metric": metric}, intervals=intervals)
    (pair,) = evaluation.pairwise.itertuples()
    assert pair.difference == pytest.approx(expected[pair.run_a] - expected[pair.run_b])
    assert pair.low < pair.difference < pair.high


def test_two_benchmarks_with_the_same_ids_and_other_texts_stay_apart():
    runs = {"once": ONCE, "five": FIVE_TIMES}
    runs = {
        name: run.assign(id="q" + run.id.astype(str), text=name + run.id.astype(str))
        for name, run in runs.items()
    }
    assert scoresheet.evaluate(runs, columns={"id": "id"}).pairwise.empty


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from(["sample", "id", "folds"]))
def test_a_reordered_copy_is_a_duplicate(seed, told_apart_by):
    rng, item = np.random.default_rng(seed), np.arange(90) % 30
    run = pd.DataFrame({"text": item.astype(str), "y_true": item % 2})
    run["y_pred"] = rng.integers(2, size=90)
    if told_apart_by == "id":
        run["id"] = [f"row {n}" for n in range(90)]
    else:
        run["sample"] = np.arange(90) // 30
    copy = run.sample(frac=1, random_state=rng)
    runs = {"run": run, "copy": copy}
    if told_apart_by == "folds":
        runs = {"run": run} | {f"copy_fold{n}": copy[(copy.index % 30 < 15) == n] for n in (0, 1)}
    evaluation = scoresheet.evaluate(runs)
    (pair,) = evaluation.pairwise.itertuples()
    assert (pair.difference, pair.only_a_right, pair.only_b_right) == (0, 0, 0)
    assert "Duplicate runs: copy and run" in repr(evaluation)


def test_captions_count_items_and_not_their_repeats(project):
    rng, item = np.random.default_rng(0), np.arange(3 * 569) % 569
    rows = pd.DataFrame({"id": item, "repeat": np.arange(3 * 569) // 569, "y_true": item % 2})
    for name, kept in (("a", 569), ("b", 569), ("short", 560), ("part", 300)):
        run = rows.assign(y_pred=rows.y_true ^ (rng.random(len(rows)) < 0.2))
        project.add(name, run[item < kept].to_csv(index=False))
    config = {"ranking": {"reference": "a"}, "tables": {"main": {"rows": ["a", "b"]}}}
    evaluation = project.configure(**config).evaluate()

    suffixes = ("*.md", "*.tex", "*.txt", "*.html", "findings.csv")
    texts = {path: path.read_text() for each in suffixes for path in project.reports.rglob(each)}
    said = repr(evaluation), repr(evaluation.compare("a", "b")), repr(evaluation.cards["a"])
    for text in (*texts.values(), *said):
        assert not any(f"{rows} items" in text for rows in ("1,707", "1,680", "900"))
    for name in ("comparison.md", "comparison.tex", "tables/main.md", "report.html"):
        assert "569 items in three repeats" in texts[project.reports / name]
    assert "short has 560 of the 569 items" in project.findings("incomplete")[0]
    assert project.findings("overlap") == ["All 300 items of part are in dataset too."]
    assert "| b | 569 |" in texts[project.reports / "reference.md"]


def test_a_text_that_occurs_twice_by_accident_is_paired_row_by_row(project):
    rows = pd.DataFrame({"text": np.minimum(range(30), 28), "y_true": 1, "y_pred": 1})
    rows.loc[:9, "y_true"] = 0
    project.add("a", rows.to_csv(index=False))
    project.add("b", rows.assign(y_pred=[0] * 6 + [1] * 23 + [""]).to_csv(index=False))
    (pair,) = tabulated(project.reports, project.results, missing="drop").pairwise.itertuples()
    assert (pair.n, pair.only_a_right, pair.p_permutation) == (29, 6, pytest.approx(2 / 2**6))
    assert "30 items in 29 independent units" in (project.reports / "comparison.md").read_text()


def test_repeats_do_not_make_up_for_items_that_a_gated_run_lacks(project):
    project.add("released", ONCE.assign(id="q" + ONCE.id.astype(str)).to_csv(index=False))
    half = sampled(np.ones((5, 10)), items=10)
    project.add("new", half.assign(id="q" + half.id.astype(str)).to_csv(index=False))
    (error,) = evaluated(project.results, gate=[{"not_worse_than": "released"}]).errors
    assert "new has 10 of the 20 items of released" in error
    (error,) = evaluated(project.results, gate=[{"runs": "new", "minimum": 0.9}]).errors
    assert "new has only 10 of the 20 items of released" in error
