"""Draws figures quickly, by reusing their axes.

Building and drawing axes takes ten times as long as the rest of a figure. So a `Canvas` with its
axes is cached by its shape. A `Picture` puts marks on it, saves it, and takes the marks off again.
All lengths are in inches.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Transform
from numpy.typing import ArrayLike

from scoresheet.core import wording
from scoresheet.core.model import Estimate, Floats
from scoresheet.rendering.figures import DPI, FONT_SIZE, GREY, INK, png
from scoresheet.rendering.figures.lettering import Label, Labels, fit_text, text_width

MARGIN = 0.2
# The room above the axes for a title with one line of notes, and with two.
ONE_NOTE, TWO_NOTES = 0.7, 0.86
ROW_HEIGHT = 0.24
MIN_WIDTH = 6.4  # This leaves room for the title and the notes.
_LABEL_GAP = 0.12
_PANEL_GAP = 0.75
_TITLE_SIZE, _NOTE_SIZE = 11, 8


class Canvas:
    """A figure that is laid out by hand, because a layout engine would draw everything twice."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = (math.ceil(side * DPI) / DPI for side in (width, height))
        self.figure = Figure((self.width, self.height), DPI)
        self.agg = FigureCanvasAgg(self.figure)

    @property
    def axes(self) -> Axes:
        return self.figure.axes[0]

    @property
    def in_inches(self) -> Transform:
        """Coordinates in inches from the lower left corner."""
        return self.figure.dpi_scale_trans

    def add_axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.width, self.height
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    @cached_property
    def background(self) -> Any:
        """The pixels of everything that stays the same from one picture to the next."""
        self.agg.draw()
        return self.agg.copy_from_bbox(self.figure.bbox)


@dataclass(frozen=True)
class Picture:
    canvas: Canvas
    marks: list[Artist]  # Each is drawn above those before it.
    title: str = ""
    notes: Sequence[str] = ()  # Lines of small print below the title.

    def files(self, stem: str, formats: Sequence[str]) -> list[tuple[str, bytes]]:
        """The name and content of a PNG, and of each of the formats. Call this inside `styled`."""
        figure, agg = self.canvas.figure, self.canvas.agg
        agg.restore_region(self.canvas.background)
        marks = [figure.add_artist(mark) for mark in (*self.marks, self._heading())]
        try:
            for order, mark in enumerate(marks, 1):
                mark.set_zorder(order)
                figure.draw_artist(mark)
            files = [(f"{stem}.png", png(agg))]
            for suffix, date_key in (("pdf", "CreationDate"), ("svg", "Date")):
                if suffix in formats:
                    figure.savefig(file := io.BytesIO(), format=suffix, metadata={date_key: None})
                    files.append((f"{stem}.{suffix}", file.getvalue()))
            return files
        finally:
            for mark in marks:
                mark.remove()

    def _heading(self) -> Labels:
        """A line that is too long is shrunk to as little as 70%, and after that it is shortened."""
        room, labels = self.canvas.width - 2 * MARGIN, []
        lines = [(self.title, 0.25, _TITLE_SIZE, INK)]
        lines += [(note, 0.48 + 0.16 * i, _NOTE_SIZE, GREY) for i, note in enumerate(self.notes)]
        for text, from_top, size, colour in lines:
            shown = fit_text(text, room, 0.7 * size)
            shrunk = size * min(1, room / (text_width([shown], size) or room))
            labels.append(
                Label(MARGIN, self.canvas.height - from_top, shown, "left", shrunk, colour)
            )
        return Labels(self.canvas.in_inches, labels)


def rounded_up(length: float) -> float:
    """To a quarter of an inch, so that figures with similar labels can share a canvas."""
    return math.ceil(length * 4) / 4


# Marks


