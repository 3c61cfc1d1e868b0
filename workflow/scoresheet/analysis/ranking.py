"""Ranks runs or systems, and tests each difference. One mechanism serves every table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from scoresheet.model import Estimate
from scoresheet.settings import Policy, Ranking, Scoring
from scoresheet.stats import inference
from scoresheet.stats.metrics import METRICS
from scoresheet.stats.paired import Contender, differences


@dataclass(frozen=True)
class Pair:
    """a against b, on the items that both have a prediction for. Without a test, p is None."""

    a: str
    b: str
    metric: str
    n: int = 0  # This and the next two are as in `PairedTest`.
    items: int = 0
    by_item: bool = False
    score_a: float | None = None  # On these items.
    score_b: float | None = None
    difference: Estimate = field(default_factory=Estimate)  # a minus b, whichever way is better.
    p: float | None = None
    p_permutation: float | None = None
    p_holm: float | None = None
    significant: bool = False
    only_a_right: int | None = None
    only_b_right: int | None = None
    detectable: float | None = None  # The smallest difference that these items can show.

    @property
    def outcome(self) -> int:
        """1 if a is significantly better, -1 if it is significantly worse, and otherwise 0."""
        if not self.significant or not self.difference.value:
            return 0
        return 1 if self.difference.value * METRICS[self.metric].sign > 0 else -1


@dataclass(frozen=True)
class Entry:
    """A row of a table: one run, or a system with the mean of its runs."""

    name: str
    runs: list[str]
    estimates: dict[str, Estimate]
    scores: list[float | None]  # In the ranking metric, one for each seed.
    share_answered: float  # This and the next are the least among its runs.
    share_of_items: float
    rank: tuple[int, int] | None = None  # The best and worst that it could be, if it has a score.
    among_best: bool = False  # None beats it, and there is a test between it and the leader.
    against_baseline: Pair | None = None

    def estimate(self, metric: str) -> Estimate:
        return self.estimates.get(metric, Estimate())

    @property
    def incomplete(self) -> bool:
        return self.share_of_items < 1

    @property
    def sd(self) -> float | None:
        scores = [each for each in self.scores if each is not None]
        return float(np.std(scores, ddof=1)) if len(self.scores) == len(scores) > 1 else None

    @property
    def beats_baseline(self) -> int | None:
        """As a pair's outcome: 0 is "not shown", and only -1 is worse."""
        pair = self.against_baseline
        return None if pair is None or pair.p is None else pair.outcome


@dataclass(frozen=True)
class Leaderboard:
    metric: str
    policy: Policy
    entries: list[Entry]  # Best first.
    pairs: list[Pair]  # In the order of the entries, so the top two come first.
    leader_only: bool

    @property
    def untested(self) -> list[str]:
        """Those that have a score, but no test against the leader."""
        leader, *others = self.entries
        tested = {pair.b for pair in self.pairs if pair.a == leader.name and pair.p is not None}
        return [each.name for each in others if each.rank and each.name not in tested]

    @property
    def has_no_test(self) -> bool:
        """Whether the leader has rivals, and can be tested against none of them."""
        return 0 < len(self.untested) == sum(each.rank is not None for each in self.entries[1:])

    def renamed(self, names: Mapping[str, str]) -> Leaderboard:
        return replace(
            self,
            entries=[replace(entry, name=names[entry.name]) for entry in self.entries],
            pairs=[replace(pair, a=names[pair.a], b=names[pair.b]) for pair in self.pairs],
        )


def compare_pairs(
    contenders: Mapping[str, Contender],
    pairs: Sequence[tuple[str, str]],
    metric: str,
    scoring: Scoring,
    alpha: float,
) -> list[Pair]:
    """Each pair's test, not yet corrected. One with a run that lacks the metric has none."""
    place = {name: index for index, name in enumerate(contenders)}
    testable = [(a, b) for a, b in pairs if a in place and b in place]
    indices = [(place[a], place[b]) for a, b in testable]
    found = differences(list(contenders.values()), indices, metric, scoring, alpha)
    tested = {
        (a, b): Pair(
            *(a, b, metric, each.n, each.items, each.by_item, each.score_a, each.score_b),
            *(each.estimate, each.p, each.p_permutation),
            only_a_right=each.only_a_right,
            only_b_right=each.only_b_right,
            detectable=each.detectable,
        )
        for (a, b), each in zip(testable, found, strict=True)
    }
    return [tested.get((a, b)) or Pair(a, b, metric) for a, b in pairs]


def corrected(pairs: Sequence[Pair], alpha: float, family: int | None = None) -> list[Pair]:
    """With Holm's correction over the tested pairs, or over a larger family that they are of."""
    p = np.array([pair.p for pair in pairs if pair.p is not None])
    adjusted = iter(inference.holm(p, max(family or 0, len(p))).tolist())
    return [
        pair
        if pair.p is None
        else replace(pair, p_holm=(q := next(adjusted)), significant=q <= alpha)
        for pair in pairs
    ]


def rank(
    entries: Sequence[Entry],
    contenders: Mapping[str, Contender],
    metric: str,
    policy: Policy,
    scoring: Scoring,
    ranking: Ranking,
) -> Leaderboard:
    """`contenders` has each entry's predictions, with the policy applied."""
    scores = {entry.name: entry.estimate(metric).value for entry in entries}
    scored = {name: score for name, score in scores.items() if score is not None}
    order = sorted(scored, key=lambda name: -scored[name] * METRICS[metric].sign)
    order += [name for name in scores if name not in scored]
    leader_only = len(order) > ranking.all_pairs_up_to
    wanted = [(order[0], b) for b in order[1:]] if leader_only else list(combinations(order, 2))

    tested = compare_pairs(
        {n: contenders[n] for n in scored}, wanted, metric, scoring, ranking.alpha
    )
    # The family is every pair even where few are tested, since the data chose the leader.
    pairs = corrected(tested, ranking.alpha, len(scored) * (len(scored) - 1) // 2)
    place = {name: index for index, name in enumerate(order)}
    wins = [
        (place[pair.a], place[pair.b]) if outcome > 0 else (place[pair.b], place[pair.a])
        for pair in pairs
        if (outcome := pair.outcome)
    ]
    ranks = dict(zip(order, inference.rank_ranges(len(scored), wins), strict=False))
    ranked = [
        replace(each, rank=ranks.get(each.name))
        for each in sorted(entries, key=lambda entry: place[entry.name])
    ]
    return _with_best_marked(Leaderboard(metric, policy, ranked, pairs, leader_only))


def _with_best_marked(board: Leaderboard) -> Leaderboard:
    """Marks the entries that none beats, except those that have no test against the leader."""
    unbeaten = {each.name for each in board.entries if each.rank and each.rank[0] == 1}
    best = set() if board.has_no_test else unbeaten.difference(board.untested)
    marked = [replace(each, among_best=each.name in best) for each in board.entries]
    return replace(board, entries=marked)
