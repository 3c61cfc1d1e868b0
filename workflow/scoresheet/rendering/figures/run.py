"""A run's figures. Each public function draws the figure of its name, or gives None.

There can be thousands of runs, so these reuse cached canvases and do not use seaborn.
"""

from collections import Counter
from functools import lru_cache

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import PowerNorm
from matplotlib.ticker import PercentFormatter

from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scoring import RunResult
from scoresheet.core import wording
from scoresheet.kinds.classification import CLASS_METRICS
from scoresheet.rendering import charts
from scoresheet.rendering.charts import MATRIX_CLASSES, ConfusionMatrix, CurveChart
from scoresheet.rendering.figures import BLUE, FONT_SIZE, INK, LIGHT_BLUE, SHADES, curves
from scoresheet.rendering.figures.canvas import (
    MARGIN,
    ONE_NOTE,
    Canvas,
    Picture,
    RowLayout,
    beside_rows,
    line,
    point_ranges,
    rounded_up,
    row_centres,
    row_chart,
    score_text,
    spans,
    squares,
)
from scoresheet.rendering.figures.lettering import Label, Labels, fit_names, text_width
from scoresheet.stats.curves import Curves

_CONFUSIONS_DRAWN = 25
_NO_CLASS = "(missing)"
_SMALLEST_FONT = 4.5
_WIDEST_MATRIX = 10  # In inches.


def metrics(result: RunResult) -> Picture:
    card = result.card
    bars = charts.bars(card, card.kind.bar_metrics)
    scores, y = [bar.score for bar in bars], row_centres(len(bars))
    texts = [score_text(s) if s.low is None else wording.number(s.value) for s in scores]
    layout = RowLayout(
        panel_width=3.2,
        limits=(0, 1),
        right=0.75 if all(score.low is not None for score in scores) else 1.5,
        x_labels=("",),
        top=ONE_NOTE,
        bottom=0.35,
        row_height=0.3,
        min_width=0,
    )
    canvas, names = row_chart([bar.title for bar in bars], layout)
    intervals = [(score.low, score.high) for score in scores]
    marks = [
        spans(canvas.axes, [(0, bar.length) for bar in bars], y, LIGHT_BLUE, linewidth=13),
        spans(canvas.axes, intervals, y, INK, marker="|", markersize=7),
        beside_rows(canvas.axes, texts),
        names,
    ]
    return Picture(canvas, marks, str(card.run), [f"{_size_note(card)}; {_level_note(card)}"])


def per_class(result: RunResult) -> Picture | None:
    """In the order of the confusion matrix or, if there are too many classes, the worst first."""
    card = result.card
    classes, note = card.per_class, "Items per class are in brackets."
    if not classes:
        return None
    if len(classes) > MATRIX_CLASSES:
        note += f" The {MATRIX_CLASSES} of {len(classes):,} classes with the lowest F1."

        def worst_first(name: str) -> tuple[bool, float, int]:
            scores = card.per_class[name]
            return not scores.support, scores.f1_score or 0, -scores.support

        classes = {
            name: classes[name] for name in sorted(classes, key=worst_first)[:MATRIX_CLASSES]
        }
    named = zip(fit_names(list(classes), 2.5), classes.values(), strict=True)
    x_labels = tuple(metric.title for metric in CLASS_METRICS.values())
    canvas, names = row_chart(
        [f"{name} ({scores.support:,})" for name, scores in named],
        RowLayout(panel_width=1.2, limits=(0, 1), right=0.65, x_labels=x_labels, row_height=0.2),
    )
    marks: list[Artist] = [names]
    for axes, metric in zip(canvas.figure.axes, CLASS_METRICS, strict=True):
        scores = [of_class.estimates[metric] for of_class in classes.values()]
        marks += point_ranges(axes, scores, row_centres(len(scores)), BLUE, size=3.6)
        marks.append(beside_rows(axes, [wording.number(score.value, 2) for score in scores], 8))
    notes = [f"{_size_note(card)}; {_level_note(card)}", note]
    return Picture(canvas, marks, f"{card.run}: scores by class", notes)


