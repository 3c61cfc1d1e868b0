"""Reads the truth: the classes, and each row's code."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scoresheet.core.model import NEGATIVE, POSITIVE, Codes, Groups
from scoresheet.core.refusal import Refusal
from scoresheet.kinds.classification import Classification, MulticlassClassification
from scoresheet.reading import column_names
from scoresheet.reading.advice import NotClasses, as_map
from scoresheet.reading.columns import Layout
from scoresheet.reading.positive import Binary, Evidence, decide
from scoresheet.reading.sheet import listing, quoted
from scoresheet.reading.sheet_view import SheetView, counts
from scoresheet.reading.stray_rows import check_rows
from scoresheet.reading.vocabulary import (
    BLANKS,
    LONGEST_NAME,
    as_value,
    in_natural_order,
    is_fraction,
    normalize,
    shown,
    spelling,
    unwrapped,
)

_ANSWERS_LOOKED_AT = 2000


@dataclass(frozen=True)
class Truth:
    kind: Classification
    codes: Codes
    labels: dict[str, int]  # The code of each label, in its own spelling.
    binary: Binary | None
    seen: Evidence
    notes: list[str]

    @property
    def identities(self) -> list[str]:
        """What stands for each class in an item's hash."""
        if self.binary:
            return ["\0negative", "\0positive"]
        normalized = [normalize(name) for name in self.kind.classes]
        return normalized if len(set(normalized)) == len(normalized) else list(self.kind.classes)


def read_truth(frame: SheetView, label: int, layout: Layout) -> Truth:
    results = list(layout.results)
    labels, name, limit = frame.distinct(label), frame.names[label], frame.reading.limits.classes
    # Each class may have a few spellings.
    if len(labels.values) > 4 * limit:
        raise _too_many(frame, label, len(labels.values))
    if (longest := max(map(len, labels.values))) > LONGEST_NAME:
        row = frame.row_of(labels, [len(cell) for cell in labels.values].index(longest))
        raise NotClasses(
            f"row {row}: the label has {longest:,} characters, past the limit of "
            f"{LONGEST_NAME:,}. That is a text and no class: check columns.label."
        )
    spelled = [spelling(cell) for cell in labels.values]
    normalized = [normalize(cell) or own for cell, own in zip(labels.values, spelled, strict=True)]
    answers = {
        unwrapped(normalize(cell))
        for index in results
        for cell in frame.distinct(index).values[: max(_ANSWERS_LOOKED_AT, limit)]
    }
    check_rows(frame, label, normalized, answers, results)
    _check_not_regression(frame, label, set(normalized), answers)

    order = list(range(len(normalized)))
    if len(normalized) > 2:
        order = np.argsort([-count for count in counts(labels)], kind="stable").tolist()
    first: dict[str, str] = {}
    for place in order:
        first.setdefault(normalized[place], spelled[place])
    articles = any(normalize(each) == column_names.TEXT for each in frame.names)
    result_names = [frame.names[index] for index in results or layout.fractions]
    seen = Evidence(first, answers, name, result_names, articles)

    kind: Classification
    if binary := decide(seen, frame.reading):
        _check_two_classes(frame, labels, normalized, binary, seen)
        kind, notes = binary.kind, []
        codes = {own: binary.labels[each] for own, each in zip(spelled, normalized, strict=True)}
    else:
        kind = MulticlassClassification(tuple(in_natural_order(set(spelled))))
        codes, notes = {name: code for code, name in enumerate(kind.classes)}, _doubts(kind)
        if len(codes) > limit:
            raise _too_many(frame, label, len(codes))
    truth = np.array([codes[each] for each in spelled], np.int16).take(labels.index)
    return Truth(kind, truth, codes, binary, seen, notes)


def _check_not_regression(
    frame: SheetView, label: int, labels: set[str], answers: set[str]
) -> None:
    if not any(map(is_fraction, labels)):
        return
    strays = any(is_fraction(answer) for answer in answers - labels)
    if strays or not answers or len(labels) > max(len(frame) / 2, 10):
        raise NotClasses(
            f"the column {frame.names[label]!r} holds measurements, such as "
            f"{min(filter(is_fraction, labels))}, and not classes. Scoresheet does not score "
            "regression: turn the values into classes, or change columns.label."
        )


def _check_two_classes(
    frame: SheetView, labels: Groups, normalized: list[str], binary: Binary, seen: Evidence
) -> None:
    strays = [place for place, value in enumerate(normalized) if value not in binary.labels]
    if not strays:
        return
    row, place = min((frame.row_of(labels, place), place) for place in strays)
    spelled = in_natural_order(seen.labels.values())
    positive, negative = [
        [as_value(seen.labels.get(c, c)) for c, each in binary.labels.items() if each == side]
        for side in (POSITIVE, NEGATIVE)
    ]
    others = [as_value(seen.labels[cell]) for cell in seen.labels if cell not in binary.labels]
    choices = []
    if len(others) <= 20 and all(shown(str(each)) == str(each) for each in others):
        choices.append({"values": {"label": as_map((negative + others, positive))}})
        if len(others) == 1:
            choices.append({"values": {"label": as_map((negative, positive + others))}})
    unset = " To score each class, remove positive." * (frame.reading.positive is not None)
    raise Refusal(
        f"row {row}: the label {quoted(shown(labels.values[place]))} is not known. The file has "
        f"{'more than two classes' if len(spelled) > 2 else 'labels'}: "
        f"{listing(list(map(shown, spelled)), 6)}. Correct the file, or map them with "
        f"values.label.{unset}",
        *(choices if len(seen.labels) > 2 else []),
    )


def _too_many(frame: SheetView, label: int, count: int) -> Refusal:
    return NotClasses(
        f"the column {frame.names[label]!r} has {count:,} labels, past the limit of "
        f"{frame.reading.limits.classes:,} classes. Raise limits.classes in the config or, for "
        "open-ended answers, add a column that says which are correct."
    )


def _doubts(kind: Classification) -> list[str]:
    alike = defaultdict(list)
    for name in kind.classes:
        alike[normalize(name) or name].append(name)
    notes = [
        f"The label {quoted(names[0])} was taken for a class, and not for a blank."
        for value, names in alike.items()
        if value in BLANKS
    ]
    if twins := [name for names in alike.values() if len(names) > 1 for name in names]:
        notes.append(f"These labels look alike, and are separate classes: {listing(twins, 6)}.")
    return notes
