"""Classification: each item has one true class, and a run predicts a class, scores, or both.

With a positive class, precision, recall and F1 are that class's. Otherwise they are macro averages,
even if there are only two classes.
"""

import math
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from scoresheet.core import wording
from scoresheet.core.arrow import from_numpy, text_array
from scoresheet.core.config import Policy, Scoring
from scoresheet.core.kind import Baseline, ItemPhrases, Kind
from scoresheet.core.model import (
    MISSING,
    NEGATIVE,
    POSITIVE,
    Bools,
    Codes,
    ConfusionCell,
    Estimate,
    Floats,
    Predictions,
    Source,
)
from scoresheet.stats import confusion, curves, intervals, metrics
from scoresheet.stats.auc import AveragePrecision, RocAuc
from scoresheet.stats.curves import Curves
from scoresheet.stats.metrics import Metric

_BRIER = Metric("Brier score", metrics.BRIER, higher_is_better=False, needs_probabilities=True)
_LOG_LOSS = Metric(
    "Log loss", metrics.LOG_LOSS, high=math.inf, higher_is_better=False, needs_probabilities=True
)
_BINARY_METRICS = {
    "accuracy": Metric("Accuracy", confusion.ACCURACY),
    "precision": Metric("Precision", confusion.PRECISION),
    "recall": Metric("Recall", confusion.RECALL),
    "f1_score": Metric("F1", confusion.F1),
    "specificity": Metric("Specificity", confusion.SPECIFICITY),
    "balanced_accuracy": Metric("Balanced accuracy", confusion.BALANCED_ACCURACY.for_binary()),
    "mcc": Metric("MCC", confusion.MCC.for_binary(), low=-1),
    "kappa": Metric("Kappa", confusion.KAPPA.for_binary(), low=-1),
    "macro_f1": Metric("Macro F1", confusion.BINARY_MACRO_F1),
    "weighted_f1": Metric("Weighted F1", confusion.WEIGHTED_F1.for_binary()),
    "weighted_precision": Metric("Weighted precision", confusion.WEIGHTED_PRECISION.for_binary()),
    "roc_auc": Metric("ROC AUC", RocAuc()),
    "average_precision": Metric("Average precision", AveragePrecision()),
    "brier": _BRIER,
    "log_loss": _LOG_LOSS,
}
_MULTICLASS_METRICS = {
    "accuracy": Metric("Accuracy", metrics.SHARE_CORRECT),
    "precision": Metric("Macro precision", confusion.MACRO_PRECISION, macro=True, small_class=7),
    "recall": Metric("Macro recall", confusion.MACRO_RECALL, macro=True),
    "f1_score": Metric("Macro F1", confusion.MACRO_F1, macro=True),
    "balanced_accuracy": Metric("Balanced accuracy", confusion.BALANCED_ACCURACY, macro=True),
    "mcc": Metric("MCC", confusion.MCC, low=-1),
    "kappa": Metric("Kappa", confusion.KAPPA, low=-1),
    "macro_f1": Metric("Macro F1", confusion.MACRO_F1, macro=True),
    "weighted_f1": Metric("Weighted F1", confusion.WEIGHTED_F1, small_class=2),
    "weighted_precision": Metric(
        "Weighted precision", confusion.WEIGHTED_PRECISION, macro=True, small_class=7
    ),
    "roc_auc": Metric("ROC AUC", RocAuc(), macro=True),
    "average_precision": Metric("Average precision", AveragePrecision(), macro=True),
    "brier": replace(_BRIER, high=2),
    "log_loss": _LOG_LOSS,
}
# The metrics of one class against the rest, and those that thresholds.csv gives.
CLASS_METRICS = {name: _BINARY_METRICS[name] for name in ("precision", "recall", "f1_score")}
THRESHOLD_METRICS = {
    name: _BINARY_METRICS[name] for name in ("accuracy", *CLASS_METRICS, "specificity")
}
_CURVE_FIGURES = ("roc", "precision_recall", "reliability")
_MOST_CLASS_CURVES = 12


