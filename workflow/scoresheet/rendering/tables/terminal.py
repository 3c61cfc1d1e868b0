"""The comparison as plain text, for the end of a run."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.summary import Summary
from scoresheet.findings import by_kind
from scoresheet.rendering.tables import layouts
from scoresheet.rendering.tables.grid import Cell, Grid, Row
from scoresheet.rendering.tables.layouts.parts import treatment_in
from scoresheet.rendering.verdicts import Verdict, mean_verdict, verdict

DATASETS_SHOWN = 12
ROWS_SHOWN = 15
SEEDS_SHOWN = 10
_WIDTH = 100


def overview(summary: Summary) -> str:
    comparisons = summary.comparisons
    blocks = [_dataset(comparison) for comparison in comparisons[:DATASETS_SHOWN]]
    if more := len(comparisons[DATASETS_SHOWN:]):
        blocks.append(f"… and {wording.count(more, 'more dataset')}, in comparison.md.")
    for mean in summary.means:
        heading = _heading(f"Mean over {wording.series(mean.datasets)}", mean_verdict(mean))
        blocks.append(_block(heading, layouts.mean_grid(mean, summary), "system"))
    for grid in layouts.reference_grids(summary)[:DATASETS_SHOWN]:
        blocks.append(_block(grid.caption.partition(", on the items")[0] + ".", grid, "system"))
    if comparisons:
        blocks.append("\n".join(map(_wrapped, _how_read(summary))))
    if lines := list(_findings(summary)):
        blocks.append("\n".join(map(wording.printable, lines)))
    return "\n\n".join(blocks)


def errors(summary: Summary) -> list[str]:
    labels = {"refused": "Refused ", "gate": "Gate failed: "}
    return [
        wording.printable(labels.get(finding.kind, "") + finding.text)
        for finding in summary.findings
        if finding.severity == "error"
    ]


def _dataset(comparison: Comparison) -> str:
    size = wording.size(comparison.size)
    heading = _heading(f"{comparison.dataset.name} ({size})", verdict(comparison))
    beneath = [
        wording.series([wording.number(each) for each in entry.scores], SEEDS_SHOWN)
        if entry.runs[1:]
        else ""
        for entry in comparison.board().entries
    ]
    return _block(heading, layouts.standings_grid(comparison), comparison.noun, beneath)


def _heading(subject: str, said: Verdict) -> str:
    return f"{subject}: {' '.join(filter(None, [said.leader, said.sentence]))}"


def _how_read(summary: Summary) -> Iterator[str]:
    comparisons = summary.comparisons
    boards = [*(each.board() for each in comparisons), *(mean.board for mean in summary.means)]
    starred = any(entry.among_best for board in boards for entry in board.entries)
    star = "* cannot be told from the best. " if starred else ""
    yield f"{star}Missing predictions are {treatment_in(comparisons)}."
    notes: dict[str, dict[str, None]] = {}
    roles: dict[str, dict[str, None]] = {}
    for comparison in comparisons:
        for card in comparison.cards.values():
            notes.setdefault(card.class_note, {})[comparison.dataset.name] = None
            for role, taken in card.source.columns.items():
                for name in [taken] if isinstance(taken, str) else taken or ():
                    roles.setdefault(role, {})[repr(wording.shortened(name, 40))] = None
    for note, datasets in notes.items():
        yield f"{wording.series(list(datasets))}: {note}" if len(notes) > 1 else note
    if roles:
        columns = (f"{role} {wording.series(list(names), 3)}" for role, names in roles.items())
        yield f"Columns: {'; '.join(columns)}."


def _findings(summary: Summary) -> Iterator[str]:
    for group in by_kind(summary.findings):
        if group[0].kind == "unused_config":
            yield from (f"{finding.heading}: {finding.text}" for finding in group)
        elif group[0].severity == "warning" or group[0].kind in ("skipped", "unrecognised"):
            subjects = list(dict.fromkeys(finding.subject for finding in group))
            yield f"{group[0].heading}: {wording.series(subjects)}"


def _block(heading: str, grid: Grid, noun: str, seeds: Sequence[str] = ()) -> str:
    """Of the intervals, there is room for the first column's only."""
    rows = [list(map(Cell, grid.columns)), *grid.rows[:ROWS_SHOWN], *grid.footer]
    main = next((i for i, cell in enumerate(grid.rows[0]) if cell.estimate is not None), 0)
    table = [_texts(row, main) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    lines = [_line(row, widths, grid.labels) for row in table]
    for index, scores in enumerate(seeds[:ROWS_SHOWN], 1):
        lines[index] += scores and f"\n    its runs: {scores}"
    if more := len(grid.rows[ROWS_SHOWN:]):
        lines[ROWS_SHOWN] += f"\n  … and {wording.count(more, f'more {noun}')}"
    return "\n".join([_wrapped(heading), *lines])


def _texts(row: Row, main: int) -> list[str]:
    texts = [
        wording.printable(
            f"{cell.text} {cell.detail}" if cell.detail and i in (0, main) else cell.text
        )
        for i, cell in enumerate(row)
    ]
    return [f"{'*' if row[0].bold else ' '} {texts[0]}", *texts[1:]]


def _line(row: list[str], widths: list[int], labels: int) -> str:
    pads = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
    cells = (row[i] + pad if i < labels else pad + row[i] for i, pad in enumerate(pads))
    return "  ".join(cells).rstrip()


def _wrapped(text: str) -> str:
    line = wording.printable(text)
    return textwrap.fill(line, _WIDTH, break_on_hyphens=False, break_long_words=False)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in text)
