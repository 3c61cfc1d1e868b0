"""The figure that matches a table for a paper. It has no title, since the paper gives a caption.

Each metric gets a panel, and each heading a colour. It is drawn at the size at which it is printed,
and all lengths are in inches.
"""

import textwrap
from dataclasses import dataclass, replace

import pandas as pd
import seaborn
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from scoresheet.analysis.paper import PaperBlock, PaperTable
from scoresheet.core import wording
from scoresheet.kinds import METRICS
from scoresheet.rendering import charts
from scoresheet.rendering.figures import GREY, LINES, PALE, styled
from scoresheet.rendering.figures.canvas import Canvas, Picture
from scoresheet.rendering.figures.lettering import Label, Labels, fit_names, fit_text, text_width
from scoresheet.rendering.tables.paper import PARTIAL_MARK, dataset_letters, row_marks

ROWS_DRAWN, HEADINGS_DRAWN = 50, 12
_FONT_SIZE, _SMALL_FONT_SIZE = 8, 7
# The widths of a column and of the page, in a paper with two columns.
_COLUMN_WIDTH, _PAGE_WIDTH = 3.0, 6.2
_MIN_PANEL_WIDTH, _GAP, _LINE_HEIGHT = 0.95, 0.2, 0.15
_POINT_SPACING = 0.085  # From one heading's point to the next, within a row.

