"""Which columns hold the truth and the predictions. Where that is in doubt, it is not guessed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scoresheet.core.config import Reading, Values
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, hashes
from scoresheet.reading.advice import MOST_CHOICES, which_of
from scoresheet.reading.column_names import FILLER, PREDICTED, TRUE, without, words
from scoresheet.reading.sheet import RowTest, listing
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import (
    is_failure,
    is_fraction,
    is_whole,
    meanings,
    normalize,
    pair_of,
    unwrapped,
)


@dataclass(frozen=True)
class ResultColumns:
    """What the formats are told to look for."""

    reading: Reading
    gold: bool = False  # Whether the truth is in another file.

    def header_fit(self, names: Sequence[str]) -> int:
        return column_names.fit(names, self.reading.columns, gold=self.gold)

    def row_test(self, names: Sequence[str]) -> RowTest:
        labels = [] if self.gold else self._of(names, "label")[:1]
        known = meanings(self.reading.values.label, "label")
        return lambda cells: all(
            normalize(cells[i]) in known if known else cells[i] for i in labels
        )

    def needed(self, names: Sequence[str]) -> list[int]:
        answers = self._of(names, "result") or self._of(names, "score") or self._of(names, "grade")
        return sorted({*self._of(names, "label"), *answers})

    def _of(self, names: Sequence[str], role: str) -> list[int]:
        return column_names.candidates(names, self.reading.columns, role)


@dataclass(frozen=True)
class Layout:
    label: int | None
    results: dict[int, str]  # The system of each column of predictions. One alone has no name.
    fractions: list[int] = field(default_factory=list)  # Named as predictions, holding scores.
    notes: list[str] = field(default_factory=list)


def lay_out(frame: SheetView) -> Layout:
    fields = stated_columns(frame, "result")
    results = list(fields) or next(iter(frame.usual("result")), [])
    label = frame.stated("label")
    labels = next(iter(frame.usual("label", but=results)), []) if label is None else [label]
    if label in results:
        raise Refusal("columns.label and columns.result name the same column. Change one.")

    # NL2FOL's two names come before any other, where they stand together or with a stated one.
    own_label, own_result = (_unstated(frame, role) for role in ("label", "result"))
    if own_result is not None and (own_label is not None or label is not None):
        results = [own_result]
    if own_label is not None and (own_result is not None or fields):
        labels = [own_label]
    if not labels:
        return Layout(None, dict.fromkeys(results, ""))

    fractions = [i for i in results if _holds_scores(frame, i, labels[0])]
    results = [i for i in results if i not in fractions]
    label = labels[0] if len(labels) == 1 else _one_truth(frame, labels, results)
    if len(results) < 2:
        system = fields.get(results[0], {}).get("system", "") if results else ""
        if results and any(owner(frame.names[index]) for index in fractions):
            system = system or owner(frame.names[results[0]])
        return Layout(label, dict.fromkeys(results, system), fractions)
    if fields:
        given = [fields[i].get("system") or owner(frame.names[i]) for i in results]
        return Layout(label, _apart(frame, results, given), fractions)
    return replace(_among_rivals(frame, label, results), fractions=fractions)


def stated_columns(frame: SheetView, role: str) -> dict[int, dict[str, str]]:
    """The columns of a role that may have several, each with what stands for a pattern's fields."""
    stated = getattr(frame.columns, role) or ()
    found: dict[int, dict[str, str]] = {}
    for name in [stated] if isinstance(stated, str) else stated:
        columns = column_names.named(frame.names, name)
        if not columns:
            raise frame.absent(role, name)
        if not any(columns.values()):
            frame.find(name)
        found |= columns
    return found


def owner(name: str) -> str:
    """Whose column it is: `SVM` of `Pred_SVM`, and nobody's of `predicted_label`."""
    return without(name, PREDICTED + "|" + column_names.SCORE) if without(name, FILLER) else ""


