"""After any changes, the outputs equal those of a clean run, and only what is due is redone."""

import io
import os
import random
import shutil
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoresheet.core.model import Run
from scoresheet.pipeline import plan
from scoresheet.pipeline.config_loader import make_config
from scoresheet.pipeline.publishing import digest_of, locked
from scoresheet.pipeline.store import HASHED_UP_TO, Receipt, Store, read_record, write_record
from scoresheet.reading.discovery import discover, single
from scoresheet.reading.runs import read_runs
from support import ROOT, SNAKEMAKE, made_up_run

PER_RUN = {"read", "score", "score_outputs", "error_outputs", "plot_outputs"}
CONFIGS = [
    {"missing": "drop"},
    {"seed": 5, "figures": ["svg"]},
    {"ranking": {"metric": "accuracy"}, "classes": {"positive": "bad"}},
    {"columns": {"text": None}, "datasets": {"rename": {"a": "first"}}},
    {"overrides": [{"runs": "b", "system": "Bee", "columns": {"type": []}}]},
]


@pytest.fixture
def three(project):
    project.add("a", made_up_run(1))
    project.add("b", made_up_run(2))
    project.add("c", made_up_run(3, dataset=1))
    return project


def replace_as_rsync_would(path, content):
    """New content, with a time from before the old."""
    before = path.stat().st_mtime - 1000
    path.write_text(content, newline="")
    os.utime(path, (before, before))


def rewritten(project, before):
    return {name for name, time in project.times().items() if before.get(name) != time}


def tasks_done(project):
    """The step and subject of each task that the last call did."""
    logs = project.reports.glob(".scoresheet/logs/*.log")
    return {line.partition(" ")[::2] for log in logs for line in log.read_text().splitlines()}


def change(project, rng):
    victim = rng.choice(sorted(project.results.iterdir()))
    content = made_up_run(rng.randrange(3), dataset=rng.randrange(2), items=12)
    match rng.choice(["add", "replace", "rename", "break", "configure", "configure", "remove"]):
        case "add":
            project.add(rng.choice("abcd"), content)
        case "replace":
            replace_as_rsync_would(victim, content)
        case "rename":
            victim.rename(project.results / f"{rng.choice('abcd')}_results.csv")
        case "break":
            replace_as_rsync_would(victim, 'label,result\n0,"LF')
        case "configure":
            project.configure(**rng.choice(CONFIGS))
        case "remove":
            (project.reports / rng.choice(sorted(project.times()))).unlink()


def test_random_changes(three):
    rng = random.Random(int(os.environ.get("SCORESHEET_SEED", "11")))
    for step in range(3):
        three.snakemake()
        assert three.outputs() == three.clean_outputs()
        for _ in range(4):
            change(three, rng)
        if step == 1:
            shutil.rmtree(three.folder / ".snakemake")


def test_only_what_depends_on_a_change_is_done(three):
    three.succeed("reports/runs/a/metrics.json")
    assert three.outputs() == three.clean_outputs()
    before, stored = three.times(), len(list(three.reports.glob(".scoresheet/*/*")))

    # A deleted or edited output is restored from the store, which the edit has not reached.
    (three.results / "a_results.csv").touch()
    (three.reports / "runs/a/metrics.png").unlink()
    with (three.reports / "runs/b/false_positives.csv").open("a") as file:
        file.write("my notes\n")
    said = three.succeed().stderr
    assert "reports/runs/b/false_positives.csv has been edited" in said
    assert "my notes" in (three.reports / "set-aside/runs/b/false_positives.csv").read_text()
    shutil.rmtree(three.reports / "set-aside")
    assert rewritten(three, before) == {"runs/a/metrics.png", "runs/b/false_positives.csv"}
    assert three.outputs() == three.clean_outputs()
    assert tasks_done(three) == set()

    before = three.times()
    replace_as_rsync_would(three.results / "c_results.csv", made_up_run(4, dataset=1))
    three.succeed("reports/report.html")
    assert {task for task in tasks_done(three) if task[1]} == {
        (step, "c") for step in (*PER_RUN, "compare", "dataset_outputs")
    }
    assert {"report.html", "runs/c/metrics.json"} <= rewritten(three, before)
    assert not {name for name in rewritten(three, before) if "/" in name and "/c/" not in name}
    assert len(list(three.reports.glob(".scoresheet/*/*"))) <= stored + 2

    before = three.times()
    three.succeed("--forcerun", "error_cases")
    assert tasks_done(three) == {("error_outputs", run) for run in "abc"}
    assert rewritten(three, before) == set()

    three.configure(seed=1).succeed()
    steps = {step for step, _ in tasks_done(three)}
    assert steps & PER_RUN == {"score", "score_outputs", "plot_outputs"}
    assert three.outputs() == three.clean_outputs()


