"""Chooses the items and rows that fit in the page, for the script to list."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoresheet import wording
from scoresheet.analysis.library import Library
from scoresheet.model import Cells, Hashes, Ints, Run
from scoresheet.rendering.report import answers
from scoresheet.rendering.report.answers import ABSENT, RunAnswers
from scoresheet.rendering.report.pool import Pool, cut
from scoresheet.rendering.report.sections import Section, id_column
from scoresheet.settings import Policy

ITEMS_AT_MOST = 5000  # Of a dataset.
COLUMNS_AT_MOST = 100
# Of a dataset's bytes. The rest is for the rows.
_ITEMS_SHARE, _TALLIES_SHARE = 0.6, 0.1
_RIGHT_SHARE = 0.02  # Of the items, kept for those that every run gets right.
# Estimates, in bytes.
_ITEM, _ANSWER, _NUMBER, _COUNT, _ROW, _CELL = 24, 7, 6, 20, 12, 5


@dataclass(frozen=True)
class Rows:
    """Those of a run's rows that are in the page. Strings are given by their place in the pool."""

    items: list[int]
    numbers: list[int]
    columns: list[int]
    cells: list[list[int]]  # By column.
    text_column: int | None
    id_column: int | None
    columns_left_out: int


@dataclass(frozen=True)
class RunExcerpt:
    said: list[int]  # This and the next two have an entry for each item.
    types: list[int]
    numbers: list[float] | None
    other_texts: list[int]  # The items that it words otherwise than the excerpt does.
    tally: list[tuple[int, int, int | None, int]]
    rows: Rows


@dataclass(frozen=True)
class Excerpt:
    """The runs are in the order of the section's."""

    keys: list[str]
    truth: list[int]
    texts: list[int]
    items_left_out: int
    errors_left_out: int
    fixed: dict[Policy, list[list[int]]]  # Given where the script cannot count them.
    runs: list[RunExcerpt]


def excerpts(
    sections: Sequence[Section], library: Library, budget: int
) -> tuple[list[Excerpt], list[str]]:
    """An excerpt for each section, and the pool of strings. With no budget, they only count."""
    pool, done = Pool(), {}
    # Small datasets go first, and leave what they do not need to the large ones.
    sizes = [each.comparison.n * len(each.runs) for each in sections]
    for turn, index in enumerate(sorted(range(len(sections)), key=sizes.__getitem__)):
        share = max(budget - pool.size, 0) // (len(sections) - turn)
        done[index] = _excerpt(sections[index], library, pool, share)
    return [done[index] for index in range(len(sections))], pool.strings


def counts_size(sections: Sequence[Section]) -> int:
    """The most bytes that the counts of fixed items take. They are outside the budget."""
    return sum(
        len(each.runs) ** 2 * len(each.comparison.runs) * len(f"{each.comparison.n},")
        for each in sections
    )


def item_key(key: int) -> str:
    return f"{key:x}"


def _excerpt(section: Section, library: Library, pool: Pool, budget: int) -> Excerpt:
    end, comparison = pool.size + budget, section.comparison
    aligned = library.aligned(section.runs, comparison.task)
    runs = [answers.answers_of(aligned, name) for name in section.runs]
    errors = answers.errors_by_interest(runs, len(aligned), ITEMS_AT_MOST)

    item_bytes = _ITEM + sum(_ANSWER + _NUMBER * (each.numbers is not None) for each in runs)
    most = min(ITEMS_AT_MOST, int(0.7 * _ITEMS_SHARE * budget / item_bytes))
    erring = np.zeros(len(aligned), np.bool_)
    for each in runs:
        erring[each.places[each.errors]] = True
    chosen = _choose(_hardest(section, aligned.keys), errors, np.flatnonzero(~erring), most)
    own = np.stack([aligned.own_places(name)[chosen] for name in section.runs])
    texts, hashes = _texts(map(library.run, section.runs), own)
    kept = pool.add_rows([texts], len(texts), _ITEMS_SHARE * budget - item_bytes * len(texts))
    pool.size += item_bytes * kept
    chosen, own = chosen[:kept], own[:, :kept]

    counts = int(_TALLIES_SHARE * budget / _COUNT / len(runs))
    tallies = [answers.tally(each, comparison.task, counts) for each in runs]
    pool.size += _COUNT * sum(map(len, tallies))
    shown = []
    for turn, (each, places, tally) in enumerate(zip(runs, own, tallies, strict=True)):
        # More than an even share of what is left, as later runs reuse the strings of earlier ones.
        room = (end - pool.size) * min(1, 2 / (len(runs) - turn))
        # A stored run's cells stay in memory while it is held, so a passing copy is read.
        each = replace(each, run=library.run(each.run.name))
        shown.append(_run(each, places, hashes[:kept], tally, pool, room))

    errors_left_out = int(erring.sum() - erring[chosen].sum())
    policies = comparison.runs if errors_left_out and runs[1:] else ()
    return Excerpt(
        keys=list(map(item_key, aligned.keys[chosen].tolist())),
        truth=aligned.truth[chosen].tolist(),
        texts=pool.places(texts[:kept]),
        items_left_out=len(aligned) - kept,
        errors_left_out=errors_left_out,
        fixed={each: answers.fixed_counts(aligned, each) for each in policies},
        runs=shown,
    )


