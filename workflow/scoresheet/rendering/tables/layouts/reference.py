"""The ablation: each system's difference from the reference, overall and by type or slice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from scoresheet import wording
from scoresheet.analysis.breakdowns import VALUES_SHOWN
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Pair
from scoresheet.analysis.reference import Ablation
from scoresheet.analysis.summary import Summary
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.layouts import parts
from scoresheet.rendering.tables.records import OUTCOMES
from scoresheet.stats.metrics import METRICS, title, word
from scoresheet.stats.paired import difference_level


def reference_grids(summary: Summary) -> list[Grid]:
    """A grid for each of the reference's datasets, and one for the mean over them.

    Systems that share only one class with the reference follow apart, as their metric is another.
    """
    families: dict[tuple[str, ...], dict[str, list[Ablation]]] = defaultdict(dict)
    for each in summary.ablations:
        if each.column is None:
            families[each.datasets].setdefault(each.pair.metric, []).append(each)
    return [_overall(family, summary) for each in families.values() for family in each.values()]


def reference_slice_grids(summary: Summary, most: int = VALUES_SHOWN) -> list[Grid]:
    """Systems by the commonest values, for each dataset, column to slice by, and metric."""
    families = defaultdict(list)
    for each in summary.ablations:
        if each.column is not None:
            families[each.datasets, each.column, each.pair.metric].append(each)
    return [_by_slice(family, summary, most) for family in families.values()]


def _overall(family: list[Ablation], summary: Summary) -> Grid:
    homes, metric = _homes(family[0], summary), family[0].pair.metric
    task, sign = homes[0].task, METRICS[metric].sign
    family = sorted(family, key=lambda each: -(each.pair.difference.value or 0) * sign)
    pairs = [each.pair for each in family]
    differences = list(map(_difference, pairs))
    columns = [
        ("System", [Cell(pair.a, system=pair.a) for pair in pairs]),
        ("Items", [parts.count(pair.items) for pair in pairs]),
        (title(metric, task), [parts.number(pair.score_a) for pair in pairs]),
        ("Reference", [parts.number(pair.score_b) for pair in pairs]),
        ("Difference", differences),
        ("Corrected p", [_p(pair.p_holm) for pair in pairs]),
        ("Outcome", [parts.outcome(each.outcome, OUTCOMES) for each in differences]),
    ]
    caption = _caption(f"{'mean ' if homes[1:] else ''}{word(metric, task)}", "", homes, summary)
    if metric != homes[0].metric:
        caption += " The shared items are all of one class."
    return parts.grid_of(caption, columns)


def _by_slice(family: list[Ablation], summary: Summary, most: int) -> Grid:
    first, homes = family[0], _homes(family[0], summary)
    found = {(each.pair.a, str(each.value)): each.pair for each in family}
    sizes = defaultdict(set)
    for (_, value), pair in found.items():
        sizes[value].add(pair.items)
    systems = sorted({system for system, _ in found})
    columns = [("System", [Cell(name, system=name) for name in systems])]
    for value in sorted(sizes, key=lambda value: (-max(sizes[value]), value))[:most]:
        heading = parts.sized(value, max(sizes[value]), "≤" if len(sizes[value]) > 1 else "=")
        pairs = (found.get((name, value)) for name in systems)
        columns.append((heading, [_difference(pair) if pair else Cell() for pair in pairs]))
    task = homes[0].task
    by = f" by {parts.slice_name(first.column or '', task)}{', pooled' if homes[1:] else ''}"
    caption = _caption(word(first.pair.metric, task), by, homes, summary)
    rarer = parts.left_out(len(sizes) - most, "rarer value", "reference.csv")
    return parts.grid_of(caption + rarer, columns)


def _homes(ablation: Ablation, summary: Summary) -> list[Comparison]:
    return [each for each in summary.comparisons if each.dataset.name in ablation.datasets]


def _caption(what: str, by: str, homes: Sequence[Comparison], summary: Summary) -> str:
    config = summary.config
    level = difference_level(config.scoring, config.ranking.alpha)
    return (
        f"{wording.series([each.dataset.name for each in homes])}: each system's {what} minus "
        f"that of {config.ranking.reference}{by}, on the items that they share, "
        f"{parts.conditions(level, parts.treatment_in(homes))}. Differences in "
        f"bold are significant at {config.ranking.alpha:g}, after Holm's correction over the "
        "comparisons with the reference. The intervals are not corrected."
    )


def _difference(pair: Pair) -> Cell:
    cell = parts.scored(pair.difference, bold=pair.significant)
    return replace(cell, outcome=None if pair.p is None else pair.outcome)


def _p(p: float | None) -> Cell:
    text = wording.DASH if p is None else wording.p_value(p).removeprefix("p ").removeprefix("= ")
    return Cell(text, value=p)
