"""A chart: axes laid out in inches, which are drawn once and then serve many figures.

Building and drawing axes takes ten times as long as the rest of a figure. So charts are cached by
their shape, and a figure is a chart with marks on it, which are taken off again once it is saved.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import QuadMesh
from matplotlib.colors import Colormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform
from numpy.typing import ArrayLike

from scoresheet.model import Floats
from scoresheet.rendering.figures.lettering import Word, Words, inches, label
from scoresheet.rendering.figures.png import png
from scoresheet.rendering.figures.style import DPI, GREY, INK

File = tuple[str, bytes]
MARGIN = 0.2
# The room above the axes for a title with one line of notes, and with two.
ONE_NOTE, TWO_NOTES = 0.7, 0.86
_NOTE_SIZE = 8


class Chart:
    """A canvas of this size in inches. A layout engine would draw everything twice."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = (math.ceil(side * DPI) / DPI for side in (width, height))
        self.figure = Figure((self.width, self.height), DPI)
        self.canvas = FigureCanvasAgg(self.figure)

    @property
    def axes(self) -> Axes:
        return self.figure.axes[0]

    @property
    def in_inches(self) -> Transform:
        """From the lower left corner."""
        return self.figure.dpi_scale_trans

    def add_axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.width, self.height
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    @cached_property
    def backdrop(self) -> Any:
        """The pixels of all that is fixed."""
        self.canvas.draw()
        return self.canvas.copy_from_bbox(self.figure.bbox)


@dataclass(frozen=True)
class Picture:
    """A chart with marks on it, each above those before it."""

    chart: Chart
    marks: list[Artist]
    title: str = ""
    notes: Sequence[str] = ()  # A line each.

    def files(self, name: str, formats: Sequence[str]) -> list[File]:
        """A PNG, and any vector formats. Call it within `styled`."""
        figure, canvas = self.chart.figure, self.chart.canvas
        canvas.restore_region(self.chart.backdrop)
        marks = [figure.add_artist(mark) for mark in (*self.marks, self._heading())]
        try:
            for order, mark in enumerate(marks, 1):
                mark.set_zorder(order)
                figure.draw_artist(mark)
            made = [(f"{name}.png", png(canvas))]
            for kind, date in (("pdf", "CreationDate"), ("svg", "Date")):
                if kind in formats:
                    figure.savefig(drawing := io.BytesIO(), format=kind, metadata={date: None})
                    made.append((f"{name}.{kind}", drawing.getvalue()))
            return made
        finally:
            for mark in marks:
                mark.remove()

    def _heading(self) -> Words:
        """Each line is smaller where it would not fit, down to a size that can still be read."""
        room, words = self.chart.width - 2 * MARGIN, []
        lines = [(self.title, 0.25, 11, INK)]
        lines += [(note, 0.48 + 0.16 * i, _NOTE_SIZE, GREY) for i, note in enumerate(self.notes)]
        for text, down, size, colour in lines:
            shown = label(text, room, 0.7 * size)
            fitting = size * min(1, room / (inches([shown], size) or room))
            words.append(Word(MARGIN, self.chart.height - down, shown, "left", fitting, colour))
        return Words(self.chart.in_inches, words)


def rounded_up(length: float) -> float:
    """To a quarter of an inch, so that figures with labels of like widths share a chart."""
    return math.ceil(length * 4) / 4


def line(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, **style: Any) -> Line2D:
    """None leaves a gap."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    return Line2D(x, y, color=colour, transform=axes.transData, **style)


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str, size: float, **style: Any) -> Line2D:
    return line(axes, x, y, colour, linestyle="", marker="o", markersize=size, **style)


def spans(
    axes: Axes, ends: Sequence[tuple[float | None, ...]], y: ArrayLike, colour: str, **style: Any
) -> Line2D:
    """A level line between each two ends."""
    x = [end for low, high in ends for end in (low, high, None)]
    return line(axes, np.array(x, float), np.repeat(y, 3), colour, solid_capstyle="butt", **style)


def cells(place: Transform, values: Floats, colours: Colormap, low: float, high: float) -> QuadMesh:
    """Squares of side 1, from the origin. NaN leaves one blank."""
    down, across = (np.arange(count + 1.0) for count in values.shape)
    return QuadMesh(
        np.dstack(np.meshgrid(across, down)),
        array=np.ma.masked_invalid(values),
        cmap=colours,
        norm=Normalize(low, high),
        edgecolors="white",
        linewidths=1,
        antialiased=False,
        transform=place,
    )
