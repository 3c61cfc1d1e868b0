"""Which columns are taken for what, and what identifies an item."""

import random
import subprocess
import sys

import pandas as pd
import pytest

import scoresheet
from scoresheet import Refusal
from support import as_csv

QUICK = {"intervals": {"draws": 200}}
TRUTH = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 0]
GOOD = [1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0]  # 10 are right.
POOR = [1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0]  # 6 are right.
TEXTS = [f"text {i}" for i in range(12)]


def score(table, /, **config):
    return scoresheet.score(pd.DataFrame(table), **QUICK, **config)


def evaluate(**tables):
    frames = {name: pd.DataFrame(table) for name, table in tables.items()}
    return scoresheet.evaluate(frames, **QUICK)


def said(evaluation, kind):
    return list(evaluation.findings.text[evaluation.findings.kind == kind])


def names(codes):
    return [("ham", "spam")[code] for code in codes]


@pytest.mark.parametrize(
    ("truth", "prediction"),
    [
        ("true_labels", "predictions"),
        ("True Label", "Predicted Label"),
        ("target", "pred"),
        ("actual_churn", "churn_prediction"),
        ("groundtruth", "preds"),
        ("obs", "y_hat"),
        ("gt_class", "predClass"),
        ("y_test", "y_pred"),
        ("doc.label", "output.prediction"),
        ("sentiment", "predicted_sentiment"),
        ("answer", "model_answer"),
        ("label", "answer"),
    ],
)
def test_usual_names(truth, prediction):
    card = score({prediction: GOOD, "age": range(12), truth: TRUTH})
    assert (card.source.columns["label"], card.source.columns["result"]) == (truth, prediction)
    assert (card.precision, card.recall) == (0.8, 0.8)


def test_the_source_keeps_its_shape():
    card = score({"label": TRUTH, "result": GOOD, "articles": TEXTS, "updated_label": "x"})
    assert card.source.columns == {
        "label": "label",
        "result": "result",
        "text": "articles",
        "id": None,
        "type": ["updated_label"],
    }
    assert card.source.values == {
        "label": {"positive": [0], "negative": [1], "missing": []},
        "result": {"positive": ["LF", 0], "negative": ["Valid", 1], "missing": []},
    }


def test_a_classs_number_and_its_name_are_no_rivals():
    columns = {"label_name": names(TRUTH), "label_id": TRUTH, "pred_name": names(GOOD)}
    assert score(columns).accuracy == 10 / 12
    assert score(columns | {"pred_id": GOOD}).accuracy == 10 / 12
    assert score({"label": TRUTH, "pred": GOOD, "pred_best": GOOD}).accuracy == 10 / 12


def test_a_column_that_shares_no_value_is_no_rival():
    columns = {"target": ["guns", "tax"] * 6, "label": names(TRUTH), "pred": names(GOOD)}
    card = score(columns | {"raw_prediction": TEXTS})
    assert card.accuracy == 10 / 12
    assert "'raw_prediction'" in card.source.notes[0]


def test_a_prediction_goes_with_the_truth_that_it_is_named_after():
    columns = {"true_spam": TRUTH, "pred_spam": GOOD, "true_rude": POOR, "pred_rude": TRUTH}
    assert score(columns, columns={"label": "true_spam"}, positive=1).accuracy == 10 / 12


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y_true": TRUTH, "pred": GOOD, "prediction": POOR}, "'pred', 'prediction' could be"),
        ({"y_true": TRUTH, "pred": GOOD, "y_pred": [1 - p for p in GOOD]}, "could be the pred"),
        ({"label": GOOD, "gold": TRUTH, "pred": POOR}, "'label', 'gold' could be the truth"),
        ({"label": TRUTH, "guess": GOOD}, "usual name for the predictions.*--result guess"),
        ({"is_spam": TRUTH, "pred": GOOD}, "usual name for the truth.*--label is_spam"),
        ({"answer": TRUTH, "output": GOOD}, "usual name for the truth"),
    ],
)
def test_doubt_is_refused(columns, message):
    with pytest.raises(Refusal, match=message):
        score(columns)


def test_a_result_that_says_right_or_wrong_is_no_prediction():
    right = [int(a == b) for a, b in zip(TRUTH, GOOD, strict=True)]
    with pytest.raises(Refusal, match="whether 'prediction' is right"):
        score({"label": TRUTH, "prediction": GOOD, "result": right})


@pytest.mark.parametrize("role", ["label", "result", "score", "id", "system", "fold", "cluster"])
def test_a_stated_column_must_be_there(role):
    with pytest.raises(Refusal, match=f"no column named 'absent'.*columns.{role}"):
        score({"y_true": TRUTH, "y_pred": GOOD}, columns={role: "absent"}, positive=1)


def test_another_column_of_known_answers_is_named():
    def words(codes):
        return [("LF", "Valid")[code] for code in codes]

    columns = {"label": TRUTH, "result": words(GOOD), "long": [1, 0] * 6, "copy": words(GOOD)}
    assert not said(evaluate(a=columns), "rival_column")
    evaluation = evaluate(a=columns | {"new answers": words(POOR)})
    assert evaluation.cards["a"].accuracy == 10 / 12
    (text,) = said(evaluation, "rival_column")
    assert "'new answers'" in text
    assert "4 of 12 rows" in text
    for other in ("prediction", "true_label"):
        (text,) = said(evaluate(a={"label": TRUTH, "result": GOOD, other: POOR}), "rival_column")
        assert repr(other) in text


def shuffled(columns, seed=0):
    return pd.DataFrame(columns).sample(frac=1, random_state=seed).reset_index(drop=True)


