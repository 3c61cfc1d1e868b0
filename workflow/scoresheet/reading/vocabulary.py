"""What a label or result cell means, and whether it may be shown."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal

from scoresheet.core.config import Value, ValueMap
from scoresheet.core.refusal import Refusal

Meaning = Literal["negative", "positive", "missing"]

# How people and programs write "no value", once normalized.
BLANKS = frozenset({"", "nan", "none", "null", "na", "n/a", "#n/a", "<na>"})
FAILURES = BLANKS | {"timeout", "timed out", "unknown"}
# Two classes of which the second is positive by custom.
PAIRS = ("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("negative", "positive")
CUSTOM = {word: side for pair in PAIRS for side, word in enumerate(pair)}
LONGEST_NAME = 1000  # Of a class or a system, which the outputs repeat many times.
OTHER_TEXT = "(other text)"

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:\.0+|,00?)?(?:e[+-]?0+)?")
_FRACTION = re.compile(r"[-+]?(\d*[.,]\d+(e[-+]?\d+)?|\d+e-\d+)")
_ERROR = re.compile(r"error(?![a-z])|[\w.]+(error|exception)\s*[:(]|traceback \(|#[a-z/0]+[!?]$")
_WRAPPER = re.compile(
    r"""[*_`#$]+(?P<marked>.+?)[*_`$]*
    | [(\[{](?P<bracketed>.+)[)\]}]
    | (?P<closed>\w+)\)
    | <(?P<tag>\w+)>(?P<tagged>.+)</(?P=tag)>
    | (?:\\boxed|\\text|tensor)[({](?P<boxed>.+)[)}]
    | (?:(?:the|my|final|correct)\ )*(?:answer|label|prediction|class|verdict|option|choice)
      (?:\**(?:\ is\b:?|\ ?[:=])\**|[_\ ])(?P<announced>.+)
    | (?P<exclaimed>.+?)[!*]+""",
    re.VERBOSE,
)
_PRIVATE = re.compile(
    r"(?i)(error|exception|fail(ed|ure)?|key|token|secret|password|bearer|denied)\b.|://|@|sk-"
    r"|\b(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|[/\\].*[/\\]"
)


def normalize_name(text: str) -> str:
    """Text without what a reader would overlook: case, space, quotes and invisible marks."""
    plain = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    return " ".join(plain.split()).strip("\"'“”‘’ ").casefold()


def normalize(cell: str) -> str:
    """A cell's value, so that ` lf `, `LF.` and `"LF"` are one, as are `0`, `0.0` and `0,0`."""
    return _plain_number(normalize_name(cell).rstrip(". "))


def spelling(cell: str) -> str:
    """A class's name. It keeps `a` and `A` apart, but not `1` and `1.0`."""
    text = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    return _plain_number(" ".join(text.split()))


def _plain_number(text: str) -> str:
    number = _WHOLE_NUMBER.fullmatch(text)
    return text if number is None else "0" if number[1] == "-0" else number[1]


def is_whole(normalized: str) -> bool:
    return normalized.removeprefix("-").isdecimal()


def is_fraction(normalized: str) -> bool:
    return _FRACTION.fullmatch(normalized) is not None


def is_failure(normalized: str) -> bool:
    return normalized in FAILURES or _ERROR.match(normalized) is not None


def unwrapped(normalized: str) -> str:
    """`yes` of `**Answer:** (Yes)`. Only markup and announcements come off."""
    while len(normalized) < 200 and (found := _WRAPPER.fullmatch(normalized)):
        normalized = normalize(found[found.lastgroup or 0])
    return normalized


def pair_of(normalized: Iterable[str]) -> tuple[str, str] | None:
    values = set(normalized)
    return next((pair for pair in PAIRS if values <= set(pair)), None)


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Numbers by value, and `class2` before `class10`."""

    def key(name: str) -> tuple[float, list[str], str]:
        number = is_whole(name) or is_fraction(name)
        parts = [p.zfill(20) if p.isdecimal() else p for p in re.split(r"(\d+)", name.casefold())]
        return float(name.replace(",", ".")) if number else float("inf"), parts, name

    return sorted(names, key=key)


def shown(cell: str) -> str:
    """A short answer as it is. What else a run wrote may be an error message that holds a key."""
    text = " ".join(cell.split())
    return text if len(text) <= 40 and not _PRIVATE.search(text) else OTHER_TEXT


def tally(counts: Iterable[tuple[str, int]], most: int = 50) -> dict[str, int]:
    """The commonest answers as they may be shown, with their counts."""
    merged: Counter[str] = Counter()
    for cell, count in counts:
        merged[shown(cell)] += count
    ranked = sorted(merged.items(), key=lambda entry: (-entry[1], entry[0]))
    kept = dict(ranked[:most])
    if rest := sum(count for _, count in ranked[most:]):
        kept[OTHER_TEXT] = kept.get(OTHER_TEXT, 0) + rest
    return kept


def meanings(values: ValueMap, column: str) -> dict[str, Meaning]:
    """The meaning of each normalized cell that a value map names."""
    listed: Mapping[Meaning, tuple[Value, ...]] = {
        "positive": values.positive,
        "negative": values.negative,
        "missing": getattr(values, "missing", ()),
    }
    found: dict[str, Meaning] = {}
    for meaning, entries in listed.items():
        for cell in (cell for entry in entries for cell in cells_of(entry)):
            if found.setdefault(cell, meaning) != meaning:
                raise Refusal(
                    f"config: values.{column} has {cell!r} as both {found[cell]} and {meaning}."
                )
    return found


def cells_of(value: Value) -> tuple[str, ...]:
    """The normalized cells that a value in the config stands for."""
    # YAML reads an unquoted Yes or No as a boolean.
    if isinstance(value, bool):
        return ("true", "yes", "on") if value else ("false", "no", "off")
    return (normalize(str(value)),)


def as_value(cell: str) -> str | int:
    """A cell as the config would give it."""
    name = spelling(cell)
    return int(name) if is_whole(name) and len(name) < 19 and str(int(name)) == name else name
