"""Which tables are written, and under which names."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.analysis.paper import PaperTable
from scoresheet.analysis.scores import Scores
from scoresheet.analysis.summary import Summary
from scoresheet.rendering import methods
from scoresheet.rendering.tables import documents, latex, layouts, markdown, records, run_records
from scoresheet.rendering.tables.cases import error_files, hardest_table
from scoresheet.rendering.tables.classification_report import classification_report
from scoresheet.rendering.tables.grid import Grid
from scoresheet.rendering.tables.paper_records import paper_records
lazy from scoresheet.rendering.figures.paper import paper_figure

__all__ = ["dataset_files", "error_files", "score_files", "summary_files"]

Files = Iterator[tuple[str, bytes | pa.Table]]
# The columns of figures in a LaTeX table. One that config lays out is cut only as a last resort.
_SLICES_ACROSS, _PAPER_ACROSS = 6, 24


def score_files(scores: Scores) -> Files:
    card, curves = scores.card, scores.curves
    yield "metrics.json", card.to_json().encode()
    yield "classification_report.txt", classification_report(card).encode()
    if scores.slices:
        yield "slices.csv", run_records.slices_table([scores])
    if card.per_class:
        yield "per_class.csv", run_records.per_class_table([card])
        yield "confusions.csv", run_records.confusions_table(card)
    if curves and card.task.has_positive:
        yield "thresholds.csv", run_records.thresholds_table(curves.grid or curves.overall)


def dataset_files(comparison: Comparison, library: Library) -> Files:
    alone, cards = [comparison], comparison.cards
    yield "comparison.csv", records.comparison_table(alone, baselines=True)
    yield "pairwise.csv", records.pairwise_table(alone)
    scores = (library.scores_under(run, comparison.policy, comparison.scoring) for run in cards)
    yield "slices.csv", run_records.slices_table(scores)
    yield "hardest_items.csv", hardest_table(comparison, library)
    if any(card.per_class for card in cards.values()):
        yield "per_class.csv", run_records.per_class_table(cards.values())
    yield "comparison.md", documents.dataset_document(comparison).encode()
    yield "comparison.tex", _latex(documents.ranking(comparison), methods.methods(alone), alone)


def summary_files(summary: Summary) -> Files:
    comparisons, how = summary.comparisons, methods.summary_methods(summary)
    yield "comparison.csv", records.comparison_table(comparisons)
    yield "pairwise.csv", records.pairwise_table(comparisons)
    yield "systems.csv", records.systems_table(summary)
    yield "system_pairs.csv", records.system_pairs_table(summary)
    yield "shared_pairs.csv", records.shared_pairs_table(summary)
    yield "reference.csv", records.reference_table(summary)
    yield "findings.csv", records.findings_table(summary)
    yield "comparison.md", documents.summary_document(summary).encode()
    grids = [grid for each in comparisons for grid in documents.ranking(each)]
    grids += [layouts.mean_grid(mean, summary) for mean in summary.means]
    yield "comparison.tex", _latex([*grids, *layouts.systems_grids(summary)], how, comparisons)
    if summary.ablations:
        grids = [*layouts.reference_grids(summary), *layouts.reference_slice_grids(summary)]
        yield "reference.md", documents.reference_document(grids, summary).encode()
        yield "reference.tex", latex.document(grids, figures=_SLICES_ACROSS).encode()
    for table in summary.tables:
        yield from ((f"tables/{name}", content) for name, content in _paper_files(table))


def _paper_files(table: PaperTable) -> Files:
    grid = layouts.paper_grid(table)
    yield f"{table.name}.tex", latex.floats([grid], _PAPER_ACROSS, table.settings.label).encode()
    yield f"{table.name}.md", str(markdown.render(grid)).encode()
    yield f"{table.name}.csv", paper_records(table)
    yield from paper_figure(table)


def _latex(grids: Sequence[Grid], how: str, comparisons: Sequence[Comparison]) -> bytes:
    return latex.document(grids, how, methods.signature(comparisons)).encode()
