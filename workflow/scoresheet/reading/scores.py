"""Reads probabilities or logits, and the predictions that follow from them."""

from dataclasses import dataclass, replace

import numpy as np

from scoresheet.core.model import MISSING, NEGATIVE, POSITIVE, Codes, Floats
from scoresheet.core.refusal import Refusal
from scoresheet.reading.advice import NotClasses
from scoresheet.reading.classes import Truth
from scoresheet.reading.column_names import CONFIDENCE, LOGIT, TRUE, has, without, words
from scoresheet.reading.positive import ask
from scoresheet.reading.score_columns import ScoreColumns, in_unit_range, matrix, sum_to_one
from scoresheet.reading.sheet import listing, quoted
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import (
    as_value,
    is_failure,
    is_fraction,
    is_whole,
    normalize,
    shown,
)

# With fewer rows, scores can seem to go with the predictions, or against them, by chance.
_TELLING_ROWS = 20


@dataclass(frozen=True)
class ItemScores:
    values: Floats
    probabilistic: bool
    columns: list[int]
    classes: tuple[str, ...] = ()  # Of the values' columns, where there is no positive class.
    cut: float | None = None  # Where the positive class becomes the likelier.
    note: str = ""

    def predictions(self, threshold: float | None) -> tuple[Codes | None, float | None]:
        """The predictions, in the codes of `classes` if there are any, and the threshold used."""
        if self.classes:
            largest = np.where(np.isnan(self.values[:, 0]), MISSING, self.values.argmax(axis=1))
            return largest.astype(np.int16), None
        if (threshold := self.cut if threshold is None else threshold) is None:
            return None, None
        if self.probabilistic and not 0 <= threshold <= 1:
            raise Refusal(f"the scores are probabilities, so threshold cannot be {threshold:g}.")
        predicted = (self.values >= threshold).astype(np.int16)
        predicted[np.isnan(self.values)] = MISSING
        return predicted, threshold


def read_scores(
    frame: SheetView, found: ScoreColumns, truth: Truth, predicted: Codes | None, *, own: bool
) -> ItemScores:
    """`own` says that the columns are known to be this run's, whatever else their names hold."""
    if (values := matrix(frame, found.indexes)) is None:
        raise _not_numbers(frame, found.indexes)
    names = [frame.names[index] for index in found.indexes]
    logits = has(names[0], LOGIT)
    if len(names) > 1:
        return _per_class(frame, found, truth, values, logits=logits)
    if len(truth.kind.classes) != 2:
        raise NotClasses(
            f"the column {names[0]!r} alone cannot score {len(truth.kind.classes):,} classes, "
            "which need a column named after each of them."
            + " Scoresheet does not score regression."
            * (predicted is None)
        )
    column = values[:, 0]
    probabilistic = not logits and in_unit_range(column)
    if not (logits or probabilistic):
        _check_outliers(frame, names[0], column)
    if (named := next(iter(found.by_class))) is not None:
        side = truth.kind.classes.index(named) if named in truth.kind.classes else POSITIVE
    elif _is_confidence(frame, names[0], column, predicted):
        return _from_confidence(frame, found, truth, column, predicted)
    else:
        side = _side(frame, found, truth, column, predicted, own=own)
    other = 1 - column if probabilistic else -column
    scores = _of_two(truth, (column, other)[side != POSITIVE], found, probabilistic=probabilistic)
    if named is None and (side != POSITIVE or not (truth.binary and truth.binary.customary)):
        note = f"The column {names[0]!r} was read as the score of {truth.kind.classes[side]!r}."
        return replace(scores, note=note)
    return scores


def _check_outliers(frame: SheetView, name: str, scores: Floats) -> None:
    """A few wild values would turn probabilities into logits."""
    outside = np.flatnonzero((scores < -1e-6) | (scores > 1 + 1e-6))
    few = 0 < 20 * len(outside) <= len(scores)
    if few and (has(name, "prob[a-z]*") or np.isinf(scores[outside]).all()):
        raise Refusal(
            f"row {frame.sheet.rows[outside[0]]}: {scores[outside[0]]:g} in {name!r} is no "
            "probability, as the other values are. Correct it, or empty the cell."
        )


def _of_two(
    truth: Truth, second: Floats, found: ScoreColumns, *, probabilistic: bool
) -> ItemScores:
    second = np.minimum(second, 1) if probabilistic else second
    if truth.binary:
        return ItemScores(second, probabilistic, found.indexes, cut=0.5 if probabilistic else None)
    both = np.column_stack([1 - second if probabilistic else -second, second])
    return ItemScores(both, probabilistic, found.indexes, truth.kind.classes)


