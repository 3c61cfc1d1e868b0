"""Says why items occur more than once in a run, as far as its sheet shows."""

from collections.abc import Collection, Iterator

import numpy as np

from scoresheet.core import wording
from scoresheet.core.model import Hashes, Items
from scoresheet.core.refusal import with_advice
from scoresheet.reading import hashes
from scoresheet.reading.column_names import words
from scoresheet.reading.sheet_view import SheetView

# So many repeats in a row are a part of the file that was written again.
_BLOCK = 5
_COLUMNS_LOOKED_AT = 100
# Even with nothing to tell the items by, such a column is likely to part runs.
_CONDITIONS = ("model", "model_name", "system", "classifier", "method", "filter", "seed", "epoch")
_SUBSETS = ("split", "set", "subset", "partition", "phase")


def explaining(frame: SheetView, marks: Hashes, but: Collection[int | None]) -> list[int]:
    """The columns of few values within each of which the marks hardly repeat."""
    most, found = int(hashes.occurrences(marks).max()) + 1, []
    spare = len(marks) - hashes.count_distinct(marks)
    for index in range(min(len(frame.names), _COLUMNS_LOOKED_AT)):
        if index not in but and 1 < len(frame.sample(index)) <= most:
            codes = frame.codes(index)
            left = len(marks) - hashes.count_distinct(hashes.joined(marks, codes))
            if codes.max() < most and left <= spare / 20:
                found.append(index)
    return found


def on_repeats(
    frame: SheetView, items: Items, used: Collection[int | None]
) -> Iterator[tuple[str, str]]:
    """The kind and the text of each finding. A text follows the run's name."""
    yield from _on_pooling(frame, items, used)
    if items.repeats is None:
        return
    _, first, places, times = np.unique_all(items.items)
    if 2 * np.count_nonzero(times[places] > 1) > len(places):
        for index in explaining(frame, items.items, used)[:1]:
            yield "mixed_runs", f"has each item once for each value of {_mixing(frame, index)}"
    beyond = hashes.occurrences(items.items) >= times.min()
    in_order = np.cumsum(beyond[1:] & (np.diff(first[places]) == 1))
    oftener = times[times > times.min()]
    doubled = len(oftener) > max(len(times) / 5, _BLOCK) and oftener.max() == 2 * times.min()
    if doubled or (in_order[_BLOCK:] - in_order[:-_BLOCK] == _BLOCK).any():
        often = "twice" if oftener.max() == 2 else "more often than the others"
        text = (
            f"has {wording.count(len(oftener), 'item')} that occur {often}, from row "
            f"{items.rows[beyond][0]}, as after a restart. They weigh more than the others in its "
            "scores. If they are left over from an earlier attempt, remove those rows."
        )
        yield "restart", text
    else:
        text = (
            f"has {wording.count(len(times), 'item')} in {len(places):,} rows. An item with its "
            "repeats is one unit in the intervals and tests."
        )
        yield "repeats", text


def _on_pooling(
    frame: SheetView, items: Items, used: Collection[int | None]
) -> Iterator[tuple[str, str]]:
    for index, name in enumerate(map(words, frame.names)):
        if index in used or name not in (*_SUBSETS, *_CONDITIONS):
            continue
        values = frame.sample(index)
        if name in _SUBSETS and len(values) > 1 and values & {"train", "training"}:
            text = f"has training items too, by its column {frame.names[index]!r}."
            choice = {"columns": {"dataset": frame.names[index]}}
            yield "mixed_runs", with_advice(f"{text} Its parts can be scored apart.", choice)
        elif name in _CONDITIONS and items.identity == "position" and 1 < len(values) <= 50:
            yield "mixed_runs", f"has rows for several values of {_mixing(frame, index)}"


def _mixing(frame: SheetView, index: int) -> str:
    name = frame.names[index]
    text = f"the column {name!r}, and they are scored together. They may be separate runs."
    return with_advice(text, {"columns": {"system": name}})
