"""What a way of measuring must give, for intervals, tests and slices to work for it."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scoresheet.model import Floats, Ints
from scoresheet.stats.sample import Field, Sample


@dataclass(frozen=True)
class Reach:
    """Scores, and how far one added row could move each."""

    value: Floats  # By part. NaN where it is undefined.
    # By part and by the added row's true class, or with one column where that makes no difference.
    fall: Floats
    rise: Floats

    def at(self, parts: Ints) -> Reach:
        return Reach(self.value[parts], self.fall[parts], self.rise[parts])


@dataclass(frozen=True)
class Influence(Reach):
    change: Floats  # By unit, when that one is left out. 0 where the score is then undefined.
    # By part: the share of the jackknife's bias that is due to the classes' sizes being random.
    size_bias: Floats | float = 0


class Measure(Protocol):
    @property
    def field(self) -> Field: ...

    def values(self, sample: Sample) -> Floats: ...

    def influence(self, sample: Sample) -> Influence: ...

    def gap_steps(self, a: Reach, b: Reach, largest: Floats) -> tuple[Floats, Floats]:
        """How far a row that the sample lacks could lower a's lead over b, and raise it.

        `largest` is the most that any unit of the sample moves that lead.
        """


def only_one_right(a: Reach, b: Reach) -> tuple[Floats, Floats]:
    """The steps of a difference, for a row that one run gets right and the other wrong."""
    return (a.fall + b.rise).max(1), (a.rise + b.fall).max(1)


def ratio(above: Floats, below: Floats) -> Floats:
    """NaN where it divides by zero."""
    return above / (below if below.all() else np.where(below == 0, np.nan, below))


def or_zero(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, 0.0)


def optional(values: Floats) -> list[float | None]:
    return [None if math.isnan(each) else each for each in values.tolist()]
