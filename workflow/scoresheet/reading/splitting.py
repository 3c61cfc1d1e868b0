"""Splits a long sheet into the rows of each system, dataset and seed."""

from dataclasses import dataclass

import numpy as np

from scoresheet.core.model import Groups, Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, hashes
from scoresheet.reading.items import usual_ids
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import BLANKS, in_natural_order, spelling

_NO_NAMES = BLANKS | {"train", "dev", "val", "valid", "validation", "test"}


@dataclass(frozen=True)
class Part:
    frame: SheetView
    values: dict[str, str]  # By role.
    columns: dict[str, int]


def split(frame: SheetView) -> list[Part]:
    columns: dict[str, int] = {}
    if not column_names.fit(frame.names, frame.columns, gold=bool(frame.reading.gold)):
        return [Part(frame, {}, {})]
    for role in ("system", "seed", "dataset"):
        if (index := frame.one(role)) is None:
            continue
        # In a file of one run, `dataset` is as likely to say where each item came from.
        if frame.states(role) or (
            bool(columns) and len(frame.sample(index)) > 1
            if role == "dataset"
            else _parts_runs(frame, index, role)
        ):
            columns[role] = index
    if not columns:
        return [Part(frame, {}, {})]

    groups = {role: _named(frame, index, role) for role, index in columns.items()}
    combined = np.zeros(len(frame), np.int64)
    for each in groups.values():
        combined = combined * len(each.values) + each.index
    members = _members(combined)
    _check_count(frame, len(members))
    return [
        Part(frame.take(rows), {r: g.values[g.index[rows[0]]] for r, g in groups.items()}, columns)
        for rows in members
    ]


def constants(part: Part) -> dict[str, str]:
    """What a column of one value says of all the rows."""
    frame, found = part.frame, {}
    for role in ("system", "seed", "dataset"):
        index = None if role in part.columns else frame.one(role)
        if index is not None and not frame.codes(index).any():
            found[role] = spelling(frame.distinct(index).values[0])
    return {role: value for role, value in found.items() if value.lower() not in _NO_NAMES}


def _members(values: Ints) -> list[Ints]:
    order = np.argsort(values, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(values[order])) + 1)


def _check_count(frame: SheetView, count: int) -> None:
    if count > frame.reading.limits.runs:
        raise Refusal(
            f"it holds {count:,} runs, past the limit of {frame.reading.limits.runs:,}. Check "
            "columns.system, .dataset and .seed, or raise limits.runs in the config."
        )


def _named(frame: SheetView, index: int, role: str) -> Groups:
    cells = frame.distinct(index)
    _check_count(frame, len(cells.values))
    # A system called 1.0 is not the one called 1.
    names = [spelling(cell) if role == "seed" else cell.strip() for cell in cells.values]
    if "" in names and role != "seed":
        raise Refusal(
            f"row {frame.row_of(cells, names.index(''))}: the {role} is blank. Fill it in."
        )
    ordered = in_natural_order(set(names))
    place = {name: code for code, name in enumerate(ordered)}
    return Groups(ordered, np.array([place[name] for name in names])[cells.index])


def _parts_runs(frame: SheetView, index: int, role: str) -> bool:
    """Whether the items repeat across the column's values. Else it says something of each item."""
    values = frame.codes(index)
    sizes = np.bincount(values)
    if not 1 < len(sizes) <= min(len(frame) / 2, frame.reading.limits.runs):
        return False
    if role == "seed" and sizes.min() >= max(0.9 * sizes.max(), 10):
        return True  # Each seed may have a split of its own.
    label = frame.optional("label")
    truth = np.zeros(len(frame), np.int64) if label is None else frame.codes(label)

    stated = frame.optional("id") if frame.states("id") else None
    for marker in (stated, frame.optional("text"), *usual_ids(frame)):
        if marker is None:
            continue
        marks = frame.codes(marker)
        if marks.max() + 1 == len(frame) and marker in usual_ids(frame):
            continue  # It may number the rows.
        items = marks * (truth.max() + 1) + truth
        pairs = hashes.distinct(items * len(sizes) + values)
        outside_largest = len(pairs) - np.bincount(pairs % len(sizes)).max()
        if len(pairs) - hashes.count_distinct(items) >= 0.9 * outside_largest:
            return True
        if marker == stated or not usual_ids(frame) or label is not None:
            return False

    if not truth.any():
        return label is None and bool(sizes.min() == sizes.max())
    sequences = [truth[rows] for rows in _members(values)]
    longest = max(sequences, key=len)
    return all(
        np.array_equal(each, longest[: len(each)])
        or np.array_equal(np.sort(each), np.sort(longest))
        for each in sequences
    )
