"""Puts together the predictions of each system that has columns in a sheet."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import structs

from scoresheet.core.model import MISSING, Floats, Predictions, Source
from scoresheet.core.refusal import Refusal
from scoresheet.kinds.classification import MulticlassClassification
from scoresheet.kinds.graded import Graded
from scoresheet.reading import advice, column_names
from scoresheet.reading.advice import NotClasses
from scoresheet.reading.answers import Answers, read_answers
from scoresheet.reading.classes import Truth, read_truth
from scoresheet.reading.columns import Layout, lay_out
from scoresheet.reading.members import Member, members_of, scores_of
from scoresheet.reading.score_columns import find_scores
from scoresheet.reading.scores import ItemScores
from scoresheet.reading.sheet import quoted
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import (
    as_value,
    in_natural_order,
    is_failure,
    is_fraction,
    meanings,
    normalize,
    pair_of,
    shown,
)

_LETTERS = 26

Excluded = Callable[[str], bool]  # Whether to leave the system of this name unread.
_WORDS = {
    **dict.fromkeys(("1", "true", "yes", "y", "c", "correct", "right", "pass", "✓", "✅"), 1.0),
    **dict.fromkeys(("p", "partial"), 0.5),
    **dict.fromkeys(("0", "false", "no", "n", "i", "incorrect", "wrong", "fail", "✗", "❌"), 0.0),
}


@dataclass(frozen=True)
class SystemPredictions:
    """What one system's columns hold."""

    system: str  # Empty, if the sheet has no other.
    predictions: Predictions
    columns: dict[str, list[int]]  # By role.
    source: Source  # As far as these columns go.
    extracted: str = ""


@dataclass(frozen=True)
class SheetPredictions:
    truth: Truth | None
    entries: list[SystemPredictions]
    # The columns of all systems, if there are several.
    others: list[int] = field(default_factory=list)


def read_predictions(frame: SheetView, excluded: Excluded) -> SheetPredictions:
    if (grade := frame.stated("grade")) is not None:
        return _graded(frame, grade, [])
    layout, grades = lay_out(frame), next(iter(frame.usual("grade")), [])
    scores = column_names.candidates(frame.names, frame.columns, "score")
    if layout.label is None and not grades:
        raise advice.no_truth(frame, list(layout.results), scores)
    if layout.label is None:
        _check_grade_is_no_truth(frame, grades, layout, scores=bool(scores))
        return _graded(frame, _one_grade(frame, grades), [])
    reading = frame.reading
    stated = frame.states("result") or frame.states("score") or reading.positive is not None
    if stated or reading.values.label.positive or reading.values.result.positive:
        grades = []
    grades = [index for index in grades if _holds_grades(frame, index)]
    open_ended = len(frame.distinct(layout.label).values) > max(len(frame) / 5, _LETTERS)
    try:
        if not (grades and open_ended):
            return _classified(frame, layout, layout.label, excluded)
    except NotClasses:
        if not grades:
            raise
    grade = _one_grade(frame, grades)
    note = f"It has no classes to score, so the column {frame.names[grade]!r} grades its answers."
    return _graded(frame, grade, [note])


def _graded(frame: SheetView, grade: int, notes: list[str]) -> SheetPredictions:
    grades = _read_grades(frame, grade)
    predictions = Predictions(Graded(), np.zeros(len(frame), np.int16), grades=grades)
    return SheetPredictions(
        None, [SystemPredictions("", predictions, {"grade": [grade]}, Source(notes=notes))]
    )


def _one_grade(frame: SheetView, grades: list[int]) -> int:
    if len(grades) > 1:
        raise advice.which_of(frame, grades, "grade")
    return grades[0]


def _check_grade_is_no_truth(
    frame: SheetView, grades: list[int], layout: Layout, *, scores: bool
) -> None:
    """Where a run judges whether answers are correct, `correct` is its truth."""
    answers = ({v for v in frame.sample(i) if not is_failure(v)} for i in layout.results)
    if any(map(pair_of, answers)) or (scores and not layout.results):
        name = frame.names[grades[0]]
        raise Refusal(
            f"the column {name!r} could grade the run's answers, or be the truth that it predicts.",
            *({"columns": {role: name}} for role in ("grade", "label")),
        )


def _classified(
    frame: SheetView, layout: Layout, label: int, excluded: Excluded
) -> SheetPredictions:
    truth = read_truth(frame, label, layout)
    found = find_scores(frame, layout, truth)
    if not layout.results and not found:
        raise advice.no_predictions(frame, label)
    members = members_of(frame, layout, found)
    entries = [_entry(frame, layout, truth, each) for each in members if not excluded(each.system)]
    columns = [index for each in members for index in each.columns]
    return SheetPredictions(truth, entries, columns if len(members) > 1 else [])


