"""The limits that hold for every format. Each is checked before the memory is taken."""

import io
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresheet.core.config import Limits
from scoresheet.core.model import Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading.sheet import quoted

_LONGEST_CELLS_PER_LINE = 10
_BYTES_AT_ONCE = 2**16
_BYTES_COUNTED_AT_ONCE = 2**18
_LF, _CR, _QUOTE = b'\n\r"'
_BYTES_PER_CELL = 8  # What even an empty one takes.


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.file_mb * 1e6:
        raise Refusal(
            f"unpacked, it is past the limit of {limits.file_mb:,g} MB. Raise limits.file_mb in "
            "the config."
        )


def check_rows(rows: int, limits: Limits) -> None:
    if rows > limits.rows:
        raise Refusal(
            f"it has more rows than the limit of {limits.rows:,}. Score a sample of them, or raise "
            "limits.rows in the config."
        )


def check_rows_of_text(file: BinaryIO, limits: Limits, *, not_rows: int, quoting: bool) -> None:
    """Counts the lines that are not empty, which is many times quicker than to parse them.

    Up to `not_rows` of them may be a title or a header. With `quoting`, a line break between
    quotes ends no row.
    """
    left, rows, quotes, ended = file.seek(0, io.SEEK_END), -not_rows, 0, True
    file.seek(0)
    # A row takes two bytes at least, so the count stops once the rest cannot pass the limit.
    while rows + left // 2 > limits.rows and (data := file.read(_BYTES_COUNTED_AT_ONCE)):
        block = np.frombuffer(data, np.uint8)
        breaks = np.concatenate([[ended], (block == _LF) | (block == _CR)])
        ends = np.flatnonzero(breaks[1:] > breaks[:-1])
        if quoting:
            places = np.flatnonzero(block == _QUOTE)
            ends = ends[(quotes + np.searchsorted(places, ends)) % 2 == 0]
            quotes += len(places)
        left, rows, ended = left - len(data), rows + len(ends), breaks[-1]
        check_rows(rows, limits)


def check_shape(rows: int, columns: int, limits: Limits, within: Sequence[str] = ()) -> None:
    """A small file can stand for a vast table, if most of its cells are empty or alike."""
    if columns > limits.columns:
        where = f"its field {quoted('.'.join(within))}" if within else "it"
        raise Refusal(
            f"{where} has more columns than the limit of {limits.columns:,}. Remove those that "
            "are not needed, or raise limits.columns in the config."
        )
    if rows * columns * _BYTES_PER_CELL > limits.file_mb * 1e6:
        raise Refusal(
            f"as a table it has {rows * columns:,} cells or more, which take more than the limit "
            f"of {limits.file_mb:,g} MB. Check its layout, or raise limits.file_mb in the config."
        )


def check_depth(depth: float, limits: Limits) -> None:
    if depth > limits.nesting:
        raise Refusal(
            f"its fields are nested deeper than the limit of {limits.nesting}. Remove those that "
            "are not needed, or raise limits.nesting in the config."
        )


def check_cells(table: pa.Table, rows: Ints, limits: Limits) -> None:
    longest = limits.cell_mb * 1e6
    for column in table.columns:
        if pa.types.is_large_string(column.type) and any(
            chunk.nbytes > longest and pc.max(pc.binary_length(chunk)).as_py() > longest
            for chunk in column.chunks
        ):
            for row, length in zip(rows, pc.utf8_length(column).to_pylist(), strict=True):
                if length > longest:
                    raise Refusal(
                        f"row {row}: a cell is longer than the limit of {limits.cell_mb:g} MB. "
                        "Raise limits.cell_mb in the config."
                    )


def check_lines(file: BinaryIO, limits: Limits) -> None:
    """A parser holds a whole line, several times over, before it can refuse one of its cells."""
    limit_mb = max(limits.cell_mb * _LONGEST_CELLS_PER_LINE, 1)
    start, limit, size = 0, int(limit_mb * 1e6), file.seek(0, io.SEEK_END)
    while start + limit < size:
        if (later := _after_last_break(file, start, start + limit + 1)) is None:
            file.seek(0)
            line = max(map(file.read(start).count, (b"\n", b"\r"))) + 1
            raise Refusal(
                f"line {line} is longer than {limit_mb:g} MB. Check that the file is a table, or "
                "raise limits.cell_mb in the config."
            )
        start = later


def _after_last_break(file: BinaryIO, start: int, end: int) -> int | None:
    for place in reversed(range(start, end, _BYTES_AT_ONCE)):
        file.seek(place)
        block = file.read(min(_BYTES_AT_ONCE, end - place))
        if (found := max(block.rfind(b"\n"), block.rfind(b"\r"))) >= 0:
            return place + found + 1
    return None
