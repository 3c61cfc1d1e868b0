"""Systems, seeds, shared items and the reference."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score

import scoresheet
from support import evaluated, made_up_run, read_csv, with_texts

TRUTH = np.arange(200) % 2


def run_at(accuracy, seed=0, truth=TRUTH, ids=None):
    wrong = np.random.default_rng(seed).permutation(len(truth)) < round((1 - accuracy) * len(truth))
    ids = range(len(truth)) if ids is None else ids
    return pd.DataFrame({"id": ids, "y_true": truth, "y_pred": truth ^ wrong})


def seeds(name, *accuracies):
    return {f"{name}_seed{n}": run_at(each, n) for n, each in enumerate(accuracies)}


def by_accuracy(runs, **config):
    return scoresheet.evaluate(runs, ranking={"metric": "accuracy"}, **config)


def test_systems_average_seeds_and_nothing_else(project):
    runs = {name: made_up_run(n) for n, name in enumerate(["m_seed1_logic", "m_seed2_logic"])}
    runs |= {"x_logic": made_up_run(3), "logic_x": made_up_run(4), "odd": made_up_run(5)}
    runs |= {"m_folio": made_up_run(6, dataset=1)}
    table = evaluated(project, runs, overrides=[{"runs": "od?", "system": "Named"}])
    systems = {(row["system"], row["dataset"]): row for row in project.table("systems.csv")}
    assert set(systems) == {
        ("m", "folio"),
        *((s, "logic") for s in ("m", "x_logic", "logic_x", "Named")),
    }
    low, high = sorted(float(table[f"m_seed{n}_logic"]["f1_score"]) for n in (1, 2))
    figures = [float(systems["m", "logic"][key]) for key in ("lowest", "mean", "highest")]
    assert figures == pytest.approx([low, (low + high) / 2, high])
    assert float(systems["m", "logic"]["sd"]) == pytest.approx(np.std([low, high], ddof=1))


def test_a_system_is_never_called_run_or_unnamed():
    runs = {
        "logic_run": run_at(0.8),
        "logic": run_at(0.7),
        "seed1": run_at(0.6),
        "seed2": run_at(0.5),
    }
    assert set(scoresheet.evaluate(runs).systems.system) == {"logic_run", "logic", "seed*"}


def test_one_lucky_seed_does_not_take_the_headline():
    evaluation = by_accuracy(seeds("lucky", 0.95, 0.58, 0.57) | seeds("steady", 0.89, 0.89, 0.89))
    systems = evaluation.systems
    assert list(systems.system) == ["steady", "lucky"]
    assert list(systems["mean"]) == pytest.approx([0.89, 0.7])
    assert "steady is first" in repr(evaluation)
    assert any("5 seeds or fewer: steady and lucky" in text for text in evaluation.findings.text)
    # Three seeds that far apart leave the mean in doubt, though each score is sure to 0.07.
    assert systems.high[1] - systems.low[1] > 0.5


def test_the_system_with_the_best_mean_is_bold(tmp_path):
    evaluation = by_accuracy(seeds("many", 0.98, 0.975, 0.935) | {"one": run_at(0.95, 9)})
    assert (evaluation.systems.system[0], evaluation.systems.among_best[0]) == ("many", True)
    evaluation.write(tmp_path)
    assert r"\textbf{many}" in (tmp_path / "comparison.tex").read_text()


def test_a_run_that_lacks_one_item_stays_in_its_table():
    evaluation = by_accuracy({"best": run_at(0.95)[:-1], "other": run_at(0.7, 1)})
    table = evaluation.comparison
    assert table.dataset.nunique() == 1
    assert (list(table.run), list(table.incomplete)) == (["best", "other"], [True, False])
    assert evaluation.pairwise.n[0] == 199
    shared = [(run.y_true == run.y_pred)[:-1].mean() for run in (run_at(0.95), run_at(0.7, 1))]
    assert evaluation.pairwise.difference[0] == pytest.approx(shared[0] - shared[1])
    assert "incomplete" in set(evaluation.findings.kind)


def test_a_short_run_joins_only_a_dataset_that_it_is_declared_in():
    runs = {"short": run_at(0.9)[:100], "whole": run_at(0.7)}
    assert scoresheet.evaluate(runs).comparison.dataset.nunique() == 2
    declared = scoresheet.evaluate(runs, overrides=[{"runs": "*", "dataset": "test"}])
    assert (set(declared.comparison.dataset), declared.pairwise.n[0]) == ({"test"}, 100)


def test_a_run_with_an_undefined_score_takes_no_rank():
    runs = {"high": run_at(0.96), "low": run_at(0.6), "stuck": run_at(1).assign(y_pred=1)}
    evaluation = scoresheet.evaluate(runs, ranking={"metric": "mcc"})
    table = evaluation.comparison
    assert list(table.rank_low[:2]) == list(table.rank_high[:2]) == [1, 2]
    assert pd.isna(table.rank_low[2])
    assert any("stuck has no rank" in text for text in evaluation.findings.text)


def test_under_drop_no_run_is_bold_that_another_beats(project):
    runs = {
        "skips": with_texts((85, "0,LF"), (15, "0,Valid"), (100, "0,")),
        "tries": with_texts((100, "0,LF"), (50, "0,LF"), (50, "0,Valid")),
    }
    table = evaluated(project, runs, missing="drop", ranking={"metric": "accuracy"})
    assert {run: row["among_best"] for run, row in table.items()} == {
        "skips": "false",
        "tries": "true",
    }
    assert "is behind tries" in (project.reports / "comparison.md").read_text()


def test_the_mean_over_datasets():
    other = np.arange(120) % 3 // 2
    runs = {}
    for system, accuracy in (("strong", 0.9), ("weak", 0.65)):
        runs[f"{system}_logic"] = run_at(accuracy, 1)
        runs[f"{system}_folio"] = run_at(accuracy - 0.1, 2, other, range(1000, 1120))
    evaluation = scoresheet.evaluate(runs)
    f1 = {name: f1_score(run.y_true, run.y_pred) for name, run in runs.items()}
    expected = [(f1[f"{name}_logic"] + f1[f"{name}_folio"]) / 2 for name in ("strong", "weak")]
    systems, pairs = (
        each[each.dataset.str.startswith("(mean)")]
        for each in (evaluation.systems, evaluation.system_pairs)
    )
    assert list(systems["mean"]) == pytest.approx(expected)
    assert list(pairs.difference) == pytest.approx([expected[0] - expected[1]])
    assert list(pairs.significant) == [True]


def test_a_reference_is_corrected_for_its_own_comparisons_only():
    runs = {"full": run_at(0.9), **{f"less{n}": run_at(0.8 - n / 50, n + 1) for n in range(4)}}
    evaluation = scoresheet.evaluate(runs, ranking={"reference": "full"})
    table = evaluation.reference.sort_values("p_value")
    assert sorted(table.system) == ["less0", "less1", "less2", "less3"]
    assert table.p_holm.iloc[0] == pytest.approx(4 * table.p_value.iloc[0])
    for row in table.itertuples():
        ours, theirs = (f1_score(TRUTH, runs[name].y_pred) for name in (row.system, "full"))
        assert row.difference == pytest.approx(ours - theirs)
    mistyped = scoresheet.evaluate(runs, ranking={"reference": "ful"}).findings
    assert any("ranking.reference" in text for text in mistyped.text)


def fallacies(nl2fol, run, missing):
    rows = read_csv(nl2fol / f"results/{run}_results.csv")
    flagged = {"LF", "0", *([""] if missing == "positive" else [])}
    return [(row, row["result"] in flagged) for row in rows if row["label"] == "0"]


def test_the_papers_headline_pair_is_compared_by_recall_on_its_shared_fallacies(real, nl2fol):
    a, b = "few_shot_gpt-4o_logic_run", "gpt4o-logic"
    (row,) = (r for r in real.table("shared_pairs.csv") if {r["run_a"], r["run_b"]} == {a, b})
    recalls = [np.mean([hit for _, hit in fallacies(nl2fol, run, "negative")]) for run in (a, b)]
    assert (row["metric"], row["n"]) == ("recall", "100")
    assert abs(float(row["difference"])) == pytest.approx(recalls[0] - recalls[1])


@pytest.mark.parametrize(("missing", "recall"), [("positive", 0.81), ("negative", 0.70)])
def test_nl2fol_against_few_shot_over_both_datasets_and_by_type(nl2fol, missing, recall):
    ours = ["gpt4o-logic", "gpt4o-logicclimate"]
    theirs = ["few_shot_gpt-4o_logic_run", "few_shot_gpt-4o_climate_run"]
    paths = [nl2fol / f"results/{run}_results.csv" for run in ours + theirs]
    reference = "few_shot_gpt-4o_run"
    evaluation = scoresheet.evaluate(paths, missing=missing, ranking={"reference": reference})
    found = evaluation.compare("gpt4o", reference)
    assert (found.metric, found.n) == ("recall", 200)
    with pytest.raises(scoresheet.Refusal, match=r"of one class\. Compare recall"):
        evaluation.compare("gpt4o", reference, "precision")
    assert (found.score_a, found.score_b) == pytest.approx((recall, 0.69))

    table = evaluation.reference
    both = table[table.dataset.str.startswith("(mean)")]
    (overall,) = both[both.value.isna()].itertuples()
    assert (overall.difference, overall.p_value) == (found.difference, found.p_value)
    (typed,) = both[both.value == "ad hominem"].itertuples()
    hits = [
        hit
        for run in ours
        for row, hit in fallacies(nl2fol, run, missing)
        if (row.get("updated_label") or row.get("logical_fallacies")) == "ad hominem"
    ]
    assert (typed.n, typed.score) == (len(hits), pytest.approx(recall_score([1] * len(hits), hits)))


def test_pairs_follow_their_datasets_policy_where_its_files_defaults_differ():
    items = {"articles": [f"text {n}" for n in range(len(TRUTH))]}
    answers = {name: run_at(0.8, seed).y_pred.mask(np.arange(200) % 5 == seed) for seed, name in
               enumerate(["base", "new"])}  # fmt: skip
    runs = {
        name: pd.DataFrame(items | {"label": 1 - TRUTH, "result": said.map({1: "LF", 0: "Valid"})})
        for name, said in answers.items()
    }
    runs["other"] = pd.DataFrame(items | {"y_true": TRUTH, "y_pred": TRUTH})
    base, new = (f1_score(TRUTH, said.fillna(pd.Series(1 - TRUTH))) for said in answers.values())
    evaluation = scoresheet.evaluate(runs, ranking={"reference": "base"})
    assert set(evaluation.comparison.policy) == {"wrong"}
    row = evaluation.reference.set_index("system").loc["new"]
    assert (row.score, row.reference_score) == pytest.approx((new, base))
    assert evaluation.compare("new", "base").score_a == pytest.approx(new)


def test_runs_on_the_same_items_stay_apart_where_they_declare_different_datasets():
    overrides = [{"runs": name, "dataset": f"set {name}"} for name in "ab"]
    runs = {name: run_at(0.8, ids=[f"q{n}" for n in range(200)]) for name in "ab"}
    table = scoresheet.evaluate(runs, overrides=overrides).comparison
    assert list(table.dataset) == ["set a", "set b"]


def test_folds_that_were_tried_on_one_test_set_count_as_seeds():
    ids = [f"q{n}" for n in range(200)]
    runs = {f"m_fold{n}": run_at(0.7 + n / 10, n, ids=ids) for n in range(3)}
    (system,) = by_accuracy(runs).systems.itertuples()
    assert (system.seeds, system.mean, system.sd) == pytest.approx((3, 0.8, 0.1))


def test_a_systems_runs_are_in_the_order_of_their_seeds():
    """Seeds are matched across datasets by that order."""
    runs = {f"m_seed{n}": run_at(0.8, n) for n in (10, 2, 1)}
    assert by_accuracy(runs).systems.run_names.item() == "m_seed1; m_seed2; m_seed10"


def on_items(first, last, accuracy=0.8, **columns):
    ids = np.arange(first, last)
    run = run_at(accuracy, truth=ids % 2, ids=[f"q{n}" for n in ids])
    return run.assign(**columns)


def test_a_system_meets_the_reference_on_the_dataset_that_shares_most_with_it():
    runs = {
        "full_logic": on_items(0, 100),
        "m_folio": on_items(80, 200),
        "m_nli": on_items(40, 300),
    }
    assert scoresheet.evaluate(runs, ranking={"reference": "full"}).reference.n.item() == 60


def test_where_runs_disagree_on_an_items_slice_the_references_counts():
    runs = {"full": on_items(0, 40, part="x"), "m": on_items(0, 40, 0.6, part="y")}
    table = scoresheet.evaluate(runs, slices=["part"], ranking={"reference": "full"}).reference
    assert list(table.value.dropna()) == ["x"]
