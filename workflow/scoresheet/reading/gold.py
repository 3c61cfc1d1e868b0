"""Reads the truth from another file, and joins it to the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import structs

from scoresheet.arrow import as_text, from_numpy
from scoresheet.reading import spellings
from scoresheet.reading.advice import which_of
from scoresheet.reading.formats.files import read_sheets
from scoresheet.reading.frame import Frame, counts
from scoresheet.reading.matching import Matching, match
from scoresheet.reading.sheet import RowTest, Sheet, headerless, quoted
from scoresheet.reading.vocabulary import fold, fold_name, is_fraction, is_whole, shown
from scoresheet.refusal import Refusal
from scoresheet.settings import Columns, Reading

_ANSWERS = "result", "score", "grade"


@dataclass(frozen=True)
class Gold:
    name: str
    frame: Frame
    label: int


@dataclass(frozen=True)
class _GoldColumns:
    columns: Columns

    def header_fit(self, names: Sequence[str]) -> int:
        has_ids = bool(spellings.candidates(names, self.columns, "id"))
        return 2 if self.needed(names) else int(has_ids)

    def row_test(self, names: Sequence[str]) -> RowTest:
        return lambda cells: all(cells[index] for index in self.needed(names))

    def needed(self, names: Sequence[str]) -> list[int]:
        return spellings.candidates(names, self.columns, "label")[:1]


def read_gold(path: Path, reading: Reading) -> Gold:
    try:
        sheet, *others = read_sheets(path, reading, _GoldColumns(reading.columns))
        if others:
            raise Refusal("it holds several tables. Save the one with the truth on its own.")
        frame = Frame(with_first_line(sheet, reading, "label"), reading, reading.columns)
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
    frame = Frame(sheet, reading, reading.columns)
    first = fold(frame.names[0])
    if len(frame) and first and not (is_whole(first) or is_fraction(first)):
        cells = frame.distinct(0)
        if first not in map(fold, cells.values[:5000]):
            if any(spellings.candidates(frame.names, frame.columns, r) for r in (role, *_ANSWERS)):
                return sheet
            if frame.numbers(0) is not None or min(counts(cells)) >= 5:
                note = f"The first line, {quoted(shown(frame.names[0]))}, was taken for a header."
                return replace(sheet, notes=[*sheet.notes, note])
    stated, unnamed = getattr(reading.columns, role), {"label": "truth", "result": "prediction"}
    return headerless(sheet, stated if isinstance(stated, str) else unnamed[role])


def join(
    frame: Frame, gold: Gold, dataset: str | None, *, partial: bool
) -> tuple[Frame, list[str]]:
    """The frame with the gold file's columns, and sentences on the rows that have no partner."""
    truth = gold.frame
    if dataset is not None and (index := truth.optional("dataset")) is not None:
        groups = truth.distinct(index)
        within = np.array([each.strip() == dataset for each in groups.values])[groups.index]
        truth = truth.take(np.flatnonzero(within)) if within.any() else truth
    matching = match(frame, truth, gold.name, partial=partial)
    return _joined(frame, truth, gold, matching), matching.unmatched


def _like_labels(frame: Frame) -> list[int]:
    """The columns with a usual name for the truth, or else all that have no other role."""
    roles = ("id", "text", "system", "dataset", "seed", "fold", "sample", "cluster")
    known = {i for role in roles for i in spellings.candidates(frame.names, frame.columns, role)}
    known.update(*frame.usual("id"))
    return next(iter(frame.usual("label")), [i for i in range(len(frame.names)) if i not in known])


def _joined(frame: Frame, truth: Frame, gold: Gold, matching: Matching) -> Frame:
    """Truth with no prediction becomes a row 0, with only the gold file's cells."""
    answered, places = len(matching.own), np.zeros(len(matching.theirs), np.int64)
    places[:answered] = matching.own
    present = np.arange(len(places)) < answered
    taken = frame.sheet.table.take(from_numpy(places, present)).columns
    arrays = [as_text(each) if pa.types.is_large_string(each.type) else each for each in taken]
    names, label = list(frame.names), truth.names[gold.label]

    if not any(frame.states(role) or frame.usual(role) for role in _ANSWERS):
        # In a submission, the column of predictions is named as the truth's is.
        likely = list(spellings.named(names, label)) or _like_labels(frame)
        if len(likely) == 1:
            names[likely[0]] = f"predicted {names[likely[0]]}"
    twins = {fold_name(name): index for index, name in enumerate(names)}
    if matching.keys:
        twins[fold_name(truth.names[matching.keys[1]])] = matching.keys[0]
    label = f"{label} in {gold.name}" if fold_name(label) in twins else label

    for index, column in enumerate(truth.sheet.table.take(from_numpy(matching.theirs)).columns):
        twin = twins.get(fold_name(truth.names[index]))
        if index == gold.label or twin is None:
            names.append(label if index == gold.label else truth.names[index])
            arrays.append(column)
        elif not present.all() and not _is_answer(frame, twin):
            parts = as_text(arrays[twin])[:answered], as_text(column)[answered:]
            arrays[twin] = pa.chunked_array([chunk for part in parts for chunk in part.chunks])
    rows = np.where(present, frame.sheet.rows[places], 0)
    sheet = replace(frame.sheet, table=pa.table(arrays, names), rows=rows)
    return Frame(sheet, frame.reading, structs.replace(frame.columns, label=label), frame.whole)


def _is_answer(frame: Frame, index: int) -> bool:
    return any(index in spellings.candidates(frame.names, frame.columns, r) for r in _ANSWERS)
