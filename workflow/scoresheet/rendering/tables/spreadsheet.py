"""Writes CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from scoresheet.core.model import Estimate
from scoresheet.rendering.tables import Cell, Grid, Rendered, Row

# A cell that starts like a formula gets an apostrophe in front, unless it is a number. If it
# already has apostrophes there it gets one more, so that removing one gives the original text.
_FORMULA = r"^'*(?:[\t\r]|[ \t\r\n]*[=+\-@＝＋－＠])"
_NUMBER = r"^ *[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)? *$"


def neutralised(text: str) -> str:
    return f"'{text}" if re.match(_FORMULA, text) and not re.fullmatch(_NUMBER, text) else text


def write_csv(table: pa.Table, file: BinaryIO) -> None:
    columns = [_neutralised_column(column) for column in table.columns]
    file.write(_line(table.column_names).encode())
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, table.column_names), file, options)


def render(grid: Grid) -> Rendered:
    """A grid as CSV, in which an interval gets two columns of its own. The caption comes last."""
    split = [any(cell.estimate for cell in column) for column in zip(*grid.rows, strict=True)]
    names = [
        name + ending
        for name, has_bounds in zip(grid.full_columns, split, strict=True)
        for ending in (("", " low", " high") if has_bounds else ("",))
    ]

    def line(row: Row) -> str:
        return _line(part for parts in map(_parts, row, split, strict=True) for part in parts)

    caption = f"\n{_line([grid.caption])}" if grid.caption else ""
    foot = "".join(map(line, grid.footer)) + caption
    return Rendered(_line(names), list(map(line, grid.rows)), foot)


def _parts(cell: Cell, has_bounds: bool) -> list[str]:
    if not has_bounds:
        return [f"{cell.text} {cell.detail}" if cell.detail else cell.text]
    return ["" if n is None else f"{n:z.4f}" for n in vars(cell.estimate or Estimate()).values()]


def _neutralised_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column
    risky = pc.match_substring_regex(column, _FORMULA)
    if not pc.any(risky).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)


def _line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(neutralised, cells))
    return line.getvalue().removesuffix("\r\n") + "\n"
