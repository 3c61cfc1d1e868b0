"""Datasets, rankings, slices and findings."""

import random

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import brier_score_loss, cohen_kappa_score, f1_score, matthews_corrcoef

import scoresheet
from scoresheet import Refusal
from support import (
    GOOD,
    SIX_MORE_FALSE_POSITIVES,
    as_csv,
    evaluated,
    made_up_run,
    read_csv,
    verdicts,
    with_texts,
)


def test_identical_runs(project):
    table = evaluated(project, {"a": GOOD, "b": GOOD + "\n"})
    (pair,) = project.table("pairwise.csv")
    assert (float(pair["difference"]), float(pair["p_value"])) == (0, 1)
    assert {(row["rank_low"], row["rank_high"]) for row in table.values()} == {("1", "2")}
    assert project.findings("identical") == [
        "a and b are duplicates: their predictions are identical."
    ]


def test_six_more_false_positives(project):
    table = evaluated(project, {"b": SIX_MORE_FALSE_POSITIVES, "a": GOOD})
    (pair,) = project.table("pairwise.csv")
    assert (pair["run_a"], pair["only_a_right"], pair["only_b_right"]) == ("a", "6", "0")
    assert float(pair["p_permutation"]) == pytest.approx(0.03125)
    assert float(pair["difference"]) == pytest.approx(80 / 90 - 80 / 96)
    assert [(r["rank_low"], r["among_best"]) for r in table.values()] == [
        ("1", "true"),
        ("2", "false"),
    ]
    assert r"\textbf{a}" in (tex := (project.reports / "comparison.tex").read_text())
    assert r"\textbf{b}" not in tex


def test_row_order_and_whitespace_do_not_make_another_dataset(project):
    rows = [[i % 2, f"Café line {i}\nand more", ["LF", "Valid"][i % 3 == 0]] for i in range(40)]
    other = [[a, b.replace("\n", "\r\n").replace("é", "e\u0301"), c] for a, b, c in rows]
    random.Random(0).shuffle(other)
    header = [["label", "articles", "result"]]
    evaluated(project, {"a": as_csv(header + rows), "b": as_csv(header + other)})
    (pair,) = project.table("pairwise.csv")
    assert (pair["difference"], pair["only_a_right"]) == ("0", "0")


def test_a_repeated_text_is_the_same_item_and_an_empty_one_is_another(project):
    once = "label,result,articles\n0,LF,x\n1,LF,\n1,LF,\n"
    table = evaluated(project, {"a": once, "b": once + "0,LF,x\n", "c": once + "1,LF,\n"})
    assert table["a"]["dataset"] == table["b"]["dataset"] != table["c"]["dataset"]


@pytest.mark.parametrize(("held", "datasets"), [(90, 1), (89, 2)])
def test_a_run_joins_a_dataset_with_nine_tenths_of_its_items(project, held, datasets):
    table = evaluated(project, {"whole": GOOD, "part": "".join(GOOD.splitlines(True)[: held + 1])})
    assert len({row["dataset"] for row in table.values()}) == datasets


def test_files_without_text_are_paired_only_where_their_names_agree(project):
    content = verdicts((3, "0,LF"), (3, "1,Valid"))
    table = evaluated(project, dict.fromkeys(["logic", "logicclimate", "folio"], content))
    assert all(row["dataset"] == run for run, row in table.items())

    reordered = verdicts((3, "1,Valid"), (3, "0,LF"))
    table = evaluated(project, {"gpt_climate": content, "other_folio": reordered})
    assert table["gpt_climate"]["dataset"] == "logicclimate"
    assert {table[run]["dataset"] for run in ("folio", "other_folio")} == {"folio-A", "folio-B"}
    assert "paired by row position" in project.findings("by_position")[0]


def test_one_run_only(project):
    evaluated(project, {"a": GOOD})
    header = "dataset,run_a,run_b,difference,low,high,p_value,p_holm"
    (line,) = (project.reports / "pairwise.csv").read_text().splitlines()
    assert line.startswith(header)
    assert "is the only run" in (project.reports / "report.html").read_text()


