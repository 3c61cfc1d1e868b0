"""The page's tables and charts. It draws the layouts of `charts` and `tables` as HTML and SVG."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np
from markupsafe import Markup

from scoresheet.analysis.overlap import SharedPair
from scoresheet.analysis.ranking import Leaderboard
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.summary import Summary
from scoresheet.core import wording
from scoresheet.core.model import MISSING, Estimate, Floats
from scoresheet.kinds import metric_of
from scoresheet.rendering import charts
from scoresheet.rendering.charts import CurveChart, ForestRow, Limits
from scoresheet.rendering.report.sections import Links, Section, address
from scoresheet.rendering.tables import (
    Cell,
    Grid,
    Rendered,
    Row,
    html,
    latex,
    markdown,
    spreadsheet,
)
from scoresheet.stats.curves import Curve, Curves

NAME_LENGTH = 200
PAIRWISE_ROWS = 16
CURVES_DRAWN, CURVES_SHOWN_AT_FIRST = 12, 6

_COPY_FORMATS = {"Markdown": markdown.render, "LaTeX": latex.render, "CSV": spreadsheet.render}
_FOREST_COLUMN = 3  # The plot follows the name, the rank and the score.
_OUTCOME_WORDS = {1: "better", 0: "not shown to differ", -1: "worse", None: "no test"}
_ROOMY_CLASSES = 6
_SIDE = 1000  # Of a curve's square, in the units of its SVG.
_SERIES_COLOURS = 6


# Tables that can be sorted and copied


class Tables:
    """Renders grids, and collects the text that their Copy buttons give.

    `key` names a table in the page's address. `dataset` decides where a system's link leads.
    """

    def __init__(self, links: Links) -> None:
        self.links = links
        self.copies: list[dict[str, Rendered]] = []

    def plain(
        self, key: str, grid: Grid, css: str = "", dataset: str | None = None, most: int = 600
    ) -> Markup:
        grid = grid.head(most)
        return self._figure(
            key, grid, css, [self._cells(row, grid, dataset) for row in grid.all_rows]
        )

    def linked(self, key: str, grid: Grid, addresses: Sequence[str]) -> Markup:
        """The first number of each row is a link to its address."""
        rows = [self._cells(row, grid, None) for row in grid.rows]
        for cells, row, link in zip(rows, grid.rows, addresses, strict=False):
            cells[grid.labels] = html.grid_cell(row[grid.labels], is_label=False, link=link)
        return self._figure(key, grid, "", rows)

    def heatmap(self, key: str, grid: Grid, dataset: str, most: int) -> Markup:
        grid = grid.head(most)
        rows = [
            [
                *self._cells(row[: grid.labels], grid, dataset),
                *map(_shaded_cell, row[grid.labels :]),
            ]
            for row in grid.rows
        ]
        return self._figure(key, grid, "heatmap", rows)

    def forest(
        self,
        key: str,
        grid: Grid,
        board: Leaderboard,
        baselines: Mapping[str, Mapping[str, Estimate]],
        dataset: str | None,
        most: int,
    ) -> Markup:
        """A leaderboard, with the forest plot as one of its columns."""
        grid, chart = grid.head(most), charts.forest(board, baselines, most)
        rows = [self._cells(row, grid, dataset) for row in grid.all_rows]
        for cells, row in zip(rows, chart.rows, strict=True):
            cells.insert(_FOREST_COLUMN, _forest_cell(row, chart.score_to_beat, chart.limits))
        digits = 1 if all(limit == round(limit, 1) for limit in chart.limits) else 2
        axis = "".join(f"<span>{limit:z.{digits}f}</span>" for limit in chart.limits)
        headings = html.grid_headings(grid)
        headings.insert(_FOREST_COLUMN, html.column_heading(axis, css="forest"))
        css = "standings few" if len(grid.columns) <= 5 else "standings"
        return self._figure(key, grid, css, rows, headings)

    def _cells(self, row: Row, grid: Grid, dataset: str | None) -> list[str]:
        cells = []
        for column, cell in enumerate(row):
            target = self.links.target(cell.run, cell.system, dataset)
            link = target and f"#{target}"
            cells.append(html.grid_cell(cell, is_label=column < grid.labels, link=link))
        return cells

    def _figure(
        self,
        key: str,
        grid: Grid,
        css: str,
        rows: list[list[str]],
        headings: list[str] | None = None,
    ) -> Markup:
        self.copies.append({name: render(grid) for name, render in _COPY_FORMATS.items()})
        sortable = len(grid.rows) > 1 and not grid.breaks  # Rows in groups keep their order.
        attributes = html.attributes(
            css=f"table {css}",
            data_copy=len(self.copies) - 1,
            data_sort=key if sortable else None,
            style=f"--columns:{len(grid.columns)}",
        )
        caption = f"caption-{len(self.copies)}"
        table = html.grid_table(grid, headings or html.grid_headings(grid), rows)
        return Markup(
            f"<figure{attributes}>\n{_scrolling(table, aria_labelledby=caption)}\n"
            f'<figcaption><span id="{caption}">{escape(grid.caption)}</span></figcaption></figure>'
        )


def _scrolling(table: str, **label: str) -> Markup:
    """A wide table scrolls sideways, which must be possible from the keyboard too."""
    attributes = html.attributes(css="scroll", tabindex=0, role="region", **label)
    return Markup(f"<div{attributes}>{table}</div>")


def _shaded_cell(cell: Cell) -> str:
    if cell.value is None or cell.estimate is None:
        return html.data_cell(escape(cell.text))
    value, low, high = (wording.number(x, 2) for x in vars(cell.estimate).values())
    bounds = "" if cell.estimate.low is None else f" <small>{low}–{high}</small>"
    shade = min(max(cell.value, 0), 1)
    return html.data_cell(value + bounds, value=float(f"{cell.value:.4g}"), shade=shade)


def _forest_cell(row: ForestRow, score_to_beat: float | None, limits: Limits) -> str:
    marks = []
    if score_to_beat is not None:
        x = _percent_along(score_to_beat, limits)
        marks.append(f'<line class="baseline" x1="{x}" x2="{x}" y2="100%"/>')
    marks.append(_interval_line(row.score, limits))
    for seed in row.seeds:
        marks.append(f'<circle class="seed" cx="{_percent_along(seed, limits)}" cy="78%" r="2.5"/>')
    if row.score.value is not None:
        marks.append(f'<circle cx="{_percent_along(row.score.value, limits)}" cy="50%" r="4"/>')
    return html.data_cell(f'<svg aria-hidden="true">{"".join(marks)}</svg>', "forest")


def _percent_along(value: float, limits: Limits) -> str:
    low, high = limits
    return f"{100 * (min(value, high) - low) / (high - low):.1f}%"


def _interval_line(estimate: Estimate, limits: Limits) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    low, high = _percent_along(estimate.low, limits), _percent_along(estimate.high, limits)
    return f'<line x1="{low}" x2="{high}" y1="50%" y2="50%"/>'


# Pairs of runs


def pairwise_table(board: Leaderboard, noun: str, shown: Container[str]) -> Markup:
    """A cell links to the comparison of each side's first run, if those are in the page."""
    matrix = charts.pairwise_matrix(board, PAIRWISE_ROWS)
    headings = [html.column_heading(noun.capitalize(), css="label")]
    for number, column in enumerate(matrix.columns, 1):
        headings.append(html.column_heading(str(number), title=column.name))
    rows = []
    for number, (entry, of_row) in enumerate(zip(matrix.rows, matrix.cells, strict=True), 1):
        cells = [html.row_heading(f"<i>{number}</i> <span>{escape(entry.name)}</span>")]
        for column, cell in zip(matrix.columns, of_row, strict=True):
            if cell is None:
                cells.append(html.data_cell())
                continue
            content, a, b = cell.text, entry.runs[0], column.runs[0]
            if a in shown and b in shown:
                link, title = address("versus", a=a, b=b), _OUTCOME_WORDS[cell.outcome]
                content = f'<a href="{link}" title="{title}">{content}</a>'
            cells.append(html.data_cell(content, html.OUTCOME_CLASSES[cell.outcome or 0]))
        rows.append(html.row(cells))
    return _scrolling(html.table([html.row(headings)], rows), aria_label="Pairwise differences")


