"""Refusals that leave a question, with the config for each answer that the file makes likely."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from scoresheet.core.refusal import Refusal
from scoresheet.reading.column_names import words
from scoresheet.reading.sheet import listing
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import is_fraction, normalize, pair_of, shown

MOST_CHOICES = 6
Choice = dict[str, Any]
CellsByClass = tuple[list[Any], list[Any]]  # The negative class's cells, and the positive one's.

_ROLES = {"label": "the truth", "result": "the prediction", "grade": "the grade"}
_COLUMNS_LOOKED_AT = 200
_FEW_VALUES = 50


class NotClasses(Refusal):
    """The truth and the predictions are not from one short list, so only grades could be scored."""


def which_of(frame: SheetView, rivals: Sequence[int], role: str, *choices: Choice) -> Refusal:
    """`choices` are for columns, and stand in for naming each of the rivals."""
    names = [frame.names[index] for index in rivals]
    if not names:
        return Refusal(f"it has no column for {_ROLES[role]}. Add one.")
    frame.find(names[0])
    return Refusal(
        f"each of {listing(names, 12)} could be {_ROLES[role]}. Say which is.",
        *({"columns": each} for each in choices or [{role: n} for n in names[:MOST_CHOICES]]),
    )


def no_truth(frame: SheetView, results: Sequence[int], scores: Sequence[int]) -> Refusal:
    few = _of_few_values(frame, but=[*results, *scores])
    if results:
        likely = [index for index in few if frame.overlap(index, results[0]) > 0.5]
        choices = [{"label": frame.names[index]} for index in likely or few]
    elif scores:
        subjects = {word for index in scores for word in words(frame.names[index]).split("_")}
        few.sort(key=lambda index: subjects.isdisjoint(words(frame.names[index]).split("_")))
        sizes = 2, len(scores)
        choices = [{"label": frame.names[i]} for i in few if len(frame.sample(i)) in sizes]
    else:
        pairs = (pair for pair in permutations(few[:20], 2) if frame.overlap(*pair) > 0.5)
        choices = [{"label": frame.names[a], "result": frame.names[b]} for a, b in pairs]
        wanted = "the truth or the predictions, such as 'y_true' and 'y_pred'"
        return _lacking(Refusal, frame, wanted, "columns.label and columns.result", choices)
    cure = "columns.label. If the truth is in another file, give that as gold"
    return _lacking(Refusal, frame, "the truth, such as 'label' or 'y_true'", cure, choices)


def no_predictions(frame: SheetView, label: int) -> Refusal:
    others = [index for index in range(len(frame.names))[:_COLUMNS_LOOKED_AT] if index != label]
    choices = [{"result": frame.names[i]} for i in others if frame.overlap(label, i) > 0.5]
    if len(frame.sample(label)) == 2:
        fractional = (i for i in others if any(map(is_fraction, frame.sample(i))))
        choices += [
            {"score": frame.names[index]}
            for index in fractional
            if (numbers := frame.numbers(index)) is not None
            and not (abs(numbers - 0.5) > 0.5).any()
        ]
    choices = choices or [{"result": frame.names[i]} for i in _of_few_values(frame, but=[label])]
    wanted = "the predictions, such as 'result' or 'y_pred'"
    return _lacking(NotClasses, frame, wanted, "columns.result or columns.score", choices)


def _lacking(
    kind: type[Refusal], frame: SheetView, wanted: str, cure: str, choices: Sequence[Choice]
) -> Refusal:
    cause = (
        f"no column has a usual name for {wanted}: the file has "
        f"{listing(list(map(shown, frame.names)), 12)}. Rename the column, or set {cure}."
    )
    return kind(cause, *({"columns": choice} for choice in choices[:MOST_CHOICES]))


def _of_few_values(frame: SheetView, but: Sequence[int]) -> list[int]:
    most = min(max(len(frame) / 1.5, 2), _FEW_VALUES)
    return [
        index
        for index, name in enumerate(frame.names[:_COLUMNS_LOOKED_AT])
        if index not in but and name.strip() and 1 < len(frame.sample(index)) <= most
    ]


def as_scores(frame: SheetView, index: int) -> Choice:
    """For a column that was taken for predictions."""
    unset = {"result": None} if frame.states("result") else {}
    return {"columns": {"score": frame.names[index], **unset}}


def as_map(cells: CellsByClass) -> Choice:
    return {"positive": cells[1], "negative": cells[0]}


def value_maps(
    labels: CellsByClass, known: CellsByClass, strange: list[Any], *, settled: bool
) -> Iterator[Choice]:
    """Each way to make strange answers known. Unless that is `settled`, either may be positive."""
    options: list[CellsByClass] = []
    if len(strange) == 1:
        options = [(known[0], known[1] + strange), (known[0] + strange, known[1])]
    elif len(strange) == 2 and not any(known):
        options = [(strange[:1], strange[1:]), (strange[1:], strange[:1])]
    for answers in filter(all, options):
        turned = (labels[1], labels[0]), (answers[1], answers[0])
        for truth, result in [(labels, answers)] if settled else [(labels, answers), turned]:
            # Turning both round makes nothing new where one of the answers is plainly a yes.
            pair = pair_of(normalize(str(cells[0])) for cells in result)
            if settled or not pair or normalize(str(result[1][0])) == pair[1]:
                yield ({"label": as_map(truth)} if all(truth) else {}) | {"result": as_map(result)}
