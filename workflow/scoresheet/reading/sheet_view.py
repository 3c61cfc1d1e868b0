"""A sheet with the settings to read it by. Each column is taken apart at most once."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import UNSET
from numpy.typing import NDArray

from scoresheet.core.arrow import as_text, from_numpy, rows_at, to_numpy
from scoresheet.core.config import Columns, Reading
from scoresheet.core.model import Floats, Groups, Hashes, Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, hashes
from scoresheet.reading.sheet import Sheet, listing
from scoresheet.reading.vocabulary import CUSTOM, is_failure, normalize, unwrapped

_SAMPLED = 500
_SYNONYMS = {word: str(side) for word, side in CUSTOM.items()} | {"lf": "0", "valid": "1"}
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[iI]nf)$"


@dataclass(frozen=True)
class SheetView:
    sheet: Sheet
    reading: Reading
    columns: Columns  # The config's, and then those that the format or a gold file fixes.
    whole: SheetView | None = None  # If these are the rows of one of its runs.
    _distinct: dict[int, Groups] = field(default_factory=dict, init=False)
    _ids: dict[int, Hashes] = field(default_factory=dict, init=False)
    _numbers: dict[int, Floats | None] = field(default_factory=dict, init=False)
    _samples: dict[int, set[str]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.sheet.rows)

    @cached_property
    def names(self) -> list[str]:
        return list(self.sheet.table.column_names)

    @cached_property
    def _spoken_for(self) -> set[int]:
        roles = (role for role in Columns.__struct_fields__ if self.states(role))
        return {
            i for role in roles for i in column_names.candidates(self.names, self.columns, role)
        }

    def states(self, role: str) -> bool:
        return getattr(self.columns, role) not in (None, UNSET)

    def usual(self, role: str, but: Collection[int] = ()) -> list[list[int]]:
        """The columns that are free for an unstated role and have a usual name, surest first."""
        if getattr(self.columns, role) is not UNSET:
            return []
        taken = self._spoken_for.union(but)
        free = (
            [i for i in group if i not in taken] for group in column_names.usual(self.names, role)
        )
        return [group for group in free if group]

    def find(self, name: str) -> int | None:
        found = list(column_names.named(self.names, name))
        if len(found) > 1:
            both = " and ".join(f"column {i + 1} ({self.names[i]!r})" for i in found[:5])
            raise Refusal(f"the header has {name!r} more than once: {both}. Remove or rename one.")
        return found[0] if found else None

    def stated(self, role: str) -> int | None:
        """The one column that config gives this role. It must be there."""
        if not self.states(role):
            return None
        name = getattr(self.columns, role)
        if (index := self.find(name)) is None:
            raise self.absent(role, name)
        return index

    def one(self, role: str) -> int | None:
        """The stated column, or else the first with the surest usual name."""
        usual = self.usual(role)
        return usual[0][0] if usual else self.stated(role)

    def optional(self, role: str) -> int | None:
        """As `one`, where the file may lack the stated column."""
        return self.find(getattr(self.columns, role)) if self.states(role) else self.one(role)

    def absent(self, role: str, name: str) -> Refusal:
        return Refusal(
            f"there is no column named {name!r}: the file has {listing(self.names, 12)}. Add it, "
            f"or change columns.{role} in the config."
        )

    def text(self, index: int) -> pa.ChunkedArray:
        column = self.sheet.table.column(index)
        if pa.types.is_floating(column.type):
            return pc.replace_substring(as_text(column), "nan", "")
        return as_text(column)

    def ids(self, index: int) -> Hashes:
        if index not in self._ids:
            column = self.sheet.table.column(index)
            whole = pa.types.is_integer(column.type) and not column.null_count
            if whole and (numbers := to_numpy(column)).min() >= 0 and numbers.max() < 10**18:
                self._ids[index] = numbers.astype(np.uint64) + np.uint64(1)
            else:
                self._ids[index] = hashes.of_ids(self.text(index))
        return self._ids[index]

    def row_of(self, groups: Groups, value: int) -> int:
        return int(self.sheet.rows[np.argmax(groups.index == value)])

    def distinct(self, index: int) -> Groups:
        """The column's values as text. Numbers do not pass through text one by one."""
        if index not in self._distinct:
            self._distinct[index] = _distinct(self.sheet.table.column(index))
        return self._distinct[index]

    def codes(self, index: int) -> Ints:
        """A number for each row, equal where the cells are. The cells stay out of Python."""
        return _encoded(self.sheet.table.column(index))[1]

    def sample(self, index: int) -> set[str]:
        """Some of the column's values, normalized."""
        if index not in self._samples:
            column = self.sheet.table.column(index)
            if len(self) > _SAMPLED:
                # An uneven step does not keep time with rows that take turns.
                places = np.arange(_SAMPLED) * 0.6180339887 % 1 * len(self)
                column = rows_at(column, np.sort(places.astype(np.int64)))
            self._samples[index] = {normalize(c[:200]) for c in set(as_text(column).to_pylist())}
        return self._samples[index]

    def overlap(self, label: int, other: int, *, synonyms: bool = True) -> float:
        """The share of the other column's distinct answers that are among the labels."""
        alike = _SYNONYMS if synonyms else {}
        classes = {alike.get(value, value) for value in self.sample(label)}
        answers = [unwrapped(value) for value in self.sample(other) if not is_failure(value)]
        return sum(alike.get(value, value) in classes for value in answers) / max(len(answers), 1)

    def numbers(self, index: int) -> Floats | None:
        """The column as numbers, with NaN for a failure. None if it holds anything else."""
        if index not in self._numbers:
            column = self.sheet.table.column(index)
            if not pa.types.is_large_string(column.type):
                self._numbers[index] = _floats(column)
            else:
                short = _parsed(column.slice(0, 20)) is not None
                self._numbers[index] = _parsed(column) if short else None
        return self._numbers[index]

    def take(self, places: Ints) -> SheetView:
        table = self.sheet.table
        together = places[-1] - places[0] + 1 == len(places)
        table = table.slice(places[0], len(places)) if together else table.take(from_numpy(places))
        sheet = replace(self.sheet, table=table, rows=self.sheet.rows[places])
        return SheetView(sheet, self.reading, self.columns, self)


