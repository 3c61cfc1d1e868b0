"""Decides whether one of two classes is positive, and which cells stand for each."""

from collections.abc import Mapping
from dataclasses import dataclass

from scoresheet.core.config import Policy, Reading, ValueMap
from scoresheet.core.model import NEGATIVE, POSITIVE
from scoresheet.core.refusal import Refusal
from scoresheet.kinds.classification import BinaryClassification
from scoresheet.reading import column_names
from scoresheet.reading.advice import as_map
from scoresheet.reading.sheet import listing
from scoresheet.reading.vocabulary import (
    CUSTOM,
    as_value,
    cells_of,
    is_failure,
    is_whole,
    meanings,
    normalize,
    pair_of,
    shown,
)

ClassCodes = dict[str, int]  # The code of each normalized cell.

_DIGITS = {"0", "1"}
_NL2FOL_LABELS = {"0": POSITIVE, "1": NEGATIVE}
_NL2FOL_WORDS = {"lf": POSITIVE, "valid": NEGATIVE}


@dataclass(frozen=True)
class Evidence:
    labels: Mapping[str, str]  # The first spelling of each normalized label, commonest first.
    answers: set[str]  # Folded.
    label_column: str
    result_columns: list[str]
    has_articles: bool

    @property
    def digits(self) -> bool:
        return self.labels.keys() <= _DIGITS

    @property
    def speaks_nl2fol(self) -> bool:
        return bool(self.answers & _NL2FOL_WORDS.keys() - self.labels.keys())

    @property
    def nl2fol_columns(self) -> bool:
        results = [normalize(name) for name in self.result_columns]
        telling = self.speaks_nl2fol or self.has_articles or results == [column_names.RESULT]
        return telling and normalize(self.label_column) == column_names.LABEL


@dataclass(frozen=True)
class Binary:
    kind: BinaryClassification
    labels: ClassCodes
    answers: ClassCodes
    settled: bool  # Whether more than the names of two columns speaks for this positive class.
    customary: bool  # Whether a score that names no class may be taken for the positive one's.


def decide(seen: Evidence, reading: Reading) -> Binary | None:
    label_map, result_map = _sides(reading.values.label, "label"), _sides(reading.values.result)
    labels = label_map or _label_sides(seen, result_map, reading)
    if labels is None:
        return None
    if label_map and reading.positive is not None:
        stated = {label_map.get(cell) for cell in cells_of(reading.positive)}
        if NEGATIVE in stated:
            raise Refusal("config: positive and values.label contradict each other. Remove one.")

    nl2fol = seen.digits and seen.nl2fol_columns
    if result_map and not (seen.speaks_nl2fol or seen.has_articles):
        nl2fol &= result_map.get("0") == POSITIVE
    answers = result_map or _answer_sides(seen, labels, reading, nl2fol=nl2fol)
    names = [_name(seen, labels, side) for side in (NEGATIVE, POSITIVE)]
    fallacy = labels.get("0")
    policy: Policy = "wrong"
    if nl2fol and fallacy == POSITIVE and answers.get("lf") != NEGATIVE:
        names, policy = ["valid", "fallacy"], "negative"
    elif nl2fol and fallacy == answers.get("lf") == NEGATIVE and seen.speaks_nl2fol:
        names = ["fallacy", "valid"]
    called = reading.classes
    classes = called.negative or names[NEGATIVE], called.positive or names[POSITIVE]
    if classes[0] == classes[1]:
        raise Refusal(f"both classes would be called {classes[0]!r}. Change classes in the config.")
    stated_sides = bool(label_map) or reading.positive is not None
    return Binary(
        BinaryClassification(classes, policy),
        labels,
        answers,
        settled=stated_sides or not nl2fol or seen.has_articles or seen.speaks_nl2fol,
        customary=all(CUSTOM.get(cell, side) == side for cell, side in labels.items()),
    )


def _sides(values: ValueMap, column: str = "result") -> ClassCodes:
    codes = {"negative": NEGATIVE, "positive": POSITIVE}
    return {cell: codes[each] for cell, each in meanings(values, column).items() if each in codes}


