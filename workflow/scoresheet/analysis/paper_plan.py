"""Finds the runs that a `tables` entry means, or says why it cannot."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from unicodedata import normalize

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.settings import Table, TableRow, matches


@dataclass(frozen=True)
class RowRuns:
    """What one row has under one heading: a run, or a system's seeds."""

    comparison: Comparison
    runs: list[str]

    @property
    def dataset(self) -> str:
        return self.comparison.dataset.name


@dataclass(frozen=True)
class Block:
    """The columns under one heading."""

    heading: str  # Empty, where config names no datasets.
    metrics: list[str]
    members: list[RowRuns | None]  # One for each row.


@dataclass(frozen=True)
class TablePlan:
    """With any problem, there is no table."""

    names: list[str]
    groups: list[str]
    blocks: list[Block]
    problems: list[str]


@dataclass(frozen=True)
class _Row:
    name: str
    group: str
    members: list[RowRuns]


def plan_table(table: Table, comparisons: Sequence[Comparison]) -> TablePlan:
    problems: list[str] = []
    known = [each.dataset.name for each in comparisons]
    headings = _headings(table, known, problems)
    covered = {name for names in headings.values() for name in names}
    within = [each for each in comparisons if each.dataset.name in covered]
    stated = [TableRow(system=row) if isinstance(row, str) else row for row in table.rows]
    # A misspelt dataset is one problem, and not another for each of its rows.
    allowed = known if problems else covered
    rows = [_row(row, comparisons, allowed, problems) for row in stated]
    rows = rows or _every_system(within, apart=not table.datasets)
    if problems:
        return TablePlan([], [], [], problems)
    blocks = [_block(heading, names, rows, table, problems) for heading, names in headings.items()]
    return TablePlan([row.name for row in rows], [row.group for row in rows], blocks, problems)


def _headings(table: Table, known: list[str], problems: list[str]) -> dict[str, list[str]]:
    if not table.datasets:
        return {"": known}
    stated = table.datasets if isinstance(table.datasets, dict) else {n: n for n in table.datasets}
    headings = {}
    for heading, entry in stated.items():
        patterns = [entry] if isinstance(entry, str) else entry
        headings[heading] = [name for name in known if any(matches(p, name) for p in patterns)]
        for pattern in patterns:
            if not any(matches(pattern, name) for name in known):
                problems.append(f"no dataset is named {pattern!r}. {_nearest(pattern, known)}")
    return headings


def _row(
    row: TableRow, comparisons: Sequence[Comparison], covered: Collection[str], problems: list[str]
) -> _Row:
    for wanted in [row.system] if row.system else row.runs:
        found = list(_of_system(wanted, comparisons)) if row.system else []
        found = found or list(_of_runs([wanted], comparisons))
        if not found:
            known = [run for each in comparisons for run in each.dataset.runs]
            known += [name for each in comparisons for name in each.dataset.systems if row.system]
            kind = "system or run" if row.system else "run"
            problems.append(f"no {kind} is named {wanted!r}. {_nearest(wanted, known)}")
        elif not any(each.dataset in covered for each in found):
            homes = wording.series(list(dict.fromkeys(each.dataset for each in found)))
            problems.append(f"{wanted!r} is on {homes}, and on none of the table's `datasets`.")
    chosen = found if row.system else list(_of_runs(row.runs, comparisons))
    return _Row(row.name or row.system or ", ".join(row.runs), row.group or "", chosen)


def _of_system(name: str, comparisons: Sequence[Comparison]) -> Iterator[RowRuns]:
    """A name that is a system's own is not taken for a pattern, since it may hold a star."""
    for each in comparisons:
        for system, runs in each.dataset.systems.items():
            if normalize("NFC", system) == normalize("NFC", name):
                yield RowRuns(each, runs)


def _of_runs(patterns: Sequence[str], comparisons: Sequence[Comparison]) -> Iterator[RowRuns]:
    """Only one system's runs go together, so that a loose pattern cannot average unlike ones."""
    for each in comparisons:
        for runs in each.dataset.systems.values():
            if found := [run for run in runs if any(matches(p, run) for p in patterns)]:
                yield RowRuns(each, found)


def _every_system(comparisons: Sequence[Comparison], *, apart: bool) -> list[_Row]:
    """In the order of their ranks. `apart` gives a system a row for each of its datasets."""
    rows: dict[tuple[str, str], list[RowRuns]] = {}
    for each in comparisons:
        group = each.dataset.name if apart and comparisons[1:] else ""
        for entry in each.system_board().entries:
            rows.setdefault((entry.name, group), []).append(RowRuns(each, entry.runs))
    return [_Row(*key, members) for key, members in rows.items()]


def _block(
    heading: str, datasets: list[str], rows: list[_Row], table: Table, problems: list[str]
) -> Block:
    under, members = f" under {heading!r}" if heading else "", []
    for row in rows:
        found = [each for each in row.members if each.dataset in datasets]
        members.append(next(iter(found), None))
        if len(homes := list(dict.fromkeys(each.dataset for each in found))) > 1:
            problems.append(
                f"the row {row.name!r} has runs on {wording.series(homes)}, and room for one"
                f"{under}. Give each a heading in `datasets`, or name one run in its `runs`."
            )
        elif found[1:]:
            runs = wording.series([run for each in found for run in each.runs])
            problems.append(
                f"the row {row.name!r} has {runs} on {homes[0]}, which are not seeds of one "
                "system. Name fewer, or give them one `system` in `overrides`."
            )
    present = [each for each in members if each]
    metrics = list(dict.fromkeys(table.metrics or (each.comparison.metric for each in present)))
    cards = [each.comparison.cards[run] for each in present for run in each.runs]
    if not present:
        problems.append(f"no row has a run{under}.")
    elif lacking := [name for name in metrics if not any(name in c.estimates for c in cards)]:
        problems.append(f"no run{under} has {wording.series(lacking)}.")
    return Block(heading, metrics, members)


def _nearest(wanted: str, known: Sequence[str]) -> str:
    names = {name.casefold(): name for name in known}
    if len(names) <= 8:
        return f"There {'are' if known[1:] else 'is'} {wording.series([*names.values()], 8)}."
    close = get_close_matches(wanted.casefold(), names, cutoff=0.5)
    nearest = f"The nearest: {', '.join(names[each] for each in close)}. " if close else ""
    return f"{nearest}comparison.csv lists them all."
