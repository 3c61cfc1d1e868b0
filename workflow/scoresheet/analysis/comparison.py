"""Compares the runs of one dataset: with each other, with baselines, by slice and by item."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scoresheet.analysis.alignment import AlignedRuns
from scoresheet.analysis.checks import check_dataset
from scoresheet.analysis.grouping import Dataset
from scoresheet.analysis.loader import Folds, RunLoader
from scoresheet.analysis.ranking import Entry, Leaderboard, Pair, compare_pairs, rank, with_holm
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scoring import Slice, in_slice_order
from scoresheet.core.config import Policy, Ranking, Scoring
from scoresheet.core.findings import Finding
from scoresheet.core.kind import Baseline, Kind
from scoresheet.core.model import DatasetSize, Estimate, Predictions
from scoresheet.kinds import METRICS, metric_of
from scoresheet.reading.hashes import count_distinct
from scoresheet.stats.curves import Curves
from scoresheet.stats.differences import SystemRuns
from scoresheet.stats.paired import Methods, mean_estimate, methods_for

# Tables and figures show this many values of a column to slice by. slices.csv has them all.
VALUES_SHOWN = 24
HARDEST_LISTED = 1000
# Put before a baseline's name, so that it cannot be the name of a run.
_BASELINE_PREFIX = "\0"


@dataclass(frozen=True)
class Breakdown:
    """One metric, for each run and each of the commonest values of one column."""

    column: str
    metric: str
    values: list[str]
    sizes: list[int]
    left_out: int  # The number of rarer values.
    estimates: dict[str, list[Estimate]]  # By run, and then in the order of `values`.


@dataclass(frozen=True)
class HardItem:
    """An item that more than half of the runs answer wrongly."""

    key: int
    truth: int
    wrong: int
    missing: int
    # One run that got it wrong, and the item's position in that run.
    run: str
    position: int


@dataclass(frozen=True)
class Comparison:
    """Everything that the outputs say about one dataset."""

    dataset: Dataset
    scoring: Scoring
    ranking: Ranking
    policy: Policy  # The configured one.
    metrics: list[str]  # Those that a table shows. The runs are ranked by the first.
    support: list[int]  # The rows of each true class.
    size: DatasetSize
    units: int
    cards: dict[str, Scorecard]
    curves: dict[str, Curves]  # For the runs that have scores.
    # A leaderboard for each policy. If no prediction is missing, only for the configured one.
    run_boards: dict[Policy, Leaderboard]
    system_boards: dict[Policy, Leaderboard]  # Empty, unless some system has several seeds.
    baselines: dict[str, dict[str, Estimate]]  # Each baseline's estimates, best first.
    breakdowns: list[Breakdown]
    hardest: list[HardItem]
    methods: Methods | None
    findings: list[Finding] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def kind(self) -> Kind:
        return self.dataset.kind

    @property
    def n(self) -> int:
        """The rows that any run has. If items recur, `size` counts the items."""
        return sum(self.support)

    @property
    def metric(self) -> str:
        return self.metrics[0]

    @property
    def metric_title(self) -> str:
        return metric_of(self.kind, self.metric).title

    @property
    def metric_word(self) -> str:
        return metric_of(self.kind, self.metric).word

    @property
    def policies(self) -> list[Policy]:
        """The policies that have a leaderboard."""
        return list(self.run_boards)

    @property
    def policy_note(self) -> str:
        """Completes the sentence "Missing predictions are …"."""
        return self.kind.describe_policy(self.policy)

    @property
    def kind_note(self) -> str:
        return next(iter(self.cards.values())).kind_note

    @property
    def noun(self) -> str:
        """What `board` ranks."""
        return "system" if self.dataset.seeded else "run"

    def board(self, policy: Policy | None = None) -> Leaderboard:
        """The main leaderboard: of systems if there are seeds, and otherwise of runs."""
        return (self.system_boards or self.run_boards)[policy or self.policy]

    def run_board(self, policy: Policy | None = None) -> Leaderboard:
        return self.run_boards[policy or self.policy]

    def system_board(self, policy: Policy | None = None) -> Leaderboard:
        if self.dataset.seeded:
            return self.board(policy)
        return self.run_board(policy).renamed(self.dataset.system_of)

    def on_fewer_items(self, pair: Pair | None) -> bool:
        """Whether the pair was compared on only some of the dataset's items."""
        return pair is not None and 0 < pair.items < self.size.items

    def score(self, run: str, policy: Policy | None = None) -> Estimate:
        """A run's score in the ranking metric."""
        return self.cards[run].estimate(self.metric, policy or self.policy)


