"""Systems across datasets. One that has a single dataset is in that dataset's table alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import Mean, System
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.layouts import parts
from scoresheet.rendering.tables.layouts.parts import Column
from scoresheet.stats.metrics import word

DATASETS_PER_GRID = 8
_BOLD = "Under a dataset, bold cannot be told from the best of all its systems."


def mean_grid(mean: Mean, summary: Summary) -> Grid:
    """The systems by their mean and, if the datasets are few, with their score on each."""
    entries, metric = mean.board.entries, word(mean.board.metric, mean.task)
    comparisons = [each for each in summary.comparisons if each.dataset.name in mean.datasets]
    level, treatment = summary.config.intervals.level, parts.treatment_in(comparisons)
    caption = (
        f"Mean {metric} over {wording.series(mean.datasets, DATASETS_PER_GRID)}, "
        f"{parts.conditions(level, treatment)}. "
        f"{parts.on_bold(mean.board, 'system', 'the best mean')}"
    )
    columns = parts.ranked(entries, mean.board.metric, f"Mean {metric}", systems=True)
    if len(comparisons) <= DATASETS_PER_GRID:
        systems = {each.name: each for each in summary.systems}
        members = [systems[each.name] for each in entries]
        columns += [_column(each.dataset.name, each, members) for each in comparisons]
        caption += f" {_BOLD}"
    return parts.grid_of(caption + parts.on_incomplete(entries), columns)


def systems_grids(summary: Summary) -> list[Grid]:
    """Systems by datasets, for those on several datasets that no mean's grid shows in full."""
    shown = {
        (entry.name, dataset)
        for mean in summary.means
        if len(mean.datasets) <= DATASETS_PER_GRID
        for entry in mean.board.entries
        for dataset in mean.datasets
    }
    systems = [
        each
        for each in summary.systems
        if len(each.entries) > 1 and any((each.name, name) not in shown for name in each.entries)
    ]
    grids = []
    for names in _linked(systems):
        linked = [each for each in summary.comparisons if each.dataset.name in names]
        for start in range(0, len(linked), DATASETS_PER_GRID):
            grids.append(_grid(linked[start : start + DATASETS_PER_GRID], systems))
    return grids


def _linked(systems: Sequence[System]) -> Iterator[set[str]]:
    """The sets of datasets that systems link. A grid across two would be mostly empty."""
    waiting = [set(each.entries) for each in systems]
    while waiting:
        linked = waiting.pop(0)
        while touching := [each for each in waiting if each & linked]:
            waiting = [each for each in waiting if not each & linked]
            linked = linked.union(*touching)
        yield linked


def _grid(comparisons: Sequence[Comparison], systems: Sequence[System]) -> Grid:
    names = [each.dataset.name for each in comparisons]
    members = [each for each in systems if not each.entries.keys().isdisjoint(names)]
    alike = len({each.metric_title for each in comparisons}) == 1
    columns = [("System", [Cell(each.name, system=each.name) for each in members])]
    for name, each in zip(names, comparisons, strict=True):
        columns.append(_column(name if alike else f"{name} ({each.metric_word})", each, members))
    caption = (
        f"{comparisons[0].metric_title if alike else 'Scores'} of systems on several datasets, "
        f"{parts.conditions(None, parts.treatment_in(comparisons))}. {_BOLD}"
    )
    return parts.grid_of(caption, columns)


def _column(heading: str, comparison: Comparison, systems: Sequence[System]) -> Column:
    entries = (each.entries.get(comparison.dataset.name) for each in systems)
    return heading, [_cell(entry, comparison) if entry else Cell() for entry in entries]


def _cell(entry: Entry, comparison: Comparison) -> Cell:
    details = []
    if entry.sd is not None:
        details.append(f"SD {wording.number(entry.sd)}")
    if comparison.policy == "drop" and entry.share_answered < 1:
        details.append(f"{wording.percent(entry.share_answered)} answered")
    if entry.incomplete:
        details.append("incomplete")
    cell = parts.number(entry.estimate(comparison.metric).value, bold=entry.among_best)
    detail = f"({'; '.join(details)})" if details else ""
    return replace(cell, detail=detail, run=None if entry.runs[1:] else entry.runs[0])
