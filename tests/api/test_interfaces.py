"""The Python API and `scoresheet metrics`."""

import ast
import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import scoresheet
from scoresheet import Refusal
from scoresheet.analysis.scorecard import Confusion
from scoresheet.api.command import main
from support import made_up_run, verdicts


def test_every_way_in_gives_the_same_scores(project, capsys):
    path = project.add("a", made_up_run(0))
    project.evaluate()
    frame = pd.read_csv(path)
    from_file = scoresheet.score(str(path))
    assert from_file == scoresheet.load(project.reports / "runs/a/metrics.json")
    assert main(["metrics", str(path), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == from_file.to_dict() == project.metrics("a")
    for data in ([frame], [frame.convert_dtypes()], [frame.label.to_numpy(), list(frame.result)]):
        assert scoresheet.score(*data).by_policy == from_file.by_policy


def test_arrays_with_one_as_positive():
    card = scoresheet.score(
        np.array([True, True, False]), [1.0, np.nan, 1], positive=1, missing="drop"
    )
    assert (card.confusion, card.missing) == (Confusion(tp=1, fp=1, fn=0, tn=0), 1)
    assert "Precision 0.500 [" in repr(card)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([0, 1], [0]), "differ in length"),
        (([], []), "no rows"),
        (([1, 1, 1, 0], [1, 1, 0, 0]), "positive"),
        ((pd.DataFrame({"label": [0], "hunch": [0]}),), "'hunch'"),
    ],
)
def test_bad_arrays_are_refused(data, message):
    with pytest.raises(Refusal, match=message):
        scoresheet.score(*data)


def test_metrics_prints_one_tuple_and_its_notes_apart(project, capsys):
    path = project.add("a", verdicts((1, "0,Valid"), (1, "0,"), (2, "1,Valid")))
    assert main(["metrics", str(path)]) == 0
    out, err = capsys.readouterr()
    assert out == "(0.5, 0.0, 0.0, 0.0)\n"
    assert "The positive class is fallacy (label 0)." in err
    assert "1 of 4 predictions are missing" in err
    assert "printed as 0.0: precision" in err
    assert main(["metrics", str(path), "--missing", "positive"]) == 0
    assert ast.literal_eval(capsys.readouterr().out) == (0.75, 1, 0.5, 2 / 3)


def test_metrics_follows_the_folders_config_and_refuses_plainly(project, capsys, monkeypatch):
    path = project.add("a", "label,hunch\n0,LF\n")
    monkeypatch.chdir(project.folder)
    assert main(["metrics", str(path)]) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    project.configure(overrides=[{"runs": "a", "columns": {"result": "hunch"}}])
    assert main(["metrics", str(path)]) == 0


@pytest.mark.parametrize(
    "keywords",
    [{"gate": [{"minimum": 1}]}, {"slices": ["a"]}, {"reports": "x"}, {"gold": "truth.csv"}],
)
def test_a_keyword_that_can_have_no_effect_is_an_error(keywords):
    with pytest.raises(Refusal, match=f"{next(iter(keywords))} can have no effect"):
        scoresheet.score([1, 0], [1, 0], positive=1, **keywords)


def test_every_way_in_refuses_the_same_file(project, capsys, monkeypatch):
    path = project.add("a", "id,label,result\n7,0,LF\n7,1,LF\n")
    config = {"columns": {"id": "id"}}
    project.configure(**config).evaluate()
    (text,) = project.findings("refused")
    assert "share the id" in text
    for call in (scoresheet.score, scoresheet.evaluate):
        with pytest.raises(Refusal) as refusal:
            call(path, **config)
        assert str(refusal.value) == text
        with pytest.raises(Refusal, match="share the id"):
            call(pd.read_csv(path), **config)
    monkeypatch.chdir(project.folder)
    assert main(["metrics", str(path)]) == 1
    assert text in capsys.readouterr().err


def test_without_a_positive_class_a_missing_answer_cannot_count_as_one():
    labels, results = list("abca"), ["a", "b", None, "a"]
    assert scoresheet.score(labels, results).accuracy == 0.75
    with pytest.raises(Refusal, match="`missing: wrong`"):
        scoresheet.score(labels, results, missing="negative")


