"""Finds, for each prediction, its row in the gold file."""

from dataclasses import dataclass

import numpy as np

from scoresheet import wording
from scoresheet.arrow import rows_at
from scoresheet.model import Ints
from scoresheet.reading import hashes
from scoresheet.reading.frame import Frame
from scoresheet.reading.items import usual_ids
from scoresheet.reading.sheet import listing
from scoresheet.reading.vocabulary import fold_name
from scoresheet.refusal import Refusal

_NAMED = 5


@dataclass(frozen=True)
class Matching:
    keys: tuple[int, int] | None  # The column of each that they were joined by.
    own: Ints  # The predictions that have a truth.
    theirs: Ints  # Their rows in the gold file, and then its rows that have no prediction.
    unmatched: list[str]  # Sentences that follow the run's name.


def match(frame: Frame, gold: Frame, name: str, *, partial: bool) -> Matching:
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


def _keys(frame: Frame, gold: Frame) -> tuple[int, int] | None:
    """Ids come first, then texts. A column that only numbers the rows comes last."""
    mine, theirs = _ids(frame), _ids(gold)
    if frame.states("id") and not (mine or theirs):
        raise frame.absent("id", str(frame.columns.id))
    real = [index for index in mine if not _counts_rows(frame, index)]
    names = {fold_name(gold.names[index]): index for index in theirs}
    shared = [(i, names[name]) for i in real + mine if (name := fold_name(frame.names[i])) in names]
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


def _ids(frame: Frame) -> list[int]:
    if frame.states("id"):
        index = frame.find(str(frame.columns.id))
        return [] if index is None else [index]
    return usual_ids(frame)


def _counts_rows(frame: Frame, index: int) -> bool:
    return hashes.counts_rows(frame.ids(index))


def _naming(frame: Frame, key: int, places: Ints) -> str:
    """By their ids. Texts may be private, so those go by their rows."""
    more = f" and {len(places) - _NAMED:,} more" * (len(places) > _NAMED)
    if key == frame.optional("text"):
        return f"rows {', '.join(map(str, frame.sheet.rows[places[:_NAMED]]))}{more}"
    cells = rows_at(frame.text(key), places[:_NAMED]).to_pylist()
    return f"{frame.names[key]} {listing(cells, _NAMED)}{more}"
