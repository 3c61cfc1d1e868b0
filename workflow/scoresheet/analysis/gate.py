"""The gate: conditions on scores that decide the exit status. What cannot be checked fails."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.grouping import SHARE_TO_JOIN
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.overlap import (
    common_policy,
    compare_shared,
    fullest_run,
    metric_on,
    shared_items,
)
from scoresheet.analysis.ranking import with_holm
from scoresheet.core import wording
from scoresheet.core.config import Condition, Policy, matches
from scoresheet.core.findings import Finding
from scoresheet.kinds import metric_of

# The share of items that a run must answer by default. Only `wrong` makes every failure cost.
MUST_ANSWER: dict[Policy, float] = {"drop": 0.9, "negative": 0.5, "positive": 0.5, "wrong": 0}


def check_gate(
    gate: Sequence[Condition], comparisons: Sequence[Comparison], loader: RunLoader
) -> Iterator[Finding]:
    """A finding for each failure."""
    comparison_of = {run: comparison for comparison in comparisons for run in comparison.cards}
    for condition in gate:
        reference = condition.not_worse_than
        runs = [run for run in comparison_of if _applies(condition, run, comparison_of[run])]
        if not runs:
            yield Finding("gate", condition.runs, f"No scored run matches {condition.runs!r}.")
        elif reference is not None and reference not in comparison_of:
            text = f"{reference}, the run to compare with, was not scored."
            yield Finding("gate", reference, text)

        candidates = []
        if runs and reference in comparison_of:
            candidates = _candidates(condition, reference, runs, comparison_of, loader)
            if not candidates:
                yield Finding("gate", reference, f"There is no run to compare with {reference}.")
            # If the reference hardly answered, no run could be shown to be worse than it.
            if comparison_of[reference].policy == "drop":
                for cause in _too_few_answers(reference, comparison_of[reference], condition):
                    yield Finding("gate", reference, cause, [reference])

        has_bounds = (condition.minimum, condition.maximum) != (None, None)
        for run in runs:
            comparison, causes = comparison_of[run], list[str]()
            if has_bounds:
                causes += _out_of_bounds(run, comparison, condition)
                causes += _stopped_early(run, runs, comparison, comparisons, loader)
            if reference and run in candidates:
                causes += _worse_than(run, reference, condition, comparison_of, loader)
            if (has_bounds or run in candidates) and not causes:
                causes += _too_few_answers(run, comparison, condition)
            yield from (Finding("gate", run, cause, [run]) for cause in causes)


def _applies(condition: Condition, run: str, comparison: Comparison) -> bool:
    names = run, *comparison.dataset.folds.get(run, ())
    return any(matches(condition.runs, name) for name in names)


def _candidates(
    condition: Condition,
    reference: str,
    runs: list[str],
    comparison_of: Mapping[str, Comparison],
    loader: RunLoader,
) -> list[str]:
    """The runs to test against the reference. With no pattern, only those on similar items."""
    home = comparison_of[reference]

    def is_related(other: Comparison) -> bool:
        return other is home or _is_subset(other, home, loader) or _is_subset(home, other, loader)

    return [
        run
        for run in runs
        if run != reference and (condition.runs != "*" or is_related(comparison_of[run]))
    ]


def _out_of_bounds(run: str, comparison: Comparison, condition: Condition) -> Iterator[str]:
    name = condition.metric or comparison.metric
    value = comparison.cards[run].estimate(name, comparison.policy).value
    metric = metric_of(comparison.kind, name)
    score = f"{run}: {metric.word} is {'undefined' if value is None else f'{value:.6g}'}"
    if condition.maximum is None and not metric.higher_is_better:
        yield f"{score}, where lower is better. Give the gate a maximum, not a minimum."
    elif condition.minimum is not None and (value is None or value < condition.minimum):
        yield f"{score}, and the minimum is {condition.minimum:g}."
    elif condition.maximum is not None and (value is None or value > condition.maximum):
        yield f"{score}, and the maximum is {condition.maximum:g}."


def _too_few_answers(run: str, comparison: Comparison, condition: Condition) -> Iterator[str]:
    card = comparison.cards[run]
    entry = next(entry for entry in comparison.run_board().entries if entry.name == run)
    required = condition.answered
    if required is None:
        lacks_many_items = entry.share_of_items < SHARE_TO_JOIN
        required = SHARE_TO_JOIN if lacks_many_items else MUST_ANSWER[comparison.policy]
    metric = metric_of(comparison.kind, condition.metric or comparison.metric)
    answered = card.n - (card.missing_scores if metric.of_scores else card.missing)
    if entry.share_of_items * answered / card.n < required - 1e-12:
        # This is not the dataset's number of rows, since other runs may repeat items more often.
        total = round(card.n / entry.share_of_items)
        yield (
            f"{run} answers {answered:,} of {total:,} {card.row_noun}s, and the gate wants "
            f"{required:.0%} answered. Its key `answered` sets that share."
        )


def _stopped_early(
    run: str,
    gated_runs: list[str],
    own: Comparison,
    comparisons: Sequence[Comparison],
    loader: RunLoader,
) -> Iterator[str]:
    """A run that stopped early gets a dataset of its own, and could pass on a few easy items."""
    if not set(own.dataset.runs) <= set(gated_runs):
        return
    for other in comparisons:
        if other.size.items > own.size.items and _is_subset(own, other, loader):
            items = len(fullest_run(own, loader).items.distinct)
            all_items = len(fullest_run(other, loader).items.distinct)
            if items < SHARE_TO_JOIN * all_items:
                yield (
                    f"{run} has only {items:,} of the {all_items:,} items of {other.name}. If "
                    "those are a dataset of their own, name it with datasets.rename."
                )
                return


def _is_subset(part: Comparison, whole: Comparison, loader: RunLoader) -> bool:
    """Whether `whole` has nearly all of `part`'s items, and their names do not say they differ."""
    dataset = part.dataset
    if dataset.name != dataset.original_name or dataset.word not in (None, whole.dataset.word):
        return False
    items = fullest_run(part, loader).items.distinct
    # Ignore the last row. If the file was cut off, that row may have lost part of its text.
    items = items[:-1] if len(items) > 1 else items
    return bool(np.isin(items, fullest_run(whole, loader).items.distinct).mean() >= SHARE_TO_JOIN)


