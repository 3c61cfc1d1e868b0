"""A table for a paper: each cell's score, and which cells are bold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from scoresheet.analysis.alignment import Aligned
from scoresheet.analysis.comparing import make_entry
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.analysis.paper_plan import Block, RowRuns, plan_table
from scoresheet.analysis.ranking import Entry, rank
from scoresheet.findings import Finding
from scoresheet.model import Size, Task
from scoresheet.settings import Config, Policy, Table
from scoresheet.stats.metrics import title
from scoresheet.stats.paired import Contender


@dataclass(frozen=True)
class PaperDataset:
    """One of a table's datasets."""

    name: str
    size: Size
    task: Task
    policy: Policy


@dataclass(frozen=True)
class PaperColumn:
    metric: str
    title: str
    # One for each row, or None where it has no run. They are ranked among these rows alone.
    entries: list[Entry | None]
    has_no_test: bool


@dataclass(frozen=True)
class PaperBlock:
    """The columns under one heading. Where it mixes samples, nothing in it is among the best."""

    heading: str
    samples: list[PaperDataset | None]  # One for each row.
    columns: list[PaperColumn]

    @property
    def distinct(self) -> list[PaperDataset]:
        return list(dict.fromkeys(filter(None, self.samples)))

    @property
    def mixed(self) -> bool:
        return len(self.distinct) > 1


@dataclass(frozen=True)
class PaperTable:
    name: str
    settings: Table
    level: float
    alpha: float
    names: list[str]  # These two have one for each row. A row in no group has "".
    groups: list[str]
    blocks: list[PaperBlock]


def paper_tables(
    config: Config, comparisons: Sequence[Comparison], library: Library
) -> tuple[list[PaperTable], list[Finding]]:
    """Those that can be made, and why the others cannot."""
    datasets, tables, findings = {each.dataset.name: each.dataset for each in comparisons}, [], []

    @cache
    def aligned(name: str) -> Aligned:
        return library.aligned(datasets[name].runs, datasets[name].task)

    for name, table in config.tables.items() if comparisons else ():
        plan = plan_table(table, comparisons)
        for problem in dict.fromkeys(plan.problems):
            findings.append(Finding("table", name, f"tables.{name}: {problem}"))
        if not plan.problems:
            level, alpha = config.intervals.level, config.ranking.alpha
            blocks = [_block(each, aligned) for each in plan.blocks]
            tables.append(PaperTable(name, table, level, alpha, plan.names, plan.groups, blocks))
    return tables, findings


def _block(block: Block, aligned: Callable[[str], Aligned]) -> PaperBlock:
    # Keyed by their runs, so that a row that is given twice is tested once.
    members = {_key(each): each for each in block.members if each}
    contenders: dict[str, Contender] = {
        key: [[aligned(each.dataset).predictions(run, each.comparison.policy) for run in each.runs]]
        for key, each in members.items()
    }
    first, *others = {each.dataset: each.comparison for each in members.values()}.values()

    def entry(key: str, metric: str) -> Entry:
        member, home = members[key], members[key].comparison
        sources = contenders[key], home.cards, aligned(member.dataset)
        return make_entry(key, member.runs, *sources, [metric], home.policy, home.scoring)

    columns = []
    for metric in block.metrics:
        entries, has_no_test = [entry(key, metric) for key in members], False
        if not others and sum(each.estimate(metric).value is not None for each in entries) > 1:
            board = rank(entries, contenders, metric, first.policy, first.scoring, first.ranking)
            entries, has_no_test = board.entries, board.has_no_test
        found = {each.name: each for each in entries}
        titles = dict.fromkeys(title(metric, each.task) for each in (first, *others))
        cells = [found[_key(each)] if each else None for each in block.members]
        columns.append(PaperColumn(metric, " or ".join(titles), cells, has_no_test))
    samples = [_sample(each.comparison) if each else None for each in block.members]
    return PaperBlock(block.heading, samples, columns)


def _key(member: RowRuns) -> str:
    return "/".join(member.runs)


def _sample(comparison: Comparison) -> PaperDataset:
    return PaperDataset(
        comparison.dataset.name, comparison.size, comparison.task, comparison.policy
    )