def _hardest(section: Section, keys: Hashes) -> Ints:
    """An item may be only in runs that the page leaves out."""
    wanted = np.array([hard.key for hard, _ in section.hardest], np.uint64)
    places = np.searchsorted(keys, wanted)
    found: Ints = places[keys.take(places, mode="clip") == wanted]
    return found


def _choose(hardest: Ints, errors: Ints, rest: Ints, most: int) -> Ints:
    """The rows are in the order of their keys, so the first of the rest are a fair sample."""
    early = int(_RIGHT_SHARE * most)
    wanted = np.concatenate([hardest, rest[:early], errors[:most], rest[early:most]])
    return wanted[np.sort(np.unique(wanted, return_index=True)[1])][:most]


def _texts(runs: Iterable[Run], own: Ints) -> tuple[list[str], Hashes]:
    """Each item's text and its hash, from the first run that has one."""
    texts, hashes = np.full(own.shape[1], "", object), np.zeros(own.shape[1], np.uint64)
    for run, places in zip(runs, own, strict=True):
        cells, items = run.cells, np.flatnonzero(hashes == 0)
        if cells.text_column is not None and run.items.texts is not None:
            items = items[cells.holds(places[items])]
            texts[items] = cut(_only(cells, [cells.text_column]).of(places[items]).column(0))
            hashes[items] = run.items.texts[places[items]]
        if hashes.all():
            break
    return texts.tolist(), hashes


def _run(
    each: RunAnswers,
    places: Ints,
    hashes: Hashes,
    tally: list[answers.Count],
    pool: Pool,
    room: float,
) -> RunExcerpt:
    """`places` has each item's row in this run, or -1."""
    has, texts = places >= 0, each.run.items.texts
    other = np.zeros_like(has) if texts is None else has & (texts[places] != hashes)
    names = [*each.types.values, ""]
    kinds, kind_of = np.unique(np.where(has, each.types.index[places], -1), return_inverse=True)
    types = np.array(_add_types([names[kind] for kind in kinds], pool), np.int64)[kind_of]
    counted = _add_types([kind or "" for _, _, kind, _ in tally], pool)

    held = np.flatnonzero(each.run.cells.holds(places))
    items = held[np.lexsort((~other[held], ~each.errors[places[held]]))]
    return RunExcerpt(
        said=np.where(has, each.said[places], ABSENT).tolist(),
        types=types.tolist(),
        numbers=None if each.numbers is None else each.numbers[places].round(3).tolist(),
        other_texts=np.flatnonzero(other).tolist(),
        tally=[
            (truth, said, None if kind is None else place, n)
            for (truth, said, kind, n), place in zip(tally, counted, strict=True)
        ],
        rows=_rows(each, items, places[items], pool, room),
    )


def _only(cells: Cells, columns: list[int]) -> Cells:
    return Cells(cells.table.select(columns), cells.places, None)


def _add_types(names: list[str], pool: Pool) -> list[int]:
    return pool.add([wording.shortened(name, 200) for name in names])


def _rows(each: RunAnswers, items: Ints, places: Ints, pool: Pool, room: float) -> Rows:
    cells = each.run.cells
    columns = list(range(min(cells.table.num_columns, COLUMNS_AT_MOST)))
    if cells.text_column is not None and cells.text_column not in columns:
        columns.append(cells.text_column)
    most = min(len(items), int(room / (_ROW + _CELL * len(columns))))
    if most <= 0:
        return Rows([], [], [], [], None, None, 0)
    table = _only(cells, columns).of(places[:most])
    texts = list(map(cut, table.columns))
    kept = pool.add_rows(texts, most, room - _ROW * most)
    pool.size += _ROW * kept
    return Rows(
        items=items[:kept].tolist(),
        numbers=each.run.items.rows[places[:kept]].tolist(),
        columns=pool.add([wording.shortened(name, 100) for name in table.column_names]),
        cells=[pool.places(column[:kept]) for column in texts],
        text_column=None if cells.text_column is None else columns.index(cells.text_column),
        id_column=id_column(each.run, table.column_names),
        columns_left_out=cells.table.num_columns - len(columns),
    )
