"""The exact two-sided paired permutation test, for two classes.

If two runs are equally good, swapping their answers on a unit changes nothing. A swap matters only
on *disputed* rows, where the runs disagree. So a permutation comes down to two numbers: run a says
"positive" on X of the disputed positive rows, and on Y of the disputed negative rows. X and Y are
independent, and binomial with p = ½.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from scoresheet.core.model import MISSING, NEGATIVE, POSITIVE, Bools, Floats, Ints, Predictions
from scoresheet.stats.confusion import ConfusionMetric
from scoresheet.stats.jackknife import SMALLEST_P
from scoresheet.stats.rows import factorize, sum_by

# A unit with several disputed rows is swapped as a whole, and each such unit doubles the work.
MOST_LARGE_UNITS = 4
# Beyond this many standard deviations, a binomial has less probability than `SMALLEST_P`.
_DEVIATIONS = 38
# Differences that are mathematically equal can differ by this much through rounding.
_TOLERANCE = 1e-13
_COARSE_POINTS = 65
_TERMS_AT_ONCE = 2**13
_WORDS_AT_ONCE = 2**14


class Swaps(NamedTuple):
    """Counts for the rows of one true class. Each field has an entry for each pair.

    An array named `swaps` holds these for both classes, indexed [true class, field, pair].
    """

    rows: Floats
    disputed: Floats
    # The rows on which each run says "positive" in every permutation.
    fixed_a: Floats
    fixed_b: Floats


def joint_counts(runs: Sequence[Predictions], pairs: Ints) -> Ints:
    """Counts the rows that both runs answer, indexed [pair, truth, a's answer, b's answer]."""
    truth = _pack_bits([runs[0].truth == NEGATIVE, runs[0].truth == POSITIVE])
    answers = np.stack(
        [
            _pack_bits([run.predicted == NEGATIVE, run.predicted == POSITIVE])
            for run in runs
            if run.predicted is not None
        ]
    )
    truth_and_answer = truth[:, None, None] & answers[:, None, :, None]
    return _count_common_bits(truth_and_answer, answers[:, None, None], pairs)


def only_right_counts(runs: Sequence[Predictions], pairs: Ints) -> Ints:
    """Counts the rows where one run has full credit and the other less, indexed [pair, a or b]."""
    credits = (run.credit for run in runs)
    bits = np.stack([_pack_bits([credit == 1, credit < 1]) for credit in credits])
    return _count_common_bits(bits, bits[:, ::-1], pairs)


def _pack_bits(masks: Sequence[Bools]) -> NDArray[np.uint64]:
    """Packs 64 rows into each word, because every pair reads all the rows."""
    packed = np.packbits(masks, axis=-1)
    padded = np.zeros((len(masks), -(-packed.shape[1] // 8) * 8), np.uint8)
    padded[:, : packed.shape[1]] = packed
    return padded.view(np.uint64)


def _count_common_bits(of_a: NDArray[np.uint64], of_b: NDArray[np.uint64], pairs: Ints) -> Ints:
    size = max(_WORDS_AT_ONCE // max(of_a.shape[-1], 1), 1)
    batches = (pairs[first : first + size].T for first in range(0, len(pairs), size))
    return np.concatenate(
        [np.bitwise_count(of_a[a] & of_b[b]).sum(-1, dtype=np.int64) for a, b in batches]
    )


def p_values(counts: Ints, metric: ConfusionMetric) -> Floats:
    """A p-value for each pair in `joint_counts`, where each row is a unit."""
    swaps, observed = _swaps(counts, metric)
    return _two_sided(_upper_tails(swaps, observed, metric), observed)


def clustered_p_values(
    runs: Sequence[Predictions], pairs: Ints, units: Ints, counts: Ints, metric: ConfusionMetric
) -> Floats:
    """The same where units have several rows. NaN if too many have several disputed rows."""
    swaps, observed = _swaps(counts, metric)
    # The counts are already right for units of one row.
    rows = np.flatnonzero(np.bincount(units)[units] > 1)
    distinct, unit = factorize(units[rows])
    keys = (runs[0].truth[rows] == POSITIVE) * len(distinct) + unit
    predicted = [run.predicted[rows] for run in runs if run.predicted is not None]
    cases, pair_of_case, probabilities = [], [], []
    for index, (a, b) in enumerate(pairs.tolist()):
        both_answer = (predicted[a] != MISSING) & (predicted[b] != MISSING)
        lead = (predicted[a] - predicted[b]) * both_answer
        own_cases = [swaps[..., index]]
        if lead.any():
            net_lead = sum_by(keys, lead, 2 * len(distinct)).reshape(2, -1)
            disputed = sum_by(keys, np.abs(lead), 2 * len(distinct)).reshape(2, -1)
            own_cases = _large_unit_cases(swaps[..., index], net_lead, disputed)
        cases += own_cases
        pair_of_case += [index] * len(own_cases)
        probabilities += [1 / max(len(own_cases), 1)] * len(own_cases)
    if not cases:
        return np.full(len(pairs), np.nan)
    tails = _upper_tails(np.stack(cases, -1), observed[pair_of_case], metric)
    p = _two_sided(sum_by(np.array(pair_of_case), tails * probabilities, len(pairs)), observed)
    return np.where(np.bincount(pair_of_case, minlength=len(pairs)) > 0, p, np.nan)


def _large_unit_cases(swaps: Floats, net_lead: Floats, disputed: Floats) -> list[Floats]:
    """One pair's `swaps` for each way of swapping its units that have several disputed rows.

    `net_lead` is how many more rows a calls positive than b does, indexed [true class, unit].
    """
    swaps = swaps.copy()
    # Disagreements in opposite directions within one unit cancel out in every permutation.
    cancelled = (disputed - np.abs(net_lead)).sum(1)
    swaps[:, 1] -= cancelled
    swaps[:, 2:] += cancelled[:, None] / 2
    if np.abs(net_lead).sum() == swaps[:, 1].sum() and net_lead.any():
        copies = np.gcd.reduce(net_lead.astype(np.int64), axis=None)
        swaps, net_lead = swaps / copies, net_lead / copies
    large = net_lead[:, np.abs(net_lead).sum(0) > 1]
    if large.shape[1] > MOST_LARGE_UNITS:
        return []
    swaps[:, 1] -= np.abs(large).sum(1)
    cases = []
    for signs in itertools.product([1, -1], repeat=large.shape[1]):
        lead, case = large * signs, swaps.copy()
        case[:, 2] += np.maximum(lead, 0).sum(1)
        case[:, 3] += np.maximum(-lead, 0).sum(1)
        cases.append(case)
    return cases


def _swaps(counts: Ints, metric: ConfusionMetric) -> tuple[Floats, Floats]:
    """The `swaps` array, and the absolute value of each pair's observed difference."""
    (neither, only_b), (only_a, both) = counts.transpose(2, 3, 1, 0).astype(float)
    swaps = np.stack([neither + only_a + only_b + both, only_a + only_b, both, both], axis=1)
    return swaps, np.abs(_difference(swaps, only_a[POSITIVE], only_a[NEGATIVE], metric))


