"""The metrics. An entry in `METRICS` gets intervals, tests and slices, and is in every output.

A metric of two classes may not fall when a false negative becomes a true positive: the exact test
relies on that, and a property test checks it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from scoresheet.model import NEGATIVE, POSITIVE, Floats, Predictions, Task
from scoresheet.stats import means
from scoresheet.stats.means import RowMean
from scoresheet.stats.measure import Measure, ratio
from scoresheet.stats.ranks import AveragePrecision, RocAuc
from scoresheet.stats.sample import ClassSums, sample_of
from scoresheet.stats.sums import FN, FP, TN, TP, Share, Sums

# Keeps a class without rows at 0.
_TINY = 1e-30


@dataclass(frozen=True)
class Metric:
    title: str
    # How it is measured with a positive class, with none, and for grades. None: not at all.
    with_positive: Measure
    without: Measure | None
    graded: Measure | None = None
    low: float = 0
    high: float = 1
    higher_is_better: bool = True
    needs_probabilities: bool = False
    high_for_two: float | None = None  # Where the range is shorter with two classes.
    # With no positive class, an average's bias can outgrow its error, and then it gets no interval:
    macro: bool = False  # where many classes have one unit,
    small_class: int = 0  # or very many have at most this number.

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def ranged_for(self, *tasks: Task) -> Metric:
        two = all(len(task.classes) == 2 for task in tasks)
        return replace(self, high=self.high_for_two) if two and self.high_for_two else self

    @property
    def of_scores(self) -> bool:
        return self.with_positive.field == "scores"

    def applies_to(self, task: Task) -> Measure | None:
        if task.graded:
            return self.graded
        return self.with_positive if task.has_positive else self.without

    def measure(self, task: Task) -> Measure:
        measure = self.applies_to(task)
        assert measure is not None, f"{self.title} is not available"
        return measure


def _precision(c: ClassSums) -> Floats:
    """Within an average, a class that is never predicted counts as 0."""
    return c.right / (c.said + _TINY)


def _recall(c: ClassSums) -> Floats:
    return c.right / (c.true + _TINY)


def _f1(c: ClassSums) -> Floats:
    return 2 * c.right / (c.said + c.true + _TINY)


def _macro(score: Callable[[ClassSums], Floats]) -> Sums:
    """Over the classes in the truth, which all runs of a dataset share. The others score 0."""
    return Sums(lambda c: (score(c), c.true > 0))


def _weighted(score: Callable[[ClassSums], Floats]) -> Sums:
    return Sums(lambda c: (score(c) * c.true, c.true))


def _mean_of_several(total: Floats, classes: Floats) -> Floats:
    return ratio(total, classes * (classes > 1))


def _mcc(right: Floats, n: Floats, chance: Floats, true: Floats, said: Floats) -> Floats:
    spread = np.sqrt(np.maximum((n * n - true) * (n * n - said), 0))
    return np.clip(ratio(right * n - chance, spread), -1, 1)


def _kappa(right: Floats, n: Floats, chance: Floats) -> Floats:
    return ratio(right * n - chance, n * n - chance)


_ACCURACY = Sums(lambda c: (c.right, c.true), share=Share((TP, TN), (FP, FN)))
_PRECISION = Sums(lambda c: (c.right, c.said), codes=(POSITIVE,), share=Share((TP,), (FP,)))
_RECALL = Sums(lambda c: (c.right, c.true), codes=(POSITIVE,), share=Share((TP,), (FN,)))
_SPECIFICITY = Sums(lambda c: (c.right, c.true), codes=(NEGATIVE,), share=Share((TN,), (FP,)))
_F1 = Sums(
    lambda c: (2 * c.right, c.said + c.true), codes=(POSITIVE,), share=Share((TP,), (FP, FN))
)
_BOTH_F1 = Sums(lambda c: (_f1(c), c.said + c.true > 0), _mean_of_several, stand_in=1)
_BALANCED = Sums(lambda c: (_recall(c), c.true > 0), _mean_of_several)
_MCC = Sums(lambda c: (c.right, c.true, c.true * c.said, c.true**2, c.said**2), _mcc)
_KAPPA = Sums(lambda c: (c.right, c.true, c.true * c.said), _kappa, stand_in=1)
_BRIER = RowMean("scores", means.squared_error, lambda s: means.worst_squared_error(s.rows))
_LOG_LOSS = RowMean("scores", means.surprise, means.worst_surprise)

METRICS = {
    "accuracy": Metric(
        "Accuracy", _ACCURACY, RowMean("predicted", means.credit), RowMean("grades", means.credit)
    ),
    "precision": Metric("Precision", _PRECISION, _macro(_precision), macro=True, small_class=7),
    "recall": Metric("Recall", _RECALL, _macro(_recall), macro=True),
    "f1_score": Metric("F1", _F1, _macro(_f1), macro=True),
    "specificity": Metric("Specificity", _SPECIFICITY, None),
    "balanced_accuracy": Metric("Balanced accuracy", _BALANCED, _BALANCED, macro=True),
    "mcc": Metric("MCC", _MCC, _MCC, low=-1),
    "kappa": Metric("Kappa", _KAPPA, _KAPPA, low=-1),
    "macro_f1": Metric("Macro F1", _BOTH_F1, _macro(_f1), macro=True),
    "weighted_f1": Metric("Weighted F1", _weighted(_f1), _weighted(_f1), small_class=2),
    "weighted_precision": Metric(
        "Weighted precision",
        _weighted(_precision),
        _weighted(_precision),
        macro=True,
        small_class=7,
    ),
    "roc_auc": Metric("ROC AUC", RocAuc(), RocAuc(), macro=True),
    "average_precision": Metric(
        "Average precision", AveragePrecision(), AveragePrecision(), macro=True
    ),
    "brier": Metric(
        "Brier score",
        _BRIER,
        _BRIER,
        high=2,
        high_for_two=1,
        higher_is_better=False,
        needs_probabilities=True,
    ),
    "log_loss": Metric(
        "Log loss",
        _LOG_LOSS,
        _LOG_LOSS,
        high=math.inf,
        higher_is_better=False,
        needs_probabilities=True,
    ),
}

# The metrics that tables and figures show.
HEADLINE = ("accuracy", "precision", "recall", "f1_score")
# Those of one class. With no positive class, their names stand for macro averages.
OF_A_CLASS = {"precision": _PRECISION, "recall": _RECALL, "f1_score": _F1}


def available(p: Predictions) -> tuple[str, ...]:
    return tuple(
        name
        for name, metric in METRICS.items()
        if (measure := metric.applies_to(p.task))
        and getattr(p, measure.field) is not None
        and (p.probabilistic or not metric.needs_probabilities)
    )


def title(name: str, task: Task) -> str:
    plain = METRICS[name].title
    return f"Macro {_in_sentence(plain)}" if name in OF_A_CLASS and not task.has_positive else plain


def word(name: str, task: Task) -> str:
    """The title as it stands inside a sentence."""
    return _in_sentence(title(name, task))


def _in_sentence(title: str) -> str:
    keeps_capital = not title[1].islower() or title.startswith("Brier")
    return title if keeps_capital else title[0].lower() + title[1:]


def value(p: Predictions, name: str) -> float | None:
    """None where it is undefined, or not available."""
    if name not in available(p):
        return None
    measure = METRICS[name].measure(p.task)
    score = float(measure.values(sample_of(p, measure.field))[0])
    return None if math.isnan(score) else score
