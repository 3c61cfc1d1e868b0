"""Makes the tables that config asks for: finds each cell's runs, and ranks each column."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from unicodedata import normalize

from scoresheet.analysis.alignment import AlignedRuns
from scoresheet.analysis.comparison import Comparison, make_entry
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.ranking import Entry, rank
from scoresheet.core import wording
from scoresheet.core.config import Config, Policy, Table, TableRow, matches
from scoresheet.core.findings import Finding
from scoresheet.core.kind import Kind
from scoresheet.core.model import DatasetSize
from scoresheet.kinds import metric_of


@dataclass(frozen=True)
class PaperDataset:
    name: str
    size: DatasetSize
    kind: Kind
    policy: Policy


@dataclass(frozen=True)
class PaperColumn:
    metric: str
    title: str
    # One for each row, or None if the row has no run. They are ranked among these rows only.
    entries: list[Entry | None]
    has_no_test: bool


@dataclass(frozen=True)
class PaperBlock:
    """The columns under one heading. If its rows are on different datasets, they are not ranked."""

    heading: str  # Empty if config names no datasets.
    row_datasets: list[PaperDataset | None]
    columns: list[PaperColumn]

    @property
    def datasets(self) -> list[PaperDataset]:
        return list(dict.fromkeys(filter(None, self.row_datasets)))

    @property
    def mixed(self) -> bool:
        return len(self.datasets) > 1


@dataclass(frozen=True)
class PaperTable:
    name: str
    settings: Table
    level: float
    alpha: float
    row_names: list[str]
    row_groups: list[str]  # "" for a row that is in no group.
    blocks: list[PaperBlock]


@dataclass(frozen=True)
class _Runs:
    """One run, or one system's seeds, on one dataset."""

    comparison: Comparison
    names: list[str]

    @property
    def dataset(self) -> str:
        return self.comparison.name

    @property
    def key(self) -> str:
        return "/".join(self.names)


@dataclass(frozen=True)
class _Row:
    name: str
    group: str
    runs: list[_Runs]


@dataclass(frozen=True)
class _BlockPlan:
    heading: str
    metrics: list[str]
    row_runs: list[_Runs | None]


def paper_tables(
    config: Config, comparisons: Sequence[Comparison], loader: RunLoader
) -> tuple[list[PaperTable], list[Finding]]:
    """The tables that can be made, and a finding for each problem with the others."""
    datasets = {comparison.name: comparison.dataset for comparison in comparisons}

    @cache
    def aligned(name: str) -> AlignedRuns:
        return loader.aligned(datasets[name].runs, datasets[name].kind)

    tables, findings = [], []
    for name, settings in config.tables.items() if comparisons else ():
        problems: list[str] = []
        rows, plans = _plan_table(settings, comparisons, problems)
        for problem in dict.fromkeys(problems):
            findings.append(Finding("table", name, f"tables.{name}: {problem}"))
        if not problems:
            table = PaperTable(
                name=name,
                settings=settings,
                level=config.intervals.level,
                alpha=config.ranking.alpha,
                row_names=[row.name for row in rows],
                row_groups=[row.group for row in rows],
                blocks=[_rank_block(plan, aligned) for plan in plans],
            )
            tables.append(table)
    return tables, findings


def _plan_table(
    table: Table, comparisons: Sequence[Comparison], problems: list[str]
) -> tuple[list[_Row], list[_BlockPlan]]:
    """Finds the runs for each row under each heading. What goes wrong is added to `problems`."""
    all_datasets = [comparison.name for comparison in comparisons]
    headings = _datasets_by_heading(table, all_datasets, problems)
    in_table = {name for names in headings.values() for name in names}
    # A misspelt dataset should be one problem, and not one more for each row that is on it.
    allowed = all_datasets if problems else in_table
    configured = [TableRow(system=row) if isinstance(row, str) else row for row in table.rows]
    rows = [_find_row(row, comparisons, allowed, problems) for row in configured]
    if not rows:
        shown = [comparison for comparison in comparisons if comparison.name in in_table]
        rows = _every_system(shown, row_per_dataset=not table.datasets)
    if problems:
        return [], []
    return rows, [
        _plan_block(heading, datasets, rows, table, problems)
        for heading, datasets in headings.items()
    ]


def _datasets_by_heading(
    table: Table, known: list[str], problems: list[str]
) -> dict[str, list[str]]:
    if not table.datasets:
        return {"": known}
    configured = table.datasets
    if not isinstance(configured, dict):
        configured = {name: name for name in configured}
    headings = {}
    for heading, entry in configured.items():
        patterns = [entry] if isinstance(entry, str) else entry
        headings[heading] = [name for name in known if _matches_any(patterns, name)]
        for pattern in patterns:
            if not any(matches(pattern, name) for name in known):
                problems.append(f"no dataset is named {pattern!r}. {_suggest(pattern, known)}")
    return headings


def _find_row(
    row: TableRow, comparisons: Sequence[Comparison], allowed: Collection[str], problems: list[str]
) -> _Row:
    for wanted in [row.system] if row.system else row.runs:
        found = list(_runs_of_system(wanted, comparisons)) if row.system else []
        found = found or list(_runs_matching([wanted], comparisons))
        if not found:
            known = [run for comparison in comparisons for run in comparison.dataset.runs]
            if row.system:
                known += [name for comparison in comparisons for name in comparison.dataset.systems]
            noun = "system or run" if row.system else "run"
            problems.append(f"no {noun} is named {wanted!r}. {_suggest(wanted, known)}")
        elif not any(runs.dataset in allowed for runs in found):
            datasets = wording.series(list(dict.fromkeys(runs.dataset for runs in found)))
            problems.append(f"{wanted!r} is on {datasets}, and on none of the table's `datasets`.")
    chosen = found if row.system else list(_runs_matching(row.runs, comparisons))
    return _Row(row.name or row.system or ", ".join(row.runs), row.group or "", chosen)