def _unstated(frame: SheetView, role: str) -> int | None:
    """The column that is named as the role is, if that is free to take it."""
    free = [index for group in frame.usual(role) for index in group]
    return index if free and (index := frame.find(role)) in free else None


def _holds_scores(frame: SheetView, index: int, label: int) -> bool:
    values = frame.sample(index)
    if frame.reading.values != Values() or any(map(is_fraction, frame.sample(label))):
        return False
    # A sample of whole numbers can miss one fraction, which reading the answers then finds.
    return any(is_fraction(unwrapped(v)) for v in values) and frame.numbers(index) is not None


def _agree(frame: SheetView, first: int, second: int) -> bool:
    """Whether two columns say the same, perhaps as a class's number and its name."""
    a, b = frame.distinct(first), frame.distinct(second)
    pairs = divmod(hashes.distinct(a.index * len(b.values) + b.index), len(b.values))
    links = {(normalize(a.values[i]), normalize(b.values[j])) for i, j in zip(*pairs, strict=True)}
    left, right = ({link[side] for link in links} for side in (0, 1))
    shared = left & right
    same = all(x == y for x, y in links if x in shared or y in shared)
    return same and len(links) == len(left) == len(right)


def _one_truth(frame: SheetView, labels: list[int], results: list[int]) -> int:
    def fitness(label: int) -> tuple[float, bool, bool]:
        values = frame.sample(label)
        met = max((frame.overlap(label, i, synonyms=False) for i in results), default=0)
        return met, pair_of(values) is not None, not all(map(is_whole, values))

    labels = [i for i in labels if any(frame.overlap(i, each) for each in results)] or labels
    if all(_agree(frame, labels[0], other) for other in labels[1:]):
        return max(labels, key=fitness)
    choices = []
    if len(labels) == 2 and not results and frame.overlap(*labels) > 0.5:
        # Beside `true_label`, it is `label` that holds the predictions.
        names = [frame.names[index] for index in labels]
        choices = [{"label": label, "result": result} for label, result in (names, names[::-1])]
    raise which_of(frame, labels, "label", *choices)


def _among_rivals(frame: SheetView, label: int, rivals: list[int]) -> Layout:
    names, subject = frame.names, words(without(frame.names[label], TRUE))
    # Where a file has several tasks, a prediction is named after its own truth.
    kept = [i for i in rivals if subject and words(owner(names[i])) == subject] or rivals
    usable = [i for i in kept if frame.overlap(label, i)] or kept
    plain = [i for i in usable if not owner(names[i])]
    if not all(_agree(frame, plain[0], other) for other in plain[1:]):
        listed = [names[index] for index in plain]
        choices = ({"result": each} for each in [*listed[:MOST_CHOICES], listed])
        raise which_of(frame, plain, "result", *choices)

    best = sorted(plain, key=lambda i: -frame.overlap(label, i, synonyms=False))[:1]
    # A system that failed on every item is still a run.
    failed = [i for i in kept if owner(names[i]) and all(map(is_failure, frame.sample(i)))]
    named = [index for index in usable if index not in plain]
    if best and len(named) == 1 and _agree(frame, best[0], named[0]):
        named = []
    kept = sorted({*best, *failed, *named})
    left = [names[i] for i in rivals if i not in kept and not _agree(frame, kept[0], i)]
    notes = [f"Not taken for predictions of {names[label]!r}: {listing(left, 6)}."] if left else []
    systems = _apart(frame, kept, [owner(names[i]) for i in kept]) if kept[1:] else {kept[0]: ""}
    return Layout(label, systems, notes=notes)


def _apart(frame: SheetView, columns: list[int], systems: list[str]) -> dict[int, str]:
    """Where systems' names would not tell the columns apart, the columns' own names do."""
    for index in columns if len({frame.names[i] for i in columns}) < len(columns) else ():
        frame.find(frame.names[index])
    return {
        index: system if system and systems.count(system) == 1 else frame.names[index]
        for index, system in zip(columns, systems, strict=True)
    }