@pytest.mark.parametrize(
    "marks",
    [
        {"id": [f"i{n}" for n in range(12)]},
        {"idx": range(12)},
        {"id": range(1, 13)},
        {"text": TEXTS},
    ],
    ids=["ids", "from 0", "from 1", "texts"],
)
def test_shuffled_rows_are_paired_by_id_or_text(marks):
    run = {**marks, "y_true": TRUTH, "y_pred": GOOD}
    (pair,) = evaluate(a=run, b=shuffled(run)).pairwise.itertuples()
    assert (pair.n, pair.only_a_right, pair.only_b_right) == (12, 0, 0)


def test_a_row_number_is_no_identity():
    run = {"text": TEXTS, "y_true": sorted(TRUTH), "y_pred": GOOD}
    reordered = shuffled(run).sort_values("y_true", kind="stable")
    tables = {"a": pd.DataFrame(run).assign(id=range(12)), "b": reordered.assign(id=range(12))}
    (pair,) = evaluate(**tables).pairwise.itertuples()
    assert (pair.only_a_right, pair.only_b_right) == (0, 0)
    bare = {name: table.drop(columns="text") for name, table in tables.items()}
    assert evaluate(**bare).loader.run("a").items.identity == "position"


def test_ids_of_responses_do_not_part_runs():
    a, b = (
        {"id": [f"chatcmpl-{run * 20}{n}" for n in range(12)], "label": TRUTH, "result": GOOD}
        for run in "ab"
    )
    assert len(evaluate(a=a, b=b).pairwise) == 1


def test_a_text_that_is_only_part_of_the_item_is_no_identity():
    columns = {"question": ["Why?", "Who?", "How?"] * 4, "y_true": TRUTH, "y_pred": GOOD}
    assert not said(evaluate(a=columns), "repeats")
    assert score(columns).ci == score({"y_true": TRUTH, "y_pred": GOOD}).ci


def test_only_config_makes_clusters():
    plain = {"y_true": sorted(TRUTH) * 4, "y_pred": GOOD * 4}
    columns = plain | {"patient_id": list(range(12)) * 4, "cluster": list(range(12)) * 4}
    assert score(columns).ci == score(plain).ci
    assert score(columns, columns={"cluster": "patient_id"}).units == 12


def test_repeated_stated_ids_need_a_column_that_explains_them():
    columns = {"key": list(range(12)) * 2, "y_true": TRUTH * 2, "y_pred": GOOD + POOR}
    with pytest.raises(Refusal, match="rows 0 and 12 share the id '0'"):
        score(columns, columns={"id": "key"})
    for name in ("epoch", "fold"):
        assert score(columns | {name: [1] * 12 + [2] * 12}, columns={"id": "key"}).units == 12
    with pytest.raises(Refusal, match="id is blank"):
        score(columns | {"key": [None, *range(23)]}, columns={"id": "key"})


@pytest.fixture
def rows():
    rng = random.Random(0)
    answers = (rng.choice(["LF", "Valid", ("LF", "Valid")[n % 2]]) for n in range(200))
    return [[n % 2, answer, f"text {n}"] for n, answer in enumerate(answers)]


def evaluate_rows(tmp_path, rows, *extra):
    (tmp_path / "a.csv").write_text(as_csv([["label", "result", "articles", *extra], *rows]))
    return scoresheet.evaluate(tmp_path / "a.csv")


def test_a_run_written_five_times_is_worth_one(tmp_path, rows):
    once, often = evaluate_rows(tmp_path, rows), evaluate_rows(tmp_path, rows * 5)
    assert often.cards["a"].f1_score == once.cards["a"].f1_score
    assert often.cards["a"].ci["f1_score"] == pytest.approx(
        once.cards["a"].ci["f1_score"], abs=0.01
    )
    assert "200 items in 1,000 rows" in said(often, "repeats")[0]
    assert not said(once, "repeats") + said(often, "restart")


def test_a_restart_is_told_from_texts_that_recur(tmp_path, rows):
    (text,) = said(evaluate_rows(tmp_path, rows[:100] + rows), "restart")
    assert "100 items that occur twice" in text
    recurring = evaluate_rows(tmp_path, [*rows, rows[3], rows[90], rows[3]])
    assert (len(said(recurring, "repeats")), said(recurring, "restart")) == (1, [])


def test_empty_texts_are_separate_items(tmp_path, rows):
    evaluation = evaluate_rows(tmp_path, [*rows, *[[0, "LF", " "]] * 5])
    assert not said(evaluation, "repeats") + said(evaluation, "restart")


def test_a_column_that_parts_runs_is_named(tmp_path, rows):
    both = [[*row, name] for row in rows[:20] for name in ("strict", "flexible")]
    (text,) = said(evaluate_rows(tmp_path, both, "filter"), "mixed_runs")
    assert "`columns: {system: filter}`" in text
    parts = {"y_true": TRUTH, "y_pred": GOOD, "split": ["train"] * 8 + ["test"] * 4}
    assert "`columns: {dataset: split}`" in said(evaluate(a=parts), "mixed_runs")[0]


def test_a_small_file_is_scored_without_pandas(tmp_path):
    (tmp_path / "a.csv").write_text("id,text,y_pred,prob,fold\n1,x,1,0.9,0\n2,x,0,,1\n4,y,?,1,1\n")
    (tmp_path / "gold.csv").write_text("id,label\n2,0\n1,1\n3,0\n")
    code = (
        "import sys, scoresheet; print(scoresheet.score('a.csv', gold='gold.csv').n);"
        "print('pandas' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.split() == ["3", "False"], ran.stderr
