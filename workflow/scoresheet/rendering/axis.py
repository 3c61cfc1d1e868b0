"""The axis of a forest plot, the same in the figure and in the page."""

import math
from collections.abc import Iterable

from scoresheet.model import Estimate

Ends = tuple[float, float]


def forest_axis(scores: Iterable[Estimate], seeds: Iterable[float | None]) -> Ends:
    """Round ends that hold all, and leave the differences large enough to see."""
    values = (*(end for score in scores for end in vars(score).values()), *seeds)
    known = [x for x in values if x is not None and math.isfinite(x)] or [0, 1]
    low, high = min(known), max(known)
    steps = 10 if high - low > 0.1 or high == low else 100
    first = math.floor(low * steps)
    last = max(math.ceil(high * steps), first + (high < 1))
    return min(first, last - 1) / steps, last / steps
