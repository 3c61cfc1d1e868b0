"""Reads a column of predictions: the class that each names, or that it names none."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from scoresheet.core import wording
from scoresheet.core.model import MISSING, NEGATIVE, POSITIVE, Bools, Codes
from scoresheet.core.refusal import Refusal
from scoresheet.reading.advice import (
    MOST_CHOICES,
    CellsByClass,
    Choice,
    NotClasses,
    as_scores,
    value_maps,
)
from scoresheet.reading.classes import Truth
from scoresheet.reading.sheet import listing, quoted
from scoresheet.reading.sheet_view import SheetView, counts
from scoresheet.reading.vocabulary import (
    LONGEST_NAME,
    OTHER_TEXT,
    as_value,
    in_natural_order,
    is_failure,
    is_fraction,
    is_whole,
    meanings,
    normalize,
    shown,
    spelling,
    tally,
    unwrapped,
)

# Past this share of rows, unknown answers are another vocabulary and not stray failures.
UNKNOWN_PERCENT = 5
_UNKNOWN = -2
_NUMBERED = re.compile(r"(\d{1,2})[.)] (.+)")


@dataclass(frozen=True)
class Answers:
    codes: Codes
    strays: list[str] = field(default_factory=list)  # Classes after the truth's, that no item has.
    unrecognised: dict[str, int] = field(default_factory=dict)
    extracted: str = ""  # What free text was taken for.


class _Reader:
    """Gives a cell's code, and the part of the cell that it went by, where that is not all."""

    def __init__(self, frame: SheetView, truth: Truth) -> None:
        self.binary = truth.binary is not None
        self.exact = {} if truth.binary else truth.labels
        normalized = Counter(map(normalize, self.exact))
        loose = {
            v: code for n, code in self.exact.items() if (v := normalize(n)) and normalized[v] == 1
        }
        self.loose = dict(truth.binary.answers if truth.binary else loose)
        marks = meanings(frame.reading.values.result, "result")
        self.loose |= {cell: MISSING for cell, meaning in marks.items() if meaning == "missing"}
        self.extract = re.compile(frame.reading.extract) if frame.reading.extract else None
        self.numeric = all(is_whole(name) or is_fraction(name) for name in truth.labels)
        self.most_spaces = max(name.count(" ") for name in truth.labels)
        self.first_stray = len(truth.kind.classes)
        self.strays: dict[str, tuple[int, str]] = {}

    def __call__(self, cell: str) -> tuple[int, str | None]:
        failed = self.extract is not None and is_failure(normalize(cell[:200]))
        if self.extract and not failed and (found := self.extract.search(cell)):
            part = next((group for group in found.groups() if group is not None), found[0])
            code = self._read(part, strays=True)[0]
            return code, (part if part != cell and code >= 0 else None)
        return self._read(cell, strays=self.extract is None)

    def _read(self, cell: str, *, strays: bool) -> tuple[int, str | None]:
        if self.exact and (code := self.exact.get(spelling(cell))) is not None:
            return code, None
        if (value := normalize(cell)) in self.loose:
            return self.loose[value], None
        if is_failure(value):
            return MISSING, None
        bare = unwrapped(value)
        if (item := _NUMBERED.fullmatch(bare)) and (listed := unwrapped(item[2])) in self.loose:
            # Where the labels are numbers, that of `1. No` could be the answer too.
            doubt = self.numeric and self.loose.get(item[1]) != self.loose[listed]
            bare = bare if doubt else listed
        if bare in self.loose:
            return self.loose[bare], cell
        if strays and not self.binary and self._could_be_class(bare):
            new = (
                self.first_stray + len(self.strays),
                spelling(cell)[:LONGEST_NAME] if bare == value else bare,
            )
            return self.strays.setdefault(bare, new)[0], None
        return _UNKNOWN, None

    def _could_be_class(self, value: str) -> bool:
        if self.numeric:
            return is_whole(value) and len(value) < 19
        return value.count(" ") <= self.most_spaces and ":" not in value and shown(value) == value


def read_answers(frame: SheetView, index: int, truth: Truth) -> Answers:
    cells, reader = frame.distinct(index), _Reader(frame, truth)
    codes, parts = zip(*map(reader, cells.values), strict=True)
    strays = [name for _, name in reader.strays.values()]
    if not strays and _UNKNOWN not in codes and not any(parts):
        return Answers(np.array(codes, np.int16).take(cells.index))

    times = counts(cells)
    unknown = [place for place, code in enumerate(codes) if code == _UNKNOWN]
    missed = tally((cells.values[place], times[place]) for place in unknown)
    if strays:
        _check_strays(frame, index, truth, codes, strays)
    if unknown:
        _check_unknown(frame, index, truth, codes, missed)
    names = [*truth.kind.classes, *strays]
    mapped: Counter[tuple[str, str]] = Counter()
    for code, part, count in zip(codes, parts, times, strict=True):
        if part and code >= 0:
            mapped[shown(part), names[code]] += count
    predicted = np.maximum(codes, MISSING).astype(np.int16).take(cells.index)
    by_pattern = frame.reading.extract is not None
    return Answers(predicted, strays, missed, _account(mapped, missed if by_pattern else {}))


