"""The figure that matches a table for a paper. It has no title, since the paper gives a caption.

Each metric has a panel and each heading a colour. It is drawn at the size at which it is printed.
"""

import textwrap
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.ticker import MaxNLocator

from scoresheet import wording
from scoresheet.analysis.paper import PaperBlock, PaperColumn, PaperTable
from scoresheet.model import Estimate
from scoresheet.rendering.figures import canvas, style
from scoresheet.rendering.figures.canvas import Chart, File, Picture
from scoresheet.rendering.figures.lettering import Word, Words, inches, label, labels
from scoresheet.rendering.tables.layouts.paper import PARTIAL, letters, marks
from scoresheet.stats.metrics import METRICS

_SIZE, _SMALL = 8, 7
# In inches: a two-column paper's column and its page, the least panel, a gap, and a line of text.
_COLUMN, _PAGE, _PANEL, _GAP, _LINE = 3.0, 6.2, 0.95, 0.2, 0.15
_SHAPES = "osD^vP"
ROWS_DRAWN, HEADINGS_DRAWN = 50, 12


@dataclass(frozen=True)
class _Rows:
    """In inches from the top of the axes."""

    middles: list[float]
    groups: list[tuple[float, str]]
    height: float
    step: float  # From one heading's point to the next, within a row.


def paper_figure(table: PaperTable) -> list[File]:
    with style.styled():
        return _picture(table).files(table.name, ("pdf", "svg"))


def _cropped(table: PaperTable) -> PaperTable:
    rows = slice(ROWS_DRAWN)
    blocks = [
        PaperBlock(
            block.heading,
            block.samples[rows],
            [replace(c, entries=c.entries[rows]) for c in block.columns],
        )
        for block in table.blocks[:HEADINGS_DRAWN]
    ]
    return replace(table, names=table.names[rows], groups=table.groups[rows], blocks=blocks)


def _picture(whole: PaperTable) -> Picture:
    table = _cropped(whole)
    panels = {c.metric: c.title for block in table.blocks for c in block.columns}
    rows, names = _rows(table), labels(table.names, 1.9, _SIZE)
    groups = [(y, label(text, 2, _SIZE)) for y, text in rows.groups]
    indent = 0.1 * bool(groups)
    left = max(inches(names, _SIZE) + indent, inches([g for _, g in groups], _SIZE)) + _GAP
    needed = left + len(panels) * (_PANEL + _GAP)
    width = max(_COLUMN if len(panels) == 1 else _PAGE, needed)
    key = _key(table, whole, width)
    legend = _legend(table, width)
    bottom = 0.42 + _LINE * len(key)
    top = 0.05 + _LINE * (legend[-1][1] + 1.3 if legend else 0)
    chart = Chart(width, top + rows.height + bottom)

    ceiling, step = bottom + rows.height, (width - left) / len(panels)
    words = [Word(0.02, ceiling - y, text, size=_SIZE, colour=style.GREY) for y, text in groups]
    words += [
        Word(0.02 + indent * bool(group), ceiling - y, name, size=_SIZE)
        for y, name, group in zip(rows.middles, names, table.groups, strict=True)
    ]
    words += [
        Word(0.02, _LINE * (len(key) - i - 0.5), line, size=_SMALL, colour=style.GREY)
        for i, line in enumerate(key)
    ]
    drawn: list[Artist] = []
    for index, (metric, title) in enumerate(panels.items()):
        axes = chart.add_axes(left + index * step, bottom, step - _GAP, rows.height)
        _scale(axes, table, metric, rows)
        lower = "" if METRICS[metric].higher_is_better else " ↓"
        middle = left + (index + 0.5) * step - _GAP / 2
        words.append(Word(middle, bottom - 0.3, label(title + lower, step, _SIZE), "center", _SIZE))
        for place, block in enumerate(table.blocks):
            for column in (each for each in block.columns if each.metric == metric):
                drawn += _points(axes, table, place, block, column, rows)
    for place, (x, line, text) in enumerate(legend):
        y, colour = chart.height - _LINE * (line + 0.7), _colour(place)
        sign = canvas.line(chart.axes, [x + 0.06], [y], colour, marker=_shape(place), markersize=4)
        sign.set_transform(chart.in_inches)
        drawn.append(sign)
        words.append(Word(x + 0.15, y, text, size=_SIZE))
    return Picture(chart, [*drawn, Words(chart.in_inches, words)])


def _rows(table: PaperTable) -> _Rows:
    step = 0.085
    middles, groups, down, row = [], [], 0.0, 0.09 + step * len(table.blocks)
    for group, above in zip(table.groups, ["", *table.groups], strict=False):
        if group != above:
            groups.append((down + _LINE * 0.65, group))
            down += _LINE * 1.1
        middles.append(down + row / 2)
        down += row
    return _Rows(middles, groups, down, step)


