"""The comparison's tables for programs, with every number in full."""

from collections.abc import Iterator, Sequence
from typing import get_args

import pyarrow as pa

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry, Pair
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import mean_name
from scoresheet.rendering.tables.columns import Record, column_name, flat, table_of, with_bounds
from scoresheet.settings import Policy
from scoresheet.stats.metrics import HEADLINE, METRICS

OUTCOMES = {1: "better", 0: "not shown", -1: "worse"}

_RANK = ("rank_low", "rank_high", "among_best")
_COMPARISON = (
    *("dataset", "run", "n", "missing", *with_bounds(HEADLINE)),
    *("share_answered", "missing_on_positive", "missing_on_negative", "tp", "fp", "fn", "tn"),
    *("policy", "ranking_metric", *_RANK),
    *("baseline", "baseline_score", "baseline_p_holm", "beats_baseline"),
    *(f"score_if_{policy}" for policy in get_args(Policy)),
    *with_bounds(name for name in METRICS if name not in HEADLINE),
    *("sha256", "system", "positive", "units", "incomplete", "share_of_items", "baseline_outcome"),
)
_PAIR = (
    *("difference", "low", "high", "p_value", "p_holm", "significant", "metric", "n"),
    *("only_a_right", "only_b_right", "p_permutation", "detectable", "outcome"),
)


def comparison_table(comparisons: Sequence[Comparison], *, baselines: bool = False) -> pa.Table:
    """A row per run and, if asked for, a row per baseline."""
    rows = []
    for comparison in comparisons:
        shared = {
            "dataset": comparison.dataset.name,
            "ranking_metric": comparison.metric,
            "positive": comparison.task.positive,
        }
        rows += [shared | each for each in _runs(comparison)]
        for each in comparison.baselines if baselines else ():
            named = {"run": f"baseline: {each.name}", "is_baseline": True}
            rows.append(shared | named | {"n": comparison.n, "missing": 0} | flat(each.estimates))
    return table_of([*_COMPARISON, "is_baseline"] if baselines else _COMPARISON, rows)


def pairwise_table(comparisons: Sequence[Comparison]) -> pa.Table:
    rows = (
        _pair(pair, "run_a", "run_b") | {"dataset": comparison.dataset.name}
        for comparison in comparisons
        for pair in comparison.run_board().pairs
    )
    return table_of(["dataset", "run_a", "run_b", *_PAIR], rows)


def systems_table(summary: Summary) -> pa.Table:
    """A row per system and dataset, and then the means over datasets."""
    metrics = {each.dataset.name: each.metric for each in summary.comparisons}
    rows = [
        _system(entry, dataset, metrics[dataset])
        for system in summary.systems
        for dataset, entry in system.entries.items()
    ]
    for mean in summary.means:
        rows += [_system(entry, mean.name, mean.board.metric) for entry in mean.board.entries]
    names = ["system", "dataset", "metric", "runs", "mean", "lowest", "highest", "least_answered"]
    return table_of([*names, "sd", "low", "high", *_RANK, "seeds", "incomplete", "run_names"], rows)


def system_pairs_table(summary: Summary) -> pa.Table:
    boards = [(each.dataset.name, each.system_board()) for each in summary.comparisons]
    boards += [(mean.name, mean.board) for mean in summary.means]
    rows = (
        _pair(pair, "system_a", "system_b") | {"dataset": dataset}
        for dataset, board in boards
        for pair in board.pairs
    )
    return table_of(["dataset", "system_a", "system_b", *_PAIR], rows)


def shared_pairs_table(summary: Summary) -> pa.Table:
    rows = (vars(each) | _pair(each.pair, "run_a", "run_b") for each in summary.shared_pairs)
    return table_of(["dataset_a", "run_a", "dataset_b", "run_b", *_PAIR], rows)


def reference_table(summary: Summary) -> pa.Table:
    rows = (
        vars(each)
        | _pair(each.pair, "system", "reference")
        | {"dataset": mean_name(each.datasets), "column": column_name(each.column)}
        | {"score": each.pair.score_a, "reference_score": each.pair.score_b}
        for each in summary.ablations
    )
    names = ["dataset", "system", "reference", "column", "value", "score", "reference_score"]
    return table_of([*names, *_PAIR], rows)


def findings_table(summary: Summary) -> pa.Table:
    rows = (vars(finding) | {"severity": finding.severity} for finding in summary.findings)
    return table_of(["severity", "kind", "subject", "text"], rows)


def _runs(comparison: Comparison) -> Iterator[Record]:
    systems = comparison.dataset.system_of
    for entry in comparison.run_board().entries:
        card, beats = comparison.cards[entry.name], entry.beats_baseline
        record = flat(card.estimates) | _rank(entry)
        record |= {f"score_if_{p}": comparison.score(entry.name, p).value for p in card.by_policy}
        if card.confusion and card.tally:
            record |= vars(card.confusion) | vars(card.tally)
        if against := entry.against_baseline:
            record |= {
                "baseline": against.b,
                "baseline_score": against.score_b,
                "baseline_p_holm": against.p_holm,
                "beats_baseline": None if beats is None else beats == 1,
                "baseline_outcome": None if beats is None else OUTCOMES[beats],
            }
        yield record | {
            "run": entry.name,
            "system": systems[entry.name],
            "is_baseline": False,
            "n": card.n,
            "units": card.units,
            "missing": card.missing,
            "share_answered": card.share_answered,
            "share_of_items": entry.share_of_items,
            "policy": comparison.policy,
            "sha256": card.source.sha256,
        }


def _system(entry: Entry, dataset: str, metric: str) -> Record:
    estimate = entry.estimate(metric)
    scores = [each for each in entry.scores if each is not None and estimate.value is not None]
    return _rank(entry) | {
        "system": entry.name,
        "dataset": dataset,
        "metric": metric,
        "runs": len(entry.runs),
        "run_names": "; ".join(entry.runs),
        "seeds": len(entry.scores) or None,
        "mean": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "lowest": min(scores, default=None),
        "highest": max(scores, default=None),
        "sd": entry.sd,
        "least_answered": entry.share_answered,
    }


def _rank(entry: Entry) -> Record:
    values = (*(entry.rank or (None, None)), entry.among_best)
    return dict(zip(_RANK, values, strict=True), incomplete=entry.incomplete)


def _pair(pair: Pair, a: str, b: str) -> Record:
    """`a` and `b` are the columns of its two sides."""
    return vars(pair) | {
        a: pair.a,
        b: pair.b,
        "difference": pair.difference.value,
        "low": pair.difference.low,
        "high": pair.difference.high,
        "p_value": pair.p,
        "outcome": None if pair.p is None else OUTCOMES[pair.outcome],
    }