def _account(mapped: Counter[tuple[str, str]], missed: dict[str, int]) -> str:
    if not mapped:
        return ""
    ranked = sorted(mapped.items(), key=lambda entry: (-entry[1], entry[0]))
    taken = wording.series([f"{part!r} as {name} ({n:,})" for (part, name), n in ranked], 12)
    text = f"read {wording.count(mapped.total(), 'answer')} out of longer text: {taken}."
    if missed:
        text += f" The pattern missed {sum(missed.values()):,}: {wording.tallied(missed)}."
    return text


def _check_strays(
    frame: SheetView, index: int, truth: Truth, codes: tuple[int, ...], strays: list[str]
) -> None:
    classes, cells = truth.kind.classes, frame.distinct(index)
    times, known = np.array(counts(cells)), np.array(codes)
    inside, outside = times[(known >= 0) & (known < len(classes))], times[known >= len(classes)]
    unused = set(classes) - {classes[code] for code in codes if 0 <= code < len(classes)}
    limit = frame.reading.limits.classes
    hint = ""
    if len(classes) > 2 and len(strays) == len(unused) == 1 and all(map(is_whole, classes)):
        ends = {(int(classes[0]), int(classes[-1]) + 1), (int(classes[-1]), int(classes[0]) - 1)}
        if (int(min(unused)), int(strays[0])) in ends and outside.sum() >= 5:
            hint = " One column seems to count from 0, and the other from 1."
    mostly = unused and outside.sum() > max(inside.sum(), 10)
    if hint or mostly or not inside.sum():
        unknown = np.flatnonzero(known >= len(classes))
        found = tally((cells.values[i], int(times[i])) for i in unknown)
        raise _another_vocabulary(frame, index, truth, known >= len(classes), found, hint)
    if len(classes) + len(strays) > limit:
        raise NotClasses(
            f"with those that only {frame.names[index]!r} has, there are "
            f"{len(classes) + len(strays):,} classes, past the limit of {limit:,}. Raise "
            "limits.classes in the config."
        )


def _check_unknown(
    frame: SheetView, index: int, truth: Truth, codes: tuple[int, ...], missed: dict[str, int]
) -> None:
    cells, unknown = frame.distinct(index), np.array(codes) == _UNKNOWN
    rows = frame.sheet.rows[unknown[cells.index]]
    if len(shifted := np.intersect1d(rows, frame.sheet.uneven_rows)):
        raise Refusal(
            f"row {shifted[0]}: its cells seem shifted, as it has another number of them than the "
            "header and no known result. Put quotes around cells that hold the separator."
        )
    used = {code for code in codes if code >= 0}
    if frame.reading.extract and used:
        return
    answered = [
        normalize(cell) for cell, code in zip(cells.values, codes, strict=True) if code >= 0
    ]
    fractions = [
        p for p in np.flatnonzero(unknown).tolist() if is_fraction(normalize(cells.values[p]))
    ]
    if fractions and all(map(is_whole, answered)):
        raise NotClasses(
            f"row {frame.row_of(cells, fractions[0])}: {quoted(cells.values[fractions[0]])} in "
            f"{frame.names[index]!r} is not known as a class. Correct it, or say that the column "
            "holds scores.",
            *[as_scores(frame, index)] * bool(truth.binary),
        )
    if 100 * len(rows) > UNKNOWN_PERCENT * len(frame) or len(used) < 2:
        raise _another_vocabulary(frame, index, truth, unknown, missed)


def _another_vocabulary(
    frame: SheetView, index: int, truth: Truth, which: Bools, found: dict[str, int], hint: str = ""
) -> Refusal:
    rows = frame.sheet.rows[which[frame.distinct(index).index]]
    labels = list(map(shown, in_natural_order(truth.labels)))
    two = truth.binary or len(labels) == 2
    cure = "map them with values.result" if two else "write both columns with the same names"
    pattern = "change extract" if frame.reading.extract else "give a regular expression as extract"
    return NotClasses(
        f"row {rows[0]}: {len(rows):,} of {len(frame):,} results in {frame.names[index]!r} are "
        f"not known: {listing(list(found), 6)}. They are another vocabulary than the labels, "
        f"{listing(labels, 6)}.{hint} Correct the file, or {cure}. To find the answer within "
        f"longer text, {pattern}; failures go in values.result.missing.",
        *([] if hint else _maps(frame, index, truth, found)),
    )


def _maps(frame: SheetView, index: int, truth: Truth, found: dict[str, int]) -> list[Choice]:
    """The value maps that would make the unknown answers known."""
    strange = list({normalize(cell): as_value(cell) for cell in found}.values())
    if OTHER_TEXT in found or len(strange) > MOST_CHOICES or frame.reading.extract:
        return []
    codes, failures = _Reader(frame, truth).loose, [*frame.reading.values.result.missing]
    cells = {normalize(cell): cell for cell in frame.distinct(index).values}
    maps: list[Choice] = []
    if len(truth.kind.classes) == 2:
        known, labels = (
            _by_side({cell: codes.get(value) for value, cell in cells.items()}),
            _by_side(truth.labels),
        )
        maps += value_maps(
            labels, known, strange, settled=bool(truth.binary and truth.binary.settled)
        )
    if any(value in codes for value in cells):
        maps.append({"result": {"missing": failures + strange}})
    return [{"values": each} for each in maps]


def _by_side(codes: Mapping[str, int | None]) -> CellsByClass:
    negative, positive = (
        [as_value(cell) for cell, code in codes.items() if code == side]
        for side in (NEGATIVE, POSITIVE)
    )
    return negative, positive
