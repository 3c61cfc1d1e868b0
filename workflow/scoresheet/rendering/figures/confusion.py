"""Which classes a run confuses: a matrix or, with too many classes for one, the commonest pairs."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.model import Floats, Ints, Task
from scoresheet.rendering.figures import canvas, notes, rows
from scoresheet.rendering.figures.canvas import Chart, Picture
from scoresheet.rendering.figures.lettering import Word, Words, inches, labels
from scoresheet.rendering.figures.style import INK, LIGHT_BLUE, SHADES
lazy from scoresheet.rendering.figures.heatmap import many_classes  # Seaborn is slow to load.

CLASSES_DRAWN = 50
_PAIRS_DRAWN = 25
_MISSING = "(missing)"

# From the columns' names, counts and shares: a chart, the cells' shades, and the words on them.
_Layout = Callable[[list[str], Ints, Floats], tuple[Chart, Floats, list[Word]]]


def confusion_figure(task: Task) -> Callable[[Scorecard], Picture]:
    """Call this outside `styled`: seaborn keeps the settings it is loaded under as the user's."""
    if len(task.classes) > CLASSES_DRAWN:
        return _commonest
    if len(task.classes) <= 2:
        return partial(_matrix, partial(_two_classes, task.has_positive))
    return partial(_matrix, many_classes)


def _matrix(layout: _Layout, card: Scorecard) -> Picture:
    task = card.task
    counts = np.zeros((task.no_class, task.no_class + 1), np.int64)
    for true, said, count in card.cells:
        counts[true, said] = count
    names = [*task.classes, _MISSING]
    if not counts[:, -1].any():
        counts, names = counts[:, :-1], names[:-1]
    if task.has_positive:
        counts, names = counts[::-1, ::-1], names[::-1]
    # Shares of the true class, so that a rare class shows as well as a common one.
    chart, shades, words = layout(
        names, counts, counts / np.maximum(counts.sum(1, keepdims=True), 1)
    )
    place = chart.axes.transData
    marks = [canvas.cells(place, shades, SHADES, 0, 1), Words(place, words)]
    return Picture(chart, marks, str(card.run), [f"{notes.on_run(card)}; shaded by row"])


def _two_classes(
    has_positive: bool, names: list[str], counts: Ints, shares: Floats
) -> tuple[Chart, Floats, list[Word]]:
    words = []
    for (row, column), count in np.ndenumerate(counts):
        x, y = column + 0.5, row + 0.5
        words.append(Word(x, y - 0.08 * has_positive, f"{count:,}", "center", 14))
        if has_positive:
            words.append(Word(x, y + 0.2, wording.CELLS[1 - row, 1 - column], "center", 8))
    return _chart(tuple(names), len(counts)), shares, words


@lru_cache(maxsize=8)
def _chart(names: tuple[str, ...], classes: int) -> Chart:
    shown = labels(names, 1.3)
    width, height = max(1.4, inches(shown) + 0.1) * len(names), 0.8 * classes
    left = inches(shown[:classes]) + 0.55
    chart = Chart(max(4, left + width + 0.3), canvas.ONE_NOTE + height + 0.55)
    axes = chart.add_axes(left, 0.55, width, height)
    axes.set_xticks(rows.middles(len(names)), shown)
    axes.set_yticks(rows.middles(classes), shown[:classes])
    axes.set(xlim=(0, len(names)), ylim=(classes, 0), xlabel="Predicted", ylabel="Truth")
    axes.tick_params(length=0, labelcolor=INK)
    axes.spines[:].set_visible(False)
    return chart


def _commonest(card: Scorecard) -> Picture:
    sizes: Counter[int] = Counter()
    for true, _, count in card.cells:
        sizes[true] += count
    wrong = [cell for cell in card.cells if cell[0] != cell[1]]
    shown = sorted(wrong, key=lambda cell: (-cell[2], sizes[cell[0]]))[:_PAIRS_DRAWN]
    codes, classes = sorted({c for cell in shown for c in cell[:2]}), (*card.classes, _MISSING)
    name = dict(zip(codes, labels([classes[code] for code in codes], 2), strict=True))
    pairs = [f"{name[true]} → {name[said]}" for true, said, _ in shown]
    counts = [count for _, _, count in shown]
    texts = [f"{count:,} of {sizes[true]:,}" for true, _, count in shown]

    right, most = canvas.rounded_up(inches(texts) + 0.3), max(counts, default=1)
    shape = rows.Shape(2.8, (0, most), right, ("Items",), row=0.2, whole=True)
    chart, names = rows.named_rows(pairs or ["No errors"], shape)
    ends, y = [(0, count) for count in counts], rows.middles(len(counts))
    bars = canvas.spans(chart.axes, ends, y, LIGHT_BLUE, linewidth=10)
    errors = wording.count(sum(count for _, _, count in wrong), "error")
    which = f"Truth → prediction, among {len(card.classes):,} classes: {sum(counts):,} of {errors}."
    return Picture(
        chart,
        [bars, rows.beside(chart.axes, texts), names],
        f"{card.run}: the commonest confusions",
        [notes.on_run(card), which],
    )
