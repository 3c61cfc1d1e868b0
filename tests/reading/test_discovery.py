"""Which files are taken, and what their runs are called."""

import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import scoresheet
from scoresheet import Refusal
from scoresheet.pipeline.config_loader import make_config
from scoresheet.reading import naming
from scoresheet.reading.discovery import discover

RUN = "y_true,y_pred\n1,1\n0,1\n0,0\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lay_out(*runs, **others):
    for path, content in (dict.fromkeys(runs, RUN) | others).items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(content)


def find(*inputs, **config):
    return discover(make_config({"inputs": list(inputs), **config}))


def names(*inputs, **config):
    return [file.name for file in find(*inputs, **config).files]


def test_the_default_folder():
    lay_out(
        *("results/a_results.csv", "results/B_RESULTS.CSV", "results/forgotten.csv"),
        *("results/sub/c_results.csv", "results/._a_results.csv", "results/~$a_results.csv"),
        *("results/d_results.csv", "results/d_Results.csv", "results/out/x_results.csv"),
    )
    pd.DataFrame({"name": ["A"], "pay": [1]}).to_excel("results/salaries.xlsx")
    found = find(reports="results/out")
    assert [file.name for file in found.files] == ["B", "a"]
    assert list(found.skipped) == ["forgotten.csv", "sub/c_results.csv"]
    assert found.unrelated == ["salaries.xlsx"]
    assert "would be the same run" in found.refused["d_Results.csv"]
    with pytest.raises(Refusal, match="no readable folder"):
        find(results="absent")


def test_an_unrelated_name_stays_out_of_the_findings():
    lay_out("results/a_results.csv", **{"results/salaries.csv": "name,pay\nA,1\n"})
    for inputs in (None, "results"):
        assert "salaries" not in scoresheet.evaluate(inputs).findings.to_csv()


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("x/a_results.csv y/b.tsv y/c.csv.gz", "a b c"),
        ("out/svm/eval/preds.csv out/rf/eval/preds.csv", "rf svm"),
        ("m/svm/s1.csv m/svm/s2.csv m/rf/s1.csv m/rf/s3.csv", "rf_s1 rf_s3 svm_s1 svm_s2"),
        ("x/p.csv x/best/p.csv", "best p"),
        ("a.csv a.tsv", "a.csv a.tsv"),
        ("a/b/p.csv b/a/p.csv", "p.csv p.csv-2"),
        (".hidden.csv", "_hidden"),
    ],
)
def test_a_name_has_as_much_of_the_path_as_tells_it_apart(paths, expected):
    assert names(*paths.split()) == expected.split()


PARTS = st.sampled_from(["a", "b", "a_b", "a-2", ".a", "_a", "é" * 120, "a.csv"])


@given(st.sets(st.tuples(st.lists(PARTS, min_size=1, max_size=3).map("/".join), PARTS), max_size=8))
def test_names_are_unique_folder_names_whatever_runs_a_file_holds(paths):
    files = find(*(f"{folder}/{stem}.csv" for folder, stem in paths or [("a", "a")])).files
    assert len(files) == max(len(paths), 1)
    runs = [file.name for file in files]
    runs += [naming.folder_name(file.prefix + each) for file in files[1:] for each in ("b", "a_b")]
    assert len(set(runs)) == len(runs)
    assert all(len(run.encode()) <= 255 and "/" not in run and run[0] != "." for run in runs)


def test_globs_patterns_and_exclude():
    lay_out(*(f"m/{d}/{s}/seed={n}/p.csv" for d in "xy" for s in ("svm", "rf") for n in (1, 2)))
    assert len(names("m/**/*.csv")) == len(names("m/*")) == len(names("m", "m/x", "./m/**")) == 8
    assert names("m/x/*/seed=[2]/p.csv") == ["rf", "svm"]
    found = find("m/{dataset}/{system}/seed={seed}/*.csv", "n/*.csv", exclude=["*rf*", "y_*"])
    assert {file.name: file.declared for file in found.files} == {
        f"x_svm_seed={n}": {"dataset": "x", "system": "svm", "seed": n} for n in "12"
    }
    assert found.unused == ["inputs: 'n/*.csv' has no result file."]
    with pytest.raises(Refusal, match=r"\{model\} is not known"):
        find("m/{model}/*.csv")
    with pytest.raises(Refusal, match=r"limits\.runs"):
        find("m", limits={"runs": 7})


