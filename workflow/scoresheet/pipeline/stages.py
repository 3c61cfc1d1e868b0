"""The stages from a result file to the report: their order, and the tasks that each one has.

The workflow has a rule for each stage, and `scoresheet.evaluate` runs the same stages in memory.
A task is one call of a function in `tasks.py`, for one file, run or dataset.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scoresheet.core.config import Config
from scoresheet.pipeline.store import Receipt, Receipts, file_size, fingerprint
from scoresheet.reading.discovery import DiscoveredFiles, ResultFile

# The arguments of each task, by the name of its file, run or dataset.
Tasks = Mapping[str, tuple[Any, ...]]
# The name under which a task goes if it is about all the runs together.
ALL = ""


@dataclass(frozen=True)
class Job:
    """What a stage works with."""

    config: Config
    discovered: DiscoveredFiles
    given: Receipts  # What the earlier stages made.
    # Takes the name of a function in `tasks.py`, and calls it for each of the tasks.
    perform: Callable[[str, Tasks], dict[str, Receipt]]
    # Only reading needs these two.
    files: list[ResultFile] = field(default_factory=list)
    fingerprints: Mapping[str, str | None] = field(default_factory=dict)

    def run(self, function: str, tasks: Tasks) -> Receipts:
        return {function: self.perform(function, tasks)}

    def run_on(self, function: str, earlier: str, *settings: Any) -> Receipts:
        """Runs a task for each record that an earlier function made."""
        records = self.records(earlier)
        return self.run(function, {name: (record, *settings) for name, record in records.items()})

    def records(self, function: str) -> dict[str, str]:
        """The records that an earlier function made, by the names of their runs or datasets."""
        receipts = self.given[function].values()
        return {name: record for receipt in receipts for name, record in receipt.records.items()}


def reading_task(
    file: ResultFile, config: Config, fingerprints: Mapping[str, str | None]
) -> tuple[Any, ...]:
    expected = {path: fingerprints[path] or fingerprint(path) for path in file.paths}
    return file, config.reading(file.name), expected


def _read_results(job: Job) -> Receipts:
    largest_first = sorted(job.files, key=lambda file: -file_size(file.path))
    tasks = {file.name: reading_task(file, job.config, job.fingerprints) for file in largest_first}
    return job.run("read", tasks)


def _score(job: Job) -> Receipts:
    return job.run_on("score", "read", job.config.scoring)


def _score_files(job: Job) -> Receipts:
    return job.run_on("score_outputs", "score")


def _error_cases(job: Job) -> Receipts:
    return job.run_on("error_outputs", "read", job.config.missing)


def _plot(job: Job) -> Receipts:
    return job.run_on("plot_outputs", "score", job.config.figures)


def _compare(job: Job) -> Receipts:
    config = job.config
    read = {file.name: job.given["read"][file.name] for file in job.discovered.files}
    refusals = {file: receipt.errors[0] for file, receipt in read.items() if receipt.errors}
    refusals |= _name_clashes(read)
    results = job.records("score")
    stored_runs = {
        name: (run, results[name])
        for file, receipt in read.items()
        if file not in refusals
        for name, run in receipt.records.items()
    }

    made = job.run("group", {ALL: (stored_runs, config)})
    grouping = made["group"][ALL]
    tasks = {
        name: (dataset, grouping.runs_of(name), config.scoring, config.ranking)
        for name, dataset in grouping.records.items()
    }
    made |= job.run("compare", tasks)
    comparisons = [receipt.records[name] for name, receipt in made["compare"].items()]
    everything = comparisons, stored_runs, job.discovered, refusals, config
    return made | job.run("summarise", {ALL: everything})


def _name_clashes(read: Mapping[str, Receipt]) -> dict[str, str]:
    """A refusal for each file that has a run of the same name as another file's."""
    files_with: dict[str, list[str]] = {}
    for file, receipt in read.items():
        for run in receipt.records:
            files_with.setdefault(run, []).append(file)
    return {
        file: f"{' and '.join(files)} would give the same run, {run}. Rename or remove one."
        for run, files in files_with.items()
        if len(files) > 1
        for file in files
    }


def _dataset_files(job: Job) -> Receipts:
    grouping, comparisons = job.given["group"][ALL], job.records("compare")
    largest_first = sorted(comparisons, key=lambda name: -len(grouping.dataset_runs[name]))
    tasks = {
        name: (comparisons[name], grouping.runs_of(name), job.config.figures)
        for name in largest_first
    }
    return job.run("dataset_outputs", tasks)


def _tables(job: Job) -> Receipts:
    return job.run_on("table_outputs", "summarise")


def _report(job: Job) -> Receipts:
    return job.run_on("report_outputs", "summarise", job.given["group"][ALL].stored_runs)


_FIGURES, _REPORT = "rendering/figures/", "rendering/report/"


@dataclass(frozen=True)
class Stage:
    work: Callable[[Job], Receipts]
    needs: tuple[str, ...] = ()
    per_batch: bool = False  # Whether it has a job for each batch of files, or one for them all.
    writes_files: bool = False
    # A change to these settings runs the stage again. A stage for all files depends on all config.
    settings: Callable[[Config], Any] = lambda config: config.scoring
    # A change to the code in these folders does not.
    unused_code: tuple[str, ...] = (_FIGURES, _REPORT)


# Each stage comes after those that it needs.
STAGES = {
    "read_results": Stage(
        _read_results, per_batch=True, settings=lambda _: None, unused_code=("rendering/",)
    ),
    "score": Stage(_score, needs=("read_results",), per_batch=True),
    "score_files": Stage(_score_files, needs=("score",), per_batch=True, writes_files=True),
    "error_cases": Stage(
        _error_cases,
        needs=("read_results",),
        per_batch=True,
        writes_files=True,
        settings=lambda config: config.missing,
    ),
    "plot": Stage(
        _plot,
        needs=("score",),
        per_batch=True,
        writes_files=True,
        settings=lambda config: (config.scoring, config.figures),
        unused_code=(_REPORT,),
    ),
    "compare": Stage(_compare, needs=("read_results", "score")),
    "dataset_files": Stage(
        _dataset_files, needs=("compare",), writes_files=True, unused_code=(_REPORT,)
    ),
    "tables": Stage(_tables, needs=("compare",), writes_files=True, unused_code=(_REPORT,)),
    "report": Stage(_report, needs=("compare",), writes_files=True, unused_code=()),
}


def files_to_publish(made: Receipts) -> dict[str, str]:
    """The digest of each output, by its path in the reports folder.

    Files whose runs' names clash are refused only after they were scored, so their outputs exist.
    Those are left out.
    """
    refused = made["score"].keys() - made["group"][ALL].stored_runs.keys()
    return {
        path: content
        for function, receipts in made.items()
        for name, receipt in receipts.items()
        if function == "dataset_outputs" or name not in refused
        for path, content in receipt.files.items()
    }
