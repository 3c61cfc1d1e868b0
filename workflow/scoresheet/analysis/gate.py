"""The gate: conditions on scores that decide the exit status. What cannot be checked fails."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.datasets import SHARE_TO_JOIN
from scoresheet.analysis.library import Library
from scoresheet.analysis.overlap import whole_run
from scoresheet.analysis.ranking import corrected
from scoresheet.analysis.shared import common_policy, contrast, metric_on, share
from scoresheet.findings import Finding
from scoresheet.settings import Condition, Policy, matches
from scoresheet.stats.metrics import METRICS, word

# The share that a run must answer, unless the gate says. Only `wrong` makes every failure cost.
ANSWERED: dict[Policy, float] = {"drop": 0.9, "negative": 0.5, "positive": 0.5, "wrong": 0}


def check_gate(
    gate: Sequence[Condition], comparisons: Sequence[Comparison], library: Library
) -> Iterator[Finding]:
    """A finding for each failure."""
    home = {run: comparison for comparison in comparisons for run in comparison.dataset.runs}
    for condition in gate:
        reference = condition.not_worse_than
        runs = [run for run in home if _is_gated(run, home[run], condition)]
        bounded = (condition.minimum, condition.maximum) != (None, None)
        if not runs:
            yield Finding("gate", condition.runs, f"No scored run matches {condition.runs!r}.")
        elif reference is not None and reference not in home:
            text = f"{reference}, the run to compare with, was not scored."
            yield Finding("gate", reference, text)

        rivals = []
        if runs and reference in home:
            rivals = _rivals(condition, reference, runs, home, library)
            if not rivals:
                yield Finding("gate", reference, f"There is no run to compare with {reference}.")
            # No run can be shown to be worse than one that hardly answered.
            if home[reference].policy == "drop":
                for cause in _too_few_answers(reference, home[reference], condition):
                    yield Finding("gate", reference, cause, [reference])
        for run in runs:
            causes = list(_bounds(run, home[run], condition)) if bounded else []
            if bounded:
                causes += _part_of_another(run, runs, home[run], comparisons, library)
            if reference and run in rivals:
                causes += _against(run, reference, condition, home, library)
            if (bounded or run in rivals) and not causes:
                causes += _too_few_answers(run, home[run], condition)
            yield from (Finding("gate", run, cause, [run]) for cause in causes)


def _is_gated(run: str, comparison: Comparison, condition: Condition) -> bool:
    return any(matches(condition.runs, n) for n in (run, *comparison.dataset.folds.get(run, ())))


def _rivals(
    condition: Condition,
    reference: str,
    runs: list[str],
    home: Mapping[str, Comparison],
    library: Library,
) -> list[str]:
    """With no pattern given: the runs on much the reference's items, or on a part of them."""
    ours = home[reference]

    def is_akin(other: Comparison) -> bool:
        return (
            other is ours
            or _lies_within(other, ours, library)
            or _lies_within(ours, other, library)
        )

    return [r for r in runs if r != reference and (condition.runs != "*" or is_akin(home[r]))]


def _bounds(run: str, comparison: Comparison, condition: Condition) -> Iterator[str]:
    metric = condition.metric or comparison.metric
    value = comparison.cards[run].estimate(metric, comparison.policy).value
    name = word(metric, comparison.task)
    told = f"{run}: {name} is {'undefined' if value is None else f'{value:.6g}'}"
    if condition.maximum is None and not METRICS[metric].higher_is_better:
        yield f"{told}, where lower is better. Give the gate a maximum, not a minimum."
    elif condition.minimum is not None and (value is None or value < condition.minimum):
        yield f"{told}, and the minimum is {condition.minimum:g}."
    elif condition.maximum is not None and (value is None or value > condition.maximum):
        yield f"{told}, and the maximum is {condition.maximum:g}."


