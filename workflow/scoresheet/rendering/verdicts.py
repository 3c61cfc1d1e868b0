"""A dataset's verdict, in a sentence or two: who leads, and whether the lead is real."""

from dataclasses import dataclass
from typing import Literal

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry, Leaderboard
from scoresheet.analysis.systems import Mean
from scoresheet.settings import Policy
from scoresheet.stats.metrics import word

Lead = Literal[
    "clear lead", "too close to call", "baseline not beaten", "no test", "no rival", "undefined"
]


@dataclass(frozen=True)
class Verdict:
    lead: Lead
    leader: str  # The subject of `sentence`, apart so that a page can mark it.
    sentence: str
    details: list[str]
    named: list[str]  # The other runs or systems that it speaks of.

    def __str__(self) -> str:
        return " ".join([self.leader, self.sentence, *self.details]).strip()


def verdict(comparison: Comparison, policy: Policy | None = None) -> Verdict:
    board = comparison.board(policy)
    return _verdict(board, comparison.metric_word, comparison.noun, comparison.size.items)


def mean_verdict(mean: Mean) -> Verdict:
    return _verdict(mean.board, f"mean {word(mean.board.metric, mean.task)}", "system", 0)


def _verdict(board: Leaderboard, metric: str, noun: str, items: int) -> Verdict:
    leader, *others = board.entries
    if leader.rank is None:
        return Verdict("undefined", "", f"No {noun} has a defined {metric} on these items.", [], [])

    score = _score(leader, board, metric)
    ranked = [each for each in others if each.rank]
    beaten = {pair.b for pair in board.pairs if pair.a == leader.name and pair.outcome > 0}
    rivals = [each.name for each in ranked if each.among_best]
    lead: Lead = "too close to call"
    if not others:
        lead, sentence = "no rival", f"is the only {noun}, with {score}."
    elif not ranked:
        lead, sentence = "no rival", f"has {score}, which is undefined for every other {noun}."
    elif board.has_no_test:
        lead = "no test"
        sentence = f"is first with {score}, but these items allow no test of its lead."
    elif not leader.among_best:
        winner = next(pair.b for pair in board.pairs if pair.a == leader.name and pair.outcome < 0)
        rivals = [winner]
        sentence = f"is first with {score}, but is behind {winner} on the items that both answered."
    elif rivals:
        named = wording.series(rivals) if len(rivals) < 3 else f"{len(rivals)} other {noun}s"
        sentence = f"is first with {score}, but cannot be told from {named}."
    elif untested := board.untested:
        lead, rivals = "no test", untested
        sentence = f"is first with {score}, but has no test against {wording.series(untested)}."
    elif len(beaten) < len(ranked):
        lead = "clear lead"
        sentence = f"leads with {score}, and is the only {noun} that no other beats significantly."
    else:
        every = f"every other {noun}" + (" that has one" if len(ranked) < len(others) else "")
        lead, sentence = "clear lead", f"leads with {score}, significantly ahead of {every}."

    if (against := leader.against_baseline) and leader.beats_baseline in (0, -1):
        mark = wording.number(against.score_b)
        if against.items < items:
            mark += f" on the {wording.count(against.items, 'item')} that it answered"
        relation = (
            "is significantly worse than" if leader.beats_baseline else "is not shown to beat"
        )
        sentence += f" It {relation} the “{against.b}” baseline ({mark})."
        if not any(each.beats_baseline == 1 for each in board.entries):
            lead = "baseline not beaten"
    named_too = [*rivals[:2], *(each.name for each in ranked[:1])]
    return Verdict(lead, leader.name, sentence, _details(board, noun, items), named_too)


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


def _details(board: Leaderboard, noun: str, items: int) -> list[str]:
    details = []
    for top in board.pairs[:1]:
        if top.p is None or top.p_holm is None:
            if board.entries[1].rank and not board.has_no_test:
                details.append(f"These items allow no test of its difference from {top.b}.")
            continue
        shared = f" on the {top.items:,} items that both answered" if top.items < items else ""
        corrected = f"; corrected, {wording.p_value(top.p_holm)}" if board.entries[2:] else ""
        details.append(
            f"Its difference from {top.b} is {wording.interval(top.difference)}{shared} "
            f"({wording.p_value(top.p)}{corrected})."
        )
        if top.detectable and not top.significant:
            before = ", before any correction" if corrected else ""
            details.append(
                "The smallest difference between them that these items can show is about "
                f"{top.detectable:.2g}{before}."
            )
    if board.leader_only:
        details.append(
            f"With so many {noun}s, each is compared with the leader only, and the correction "
            "still counts every pair."
        )
    return details
