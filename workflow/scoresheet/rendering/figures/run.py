"""A run's figures: its scores, overall and by class, its confusions and its curves."""

from collections.abc import Callable, Iterator, Sequence

from matplotlib.artist import Artist

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scores import Scores
from scoresheet.rendering.figures import canvas, notes, rows
from scoresheet.rendering.figures.canvas import File, Picture
from scoresheet.rendering.figures.confusion import CLASSES_DRAWN, confusion_figure
from scoresheet.rendering.figures.curves import run_curves
from scoresheet.rendering.figures.lettering import labels
from scoresheet.rendering.figures.style import BLUE, INK, LIGHT_BLUE, styled
from scoresheet.stats.metrics import HEADLINE, METRICS, OF_A_CLASS, title

# They share a scale from 0 to 1, on which more is better.
_BARS = (*HEADLINE, "roc_auc", "average_precision")


def run_figures(scores: Scores, formats: Sequence[str]) -> Iterator[File]:
    card = scores.card
    figures: dict[str, Callable[[Scorecard], Picture]] = {"metrics": _bars}
    if card.confusion or card.per_class:
        figures["confusion_matrix"] = confusion_figure(card.task)
    if card.per_class:
        figures["per_class"] = _per_class
    with styled():
        pictures = {name: figure(card) for name, figure in figures.items()}
        if scores.curves:
            pictures |= run_curves(card, scores.curves)
        files = [file for name, each in pictures.items() for file in each.files(name, formats)]
    return iter(files)


def _bars(card: Scorecard) -> Picture:
    shown = {name: card.estimates[name] for name in _BARS if name in card.estimates}
    scores, y = list(shown.values()), rows.middles(len(shown))
    values = [rows.spelled(s) if s.low is None else wording.number(s.value) for s in scores]
    right = 0.75 if all(each.low is not None for each in scores) else 1.5
    shape = rows.Shape(
        3.2, (0, 1), right, ("",), top=canvas.ONE_NOTE, bottom=0.35, row=0.3, least_width=0
    )
    chart, names = rows.named_rows([title(name, card.task) for name in shown], shape)
    ends = [(each.low, each.high) for each in scores]
    marks = [
        canvas.spans(chart.axes, [(0, each.value) for each in scores], y, LIGHT_BLUE, linewidth=13),
        canvas.spans(chart.axes, ends, y, INK, marker="|", markersize=7),
        rows.beside(chart.axes, values),
        names,
    ]
    note = f"{notes.on_run(card)}; {notes.on_level(card.settings.intervals.level)}"
    return Picture(chart, marks, str(card.run), [note])


def _per_class(card: Scorecard) -> Picture:
    """In the order of the confusion matrix or, with more classes than that shows, the worst."""
    classes, which = card.per_class, "Items per class are in brackets."
    if len(classes) > CLASSES_DRAWN:
        which += f" The {CLASSES_DRAWN} of {len(classes):,} classes with the lowest F1."
        worst = sorted(
            classes.items(), key=lambda c: (not c[1].support, c[1].f1_score or 0, -c[1].support)
        )
        classes = dict(worst[:CLASSES_DRAWN])
    named = zip(labels(list(classes), 2.5), classes.values(), strict=True)
    panels = tuple(METRICS[name].title for name in OF_A_CLASS)
    shape = rows.Shape(1.2, (0, 1), 0.65, panels, row=0.2)
    chart, names = rows.named_rows([f"{name} ({each.support:,})" for name, each in named], shape)
    marks: list[Artist] = [names]
    for axes, metric in zip(chart.figure.axes, OF_A_CLASS, strict=True):
        scores = [each.estimates[metric] for each in classes.values()]
        marks += rows.intervals(axes, scores, rows.middles(len(scores)), BLUE, size=3.6)
        marks.append(rows.beside(axes, [wording.number(each.value, 2) for each in scores], 8))
    note = f"{notes.on_run(card)}; {notes.on_level(card.settings.intervals.level)}"
    return Picture(chart, marks, f"{card.run}: scores by class", [note, which])