@dataclass(frozen=True)
class Confusion:
    tp: int
    fp: int
    fn: int
    tn: int

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        counts = {(truth, predicted): n for truth, predicted, n in confusion.cells(predictions)}
        return cls(*(counts.get(cell, 0) for cell in ((1, 1), (0, 1), (1, 0), (0, 0))))

    @property
    def cells(self) -> list[ConfusionCell]:
        return [(0, 0, self.tn), (0, 1, self.fp), (1, 0, self.fn), (1, 1, self.tp)]


@dataclass(frozen=True)
class Tally:
    """The counts of a binary run before any policy is applied."""

    answered: Confusion
    missing_on_positive: int
    missing_on_negative: int


@dataclass(frozen=True)
class ClassScores:
    """The scores of one class against the rest."""

    precision: float | None
    recall: float | None
    f1_score: float | None
    ci: dict[str, tuple[float | None, float | None]]
    support: int  # The rows whose true class this is, including those with no prediction.
    missing: int

    @property
    def estimates(self) -> dict[str, Estimate]:
        return {name: Estimate(getattr(self, name), *bounds) for name, bounds in self.ci.items()}


@dataclass(frozen=True)
class Classification(Kind):
    """What binary and multiclass runs have in common. A class's code is its index in `classes`."""

    classes: tuple[str, ...] = ()
    default_policy: Policy = "wrong"

    headline_metrics: ClassVar = ("accuracy", "precision", "recall", "f1_score")
    ranking_metrics: ClassVar = ("f1_score", "accuracy", "roc_auc")
    bar_metrics: ClassVar = (*headline_metrics, "roc_auc", "average_precision")
    slice_metrics: ClassVar = (
        *headline_metrics,
        *("specificity", "roc_auc", "average_precision", "brier", "log_loss"),
    )
    item_phrases: ClassVar = ItemPhrases(
        answer="{answer} ({measure} {number})",
        outcome="{verdict}: said {answer}",
        wrong="wrong",
        hard_item="Labelled {label}; {wrong} of {runs} runs say otherwise.",
    )

    def answered(self, predictions: Predictions) -> Bools:
        return predictions.has("scores" if predictions.predicted is None else "predicted")

    def credit(self, predictions: Predictions) -> Floats:
        if predictions.predicted is None:
            return np.full(len(predictions), np.nan)
        return np.where(predictions.answered, predictions.predicted == predictions.truth, np.nan)

    @property
    def answer_names(self) -> tuple[str, ...]:
        return self.classes

    def answer_codes(self, predictions: Predictions) -> Codes | None:
        return predictions.predicted

    def error_files(self, predictions: Predictions) -> dict[str, Bools]:
        """A run that gives only logits names no class, so it has no errors to list."""
        if predictions.predicted is None:
            return {}
        return self._split_errors(predictions.credit < 1, predictions.truth)

    def fill_missing(self, predictions: Predictions, policy: Policy) -> Predictions:
        """A missing score becomes full confidence in the stand-in."""
        stand_in = self.stand_ins(policy).take(predictions.truth)
        predicted, scores = predictions.predicted, predictions.scores
        if predicted is not None:
            predicted = np.where(predictions.answered, predicted, stand_in)
        if scores is not None:
            missing = ~predictions.has("scores")
            extremes = (0.0, 1.0) if predictions.probabilistic else (-np.inf, np.inf)
            scores = scores.copy()
            scores[missing] = self._certain_scores(
                stand_in[missing], predictions.truth[missing], *extremes
            )
        return replace(predictions, predicted=predicted, scores=scores)

    def table_metrics(self, available: Collection[str]) -> list[str]:
        names = [*self.headline_metrics, "roc_auc"]
        if "accuracy" not in available:
            names.append("average_precision")
        return [name for name in names if name in available]

    def trivial_predictions(self, predictions: Predictions, seed: int) -> dict[str, Predictions]:
        """Each baseline's predictions for the same rows, by the baseline's name.

        If the run has scores, each baseline gives every item the class shares as probabilities.
        """
        truth = predictions.truth
        shares = np.bincount(truth, minlength=len(self.classes)) / len(truth)
        template = Predictions(self, truth, units=predictions.units)
        if predictions.scores is not None:
            scores = np.broadcast_to(self._scores_of(shares), predictions.scores.shape)
            template = replace(template, scores=scores, probabilistic=True)
        main, *others = (
            (f"always {self.classes[code]}", np.full_like(truth, code))
            for code in self._constant_answers(shares)
        )
        random = "stratified random", confusion.stratified_guesses(predictions, shares, seed)
        return {name: replace(template, predicted=codes) for name, codes in (main, random, *others)}

    def baselines(self, predictions: Predictions, metric: str, scoring: Scoring) -> list[Baseline]:
        guesses = self.trivial_predictions(predictions, scoring.seed)
        first = next(iter(guesses.values()))
        if metric not in first.metrics:
            return []
        if self.metrics[metric].of_scores:
            guesses = {"class shares": replace(first, predicted=None)}
        # The third is "always negative", which is worth a row only where it is the one to beat.
        baselines = [
            Baseline(name, guess, intervals.estimates(guess, scoring), shown=index < 2)
            for index, (name, guess) in enumerate(guesses.items())
        ]

        def best_first(baseline: Baseline) -> tuple[bool, float]:
            value = baseline.estimates[metric].value
            return value is None, -(value or 0) * self.metrics[metric].sign

        best, *others = sorted(baselines, key=best_first)
        return [replace(best, shown=True), *others]

    def curves(self, predictions: Predictions, scoring: Scoring) -> Curves | None:
        if predictions.scores is None or not (scored := predictions.has("scores")).any():
            return None
        predictions = predictions if scored.all() else predictions.take(scored)
        assert predictions.scores is not None
        found, probability, happened = self._curves(predictions, predictions.scores)
        if not predictions.probabilistic:
            return found
        outcomes = Predictions(
            _CORRECT_OR_WRONG,
            np.ones_like(predictions.truth),
            happened.astype(np.int16),
            units=predictions.units,
        )
        return replace(
            found,
            reliability=curves.reliability_bins(probability, outcomes, scoring),
            calibration_p=curves.calibration_p_value(probability, happened, predictions.units),
            certain_errors=int((metrics.true_class_probability(predictions) == 0).sum()),
        )

    @abstractmethod
    def _split_errors(self, wrong: Bools, truth: Codes) -> dict[str, Bools]: ...

    @abstractmethod
    def _certain_scores(self, answers: Codes, truth: Codes, low: float, high: float) -> Floats:
        """The scores of a run that is certain of these answers."""

    @abstractmethod
    def _scores_of(self, probabilities: Floats) -> Floats:
        """One row's scores, given a probability for each class."""

    @abstractmethod
    def _constant_answers(self, shares: Floats) -> list[int]:
        """The classes for which always answering that class is a baseline."""

    @abstractmethod
    def _curves(self, predictions: Predictions, scores: Floats) -> tuple[Curves, Floats, Bools]:
        """The curves, and for calibration each row's forecast and whether it came true."""


