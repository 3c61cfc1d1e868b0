"""The workflow as Snakemake's users meet it: targets, its own flags, config, a module, a wheel."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scoresheet.pipeline import publishing
from support import ROOT, SCORESHEET, SNAKEMAKE, Project, made_up_run, need, wait_for

NAMES = ["1", "01", "NA", "gpt 4o (copy)", "lr=0.1,b=2", "a{b}", "模型", "a", "a_results", "<x>"]
RULES = ["read_results", "score", "error_cases", "plot", "compare", "tables", "report", "publish"]
RIGHT, HALF, WRONG = (f"label,result\n0,{a}\n1,{b}\n" for a, b in
    (("LF", "Valid"), ("Valid", "Valid"), ("Valid", "LF")))  # fmt: skip

READER = """
rule all:
    input: "accuracy.txt"

module scoresheet:
    snakefile: {snakefile!r}
    config: config

use rule * from scoresheet as scoresheet_*

rule accuracy:
    input: "reports/runs/a/metrics.json"
    output: "accuracy.txt"
    run:
        import json
        with open(input[0]) as scores, open(output[0], "w") as file:
            print(json.load(scores)["accuracy"], file=file)
"""

EXPERIMENTS = """
rule all:
    input: "eval/reports/report.html"

module scoresheet:
    snakefile: {snakefile!r}
    prefix: "eval"
    config: {{"inputs": expand("out/{{model}}_results.csv", model=os.listdir("models"))}}

use rule * from scoresheet as scoresheet_*

use rule compare from scoresheet as scoresheet_compare with:
    threads: 1

rule experiment:
    input: "models/{{model}}"
    output: temp("out/{{model}}_results.csv")
    shell: "echo {{input}} >> ran; until [ -e go ]; do sleep 0.1; done; cp {{input}} {{output}}"

rule other:
    output: touch("other.txt")
"""


def lay_traps(project):
    """Modules that Python's own would lose to, if the working folder were on the path."""
    for name in ("statistics", "tokenize", "numpy"):
        (project.folder / f"{name}.py").write_text("open('sprung', 'w')\nraise SystemExit(9)\n")


def everything_in(folder):
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


def as_module(project, template):
    snakefile = template.format(snakefile=str(ROOT / "workflow/Snakefile"))
    (project.folder / "Snakefile").write_text(snakefile)
    return lambda *flags: project.start([*SNAKEMAKE, "--force-use-threads", *flags])


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """A folder of awkward names, evaluated by `scoresheet run`."""
    project = Project(tmp_path_factory.mktemp("done"))
    for seed, name in enumerate(NAMES):
        project.add(name, made_up_run(seed))
    (project.results / "sub").mkdir()
    for file in ("x_results.CSV", "._x_results.csv", "x_results_new.csv", "sub/y_results.csv"):
        (project.results / file).write_text(made_up_run(0))
    (project.results / "salaries.csv").write_text("name,pay\nA,1\n")
    os.utime(project.results / "a_results.csv", (2**32, 2**32))
    lay_traps(project)
    project.before = everything_in(project.results)
    project.config = {"seed": 3, "columns": {"id": None}, "intervals": {"draws": 500}}
    project.flags = ["--config", "seed=3", "columns={id: null}", "intervals={draws: 500}"]
    project.outcome = project.finish(project.start([SCORESHEET, "run", *project.flags]))
    assert not (project.folder / "sprung").exists()
    assert project.outcome.returncode == 0, project.outcome.stderr
    for trap in project.folder.glob("*.py"):
        trap.unlink()
    return project


def test_the_outputs_are_those_of_plain_python(done):
    assert done.outputs() == done.clean_outputs()
    assert done.before == everything_in(done.results)


def test_names_of_runs_and_files(done):
    assert sorted(row["run"] for row in done.table("comparison.csv")) == sorted([*NAMES, "x"])
    assert [done.metrics(name)["run"] for name in NAMES] == NAMES
    assert done.findings("skipped") == [
        "x_results_new.csv was not scored: its name does not end in _results.csv.",
        "sub/y_results.csv was not scored: it is in a sub-folder.",
    ]


