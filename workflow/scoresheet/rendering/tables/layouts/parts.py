"""The cells, columns and clauses that several grids share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry, Leaderboard
from scoresheet.model import TYPES, Estimate, Task
from scoresheet.rendering.tables.grid import Cell, Grid, Row

WITHHELD = "An interval is withheld where the items cannot support one."
# A heading and its cells, from the top.
Column = tuple[str, list[Cell]]


def grid_of(caption: str, columns: Sequence[Column], footer: Sequence[Row] = ()) -> Grid:
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    figures = (cell.estimate for row in rows for cell in row)
    if any(each and each.value is not None and each.low is None for each in figures):
        caption += f" {WITHHELD}"
    return Grid(caption, [heading for heading, _ in columns], rows, footer)


def scored(estimate: Estimate, *, bold: bool = False) -> Cell:
    text, detail = wording.number(estimate.value), wording.bounds(estimate)
    return Cell(text, detail, bold, estimate.value, estimate)


def number(value: float | None, *, bold: bool = False) -> Cell:
    return Cell(wording.number(value), bold=bold, value=value)


def count(n: int) -> Cell:
    return Cell(f"{n:,}", value=n)


def share(part: float) -> Cell:
    return Cell(wording.percent(part), value=part)


def outcome(result: int | None, words: Mapping[int, str]) -> Cell:
    return Cell(wording.DASH if result is None else words[result], value=result, outcome=result)


def named(entry: Entry, *, system: bool) -> Cell:
    detail = f"(incomplete: {wording.percent(entry.share_of_items)})" if entry.incomplete else ""
    cell = Cell(entry.name, detail, run=entry.runs[0] if len(entry.runs) == 1 else None)
    return replace(cell, system=entry.name) if system else cell


def ranked(entries: Sequence[Entry], metric: str, title: str, *, systems: bool) -> list[Column]:
    """What every ranking opens with: who, their rank, their score, and how their seeds differ."""
    names = [replace(named(each, system=systems), bold=each.among_best) for each in entries]
    ranks = [Cell(wording.rank(each.rank), value=sum(each.rank or ()) or None) for each in entries]
    columns = [
        ("System" if systems else "Run", names),
        ("Rank", ranks),
        (title, [scored(each.estimate(metric), bold=each.among_best) for each in entries]),
    ]
    if any(each.scores[1:] for each in entries):
        seeds = [count(len(each.scores)) if each.scores else number(None) for each in entries]
        columns += [("SD", [number(each.sd) for each in entries]), ("Seeds", seeds)]
    return columns


def answered(entries: Sequence[Entry]) -> list[Column]:
    """No column, where it would say 100% throughout."""
    shares = [each.share_answered for each in entries]
    return [("Answered", list(map(share, shares)))] if min(shares) < 1 else []


def on_bold(board: Leaderboard, noun: str, best: str) -> str:
    """What bold means in a ranking. `best` is such as "the best by F1"."""
    if board.has_no_test:
        return f"These items allow no test against {best}, so no {noun} is bold."
    meaning = f"{noun.capitalize()}s in bold cannot be told from {best}."
    if untested := board.untested:
        meaning += f" There is no test for {wording.series(untested)}."
    return meaning


def on_incomplete(entries: Iterable[Entry]) -> str:
    note = " An incomplete run is scored on the items that it has, and tested on those it shares."
    return note if any(each.incomplete for each in entries) else ""


def conditions(level: float | None, treatment: str) -> str:
    """A clause on the intervals and on what missing predictions are."""
    intervals = f"{wording.level(level)} intervals and " if level else ""
    return f"with {intervals}missing predictions {treatment}"


def treatment_in(comparisons: Iterable[Comparison]) -> str:
    """Completes "missing predictions are …", for datasets whose policies may differ."""
    return treatments(
        {each.dataset.name: wording.policy(each.policy, each.task) for each in comparisons}
    )


def treatments(by_dataset: Mapping[str, str]) -> str:
    datasets: dict[str, list[str]] = {}
    for name, how in by_dataset.items():
        datasets.setdefault(how, []).append(name)
    if len(datasets) == 1:
        return next(iter(datasets))
    return "; ".join(f"{how} on {wording.series(names)}" for how, names in datasets.items())


def slice_name(column: str, task: Task) -> str:
    return f"{task.positive or 'item'} type" if column == TYPES else column


def sized(value: str, n: int, relation: str = "=") -> str:
    return f"{wording.shortened(value, 60)} (n{relation}{n:,})"


def left_out(n: int, noun: str, file: str) -> str:
    return f" {wording.count(n, noun)} left out: see {file}." if n > 0 else ""