def test_compare():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    a, b = (truth ^ (rng.random(300) < miss) for miss in (0.1, 0.25))
    found = scoresheet.compare(truth, a, b, positive=1)
    expected = metrics.f1_score(truth, a) - metrics.f1_score(truth, b)
    assert 0 < found.low < found.difference == pytest.approx(expected)
    assert found.p_value < 0.05

    only_a, only_b = (int(((x == truth) & (y != truth)).sum()) for x, y in ((a, b), (b, a)))
    found = scoresheet.compare(truth, a, b, positive=1, metric="accuracy")
    assert found.p_permutation == pytest.approx(stats.binomtest(only_a, only_a + only_b).pvalue)

    p, q = (0.5 * each + 0.5 * rng.random(300) for each in (a, b))
    found = scoresheet.compare(truth, p, q, positive=1, metric="roc_auc")
    assert found.score_b == pytest.approx(metrics.roc_auc_score(truth, q))
    with pytest.raises(Refusal, match="positive"):
        scoresheet.compare(truth, a, b)


def test_evaluate_writes_only_when_asked_and_its_frames_are_the_files(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    for seed, name in enumerate(["a", "<b>"]):
        project.add(name, made_up_run(seed))
    evaluation = scoresheet.evaluate()
    assert [path.name for path in project.folder.iterdir()] == ["results"]
    assert "&lt;b&gt;" in evaluation._repr_html_()
    assert "<b>_" not in evaluation._repr_html_()
    assert evaluation.write("out").is_file()
    for name in ("comparison", "pairwise", "systems", "findings"):
        ours, written = getattr(evaluation, name), pd.read_csv(f"out/{name}.csv")
        assert list(ours.columns) == list(written.columns)
        numbers = ours.select_dtypes(float)
        np.testing.assert_allclose(numbers, written[numbers.columns].astype(float))


def test_evaluate_does_not_pass_over_a_refused_file_or_a_failed_gate(project):
    project.add("good", made_up_run(0))
    project.add("bad", "label,result\n0,LF\n,LF\n")
    with pytest.warns(UserWarning, match="bad_results.csv: row 3|Gate failed") as warned:
        evaluation = scoresheet.evaluate(results=project.results, gate=[{"minimum": 1}])
    assert len(warned) == len(evaluation.errors) == 2
    assert list(evaluation.comparison.run) == ["good"]


def test_the_callers_process_is_left_as_it_was(project):
    path = project.add("a", made_up_run(0))
    program = f"""
import csv, os, matplotlib, numpy, scoresheet, seaborn
def state():
    rc = {{key: matplotlib.rcParams._get(key) for key in matplotlib.rcParams}}
    return csv.field_size_limit(), rc, numpy.geterr(), numpy.random.get_state()[2], dict(os.environ)
before = state()
scoresheet.score({str(path)!r})
scoresheet.evaluate({str(path)!r}).write({str(project.reports)!r})
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_compare_keeps_its_metric_beside_other_ranking_keys():
    truth, a, b = [1] * 10 + [0] * 30, [1] * 8 + [0] * 32, [1] * 22 + [0] * 18
    call = partial(scoresheet.compare, truth, a, b, metric="accuracy", positive=1)
    found = call(ranking={"alpha": 0.01})
    assert (found.metric, found.difference) == ("accuracy", pytest.approx(38 / 40 - 28 / 40))
    with pytest.raises(scoresheet.Refusal, match=r"ranking\.metric is mcc"):
        call(ranking={"metric": "mcc"})


def test_a_threshold_that_has_no_effect_is_an_error_in_python_and_a_warning_in_config(project):
    run = pd.DataFrame(
        {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 0, 0], "y_prob": [0.9, 0.3, 0.1, 0]}
    )
    path = project.add("a", run.to_csv(index=False))
    calls = [
        partial(scoresheet.score, path),
        partial(scoresheet.score, run),
        partial(scoresheet.evaluate, run),
        partial(scoresheet.score, run.y_true, run.y_pred, scores=run.y_prob, positive=1),
        partial(scoresheet.compare, run.y_true, run.y_pred, run.y_true, positive=1),
    ]
    for call in calls:
        with pytest.raises(scoresheet.Refusal, match="threshold has no effect"):
            call(threshold=0.2)
    assert "threshold has no effect" in repr(project.configure(threshold=0.2).evaluate())

    assert scoresheet.score(run, threshold=0.2, columns={"result": None}).recall == 1
    cards = scoresheet.evaluate({"a": run, "b": run.drop(columns="y_pred")}, threshold=0.2).cards
    assert (cards["a"].recall, cards["b"].recall) == (0.5, 1)