def _entry(frame: SheetView, layout: Layout, truth: Truth, member: Member) -> SystemPredictions:
    system, result = member.system, member.result
    assert layout.label is not None
    answers = (
        Answers(np.empty(0, np.int16)) if result is None else read_answers(frame, result, truth)
    )
    predicted = None if result is None else answers.codes
    scores, notes = scores_of(frame, member, truth, predicted)
    classes, threshold = (*truth.kind.classes, *answers.strays), None
    if scores and scores.classes:
        classes = tuple(dict.fromkeys((*classes, *scores.classes)))
        scores = _with_columns_for(classes, scores)
    if scores and result is None:
        predicted, threshold = scores.predictions(frame.reading.threshold)
        if scores.columns[0] in layout.fractions:
            notes.append(f"The column {frame.names[scores.columns[0]]!r} was read as scores.")
            _check_probabilities(frame, scores)
    if frame.reading.threshold is not None and threshold is None:
        notes.append("threshold had no effect: it is for scores alone, with a positive class.")

    kind = replace(truth.kind, classes=classes)
    values, probabilistic = (scores.values, scores.probabilistic) if scores else (None, False)
    predictions = Predictions(kind, truth.codes, predicted, values, probabilistic)
    if len(classes) > len(truth.kind.classes):
        predictions = MulticlassClassification(tuple(in_natural_order(classes))).recode(predictions)
    columns = {"label": [layout.label], "result": [] if result is None else [result]}
    source = Source(
        values=_values(frame, truth),
        unrecognised=answers.unrecognised,
        notes=[*layout.notes, *truth.notes, *notes],
        threshold=threshold,
    )
    columns |= {"score": scores.columns} if scores else {}
    return SystemPredictions(system, predictions, columns, source, answers.extracted)


def _check_probabilities(frame: SheetView, scores: ItemScores) -> None:
    if not scores.probabilistic and len(scores.columns) == 1 and not frame.states("score"):
        name = frame.names[scores.columns[0]]
        raise NotClasses(
            f"the values in {name!r} are not known as classes, and are no probabilities. If they "
            "are the positive class's logits or scores, say so.",
            advice.as_scores(frame, scores.columns[0]),
        )


def _with_columns_for(classes: tuple[str, ...], scores: ItemScores) -> ItemScores:
    if classes == scores.classes:
        return scores
    own = Predictions(
        MulticlassClassification(scores.classes),
        truth=np.zeros(len(scores.values), np.int16),
        scores=scores.values,
        probabilistic=scores.probabilistic,
    )
    values = MulticlassClassification(classes).recode(own).scores
    assert values is not None
    return replace(scores, values=values, classes=classes)


def _values(frame: SheetView, truth: Truth) -> dict[str, dict[str, list[Any]]]:
    """The value maps that were used, stated or not."""
    if not truth.binary:
        return {}
    spelled, used = {"lf": "LF", "valid": "Valid"} | dict(truth.seen.labels), {}
    for column, sides in (("label", truth.binary.labels), ("result", truth.binary.answers)):
        stated = structs.asdict(getattr(frame.reading.values, column))
        relevant = {*truth.binary.labels, *truth.seen.answers}
        relevant |= {"lf", "valid"} if truth.kind.default_policy == "negative" else set()
        used[column] = {
            meaning: list(stated.get(meaning, ()))
            or [as_value(spelled.get(c, c)) for c in sides if sides[c] == code and c in relevant]
            for meaning, code in (("positive", 1), ("negative", 0), ("missing", MISSING))
        }
    return used


def _holds_grades(frame: SheetView, index: int) -> bool:
    return all(0 <= _grade(value) <= 1 or is_failure(value) for value in frame.sample(index))


def _grade(normalized: str) -> float:
    return (
        float(normalized.replace(",", "."))
        if is_fraction(normalized)
        else _WORDS.get(normalized, -1)
    )


def _read_grades(frame: SheetView, index: int) -> Floats:
    cells, grades = frame.distinct(index), []
    marks = meanings(frame.reading.values.result, "result")
    for place, value in enumerate(map(normalize, cells.values)):
        grade = _grade(value)
        if is_failure(value) or marks.get(value) == "missing":
            grade = np.nan
        elif not 0 <= grade <= 1:
            raise Refusal(
                f"row {frame.row_of(cells, place)}: {quoted(shown(cells.values[place]))} in "
                f"{frame.names[index]!r} is no grade. A grade is a number from 0 to 1, true or "
                "false, or C, P or I. Correct the file, or change columns.grade."
            )
        grades.append(grade)
    return np.array(grades).take(cells.index)
