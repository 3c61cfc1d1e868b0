"""A run's scores, and the file that stores them, metrics.json."""

import json
from dataclasses import dataclass, field
from typing import Any

import msgspec

from scoresheet.core import wording
from scoresheet.core.config import Intervals, Policy
from scoresheet.core.kind import Kind
from scoresheet.core.model import ConfusionCell, Estimate, Source, items_recur
from scoresheet.core.refusal import Refusal
from scoresheet.kinds import HEADLINE_METRICS, kind_from_scorecard
from scoresheet.kinds.classification import ClassScores, Confusion, Tally

FORMAT_VERSION = 2


class SeededIntervals(Intervals, frozen=True):
    seed: int = 0


@dataclass(frozen=True)
class ScoringSettings:
    """The settings that the scores were computed with."""

    missing: Policy
    intervals: SeededIntervals
    classes: dict[str, str]  # The names of the positive and the negative class, if it has them.


@dataclass(frozen=True, repr=False, kw_only=True)
class Scorecard:
    """A run's scores. An undefined metric is None."""

    run: str | None
    n: int
    missing: int
    # Only binary runs have these two.
    confusion: Confusion | None = None
    tally: Tally | None = None
    by_policy: dict[Policy, dict[str, Estimate]]
    settings: ScoringSettings
    source: Source
    versions: dict[str, str]
    format_version: int = FORMAT_VERSION
    units: int | None = None
    missing_scores: int = 0  # The rows with no score, in a run that has scores.
    # Only multiclass runs have these three. A predicted code past the classes means "no class".
    classes: tuple[str, ...] = ()
    per_class: dict[str, ClassScores] = field(default_factory=dict)
    confusion_cells: list[ConfusionCell] = field(default_factory=list)

    @property
    def kind(self) -> Kind:
        return kind_from_scorecard(self.settings.classes, self.classes)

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
        return {name: (estimate.low, estimate.high) for name, estimate in self.estimates.items()}

    @property
    def row_noun(self) -> str:
        """What `n` counts. It is "row" where several rows may be repeats of one item."""
        return "row" if items_recur(self.units or self.n, self.n) else "item"

    @property
    def share_answered(self) -> float:
        return (self.n - self.missing) / self.n

    @property
    def cells(self) -> list[ConfusionCell]:
        """The confusion matrix under the chosen policy. Empty if the run predicts no classes."""
        return self.confusion.cells if self.confusion else self.confusion_cells

    @property
    def commonest_confusions(self) -> list[ConfusionCell]:
        """The errors among `confusion_cells`, with the largest count first."""
        errors = [cell for cell in self.confusion_cells if cell[0] != cell[1]]
        return sorted(errors, key=lambda cell: -cell[2])

    @property
    def missing_by_class(self) -> list[int]:
        """The missing predictions in each true class. Empty if the run predicts no classes."""
        if self.tally:
            return [self.tally.missing_on_negative, self.tally.missing_on_positive]
        return [scores.missing for scores in self.per_class.values()]

    @property
    def signature(self) -> str:
        """One line with everything that a score and its interval depend on, except the file."""
        intervals, threshold = self.settings.intervals, self.source.threshold
        return (
            f"scoresheet:{self.versions['scoresheet']}|{self.kind.signature}"
            f"{'' if threshold is None else f'|threshold:{threshold:g}'}"
            f"|missing:{self.settings.missing}|ci:{intervals.method}|level:{intervals.level:g}"
            f"|draws:{intervals.draws}|seed:{intervals.seed}"
        )

    @property
    def policy_note(self) -> str:
        """Completes the sentence "Missing predictions are …"."""
        return self.kind.describe_policy(self.settings.missing)

    @property
    def kind_note(self) -> str:
        """Says how the answers were scored, such as which class is positive."""
        return self.kind.describe(self.source)

    @property
    def column_note(self) -> str:
        """Says which columns were read."""
        roles = [
            f"{role} {wording.series([repr(name) for name in names])}"
            for role, names in self.columns.items()
        ]
        return f"Columns: {', '.join(roles)}."

    @property
    def columns(self) -> dict[str, list[str]]:
        """The names of the columns that were read, by their role."""
        return {
            role: [names] if isinstance(names, str) else names
            for role, names in self.source.columns.items()
            if names
        }

    @property
    def missing_scores_note(self) -> str:
        """Follows the run's name, if some of its predictions have no score."""
        return (
            f"has no score for {self.missing_scores:,} of {self.n:,} {self.row_noun}s. In ROC AUC "
            f"and the other metrics of scores, those are {self.policy_note}."
        )

    def notes(self) -> list[str]:
        """What somebody who sees only the scores should be told."""
        notes = [self.kind_note, self.column_note, *self.source.notes]
        if self.missing:
            notes.append(
                f"{self.missing:,} of {self.n:,} predictions are missing, and are "
                f"{self.policy_note}."
            )
        if self.missing_scores > self.missing:
            notes.append(f"It {self.missing_scores_note}")
        if unknown := self.source.unrecognised:
            notes.append(f"Among them are unknown answers: {wording.tallied(unknown)}.")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """The content of metrics.json."""
        record = {
            "format_version": self.format_version,
            "run": self.run,
            **dict.fromkeys(HEADLINE_METRICS),
            **{name: estimate.value for name, estimate in self.estimates.items()},
            "average": self.kind.average,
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
        kind = self.kind
        titles = {name: kind.metrics[name].title for name in kind.table_metrics(self.estimates)}
        width = max(map(len, titles.values()))
        lines = [
            f"Scorecard of {self.run or 'a run'}: {self.n:,} {self.row_noun}s, "
            f"{wording.percent(self.share_answered)} answered. {self.kind_note}"
        ]
        for name, title in titles.items():
            lines.append(f"  {title:<{width}} {wording.interval(self.estimates[name])}")
        return "\n".join(lines)


@dataclass(frozen=True)
class _Versioned:
    format_version: int