def _per_class(
    frame: SheetView, found: ScoreColumns, truth: Truth, values: Floats, *, logits: bool
) -> ItemScores:
    classes = [name or "" for name in found.by_class]
    if absent := [name for name in truth.kind.classes if name not in classes]:
        raise Refusal(
            f"there are scores for {len(classes):,} classes, but none for {listing(absent, 6)}. "
            "Add their columns, or change columns.score."
        )
    values[np.isnan(values).any(axis=1)] = np.nan
    probabilistic = not logits and sum_to_one(values)
    values = np.minimum(values, 1) if probabilistic else values
    if not truth.binary:
        return ItemScores(values, probabilistic, found.indexes, tuple(classes))
    negative, positive = (values[:, classes.index(name)] for name in truth.kind.classes)
    if probabilistic:
        return ItemScores(positive.copy(), True, found.indexes, cut=0.5)
    with np.errstate(invalid="ignore"):
        return ItemScores(positive - negative, False, found.indexes, cut=0.0)


def _lean(scores: Floats, predicted: Codes | None) -> int | None:
    """The class that high scores go with: -1 for neither, and None if there is no telling."""
    if predicted is None:
        return None
    rows = (np.flatnonzero(predicted == side) for side in (NEGATIVE, POSITIVE))
    some = (scores[each[:: 1 + len(each) // 2000]] for each in rows)
    first, second = (each[~np.isnan(each)] for each in some)
    if not len(first) or not len(second):
        return None
    (low_0, high_0), (low_1, high_1) = (
        np.quantile(each, [0.1, 0.9], method="nearest") for each in (first, second)
    )
    return POSITIVE if low_1 > high_0 else NEGATIVE if low_0 > high_1 else -1


def _is_confidence(frame: SheetView, name: str, scores: Floats, predicted: Codes | None) -> bool:
    """Whether it is how sure the run was of its own answer, which is at least a half."""
    upper_half = not ((scores < 0.5).any() or (scores > 1).any())
    if has(name, CONFIDENCE):
        return upper_half or not frame.states("score") or _lean(scores, predicted) != POSITIVE
    if not upper_half or predicted is None or not (predicted == NEGATIVE).any():
        return False
    if frame.states("score"):
        return len(scores) >= _TELLING_ROWS and _lean(scores, predicted) == -1
    return True


def _from_confidence(
    frame: SheetView, found: ScoreColumns, truth: Truth, sure: Floats, predicted: Codes | None
) -> ItemScores:
    name = frame.names[found.indexes[0]]
    cause = f"the column {name!r} seems to be the confidence in the predicted class"
    if predicted is None or (sure < 0.5).any() or (sure > 1).any():
        raise Refusal(f"{cause}, and not a class's probability. If it is that, rename it.")
    if not frame.states("score"):
        raise Refusal(f"{cause}. It can give each class's probability.", _stating(name))
    second = np.select([predicted == POSITIVE, predicted == NEGATIVE], [sure, 1 - sure], np.nan)
    note = f"The column {name!r} was read as the probability of the predicted class."
    return replace(_of_two(truth, second, found, probabilistic=True), note=note)


def _side(
    frame: SheetView,
    found: ScoreColumns,
    truth: Truth,
    scores: Floats,
    predicted: Codes | None,
    *,
    own: bool,
) -> int:
    """The class that a column is the score of, where its name does not say."""
    name, binary = frame.names[found.indexes[0]], truth.binary
    lean = _lean(scores, predicted)
    if frame.states("score") and binary:
        return NEGATIVE if lean == NEGATIVE and len(scores) >= _TELLING_ROWS else POSITIVE
    if lean in (NEGATIVE, POSITIVE):
        return lean
    if not binary:
        raise ask(truth.seen, f"the column {name!r} does not say whose score it is")
    subject = words(without(truth.seen.label_column, f"{TRUE}|target|label|is|has"))
    fits = own or words(found.system) in ("", subject)
    only_ends = words(name) == "score" and set(scores[:1000].tolist()) == {0, 1}
    if lean is None and fits and binary.customary and not only_ends:
        return POSITIVE
    positive, negative = (
        next((cell for cell, each in binary.labels.items() if each == side), None)
        for side in (POSITIVE, NEGATIVE)
    )
    choices = [
        {"positive": as_value(truth.seen.labels.get(label, label))} | _stating(name)
        for label in (positive, negative)
        if label is not None and not frame.reading.values.label.positive
    ]
    doubt = "does not go with the predictions" if lean else "does not say whose score it is"
    raise Refusal(
        f"the column {name!r} {doubt}. If it is a class's score, name it, with that class as the "
        "positive one." + " If it says which answers are right, it is columns.grade." * only_ends,
        *(choices or [_stating(name)]),
    )


def _stating(name: str) -> dict[str, object]:
    return {"columns": {"score": name}}


def _not_numbers(frame: SheetView, columns: list[int]) -> Refusal:
    index = next(index for index in columns if frame.numbers(index) is None)
    cells = frame.distinct(index)
    odd = (
        place
        for place, value in enumerate(map(normalize, cells.values))
        if not (is_whole(value) or is_fraction(value) or is_failure(value))
        or not cells.values[place].isascii()
    )
    place = next(odd, 0)
    return Refusal(
        f"row {frame.row_of(cells, place)}: {quoted(shown(cells.values[place]))} in "
        f"{frame.names[index]!r} is not a number. Correct it, or change columns.score."
    )