def test_a_change_to_any_one_setting_reaches_every_output(three):
    """Each setting is changed alone, so that no other can cause a job to be redone."""
    settings = {"slices": ["half"], "missing": "wrong", "figures": ["svg"]}
    settings |= {"ranking": {"metric": "mcc"}, "page": {"items": False}, "exclude": ["b"]}
    header, *rows = made_up_run(1).splitlines()
    three.add("a", "\n".join([f"{header},half", *(f"{r},{n < 15}" for n, r in enumerate(rows))]))
    three.succeed()
    for key, value in settings.items():
        three.configure(**three.config, **{key: value}).succeed()
        assert three.outputs() == three.clean_outputs(), key


def test_forceall_mends_a_stored_file_that_was_damaged_in_place(three):
    three.succeed()
    published = three.reports / "runs/a/false_positives.csv"
    whole = published.read_bytes()
    stored = three.reports / ".scoresheet/store" / digest_of(published)
    stored.write_bytes(bytes(len(whole)))
    published.unlink()
    three.succeed("--forceall")
    assert published.read_bytes() == whole


def test_refused_and_deleted_runs_lose_their_outputs_even_with_no_state_folder(three):
    three.evaluate()
    (three.reports / "runs/c/mine.csv").write_text("mine")
    shutil.rmtree(three.reports / ".scoresheet")
    (three.results / "c_results.csv").unlink()
    three.add("b", "label,result\n0,LF\n,LF\n")
    for _ in range(2):
        outcome = three.snakemake()
        assert outcome.returncode == 1
        assert "b_results.csv: row 3" in outcome.stderr.splitlines()[-1]
    assert not (three.reports / "runs/b").exists()
    assert [path.name for path in (three.reports / "runs/c").iterdir()] == ["mine.csv"]
    assert (three.reports / "set-aside/runs/c/metrics.json").exists()
    assert {row["run"] for row in three.table("comparison.csv")} == {"a"}


def test_two_files_that_give_one_run_are_both_left_out(project):
    for name in ("x_a", "x+_a"):
        project.add(name, made_up_run(0, items=6))
    for name in ("x", "x+"):
        project.add(name, "id,model,label,result\n1,m,0,LF\n2,m,1,LF\n1,n,0,LF\n2,n,1,Valid\n")
    assert "would give the same run" in project.snakemake().stderr
    assert {path.name for path in project.reports.glob("runs/*")} == {"x_a", "x+_a"}
    assert project.outputs() == project.clean_outputs()


def test_changes_to_a_template_or_the_code(project):
    project.add("a", made_up_run(1))
    copy = project.folder / "checkout"
    for folder in ("workflow", "profiles"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "Snakefile", copy)

    def run_after_adding(name, text):
        with (copy / "workflow/scoresheet" / name).open("a") as source:
            source.write(text)
        before = project.times()
        outcome = project.finish(project.start([*SNAKEMAKE, "-s", copy / "Snakefile"]))
        assert outcome.returncode == 0, outcome.stderr
        return rewritten(project, before)

    run_after_adding("api/command.py", "")
    assert run_after_adding("rendering/report/templates/page.html", "Who wins") == {"report.html"}
    assert tasks_done(project) == {("report_outputs", "")}
    assert "Who wins" in (project.reports / "report.html").read_text()
    run_after_adding("rendering/outputs.py", "def error_outputs(run, missing):\n    return []\n")
    assert not (project.reports / "runs/a/false_positives.csv").exists()


def batches_of(**config):
    config = make_config(config)
    return plan.make_plan(config, dict.fromkeys(plan.STAGES, ""), discover(config), {}, []).batches


