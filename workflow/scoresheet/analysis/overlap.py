"""Finds the items that different datasets share, and compares runs on those items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
lazy from scipy import sparse  # Most datasets share no items, and then it is never loaded.

from scoresheet.analysis.alignment import align
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.grouping import Dataset
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.ranking import Pair, compare_pairs, with_holm
from scoresheet.core import wording
from scoresheet.core.config import Policy, Scoring
from scoresheet.core.findings import Finding
from scoresheet.core.model import Bools, Groups, Hashes, Predictions, Run
from scoresheet.reading.hashes import distinct, repeated

OVERLAPS_LISTED = 30
# If two datasets overlap, this many of the best runs of each are compared with those of the other.
RUNS_COMPARED = 15
# Two files' ids name the same items only if this share of the common ids agree in label and text.
_IDS_AGREEING = 0.95


@dataclass(frozen=True)
class Overlap:
    a: str  # The smaller dataset.
    b: str
    counts: list[int]  # The shared items in each of a's true classes.

    @property
    def n(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class SharedItems:
    """The predictions of two sets of runs, on the items that both sets have."""

    a: list[Predictions]
    b: list[Predictions]
    slices: dict[str, Groups]

    def __len__(self) -> int:
        return len(self.a[0])

    def take(self, rows: Bools) -> SharedItems:
        return SharedItems(
            [run.take(rows) for run in self.a],
            [run.take(rows) for run in self.b],
            {
                name: Groups(groups.values, groups.index[rows])
                for name, groups in self.slices.items()
            },
        )

    def answered_by_all(self) -> SharedItems:
        masks = [
            run.answered if run.items is None else np.isin(run.items, run.items[run.answered])
            for run in (*self.a, *self.b)
            if not run.answered.all()
        ]
        return self.take(np.logical_and.reduce(masks)) if masks else self


@dataclass(frozen=True)
class SharedPair:
    """A test between runs of two different datasets."""

    dataset_a: str
    dataset_b: str
    policy: Policy
    pair: Pair


def fullest_run(comparison: Comparison, loader: RunLoader) -> Run:
    """The run with the most of the dataset's items. It stands for the dataset here."""
    shares = {entry.name: entry.share_of_items for entry in comparison.run_board().entries}
    cards = comparison.cards
    return loader.run(max(cards, key=lambda run: (shares[run], cards[run].n)))


def _shared_keys(a: Run, b: Run, dataset_a: Dataset, dataset_b: Dataset) -> Hashes:
    """The keys of the rows that two runs share. It is empty if equal keys may be a coincidence."""
    keys, in_a, in_b = np.intersect1d(a.items.keys, b.items.keys, True, return_indices=True)
    if dataset_a.name == dataset_b.name:
        return keys
    if dataset_a.kind.name != dataset_b.kind.name:
        return keys[:0]
    # A key includes the true class. Without one, equal ids or positions are no evidence at all.
    has_labels, same_word = bool(dataset_a.kind.classes), dataset_a.word == dataset_b.word
    if "position" in (a.items.identity, b.items.identity):
        shorter = min(len(a.predictions), len(b.predictions))
        one_starts_the_other = len(keys) == shorter and dataset_a.n != dataset_b.n
        return keys if one_starts_the_other and same_word and has_labels else keys[:0]
    if a.items.ids is None or b.items.ids is None:
        return keys
    # Many unrelated datasets number their items from 1, so equal ids are not enough.
    if a.items.texts is not None and b.items.texts is not None:
        agreeing = int((a.items.texts[in_a] == b.items.texts[in_b]).sum())
    else:
        agreeing = len(keys) if has_labels or same_word else 0
    common_ids = len(np.intersect1d(a.items.ids, b.items.ids))
    return keys if agreeing >= _IDS_AGREEING * common_ids else keys[:0]