def test_the_terminal_counts_files_and_alone_names_unrelated_ones(done):
    assert "Scoresheet: 11 files; reading " in done.outcome.stderr
    assert "steps" not in done.outcome.stderr
    assert "salaries.csv" in done.outcome.stderr
    files = (path for path in done.reports.rglob("*") if path.is_file())
    assert not any(b"salaries" in path.read_bytes() for path in files)


def test_a_dry_run_names_the_changed_file_and_leaves_locked_reports_alone(done, tmp_path):
    copy = Project(shutil.copytree(done.folder, tmp_path / "copy"))
    copy.add("NA", made_up_run(77))
    with publishing.locked(copy.reports):
        before = everything_in(copy.reports)
        dry_run = copy.succeed("--dry-run", *done.flags)
        graph = copy.succeed("--rulegraph", *done.flags).stdout
        assert everything_in(copy.reports) == before
    assert "11 files; reading results/NA_results.csv." in dry_run.stderr
    assert "results/NA_results.csv" in dry_run.stdout
    for rule in RULES:
        assert f"rule {rule}:" in dry_run.stdout
        assert f'label = "{rule}"' in graph


@pytest.mark.parametrize(
    ("flag", "said"),
    [("--lint", "good condition"), ("--list-rules", "error_cases"), ("--dry-run", "rule score:")],
)
def test_looking_at_the_workflow_needs_no_writable_reports(project, flag, said):
    project.add("a", RIGHT)
    project.reports.mkdir()
    script = 'mount -t tmpfs -o ro tmpfs reports && exec "$@"'
    read_only = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    need(project.finish(project.start([*read_only, "true"])).returncode == 0, "mount namespaces")
    outcome = project.finish(project.start([*read_only, *project.command(flag)]))
    assert outcome.returncode == 0, outcome.stderr
    assert said in outcome.stdout + outcome.stderr


def test_snakemakes_own_report(done):
    outcome = done.succeed("--report", "provenance.html", *done.flags)
    assert "Missing metadata" not in outcome.stderr
    assert "error_cases" in (done.folder / "provenance.html").read_text()


def test_no_inputs_have_changed_after_a_clean_run(done):
    assert done.succeed("--list-changes", "input", *done.flags).stdout == ""


@pytest.mark.xfail(strict=True, reason="Snakemake 9.27 lists every output of any workflow")
def test_no_params_have_changed_after_a_clean_run(done):
    assert done.succeed("--list-changes", "params", *done.flags).stdout == ""


def test_a_runs_file_is_a_target_in_a_current_folder(done):
    before = done.outputs()
    done.succeed("reports/runs/lr=0.1,b=2/metrics.json", "reports/comparison.csv", *done.flags)
    assert done.outputs() == before


def test_a_users_rule_that_reads_a_runs_file_follows_the_result_file(project):
    start, answer = as_module(project, READER), project.folder / "accuracy.txt"
    path = project.add("a", RIGHT)
    first = project.finish(start())
    assert answer.read_text() == "1.0\n", first.stderr
    assert "Warning" not in first.stderr
    assert "Nothing to be done" in project.finish(start()).stderr

    # Neither the file's time nor Snakemake's records tell of this change.
    path.write_text(WRONG)
    os.utime(path, (1, 1))
    shutil.rmtree(project.folder / ".snakemake")
    project.finish(start())
    assert answer.read_text() == "0.0\n"


def test_as_a_module_that_experiments_feed(project):
    project.configure(learning_rate=0.1)
    start, ran = as_module(project, EXPERIMENTS), project.folder / "ran"
    project.reports = project.folder / "eval/reports"
    (models := project.folder / "models").mkdir()
    for name in ("small", "tiny"):
        (models / name).write_text(HALF)

    first = start()
    try:
        wait_for(lambda: ran.exists() or first.poll() is not None)
        other, same = project.finish(start("--", "other")), project.finish(start())
    finally:
        (project.folder / "go").touch()
    assert project.finish(first).returncode == other.returncode == 0, other.stderr
    assert "another run is writing" in same.stderr
    assert project.metrics("small")["accuracy"] == 0.5
    assert not list(project.folder.glob("out/*"))
    assert "Nothing to be done" in project.finish(start()).stderr

    before = project.times()
    (models / "large").write_text(RIGHT)
    outcome = project.finish(start("--", "scoresheet_all"))
    assert "Report: eval/reports/report.html" in outcome.stdout, outcome.stderr
    assert project.metrics("large")["accuracy"] == 1
    assert project.times()["runs/small/metrics.json"] == before["runs/small/metrics.json"]
    assert sorted(ran.read_text().split()) == ["models/large", "models/small", "models/tiny"]

    (models / "small").write_text(WRONG)
    project.finish(start())
    assert project.metrics("small")["accuracy"] == 0
    assert ran.read_text().split()[3:] == ["models/small"]