@pytest.mark.parametrize("hashed_up_to", [HASHED_UP_TO, 0], ids=["small", "large"])
@pytest.mark.parametrize("changed", ["results/a_results.csv", "gold.csv"])
def test_new_content_of_the_same_size_and_time(project, monkeypatch, hashed_up_to, changed):
    monkeypatch.setattr("scoresheet.pipeline.store.HASHED_UP_TO", hashed_up_to)
    monkeypatch.chdir(project.folder)
    project.add("a", "result\n0\n1\n")
    (project.folder / "gold.csv").write_text("labels\n0\n1\n")
    path, before = project.folder / changed, batches_of(gold="gold.csv").keys()
    assert batches_of(gold="gold.csv").keys() == before
    status = path.stat()
    path.write_text(path.read_text().replace("0\n1", "1\n0"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert batches_of(gold="gold.csv").keys() != before


def test_a_batch_is_named_by_how_its_files_are_read(project):
    project.add("a", made_up_run(0))
    usual = batches_of(results=project.results).keys()
    assert batches_of(results=project.results, positive=1).keys() != usual
    assert batches_of(results=project.results, seed=1).keys() == usual


def test_another_release_of_a_library_redoes_every_stage(monkeypatch):
    before, versions = plan.code_digests(), plan.versions() | {"numpy": "99"}
    monkeypatch.setattr(plan, "versions", lambda: versions)
    assert set(plan.code_digests().values()).isdisjoint(before.values())


@pytest.mark.parametrize(
    ("edited", "redone"),
    [
        ("rendering/report/elements.py", {"report"}),
        ("rendering/figures/paper.py", {"plot", "dataset_files", "tables", "report"}),
        ("rendering/tables/records.py", set(plan.STAGES) - {"read_results"}),
        ("stats/metrics.py", set(plan.STAGES)),
    ],
)
def test_an_edit_to_the_code_redoes_the_stages_that_use_it(tmp_path, monkeypatch, edited, redone):
    monkeypatch.setattr(plan, "PACKAGE", tmp_path)
    before = plan.code_digests()
    (tmp_path / edited).parent.mkdir(parents=True)
    (tmp_path / edited).write_text("edited")
    assert {stage for stage, key in plan.code_digests().items() if key != before[stage]} == redone


def test_a_receipt_does_not_count_once_a_file_that_it_lists_is_gone(tmp_path):
    store = Store(tmp_path)
    with locked(tmp_path):
        store.path("").mkdir()
        receipt = Receipt(files={"report.html": store.put(lambda file: file.write(b"page"))})
        store.save(receipt, store.path("abc"))
    assert store.find("abc") == receipt
    store.path(receipt.files["report.html"]).unlink()
    assert store.find("abc") is None


def test_a_new_file_disturbs_one_batch(project):
    for number in range(300):
        project.add(f"r{number}", "")
    before = batches_of(results=project.results)
    project.add("new", "")
    after = batches_of(results=project.results)
    assert len(before.keys() - after.keys()) == 1
    assert sum(map(len, after.values())) == 301
    assert max(map(len, after.values())) <= plan.BATCH_FILES


def test_a_run_comes_back_from_the_store_as_it_went_in(project, tmp_path_factory):
    config, file = make_config({}), tmp_path_factory.mktemp("store") / "record"
    (run,) = read_runs(single(project.add("a", made_up_run(0)), config), config.reading("a"))

    @given(st.integers(0, 5), st.integers(1, 3), st.booleans())
    def check(rows, columns, transposed):
        scores = np.random.default_rng(rows).random((rows, columns))
        scores = scores.T if transposed else scores
        with file.open("wb") as opened:
            write_record(replace(run, predictions=replace(run.predictions, scores=scores)), opened)
        back = read_record(file, Run)
        assert np.array_equal(back.predictions.scores, scores)
        assert np.array_equal(back.items.keys, run.items.keys)
        assert back.predictions.kind == run.predictions.kind
        assert back.predictions.truth.dtype == run.predictions.truth.dtype
        assert (back.source_rows.table, back.source) == (run.source_rows.table, run.source)

    check()


def test_a_stored_array_cannot_hold_objects(tmp_path):
    write_record([np.zeros(1)], record := io.BytesIO())
    (tmp_path / "forged").write_bytes(record.getvalue().replace(b"<f8", b"|O8"))
    with pytest.raises(msgspec.ValidationError, match="OBJECT"):
        read_record(tmp_path / "forged", list[np.ndarray])
