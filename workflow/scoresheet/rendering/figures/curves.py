"""Draws a `CurveChart`, for a run or a dataset. The legend is beside the axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from scoresheet.core.kind import Kind
from scoresheet.core.model import Floats
from scoresheet.rendering.charts import RELIABILITY, CurveChart
from scoresheet.rendering.figures import GREY, LINES
from scoresheet.rendering.figures.canvas import MARGIN, TWO_NOTES, Canvas, Picture, rounded_up
from scoresheet.rendering.figures.lettering import Label, Labels, fit_text, text_width
from scoresheet.stats.curves import Curves

# Each colour is used twice, solid and then dashed. More colours could not be told apart.
MOST_SERIES = 2 * len(LINES)
# In inches.
_SIDE, _LEFT, _BOTTOM = 3.0, 0.7, 0.55
_LEGEND_LEFT, _SWATCH, _LEGEND_ROW = _LEFT + _SIDE + 0.2, 0.3, 0.2
_LEGEND_SIZE = 8


@dataclass(frozen=True)
class Series:
    """An entry of the legend, with its lines."""

    name: str
    lines: list[Floats]
    style: dict[str, Any]
    score: str = ""


def series_style(chart: CurveChart, index: int, width: float) -> dict[str, Any]:
    is_dashed, colour = divmod(index, len(LINES))
    style = {"color": LINES[colour], "linewidth": width, "linestyle": "--" if is_dashed else "-"}
    return style | {"marker": "o", "markersize": 3.5} if chart is RELIABILITY else style


def score_title(chart: CurveChart, kind: Kind, curves: Curves) -> str:
    return kind.metrics[chart.metric].title + (chart.averaging if curves.pooled else "")


def subject(chart: CurveChart, curves: Curves) -> str:
    """Says which class the chart's main line is about."""
    if curves.pooled:
        return "The likeliest class" if chart is RELIABILITY else "All classes pooled"
    return f"Positive class: {fit_text(curves.overall.name, 1.5)}"


def draw(
    chart: CurveChart,
    name: str,
    series: Sequence[Series],
    curves: Curves,
    notes: list[str],
    score_heading: str = "",
) -> Picture:
    """`curves` are those for which the dotted guide is drawn."""
    dotted = {"color": GREY, "linewidth": 1, "linestyle": ":"}
    series = [*series, Series(chart.guide_label, [chart.guide(curves)], dotted)]
    names_width = text_width([entry.name for entry in series], _LEGEND_SIZE)
    needed = _SWATCH + 0.1 + names_width + (0.55 if score_heading else 0)
    legend_width = rounded_up(max(needed, text_width([score_heading], _LEGEND_SIZE), 1.5))
    canvas = _canvas(chart.x_label, chart.y_label, legend_width)
    right = canvas.width - MARGIN
    top = _BOTTOM + _SIDE - 0.08 - (_LEGEND_ROW if score_heading else 0)

    lines: list[Artist] = []
    labels = [Label(right, top + _LEGEND_ROW, score_heading, "right", _LEGEND_SIZE, GREY)]
    for row, entry in enumerate(series):
        y = top - row * _LEGEND_ROW
        swatch_style: dict[str, Any] = {**entry.style, "marker": ""}
        for points in entry.lines:
            lines.append(Line2D(*points.T, transform=canvas.axes.transData, **entry.style))
        swatch = [_LEGEND_LEFT, _LEGEND_LEFT + _SWATCH]
        lines.append(Line2D(swatch, [y, y], transform=canvas.in_inches, **swatch_style))
        labels.append(Label(_LEGEND_LEFT + _SWATCH + 0.1, y, entry.name, size=_LEGEND_SIZE))
        labels.append(Label(right, y, entry.score, "right", _LEGEND_SIZE))
    # The first series is drawn last, so that it lies on top.
    marks = [*reversed(lines), Labels(canvas.in_inches, labels)]
    return Picture(canvas, marks, f"{name}: {chart.title}", notes)


@lru_cache(maxsize=12)
def _canvas(x_label: str, y_label: str, legend_width: float) -> Canvas:
    canvas = Canvas(_LEGEND_LEFT + legend_width + MARGIN, _BOTTOM + _SIDE + TWO_NOTES)
    axes = canvas.add_axes(_LEFT, _BOTTOM, _SIDE, _SIDE)
    ticks, limits = np.linspace(0, 1, 6), (-0.02, 1.02)
    axes.set(xticks=ticks, yticks=ticks, xlim=limits, ylim=limits, xlabel=x_label, ylabel=y_label)
    axes.spines[["right", "top"]].set_visible(False)
    axes.grid()
    return canvas
