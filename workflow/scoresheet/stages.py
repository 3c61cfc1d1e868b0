"""The stages from a result file to the report, in plain Python.

`scoresheet.evaluate` calls them one after another, and the workflow's rules call them in workers.
The figures and the page are imported lazily, since their libraries take seconds to load.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from scoresheet.analysis import comparing
from scoresheet.analysis import summary as summarising
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.datasets import Dataset, group_runs
from scoresheet.analysis.library import Library
from scoresheet.analysis.profiles import profile
from scoresheet.analysis.scores import Scores, policy_for, score_run
from scoresheet.analysis.summary import Summary
from scoresheet.model import Run
from scoresheet.reading.discovery import Found, ResultFile
from scoresheet.reading.runs import read_runs
from scoresheet.rendering.tables import files
from scoresheet.rendering.tables.spreadsheet import write_csv
from scoresheet.settings import Config, Policy, Ranking, Reading, Scoring
lazy from scoresheet.rendering.figures.dataset import dataset_figures
lazy from scoresheet.rendering.figures.run import run_figures
lazy from scoresheet.rendering.report.page import render_page

# A path within the reports folder, and its content. A table is written as CSV.
Output = tuple[str, bytes | pa.Table]


def read(file: ResultFile, reading: Reading) -> list[Run]:
    return read_runs(file, reading)


def clashes(runs: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Refuses the files that give a run of one name. Both dicts are by the files' names."""
    holders = defaultdict(list)
    for file, names in runs.items():
        for name in names:
            holders[name].append(file)
    return {
        file: f"{' and '.join(files)} would give the same run, {name}. Rename or remove one."
        for name, files in holders.items()
        if len(files) > 1
        for file in files
    }


def score(run: Run, scoring: Scoring) -> Scores:
    return score_run(run, scoring)


def score_outputs(scores: Scores) -> Iterator[Output]:
    return _within(f"runs/{scores.card.run}", files.score_files(scores))


def error_outputs(run: Run, missing: Policy | None) -> Iterator[Output]:
    policy = policy_for(run.predictions.task, missing)
    return _within(f"runs/{run.name}", files.error_files(run, policy))


def plot_outputs(scores: Scores, formats: Sequence[str]) -> Iterator[Output]:
    return _within(f"runs/{scores.card.run}", run_figures(scores, formats))


def group(runs: Sequence[str], library: Library, config: Config) -> list[Dataset]:
    return group_runs([profile(library.run(name)) for name in runs], library, config)


def compare(dataset: Dataset, library: Library, scoring: Scoring, ranking: Ranking) -> Comparison:
    return comparing.compare(dataset, library.with_folds(dataset.folds, scoring), scoring, ranking)


def dataset_outputs(
    comparison: Comparison, library: Library, formats: Sequence[str]
) -> Iterator[Output]:
    dataset, scoring = comparison.dataset, comparison.scoring
    library = library.with_folds(dataset.folds, scoring)
    yield from _within(f"datasets/{dataset.name}", files.dataset_files(comparison, library))
    yield from _within(f"datasets/{dataset.name}", dataset_figures(comparison, formats))
    for name in (name for name, parts in dataset.folds.items() if len(parts) > 1):
        scores = library.scores(name)
        yield from score_outputs(scores)
        yield from error_outputs(library.run(name), scoring.missing)
        yield from plot_outputs(scores, formats)


def summarise(
    comparisons: Sequence[Comparison],
    library: Library,
    found: Found,
    refusals: Mapping[str, str],
    config: Config,
) -> Summary:
    library = with_folds(library, comparisons)
    return summarising.summarise(comparisons, library, found, refusals, config)


def table_outputs(summary: Summary) -> Iterator[Output]:
    return files.summary_files(summary)


def report_outputs(summary: Summary, library: Library) -> Iterator[Output]:
    yield "report.html", render_page(summary, with_folds(library, summary.comparisons))


def write(outputs: Iterable[Output], folder: Path) -> None:
    for name, content in outputs:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            save(content, file)


def save(content: bytes | pa.Table, file: BinaryIO) -> None:
    if isinstance(content, bytes):
        file.write(content)
    else:
        write_csv(content, file)


def with_folds(library: Library, comparisons: Sequence[Comparison]) -> Library:
    folds = {name: parts for each in comparisons for name, parts in each.dataset.folds.items()}
    return library.with_folds(folds, comparisons[0].scoring) if folds else library


def _within(folder: str, outputs: Iterable[Output]) -> Iterator[Output]:
    return ((f"{folder}/{name}", content) for name, content in outputs)