def find_overlaps(datasets: Sequence[Dataset], runs: Sequence[Run]) -> tuple[list[Overlap], int]:
    """The largest overlaps, and how many more there may be. `runs` has each `fullest_run`."""
    if len(runs) < 2:
        return [], 0
    keys = np.concatenate([run.items.keys for run in runs])
    shared_keys = distinct(repeated(keys))
    if not len(shared_keys):
        return [], 0
    dataset = np.repeat(np.arange(len(runs)), [len(run.predictions) for run in runs])
    column = np.minimum(np.searchsorted(shared_keys, keys), len(shared_keys) - 1)
    is_shared = shared_keys[column] == keys

    ones = np.ones(is_shared.sum(), np.int64)
    has_key = sparse.csr_array((ones, (dataset[is_shared], column[is_shared])))
    counts = sparse.triu(has_key @ has_key.T, k=1).tocoo()
    overlaps, sizes = [], [(len(run.items.distinct), len(run.predictions)) for run in runs]
    for index in np.lexsort((counts.col, counts.row, -counts.data))[:OVERLAPS_LISTED]:
        a, b = sorted((counts.row[index], counts.col[index]), key=sizes.__getitem__)
        in_both = _shared_keys(runs[a], runs[b], datasets[a], datasets[b])
        if len(in_both):
            kind, items = datasets[a].kind, runs[a].items
            rows = np.isin(items.keys, in_both) & items.counted_rows()
            truth = kind.recode(runs[a].predictions).truth[rows]
            by_class = np.bincount(truth, minlength=kind.class_count).tolist()
            overlaps.append(Overlap(datasets[a].name, datasets[b].name, by_class))
    return overlaps, counts.nnz - len(overlaps) if len(overlaps) == OVERLAPS_LISTED else 0


def describe_overlaps(
    overlaps: Sequence[Overlap], unlisted: int, comparisons: Mapping[str, Comparison]
) -> Iterator[Finding]:
    """Leaves out the overlaps that follow from one dataset being contained in another."""
    containers = defaultdict(list)
    for overlap in overlaps:
        if overlap.n == comparisons[overlap.a].size.items:
            containers[overlap.a].append(overlap.b)
    partial = [overlap for overlap in overlaps if overlap.b not in containers.get(overlap.a, ())]
    size_of = {frozenset((overlap.a, overlap.b)): overlap.n for overlap in partial}

    def shared_through_subsets(dataset: str, other: str) -> int:
        subsets = [subset for subset in containers if dataset in containers[subset]]
        return sum(size_of.get(frozenset((subset, other)), 0) for subset in subsets)

    def have_different_words(overlap: Overlap) -> bool:
        return comparisons[overlap.a].dataset.word != comparisons[overlap.b].dataset.word

    informative = [
        overlap
        for overlap in partial
        if shared_through_subsets(overlap.a, overlap.b) < overlap.n
        and shared_through_subsets(overlap.b, overlap.a) < overlap.n
    ]
    reported = {frozenset((overlap.a, overlap.b)) for overlap in informative}
    # Datasets with the same name come first, as they are the likeliest to be confused.
    for overlap in sorted(informative, key=have_different_words):
        a, b = overlap.a, overlap.b
        if not any(frozenset((container, b)) in reported for container in containers.get(a, ())):
            items = comparisons[a].kind.describe_items(overlap.counts)
            yield Finding("overlap", a, f"{a} and {b} share {items}.")
    for subset, names in containers.items():
        items = f"{comparisons[subset].size.items:,} items"
        yield Finding(
            "overlap", subset, f"All {items} of {subset} are in {wording.series(names)} too."
        )
    if unlisted:
        yield Finding("overlap", "", f"{unlisted:,} more pairs of datasets share items.")


def conflicting_labels(datasets: Sequence[Dataset], runs: Sequence[Run]) -> Iterator[Finding]:
    """Finds texts with two different labels, in one dataset or in two with the same classes."""
    by_classes = defaultdict(list)
    for dataset, run in zip(datasets, runs, strict=True):
        if run.items.texts is not None and dataset.kind.class_count > 1:
            by_classes[run.predictions.kind.classes].append((dataset.name, run, run.items.texts))
    for classes, members in by_classes.items():
        names, runs, texts_by_run = zip(*members, strict=True)
        texts = np.concatenate(texts_by_run)
        recurring = np.flatnonzero(np.isin(texts, repeated(texts[texts != 0])))
        texts = texts[recurring]
        truth = np.concatenate([run.predictions.truth for run in runs])[recurring]
        owner = np.repeat(np.arange(len(runs)), list(map(len, texts_by_run)))[recurring]
        rows = np.concatenate([run.items.rows for run in runs])[recurring]
        # Sort by text and label. A conflict is then a change of label within one text.
        order = np.lexsort((-truth, texts))
        same_text = np.diff(texts[order], prepend=np.uint64(0)) == 0
        starts = np.flatnonzero(~same_text | (np.diff(truth[order], prepend=-1) != 0))
        conflicts = same_text[starts[1:]]
        first, second = order[starts[:-1][conflicts]], order[starts[1:][conflicts]]
        _, examples, counts = np.unique(
            owner[first] * len(runs) + owner[second], return_index=True, return_counts=True
        )
        for a, b, count in zip(first[examples], second[examples], counts, strict=True):
            one, other = names[owner[a]], names[owner[b]]
            where = f"within {one}" if one == other else f"in {one} and {other}"
            yield Finding(
                "conflicting_labels",
                one,
                f"Texts with different labels {where}: {count:,}. One is {classes[truth[a]]} in "
                f"row {rows[a]} of {runs[owner[a]].name}, and {classes[truth[b]]} in row "
                f"{rows[b]} of {runs[owner[b]].name}.",
            )


