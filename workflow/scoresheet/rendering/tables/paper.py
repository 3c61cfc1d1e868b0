"""A table for a paper: as a grid whose caption says how it was made, and as CSV."""

from collections.abc import Iterator
from dataclasses import replace
from string import ascii_lowercase

import pyarrow as pa

from scoresheet.analysis.paper import PaperBlock, PaperColumn, PaperDataset, PaperTable
from scoresheet.analysis.ranking import Entry
from scoresheet.core import wording
from scoresheet.kinds import METRICS
from scoresheet.rendering.tables import Cell, Grid, layouts, records

# Marks a score that is on only some of the dataset's items.
PARTIAL_MARK = "†"


def paper_records(table: PaperTable) -> pa.Table:
    """The same rows and columns as the grid, with every number in full and the runs behind it."""
    columns = {}

    def add(prefix: str, names: list[str], rows: list[records.Record]) -> None:
        part = records.to_arrow(records.data_frame(names, rows))
        columns.update({prefix + name: part[name] for name in names})

    labels = zip(table.row_groups, table.row_names, strict=True)
    add("", ["group", "name"], [{"group": group, "name": name} for group, name in labels])
    for block in table.blocks:
        prefix = block.heading and f"{block.heading}: "
        sources = [
            {"dataset": dataset.name, "run_names": "; ".join(entry.runs)}
            if entry and dataset
            else {}
            for entry, dataset in zip(block.columns[0].entries, block.row_datasets, strict=True)
        ]
        add(prefix, ["dataset", "run_names"], sources)
        for column in block.columns:
            metric = column.metric
            scores = [_score_record(entry, metric) if entry else {} for entry in column.entries]
            add(prefix, records.with_bounds([metric]), scores)
            add(f"{prefix}{metric}_", ["sd", "among_best"], scores)
    return pa.table(columns)


def _score_record(entry: Entry, metric: str) -> records.Record:
    among_best = entry.among_best if entry.rank else None
    return records.flatten({metric: entry.estimate(metric)}) | {
        "sd": entry.sd,
        "among_best": among_best,
    }


def paper_grid(table: PaperTable) -> Grid:
    groups, has_headings = table.row_groups, bool(table.blocks[0].heading)
    breaks = [row for row in range(1, len(groups)) if groups[row] != groups[row - 1]]
    names = list(map(Cell, table.row_names))
    scores = []
    for block in table.blocks:
        for column in block.columns:
            cells = [_cell(entry, column, table) for entry in column.entries]
            # A row's marks are given once under each heading or, with no headings, by its name.
            if column is block.columns[0] and has_headings:
                cells = _with_marks(cells, row_marks(block, table))
            elif column is block.columns[0]:
                names = _with_marks(names, row_marks(block, table))
            scores.append((block.heading, column.title, cells))

    labels = [("", "Run" if any(groups) and not has_headings else "System", names)]
    if any(groups):
        cells = [Cell(group if row in (0, *breaks) else "") for row, group in enumerate(groups)]
        labels.insert(0, ("", "System" if table.settings.rows and not has_headings else "", cells))
    headings, columns, by_column = zip(*labels, *scores, strict=True)
    return Grid(
        caption=" ".join(filter(None, [_as_sentence(table.settings.caption), *_method(table)])),
        columns=columns,
        rows=list(zip(*by_column, strict=True)),
        labels=len(labels),
        headings=headings if has_headings else (),
        breaks=breaks,
    )


def dataset_letters(table: PaperTable) -> dict[PaperDataset, str]:
    """A letter for each dataset that shares its heading with another."""
    datasets = {
        dataset: None for block in table.blocks if block.mixed for dataset in block.datasets
    }
    few = len(datasets) <= len(ascii_lowercase)
    return {
        dataset: ascii_lowercase[i] if few else str(i + 1) for i, dataset in enumerate(datasets)
    }


def row_marks(block: PaperBlock, table: PaperTable) -> list[str]:
    """For each row: its dataset's letter if the block mixes datasets, and `PARTIAL_MARK`."""
    letters = dataset_letters(table) if block.mixed else {}
    return [
        letters.get(dataset, "") + (PARTIAL_MARK if _share_scored(entry, dataset) < 1 else "")
        if entry and dataset
        else ""
        for entry, dataset in zip(block.columns[0].entries, block.row_datasets, strict=True)
    ]


def _with_marks(cells: list[Cell], marks: list[str]) -> list[Cell]:
    return [replace(cell, mark=mark) for cell, mark in zip(cells, marks, strict=True)]


