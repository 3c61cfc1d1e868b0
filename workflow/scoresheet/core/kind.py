"""The questions that the rest of the code asks about a kind of run. `kinds/` has the answers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from scoresheet.core.config import Policy, Scoring

if TYPE_CHECKING:
    import pyarrow as pa

    from scoresheet.core.model import Bools, Codes, Estimate, Floats, Predictions, Source
    from scoresheet.stats.curves import Curves
    from scoresheet.stats.metrics import Metric


@dataclass(frozen=True)
class Baseline:
    """A model that never looks at the items, such as one that always gives the same answer."""

    name: str
    predictions: Predictions
    estimates: dict[str, Estimate]
    shown: bool = True  # If False, runs are tested against it, but tables do not list it.


@dataclass(frozen=True)
class ItemPhrases:
    """How the report describes one item. The words in braces are filled in."""

    answer: str  # An answer that comes with a number, such as its probability.
    outcome: str  # A run's answer, with whether it was right.
    wrong: str  # Completes "… in 3 of 5 runs".
    hard_item: str  # An item that most runs get wrong.


class Kind(ABC):
    """What a run predicts, and so how it is scored and shown.

    Each kind is a frozen dataclass, which is stored with the run.
    """

    if TYPE_CHECKING:
        # These are fields of each dataclass.
        @property
        def name(self) -> str: ...
        @property
        def classes(self) -> tuple[str, ...]: ...
        @property
        def default_policy(self) -> Policy: ...

    # Classes

    @property
    def class_count(self) -> int:
        """The number of codes in `Predictions.truth`."""
        return max(len(self.classes), 1)

    @property
    def predicted_code_count(self) -> int:
        """The number of codes in `Predictions.predicted`, not counting `MISSING`."""
        return self.class_count

    @property
    def positive(self) -> str | None:
        """The name of the positive class, if there is one."""
        return None

    def matrix_rows(self, support: Sequence[int]) -> list[int]:
        """The true classes that a confusion matrix shows, given the rows that each class has."""
        return [code for code, rows in enumerate(support) if rows]

    def merged(self, others: Sequence[Any]) -> Kind:
        """One kind for runs that are compared: this one, with the classes of the others too."""
        return self

    def recode(self, predictions: Predictions) -> Predictions:
        """Converts predictions to this kind's codes. This kind must have all of their classes."""
        return predictions

    # Answers and errors

    @abstractmethod
    def answered(self, predictions: Predictions) -> Bools: ...

    @abstractmethod
    def credit(self, predictions: Predictions) -> Floats: ...

    @property
    @abstractmethod
    def answer_names(self) -> tuple[str, ...]:
        """The names of the codes that `answer_codes` gives."""

    @abstractmethod
    def answer_codes(self, predictions: Predictions) -> Codes | None:
        """Each row's answer as a code, which equals `truth` only if the answer is correct."""

    def confidence(self, predictions: Predictions) -> Floats | None:
        """How confident the run was of each answer, if it says."""
        return None

    def answer_numbers(self, predictions: Predictions) -> Floats | None:
        """The number that the report shows beside each answer."""
        return self.confidence(predictions)

    def error_files(self, predictions: Predictions) -> dict[str, Bools]:
        """The rows that are errors, by the name of the file that lists them."""
        return {"errors.csv": predictions.credit < 1}

    def error_columns(self, predictions: Predictions) -> dict[str, pa.Array]:
        """The columns that an error file adds to say how each row is wrong."""
        return {}

    # Missing answers

    policies: ClassVar[tuple[Policy, ...]] = ("wrong", "drop")

    def policy_for(self, requested: Policy | None) -> Policy:
        """The requested policy, or the default if it is None or this kind does not have it.

        The reader refuses a run for which ignoring the request would change a score.
        """
        return requested if requested in self.policies else self.default_policy

    @abstractmethod
    def stand_ins(self, policy: Policy) -> Codes:
        """For each true class, the answer code that replaces a missing answer.

        This defines the policy for the scores and for the report. `MISSING` leaves the row out.
        """

    @abstractmethod
    def fill_missing(self, predictions: Predictions, policy: Policy) -> Predictions: ...

    def describe_policy(self, policy: Policy) -> str:
        """Completes the sentence "Missing predictions are …"."""
        return "left out" if policy == "drop" else "counted as errors"

    # Metrics

    # The metrics at the top of metrics.json, and in the first columns of comparison.csv.
    headline_metrics: ClassVar[tuple[str, ...]]
    # By default, runs are ranked by the first of these that any of them has.
    ranking_metrics: ClassVar[tuple[str, ...]]
    slice_metrics: ClassVar[tuple[str, ...]]
    # The bars of a run's figure. They share a scale from 0 to 1, on which higher is better.
    bar_metrics: ClassVar[tuple[str, ...]]

    @property
    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """Every metric of this kind, by its name in metrics.json."""

    def table_metrics(self, available: Collection[str]) -> list[str]:
        """Which of the available metrics a table for people shows."""
        return [name for name in self.headline_metrics if name in available]

    @abstractmethod
    def metric_within_class(self, code: int) -> str:
        """The one metric that is meaningful on items that all have this true class."""

    def as_two_classes(self, predictions: Predictions, metric: str) -> Predictions | None:
        """Two-class predictions with the same value of the metric, for the exact test."""
        return None

    def baselines(self, predictions: Predictions, metric: str, scoring: Scoring) -> list[Baseline]:
        """The baselines on the same rows that have this metric, best first."""
        return []

    def curves(self, predictions: Predictions, scoring: Scoring) -> Curves | None:
        return None

    # Outputs

    # The files that apply, by their names in `rendering/outputs.py`. A file is left out if a run
    # lacks the data for it, such as the scores for a ROC curve.
    run_tables: ClassVar[tuple[str, ...]] = ("slices.csv",)
    run_figures: ClassVar[tuple[str, ...]] = ("metrics",)
    dataset_figures: ClassVar[tuple[str, ...]] = ("forest", "pairwise")

    average: ClassVar[str | None] = None  # The value of `average` in metrics.json.
    # What scikit-learn's classification report shows for a class's undefined score.
    zero_division: ClassVar[float] = 0
    item_phrases: ClassVar[ItemPhrases]

    def scorecard_fields(
        self, raw: Predictions, filled: Predictions, scoring: Scoring
    ) -> dict[str, Any]:
        """This kind's own fields of a `Scorecard`, from before and after the policy is applied."""
        return {}

    @property
    def named_classes(self) -> dict[str, str]:
        """The value of `settings.classes` in metrics.json."""
        return {}

    @property
    @abstractmethod
    def signature(self) -> str:
        """This kind's part of the signature in metrics.json."""

    @abstractmethod
    def describe(self, source: Source) -> str:
        """A sentence that tells a reader how the answers were scored."""

    def describe_cell(self, truth: int, predicted: int) -> str:
        """The name of a cell of the confusion matrix, such as "false positive", if it has one."""
        return ""

    @abstractmethod
    def describe_items(self, counts: Sequence[int], noun: str = "item") -> str:
        """Says how many items there are, given the count for each true class."""

    def describe_support(self, counts: Sequence[int], *, repeats: bool) -> str:
        """What follows a dataset's size in its heading, given the rows of each true class."""
        return ""


def common_kind(kinds: Sequence[Kind]) -> Kind:
    """A kind to which all of these can be recoded. They must have the same name."""
    return kinds[0].merged(kinds[1:])
