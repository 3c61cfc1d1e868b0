"""Each metric by scikit-learn."""

import warnings

import numpy as np
from sklearn import metrics as sk

OF_SCORES = ("roc_auc", "average_precision", "brier", "log_loss")


def expected(p, name):
    """NaN where the definition divides by zero, though scikit-learn gives a number there."""
    if not len(p):
        return np.nan
    with warnings.catch_warnings(action="ignore"):
        if p.grades is not None:
            return p.grades.mean()
        return (_of_scores if name in OF_SCORES else _of_classes)(p, name)


def _of_classes(p, name):
    rows, several = (p.truth, p.predicted), np.ptp(p.truth) > 0
    macro = {"average": "macro", "labels": np.unique(p.truth), "zero_division": 0}
    own = {"zero_division": np.nan} if p.kind.positive else macro
    if name == "macro_f1" and p.kind.positive:
        return sk.f1_score(*rows, average="macro") if np.ptp(rows) else np.nan
    return {
        "accuracy": lambda: sk.accuracy_score(*rows),
        "precision": lambda: sk.precision_score(*rows, **own),
        "recall": lambda: sk.recall_score(*rows, **own),
        "f1_score": lambda: sk.f1_score(*rows, **own),
        "specificity": lambda: sk.recall_score(*rows, pos_label=0, **own),
        "balanced_accuracy": lambda: sk.balanced_accuracy_score(*rows) if several else np.nan,
        "mcc": lambda: sk.matthews_corrcoef(*rows) if several and np.ptp(rows[1]) else np.nan,
        "kappa": lambda: sk.cohen_kappa_score(*rows) if np.ptp(rows) else np.nan,
        "macro_f1": lambda: sk.f1_score(*rows, **macro),
        "weighted_f1": lambda: sk.f1_score(*rows, average="weighted"),
        "weighted_precision": lambda: sk.precision_score(*rows, average="weighted"),
    }[name]()


def _of_scores(p, name):
    truth, scores, held = p.truth, p.scores, np.unique(p.truth)
    labels = np.arange(len(p.kind.classes))
    if name == "brier":
        return sk.brier_score_loss(truth, scores, labels=labels)
    if name == "log_loss":
        return sk.log_loss(truth, scores, labels=labels)
    if len(held) < 2:
        return np.nan
    score = sk.roc_auc_score if name == "roc_auc" else sk.average_precision_score
    if p.kind.positive:
        return score(truth, scores)
    if name == "average_precision":
        return np.mean([score(truth == code, scores[:, code]) for code in held])
    if len(held) == len(labels) > 2:
        return score(truth, scores, multi_class="ovo")
    # Hand and Till's definition, for the cases that scikit-learn refuses.
    pairs = [(a, np.isin(truth, [a, b])) for a in held for b in held if a != b]
    return np.mean([score(truth[rows] == a, scores[rows, a]) for a, rows in pairs])
