"""Finds a row that is no item, and whose label would otherwise be taken for a class."""

from collections.abc import Sequence

import numpy as np

from scoresheet.core.refusal import Refusal
from scoresheet.reading.sheet import quoted
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import BLANKS, is_fraction, is_whole, normalize, pair_of, shown

# These can be a class, as in "sexism, racism, none".
_NOT_ALWAYS_BLANK = {"none", "null", "na", "n/a"}
_SUMMARIES = {"total", "totals", "grand total", "sum", "mean", "average", "overall", "accuracy"}
# With fewer rows, any label may well occur only once.
_TELLING_ROWS = 10


def check_rows(
    frame: SheetView, label: int, normalized: list[str], answers: set[str], results: Sequence[int]
) -> None:
    """`normalized` has the label column's distinct values."""
    labels, rest = frame.distinct(label), set(normalized) - BLANKS
    among_words = not pair_of(rest) and not all(map(is_whole, rest))
    header, ends = normalize(frame.names[label]), labels.index[[0, -1]].tolist()
    for place, value in enumerate(normalized):
        is_class = among_words and value in _NOT_ALWAYS_BLANK & (answers | {"none"})
        if value in BLANKS and not is_class:
            cause = "the label is blank. Fill it in, or remove the row."
        elif value == header and value not in answers and _heads_too(frame, label, place, results):
            cause = "the header is repeated. Remove it, or split the file."
        elif (
            len(normalized) > 2
            and (place in ends or value in _SUMMARIES)
            and normalized.count(value) == 1
            and np.count_nonzero(labels.index == place) == 1
            and _is_no_item(frame, label, place, rest - {value}, predicted=value in answers)
        ):
            cell = quoted(shown(labels.values[place]))
            cause = f"{cell} seems to be no class, and its row no item. Remove the row."
        else:
            continue
        raise Refusal(f"row {frame.row_of(labels, place)}: {cause}")


def _first_row(frame: SheetView, label: int, place: int) -> list[str]:
    row = int(np.argmax(frame.distinct(label).index == place))
    cells = (column[row].as_py() for column in frame.sheet.table.columns)
    return ["" if cell is None else normalize(str(cell)[:200]) for cell in cells]


def _heads_too(frame: SheetView, label: int, place: int, results: Sequence[int]) -> bool:
    cells = _first_row(frame, label, place)
    others = results or [index for group in frame.usual("score") for index in group]
    return any(cells[index] == normalize(frame.names[index]) for index in others)


def _is_no_item(
    frame: SheetView, label: int, place: int, others: set[str], *, predicted: bool
) -> bool:
    """Whether the one row of a label holds sums, units or a remark."""
    cells = _first_row(frame, label, place)
    value, numbers = cells[label], all(map(is_whole, others))
    if value in _SUMMARIES and not predicted:
        return True
    if cells[0].rstrip(":") in _SUMMARIES and (is_whole(value) or is_fraction(value)):
        return True
    if len(cells) > 2 and cells.count("") == len(cells) - 1:
        return True
    if len(frame) < _TELLING_ROWS:
        return False
    if pair_of(others) and (not any(map(str.isalnum, value)) or (numbers and not predicted)):
        return value not in ("-1", "2")
    return numbers and not is_whole(value) and not predicted
