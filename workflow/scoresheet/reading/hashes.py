"""Hashes of cells, which are the same in every file."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from scoresheet.core.arrow import from_numpy, to_numpy
from scoresheet.core.model import Hashes, Ints

_EMPTY = xxh3_64_intdigest(b"")
# Most texts are normal already: single spaces between Latin, Cyrillic or Chinese characters.
_MAY_CHANGE = r"^ | $|  |[^ -~\x{a1}-\x{2ff}\x{400}-\x{482}\x{2010}-\x{2027}\x{4e00}-\x{9fff}]"
_AT_ONCE = 2**15


def of_texts(column: pa.ChunkedArray) -> Hashes:
    """With whitespace collapsed and Unicode normalised. An empty cell has 0."""
    hashes = np.empty(len(column), np.uint64)
    for start in range(0, len(column), _AT_ONCE):
        part = column.slice(start, _AT_ONCE)
        cells = part.cast(pa.large_binary()).to_pylist()
        for index in pc.indices_nonzero(pc.match_substring_regex(part, _MAY_CHANGE)).to_pylist():
            text = unicodedata.normalize("NFC", cells[index].decode())
            cells[index] = " ".join(text.split()).encode()
        hashes[start : start + _AT_ONCE] = np.fromiter(map(xxh3_64_intdigest, cells), np.uint64)
    hashes[hashes == _EMPTY] = 0
    return hashes


def of_ids(column: pa.ChunkedArray) -> Hashes:
    """An integer k has k + 1, as the row at position k has, so that the two can be paired."""
    column = pc.ascii_trim_whitespace(column)
    lengths = to_numpy(pc.binary_length(column))
    padded = to_numpy(pc.starts_with(column, "0")) & (lengths > 1)
    integers = to_numpy(pc.ascii_is_decimal(column)) & (lengths <= 18) & ~padded
    if integers.all():
        numbers: Hashes = to_numpy(column.cast(pa.uint64())) + np.uint64(1)
        return numbers
    is_integer = from_numpy(integers)
    hashes = np.empty(len(column), np.uint64)
    hashes[integers] = to_numpy(column.filter(is_integer).cast(pa.uint64())) + np.uint64(1)
    hashes[~integers] = of_texts(column.filter(pc.invert(is_integer)))
    return hashes


def of_names(names: list[str]) -> Hashes:
    return np.array([xxh3_64_intdigest(name.encode(errors="replace")) for name in names], np.uint64)


def mixed(values: Hashes) -> Hashes:
    """SplitMix64's finaliser, in place. It takes distinct values to distinct values."""
    for start in range(0, len(values), _AT_ONCE):
        part = values[start : start + _AT_ONCE]
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            part ^= part >> np.uint64(shift)
            part *= np.uint64(factor)
        part ^= part >> np.uint64(31)
    return values


def joined(first: Hashes, second: Hashes | Ints) -> Hashes:
    # `first` may be a small number mixed, so without the offset (1, 2) and (2, 1) would be one.
    return mixed(mixed(second.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)) ^ first)


def repeated(values: Hashes) -> Hashes:
    """In order, each value once for every time that it occurs again."""
    ordered = np.sort(values)
    again: Hashes = ordered[1:][ordered[1:] == ordered[:-1]]
    return again


def has_repeats(values: Hashes) -> bool:
    return bool(len(repeated(values)))


def first_repeat(values: Hashes) -> tuple[int, int] | None:
    """The places of the first value to occur again."""
    if not has_repeats(values):
        return None
    second = int(np.argmax(occurrences(values) > 0))
    return int(np.argmax(values == values[second])), second


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """On integers, sorting is many times faster than `np.unique`."""
    ordered = np.sort(values)
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def count_distinct(values: Hashes | Ints) -> int:
    return len(distinct(values))


def occurrences(values: Hashes | Ints, *sort_by: Hashes | Ints) -> Ints:
    """For each row, how many rows with its value come before it: by `sort_by`, then by place."""
    order = np.lexsort((*reversed(sort_by), values))
    ordered, places = values[order], np.arange(len(values))
    starts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    found = np.empty(len(values), np.int64)
    found[order] = places - np.maximum.accumulate(np.where(starts, places, 0))
    return found


def counts_rows(ids: Hashes) -> bool:
    """Whether the ids are the rows' numbers, from 0 or from 1."""
    return bool(ids[0] in (1, 2) and (np.diff(ids) == 1).all())
