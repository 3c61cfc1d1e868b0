"""Formats numbers, names and lists, so that every output writes them in the same way."""

import re
import unicodedata
from collections.abc import Sequence

lazy from scoresheet.core.model import DatasetSize, Estimate

DASH = "–"
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def number(value: float | None, digits: int = 3) -> str:
    return DASH if value is None else f"{value:z.{digits}f}"


def bounds(estimate: Estimate, digits: int = 3) -> str:
    if estimate.low is None:
        return ""
    return f"[{number(estimate.low, digits)}, {number(estimate.high, digits)}]"


def interval(estimate: Estimate) -> str:
    return f"{number(estimate.value)} {bounds(estimate)}".strip()


def percent(share: float) -> str:
    """Rounded, but never up to 100% or down to 0%."""
    if 0.99 < share < 1:
        return ">99%"
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def level(coverage: float) -> str:
    return f"{coverage * 100:g}%"


def p_value(p: float) -> str:
    if p < 0.001:
        return "p < 0.001"
    return f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def rank(ranks: tuple[int, int] | None) -> str:
    if ranks is None:
        return DASH
    return str(ranks[0]) if ranks[0] == ranks[1] else f"{ranks[0]}–{ranks[1]}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}" + ("" if n == 1 else "es" if noun.endswith("s") else "s")


def size(dataset: DatasetSize) -> str:
    """Such as "200 items", or "569 items in three repeats"."""
    items, most = count(dataset.items, "item"), dataset.most_repeats
    if most == 1:
        return items
    number = _SMALL_NUMBERS[most] if most < len(_SMALL_NUMBERS) else f"{most:,}"
    return f"{items} in {'up to ' if dataset.fewest_repeats < most else ''}{number} repeats"


def series(names: Sequence[str], most: int = 4) -> str:
    """Such as "a, b and c", or "a, b, c and 5 others"."""
    shown = list(names) if len(names) <= most else [*names[: most - 1]]
    if len(names) > most:
        shown.append(f"{len(names) - len(shown):,} others")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def tallied(counts: dict[str, int]) -> str:
    return series([f"{shortened(value, 60)!r} ({n:,})" for value, n in counts.items()], 10)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def printable(text: str) -> str:
    """The text on one line. Control characters are spelled out, so they have no effect."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Cn")
    line = re.sub(r"[\t\n\r\u2028\u2029]", " ", text)
    return "".join(code_point(c) if unicodedata.category(c) in hidden else c for c in line)


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"
