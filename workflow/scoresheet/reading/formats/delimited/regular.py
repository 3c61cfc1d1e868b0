"""The quick way to parse a file that needs no mending and holds no fault.

Arrow is several times faster than the csv module, but accepts broken quoting in silence and cannot
name a row. So it gets only the files on which the two agree, in blocks that end with a row.
"""

import codecs

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from scoresheet.core.arrow import from_numpy, to_numpy
from scoresheet.core.model import Bools
from scoresheet.reading.formats.content import Content
from scoresheet.reading.formats.delimited.body import Parsed
from scoresheet.reading.formats.delimited.header import Header

BLOCK = 1 << 21
_QUOTE, _LF, _CR = b'"\n\r'


def parse_regular(text: Content, start: int, header: Header) -> Parsed | None:
    """The rows from this byte on, or None if anything about them is irregular."""
    if header.spaced or len(header.names) == 1:
        return None
    parts, has_breaks = [], False
    while data := text.at(start).read(BLOCK + 1):
        # Arrow would take the first character of a block for a BOM, and some versions of it lose
        # the row after a quoted cell that ends in NUL.
        if data.startswith(codecs.BOM_UTF8) or b"\0" in data:
            return None
        if (block := _first_block(data, header.separator)) is None:
            return None
        size, breaks = block
        try:
            parts.append(_parse_block(pa.py_buffer(data)[:size], header))
        except pa.ArrowInvalid:
            return None
        start, has_breaks = start + size, has_breaks or breaks
    if not parts:
        return None
    table = pa.concat_tables(parts).rename_columns(header.names)
    filled = ~_blank_rows(table)
    rows = np.flatnonzero(filled) + header.row + 1
    if not len(rows):
        return None
    return Parsed(table if filled.all() else table.filter(from_numpy(filled)), rows, has_breaks)


def _first_block(data: bytes, separator: str) -> tuple[int, bool] | None:
    """Where a block ends, and whether a cell in it has a line break. None if a quote is astray.

    Where quoting is regular, a byte is within quotes if an odd number of them precede it.
    """
    block = np.frombuffer(data, np.uint8)[:BLOCK]
    marks = np.flatnonzero((block == _QUOTE) | (block == _LF) | (block == _CR))
    is_quote = block[marks] == _QUOTE
    within = np.logical_xor.accumulate(is_quote)
    if len(data) > BLOCK:
        row_ends = np.flatnonzero((block[marks] == _LF) & ~within)
        if not len(row_ends):
            return None
        end = row_ends[-1] + 1
        marks, is_quote, within = marks[:end], is_quote[:end], within[:end]
        block = block[: marks[-1] + 1]
    quotes = marks[is_quote]
    # At either end of the block, the quote stands in for its own neighbour.
    outer = block.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    if len(quotes) % 2 or outer.tobytes().translate(None, f'"\r\n{separator}'.encode()):
        return None
    return len(block), bool((within & ~is_quote).any())


def _parse_block(block: pa.Buffer, header: Header) -> pa.Table:
    names = [str(index) for index in range(len(header.names))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block.size + 1),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            # This only has Arrow search for the block's last whole row, which takes a pass.
            newlines_in_values=block[-1] != _LF,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    # Arrow reserves the whole block's size for each column. A copy frees that for the next block.
    return pa.table([pa.concat_arrays(column.chunks) for column in table.columns], names)


def _blank_rows(table: pa.Table) -> Bools:
    blank = np.ones(table.num_rows, bool)
    for column in sorted(table.columns, key=lambda column: column.nbytes):
        blank &= to_numpy(pc.utf8_is_space(column)) | (to_numpy(pc.binary_length(column)) == 0)
        if not blank.any():
            break
    return blank
