"""ROC, precision-recall and reliability figures, of one run or of a dataset's runs together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.model import Floats, Task
from scoresheet.rendering.figures import canvas, notes, rows, square
from scoresheet.rendering.figures.canvas import Picture
from scoresheet.rendering.figures.lettering import label, labels
from scoresheet.rendering.figures.square import Series, nth_style
from scoresheet.rendering.figures.style import BLUE, GREY, INK
from scoresheet.stats.curves import Bin, Curve, Curves
from scoresheet.stats.metrics import METRICS

# An overlay has no room for intervals, and without them a bin of a few items is only noise.
_SMALL_BIN = 10
_DIAGONAL = np.array([[0.0, 0], [1, 1]])
_DOTTED = {"color": GREY, "linewidth": 1, "linestyle": ":"}
_POINTS = {"marker": "o", "markersize": 3.5}


def _lines(points: Floats | None) -> list[Floats]:
    return [] if points is None else [points]


def _reliability(bins: list[Bin], least: int = 1) -> list[Floats]:
    points = [(each.predicted, each.observed.value) for each in bins if each.n >= least]
    return [np.array(points, float).reshape(-1, 2)]


def _prevalence(curve: Curve) -> Floats:
    return np.array([[0, curve.prevalence], [1, curve.prevalence]])


@dataclass(frozen=True)
class _Kind:
    title: str
    axes: tuple[str, str]
    metric: str  # The one that sums it up.
    over_classes: str = ""  # How that is averaged. It is not the area under the pooled curve.
    guide: str = "Chance"
    guide_line: Callable[[Curve], Floats] = lambda _: _DIAGONAL

    def score_title(self, task: Task) -> str:
        return METRICS[self.metric].title + ("" if task.has_positive else self.over_classes)

    def picture(
        self, of: str, series: list[Series], overall: Curve, small_print: list[str], over: str = ""
    ) -> Picture:
        guide = Series(self.guide, [self.guide_line(overall)], _DOTTED)
        chart, marks = square.plot([*series, guide], *self.axes, over)
        return Picture(chart, marks, f"{of}: {self.title}", small_print)


_ROC = _Kind(
    title="ROC",
    axes=("False positive rate", "True positive rate"),
    metric="roc_auc",
    over_classes=" (one against one)",
)
_PRECISION_RECALL = _Kind(
    title="precision and recall",
    axes=("Recall", "Precision"),
    metric="average_precision",
    over_classes=" (macro)",
    guide_line=_prevalence,
)
_RELIABILITY = _Kind(
    title="reliability",
    axes=("Predicted probability", "Observed share"),
    metric="brier",
    guide="Calibrated",
)
_BY_THRESHOLD = {
    "roc": (_ROC, Curve.roc),
    "precision_recall": (_PRECISION_RECALL, Curve.precision_recall),
}


def run_curves(card: Scorecard, curves: Curves) -> dict[str, Picture]:
    task, pictures = card.task, {}

    def picture(kind: _Kind, series: list[Series], remark: str) -> Picture:
        score = f"{kind.score_title(task)}: {rows.spelled(card.estimate(kind.metric))}.{remark}"
        return kind.picture(str(card.run), series, curves.overall, [notes.on_run(card), score])

    of_classes, remark = curves.classes[: square.MOST_SERIES], ""
    if 0 < len(of_classes) < len(task.classes):
        remark = f" The {len(of_classes)} commonest of {len(task.classes):,} classes."
    names = [_subject(task, "All classes pooled"), *labels([c.name for c in of_classes], 2)]
    styles = [{"color": INK if of_classes else BLUE, "linewidth": 1.8}]
    styles += [nth_style(index, 1) for index in range(len(of_classes))]
    for name, (kind, trace) in _BY_THRESHOLD.items():
        lines = [_lines(trace(curve)) for curve in (curves.overall, *of_classes)]
        series = [
            Series(shown if line else f"{shown} (undefined)", line, style)
            for shown, line, style in zip(names, lines, styles, strict=True)
        ]
        pictures[name] = picture(kind, series, remark)

    if bins := curves.reliability:
        style = nth_style(0, 1.6) | _POINTS
        series = [Series(_subject(task, "The likeliest class"), _reliability(bins), style)]
        level = notes.on_level(card.settings.intervals.level)
        pictures["reliability"] = drawn = picture(_RELIABILITY, series, f" The bins have {level}.")
        x = np.repeat([each.predicted for each in bins], 3)
        y = np.array([(each.observed.low, each.observed.high, None) for each in bins], float)
        drawn.marks.append(canvas.line(drawn.chart.axes, x, y.ravel(), BLUE, linewidth=0.9))
    return pictures


def dataset_curves(comparison: Comparison) -> dict[str, Picture]:
    """A system has a line for each seed, and the same colour in every figure."""
    task, curves = comparison.task, comparison.curves
    having = [each for each in comparison.board().entries if curves.keys() >= set(each.runs)]
    entries = having[: square.MOST_SERIES]
    if not entries:
        return {}
    names = notes.entry_labels(comparison, entries, 2.5)
    fullest = curves[max(entries, key=lambda entry: entry.share_of_items).runs[0]].overall

    def picture(kind: _Kind, lines: dict[str, list[Floats]], remark: str) -> Picture:
        series = []
        for index, (name, entry) in enumerate(zip(names, entries, strict=True)):
            if lines.keys() >= set(entry.runs):
                style = nth_style(index, 0.9 if entry.runs[1:] else 1.4)
                style |= _POINTS if kind is _RELIABILITY else {}
                scores = [comparison.cards[run].estimate(kind.metric).value for run in entry.runs]
                mean = None if None in scores else float(np.array(scores).mean())
                own = [line for run in entry.runs for line in lines[run]]
                series.append(Series(name, own, style, wording.number(mean)))
        if comparison.dataset.seeded:
            remark += " Lines are seeds, and scores their mean."
        counted = notes.on_dataset(comparison, len(entries), len(having), comparison.noun)
        name, over = comparison.dataset.name, kind.score_title(task)
        return kind.picture(name, series, fullest, [counted, remark], over)

    shown = {run: curves[run] for entry in entries for run in entry.runs}
    pictures = {}
    for name, (kind, trace) in _BY_THRESHOLD.items():
        lines = {run: _lines(trace(each.overall)) for run, each in shown.items()}
        pictures[name] = picture(kind, lines, f"{_subject(task, 'All classes pooled')}.")
    least = min(_SMALL_BIN, comparison.n // (2 * _SMALL_BIN))
    if binned := {run: each.reliability for run, each in shown.items() if each.reliability}:
        remark = f"{_subject(task, 'The likeliest class')}."
        if any(each.n < least for bins in binned.values() for each in bins):
            remark += f" Bins of under {least} items are left out."
        lines = {run: _reliability(bins, least) for run, bins in binned.items()}
        pictures["reliability"] = picture(_RELIABILITY, lines, remark)
    return pictures


def _subject(task: Task, otherwise: str) -> str:
    return otherwise if task.positive is None else f"Positive class: {label(task.positive, 1.5)}"
