"""Compares runs on the items that they share, whichever datasets they are in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from scoresheet.analysis.alignment import align
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.analysis.overlap import Overlap, shared_keys
from scoresheet.analysis.ranking import Pair, compare_pairs, corrected
from scoresheet.analysis.slices import within_one_class
from scoresheet.model import Bools, Groups, Predictions
from scoresheet.settings import Policy, Scoring

# Of two datasets that overlap, so many of each one's best runs are compared with the other's.
RUNS_ACROSS = 15


@dataclass(frozen=True)
class Shared:
    """Two sides' predictions, one for each run, on the items that both sides have."""

    a: list[Predictions]
    b: list[Predictions]
    slices: dict[str, Groups]

    def __len__(self) -> int:
        return len(self.a[0])

    def take(self, rows: Bools) -> Shared:
        slices = {name: Groups(g.values, g.index[rows]) for name, g in self.slices.items()}
        return Shared([p.take(rows) for p in self.a], [p.take(rows) for p in self.b], slices)

    def answered(self) -> Shared:
        """Only the items that every run has a prediction for."""
        masks = [
            run.answered if run.items is None else np.isin(run.items, run.items[run.answered])
            for run in (*self.a, *self.b)
            if not run.answered.all()
        ]
        return self.take(np.logical_and.reduce(masks)) if masks else self


@dataclass(frozen=True)
class SharedPair:
    dataset_a: str
    dataset_b: str
    policy: Policy
    pair: Pair


def common_policy(a: Comparison, b: Comparison) -> Policy:
    """Two datasets' defaults may differ, and then no failure earns credit."""
    return a.policy if a.policy == b.policy else "wrong"


def share(
    a: Sequence[str],
    of_a: Comparison,
    b: Sequence[str],
    of_b: Comparison,
    library: Library,
    policy: Policy,
) -> Shared | None:
    """`a` and `b` are runs of the two datasets, which may be one. None if they share nothing."""
    runs = {name: library.run(name) for name in (*b, *a)}
    wide_a, wide_b = (max(side, key=lambda name: len(runs[name].items.distinct)) for side in (a, b))
    keys = shared_keys(runs[wide_a], runs[wide_b], of_a.dataset, of_b.dataset)
    if not len(keys):
        return None
    aligned = align(list(runs.values())).with_units()
    ours, theirs = ([aligned.predictions(run, policy) for run in side] for side in (a, b))
    columns = dict.fromkeys(column for run in runs.values() for column in run.slices)
    whole = Shared(ours, theirs, {name: aligned.groups(name) for name in columns})
    # An item's first row has the item's own hash for its key, so this takes all its rows.
    assert aligned.recurring is not None
    return whole.take(np.isin(aligned.recurring, keys))


def metric_on(parts: Sequence[Shared], wanted: str) -> str:
    """The wanted metric or, where all of a part's items are of one class, what is defined there."""
    for first in (part.a[0] for part in parts):
        if len(first) and first.truth.min() == first.truth.max():
            return within_one_class(first.task, int(first.truth[0]))
    return wanted


def contrast(
    a: str, b: str, parts: Sequence[Shared], metric: str, scoring: Scoring, alpha: float
) -> Pair:
    """One side against the other, by their means over the parts. It is not yet corrected."""
    answered = [part.answered() for part in parts]
    if not all(answered):
        return Pair(a, b, metric)
    sides = {"a": [part.a for part in answered], "b": [part.b for part in answered]}
    (pair,) = compare_pairs(sides, [("a", "b")], metric, scoring, alpha)
    return replace(pair, a=a, b=b)


def shared_pairs(
    overlaps: Sequence[Overlap], comparisons: Mapping[str, Comparison], library: Library
) -> Iterator[SharedPair]:
    """For each two datasets that overlap, the runs of one against those of the other."""
    for overlap in overlaps:
        of_a, of_b = comparisons[overlap.a], comparisons[overlap.b]
        a, b = ([e.name for e in of.run_board().entries[:RUNS_ACROSS]] for of in (of_a, of_b))
        policy = common_policy(of_a, of_b)
        if shared := share(a, of_a, b, of_b, library, policy):
            named = zip((*a, *b), (*shared.a, *shared.b), strict=True)
            metric, alpha = metric_on([shared], of_a.metric), of_a.ranking.alpha
            contenders = {name: [[each]] for name, each in named}
            tests = compare_pairs(contenders, list(product(a, b)), metric, of_a.scoring, alpha)
            for pair in corrected(tests, alpha):
                yield SharedPair(overlap.a, overlap.b, policy, pair)