def _two_sided(upper_tail: Floats, observed: Floats) -> Floats:
    # Swapping every unit negates the difference, so the two tails are equal.
    return np.where(observed <= _TOLERANCE, 1.0, np.clip(2 * upper_tail, SMALLEST_P, 1))


def _upper_tails(swaps: Floats, observed: Floats, metric: ConfusionMetric) -> Floats:
    """The probability of a difference at least as large as the observed one, summed over Y."""
    first, last = np.zeros(len(observed)), swaps[NEGATIVE, 1].copy()
    if (many := last > 4 * _COARSE_POINTS).any():
        first[many], last[many] = _range_of_y(swaps[..., many], observed[many], metric)
    term_counts = (last - first + 1).astype(np.int64)
    tails, batch = np.zeros(len(observed)), np.cumsum(term_counts) // _TERMS_AT_ONCE
    for number in np.unique(batch):
        chosen = np.flatnonzero(batch == number)
        pair = np.repeat(chosen, term_counts[chosen])
        y = first[pair] + np.arange(len(pair)) - np.searchsorted(pair, pair)
        terms = _tail_terms(swaps.take(pair, -1), observed[pair], y, metric)
        tails += sum_by(pair, terms, len(tails))
    return tails


def _range_of_y(swaps: Floats, observed: Floats, metric: ConfusionMetric) -> tuple[Floats, Floats]:
    """The first and last Y whose terms are not lost in rounding, found on a coarse grid."""
    disputed = swaps[NEGATIVE, 1, :, None]
    half_width = np.minimum(_DEVIATIONS * np.sqrt(disputed), disputed) / 2
    y = np.rint(disputed / 2 + half_width * np.linspace(-1, 1, _COARSE_POINTS))
    terms = _tail_terms(swaps[..., None], observed[:, None], y, metric)
    matters = terms > terms.max(1, keepdims=True) * 1e-17
    first = matters.argmax(1) - 1
    last = np.where(matters.any(1), _COARSE_POINTS - matters[:, ::-1].argmax(1), 0)
    pair = np.arange(len(y))
    return y[pair, np.maximum(first, 0)], y[pair, np.minimum(last, _COARSE_POINTS - 1)]


def _tail_terms(swaps: Floats, observed: Floats, y: Floats, metric: ConfusionMetric) -> Floats:
    """The probability of this Y together with an X that reaches the observed difference."""
    negatives, positives = swaps[:, 1]

    # The difference rises with X, so bisect for the smallest X that reaches the observed one.
    target = observed - _TOLERANCE
    low, high = np.zeros(y.shape), positives + 1
    while (searching := low < high).any():
        x = np.minimum(np.floor((low + high) / 2), positives)
        reached = _difference(swaps, x, y, metric) >= target
        high = np.where(searching & reached, x, high)
        low = np.where(searching & ~reached, x + 1, low)

    log_combinations = -special.betaln(y + 1, negatives - y + 1) - np.log1p(negatives)
    x_large_enough = special.bdtrc(low - 1, positives.astype(np.int64), 0.5)
    terms: Floats = np.exp(log_combinations - negatives * np.log(2)) * x_large_enough
    return terms


def _difference(swaps: Floats, x: Floats, y: Floats, metric: ConfusionMetric) -> Floats:
    """a's score minus b's, in a permutation with these values of X and Y."""
    negative, positive = Swaps(*swaps[NEGATIVE]), Swaps(*swaps[POSITIVE])

    def score(tp: Floats, fp: Floats) -> Floats:
        value = metric.from_cells(tp, fp, positive.rows - tp, negative.rows - fp)
        return np.where(np.isnan(value), metric.if_undefined, value)

    of_a = score(positive.fixed_a + x, negative.fixed_a + y)
    of_b = score(positive.fixed_b + positive.disputed - x, negative.fixed_b + negative.disputed - y)
    return of_a - of_b
