"""Finds a column that was passed over, and holds other predictions or another truth."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np

from scoresheet.core.arrow import as_text
from scoresheet.core.model import MISSING, Codes
from scoresheet.core.refusal import Refusal, with_advice
from scoresheet.reading import column_names
from scoresheet.reading.classes import Truth
from scoresheet.reading.predictions import SystemPredictions
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import is_failure, is_whole, normalize, pair_of

_COLUMNS_LOOKED_AT = 200
_ANSWER = rf"{column_names.PREDICTED}|answers?|results?|outputs?|responses?|guess"


def check_result_is_no_grade(frame: SheetView, truth: Truth, entry: SystemPredictions) -> None:
    """Beside a column of predictions, one called `result` may say which of them are right."""
    predicted, results = entry.predictions.predicted, entry.columns["result"]
    if not results or predicted is None or frame.states("result") or len(frame) < 10:
        return
    for index in next(iter(frame.usual("result", but=results)), []):
        if (other := _codes(frame, index, _known(truth))) is None:
            continue
        cells, names = frame.distinct(results[0]), [frame.names[i] for i in (index, *results)]
        ones = np.array([normalize(cell) in ("1", "true") for cell in cells.values])[cells.index]
        if np.array_equal(ones, other == truth.codes) and not np.array_equal(other, predicted):
            raise Refusal(
                f"the column {names[1]!r} seems to say whether {names[0]!r} is right. Say which "
                "is the prediction.",
                *({"columns": {"result": name}} for name in names),
            )


def on_rivals(
    frame: SheetView, truth: Truth, entry: SystemPredictions, used: Collection[int | None]
) -> Iterator[str]:
    """The text of each finding, to follow the run's name."""
    predicted, known = entry.predictions.predicted, _known(truth)
    if not entry.columns["result"] or predicted is None:
        return
    if entry.predictions.kind != truth.kind:
        known = {normalize(name): code for code, name in enumerate(entry.predictions.kind.classes)}
    labels = entry.predictions.truth
    truths = (
        [] if frame.states("label") else next(iter(column_names.usual(frame.names, "label")), [])
    )
    for index, name in enumerate(frame.names[:_COLUMNS_LOOKED_AT]):
        first = () if index in used else as_text(frame.sheet.table[index][:3]).to_pylist()
        if not first or not _all_known((normalize(cell[:200]) for cell in first), known):
            continue
        values = {value for value in frame.sample(index) if not is_failure(value)}
        # Any column may hold small numbers, or yes and no.
        plain = pair_of(values) or all(map(is_whole, values))
        suggestive = index in truths or column_names.has(name, _ANSWER)
        if (
            not values
            or (plain and not suggestive)
            or (other := _codes(frame, index, known)) is None
        ):
            continue
        role, own = ("label", labels) if index in truths else ("result", predicted)
        differing = np.count_nonzero((other != own) & (other != MISSING))
        if differing and not np.array_equal(other, labels) and not frame.states(role):
            taken = frame.names[entry.columns[role][0]]
            text = (
                f"is scored by its column {taken!r}, but {name!r} holds known answers too, and "
                f"others in {differing:,} of {len(frame):,} rows. That may be the one to score by."
            )
            yield with_advice(text, {"columns": {role: name}})


def _known(truth: Truth) -> dict[str, int]:
    return (
        truth.binary.answers if truth.binary else {normalize(n): c for n, c in truth.labels.items()}
    )


def _all_known(values: Iterable[str], known: dict[str, int]) -> bool:
    return all(value in known or is_failure(value) for value in values)


def _codes(frame: SheetView, index: int, known: dict[str, int]) -> Codes | None:
    """The column's classes, if it holds nothing but them and failures."""
    if not _all_known(frame.sample(index), known):
        return None
    cells = frame.distinct(index)
    codes = [known.get(normalize(cell), MISSING) for cell in cells.values]
    return np.array(codes, np.int16).take(cells.index)