def shared_table(pairs: Sequence[SharedPair], summary: Summary, links: Links) -> Markup:
    """Tests between runs of different datasets, on the items that they share."""
    headings = [html.column_heading(name, css="label") for name in ("Datasets", "Runs")]
    headings += map(html.column_heading, ("Shared items", "Metric", "Difference"))
    rows, comparisons = [], summary.by_dataset
    for shared in pairs:
        pair, link = shared.pair, address("versus", a=shared.pair.a, b=shared.pair.b)
        difference = Cell(wording.number(pair.difference.value), wording.bounds(pair.difference))
        css = html.OUTCOME_CLASSES[pair.outcome] if pair.outcome else ""
        cells = [
            html.row_heading(escape(f"{shared.dataset_a} and {shared.dataset_b}")),
            html.row_heading(links.within(f"{pair.a} minus {pair.b}", [pair.a, pair.b])),
            html.data_cell(f"{pair.items:,}"),
            html.data_cell(metric_of(comparisons[shared.dataset_a].kind, pair.metric).title),
            html.data_cell(html.cell_content(difference, link), css),
        ]
        rows.append(html.row(cells))
    return _scrolling(html.table([html.row(headings)], rows), aria_label="Runs on shared items")


# A run's panel


def bars(card: Scorecard) -> Markup:
    rows = []
    for bar in charts.bars(card, card.estimates):
        drawing = "" if bar.score.value is None else "<small>lower is better</small>"
        if bar.length is not None:
            marks = f'<rect width="{_percent_along(bar.length, (0, 1))}" height="100%"/>'
            drawing = f'<svg aria-hidden="true">{marks}{_interval_line(bar.score, (0, 1))}</svg>'
        score = f"{wording.number(bar.score.value)} <small>{wording.bounds(bar.score)}</small>"
        rows.append(html.row([html.row_heading(bar.title), *map(html.data_cell, (drawing, score))]))
    return Markup(html.table([], rows, css="bars"))


