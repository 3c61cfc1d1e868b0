"""The table that every format is read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from scoresheet.core.arrow import as_text, text_array
from scoresheet.core.config import Columns
from scoresheet.core.model import Ints, Origin

RowTest = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Sheet:
    """A column is text with no nulls, unless the file itself has it as numbers or booleans."""

    table: pa.Table
    rows: Ints  # As a spreadsheet numbers them or, for JSON Lines, an editor.
    sha256: str | None = None
    notes: list[str] = field(default_factory=list)
    uneven_rows: list[int] = field(default_factory=list)  # Their cells may have shifted.
    columns: Columns | None = None  # The roles that the format itself fixes.
    origin: Origin = field(default_factory=Origin)
    part: str = ""  # Tells it from the file's other sheets: a filter, a scorer, a worksheet.


class Expected(Protocol):
    """What the caller hopes to find, by which a header is told from a title and from data."""

    def header_fit(self, names: Sequence[str]) -> int:
        """0 if no role is recognised, 1 if some are, and 2 if they are enough to score."""

    def row_test(self, names: Sequence[str]) -> RowTest:
        """Whether some cells could be a row of data under this header."""

    def needed(self, names: Sequence[str]) -> list[int]:
        """The columns that a short row may not lack."""


def headerless(sheet: Sheet, name: str = "") -> Sheet:
    """A sheet of one column, with what was taken for its name put back as its first cell."""
    first = text_array(sheet.table.column_names[:1])
    column = pa.chunked_array([first, *as_text(sheet.table.column(0)).chunks])
    rows = np.insert(sheet.rows, 0, sheet.rows[0] - 1 if len(sheet.rows) else 1)
    return replace(sheet, table=pa.table([column], [name]), rows=rows)


def quoted(cell: str) -> str:
    """A cell as a message shows it: short, and with control characters spelled out."""
    return repr(cell if len(cell) <= 40 else f"{cell[:40]}…")


def listing(cells: Sequence[str], most: int) -> str:
    rest = f" and {len(cells) - most:,} more" if len(cells) > most else ""
    return ", ".join(map(quoted, cells[:most])) + rest


def fitting(sheets: list[Sheet], expected: Expected, noun: str) -> list[Sheet]:
    """Those that can be scored, or else the likeliest. One alone needs no name of its own."""
    fits = [expected.header_fit(sheet.table.column_names) for sheet in sheets]
    chosen = [index for index, fit in enumerate(fits) if fit == 2] or [fits.index(max(fits))]
    rest = [sheet.part for index, sheet in enumerate(sheets) if index not in chosen]
    notes = [f"Its {noun} with no results were passed over: {listing(rest, 5)}."] if rest else []
    return [
        replace(sheet, notes=sheet.notes + notes, part=sheet.part if len(chosen) > 1 else "")
        for sheet in (sheets[index] for index in chosen)
    ]