def with_all_folds(loader: RunLoader, comparisons: Sequence[Comparison]) -> RunLoader:
    """A loader that also gives the joined runs of these datasets."""
    folds: Folds = {}
    for comparison in comparisons:
        folds |= comparison.dataset.folds
    return loader.with_folds(folds, comparisons[0].scoring) if folds else loader


def compare_dataset(
    dataset: Dataset, loader: RunLoader, scoring: Scoring, ranking: Ranking
) -> Comparison:
    loader, kind = loader.with_folds(dataset.folds, scoring), dataset.kind
    configured = kind.policy_for(scoring.missing)
    results = {run: loader.result_with_policy(run, configured, scoring) for run in dataset.runs}
    cards = {run: result.card for run, result in results.items()}
    aligned = loader.aligned(dataset.runs, kind)

    available = {name for card in cards.values() for name in card.estimates}
    metric = ranking.metric or next(name for name in kind.ranking_metrics if name in available)
    metrics = list(dict.fromkeys([metric, *kind.table_metrics(available)]))
    # The baselines and the methods paragraph follow the run that has the most metrics.
    fullest = max(
        cards, key=lambda run: (metric in cards[run].estimates, len(cards[run].estimates))
    )
    example = aligned.predictions(fullest, configured)
    baselines = kind.baselines(example, metric, scoring)

    def leaderboard(
        members: Mapping[str, list[str]], predictions: dict[str, Predictions], policy: Policy
    ) -> Leaderboard:
        systems = {name: [[predictions[run] for run in runs]] for name, runs in members.items()}
        entries = [
            make_entry(name, runs, systems[name], cards, aligned, metrics, policy, scoring)
            for name, runs in members.items()
        ]
        if baselines:
            entries = _test_against_baselines(entries, systems, baselines, metric, scoring, ranking)
        return rank(entries, systems, metric, policy, scoring, ranking)

    run_boards, system_boards = {}, {}
    complete = all(run.predictions.complete for run in aligned.runs.values())
    for policy in [configured] if complete else kind.policies:
        predictions = {run: aligned.predictions(run, policy) for run in dataset.runs}
        run_boards[policy] = leaderboard({run: [run] for run in dataset.runs}, predictions, policy)
        if dataset.seeded:
            system_boards[policy] = leaderboard(dataset.systems, predictions, policy)

    slices = {entry.name: results[entry.name].slices for entry in run_boards[configured].entries}
    within_class = map(kind.metric_within_class, range(kind.class_count))
    comparison = Comparison(
        dataset=dataset,
        scoring=scoring,
        ranking=ranking,
        policy=configured,
        metrics=metrics,
        support=np.bincount(aligned.truth, minlength=kind.class_count).tolist(),
        size=aligned.size(),
        units=len(aligned) if aligned.units is None else count_distinct(aligned.units),
        cards=cards,
        curves={run: result.curves for run, result in results.items() if result.curves},
        run_boards=run_boards,
        system_boards=system_boards,
        baselines={baseline.name: baseline.estimates for baseline in baselines if baseline.shown},
        breakdowns=_breakdowns(slices, {*metrics, *within_class}),
        hardest=_hardest_items(aligned),
        methods=methods_for(example, metric, scoring),
    )
    return replace(comparison, findings=list(check_dataset(comparison, aligned, results)))


def make_entry(
    name: str,
    runs: list[str],
    system: SystemRuns,
    cards: Mapping[str, Scorecard],
    aligned: AlignedRuns,
    metrics: Sequence[str],
    policy: Policy,
    scoring: Scoring,
) -> Entry:
    """The entry for one run or for the mean of several seeds, in the metrics that all have."""
    of_runs = [cards[run].by_policy[policy] for run in runs]
    return Entry(
        name=name,
        runs=runs,
        estimates={
            metric: mean_estimate(system, metric, scoring) if len(runs) > 1 else of_runs[0][metric]
            for metric in metrics
            if all(metric in estimates for estimates in of_runs)
        },
        scores=[cards[run].estimate(metrics[0], policy).value for run in runs],
        share_answered=min(cards[run].share_answered for run in runs),
        share_of_items=min(map(aligned.share_of_items, runs)),
    )


