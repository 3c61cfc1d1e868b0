"""A dataset's figures. Each public function draws the figure of its name, or gives None.

They do not use seaborn, because every call draws them and loading it adds a fifth to a small call.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import Colormap, ListedColormap

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry
from scoresheet.core import wording
from scoresheet.core.model import TYPES, Floats
from scoresheet.kinds import METRICS
from scoresheet.rendering import charts
from scoresheet.rendering.charts import CurveChart
from scoresheet.rendering.figures import BLUE, GREY, INK, ORANGE, PALE, SHADES, curves
from scoresheet.rendering.figures.canvas import (
    MIN_WIDTH,
    ROW_HEIGHT,
    TWO_NOTES,
    Canvas,
    Picture,
    RowLayout,
    beside_rows,
    dots,
    line,
    point_ranges,
    room_for_names,
    rounded_up,
    row_centres,
    row_chart,
    row_names,
    score_text,
    squares,
)
from scoresheet.rendering.figures.lettering import Label, Labels, fit_names, text_width

ROWS_DRAWN = 50
_OUTCOME_COLOURS = ListedColormap([ORANGE, PALE, BLUE])
_MOST_COLUMNS_WITH_NUMBERS = 20
_TYPE_WIDTH, _TYPE_ANGLE = 0.42, 45  # A type's column in inches, and its name's slope in degrees.
# Overlaid curves have no room for intervals, and without them a bin of a few items is only noise.
_SMALLEST_BIN = 10


def forest(comparison: Comparison) -> Picture:
    board, seeded = comparison.board(), comparison.dataset.seeded
    chart = charts.forest(board, comparison.baselines, ROWS_DRAWN)
    rows, texts = chart.rows, [score_text(row.score) for row in chart.rows]
    names = _entry_names(comparison, board.entries[:ROWS_DRAWN])
    names += [f"Baseline: {name}" for name in fit_names(list(comparison.baselines), 2.5)]
    layout = RowLayout(
        panel_width=3.2,
        limits=chart.limits,
        right=rounded_up(text_width(texts) + 0.3),
        x_labels=(comparison.metric_title + _direction_note(comparison),),
        row_height=0.32 if seeded else ROW_HEIGHT,
    )
    canvas, labels = row_chart(names, layout)

    axes, y = canvas.axes, row_centres(len(rows))
    marks: list[Artist] = [labels, beside_rows(axes, texts)]
    if chart.score_to_beat is not None:
        x = [chart.score_to_beat] * 2
        marks.append(line(axes, x, [0, len(rows)], GREY, linestyle=":", linewidth=1))
    styles = [(BLUE, row.filled) for row in chart.entries] + [(GREY, False)] * len(chart.baselines)
    for colour, filled in dict.fromkeys(styles):
        chosen = [i for i, style in enumerate(styles) if style == (colour, filled)]
        scores = [rows[i].score for i in chosen]
        marks += point_ranges(axes, scores, [y[i] for i in chosen], colour, filled=filled)

    key = []
    if board.has_no_test:
        key.append("These items allow no test of the differences.")
    elif len(board.entries) > 1:
        key.append("Filled points cannot be told from the best.")
    if seeds := [(x, y[i] + 0.3) for i, row in enumerate(rows) for x in row.seeds]:
        across, down = np.array(seeds).T
        marks.append(dots(axes, across, down, INK, 2.6, markeredgewidth=0))
        key.append("The small points are the seeds.")
    level = wording.level(comparison.scoring.intervals.level)
    title = f"{comparison.name}: {comparison.metric_word} with {level} intervals"
    note = _size_note(comparison, len(chart.entries), len(board.entries), comparison.noun)
    return Picture(canvas, marks, title, [note, " ".join(key)])


def pairwise(comparison: Comparison) -> Picture | None:
    board = comparison.board()
    if not board.pairs:
        return None
    matrix = charts.pairwise_matrix(board, ROWS_DRAWN)
    outcomes = np.array([[cell and cell.outcome for cell in row] for row in matrix.cells], float)
    has_numbers = len(matrix.columns) <= _MOST_COLUMNS_WITH_NUMBERS
    names = [f"{name}  {i}" for i, name in enumerate(_entry_names(comparison, matrix.rows), 1)]
    labels = [
        Label(column + 0.5, len(names) + 0.5, str(column + 1), "center")
        for column in range(len(matrix.columns))
    ]
    for row, cells in enumerate(matrix.cells if has_numbers else []):
        for column, cell in enumerate(cells):
            if row != column:
                text = cell.text if cell else wording.DASH
                colour = "white" if cell and cell.outcome else INK
                labels.append(Label(column + 0.5, row + 0.5, text, "center", 7.5, colour))
    cell_width = 0.52 if has_numbers else 0.24
    metric = comparison.metric_word + _direction_note(comparison)
    return Picture(
        *_heatmap(outcomes, _OUTCOME_COLOURS, -1, names, labels, cell_width, right=0.2, bottom=0.4),
        f"{comparison.name}: {metric}, row minus column",
        [
            _size_note(comparison, len(names), len(board.entries), comparison.noun),
            "Blue: the row is significantly better. Orange: worse. Grey: not shown to differ. "
            f"Holm-corrected, at {comparison.ranking.alpha:g}.",
        ],
    )


def recall_by_type(comparison: Comparison) -> Picture | None:
    breakdowns = {(b.column, b.metric): b for b in comparison.breakdowns}
    if not (breakdown := breakdowns.get((TYPES, "recall"))):
        return None
    ranked = comparison.run_board().entries
    entries = ranked[:ROWS_DRAWN]
    recalls = [[score.value for score in breakdown.estimates[entry.name]] for entry in entries]
    sizes = zip(fit_names(breakdown.values, 2.2, 8), breakdown.sizes, strict=True)
    types = [f"{name} ({n:,})" for name, n in sizes]
    labels = [
        Label(column + 0.5, len(entries) + 0.3, text, size=8, angle=-_TYPE_ANGLE)
        for column, text in enumerate(types)
    ]
    for row, of_run in enumerate(recalls):
        for column, recall in enumerate(of_run):
            labels.append(Label(column + 0.5, row + 0.5, wording.number(recall, 2), "center", 7.5))
    # The slanted names reach below the matrix, and the last ones reach past its right edge.
    reaches = [text_width([text], 8) * math.cos(math.radians(_TYPE_ANGLE)) for text in types]
    overhang = max(reach - (i + 0.5) * _TYPE_WIDTH for i, reach in enumerate(reversed(reaches)))
    right, bottom = rounded_up(max(overhang, 0) + 0.2), rounded_up(max(reaches) + 0.2)
    names = _entry_names(comparison, entries)
    key = "Items per type are in brackets, and intervals are in slices.csv."
    if breakdown.left_out:
        key += f" {wording.count(breakdown.left_out, 'rarer type')} left out."
    return Picture(
        *_heatmap(np.array(recalls, float), SHADES, 0, names, labels, _TYPE_WIDTH, right, bottom),
        f"{comparison.name}: recall by {comparison.kind.positive} type",
        [_size_note(comparison, len(entries), len(ranked), "run"), key],
    )


def roc(comparison: Comparison) -> Picture | None:
    return _overlaid_curves(charts.ROC, comparison)


def precision_recall(comparison: Comparison) -> Picture | None:
    return _overlaid_curves(charts.PRECISION_RECALL, comparison)


def reliability(comparison: Comparison) -> Picture | None:
    return _overlaid_curves(charts.RELIABILITY, comparison)


def _heatmap(
    values: Floats,
    colours: Colormap,
    low: float,
    names: list[str],
    labels: list[Label],
    cell_width: float,
    right: float,
    bottom: float,
) -> tuple[Canvas, list[Artist]]:
    """The colours go from `low` to 1. The labels' coordinates count cells from the top left."""
    left, width, height = (
        room_for_names(names),
        values.shape[1] * cell_width,
        len(names) * ROW_HEIGHT,
    )
    canvas = Canvas(max(left + width + right, MIN_WIDTH), bottom + height + TWO_NOTES)
    axes = canvas.add_axes(left, bottom, width, height)
    axes.set_axis_off()
    axes.set(xlim=(0, values.shape[1]), ylim=(len(names), 0))
    return canvas, [
        squares(axes.transData, values, colours, low, 1),
        Labels(axes.transData, labels),
        row_names(names, axes.transData, cell_width),
    ]


