"""Compares the runs of one dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scoresheet.analysis.alignment import Aligned
from scoresheet.analysis.breakdowns import break_down, hardest_items
from scoresheet.analysis.comparison import Baseline, Comparison
from scoresheet.analysis.dataset_checks import check_dataset
from scoresheet.analysis.datasets import Dataset
from scoresheet.analysis.library import Library
from scoresheet.analysis.ranking import Entry, Leaderboard, Pair, compare_pairs, corrected, rank
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scores import policy_for
from scoresheet.model import NEGATIVE, Predictions
from scoresheet.reading.hashes import count_distinct
from scoresheet.settings import Policy, Ranking, Scoring
from scoresheet.stats.baselines import baselines
from scoresheet.stats.description import describe
from scoresheet.stats.intervals import estimates
from scoresheet.stats.metrics import HEADLINE, METRICS
from scoresheet.stats.paired import Contender, mean_estimate

# The first of these that any run has is the default to rank by.
RANKED_BY = ("f1_score", "accuracy", "roc_auc")
_BASELINE = "\0"  # Put before a baseline's name, so that no run has that name.


def compare(dataset: Dataset, library: Library, scoring: Scoring, ranking: Ranking) -> Comparison:
    chosen = policy_for(dataset.task, scoring.missing)
    scores = {run: library.scores_under(run, chosen, scoring) for run in dataset.runs}
    cards = {run: each.card for run, each in scores.items()}
    aligned = library.aligned(dataset.runs, dataset.task)
    metrics = _metrics(cards, ranking)
    richest = max(cards, key=lambda run: (metrics[0] in (has := cards[run].estimates), len(has)))
    sample = aligned.predictions(richest, chosen)
    shown, guesses = _baselines(sample, metrics[0], scoring)

    def board(members: Mapping[str, list[str]], predicted: dict[str, Predictions]) -> Leaderboard:
        contenders = {name: [[predicted[run] for run in runs]] for name, runs in members.items()}
        entries = [
            make_entry(name, runs, contenders[name], cards, aligned, metrics, policy, scoring)
            for name, runs in members.items()
        ]
        if guesses:
            entries = _against(guesses, entries, contenders, metrics[0], scoring, ranking)
        return rank(entries, contenders, metrics[0], policy, scoring, ranking)

    runs, systems = {}, {}
    complete = all(run.predictions.complete for run in aligned.runs.values())
    for policy in [chosen] if complete else dataset.task.policies:
        predicted = {run: aligned.predictions(run, policy) for run in dataset.runs}
        runs[policy] = board({run: [run] for run in dataset.runs}, predicted)
        if dataset.seeded:
            systems[policy] = board(dataset.systems, predicted)

    slices = {entry.name: scores[entry.name].slices for entry in runs[chosen].entries}
    comparison = Comparison(
        dataset=dataset,
        scoring=scoring,
        ranking=ranking,
        policy=chosen,
        metrics=metrics,
        support=np.bincount(aligned.truth, minlength=len(dataset.task.classes)).tolist(),
        size=aligned.size(),
        units=len(aligned) if aligned.units is None else count_distinct(aligned.units),
        cards=cards,
        curves={run: each.curves for run, each in scores.items() if each.curves},
        runs=runs,
        systems=systems,
        baselines=shown,
        breakdowns=break_down(slices, {*metrics, "specificity"}),
        hardest=hardest_items(aligned),
        methods=describe(sample, scoring, metrics[0], seeds=dataset.seeded),
    )
    return replace(comparison, findings=list(check_dataset(comparison, aligned, scores)))


def _metrics(cards: Mapping[str, Scorecard], ranking: Ranking) -> list[str]:
    has = {name for card in cards.values() for name in card.estimates}
    ranked_by = ranking.metric or next(name for name in RANKED_BY if name in has)
    further = [name for name in (*HEADLINE, "roc_auc") if name in has]
    if "accuracy" not in has:
        further.append("average_precision")
    return list(dict.fromkeys([ranked_by, *further]))


def make_entry(
    name: str,
    runs: list[str],
    contender: Contender,
    cards: Mapping[str, Scorecard],
    aligned: Aligned,
    metrics: Sequence[str],
    policy: Policy,
    scoring: Scoring,
) -> Entry:
    """A run, or the mean of several seeds, in those of the metrics that all of them have."""
    each = [cards[run].by_policy[policy] for run in runs]
    return Entry(
        name=name,
        runs=runs,
        estimates={
            metric: mean_estimate(contender, metric, scoring) if runs[1:] else each[0][metric]
            for metric in metrics
            if all(metric in found for found in each)
        },
        scores=[cards[run].estimate(metrics[0], policy).value for run in runs],
        share_answered=min(cards[run].share_answered for run in runs),
        share_of_items=min(map(aligned.share_of_items, runs)),
    )


def _baselines(
    sample: Predictions, metric: str, scoring: Scoring
) -> tuple[list[Baseline], dict[str, Predictions]]:
    """The baselines to show, and the predictions of all that have a score. The best comes first."""
    guesses = baselines(sample, scoring.seed)
    found = [Baseline(name, estimates(guess, scoring)) for name, guess in guesses.items()]
    found = [each for each in found if metric in each.estimates]
    if not found:
        return [], {}

    def merit(baseline: Baseline) -> tuple[bool, float]:
        value = baseline.estimate(metric).value
        return value is None, -(value or 0) * METRICS[metric].sign

    best, *others = sorted(found, key=merit)
    if METRICS[metric].of_scores:
        # All of them give each class's share of the items as its probability.
        shares = replace(guesses[best.name], predicted=None)
        return [Baseline("class shares", estimates(shares, scoring))], {"class shares": shares}
    in_order = {each.name: guesses[each.name] for each in (best, *others)}
    # Never flagging is of interest only where it is the one to beat.
    if sample.task.has_positive:
        others = [each for each in others if each.name != f"always {sample.task.classes[NEGATIVE]}"]
    return [best, *others], in_order


def _against(
    guesses: Mapping[str, Predictions],
    entries: list[Entry],
    contenders: Mapping[str, Contender],
    metric: str,
    scoring: Scoring,
    ranking: Ranking,
) -> list[Entry]:
    """Tests each entry against the baseline that does best on the items that the entry answered."""
    rivals = {_BASELINE + name: [[guess]] for name, guess in guesses.items()}
    wanted = []
    for name, (seeds,) in contenders.items():
        complete = all(each.complete for each in seeds)
        wanted += [(name, rival) for rival in list(rivals)[: 1 if complete else None]]

    def merit(pair: Pair) -> float:
        return -np.inf if pair.score_b is None else pair.score_b * METRICS[metric].sign

    hardest: dict[str, Pair] = {}
    for pair in compare_pairs({**contenders, **rivals}, wanted, metric, scoring, ranking.alpha):
        hardest[pair.a] = max(hardest.get(pair.a, pair), pair, key=merit)
    tests = corrected([hardest[entry.name] for entry in entries], ranking.alpha)
    return [
        replace(entry, against_baseline=replace(pair, b=pair.b.removeprefix(_BASELINE)))
        for entry, pair in zip(entries, tests, strict=True)
    ]
