"""Parquet. A list or a struct gives a column for each of its fields, as in JSON."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scoresheet.core.arrow import from_numpy, to_numpy
from scoresheet.core.config import Limits, Reading
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats import file_type
from scoresheet.reading.formats.content import Content
from scoresheet.reading.formats.fields import Field, Place, Stack, array_of, flattened
from scoresheet.reading.formats.limits import check_depth, check_rows, check_shape, check_unpacked
from scoresheet.reading.sheet import Expected, Sheet, listing

_ROWS_AT_ONCE, _ROWS_OF_UNKNOWN_SIZE = 65_536, 256
_ZERO = from_numpy(np.zeros(1, np.int64))[0]


def read(content: Content, reading: Reading, expected: Expected) -> list[Sheet]:
    limits = reading.limits
    stack = Stack(limits)
    try:
        for batch in _batches(pa.py_buffer(content.read()), limits):
            batch.validate(full=True)
            names = batch.schema.names
            if len(set(names)) < len(names):
                twice = [name for name in dict.fromkeys(names) if names.count(name) > 1]
                raise Refusal(f"it has {listing(twice, 5)} more than once. Remove or rename one.")
            columns = zip(names, batch.columns, strict=True)
            stack.add(len(batch), (f for n, c in columns for f in _fields((n,), c, limits)))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise Refusal(
            "it is cut off or damaged, or is no Parquet file. Write it again. The parser says: "
            f"{listing([str(error)], 1)}"
        ) from None
    if not stack.rows or not stack.fields:
        raise Refusal(file_type.NO_ROWS)
    return [Sheet(stack.table(), np.arange(stack.rows) + 2)]


def _batches(data: pa.Buffer, limits: Limits) -> Iterator[pa.RecordBatch]:
    """Texts that repeat come as codes, so that their size is known before it is taken."""
    about = pq.read_metadata(pa.BufferReader(data))
    check_rows(about.num_rows, limits)
    check_shape(about.num_rows, about.num_columns, limits)
    groups = [
        [group.column(index) for index in range(about.num_columns)]
        for group in map(about.row_group, range(about.num_row_groups))
    ]
    check_unpacked(sum(chunk.total_uncompressed_size for chunk in chain(*groups)), limits)
    check_shape(sum(chunk.num_values for chunk in chain(*groups)), 1, limits)
    for index, chunks in enumerate(groups):
        coded = [chunk.path_in_schema for chunk in chunks if _is_coded(chunk)]
        file = pq.ParquetFile(pa.BufferReader(data), metadata=about, read_dictionary=coded)
        # Each such text is stored as its difference from the one before.
        swelling = any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks)
        rows = _ROWS_OF_UNKNOWN_SIZE if swelling else _ROWS_AT_ONCE
        yield from file.iter_batches(rows, [index], use_threads=False)


def _is_coded(chunk: pq.ColumnChunkMetaData) -> bool:
    """A writer gives up on a dictionary once it is full, and then most texts are stored whole."""
    if not chunk.has_dictionary_page or any("DELTA" in each for each in chunk.encodings):
        return False
    dictionary = chunk.data_page_offset - chunk.dictionary_page_offset
    return bool(chunk.total_compressed_size < 4 * (dictionary + chunk.num_values))


def _fields(place: Place, array: pa.Array, limits: Limits) -> Iterator[Field]:
    check_depth(len(place), limits)
    if isinstance(array, pa.ExtensionArray) and array.type.extension_name != "arrow.uuid":
        array = array.storage
    if pa.types.is_struct(array.type):
        for field, child in zip(array.type, array.flatten(), strict=True):
            yield from _fields((*place, field.name), child, limits)
    elif pa.types.is_map(array.type):
        maps = [{str(key): value for key, value in pairs or ()} for pairs in array.to_pylist()]
        yield from flattened(place, maps, limits)
    elif pa.types.is_nested(array.type):
        entries = array.flatten()
        lengths = to_numpy(pc.coalesce(array.value_lengths().cast(pa.int64()), _ZERO))
        starts = np.cumsum(lengths) - lengths
        check_shape(len(array), longest := int(lengths.max(initial=0)), limits, place)
        for index in range(longest):
            column = entries.take(from_numpy(starts + index, lengths > index))
            yield from _fields((*place, str(index)), column, limits)
    else:
        yield place, _cells(array, limits)


def _cells(array: pa.Array, limits: Limits) -> pa.Array:
    if pa.types.is_dictionary(array.type):
        values = _cells(array.dictionary, limits)
        if pa.types.is_large_string(values.type):
            check_unpacked(
                pc.sum(pc.binary_length(values).take(array.indices)).as_py() or 0, limits
            )
        return values.take(array.indices)
    if pa.types.is_float16(array.type):
        return array.cast(pa.float32())
    if pa.types.is_primitive(array.type) and not pa.types.is_temporal(array.type):
        return array
    if not isinstance(array, pa.ExtensionArray):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return array.cast(pa.large_string())
    # An image's bytes, say, are of no use as text, but may be what tells the items apart.
    return array_of([_digest(v) if isinstance(v, bytes) else v for v in array.to_pylist()])


def _digest(value: bytes) -> str:
    return value.hex() if len(value) <= 32 else hashlib.sha256(value).hexdigest()
