"""The CSV tables, which are for programs and give every number in full.

The top-level tables are pandas DataFrames, which `evaluate` also returns. The tables of each run
and dataset go straight to Arrow: there can be thousands, and a DataFrame takes milliseconds.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.ranking import Entry, Pair
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scoring import RunResult, in_slice_order
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import mean_name
from scoresheet.core.arrow import from_numpy, text_array
from scoresheet.core.config import Policy
from scoresheet.core.model import TYPES, Bools, Estimate, Run
from scoresheet.kinds import HEADLINE_METRICS, METRICS, SLICE_METRICS
from scoresheet.kinds.classification import CLASS_METRICS, THRESHOLD_METRICS
from scoresheet.stats.curves import Curves

# One row. A column that it lacks is empty, and a key that is not a column is ignored.
Record = dict[str, Any]

OUTCOMES = {1: "better", 0: "not shown", -1: "worse"}

# A column's name decides its type, in every table. Columns that are not listed hold floats.
_TEXT_COLUMNS = {
    *("dataset", "dataset_a", "dataset_b", "run", "run_a", "run_b", "run_names", "sha256"),
    *("system", "system_a", "system_b", "reference", "baseline", "baseline_outcome", "outcome"),
    *("metric", "ranking_metric", "policy", "column", "value", "severity", "kind", "subject"),
    *("text", "truth", "positive", "class", "true_class", "predicted_class", "group", "name"),
}
_INTEGER_COLUMNS = {
    *("n", "units", "missing", "missing_on_positive", "missing_on_negative", "wrong", "source_row"),
    *("tp", "fp", "fn", "tn", "only_a_right", "only_b_right", "rank_low", "rank_high"),
    *("runs", "seeds"),
}
_BOOLEAN_COLUMNS = {"among_best", "beats_baseline", "is_baseline", "significant", "incomplete"}


def with_bounds(metrics: Iterable[str]) -> list[str]:
    return [name + suffix for name in metrics for suffix in ("", "_low", "_high")]


def flatten(estimates: Mapping[str, Estimate]) -> Record:
    """Gives each estimate the three columns of `with_bounds`."""
    record = {}
    for name, estimate in estimates.items():
        record[name] = estimate.value
        record[f"{name}_low"], record[f"{name}_high"] = estimate.low, estimate.high
    return record


_RANK_COLUMNS = ("rank_low", "rank_high", "among_best")
_COMPARISON_COLUMNS = (
    *("dataset", "run", "n", "missing", *with_bounds(HEADLINE_METRICS)),
    *("share_answered", "missing_on_positive", "missing_on_negative", "tp", "fp", "fn", "tn"),
    *("policy", "ranking_metric", *_RANK_COLUMNS),
    *("baseline", "baseline_score", "baseline_p_holm", "beats_baseline"),
    *(f"score_if_{policy}" for policy in get_args(Policy)),
    *with_bounds(name for name in METRICS if name not in HEADLINE_METRICS),
    *("sha256", "system", "positive", "units", "incomplete", "share_of_items", "baseline_outcome"),
)
_TEST_COLUMNS = (
    *("difference", "low", "high", "p_value", "p_holm", "significant", "metric", "n"),
    *("only_a_right", "only_b_right", "p_permutation", "detectable", "outcome"),
)
_PAIRWISE_COLUMNS = ("dataset", "run_a", "run_b", *_TEST_COLUMNS)


def data_frame(columns: Sequence[str], records: Iterable[Record]) -> pd.DataFrame:
    """As with `pandas.read_csv`, a column of integers with gaps becomes floats."""
    frame = pd.DataFrame(list(records), columns=columns)
    is_complete, types = frame.notna().all(), {}
    for name in columns:
        if name in _TEXT_COLUMNS:
            types[name] = "str"
        elif name in _BOOLEAN_COLUMNS:
            types[name] = "bool" if is_complete[name] else "object"
        else:
            types[name] = "int64" if name in _INTEGER_COLUMNS and is_complete[name] else "float64"
    return frame.astype(types)


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """For writing, so that every CSV file formats its numbers and quotes its text the same way."""
    schema = pa.schema([(name, _arrow_column(name, []).type) for name in frame.columns])
    return pa.Table.from_pandas(frame, schema, preserve_index=False, nthreads=1)


def _arrow_table(columns: Sequence[str], records: Iterable[Record]) -> pa.Table:
    rows = list(records)
    used = set[str]().union(*rows)
    arrays = [
        _arrow_column(name, [row.get(name) for row in rows])
        if name in used
        else pa.nulls(len(rows), _arrow_column(name, []).type)
        for name in columns
    ]
    return pa.table(arrays, columns)


def _arrow_column(name: str, values: list[Any]) -> pa.Array:
    if name in _TEXT_COLUMNS:
        if None not in values:
            return text_array(values)
        present = np.array([value is not None for value in values])
        texts = text_array([value or "" for value in values])
        return texts.take(from_numpy(np.arange(len(values)), present))
    numbers = np.array(values, np.float64)
    present = ~np.isnan(numbers)
    dtype = int if name in _INTEGER_COLUMNS else bool if name in _BOOLEAN_COLUMNS else float
    return from_numpy(np.where(present, numbers, 0).astype(dtype), present)


# The top-level tables


def comparison(summary: Summary) -> pd.DataFrame:
    rows = (row for comparison in summary.comparisons for row in _run_records(comparison))
    return data_frame(_COMPARISON_COLUMNS, rows)


def pairwise(summary: Summary) -> pd.DataFrame:
    rows = (row for comparison in summary.comparisons for row in _run_pair_records(comparison))
    return data_frame(_PAIRWISE_COLUMNS, rows)


def systems(summary: Summary) -> pd.DataFrame:
    """A row for each system on each dataset, and then the means over datasets."""
    comparisons = summary.by_dataset
    rows = [
        _system_record(entry, dataset, comparisons[dataset].metric)
        for system in summary.systems
        for dataset, entry in system.entries.items()
    ]
    for mean in summary.means:
        rows += [
            _system_record(entry, mean.name, mean.board.metric) for entry in mean.board.entries
        ]
    columns = (
        *("system", "dataset", "metric", "runs", "mean", "lowest", "highest", "least_answered"),
        *("sd", "low", "high", *_RANK_COLUMNS, "seeds", "incomplete", "run_names"),
    )
    return data_frame(columns, rows)


def system_pairs(summary: Summary) -> pd.DataFrame:
    boards = [(comparison.name, comparison.system_board()) for comparison in summary.comparisons]
    boards += [(mean.name, mean.board) for mean in summary.means]
    rows = (
        _pair_record(pair, "system_a", "system_b") | {"dataset": dataset}
        for dataset, board in boards
        for pair in board.pairs
    )
    return data_frame(["dataset", "system_a", "system_b", *_TEST_COLUMNS], rows)


def shared_pairs(summary: Summary) -> pd.DataFrame:
    rows = (
        vars(shared) | _pair_record(shared.pair, "run_a", "run_b")
        for shared in summary.shared_pairs
    )
    return data_frame(["dataset_a", "run_a", "dataset_b", "run_b", *_TEST_COLUMNS], rows)


def reference(summary: Summary) -> pd.DataFrame:
    rows = (
        _pair_record(ablation.pair, "system", "reference")
        | {
            "dataset": mean_name(ablation.datasets),
            "column": _column_label(ablation.column),
            "value": ablation.value,
            "score": ablation.pair.score_a,
            "reference_score": ablation.pair.score_b,
        }
        for ablation in summary.ablations
    )
    columns = ["dataset", "system", "reference", "column", "value", "score", "reference_score"]
    return data_frame([*columns, *_TEST_COLUMNS], rows)


def findings(summary: Summary) -> pd.DataFrame:
    rows = (
        vars(finding) | {"severity": finding.severity, "kind": finding.category}
        for finding in summary.findings
    )
    return data_frame(["severity", "kind", "subject", "text"], rows)


# The tables of a dataset


def dataset_comparison(comparison: Comparison) -> pa.Table:
    """Unlike the top-level table, this also has a row for each baseline."""
    baselines = (
        _dataset_fields(comparison)
        | flatten(estimates)
        | {"run": f"baseline: {name}", "is_baseline": True, "n": comparison.n, "missing": 0}
        for name, estimates in comparison.baselines.items()
    )
    columns = [*_COMPARISON_COLUMNS, "is_baseline"]
    return _arrow_table(columns, [*_run_records(comparison), *baselines])


def dataset_pairwise(comparison: Comparison) -> pa.Table:
    return _arrow_table(_PAIRWISE_COLUMNS, _run_pair_records(comparison))


def dataset_slices(comparison: Comparison, loader: RunLoader) -> pa.Table:
    policy, scoring = comparison.policy, comparison.scoring
    return slices(loader.result_with_policy(run, policy, scoring) for run in comparison.cards)


def hardest_items(comparison: Comparison, loader: RunLoader) -> pa.Table:
    label_of = dict(enumerate(comparison.kind.classes))
    rows: list[Record] = [
        vars(item) | {"truth": label_of.get(item.truth), "runs": len(comparison.cards)}
        for item in comparison.hardest
    ]
    by_run: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        by_run[row["run"]].append(row)
    for name, of_run in by_run.items():
        run, positions = loader.run(name), np.array([row["position"] for row in of_run])
        texts, numbers = run.source_rows.texts(positions), run.items.rows[positions]
        for row, text, number in zip(of_run, texts, numbers, strict=True):
            row.update(text=text, source_row=number)
    return _arrow_table(["text", "truth", "wrong", "missing", "runs", "run", "source_row"], rows)


# The tables of a run. The first two also serve a dataset.


def slices(results: Iterable[RunResult]) -> pa.Table:
    rows, metrics = [], set(SLICE_METRICS)
    for result in results:
        for slice_ in result.slices:
            labels = {"run": result.card.run, "column": _column_label(slice_.column)}
            rows.append(vars(slice_) | flatten(slice_.estimates) | labels)
            metrics.update(slice_.estimates)
    columns = ["run", "column", "value", "n", "missing", *with_bounds(in_slice_order(metrics))]
    return _arrow_table(columns, rows)


def per_class(cards: Collection[Scorecard]) -> pa.Table | None:
    rows = [
        flatten(scores.estimates)
        | {"run": card.run, "class": name, "n": scores.support, "missing": scores.missing}
        for card in cards
        for name, scores in card.per_class.items()
    ]
    columns = ["run", "class", "n", "missing", *with_bounds(CLASS_METRICS)]
    return _arrow_table(columns, rows) if rows else None


def confusions(card: Scorecard) -> pa.Table | None:
    names = (*card.classes, None)
    rows = [
        {
            "true_class": names[truth],
            "predicted_class": names[predicted],
            "n": n,
            "share_of_class": n / card.per_class[card.classes[truth]].support,
        }
        for truth, predicted, n in card.commonest_confusions
    ]
    columns = ["true_class", "predicted_class", "n", "share_of_class"]
    return _arrow_table(columns, rows) if card.per_class else None


def thresholds(curves: Curves) -> pa.Table:
    """From the lowest threshold up."""
    curve = curves.grid or curves.overall
    columns: dict[str, list[Any]] = {"threshold": curve.thresholds}
    columns |= {name: curve.values(metric).tolist() for name, metric in THRESHOLD_METRICS.items()}
    columns |= zip(("tp", "fp", "fn", "tn"), curve.cells().tolist(), strict=True)
    return pa.table({name: _arrow_column(name, values[::-1]) for name, values in columns.items()})


def errors(run: Run, is_error: Bools) -> pa.Table:
    """The file's own rows. The most confident errors come first, if the run gives scores."""
    kind, positions = run.predictions.kind, np.flatnonzero(is_error)
    confidence = kind.confidence(run.predictions.take(positions))
    if confidence is not None:
        order = np.argsort(-confidence, kind="stable")
        positions, confidence = positions[order], confidence[order]
    predictions = run.predictions.take(positions)
    added = {
        "source_row": from_numpy(run.items.rows[positions]),
        "prediction_missing": from_numpy(~predictions.answered),
        **kind.error_columns(predictions),
    }
    if confidence is not None:
        added["confidence"] = from_numpy(confidence, ~np.isnan(confidence))
    table = run.source_rows.take(positions)
    for name, column in added.items():
        while name in table.column_names:
            name += "_"
        table = table.append_column(name, column)
    return table


