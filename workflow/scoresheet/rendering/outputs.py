"""Every output file: its name, and the function that makes it.

The Snakefile needs the names on every call, so all that is slow to import is imported lazily.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import ModuleType
from typing import Any, BinaryIO

lazy import pyarrow as pa

from scoresheet.core.config import Policy
lazy from scoresheet.analysis.comparison import Comparison, with_all_folds
lazy from scoresheet.analysis.loader import RunLoader
lazy from scoresheet.analysis.paper import PaperTable
lazy from scoresheet.analysis.scoring import RunResult
lazy from scoresheet.analysis.summary import Summary
lazy from scoresheet.core.model import Run
lazy from scoresheet.rendering.figures import dataset as dataset_figures
lazy from scoresheet.rendering.figures import run as run_figures
lazy from scoresheet.rendering.figures import styled
lazy from scoresheet.rendering.figures.paper import paper_figure
lazy from scoresheet.rendering.report import render_page
lazy from scoresheet.rendering.tables import latex, markdown, records, spreadsheet, text
lazy from scoresheet.rendering.tables.paper import paper_grid, paper_records

# A table is written as CSV.
type Content = bytes | str | pa.Table
# A file's path within the reports folder, and its content.
type Output = tuple[str, Content]

# In each of these dicts, a function gives None if it has nothing to write.

# runs/<run>/. A run has the first two, and those of the others that its kind lists.
RUN_TABLES: dict[str, Callable[[RunResult], Content | None]] = {
    "metrics.json": lambda result: result.card.to_json(),
    "classification_report.txt": lambda result: text.classification_report(result.card),
    "slices.csv": lambda result: records.slices([result]) if result.slices else None,
    "per_class.csv": lambda result: records.per_class([result.card]),
    "confusions.csv": lambda result: records.confusions(result.card),
    "thresholds.csv": lambda result: result.curves and records.thresholds(result.curves),
}
ERROR_FILES = ("false_positives.csv", "false_negatives.csv", "errors.csv")

# datasets/<dataset>/
DATASET_TABLES: dict[str, Callable[[Comparison, RunLoader], Content | None]] = {
    "comparison.csv": lambda comparison, _: records.dataset_comparison(comparison),
    "pairwise.csv": lambda comparison, _: records.dataset_pairwise(comparison),
    "slices.csv": lambda comparison, loader: records.dataset_slices(comparison, loader),
    "hardest_items.csv": lambda comparison, loader: records.hardest_items(comparison, loader),
    "per_class.csv": lambda comparison, _: records.per_class(comparison.cards.values()),
    "comparison.md": lambda comparison, _: markdown.dataset_document(comparison),
    "comparison.tex": lambda comparison, _: latex.dataset_document(comparison),
}

# Each figure is drawn by the function of its name, in `figures/run.py` or `figures/dataset.py`.
_CURVES = ("roc", "precision_recall", "reliability")
RUN_FIGURES = ("metrics", "confusion_matrix", "per_class", *_CURVES)
DATASET_FIGURES = ("forest", "pairwise", "recall_by_type", *_CURVES)

# The top of the reports folder.
SUMMARY_TABLES: dict[str, Callable[[Summary], Content | None]] = {
    "comparison.csv": lambda summary: records.to_arrow(records.comparison(summary)),
    "pairwise.csv": lambda summary: records.to_arrow(records.pairwise(summary)),
    "systems.csv": lambda summary: records.to_arrow(records.systems(summary)),
    "system_pairs.csv": lambda summary: records.to_arrow(records.system_pairs(summary)),
    "shared_pairs.csv": lambda summary: records.to_arrow(records.shared_pairs(summary)),
    "reference.csv": lambda summary: records.to_arrow(records.reference(summary)),
    "findings.csv": lambda summary: records.to_arrow(records.findings(summary)),
    "comparison.md": lambda summary: markdown.summary_document(summary),
    "comparison.tex": lambda summary: latex.summary_document(summary),
    "reference.md": lambda summary: markdown.reference_document(summary),
    "reference.tex": lambda summary: latex.reference_document(summary),
}
REPORT = "report.html"


def run_and_dataset_pattern() -> str:
    """A regular expression for the paths that the files of a run or a dataset can have."""

    def folder(name: str, tables: Iterable[str], figures: Iterable[str]) -> str:
        files = [*map(re.escape, tables), *(rf"{figure}\.(?:png|pdf|svg)" for figure in figures)]
        return f"{name}/[^/]+/(?:{'|'.join(files)})"

    runs = folder("runs", [*RUN_TABLES, *ERROR_FILES], RUN_FIGURES)
    return f"{runs}|{folder('datasets', DATASET_TABLES, DATASET_FIGURES)}"


def output_pattern(paper_tables: Iterable[str]) -> str:
    """A regular expression for the path of any output, given the names of config's `tables`."""
    top_level = map(re.escape, [REPORT, *SUMMARY_TABLES])
    for_paper = (rf"tables/{re.escape(name)}\.\w+" for name in paper_tables)
    return "|".join([*top_level, run_and_dataset_pattern(), *for_paper])


