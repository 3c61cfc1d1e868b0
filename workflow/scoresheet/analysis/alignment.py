"""Puts several runs' rows in one order, so that any two can be compared on what they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoresheet.model import (
    Bools,
    Codes,
    Floats,
    Groups,
    Hashes,
    Ints,
    Predictions,
    Run,
    Size,
    Task,
    common_task,
    items_recur,
)
from scoresheet.settings import Policy


@dataclass(frozen=True)
class Aligned:
    """The rows that any of the runs has, in the order of their keys."""

    runs: dict[str, Run]
    task: Task
    keys: Hashes
    items: Hashes
    truth: Codes
    units: Hashes | None
    places: dict[str, Ints]  # By run: where each of its rows stands here.
    # Where items recur, each row's item. Runs may then differ in their number of answers to one.
    recurring: Hashes | None

    def __len__(self) -> int:
        return len(self.keys)

    def predictions(self, run: str, policy: Policy) -> Predictions:
        """No policy stands in for a row that the run does not have: that stays missing."""
        own = self.runs[run].predictions.under(policy).recoded(self.task)
        return own.spread(self.places[run], self.truth, self.units, self.recurring)

    def with_units(self) -> Aligned:
        """With each unit and item named, so that its rows can join those of other datasets."""
        return replace(
            self,
            units=self.items if self.units is None else self.units,
            recurring=self.keys if self.recurring is None else self.recurring,
        )

    @cached_property
    def item_count(self) -> int:
        return int(np.count_nonzero(self.keys == self.items))

    def size(self) -> Size:
        if self.recurring is None:
            return Size(len(self))
        repeats = [np.unique_counts(run.items.items).counts for run in self.runs.values()]
        return Size(self.item_count, int(min(map(np.min, repeats))), int(max(map(np.max, repeats))))

    def has(self, run: str) -> Bools:
        present = np.zeros(len(self), np.bool_)
        present[self.places[run]] = True
        return present

    def own_places(self, run: str) -> Ints:
        """For each row here, its place in the run, or -1."""
        own = np.full(len(self), -1)
        own[self.places[run]] = np.arange(len(self.places[run]))
        return own

    def credit(self, run: str) -> Floats:
        """Of the run's own answers, with no policy."""
        credit = np.full(len(self), np.nan)
        credit[self.places[run]] = self.runs[run].predictions.credit
        return credit

    def share_of_items(self, run: str) -> float:
        """Fewer answers to each item leave a run complete."""
        return len(self.runs[run].items.distinct) / self.item_count

    def groups(self, column: str) -> Groups:
        """Each row's value in a column to slice by, from the first run that gives it one."""
        holders = [name for name, run in self.runs.items() if column in run.slices]
        values = sorted({v for name in holders for v in self.runs[name].slices[column].values})
        place, index = {value: i for i, value in enumerate(values)}, np.full(len(self), -1)
        for name in reversed(holders):
            own = self.runs[name].slices[column]
            codes, given = np.array([place[v] for v in own.values], np.int64), own.index >= 0
            index[self.places[name][given]] = codes[own.index[given]]
        return Groups(values, index)


def align(runs: Sequence[Run], task: Task | None = None) -> Aligned:
    task = task or common_task([run.predictions.task for run in runs])
    # Most runs of a dataset list its items in one order, which is then sorted once.
    orders: list[Run] = []
    order_of = {}
    for run in runs:
        same = (i for i, each in enumerate(orders) if _same_order(each, run))
        order_of[run.name] = index = next(same, len(orders))
        if index == len(orders):
            orders.append(run)
    keys, inverse = _sorted_keys([run.items.keys for run in orders])
    split = np.split(inverse, np.cumsum([len(run.predictions) for run in orders[:-1]], dtype=int))
    places = {name: split[index] for name, index in order_of.items()}

    items, truth = np.empty_like(keys), np.empty(len(keys), np.int16)
    for run in orders:
        items[places[run.name]] = run.items.items
        truth[places[run.name]] = replace(run.predictions, scores=None).recoded(task).truth
    units = None
    for run in runs:
        if (own := run.predictions.units) is not None:
            units = items.copy() if units is None else units
            clustered = own != run.items.items
            units[places[run.name][clustered]] = own[clustered]
    recurring = items if items_recur(int(np.count_nonzero(keys == items)), len(keys)) else None
    named = {run.name: run for run in runs}
    return Aligned(named, task, keys, items, truth, units, places, recurring)


def _sorted_keys(each: list[Hashes]) -> tuple[Hashes, Ints]:
    """The distinct keys in order, and where each given one stands among them."""
    if len(each) > 1:
        return np.unique(np.concatenate(each), return_inverse=True)
    # One run's keys are distinct already, which spares half of the work.
    order, places = np.argsort(each[0]), np.empty(len(each[0]), np.int64)
    places[order] = np.arange(len(order))
    return each[0][order], places


def _same_order(a: Run, b: Run) -> bool:
    ours, theirs = a.items.keys, b.items.keys
    return bool(ours[0] == theirs[0]) and np.array_equal(ours, theirs)