@dataclass(frozen=True)
class BinaryClassification(Classification):
    """Two classes: the negative one, then the positive one. A score is the positive class's."""

    name: str = field(default="binary", kw_only=True)

    policies: ClassVar = ("negative", "positive", "wrong", "drop")
    run_tables: ClassVar = ("slices.csv", "thresholds.csv")
    run_figures: ClassVar = ("metrics", "confusion_matrix", *_CURVE_FIGURES)
    dataset_figures: ClassVar = ("forest", "pairwise", "recall_by_type", *_CURVE_FIGURES)
    average: ClassVar = "binary"
    zero_division: ClassVar = math.nan

    @property
    def positive(self) -> str:
        return self.classes[POSITIVE]

    def matrix_rows(self, support: Sequence[int]) -> list[int]:
        return [POSITIVE, NEGATIVE]

    def merged(self, others: Sequence[Self]) -> Self:
        """If the runs' default policies differ, no missing answer earns credit."""
        agree = all(other.default_policy == self.default_policy for other in others)
        return self if agree else replace(self, default_policy="wrong")

    def recode(self, predictions: Predictions) -> Predictions:
        return replace(predictions, kind=self)

    def confidence(self, predictions: Predictions) -> Floats | None:
        if (for_positive := predictions.scores) is None:
            return None
        for_negative = 1 - for_positive if predictions.probabilistic else -for_positive
        if predictions.predicted is None:
            return np.maximum(for_positive, for_negative)
        for_answer = np.where(predictions.predicted == POSITIVE, for_positive, for_negative)
        return np.where(predictions.answered, for_answer, np.nan)

    def stand_ins(self, policy: Policy) -> Codes:
        by_true_class = {
            "negative": (NEGATIVE, NEGATIVE),
            "positive": (POSITIVE, POSITIVE),
            "wrong": (POSITIVE, NEGATIVE),
            "drop": (MISSING, MISSING),
        }
        return np.array(by_true_class[policy], np.int16)

    def describe_policy(self, policy: Policy) -> str:
        if policy in self.named_classes:
            return f"counted as {self.named_classes[policy]}"
        return super().describe_policy(policy)

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return _BINARY_METRICS

    def metric_within_class(self, code: int) -> str:
        """Precision would be 1 or 0 there, whatever the run did."""
        return "recall" if code == POSITIVE else "specificity"

    def as_two_classes(self, predictions: Predictions, metric: str) -> Predictions | None:
        return None if predictions.predicted is None else predictions

    def scorecard_fields(
        self, raw: Predictions, filled: Predictions, scoring: Scoring
    ) -> dict[str, Any]:
        if raw.predicted is None:
            return {}
        answered = Confusion.of(raw)
        on_negative, on_positive = np.bincount(raw.truth[~raw.answered], minlength=2).tolist()
        return {
            "confusion": answered if filled is raw else Confusion.of(filled),
            "tally": Tally(answered, on_positive, on_negative),
        }

    @property
    def named_classes(self) -> dict[str, str]:
        return {"positive": self.classes[POSITIVE], "negative": self.classes[NEGATIVE]}

    @property
    def signature(self) -> str:
        return f"positive:{self.positive}"

    def describe(self, source: Source) -> str:
        labels = [str(label) for label in source.values.get("label", {}).get("positive", [])]
        aside = f" (label {', '.join(labels)})" if labels and labels != [self.positive] else ""
        return f"The positive class is {self.positive}{aside}."

    def describe_cell(self, truth: int, predicted: int) -> str:
        side = "positive" if predicted == POSITIVE else "negative"
        return f"{'true' if predicted == truth else 'false'} {side}"

    def describe_items(self, counts: Sequence[int], noun: str = "item") -> str:
        positive_first = zip(reversed(counts), reversed(self.classes), strict=True)
        return " and ".join(
            wording.count(n, f"{name} {noun}") if n else f"no {name} {noun}"
            for n, name in positive_first
        )

    def describe_support(self, counts: Sequence[int], *, repeats: bool) -> str:
        return f", {counts[POSITIVE]:,}{' rows' if repeats else ''} labelled {self.positive}"

    def _split_errors(self, wrong: Bools, truth: Codes) -> dict[str, Bools]:
        return {
            "false_positives.csv": wrong & (truth == NEGATIVE),
            "false_negatives.csv": wrong & (truth == POSITIVE),
        }

    def _certain_scores(self, answers: Codes, truth: Codes, low: float, high: float) -> Floats:
        return np.where(answers == POSITIVE, high, low)

    def _scores_of(self, probabilities: Floats) -> Floats:
        return np.asarray(probabilities[POSITIVE])

    def _constant_answers(self, shares: Floats) -> list[int]:
        return [POSITIVE, NEGATIVE]

    def _curves(self, predictions: Predictions, scores: Floats) -> tuple[Curves, Floats, Bools]:
        is_positive = predictions.truth == POSITIVE
        ascending = np.sort(scores), np.sort(scores[is_positive])
        overall, grid = curves.curve(self.positive, *ascending), None
        if predictions.probabilistic:
            grid = curves.curve(self.positive, *ascending, np.array(curves.ROUND_THRESHOLDS))
        return Curves(overall, grid=grid), scores, is_positive


