"""The layout of each chart that is both a figure and a part of the report.

This decides a chart's rows, columns, axes, labels and shades. `figures` then draws it with
matplotlib, and `report` as HTML and SVG.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from scoresheet.analysis.ranking import Entry, Leaderboard
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.core.model import MISSING, Estimate, Floats
from scoresheet.stats.curves import Curves

# A confusion matrix with more classes is replaced by a list of the commonest confusions.
MATRIX_CLASSES = 50
# A cell's shade is its share of the row to this power. Errors are small shares, which a linear
# scale would leave almost white.
SHADE_POWER = 0.5

Limits = tuple[float, float]


@dataclass(frozen=True)
class ForestRow:
    name: str
    score: Estimate
    seeds: list[float]  # Each seed's score, if there are several.
    filled: bool  # A filled point is among the best.


@dataclass(frozen=True)
class Forest:
    """Each entry's score with its interval, and the baselines below them."""

    entries: list[ForestRow]
    baselines: list[ForestRow]
    limits: Limits
    score_to_beat: float | None  # The best baseline's, which is drawn as a line through all rows.

    @property
    def rows(self) -> list[ForestRow]:
        return [*self.entries, *self.baselines]


def forest(
    board: Leaderboard, baselines: Mapping[str, Mapping[str, Estimate]], most_entries: int
) -> Forest:
    entries = [forest_row(entry, board.metric) for entry in board.entries[:most_entries]]
    below = [ForestRow(name, scores[board.metric], [], False) for name, scores in baselines.items()]
    limits = _round_limits(plotted_values([*entries, *below]))
    return Forest(entries, below, limits, below[0].score.value if below else None)


def forest_row(entry: Entry, metric: str) -> ForestRow:
    seeds = [score for score in entry.scores if score is not None] if len(entry.scores) > 1 else []
    return ForestRow(entry.name, entry.estimate(metric), seeds, entry.among_best)


def plotted_values(rows: Iterable[ForestRow]) -> list[float]:
    """Every number that an axis for these rows must reach. 0 and 1, if there is none."""
    values = (
        x for row in rows for x in (row.score.value, row.score.low, row.score.high, *row.seeds)
    )
    return [x for x in values if x is not None and math.isfinite(x)] or [0, 1]


def _round_limits(values: list[float]) -> Limits:
    """Rounds outward to tenths or, if the values are close together, to hundredths."""
    low, high = min(values), max(values)
    steps = 10 if high - low > 0.1 or high == low else 100
    first = math.floor(low * steps)
    last = max(math.ceil(high * steps), first + (high < 1))
    return min(first, last - 1) / steps, last / steps


@dataclass(frozen=True)
class PairwiseCell:
    text: str  # The row's score minus the column's.
    outcome: int | None  # For the row, as in `Pair.outcome`. None if there is no test.


@dataclass(frozen=True)
class PairwiseMatrix:
    rows: list[Entry]
    columns: list[Entry]  # Only the leader, if no other pairs were tested.
    cells: list[list[PairwiseCell | None]]  # None on the diagonal, and if a score is undefined.


def pairwise_matrix(board: Leaderboard, most_entries: int) -> PairwiseMatrix:
    rows = board.entries[:most_entries]
    columns, shown = rows[:1] if board.leader_only else rows, {entry.name for entry in rows}
    cells = {}
    for pair in board.pairs:
        if pair.b in shown and (difference := pair.difference.value) is not None:
            for key, sign in (((pair.a, pair.b), 1), ((pair.b, pair.a), -1)):
                outcome = None if pair.p is None else sign * pair.outcome
                cells[key] = PairwiseCell(f"{sign * difference:+z.3f}", outcome)
    by_row = [[cells.get((row.name, column.name)) for column in columns] for row in rows]
    return PairwiseMatrix(rows, columns, by_row)


@dataclass(frozen=True)
class Bar:
    title: str
    score: Estimate
    # From 0 to 1. None for an undefined score, and for a loss, where a long bar would look good.
    length: float | None


