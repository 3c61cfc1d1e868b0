"""Tells a row of data from a title or a line of prose, by the table's own rows."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from scoresheet.core.arrow import as_text, rows_at
from scoresheet.core.refusal import Refusal
from scoresheet.reading.sheet import Expected

SEARCHED_ROWS = 100  # For a header.
_SAMPLED = 2_000
_LISTED = 100
_A_FRACTION = "0.5"  # Stands for all of them, as scores seldom repeat.
_FRACTION = re.compile(r"[-+]?\d*\.\d+(e[-+]?\d+)?")

# Whether a cell could stand in the column of this index.
CellTest = Callable[[int, str], bool]


class Likeness:
    """Whether some cells look like the table's own rows, in the columns that are scored."""

    def __init__(self, table: pa.Table, names: Sequence[str], expected: Expected) -> None:
        self.table = table
        self.needed = expected.needed(names)
        self.row_test = expected.row_test(names)

    @cached_property
    def values(self) -> dict[int, set[str]]:
        rows = np.arange(0, len(self.table), 1 + len(self.table) // _SAMPLED)
        cells = {i: as_text(rows_at(self.table[i], rows)).to_pylist() for i in self.needed}
        return {i: set(map(_value, each)) for i, each in cells.items()}

    @cached_property
    def shapes(self) -> dict[int, set[str]]:
        return {index: {"", *map(_shape, values)} for index, values in self.values.items()}

    def pattern(self, columns: Iterable[int]) -> str:
        """A pattern, for Arrow, of the known values of the plainest of these columns."""
        values = min((self.values[i] for i in columns), key=lambda each: ("" in each, len(each)))
        if len(values) > _LISTED or max(map(len, values)) > _LISTED:
            return ".*"
        return "|".join(_FRACTION.pattern if v == _A_FRACTION else re.escape(v) for v in values)

    def has_shape(self, column: int, cell: str) -> bool:
        return _shape(_value(cell)) in self.shapes[column]

    def has_value(self, column: int, cell: str) -> bool:
        return not cell or _value(cell) in self.values[column]

    def is_row(self, cells: Sequence[str], test: CellTest, but: int | None = None) -> bool:
        judged = [index for index in self.needed if index != but]
        if len(cells) <= max(self.needed, default=0) or not any(cells[i] for i in judged):
            return False
        padded = [*cells, *[""] * self.table.num_columns][: self.table.num_columns]
        return all(test(index, cells[index]) for index in judged) and self.row_test(padded)


def _value(cell: str) -> str:
    return _A_FRACTION if _FRACTION.fullmatch(cell) else cell


def _shape(value: str) -> str:
    """Prose that is split at its commas gives pieces that start with a space."""
    if not value or value[0].isspace():
        return value[:1]
    if value.lstrip("+-").replace(".", "", 1).isdigit():
        return "number"
    return "words" if value.count(" ") < 3 else "sentence"


def skip_above_header(
    above: Mapping[int, Sequence[str]], header: int, likeness: Likeness
) -> list[str]:
    """A title may stand above the header. Data, as in a file that was sorted whole, may not."""
    for number, cells in above.items():
        if len(list(filter(None, cells))) > 1 and likeness.is_row(cells, likeness.has_shape):
            raise Refusal(
                f"row {number} holds data, but the header is in row {header}. "
                "Move the header to the top."
            )
    return [f"Its header is in row {header}; what is above was skipped."] if above else []