def counts(groups: Groups) -> list[int]:
    found: list[int] = np.bincount(groups.index, minlength=len(groups.values)).tolist()
    return found


def _distinct(column: pa.ChunkedArray) -> Groups:
    if not pa.types.is_large_string(column.type) and not column.null_count:
        one = column.chunk(0) if column.num_chunks == 1 else column
        if (few := _few_integers(to_numpy(one))) is not None:
            found, index = few
            boolean = pa.types.is_boolean(column.type)
            return Groups([str(bool(each) if boolean else each) for each in found], index)
    values, index = _encoded(column)
    return Groups(as_text(values).to_pylist(), index)


def _few_integers(numbers: NDArray[Any]) -> tuple[list[int], Ints] | None:
    low, high = numbers.min().item(), numbers.max().item()
    if not (low > -(2**31) and high < 2**31 and high - low < 2**16):
        return None
    index = numbers.astype(np.int64, copy=False)
    if numbers.dtype.kind == "f" and (index != numbers).any():
        return None
    low, high = int(low), int(high)
    index = index - low if low else index
    present = np.bincount(index) > 0 if high - low > 1 else np.ones(high - low + 1, bool)
    if not present.all():
        index = (np.cumsum(present, dtype=np.int64) - 1).take(index)
    return (np.flatnonzero(present) + low).tolist(), index


def _encoded(column: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    chunks = pc.dictionary_encode(column, null_encoding="encode").chunks
    index = np.concatenate([to_numpy(chunk.indices) for chunk in chunks], dtype=np.int64)
    return chunks[-1].dictionary, index


def _floats(column: pa.ChunkedArray) -> Floats:
    column = column.cast(pa.float64(), safe=False)
    if not column.null_count:
        return to_numpy(column)
    numbers = np.full(len(column), np.nan)
    numbers[to_numpy(column.is_valid())] = to_numpy(column.drop_null())
    return numbers


def _parsed(column: pa.ChunkedArray) -> Floats | None:
    try:
        return _floats(column)
    except pa.ArrowInvalid:
        bare = pc.replace_substring(pc.utf8_trim(column, " \t[]%"), ",", ".")
    is_number = pc.match_substring_regex(bare, _NUMBER)
    others = pc.unique(column.filter(pc.invert(is_number)))
    if not all(is_failure(normalize(cell.as_py())) for cell in others):
        return None
    numbers = np.full(len(column), np.nan)
    numbers[to_numpy(is_number)] = _floats(bare.filter(is_number))
    numbers[to_numpy(pc.ends_with(column, "%"))] /= 100
    return numbers