# By the index of the heading. Each round of the colours starts on another marker, so that no two
# headings look the same.
_COLOURS = {index: to_hex(LINES[index % len(LINES)]) for index in range(HEADINGS_DRAWN)}
_MARKERS = {index: "osD^vP"[(index + index // len(LINES)) % 6] for index in range(HEADINGS_DRAWN)}


@dataclass(frozen=True)
class _RowPositions:
    """Measured down from the top of the axes."""

    centres: list[float]
    groups: list[tuple[float, str]]
    row_height: float
    height: float


def paper_figure(table: PaperTable, stem: str) -> list[tuple[str, bytes]]:
    with styled():
        return _picture(table).files(stem, ("pdf", "svg"))


def _picture(whole: PaperTable) -> Picture:
    table = _cropped(whole)
    panels = {column.metric: column.title for block in table.blocks for column in block.columns}
    rows, names = _row_positions(table), fit_names(table.row_names, 1.9, _FONT_SIZE)
    groups = [(y, fit_text(text, 2, _FONT_SIZE)) for y, text in rows.groups]
    indent = 0.1 if groups else 0
    groups_width = text_width([text for _, text in groups], _FONT_SIZE)
    left = max(text_width(names, _FONT_SIZE) + indent, groups_width) + _GAP
    needed = left + len(panels) * (_MIN_PANEL_WIDTH + _GAP)
    width = max(_COLUMN_WIDTH if len(panels) == 1 else _PAGE_WIDTH, needed)
    key, legend = _key(table, whole, width), _legend(table, width)
    bottom = 0.42 + _LINE_HEIGHT * len(key)
    above = 0.05 + _LINE_HEIGHT * (legend[-1][1] + 1.3 if legend else 0)
    canvas = Canvas(width, above + rows.height + bottom)

    top, panel_step = bottom + rows.height, (width - left) / len(panels)
    labels = [Label(0.02, top - y, text, size=_FONT_SIZE, colour=GREY) for y, text in groups]
    for y, name, group in zip(rows.centres, names, table.row_groups, strict=True):
        labels.append(Label(0.02 + (indent if group else 0), top - y, name, size=_FONT_SIZE))
    for index, text in enumerate(reversed(key)):
        y = _LINE_HEIGHT * (index + 0.5)
        labels.append(Label(0.02, y, text, size=_SMALL_FONT_SIZE, colour=GREY))
    marks: list[Artist] = []
    for index, (metric, title) in enumerate(panels.items()):
        axes = canvas.add_axes(left + index * panel_step, bottom, panel_step - _GAP, rows.height)
        marks.append(_draw_panel(axes, table, metric, rows))
        arrow = "" if METRICS[metric].higher_is_better else " ↓"
        x, text = left + (index + 0.5) * panel_step - _GAP / 2, title + arrow
        text = fit_text(text, panel_step, _FONT_SIZE)
        labels.append(Label(x, bottom - 0.3, text, "center", _FONT_SIZE))
    for heading, (x, line, text) in enumerate(legend):
        y, swatch = canvas.height - _LINE_HEIGHT * (line + 0.7), Line2D([], [], markersize=4)
        swatch.set(data=([x + 0.06], [y]), color=_COLOURS[heading], marker=_MARKERS[heading])
        swatch.set_transform(canvas.in_inches)
        marks.append(swatch)
        labels.append(Label(x + 0.15, y, text, size=_FONT_SIZE))
    return Picture(canvas, [*marks, Labels(canvas.in_inches, labels)])


def _draw_panel(axes: Axes, table: PaperTable, metric: str, rows: _RowPositions) -> Labels:
    """Draws one metric's scores on the axes. Returns the marks that go beside some of them."""
    records, plotted = [], []
    for heading, block in enumerate(table.blocks):
        offset = _POINT_SPACING * (heading - (len(table.blocks) - 1) / 2)
        entries = next((c.entries for c in block.columns if c.metric == metric), [])
        for entry, y, mark in zip(entries, rows.centres, row_marks(block, table), strict=False):
            if entry and (row := charts.forest_row(entry, metric)).score.value is not None:
                position = {"heading": heading, "y": y + offset, "mark": mark}
                records.append(vars(row) | vars(row.score) | position)
                plotted.append(row)
    labels = []
    if records:
        points = pd.DataFrame(records).astype({"low": float, "high": float})
        _draw_points(axes, points)
        marked = points.assign(x=points[["value", "high"]].max(axis=1))[points["mark"] != ""]
        for point in marked.itertuples():
            colour = _COLOURS[point.heading]
            labels.append(Label(point.x, point.y, f" {point.mark}", size=6, colour=colour))
    _style_axes(axes, charts.plotted_values(plotted), rows)
    return Labels(axes.transData, labels)


def _draw_points(axes: Axes, points: pd.DataFrame) -> None:
    """`points` has a row for each score."""
    coloured = {"y": "y", "hue": "heading", "palette": _COLOURS, "legend": False, "ax": axes}
    ends = points.melt(["heading", "y"], ["low", "high"], value_name="end").dropna()
    if len(ends):
        style = {"linewidth": 1.1, "solid_capstyle": "butt"}
        seaborn.lineplot(ends, x="end", units="y", estimator=None, **coloured, **style)
    seeds = (
        points.explode("seeds", ignore_index=True).dropna(subset="seeds").astype({"seeds": float})
    )
    if len(seeds):
        seaborn.scatterplot(seeds, x="seeds", marker="|", s=30, linewidth=0.6, **coloured)
    shaped = {"x": "value", "style": "heading", "markers": _MARKERS, "linewidth": 0, "zorder": 3}
    seaborn.scatterplot(points, s=22, **shaped, **coloured)
    # A white centre makes a point hollow.
    if len(hollow := points[~points["filled"]]):
        seaborn.scatterplot(hollow, y="y", s=8, color="white", legend=False, ax=axes, **shaped)


def _style_axes(axes: Axes, values: list[float], rows: _RowPositions) -> None:
    margin = 0.09 * (max(values) - min(values)) or 0.05
    axes.set(xlim=(min(values) - margin, max(values) + margin), ylim=(rows.height, 0), xlabel="")
    bins = max(3, round(axes.bbox.width / axes.figure.dpi * 2.6))
    axes.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(labelsize=_SMALL_FONT_SIZE, length=2, pad=2)
    axes.yaxis.set_visible(False)
    seaborn.despine(ax=axes, left=True)
    axes.grid(axis="x")
    for y in rows.centres[::2]:
        band = y - rows.row_height / 2, y + rows.row_height / 2
        axes.axhspan(*band, color=PALE, alpha=0.45, linewidth=0, zorder=0)


def _cropped(table: PaperTable) -> PaperTable:
    rows = slice(ROWS_DRAWN)
    blocks = [
        PaperBlock(
            block.heading,
            block.row_datasets[rows],
            [replace(column, entries=column.entries[rows]) for column in block.columns],
        )
        for block in table.blocks[:HEADINGS_DRAWN]
    ]
    names, groups = table.row_names[rows], table.row_groups[rows]
    return replace(table, row_names=names, row_groups=groups, blocks=blocks)


def _row_positions(table: PaperTable) -> _RowPositions:
    row_height = 0.09 + _POINT_SPACING * len(table.blocks)
    centres, groups, y = [], [], 0.0
    for group, previous in zip(table.row_groups, ["", *table.row_groups], strict=False):
        if group != previous:
            groups.append((y + _LINE_HEIGHT * 0.65, group))
            y += _LINE_HEIGHT * 1.1
        centres.append(y + row_height / 2)
        y += row_height
    return _RowPositions(centres, groups, row_height, y)


def _legend(table: PaperTable, width: float) -> list[tuple[float, int, str]]:
    """For each heading: its distance from the left, the number of its line, and its text."""
    headings = [block.heading for block in table.blocks if block.heading]
    entries, x, line = [], 0.0, 0
    for text in fit_names(headings, 2.5, _FONT_SIZE):
        length = text_width([text], _FONT_SIZE) + 0.35
        if x and x + length > width:
            x, line = 0, line + 1
        entries.append((x, line, text))
        x += length
    return entries


def _key(table: PaperTable, whole: PaperTable, width: float) -> list[str]:
    """The lines of small print that explain the marks."""
    columns = [column for block in table.blocks for column in block.columns]
    entries = [entry for column in columns for entry in column.entries if entry]
    notes = [f"Lines: {wording.level(table.level)} intervals."]
    if any(entry.among_best for entry in entries):
        notes.append("Filled: cannot be told from the best.")
    if any(len(entry.runs) > 1 for entry in entries):
        notes.append("Ticks: seeds.")
    if mixed := [
        f"({letter}) {dataset.name}" for dataset, letter in dataset_letters(table).items()
    ]:
        notes.append(f"Different samples, not compared: {wording.series(mixed, 26)}.")
    if any(PARTIAL_MARK in mark for block in table.blocks for mark in row_marks(block, table)):
        notes.append(f"{PARTIAL_MARK} On a part of the items.")
    if len(whole.row_names) > ROWS_DRAWN or len(whole.blocks) > HEADINGS_DRAWN:
        notes.append(f"At most {ROWS_DRAWN} rows and {HEADINGS_DRAWN} headings are drawn.")
    lines = textwrap.wrap(" ".join(notes), int(width * 18.5), break_on_hyphens=False)
    return [fit_text(line, width, _SMALL_FONT_SIZE) for line in lines]