def _test_against_baselines(
    entries: list[Entry],
    systems: Mapping[str, SystemRuns],
    baselines: Sequence[Baseline],
    metric: str,
    scoring: Scoring,
    ranking: Ranking,
) -> list[Entry]:
    """Tests each entry against the baseline that does best on the items that the entry answered."""
    rivals = {_BASELINE_PREFIX + baseline.name: [[baseline.predictions]] for baseline in baselines}
    wanted = []
    for name, (seeds,) in systems.items():
        # On all the items, the best baseline is known to be the first.
        candidates = list(rivals)[:1] if all(run.complete for run in seeds) else rivals
        wanted += [(name, rival) for rival in candidates]

    def baseline_merit(pair: Pair) -> float:
        return -np.inf if pair.score_b is None else pair.score_b * METRICS[metric].sign

    hardest: dict[str, Pair] = {}
    for pair in compare_pairs({**systems, **rivals}, wanted, metric, scoring, ranking.alpha):
        hardest[pair.a] = max(hardest.get(pair.a, pair), pair, key=baseline_merit)
    tests = with_holm([hardest[entry.name] for entry in entries], ranking.alpha)
    return [
        replace(entry, against_baseline=replace(pair, b=pair.b.removeprefix(_BASELINE_PREFIX)))
        for entry, pair in zip(entries, tests, strict=True)
    ]


def _breakdowns(slices: dict[str, list[Slice]], metrics: Collection[str]) -> list[Breakdown]:
    """`slices` has each run's slices, in the order in which the runs are to be shown."""
    sizes: dict[tuple[str, str], dict[str, int]] = {}
    by_run: dict[str, dict[tuple[str, str], dict[str, Estimate]]] = {run: {} for run in slices}
    for run, of_run in slices.items():
        for slice_ in of_run:
            by_run[run][slice_.column, slice_.value] = slice_.estimates
            for metric in slice_.estimates.keys() & metrics:
                size_of = sizes.setdefault((slice_.column, metric), {})
                size_of[slice_.value] = max(size_of.get(slice_.value, 0), slice_.n)

    breakdowns, metric_order = [], in_slice_order(metrics)
    for column, metric in sorted(sizes, key=lambda key: (key[0], metric_order.index(key[1]))):
        largest_first = sorted(sizes[column, metric].items(), key=lambda pair: (-pair[1], pair[0]))
        shown = dict(largest_first[:VALUES_SHOWN])
        estimates = {
            run: [of_run.get((column, value), {}).get(metric, Estimate()) for value in shown]
            for run, of_run in by_run.items()
        }
        left_out = len(largest_first) - len(shown)
        breakdowns.append(
            Breakdown(column, metric, [*shown], [*shown.values()], left_out, estimates)
        )
    return breakdowns


def _hardest_items(aligned: AlignedRuns) -> list[HardItem]:
    """A missing answer is no sign of a wrong label, so it does not count as wrong here."""
    runs = list(aligned.runs)
    if len(runs) < 2:
        return []
    wrong, missing, example_run, example_position = np.zeros((4, len(aligned)), np.int32)
    for index, run in reversed(list(enumerate(runs))):
        positions, credit = aligned.positions[run], aligned.runs[run].predictions.credit
        errors = np.flatnonzero(credit < 0.5)
        rows = positions[errors]
        wrong[rows] += 1
        example_run[rows], example_position[rows] = index, errors
        missing[positions[np.isnan(credit)]] += 1
    hard = np.flatnonzero(2 * wrong > len(runs))
    hard = hard[np.argsort(-wrong[hard], kind="stable")][:HARDEST_LISTED]
    columns = [array[hard].tolist() for array in (aligned.keys, aligned.truth, wrong, missing)]
    run_names = [runs[index] for index in example_run[hard]]
    return list(map(HardItem, *columns, run_names, example_position[hard].tolist(), strict=True))