def line(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, **style: Any) -> Line2D:
    """A coordinate that is None leaves a gap."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    return Line2D(x, y, color=colour, transform=axes.transData, **style)


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, size: float, **style: Any) -> Line2D:
    return line(axes, x, y, colour, linestyle="", marker="o", markersize=size, **style)


def spans(
    axes: Axes, ends: Sequence[tuple[float | None, ...]], y: ArrayLike, colour: str, **style: Any
) -> Line2D:
    """A horizontal line between each pair of ends."""
    x = [end for low, high in ends for end in (low, high, None)]
    return line(axes, np.array(x, float), np.repeat(y, 3), colour, solid_capstyle="butt", **style)


def point_ranges(
    axes: Axes,
    scores: Sequence[Estimate],
    y: Sequence[float],
    colour: str,
    *,
    filled: bool = True,
    size: float = 5.5,
) -> list[Artist]:
    """A point for each score that is defined, on a line if it has an interval."""
    values = np.array([score.value for score in scores], float)
    return [
        spans(axes, [(score.low, score.high) for score in scores], y, colour, linewidth=0.3 * size),
        dots(axes, values, y, colour, size, markerfacecolor=colour if filled else "white"),
    ]


def squares(
    transform: Transform, values: Floats, colours: Colormap, low: float, high: float
) -> QuadMesh:
    """A square of side 1 for each value, starting at the origin. NaN leaves its square blank."""
    down, across = (np.arange(count + 1.0) for count in values.shape)
    return QuadMesh(
        np.dstack(np.meshgrid(across, down)),
        array=np.ma.masked_invalid(values),
        cmap=colours,
        norm=Normalize(low, high),
        edgecolors="white",
        linewidths=1,
        antialiased=False,
        transform=transform,
    )


def score_text(score: Estimate) -> str:
    if score.value is None:
        return "undefined"
    return wording.interval(score) + (" (no interval)" if score.low is None else "")


# Charts with a named row for each run, class or metric. Row i goes from y = i down to y = i + 1.


@dataclass(frozen=True)
class RowLayout:
    panel_width: float
    limits: tuple[float, float]
    right: float  # The room for the text beside each row.
    x_labels: tuple[str, ...]  # One for each panel.
    top: float = TWO_NOTES
    bottom: float = 0.5
    row_height: float = ROW_HEIGHT
    min_width: float = MIN_WIDTH
    integer_ticks: bool = False


def row_chart(names: Sequence[str], layout: RowLayout) -> tuple[Canvas, Labels]:
    """The names must already have been through `fit_text`."""
    canvas = _row_canvas(len(names), room_for_names(names), layout)
    return canvas, row_names(names, canvas.axes.get_yaxis_transform(), layout.panel_width)


def room_for_names(names: Sequence[str]) -> float:
    return rounded_up(text_width(names) + MARGIN + _LABEL_GAP)


def row_names(names: Sequence[str], transform: Transform, inches_per_x: float) -> Labels:
    x = -_LABEL_GAP / inches_per_x
    return Labels(transform, (Label(x, i + 0.5, name, "right") for i, name in enumerate(names)))


def row_centres(count: int) -> list[float]:
    return [row + 0.5 for row in range(count)]


def beside_rows(axes: Axes, texts: Sequence[str], size: float = FONT_SIZE) -> Labels:
    """A text to the right of each row."""
    x = 1 + _LABEL_GAP * axes.figure.dpi / axes.bbox.width
    labels = (Label(x, i + 0.5, text, size=size) for i, text in enumerate(texts))
    return Labels(axes.get_yaxis_transform(), labels)


@lru_cache(maxsize=48)
def _row_canvas(rows: int, left: float, layout: RowLayout) -> Canvas:
    step, height = layout.panel_width + _PANEL_GAP, rows * layout.row_height
    width = left + step * len(layout.x_labels) - _PANEL_GAP + layout.right
    canvas = Canvas(max(width, layout.min_width), layout.top + height + layout.bottom)
    for index, x_label in enumerate(layout.x_labels):
        axes = canvas.add_axes(left + index * step, layout.bottom, layout.panel_width, height)
        axes.set(xlim=layout.limits, ylim=(rows, 0), xlabel=x_label)
        axes.yaxis.set_visible(False)
        axes.spines[["left", "right", "top"]].set_visible(False)
        bins = round(layout.panel_width * 1.7)
        ticks = MaxNLocator(bins, steps=[1, 2, 5, 10], integer=layout.integer_ticks)
        axes.xaxis.set_major_locator(ticks)
        axes.grid(axis="x")
    return canvas