def test_ids_identify_items_and_stay_text(project):
    rows = [["007", "None"], ["7", "NA"], ["8", "1e5"]]
    content = as_csv([["id", "articles", "label", "result"], *([*row, 0, "Valid"] for row in rows)])
    runs = {
        "a": content,
        "reworded": content.replace("None", "Some"),
        "twice": content.replace("007", "8"),
        "without": GOOD,
    }
    table = evaluated(project, runs, columns={"id": "id"})
    assert [[r["id"], r["articles"]] for r in project.table("runs/a/false_negatives.csv")] == rows
    assert table["a"]["dataset"] == table["reworded"]["dataset"]
    assert project.findings("different_texts")
    twice, without = project.findings("refused")
    assert "rows 2 and 4 share the id '8'" in twice
    assert "no column named 'id'" in without


def test_under_drop_runs_are_paired_on_what_both_answered(project):
    a = with_texts((4, "0,"), (16, "0,LF"), (20, "1,Valid"))
    b = with_texts((10, "0,Valid"), (10, "0,LF"), (17, "1,Valid"), (3, "1,"))
    evaluated(project, {"a": a, "b": b}, missing="drop", ranking={"metric": "accuracy"})
    (pair,) = project.table("pairwise.csv")
    assert (pair["n"], float(pair["difference"])) == ("33", pytest.approx(6 / 33))
    assert float(pair["p_permutation"]) == pytest.approx(stats.binomtest(6, 6).pvalue)
    assert "on the 33 items that both answered" in (project.reports / "comparison.md").read_text()


def test_many_runs_are_compared_with_the_leader_only(project):
    runs = {f"r{n}": made_up_run(n, items=100, skill=0.95 - n / 10) for n in range(5)}
    table = evaluated(project, runs, ranking={"all_pairs_up_to": 4})
    pairs = project.table("pairwise.csv")
    assert [pair["run_a"] for pair in pairs] == [next(iter(table))] * 4
    best = min(pairs, key=lambda pair: float(pair["p_value"]))
    assert float(best["p_holm"]) == pytest.approx(10 * float(best["p_value"]))
    assert "with the leader only" in (project.reports / "report.html").read_text()


def test_the_baseline_to_beat_follows_the_metric(project):
    mostly_valid = with_texts((5, "0,LF"), (5, "0,Valid"), (85, "1,Valid"), (5, "1,LF"))
    row = evaluated(project, {"a": mostly_valid}, ranking={"metric": "accuracy"})["a"]
    assert (row["baseline"], row["baseline_score"]) == ("always valid", "0.9")
    assert row["beats_baseline"] == "false"
    baselines = {r["run"]: r for r in project.table("datasets/a/comparison.csv")}
    assert float(baselines["baseline: always fallacy"]["f1_score"]) == pytest.approx(20 / 110)
    assert float(baselines["baseline: stratified random"]["accuracy"]) == pytest.approx(
        0.82, abs=0.02
    )
    assert evaluated(project, {"a": GOOD})["a"]["beats_baseline"] == "true"


def test_slices(project):
    content = (
        "label,result,updated_label,logical_fallacies,source\n"
        "0,LF,straw man,other,web\n0,Valid,,straw man,web\n0,LF,NA,red herring,book\n"
        "1,LF,,,web\n1,Valid,,,forum\n"
    )
    evaluated(project, {"a": content}, slices=["Source", "absent"])
    found = {
        (row["column"], row["value"]): (
            row["n"],
            row["recall"],
            row["precision"],
            row["specificity"],
        )
        for row in project.table("runs/a/slices.csv")
    }
    assert found == {
        ("(type)", "straw man"): ("2", "0.5", "", ""),
        ("(type)", "red herring"): ("1", "1", "", ""),
        ("Source", "web"): ("3", "0.5", "0.5", "0"),
        ("Source", "book"): ("1", "1", "", ""),
        ("Source", "forum"): ("1", "", "", "1"),
    }
    assert project.findings("unused_config") == ["slices: no file has a column 'absent'."]
    evaluated(project, {}, slices=["source"], limits={"slice_values": 2})
    assert "limits.slice_values" in project.findings("refused")[0]


