"""The small print under a figure's title, and beside a run's name."""

from collections.abc import Sequence

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.ranking import Entry
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.rendering.figures.lettering import labels


def on_run(card: Scorecard) -> str:
    note = wording.count(card.n, card.row_noun)
    if card.missing:
        treatment = wording.policy(card.settings.missing, card.task)
        note += f", {wording.percent(card.share_answered)} answered (the rest {treatment})"
    return note


def on_dataset(comparison: Comparison, shown: int, total: int, noun: str) -> str:
    note = f"{wording.size(comparison.size)}."
    if any(card.missing for card in comparison.cards.values()):
        note += f" Missing predictions are {wording.policy(comparison.policy, comparison.task)}."
    return note + (f" The best {shown} of {wording.count(total, noun)}." if total > shown else "")


def on_level(level: float) -> str:
    return f"{wording.level(level)} intervals"


def entry_labels(comparison: Comparison, entries: Sequence[Entry], room: float = 4) -> list[str]:
    """Each one's name, marked if it is scored on fewer items than the dataset has."""
    marked = []
    for name, entry in zip(labels([each.name for each in entries], room), entries, strict=True):
        marks = [f"{wording.percent(entry.share_of_items)} of the items"] * entry.incomplete
        if comparison.policy == "drop" and entry.share_answered < 1:
            marks.append(f"{wording.percent(entry.share_answered)} answered")
        marked.append(f"{name} ({', '.join(marks)})" if marks else name)
    return marked
