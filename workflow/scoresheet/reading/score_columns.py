"""Finds the columns of probabilities or logits, and whose and which class's each of them is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from scoresheet.core.model import Floats
from scoresheet.reading.classes import Truth
from scoresheet.reading.column_names import CONFIDENCE, has, words
from scoresheet.reading.columns import Layout, owner, stated_columns
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.vocabulary import is_fraction, normalize, spelling

_CUT = re.compile(r"(?<=[\W_])|(?=[\W_])|(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)")


@dataclass(frozen=True)
class ScoreColumns:
    """One column that names no class, under None, or a column for each of some classes."""

    system: str
    by_class: dict[str | None, int]

    @property
    def indexes(self) -> list[int]:
        return list(self.by_class.values())


def find_scores(frame: SheetView, layout: Layout, truth: Truth) -> list[ScoreColumns]:
    classes, stated = _Classes(truth), stated_columns(frame, "score")
    taken = {layout.label, *layout.results}
    columns = list(stated) or _recognised(frame, layout, classes, taken)
    systems = {words(system): system for system in layout.results.values() if system}

    # Columns are of one set if their names differ only in the class.
    sets: dict[tuple[str, str], ScoreColumns] = {}
    alone: list[ScoreColumns] = []
    for index in columns:
        name, fields = frame.names[index], stated.get(index, {})
        system = fields.get("system") or owner(name)
        if "class" in fields:
            before, _, after = name.rpartition(fields["class"])
            split = before, classes.named(fields["class"]) or spelling(fields["class"]), after
        elif fields or words(system) in systems or not (found := classes.within(name)):
            alone.append(ScoreColumns(systems.get(words(system), system), {None: index}))
            continue
        else:
            split = found
        system = fields.get("system") or owner(f"{split[0]} {split[2]}")
        empty = ScoreColumns(systems.get(words(system), system), {})
        sets.setdefault((split[0], split[2]), empty).by_class[split[1]] = index

    found_sets = []
    for frame_of_name, each in sets.items():
        if not truth.binary:
            alone = _with_further_classes(frame, each, frame_of_name, alone)
        if each.system and each.system not in systems.values() and _are_systems(frame, each):
            alone += [ScoreColumns(owner(frame.names[i]), {None: i}) for i in each.indexes]
        else:
            found_sets.append(each)
    return sorted(found_sets + alone, key=lambda each: columns.index(each.indexes[0]))


def sum_to_one(scores: Floats) -> bool:
    """But for rounding to two places."""
    slack = 0.011 + 0.005 * min(scores.shape[1], 18)
    return in_unit_range(scores) and not (np.abs(scores.sum(axis=1) - 1) > slack).any()


def in_unit_range(scores: Floats) -> bool:
    return not ((scores < 0).any() or (scores > 1 + 1e-6).any())


def matrix(frame: SheetView, columns: Collection[int]) -> Floats | None:
    numbers = [each for index in columns if (each := frame.numbers(index)) is not None]
    return np.column_stack(numbers) if len(numbers) == len(columns) else None


class _Classes:
    """Finds a class in a column's name."""

    def __init__(self, truth: Truth) -> None:
        self.exact = {name: name for name in truth.labels}
        loose = dict(self.exact)
        if binary := truth.binary:
            names = truth.kind.classes
            loose = {cell: names[side] for cell, side in (binary.answers | binary.labels).items()}
            loose |= {name: name for name in names}
            # Only a label's own letter is a class: the y of `y_score` is none.
            loose = {c: n for c, n in loose.items() if c in binary.labels or c not in ("y", "n")}
            if binary.customary:
                loose |= {"neg": names[0], "pos": names[1]}
            self.exact = {}
        self.loose = {words(cell): name for cell, name in loose.items()}
        self.loose |= {normalize(cell): name for cell, name in loose.items()}
        self.loose.pop("", None)

    def named(self, text: str) -> str | None:
        found = self.exact.get(spelling(text)) or self.loose.get(normalize(text))
        return found or (self.loose.get(words(text)) if text[:1].isalnum() else None)

    def within(self, name: str) -> tuple[str, str, str] | None:
        """What stands before the class, the class, and what stands after it."""
        for start, end in self._spans(name):
            if (found := self.named(name[start:end])) and not re.fullmatch(r"y.?", name[:end]):
                return name[:start], found, name[end:]
        return ("", found, "") if (found := self.named(name)) else None

    @staticmethod
    def _spans(name: str) -> Iterator[tuple[int, int]]:
        last = len(name.rstrip(")] "))
        cuts = sorted({0, *(cut.start() for cut in _CUT.finditer(name[:last]))} - {last})
        yield from ((cut, last) for cut in cuts)
        yield from ((0, cut) for cut in reversed(cuts[1:]) if name[cut - 1].isalnum())


def _recognised(
    frame: SheetView, layout: Layout, classes: _Classes, taken: Collection[int | None]
) -> list[int]:
    if frame.columns.score is None:
        return layout.fractions
    named = [index for group in frame.usual("score") for index in group if index not in taken]
    bare = [i for i, name in enumerate(frame.names) if i not in taken and classes.named(name)]
    # Columns named after the classes could as well be the truth, with a 1 in one of them.
    if len(bare) < 2 or (scores := matrix(frame, bare)) is None or not (scores % 1 > 0).any():
        bare = []
    columns = sorted({*named, *bare, *layout.fractions})
    numeric = [i for i in columns if frame.numbers(i) is not None or _mostly_fractions(frame, i)]
    return numeric if numeric or layout.results else columns


def _mostly_fractions(frame: SheetView, index: int) -> bool:
    """Then what else it holds is a fault to be named."""
    return 2 * sum(map(is_fraction, frame.sample(index))) > len(frame.sample(index))


def _with_further_classes(
    frame: SheetView, each: ScoreColumns, around: tuple[str, str], alone: list[ScoreColumns]
) -> list[ScoreColumns]:
    """Takes in the columns of classes that no item has, and gives back the rest."""
    pattern, rest = re.compile("(.+)".join(map(re.escape, around))), []
    for other in alone:
        name = frame.names[other.indexes[0]]
        found = any(around) and not has(name, CONFIDENCE) and pattern.fullmatch(name)
        if found and len(each.by_class) > 1:
            each.by_class[spelling(found[1])] = other.indexes[0]
        else:
            rest.append(other)
    return rest


def _are_systems(frame: SheetView, each: ScoreColumns) -> bool:
    """`prob_model_0` and `prob_model_1` are two classes only if they sum to 1."""
    if not all(name and name.isdecimal() for name in each.by_class):
        return False
    scores = matrix(frame, each.indexes)
    return scores is not None and in_unit_range(scores) and not sum_to_one(scores)