@pytest.mark.parametrize(
    ("metric", "score"), [("mcc", matthews_corrcoef), ("kappa", cohen_kappa_score)]
)
def test_slices_have_the_ranking_metric(project, metric, score):
    rng = np.random.default_rng(0)
    run = pd.DataFrame({"y_true": np.arange(120) % 2, "site": np.repeat(list("abc"), 40)})
    run["y_pred"] = run.y_true ^ (rng.random(120) < np.repeat([0.1, 0.3, 0.7], 40))
    evaluated(project, {"m": run.to_csv(index=False)}, slices=["site"], ranking={"metric": metric})
    expected = {site: score(rows.y_true, rows.y_pred) for site, rows in run.groupby("site")}
    for file in ("runs/m/slices.csv", "datasets/m/slices.csv"):
        rows = project.table(file)
        assert {row["value"]: float(row[metric]) for row in rows} == pytest.approx(expected)
        assert all(float(r[f"{metric}_low"]) < float(r[f"{metric}_high"]) for r in rows)
    assert f"<h4>{metric} by site</h4>" in (project.reports / "report.html").read_text().lower()


def test_hardest_items(project):
    answers = {"a": "Valid Valid LF .", "b": "Valid Valid Valid .", "c": "Valid LF LF Valid"}
    evaluated(
        project,
        {run: with_texts(*((1, f"0,{x}") for x in a.split())) for run, a in answers.items()},
    )
    rows = project.table("datasets/dataset/hardest_items.csv")
    assert [(row["text"], row["wrong"], row["source_row"]) for row in rows] == [
        ("item 0", "3", "2"),
        ("item 1", "2", "3"),
    ]


def test_config_renames_datasets_but_cannot_merge_them(project):
    runs = {"a_logic": made_up_run(0), "b": made_up_run(0, dataset=1)}
    table = evaluated(project, runs, datasets={"rename": {"logic": "LOGIC 2", "b": "Bee"}})
    assert {row["dataset"] for row in table.values()} == {"LOGIC 2", "Bee"}
    with pytest.raises(Refusal, match="to 2 datasets"):
        evaluated(project, {}, datasets={"rename": {"b": "Logic"}})


def test_findings_about_runs(project):
    inverted = with_texts((45, "0,Valid"), (5, "0,LF"), (45, "1,LF"), (5, "1,Valid"))
    runs = {"good": GOOD, "inverted": inverted, "stuck": with_texts((50, "0,LF"), (50, "1,LF"))}
    runs["lopsided"] = with_texts((15, "0,"), (35, "0,LF"), (50, "1,Valid"))
    table = evaluated(project, runs)
    assert table["inverted"]["accuracy"] == "0.1"
    found = {(row["kind"], row["subject"]) for row in project.table("findings.csv")}
    assert {each for each in found if each[0] != "baseline"} == {
        ("worse_than_chance", "inverted"),
        ("one_answer", "stuck"),
        ("missing_by_class", "lopsided"),
        ("policy_leader", "dataset"),
    }


def test_findings_about_items(project):
    a = "label,result,articles\n0,LF,one\n0,LF,two\n1,Valid,three\n0,LF,\n1,LF,\n"
    b = "label,result,articles\n1,Valid,four\n0,LF,one\n1,Valid,two\n"
    evaluated(project, {"a": a, "b": b})
    assert project.findings("overlap") == ["b and a share 1 fallacy item and no valid item."]
    assert project.findings("conflicting_labels") == [
        "Texts with different labels in a and b: 1. One is fallacy in row 3 of a, and valid in "
        "row 4 of b."
    ]


def test_runs_written_five_times_over_are_no_more_evidence(project, nl2fol):
    names = "gpt4o-logic", "run_nl2fol_4o_mini"
    files = {n: read_csv(nl2fol / f"results/{n}_results.csv") for n in names}

    def written(times):
        for name, rows in files.items():
            project.add(name, as_csv([list(rows[0]), *(row.values() for row in rows * times)]))
        return project.evaluate()

    once, five = written(1), written(5)
    for name in names:
        for metric, estimate in once.cards[name].estimates.items():
            repeated = five.cards[name].estimates[metric]
            assert repeated.value == pytest.approx(estimate.value, abs=1e-12)
            assert (repeated.low, repeated.high) == pytest.approx(
                (estimate.low, estimate.high), abs=0.01
            )
    assert five.pairwise.p_value[0] == pytest.approx(once.pairwise.p_value[0], abs=0.03)
    assert "cannot be told from" in repr(five)
    assert "200 items in 1,000 rows" in project.findings("repeats")[0]