def _runs_of_system(name: str, comparisons: Sequence[Comparison]) -> Iterator[_Runs]:
    """The name is matched exactly, because a system's name may contain a star."""
    for comparison in comparisons:
        for system, runs in comparison.dataset.systems.items():
            if normalize("NFC", system) == normalize("NFC", name):
                yield _Runs(comparison, runs)


def _runs_matching(patterns: Sequence[str], comparisons: Sequence[Comparison]) -> Iterator[_Runs]:
    """Keeps systems separate, so that a loose pattern cannot average different ones."""
    for comparison in comparisons:
        for runs in comparison.dataset.systems.values():
            if matching := [run for run in runs if _matches_any(patterns, run)]:
                yield _Runs(comparison, matching)


def _matches_any(patterns: Sequence[str], name: str) -> bool:
    return any(matches(pattern, name) for pattern in patterns)


def _every_system(comparisons: Sequence[Comparison], *, row_per_dataset: bool) -> list[_Row]:
    """The default rows, in the order of the leaderboards."""
    rows: dict[tuple[str, str], list[_Runs]] = {}
    for comparison in comparisons:
        group = comparison.name if row_per_dataset and len(comparisons) > 1 else ""
        for entry in comparison.system_board().entries:
            rows.setdefault((entry.name, group), []).append(_Runs(comparison, entry.runs))
    return [_Row(name, group, runs) for (name, group), runs in rows.items()]


def _plan_block(
    heading: str, datasets: list[str], rows: list[_Row], table: Table, problems: list[str]
) -> _BlockPlan:
    under_heading, row_runs = f" under {heading!r}" if heading else "", []
    for row in rows:
        found = [runs for runs in row.runs if runs.dataset in datasets]
        row_runs.append(found[0] if found else None)
        found_on = list(dict.fromkeys(runs.dataset for runs in found))
        if len(found_on) > 1:
            problems.append(
                f"the row {row.name!r} has runs on {wording.series(found_on)}, and room for one"
                f"{under_heading}. Give each a heading in `datasets`, or name one run in its "
                "`runs`."
            )
        elif len(found) > 1:
            names = wording.series([name for runs in found for name in runs.names])
            problems.append(
                f"the row {row.name!r} has {names} on {found_on[0]}, which are not seeds of one "
                "system. Name fewer, or give them one `system` in `overrides`."
            )
    present = [runs for runs in row_runs if runs]
    metrics = list(dict.fromkeys(table.metrics or (runs.comparison.metric for runs in present)))
    cards = [runs.comparison.cards[name] for runs in present for name in runs.names]
    lacking = [name for name in metrics if not any(name in card.estimates for card in cards)]
    if not present:
        problems.append(f"no row has a run{under_heading}.")
    elif lacking:
        problems.append(f"no run{under_heading} has {wording.series(lacking)}.")
    return _BlockPlan(heading, metrics, row_runs)


def _suggest(wanted: str, known: Sequence[str]) -> str:
    names = {name.casefold(): name for name in known}
    if len(names) <= 8:
        return f"There {'are' if len(known) > 1 else 'is'} {wording.series([*names.values()], 8)}."
    close = [names[name] for name in get_close_matches(wanted.casefold(), names, cutoff=0.5)]
    nearest = f"The nearest: {', '.join(close)}. " if close else ""
    return f"{nearest}comparison.csv lists them all."


def _rank_block(plan: _BlockPlan, aligned: Callable[[str], AlignedRuns]) -> PaperBlock:
    # These are keyed by their runs, so that a row that is listed twice is tested only once.
    members = {runs.key: runs for runs in plan.row_runs if runs}
    systems = {
        key: [
            [aligned(runs.dataset).predictions(run, runs.comparison.policy) for run in runs.names]
        ]
        for key, runs in members.items()
    }
    first, *others = {runs.dataset: runs.comparison for runs in members.values()}.values()

    def entry(runs: _Runs, metric: str) -> Entry:
        comparison = runs.comparison
        return make_entry(
            name=runs.key,
            runs=runs.names,
            system=systems[runs.key],
            cards=comparison.cards,
            aligned=aligned(runs.dataset),
            metrics=[metric],
            policy=comparison.policy,
            scoring=comparison.scoring,
        )

    columns = []
    for metric in plan.metrics:
        entries, has_no_test = [entry(runs, metric) for runs in members.values()], False
        if not others and sum(entry.estimate(metric).value is not None for entry in entries) > 1:
            board = rank(entries, systems, metric, first.policy, first.scoring, first.ranking)
            entries, has_no_test = board.entries, board.has_no_test
        by_key = {entry.name: entry for entry in entries}
        titles = {metric_of(comparison.kind, metric).title: None for comparison in (first, *others)}
        by_row = [by_key[runs.key] if runs else None for runs in plan.row_runs]
        columns.append(PaperColumn(metric, " or ".join(titles), by_row, has_no_test))
    datasets = [_paper_dataset(runs.comparison) if runs else None for runs in plan.row_runs]
    return PaperBlock(plan.heading, datasets, columns)


def _paper_dataset(comparison: Comparison) -> PaperDataset:
    return PaperDataset(comparison.name, comparison.size, comparison.kind, comparison.policy)
