"""What a run is, whichever file it came from: its predictions, its items, and where they stood."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoresheet.arrow import rows_at
from scoresheet.findings import Finding
from scoresheet.settings import Policy

Bools = NDArray[np.bool_]
Codes = NDArray[np.int16]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]

Identity = Literal["id", "text", "position"]

MISSING = -1
# The codes of the two classes, where one of them is positive.
NEGATIVE, POSITIVE = 0, 1
# The key of the positive items' types among a run's slices. No column to slice by can have it.
TYPES = ""


@dataclass(frozen=True)
class Task:
    """What a run predicts. A class's code is its place in `classes`."""

    classes: tuple[str, ...] = ()  # None at all, where answers are graded.
    has_positive: bool = False  # If so, the classes are the negative one and the positive one.
    default_policy: Policy = "wrong"

    @property
    def graded(self) -> bool:
        return not self.classes

    @property
    def positive(self) -> str | None:
        return self.classes[POSITIVE] if self.has_positive else None

    @property
    def policies(self) -> tuple[Policy, ...]:
        """What a missing prediction can count as."""
        return ("negative", "positive", "wrong", "drop") if self.has_positive else ("wrong", "drop")

    @property
    def no_class(self) -> int:
        """The code of a wrong answer that names no class, and so lowers no class's precision."""
        return len(self.classes)