def _overlaid_curves(chart: CurveChart, comparison: Comparison) -> Picture | None:
    """A system has a line for each seed, and the same colour in every figure."""
    by_run = comparison.curves
    with_curves = [
        entry for entry in comparison.board().entries if by_run.keys() >= set(entry.runs)
    ]
    entries = with_curves[: curves.MOST_SERIES]
    shown = {run: by_run[run] for entry in entries for run in entry.runs}
    remarks = []
    if chart is charts.RELIABILITY:
        smallest = min(_SMALLEST_BIN, comparison.n // (2 * _SMALLEST_BIN))
        shown = {run: found for run, found in shown.items() if found.reliability}
        lines = {run: charts.reliability_line(found, smallest) for run, found in shown.items()}
        if any(bin_.n < smallest for found in shown.values() for bin_ in found.reliability):
            remarks.append(f"Bins of under {smallest} items are left out.")
    else:
        lines = {run: chart.line(found) for run, found in shown.items()}
    if not lines:
        return None

    series, names = [], _entry_names(comparison, entries, 2.5)
    for index, (name, entry) in enumerate(zip(names, entries, strict=True)):
        if lines.keys() >= set(entry.runs):
            style = curves.series_style(chart, index, 1.4 if entry.only_run else 0.9)
            scores = [comparison.cards[run].estimate(chart.metric).value for run in entry.runs]
            mean = None if None in scores else float(np.array(scores).mean())
            own_lines = [points for run in entry.runs if (points := lines[run]) is not None]
            series.append(curves.Series(name, own_lines, style, wording.number(mean)))
    if comparison.dataset.seeded:
        remarks.append("Lines are seeds, and scores their mean.")
    fullest = by_run[max(entries, key=lambda entry: entry.share_of_items).runs[0]]
    notes = [
        _size_note(comparison, len(entries), len(with_curves), comparison.noun),
        " ".join([f"{curves.subject(chart, fullest)}.", *remarks]),
    ]
    score_heading = curves.score_title(chart, comparison.kind, fullest)
    return curves.draw(chart, comparison.name, series, fullest, notes, score_heading)


def _direction_note(comparison: Comparison) -> str:
    return "" if METRICS[comparison.metric].higher_is_better else " (lower is better)"


def _size_note(comparison: Comparison, shown: int, total: int, noun: str) -> str:
    note = f"{wording.size(comparison.size)}."
    if any(card.missing for card in comparison.cards.values()):
        note += f" Missing predictions are {comparison.policy_note}."
    return note + (f" The best {shown} of {wording.count(total, noun)}." if total > shown else "")


def _entry_names(comparison: Comparison, entries: Sequence[Entry], room: float = 4) -> list[str]:
    """Each entry's name, with a remark if it is scored on fewer items than the dataset has."""
    names = []
    for name, entry in zip(
        fit_names([entry.name for entry in entries], room), entries, strict=True
    ):
        remarks = []
        if entry.incomplete:
            remarks.append(f"{wording.percent(entry.share_of_items)} of the items")
        if comparison.policy == "drop" and entry.share_answered < 1:
            remarks.append(f"{wording.percent(entry.share_answered)} answered")
        names.append(f"{name} ({', '.join(remarks)})" if remarks else name)
    return names
