"""Scores one run: overall, under each policy for missing answers, and within each slice."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from scoresheet.analysis.checks import check_run
from scoresheet.analysis.scorecard import Scorecard, ScoringSettings, SeededIntervals
from scoresheet.core.config import Policy, Scoring
from scoresheet.core.findings import Finding
from scoresheet.core.installation import versions
from scoresheet.core.model import Estimate, Groups, Predictions, Run
from scoresheet.kinds import METRICS, SLICE_METRICS
from scoresheet.reading.hashes import count_distinct
from scoresheet.stats.confusion import p_missing_by_class
from scoresheet.stats.curves import Curves
from scoresheet.stats.intervals import estimates, estimates_by_group

_SEVERAL_CLASSES = -1


@dataclass(frozen=True)
class Slice:
    """A run's scores on the rows that have one value in one column."""

    column: str
    value: str
    n: int
    missing: int
    estimates: dict[str, Estimate]


@dataclass(frozen=True)
class RunResult:
    card: Scorecard
    slices: list[Slice]
    curves: Curves | None
    findings: list[Finding]
    p_missing_by_class: float


def score_run(run: Run, scoring: Scoring) -> RunResult:
    card, raw = make_scorecard(run, scoring), run.predictions
    curves = raw.kind.curves(raw.with_policy(card.settings.missing), scoring)
    # The scores that a policy fills in say nothing about the run's calibration.
    answered_curves = curves if raw.complete else raw.kind.curves(raw, scoring)
    return RunResult(
        card=card,
        slices=_score_slices(run, card.settings.missing, scoring),
        curves=curves,
        findings=[*run.findings, *check_run(run, card, answered_curves, scoring)],
        p_missing_by_class=p_missing_by_class(raw),
    )


def make_scorecard(run: Run, scoring: Scoring) -> Scorecard:
    raw, kind = run.predictions, run.predictions.kind
    chosen, complete = kind.policy_for(scoring.missing), raw.complete
    filled = raw.with_policy(chosen)
    by_policy = dict.fromkeys(kind.policies, estimates(filled, scoring))
    for policy in kind.policies:
        if policy != chosen and not complete:
            by_policy[policy] = estimates(raw.with_policy(policy), scoring)
    intervals = SeededIntervals(**structs.asdict(scoring.intervals), seed=scoring.seed)
    return Scorecard(
        run=run.name or None,
        n=len(raw),
        missing=0 if complete else int((~raw.answered).sum()),
        by_policy=by_policy,
        settings=ScoringSettings(chosen, intervals, kind.named_classes),
        source=run.source,
        versions=dict(versions()),
        units=len(raw) if raw.units is None else count_distinct(raw.units),
        missing_scores=raw.missing_scores,
        **kind.scorecard_fields(raw, filled, scoring),
    )


def in_slice_order(metrics: Collection[str | None]) -> list[str]:
    """Sorts metrics so that those which slices usually have come first."""
    return [name for name in dict.fromkeys([*SLICE_METRICS, *METRICS]) if name in metrics]


def _score_slices(run: Run, policy: Policy, scoring: Scoring) -> list[Slice]:
    filled, slices = run.predictions.with_policy(policy), []
    metrics = in_slice_order({*filled.kind.slice_metrics, scoring.ranking_metric})
    for column, groups in run.slices.items():
        count, has_value = len(groups.values), groups.index >= 0
        sizes = np.bincount(groups.index[has_value], minlength=count).tolist()
        unanswered = has_value & ~run.predictions.answered
        missing = np.bincount(groups.index[unanswered], minlength=count).tolist()
        meaningful = _meaningful_metrics(filled, groups, metrics)
        needed = [name for name in metrics if any(name in names for names in set(meaningful))]
        scores = estimates_by_group(filled, groups, scoring, needed)
        for i, value in enumerate(groups.values):
            if sizes[i]:
                kept = {name: scores[i][name] for name in meaningful[i]}
                slices.append(Slice(column, value, sizes[i], missing[i], kept))
    return slices


def _meaningful_metrics(
    predictions: Predictions, groups: Groups, metrics: list[str]
) -> list[tuple[str, ...]]:
    """The metrics to give for each value. A value whose rows have one true class gets only one."""
    has_value = groups.index >= 0
    index, truth = groups.index[has_value], predictions.truth[has_value]
    only_class = np.zeros(len(groups.values), truth.dtype)
    only_class[index] = truth
    only_class[index[truth != only_class[index]]] = _SEVERAL_CLASSES
    available, by_class = predictions.metrics, {}
    for code in set(only_class.tolist()):
        several = code == _SEVERAL_CLASSES
        names = metrics if several else [predictions.kind.metric_within_class(code)]
        by_class[code] = tuple(name for name in names if name in available)
    return [by_class[code] for code in only_class.tolist()]
