"""A run, whichever file it came from: its predictions, its items, and its source."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from scoresheet.core.arrow import rows_at
from scoresheet.core.config import Policy
from scoresheet.core.findings import Finding
from scoresheet.core.kind import Kind, common_kind

Bools = NDArray[np.bool_]
Codes = NDArray[np.int16]
Floats = NDArray[np.float64]
Hashes = NDArray[np.uint64]
Ints = NDArray[np.int64]

# What identifies an item across files.
Identity = Literal["id", "text", "position"]
# The fields of `Predictions` that hold answers. Each metric reads one of them.
Field = Literal["predicted", "scores", "grades"]
# One cell of a confusion matrix: the true class's code, the predicted code, and the count.
ConfusionCell = tuple[int, int, int]

# The predicted code of a row that has no answer.
MISSING = -1
# The codes of the two classes, where one of them is positive.
NEGATIVE, POSITIVE = 0, 1
# The key in `Run.slices` for the types of the positive items. It cannot be a column's name.
TYPES = ""


@dataclass(frozen=True)
class Predictions:
    """A run's answers, with one entry for each row. A missing answer is `MISSING` or NaN.

    The statistics skip missing answers, so call `with_policy` first to have them counted.
    """

    kind: Kind
    truth: Codes  # Indexes into `kind.classes`. All 0 if the kind has no classes.
    predicted: Codes | None = None
    scores: Floats | None = None  # One score for the positive class, or a column for each class.
    probabilistic: bool = False  # False if the scores only rank the items, as logits do.
    grades: Floats | None = None  # From 0 to 1.
    # Rows with the same unit are resampled together. If this is None, each row is its own unit.
    units: Hashes | None = None
    # Rows with the same value are answers to the same item. Only comparisons need this.
    items: Hashes | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def has(self, field: Field) -> Bools:
        """Which rows have a value in this field."""
        values: Floats = getattr(self, field)
        if field == "predicted":
            return np.not_equal(values, MISSING)
        # A row's scores are either all present or all NaN.
        return ~np.isnan(values if values.ndim == 1 else values[:, 0])

    @property
    def answered(self) -> Bools:
        return self.kind.answered(self)

    @property
    def credit(self) -> Floats:
        """For each row: 1 if it is correct, 0 if it is wrong, or its grade. NaN if unanswered."""
        return self.kind.credit(self)

    @property
    def missing_scores(self) -> int:
        return 0 if self.scores is None else int(np.count_nonzero(~self.has("scores")))

    @property
    def complete(self) -> bool:
        """Whether nothing is missing, so that the policy makes no difference."""
        return bool(self.answered.all()) and not self.missing_scores

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the metrics that can be computed from these predictions."""
        return tuple(
            name
            for name, metric in self.kind.metrics.items()
            if getattr(self, metric.estimator.field) is not None
            and (self.probabilistic or not metric.needs_probabilities)
        )

    def with_policy(self, policy: Policy) -> Predictions:
        """Fills in the missing answers. The policy `drop` leaves them missing."""
        if policy == "drop" or self.complete:
            return self
        return self.kind.fill_missing(self, policy)

    def take(self, rows: Ints | Bools) -> Predictions:
        return replace(self, **{name: array[rows] for name, array in self._arrays().items()})

    def only(self, field: Field) -> Predictions:
        """Drops the other fields of answers, so that `take` does not copy them."""
        others: dict[str, Any] = dict.fromkeys({"predicted", "scores", "grades"} - {field})
        return replace(self, **others)

    def scattered(
        self, positions: Ints, truth: Codes, units: Hashes | None, items: Hashes | None
    ) -> Predictions:
        """Puts these rows at `positions` in a longer list of rows. The other rows are missing."""
        changes: dict[str, Any] = {"truth": truth, "units": units, "items": items}
        for name, array in self._arrays().items():
            if name not in changes:
                missing = MISSING if name == "predicted" else np.nan
                changes[name] = np.full((len(truth), *array.shape[1:]), missing, array.dtype)
                changes[name][positions] = array
        return replace(self, **changes)

    @classmethod
    def concatenate(cls, parts: Sequence[Predictions]) -> Predictions:
        """The rows of all the parts. A field is kept only if every part has it."""
        kind = common_kind([part.kind for part in parts])
        arrays = [kind.recode(part)._arrays() for part in parts]
        fields: dict[str, Any] = {
            name: np.concatenate([part[name] for part in arrays])
            for name in arrays[0]
            if all(name in part for part in arrays)
        }
        return cls(kind, probabilistic=all(part.probabilistic for part in parts), **fields)

    def _arrays(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. An undefined value is None, and so is a withheld interval."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def items_recur(items: int, rows: int) -> bool:
    """Whether items are answered several times on purpose, as with an LLM's samples.

    Many datasets contain a few texts twice by accident. Each such row counts as an item.
    """
    return items < 0.9 * rows


@dataclass(frozen=True)
class DatasetSize:
    """A dataset's number of items, and the fewest and most rows that a run has for one item."""

    items: int
    fewest_repeats: int = 1
    most_repeats: int = 1


@dataclass(frozen=True)
class Items:
    """Says which item each row is about. An item has the same hash in every file."""

    identity: Identity
    items: Hashes  # The hash of the id, text or position, and of the true class.
    keys: Hashes  # Unique. An item's first row has the item's hash, and each repeat has another.
    texts: Hashes | None  # The hash of the text, or 0 if it is empty.
    rows: Ints  # The row's number in its file, as a spreadsheet shows it.
    ids: Hashes | None = None  # The hash of the id alone, if items are identified by id.
    repeats: Ints | None = None  # 0 for an item's first row, 1 for its second. None if all are 0.

    @property
    def distinct(self) -> Hashes:
        """Each item's hash, once."""
        return self.items if self.repeats is None else self.items[self.repeats == 0]

    def counted_rows(self, *, recur: bool | None = None) -> Bools:
        """The rows that count as items: every row or, if items recur, each item's first row.

        A dataset decides `recur` for all of its runs. By default, this run decides.
        """
        if recur is None:
            recur = items_recur(len(self.distinct), len(self.keys))
        if recur and self.repeats is not None:
            first: Bools = self.repeats == 0
            return first
        return np.ones(len(self.keys), np.bool_)


@dataclass(frozen=True)
class Groups:
    """A column's value for each row, as an index into `values`. -1 means no value."""

    values: list[str]
    index: Ints


@dataclass(frozen=True)
class SourceRows:
    """The file's own cells, as text, for the rows that a user may want to look at.

    These are the rows without full credit, and the `SAMPLED` rows with the lowest keys. Keys are
    hashes, so that is a random sample, and it is the same for every run on these items.
    """

    SAMPLED = 10_000

    table: pa.Table
    positions: Ints  # For each row of the table, its position in the predictions. Ascending.
    text_column: int | None

    def contains(self, positions: Ints) -> Bools:
        return np.isin(positions, self.positions)

    def take(self, positions: Ints) -> pa.Table:
        """The rows at these positions. All of them must have been kept."""
        return rows_at(self.table, np.searchsorted(self.positions, positions))

    def texts(self, positions: Ints) -> list[str]:
        if self.text_column is None:
            return [""] * len(positions)
        texts: list[str] = self.take(positions).column(self.text_column).to_pylist()
        return texts


@dataclass(frozen=True)
class Origin:
    """What a path pattern or a column declares about a run. The rest is inferred from its name."""

    system: str | None = None
    dataset: str | None = None
    seed: str | None = None
    fold: str | None = None


@dataclass(frozen=True)
class Source:
    """Where a run came from, and how it was read. This is stored in metrics.json."""

    file: str | None = None
    sha256: str | None = None
    columns: dict[str, str | list[str] | None] = field(default_factory=dict)  # By role.
    # By column and then by meaning: {"label": {"positive": [0], ...}, "result": {...}}.
    values: dict[str, dict[str, list[str | int | float | bool]]] = field(default_factory=dict)
    unrecognised: dict[str, int] = field(default_factory=dict)  # Counts of short unknown answers.
    notes: list[str] = field(default_factory=list)
    threshold: float | None = None  # Set if a threshold turned the scores into predictions.


@dataclass(frozen=True)
class Run:
    """One model's predictions on a set of items, in the order of its file."""

    name: str
    origin: Origin
    source: Source
    predictions: Predictions
    items: Items
    slices: dict[str, Groups]  # By the column to slice by.
    source_rows: SourceRows
    findings: list[Finding]  # What was noticed while the file was read.