def test_folds_of_truth_and_prediction_alone_are_never_paired_across_folds(project):
    """A stratified split gives each fold the same labels, though not the same items."""
    for fold in range(4):
        rows = [(t, t if (i + fold) % 5 else 1 - t) for i, t in enumerate([0] * 10 + [1] * 10)]
        project.add(f"svm_fold{fold}", as_csv([("y_true", "y_pred"), *rows]))
    project.add("tree_fold0", as_csv([("y_true", "y_pred"), *rows]))
    project.add("forest_fold1", as_csv([("y_true", "y_pred"), *rows]))
    project.add("a_split1", as_csv([("y_true", "y_pred"), *rows]))
    project.add("a_split2", as_csv([("y_true", "y_pred"), *rows]))
    evaluation = project.evaluate()
    assert evaluation.pairwise.empty
    assert (evaluation.cards["svm"].n, evaluation.cards["svm"].accuracy) == (80, 0.8)
    assert project.metrics("svm_fold2")["n"] == 20
    assert len(project.table("runs/svm/false_positives.csv")) == 8


def test_ids_that_merely_count_from_one_are_not_shared_items(project):
    rng = random.Random(0)
    for name, n in (("a", 60), ("b", 80)):
        rows = [(i, rng.randrange(2), rng.randrange(2)) for i in range(n)]
        project.add(name, as_csv([("id", "y_true", "y_pred"), *rows]))
    evaluation = project.configure(columns={"id": "id"}).evaluate()
    assert project.findings("overlap") == project.table("shared_pairs.csv") == []
    with pytest.raises(Refusal, match="not known to share"):
        evaluation.compare("a", "b")