def confusion_matrix(card: Scorecard, most_cells: int, *, items: bool) -> Markup | None:
    """Missing answers have their own column, whatever the policy.

    None if the run predicts no classes, or has too many. Without `items`, it shows no answer that
    is not a true class, since that could be any text.
    """
    if not card.missing_by_class:
        return None
    matrix = charts.confusion_matrix(card, missing_apart=True, merge_strays=not items)
    height, width = len(matrix.rows), len(matrix.columns)
    too_many = height > charts.MATRIX_CLASSES or width > charts.MATRIX_CLASSES + 10
    if too_many or height * width > max(most_cells, 64):
        return None

    classes, notes = card.kind.classes, _cell_notes(card, matrix)
    names = {c: escape(wording.shortened(_answer_name(classes, c), 40)) for c in matrix.columns}
    rows = []
    for truth in matrix.rows:
        cells = [html.row_heading(names[truth])]
        for answer, n, shade in matrix.row_cells(truth):
            if not n and height > _ROOMY_CLASSES:
                cells.append(html.data_cell())
                continue
            content = f"{n:,}"
            if n and items:
                content = f'<a href="{_items_address(card, classes, truth, answer)}">{content}</a>'
            if note := notes.get((truth, answer)):
                content += f" <small>{note}</small>"
            css = "right" if answer == truth else "missing" if answer == MISSING else "wrong"
            cells.append(html.data_cell(content, css, shade=shade))
        rows.append(html.row(cells))
    headings = [html.column_heading(f"<span>{name}</span>") for name in names.values()]
    table = html.table([html.row([html.data_cell("Is ↓ Said →"), *headings])], rows)
    size = "roomy" if height <= _ROOMY_CLASSES else "tight" if height <= 14 else "tight wide"
    return Markup(
        f'<figure class="confusion {size}" style="--columns:{width // 3}">'
        f"{_scrolling(table, aria_label='Confusion matrix')}</figure>"
    )


def confusion_addresses(card: Scorecard, most: int) -> list[Markup]:
    """For each of the commonest confusions, the address of its items."""
    classes = card.kind.classes
    return [
        _items_address(card, classes, truth, answer if answer < len(classes) else MISSING)
        for truth, answer, _ in card.commonest_confusions[:most]
    ]


def without_strays(card: Scorecard) -> Scorecard:
    """Drops the classes that no item has, whose names can be any text that the run answered."""
    true_classes = {name: scores for name, scores in card.per_class.items() if scores.support}
    strays = {code for code, name in enumerate(card.classes) if name not in true_classes}
    cells = [cell for cell in card.confusion_cells if cell[1] not in strays]
    return replace(card, per_class=true_classes, confusion_cells=cells)


def _cell_notes(card: Scorecard, matrix: charts.ConfusionMatrix) -> dict[tuple[int, int], str]:
    """The cells' names, such as "false positive", and what the missing answers count as."""
    kind, notes = card.kind, dict[tuple[int, int], str]()
    stand_ins = kind.stand_ins(card.settings.missing).tolist()
    for truth in matrix.rows:
        if kind.describe_cell(truth, truth):
            notes |= {(truth, answer): kind.describe_cell(truth, answer) for answer in matrix.rows}
            if matrix.counts[truth, MISSING]:
                counted_as = notes.get((truth, stand_ins[truth]))
                notes[truth, MISSING] = f"as {counted_as}" if counted_as else "left out"
    return notes


def _items_address(card: Scorecard, classes: Sequence[str], truth: int, answer: int) -> Markup:
    view = {"run": str(card.run), "true": wording.shortened(classes[truth], NAME_LENGTH)}
    if answer in (MISSING, truth):
        return address("errors", **view, kind="missing" if answer == MISSING else "right")
    name = wording.shortened(_answer_name(classes, answer), NAME_LENGTH)
    return address("errors", **view, said=name)


