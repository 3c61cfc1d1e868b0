"""What identifies an item, so that runs can be paired whatever the order of their rows."""

import re
from dataclasses import dataclass

import numpy as np

from scoresheet.core.model import Hashes, Identity, Ints, Items
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, hashes
from scoresheet.reading.classes import Truth
from scoresheet.reading.repeats import explaining
from scoresheet.reading.sheet import quoted
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import normalize_name, shown

# The ids of an API's responses, which are new in every run.
_RESPONSE_ID = re.compile(r"(chatcmpl|cmpl|msg|resp|gen|batch_req|req|run)[-_][\w-]{16}")


@dataclass(frozen=True)
class Identified:
    items: Items
    units: Hashes | None
    columns: dict[str, int | None]  # By role.


def identify(frame: SheetView, truth: Truth | None) -> Identified:
    columns = {role: frame.one(role) for role in ("fold", "sample", "cluster")}
    columns["text"] = text = frame.optional("text")
    texts = None if text is None else hashes.of_texts(frame.text(text))
    texts = texts if texts is not None and texts.any() else None
    # Each row's truth and cluster are part of what its item is.
    context = np.zeros(len(frame), np.uint64)
    if truth:
        context = hashes.of_names(truth.identities).take(truth.codes)
    clusters = None
    if columns["cluster"] is not None:
        clusters = frame.ids(columns["cluster"])
        context = hashes.joined(context, clusters)

    identity, columns["id"], marks = _identity(frame, columns, texts, context)
    items = hashes.mixed(marks ^ context)
    if identity == "text" and not marks.all():
        items[marks == 0] = hashes.joined(items[marks == 0], hashes.occurrences(items[marks == 0]))
    repeats, units = None, None
    if identity != "position" and hashes.has_repeats(items):
        repeats, units = _repeats(frame, items, columns["sample"]), items
    if clusters is not None:
        units = np.where(clusters == 0, items, hashes.mixed(clusters.copy()))
    if units is None and not frame.states("sample"):
        columns["sample"] = None
    ids = hashes.mixed(marks.copy()) if identity == "id" else None
    found = Items(identity, items, item_keys(items, repeats), texts, frame.sheet.rows, ids, repeats)
    return Identified(found, units, columns)


def item_keys(items: Hashes, repeats: Ints | None) -> Hashes:
    """An item's own hash for its first row, and another for each repeat."""
    return items if repeats is None else np.where(repeats, hashes.joined(items, repeats), items)


def _repeats(frame: SheetView, items: Hashes, sample: int | None) -> Ints:
    """Numbers each item's rows by their sample and id, so that the file's order plays no part."""
    columns = [index for index in (sample, *usual_ids(frame)[:1]) if index is not None]
    return hashes.occurrences(items, *map(frame.ids, columns))


def usual_ids(frame: SheetView) -> list[int]:
    """The columns whose names say that they are ids, less those that cannot be an item's."""
    return [
        index
        for group in frame.usual("id")
        for index in group
        if not _RESPONSE_ID.match(str(frame.sheet.table[index][0].as_py()))
    ]


def _identity(
    frame: SheetView, columns: dict[str, int | None], texts: Hashes | None, context: Hashes
) -> tuple[Identity, int | None, Hashes]:
    """What tells the items apart, its column if that is an id, and a mark for each row."""
    if (stated := frame.stated("id")) is not None:
        return "id", stated, _stated_ids(frame, stated, columns)
    name = "" if columns["text"] is None else normalize_name(frame.names[columns["text"]])
    trusted = frame.states("text") or name == column_names.TEXT
    if texts is not None and (trusted or (texts.all() and _determines(texts, context))):
        return "text", None, texts

    folds = None if columns["fold"] is None else frame.ids(columns["fold"])
    places = np.arange(len(frame)) if folds is None else hashes.occurrences(folds)
    numbered = None
    for index in usual_ids(frame):
        ids = frame.ids(index)
        whole = frame.whole and len(frame.whole) > len(frame) and _counts_rows(frame.whole, index)
        if ids[0] in (1, 2) and (ids == places.view(np.uint64) + ids[0]).all():
            numbered = ids if numbered is None and not whole else numbered
        elif ids.all() and not whole and _is_id(frame.names[index], ids, context):
            return "id", index, ids
    if texts is not None and _determines(texts[texts != 0], context[texts != 0]):
        return "text", None, texts
    marks = places.view(np.uint64) + np.uint64(1) if numbered is None else numbered
    return "position", None, marks if folds is None else hashes.joined(marks, folds)


def _counts_rows(whole: SheetView, index: int) -> bool:
    """Whether the column numbers the rows of a whole file, through all its runs."""
    if index >= len(whole.names):
        return False
    column = whole.sheet.table[index]
    ends = [str(column[place].as_py()) for place in (0, -1)]
    return ends in ([str(first), str(len(whole) - 1 + first)] for first in (0, 1))


def _is_id(name: str, ids: Hashes, context: Hashes) -> bool:
    """The id of something else, such as a patient, is the item's only if no two rows share it."""
    if column_names.names_items(name):
        return _determines(ids, context, but=0)
    return not hashes.has_repeats(ids)


def _determines(marks: Hashes, context: Hashes, but: float = 0.05) -> bool:
    """Whether the marks can be items: an item has one truth, and a run has more than one item."""
    distinct = hashes.count_distinct(marks)
    if distinct == len(marks):
        return True
    return distinct > 1 and hashes.count_distinct(marks ^ context) <= distinct * (1 + but)


def _stated_ids(frame: SheetView, index: int, columns: dict[str, int | None]) -> Hashes:
    ids, rows = frame.ids(index), frame.sheet.rows
    marks = ids
    if not ids.all():
        raise Refusal(f"row {rows[ids == 0][0]}: the id is blank. Fill it in.")
    for other in (columns[role] for role in ("fold", "sample", "cluster")):
        marks = marks if other is None else hashes.joined(marks, frame.codes(other))
    if twins := hashes.first_repeat(marks):
        first, second = twins
        names = [frame.names[each] for each in explaining(frame, marks, [index])]
        raise Refusal(
            f"rows {rows[first]} and {rows[second]} share the id "
            f"{quoted(shown(frame.text(index)[first].as_py()))}. Remove one, or change columns.id."
            + " If a column tells several systems or answers apart, name it."
            * bool(names),
            *({"columns": {role: name}} for name in names[:2] for role in ("system", "sample")),
        )
    return ids
