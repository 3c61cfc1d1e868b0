"""Where a dataset's errors are: by slice, and by item."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scoresheet.analysis.alignment import Aligned
from scoresheet.analysis.slices import Slice, in_slice_order
from scoresheet.model import Estimate

# The outputs that are meant to be read show this many values of a column. slices.csv has them all.
VALUES_SHOWN = 24
HARDEST_LISTED = 1000


@dataclass(frozen=True)
class Breakdown:
    """One metric, by run and by the commonest values of one column."""

    column: str
    metric: str
    values: list[str]
    sizes: list[int]
    left_out: int
    cells: dict[str, list[Estimate]]


@dataclass(frozen=True)
class HardItem:
    """An item that more than half of the runs answer wrongly."""

    key: int
    truth: int
    wrong: int
    missing: int
    run: str  # One of those that got it wrong,
    place: int  # and where it stands in that run.


def break_down(slices: dict[str, list[Slice]], metrics: Collection[str]) -> list[Breakdown]:
    """`slices` has each run's, in the order in which the runs are to be shown."""
    sizes: dict[tuple[str, str], dict[str, int]] = {}
    for each in (each for of_run in slices.values() for each in of_run):
        for metric in each.estimates.keys() & metrics:
            known = sizes.setdefault((each.column, metric), {})
            known[each.value] = max(known.get(each.value, 0), each.n)

    found = {run: {(s.column, s.value): s.estimates for s in each} for run, each in slices.items()}
    breakdowns, order = [], in_slice_order(metrics)
    for column, metric in sorted(sizes, key=lambda key: (key[0], order.index(key[1]))):
        by_size = sorted(sizes[column, metric].items(), key=lambda entry: (-entry[1], entry[0]))
        shown = dict(by_size[:VALUES_SHOWN])
        cells = {
            run: [scores.get((column, value), {}).get(metric, Estimate()) for value in shown]
            for run, scores in found.items()
        }
        left_out = len(by_size) - len(shown)
        breakdowns.append(Breakdown(column, metric, [*shown], [*shown.values()], left_out, cells))
    return breakdowns


def hardest_items(aligned: Aligned) -> list[HardItem]:
    """A missing prediction says nothing of the label, so only answers count as wrong here."""
    runs = list(aligned.runs)
    if len(runs) < 2:
        return []
    wrong, missing, witness, place = np.zeros((4, len(aligned)), np.int32)
    for index in reversed(range(len(runs))):
        places, credit = aligned.places[runs[index]], aligned.runs[runs[index]].predictions.credit
        own = np.flatnonzero(credit < 0.5)
        rows = places[own]
        wrong[rows] += 1
        witness[rows], place[rows] = index, own
        missing[places[np.isnan(credit)]] += 1
    hard = np.flatnonzero(2 * wrong > len(runs))
    hard = hard[np.argsort(-wrong[hard], kind="stable")][:HARDEST_LISTED]
    columns = (each[hard].tolist() for each in (aligned.keys, aligned.truth, wrong, missing))
    names = [runs[index] for index in witness[hard]]
    return list(map(HardItem, *columns, names, place[hard].tolist(), strict=True))
