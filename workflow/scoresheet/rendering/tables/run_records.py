"""The tables for programs that look within runs: by slice, class and threshold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.scores import Scores
from scoresheet.analysis.slices import SLICE_METRICS, in_slice_order
from scoresheet.rendering.tables.columns import (
    column_name,
    column_of,
    flat,
    table_of,
    with_bounds,
)
from scoresheet.stats.curves import Curve
from scoresheet.stats.measure import optional
from scoresheet.stats.metrics import HEADLINE, OF_A_CLASS

THRESHOLD_METRICS = (*HEADLINE, "specificity")


@dataclass(frozen=True)
class Confused:
    true_class: str
    predicted_class: str | None  # None for no answer.
    n: int
    share_of_class: float


def slices_table(runs: Iterable[Scores]) -> pa.Table:
    slices = [(run.card.run, each) for run in runs for each in run.slices]
    rows = (
        vars(each) | flat(each.estimates) | {"run": run, "column": column_name(each.column)}
        for run, each in slices
    )
    metrics = in_slice_order(set(SLICE_METRICS).union(*(each.estimates for _, each in slices)))
    return table_of(["run", "column", "value", "n", "missing", *with_bounds(metrics)], rows)


def per_class_table(cards: Iterable[Scorecard]) -> pa.Table:
    rows = (
        flat(each.estimates)
        | {"run": card.run, "class": name, "n": each.support, "missing": each.missing}
        for card in cards
        for name, each in card.per_class.items()
    )
    return table_of(["run", "class", "n", "missing", *with_bounds(OF_A_CLASS)], rows)


def confusions(card: Scorecard) -> Iterator[Confused]:
    """Where no class is positive: the cells off the diagonal, commonest first."""
    names = (*card.classes, None)
    for true, said, n in sorted(card.confusion_cells, key=lambda cell: -cell[2]):
        if true != said:
            name = card.classes[true]
            yield Confused(name, names[said], n, n / card.per_class[name].support)


def confusions_table(card: Scorecard) -> pa.Table:
    return table_of(list(Confused.__annotations__), map(vars, confusions(card)))


def thresholds_table(curve: Curve) -> pa.Table:
    """From the lowest threshold up."""
    columns: dict[str, list[Any]] = {"threshold": curve.thresholds}
    columns |= {name: optional(curve.values(name)) for name in THRESHOLD_METRICS}
    columns |= zip(("tp", "fp", "fn", "tn"), curve.cells().astype(int).tolist(), strict=True)
    return pa.table({name: column_of(name, values[::-1]) for name, values in columns.items()})
