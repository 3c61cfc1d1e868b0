"""Grids as HTML. A page can have a hundred thousand cells, too many for a template's loops."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape

from markupsafe import Markup

from scoresheet import wording
from scoresheet.analysis.ranking import Leaderboard
from scoresheet.model import Estimate
from scoresheet.rendering.axis import Ends, forest_axis
from scoresheet.rendering.report.links import Links
from scoresheet.rendering.tables import latex, markdown, spreadsheet
from scoresheet.rendering.tables.grid import Cell, Grid, Rendered, Row

OUTCOMES = {1: "better", 0: "level", -1: "worse"}
_FORMATS = {"Markdown": markdown.render, "LaTeX": latex.render, "CSV": spreadsheet.render}
_RANKED_BY = 2  # The column of the ranking metric, which the forest plot follows.


class Tables:
    """Renders grids, and keeps what their buttons copy."""

    def __init__(self, links: Links) -> None:
        self.links = links
        self.copies: list[dict[str, Rendered]] = []

    def plain(
        self, key: str, grid: Grid, kind: str = "", dataset: str | None = None, most: int = 600
    ) -> Markup:
        grid = _cut(grid, most)
        rows = [self._row(row, grid.labels, dataset) for row in (*grid.rows, *grid.footer)]
        return self._framed(key, grid, kind, _headings(grid), rows)

    def linked(self, key: str, grid: Grid, addresses: Sequence[str]) -> Markup:
        """Each row's first figure leads to its address."""
        rows = [self._row(row, grid.labels, None) for row in grid.rows]
        for cells, row, address in zip(rows, grid.rows, addresses, strict=False):
            cells[grid.labels] = _figure(row[grid.labels], address)
        return self._framed(key, grid, "", _headings(grid), rows)

    def heatmap(self, key: str, grid: Grid, dataset: str, most: int) -> Markup:
        grid = _cut(grid, most)
        rows = [
            [*self._row(row[: grid.labels], grid.labels, dataset), *map(_heat, row[grid.labels :])]
            for row in grid.rows
        ]
        return self._framed(key, grid, "heatmap", _headings(grid), rows)

    def forest(
        self, key: str, grid: Grid, board: Leaderboard, dataset: str | None, most: int
    ) -> Markup:
        """A leaderboard, with the forest plot as one of its columns."""
        grid = _cut(grid, most)
        seeds = [e.scores if e.scores[1:] else [] for e in board.entries[:most]]
        seeds += [[]] * len(grid.footer)
        scores = [row[_RANKED_BY].estimate or Estimate() for row in (*grid.rows, *grid.footer)]
        ends = forest_axis(scores, (x for each in seeds for x in each))
        baseline = grid.footer[0][_RANKED_BY].value if grid.footer else None
        rows = [self._row(row, grid.labels, dataset) for row in (*grid.rows, *grid.footer)]
        for row, score, points in zip(rows, scores, seeds, strict=True):
            row.insert(_RANKED_BY + 1, _tree(score, points, baseline, ends))
        digits = 1 if all(end == round(end, 1) for end in ends) else 2
        headings, (low, high) = _headings(grid), (f"<span>{end:z.{digits}f}</span>" for end in ends)
        headings.insert(_RANKED_BY + 1, f'<th scope="col" class="forest">{low}{high}</th>')
        kind = "standings few" if len(grid.columns) <= 5 else "standings"
        return self._framed(key, grid, kind, headings, rows)

    def _row(self, row: Row, labels: int, dataset: str | None) -> list[str]:
        cells = []
        for column, cell in enumerate(row):
            target = self.links.target(cell.run, cell.system, dataset)
            address = target and f"#{target}"
            if column < labels:
                cells.append(f'<th scope="row">{_content(cell, address)}</th>')
            else:
                cells.append(_figure(cell, address))
        return cells

    def _framed(
        self, key: str, grid: Grid, kind: str, headings: list[str], rows: list[list[str]]
    ) -> Markup:
        self.copies.append({name: render(grid) for name, render in _FORMATS.items()})
        lines = []
        for index, (row, cells) in enumerate(zip((*grid.rows, *grid.footer), rows, strict=False)):
            marks = " ".join(["best"] * row[0].bold + ["break"] * (index in grid.breaks))
            lines.append(f"<tr{marks and f' class={marks!r}'}>{''.join(cells)}</tr>\n")
        body, footer = "".join(lines[: len(grid.rows)]), "".join(lines[len(grid.rows) :])
        spans = "".join(
            f'<th scope="colgroup" colspan="{n}">{escape(h)}</th>' for h, n in grid.spans
        )
        # Rows in groups keep their order.
        sort = "" if grid.breaks or len(grid.rows) < 2 else f' data-sort="{key}"'
        caption = f"caption-{len(self.copies)}"
        spans = spans and f'<tr class="spans">{spans}</tr>'
        return Markup(
            f'<figure class="table {kind}" data-copy="{len(self.copies) - 1}"{sort} '
            f'style="--columns:{len(grid.columns)}">\n'
            f'<div class="scroll" tabindex="0" role="region" aria-labelledby="{caption}"><table>\n'
            f"<thead>{spans}<tr>{''.join(headings)}</tr></thead>\n"
            f"<tbody>\n{body}</tbody>{footer and f'<tfoot>{footer}</tfoot>'}</table></div>\n"
            f'<figcaption><span id="{caption}">{escape(grid.caption)}</span></figcaption></figure>'
        )