@dataclass(frozen=True)
class Predictions:
    """A run's answers, with an entry for each row. `MISSING` or NaN stands where there is none.

    The statistics leave out what is missing, so a policy is applied first, by `under`.
    """

    task: Task
    truth: Codes  # All 0, where answers are graded.
    predicted: Codes | None = None
    # The positive class's score or, where there is none, a column for each class.
    scores: Floats | None = None
    probabilistic: bool = False  # Otherwise the scores only order the items, as logits do.
    grades: Floats | None = None  # From 0 to 1.
    # Rows with one value are sampled together. With none, each row is a unit of its own.
    units: Hashes | None = None
    # Rows with one value are answers to one item. It is set only where runs are to be compared.
    items: Hashes | None = None

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def answered(self) -> Bools:
        if self.predicted is not None:
            answered: Bools = self.predicted != MISSING
            return answered
        numbers = self.scores if self.grades is None else self.grades
        assert numbers is not None
        return ~blank(numbers)

    @property
    def missing_scores(self) -> int:
        return 0 if self.scores is None else int(np.count_nonzero(blank(self.scores)))

    @property
    def complete(self) -> bool:
        """Whether every policy gives the same predictions."""
        return bool(self.answered.all()) and not self.missing_scores

    @property
    def credit(self) -> Floats:
        """1 for a right answer, 0 for a wrong one, or the grade. NaN where there is no answer."""
        if self.predicted is not None:
            return np.where(self.answered, self.predicted == self.truth, np.nan)
        return np.full(len(self), np.nan) if self.grades is None else self.grades

    def under(self, policy: Policy) -> Predictions:
        """With what the policy puts in place of a missing answer. Only `drop` leaves any."""
        if policy == "drop" or self.complete:
            return self
        if not self.task.has_positive:
            stand_in = np.full_like(self.truth, self.task.no_class)
        elif policy == "wrong":
            stand_in = 1 - self.truth
        else:
            stand_in = np.full_like(self.truth, policy == "positive")
        changes: dict[str, Any] = {}
        if self.predicted is not None:
            changes["predicted"] = np.where(self.answered, self.predicted, stand_in)
        if self.grades is not None:
            changes["grades"] = np.nan_to_num(self.grades)
        if self.scores is not None:
            changes["scores"] = self._scores_with(self.scores, stand_in)
        return replace(self, **changes)

    def take(self, rows: Ints | Bools) -> Predictions:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def spread(
        self, places: Ints, truth: Codes, units: Hashes | None, items: Hashes | None
    ) -> Predictions:
        """These rows at the given places among more, of which the rest are missing."""
        changes: dict[str, Any] = {"truth": truth, "units": units, "items": items}
        for name, array in self._arrays().items():
            if name not in changes:
                gap = MISSING if name == "predicted" else np.nan
                changes[name] = np.full((len(truth), *array.shape[1:]), gap, array.dtype)
                changes[name][places] = array
        return replace(self, **changes)

    def recoded(self, task: Task) -> Predictions:
        """In the codes of a task that has all of these classes, and perhaps more."""
        if task.has_positive or task.classes == self.task.classes:
            return replace(self, task=task)
        place = {name: code for code, name in enumerate(task.classes)}
        own = [place[name] for name in self.task.classes]
        codes = np.array([*own, task.no_class, MISSING], np.int16)
        changes: dict[str, Any] = {"task": task, "truth": codes[self.truth]}
        if self.predicted is not None:
            changes["predicted"] = codes[self.predicted]
        if self.scores is not None:
            scores = np.full((len(self), len(place)), 0.0 if self.probabilistic else -np.inf)
            scores[:, own] = self.scores
            scores[blank(self.scores)] = np.nan
            changes["scores"] = scores
        return replace(self, **changes)

    @classmethod
    def joined(cls, parts: Sequence[Predictions]) -> Predictions:
        """The rows of all parts, with what every one of them has."""
        task = common_task([part.task for part in parts])
        arrays = [part.recoded(task)._arrays() for part in parts]
        shared: dict[str, Any] = {
            name: np.concatenate([each[name] for each in arrays])
            for name in arrays[0]
            if all(name in each for each in arrays)
        }
        return cls(task, probabilistic=all(part.probabilistic for part in parts), **shared)

    def _arrays(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def _scores_with(self, scores: Floats, stand_in: Codes) -> Floats:
        """A missing score is as sure of the stand-in as a score can be."""
        low, high = (0.0, 1.0) if self.probabilistic else (-np.inf, np.inf)
        lacking = blank(scores)
        if scores.ndim == 1:
            return np.where(lacking, np.where(stand_in == POSITIVE, high, low), scores)
        filled = scores.copy()
        filled[lacking] = high / max(scores.shape[1] - 1, 1)
        filled[lacking, self.truth[lacking]] = low
        return filled


def common_task(tasks: Sequence[Task]) -> Task:
    """A task in whose codes all of these can be put. They are of one kind."""
    first = tasks[0]
    policies = {task.default_policy for task in tasks}
    policy = first.default_policy if len(policies) == 1 else "wrong"
    if first.has_positive:
        return replace(first, default_policy=policy)
    return Task(tuple(dict.fromkeys(name for task in tasks for name in task.classes)))


def blank(numbers: Floats) -> Bools:
    """The rows that have none. A row's scores are all there or all NaN."""
    return np.isnan(numbers if numbers.ndim == 1 else numbers[:, 0])


def items_recur(items: int, rows: int) -> bool:
    """Whether items are answered several times over, as with samples or repeated cross-validation.

    Many datasets hold a few texts twice by accident. Those rows are counted and paired one by one.
    """
    return items < 0.9 * rows


@dataclass(frozen=True)
class Size:
    """A dataset's number of items, and the fewest and most rows that a run has for one of them."""

    items: int
    fewest_repeats: int = 1
    most_repeats: int = 1


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. An undefined value is None, and so is an interval withheld."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Items:
    """Which item each row is. The hashes are well mixed, and the same in every file."""

    identity: Identity
    items: Hashes  # Of the id, text or position, and the truth. An item's repeats share it.
    keys: Hashes  # Distinct: the item's hash for its first row, and another for each repeat.
    texts: Hashes | None  # 0 for an empty text.
    rows: Ints  # As a spreadsheet numbers them.
    ids: Hashes | None = None  # Of the id alone, where that is the identity.
    repeats: Ints | None = None  # Which of its item's rows each is, from 0. None if all are 0.

    @property
    def distinct(self) -> Hashes:
        """Each item's hash, once."""
        return self.items if self.repeats is None else self.items[self.repeats == 0]


@dataclass(frozen=True)
class Groups:
    """The value of one column for each row: an index into `values`, or -1 for none."""

    values: list[str]
    index: Ints


@dataclass(frozen=True)
class Cells:
    """The file's own cells, as text, for the rows that somebody may want to look at.

    Those are the rows without full credit, and the `SAMPLED` rows of the lowest keys, which are
    a fair sample and the same in every run on these items.
    """

    SAMPLED = 10_000

    table: pa.Table
    places: Ints  # For each row of the table, its place in the predictions. They ascend.
    text_column: int | None

    def holds(self, places: Ints) -> Bools:
        return np.isin(places, self.places)

    def of(self, places: Ints) -> pa.Table:
        """The cells at these places, all of which it must hold."""
        return rows_at(self.table, np.searchsorted(self.places, places))

    def texts(self, places: Ints) -> list[str]:
        if self.text_column is None:
            return [""] * len(places)
        texts: list[str] = self.of(places).column(self.text_column).to_pylist()
        return texts


@dataclass(frozen=True)
class Origin:
    """What a file's path or columns declare of a run. The rest is read from its name."""

    system: str | None = None
    dataset: str | None = None
    seed: str | None = None
    fold: str | None = None


@dataclass(frozen=True)
class Source:
    """Where a run came from, and how it was read. It is part of metrics.json."""

    file: str | None = None
    sha256: str | None = None
    columns: dict[str, str | list[str] | None] = field(default_factory=dict)  # By role.
    # By column and then by meaning: {"label": {"positive": [0], ...}, "result": {...}}.
    values: dict[str, dict[str, list[str | int | float | bool]]] = field(default_factory=dict)
    unrecognised: dict[str, int] = field(default_factory=dict)  # Short answers only.
    notes: list[str] = field(default_factory=list)
    threshold: float | None = None  # Where it turned scores into predictions.


@dataclass(frozen=True)
class Run:
    """One classifier's predictions on a set of items, in the order of its file."""

    name: str
    origin: Origin
    source: Source
    predictions: Predictions
    items: Items
    slices: dict[str, Groups]
    cells: Cells
    findings: list[Finding]  # What reading it brought to light.
