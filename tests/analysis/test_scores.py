"""Small files with known scores."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, classification_report, roc_auc_score

import scoresheet
from scoresheet import Refusal
from support import verdicts

HEADLINE = ("accuracy", "precision", "recall", "f1_score")


@pytest.fixture
def scored(project):
    def score(content, **config):
        project.configure(**config).add("a", content)
        project.evaluate()
        return project.metrics("a")

    return score


def four(record):
    return tuple(record[name] for name in HEADLINE)


def test_scores_and_error_files(project, scored):
    record = scored(verdicts((60, "0,LF"), (12, "1,LF"), (9, "0,Valid"), (52, "1,Valid")))
    expected = 0.8421052631578947, 0.8333333333333334, 0.8695652173913043, 0.8510638297872342
    assert four(record) == pytest.approx(expected, abs=1e-12)
    positives, negatives = (project.table(f"runs/a/false_{x}tives.csv") for x in ("posi", "nega"))
    assert [row["label"] for row in positives] == ["1"] * 12
    assert [int(row["source_row"]) for row in negatives] == list(range(74, 83))


@pytest.mark.parametrize("cells", [(60, 12, 9, 52), (1, 300, 20, 1), (1200, 3, 1, 17)])
def test_the_classification_report_is_scikit_learns_for_the_rows(project, scored, cells):
    scored(verdicts(*zip(cells, ["0,LF", "1,LF", "0,Valid", "1,Valid"], strict=True)))
    truth, said = np.repeat([0, 1, 0, 1], cells), np.repeat([0, 0, 1, 1], cells)
    expected = classification_report(truth, said, target_names=["fallacy", "valid"], digits=4)
    assert (project.reports / "runs/a/classification_report.txt").read_text().startswith(expected)


def test_a_perfect_run_has_honest_intervals(scored):
    record = scored(verdicts((10, "0,LF"), (10, "1,Valid")))
    assert four(record) == (1, 1, 1, 1)
    for name in HEADLINE:
        low, high = record["ci"][name]
        assert low < 0.95
        assert high == 1


def test_all_wrong_is_an_f1_of_zero(scored):
    assert scored(verdicts((1, "0,Valid"), (1, "1,LF")))["f1_score"] == 0


def test_nothing_flagged_leaves_precision_undefined(project, scored):
    record = scored(verdicts((2, "0,Valid"), (1, "1,Valid")))
    assert four(record)[1:] == (None, 0, 0)
    assert record["ci"]["precision"] == [None, None]
    assert project.table("comparison.csv")[0]["precision"] == ""
    assert "nan" not in (project.reports / "runs/a/classification_report.txt").read_text()


def test_one_class_only(project, scored):
    record = scored(verdicts((5, "1,Valid")))
    assert record["confusion"] == {"tp": 0, "fp": 0, "fn": 0, "tn": 5}
    assert four(record) == (1, None, None, None)
    assert project.findings("one_class")
    for name in ("runs/a/metrics.png", "runs/a/confusion_matrix.png", "datasets/a/forest.png"):
        assert (project.reports / name).read_bytes().startswith(b"\x89PNG")
    assert "No run has a defined F1" in (project.reports / "report.html").read_text()


@pytest.mark.parametrize(
    ("policy", "accuracy", "false_positives", "false_negatives"),
    [("negative", 0.9, 0, 1), ("positive", 0.7, 3, 0), ("wrong", 0.6, 3, 1), ("drop", 1.0, 0, 0)],
)
def test_policies(project, scored, policy, accuracy, false_positives, false_negatives):
    record = scored(verdicts((3, "0,LF"), (3, "1,Valid"), (3, "1,"), (1, "0,")), missing=policy)
    assert (record["n"], record["missing"], record["accuracy"]) == (10, 4, accuracy)
    for name, count in (("positives", false_positives), ("negatives", false_negatives)):
        rows = project.table(f"runs/a/false_{name}.csv")
        assert [row["prediction_missing"] for row in rows] == ["true"] * count
    assert "| 60% |" in (project.reports / "comparison.md").read_text()


def test_every_prediction_empty(project, scored):
    content = verdicts((2, "0,"), (2, "1,"))
    assert scored(content)["accuracy"] == 0.5
    assert "answers nothing" in project.findings("few_answers")[0]
    assert four(scored(content, missing="drop")) == (None,) * 4


@pytest.mark.parametrize("rows", ["0,0 1,1 0,1", "0.0,0.0 1.0,1.0 0.0,1.0"])
def test_numeric_answers(scored, rows):
    record = scored(verdicts(*((1, row) for row in rows.split())))
    assert record["confusion"] == {"tp": 1, "fp": 0, "fn": 1, "tn": 1}


def test_failure_markers_are_missing_however_many(scored):
    markers = ["Error: no parse", "ERROR", "timeout", "unknown", "NaN", "None", "n/a", "NA"]
    record = scored(verdicts((1, "0,LF"), *((1, f"0,{marker}") for marker in markers)))
    assert (record["missing"], record["source"]["unrecognised"]) == (8, {})


def test_a_few_stray_answers_are_missing_and_listed(project, scored):
    record = scored(verdicts((49, "0,LF"), (49, "1,Valid"), (1, "0,I think so"), (1, "1,Hmm")))
    assert record["missing"] == 2
    assert record["source"]["unrecognised"] == {"Hmm": 1, "I think so": 1}
    assert "'Hmm' (1) and 'I think so' (1)" in project.findings("unrecognised")[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (verdicts((47, "0,LF"), (47, "1,Valid"), (6, "0,Maybe")), r"row 96: 6 of 100 .*'Maybe'"),
        (verdicts((98, "1,Valid"), (2, "0,Fallacy")), r"'Fallacy'.*values\.result"),
        (verdicts((1, "1,Yes."), (1, "0,No")), r"'No', 'Yes\.'.*values\.result"),
        (verdicts((1, "0,LF"), (1, "1,LF"), (1, "2,LF")), "row 4: .*more than two classes"),
        (verdicts((2, "0,LF"), (1, "x" * 1001 + ",LF")), "row 4: .* a text and no class"),
        (verdicts((2, "0,LF"), (1, ",LF")), "row 4: the label is blank"),
    ],
)
def test_refusals(project, content, message):
    with pytest.raises(Refusal, match=f"a_results.csv: .*{message}"):
        scoresheet.score(project.add("a", content))


@pytest.mark.parametrize(("yes", "no"), [("Yes", "No"), (True, False)], ids=["quoted", "bare YAML"])
def test_another_vocabulary_once_mapped(scored, yes, no):
    values = {
        "label": {"positive": [1], "negative": [0]},
        "result": {"positive": [yes], "negative": [no]},
    }
    record = scored(verdicts((3, "1,Yes."), (2, "0,No"), (1, "1,No")), values=values)
    assert record["confusion"] == {"tp": 3, "fp": 0, "fn": 1, "tn": 2}


@pytest.mark.parametrize(("stated", "other"), [("label", "result"), ("result", "label")])
def test_flipping_one_value_map_never_inverts_the_scores(project, stated, other):
    path = project.add("a", verdicts((3, "1,1"), (3, "0,0")))
    with pytest.raises(Refusal, match=f"values.{other}"):
        scoresheet.score(path, values={stated: {"positive": [1], "negative": [0]}})


def test_a_runs_numbers_depend_on_neither_its_name_nor_its_row_order(project):
    groups = [(7, "0,LF"), (2, "1,LF"), (3, "0,"), (9, "1,Valid")]
    project.add("a", verdicts(*groups))
    project.add("b", verdicts(*reversed(groups)))
    project.evaluate()
    assert project.metrics("a")["by_policy"] == project.metrics("b")["by_policy"]


def test_a_missing_answers_scores_give_the_true_class_nothing():
    truth, chances = [0, 1, 2] * 4, np.tile(np.eye(3) * 0.7 + 0.1, (4, 1))
    given, counted = chances.copy(), chances.copy()
    given[0], counted[0] = np.nan, [0, 0.5, 0.5]
    card = scoresheet.score(truth, scores=given)
    assert card.estimates["brier"].value == pytest.approx(brier_score_loss(truth, counted))
    expected = roc_auc_score(truth, counted, multi_class="ovo")
    assert card.estimates["roc_auc"].value == pytest.approx(expected)


def test_the_counts_at_each_threshold_follow_the_policy(project, scored):
    record = scored("y_true,y_prob\n1,0.9\n1,0.8\n1,\n0,\n0,0.2\n0,0.1\n")
    (row,) = (row for row in project.table("runs/a/thresholds.csv") if row["threshold"] == "0.5")
    counts = {cell: int(row[cell]) for cell in record["confusion"]}
    assert counts == record["confusion"] == {"tp": 2, "fp": 1, "fn": 1, "tn": 2}