def along(value: float, ends: Ends) -> str:
    return f"{100 * (min(value, ends[1]) - ends[0]) / (ends[1] - ends[0]):.1f}%"


def whisker(estimate: Estimate, ends: Ends) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    low, high = along(estimate.low, ends), along(estimate.high, ends)
    return f'<line x1="{low}" x2="{high}" y1="50%" y2="50%"/>'


def _tree(
    score: Estimate, seeds: Sequence[float | None], baseline: float | None, ends: Ends
) -> str:
    marks = [whisker(score, ends)]
    if baseline is not None:
        x = along(baseline, ends)
        marks.insert(0, f'<line class="baseline" x1="{x}" x2="{x}" y2="100%"/>')
    marks += [
        f'<circle class="seed" cx="{along(x, ends)}" cy="78%" r="2.5"/>'
        for x in seeds
        if x is not None
    ]
    if score.value is not None:
        marks.append(f'<circle cx="{along(score.value, ends)}" cy="50%" r="4"/>')
    return f'<td class="forest"><svg aria-hidden="true">{"".join(marks)}</svg></td>'


def _cut(grid: Grid, most: int) -> Grid:
    if len(grid.rows) <= most:
        return grid
    caption = f"{grid.caption} Only the first {most:,} of {len(grid.rows):,} rows are shown."
    return replace(grid, caption=caption, rows=grid.rows[:most])


def _headings(grid: Grid) -> list[str]:
    label = ' class="label"'
    return [
        f'<th scope="col" data-column="{index}"{label * (index < grid.labels)}>{escape(name)}</th>'
        for index, name in enumerate(grid.columns)
    ]


def _content(cell: Cell, address: str | None) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.bold else escape(cell.text)
    if address:
        text = f'<a href="{address}">{text}</a>'
    if cell.mark:
        text += f"<sup>{escape(cell.mark)}</sup>"
    return f"{text} <small>{escape(cell.detail)}</small>" if cell.detail else text


def _figure(cell: Cell, address: str | None) -> str:
    value = "" if cell.value is None else f' data-value="{cell.value:.9g}"'
    kind = "" if cell.estimate else " word"
    outcome = f' class="{OUTCOMES[cell.outcome]}{kind}"' if cell.outcome else ""
    return f"<td{value}{outcome}>{_content(cell, address)}</td>"


def _heat(cell: Cell) -> str:
    if cell.value is None or cell.estimate is None:
        return f"<td>{escape(cell.text)}</td>"
    value, low, high = (wording.number(each, 2) for each in vars(cell.estimate).values())
    ends = "" if cell.estimate.low is None else f" <small>{low}–{high}</small>"
    shade = min(max(cell.value, 0), 1)
    return f'<td data-value="{cell.value:.4g}" style="--v:{shade:.2f}">{value}{ends}</td>'