def common_policy(a: Comparison, b: Comparison) -> Policy:
    """If two datasets' default policies differ, no missing answer earns credit."""
    return a.policy if a.policy == b.policy else "wrong"


def shared_items(
    runs_a: Sequence[str],
    dataset_a: Dataset,
    runs_b: Sequence[str],
    dataset_b: Dataset,
    loader: RunLoader,
    policy: Policy,
) -> SharedItems | None:
    """None if the runs share no item. The two datasets may be the same one."""
    runs = {name: loader.run(name) for name in (*runs_b, *runs_a)}

    def fullest(names: Sequence[str]) -> Run:
        return max((runs[name] for name in names), key=lambda run: len(run.items.distinct))

    keys = _shared_keys(fullest(runs_a), fullest(runs_b), dataset_a, dataset_b)
    if not len(keys):
        return None
    aligned = align(list(runs.values())).with_units()
    columns = dict.fromkeys(column for run in runs.values() for column in run.slices)
    on_all_items = SharedItems(
        [aligned.predictions(run, policy) for run in runs_a],
        [aligned.predictions(run, policy) for run in runs_b],
        {column: aligned.groups(column) for column in columns},
    )
    # The key of an item's first row is the item's own hash, so this takes all the item's rows.
    assert aligned.recurring_items is not None
    return on_all_items.take(np.isin(aligned.recurring_items, keys))


def metric_on(parts: Sequence[SharedItems], wanted: str) -> str:
    """The wanted metric, unless a part has only one true class, where another must be used."""
    for part in parts:
        truth = part.a[0].truth
        if len(truth) and truth.min() == truth.max():
            return part.a[0].kind.metric_within_class(int(truth[0]))
    return wanted


def compare_shared(
    a: str, b: str, parts: Sequence[SharedItems], metric: str, scoring: Scoring, alpha: float
) -> Pair:
    """Tests the two sides' means over the parts against each other, with no correction."""
    answered = [part.answered_by_all() for part in parts]
    if not all(answered):
        return Pair(a, b, metric)
    systems = {"a": [part.a for part in answered], "b": [part.b for part in answered]}
    (pair,) = compare_pairs(systems, [("a", "b")], metric, scoring, alpha)
    return replace(pair, a=a, b=b)


def shared_pairs(
    overlaps: Sequence[Overlap], comparisons: Mapping[str, Comparison], loader: RunLoader
) -> Iterator[SharedPair]:
    """For each two datasets that overlap, tests the runs of one against those of the other."""
    for overlap in overlaps:
        a, b = comparisons[overlap.a], comparisons[overlap.b]
        runs_a = [entry.name for entry in a.run_board().entries[:RUNS_COMPARED]]
        runs_b = [entry.name for entry in b.run_board().entries[:RUNS_COMPARED]]
        policy = common_policy(a, b)
        if shared := shared_items(runs_a, a.dataset, runs_b, b.dataset, loader, policy):
            named = zip((*runs_a, *runs_b), (*shared.a, *shared.b), strict=True)
            systems = {name: [[predictions]] for name, predictions in named}
            metric, alpha = metric_on([shared], a.metric), a.ranking.alpha
            tests = compare_pairs(systems, list(product(runs_a, runs_b)), metric, a.scoring, alpha)
            for pair in with_holm(tests, alpha):
                yield SharedPair(overlap.a, overlap.b, policy, pair)
