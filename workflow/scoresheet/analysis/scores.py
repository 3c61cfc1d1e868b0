"""All that is said of one run alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from scoresheet.analysis.run_checks import check_run
from scoresheet.analysis.scorecard import (
    ClassScores,
    Confusion,
    Method,
    Scorecard,
    SeededIntervals,
    Tally,
)
from scoresheet.analysis.slices import Slice, score_slices
from scoresheet.findings import Finding
from scoresheet.installation import versions
from scoresheet.model import NEGATIVE, POSITIVE, Predictions, Run, Source, Task
from scoresheet.reading.hashes import count_distinct
from scoresheet.settings import Config, Policy, Scoring
from scoresheet.stats.counts import cells
from scoresheet.stats.curves import Curves, curves
from scoresheet.stats.inference import p_missing_by_class
from scoresheet.stats.intervals import estimates, per_class
from scoresheet.wording import CELLS


@dataclass(frozen=True)
class Scores:
    card: Scorecard
    slices: list[Slice]
    curves: Curves | None
    findings: list[Finding]
    p_missing_by_class: float


def policy_for(task: Task, missing: Policy | None) -> Policy:
    """A policy that the task lacks can have no effect: such a run is refused if it would."""
    return missing if missing in task.policies else task.default_policy


def unused_threshold(config: Config, sources: Iterable[Source]) -> str | None:
    """What to say if config gives a threshold, and none of these runs was scored by one."""
    given = any(each.threshold is not None for each in (config, *config.overrides))
    if not given or any(source.threshold is not None for source in sources):
        return None
    return (
        "threshold has no effect here: it applies where a run has scores for a positive class, and "
        "no predictions of its own. Leave it out, or give the scores alone. To set a file's "
        "predictions aside, make columns.result null."
    )


def score_run(run: Run, scoring: Scoring) -> Scores:
    card = make_scorecard(run, scoring)
    raw = run.predictions
    drawn = curves(raw.under(card.settings.missing), scoring)
    # What a policy puts in place of a missing score says nothing of the run's calibration.
    answered = drawn if raw.complete else curves(raw, scoring)
    return Scores(
        card=card,
        slices=score_slices(run, card.settings.missing, scoring),
        curves=drawn,
        findings=[*run.findings, *check_run(run, card, answered, scoring)],
        p_missing_by_class=p_missing_by_class(raw),
    )


def make_scorecard(run: Run, scoring: Scoring) -> Scorecard:
    raw, task = run.predictions, run.predictions.task
    policy, complete = policy_for(task, scoring.missing), raw.complete
    chosen = raw.under(policy)
    found = estimates(chosen, scoring)
    classified = raw.predicted is not None
    binary, by_class = classified and task.has_positive, classified and not task.has_positive
    tally = _tally(raw) if binary else None
    return Scorecard(
        run=run.name or None,
        n=len(raw),
        missing=0 if complete else int((~raw.answered).sum()),
        confusion=(tally.answered if complete else _confusion(chosen)) if tally else None,
        tally=tally,
        by_policy={
            each: found if complete or each == policy else estimates(raw.under(each), scoring)
            for each in task.policies
        },
        settings=Method(
            missing=policy,
            intervals=SeededIntervals(**structs.asdict(scoring.intervals), seed=scoring.seed),
            classes={"positive": task.classes[POSITIVE], "negative": task.classes[NEGATIVE]}
            if task.has_positive
            else {},
        ),
        source=run.source,
        versions=dict(versions()),
        units=len(raw) if raw.units is None else count_distinct(raw.units),
        missing_scores=raw.missing_scores,
        classes=() if task.has_positive else task.classes,
        per_class=_class_scores(raw, chosen, scoring) if by_class else {},
        confusion_cells=cells(chosen) if by_class else [],
    )


def _confusion(predictions: Predictions) -> Confusion:
    counts = {(true, said): count for true, said, count in cells(predictions)}
    return Confusion(*(counts.get(cell, 0) for cell in CELLS))


def _tally(raw: Predictions) -> Tally:
    unanswered = raw.truth[~raw.answered]
    on_positive = int(np.count_nonzero(unanswered))
    return Tally(_confusion(raw), on_positive, len(unanswered) - on_positive)


def _class_scores(
    raw: Predictions, chosen: Predictions, scoring: Scoring
) -> dict[str, ClassScores]:
    names = raw.task.classes
    support, missing = (
        np.bincount(truth, minlength=len(names)).tolist()
        for truth in (raw.truth, raw.truth[~raw.answered])
    )
    return {
        name: ClassScores(
            **{metric: each.value for metric, each in found.items()},
            ci={metric: (each.low, each.high) for metric, each in found.items()},
            support=support[code],
            missing=missing[code],
        )
        for code, (name, found) in enumerate(zip(names, per_class(chosen, scoring), strict=True))
    }
