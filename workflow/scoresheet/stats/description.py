"""Sentences on the intervals and the test, for a paper's methods paragraph."""

from scoresheet import wording
from scoresheet.model import Predictions
from scoresheet.settings import Scoring
from scoresheet.stats import posterior
from scoresheet.stats.joint import as_two_classes
from scoresheet.stats.metrics import METRICS, word
from scoresheet.stats.permutation import MOST_LARGE_UNITS
from scoresheet.stats.ranks import ENOUGH_MISPLACED, RocAuc
from scoresheet.stats.sample import Sample, sample_of
from scoresheet.stats.sums import Sums


def describe(p: Predictions, scoring: Scoring, metric: str, *, seeds: bool) -> list[str]:
    measure = METRICS[metric].measure(p.task)
    sample = sample_of(p, measure.field)
    units = "items" if p.units is None else "units"
    sentences = []
    if p.units is not None:
        sentences.append("An item with its repeats, or a cluster of items, was one sampling unit.")
    sentences.append(
        f"{wording.level(scoring.intervals.level)} intervals for a run's {word(metric, p.task)} "
        f"are from {_interval(sample, scoring, metric, units)}."
    )
    if seeds:
        return [
            *sentences,
            f"A system's score is its mean over seeds. Its interval, and the two-sided paired test "
            f"of a difference in {word(metric, p.task)}, add the variance between seeds, with "
            f"Welch's degrees of freedom, to the jackknife variance over {units}.",
        ]

    test = f"a two-sided paired jackknife test over {units} with a half-unit correction"
    if isinstance(measure, RocAuc) and not sample.clustered:
        test = (
            f"DeLong's two-sided test{' over all pairs of classes' * (sample.classes > 2)}, with a "
            f"half-unit correction where a run misplaces fewer than {ENOUGH_MISPLACED} items"
        )
    view = as_two_classes(p, metric)
    if view and isinstance(METRICS[metric].measure(view.task), Sums):
        test += ", taking the exact paired permutation test's p-value where that is larger"
        if sample.clustered:
            test += f" and at most {MOST_LARGE_UNITS} units hold several disagreements"
    sentences.append(f"Differences in {word(metric, p.task)} were tested by {test}.")
    if scoring.intervals.method == "percentile":
        sentences.append("Their intervals are from the paired percentile bootstrap.")
    return sentences


def _interval(sample: Sample, scoring: Scoring, metric: str, units: str) -> str:
    task, draws = sample.rows.task, f"{scoring.intervals.draws:,}"
    if scoring.intervals.method == "percentile":
        return f"the percentile bootstrap of {units} ({draws} resamples)"
    measure = METRICS[metric].measure(task)
    if task.has_positive and isinstance(measure, Sums):
        bayesian = f"the Bayesian bootstrap of {units} with a weak prior"
        if measure.share:
            how = "as a Beta distribution of its mean and variance" if sample.clustered else ""
            return f"{bayesian}, {how or 'in closed form'}"
        if posterior.kinds_of(sample)[0]:
            return f"{bayesian} ({draws} draws)"
    return f"the jackknife over {units}, as Beta quantiles with a half-unit correction"
