"""A run's scores, and their stored form, metrics.json."""

import json
from dataclasses import dataclass, field
from typing import Any

import msgspec

from scoresheet import wording
from scoresheet.model import Estimate, Source, Task, items_recur
from scoresheet.refusal import Refusal
from scoresheet.settings import Intervals, Policy
from scoresheet.stats.metrics import HEADLINE, title

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Confusion:
    tp: int
    fp: int
    fn: int
    tn: int


@dataclass(frozen=True)
class Tally:
    """The counts of a run with a positive class, before any policy applies."""

    answered: Confusion
    missing_on_positive: int
    missing_on_negative: int


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest."""

    precision: float | None
    recall: float | None
    f1_score: float | None
    ci: dict[str, tuple[float | None, float | None]]
    support: int  # Its true items, also those without a prediction.
    missing: int

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: Estimate(getattr(self, name), *ends) for name, ends in self.ci.items()}


class SeededIntervals(Intervals, frozen=True):
    seed: int = 0


@dataclass(frozen=True)
class Method:
    """The settings that the scores were made under."""

    missing: Policy
    intervals: SeededIntervals
    classes: dict[str, str]  # The positive and the negative one, if there are such.


@dataclass(frozen=True, repr=False)
class Scorecard:
    """A run's scores. An undefined metric is None."""

    run: str | None
    n: int
    missing: int
    confusion: Confusion | None  # This and the tally are there where a class is positive.
    tally: Tally | None
    by_policy: dict[Policy, dict[str, Estimate]]
    settings: Method
    source: Source
    versions: dict[str, str]
    format_version: int = FORMAT_VERSION
    units: int | None = None
    missing_scores: int = 0  # Of a run that has scores.
    # These three are there where no class is positive.
    classes: tuple[str, ...] = ()
    per_class: dict[str, ClassScores] = field(default_factory=dict)
    # The true class, the predicted one and the count. A prediction past the classes is no answer.
    confusion_cells: list[tuple[int, int, int]] = field(default_factory=list)

    @property
    def task(self) -> Task:
        if named := self.settings.classes:
            return Task((named["negative"], named["positive"]), has_positive=True)
        return Task(self.classes)

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Every metric that the run has, with its interval, under the chosen policy."""
        return self.by_policy[self.settings.missing]

    def estimate(self, metric: str, policy: Policy | None = None) -> Estimate:
        return self.by_policy[policy or self.settings.missing].get(metric, Estimate())

    @property
    def accuracy(self) -> float | None:
        return self.estimate("accuracy").value

    @property
    def precision(self) -> float | None:
        return self.estimate("precision").value

    @property
    def recall(self) -> float | None:
        return self.estimate("recall").value

    @property
    def f1_score(self) -> float | None:
        return self.estimate("f1_score").value

    @property
    def ci(self) -> dict[str, tuple[float | None, float | None]]:
        return {name: (each.low, each.high) for name, each in self.estimates.items()}

    @property
    def row_noun(self) -> str:
        """What `n` counts. Rows that are sampled together may be repeats of one item."""
        return "row" if items_recur(self.units or self.n, self.n) else "item"

    @property
    def share_answered(self) -> float:
        return (self.n - self.missing) / self.n

    @property
    def cells(self) -> list[tuple[int, int, int]]:
        """The confusion matrix as in `confusion_cells`, for any kind of run."""
        if (counts := self.confusion) is None:
            return self.confusion_cells
        return [(0, 0, counts.tn), (0, 1, counts.fp), (1, 0, counts.fn), (1, 1, counts.tp)]

    @property
    def signature(self) -> str:
        """One line with all that a score and its interval depend on, besides the file."""
        how, task, threshold = self.settings.intervals, self.task, self.source.threshold
        kind = "grades" if task.graded else "average:macro"
        return (
            f"scoresheet:{self.versions['scoresheet']}"
            f"|{f'positive:{task.positive}' if task.has_positive else kind}"
            f"{'' if threshold is None else f'|threshold:{threshold:g}'}"
            f"|missing:{self.settings.missing}"
            f"|ci:{how.method}|level:{how.level:g}|draws:{how.draws}|seed:{how.seed}"
        )

    @property
    def class_note(self) -> str:
        """Says which class is positive, or what stands in for one."""
        task = self.task
        if task.graded:
            return "Answers are graded, and accuracy is their mean grade."
        if not task.has_positive:
            return "No class is positive, so precision, recall and F1 are macro averages."
        labels = [str(each) for each in self.source.values.get("label", {}).get("positive", [])]
        label = f" (label {', '.join(labels)})" if labels and labels != [task.positive] else ""
        return f"The positive class is {task.positive}{label}."

    @property
    def column_note(self) -> str:
        """Says which columns were taken."""
        columns = {r: [n] if isinstance(n, str) else n for r, n in self.source.columns.items() if n}
        taken = [f"{role} {wording.series([*map(repr, names)])}" for role, names in columns.items()]
        return f"Columns: {', '.join(taken)}."

    @property
    def scores_note(self) -> str:
        """Follows the run's name, where it has predictions without a score."""
        treatment = wording.policy(self.settings.missing, self.task)
        return (
            f"has no score for {self.missing_scores:,} of {self.n:,} {self.row_noun}s. In ROC AUC "
            f"and the other metrics of scores, those are {treatment}."
        )

    def notes(self) -> list[str]:
        """What somebody who sees only the scores should be told."""
        notes = [self.class_note, self.column_note, *self.source.notes]
        if self.missing:
            treatment = wording.policy(self.settings.missing, self.task)
            notes.append(
                f"{self.missing:,} of {self.n:,} predictions are missing, and are {treatment}."
            )
        if self.missing_scores > self.missing:
            notes.append(f"It {self.scores_note}")
        if unknown := self.source.unrecognised:
            notes.append(f"Among them are unknown answers: {wording.tallied(unknown)}.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The content of metrics.json."""
        task = self.task
        record = {
            "format_version": self.format_version,
            "run": self.run,
            **dict.fromkeys(HEADLINE),
            **{name: each.value for name, each in self.estimates.items()},
            "average": None if task.graded else "binary" if task.has_positive else "macro",
            "n": self.n,
            "missing": self.missing,
            "share_answered": self.share_answered,
            "confusion": self.confusion,
            "ci": self.ci,
            "signature": self.signature,
        }
        return msgspec.json.decode(msgspec.json.encode(record | vars(self)), type=dict[str, Any])

    def to_json(self) -> str:
        return msgspec.json.format(json.dumps(self.to_dict(), allow_nan=False)) + "\n"

    @classmethod
    def from_json(cls, text: bytes) -> Scorecard:
        try:
            version = msgspec.json.decode(text, type=_Versioned).format_version
            if version > FORMAT_VERSION:
                raise Refusal(f"format version {version} needs a newer Scoresheet.")
            return msgspec.json.decode(text, type=cls)
        except msgspec.DecodeError as error:
            raise Refusal(f"this is not a metrics.json of Scoresheet's: {error}") from None

    def __repr__(self) -> str:
        shown = [name for name in (*HEADLINE, "roc_auc") if name in self.estimates]
        width = max(len(title(name, self.task)) for name in shown)
        lines = [
            f"Scorecard of {self.run or 'a run'}: {self.n:,} {self.row_noun}s, "
            f"{wording.percent(self.share_answered)} answered. {self.class_note}",
            *(
                f"  {title(name, self.task):<{width}} {wording.interval(self.estimates[name])}"
                for name in shown
            ),
        ]
        return "\n".join(lines)


@dataclass(frozen=True)
class _Versioned:
    format_version: int
