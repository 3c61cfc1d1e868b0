"""What the items of different datasets have to do with each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy import sparse  # Most datasets share no item, and never need it.

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.datasets import Dataset
from scoresheet.analysis.library import Library
from scoresheet.findings import Finding
from scoresheet.model import Hashes, Run, items_recur
from scoresheet.reading.hashes import distinct, repeated

OVERLAPS_LISTED = 30
# Of the ids that two files share, this share must agree in label and text for them to be items.
_IDS_AGREEING = 0.95


@dataclass(frozen=True)
class Overlap:
    a: str  # The smaller dataset.
    b: str
    counts: list[int]  # The shared items of each of a's classes.

    @property
    def n(self) -> int:
        return sum(self.counts)


def whole_run(comparison: Comparison, library: Library) -> Run:
    """The run with the most of the dataset's items."""
    shares = {entry.name: entry.share_of_items for entry in comparison.run_board().entries}
    cards = comparison.cards
    return library.run(max(cards, key=lambda run: (shares[run], cards[run].n)))


def shared_keys(a: Run, b: Run, of_a: Dataset, of_b: Dataset) -> Hashes:
    """The rows that two runs share, as far as that can be known."""
    keys, ours, theirs = np.intersect1d(a.items.keys, b.items.keys, True, return_indices=True)
    if of_a.name == of_b.name:
        return keys
    if of_a.task.has_positive != of_b.task.has_positive:
        return keys[:0]
    if "position" in (a.items.identity, b.items.identity):
        # One must be the other's beginning, with nothing to say that they are different things.
        start = len(keys) == min(len(a.predictions), len(b.predictions)) and of_a.n != of_b.n
        return keys if start and of_a.word == of_b.word and not of_a.task.graded else keys[:0]
    if a.items.ids is None or b.items.ids is None:
        return keys
    # Many datasets number their items from 1.
    agreeing = len(keys)
    if a.items.texts is not None and b.items.texts is not None:
        agreeing = int((a.items.texts[ours] == b.items.texts[theirs]).sum())
    elif of_a.task.graded and of_a.word != of_b.word:
        agreeing = 0
    same_ids = len(np.intersect1d(a.items.ids, b.items.ids))
    return keys if agreeing >= _IDS_AGREEING * same_ids else keys[:0]


def find_overlaps(datasets: Sequence[Dataset], wholes: Sequence[Run]) -> tuple[list[Overlap], int]:
    """The largest overlaps between two datasets, and how many more there may be."""
    keys = np.concatenate([run.items.keys for run in wholes])
    recurring = distinct(repeated(keys))
    if not len(recurring):
        return [], 0
    owner = np.repeat(np.arange(len(wholes)), [len(run.predictions) for run in wholes])
    column = np.minimum(np.searchsorted(recurring, keys), len(recurring) - 1)
    held = recurring[column] == keys

    holds = sparse.csr_array((np.ones(held.sum(), np.int64), (owner[held], column[held])))
    shared = sparse.triu(holds @ holds.T, k=1).tocoo()
    found, sizes = [], [(len(run.items.distinct), len(run.predictions)) for run in wholes]
    for index in np.lexsort((shared.col, shared.row, -shared.data))[:OVERLAPS_LISTED]:
        a, b = sorted((shared.row[index], shared.col[index]), key=sizes.__getitem__)
        both = shared_keys(wholes[a], wholes[b], datasets[a], datasets[b])
        if len(both):
            own = wholes[a].predictions
            items = wholes[a].items
            rows = np.isin(items.keys, both)
            if items_recur(len(items.distinct), len(own)):
                rows &= items.repeats == 0
            truth = own.recoded(datasets[a].task).truth[rows]
            counts = np.bincount(truth, minlength=len(datasets[a].task.classes)).tolist()
            found.append(Overlap(datasets[a].name, datasets[b].name, counts))
    return found, shared.nnz - len(found) if len(found) == OVERLAPS_LISTED else 0


def describe_overlaps(
    overlaps: Sequence[Overlap], more: int, comparisons: Sequence[Comparison]
) -> Iterator[Finding]:
    """Says what is news: not what follows from one dataset's lying within another."""
    named = {each.dataset.name: each.dataset for each in comparisons}
    items_of = {each.dataset.name: each.size.items for each in comparisons}
    hosts = defaultdict(list)
    for overlap in overlaps:
        if overlap.n == items_of[overlap.a]:
            hosts[overlap.a].append(overlap.b)
    partial = [each for each in overlaps if each.b not in hosts.get(each.a, ())]
    sizes = {frozenset((each.a, each.b)): each.n for each in partial}

    def follows(overlap: Overlap) -> bool:
        """From the overlaps of the one dataset's parts with the other."""
        return any(
            sum(sizes.get(frozenset((part, other)), 0) for part in hosts if one in hosts[part])
            >= overlap.n
            for one, other in ((overlap.a, overlap.b), (overlap.b, overlap.a))
        )

    # Two samples of one name are the likeliest to be mistaken for each other.
    news = [each for each in partial if not follows(each)]
    told = {frozenset((each.a, each.b)) for each in news}
    for each in sorted(news, key=lambda each: named[each.a].word != named[each.b].word):
        if not any(frozenset((host, each.b)) in told for host in hosts.get(each.a, ())):
            items = wording.items_by_class(each.counts, named[each.a].task)
            yield Finding("overlap", each.a, f"{each.a} and {each.b} share {items}.")
    for part, wholes in hosts.items():
        text = f"All {items_of[part]:,} items of {part} are in {wording.series(wholes)} too."
        yield Finding("overlap", part, text)
    if more:
        yield Finding("overlap", "", f"{more:,} more pairs of datasets share items.")


def conflicting_labels(datasets: Sequence[Dataset], wholes: Sequence[Run]) -> Iterator[Finding]:
    """Texts with one label here and another there, in one dataset or in two with one task."""
    by_task = defaultdict(list)
    for dataset, run in zip(datasets, wholes, strict=True):
        if run.items.texts is not None and not dataset.task.graded:
            by_task[run.predictions.task.classes].append((dataset.name, run, run.items.texts))
    for classes, members in by_task.items():
        names, runs, all_texts = zip(*members, strict=True)
        texts = np.concatenate(all_texts)
        again = np.flatnonzero(np.isin(texts, repeated(texts[texts != 0])))
        truth = np.concatenate([run.predictions.truth for run in runs])[again]
        owner = np.repeat(np.arange(len(runs)), list(map(len, all_texts)))[again]
        rows = np.concatenate([run.items.rows for run in runs])[again]
        # Each text's first row of each label, beside the one of the next label.
        order = np.lexsort((-truth, texts[again]))
        same_text = np.diff(texts[again][order], prepend=np.uint64(0)) == 0
        starts = np.flatnonzero(~same_text | (np.diff(truth[order], prepend=-1) != 0))
        clashing = same_text[starts[1:]]
        ours, theirs = order[starts[:-1][clashing]], order[starts[1:][clashing]]
        _, first, counts = np.unique(
            owner[ours] * len(runs) + owner[theirs], return_index=True, return_counts=True
        )
        for a, b, count in zip(ours[first], theirs[first], counts, strict=True):
            one, other = names[owner[a]], names[owner[b]]
            where = f"within {one}" if one == other else f"in {one} and {other}"
            yield Finding(
                "conflicting_labels",
                one,
                f"Texts with different labels {where}: {count:,}. One is {classes[truth[a]]} in "
                f"row {rows[a]} of {runs[owner[a]].name}, and {classes[truth[b]]} in row "
                f"{rows[b]} of {runs[owner[b]].name}.",
            )
