"""Plain text: the overview in the terminal, and each run's classification_report.txt."""

import re
import textwrap
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.metrics import classification_report as sklearn_report

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.summary import Summary
from scoresheet.core import wording
from scoresheet.core.findings import by_category
from scoresheet.core.kind import Kind
from scoresheet.core.model import ConfusionCell
from scoresheet.rendering.sentences import Verdict, mean_verdict, verdict
from scoresheet.rendering.tables import Cell, Grid, Row, layouts

DATASETS_SHOWN = 12
ROWS_SHOWN = 15
SEEDS_SHOWN = 10
_WIDTH = 100


def overview(summary: Summary) -> str:
    comparisons = summary.comparisons
    blocks = [_dataset_block(comparison) for comparison in comparisons[:DATASETS_SHOWN]]
    if more := len(comparisons[DATASETS_SHOWN:]):
        blocks.append(f"… and {wording.count(more, 'more dataset')}, in comparison.md.")
    for mean in summary.means:
        heading = _heading(f"Mean over {wording.series(mean.datasets)}", mean_verdict(mean))
        blocks.append(_block(heading, layouts.mean_grid(mean, summary), "system"))
    for grid in layouts.reference_grids(summary)[:DATASETS_SHOWN]:
        blocks.append(_block(grid.caption.partition(", on the items")[0] + ".", grid, "system"))
    if comparisons:
        blocks.append("\n".join(map(_wrapped, _how_runs_were_read(summary))))
    if lines := list(_warnings(summary)):
        blocks.append("\n".join(map(wording.printable, lines)))
    return "\n\n".join(blocks)


def errors(summary: Summary) -> list[str]:
    """A line for each finding that makes the workflow fail."""
    prefixes = {"refused": "Refused ", "gate": "Gate failed: "}
    return [
        wording.printable(prefixes.get(finding.category, "") + finding.text)
        for finding in summary.findings
        if finding.severity == "error"
    ]


def _dataset_block(comparison: Comparison) -> str:
    heading = _heading(f"{comparison.name} ({wording.size(comparison.size)})", verdict(comparison))
    seed_scores = [
        "" if entry.only_run else wording.series([*map(wording.number, entry.scores)], SEEDS_SHOWN)
        for entry in comparison.board().entries
    ]
    return _block(heading, layouts.standings_grid(comparison), comparison.noun, seed_scores)


def _heading(subject: str, verdict: Verdict) -> str:
    return f"{subject}: {' '.join(filter(None, [verdict.leader, verdict.sentence]))}"


def _how_runs_were_read(summary: Summary) -> Iterator[str]:
    comparisons = summary.comparisons
    boards = [*(c.board() for c in comparisons), *(mean.board for mean in summary.means)]
    has_star = any(entry.among_best for board in boards for entry in board.entries)
    star_note = "* cannot be told from the best. " if has_star else ""
    yield f"{star_note}Missing predictions are {layouts.policy_note(comparisons)}."
    # The inner dicts are sets that keep their order.
    datasets_by_note: dict[str, dict[str, None]] = defaultdict(dict)
    columns_by_role: dict[str, dict[str, None]] = defaultdict(dict)
    for comparison in comparisons:
        for card in comparison.cards.values():
            datasets_by_note[card.kind_note][comparison.name] = None
            for role, names in card.columns.items():
                columns_by_role[role] |= {repr(wording.shortened(name, 40)): None for name in names}
    for note, datasets in datasets_by_note.items():
        yield f"{wording.series(list(datasets))}: {note}" if len(datasets_by_note) > 1 else note
    if columns_by_role:
        roles = (f"{role} {wording.series([*names], 3)}" for role, names in columns_by_role.items())
        yield f"Columns: {'; '.join(roles)}."


def _warnings(summary: Summary) -> Iterator[str]:
    for group in by_category(summary.findings):
        first = group[0]
        if first.category == "unused_config":
            yield from (f"{finding.heading}: {finding.text}" for finding in group)
        elif first.severity == "warning" or first.category in ("skipped", "unrecognised"):
            subjects = list(dict.fromkeys(finding.subject for finding in group))
            yield f"{first.heading}: {wording.series(subjects)}"


