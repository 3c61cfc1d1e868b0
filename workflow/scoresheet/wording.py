"""How numbers, names and lists are put into words, the same in every output."""

import re
import unicodedata
from collections.abc import Sequence

lazy from scoresheet.model import Estimate, Size, Task
lazy from scoresheet.settings import Policy

DASH = "–"
_SMALL_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# With a positive class: by the codes of the truth and the prediction, in the order of `Confusion`.
CELLS = {
    (1, 1): "true positive",
    (0, 1): "false positive",
    (1, 0): "false negative",
    (0, 0): "true negative",
}


def number(value: float | None, digits: int = 3) -> str:
    return DASH if value is None else f"{value:z.{digits}f}"


def bounds(estimate: Estimate) -> str:
    return "" if estimate.low is None else f"[{number(estimate.low)}, {number(estimate.high)}]"


def interval(estimate: Estimate) -> str:
    return f"{number(estimate.value)} {bounds(estimate)}".strip()


def percent(share: float) -> str:
    """Rounded, but never to all or to nothing."""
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


def size(of: Size) -> str:
    """Such as "200 items", or "569 items in three repeats"."""
    items, most = count(of.items, "item"), of.most_repeats
    if most == 1:
        return items
    number = _SMALL_NUMBERS[most] if most < len(_SMALL_NUMBERS) else f"{most:,}"
    return f"{items} in {'up to ' if of.fewest_repeats < most else ''}{number} repeats"


def series(names: Sequence[str], most: int = 4) -> str:
    shown = list(names) if len(names) <= most else [*names[: most - 1]]
    if len(names) > most:
        shown.append(f"{len(names) - len(shown):,} others")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def tallied(counts: dict[str, int]) -> str:
    return series([f"{shortened(value, 60)!r} ({n:,})" for value, n in counts.items()], 10)


def policy(name: Policy, task: Task) -> str:
    """Completes "missing predictions are …"."""
    if name in ("negative", "positive"):
        return f"counted as {task.classes[name == 'positive']}"
    return "counted as errors" if name == "wrong" else "left out"


def items_by_class(counts: Sequence[int], task: Task, noun: str = "item") -> str:
    """`counts` has one for each class."""
    if task.has_positive:
        both = zip(reversed(counts), reversed(task.classes), strict=True)
        return " and ".join(count(n, f"{c} {noun}") if n else f"no {c} {noun}" for n, c in both)
    most = sorted(zip(counts, task.classes, strict=False), key=lambda entry: -entry[0])[:3]
    among = ", ".join(f"{n:,} of {name}" for n, name in most if n)
    return count(sum(counts), noun) + (f" (among them {among})" if among else "")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def printable(text: str) -> str:
    """Text on one line, with what could steer a terminal or a typesetter spelled out."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Cn")
    line = re.sub(r"[\t\n\r\u2028\u2029]", " ", text)
    return "".join(code_point(c) if unicodedata.category(c) in hidden else c for c in line)


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"
