"""Pairs of runs or systems: the matrix of their differences, and their figures for the script."""

from collections.abc import Container
from functools import lru_cache
from html import escape

from markupsafe import Markup

from scoresheet import wording
from scoresheet.analysis.ranking import Leaderboard, Pair
from scoresheet.rendering.report.grids import OUTCOMES
from scoresheet.rendering.report.links import address

MATRIX_SIDE = 16

_SPOKEN = {1: "better", 0: "not shown to differ", -1: "worse"}


def matrix_rows(board: Leaderboard, shown: Container[str]) -> Markup:
    """A cell leads to Compare, with each side's first run if that is in the page."""
    entries = board.entries[:MATRIX_SIDE]
    pairs = {(pair.a, pair.b): pair for pair in board.pairs}
    rows = []
    for number, row in enumerate(entries, 1):
        cells = []
        for column in entries[:1] if board.leader_only else entries:
            sign = 1 if (row.name, column.name) in pairs else -1
            pair = pairs.get((row.name, column.name)) or pairs.get((column.name, row.name))
            if pair is None or pair.difference.value is None:
                cells.append("<td></td>")
                continue
            text, outcome = f"{sign * pair.difference.value:+z.3f}", sign * pair.outcome
            a, b = row.runs[0], column.runs[0]
            if a in shown and b in shown:
                link = address("versus", a=a, b=b)
                spoken = "no test" if pair.p is None else _SPOKEN[outcome]
                text = f'<a href="{link}" title="{spoken}">{text}</a>'
            cells.append(f'<td class="{OUTCOMES[outcome]}">{text}</td>')
        name = f"<i>{number}</i> <span>{escape(row.name)}</span>"
        rows.append(f'<tr><th scope="row">{name}</th>{"".join(cells)}</tr>\n')
    return Markup("".join(rows))


def pair_figures(pair: Pair) -> str:
    """As text, so that the script rounds nothing otherwise than the tables do."""
    gap, number = pair.difference, wording.number
    ends = "|" if gap.low is None else f"{number(gap.low)}|{number(gap.high)}"
    test = f"{_p(pair.p)}|{_p(pair.p_holm)}|{pair.outcome}"
    return f"{pair.items}|{number(gap.value)}|{ends}|{test}{'|by item' * pair.by_item}"


@lru_cache(4096)
def _p(p: float | None) -> str:
    return "" if p is None else wording.p_value(p).removeprefix("p ")
