"""What the outputs say in words about a comparison: its verdict, and the methods paragraph."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry, Leaderboard
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import Mean
from scoresheet.core import wording
from scoresheet.core.config import Policy
from scoresheet.core.installation import VERSION
from scoresheet.stats.auc import ENOUGH_MISPLACED
from scoresheet.stats.paired import Methods
from scoresheet.stats.permutation import MOST_LARGE_UNITS

Lead = Literal[
    "clear lead", "too close to call", "baseline not beaten", "no test", "no rival", "undefined"
]


@dataclass(frozen=True)
class Verdict:
    """Who leads, and whether the lead is significant."""

    lead: Lead
    leader: str  # The subject of `sentence`. It is separate so that the report can make it a link.
    sentence: str
    details: list[str]
    named: list[str]  # The other runs or systems that it mentions.

    def __str__(self) -> str:
        return " ".join([self.leader, self.sentence, *self.details]).strip()


def verdict(comparison: Comparison, policy: Policy | None = None) -> Verdict:
    board = comparison.board(policy)
    return _verdict(board, comparison.metric_word, comparison.noun, comparison.size.items)


def mean_verdict(mean: Mean) -> Verdict:
    return _verdict(mean.board, f"mean {mean.metric_word}", "system", 0)


def _verdict(board: Leaderboard, metric: str, noun: str, items: int) -> Verdict:
    leader, *others = board.entries
    if leader.rank is None:
        return Verdict("undefined", "", f"No {noun} has a defined {metric} on these items.", [], [])

    score = _score(leader, board, metric)
    ranked = [entry for entry in others if entry.rank]
    leaders_pairs = [pair for pair in board.pairs if pair.a == leader.name]
    rivals = [entry.name for entry in ranked if entry.among_best]
    lead: Lead = "too close to call"
    if not others:
        lead, sentence = "no rival", f"is the only {noun}, with {score}."
    elif not ranked:
        lead, sentence = "no rival", f"has {score}, which is undefined for every other {noun}."
    elif board.has_no_test:
        lead = "no test"
        sentence = f"is first with {score}, but these items allow no test of its lead."
    elif not leader.among_best:
        winner = next(pair.b for pair in leaders_pairs if pair.outcome < 0)
        rivals = [winner]
        sentence = f"is first with {score}, but is behind {winner} on the items that both answered."
    elif rivals:
        named = wording.series(rivals) if len(rivals) < 3 else f"{len(rivals)} other {noun}s"
        sentence = f"is first with {score}, but cannot be told from {named}."
    elif untested := board.untested:
        lead, rivals = "no test", untested
        sentence = f"is first with {score}, but has no test against {wording.series(untested)}."
    elif sum(pair.outcome > 0 for pair in leaders_pairs) < len(ranked):
        lead = "clear lead"
        sentence = f"leads with {score}, and is the only {noun} that no other beats significantly."
    else:
        every = f"every other {noun}" + (" that has one" if len(ranked) < len(others) else "")
        lead, sentence = "clear lead", f"leads with {score}, significantly ahead of {every}."

    if (against := leader.against_baseline) and leader.beats_baseline in (0, -1):
        baseline_score = wording.number(against.score_b)
        if against.items < items:
            baseline_score += f" on the {wording.count(against.items, 'item')} that it answered"
        relation = (
            "is significantly worse than" if leader.beats_baseline else "is not shown to beat"
        )
        sentence += f" It {relation} the “{against.b}” baseline ({baseline_score})."
        if not any(entry.beats_baseline == 1 for entry in board.entries):
            lead = "baseline not beaten"
    mentioned = [*rivals[:2], *(entry.name for entry in ranked[:1])]
    return Verdict(lead, leader.name, sentence, list(_details(board, noun, items)), mentioned)


def _score(entry: Entry, board: Leaderboard, metric: str) -> str:
    remarks = []
    if len(entry.scores) > 1:
        remarks.append(f"the mean of {len(entry.scores)} seeds")
    if entry.share_answered < (1 if board.policy == "drop" else 0.5):
        remarks.append(f"{wording.percent(entry.share_answered)} of items answered")
    if entry.incomplete:
        remarks.append(f"incomplete: {wording.percent(entry.share_of_items)} of the items")
    score = f"{metric} {wording.number(entry.estimate(board.metric).value)}"
    return f"{score} ({'; '.join(remarks)})" if remarks else score


def _details(board: Leaderboard, noun: str, items: int) -> Iterator[str]:
    """The test between the leader and the runner-up."""
    top = board.pairs[0] if board.pairs else None
    if top and top.p is not None and top.p_holm is not None:
        shared = f" on the {top.items:,} items that both answered" if top.items < items else ""
        corrected = f"; corrected, {wording.p_value(top.p_holm)}" if len(board.entries) > 2 else ""
        yield (
            f"Its difference from {top.b} is {wording.interval(top.difference)}{shared} "
            f"({wording.p_value(top.p)}{corrected})."
        )
        if top.detectable and not top.significant:
            yield (
                "The smallest difference between them that these items can show is about "
                f"{top.detectable:.2g}{', before any correction' if corrected else ''}."
            )
    elif top and board.entries[1].rank and not board.has_no_test:
        yield f"These items allow no test of its difference from {top.b}."
    if board.leader_only:
        yield (
            f"With so many {noun}s, each is compared with the leader only, and the correction "
            "still counts every pair."
        )


def signature(comparisons: Sequence[Comparison]) -> str:
    """One signature for each way in which these datasets were scored. Usually there is one."""
    signatures = (
        f"{card.signature}|rank:{comparison.metric}|test:jackknife+permutation|correction:holm"
        f"|alpha:{comparison.ranking.alpha:g}|all-pairs:{comparison.ranking.all_pairs_up_to}"
        for comparison in comparisons
        for card in comparison.cards.values()
    )
    return " ".join(dict.fromkeys(signatures))


def methods(comparisons: Sequence[Comparison]) -> str:
    """A sentence that is true of only some of the datasets names those datasets."""
    true_of = defaultdict(list)
    for comparison in comparisons:
        for sentence in dict.fromkeys(_dataset_methods(comparison)):
            true_of[sentence].append(comparison.name)
    sentences = [
        text if len(names) == len(comparisons) else f"{text[:-1]} (on {wording.series(names)})."
        for text, names in true_of.items()
    ]
    return " ".join([f"Runs were scored with Scoresheet {VERSION}.", *sentences])


def summary_methods(summary: Summary) -> str:
    sentences = [methods(summary.comparisons)]
    if summary.means:
        sentences.append(
            "A mean over datasets weighs them equally, and its test speaks of those datasets only."
        )
    if summary.ablations:
        sentences.append(
            f"Systems were compared with {summary.config.ranking.reference} on the items that they "
            "share with it, with Holm's correction over those comparisons only."
        )
    return " ".join(sentences)


def _dataset_methods(comparison: Comparison) -> Iterator[str]:
    dataset, board = comparison.dataset, comparison.board()
    yield comparison.kind_note
    yield f"Missing predictions are {comparison.policy_note}."
    thresholds = (card.source.threshold for card in comparison.cards.values())
    for threshold in sorted({threshold for threshold in thresholds if threshold is not None}):
        yield f"Where a run gave only scores, those of {threshold:g} or more count as positive."
    if any(len(parts) > 1 for parts in dataset.folds.values()):
        yield "A run's folds were pooled, and scored as one."
    if comparison.methods:
        yield from _statistical_methods(comparison, comparison.methods)
    yield (
        f"{comparison.noun.capitalize()}s were ranked by {comparison.metric_word}, with Holm's "
        f"correction within each dataset at a level of {comparison.ranking.alpha:g}."
    )
    if board.has_no_test:
        yield f"The items allowed no test of the differences from the best {comparison.noun}."
    if any(map(comparison.on_fewer_items, board.pairs)):
        yield "Each pair was compared on the items that both answered."
    if any(pair.by_item for pair in board.pairs):
        yield "Runs with different numbers of answers to an item were compared by each item's mean."
    if board.leader_only:
        yield "Each was compared with the leader only, with the correction taken over all pairs."
    if board.pairs and dataset.identity == "position":
        yield "Items were paired by row position."


def _statistical_methods(comparison: Comparison, used: Methods) -> Iterator[str]:
    metric, intervals = comparison.metric_word, comparison.scoring.intervals
    units = "units" if used.has_units else "items"
    if used.has_units:
        yield "An item with its repeats, or a cluster of items, was one sampling unit."
    bayesian = f"the Bayesian bootstrap of {units} with a weak prior"
    beta = "as a Beta distribution of its mean and variance" if used.clustered else "in closed form"
    source = {
        "percentile": f"the percentile bootstrap of {units} ({intervals.draws:,} resamples)",
        "beta": f"{bayesian}, {beta}",
        "bayesian draws": f"{bayesian} ({intervals.draws:,} draws)",
        "jackknife": f"the jackknife over {units}, as Beta quantiles with a half-unit correction",
    }[used.interval]
    yield f"{wording.level(intervals.level)} intervals for a run's {metric} are from {source}."
    if comparison.dataset.seeded:
        yield (
            f"A system's score is its mean over seeds. Its interval, and the two-sided paired test "
            f"of a difference in {metric}, add the variance between seeds, with Welch's degrees of "
            f"freedom, to the jackknife variance over {units}."
        )
        return

    test = f"a two-sided paired jackknife test over {units} with a half-unit correction"
    if used.delong:
        test = (
            f"DeLong's two-sided test{' over all pairs of classes' if used.classes > 2 else ''}, "
            f"with a half-unit correction where a run misplaces fewer than {ENOUGH_MISPLACED} items"
        )
    if used.exact_test:
        test += ", taking the exact paired permutation test's p-value where that is larger"
        if used.clustered:
            test += f" and at most {MOST_LARGE_UNITS} units hold several disagreements"
    yield f"Differences in {metric} were tested by {test}."
    if intervals.method == "percentile":
        yield "Their intervals are from the paired percentile bootstrap."
