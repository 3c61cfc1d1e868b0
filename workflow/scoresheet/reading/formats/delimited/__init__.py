"""CSV and its relatives, as columns of text. No cell is retyped, and no row is lost."""

import csv
import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

from scoresheet.reading.formats import kinds
from scoresheet.reading.formats.content import Content, as_utf8, not_text
from scoresheet.reading.formats.delimited import lost_rows
from scoresheet.reading.formats.delimited.body import Body
from scoresheet.reading.formats.delimited.header import find_header
from scoresheet.reading.formats.delimited.regular import parse_regular
from scoresheet.reading.formats.likeness import SEARCHED_ROWS, Likeness, skip_above_header
from scoresheet.reading.formats.limits import check_lines, check_rows_of_text, check_shape
from scoresheet.reading.sheet import Expected, Sheet
from scoresheet.refusal import Refusal
from scoresheet.settings import Limits, Reading

_FIELD_LIMIT_LOCK = threading.Lock()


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
        raise Refusal(kinds.EMPTY)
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
        lost_rows.check_within_cells(table, rows, header, likeness)

    if body.short_rows:
        notes.append(
            f"Rows that end early were filled with empty cells: {len(body.short_rows):,}, "
            f"from row {body.short_rows[0]}."
        )
    return Sheet(table, rows, notes=notes, uneven_rows=body.uneven_rows())
