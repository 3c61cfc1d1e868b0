"""The strict parser for the rows below a header. It mends what is safe to, and names a bad row."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from scoresheet.core.arrow import text_array
from scoresheet.core.config import Limits
from scoresheet.core.model import Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.delimited.header import Header
from scoresheet.reading.formats.file_type import NO_ROWS
from scoresheet.reading.formats.limits import check_shape
from scoresheet.reading.sheet import quoted

_ROWS_AT_ONCE = 2_000


class Parsed(NamedTuple):
    table: pa.Table
    rows: Ints
    has_breaks: bool  # Whether some cell may hold a line break.


class Body:
    """The rows below a header, each brought to the header's width or refused."""

    def __init__(self, header: Header, needed: Sequence[int], limits: Limits) -> None:
        self.header = header
        self.limits = limits
        self.width = len(header.names)
        self.needed = 1 + max(needed, default=0)
        self.count = 0
        self.short_rows: list[int] = []
        self.long_rows: dict[int, list[int]] = {}

    def parse(self, lines: Iterator[str]) -> Parsed:
        if self.width == 1:
            return self._values(lines)
        parts = list(self._batches(lines))
        if not parts:
            raise Refusal(NO_ROWS)
        numbers, batches = zip(*parts, strict=True)
        return Parsed(pa.Table.from_batches(batches), np.concatenate(numbers), has_breaks=True)

    def _values(self, lines: Iterator[str]) -> Parsed:
        """One value a line. A line's place may be all that tells its item, so blank ones stay."""
        records = [cells for _, chunk in self._chunks(lines) for cells in chunk]
        while records and not records[-1]:
            records.pop()
        values = list(map(self.header.separator.join, records))
        table = pa.table([text_array(values)], self.header.names)
        return Parsed(table, np.arange(len(values)) + self.header.row + 1, has_breaks=False)

    def _batches(self, lines: Iterator[str]) -> Iterator[tuple[Ints, pa.RecordBatch]]:
        for row, chunk in self._chunks(lines):
            kept = [i for i, cells in enumerate(chunk) if any(map(str.strip, cells))]
            if not kept:
                continue
            self.count += len(kept)
            fitted = [
                chunk[i] if len(chunk[i]) == self.width else self._fit(chunk[i], row + i)
                for i in kept
            ]
            check_shape(len(self.short_rows), self.width, self.limits)
            columns = [text_array(cells) for cells in zip(*fitted, strict=True)]
            yield np.array(kept) + row, pa.record_batch(columns, self.header.names)

    def _chunks(self, lines: Iterator[str]) -> Iterator[tuple[int, list[list[str]]]]:
        records, row = self.header.reader(lines, strict=True), self.header.row + 1
        while chunk := self._next_chunk(records, row):
            yield row, chunk
            row += len(chunk)

    def uneven_rows(self) -> list[int]:
        """Rows of another width than the header's, unless all rows share that width."""
        groups = [self.short_rows, *self.long_rows.values()]
        return [row for rows in groups if len(rows) < self.count for row in rows]

    def _next_chunk(self, records: Iterator[list[str]], first_row: int) -> list[list[str]]:
        chunk: list[list[str]] = []
        try:
            chunk.extend(islice(records, _ROWS_AT_ONCE))
        except csv.Error as error:
            raise Refusal(f"row {first_row + len(chunk)}: {self._explain(error)}") from None
        return chunk

    def _explain(self, error: csv.Error) -> str:
        if "field limit" in str(error):
            return (
                f"a cell is longer than the limit of {self.limits.cell_mb:g} MB. Look for a quote "
                "that is never closed, or raise limits.cell_mb in the config."
            )
        if "end of data" in str(error):
            return (
                "a quote opens here and is never closed. If the file is cut off, write it again; "
                "otherwise close the quote."
            )
        return (
            "a quoted cell goes on after its closing quote. Put the whole cell in quotes and "
            'double the quotes inside it ("" and not \\"); in R, use write.csv.'
        )

    def _fit(self, cells: list[str], row: int) -> list[str]:
        shape = f"row {row}: the header has {self.width} cells and this row has {len(cells)}"
        if len(cells) > self.width:
            if "".join(cells[self.width :]).strip():
                raise Refusal(
                    f"{shape}. Put quotes around cells that hold {self.header.separator!r}, and "
                    "give every column a name (in R, write with row.names = FALSE)."
                )
            self.long_rows.setdefault(len(cells), []).append(row)
        elif len(cells) < self.needed:
            raise Refusal(
                f"{shape}, so its {quoted(self.header.names[self.needed - 1])} is absent. If the "
                "file is cut off, write it again; otherwise complete or remove the row. A missing "
                "prediction needs an empty cell."
            )
        elif len(cells) < self.width:
            self.short_rows.append(row)
        return (cells + [""] * self.width)[: self.width]
