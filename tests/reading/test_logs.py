"""Logs that the real harnesses wrote (see logs/write_logs.py), against their own figures."""

import gzip
import json
import shutil
import zipfile

import pytest

import scoresheet
from scoresheet import Refusal
from scoresheet.reading.formats import is_log, log_name
from support import ROOT, read_csv
from test_delimited import read_sheet
from test_formats import lines, texts, zipped

INSPECT = ROOT / "tests/logs/inspect"
LM_EVAL = ROOT / "tests/logs/lm_eval"


def only(folder, pattern="*"):
    [path] = folder.rglob(pattern)
    return path


def members(path):
    """The contents of a `.eval` file, whose members are packed by Zstandard."""
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def inspect_figures(path):
    log = json.loads(members(path)["header.json"] if path.suffix == ".eval" else path.read_bytes())
    return {
        ".".join(dict.fromkeys([score["scorer"], score["name"]])): metric["value"]
        for score in log["results"]["scores"]
        for name, metric in score["metrics"].items()
        if name in ("accuracy", "mean")
    }


def lm_eval_figures(folder):
    return json.loads(only(folder, "results_*").read_text())["results"]


def accuracies(inputs, **config):
    return {run: card.accuracy for run, card in scoresheet.evaluate(inputs, **config).cards.items()}


def notes(path):
    return " ".join(scoresheet.score(path).source.notes)


@pytest.fixture
def filters(tmp_path):
    """A copy of a log with two filters, and its records."""
    shutil.copytree(LM_EVAL / "filters", tmp_path / "logs")
    path = only(tmp_path / "logs", "samples_*")
    return path, list(map(json.loads, path.read_text().splitlines()))


def test_a_folder_of_lm_eval_gives_each_model_on_each_task():
    evaluation = scoresheet.evaluate(LM_EVAL / "models")
    table = evaluation.comparison
    ours = dict(zip(zip(table.system, table.dataset, strict=True), table.accuracy, strict=True))
    assert ours == pytest.approx(
        {
            (f"org/{model}", task): figures["acc,none"]
            for model in ("small", "large")
            for task, figures in lm_eval_figures(LM_EVAL / f"models/org__{model}").items()
        }
    )
    assert (len(ours), len(evaluation.pairwise), evaluation.errors) == (4, 2, [])


def test_config_chooses_another_metric():
    folder = LM_EVAL / "models/org__large"
    path, theirs = only(folder, "samples_pick*"), lm_eval_figures(folder)["pick"]
    assert theirs["acc_norm,none"] != theirs["acc,none"]
    card = scoresheet.score(path, columns={"grade": "acc_norm"})
    assert card.accuracy == pytest.approx(theirs["acc_norm,none"])
    assert "can name 'acc_norm'" in notes(path)
    assert "no grades from 0 to 1 to average: 'f1'" in notes(path)


def test_the_likeliest_choice_is_shown_as_the_answer():
    cells = texts(read_sheet(only(LM_EVAL / "models/org__small", "samples_pick*")))
    right = [a.split(":")[0] == t for a, t in zip(cells["answer"], cells["target"], strict=True)]
    assert right == [grade == "1" for grade in cells["acc"]]
    assert cells["text"][1] == "What is 1 plus 4?"


def test_two_filters_are_two_runs_of_two_systems():
    theirs = lm_eval_figures(LM_EVAL / "filters")["sums"]
    assert (theirs["exact_match,strict"], theirs["exact_match,flexible"]) == (0.75, 0.9)
    table = scoresheet.evaluate(LM_EVAL / "filters").comparison
    assert list(table.accuracy) == pytest.approx([0.9, 0.75])
    assert [run.rpartition("_")[2] for run in table.run] == ["flexible", "strict"]
    assert (list(table.n), table.system.nunique()) == ([20, 20], 2)


def test_a_log_that_does_not_name_its_filters_still_gives_two_runs(filters):
    path, records = filters
    older = [{k: v for k, v in r.items() if k not in ("filter", "metrics")} for r in records]
    path.write_bytes(lines(older))
    assert accuracies(path) == accuracies(LM_EVAL / "filters")


