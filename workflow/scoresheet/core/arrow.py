"""Converts between Arrow's columns and NumPy's arrays or Python's strings.

Arrow's own conversions import pandas, which is slow. The functions here avoid that by going
through buffers.
"""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Any column as text: `1` for 1.0, `true` for True, and an empty cell for a null."""
    text = column.cast(pa.large_string())
    return pc.coalesce(text, text_array([""])[0]) if text.null_count else text


def text_array(cells: Sequence[str]) -> pa.Array:
    # JSON can contain half of a surrogate pair. That becomes a question mark.
    encoded = list(map(str.encode, cells, repeat("utf-8"), repeat("replace")))
    ends = np.zeros(len(cells) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(cells)), out=ends[1:])
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(cells), buffers)


def from_numpy(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """Numbers or booleans, with nulls where they are not `present`."""

    def bits(flags: NDArray[np.bool_]) -> pa.Buffer:
        return pa.py_buffer(np.packbits(flags, bitorder="little"))

    data = bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if present is None else bits(present), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """Numbers or booleans that have no nulls. The result may be read-only."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(np.bool_)
    if isinstance(column, pa.ChunkedArray):
        column = pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])
    return np.from_dlpack(column)


def rows_at(table: Any, positions: NDArray[np.int64]) -> Any:
    """Takes rows of a table or column. Arrow's `take` would first copy it all into one chunk."""
    wanted = np.zeros(len(table), bool)
    wanted[positions] = True
    in_file_order = table.filter(from_numpy(wanted))
    if (np.diff(positions) > 0).all():
        return in_file_order
    return in_file_order.take(from_numpy(np.searchsorted(np.flatnonzero(wanted), positions)))
