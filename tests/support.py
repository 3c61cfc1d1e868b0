"""What the tests share: a project folder, inputs for it, and two ways to evaluate it."""

import csv
import io
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml

from scoresheet.api.evaluate import evaluate_files
from scoresheet.pipeline.config_loader import make_config
from scoresheet.rendering import outputs

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
NL2FOL = SHARED / "nl2fol"
SCORESHEET = str(Path(sys.executable).with_name("scoresheet"))
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]

HOSTILE_TEXTS = [
    *("=1+1", "@x", "</script><b>", "{{ 7*7 }}", "<!--<script>", "-1"),
    '"><img src=x onerror=alert(1)>',
]
HOSTILE_NAMES = ["=1+1", "a_b&50%$x$", "模型", r"[x]\input{y}", "<img src=x>{{ 7*7 }}\"'#?"]


def need(present, what):
    """Skips for want of something that CI must have."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return present


def program(name):
    return need(shutil.which(name), f"{name} on the PATH")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_outputs(files, folder):
    for name, content in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            outputs.write(content, file)


def verdicts(*groups):
    """A two-column file from (times, "label,result") pairs."""
    return "label,result\n" + "".join(f"{row}\n" * times for times, row in groups)


def with_texts(*groups, prefix="item"):
    rows = [row for times, row in groups for _ in range(times)]
    return "label,result,articles\n" + "".join(f"{r},{prefix} {i}\n" for i, r in enumerate(rows))


def made_up_run(seed, *, dataset=0, items=30, skill=0.75):
    rng, rows = random.Random(seed), [["label", "updated_label", "articles", "form", "result"]]
    for item in range(items):
        label = item % 2
        answer = ["LF", "Valid"][label if rng.random() < skill else 1 - label]
        kind, text = "" if label else f"type {item % 3}", f"Text {item} of set {dataset}"
        rows.append(
            [label, kind, text, f"form {seed}/{item}", "" if rng.random() < 0.1 else answer]
        )
    return as_csv(rows)


def hostile_run(seed):
    """Every text is a fallacy that the run misses, but for `seed` of them."""
    rows = [["label", "articles", "updated_label", HOSTILE_TEXTS[2], "result"]]
    for index, text in enumerate(HOSTILE_TEXTS):
        rows.append([0, text, text, text, "LF" if index < seed else "Valid"])
    return as_csv([*rows, [1, "plain", "", "", "Valid"]])


GOOD = with_texts((40, "0,LF"), (10, "0,Valid"), (44, "1,Valid"), (6, "1,Valid"))
SIX_MORE_FALSE_POSITIVES = with_texts((40, "0,LF"), (10, "0,Valid"), (44, "1,Valid"), (6, "1,LF"))


def evaluated(project, runs, **config):
    for name, content in runs.items():
        project.add(name, content)
    project.configure(**config).evaluate()
    return {row["run"]: row for row in project.table("comparison.csv")}


class Project:
    def __init__(self, folder):
        self.folder, self.results, self.reports = folder, folder / "results", folder / "reports"
        self.results.mkdir(parents=True, exist_ok=True)
        self.config = {}

    def add(self, run, content):
        path = self.results / f"{run}_results.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, **config):
        self.config = config
        (self.folder / "config").mkdir(exist_ok=True)
        (self.folder / "config/config.yaml").write_text(yaml.safe_dump(config))
        return self

    def evaluate(self):
        """Does the whole job in this process, which spares the start of Snakemake."""
        evaluation = evaluate_files(make_config({"results": self.results} | self.config))
        evaluation.write(self.reports)
        return evaluation

    def start(self, command, environment=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = (environment or os.environ) | {"PYTHONWARNINGS": "error"}
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, start_new_session=True, **pipes
        )

    def finish(self, process, timeout=180):
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def command(self, *flags):
        return [*SNAKEMAKE, "--snakefile", str(ROOT / "Snakefile"), *flags]

    def snakemake(self, *flags):
        return self.finish(self.start(self.command(*flags)))

    def succeed(self, *flags):
        outcome = self.snakemake(*flags)
        assert outcome.returncode == 0, outcome.stderr
        return outcome

    def metrics(self, run):
        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        text = (self.reports / "runs" / run / "metrics.json").read_text()
        return json.loads(text, parse_constant=refuse)

    def table(self, name):
        return read_csv(self.reports / name)

    def findings(self, kind):
        return [row["text"] for row in self.table("findings.csv") if row["kind"] == kind]

    def _visible(self):
        paths = (path for path in self.reports.rglob("*") if ".scoresheet" not in path.parts)
        return {str(path.relative_to(self.reports)): path for path in paths}

    def outputs(self):
        """Every file's content, and None for each folder."""
        return {n: p.read_bytes() if p.is_file() else None for n, p in self._visible().items()}

    def times(self):
        return {n: path.stat().st_mtime_ns for n, path in self._visible().items() if path.is_file()}

    def clean_outputs(self):
        """What a first run on the same inputs and config gives."""
        shutil.rmtree(self.folder / "clean", ignore_errors=True)
        clean = Project(self.folder / "clean")
        clean.results, clean.config = self.results, self.config
        clean.evaluate()
        return clean.outputs()
