"""Runs Scoresheet beside what a user could run instead. `run.py [NAME ...]` runs some only."""

import ast
import json
import math
import os
import platform
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import measure
import scoresheet
import workloads

HERE = Path(__file__).resolve().parent
SCORESHEET = str(Path(sys.executable).with_name("scoresheet"))
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "4"]
# What `snakemake --cores 4` is in the checkout.
WORKFLOW = [*SNAKEMAKE, "--snakefile", str(HERE.parent / "Snakefile")]
EVALUATE = [SCORESHEET, "evaluate", "results"]
# The Python that runs rival.py, by its way to bootstrap. `make bench` sets up the second.
RIVAL_PYTHON = {"scipy": sys.executable, "rapidstats": HERE.parent / ".venv-rapidstats/bin/python"}


def cold(title, folder, command=WORKFLOW):
    def afresh():
        for leftover in ("reports", ".snakemake"):
            shutil.rmtree(folder / leftover, ignore_errors=True)
        return measure.process(command, folder)

    (ours,) = medians(afresh, rounds=3)
    page = folder / "reports/report.html"
    seconds = measure.page_seconds(page)
    largest = max(path.stat().st_size for path in (folder / "results").rglob("*.*")) / 1e6
    print(
        f"{title}: {ours.seconds:.1f} s; peak {ours.peak_mb:,.0f} MB, "
        f"largest file {largest:,.1f} MB; page {page.stat().st_size / 1e6:.1f} MB"
        + (f", usable in {seconds:.2f} s" if seconds else "")
    )
    return ours


def against(ours, folder, kind, *methods):
    for method in methods:
        command = [RIVAL_PYTHON[method], HERE / "rival.py", kind, method, "results", method]
        theirs = measure.process(command, folder)
        runs = sorted(path.name for path in (folder / method).iterdir())
        assert runs == sorted(path.name for path in (folder / "reports/runs").iterdir())
        for run in runs:
            a, b = (
                json.loads((folder / side / run / "metrics.json").read_text())
                for side in ("reports/runs", method)
            )
            for name in b.keys() - {"ci"}:
                assert math.isclose(a[name] or 0, b[name], abs_tol=1e-9), (method, run, name)
        what = f"{method} ({theirs.seconds:.1f} s, {theirs.peak_mb:,.0f} MB, same scores) over ours"
        ratio(what, theirs.seconds / ours.seconds)


def ratio(what, value):
    print(f"  {what}: {value:.2f}×")