@dataclass(frozen=True)
class MulticlassClassification(Classification):
    """Any number of classes, of which none is positive. Scores have a column for each class."""

    name: str = field(default="multiclass", kw_only=True)

    run_tables: ClassVar = ("slices.csv", "per_class.csv", "confusions.csv")
    run_figures: ClassVar = ("metrics", "confusion_matrix", "per_class", *_CURVE_FIGURES)
    dataset_figures: ClassVar = ("forest", "pairwise", *_CURVE_FIGURES)
    average: ClassVar = "macro"

    @property
    def no_class(self) -> int:
        """The code of a wrong answer that names no class, and so lowers no class's precision."""
        return len(self.classes)

    @property
    def predicted_code_count(self) -> int:
        return len(self.classes) + 1

    def merged(self, others: Sequence[Self]) -> Self:
        names = (name for kind in (self, *others) for name in kind.classes)
        return replace(self, classes=tuple(dict.fromkeys(names)))

    def recode(self, predictions: Predictions) -> Predictions:
        if predictions.kind.classes == self.classes:
            return replace(predictions, kind=self)
        code_of = {name: code for code, name in enumerate(self.classes)}
        own_codes = [code_of[name] for name in predictions.kind.classes]
        # `MISSING` is -1, so it indexes the last entry.
        new_codes = np.array([*own_codes, self.no_class, MISSING], np.int16)
        predicted = None if predictions.predicted is None else new_codes[predictions.predicted]
        scores = None
        if predictions.scores is not None:
            impossible = 0.0 if predictions.probabilistic else -np.inf
            scores = np.full((len(predictions), len(self.classes)), impossible)
            scores[:, own_codes] = predictions.scores
            scores[~predictions.has("scores")] = np.nan
        truth = new_codes[predictions.truth]
        return replace(predictions, kind=self, truth=truth, predicted=predicted, scores=scores)

    def confidence(self, predictions: Predictions) -> Floats | None:
        if (scores := predictions.scores) is None:
            return None
        if (predicted := predictions.predicted) is None:
            highest: Floats = scores.max(1)
            return highest
        names_a_class = predictions.answered & (predicted != self.no_class)
        for_answer = scores[np.arange(len(predictions)), predicted * names_a_class]
        return np.where(names_a_class, for_answer, np.nan)

    def error_columns(self, predictions: Predictions) -> dict[str, pa.Array]:
        assert predictions.predicted is not None
        names = text_array([*self.classes, ""])
        return {
            "true_class": names.take(from_numpy(predictions.truth)),
            "predicted_class": names.take(from_numpy(predictions.predicted, predictions.answered)),
        }

    def stand_ins(self, policy: Policy) -> Codes:
        return np.full(len(self.classes), MISSING if policy == "drop" else self.no_class, np.int16)

    @property
    def metrics(self) -> Mapping[str, Metric]:
        if len(self.classes) == 2:  # scikit-learn then halves the Brier score.
            return _MULTICLASS_METRICS | {"brier": _BRIER}
        return _MULTICLASS_METRICS

    def metric_within_class(self, code: int) -> str:
        return "accuracy"

    def as_two_classes(self, predictions: Predictions, metric: str) -> Predictions | None:
        if predictions.predicted is None:
            return None
        if metric == "accuracy":
            return correct_or_wrong(predictions)
        only_two = len(self.classes) == 2 and predictions.predicted.max(initial=0) < self.no_class
        return predictions if only_two else None

    def scorecard_fields(
        self, raw: Predictions, filled: Predictions, scoring: Scoring
    ) -> dict[str, Any]:
        if raw.predicted is None:
            return {"classes": self.classes}
        support = np.bincount(raw.truth, minlength=len(self.classes)).tolist()
        missing = np.bincount(raw.truth[~raw.answered], minlength=len(self.classes)).tolist()
        per_class = {
            self.classes[code]: ClassScores(
                **{name: estimate.value for name, estimate in estimates.items()},
                ci={name: (estimate.low, estimate.high) for name, estimate in estimates.items()},
                support=support[code],
                missing=missing[code],
            )
            for code, estimates in enumerate(intervals.per_class(filled, scoring, CLASS_METRICS))
        }
        cells = confusion.cells(filled)
        return {"classes": self.classes, "per_class": per_class, "confusion_cells": cells}

    @property
    def signature(self) -> str:
        return "average:macro"

    def describe(self, source: Source) -> str:
        return "No class is positive, so precision, recall and F1 are macro averages."

    def describe_items(self, counts: Sequence[int], noun: str = "item") -> str:
        largest = sorted(zip(counts, self.classes, strict=False), key=lambda pair: -pair[0])[:3]
        examples = ", ".join(f"{n:,} of {name}" for n, name in largest if n)
        return wording.count(sum(counts), noun) + (f" (among them {examples})" if examples else "")

    def describe_support(self, counts: Sequence[int], *, repeats: bool) -> str:
        return f" of {wording.count(sum(n > 0 for n in counts), 'class')}"

    def _split_errors(self, wrong: Bools, truth: Codes) -> dict[str, Bools]:
        return {"errors.csv": wrong}

    def _certain_scores(self, answers: Codes, truth: Codes, low: float, high: float) -> Floats:
        """The stand-in names no class, so all the wrong classes share the probability."""
        scores = np.full((len(truth), len(self.classes)), high / max(len(self.classes) - 1, 1))
        scores[np.arange(len(truth)), truth] = low
        return scores

    def _scores_of(self, probabilities: Floats) -> Floats:
        return probabilities

    def _constant_answers(self, shares: Floats) -> list[int]:
        commonest = np.flatnonzero(shares == shares.max()).tolist()
        return [min(commonest, key=self.classes.__getitem__)]

    def _curves(self, predictions: Predictions, scores: Floats) -> tuple[Curves, Floats, Bools]:
        truth = predictions.truth
        of_true_class = metrics.true_class_probability(predictions)
        pooled = curves.curve("all classes", np.sort(scores, axis=None), np.sort(of_true_class))
        sizes = np.bincount(truth)
        commonest_first = sorted(
            np.flatnonzero(sizes).tolist(), key=lambda code: (-sizes[code], self.classes[code])
        )
        by_class = [
            curves.curve(
                self.classes[code], np.sort(scores[:, code]), np.sort(scores[truth == code, code])
            )
            for code in commonest_first[:_MOST_CLASS_CURVES]
        ]
        return Curves(pooled, by_class), scores.max(1), scores.argmax(1) == truth


_CORRECT_OR_WRONG = BinaryClassification(("wrong", "correct"))


def correct_or_wrong(predictions: Predictions) -> Predictions:
    """Binary predictions with the same accuracy: every item is positive, and so is a right answer.

    Every answer must have full credit or none.
    """
    predicted = np.nan_to_num(predictions.credit, nan=MISSING).astype(np.int16)
    truth = np.ones_like(predictions.truth)
    return replace(predictions, kind=_CORRECT_OR_WRONG, truth=truth, predicted=predicted)