def _block(heading: str, grid: Grid, noun: str, seed_scores: Sequence[str] = ()) -> str:
    """A heading and a table. There is room for the intervals of the first score only."""
    rows = [list(map(Cell, grid.columns)), *grid.rows[:ROWS_SHOWN], *grid.footer]
    first_score = next((i for i, cell in enumerate(grid.rows[0]) if cell.estimate is not None), 0)
    table = [_row_texts(row, first_score) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    lines = [_aligned(row, widths, grid.labels) for row in table]
    for index, scores in enumerate(seed_scores[:ROWS_SHOWN], 1):
        lines[index] += scores and f"\n    its runs: {scores}"
    if more := len(grid.rows[ROWS_SHOWN:]):
        lines[ROWS_SHOWN] += f"\n  … and {wording.count(more, f'more {noun}')}"
    return "\n".join([_wrapped(heading), *lines])


def _row_texts(row: Row, first_score: int) -> list[str]:
    texts = [
        f"{cell.text} {cell.detail}" if cell.detail and column in (0, first_score) else cell.text
        for column, cell in enumerate(row)
    ]
    texts[0] = f"{'*' if row[0].bold else ' '} {texts[0]}"
    return list(map(wording.printable, texts))


def _aligned(row: list[str], widths: list[int], labels: int) -> str:
    cells = []
    for column, (text, width) in enumerate(zip(row, widths, strict=True)):
        padding = " " * (width - _width(text))
        cells.append(text + padding if column < labels else padding + text)
    return "  ".join(cells).rstrip()


def _wrapped(text: str) -> str:
    line = wording.printable(text)
    return textwrap.fill(line, _WIDTH, break_on_hyphens=False, break_long_words=False)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in text)


def classification_report(card: Scorecard) -> str:
    """scikit-learn's report or, for a run that predicts no classes, a list of its scores."""
    notes = [
        f"{card.n - card.missing:,} of {card.n:,} {card.row_noun}s were answered.",
        f"Missing predictions are {card.policy_note}.",
    ]
    if card.missing == card.n and card.settings.missing == "drop":
        body = "No item is left to score.\n"
    elif not card.cells:
        body = _score_list(card)
        notes.insert(0, card.kind_note)
    else:
        body = _sklearn_report(tuple(card.cells), card.kind)
        # scikit-learn prints no accuracy if some predictions are not among the listed classes.
        if not re.search(r"(?m)^ *accuracy {20}", body):
            accuracy = wording.number(card.accuracy, 4)
            notes.append(
                f"Accuracy is {accuracy}. Averages are over the classes that some item has."
            )
    return "\n".join([body, *map(wording.printable, notes)]) + "\n"


def _score_list(card: Scorecard) -> str:
    metrics = card.kind.metrics
    scores = {metrics[name].title: estimate.value for name, estimate in card.estimates.items()}
    width = max(map(len, scores))
    return "".join(f"{name:>{width}}  {wording.number(x, 4):>9}\n" for name, x in scores.items())


@lru_cache(maxsize=1024)
def _sklearn_report(cells: tuple[ConfusionCell, ...], kind: Kind) -> str:
    # Each cell of the confusion matrix is passed as one weighted row.
    truth, predicted, counts = np.array(cells).T
    labels = kind.matrix_rows(np.bincount(truth).tolist())
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        # With so few rows for each class, scikit-learn suspects a regression problem.
        warnings.filterwarnings("ignore", "The number of unique classes")
        report: str = sklearn_report(
            y_true=truth,
            y_pred=predicted,
            sample_weight=counts,
            labels=labels,
            target_names=[wording.printable(kind.classes[code]) for code in labels],
            digits=4,
            zero_division=kind.zero_division,
        )
    # The weights make the supports floats, so print 12.0 as 12. Print an undefined score as "-".
    report = re.sub(r"(?m)(\d+)\.0$", lambda support: f"  {support[1]}", report)
    return re.sub(r"(?m)(?<= {7})nan(?=( +(nan|\d\.\d{4})){0,2} +\d+$)", "  -", report)
