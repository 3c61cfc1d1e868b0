"""Compares systems across datasets: by their means, and against the reference system."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from scoresheet.analysis.alignment import AlignedRuns
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.overlap import SharedItems, compare_shared, metric_on, shared_items
from scoresheet.analysis.ranking import Entry, Leaderboard, Pair, rank, with_holm
from scoresheet.core.config import Config
from scoresheet.core.kind import Kind
from scoresheet.core.model import Bools, Predictions
from scoresheet.kinds import metric_of
from scoresheet.stats.differences import SystemRuns
from scoresheet.stats.paired import mean_estimate

MOST_MEANS = 4
# An ablation compares this many of the commonest values of each column to slice by.
VALUES_COMPARED = 100
_MOST_SETS_INTERSECTED = 50

RunsByDataset = dict[str, list[str]]


@dataclass(frozen=True)
class System:
    name: str
    entries: dict[str, Entry]  # By dataset.


@dataclass(frozen=True)
class Mean:
    """The systems that have runs on all of these datasets, ranked by their mean over them."""

    datasets: list[str]
    kind: Kind  # The first dataset's.
    board: Leaderboard

    @property
    def name(self) -> str:
        return mean_name(self.datasets)

    @property
    def metric_word(self) -> str:
        return metric_of(self.kind, self.board.metric).word


@dataclass(frozen=True)
class Ablation:
    """A system against the reference, on the items that they share. The system is `pair.a`."""

    # The reference's datasets. With several, whole datasets are averaged, and a slice is pooled.
    datasets: tuple[str, ...]
    # The slice, or None for all the items.
    column: str | None
    value: str | None
    pair: Pair


def mean_name(datasets: Sequence[str]) -> str:
    """What stands for several datasets in a column of dataset names."""
    return datasets[0] if len(datasets) == 1 else f"(mean) {' + '.join(datasets)}"


def collect_systems(comparisons: Mapping[str, Comparison]) -> list[System]:
    """The systems on the most datasets come first. Ties keep the order of the leaderboards."""
    entries: dict[str, dict[str, Entry]] = defaultdict(dict)
    for dataset, comparison in comparisons.items():
        for entry in comparison.system_board().entries:
            entries[entry.name][dataset] = entry
    systems = [System(name, by_dataset) for name, by_dataset in entries.items()]
    return sorted(systems, key=lambda system: -len(system.entries))


def rank_by_means(
    systems: Sequence[System], comparisons: Mapping[str, Comparison], loader: RunLoader
) -> Iterator[Mean]:
    @cache
    def aligned(name: str) -> AlignedRuns:
        dataset = comparisons[name].dataset
        return loader.aligned(dataset.runs, dataset.kind).with_units()

    for datasets in _datasets_to_average(systems, comparisons):
        first, entries, runs = comparisons[datasets[0]], [], {}
        for system in systems:
            if system.entries.keys() >= set(datasets):
                parts = [system.entries[name] for name in datasets]
                runs[system.name] = [
                    [aligned(name).predictions(run, first.policy) for run in part.runs]
                    for name, part in zip(datasets, parts, strict=True)
                ]
                entries.append(_mean_entry(system.name, parts, runs[system.name], first))
        board = rank(entries, runs, first.metric, first.policy, first.scoring, first.ranking)
        yield Mean(datasets, first.kind, board)


def _datasets_to_average(
    systems: Sequence[System], comparisons: Mapping[str, Comparison]
) -> list[list[str]]:
    """The sets of datasets that are scored the same way and that several systems have.

    Those that cover the most pairs of a system and a dataset come first.
    """
    scored_alike = defaultdict(set)
    for name, comparison in comparisons.items():
        scored_alike[comparison.metric_title, comparison.policy].add(name)
    of_systems = [
        frozenset(system.entries.keys() & names)
        for system in systems
        for names in scored_alike.values()
    ]
    distinct = [names for names in dict.fromkeys(of_systems) if len(names) > 1]
    distinct = distinct[:_MOST_SETS_INTERSECTED]
    candidates = {*distinct, *(a & b for a, b in combinations(distinct, 2))}
    systems_with = {
        names: sum(names <= of_system for of_system in of_systems)
        for names in candidates
        if len(names) > 1
    }
    chosen = [names for names, count in systems_with.items() if count > 1]
    chosen.sort(key=lambda names: (-len(names) * systems_with[names], sorted(names)))
    return [[name for name in comparisons if name in names] for names in chosen[:MOST_MEANS]]


def _mean_entry(name: str, parts: list[Entry], runs: SystemRuns, first: Comparison) -> Entry:
    metric = first.metric
    defined = all(part.estimate(metric).value is not None for part in parts)
    seeds_match = defined and len({len(part.scores) for part in parts}) == 1
    by_seed = (
        np.array([part.scores for part in parts], float).mean(0).tolist() if seeds_match else []
    )
    return Entry(
        name=name,
        runs=[run for part in parts for run in part.runs],
        estimates={metric: mean_estimate(runs, metric, first.scoring)} if defined else {},
        scores=by_seed,
        share_answered=min(part.share_answered for part in parts),
        share_of_items=min(part.share_of_items for part in parts),
    )


def find_runs(name: str, comparisons: Mapping[str, Comparison]) -> RunsByDataset:
    """The runs of the system with this name or, if there is none, the run with this name."""
    datasets = [comparison.dataset for comparison in comparisons.values()]
    of_system = {data.name: data.systems[name] for data in datasets if name in data.systems}
    return of_system or {data.name: [name] for data in datasets if name in data.runs}


def shared_with_reference(
    runs: RunsByDataset,
    reference: RunsByDataset,
    comparisons: Mapping[str, Comparison],
    loader: RunLoader,
) -> dict[str, SharedItems]:
    """For each of the reference's datasets, the items that it shares with the runs.

    If there is no run on that dataset, the dataset that overlaps it most is used.
    """
    parts = {}
    for name, reference_runs in reference.items():
        dataset, policy = comparisons[name].dataset, comparisons[name].policy
        candidates = [name] if name in runs else sorted(runs, key=lambda n: comparisons[n].n)
        found = [
            shared_items(
                runs[other], comparisons[other].dataset, reference_runs, dataset, loader, policy
            )
            for other in candidates
        ]
        if any(found):
            parts[name] = max(filter(None, found), key=len)
    return parts


def compare_with_reference(
    name: str,
    systems: Sequence[System],
    comparisons: Mapping[str, Comparison],
    loader: RunLoader,
    config: Config,
) -> list[Ablation]:
    """Holm's correction is applied separately for each set of datasets and each column."""
    reference, alpha = find_runs(name, comparisons), config.ranking.alpha
    reference_runs = {run for runs in reference.values() for run in runs}
    families: dict[tuple[tuple[str, ...], str | None], list[Ablation]] = defaultdict(list)
    for system in systems:
        runs = {dataset: entry.runs for dataset, entry in system.entries.items()}
        if not all(map(reference_runs.isdisjoint, runs.values())):
            continue
        parts = shared_with_reference(runs, reference, comparisons, loader)
        scopes: list[tuple[str, ...]] = [(dataset,) for dataset in parts]
        if len(parts) > 1 and len({comparisons[dataset].metric for dataset in parts}) == 1:
            scopes.append(tuple(parts))
        for scope in scopes:
            wanted, in_scope = comparisons[scope[0]].metric, [parts[dataset] for dataset in scope]
            for column, value, shared in [(None, None, in_scope), *_slices(in_scope)]:
                metric = metric_on(shared, wanted)
                pair = compare_shared(system.name, name, shared, metric, config.scoring, alpha)
                families[scope, column].append(Ablation(scope, column, value, pair))

    ablations = []
    for key in sorted(families, key=lambda key: (key[1] is not None, len(key[0]) > 1)):
        corrected = with_holm([ablation.pair for ablation in families[key]], alpha)
        for ablation, pair in zip(families[key], corrected, strict=True):
            ablations.append(replace(ablation, pair=pair))
    return ablations


