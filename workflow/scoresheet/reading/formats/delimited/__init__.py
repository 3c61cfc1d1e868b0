"""CSV and its relatives, as columns of text. No cell is retyped, and no row is lost."""

import csv
import io
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresheet.core.arrow import rows_at, to_numpy
from scoresheet.core.config import Limits, Reading
from scoresheet.core.model import Ints
from scoresheet.core.refusal import Refusal
from scoresheet.core.wording import count
from scoresheet.reading.formats import file_type
from scoresheet.reading.formats.content import Content, as_utf8, not_text
from scoresheet.reading.formats.delimited.body import Body
from scoresheet.reading.formats.delimited.header import Header, find_header
from scoresheet.reading.formats.delimited.regular import parse_regular
from scoresheet.reading.formats.likeness import SEARCHED_ROWS, CellTest, Likeness, skip_above_header
from scoresheet.reading.formats.limits import check_lines, check_rows_of_text, check_shape
from scoresheet.reading.sheet import Expected, Sheet

_FIELD_LIMIT_LOCK = threading.Lock()
_ROWS_AT_ONCE = 2_000
_BREAK = re.compile(r"[\r\n]+")


def read(content: Content, reading: Reading, expected: Expected) -> list[Sheet]:
    text, notes = as_utf8(content, reading.encoding)
    check_lines(text.file, reading.limits)
    check_rows_of_text(text.file, reading.limits, not_rows=SEARCHED_ROWS, quoting=True)
    try:
        with _field_limit(int(reading.limits.cell_mb * 1e6)):
            return [_parse(text, notes, reading.limits, expected)]
    except UnicodeDecodeError:
        raise not_text(text.read()) from None


@contextmanager
def _lines(file: BinaryIO) -> Iterator[Iterator[str]]:
    lines = io.TextIOWrapper(file, "utf-8", newline="")
    try:
        yield lines
    finally:
        lines.detach()  # Or it would close the file.


@contextmanager
def _field_limit(characters: int) -> Iterator[None]:
    """The csv module has one limit for the whole process, which is the caller's."""
    with _FIELD_LIMIT_LOCK:
        callers = csv.field_size_limit(characters)
        try:
            yield
        finally:
            csv.field_size_limit(callers)


def _parse(text: Content, notes: list[str], limits: Limits, expected: Expected) -> Sheet:
    with _lines(text.at()) as lines:
        top = list(islice(lines, SEARCHED_ROWS))
    if not any(line.strip() for line in top):
        raise Refusal(file_type.EMPTY)
    header = find_header(top, expected)
    if len(header.names) == 1 and b"\r\r\n" in (data := text.read()):
        # So Python's csv module ends a line on Windows. Here a blank line would be a value.
        return _parse(text.holding(re.sub(rb"\r+\n", b"\n", data)), notes, limits, expected)
    check_shape(0, len(header.names), limits)
    body = Body(header, expected.needed(header.names), limits)
    start = len("".join(top[: header.lines_above + header.lines]).encode())
    if not (parsed := parse_regular(text, start, header)):
        with _lines(text.at(start)) as lines:
            parsed = body.parse(lines)
    table, rows, has_breaks = parsed
    if body.short_rows and body.short_rows[-1] == rows[-1] and text.last_byte() not in b"\r\n":
        raise Refusal(f"row {rows[-1]}: the file is cut off within this row. Write it again.")
    likeness = Likeness(table, header.names, expected)
    above = {
        number: next(header.reader([line]))
        for number, line in enumerate(top[: header.lines_above], 1)
    }
    notes += skip_above_header(above, header.row, likeness)
    if has_breaks or header.lines > 1:
        check_within_cells(table, rows, header, likeness)

    if body.short_rows:
        notes.append(
            f"Rows that end early were filled with empty cells: {len(body.short_rows):,}, "
            f"from row {body.short_rows[0]}."
        )
    return Sheet(table, rows, notes=notes, uneven_rows=body.uneven_rows())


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
