"""The curves of a dataset's runs, as points in a square whose side is 1000."""

from dataclasses import dataclass

import numpy as np

from scoresheet.model import Estimate, Floats
from scoresheet.rendering.report.sections import Section
from scoresheet.stats.curves import Curve, Curves

RUNS_DRAWN, RUNS_AT_FIRST = 12, 6


@dataclass(frozen=True)
class Line:
    run: str
    at_first: bool  # Whether it is shown before the reader chooses.
    roc: str
    precision_recall: str
    reliability: str
    bins: list[tuple[int, int, int, int]]  # Across, down, and the ends of the interval.
    counts: Curve


@dataclass(frozen=True)
class Overlay:
    lines: list[Line]
    stops: list[float]  # The slider's thresholds, ascending.
    start: int
    prevalence: int  # Down: the precision of guessing.


def overlay(section: Section) -> Overlay | None:
    """Each system's first run comes before any second one."""
    curves, shown = section.comparison.curves, set(section.runs)
    turns = [(turn, run) for e in section.entries for turn, run in enumerate(e.runs)]
    runs = [run for _, run in sorted(turns, key=lambda t: t[0]) if run in curves and run in shown]
    runs = [run for run in runs if curves[run].overall.positives and curves[run].overall.negatives]
    lines = [_line(run, curves[run], i < RUNS_AT_FIRST) for i, run in enumerate(runs[:RUNS_DRAWN])]
    if not lines:
        return None
    first, stated = lines[0].counts, section.comparison.cards[runs[0]].source.threshold
    usual = stated if stated is not None else 0.5 if curves[runs[0]].reliability else 0
    stops = first.thresholds[::-1]
    start = min(range(len(stops)), key=lambda index: abs(stops[index] - usual))
    return Overlay(lines, stops, start, _down(first.prevalence))


def _line(run: str, curves: Curves, at_first: bool) -> Line:
    curve = curves.overall
    bins = [(each.predicted, each.observed) for each in curves.reliability]
    return Line(
        run=run,
        at_first=at_first,
        roc=_points(curve.roc()),
        precision_recall=_points(curve.precision_recall()),
        reliability=_points(np.array([(x, observed.value or 0) for x, observed in bins])),
        bins=[(round(1000 * x), *_heights(observed)) for x, observed in bins],
        counts=curves.grid or curve,
    )


def _heights(estimate: Estimate) -> tuple[int, int, int]:
    value = estimate.value or 0
    low, high = (value if end is None else end for end in (estimate.low, estimate.high))
    return _down(value), _down(low), _down(high)


def _down(share: float) -> int:
    return round(1000 * (1 - share))


def _points(points: Floats | None) -> str:
    pairs = [] if points is None else points.tolist()
    return " ".join(dict.fromkeys(f"{round(1000 * x)},{_down(y)}" for x, y in pairs))
