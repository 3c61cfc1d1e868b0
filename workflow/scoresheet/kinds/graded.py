"""Graded runs: there is no true class, and each answer has a grade from 0 to 1."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pyarrow as pa

from scoresheet.core import wording
from scoresheet.core.arrow import from_numpy
from scoresheet.core.config import Policy
from scoresheet.core.kind import ItemPhrases, Kind
from scoresheet.core.model import MISSING, Bools, Codes, Floats, Predictions, Source
from scoresheet.kinds.classification import correct_or_wrong
from scoresheet.stats.metrics import MEAN_GRADE, Metric

# The answer codes. Every row's true code is 0, so only full credit counts as correct.
FULL_CREDIT, NO_CREDIT, PARTIAL_CREDIT = range(3)

_METRICS = {"accuracy": Metric("Accuracy", MEAN_GRADE)}


@dataclass(frozen=True)
class Graded(Kind):
    name: str = field(default="graded", kw_only=True)
    classes: tuple[str, ...] = ()
    default_policy: Policy = "wrong"

    headline_metrics: ClassVar = ("accuracy",)
    ranking_metrics: ClassVar = ("accuracy",)
    slice_metrics: ClassVar = ("accuracy",)
    bar_metrics: ClassVar = ("accuracy",)
    item_phrases: ClassVar = ItemPhrases(
        answer="grade {number}",
        outcome="{answer}",
        wrong="short of full credit",
        hard_item="{wrong} of {runs} runs get less than half the credit.",
    )

    def answered(self, predictions: Predictions) -> Bools:
        return predictions.has("grades")

    def credit(self, predictions: Predictions) -> Floats:
        assert predictions.grades is not None
        return predictions.grades

    @property
    def answer_names(self) -> tuple[str, ...]:
        return "full credit", "no credit", "partial credit"

    def answer_codes(self, predictions: Predictions) -> Codes:
        grades = predictions.credit
        cases = [np.isnan(grades), grades == 1, grades == 0]
        return np.select(cases, [MISSING, FULL_CREDIT, NO_CREDIT], PARTIAL_CREDIT).astype(np.int16)

    def answer_numbers(self, predictions: Predictions) -> Floats:
        return predictions.credit

    def error_columns(self, predictions: Predictions) -> dict[str, pa.Array]:
        return {"grade": from_numpy(predictions.credit, predictions.answered)}

    def stand_ins(self, policy: Policy) -> Codes:
        return np.array([MISSING if policy == "drop" else NO_CREDIT], np.int16)

    def fill_missing(self, predictions: Predictions, policy: Policy) -> Predictions:
        grade = float(self.stand_ins(policy)[0] == FULL_CREDIT)
        return replace(predictions, grades=np.nan_to_num(predictions.credit, nan=grade))

    @property
    def metrics(self) -> Mapping[str, Metric]:
        return _METRICS

    def metric_within_class(self, code: int) -> str:
        return "accuracy"

    def as_two_classes(self, predictions: Predictions, metric: str) -> Predictions | None:
        grades = predictions.credit
        return None if ((grades > 0) & (grades < 1)).any() else correct_or_wrong(predictions)

    @property
    def signature(self) -> str:
        return "grades"

    def describe(self, source: Source) -> str:
        return "Answers are graded, and accuracy is their mean grade."

    def describe_items(self, counts: Sequence[int], noun: str = "item") -> str:
        return wording.count(sum(counts), noun)
