"""The grids of one run. Each is None where the run has nothing of the kind."""

from dataclasses import replace

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.rendering.tables import run_records
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.layouts import parts
from scoresheet.stats.metrics import METRICS, OF_A_CLASS


def per_class_grid(card: Scorecard, most: int = 50) -> Grid | None:
    if not card.per_class:
        return None
    commonest = set(sorted(card.per_class, key=lambda name: -card.per_class[name].support)[:most])
    shown = {name: each for name, each in card.per_class.items() if name in commonest}
    columns = [
        ("Class", list(map(Cell, shown))),
        (f"{card.row_noun.title()}s", [parts.count(each.support) for each in shown.values()]),
        *(
            (METRICS[name].title, [parts.scored(each.estimates[name]) for each in shown.values()])
            for name in OF_A_CLASS
        ),
    ]
    if card.missing:
        columns.append(("Missing", [parts.count(each.missing) for each in shown.values()]))
    caption = _caption(card, "each class against the rest", card.settings.intervals.level)
    rarer = parts.left_out(len(card.per_class) - most, "rarer class", "per_class.csv")
    return parts.grid_of(caption + rarer, columns)


def confusions_grid(card: Scorecard, most: int = 20) -> Grid | None:
    found = list(run_records.confusions(card))
    if not (shown := found[:most]):
        return None
    columns = [
        ("True class", [Cell(each.true_class) for each in shown]),
        ("Predicted", [Cell(each.predicted_class or "(no answer)") for each in shown]),
        (f"{card.row_noun.title()}s", [parts.count(each.n) for each in shown]),
        ("Share of the true class", [parts.share(each.share_of_class) for each in shown]),
    ]
    rarer = parts.left_out(len(found) - most, "rarer confusion", "confusions.csv")
    caption = _caption(card, "the commonest confusions") + rarer
    return replace(parts.grid_of(caption, columns), labels=2)


def _caption(card: Scorecard, what: str, level: float | None = None) -> str:
    treatment = wording.policy(card.settings.missing, card.task)
    return f"{card.run}: {what}, {parts.conditions(level, treatment)}."