def _too_few_answers(run: str, comparison: Comparison, condition: Condition) -> Iterator[str]:
    card = comparison.cards[run]
    held = next(e.share_of_items for e in comparison.run_board().entries if e.name == run)
    stated = condition.answered
    wanted = ANSWERED[comparison.policy] if stated is None else stated
    if stated is None and held < SHARE_TO_JOIN:
        wanted = SHARE_TO_JOIN
    of_scores = METRICS[condition.metric or comparison.metric].of_scores
    answered = card.n - (card.missing_scores if of_scores else card.missing)
    if held * answered / card.n < wanted - 1e-12:
        # A run may have fewer answers to each item than others in its dataset have.
        total = round(card.n / held)
        yield (
            f"{run} answers {answered:,} of {total:,} {card.row_noun}s, and the gate wants "
            f"{wanted:.0%} answered. Its key `answered` sets that share."
        )


def _part_of_another(
    run: str,
    gated: list[str],
    own: Comparison,
    comparisons: Sequence[Comparison],
    library: Library,
) -> Iterator[str]:
    """A run that stopped early has a dataset to itself, where it could pass on a few easy items."""
    if not set(own.dataset.runs) <= set(gated):
        return
    for other in (each for each in comparisons if each.size.items > own.size.items):
        if _lies_within(own, other, library):
            held, whole = (len(whole_run(c, library).items.distinct) for c in (own, other))
            if held < SHARE_TO_JOIN * whole:
                yield (
                    f"{run} has only {held:,} of the {whole:,} items of {other.dataset.name}. If "
                    "those are a dataset of their own, name it with datasets.rename."
                )
                return


def _lies_within(part: Comparison, whole: Comparison, library: Library) -> bool:
    """Whether the other has nearly all its items, and no name sets the two apart."""
    ours = part.dataset
    if ours.name != ours.given_name or ours.word not in (None, whole.dataset.word):
        return False
    keys, all_keys = (whole_run(each, library).items.distinct for each in (part, whole))
    # The last row of a file that was cut off may have lost part of its text.
    return bool(np.isin(keys[:-1] if len(keys) > 1 else keys, all_keys).mean() >= SHARE_TO_JOIN)


def _against(
    run: str, reference: str, condition: Condition, home: Mapping[str, Comparison], library: Library
) -> Iterator[str]:
    ours, theirs = home[run], home[reference]
    metric, alpha = condition.metric or theirs.metric, theirs.ranking.alpha
    name, items = word(metric, theirs.task), library.run(reference).items.distinct
    shared = share([run], ours, [reference], theirs, library, common_policy(ours, theirs))
    wanted = SHARE_TO_JOIN if condition.answered is None else condition.answered
    held = np.count_nonzero(np.isin(items, library.run(run).items.distinct)) if shared else 0
    if not shared or (ours is not theirs and held < wanted * len(items)):
        yield (
            f"{run} has {held:,} of the {len(items):,} items of {reference}, so they cannot be "
            "compared."
        )
        return
    # Uncorrected, or each run added to the folder would make the gate easier to pass.
    (pair,) = corrected([contrast(run, reference, [shared], metric, ours.scoring, alpha)], alpha)
    gap = pair.difference
    if pair.p is None or (ours is not theirs and metric_on([shared], metric) != metric):
        yield f"{run} cannot be compared with {reference}: {name} is undefined, or has no test."
    elif condition.margin is not None:
        worst = gap.low if METRICS[metric].higher_is_better else gap.high
        if worst is None or worst * METRICS[metric].sign < -condition.margin:
            yield (
                f"{run} is not shown to be within {condition.margin:g} of {reference}: the "
                f"difference in {name} is {wording.interval(gap)}."
            )
    elif pair.outcome < 0:
        way = "lower" if METRICS[metric].higher_is_better else "higher"
        yield (
            f"{run} is significantly worse than {reference}: its {name} is {way} by "
            f"{wording.number(abs(gap.value or 0))} on {wording.count(pair.items, 'item')} "
            f"({wording.p_value(pair.p)})."
        )
