"""Several runs in a file, one run in several files, and the truth in a file of its own."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets, ensemble, linear_model, metrics, model_selection, tree

import scoresheet
from scoresheet import Refusal

QUICK = {"intervals": {"draws": 200}}
MODELS = {
    "forest": lambda seed: ensemble.ExtraTreesClassifier(5, max_depth=3, random_state=seed),
    "linear": lambda seed: linear_model.SGDClassifier(loss="log_loss", random_state=seed),
    "stump": lambda seed: tree.DecisionTreeClassifier(max_depth=1, random_state=seed),
}
TRUTH = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 0]
GOOD = [1, 1, 1, 0, 0, 0, 0, 0, 0, 1, 1, 0]  # 10 are right.
POOR = [1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0]  # 6 are right.
IDS = [f"i{n}" for n in range(12)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def accuracies(inputs, **config):
    cards = scoresheet.evaluate(inputs, **QUICK, **config).cards
    return {name: round(card.accuracy * card.n) for name, card in cards.items()}


def said(evaluation, kind):
    return list(evaluation.findings.text[evaluation.findings.kind == kind])


def cross_validated():
    features, truth = datasets.load_breast_cancer(return_X_y=True)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    for seed in range(3):
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=seed)
        for fold, (train, test) in enumerate(folds.split(features, truth)):
            for name, make in MODELS.items():
                model = make(seed).fit(features[train], truth[train])
                yield pd.DataFrame(
                    {"model": name, "seed": seed, "fold": fold, "id": test, "y_true": truth[test]}
                    | {"y_pred": model.predict(features[test])}
                    | {"y_prob": model.predict_proba(features[test])[:, 1]}
                )


def test_three_layouts_give_one_comparison():
    long = pd.concat(cross_validated())
    save("long.csv", long)
    for (model, seed, fold), part in long.groupby(["model", "seed", "fold"]):
        own = part[["id", "y_true", "y_pred", "y_prob"]]
        save(f"multirun/{model}/seed={seed}/fold{fold}/predictions.csv", own)
    for seed, part in long.groupby("seed"):
        wide = part.pivot(
            index=["id", "fold", "y_true"], columns="model", values=["y_pred", "y_prob"]
        )
        save(
            f"wide/seed{seed}.csv", wide.set_axis(map("_".join, wide.columns), axis=1).reset_index()
        )

    layouts = ["long.csv", "multirun/{system}/seed={seed}/fold{fold}/predictions.csv", "wide"]
    first, *others = (scoresheet.evaluate(layout, **QUICK) for layout in layouts)
    by_run = long.groupby(["model", "seed"])[["y_true", "y_pred", "y_prob"]]
    f1 = by_run.apply(lambda run: metrics.f1_score(run.y_true, run.y_pred))
    auc = by_run.apply(lambda run: metrics.roc_auc_score(run.y_true, run.y_prob))
    means = dict(zip(first.systems.system, first.systems["mean"], strict=True))
    assert means == pytest.approx(f1.groupby("model").mean().to_dict())
    assert len(first.system_pairs) == 3
    for other in others:
        assert sorted(other.comparison.roc_auc) == pytest.approx(sorted(auc))
        for table in ("systems", "system_pairs"):
            ours, theirs = (
                getattr(each, table).drop(columns=["dataset", "run_names"], errors="ignore")
                for each in (first, other)
            )
            pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("name", ["Pred_{}", "{}_prediction", "y_pred.{}", "{} predicted"])
def test_columns_that_share_a_usual_word_are_systems(name):
    path = save("a.csv", {"label": TRUTH, name.format("SVM"): GOOD, name.format("gpt-4o"): POOR})
    assert accuracies(path) == {"SVM": 10, "gpt-4o": 6}
    assert accuracies(path, exclude=["gpt*"]) == {"SVM": 10}
    other = save("b.csv", {"label": TRUTH, "pred": GOOD})
    assert accuracies([path, other]) == {"a_SVM": 10, "a_gpt-4o": 6, "b": 10}


@pytest.mark.parametrize("result", ["{system} says", ["x says", "y says"]])
def test_config_names_the_systems_columns(result):
    columns = {"label": TRUTH, "x says": GOOD, "y says": POOR}
    path = save("a.csv", columns | {"x p": np.array(GOOD) * 0.8, "y p": np.array(POOR) * 0.8})
    score = "{system} p" if isinstance(result, str) else ["x p", "y p"]
    table = scoresheet.evaluate(
        path, columns={"result": result, "score": score}, positive=1, **QUICK
    ).comparison
    assert list(table.roc_auc) == pytest.approx(
        [metrics.roc_auc_score(TRUTH, p) for p in (GOOD, POOR)]
    )


def test_systems_with_probabilities_alone_or_with_no_answer():
    chances = {"prob_model_0": np.array(GOOD) * 0.8, "prob_model_1": np.array(POOR) * 0.8}
    assert accuracies(save("a.csv", {"y": TRUTH} | chances)) == {"model_0": 10, "model_1": 6}
    mixed = {"y": TRUTH, "a_pred": GOOD, "b_pred": np.array(POOR) * 0.8, "c_pred": None}
    assert accuracies(save("a.csv", mixed)) == {"a": 10, "b": 6, "c": 0}


def test_a_runs_error_file_has_the_shared_columns_and_its_own(tmp_path):
    path = save("a.csv", {"text": IDS, "label": TRUTH, "pred_a": GOOD, "pred_b": POOR})
    cells = scoresheet.evaluate(path, **QUICK).loader.run("b").source_rows
    assert cells.table.column_names == ["text", "label", "pred_b"]
    assert cells.texts(np.array([1, 2])) == ["i1", "i2"]


@pytest.mark.parametrize("marks", [{}, {"id": IDS * 2}, {"text": IDS * 2}, {"": range(24)}])
def test_a_column_of_models_across_which_the_items_repeat(marks):
    columns = {**marks, "model": ["org/x"] * 12 + ["y"] * 12, "label": TRUTH * 2}
    evaluation = scoresheet.evaluate(save("a.csv", columns | {"pred": GOOD + POOR}), **QUICK)
    (pair,) = evaluation.pairwise.itertuples()
    assert (pair.run_a, pair.run_b, pair.only_a_right, pair.only_b_right) == ("org_x", "y", 4, 0)
    assert set(evaluation.systems.system) == {"org/x", "y"}


def test_a_column_of_models_that_wrote_the_items_parts_nothing():
    columns = {"text": IDS, "model": ["human", "gpt"] * 6, "dataset": ["a", "b", "c"] * 4}
    assert accuracies(save("a.csv", columns | {"label": TRUTH, "pred": GOOD})) == {"a": 10}


def test_a_column_of_one_value_declares_it():
    for name, answers in (("a", GOOD), ("b", POOR)):
        declared = {"model": "svm", "dataset": "sms", "seed": ord(name)}
        save(f"runs/{name}.csv", declared | {"label": TRUTH, "pred": answers})
    (row,) = scoresheet.evaluate("runs", **QUICK).systems.itertuples()
    assert (row.system, row.dataset, row.runs) == ("svm", "sms", 2)


def test_each_dataset_in_a_long_file_has_its_own_classes():
    words = ["cat", "dog", "eel"] * 4
    columns = {"task": ["bits"] * 12 + ["a/b"] * 12, "label": TRUTH + words, "pred": GOOD + words}
    evaluation = scoresheet.evaluate(save("a.csv", columns), columns={"dataset": "task"}, **QUICK)
    assert set(evaluation.comparison.dataset) == {"bits", "a_b"}
    assert {name: card.kind.positive for name, card in evaluation.cards.items()} == {
        "a_bits": "1",
        "a_a_b": None,
    }


def test_a_refusal_names_the_run_and_exclude_gets_round_it():
    columns = {"system": ["x"] * 12 + ["y"] * 12, "label": TRUTH * 2, "pred": GOOD + IDS}
    with pytest.raises(Refusal, match=r"a\.csv: run y: row 14"):
        accuracies(save("a.csv", columns))
    assert accuracies("a.csv", exclude=["y"]) == {"x": 10}
    with pytest.raises(Refusal, match=r"limits\.runs"):
        accuracies("a.csv", columns={"system": "pred"}, limits={"runs": 5})


@pytest.mark.parametrize("marks", [{}, {"idx": [*range(6)] * 4}])
def test_folds_with_the_same_labels_are_different_items(marks):
    columns = {**marks, "y_true": [0, 0, 0, 1, 1, 1] * 4, "y_pred": GOOD + POOR}
    folded = scoresheet.score(save("a.csv", columns | {"fold": np.arange(24) // 6}), **QUICK)
    assert folded.ci == scoresheet.score(columns["y_true"], GOOD + POOR, positive=1, **QUICK).ci


def test_fold_files_are_never_paired_across_folds():
    for fold, answers in enumerate([GOOD, POOR, GOOD, TRUTH]):
        save(f"cv/fold{fold}.csv", {"y_true": sorted(TRUTH), "y_pred": answers})
    evaluation = scoresheet.evaluate("cv", **QUICK)
    assert (len(evaluation.pairwise), list(evaluation.comparison.n)) == (0, [48])


def test_a_number_in_brackets_after_the_word_fold_leaves_the_names_whole():
    names = {"m_fold(1)": GOOD, "m_fold(2)": POOR}
    for name, answers in names.items():
        ids = [name + each for each in IDS]
        save(f"cv/{name}.csv", {"id": ids, "y_true": TRUTH, "y_pred": answers})
    assert set(scoresheet.evaluate("cv", **QUICK).comparison.run) == set(names)


def write(name, values):
    Path(name).write_text("".join(f"{value}\n" for value in values))
    return name


@pytest.mark.parametrize("words", [("0", "1"), ("ham", "spam")])
@pytest.mark.parametrize("header", [[], ["is_spam"]])
def test_files_of_one_value_a_line(words, header):
    gold = write("gold.txt", header + [words[each] for each in TRUTH * 2])
    run = write("a.txt", header + [words[each] for each in GOOD * 2])
    card = scoresheet.score(run, gold=gold, **QUICK)
    assert (card.n, card.accuracy) == (24, 10 / 12)
    with pytest.raises(Refusal, match=r"23 predictions and gold\.txt has 24"):
        scoresheet.score(write("a.txt", [words[each] for each in GOOD * 2][1:]), gold=gold)


@pytest.mark.parametrize(
    ("key", "gold_key", "truth", "answer"),
    [
        ("id", "id", "label", "prediction"),
        ("PassengerId", "PassengerId", "Survived", "Survived"),
        ("id", "uid", "label", "label"),
        ("text", "text", "target", "pred"),
    ],
)
def test_the_truth_is_joined_by_id_or_text(key, gold_key, truth, answer):
    gold = save("gold.csv", {gold_key: IDS[::-1], truth: TRUTH[::-1]})
    card = scoresheet.score(save("a.csv", {key: IDS, answer: POOR}), gold=gold, **QUICK)
    assert (card.accuracy, card.recall) == (0.5, 0.4)


def test_two_files_that_number_their_rows_from_0_and_from_1():
    gold = save("gold.csv", {"id": range(1, 13), "label": TRUTH})
    assert accuracies(save("a.csv", {"id": range(12), "pred": GOOD}), gold=gold) == {"a": 10}


def test_rows_without_a_partner_are_counted_and_named():
    gold = save("gold.csv", {"id": IDS, "text": [f"Text {n}" for n in IDS], "label": TRUTH})
    whole = save("whole.csv", {"id": IDS, "pred": GOOD})
    part = save("part.csv", {"id": ["x", *IDS[2:]], "pred": [1, *GOOD[2:]]})
    evaluation = scoresheet.evaluate([whole, part], gold=gold, **QUICK)
    card = evaluation.cards["part"]
    assert (card.n, card.missing, card.accuracy, len(evaluation.pairwise)) == (12, 2, 8 / 12, 1)
    extra, lacking = sorted(said(evaluation, "unmatched_gold"))
    assert "1 prediction with no truth in gold.csv, which cannot be scored: id 'x'" in extra
    assert "2 items of gold.csv, counted as missing: id 'i0', 'i1'" in lacking


def test_a_gold_file_for_folds_systems_and_datasets():
    gold = save("gold.csv", {"id": IDS, "label": TRUTH})
    for fold in range(2):
        save(f"cv/svm_fold{fold}.csv", {"id": IDS[fold::2], "pred": GOOD[fold::2]})
    assert list(accuracies("cv", gold=gold).values()) == [10]
    long = save("long.csv", {"model": ["x"] * 12 + ["y"] * 12, "id": IDS * 2, "pred": GOOD + POOR})
    assert accuracies(long, gold=gold) == {"x": 10, "y": 6}

    for dataset, truth in (("one", TRUTH), ("two", POOR)):
        save(f"runs/{dataset}/gold.csv", {"label": truth})
        save(f"runs/{dataset}/svm.csv", {"pred": POOR})
    found = accuracies("runs/{dataset}/{system}.csv", gold="runs/{dataset}/gold.csv")
    assert found == {"one": 6, "two": 12}


@pytest.mark.parametrize(
    ("gold", "run", "message"),
    [
        ({"id": ["i0"] * 12, "label": TRUTH}, {"id": IDS, "pred": GOOD}, "rows 2 and 3 of gold"),
        ({"id": range(12), "label": TRUTH}, {"id": IDS, "pred": GOOD}, "none of its values"),
        ({"id": IDS, "a": TRUTH, "b": POOR}, {"id": IDS, "pred": GOOD}, "gold file.*--label a"),
        ({"label": TRUTH}, {"result": GOOD}, "positive"),
        (None, {"pred": GOOD}, "its gold file gold.csv: it cannot be opened"),
    ],
)
def test_a_gold_file_that_does_not_fit(gold, run, message):
    if gold:
        save("gold.csv", gold)
    with pytest.raises(Refusal, match=message):
        scoresheet.score(save("a.csv", run), gold="gold.csv")
