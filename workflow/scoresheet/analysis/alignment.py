"""Puts the rows of several runs in one order, so that any two can be compared row by row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoresheet.core.config import Policy
from scoresheet.core.kind import Kind, common_kind
from scoresheet.core.model import (
    Codes,
    DatasetSize,
    Groups,
    Hashes,
    Ints,
    Predictions,
    Run,
    items_recur,
)


@dataclass(frozen=True)
class AlignedRuns:
    """Every row that any of the runs has, sorted by key."""

    runs: dict[str, Run]
    kind: Kind
    keys: Hashes
    items: Hashes
    truth: Codes
    units: Hashes | None
    positions: dict[str, Ints]  # For each run, the position here of each of its rows.
    # Each row's item, if items recur. Runs may then differ in how often they answer an item.
    recurring_items: Hashes | None

    def __len__(self) -> int:
        return len(self.keys)

    def predictions(self, run: str, policy: Policy) -> Predictions:
        """The policy fills in the run's missing answers, but not the rows that it does not have."""
        own = self.kind.recode(self.runs[run].predictions.with_policy(policy))
        return own.scattered(self.positions[run], self.truth, self.units, self.recurring_items)

    def with_units(self) -> AlignedRuns:
        """Gives every row a unit and an item, which a test over several datasets needs."""
        return replace(
            self,
            units=self.items if self.units is None else self.units,
            recurring_items=self.keys if self.recurring_items is None else self.recurring_items,
        )

    @cached_property
    def distinct_items(self) -> int:
        return int(np.count_nonzero(self.keys == self.items))

    def size(self) -> DatasetSize:
        if self.recurring_items is None:
            return DatasetSize(len(self))
        repeats = [np.unique_counts(run.items.items).counts for run in self.runs.values()]
        fewest, most = min(map(np.min, repeats)), max(map(np.max, repeats))
        return DatasetSize(self.distinct_items, int(fewest), int(most))

    def items_in(self, run: str) -> int:
        """How many of the items that `size` counts this run has."""
        return int(self.runs[run].items.counted_rows(recur=self.recurring_items is not None).sum())

    def share_of_items(self, run: str) -> float:
        """A run that has every item is complete, even if others repeat the items more often."""
        return len(self.runs[run].items.distinct) / self.distinct_items

    def positions_in(self, run: str) -> Ints:
        """For each row here, its position in the run, or -1 if the run does not have it."""
        positions = np.full(len(self), -1)
        positions[self.positions[run]] = np.arange(len(self.positions[run]))
        return positions

    def groups(self, column: str) -> Groups:
        """Each row's value in a column to slice by, from the first run that gives it one."""
        by_run = {
            name: run.slices[column] for name, run in self.runs.items() if column in run.slices
        }
        values = sorted({value for groups in by_run.values() for value in groups.values})
        index_of, index = {value: i for i, value in enumerate(values)}, np.full(len(self), -1)
        for name, groups in reversed(by_run.items()):
            new_index = np.array([index_of[value] for value in groups.values], np.int64)
            has_value = groups.index >= 0
            index[self.positions[name][has_value]] = new_index[groups.index[has_value]]
        return Groups(values, index)


def align(runs: Sequence[Run], kind: Kind | None = None) -> AlignedRuns:
    kind = kind or common_kind([run.predictions.kind for run in runs])
    # Most runs of a dataset list the items in the same order, which then needs sorting only once.
    orders: list[Run] = []  # One run for each distinct order.
    order_of = {}
    for run in runs:
        matching = (index for index, other in enumerate(orders) if _same_order(other, run))
        order_of[run.name] = next(matching, len(orders))
        if order_of[run.name] == len(orders):
            orders.append(run)
    keys, all_positions = _sort_keys([run.items.keys for run in orders])
    ends = np.cumsum([len(run.predictions) for run in orders[:-1]], dtype=int)
    by_order = np.split(all_positions, ends)
    positions = {name: by_order[index] for name, index in order_of.items()}

    items, truth = np.empty_like(keys), np.empty(len(keys), np.int16)
    for run in orders:
        items[positions[run.name]] = run.items.items
        truth[positions[run.name]] = kind.recode(replace(run.predictions, scores=None)).truth
    units = None
    for run in runs:
        if (own_units := run.predictions.units) is not None:
            units = items.copy() if units is None else units
            in_cluster = own_units != run.items.items
            units[positions[run.name][in_cluster]] = own_units[in_cluster]
    recur = items_recur(int(np.count_nonzero(keys == items)), len(keys))
    by_name = {run.name: run for run in runs}
    return AlignedRuns(
        by_name, kind, keys, items, truth, units, positions, items if recur else None
    )


def _sort_keys(of_runs: list[Hashes]) -> tuple[Hashes, Ints]:
    """The distinct keys in order, and the position of each given key among them."""
    if len(of_runs) > 1:
        return np.unique(np.concatenate(of_runs), return_inverse=True)
    # The keys of one run are already distinct, which saves half of the work.
    (keys,) = of_runs
    order, positions = np.argsort(keys), np.empty(len(keys), np.int64)
    positions[order] = np.arange(len(keys))
    return keys[order], positions


def _same_order(a: Run, b: Run) -> bool:
    return bool(a.items.keys[0] == b.items.keys[0]) and np.array_equal(a.items.keys, b.items.keys)
