"""The grid of a table for a paper, with a caption that says how it was made."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_lowercase

from scoresheet import wording
from scoresheet.analysis.paper import PaperBlock, PaperColumn, PaperDataset, PaperTable
from scoresheet.analysis.ranking import Entry
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.layouts import parts
from scoresheet.stats.metrics import METRICS

PARTIAL = "†"


def paper_grid(table: PaperTable) -> Grid:
    groups, plain = table.groups, not table.blocks[0].heading
    breaks = [row for row in range(1, len(groups)) if groups[row] != groups[row - 1]]
    names = list(map(Cell, table.names))
    figures = []
    for block in table.blocks:
        for index, column in enumerate(block.columns):
            cells = [_cell(entry, column, table) for entry in column.entries]
            # A row's marks are given once under each heading.
            if plain and not index:
                names = _marked(names, marks(block, table))
            elif not index:
                cells = _marked(cells, marks(block, table))
            figures.append((block.heading, column.title, cells))

    labels = [("", "Run" if plain and any(groups) else "System", names)]
    if any(groups):
        first = [Cell(group if row in (0, *breaks) else "") for row, group in enumerate(groups)]
        labels.insert(0, ("", "System" if plain and table.settings.rows else "", first))
    headings, columns, by_column = zip(*labels, *figures, strict=True)
    caption = " ".join(filter(None, [_closed(table.settings.caption), *_method(table)]))
    rows = list(zip(*by_column, strict=True))
    return Grid(caption, columns, rows, (), len(labels), () if plain else headings, breaks)


def letters(table: PaperTable) -> dict[PaperDataset, str]:
    """What marks each of the samples that share a heading."""
    samples = dict.fromkeys(s for block in table.blocks if block.mixed for s in block.distinct)
    few = len(samples) <= len(ascii_lowercase)
    return {each: ascii_lowercase[i] if few else str(i + 1) for i, each in enumerate(samples)}


def marks(block: PaperBlock, table: PaperTable) -> list[str]:
    """For each row: which sample it is on, if that varies, and whether on only a part of it."""
    letter = letters(table) if block.mixed else {}
    return [
        letter.get(sample, "") + PARTIAL * (_scored_on(entry, sample) < 1)
        if entry and sample
        else ""
        for entry, sample in zip(block.columns[0].entries, block.samples, strict=True)
    ]


def _marked(cells: list[Cell], texts: list[str]) -> list[Cell]:
    return [replace(cell, mark=mark) for cell, mark in zip(cells, texts, strict=True)]


def _scored_on(entry: Entry, sample: PaperDataset) -> float:
    return entry.share_of_items * (entry.share_answered if sample.policy == "drop" else 1)


def _cell(entry: Entry | None, column: PaperColumn, table: PaperTable) -> Cell:
    if entry is None:
        return Cell(wording.DASH)
    estimate, digits, detail = entry.estimate(column.metric), table.settings.decimals, ""
    if table.settings.intervals and estimate.low is not None:
        detail = (
            f"[{wording.number(estimate.low, digits)}, {wording.number(estimate.high, digits)}]"
        )
    elif not table.settings.intervals and entry.sd is not None:
        detail = f"±{wording.number(entry.sd, digits)}"
    text, run = wording.number(estimate.value, digits), None if entry.runs[1:] else entry.runs[0]
    return Cell(text, detail, entry.among_best, estimate.value, estimate, run=run)


def _closed(caption: str) -> str:
    caption = caption.strip()
    return (
        caption
        if caption.rstrip("”’\"')").endswith((".", "?", "!", "。"))
        else caption and f"{caption}."
    )


def _method(table: PaperTable) -> Iterator[str]:
    blocks, letter = table.blocks, letters(table)
    columns = [column for block in blocks for column in block.columns]
    cells = [(e, e and e.estimate(column.metric)) for column in columns for e in column.entries]
    if whole := [(b.heading or b.distinct[0].name, b.distinct[0]) for b in blocks if not b.mixed]:
        sizes = [f"{heading} has {wording.size(each.size)}" for heading, each in whole]
        yield f"{wording.series(sizes, len(sizes))}."
    for block in (each for each in blocks if each.mixed):
        subject = f"The rows under {block.heading}" if block.heading else "The rows"
        key = ", ".join(f"({letter[s]}) {s.name} (n={s.size.items:,})" for s in block.distinct)
        yield f"{subject} are on different samples, and are not compared: {key}."
    policies = {s.name: wording.policy(s.policy, s.task) for b in blocks for s in b.distinct}
    yield f"Missing predictions are {parts.treatments(policies)}."
    if lower := list({c.title: None for c in columns if not METRICS[c.metric].higher_is_better}):
        yield f"{wording.series(lower)}: lower is better."
    yield from _spread(table, sorted({len(entry.runs) for entry, _ in cells if entry}))
    if any(entry and entry.among_best for entry, _ in cells):
        yield (
            "Bold cannot be told from the best in its column (paired tests, with Holm's correction "
            f"at {table.alpha:g})."
        )
    if untested := [
        ": ".join(filter(None, [block.heading, column.title]))
        for block in blocks
        for column in block.columns
        if column.has_no_test
    ]:
        yield f"The items allow no test for {wording.series(untested)}, so nothing is bold there."
    if partial := list(_partial(table)):
        yield f"{PARTIAL} Scored on a part of the items: {wording.series(partial, 6)}."
    if any(not score or score.value is None for _, score in cells):
        yield "A dash stands where there is no run, or the score is undefined."
    if table.settings.intervals and any(
        s and s.value is not None and s.low is None for _, s in cells
    ):
        yield parts.WITHHELD


def _spread(table: PaperTable, seeds: list[int]) -> Iterator[str]:
    several = [n for n in seeds if n > 1]
    if several:
        how_many = f"{several[0]} to {several[-1]}" if several[1:] else several[0]
        which = (
            "Scores are means" if several == seeds else "Where there are seeds, scores are means"
        )
        sd = "" if table.settings.intervals else ", ± their standard deviation"
        yield f"{which} over {how_many} seeds{sd}."
    if table.settings.intervals:
        over = " over items and seeds" if several else ""
        yield f"Brackets hold {wording.level(table.level)} intervals{over}."


def _partial(table: PaperTable) -> Iterator[str]:
    for block in table.blocks:
        on = f" on {block.heading}" if table.blocks[1:] else ""
        rows = zip(table.names, block.columns[0].entries, block.samples, strict=True)
        for name, entry, sample in rows:
            if entry and sample and (share := _scored_on(entry, sample)) < 1:
                yield f"{name}{on} ({wording.percent(share)})"