def _column_label(column: str | None) -> str | None:
    return "(type)" if column == TYPES else column


def _dataset_fields(comparison: Comparison) -> Record:
    return {
        "dataset": comparison.name,
        "ranking_metric": comparison.metric,
        "positive": comparison.kind.positive,
    }


def _run_records(comparison: Comparison) -> Iterator[Record]:
    system_of = comparison.dataset.system_of
    for entry in comparison.run_board().entries:
        card, outcome = comparison.cards[entry.name], entry.beats_baseline
        record = _dataset_fields(comparison) | flatten(card.estimates) | _rank_fields(entry)
        for policy in card.by_policy:
            record[f"score_if_{policy}"] = comparison.score(entry.name, policy).value
        if card.confusion and card.tally:
            record |= vars(card.confusion) | vars(card.tally)
        if against := entry.against_baseline:
            record |= {
                "baseline": against.b,
                "baseline_score": against.score_b,
                "baseline_p_holm": against.p_holm,
                "beats_baseline": None if outcome is None else outcome == 1,
                "baseline_outcome": None if outcome is None else OUTCOMES[outcome],
            }
        yield record | {
            "run": entry.name,
            "system": system_of[entry.name],
            "is_baseline": False,
            "n": card.n,
            "units": card.units,
            "missing": card.missing,
            "share_answered": card.share_answered,
            "share_of_items": entry.share_of_items,
            "policy": comparison.policy,
            "sha256": card.source.sha256,
        }