def test_an_older_log_is_one_array_with_lists_for_arguments(tmp_path):
    folder = LM_EVAL / "models/org__small"
    newer = only(folder, "samples_pick*")
    records = list(map(json.loads, newer.read_text().splitlines()))
    for record in records:
        record["arguments"] = [list(each.values()) for each in record["arguments"].values()]
    (tmp_path / "pick.jsonl").write_text(json.dumps(records, indent=2))
    theirs = lm_eval_figures(folder)["pick"]["acc,none"]
    assert scoresheet.score(tmp_path / "pick.jsonl").accuracy == pytest.approx(theirs)
    assert (
        texts(read_sheet(tmp_path / "pick.jsonl"))["answer"] == texts(read_sheet(newer))["answer"]
    )


def test_a_log_that_was_renamed_and_packed_is_known_by_its_content(filters, tmp_path):
    path = tmp_path / "mine.jsonl.gz"
    path.write_bytes(gzip.compress(lines(filters[1][:20])))
    assert scoresheet.score(path).accuracy == 0.75
    assert "may be cut off unseen" in notes(path)


def test_without_its_results_file_the_folder_names_the_model(filters):
    path, records = filters
    only(path.parent, "results_*").unlink()
    path.write_bytes(lines(records[:20]))
    assert list(scoresheet.evaluate(path).comparison.system) == ["org/small"]
    path.write_bytes(lines(records[:39]))
    with pytest.raises(Refusal, match="19 of the 20 samples"):
        scoresheet.evaluate(path)


@pytest.mark.parametrize(("kept", "cause"), [(1, "1 of"), (20, "0 of"), (39, "19 of")])
def test_a_log_of_lm_eval_that_is_cut_off_between_lines_is_refused(filters, kept, cause):
    path, records = filters
    path.write_bytes(lines(records[:kept]))
    with pytest.raises(Refusal, match=f"has {cause} the 20 samples .* cut off"):
        scoresheet.evaluate(path)


def test_grades_whose_mean_is_not_the_harnesss_figure_are_refused(filters):
    path, records = filters
    path.write_bytes(lines(record | {"exact_match": 1} for record in records))
    with pytest.raises(Refusal, match="not the mean of these samples"):
        scoresheet.evaluate(path)


def test_a_limit_is_noted():
    assert "ran 5 of the task's 20 items" in notes(only(LM_EVAL / "limited", "samples_*"))


def test_a_folder_of_inspect_gives_each_model(tmp_path):
    evaluation = scoresheet.evaluate(INSPECT / "models", slices=["metadata.size"])
    table = evaluation.comparison
    theirs = [inspect_figures(path)["match"] for path in (INSPECT / "models").iterdir()]
    assert list(table.accuracy) == pytest.approx(sorted(theirs, reverse=True))
    assert list(table.system) == ["mockllm/large", "mockllm/small"]
    assert (list(table.dataset), len(evaluation.pairwise)) == (["sums", "sums"], 1)
    evaluation.write(tmp_path)
    errors = read_csv(tmp_path / "runs/mockllm__small_sums/errors.csv")
    assert len(errors) == round(20 * (1 - min(theirs)))
    assert all(row["text"].startswith("What is") and row["output"] for row in errors)


def test_five_epochs_of_twenty_items_are_twenty_units():
    path = only(INSPECT / "epochs")
    card = scoresheet.score(path)
    assert (card.n, card.units) == (100, 20)
    assert card.accuracy == pytest.approx(inspect_figures(path)["match"])


@pytest.mark.parametrize("folder", ["scorers", "json"])
def test_each_scorer_with_grades_is_a_run(folder):
    path = only(INSPECT / folder)
    theirs = {name: value for name, value in inspect_figures(path).items() if name != "length"}
    assert {"partial", "rubric.polite"} < set(theirs)
    ours = accuracies(path, missing="drop")
    assert {run.rpartition("_")[2]: value for run, value in ours.items()} == pytest.approx(theirs)


def test_letters_are_full_half_and_no_credit(tmp_path):
    log = json.loads(only(INSPECT / "json").read_text())
    for sample, letter in zip(log["samples"], "CPIN", strict=True):
        sample["scores"] = {"letters": {"value": letter}}
    (tmp_path / "mine.json").write_text(json.dumps(log))
    assert texts(read_sheet(tmp_path / "mine.json"))["grade"] == ["1", "0.5", "0", "0"]