def bars(card: Scorecard, metrics: Iterable[str]) -> list[Bar]:
    """A bar for each of these metrics that the run has."""
    by_title, of_kind = {}, card.kind.metrics
    for name in metrics:
        if score := card.estimates.get(name):
            title, length = of_kind[name].title, None
            if score.value is not None and of_kind[name].higher_is_better:
                length = max(score.value, 0)
            # Two metrics with one title are the same number, as `f1_score` and `macro_f1` can be.
            by_title[title] = Bar(title, score, length)
    return list(by_title.values())


@dataclass(frozen=True)
class ConfusionMatrix:
    """Its rows are the true classes. The columns start with those, and go on to other answers."""

    rows: list[int]
    columns: list[int]
    counts: Counter[tuple[int, int]]

    def row_cells(self, truth: int) -> list[tuple[int, int, float]]:
        """For each column: its code, the count, and a shade from 0 to 1.

        Shades follow the share of the row, so that a rare class shows as well as a common one.
        """
        counts = [self.counts[truth, answer] for answer in self.columns]
        total = max(sum(counts), 1)
        return [
            (answer, count, (count / total) ** SHADE_POWER)
            for answer, count in zip(self.columns, counts, strict=True)
        ]


def confusion_matrix(
    card: Scorecard, *, missing_apart: bool = False, merge_strays: bool = False
) -> ConfusionMatrix:
    """The run must predict classes. By default, missing answers are where the policy puts them.

    `missing_apart` gives them a column of their own. `merge_strays` counts the predicted classes
    that no item has as "no class", so that their names are not shown.
    """
    kind = card.kind
    counts = Counter({(truth, answer): n for truth, answer, n in card.cells})
    if missing_apart and card.missing:
        stand_ins = kind.stand_ins(card.settings.missing).tolist()
        for truth, missing in enumerate(card.missing_by_class):
            counts[truth, stand_ins[truth]] -= missing
            counts[truth, MISSING] = missing
    rows = kind.matrix_rows([scores.support for scores in card.per_class.values()])
    named, merged = {*rows, MISSING}, Counter[tuple[int, int]]()
    for (truth, answer), n in (+counts).items():
        merged[truth, len(kind.classes) if merge_strays and answer not in named else answer] += n
    others = {answer for _, answer in merged}.difference(rows)
    missing_last = sorted(others, key=lambda answer: (answer == MISSING, answer))
    return ConfusionMatrix(rows, [*rows, *missing_last], merged)


@dataclass(frozen=True)
class CurveChart:
    """A chart of lines on the unit square. A line is an array with a row for each point."""

    title: str
    x_label: str
    y_label: str
    metric: str  # The one that sums up the chart.
    line: Callable[[Curves], Floats | None]
    guide_label: str = "Chance"
    guide: Callable[[Curves], Floats] = lambda _: np.array([[0.0, 0], [1, 1]])
    # How `metric` is averaged if classes are pooled. It is not the area under the pooled curve.
    averaging: str = ""


def reliability_line(curves: Curves, smallest_bin: int = 1) -> Floats | None:
    points = [(b.predicted, b.observed.value) for b in curves.reliability if b.n >= smallest_bin]
    return np.array(points, float).reshape(-1, 2) if curves.reliability else None


ROC = CurveChart(
    title="ROC",
    x_label="False positive rate",
    y_label="True positive rate",
    metric="roc_auc",
    line=lambda curves: curves.overall.roc(),
    averaging=" (one against one)",
)
PRECISION_RECALL = CurveChart(
    title="precision and recall",
    x_label="Recall",
    y_label="Precision",
    metric="average_precision",
    line=lambda curves: curves.overall.precision_recall(),
    guide=lambda curves: np.array([[x, curves.overall.prevalence] for x in (0, 1)]),
    averaging=" (macro)",
)
RELIABILITY = CurveChart(
    title="reliability",
    x_label="Predicted probability",
    y_label="Observed share",
    metric="brier",
    line=reliability_line,
    guide_label="Calibrated",
)