def _legend(table: PaperTable, width: float) -> list[tuple[float, int, str]]:
    """Each heading, with how far along which line it stands."""
    entries, x, line = [], 0.0, 0
    for text in labels([each.heading for each in table.blocks if each.heading], 2.5, _SIZE):
        length = inches([text], _SIZE) + 0.35
        x, line = (0, line + 1) if x and x + length > width else (x, line)
        entries.append((x, line, text))
        x += length
    return entries


def _key(table: PaperTable, whole: PaperTable, width: float) -> list[str]:
    entries = [e for block in table.blocks for c in block.columns for e in c.entries if e]
    notes = [f"Lines: {wording.level(table.level)} intervals."]
    if any(each.among_best for each in entries):
        notes.append("Filled: cannot be told from the best.")
    if any(each.runs[1:] for each in entries):
        notes.append("Ticks: seeds.")
    if samples := [f"({letter}) {sample.name}" for sample, letter in letters(table).items()]:
        notes.append(f"Different samples, not compared: {wording.series(samples, 26)}.")
    if any(PARTIAL in mark for block in table.blocks for mark in marks(block, table)):
        notes.append(f"{PARTIAL} On a part of the items.")
    if table.names != whole.names or whole.blocks[HEADINGS_DRAWN:]:
        notes.append(f"At most {ROWS_DRAWN} rows and {HEADINGS_DRAWN} headings are drawn.")
    lines = textwrap.wrap(" ".join(notes), int(width * 18.5), break_on_hyphens=False)
    return [label(line, width, _SMALL) for line in lines]


def _scale(axes: Axes, table: PaperTable, metric: str, rows: _Rows) -> None:
    columns = (c for block in table.blocks for c in block.columns if c.metric == metric)
    entries = [each for column in columns for each in column.entries if each]
    figures = (x for each in entries for x in (*vars(each.estimate(metric)).values(), *each.scores))
    known = [x for x in figures if x is not None] or [0, 1]
    margin = 0.09 * (max(known) - min(known)) or 0.05
    axes.set(xlim=(min(known) - margin, max(known) + margin), ylim=(rows.height, 0))
    bins = max(3, round(axes.bbox.width / axes.figure.dpi * 2.6))
    axes.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(labelsize=_SMALL, length=2, pad=2)
    axes.yaxis.set_visible(False)
    axes.spines[["left", "right", "top"]].set_visible(False)
    axes.grid(axis="x")
    half = (rows.step * len(table.blocks) + 0.09) / 2
    for y in rows.middles[::2]:
        axes.axhspan(y - half, y + half, color=style.PALE, alpha=0.45, linewidth=0, zorder=0)


def _points(
    axes: Axes, table: PaperTable, place: int, block: PaperBlock, column: PaperColumn, rows: _Rows
) -> list[Artist]:
    colour, entries = _colour(place), column.entries
    y = np.array(rows.middles) + rows.step * (place - (len(table.blocks) - 1) / 2)
    scores = [each.estimate(column.metric) if each else Estimate() for each in entries]
    x, best = (
        np.array([each.value for each in scores], float),
        np.array([bool(e and e.among_best) for e in entries]),
    )
    seeds = [
        (s, at) for e, at in zip(entries, y, strict=True) if e and e.runs[1:] for s in e.scores
    ]
    point = {"linestyle": "", "marker": _shape(place), "markersize": 3.8, "markeredgewidth": 0.9}
    tick = {"linestyle": "", "marker": "|", "markersize": 5.5, "markeredgewidth": 0.6}
    notes = (
        Word(max(s.value, s.high or s.value), at, f" {mark}", size=6, colour=colour)
        for s, at, mark in zip(scores, y, marks(block, table), strict=True)
        if mark and s.value is not None
    )
    return [
        canvas.spans(axes, [(each.low, each.high) for each in scores], y, colour, linewidth=1.1),
        canvas.line(
            axes, np.array([s for s, _ in seeds], float), [at for _, at in seeds], colour, **tick
        ),
        canvas.line(axes, x[best], y[best], colour, **point),
        canvas.line(axes, x[~best], y[~best], colour, markerfacecolor="white", **point),
        Words(axes.transData, notes),
    ]


def _colour(place: int) -> str:
    return to_hex(style.LINES[place % len(style.LINES)])


def _shape(place: int) -> str:
    """Each round of the colours starts on another shape, so that no two headings look alike."""
    return _SHAPES[(place + place // len(style.LINES)) % len(_SHAPES)]