def test_a_path_that_is_there_is_no_pattern():
    lay_out("a[1].csv", "a1.csv", "{x}.csv")
    assert names("a[1].csv", "{x}.csv", "later[2].csv") == ["a[1]", "later[2]", "{x}"]


def test_a_pattern_in_one_normal_form_finds_a_name_in_the_other():
    lay_out(unicodedata.normalize("NFD", "r/café_1.csv"), "r/tea_1.csv")
    assert len(names("r/café*.csv")) == len(names("r/café_{seed}.csv")) == 1
    assert names("r", exclude=["café*"]) == ["tea_1"]


def test_what_training_leaves_beside_the_predictions_is_not_refused():
    by_products = {
        ".hydra/config.json": '{"label": "y", "prediction": "p"}',
        "checkpoint-5/trainer_state.json": '{"epoch": 1, "log_history": []}',
        "all_results.json": '{"eval_accuracy": 0.5}',
        "vocab.txt": "[PAD]\nlabel\nthe\n",
        "metrics.csv": "epoch,loss,val_acc\n1,0.3,0.9\n",
        "cv_results.csv": "params,mean_test_score\nx,0.9\n",
        "predict_results.txt": "index\tprediction\n0\t1\n",
        "train.csv": "text,label\na,1\n",
    }
    lay_out("out/0/test.csv", "out/1/test.csv", **{f"out/0/{n}": c for n, c in by_products.items()})
    evaluation = scoresheet.evaluate("out", reports="out/reports")
    assert (list(evaluation.cards), evaluation.errors) == (["0", "1"], [])
    assert "out/0/predict_results.txt" in find("out").skipped
    lay_out("out/reports/runs/0/errors.csv", "out/old/.scoresheet/state", "out/old/errors.csv")
    assert names("out", reports="out/reports") == names("out/[01r]*/test.csv") == ["0", "1"]


def test_what_a_crashed_run_leaves_is_refused():
    lay_out("out/a/test.csv", **{"out/b/test.csv": "y_true,y_pr", "out/c.csv": ""})
    with pytest.warns(UserWarning, match="Refused"):
        evaluation = scoresheet.evaluate("out")
    assert list(evaluation.findings.kind).count("refused") == 2


def test_a_folder_of_unusual_files_is_told_what_to_add():
    lay_out(**{"out/a.csv": "label,guess\n1,1\n0,0\n"})
    with pytest.raises(Refusal, match="--result guess"):
        scoresheet.evaluate("out")


def test_parquet_files_and_workbooks_in_a_folder_are_told_by_their_columns():
    Path("out").mkdir()
    for name, columns in (("a", ["y_true", "y_pred"]), ("train", ["x", "z"])):
        pd.DataFrame([[1, 1]], columns=columns).to_parquet(f"out/{name}.parquet")
        pd.DataFrame([[1, 1]], columns=columns).to_excel(f"out/{name}2.xlsx")
    assert names("out") == ["a", "a2"]


def test_the_gold_file_is_no_run():
    lay_out(**dict.fromkeys(["out/svm.txt", "out/gold.txt", "results/gold_results.csv"], "1\n0\n"))
    assert names("out", gold="out/gold.txt") == names("out/*", gold="./out/gold.txt") == ["svm"]
    assert names(gold="results/gold_results.csv") == []


def test_a_name_that_is_not_utf_8_is_refused():
    lay_out(os.fsdecode(b"results/caf\xe9_results.csv"), "results/a_results.csv")
    assert list(find().refused) == list(find("results").refused) == ["caf\ufffd_results.csv"]


def test_discovery_imports_nothing_heavy():
    lay_out("out/a.csv")
    code = (
        "import sys; from scoresheet.reading.discovery import discover, Config;"
        "found = discover(Config(inputs=('out',)));"
        "print(len(found.files), {'numpy', 'pyarrow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 set()\n"
