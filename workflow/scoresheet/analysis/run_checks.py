"""Looks over one run for findings."""

from collections.abc import Iterator

import numpy as np

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.findings import Finding
from scoresheet.model import Predictions, Run
from scoresheet.settings import Scoring
from scoresheet.stats import inference
from scoresheet.stats.curves import Curves
from scoresheet.stats.metrics import value

CHANCE_P = 0.05
# Stricter, as there are many runs and this finding should not be noise.
CALIBRATION_P = 0.01


def check_run(
    run: Run, card: Scorecard, drawn: Curves | None, scoring: Scoring
) -> Iterator[Finding]:
    """`drawn` is of the answered items."""
    raw = run.predictions
    found = [*_answered(card), *_answers(raw), *_stray_classes(card), *_scores(raw, drawn)]
    for kind, text in found:
        yield Finding(kind, run.name, f"{run.name} {text}", [run.name])
    for limit in inference.limits(raw.under(card.settings.missing), scoring):
        yield Finding("limit", run.name, f"{run.name}: {limit}", [run.name])


def _answered(card: Scorecard) -> Iterator[tuple[str, str]]:
    if card.missing_scores > card.missing:
        yield "missing_scores", card.scores_note
    if card.missing == card.n:
        yield "few_answers", "answers nothing: every prediction is missing."
    elif card.share_answered < 0.5:
        yield "few_answers", f"answers {card.n - card.missing:,} of {card.n:,} {card.row_noun}s."


def _answers(raw: Predictions) -> Iterator[tuple[str, str]]:
    if raw.predicted is None or (answered := int(raw.answered.sum())) < 2:
        return
    times = np.bincount(raw.predicted[raw.answered])
    said, most = (*raw.task.classes, "no class")[times.argmax()], int(times.max())
    if inference.p_worse_than_chance(raw) <= CHANCE_P:
        cause = (
            f"It is not inverted: it says {said} {most:,} times in {answered:,}."
            if most > 0.85 * answered
            else "Its answers may be inverted, or its classes numbered otherwise than the labels. "
            "It is scored as it stands."
        )
        score = wording.number(value(raw, "balanced_accuracy"))
        yield "worse_than_chance", f"is worse than chance (balanced accuracy {score}). {cause}"
    if most == answered:
        yield "one_answer", f"says “{said}” in all its {answered:,} answers."


def _stray_classes(card: Scorecard) -> Iterator[tuple[str, str]]:
    said = {card.classes[code] for _, code, _ in card.confusion_cells if code < len(card.classes)}
    stray = [name for name, each in card.per_class.items() if name in said and not each.support]
    if stray and card.f1_score is not None:
        averaged = len({true for true, _, _ in card.confusion_cells})
        theirs = card.f1_score * averaged / (averaged + len(stray))
        names = wording.series([repr(wording.shortened(name, 40)) for name in stray])
        yield (
            "stray_classes",
            f"predicts {names}, which no item is. Those are errors, and macro averages run over "
            f"the true classes: macro F1 is {wording.number(card.f1_score)}. scikit-learn's "
            f"default averages over these too, and gives {wording.number(theirs)}.",
        )


def _scores(raw: Predictions, drawn: Curves | None) -> Iterator[tuple[str, str]]:
    if drawn is None:
        return
    curve = drawn.overall
    pairs, fewer = curve.positives * curve.negatives, min(curve.positives, curve.negatives)
    auc = value(raw, "roc_auc") if raw.task.has_positive and pairs else None
    # Two standard errors of the AUC of a run that guesses.
    if auc is not None and auc < 0.5 - 2 / (6 * fewer) ** 0.5:
        yield (
            "worse_than_chance",
            f"has ROC AUC {wording.number(auc)}. Its scores may be those of the other class: "
            "check columns.score and positive. It is scored as it stands.",
        )
    if drawn.certain_errors:
        yield (
            "certain_errors",
            f"gives the true class a probability of 0 on "
            f"{wording.count(drawn.certain_errors, 'item')}. Its log loss is finite only since "
            "probabilities are clipped, as scikit-learn clips them, and it hangs on that.",
        )
    if drawn.calibration_p is not None and drawn.calibration_p <= CALIBRATION_P:
        yield (
            "miscalibrated",
            "has probabilities that do not match how often it is right (Spiegelhalter's test, "
            f"{wording.p_value(drawn.calibration_p)}). See its reliability diagram.",
        )