def confusion_matrix(result: RunResult) -> Picture | None:
    card = result.card
    if not card.missing_by_class:
        return None
    if len(card.classes) > MATRIX_CLASSES:
        return _commonest_confusions(card)
    matrix, class_names = charts.confusion_matrix(card), (*card.kind.classes, _NO_CLASS)
    names = tuple(class_names[code] for code in matrix.columns)
    is_small = len(card.kind.classes) <= 2
    canvas, labels = (
        _small_matrix(matrix, names, card) if is_small else _large_matrix(matrix, names)
    )
    shades = np.array([[shade for *_, shade in matrix.row_cells(truth)] for truth in matrix.rows])
    transform = canvas.axes.transData
    marks = [squares(transform, shades, SHADES, 0, 1), Labels(transform, labels)]
    return Picture(canvas, marks, str(card.run), [f"{_size_note(card)}; shaded by row"])


def roc(result: RunResult) -> Picture | None:
    return _curves_by_class(charts.ROC, result)


def precision_recall(result: RunResult) -> Picture | None:
    return _curves_by_class(charts.PRECISION_RECALL, result)


def reliability(result: RunResult) -> Picture | None:
    chart, card, found = charts.RELIABILITY, result.card, result.curves
    if found is None or (points := chart.line(found)) is None:
        return None
    series = curves.Series(
        curves.subject(chart, found), [points], curves.series_style(chart, 0, 1.6)
    )
    picture = _curve_picture(chart, card, found, [series], f" The bins have {_level_note(card)}.")
    x = np.repeat([bin_.predicted for bin_ in found.reliability], 3)
    y = np.array([(b.observed.low, b.observed.high, None) for b in found.reliability], float)
    picture.marks.append(line(picture.canvas.axes, x, y.ravel(), BLUE, linewidth=0.9))
    return picture


def _size_note(card: Scorecard) -> str:
    note = wording.count(card.n, card.row_noun)
    if card.missing:
        note += f", {wording.percent(card.share_answered)} answered (the rest {card.policy_note})"
    return note


def _level_note(card: Scorecard) -> str:
    return f"{wording.level(card.settings.intervals.level)} intervals"


def _curves_by_class(chart: CurveChart, result: RunResult) -> Picture | None:
    card, found = result.card, result.curves
    if found is None:
        return None
    classes, remark = found.classes[: curves.MOST_SERIES], ""
    if 0 < len(classes) < len(card.classes):
        remark = f" The {len(classes)} commonest of {len(card.classes):,} classes."
    names = [curves.subject(chart, found), *fit_names([curve.name for curve in classes], 2)]
    styles = [{"color": INK if classes else BLUE, "linewidth": 1.8}]
    styles += [curves.series_style(chart, index, 1) for index in range(len(classes))]
    series = []
    for name, curve, style in zip(names, (found.overall, *classes), styles, strict=True):
        if (points := chart.line(Curves(curve))) is None:
            series.append(curves.Series(f"{name} (undefined)", [], style))
        else:
            series.append(curves.Series(name, [points], style))
    return _curve_picture(chart, card, found, series, remark)


def _curve_picture(
    chart: CurveChart, card: Scorecard, found: Curves, series: list[curves.Series], remark: str
) -> Picture:
    title, score = curves.score_title(chart, card.kind, found), card.estimate(chart.metric)
    notes = [_size_note(card), f"{title}: {score_text(score)}.{remark}"]
    return curves.draw(chart, str(card.run), series, found, notes)


def _small_matrix(
    matrix: ConfusionMatrix, names: tuple[str, ...], card: Scorecard
) -> tuple[Canvas, list[Label]]:
    """Large cells, each with its name below the count if it has one."""
    kind, labels = card.kind, []
    for row, truth in enumerate(matrix.rows):
        for column, (answer, count, _) in enumerate(matrix.row_cells(truth)):
            x, y, cell_name = column + 0.5, row + 0.5, kind.describe_cell(truth, answer)
            labels.append(Label(x, y - 0.08 if cell_name else y, f"{count:,}", "center", 14))
            labels.append(Label(x, y + 0.2, cell_name, "center", 8))
    return _small_matrix_canvas(names, len(matrix.rows)), labels


def _large_matrix(matrix: ConfusionMatrix, names: tuple[str, ...]) -> tuple[Canvas, list[Label]]:
    """Cells and digits are sized to the number of classes, and empty cells show no 0."""
    # A few classes fill a column of a paper. Long counts widen the cells, while the matrix fits.
    longest = str(max(matrix.counts.values(), default=0))
    for_counts = min(text_width([longest], 6) + 0.06, _WIDEST_MATRIX / len(names))
    cell = max(0.2, min(0.7, 4.4 / len(names)), for_counts)
    size, room, labels = min(FONT_SIZE, max(7, cell * 28)), cell - 0.03, []
    for row, truth in enumerate(matrix.rows):
        for column, (_, count, _) in enumerate(matrix.row_cells(truth)):
            if count:
                text = _short_count(count, room)
                shrunk = min(size, room / text_width([text], 1))
                labels.append(Label(column + 0.5, row + 0.5, text, "center", shrunk))
    return _large_matrix_canvas(names, len(matrix.rows), cell, size), labels


