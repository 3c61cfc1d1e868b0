"""Makes a table of records, with a column for each nested field, such as `choices.0.text`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, repeat, zip_longest
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from scoresheet.core.arrow import as_text, from_numpy, text_array
from scoresheet.core.config import Limits
from scoresheet.reading.formats.limits import check_depth, check_shape, check_unpacked

# The keys and list places that lead to a field.
Place = tuple[str, ...]
Field = tuple[Place, pa.Array]

_NUMPY_TYPES = {bool: np.bool_, int: np.int64, float: np.float64}
_EXACT_IN_A_FLOAT = 2**53


class Stack:
    """Gathers a table part by part. Parts may differ in their fields, and in the fields' types."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.lengths: list[int] = []
        self.rows = self.size = 0
        self.fields: dict[Place, dict[int, pa.Array]] = {}

    def add(self, length: int, fields: Iterable[Field]) -> None:
        self.rows += length
        for place, array in fields:
            self.fields.setdefault(place, {})[len(self.lengths)] = array
            self.size += array.nbytes
            check_unpacked(self.size, self.limits)
            check_shape(self.rows, len(self.fields), self.limits)
        self.lengths.append(length)

    def add_records(self, records: Sequence[dict[str, Any]]) -> None:
        self.add(len(records), flattened((), records, self.limits))

    def table(self) -> pa.Table:
        parents = {place[:depth] for place in self.fields for depth in range(1, len(place))}
        columns = {
            place: self._column(parts)
            for place, parts in self.fields.items()
            if place not in parents or any(part.null_count < len(part) for part in parts.values())
        }
        names = text_array([".".join(place) for place in columns]).to_pylist()
        return pa.table(list(columns.values()), names)

    def _column(self, parts: dict[int, pa.Array]) -> pa.ChunkedArray:
        chunks = [parts.get(index, pa.nulls(length)) for index, length in enumerate(self.lengths)]
        kinds = {chunk.type for chunk in chunks} - {pa.null()}
        if kinds == {pa.int64(), pa.float64()}:
            kinds = {pa.float64()}
        if len(kinds) == 1 and _is_number(kind := kinds.pop()):
            with suppress(pa.ArrowInvalid):  # An integer that no float holds exactly.
                return pa.chunked_array([chunk.cast(kind) for chunk in chunks])
        return as_text(pa.chunked_array([chunk.cast(pa.large_string()) for chunk in chunks]))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())


def flattened(place: Place, values: Sequence[Any], limits: Limits) -> Iterator[Field]:
    """The fields within these values, which are what several records hold at one place."""
    kinds = set(map(type, values))
    if kinds.isdisjoint((dict, list)):
        yield place, array_of(values)
        return
    check_depth(len(place) + 1, limits)
    if kinds - {dict, list, NoneType}:
        yield place, array_of([None if type(each) in (dict, list) else each for each in values])
    if dict in kinds:
        records = values if len(kinds) == 1 else [v if type(v) is dict else {} for v in values]
        keys = dict.fromkeys(chain.from_iterable(records))
        check_shape(len(values), len(keys), limits, place)
        for key in keys:
            yield from flattened((*place, key), list(map(dict.get, records, repeat(key))), limits)
    if list in kinds:
        lists = values if len(kinds) == 1 else [v if type(v) is list else () for v in values]
        check_shape(len(values), max(map(len, lists)), limits, place)
        for index, entries in enumerate(zip_longest(*lists)):
            yield from flattened((*place, str(index)), entries, limits)


def array_of(values: Sequence[Any]) -> pa.Array:
    """Numbers or booleans, if that is what all the values are and none would change. Or text."""
    kinds = set(map(type, values))
    gaps, kinds = NoneType in kinds, kinds - {NoneType}
    if kinds == {str}:
        return text_array([value or "" for value in values] if gaps else values)
    if not kinds:
        return pa.nulls(len(values))
    if kinds == {int, float} and all(abs(v) <= _EXACT_IN_A_FLOAT for v in values if type(v) is int):
        kinds = {float}
    if len(kinds) == 1 and (kind := _NUMPY_TYPES.get(kinds.pop())):
        present = np.array([value is not None for value in values]) if gaps else None
        filled = [0 if value is None else value for value in values] if gaps else values
        with suppress(OverflowError):
            return from_numpy(np.fromiter(filled, kind, len(values)), present)
    return text_array(list(map(text_of, values)))


def text_of(value: object) -> str:
    """One value, spelled as `as_text` spells a column."""
    if isinstance(value, bool | float):
        return str(value).lower().removesuffix(".0")
    return "" if value is None else str(value)
