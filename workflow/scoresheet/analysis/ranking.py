"""Ranks runs or systems, and tests each difference. Every ranked table is made here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from scoresheet.core.config import Policy, Ranking, Scoring
from scoresheet.core.model import Estimate
from scoresheet.kinds import METRICS
from scoresheet.stats.differences import SystemRuns
from scoresheet.stats.paired import PairedTest, holm, paired_tests, rank_ranges


@dataclass(frozen=True)
class Pair(PairedTest):
    """A test between two named runs or systems. The difference is a minus b, for any metric."""

    a: str
    b: str
    metric: str
    p_holm: float | None = None
    significant: bool = False

    @property
    def outcome(self) -> int:
        """1 if a is significantly better, -1 if it is significantly worse, and otherwise 0."""
        if not self.significant or not self.difference.value:
            return 0
        return 1 if self.difference.value * METRICS[self.metric].sign > 0 else -1


@dataclass(frozen=True)
class Entry:
    """A row of a leaderboard: one run, or a system with the mean of its runs."""

    name: str
    runs: list[str]
    estimates: dict[str, Estimate]
    scores: list[float | None]  # Each seed's score in the ranking metric.
    # For a system, these two are the lowest among its runs.
    share_answered: float
    share_of_items: float
    rank: tuple[int, int] | None = None  # The best and the worst possible. None if it has no score.
    among_best: bool = False  # No entry beats it, and it could be tested against the leader.
    against_baseline: Pair | None = None

    def estimate(self, metric: str) -> Estimate:
        return self.estimates.get(metric, Estimate())

    @property
    def incomplete(self) -> bool:
        return self.share_of_items < 1

    @property
    def only_run(self) -> str | None:
        return self.runs[0] if len(self.runs) == 1 else None

    @property
    def sd(self) -> float | None:
        """The standard deviation over seeds."""
        defined = [score for score in self.scores if score is not None]
        return float(np.std(defined, ddof=1)) if len(self.scores) == len(defined) > 1 else None

    @property
    def beats_baseline(self) -> int | None:
        """The `outcome` of its test against the baseline, or None if there is no test."""
        pair = self.against_baseline
        return None if pair is None or pair.p is None else pair.outcome


@dataclass(frozen=True)
class Leaderboard:
    metric: str
    policy: Policy
    entries: list[Entry]  # Best first.
    pairs: list[Pair]  # In the order of the entries, so the top two are the first pair.
    leader_only: bool  # There are too many entries to test every pair.

    @property
    def untested(self) -> list[str]:
        """The entries that have a score, but no test against the leader."""
        leader, *others = self.entries
        tested = {pair.b for pair in self.pairs if pair.a == leader.name and pair.p is not None}
        return [entry.name for entry in others if entry.rank and entry.name not in tested]

    @property
    def has_no_test(self) -> bool:
        """Whether the leader has rivals, and cannot be tested against any of them."""
        return 0 < len(self.untested) == sum(entry.rank is not None for entry in self.entries[1:])

    def renamed(self, names: Mapping[str, str]) -> Leaderboard:
        return replace(
            self,
            entries=[replace(entry, name=names[entry.name]) for entry in self.entries],
            pairs=[replace(pair, a=names[pair.a], b=names[pair.b]) for pair in self.pairs],
        )


def compare_pairs(
    systems: Mapping[str, SystemRuns],
    pairs: Sequence[tuple[str, str]],
    metric: str,
    scoring: Scoring,
    alpha: float,
) -> list[Pair]:
    """Tests each pair, with no correction. A pair has no test if one is not in `systems`."""
    index_of = {name: index for index, name in enumerate(systems)}
    testable = [(a, b) for a, b in pairs if a in index_of and b in index_of]
    indexes = [(index_of[a], index_of[b]) for a, b in testable]
    tests = paired_tests(list(systems.values()), indexes, metric, scoring, alpha)
    results = dict(zip(testable, map(vars, tests), strict=True))
    return [Pair(a, b, metric, **results.get((a, b), {})) for a, b in pairs]


def with_holm(pairs: Sequence[Pair], alpha: float, family_size: int = 0) -> list[Pair]:
    """Applies Holm's correction over the tested pairs, or over a larger family that has them."""
    p = np.array([pair.p for pair in pairs if pair.p is not None])
    adjusted = iter(holm(p, max(family_size, len(p))).tolist())
    corrected = []
    for pair in pairs:
        if pair.p is not None:
            p_holm = next(adjusted)
            pair = replace(pair, p_holm=p_holm, significant=p_holm <= alpha)
        corrected.append(pair)
    return corrected


def rank(
    entries: Sequence[Entry],
    systems: Mapping[str, SystemRuns],
    metric: str,
    policy: Policy,
    scoring: Scoring,
    ranking: Ranking,
) -> Leaderboard:
    """`systems` has each entry's predictions, with the policy already applied."""
    values = {entry.name: entry.estimate(metric).value for entry in entries}
    scores = {name: value for name, value in values.items() if value is not None}
    order = sorted(scores, key=lambda name: -scores[name] * METRICS[metric].sign)
    order += [name for name in values if name not in scores]
    leader_only = len(order) > ranking.all_pairs_up_to
    wanted = [(order[0], b) for b in order[1:]] if leader_only else list(combinations(order, 2))

    scored_systems = {name: systems[name] for name in scores}
    tests = compare_pairs(scored_systems, wanted, metric, scoring, ranking.alpha)
    # The data chose the leader, so the correction counts every pair even if few were tested.
    pairs = with_holm(tests, ranking.alpha, len(scores) * (len(scores) - 1) // 2)
    place = {name: index for index, name in enumerate(order)}
    wins = [
        (place[pair.a], place[pair.b]) if outcome > 0 else (place[pair.b], place[pair.a])
        for pair in pairs
        if (outcome := pair.outcome)
    ]
    ranks = dict(zip(order, rank_ranges(len(scores), wins), strict=False))
    ranked = [
        replace(entry, rank=ranks.get(entry.name))
        for entry in sorted(entries, key=lambda entry: place[entry.name])
    ]
    return _with_best_marked(Leaderboard(metric, policy, ranked, pairs, leader_only))


def _with_best_marked(board: Leaderboard) -> Leaderboard:
    unbeaten = {entry.name for entry in board.entries if entry.rank and entry.rank[0] == 1}
    best = set() if board.has_no_test else unbeaten.difference(board.untested)
    marked = [replace(entry, among_best=entry.name in best) for entry in board.entries]
    return replace(board, entries=marked)
