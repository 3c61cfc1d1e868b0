"""Each run's answers on all of a dataset's items, from which the page has its true totals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scoresheet.analysis.alignment import Aligned
from scoresheet.model import MISSING, TYPES, Bools, Codes, Floats, Groups, Ints, Run, Task
from scoresheet.settings import Policy
from scoresheet.stats.curves import confidence
from scoresheet.stats.joint import only_right
from scoresheet.stats.keys import counted, numbered

ABSENT = -2  # The run lacks the item, or gives scores that name no class.
# A grade is told as a class is. The truth of a graded item is 0, so only the first is right.
GRADES = ("full credit", "no credit", "partial credit")

# In a tally, these stand for any class, and for any other than that.
SOME, OTHER = -3, -4

# The true class, the answer, the type (None for any) and their count.
Count = tuple[int, int, str | None, int]


@dataclass(frozen=True)
class RunAnswers:
    """An entry for each of a run's rows, in the codes of its dataset, with no policy applied."""

    run: Run
    places: Ints  # Among the dataset's rows.
    truth: Codes
    said: Codes
    types: Groups
    numbers: Floats | None  # The grade, or how sure the run was.

    @cached_property
    def errors(self) -> Bools:
        """Missing answers are among them."""
        errors: Bools = (self.said != self.truth) & (self.said != ABSENT)
        return errors

    @property
    def shape(self) -> tuple[int, int, int]:
        """A kind of row is a truth, an answer and a type. Each has so many values."""
        return (
            int(self.truth.max()) + 1,
            int(self.said.max()) + 1 - ABSENT,
            len(self.types.values) + 1,
        )

    def kinds(self, rows: Bools | slice) -> Ints:
        """Each row's kind, as one number."""
        parts = self.truth[rows], self.said[rows] - ABSENT, self.types.index[rows] + 1
        return np.asarray(np.ravel_multi_index(parts, self.shape))


def answers_of(aligned: Aligned, name: str) -> RunAnswers:
    run, places = aligned.runs[name], aligned.places[name]
    own = replace(run.predictions, scores=None).recoded(aligned.task)
    said = np.full_like(own.truth, ABSENT) if own.predicted is None else own.predicted
    if (grades := own.grades) is not None:
        said[:] = np.select([np.isnan(grades), grades == 1, grades == 0], [MISSING, 0, 1], 2)
    types = run.slices.get(TYPES) or Groups([], np.broadcast_to(-1, len(own)))
    numbers = confidence(run.predictions) if grades is None else grades
    return RunAnswers(run, places, own.truth, said, types, numbers)


def tally(answers: RunAnswers, task: Task, most: int) -> list[Count]:
    """The run's rows, counted. Kinds past the `most` commonest are told apart only roughly."""
    kinds, counts = counted(answers.kinds(slice(None)))
    order, names = np.argsort(-counts, kind="stable"), ["", *answers.types.values]
    truths, saids, types = np.unravel_index(kinds[order], answers.shape)
    found = np.column_stack([truths, saids + ABSENT, types, counts[order].astype(int)])
    tallied: Counter[tuple[int, int, str | None]] = Counter()
    for turn, (truth, said, kind, n) in enumerate(found.tolist()):
        if turn < most:
            tallied[truth, said, names[kind]] = n
        elif task.has_positive:
            tallied[truth, said, None] += n
        else:
            tallied[SOME, said if said < 0 else SOME if said == truth else OTHER, None] += n
    return [(*kind, n) for kind, n in tallied.items()]


def errors_by_interest(runs: Sequence[RunAnswers], n: int, most: int) -> Ints:
    """The `most` rows to show first, of those that some run gets wrong or misses.

    Each kind of error of each run has a share in proportion to the root of its count, which
    keeps the rare kinds. Within a kind, the errors that the run was surest of come first.
    """
    priority = np.full(n, np.inf)
    for each in runs:
        kinds, places = numbered(each.kinds(each.errors))[1], each.places[each.errors]
        counts = np.bincount(kinds)
        if each.numbers is None:
            # Keys are spread evenly, so only a kind's lowest can be shown, or need sorting.
            near = places < (2 * most * n / counts)[kinds]
            kinds, places = kinds[near], places[near]
        sure = places if each.numbers is None else -each.numbers[each.errors]
        order = np.lexsort((sure, kinds))
        kinds, places = kinds[order], places[order]
        turns = (np.arange(len(kinds)) - np.searchsorted(kinds, kinds) + 0.5) / counts[kinds] ** 0.5
        priority[places] = np.minimum(priority[places], turns)
    errors = np.flatnonzero(np.isfinite(priority))
    in_order: Ints = errors[np.argsort(priority[errors], kind="stable")]
    return in_order[:most]


def fixed_counts(aligned: Aligned, policy: Policy) -> list[list[int]]:
    """For runs a and b, at [a][b]: the rows that a gets right and b gets wrong."""
    runs = [aligned.predictions(name, policy) for name in aligned.runs]
    a, b = np.triu_indices(len(runs), 1)
    counts = np.zeros((len(runs), len(runs)), np.int64)
    counts[a, b], counts[b, a] = only_right(runs, np.column_stack([a, b])).T
    return [row.tolist() for row in counts]
