"""scikit-learn's classification report for a run or, where it predicts no classes, its scores."""

import re
import warnings
from functools import lru_cache

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.metrics import classification_report as sklearn_report

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.model import NEGATIVE, POSITIVE, Task
from scoresheet.stats.metrics import title


def classification_report(card: Scorecard) -> str:
    task, cells = card.task, tuple(card.cells)
    notes = [
        f"{card.n - card.missing:,} of {card.n:,} {card.row_noun}s were answered.",
        f"Missing predictions are {wording.policy(card.settings.missing, task)}.",
    ]
    if card.missing == card.n and card.settings.missing == "drop":
        body = "No item is left to score.\n"
    elif not cells:
        body = _summary(card)
        notes.insert(0, card.class_note)
    else:
        body = _report(cells, task)
        if not task.has_positive and {said for _, said, _ in cells} - {true for true, *_ in cells}:
            accuracy = wording.number(card.accuracy, 4)
            notes.append(
                f"Accuracy is {accuracy}. Averages are over the classes that some item has."
            )
    return "\n".join([body, *map(wording.printable, notes)]) + "\n"


def _summary(card: Scorecard) -> str:
    scores = {title(name, card.task): each.value for name, each in card.estimates.items()}
    width = max(map(len, scores))
    return "".join(f"{name:>{width}}  {wording.number(x, 4):>9}\n" for name, x in scores.items())


@lru_cache(maxsize=1024)
def _report(cells: tuple[tuple[int, int, int], ...], task: Task) -> str:
    # A weighted row stands for each cell of the confusion matrix.
    true, said, counts = np.array(cells).T
    labels = [POSITIVE, NEGATIVE] if task.has_positive else np.unique(true).tolist()
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        # So few rows for each class look like a regression to it.
        warnings.filterwarnings("ignore", "The number of unique classes")
        report: str = sklearn_report(
            y_true=true,
            y_pred=said,
            sample_weight=counts,
            labels=labels,
            target_names=[wording.printable(task.classes[code]) for code in labels],
            digits=4,
            # In a macro average, a class that is never predicted has precision 0.
            zero_division=np.nan if task.has_positive else 0,
        )
    report = re.sub(r"(\d+)\.0$", lambda whole: f"  {whole[1]}", report, flags=re.MULTILINE)
    return re.sub(
        r"(?<= {7})nan(?=( +(nan|\d\.\d{4})){0,2} +\d+$)", "  -", report, flags=re.MULTILINE
    )