def _answer_name(classes: Sequence[str], code: int) -> str:
    if code == MISSING:
        return "no answer"
    return classes[code] if code < len(classes) else "no class"


# The curves of a dataset's runs. Points are in SVG's coordinates, where y grows downward.


@dataclass(frozen=True)
class Line:
    run: str
    css: str
    shown_at_first: bool
    points: dict[str, str]  # By the chart's title.
    bins: list[tuple[int, int, int, int]]  # For reliability: x, y, and the y of both bounds.
    counts: Curve  # For the slider.


@dataclass(frozen=True)
class Plot:
    chart: CurveChart
    guide: str  # The points of the line that shows chance or perfect calibration.
    follows_threshold: bool  # If so it has a marker for the slider, and otherwise it has bins.


@dataclass(frozen=True)
class Overlay:
    plots: list[Plot]
    lines: list[Line]
    pools_classes: bool
    stops: list[float]  # The slider's thresholds, ascending.
    start: int  # The index of the stop at which the slider starts.


def overlay(section: Section) -> Overlay | None:
    """If there are too many runs to draw, every system's first seed comes before any second."""
    curves, shown = section.comparison.curves, set(section.runs)
    seeds = [(index, run) for entry in section.entries for index, run in enumerate(entry.runs)]
    in_order = [run for _, run in sorted(seeds, key=lambda seed: seed[0]) if run in shown]
    runs = [
        run
        for run in in_order
        if run in curves and curves[run].overall.positives and curves[run].overall.negatives
    ][:CURVES_DRAWN]
    if not runs:
        return None
    first, drawn = curves[runs[0]], [charts.ROC, charts.PRECISION_RECALL]
    if any(curves[run].reliability for run in runs):
        drawn.append(charts.RELIABILITY)
    lines = [_line(run, index, curves[run], drawn) for index, run in enumerate(runs)]
    threshold = section.comparison.cards[runs[0]].source.threshold
    if threshold is None:
        threshold = 0.5 if first.reliability else 0
    stops = lines[0].counts.thresholds[::-1]
    return Overlay(
        plots=[Plot(c, _points(c.guide(first)), c is not charts.RELIABILITY) for c in drawn],
        lines=lines,
        pools_classes=first.pooled,
        stops=stops,
        start=min(range(len(stops)), key=lambda index: abs(stops[index] - threshold)),
    )


def curves_table(overlay: Overlay, section: Section) -> Markup:
    """The legend. The script fills in each run's counts at the slider's threshold."""
    metrics = [plot.chart.metric for plot in overlay.plots if plot.follows_threshold]
    titles = [metric_of(section.comparison.kind, name).title for name in metrics]
    scripted = ("Threshold", "True positives", "False positives", "Precision", "Recall", "F1")
    headings = [html.column_heading("Run", css="label"), *map(html.column_heading, titles)]
    headings += [html.column_heading(name, css="scripted") for name in scripted]
    rows = []
    for line in overlay.lines:
        name, card = escape(line.run), section.comparison.cards[line.run]
        checked = " checked" if line.shown_at_first else ""
        box = f'<input class="scripted" type="checkbox" value="{name}"{checked}>'
        cells = [html.row_heading(f'<label class="{line.css}">{box}<i></i>{name}</label>')]
        cells += [html.data_cell(wording.number(card.estimate(metric).value)) for metric in metrics]
        rows.append(html.row(cells + [html.data_cell(css="scripted")] * len(scripted)))
    return _scrolling(html.table([html.row(headings)], rows), aria_label="The runs that are drawn")


def _line(run: str, index: int, curves: Curves, drawn: Sequence[CurveChart]) -> Line:
    bins = []
    for bin_ in curves.reliability:
        value = bin_.observed.value or 0
        low, high = (value if y is None else y for y in (bin_.observed.low, bin_.observed.high))
        bins.append((round(_SIDE * bin_.predicted), _y(value), _y(low), _y(high)))
    return Line(
        run=run,
        css=f"series{index % _SERIES_COLOURS}{' dashed' if index >= _SERIES_COLOURS else ''}",
        shown_at_first=index < CURVES_SHOWN_AT_FIRST,
        points={chart.title: _points(chart.line(curves)) for chart in drawn},
        bins=bins,
        counts=curves.grid or curves.overall,
    )


def _points(points: Floats | None) -> str:
    pairs = [] if points is None else np.nan_to_num(points).tolist()
    return " ".join(dict.fromkeys(f"{round(_SIDE * x)},{_y(y)}" for x, y in pairs))


def _y(share: float) -> int:
    return round(_SIDE * (1 - share))
