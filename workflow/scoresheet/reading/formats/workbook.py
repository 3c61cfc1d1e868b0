"""Excel workbooks: a sheet for each worksheet that holds results."""

import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any, BinaryIO

import numpy as np
import openpyxl
import pyarrow as pa

from scoresheet.core.arrow import as_text
from scoresheet.core.config import Limits, Reading
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats import file_type
from scoresheet.reading.formats.archive import Archive
from scoresheet.reading.formats.content import Content
from scoresheet.reading.formats.fields import array_of, text_of
from scoresheet.reading.formats.likeness import SEARCHED_ROWS, Likeness, skip_above_header
from scoresheet.reading.formats.limits import check_shape, check_unpacked
from scoresheet.reading.sheet import Expected, Sheet, fitting, quoted

Rows = dict[int, Sequence[Any]]  # By their numbers, and without the blank ones.

_WORKBOOK = "xl/workbook.xml"
_OTHER_ARCHIVES = {
    r".*\.npy": "a NumPy archive",
    r".*/data\.pkl": "a PyTorch file",
    r"xl/workbook\.bin": "a binary Excel workbook (xlsb)",
    r"content\.xml": "an OpenDocument file",
    r"word/.*": "a Word document",
    r"Index/.*\.iwa": "a Numbers document",
}


def read(content: Content, reading: Reading, expected: Expected) -> list[Sheet]:
    archive = Archive(content.file, "an Excel workbook or a zip archive", reading.limits)
    if _WORKBOOK not in archive.names:
        raise _other_archive(archive.names)
    # A program that writes a formula cannot know its value. It leaves none, or a 0.
    uncalculated = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(_WORKBOOK)) is not None
    try:
        worksheets = _worksheets(content.file, uncalculated, reading.limits)
    except Refusal:
        raise
    except Exception:  # openpyxl passes on whatever a damaged part makes its code raise.
        raise archive.damaged from None
    sheets = []
    for title, rows in worksheets.items():
        try:
            sheets.append(_sheet(title, rows, uncalculated, reading.limits, expected))
        except Refusal as refusal:
            raise refusal.within(f"worksheet {quoted(title)}") from None
    if not sheets:
        raise Refusal(file_type.EMPTY)
    return fitting(sheets, expected, "worksheets")


def _other_archive(names: Sequence[str]) -> Refusal:
    for member, kind in _OTHER_ARCHIVES.items():
        if any(re.fullmatch(member, name) for name in names):
            return Refusal(f"it is {kind}. {file_type.SAVE}")
    return Refusal("it is a zip archive. Unpack it or, if it is a log of Inspect, name it *.eval.")


def _worksheets(file: BinaryIO, formulas: bool, limits: Limits) -> dict[str, Rows]:
    with warnings.catch_warnings(action="ignore"):  # Of styles and the like that it passes over.
        book = openpyxl.load_workbook(
            file, read_only=True, data_only=not formulas, keep_links=False
        )
        found = {}
        for worksheet in book.worksheets:
            # Rows past the size that a worksheet declares would be left out, and it can be wrong.
            worksheet.reset_dimensions()
            found[worksheet.title] = _rows(worksheet.iter_rows(values_only=True), limits)
    return {title: rows for title, rows in found.items() if rows}


def _rows(cells_by_row: Iterable[Sequence[Any]], limits: Limits) -> Rows:
    rows, cells_read, size = {}, 0, 0
    for number, cells in enumerate(cells_by_row, 1):
        # Each cell may be a mere reference to one long text, and a row may have any number.
        cells_read += len(cells) + 1
        size += sum(len(cell) for cell in filter(None, cells) if type(cell) is str)
        check_shape(cells_read, 1, limits)
        check_unpacked(size, limits)
        if cells.count(None) < len(cells) and any(text_of(cell).strip() for cell in cells):
            end = len(cells)
            while cells[end - 1] is None:
                end -= 1
            rows[number] = cells[:end]
    return rows


def _sheet(title: str, rows: Rows, uncalculated: bool, limits: Limits, expected: Expected) -> Sheet:
    check_shape(len(rows), max(map(len, rows.values())), limits)
    top = {n: list(map(text_of, cells)) for n, cells in islice(rows.items(), SEARCHED_ROWS)}
    header = _header_row(top, expected)
    numbers = [number for number in rows if number > header]
    columns = list(zip_longest(rows[header], *(rows[number] for number in numbers)))
    kept = [index for index, cells in enumerate(columns) if cells.count(None) < len(cells)]
    names = [text_of(columns[index][0]) for index in kept]
    table = pa.table([_column(columns[index][1:]) for index in kept], names)

    notes = []
    if expected.header_fit(names) == 2:
        if not numbers:
            raise Refusal(file_type.NO_ROWS)
        above = {n: cells + [""] * len(columns) for n, cells in top.items() if n < header}
        likeness = Likeness(table, names, expected)
        notes = skip_above_header(
            {n: [c[i] for i in kept] for n, c in above.items()}, header, likeness
        )
    for index in expected.needed(names) if uncalculated else []:
        for number, cell in zip(numbers, columns[kept[index]][1:], strict=True):
            if text_of(cell).startswith("="):
                raise Refusal(
                    f"row {number}: the formula under {quoted(names[index])} has not been "
                    "calculated. Open the workbook in a spreadsheet program, and save it."
                )
    return Sheet(table, np.array(numbers, np.int64), notes=notes, part=title)


def _header_row(top: dict[int, list[str]], expected: Expected) -> int:
    """The first row that fits best. Where most rows have several cells, one alone is a title."""
    several = [number for number, cells in top.items() if sum(map(bool, cells)) > 1]
    candidates = several if 2 * len(several) >= len(top) else top
    return max(candidates, key=lambda number: expected.header_fit(top[number]))


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    column = pa.chunked_array([array_of(cells)])
    return as_text(column) if column.type == pa.null() else column