def medians(*calls, rounds=7):
    """Each call's median. They take turns, so that all meet the same noise."""
    taken = [[call() for call in calls] for _ in range(rounds)]
    return [sorted(each, key=lambda m: m.seconds)[rounds // 2] for each in zip(*taken, strict=True)]


def fifty(folder):
    workloads.real(folder / "results", 50)
    against(cold("50 runs like the real ones", folder), folder, "fallacies", "scipy", "rapidstats")


def real(folder):
    workloads.real(folder / "results")
    cold("The 36 real files", folder)
    (empty := folder / "empty").mkdir()
    (empty / "Snakefile").touch()
    source, seeds = workloads.REAL / "gpt4o-logic_results.csv", iter(range(99))

    def one_new_run():
        added = folder / "results/added_results.csv"
        workloads.variant(source, added, next(seeds))
        measured = measure.process(WORKFLOW, folder)
        added.unlink()
        measure.process(WORKFLOW, folder)
        return measured

    start, same, new = medians(
        lambda: measure.process(SNAKEMAKE, empty),
        lambda: measure.process(WORKFLOW, folder),
        one_new_run,
    )
    for what, took in (("nothing changed", same), ("one new run", new)):
        what = f"{what} ({took.seconds:.2f} s) over an empty Snakefile ({start.seconds:.2f} s)"
        ratio(what, took.seconds / start.seconds)

    ours, theirs = medians(
        lambda: measure.process([SCORESHEET, "metrics", source], folder),
        lambda: measure.process([sys.executable, HERE / "rival_metrics.py", source], folder),
    )
    assert np.allclose(ast.literal_eval(ours.output), ast.literal_eval(theirs.output), 0, 1e-12)
    what = f"a script ({theirs.seconds:.2f} s) over `scoresheet metrics` ({ours.seconds:.2f} s)"
    ratio(what, theirs.seconds / ours.seconds)


def runs(folder):
    workloads.made_up(folder / "few/results", datasets=2, runs=25, items=300)
    workloads.made_up(folder / "results", datasets=20, runs=25, items=300)
    few = cold("50 runs of 300 items in 2 datasets", folder / "few")
    ours = cold("500 runs of 300 items in 20 datasets", folder)
    ratio("ten times the runs", ours.seconds / few.seconds)
    against(ours, folder, "fallacies", "scipy")


def rows(folder):
    workloads.made_up(folder / "few/results", datasets=1, runs=4, items=100_000)
    workloads.made_up(folder / "results", datasets=1, runs=4, items=1_000_000)
    few = cold("4 runs of 100,000 rows", folder / "few")
    ours = cold("4 runs of a million rows", folder)
    size = (folder / "results/system0_set0_results.csv").stat().st_size / 1e6
    ratio("ten times the rows", ours.seconds / few.seconds)
    ratio("a worker's peak memory over its file", ours.peak_mb / size)
    against(ours, folder, "fallacies", "rapidstats")


def shapes(folder):
    cases = {
        "8 runs of 2,000 rows with 12 kB of output each": (1, 8, 2000, 13, 2000),
        "200 runs of one dataset": (1, 200, 300, 13, 12),
        "200 datasets of one run": (200, 1, 300, 13, 12),
        "8 runs of 50,000 rows with 5,000 types": (1, 8, 50_000, 5000, 12),
    }
    for index, (title, shape) in enumerate(cases.items()):
        keys = "datasets", "runs", "items", "types", "output_words"
        workloads.made_up(folder / f"{index}/results", **dict(zip(keys, shape, strict=True)))
        against(cold(title, folder / str(index)), folder / str(index), "fallacies", "scipy")
    workloads.bare(folder / "results", items=10_000_000)
    cold("One run of ten million labels and results", folder)


def probabilities(folder):
    workloads.probabilities(folder / "results", runs=2, items=1_000_000)
    ours = cold("2 runs of a million probabilities", folder)
    against(ours, folder, "probabilities", "rapidstats")


def classes(folder):
    workloads.classes(folder / "few/results", runs=10, items=50_000, classes=100)
    workloads.classes(folder / "results", runs=10, items=50_000, classes=1000)
    few = cold("10 runs of 50,000 items in 100 classes", folder / "few")
    ours = cold("10 runs of 50,000 items in 1,000 classes", folder)
    ratio("ten times the classes", ours.seconds / few.seconds)
    against(ours, folder, "classes", "scipy")


def seeds(folder):
    workloads.classes(folder / "few/results", runs=4 * 3, items=2000, classes=2, seeds=3)
    workloads.classes(folder / "results", runs=4 * 30, items=2000, classes=2, seeds=30)
    few = cold("4 systems with 3 seeds", folder / "few")
    ours = cold("4 systems with 30 seeds", folder)
    ratio("ten times the seeds", ours.seconds / few.seconds)


def formats(folder):
    for name, suffix in (("Parquet", ".parquet"), ("JSON Lines", ".jsonl")):
        place = folder / name
        workloads.made_up(place / "results", datasets=1, runs=8, items=100_000, suffix=suffix)
        ours = cold(f"8 runs of 100,000 rows in {name}", place, EVALUATE)
        against(ours, place, "fallacies", "scipy", "rapidstats")
    workloads.wide((place := folder / "wide") / "results", runs=50, items=20_000)
    ours = cold("A wide file of 50 runs of 20,000 items", place, EVALUATE)
    against(ours, place, "wide", "scipy", "rapidstats")
    workloads.logs((place := folder / "logs") / "results", models=6, tasks=8, items=2000)
    against(cold("48 harness logs of 2,000 samples", place, EVALUATE), place, "logs", "scipy")


def api(folder):
    scoresheet.score([0, 1], [0, 1], positive=1)
    for items, calls in ((300, 1000), (1_000_000, 10)):
        pairs = np.random.default_rng(0).integers(2, size=(calls, 2, items))
        seconds, scores = [], []
        for call in (lambda *pair: scoresheet.score(*pair, positive=1).f1_score, f1_score):
            start = time.perf_counter()
            scores.append([call(labels, results) for labels, results in pairs])
            seconds.append((time.perf_counter() - start) / calls)
        assert np.allclose(*scores, 0, 1e-12)
        print(f"scoresheet.score on {items:,} items, with intervals: {seconds[0] * 1000:.1f} ms")
        ratio(f"f1_score alone ({seconds[1] * 1000:.1f} ms) over ours", seconds[1] / seconds[0])


BENCHMARKS = {
    each.__name__: each
    for each in (real, fifty, runs, rows, shapes, probabilities, classes, seeds, formats, api)
}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    cores = os.process_cpu_count()
    print(f"{cores} cores, {platform.platform()}, Python {platform.python_version()}")
    for name in sys.argv[1:] or BENCHMARKS:
        if name in ("real", "fifty") and not workloads.REAL.is_dir():
            print(f"{name}: skipped, as the real files are not in {workloads.REAL}")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            BENCHMARKS[name](Path(scratch))
