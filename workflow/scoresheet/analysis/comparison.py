"""All that is said of one dataset."""

from dataclasses import dataclass, field

from scoresheet.analysis.breakdowns import Breakdown, HardItem
from scoresheet.analysis.datasets import Dataset
from scoresheet.analysis.ranking import Leaderboard, Pair
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.findings import Finding
from scoresheet.model import Estimate, Size, Task
from scoresheet.settings import Policy, Ranking, Scoring
from scoresheet.stats.curves import Curves
from scoresheet.stats.metrics import title, word


@dataclass(frozen=True)
class Baseline:
    """What a classifier that never looks at the items would score."""

    name: str
    estimates: dict[str, Estimate]

    def estimate(self, metric: str) -> Estimate:
        return self.estimates.get(metric, Estimate())


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    scoring: Scoring
    ranking: Ranking
    policy: Policy  # The chosen one.
    metrics: list[str]  # Those that a table shows. The first is the one to rank by.
    support: list[int]  # The rows of each true class.
    size: Size
    units: int
    cards: dict[str, Scorecard]
    curves: dict[str, Curves]  # Of the runs that have scores.
    # The chosen policy alone, where no prediction is missing.
    runs: dict[Policy, Leaderboard]
    systems: dict[Policy, Leaderboard]  # Empty, unless some system has several seeds.
    baselines: list[Baseline]  # Best first.
    breakdowns: list[Breakdown]
    hardest: list[HardItem]
    methods: list[str]  # Sentences on its intervals and tests.
    findings: list[Finding] = field(default_factory=list)

    @property
    def task(self) -> Task:
        return self.dataset.task

    @property
    def n(self) -> int:
        """The rows that any run has. Where items recur, `size` counts the items."""
        return sum(self.support)

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def metric_title(self) -> str:
        return title(self.metric, self.task)

    @property
    def metric_word(self) -> str:
        return word(self.metric, self.task)

    @property
    def noun(self) -> str:
        """What is ranked."""
        return "system" if self.dataset.seeded else "run"

    def board(self, policy: Policy | None = None) -> Leaderboard:
        """What is ranked: systems where there are seeds, and otherwise runs."""
        return (self.systems or self.runs)[policy or self.policy]

    def run_board(self, policy: Policy | None = None) -> Leaderboard:
        return self.runs[policy or self.policy]

    def system_board(self, policy: Policy | None = None) -> Leaderboard:
        if self.dataset.seeded:
            return self.board(policy)
        return self.run_board(policy).renamed(self.dataset.system_of)

    def on_fewer_items(self, pair: Pair | None) -> bool:
        return pair is not None and 0 < pair.items < self.size.items

    def score(self, run: str, policy: Policy | None = None) -> Estimate:
        """A run's score in the ranking metric."""
        return self.cards[run].estimate(self.metric, policy or self.policy)
