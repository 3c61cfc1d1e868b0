"""The parts of a run's panel: its metrics as bars, and its confusion matrix."""

from collections import Counter
from dataclasses import replace
from html import escape
from itertools import islice

from markupsafe import Markup

from scoresheet import wording
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.model import MISSING, NEGATIVE, POSITIVE
from scoresheet.rendering.report.grids import along, whisker
from scoresheet.rendering.report.links import address
from scoresheet.rendering.tables.run_records import confusions
from scoresheet.stats.metrics import METRICS, title

MATRIX_CLASSES = 50
NAME_LENGTH = 200
_ROOMY_CLASSES = 6


def bars(card: Scorecard) -> Markup:
    """A loss has no bar, since a longer one would look better."""
    rows, task = [], card.task
    # With no positive class, two names stand for the macro F1.
    for heading, name in {title(name, task): name for name in card.estimates}.items():
        estimate, bar = card.estimates[name], ""
        if estimate.value is not None and METRICS[name].higher_is_better:
            width = along(max(estimate.value, 0), (0, 1))
            marks = f'<rect width="{width}" height="100%"/>{whisker(estimate, (0, 1))}'
            bar = f'<svg aria-hidden="true">{marks}</svg>'
        elif estimate.value is not None:
            bar = "<small>lower is better</small>"
        figures = f"{wording.number(estimate.value)} <small>{wording.bounds(estimate)}</small>"
        rows.append(f'<tr><th scope="row">{heading}</th><td>{bar}</td><td>{figures}</td></tr>\n')
    return Markup(f'<table class="bars">\n{"".join(rows)}</table>')


def items_address(card: Scorecard, truth: int, said: int) -> Markup:
    names = [wording.shortened(name, NAME_LENGTH) for name in _names(card, truth, said)]
    view = {"run": str(card.run), "true": names[0]}
    if said in (MISSING, truth):
        return address("errors", **view, kind="missing" if said == MISSING else "right")
    return address("errors", **view, said=names[1])


def confusion(card: Scorecard, most_cells: int, *, items: bool) -> Markup | None:
    """What the run said, with missing answers in a column of their own whatever the policy.

    None where there are no classes, or too many. Without `items`, answers are not quoted.
    """
    counts, task = _answer_counts(card), card.task
    truths = [POSITIVE, NEGATIVE] if task.has_positive else sorted({truth for truth, _ in counts})
    if not items:
        merged: Counter[tuple[int, int]] = Counter()
        for (truth, said), n in counts.items():
            merged[truth, said if said in (*truths, MISSING) else task.no_class] += n
        counts = merged
    columns = [*truths, *sorted({said for _, said in counts} - {*truths}, key=lambda c: (c < 0, c))]
    too_many = len(truths) > MATRIX_CLASSES or len(columns) > MATRIX_CLASSES + 10
    if not counts or too_many or len(truths) * len(columns) > max(most_cells, 64):
        return None

    names = {code: escape(wording.shortened(_names(card, code)[0], 40)) for code in columns}
    rows = []
    for truth in truths:
        total, cells = sum(counts[truth, said] for said in columns), []
        for said in columns:
            n = counts[truth, said]
            text = f"{n:,}"
            if n and items:
                text = f'<a href="{items_address(card, truth, said)}">{text}</a>'
            if task.has_positive and said != MISSING:
                text += f" <small>{wording.CELLS[truth, said]}</small>"
            elif task.has_positive and n:
                text += f" <small>{_counted_as(card, truth)}</small>"
            kind = "right" if said == truth else "missing" if said == MISSING else "wrong"
            if n or len(truths) <= _ROOMY_CLASSES:
                cells.append(
                    f'<td class="{kind}" style="--v:{(n / max(total, 1)) ** 0.5:.2f}">{text}</td>'
                )
            else:
                cells.append("<td></td>")
        rows.append(f'<tr><th scope="row">{names[truth]}</th>{"".join(cells)}</tr>\n')
    size = (
        "roomy" if len(truths) <= _ROOMY_CLASSES else "tight" if len(truths) <= 14 else "tight wide"
    )
    headings = "".join(f'<th scope="col"><span>{name}</span></th>' for name in names.values())
    return Markup(
        f'<figure class="confusion {size}" style="--columns:{len(columns) // 3}">'
        '<div class="scroll" tabindex="0" role="region" aria-label="Confusion matrix"><table>\n'
        f"<thead><tr><td>Is ↓ Said →</td>{headings}</tr></thead>\n<tbody>{''.join(rows)}</tbody>"
        "</table></div></figure>"
    )


def confusion_addresses(card: Scorecard, most: int) -> list[Markup]:
    """For each of the commonest confusions, the view of its items."""
    codes = {name: code for code, name in enumerate(card.classes)}
    return [
        items_address(card, codes[each.true_class], codes.get(each.predicted_class or "", MISSING))
        for each in islice(confusions(card), most)
    ]


def without_strays(card: Scorecard) -> Scorecard:
    """Without the classes that no item has, whose names may be any text that the run answered."""
    true = {name: each for name, each in card.per_class.items() if each.support}
    strays = {code for code, name in enumerate(card.classes) if name not in true}
    cells = [cell for cell in card.confusion_cells if cell[1] not in strays]
    return replace(card, per_class=true, confusion_cells=cells)


def _counted_as(card: Scorecard, truth: int) -> str:
    stand_in = {"negative": NEGATIVE, "positive": POSITIVE, "wrong": 1 - truth}
    said = stand_in.get(card.settings.missing)
    return "left out" if said is None else f"as {wording.CELLS[truth, said]}"


def _names(card: Scorecard, *codes: int) -> list[str]:
    classes = card.task.classes
    return [
        "no answer" if c == MISSING else classes[c] if c < len(classes) else "no class"
        for c in codes
    ]


def _answer_counts(card: Scorecard) -> Counter[tuple[int, int]]:
    """By true class and answer, before any policy."""
    if tally := card.tally:
        answered = vars(tally.answered)
        counts = Counter(dict(zip(wording.CELLS, answered.values(), strict=True)))
        counts[POSITIVE, MISSING] = tally.missing_on_positive
        counts[NEGATIVE, MISSING] = tally.missing_on_negative
        return +counts
    counts = Counter({(truth, said): n for truth, said, n in card.confusion_cells})
    for code, scores in enumerate(card.per_class.values() if card.missing else ()):
        counts[code, MISSING] = scores.missing
        if card.settings.missing == "wrong":
            counts[code, len(card.classes)] -= scores.missing
    return +counts
