"""Intervals and tests from the jackknife, with a correction for errors that were not seen.

The jackknife leaves out one unit at a time, so it knows only the errors that are in the sample.
That makes it overconfident about a nearly perfect score or a rare class. To correct this, each end
of an interval is computed as if half of one more unit had been added against it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from scoresheet.core.model import Bools, Floats
from scoresheet.stats.metrics import Influence, Metric, OneRowBounds, ratio
from scoresheet.stats.rows import WeightedRows, sum_by

POWER = 0.8
# Smaller p-values are reported as this one, which is near the limit of floating point.
SMALLEST_P = 1e-300
_ADDED_UNITS = 0.5
_MOST_SMALL_CLASSES = 50
# The range used for a metric with no upper bound. A Beta distribution this wide is like a gamma.
_LONGEST_RANGE = 1e4


@dataclass(frozen=True)
class Uncertainty:
    """Some scores, or differences between scores, with their estimated bias and variance."""

    value: Floats
    bias: Floats  # Two rows: if the class sizes are random, and if they were fixed by design.
    variance: Floats
    degrees_of_freedom: Floats
    # The most that one added unit could lower the value, and raise it.
    fall: Floats
    rise: Floats

    @classmethod
    def from_changes(
        cls,
        value: Floats,
        units: Floats,
        change_sum: Floats,
        change_squares: Floats,
        fall: Floats,
        rise: Floats,
        size_bias: Floats | float = 0,
    ) -> Uncertainty:
        """From the sum, and the sum of squares, of the changes when each unit is left out."""
        scale = (units - 1) / np.maximum(units, 1)
        variance = scale * np.maximum(change_squares - change_sum**2 / np.maximum(units, 1), 0)
        bias = np.array([scale * change_sum, scale * change_sum - size_bias])
        return cls(value, bias, variance, units - 1, fall, rise)

    def with_seeds(self, seed_variance: Floats, welch_denominator: Floats) -> Uncertainty:
        """Adds the variance between seeds.

        `welch_denominator` is the sum of each system's squared variance / degrees of freedom.
        """
        total = self.variance + seed_variance
        seed_freedom = ratio(seed_variance**2, welch_denominator)
        # Satterthwaite's rule weighs the seeds by the square of their share of the variance. When
        # a few seeds happen to agree, the many items would then hide how few they are. So the
        # seeds are weighed by the square root of their share.
        share = np.sqrt(ratio(seed_variance, total))
        inverse = ratio(1 - share, self.degrees_of_freedom) + share / seed_freedom
        combined = ratio(np.ones_like(share), inverse)
        freedom = np.where(seed_variance > 0, combined, self.degrees_of_freedom)
        return replace(self, variance=total, degrees_of_freedom=freedom)

    def score_interval(self, metric: Metric, level: float) -> tuple[Floats, Floats]:
        """Each end is a quantile of a Beta distribution over the metric's range."""
        tail, span = (1 - level) / 2, min(metric.high - metric.low, _LONGEST_RANGE)
        variance = self.variance * (self._t_quantile(tail) / special.ndtri(1 - tail)) ** 2

        def quantile(centre: Floats, step: Floats, probability: float) -> Floats:
            mean = np.clip((centre - metric.low) / span, 1e-12, 1 - 1e-12)
            scaled_variance = np.maximum((variance + _ADDED_UNITS * step**2) / span**2, 1e-24)
            size = np.minimum(mean * (1 - mean) / scaled_variance, 1e12)
            share: Floats = special.betaincinv(mean * size, (1 - mean) * size, probability)
            return metric.low + span * share

        low_centre, high_centre = self._centres()
        low = quantile(low_centre, self.fall, tail)
        high = quantile(high_centre, self.rise, 1 - tail)
        return np.minimum(low, self.value), np.maximum(high, self.value)

    def difference_interval(self, level: float) -> tuple[Floats, Floats]:
        (low, high), (low_error, high_error) = self._centres(), self._standard_errors()
        t = self._t_quantile((1 - level) / 2)
        return low - t * low_error, high + t * high_error

    def p_values(self) -> Floats:
        """One minus the level at which the interval of the difference just reaches 0."""
        (low, high), (low_error, high_error) = self._centres(), self._standard_errors()
        t = np.maximum(low / low_error, -high / high_error)
        p: Floats = np.clip(2 * special.stdtr(self._positive_freedom(), -t), SMALLEST_P, 1)
        return p

    def smallest_detectable(self, alpha: float) -> Floats:
        """The smallest true difference that the test finds with probability `POWER`."""
        step = np.maximum(self.fall, self.rise)
        t = self._t_quantile(alpha / 2) + self._t_quantile(1 - POWER)
        from_variance = _ADDED_UNITS * step + t * np.sqrt(self.variance + _ADDED_UNITS * step**2)
        # Runs that agree on every row show no variance, but runs that differ must disagree on some.
        z = special.ndtri(1 - alpha / 2) + special.ndtri(POWER)
        smallest: Floats = np.maximum(from_variance, step * z**2)
        return smallest

    def _centres(self) -> tuple[Floats, Floats]:
        """The values around which the lower end and the upper end are computed."""
        # A file does not say how it was sampled, so a bias is only ever used to widen the interval.
        return (
            self.value - self.bias.max(0, initial=0) - _ADDED_UNITS * self.fall,
            self.value - self.bias.min(0, initial=0) + _ADDED_UNITS * self.rise,
        )

    def _standard_errors(self) -> list[Floats]:
        # The minimum keeps a rounding error from being a significant difference.
        return [
            np.maximum(np.sqrt(self.variance + _ADDED_UNITS * step**2), 1e-13)
            for step in (self.fall, self.rise)
        ]

    def _t_quantile(self, upper_tail: float) -> Floats:
        t: Floats = -special.stdtrit(self._positive_freedom(), upper_tail)
        return t

    def _positive_freedom(self) -> Floats:
        return np.where(self.degrees_of_freedom > 0, self.degrees_of_freedom, np.nan)


