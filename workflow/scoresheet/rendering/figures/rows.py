"""Charts with a named row for each run, class or metric. Row i lies from i to i + 1, downwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Transform

from scoresheet import wording
from scoresheet.model import Estimate
from scoresheet.rendering.figures import canvas
from scoresheet.rendering.figures.canvas import MARGIN, Chart
from scoresheet.rendering.figures.lettering import Word, Words, inches
from scoresheet.rendering.figures.style import FONT_SIZE

_BESIDE = 0.12  # Inches between the axes and a label.
_BETWEEN = 0.75  # And between two panels.
_ROW = 0.24
_LEAST_WIDTH = 6.4  # Of the whole, to leave room for the heading.


@dataclass(frozen=True)
class Shape:
    """Lengths are in inches."""

    width: float  # Of one panel.
    limits: tuple[float, float]
    right: float
    panels: tuple[str, ...]  # The label under each one's scale.
    top: float = canvas.TWO_NOTES
    bottom: float = 0.5
    row: float = _ROW
    least_width: float = _LEAST_WIDTH
    whole: bool = False  # Whether the scale counts.


def named_rows(names: Sequence[str], shape: Shape) -> tuple[Chart, Words]:
    """The names are labels already."""
    chart = _chart(len(names), _left(names), shape)
    return chart, _names(names, chart.axes.get_yaxis_transform(), shape.width)


def named_grid(
    names: Sequence[str], columns: int, cell: float, right: float, bottom: float
) -> tuple[Chart, Transform, Words]:
    """With no scale it needs no axes, which are slow to build. The transform counts in cells."""
    left, top = _left(names), bottom + _ROW * len(names)
    chart = _blank(max(left + columns * cell + right, _LEAST_WIDTH), top + canvas.TWO_NOTES)
    place = Affine2D().scale(cell, -_ROW).translate(left, top) + chart.in_inches
    return chart, place, _names(names, place, cell)


def _left(names: Sequence[str]) -> float:
    return canvas.rounded_up(inches(names) + MARGIN + _BESIDE)


def _names(names: Sequence[str], place: Transform, unit: float) -> Words:
    return Words(place, (Word(-_BESIDE / unit, i + 0.5, n, "right") for i, n in enumerate(names)))


_blank = lru_cache(maxsize=8)(Chart)


@lru_cache(maxsize=48)
def _chart(count: int, left: float, shape: Shape) -> Chart:
    step, height = shape.width + _BETWEEN, count * shape.row
    across = left + step * len(shape.panels) - _BETWEEN + shape.right
    chart = Chart(max(across, shape.least_width), shape.top + height + shape.bottom)
    for index, panel in enumerate(shape.panels):
        axes = chart.add_axes(left + index * step, shape.bottom, shape.width, height)
        axes.set(xlim=shape.limits, ylim=(count, 0))
        axes.yaxis.set_visible(False)
        axes.spines[["left", "right", "top"]].set_visible(False)
        bins = round(shape.width * 1.7)
        axes.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10], integer=shape.whole))
        axes.grid(axis="x")
        axes.set_xlabel(panel)
    return chart


def middles(count: int) -> list[float]:
    return [row + 0.5 for row in range(count)]


def beside(axes: Axes, texts: Sequence[str], size: float = FONT_SIZE) -> Words:
    """A text to the right of each row."""
    x = 1 + _BESIDE * axes.figure.dpi / axes.bbox.width
    words = (Word(x, i + 0.5, text, size=size) for i, text in enumerate(texts))
    return Words(axes.get_yaxis_transform(), words)


def intervals(
    axes: Axes,
    scores: Sequence[Estimate],
    y: Sequence[float],
    colour: str,
    *,
    filled: bool = True,
    size: float = 5.5,
) -> list[Artist]:
    """A point for each score that is defined, on a line where it has an interval."""
    values = np.array([each.value for each in scores], float)
    return [
        canvas.spans(
            axes, [(each.low, each.high) for each in scores], y, colour, linewidth=0.3 * size
        ),
        canvas.dots(axes, values, y, colour, size, markerfacecolor=colour if filled else "white"),
    ]


def spelled(score: Estimate) -> str:
    if score.value is None:
        return "undefined"
    return wording.interval(score) + (" (no interval)" if score.low is None else "")
