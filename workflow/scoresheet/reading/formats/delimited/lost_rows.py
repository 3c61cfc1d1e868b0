"""Finds rows that a file which is valid CSV would still lose in silence."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresheet.arrow import rows_at, to_numpy
from scoresheet.model import Ints
from scoresheet.reading.formats.delimited.header import Header
from scoresheet.reading.formats.likeness import CellTest, Likeness
from scoresheet.refusal import Refusal
from scoresheet.wording import count

_ROWS_AT_ONCE = 2_000
_BREAK = re.compile(r"[\r\n]+")


def check_within_cells(table: pa.Table, rows: Ints, header: Header, likeness: Likeness) -> None:
    """A file written without quoting loses the rows between two stray quotes to one cell."""
    for column, name in enumerate(header.names):
        if _swallows(header.names, column, header, likeness, likeness.has_shape, ends=[-1]):
            raise _swallowed(header.row, name)
        place = next(_swallowing(table, column, header, likeness), None)
        if place is not None:
            raise _swallowed(rows[place], table[column][place].as_py())


def _swallowing(table: pa.Table, column: int, header: Header, likeness: Likeness) -> Iterator[int]:
    """An honest cell's first and last lines can look like rows by chance.

    So where the column has other cells of several lines, it takes known values to suspect one.
    """
    broken = to_numpy(pc.match_substring_regex(table[column], r"[\r\n]\s*\S"))
    places = np.flatnonzero(broken)
    if not len(places):
        return
    if all(
        _swallows(row, column, header, likeness, likeness.has_shape) for row in _rows(table, places)
    ):
        yield int(places[0])
    if len(others := set(likeness.needed) - {column}) > 1:
        # The cell would hold a value of each other column. Arrow looks for one much faster.
        edge = rf"[\r\n{header.separator}]"
        pattern = f"{edge} *({likeness.pattern(others)})({edge}|$)"
        places = np.flatnonzero(broken & to_numpy(pc.match_substring_regex(table[column], pattern)))
        for place, row in zip(places.tolist(), _rows(table, places), strict=True):
            if _swallows(row, column, header, likeness, likeness.has_value):
                yield place


def _rows(table: pa.Table, places: Ints) -> Iterator[tuple[str, ...]]:
    for start in range(0, len(places), _ROWS_AT_ONCE):
        some = places[start : start + _ROWS_AT_ONCE]
        part = rows_at(table[some[0] : some[-1] + 1], some - some[0])
        yield from zip(*(cells.to_pylist() for cells in part.columns), strict=True)


def _swallows(
    row: Sequence[str],
    column: int,
    header: Header,
    likeness: Likeness,
    test: CellTest,
    ends: Sequence[int] = (-1, 0),
) -> bool:
    """Whether the row's first and last lines are rows, had this column's quotes been mere text."""
    lines = _BREAK.split(row[column].rstrip("\r\n"))
    # The last line would bring all the cells before this one.
    if len(lines) == 1 or lines[-1].count(header.separator) < column:
        return False
    joint = re.escape(header.separator) + (" *" if header.spaced else "")
    after = len(row) - column - 1
    for end in ends:
        pieces = re.split(joint, lines[end])
        cells = [*pieces, *row[column + 1 :]] if end else [*row[:column], *pieces]
        # Separators in the text itself make more cells, before those that follow it.
        squeezed = [*cells[: column + 1], *cells[max(len(cells) - after, column + 1) :]]
        if not any(likeness.is_row(each, test, but=column) for each in (cells, squeezed)):
            return False
    return True


def _swallowed(row: int, cell: str) -> Refusal:
    further = count(len(re.findall(r"\r*\n|\r", cell)), "row")
    return Refusal(
        f"row {row}: a quote opens here and closes {further} further down, which would make one "
        "row of them. Put cells that hold a quote in quotes, and double the quotes inside."
    )
