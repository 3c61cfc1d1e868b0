"""Systems across datasets: where each has runs, and their means over the datasets they share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from scoresheet.analysis.alignment import Aligned
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.analysis.ranking import Entry, Leaderboard, rank
from scoresheet.model import Task
from scoresheet.stats.paired import Contender, mean_estimate

MEANS_GIVEN = 4
_SETS_CROSSED = 50


@dataclass(frozen=True)
class System:
    name: str
    entries: dict[str, Entry]  # By dataset.


@dataclass(frozen=True)
class Mean:
    """The systems that have all of these datasets, ranked by their mean over them."""

    datasets: list[str]
    task: Task  # The first dataset's.
    board: Leaderboard

    @property
    def name(self) -> str:
        return mean_name(self.datasets)


def mean_name(datasets: Sequence[str]) -> str:
    """What stands for several datasets in a column of dataset names."""
    return datasets[0] if len(datasets) == 1 else f"(mean) {' + '.join(datasets)}"


def gather_systems(comparisons: Sequence[Comparison]) -> list[System]:
    """Those on the most datasets come first, then in the order of the datasets' tables."""
    systems: dict[str, dict[str, Entry]] = defaultdict(dict)
    for comparison in comparisons:
        for entry in comparison.system_board().entries:
            systems[entry.name][comparison.dataset.name] = entry
    return sorted((System(*each) for each in systems.items()), key=lambda s: -len(s.entries))


def means(
    systems: Sequence[System], comparisons: Sequence[Comparison], library: Library
) -> Iterator[Mean]:
    named = {each.dataset.name: each for each in comparisons}

    @cache
    def aligned(name: str) -> Aligned:
        dataset = named[name].dataset
        return library.aligned(dataset.runs, dataset.task).with_units()

    for shared in _shared_datasets(systems, named):
        first = named[shared[0]]
        members = [each for each in systems if each.entries.keys() >= set(shared)]
        contenders = {
            each.name: [
                [aligned(name).predictions(run, first.policy) for run in each.entries[name].runs]
                for name in shared
            ]
            for each in members
        }
        entries = [
            _mean_entry(each.name, [each.entries[n] for n in shared], contenders[each.name], first)
            for each in members
        ]
        board = rank(entries, contenders, first.metric, first.policy, first.scoring, first.ranking)
        yield Mean(shared, first.task, board)


def _shared_datasets(systems: Sequence[System], named: dict[str, Comparison]) -> list[list[str]]:
    """The sets of datasets that several systems have and that are scored alike, widest first."""
    alike = defaultdict(set)
    for name, each in named.items():
        alike[each.metric_title, each.policy].add(name)
    held = [frozenset(each.entries.keys() & names) for each in systems for names in alike.values()]
    distinct = [each for each in dict.fromkeys(held) if len(each) > 1][:_SETS_CROSSED]
    crossed = {*distinct, *(a & b for a, b in combinations(distinct, 2))}
    holders = {each: sum(each <= other for other in held) for each in crossed if len(each) > 1}
    shared = [each for each, count in holders.items() if count > 1]
    shared.sort(key=lambda each: (-len(each) * holders[each], sorted(each)))
    return [[name for name in named if name in each] for each in shared[:MEANS_GIVEN]]


def _mean_entry(name: str, parts: list[Entry], contender: Contender, first: Comparison) -> Entry:
    metric = first.metric
    scored = all(part.estimate(metric).value is not None for part in parts)
    matched = scored and len({len(part.scores) for part in parts}) == 1
    return Entry(
        name=name,
        runs=[run for part in parts for run in part.runs],
        estimates={metric: mean_estimate(contender, metric, first.scoring)} if scored else {},
        scores=np.array([part.scores for part in parts], float).mean(0).tolist() if matched else [],
        share_answered=min(part.share_answered for part in parts),
        share_of_items=min(part.share_of_items for part in parts),
    )
