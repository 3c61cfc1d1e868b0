"""Says which of a sheet's columns of predictions and scores belong to one run."""

from dataclasses import dataclass

import numpy as np

from scoresheet.core.model import Codes
from scoresheet.core.refusal import Refusal
from scoresheet.reading.classes import Truth
from scoresheet.reading.column_names import LOGIT, has
from scoresheet.reading.columns import Layout
from scoresheet.reading.score_columns import ScoreColumns, matrix, sum_to_one
from scoresheet.reading.scores import ItemScores, read_scores
from scoresheet.reading.sheet import listing
from scoresheet.reading.sheet_view import SheetView


@dataclass(frozen=True)
class Member:
    system: str  # Empty, if the sheet has no other.
    result: int | None
    scores: list[ScoreColumns]  # Those that could be its own.

    @property
    def columns(self) -> list[int]:
        scores = [index for each in self.scores for index in each.indexes]
        return scores if self.result is None else [self.result, *scores]


def members_of(frame: SheetView, layout: Layout, found: list[ScoreColumns]) -> list[Member]:
    stated, members = frame.states("score"), []
    for index, system in layout.results.items():
        own = [each for each in found if each.system == system]
        alone = len(layout.results) == 1 and (stated or not system)
        members.append(Member(system, index, own or (found if alone else [])))
    if stated and len(found) == len(members) and not any(each.scores for each in members):
        # Two lists in the config go together by their order.
        return [Member(m.system, m.result, [each]) for m, each in zip(members, found, strict=True)]

    claimed = {index for member in members for index in member.columns}
    rest = [each for each in found if each.indexes[0] not in claimed]
    if members and not stated:
        # Any number may be called a score. What is called a prediction is a system's.
        rest = [each for each in rest if each.system and each.indexes[0] in layout.fractions]
    return members + _of_scores_alone(frame, rest, beside_others=bool(members))


def _of_scores_alone(
    frame: SheetView, found: list[ScoreColumns], *, beside_others: bool
) -> list[Member]:
    systems: dict[str, list[ScoreColumns]] = {}
    named = beside_others or (frame.states("score") and len(found) > 1)
    for each in found:
        unnamed = frame.names[each.indexes[0]] if named else ""
        systems.setdefault(each.system or unnamed, []).append(each)
    if not beside_others and ("" in systems or len(systems) == 1):
        return [Member("", None, systems.get("") or found)]

    columns = [index for each in found for index in each.indexes]
    if len(systems) > 1 and (scores := matrix(frame, columns)) is not None and sum_to_one(scores):
        names = [frame.names[index] for index in columns]
        raise Refusal(
            f"{listing(names, 6)} sum to 1, but are not named after the labels. Name them so or, "
            "with two classes, give the positive class's column.",
            *({"columns": {"score": name}} for name in names if len(names) == 2),
        )
    return [Member(system, None, scores) for system, scores in systems.items()]


def scores_of(
    frame: SheetView, member: Member, truth: Truth, predicted: Codes | None
) -> tuple[ItemScores | None, list[str]]:
    """Beside predictions, scores that are only recognised are left out where they are in doubt."""
    if frame.states("score") and len(member.scores) > 1:
        names = [frame.names[index] for each in member.scores for index in each.indexes]
        raise Refusal(
            f"{listing(names, 6)} are not named after the classes, nor after the systems. Name "
            "them so, or give one of them as columns.score."
        )
    read, refusals = [], []
    for each in member.scores:
        try:
            read.append(read_scores(frame, each, truth, predicted, own=bool(member.system)))
        except Refusal as refusal:
            refusals.append(refusal)
    if refusals and not read and (predicted is None or frame.states("score")):
        raise refusals[0]
    if not read:
        return None, [f"Scores were left out: {refusal}" for refusal in refusals[:1]]
    best = max(read, key=lambda scores: (scores.probabilistic, len(scores.columns)))
    if rivals := [each for each in read if not _same_order(each, best)]:
        names = [frame.names[each.columns[0]] for each in (best, *rivals)]
        doubt = Refusal(
            f"each of {listing(names, 6)} could hold the scores, and they differ. Say which does.",
            *({"columns": {"score": [frame.names[i] for i in each.columns]}} for each in read[:6]),
        )
        if predicted is None:
            raise doubt
        return None, [f"Scores were left out: {doubt}"]
    notes = [best.note] if best.note else []
    if not best.probabilistic and not has(name := frame.names[best.columns[0]], LOGIT):
        notes.append(f"The scores in {name!r} are no probabilities, so they only order the items.")
    return best, notes


def _same_order(one: ItemScores, other: ItemScores) -> bool:
    """As logits and the probabilities that were made of them."""
    if one is other or one.values.ndim > 1:
        return True
    ordered = one.values[np.lexsort((one.values, other.values))]
    return not (np.diff(ordered) < -1e-2).any()