def _worse_than(
    run: str,
    reference: str,
    condition: Condition,
    comparison_of: Mapping[str, Comparison],
    loader: RunLoader,
) -> Iterator[str]:
    own, other = comparison_of[run], comparison_of[reference]
    name, alpha = condition.metric or other.metric, other.ranking.alpha
    metric, policy = metric_of(other.kind, name), common_policy(own, other)
    shared = shared_items([run], own.dataset, [reference], other.dataset, loader, policy)
    items = loader.run(reference).items.distinct
    in_both = np.count_nonzero(np.isin(items, loader.run(run).items.distinct)) if shared else 0
    required = SHARE_TO_JOIN if condition.answered is None else condition.answered
    if not shared or (own is not other and in_both < required * len(items)):
        yield (
            f"{run} has {in_both:,} of the {len(items):,} items of {reference}, so they cannot be "
            "compared."
        )
        return
    # Each test is its own family. A correction over all runs would let more runs ease the gate.
    (pair,) = with_holm([compare_shared(run, reference, [shared], name, own.scoring, alpha)], alpha)
    difference = pair.difference
    if pair.p is None or (own is not other and metric_on([shared], name) != name):
        yield (
            f"{run} cannot be compared with {reference}: {metric.word} is undefined, or has no "
            "test."
        )
    elif condition.margin is not None:
        worst = difference.low if metric.higher_is_better else difference.high
        if worst is None or worst * metric.sign < -condition.margin:
            yield (
                f"{run} is not shown to be within {condition.margin:g} of {reference}: the "
                f"difference in {metric.word} is {wording.interval(difference)}."
            )
    elif pair.outcome < 0:
        direction = "lower" if metric.higher_is_better else "higher"
        yield (
            f"{run} is significantly worse than {reference}: its {metric.word} is {direction} by "
            f"{wording.number(abs(difference.value or 0))} on {wording.count(pair.items, 'item')} "
            f"({wording.p_value(pair.p)})."
        )