def test_failed_samples_are_missing():
    path = only(INSPECT / "failed")
    card, theirs = scoresheet.score(path), inspect_figures(path)["match"]
    assert (card.n, card.missing) == (8, 2)
    assert card.accuracy == pytest.approx(theirs * 6 / 8)
    assert scoresheet.score(path, missing="drop").accuracy == pytest.approx(theirs)


def test_another_reducers_figure_is_noted():
    path = only(INSPECT / "reducer")
    assert f"reports {inspect_figures(path)['match']:.3f} with the reducer 'max'" in notes(path)


def test_samples_that_were_numbered_after_a_shuffle_are_known_by_their_text():
    assert read_sheet(only(INSPECT / "shuffled")).columns.id is None
    assert read_sheet(only(INSPECT / "failed")).columns.id == "id"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (only(INSPECT / "crashed"), "ended in an error.*eval-retry"),
        (only(INSPECT / "lengths"), "no grades from 0 to 1.*'length'"),
        (only(LM_EVAL / "perplexity", "samples_*"), "no grades from 0 to 1.*'word_perplexity'"),
    ],
)
def test_a_log_with_no_whole_set_of_grades_is_refused(path, cause):
    with pytest.raises(Refusal, match=cause):
        scoresheet.evaluate(path.parent)


@pytest.mark.parametrize(
    ("absent", "cause"),
    [("header.json", "has not finished"), ("samples/2_", "only 7 of"), ("samples/", "no samples")],
)
def test_an_archive_that_lacks_members_is_refused(tmp_path, absent, cause):
    whole, path = members(only(INSPECT / "failed")), tmp_path / "a.eval"
    path.write_bytes(zipped(whole))
    assert scoresheet.score(path).n == 8
    path.write_bytes(zipped({n: data for n, data in whole.items() if not n.startswith(absent)}))
    with pytest.raises(Refusal, match=cause):
        scoresheet.score(path)


@pytest.mark.parametrize("folder", ["failed", "json"])
def test_a_log_of_inspect_that_is_cut_off_or_too_large_is_refused(tmp_path, folder):
    whole = only(INSPECT / folder)
    with pytest.raises(Refusal, match=r"limits\.file_mb"):
        scoresheet.score(whole, limits={"file_mb": 0.03})
    (tmp_path / whole.name).write_bytes(whole.read_bytes()[:-100])
    with pytest.raises(Refusal, match="cut off"):
        scoresheet.score(tmp_path / whole.name)


def test_logs_are_known_and_named_before_they_are_read(tmp_path):
    samples, results = (only(LM_EVAL / "limited", f"{kind}_*") for kind in ("samples", "results"))
    paths = [samples, only(INSPECT / "json"), only(INSPECT / "crashed"), tmp_path / "absent.eval"]
    assert list(map(is_log, [*paths, results, tmp_path / "a.json"])) == [*[True] * 4, False, None]
    assert list(map(log_name, paths)) == ["org__small_guess", *["mockllm__small_sums"] * 2, None]


def test_the_logs_name_no_folder_or_host():
    for path in [*INSPECT.rglob("*.*"), *LM_EVAL.rglob("*.*")]:
        data = b"".join(members(path).values()) if path.suffix == ".eval" else path.read_bytes()
        assert not any(
            word in data for word in (b"/tmp", b"/home", b"tests/logs", b"site-packages", b"://")
        ), path


def test_a_change_to_the_results_file_alone_is_seen(project):
    folder = next(path.parent for path in sorted(LM_EVAL.rglob("results_*")))
    copy = shutil.copytree(folder, project.folder / "logs")
    project.configure(inputs=["logs"]).snakemake()
    assert "cut off unseen" not in " ".join(project.findings("reading"))
    only(copy, "results_*").unlink()
    project.snakemake()
    assert "cut off unseen" in " ".join(project.findings("reading"))


def test_logs_with_one_epoch_and_five_differ_as_inspects_own_figures_do():
    logs = only(INSPECT / "models", "*3BJE*"), only(INSPECT / "epochs")
    (once,), (five,) = (inspect_figures(log).values() for log in logs)
    evaluation = scoresheet.evaluate(logs)
    assert sorted(evaluation.comparison.n) == [20, 100]
    assert evaluation.pairwise.difference.item() == pytest.approx(abs(once - five))