def _label_sides(seen: Evidence, result_map: ClassCodes, reading: Reading) -> ClassCodes | None:
    labels, pair = seen.labels, pair_of(seen.labels)
    if reading.positive is not None:
        return _around(cells_of(reading.positive), seen)
    if result_map:
        if not seen.digits and labels.keys() <= result_map.keys():
            return result_map
        # The map is for the answers. Only NL2FOL's own files say what their labels mean.
        own = POSITIVE in (result_map.get("lf"), result_map.get("0"))
        own |= seen.has_articles and seen.nl2fol_columns
        if (
            seen.digits
            and own
            and all(result_map.get(c, s) == s for c, s in _NL2FOL_LABELS.items())
        ):
            return _NL2FOL_LABELS
        raise ask(seen, "values.result maps the answers, but there is no values.label")
    if seen.nl2fol_columns and seen.digits and reading.gold and not seen.speaks_nl2fol:
        raise ask(seen, "the columns are named as in NL2FOL's files, where it is 0")
    if seen.nl2fol_columns and (seen.digits or (seen.speaks_nl2fol and labels.keys() & _DIGITS)):
        return _NL2FOL_LABELS
    if (called := normalize(reading.classes.positive or "")) in labels and not seen.digits:
        return _around([called], seen)
    named = any(isinstance(c, str | tuple) for c in (reading.columns.label, reading.columns.result))
    # The items may all be of one class among many.
    one_of_many = len(labels) == 1 and any(map(is_whole, seen.answers - _DIGITS))
    if pair is None or (one_of_many and not named):
        if reading.classes.positive and len(labels) == 2:
            raise ask(seen, "the config has classes.positive, but not its label")
        return None
    if seen.speaks_nl2fol and seen.digits:
        maps = ({"label": as_map(([1 - first], [first]))} for first in (0, 1))
        cause = f"the answers are LF and Valid. Say which label in {seen.label_column!r} is LF."
        raise Refusal(cause, *({"values": each} for each in maps))
    if named and (seen.digits or seen.answers & _DIGITS):
        raise ask(seen, "0 is positive in NL2FOL's files, and 1 in most others")
    return {pair[0]: NEGATIVE, pair[1]: POSITIVE}


def _around(positive: tuple[str, ...] | list[str], seen: Evidence) -> ClassCodes:
    """The sides, given the positive label. A file may have only one of its two classes."""
    cell = next((each for each in positive if each in seen.labels), positive[0])
    pair = pair_of(seen.labels)
    if pair and cell in CUSTOM:
        first = CUSTOM[cell]
        return {pair[first]: POSITIVE, pair[1 - first]: NEGATIVE}
    others = [label for label in seen.labels if label != cell]
    if cell not in seen.labels and (len(others) > 1 or cell not in seen.answers):
        raise ask(seen, f"positive is {positive[0]!r}, but no label is")
    guessed = sorted(a for a in seen.answers if a != cell and not is_failure(a) and shown(a) == a)
    return {cell: POSITIVE} | dict.fromkeys(others[:1] or guessed * (len(guessed) == 1), NEGATIVE)


def _answer_sides(
    seen: Evidence, labels: ClassCodes, reading: Reading, *, nl2fol: bool
) -> ClassCodes:
    if reading.values.label.positive:
        sides = labels | _digit_sides(seen, labels, reading)
        return sides if labels.get("valid") == POSITIVE else _NL2FOL_WORDS | sides
    if labels == _NL2FOL_LABELS or (nl2fol and seen.speaks_nl2fol):
        return {"lf": labels["0"], "valid": labels["1"]} | labels
    customary = len(labels) == 2 and all(CUSTOM.get(c) == side for c, side in labels.items())
    return labels | CUSTOM if customary else labels


def _digit_sides(seen: Evidence, labels: ClassCodes, reading: Reading) -> ClassCodes:
    """Under a map of the labels, 0 and 1 among the answers need not mean what they do there."""
    if (stated := normalize(str(reading.positive))) in _DIGITS:
        return {cell: labels.get(cell, int(cell == stated)) for cell in _DIGITS}
    other_numbers = any(map(is_whole, seen.answers & labels.keys() - _DIGITS))
    if labels.get("0") == POSITIVE or not seen.answers & _DIGITS:
        return {}
    if other_numbers and "0" not in seen.answers - labels.keys():
        return {}
    raise Refusal(
        "values.label maps the labels, but there is no values.result to say what the answers 0 "
        "and 1 mean.",
        *({"values": {"result": as_map(([1 - positive], [positive]))}} for positive in (1, 0)),
    )


def _name(seen: Evidence, labels: ClassCodes, side: int) -> str:
    cells = [cell for cell, each in labels.items() if each == side]
    spelled = sorted(seen.labels[cell] for cell in cells if cell in seen.labels)
    if len(spelled) > 2 or not cells:
        return ("negative", "positive")[side]
    return " or ".join(spelled) or cells[0]


def ask(seen: Evidence, reason: str) -> Refusal:
    """Asks which class is positive."""
    pair = pair_of(seen.labels) or sorted(seen.labels)
    labels = [seen.labels.get(cell, cell) for cell in reversed(pair)]
    choices = [{"positive": as_value(label)} for label in labels] if len(labels) <= 2 else []
    return Refusal(
        f"it is not known which label of {seen.label_column!r} is the positive class "
        f"({listing([shown(label) for label in labels], 6)}): {reason}. Set positive to the label "
        "of what the classifier is to find (in Python, positive=).",
        *choices,
    )
