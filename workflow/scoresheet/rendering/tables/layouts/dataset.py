"""The grids of one dataset."""

from dataclasses import replace

from scoresheet import wording
from scoresheet.analysis.breakdowns import VALUES_SHOWN, Breakdown
from scoresheet.analysis.comparison import Comparison
from scoresheet.model import Estimate, Task
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.layouts import parts
from scoresheet.rendering.tables.layouts.parts import Column
from scoresheet.settings import Policy
from scoresheet.stats.metrics import METRICS, title

_BEATS = {1: "yes", 0: "not shown", -1: "worse"}


def standings_grid(comparison: Comparison, policy: Policy | None = None) -> Grid:
    """The comparison table, with a row for each entry of the board: systems, if there are seeds."""
    board, task, seeded = comparison.board(policy), comparison.task, comparison.dataset.seeded
    entries = board.entries
    columns = parts.ranked(entries, comparison.metric, comparison.metric_title, systems=seeded)
    # By heading, the metric beneath it.
    metrics = {title(name, task): name for name in comparison.metrics[1:]}
    columns += [(h, [parts.scored(e.estimate(m)) for e in entries]) for h, m in metrics.items()]
    columns += parts.answered(entries)
    if comparison.baselines:
        beats = [parts.outcome(each.beats_baseline, _BEATS) for each in entries]
        columns.append(("Beats baseline", beats))

    metrics[comparison.metric_title] = comparison.metric
    footer = [
        [
            Cell(f"Baseline: {each.name}"),
            *(
                parts.scored(each.estimate(metrics[h])) if h in metrics else Cell()
                for h, _ in columns[1:]
            ),
        ]
        for each in comparison.baselines
    ]
    size = wording.size(comparison.size)
    if comparison.units < comparison.size.items:
        size += f" in {comparison.units:,} independent units"
    lower = "" if METRICS[comparison.metric].higher_is_better else ", where lower is better"
    bold = parts.on_bold(board, comparison.noun, f"the best by {comparison.metric_word}{lower}")
    caption = f"{comparison.dataset.name}: {size}, {_conditions(comparison, policy)}. {bold}"
    if any(comparison.on_fewer_items(each.against_baseline) for each in entries):
        caption += (
            f" The baselines are scored on all items, but each {comparison.noun} is tested against "
            "the one that does best on the items that it answered."
        )
    if seeded:
        caption += " Scores are means over seeds, and intervals cover both items and seeds."
    return parts.grid_of(caption + parts.on_incomplete(entries), columns, footer)


def runs_grid(comparison: Comparison, policy: Policy | None = None) -> Grid:
    """Where there are seeds: the runs behind each system's mean. They are not ranked."""
    by_name = {each.name: each for each in comparison.run_board(policy).entries}
    members = [(each.name, run) for each in comparison.board(policy).entries for run in each.runs]
    entries = [by_name[run] for _, run in members]
    columns = [
        ("Run", [parts.named(each, system=False) for each in entries]),
        ("System", [Cell(system, system=system) for system, _ in members]),
        *(
            (title(name, comparison.task), [parts.scored(each.estimate(name)) for each in entries])
            for name in comparison.metrics
        ),
        *parts.answered(entries),
    ]
    caption = f"{comparison.dataset.name}: each system's runs, {_conditions(comparison, policy)}."
    return replace(parts.grid_of(caption + parts.on_incomplete(entries), columns), labels=2)


def policies_grid(comparison: Comparison) -> Grid:
    entries, task = comparison.run_board().entries, comparison.task
    cards = [comparison.cards[each.name] for each in entries]
    columns = [
        ("Run", [parts.named(each, system=False) for each in entries]),
        ("Answered", [parts.share(card.share_answered) for card in cards]),
    ]
    tallies = [card.tally for card in cards if card.tally]
    if len(tallies) == len(cards):
        negative, positive = (f"Missing on {name}" for name in task.classes)
        columns.append((positive, [parts.count(each.missing_on_positive) for each in tallies]))
        columns.append((negative, [parts.count(each.missing_on_negative) for each in tallies]))
    else:
        columns.append(("Missing", [parts.count(card.missing) for card in cards]))
    for policy in task.policies:
        scores = [parts.number(comparison.score(each.name, policy).value) for each in entries]
        columns.append((f"{comparison.metric_title} if {wording.policy(policy, task)}", scores))
    caption = (
        f"{comparison.dataset.name}: {comparison.metric_word} under each policy for missing "
        "predictions."
    )
    return parts.grid_of(caption, columns)


def breakdown_title(breakdown: Breakdown, task: Task) -> str:
    return f"{title(breakdown.metric, task)} by {parts.slice_name(breakdown.column, task)}"


def breakdown_grid(breakdown: Breakdown, comparison: Comparison, most: int = VALUES_SHOWN) -> Grid:
    return _by_value(breakdown, comparison, most, breakdown_title(breakdown, comparison.task))


def classes_grid(comparison: Comparison, most: int = VALUES_SHOWN) -> Grid | None:
    """Where no class is positive: each run's F1 in the commonest classes."""
    cards = [comparison.cards[each.name] for each in comparison.run_board().entries]
    if not any(card.per_class for card in cards):
        return None
    support = zip(comparison.task.classes, comparison.support, strict=True)
    sizes = sorted((each for each in support if each[1]), key=lambda each: -each[1])
    shown = dict(sizes[:most])
    cells = {
        str(card.run): [
            card.per_class[name].estimates["f1_score"] if name in card.per_class else Estimate()
            for name in shown
        ]
        for card in cards
    }
    breakdown = Breakdown("", "f1_score", [*shown], [*shown.values()], len(sizes[most:]), cells)
    return _by_value(breakdown, comparison, most, "F1 by class", "per_class.csv")


def _by_value(
    breakdown: Breakdown, comparison: Comparison, most: int, what: str, file: str = "slices.csv"
) -> Grid:
    caption = f"{comparison.dataset.name}: {what}, {_conditions(comparison)}."
    if comparison.policy == "drop":
        caption += f" n includes them; {file} counts them for each run."
    rarer = breakdown.left_out + len(breakdown.values[most:])
    columns: list[Column] = [("Run", [Cell(run, run=run) for run in breakdown.cells])]
    for index, (value, n) in enumerate(zip(breakdown.values[:most], breakdown.sizes, strict=False)):
        cells = [parts.scored(each[index]) for each in breakdown.cells.values()]
        columns.append((parts.sized(value, n), cells))
    return parts.grid_of(caption + parts.left_out(rarer, "rarer value", file), columns)


def _conditions(comparison: Comparison, policy: Policy | None = None) -> str:
    treatment = wording.policy(policy or comparison.policy, comparison.task)
    return parts.conditions(comparison.scoring.intervals.level, treatment)
