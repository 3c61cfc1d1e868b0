"""Builds the tables that programs read. A column's name decides its type, in every table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from scoresheet.arrow import from_numpy, text_array
from scoresheet.model import TYPES, Estimate

Record = dict[str, Any]

_TEXTS = {
    *("dataset", "dataset_a", "dataset_b", "run", "run_a", "run_b", "run_names", "sha256"),
    *("system", "system_a", "system_b", "reference", "baseline", "baseline_outcome", "outcome"),
    *("metric", "ranking_metric", "policy", "column", "value", "severity", "kind", "subject"),
    *("text", "truth", "positive", "class", "true_class", "predicted_class"),
}
_COUNTS = {
    *("n", "units", "missing", "missing_on_positive", "missing_on_negative", "wrong", "source_row"),
    *("tp", "fp", "fn", "tn", "only_a_right", "only_b_right", "rank_low", "rank_high"),
    *("runs", "seeds"),
}
_FLAGS = {"among_best", "beats_baseline", "is_baseline", "significant", "incomplete"}


def table_of(names: Sequence[str], records: Iterable[Record]) -> pa.Table:
    """What a record lacks is null, and what it has besides is left out."""
    rows = list(records)
    held = set[str]().union(*rows)
    columns = [
        column_of(name, [row.get(name) for row in rows])
        if name in held
        else pa.nulls(len(rows), column_of(name, []).type)
        for name in names
    ]
    return pa.table(columns, names)


def with_bounds(metrics: Iterable[str]) -> list[str]:
    return [name + ending for name in metrics for ending in ("", "_low", "_high")]


def flat(estimates: Mapping[str, Estimate]) -> Record:
    record = {}
    for name, each in estimates.items():
        record[name], record[f"{name}_low"], record[f"{name}_high"] = vars(each).values()
    return record


def column_name(column: str | None) -> str | None:
    """What the `column` column calls a column to slice by."""
    return "(type)" if column == TYPES else column


def column_of(name: str, values: list[Any]) -> pa.Array:
    if name not in _TEXTS:
        numbers = np.array(values, np.float64)
        present = ~np.isnan(numbers)
        kind = np.int64 if name in _COUNTS else np.bool_ if name in _FLAGS else np.float64
        return from_numpy(np.where(present, numbers, 0).astype(kind), present)
    if None not in values:
        return text_array(values)
    present = np.array([each is not None for each in values])
    texts = text_array([each or "" for each in values])
    return texts.take(from_numpy(np.arange(len(values)), present))