def test_every_epoch_of_every_numbered_item_is_paired_with_its_own():
    rng, grid = (
        np.random.default_rng(0),
        {"id": np.tile(range(20), 5), "epoch": np.arange(100) // 20},
    )
    runs = {name: pd.DataFrame(grid | {"correct": rng.integers(2, size=100)}) for name in "ab"}
    evaluation = scoresheet.evaluate(runs)
    (pair,) = evaluation.pairwise.itertuples()
    a, b = (runs[name].correct for name in (pair.run_a, pair.run_b))
    assert (pair.n, pair.only_a_right, pair.only_b_right) == (100, (a > b).sum(), (a < b).sum())
    assert list(evaluation.comparison.units) == [20, 20]


def test_two_filters_in_a_plain_table_of_grades_are_named():
    rows = [(i, name, i < k) for name, k in (("strict", 15), ("loose", 18)) for i in range(20)]
    findings = scoresheet.evaluate(pd.DataFrame(rows, columns=["id", "filter", "correct"])).findings
    assert "column 'filter'" in findings.text[findings.kind == "mixed_runs"].item()


def test_many_classes_are_ranked_whatever_each_run_predicts(project):
    rng = random.Random(1)
    truth = [rng.choice("abcd") for _ in range(120)]
    runs = {
        name: [t if rng.random() < skill else rng.choice(others) for t in truth]
        for name, skill, others in (("good", 0.9, "abcd"), ("stray", 0.6, "abcd" * 4 + "e"))
    }
    for name, said in runs.items():
        rows = list(zip(range(120), truth, said, strict=True))
        rng.shuffle(rows)
        project.add(name, as_csv([("id", "label", "prediction"), *rows]))
    (pair,) = project.evaluate().pairwise.itertuples()
    good, stray = (
        f1_score(truth, said, labels=list("abcd"), average="macro") for said in runs.values()
    )
    assert (pair.run_a, pair.significant) == ("good", True)
    assert pair.difference == pytest.approx(good - stray)
    theirs = f1_score(truth, runs["stray"], average="macro")
    assert f"gives {theirs:.3f}" in project.findings("stray_classes")[0]


def test_where_lower_is_better_the_lowest_leads(project):
    rng = np.random.default_rng(0)
    p = rng.random(300)
    truth = (rng.random(300) < p).astype(int)
    runs = {"vague": 0.5 + (p - 0.5) / 8, "sharp": p}
    for name, scores in runs.items():
        project.add(name, as_csv([("y_true", "y_prob"), *zip(truth, scores, strict=True)]))
    table = evaluated(project, {}, ranking={"metric": "brier"})
    assert [(run, row["among_best"]) for run, row in table.items()] == [
        ("sharp", "true"),
        ("vague", "false"),
    ]
    assert float(table["sharp"]["brier"]) == pytest.approx(brier_score_loss(truth, p))
    share = np.full(300, truth.mean())
    assert float(table["sharp"]["baseline_score"]) == pytest.approx(brier_score_loss(truth, share))
    assert (table["sharp"]["baseline"], table["sharp"]["beats_baseline"]) == (
        "class shares",
        "true",
    )


def test_an_exclusion_that_matches_nothing_is_reported(project):
    runs = {name: made_up_run(seed) for seed, name in enumerate(["a", "b_debug", "c_test"])}
    assert set(evaluated(project, runs, exclude=["*_debug", "*_tset"])) == {"a", "c_test"}
    assert project.findings("unused_config") == ["exclude: no run matches '*_tset'."]


def test_files_with_different_default_policies_are_tabled_under_one(project):
    ours = with_texts((10, "0,LF,web"), (5, "1,,web"), (5, "1,Valid,web"))
    theirs = with_texts((9, "1,1,web"), (1, "1,0,web"), (10, "0,0,web"))
    runs = {
        "a": ours.replace("result,", "result,source,"),
        "b": theirs.replace("label,result,articles", "y_true,y_pred,source,text"),
    }
    row = evaluated(project, runs, slices=["source"])["a"]
    assert (row["policy"], row["fp"], float(row["f1_score"])) == ("wrong", "5", 20 / 25)
    (within,) = (r for r in project.table("datasets/dataset/slices.csv") if r["run"] == "a")
    assert float(within["f1_score"]) == 20 / 25
    own = project.metrics("a")
    assert (own["settings"]["missing"], own["f1_score"]) == ("negative", 1)


def test_half_credit_does_not_make_an_item_hard(project):
    content = "text,grade\nhalf,0.5\nnone,0\nlittle,0.4\nall,1\n"
    evaluated(project, {"a": content, "b": content}, columns={"grade": "grade"})
    hardest = project.table("datasets/dataset/hardest_items.csv")
    assert {row["text"] for row in hardest} == {"none", "little"}


def test_a_table_of_slices_keeps_the_commonest_values():
    site = np.repeat(np.arange(30), np.arange(30) + 2)
    run = pd.DataFrame({"site": site, "correct": np.arange(len(site)) % 2})
    (comparison,) = scoresheet.evaluate(run, slices=["site"]).summary.comparisons
    (breakdown,) = comparison.breakdowns
    assert (breakdown.values, breakdown.left_out) == ([str(n) for n in range(29, 5, -1)], 6)


@pytest.mark.parametrize(("failures", "found"), [(6, True), (4, False)])
def test_a_score_that_the_policy_moves_by_a_tenth_is_a_finding(project, failures, found):
    run = with_texts(
        *((50 - failures, "0,LF"), (failures, "0,")),
        *((50 - failures, "1,Valid"), (failures, "1,")),
    )
    evaluated(project, {"a": run}, ranking={"metric": "accuracy"})
    assert bool(project.findings("policy_score")) == found


def test_runs_with_the_same_answers_and_other_probabilities_are_no_duplicates():
    truth = np.arange(40) % 2
    runs = {f"m{n}": pd.DataFrame({"y_true": truth, "y_prob": abs(truth - n / 10)}) for n in (1, 2)}
    evaluation = scoresheet.evaluate(runs)
    assert len(evaluation.pairwise) == 1
    assert "identical" not in set(evaluation.findings.kind)


@pytest.mark.parametrize("metric", ["roc_auc", "specificity"])
def test_a_dataset_without_the_ranking_metric_is_scored_but_not_ranked(tmp_path, metric):
    truth, predicted = [0, 1] * 10, [0, 1, 1, 1] * 5
    tables = {
        "scored": {"y_true": truth, "y_pred": predicted, "y_prob": np.multiply(predicted, 0.9)},
        "graded": {"id": [f"q{n}" for n in range(20)], "correct": predicted},
    }
    evaluation = scoresheet.evaluate(tables, ranking={"metric": metric})
    rows, findings = evaluation.comparison.set_index("run"), evaluation.findings
    assert rows.accuracy["graded"] == np.mean(predicted)
    assert rows.rank_low.isna().to_dict() == {"scored": False, "graded": True}
    assert list(findings.subject[findings.kind == "unranked"]) == ["graded"]
    assert evaluation.write(tmp_path).is_file()
