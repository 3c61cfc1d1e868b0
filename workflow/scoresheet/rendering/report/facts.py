"""What the script is told of the datasets and runs, besides their items."""

from collections.abc import Container, Iterator
from typing import Any

from scoresheet import wording
from scoresheet.analysis.summary import Summary
from scoresheet.rendering.report.answers import GRADES
from scoresheet.rendering.report.pairs import pair_figures
from scoresheet.rendering.report.panels import NAME_LENGTH
from scoresheet.rendering.report.sections import Section
from scoresheet.stats.metrics import word


def dataset_facts(section: Section, *, items: bool) -> dict[str, Any]:
    comparison, task = section.comparison, section.comparison.task
    place = {run: index for index, run in enumerate(section.runs)}
    system = comparison.dataset.system_of
    ranked = {entry.name for entry in section.entries}
    classes = [wording.shortened(name, NAME_LENGTH) for name in task.classes or GRADES]
    return {
        "name": section.name,
        "classes": classes if items else [],
        "positive": task.has_positive,
        "graded": task.graded,
        "identified": comparison.dataset.identity != "position",
        "metric": comparison.metric_word,
        "policy": comparison.policy,
        "policies": {policy: wording.policy(policy, task) for policy in comparison.runs},
        "runs_left_out": len(comparison.cards) - len(place),
        "runs": [
            {
                "name": run,
                "system": system[run],
                "answers": "accuracy" in comparison.cards[run].estimates,
                "probabilistic": "brier" in comparison.cards[run].estimates,
                "scores": {each: comparison.score(run, each).value for each in comparison.runs},
            }
            for run in section.runs
        ],
        "pairs": {
            policy: [
                (place[pair.a], place[pair.b], pair_figures(pair))
                for pair in board.pairs
                if pair.a in place and pair.b in place
            ]
            for policy, board in comparison.runs.items()
        },
        "system_pairs": {
            policy: [(p.a, p.b, pair_figures(p)) for p in board.pairs if {p.a, p.b} <= ranked]
            for policy, board in comparison.systems.items()
        },
    }


def shared_facts(summary: Summary, shown: Container[str]) -> Iterator[list[object]]:
    """The pairs of runs on different datasets."""
    tasks = {each.dataset.name: each.task for each in summary.comparisons}
    for shared in summary.shared_pairs:
        pair, task = shared.pair, tasks[shared.dataset_a]
        if pair.a in shown and pair.b in shown:
            yield [
                *(pair.a, pair.b, pair_figures(pair), word(pair.metric, task)),
                *(pair.only_a_right, pair.only_b_right),
                *(shared.policy, wording.policy(shared.policy, task)),
            ]
