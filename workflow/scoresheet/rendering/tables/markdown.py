"""Writes grids as Markdown, and puts them together into comparison.md and reference.md."""

import re
from collections.abc import Iterable, Iterator

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.summary import Summary
from scoresheet.core import wording
from scoresheet.core.findings import by_category
from scoresheet.core.installation import versions
from scoresheet.rendering import sentences
from scoresheet.rendering.tables import Cell, Grid, Rendered, layouts

_MARKUP = re.compile(
    r"""[\\`*<>|&$~#@]
    | \](?=[(\[:]) | \[(?=\^)     # Other brackets are harmless, and intervals stay readable.
    | (?<![^\W_])_ | _(?![^\W_])  # An underscore inside a word is harmless too.
    | :(?=//) | (?<=www)\.
    """,
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])(?= )")


def escaped(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", wording.printable(text).strip()))


def render(grid: Grid) -> Rendered:
    def line(row: Iterable[Cell]) -> str:
        return f"| {' | '.join(map(_cell, row))} |\n"

    rule = "|" + " :-- |" * grid.labels + " --: |" * (len(grid.columns) - grid.labels)
    head = f"{line(map(Cell, grid.full_columns))}{rule}\n"
    caption = f"\n{escaped(grid.caption)}\n" if grid.caption else ""
    return Rendered(head, list(map(line, grid.rows)), "".join(map(line, grid.footer)) + caption)


def dataset_document(comparison: Comparison) -> str:
    return _document(_dataset_blocks(comparison, "#"))


def summary_document(summary: Summary) -> str:
    return _document(_summary_blocks(summary))


def reference_document(summary: Summary) -> str | None:
    grids = [*layouts.reference_grids(summary), *layouts.reference_slice_grids(summary)]
    title = escaped(f"Against {summary.config.ranking.reference}")
    return _document([f"# {title}", *grids]) if grids else None


def _cell(cell: Cell) -> str:
    text = f"**{escaped(cell.text)}**" if cell.bold else escaped(cell.text)
    text += f"<sup>{escaped(cell.mark)}</sup>" if cell.mark else ""
    return f"{text} {escaped(cell.detail)}" if cell.detail else text


def _summary_blocks(summary: Summary) -> Iterator[str | Grid]:
    yield "# Comparison"
    yield from layouts.systems_grids(summary)
    for mean in summary.means:
        yield f"## {escaped(f'Mean over {wording.series(mean.datasets)}')}"
        yield escaped(str(sentences.mean_verdict(mean)))
        yield layouts.mean_grid(mean, summary)
    for comparison in summary.comparisons:
        yield from _dataset_blocks(comparison, "##")
    if summary.findings:
        yield "## Findings"
    for group in by_category(summary.findings):
        yield f"### {group[0].heading}"
        yield "\n".join(f"- {escaped(finding.text)}" for finding in group)
    yield "## Methods"
    yield escaped(sentences.summary_methods(summary))
    yield f"    {wording.printable(sentences.signature(summary.comparisons))}"
    yield f"Versions: {', '.join(f'{name} {version}' for name, version in versions().items())}."
    if inputs := [[Cell(file), Cell(sha256 or wording.DASH)] for file, sha256 in summary.inputs]:
        yield Grid("", ["Input", "SHA-256"], inputs)


def _dataset_blocks(comparison: Comparison, heading_marks: str) -> Iterator[str | Grid]:
    yield f"{heading_marks} {escaped(comparison.name)}"
    yield escaped(str(sentences.verdict(comparison)))
    yield from layouts.ranking_grids(comparison)
    if len(comparison.policies) > 1:
        yield layouts.policies_grid(comparison)


def _document(blocks: Iterable[str | Grid]) -> str:
    texts = (block if isinstance(block, str) else str(render(block)) for block in blocks)
    return "\n\n".join(text.rstrip("\n") for text in texts) + "\n"