def uncertainty_of(rows: WeightedRows, influence: Influence, metric: Metric) -> Uncertainty:
    weighted_change = rows.unit_copies * influence.change
    return Uncertainty.from_changes(
        influence.value,
        rows.group_units,
        sum_by(rows.unit_group, weighted_change, rows.group_count),
        sum_by(rows.unit_group, weighted_change * influence.change, rows.group_count),
        *one_unit_bounds(rows, influence, metric),
        influence.size_bias,
    )


def one_unit_bounds(
    rows: WeightedRows, bounds: OneRowBounds, metric: Metric
) -> tuple[Floats, Floats]:
    """The most that one added unit could lower each group's score, and raise it.

    The unit has either the typical number of rows of one class, or a typical mix of all classes.
    """
    if not rows.clustered:
        return bounds.fall.max(1), bounds.rise.max(1)
    typical = typical_unit_rows(rows, bounds)
    sizes = rows.class_size if typical.shape[1] > 1 else rows.group_size[:, None]

    def bound(per_row: Floats, limit: float) -> Floats:
        all_classes = np.minimum((per_row * sizes).sum(1), np.abs(bounds.value - limit))
        one_class = (per_row * typical).max(1)
        largest: Floats = np.maximum(one_class, all_classes / (rows.group_units + 1))
        return largest

    return bound(bounds.fall, metric.low), bound(bounds.rise, metric.high)


def typical_unit_rows(rows: WeightedRows, bounds: OneRowBounds) -> Floats:
    """How many rows a typical unit has, for each column of the bounds."""
    if bounds.fall.shape[1] > 1:
        return rows.class_rows_per_unit
    return ((rows.group_size + 1) / (rows.group_units + 1))[:, None]


def too_sparse(rows: WeightedRows, metric: Metric) -> Bools:
    """For each group, whether too many classes are small for the interval to be trusted."""
    units = rows.class_units
    classes, with_one_unit = (units > 0).sum(1), (units == 1).sum(1)
    small = ((units > 0) & (units <= metric.small_class)).sum(1)
    many_with_one_unit = with_one_unit > np.maximum(classes**0.5 / 2, 2)
    sparse: Bools = (small > _MOST_SMALL_CLASSES) | (metric.macro & many_with_one_unit)
    return sparse