def _slices(parts: list[SharedItems]) -> Iterator[tuple[str, str, list[SharedItems]]]:
    """Each column and value with its rows, pooled over the parts one seed at a time."""
    if len({(len(part.a), len(part.b), part.a[0].kind.name) for part in parts}) > 1:
        return
    pooled = SharedItems(_pool([part.a for part in parts]), _pool([part.b for part in parts]), {})
    for column in dict.fromkeys(column for part in parts for column in part.slices):
        sizes: Counter[str] = Counter()
        for groups in (part.slices[column] for part in parts if column in part.slices):
            counts = np.bincount(groups.index + 1, minlength=len(groups.values) + 1)[1:]
            sizes += Counter(dict(zip(groups.values, counts.tolist(), strict=True)))
        for value, _ in sizes.most_common(VALUES_COMPARED):
            rows = np.concatenate([_rows_with(part, column, value) for part in parts])
            yield column, value, [pooled.take(rows)]


def _pool(by_dataset: list[list[Predictions]]) -> list[Predictions]:
    """An item in two datasets stays one unit, but its answers are paired within each dataset."""
    with_distinct_items = [
        [run if run.items is None else replace(run, items=run.items + index) for run in runs]
        for index, runs in enumerate(by_dataset)
    ]
    return [Predictions.concatenate(of_seed) for of_seed in zip(*with_distinct_items, strict=True)]


def _rows_with(part: SharedItems, column: str, value: str) -> Bools:
    groups = part.slices.get(column)
    if groups is None or value not in groups.values:
        return np.zeros(len(part), np.bool_)
    rows: Bools = groups.index == groups.values.index(value)
    return rows
