"""Intervals and tests from the jackknife, with half of one added unit at each end.

Leaving out units shows only the errors that the sample has. The added half stands for those that it
happens to lack, which is what a near-perfect score or a rare class needs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from scoresheet.model import Bools, Floats
from scoresheet.stats.keys import add_up
from scoresheet.stats.measure import Influence, Reach, ratio
from scoresheet.stats.metrics import Metric
from scoresheet.stats.sample import Sample

POWER = 0.8
# Smaller p-values are reported as this one: floating point ends soon after.
SMALLEST_P = 1e-300
_ADDED = 0.5
_MOST_SMALL = 50
# A Beta distribution over so long a range is a gamma, which suits a score with no upper bound.
_LONGEST_RANGE = 1e4


@dataclass(frozen=True)
class Spread:
    """What is known of the error of some scores, or of some differences."""

    value: Floats
    bias: Floats  # Two rows: if the classes' sizes are random, and if they were fixed.
    variance: Floats
    freedom: Floats
    # How far one added unit could move the value.
    fall: Floats
    rise: Floats

    @classmethod
    def of(
        cls,
        value: Floats,
        units: Floats,
        moments: Sequence[Floats],
        steps: Sequence[Floats],
        size_bias: Floats | float = 0,
    ) -> Spread:
        """From the sum of the units' changes and that of their squares, and the fall and rise."""
        total, squares = moments
        scale = (units - 1) / np.maximum(units, 1)
        variance = scale * np.maximum(squares - total**2 / np.maximum(units, 1), 0)
        bias = np.array([scale * total, scale * total - size_bias])
        return cls(value, bias, variance, units - 1, *steps)

    def with_seeds(self, variance: Floats, uncertainty: Floats) -> Spread:
        """Adds variances, given with the sum of their squares over their degrees of freedom."""
        total, among_seeds = self.variance + variance, ratio(variance**2, uncertainty)
        # Among the seeds, the degrees of freedom are Welch's. Satterthwaite's rule would let the
        # many items hide the few seeds whenever those happen to agree, so the seeds count by the
        # root of their share of the variance, and not by its square.
        share = np.sqrt(ratio(variance, total))
        freedom = ratio(np.ones_like(share), ratio(1 - share, self.freedom) + share / among_seeds)
        return replace(self, variance=total, freedom=np.where(variance > 0, freedom, self.freedom))

    def score_ends(self, metric: Metric, level: float) -> tuple[Floats, Floats]:
        """Quantiles of Beta distributions over the metric's range."""
        tail, span = (1 - level) / 2, min(metric.high - metric.low, _LONGEST_RANGE)
        variance = self.variance * (self._t(tail) / special.ndtri(1 - tail)) ** 2
        ends = []
        for centre, step, share in zip(
            self._centres(), (self.fall, self.rise), (tail, 1 - tail), strict=True
        ):
            mean = np.clip((centre - metric.low) / span, 1e-12, 1 - 1e-12)
            scatter = np.maximum((variance + _ADDED * step**2) / span**2, 1e-24)
            size = np.minimum(mean * (1 - mean) / scatter, 1e12)
            quantile = special.betaincinv(mean * size, (1 - mean) * size, share)
            ends.append(metric.low + span * quantile)
        return np.minimum(ends[0], self.value), np.maximum(ends[1], self.value)

    def difference_ends(self, level: float) -> tuple[Floats, Floats]:
        (low, high), (below, above), t = self._centres(), self._errors(), self._t((1 - level) / 2)
        return low - t * below, high + t * above

    def p_values(self) -> Floats:
        """One less the level at which the interval of the difference reaches 0."""
        (low, high), (below, above) = self._centres(), self._errors()
        distance = np.maximum(low / below, -high / above)
        p: Floats = np.clip(2 * special.stdtr(self._usable_freedom(), -distance), SMALLEST_P, 1)
        return p

    def detectable(self, alpha: float) -> Floats:
        """The least difference that the test finds with the chance `POWER`."""
        step, t = np.maximum(self.fall, self.rise), self._t(alpha / 2) + self._t(1 - POWER)
        by_variance = _ADDED * step + t * np.sqrt(self.variance + _ADDED * step**2)
        # Runs that agree everywhere show no variance, but to differ they must disagree somewhere.
        z = special.ndtri(1 - alpha / 2) + special.ndtri(POWER)
        least: Floats = np.maximum(by_variance, step * z**2)
        return least

    def _centres(self) -> tuple[Floats, Floats]:
        # A file does not say how it was sampled, so each bias moves only the end that it widens.
        return (
            self.value - self.bias.max(0, initial=0) - _ADDED * self.fall,
            self.value - self.bias.min(0, initial=0) + _ADDED * self.rise,
        )

    def _errors(self) -> list[Floats]:
        # The floor keeps a difference that is only rounding from being significant.
        steps = self.fall, self.rise
        return [np.maximum(np.sqrt(self.variance + _ADDED * step**2), 1e-13) for step in steps]

    def _t(self, tail: float) -> Floats:
        t: Floats = -special.stdtrit(self._usable_freedom(), tail)
        return t

    def _usable_freedom(self) -> Floats:
        return np.where(self.freedom > 0, self.freedom, np.nan)


def spread_of(sample: Sample, influence: Influence, metric: Metric) -> Spread:
    weighted = sample.count * influence.change
    moments = [
        add_up(sample.unit_part, each, sample.parts)
        for each in (weighted, weighted * influence.change)
    ]
    steps = unit_steps(sample, influence, metric)
    return Spread.of(influence.value, sample.units, moments, steps, influence.size_bias)


def unit_steps(sample: Sample, influence: Reach, metric: Metric) -> tuple[Floats, Floats]:
    """How far one added unit could move each part's score, down and up.

    It holds as many rows of one class as such units usually do, or a usual share of every class.
    """
    if not sample.clustered:
        return influence.fall.max(1), influence.rise.max(1)
    rows = usual_rows(sample, influence)
    sizes = sample.class_size if rows.shape[1] > 1 else sample.size[:, None]
    steps = []
    for step, bound in ((influence.fall, metric.low), (influence.rise, metric.high)):
        mixed = np.minimum((step * sizes).sum(1), np.abs(influence.value - bound))
        steps.append(np.maximum((step * rows).max(1), mixed / (sample.units + 1)))
    return steps[0], steps[1]


def usual_rows(sample: Sample, reach: Reach) -> Floats:
    """For each of the steps, how many such rows a unit holds."""
    if reach.fall.shape[1] > 1:
        return sample.unit_rows
    return ((sample.size + 1) / (sample.units + 1))[:, None]


def too_sparse(sample: Sample, metric: Metric) -> Bools:
    """Where an average over the classes hangs on more small ones than the jackknife can mend."""
    units = sample.class_units
    held, single = (units > 0).sum(1), (units == 1).sum(1)
    small = ((units > 0) & (units <= metric.small_class)).sum(1)
    sparse: Bools = (small > _MOST_SMALL) | metric.macro & (single > np.maximum(held**0.5 / 2, 2))
    return sparse
