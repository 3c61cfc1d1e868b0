"""An ablation: each other system's difference from the one that config names."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.analysis.ranking import Pair, corrected
from scoresheet.analysis.shared import Shared, contrast, metric_on, share
from scoresheet.analysis.systems import gather_systems
from scoresheet.model import Bools, Predictions
from scoresheet.settings import Config

VALUES_COMPARED = 100  # The commonest of each column to slice by.


@dataclass(frozen=True)
class Ablation:
    """A system against the reference, on the items that they share. The system is the pair's a."""

    datasets: tuple[str, ...]  # The reference's. Over several, a mean; within a slice, pooled.
    column: str | None  # None for all the items.
    value: str | None
    pair: Pair


# A system's runs, or one run, by dataset.
Runs = dict[str, list[str]]


def find_runs(name: str, comparisons: Sequence[Comparison]) -> Runs:
    """A system's runs or, if no system has the name, that one run."""
    datasets = [each.dataset for each in comparisons]
    as_system = {each.name: each.systems[name] for each in datasets if name in each.systems}
    return as_system or {each.name: [name] for each in datasets if name in each.runs}


def shared_with(
    ours: Runs, reference: Runs, named: Mapping[str, Comparison], library: Library
) -> dict[str, Shared]:
    """For each of the reference's datasets: our runs on it, or else on the one most like it."""
    parts = {}
    for home, theirs in reference.items():
        places = [home] if home in ours else sorted(ours, key=lambda place: named[place].n)
        policy = named[home].policy
        found = (share(ours[at], named[at], theirs, named[home], library, policy) for at in places)
        if shared := [each for each in found if each]:
            parts[home] = max(shared, key=len)
    return parts


def ablate(
    name: str, comparisons: Sequence[Comparison], library: Library, config: Config
) -> list[Ablation]:
    named, reference = {c.dataset.name: c for c in comparisons}, find_runs(name, comparisons)
    own = {run for runs in reference.values() for run in runs}
    others = {
        system.name: {dataset: entry.runs for dataset, entry in system.entries.items()}
        for system in gather_systems(comparisons)
        if own.isdisjoint(run for entry in system.entries.values() for run in entry.runs)
    }
    families: dict[tuple[object, ...], list[Ablation]] = defaultdict(list)
    for system, runs in others.items():
        parts = shared_with(runs, reference, named, library)
        scopes: list[tuple[str, ...]] = [(home,) for home in parts]
        if len(parts) > 1 and len({named[home].metric for home in parts}) == 1:
            scopes.append(tuple(parts))
        for scope in scopes:
            wanted, chosen = named[scope[0]].metric, [parts[home] for home in scope]
            for column, value, compared in [(None, None, chosen), *_slices(chosen)]:
                metric, alpha = metric_on(compared, wanted), config.ranking.alpha
                pair = contrast(system, name, compared, metric, config.scoring, alpha)
                families[column is not None, len(scope) > 1, scope, column].append(
                    Ablation(scope, column, value, pair)
                )
    return [
        replace(each, pair=pair)
        for _, family in sorted(families.items(), key=lambda entry: entry[0][:2])
        for each, pair in zip(
            family, corrected([each.pair for each in family], config.ranking.alpha), strict=True
        )
    ]


def _slices(parts: list[Shared]) -> Iterator[tuple[str, str, list[Shared]]]:
    """Each value's rows, pooled over the parts seed by seed."""
    if len({(len(part.a), len(part.b), part.a[0].task.has_positive) for part in parts}) > 1:
        return
    whole = Shared(_pooled([part.a for part in parts]), _pooled([part.b for part in parts]), {})
    for column in dict.fromkeys(column for part in parts for column in part.slices):
        sizes: Counter[str] = Counter()
        for groups in (part.slices[column] for part in parts if column in part.slices):
            counts = np.bincount(groups.index + 1, minlength=len(groups.values) + 1)[1:]
            sizes += Counter(dict(zip(groups.values, counts.tolist(), strict=True)))
        for value, _ in sizes.most_common(VALUES_COMPARED):
            rows = np.concatenate([_rows_of(part, column, value) for part in parts])
            yield column, value, [whole.take(rows)]


def _pooled(parts: list[list[Predictions]]) -> list[Predictions]:
    """An item in two datasets is one unit, but its answers are paired within each dataset."""
    apart = [
        [run if run.items is None else replace(run, items=run.items + index) for run in runs]
        for index, runs in enumerate(parts)
    ]
    return [Predictions.joined(seed) for seed in zip(*apart, strict=True)]


def _rows_of(part: Shared, column: str, value: str) -> Bools:
    groups = part.slices.get(column)
    if groups is None or value not in groups.values:
        return np.zeros(len(part), np.bool_)
    rows: Bools = groups.index == groups.values.index(value)
    return rows
