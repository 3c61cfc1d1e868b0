"""Reads the truth from a gold file, finds each prediction's row in it, and joins the two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import structs

from scoresheet.core import wording
from scoresheet.core.arrow import as_text, from_numpy, rows_at
from scoresheet.core.config import Columns, Reading
from scoresheet.core.model import Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, hashes
from scoresheet.reading.advice import which_of
from scoresheet.reading.formats.files import read_sheets
from scoresheet.reading.items import usual_ids
from scoresheet.reading.sheet import RowTest, Sheet, headerless, listing, quoted
from scoresheet.reading.sheet_view import SheetView, counts
from scoresheet.reading.vocabulary import is_fraction, is_whole, normalize, normalize_name, shown

_ANSWERS = "result", "score", "grade"
_NAMED = 5


@dataclass(frozen=True)
class Gold:
    name: str
    frame: SheetView
    label: int


@dataclass(frozen=True)
class _GoldColumns:
    columns: Columns

    def header_fit(self, names: Sequence[str]) -> int:
        has_ids = bool(column_names.candidates(names, self.columns, "id"))
        return 2 if self.needed(names) else int(has_ids)

    def row_test(self, names: Sequence[str]) -> RowTest:
        return lambda cells: all(cells[index] for index in self.needed(names))

    def needed(self, names: Sequence[str]) -> list[int]:
        return column_names.candidates(names, self.columns, "label")[:1]


def read_gold(path: Path, reading: Reading) -> Gold:
    try:
        sheet, *others = read_sheets(path, reading, _GoldColumns(reading.columns))
        if others:
            raise Refusal("it holds several tables. Save the one with the truth on its own.")
        frame = SheetView(with_first_line(sheet, reading, "label"), reading, reading.columns)
        label = frame.stated("label")
        labels = _like_labels(frame) if label is None else [label]
        if len(labels) != 1:
            raise which_of(frame, labels, "label")
    except Refusal as refusal:
        raise refusal.within(f"its gold file {path.name}") from None
    return Gold(path.name, frame, labels[0])


def with_first_line(sheet: Sheet, reading: Reading, role: str) -> Sheet:
    """In a file of one value a line, the first line is a value unless it seems to be a name."""
    if sheet.table.num_columns != 1:
        return sheet
    frame = SheetView(sheet, reading, reading.columns)
    first = normalize(frame.names[0])
    if len(frame) and first and not (is_whole(first) or is_fraction(first)):
        cells = frame.distinct(0)
        if first not in map(normalize, cells.values[:5000]):
            if any(
                column_names.candidates(frame.names, frame.columns, r) for r in (role, *_ANSWERS)
            ):
                return sheet
            if frame.numbers(0) is not None or min(counts(cells)) >= 5:
                note = f"The first line, {quoted(shown(frame.names[0]))}, was taken for a header."
                return replace(sheet, notes=[*sheet.notes, note])
    stated, unnamed = getattr(reading.columns, role), {"label": "truth", "result": "prediction"}
    return headerless(sheet, stated if isinstance(stated, str) else unnamed[role])


def join(
    frame: SheetView, gold: Gold, dataset: str | None, *, partial: bool
) -> tuple[SheetView, list[str]]:
    """The frame with the gold file's columns, and sentences on the rows that have no partner."""
    truth = gold.frame
    if dataset is not None and (index := truth.optional("dataset")) is not None:
        groups = truth.distinct(index)
        within = np.array([each.strip() == dataset for each in groups.values])[groups.index]
        truth = truth.take(np.flatnonzero(within)) if within.any() else truth
    matching = match(frame, truth, gold.name, partial=partial)
    return _joined(frame, truth, gold, matching), matching.unmatched


def _like_labels(frame: SheetView) -> list[int]:
    """The columns with a usual name for the truth, or else all that have no other role."""
    roles = ("id", "text", "system", "dataset", "seed", "fold", "sample", "cluster")
    known = {i for role in roles for i in column_names.candidates(frame.names, frame.columns, role)}
    known.update(*frame.usual("id"))
    return next(iter(frame.usual("label")), [i for i in range(len(frame.names)) if i not in known])


def _joined(frame: SheetView, truth: SheetView, gold: Gold, matching: Matching) -> SheetView:
    """Truth with no prediction becomes a row 0, with only the gold file's cells."""
    answered, places = len(matching.own), np.zeros(len(matching.theirs), np.int64)
    places[:answered] = matching.own
    present = np.arange(len(places)) < answered
    taken = frame.sheet.table.take(from_numpy(places, present)).columns
    arrays = [as_text(each) if pa.types.is_large_string(each.type) else each for each in taken]
    names, label = list(frame.names), truth.names[gold.label]

    if not any(frame.states(role) or frame.usual(role) for role in _ANSWERS):
        # In a submission, the column of predictions is named as the truth's is.
        likely = list(column_names.named(names, label)) or _like_labels(frame)
        if len(likely) == 1:
            names[likely[0]] = f"predicted {names[likely[0]]}"
    twins = {normalize_name(name): index for index, name in enumerate(names)}
    if matching.keys:
        twins[normalize_name(truth.names[matching.keys[1]])] = matching.keys[0]
    label = f"{label} in {gold.name}" if normalize_name(label) in twins else label

    for index, column in enumerate(truth.sheet.table.take(from_numpy(matching.theirs)).columns):
        twin = twins.get(normalize_name(truth.names[index]))
        if index == gold.label or twin is None:
            names.append(label if index == gold.label else truth.names[index])
            arrays.append(column)
        elif not present.all() and not _is_answer(frame, twin):
            parts = as_text(arrays[twin])[:answered], as_text(column)[answered:]
            arrays[twin] = pa.chunked_array([chunk for part in parts for chunk in part.chunks])
    rows = np.where(present, frame.sheet.rows[places], 0)
    sheet = replace(frame.sheet, table=pa.table(arrays, names), rows=rows)
    return SheetView(sheet, frame.reading, structs.replace(frame.columns, label=label), frame.whole)