def _run_pair_records(comparison: Comparison) -> Iterator[Record]:
    for pair in comparison.run_board().pairs:
        yield _pair_record(pair, "run_a", "run_b") | {"dataset": comparison.name}


def _system_record(entry: Entry, dataset: str, metric: str) -> Record:
    mean = entry.estimate(metric)
    scores = [score for score in entry.scores if score is not None and mean.value is not None]
    return _rank_fields(entry) | {
        "system": entry.name,
        "dataset": dataset,
        "metric": metric,
        "runs": len(entry.runs),
        "run_names": "; ".join(entry.runs),
        "seeds": len(entry.scores) or None,
        "mean": mean.value,
        "low": mean.low,
        "high": mean.high,
        "lowest": min(scores, default=None),
        "highest": max(scores, default=None),
        "sd": entry.sd,
        "least_answered": entry.share_answered,
    }


def _rank_fields(entry: Entry) -> Record:
    best, worst = entry.rank or (None, None)
    return {
        "rank_low": best,
        "rank_high": worst,
        "among_best": entry.among_best,
        "incomplete": entry.incomplete,
    }


def _pair_record(pair: Pair, column_a: str, column_b: str) -> Record:
    return vars(pair) | {
        column_a: pair.a,
        column_b: pair.b,
        "difference": pair.difference.value,
        "low": pair.difference.low,
        "high": pair.difference.high,
        "p_value": pair.p,
        "outcome": None if pair.p is None else OUTCOMES[pair.outcome],
    }
