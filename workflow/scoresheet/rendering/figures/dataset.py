"""A dataset's figures: the forest plot, the pairwise tests, recall by type, and the curves."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import ListedColormap

from scoresheet import wording
from scoresheet.analysis.breakdowns import Breakdown
from scoresheet.analysis.comparison import Comparison
from scoresheet.model import TYPES
from scoresheet.rendering.axis import forest_axis
from scoresheet.rendering.figures import canvas, notes, rows
from scoresheet.rendering.figures.canvas import File, Picture
from scoresheet.rendering.figures.curves import dataset_curves
from scoresheet.rendering.figures.lettering import Word, Words, inches, labels
from scoresheet.rendering.figures.style import BLUE, GREY, INK, ORANGE, PALE, SHADES, styled
from scoresheet.stats.metrics import METRICS

ROWS_DRAWN = 50
_OUTCOMES = ListedColormap([ORANGE, PALE, BLUE])
_COLUMNS_WITH_NUMBERS = 20
_CELL, _SLANT = 0.42, 45  # A type's column in inches, and its name's slope in degrees.


def dataset_figures(comparison: Comparison, formats: Sequence[str]) -> Iterator[File]:
    with styled():
        pictures = {"forest": _forest(comparison)}
        if comparison.board().pairs:
            pictures["pairwise"] = _pairwise(comparison)
        for breakdown in comparison.breakdowns:
            if (breakdown.column, breakdown.metric) == (TYPES, "recall"):
                pictures["recall_by_type"] = _recall_by_type(comparison, breakdown)
        pictures |= dataset_curves(comparison)
        files = [file for name, each in pictures.items() for file in each.files(name, formats)]
    return iter(files)


def _forest(comparison: Comparison) -> Picture:
    ranked, metric = comparison.board().entries, comparison.metric
    seeded = comparison.dataset.seeded
    entries, baselines = ranked[:ROWS_DRAWN], comparison.baselines
    scores = [each.estimate(metric) for each in entries] + [b.estimate(metric) for b in baselines]
    texts = list(map(rows.spelled, scores))
    scale = comparison.metric_title + ("" if METRICS[metric].sign > 0 else " (lower is better)")
    right, row = canvas.rounded_up(inches(texts) + 0.3), 0.32 if seeded else 0.24
    ends = forest_axis(scores, (x for each in entries for x in each.scores))
    chart, names = rows.named_rows(
        [
            *notes.entry_labels(comparison, entries),
            *(f"Baseline: {name}" for name in labels([each.name for each in baselines], 2.5)),
        ],
        rows.Shape(3.2, ends, right, (scale,), row=row),
    )

    axes, y = chart.axes, rows.middles(len(scores))
    marks: list[Artist] = [names, rows.beside(axes, texts)]
    if baselines:
        to_beat = np.array([baselines[0].estimate(metric).value] * 2, float)
        marks.append(canvas.line(axes, to_beat, [0, len(y)], GREY, linestyle=":", linewidth=1))
        marks += rows.intervals(axes, scores[len(entries) :], y[len(entries) :], GREY, filled=False)
    for best in (False, True):
        if own := [i for i, entry in enumerate(entries) if entry.among_best == best]:
            marks += rows.intervals(
                axes, [scores[i] for i in own], [y[i] for i in own], BLUE, filled=best
            )
    key = ["Filled points cannot be told from the best."] * (len(ranked) > 1)
    if comparison.board().has_no_test:
        key = ["These items allow no test of the differences."]
    if seeded:
        seeds = [(x, y[i] + 0.3) for i, each in enumerate(entries) for x in each.scores]
        across, down = np.array(seeds, float).T
        marks.append(canvas.dots(axes, across, down, INK, 2.6, markeredgewidth=0))
        key.append("The small points are the seeds.")
    level = notes.on_level(comparison.scoring.intervals.level)
    return Picture(
        chart,
        marks,
        f"{comparison.dataset.name}: {comparison.metric_word} with {level}",
        [notes.on_dataset(comparison, len(entries), len(ranked), comparison.noun), " ".join(key)],
    )


def _pairwise(comparison: Comparison) -> Picture:
    board = comparison.board()
    entries = board.entries[:ROWS_DRAWN]
    place = {entry.name: index for index, entry in enumerate(entries)}
    outcomes, gaps = np.full((2, len(entries), len(entries)), np.nan)
    for pair in (pair for pair in board.pairs if pair.b in place):
        a, b = place[pair.a], place[pair.b]
        if pair.difference.value is not None:
            gaps[a, b], gaps[b, a] = pair.difference.value, -pair.difference.value
        if pair.p is not None:
            outcomes[a, b], outcomes[b, a] = pair.outcome, -pair.outcome
    columns = 1 if board.leader_only else len(entries)
    numbered = columns <= _COLUMNS_WITH_NUMBERS

    named = enumerate(notes.entry_labels(comparison, entries), 1)
    chart, grid, names = rows.named_grid(
        [f"{name}  {index}" for index, name in named], columns, 0.52 if numbered else 0.24, 0.2, 0.4
    )
    words = [Word(x, len(entries) + 0.5, str(int(x) + 1), "center") for x in rows.middles(columns)]
    for row, column in np.ndindex(len(entries), columns if numbered else 0):
        gap, colour = gaps[row, column], "white" if abs(outcomes[row, column]) == 1 else INK
        text = "" if row == column else wording.DASH if np.isnan(gap) else f"{gap:+z.3f}"
        words.append(Word(column + 0.5, row + 0.5, text, "center", 7.5, colour))
    lower = "" if METRICS[board.metric].sign > 0 else " (lower is better)"
    return Picture(
        chart,
        [canvas.cells(grid, outcomes[:, :columns], _OUTCOMES, -1, 1), Words(grid, words), names],
        f"{comparison.dataset.name}: {comparison.metric_word}{lower}, row minus column",
        [
            notes.on_dataset(comparison, len(entries), len(board.entries), comparison.noun),
            "Blue: the row is significantly better. Orange: worse. Grey: not shown to differ. "
            f"Holm-corrected, at {comparison.ranking.alpha:g}.",
        ],
    )


def _recall_by_type(comparison: Comparison, breakdown: Breakdown) -> Picture:
    ranked = comparison.run_board().entries
    entries = ranked[:ROWS_DRAWN]
    values = np.array([[cell.value for cell in breakdown.cells[e.name]] for e in entries], float)
    sizes = zip(labels(breakdown.values, 2.2, 8), breakdown.sizes, strict=True)
    types = [f"{name} ({n:,})" for name, n in sizes]
    reaches = [inches([text], 8) * math.cos(math.radians(_SLANT)) for text in types]
    overhang = max(reach - (place + 0.5) * _CELL for place, reach in enumerate(reversed(reaches)))
    right, bottom = (canvas.rounded_up(max(each, 0) + 0.2) for each in (overhang, max(reaches)))
    named = notes.entry_labels(comparison, entries)
    chart, grid, names = rows.named_grid(named, len(types), _CELL, right, bottom)
    words = [
        Word(column + 0.5, len(entries) + 0.3, text, size=8, angle=-_SLANT)
        for column, text in enumerate(types)
    ]
    for (row, column), value in np.ndenumerate(values):
        text = wording.number(None if np.isnan(value) else value, 2)
        words.append(Word(column + 0.5, row + 0.5, text, "center", 7.5))
    key = "Items per type are in brackets, and intervals are in slices.csv."
    if breakdown.left_out:
        key += f" {wording.count(breakdown.left_out, 'rarer type')} left out."
    return Picture(
        chart,
        [canvas.cells(grid, values, SHADES, 0, 1), Words(grid, words), names],
        f"{comparison.dataset.name}: recall by {comparison.task.positive} type",
        [notes.on_dataset(comparison, len(entries), len(ranked), "run"), key],
    )
