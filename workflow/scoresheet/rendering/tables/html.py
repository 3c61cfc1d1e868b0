"""Writes tables as HTML, for the report and for notebooks. No other file has a table's tags.

It builds strings because a report can have 100,000 cells, which is too many for a template's loops.
Every argument named `content` is HTML, so text must be escaped first.
"""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from scoresheet.analysis.summary import Summary
from scoresheet.core import wording
from scoresheet.core.findings import by_category
from scoresheet.rendering.sentences import mean_verdict, verdict
from scoresheet.rendering.tables import Cell, Grid, Row, layouts

# The CSS class for each outcome of a test.
OUTCOME_CLASSES = {1: "better", 0: "level", -1: "worse"}

_NOTEBOOK_DATASETS = 12
_NOTEBOOK_ROWS = 30


def attributes(**values: object) -> str:
    """Skips those that are None or empty. `css` is `class`, and `data_sort` is `data-sort`."""
    return "".join(
        f' {"class" if name == "css" else name.replace("_", "-")}="{escape(str(value))}"'
        for name, value in values.items()
        if value not in (None, "")
    )


def column_heading(content: str, **values: object) -> str:
    return f'<th scope="col"{attributes(**values)}>{content}</th>'


def row_heading(content: str) -> str:
    return f'<th scope="row">{content}</th>'


def data_cell(
    content: str = "", css: str = "", value: float | None = None, shade: float | None = None
) -> str:
    """`value` is what the cell is sorted by, and `shade` goes from 0 to 1."""
    css = css and f' class="{css}"'
    sort_key = "" if value is None else f' data-value="{value:.9g}"'
    style = "" if shade is None else f' style="--v:{shade:.2f}"'
    return f"<td{sort_key}{css}{style}>{content}</td>"


def row(cells: Iterable[str], css: str = "") -> str:
    return f"<tr{css and f' class="{css}"'}>{''.join(cells)}</tr>\n"


def table(
    head: Sequence[str], body: Sequence[str], footer: Sequence[str] = (), css: str = ""
) -> str:
    """Takes the rows of each part."""
    parts = {"thead": head, "tbody": body, "tfoot": footer}
    content = "".join(f"<{tag}>\n{''.join(rows)}</{tag}>" for tag, rows in parts.items() if rows)
    return f"<table{attributes(css=css)}>{content}</table>"


def cell_content(cell: Cell, link: str | None = None) -> str:
    """`link` must already be escaped."""
    text = f"<b>{escape(cell.text)}</b>" if cell.bold else escape(cell.text)
    if link:
        text = f'<a href="{link}">{text}</a>'
    if cell.mark:
        text += f"<sup>{escape(cell.mark)}</sup>"
    return f"{text} <small>{escape(cell.detail)}</small>" if cell.detail else text


def grid_cell(cell: Cell, *, is_label: bool, link: str | None = None) -> str:
    if is_label:
        return row_heading(cell_content(cell, link))
    css = ""
    if cell.outcome:
        css = OUTCOME_CLASSES[cell.outcome] + ("" if cell.estimate else " word")
    return data_cell(cell_content(cell, link), css, cell.value)


def grid_headings(grid: Grid) -> list[str]:
    return [
        column_heading(escape(name), data_column=index, css="label" if index < grid.labels else "")
        for index, name in enumerate(grid.columns)
    ]


def grid_table(grid: Grid, headings: list[str], cells: Sequence[Sequence[str]]) -> str:
    """The caller makes the headings and each row's cells, so that it can add links and charts."""
    head = [row(headings)]
    if grid.spans:
        spans = (
            f'<th scope="colgroup" colspan="{n}">{escape(name)}</th>' for name, n in grid.spans
        )
        head.insert(0, row(spans, "spans"))
    rows = []
    for index, (source, of_row) in enumerate(zip(grid.all_rows, cells, strict=True)):
        classes = {"best": source[0].bold, "break": index in grid.breaks}
        rows.append(row(of_row, " ".join(name for name, applies in classes.items() if applies)))
    return table(head, rows[: len(grid.rows)], rows[len(grid.rows) :])


def notebook_view(summary: Summary) -> str:
    """What a notebook shows of an evaluation. It has no CSS, and takes the notebook's style."""
    # These classes keep MathJax from reading two dollar signs in a name as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(_notebook_parts(summary))}</div>'


def _notebook_parts(summary: Summary) -> Iterator[str]:
    for finding in summary.findings:
        if finding.severity == "error":
            yield f"<p><strong>{finding.heading}:</strong> {escape(finding.text)}</p>"
    for comparison in summary.comparisons[:_NOTEBOOK_DATASETS]:
        yield f"<h4>{escape(comparison.name)}</h4>"
        yield f"<p>{escape(str(verdict(comparison)))} {escape(comparison.kind_note)}</p>"
        yield _notebook_table(layouts.standings_grid(comparison))
    if more := len(summary.comparisons[_NOTEBOOK_DATASETS:]):
        yield f"<p>And {wording.count(more, 'more dataset')}, in <code>.comparison</code>.</p>"
    for mean in summary.means:
        yield f"<h4>{escape(mean.name)}</h4><p>{escape(str(mean_verdict(mean)))}</p>"
        yield _notebook_table(layouts.mean_grid(mean, summary))
    for group in by_category(summary.findings):
        if group[0].severity != "error":
            items = "".join(
                f"<li>{escape(finding.text)}</li>" for finding in group[:_NOTEBOOK_ROWS]
            )
            heading = f"{group[0].severity.capitalize()}: {group[0].heading} ({len(group):,})"
            yield f"<details><summary>{heading}</summary><ul>{items}</ul></details>"


def _notebook_table(grid: Grid) -> str:
    grid = grid.head(_NOTEBOOK_ROWS)

    def cells(source: Row) -> list[str]:
        return [grid_cell(cell, is_label=i < grid.labels) for i, cell in enumerate(source)]

    content = grid_table(grid, grid_headings(grid), list(map(cells, grid.all_rows)))
    return f"{content}<p><small>{escape(grid.caption)}</small></p>"