def _is_answer(frame: SheetView, index: int) -> bool:
    return any(index in column_names.candidates(frame.names, frame.columns, r) for r in _ANSWERS)


@dataclass(frozen=True)
class Matching:
    keys: tuple[int, int] | None  # The column of each that they were joined by.
    own: Ints  # The predictions that have a truth.
    theirs: Ints  # Their rows in the gold file, and then its rows that have no prediction.
    unmatched: list[str]  # Sentences that follow the run's name.


def match(frame: SheetView, gold: SheetView, name: str, *, partial: bool) -> Matching:
    """A run that is `partial`, as one fold is, is not expected to have all the items."""
    if (keys := _keys(frame, gold)) is None:
        if len(frame) != len(gold):
            raise Refusal(
                f"it has {len(frame):,} predictions and {name} has {len(gold):,} labels, with no "
                "ids to join them by. Give both a line for each item, or a column of ids "
                "(columns.id)."
            )
        return Matching(None, np.arange(len(frame)), np.arange(len(gold)), [])

    own, theirs = frame.ids(keys[0]), gold.ids(keys[1])
    if twins := hashes.first_repeat(theirs):
        raise Refusal(
            "rows {} and {} of ".format(*gold.sheet.rows[list(twins)])
            + f"{name} have the same {gold.names[keys[1]]!r}. Remove one, or change columns.id."
        )
    order = np.argsort(theirs)
    partners = order[np.searchsorted(theirs[order], own).clip(max=len(order) - 1)]
    found = (theirs[partners] == own) & (own != 0)
    if not found.any():
        raise Refusal(
            f"none of its values in {frame.names[keys[0]]!r} is in the column "
            f"{gold.names[keys[1]]!r} of {name}. Check gold and columns.id."
        )
    wanting = np.full(len(gold), not partial)
    wanting[partners[found]] = False
    strays, alone, unmatched = np.flatnonzero(~found), np.flatnonzero(wanting), []
    if len(strays):
        unmatched.append(
            f"has {wording.count(len(strays), 'prediction')} with no truth in {name}, which "
            f"cannot be scored: {_naming(frame, keys[0], strays)}."
        )
    if len(alone):
        unmatched.append(
            f"lacks a prediction for {wording.count(len(alone), 'item')} of {name}, counted as "
            f"missing: {_naming(gold, keys[1], alone)}."
        )
    rows = np.concatenate([partners[found], alone])
    return Matching(keys, np.flatnonzero(found), rows, unmatched)


def _keys(frame: SheetView, gold: SheetView) -> tuple[int, int] | None:
    """Ids come first, then texts. A column that only numbers the rows comes last."""
    mine, theirs = _ids(frame), _ids(gold)
    if frame.states("id") and not (mine or theirs):
        raise frame.absent("id", str(frame.columns.id))
    real = [index for index in mine if not _counts_rows(frame, index)]
    names = {normalize_name(gold.names[index]): index for index in theirs}
    shared = [
        (i, names[name]) for i in real + mine if (name := normalize_name(frame.names[i])) in names
    ]
    if shared and shared[0][0] in real:
        return shared[0]
    if real and theirs:
        return real[0], theirs[0]

    own_text, their_text = frame.optional("text"), gold.optional("text")
    if own_text is not None and their_text is not None:
        texts = hashes.of_texts(frame.text(own_text)), hashes.of_texts(gold.text(their_text))
        if np.array_equal(*texts):
            return None
        if np.isin(*texts).mean() > 0.5:
            return own_text, their_text
    if shared:
        # Two files that number their rows may start from 0 and from 1.
        return None if len(frame) == len(gold) and _counts_rows(gold, shared[0][1]) else shared[0]
    if real:
        raise Refusal(
            f"it has ids in {frame.names[real[0]]!r} and the gold file has none, so their rows may "
            "be in different orders. Give both the ids or, if the order is the same, say so.",
            {"columns": {"id": None}},
        )
    return None


def _ids(frame: SheetView) -> list[int]:
    if frame.states("id"):
        index = frame.find(str(frame.columns.id))
        return [] if index is None else [index]
    return usual_ids(frame)


def _counts_rows(frame: SheetView, index: int) -> bool:
    return hashes.counts_rows(frame.ids(index))


def _naming(frame: SheetView, key: int, places: Ints) -> str:
    """By their ids. Texts may be private, so those go by their rows."""
    more = f" and {len(places) - _NAMED:,} more" * (len(places) > _NAMED)
    if key == frame.optional("text"):
        return f"rows {', '.join(map(str, frame.sheet.rows[places[:_NAMED]]))}{more}"
    cells = rows_at(frame.text(key), places[:_NAMED]).to_pylist()
    return f"{frame.names[key]} {listing(cells, _NAMED)}{more}"