def _short_count(count: int, room: float) -> str:
    """In thousands or millions, if all the digits would be too small to read."""
    texts = f"{count:,}", str(count), f"{count / 1e3:.0f}k"
    readable = (text for text in texts if text_width([text], _SMALLEST_FONT) <= room)
    return next(readable, f"{count / 1e6:.1f}M")


@lru_cache(maxsize=8)
def _small_matrix_canvas(names: tuple[str, ...], rows: int) -> Canvas:
    shown = fit_names(names, 1.3)
    width, height = max(1.4, text_width(shown) + 0.1) * len(names), 0.8 * rows
    left = text_width(shown[:rows]) + 0.55
    canvas = Canvas(max(4, left + width + 0.3), ONE_NOTE + height + 0.55)
    _add_matrix_axes(canvas, (left, 0.55, width, height), shown, rows)
    return canvas


@lru_cache(maxsize=4)
def _large_matrix_canvas(names: tuple[str, ...], rows: int, cell: float, size: float) -> Canvas:
    shown = fit_names(names, 2, size)
    widest, width, height = text_width(shown, size), cell * len(names), cell * rows
    is_rotated = widest > cell - 0.06
    left = text_width(shown[:rows], size) + MARGIN + 0.3
    bottom = (widest if is_rotated else 0.15) + 0.42
    canvas = Canvas(max(4.2, left + width + 1.15), ONE_NOTE + height + bottom)
    _add_matrix_axes(canvas, (left, bottom, width, height), shown, rows)
    canvas.axes.tick_params(labelsize=size)
    canvas.axes.tick_params("x", rotation=90 if is_rotated else 0)
    scale = canvas.add_axes(left + width + 0.15, bottom + max(0, height - 3), 0.13, min(height, 3))
    canvas.figure.colorbar(
        ScalarMappable(PowerNorm(charts.SHADE_POWER, 0, 1), SHADES),
        cax=scale,
        label="Share of the true class",
        ticks=[0, 0.1, 0.5, 1],
        format=PercentFormatter(1),
    )
    scale.spines[:].set_visible(False)
    return canvas


def _add_matrix_axes(
    canvas: Canvas, box: tuple[float, float, float, float], names: list[str], rows: int
) -> None:
    axes = canvas.add_axes(*box)
    axes.set_xticks(row_centres(len(names)), names)
    axes.set_yticks(row_centres(rows), names[:rows])
    axes.set(xlim=(0, len(names)), ylim=(rows, 0), xlabel="Predicted", ylabel="Truth")
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[:].set_visible(False)


def _commonest_confusions(card: Scorecard) -> Picture:
    class_size: Counter[int] = Counter()
    for truth, _, count in card.cells:
        class_size[truth] += count
    errors = card.commonest_confusions
    shown = sorted(errors, key=lambda cell: (-cell[2], class_size[cell[0]]))[:_CONFUSIONS_DRAWN]
    codes, classes = (
        sorted({code for cell in shown for code in cell[:2]}),
        (*card.classes, _NO_CLASS),
    )
    name_of = dict(zip(codes, fit_names([classes[code] for code in codes], 2), strict=True))
    pairs = [f"{name_of[truth]} → {name_of[predicted]}" for truth, predicted, _ in shown]
    counts = [count for _, _, count in shown]
    texts = [f"{count:,} of {class_size[truth]:,}" for truth, _, count in shown]

    layout = RowLayout(
        panel_width=2.8,
        limits=(0, max(counts, default=1)),
        right=rounded_up(text_width(texts) + 0.3),
        x_labels=("Items",),
        row_height=0.2,
        integer_ticks=True,
    )
    canvas, names = row_chart(pairs or ["No errors"], layout)
    ends, y = [(0, count) for count in counts], row_centres(len(counts))
    bars = spans(canvas.axes, ends, y, LIGHT_BLUE, linewidth=10)
    total = wording.count(sum(count for _, _, count in errors), "error")
    note = f"Truth → prediction, among {len(card.classes):,} classes: {sum(counts):,} of {total}."
    return Picture(
        canvas,
        [bars, beside_rows(canvas.axes, texts), names],
        f"{card.run}: the commonest confusions",
        [_size_note(card), note],
    )