def test_without_the_profile_each_job_is_a_process_and_the_outputs_are_the_same(project):
    project.add("a", made_up_run(0))
    lay_traps(project)
    shutil.copytree(ROOT / "config", project.folder / "config")
    snakemake = [Path(sys.executable).with_name("snakemake"), "--cores", "2"]
    outcome = project.finish(project.start([*snakemake, "-s", ROOT / "workflow/Snakefile"]))
    assert outcome.returncode == 0, outcome.stderr
    assert not (project.folder / "sprung").exists()
    assert project.outputs() == project.clean_outputs()


def test_a_failed_gate_writes_the_report_and_fails_whatever_the_target(project):
    project.add("a", made_up_run(0))
    (project.folder / "config").mkdir()
    (project.folder / "config/config.yml").write_text("gate: [{minimum: 0.99}]\n")
    for _ in range(2):
        outcome = project.snakemake("reports/report.html")
        assert outcome.returncode == 1
        assert "0.99" in outcome.stderr.splitlines()[-1]
        assert "Traceback" not in outcome.stderr
    assert "0.99" in project.findings("gate")[0]
    assert (project.reports / "report.html").exists()


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("config/config.yaml", "gate: [{minimum: 1}]\ngate: []\n", "twice, in line 2 and line 1"),
        ("other.yaml", "gate: [{minimum: 1, minimum: 0}]\n", "'minimum' is given twice"),
        ("config/config.yaml", "mising: drop\n", "unknown key 'mising'. Did you mean 'missing'?"),
    ],
)
def test_bad_config_is_refused_at_once(project, file, text, message):
    project.add("a", RIGHT)
    (project.configure().folder / file).write_text(text)
    outcome = project.snakemake(*["--configfile", file] * (file == "other.yaml"))
    assert outcome.returncode == 1
    assert message in outcome.stderr.splitlines()[-1]
    assert not project.reports.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", "--config", "results=."], "No file in '.' matches *_results.csv."),
        (["run", "--config", "results=reslts"], "reslts to look for *_results.csv"),
        (["run", "--config", "reports=results/"], "among the result files"),
        (["evaluate", "typo.csv"], "There is no file typo.csv."),
        (["evaluate", "results/x_results_new.csv"], "holds the reports on other files"),
    ],
)
def test_a_slip_of_the_hand_is_refused_before_anything_is_touched(done, words, message):
    before = everything_in(done.reports), everything_in(done.results)
    outcome = done.finish(done.start([SCORESHEET, *words]))
    assert outcome.returncode == 1
    assert message in outcome.stderr
    assert "Traceback" not in outcome.stderr
    assert (everything_in(done.reports), everything_in(done.results)) == before


def test_a_reader_of_the_output_may_leave_early(done):
    with done.start(done.command(*done.flags)) as process:
        process.stdout.close()
        said = process.stderr.read()
    assert "nothing has changed" in said
    assert "Error" not in said
    assert process.returncode == 0


def test_from_a_wheel_outside_the_checkout(project, tmp_path):
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, ROOT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    project.add("a", made_up_run(0))
    environment = os.environ | {"PYTHONPATH": str(site)}
    outcome = project.finish(project.start([site / "bin/scoresheet", "run"], environment))
    assert outcome.returncode == 0, outcome.stderr
    assert str(site / "scoresheet/bundled/profiles/default") in outcome.stderr
    assert project.outputs() == project.clean_outputs()