def _share_scored(entry: Entry, dataset: PaperDataset) -> float:
    return entry.share_of_items * (entry.share_answered if dataset.policy == "drop" else 1)


def _cell(entry: Entry | None, column: PaperColumn, table: PaperTable) -> Cell:
    if entry is None:
        return Cell(wording.DASH)
    estimate, digits, detail = entry.estimate(column.metric), table.settings.decimals, ""
    if table.settings.intervals:
        detail = wording.bounds(estimate, digits)
    elif entry.sd is not None:
        detail = f"±{wording.number(entry.sd, digits)}"
    text = wording.number(estimate.value, digits)
    return Cell(text, detail, entry.among_best, estimate.value, estimate, run=entry.only_run)


def _as_sentence(caption: str) -> str:
    caption = caption.strip()
    is_closed = caption.rstrip("”’\"')").endswith((".", "?", "!", "。"))
    return f"{caption}." if caption and not is_closed else caption


def _method(table: PaperTable) -> Iterator[str]:
    """The sentences that are added to the user's caption."""
    columns = [column for block in table.blocks for column in block.columns]
    entries = [entry for column in columns for entry in column.entries if entry]
    scores = [entry and entry.estimate(c.metric) for c in columns for entry in c.entries]
    yield from _dataset_sentences(table)
    losses = {
        column.title: None for column in columns if not METRICS[column.metric].higher_is_better
    }
    if losses:
        yield f"{wording.series(list(losses))}: lower is better."
    yield from _seed_sentences(table, sorted({len(entry.runs) for entry in entries}))
    if any(entry.among_best for entry in entries):
        yield (
            "Bold cannot be told from the best in its column (paired tests, with Holm's correction "
            f"at {table.alpha:g})."
        )
    untested = [
        ": ".join(filter(None, [block.heading, column.title]))
        for block in table.blocks
        for column in block.columns
        if column.has_no_test
    ]
    if untested:
        yield f"The items allow no test for {wording.series(untested)}, so nothing is bold there."
    if partial := list(_partial_scores(table)):
        yield f"{PARTIAL_MARK} Scored on a part of the items: {wording.series(partial, 6)}."
    if any(not score or score.value is None for score in scores):
        yield "A dash stands where there is no run, or the score is undefined."
    withheld = any(score and score.value is not None and score.low is None for score in scores)
    if table.settings.intervals and withheld:
        yield layouts.WITHHELD_NOTE


def _dataset_sentences(table: PaperTable) -> Iterator[str]:
    sizes = [
        f"{block.heading or block.datasets[0].name} has {wording.size(block.datasets[0].size)}"
        for block in table.blocks
        if not block.mixed
    ]
    if sizes:
        yield f"{wording.series(sizes, len(sizes))}."
    letters = dataset_letters(table)
    for block in table.blocks:
        if block.mixed:
            rows = f"The rows under {block.heading}" if block.heading else "The rows"
            key = ", ".join(
                f"({letters[dataset]}) {dataset.name} (n={dataset.size.items:,})"
                for dataset in block.datasets
            )
            yield f"{rows} are on different samples, and are not compared: {key}."
    policy_notes = {
        dataset.name: dataset.kind.describe_policy(dataset.policy)
        for block in table.blocks
        for dataset in block.datasets
    }
    yield f"Missing predictions are {layouts.merge_policy_notes(policy_notes)}."


def _seed_sentences(table: PaperTable, seed_counts: list[int]) -> Iterator[str]:
    several = [count for count in seed_counts if count > 1]
    if several:
        how_many = f"{several[0]} to {several[-1]}" if len(several) > 1 else several[0]
        scores = "Scores" if several == seed_counts else "Where there are seeds, scores"
        sd = "" if table.settings.intervals else ", ± their standard deviation"
        yield f"{scores} are means over {how_many} seeds{sd}."
    if table.settings.intervals:
        over = " over items and seeds" if several else ""
        yield f"Brackets hold {wording.level(table.level)} intervals{over}."


def _partial_scores(table: PaperTable) -> Iterator[str]:
    for block in table.blocks:
        on_heading = f" on {block.heading}" if len(table.blocks) > 1 else ""
        rows = zip(table.row_names, block.columns[0].entries, block.row_datasets, strict=True)
        for name, entry, dataset in rows:
            if entry and dataset and (share := _share_scored(entry, dataset)) < 1:
                yield f"{name}{on_heading} ({wording.percent(share)})"
