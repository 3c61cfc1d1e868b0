"""`scoresheet evaluate` and `scoresheet metrics`, with their flags."""

import ast
import os
import pty
import re
from threading import Thread

import pytest
from sklearn import metrics

from scoresheet.api.command import main
from scoresheet.pipeline import console
from scoresheet.rendering.outputs import output_pattern
from support import ROOT, SCORESHEET, as_csv

TRUTH = [1, 1, 1, 0, 0, 0, 0, 1]
ANSWERS = {"it's: {a}": [1, 0, 0, 0, 0, 0, 1, 1], '-b, "$x" \\': [1, 1, 1, 0, 0, 1, 1, 1]}


def test_evaluate_takes_values_as_typed_and_merges_them_over_the_config(project):
    ids = [f"item {number}" for number in range(len(TRUTH))]
    rows = zip(ids, *ANSWERS.values(), strict=True)
    (project.folder / "my answers.csv").write_text(as_csv([["007", *ANSWERS], *rows]))
    (project.folder / "gold.csv").write_text(
        as_csv([["007", "yes"], *zip(ids, TRUTH, strict=True)])
    )
    project.configure(positive=0, columns={"label": "yes", "result": "none", "score": None}, seed=2)
    (project.folder / "more.yaml").write_text("figures: [svg]\n")
    project.reports = project.folder / "it's out"
    command = [SCORESHEET, "evaluate", "my answers.csv", "--out", "it's out", "--gold", "gold.csv"]
    command += ["--id", "007", "--positive", "1", *(f"--result={name}" for name in ANSWERS)]
    outcome = project.finish(project.start([*command, "--configfile", "more.yaml", "-c2"]))
    assert outcome.returncode == 0, outcome.stderr

    table = project.table("comparison.csv")
    expected = sorted(metrics.f1_score(TRUTH, answers) for answers in ANSWERS.values())
    assert sorted(float(row["f1_score"]) for row in table) == pytest.approx(expected)
    assert len(list(project.reports.glob("runs/*/metrics.svg"))) == 2
    assert all("seed:2" in p.read_text() for p in project.reports.glob("runs/*/metrics.json"))


def test_every_kind_of_output_is_that_of_plain_python_and_can_be_a_target(project):
    examples = ROOT / "results/examples"
    inputs = [examples / "classes", examples / "probabilities"]
    inputs += [examples / "seeds/{dataset}/{system}_seed{seed}.csv"]
    project.configure(inputs=list(map(str, inputs)), tables={"main": {}})
    outcome = project.finish(project.start([SCORESHEET, "run"]))
    assert outcome.returncode == 0, outcome.stderr
    assert project.outputs() == project.clean_outputs()
    names = re.compile(output_pattern(["main"]))
    assert [name for name in project.times() if not names.fullmatch(name)] == []


def test_long_work_shows_a_bar_and_wipes_it(monkeypatch):
    screen, line = pty.openpty()
    with os.fdopen(line, "w") as terminal:
        monkeypatch.setattr("sys.stderr", terminal)
        monkeypatch.setattr(console, "PROGRESS_DELAY", 0)
        shown = console.Console()
        Thread(
            target=shown.show_progress, args=(lambda: (0.5, "8 files: 4 read"),), daemon=True
        ).start()
        assert os.read(screen, 100).endswith(b"[############............] 8 files: 4 read")
        shown.fail("Stopped.")
        monkeypatch.undo()
        seen = b""
        while not seen.endswith(b"\n"):
            seen += os.read(screen, 100)
    os.close(screen)
    assert seen.endswith(b"\r\x1b[KStopped.\r\n")


def test_metrics_merges_its_flags_over_the_folders_config(project, capsys, monkeypatch):
    answers = next(iter(ANSWERS.values()))
    path = project.add("a", as_csv([["x", "z"], *zip(TRUTH, answers, strict=True)]))
    monkeypatch.chdir(project.configure(columns={"label": "x", "result": "none"}).folder)
    assert main(["metrics", str(path), "--result", "z"]) == 1
    out, err = capsys.readouterr()
    assert (out, "--positive 1" in err) == ("", True)
    assert main(["metrics", str(path), "--result", "z", "--positive", "1"]) == 0
    scorers = (
        metrics.accuracy_score,
        metrics.precision_score,
        metrics.recall_score,
        metrics.f1_score,
    )
    expected = [scorer(TRUTH, answers) for scorer in scorers]
    assert ast.literal_eval(capsys.readouterr().out) == pytest.approx(expected)


def test_metrics_of_grades(project, capsys):
    path = project.add("a", "id,mark\na,1\nb,0.5\nc,0\nd,1\n")
    config = project.configure(columns={"grade": "mark"}).folder / "config/config.yaml"
    assert main(["metrics", str(path), "--configfile", str(config)]) == 0
    assert capsys.readouterr().out == "(0.625, 0.0, 0.0, 0.0)\n"