def score_outputs(result: RunResult) -> Iterator[Output]:
    names = ["metrics.json", "classification_report.txt", *result.card.kind.run_tables]
    return _tables(f"runs/{result.card.run}/", {name: RUN_TABLES[name] for name in names}, result)


def error_outputs(run: Run, missing: Policy | None) -> Iterator[Output]:
    kind = run.predictions.kind
    filled = run.predictions.with_policy(kind.policy_for(missing))
    for name, is_error in kind.error_files(filled).items():
        yield f"runs/{run.name}/{name}", records.errors(run, is_error)


def plot_outputs(result: RunResult, formats: Sequence[str]) -> list[Output]:
    folder, names = f"runs/{result.card.run}/", result.card.kind.run_figures
    return _figures(folder, run_figures, names, result, formats)


def dataset_table_outputs(comparison: Comparison, loader: RunLoader) -> Iterator[Output]:
    loader = with_all_folds(loader, [comparison])
    return _tables(f"datasets/{comparison.name}/", DATASET_TABLES, comparison, loader)


def dataset_figure_outputs(comparison: Comparison, formats: Sequence[str]) -> list[Output]:
    folder, names = f"datasets/{comparison.name}/", comparison.kind.dataset_figures
    return _figures(folder, dataset_figures, names, comparison, formats)


def dataset_outputs(
    comparison: Comparison, loader: RunLoader, formats: Sequence[str]
) -> Iterator[Output]:
    """Includes the files of the runs that are joined from folds, which no earlier stage knows."""
    yield from dataset_table_outputs(comparison, loader)
    yield from dataset_figure_outputs(comparison, formats)
    loader = with_all_folds(loader, [comparison])
    for name, parts in comparison.dataset.folds.items():
        if len(parts) > 1:
            result = loader.result(name)
            yield from score_outputs(result)
            yield from error_outputs(loader.run(name), comparison.scoring.missing)
            yield from plot_outputs(result, formats)


def table_outputs(summary: Summary) -> Iterator[Output]:
    yield from _tables("", SUMMARY_TABLES, summary)
    for table in summary.tables:
        yield from _paper_outputs(table)


def report_outputs(summary: Summary, loader: RunLoader) -> Iterator[Output]:
    yield REPORT, render_page(summary, with_all_folds(loader, summary.comparisons))


def write(content: Content, file: BinaryIO) -> None:
    if isinstance(content, str):
        file.write(content.encode())
    elif isinstance(content, bytes):
        file.write(content)
    else:
        spreadsheet.write_csv(content, file)


def _paper_outputs(table: PaperTable) -> Iterator[Output]:
    path, grid = f"tables/{table.name}", paper_grid(table)
    yield f"{path}.tex", latex.paper_table(grid, table.settings.label)
    yield f"{path}.md", str(markdown.render(grid))
    yield f"{path}.csv", paper_records(table)
    yield from paper_figure(table, path)


def _tables(
    folder: str, makers: Mapping[str, Callable[..., Content | None]], *arguments: Any
) -> Iterator[Output]:
    for name, make in makers.items():
        if (content := make(*arguments)) is not None:
            yield folder + name, content


def _figures(
    folder: str, module: ModuleType, names: Sequence[str], subject: Any, formats: Sequence[str]
) -> list[Output]:
    files: list[Output] = []
    with styled():
        for name in names:
            if picture := getattr(module, name)(subject):
                files += picture.files(folder + name, formats)
    return files
