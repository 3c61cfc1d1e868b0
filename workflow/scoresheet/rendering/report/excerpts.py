"""Chooses the items and rows that fit in the page, for the script to list.

Each run also gets a tally of all its answers, so the page gives true totals even if it cannot hold
every item.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scoresheet.analysis.alignment import AlignedRuns
from scoresheet.analysis.loader import RunLoader
from scoresheet.core import wording
from scoresheet.core.config import Policy
from scoresheet.core.kind import Kind
from scoresheet.core.model import TYPES, Bools, Codes, Floats, Groups, Hashes, Ints, Run, SourceRows
from scoresheet.rendering.report.sections import Section, id_column
from scoresheet.stats.permutation import only_right_counts
from scoresheet.stats.rows import count_keys, factorize

CELL_LENGTH = 2000
ITEMS_PER_DATASET = 5000
MOST_COLUMNS = 100
# The shares of a dataset's bytes for items and for tallies. The rest is for the files' rows.
_ITEMS_SHARE, _TALLIES_SHARE = 0.6, 0.1
# The share of the items that is kept for those that every run gets right.
_CORRECT_SHARE = 0.02
# Estimates of the bytes that each of these takes in JSON.
_ITEM, _ANSWER, _NUMBER, _TALLY_ENTRY, _ROW, _STRING_INDEX = 24, 7, 6, 20, 12, 5

# Codes that the script knows, besides `MISSING`.
ABSENT = -2  # The run does not have the item, or gives only scores that name no class.
SOME_CLASS, OTHER_CLASS = -3, -4  # In a tally: any true class, and any answer that differs from it.

# The true class, the answer, the type (None for any), and the number of such rows.
TallyEntry = tuple[int, int, str | None, int]


@dataclass(frozen=True)
class Rows:
    """A run's rows that are in the page. Strings are given by their index in the pool."""

    items: list[int]
    numbers: list[int]
    columns: list[int]
    cells: list[list[int]]  # By column.
    text_column: int | None
    id_column: int | None
    columns_left_out: int


@dataclass(frozen=True)
class RunExcerpt:
    # These three have an entry for each item.
    answers: list[int]
    types: list[int]
    numbers: list[float] | None
    other_texts: list[int]  # The items whose text in this run differs from `Excerpt.texts`.
    tally: list[tuple[int, int, int | None, int]]
    rows: Rows


@dataclass(frozen=True)
class Excerpt:
    """A dataset's items. The runs are in the same order as in its section."""

    keys: list[str]
    truth: list[int]
    texts: list[int]
    items_left_out: int
    errors_left_out: int
    # `_fixed_counts`, if the page lacks some errors so that the script cannot count them.
    fixed: dict[Policy, list[list[int]]]
    runs: list[RunExcerpt]


class StringPool:
    """Stores each distinct string once, and keeps an estimate of the excerpts' size in bytes."""

    def __init__(self) -> None:
        self._index_of = {"": 0}
        self.size = 0

    @property
    def strings(self) -> list[str]:
        return list(self._index_of)

    def indexes(self, texts: Iterable[str]) -> list[int]:
        return list(map(self._index_of.__getitem__, texts))

    def add(self, texts: Sequence[str]) -> list[int]:
        self.add_rows([texts], len(texts), float("inf"))
        return self.indexes(texts)

    def add_rows(self, columns: Sequence[Sequence[str]], rows: int, budget: float) -> int:
        """Adds as many of the first rows as fit in `budget` bytes, and returns how many."""
        while rows > 0:
            distinct = dict.fromkeys(text for column in columns for text in column[:rows])
            new = [text for text in distinct if text not in self._index_of]
            size = len(script_json(new)) + _STRING_INDEX * rows * len(columns)
            if size <= budget:
                self._index_of.update(zip(new, count(len(self._index_of))))
                self.size += size
                return rows
            rows = int(0.9 * rows * budget / size)
        return 0


@dataclass(frozen=True)
class RunAnswers:
    """A run's rows in its dataset's codes, before any policy is applied."""

    run: Run
    positions: Ints  # Among the dataset's rows.
    truth: Codes
    answers: Codes
    types: Groups
    numbers: Floats | None  # From `Kind.answer_numbers`.

    @classmethod
    def of(cls, aligned: AlignedRuns, name: str) -> RunAnswers:
        run = aligned.runs[name]
        recoded = aligned.kind.recode(replace(run.predictions, scores=None))
        if (answers := aligned.kind.answer_codes(recoded)) is None:
            answers = np.full_like(recoded.truth, ABSENT)
        types = run.slices.get(TYPES) or Groups([], np.broadcast_to(-1, len(recoded)))
        numbers = run.predictions.kind.answer_numbers(run.predictions)
        return cls(run, aligned.positions[name], recoded.truth, answers, types, numbers)

    @cached_property
    def errors(self) -> Bools:
        """Includes the missing answers."""
        errors: Bools = (self.answers != self.truth) & (self.answers != ABSENT)
        return errors

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of true classes, answers and types."""
        answers = int(self.answers.max()) + 1 - ABSENT
        return int(self.truth.max()) + 1, answers, len(self.types.values) + 1

    def combinations(self, rows: Bools | slice) -> Ints:
        """Each row's true class, answer and type, as one number."""
        parts = self.truth[rows], self.answers[rows] - ABSENT, self.types.index[rows] + 1
        return np.asarray(np.ravel_multi_index(parts, self.shape))


def make_excerpts(
    sections: Sequence[Section], loader: RunLoader, budget: int
) -> tuple[list[Excerpt], list[str]]:
    """An excerpt for each section, and their strings. With a budget of 0, they have only counts."""
    pool, done = StringPool(), {}
    # Small datasets go first, and leave the bytes that they do not need to the large ones.
    sizes = [section.comparison.n * len(section.runs) for section in sections]
    for turn, index in enumerate(sorted(range(len(sections)), key=sizes.__getitem__)):
        share = max(budget - pool.size, 0) // (len(sections) - turn)
        done[index] = _excerpt(sections[index], loader, pool, share)
    return [done[index] for index in range(len(sections))], pool.strings


def counts_size(sections: Sequence[Section]) -> int:
    """The most bytes that `Excerpt.fixed` can take. They are not part of the budget."""
    return sum(
        len(section.runs) ** 2 * len(section.comparison.policies) * len(f"{section.comparison.n},")
        for section in sections
    )


def item_key(key: int) -> str:
    return f"{key:x}"


def error_names(kind: Kind) -> list[str]:
    """For each true class, what an error is called. Empty if the kind has no such names."""
    wrong_answers = kind.stand_ins("wrong").tolist()
    names = [kind.describe_cell(truth, answer) for truth, answer in enumerate(wrong_answers)]
    return names if any(names) else []


def script_json(data: object) -> bytes:
    """JSON that is safe inside a script element, where only "<" could end the element."""
    return msgspec.json.encode(data).replace(b"<", b"\\u003c")


def _excerpt(section: Section, loader: RunLoader, pool: StringPool, budget: int) -> Excerpt:
    end, comparison = pool.size + budget, section.comparison
    aligned = loader.aligned(section.runs, comparison.kind)
    runs = [RunAnswers.of(aligned, name) for name in section.runs]
    has_error = np.zeros(len(aligned), np.bool_)
    for run in runs:
        has_error[run.positions[run.errors]] = True

    item_bytes = _ITEM + sum(_ANSWER + _NUMBER * (run.numbers is not None) for run in runs)
    most = min(ITEMS_PER_DATASET, int(0.7 * _ITEMS_SHARE * budget / item_bytes))
    errors = _errors_by_interest(runs, len(aligned), ITEMS_PER_DATASET)
    chosen = _choose(_hardest(section, aligned.keys), errors, np.flatnonzero(~has_error), most)
    in_runs = np.stack([aligned.positions_in(name)[chosen] for name in section.runs])
    texts, hashes = _texts(map(loader.run, section.runs), in_runs)
    kept = pool.add_rows([texts], len(texts), _ITEMS_SHARE * budget - item_bytes * len(texts))
    pool.size += item_bytes * kept
    chosen, in_runs = chosen[:kept], in_runs[:, :kept]

    most_entries = int(_TALLIES_SHARE * budget / _TALLY_ENTRY / len(runs))
    tallies = [_tally(run, comparison.kind, most_entries) for run in runs]
    pool.size += _TALLY_ENTRY * sum(map(len, tallies))
    shown = []
    for turn, (run, positions, tally) in enumerate(zip(runs, in_runs, tallies, strict=True)):
        # A run gets twice an even share of what is left, as later runs reuse its strings.
        share = (end - pool.size) * min(1, 2 / (len(runs) - turn))
        # The memory-mapped rows that are read stay in memory until the run is dropped. So read
        # them from a copy that is dropped at once.
        run = replace(run, run=loader.run(run.run.name))
        shown.append(_run_excerpt(run, positions, hashes[:kept], tally, pool, share))

    errors_left_out = int(has_error.sum() - has_error[chosen].sum())
    policies = comparison.policies if errors_left_out and len(runs) > 1 else []
    return Excerpt(
        keys=list(map(item_key, aligned.keys[chosen].tolist())),
        truth=aligned.truth[chosen].tolist(),
        texts=pool.indexes(texts[:kept]),
        items_left_out=len(aligned) - kept,
        errors_left_out=errors_left_out,
        fixed={policy: _fixed_counts(aligned, policy) for policy in policies},
        runs=shown,
    )


def _hardest(section: Section, keys: Hashes) -> Ints:
    """The positions of the hardest items, except those that only runs outside the page have."""
    wanted = np.array([item.key for item, _ in section.hardest], np.uint64)
    positions = np.searchsorted(keys, wanted)
    found: Ints = positions[keys.take(positions, mode="clip") == wanted]
    return found


def _errors_by_interest(runs: Sequence[RunAnswers], n: int, most: int) -> Ints:
    """The first `most` rows to show, of those that some run gets wrong or leaves unanswered.

    Each run's errors are grouped by true class, answer and type. A group gets rows in proportion to
    the square root of its size, so rare groups are shown too. Its most confident errors come first.
    """
    priority = np.full(n, np.inf)
    for run in runs:
        groups, positions = factorize(run.combinations(run.errors))[1], run.positions[run.errors]
        sizes = np.bincount(groups)
        if run.numbers is None:
            # The rows are in random order, so only a group's first ones can be shown.
            early = positions < (2 * most * n / sizes)[groups]
            groups, positions = groups[early], positions[early]
        order = np.lexsort((positions if run.numbers is None else -run.numbers[run.errors], groups))
        groups, positions = groups[order], positions[order]
        within_group = np.arange(len(groups)) - np.searchsorted(groups, groups)
        turns = (within_group + 0.5) / sizes[groups] ** 0.5
        priority[positions] = np.minimum(priority[positions], turns)
    errors = np.flatnonzero(np.isfinite(priority))
    in_order: Ints = errors[np.argsort(priority[errors], kind="stable")]
    return in_order[:most]


def _choose(hardest: Ints, errors: Ints, correct: Ints, most: int) -> Ints:
    """Rows are sorted by their keys, which are hashes, so the first correct ones are a sample."""
    reserved = int(_CORRECT_SHARE * most)
    wanted = np.concatenate([hardest, correct[:reserved], errors[:most], correct[reserved:most]])
    return wanted[np.sort(np.unique(wanted, return_index=True)[1])][:most]


def _texts(runs: Iterable[Run], in_runs: Ints) -> tuple[list[str], Hashes]:
    """Each item's text and the text's hash, from the first run that has one."""
    texts, hashes = np.full(in_runs.shape[1], "", object), np.zeros(in_runs.shape[1], np.uint64)
    for run, positions in zip(runs, in_runs, strict=True):
        source, items = run.source_rows, np.flatnonzero(hashes == 0)
        if source.text_column is not None and run.items.texts is not None:
            items = items[source.contains(positions[items])]
            texts[items] = _cut(_take(source, positions[items], [source.text_column]).column(0))
            hashes[items] = run.items.texts[positions[items]]
        if hashes.all():
            break
    return texts.tolist(), hashes


def _tally(run: RunAnswers, kind: Kind, most_entries: int) -> list[TallyEntry]:
    """Counts the rows by true class, answer and type. The rarest combinations are merged."""
    combinations, counts = count_keys(run.combinations(slice(None)))
    order, type_names = np.argsort(-counts, kind="stable"), ["", *run.types.values]
    truths, answers, types = np.unravel_index(combinations[order], run.shape)
    entries = np.column_stack([truths, answers + ABSENT, types, counts[order].astype(int)])
    # To filter by an error's name, such as "false positive", the script needs the true class.
    keep_classes = bool(error_names(kind))
    tally: Counter[tuple[int, int, str | None]] = Counter()
    for index, (truth, answer, type_code, n) in enumerate(entries.tolist()):
        if index < most_entries:
            tally[truth, answer, type_names[type_code]] = n
        elif keep_classes:
            tally[truth, answer, None] += n
        elif answer < 0:
            tally[SOME_CLASS, answer, None] += n
        else:
            tally[SOME_CLASS, SOME_CLASS if answer == truth else OTHER_CLASS, None] += n
    return [(*combination, n) for combination, n in tally.items()]


def _fixed_counts(aligned: AlignedRuns, policy: Policy) -> list[list[int]]:
    """At [a][b], the number of rows that run a gets right and run b gets wrong."""
    runs = [aligned.predictions(name, policy) for name in aligned.runs]
    a, b = np.triu_indices(len(runs), 1)
    counts = np.zeros((len(runs), len(runs)), np.int64)
    counts[a, b], counts[b, a] = only_right_counts(runs, np.column_stack([a, b])).T
    return [row.tolist() for row in counts]


def _run_excerpt(
    run: RunAnswers,
    positions: Ints,
    hashes: Hashes,
    tally: list[TallyEntry],
    pool: StringPool,
    budget: float,
) -> RunExcerpt:
    """`positions` has each item's position in this run, or -1. `hashes` are those of the texts."""

    def add_types(names: Iterable[str | None]) -> list[int]:
        return pool.add([wording.shortened(name or "", 200) for name in names])

    has_item, texts = positions >= 0, run.run.items.texts
    other_text = np.zeros_like(has_item)
    if texts is not None:
        other_text = has_item & (texts[positions] != hashes)
    type_names, type_codes = (
        [*run.types.values, ""],
        np.where(has_item, run.types.index[positions], -1),
    )
    distinct, inverse = np.unique(type_codes, return_inverse=True)
    types = np.array(add_types(type_names[code] for code in distinct), np.int64)[inverse]
    tally_types = add_types(name for _, _, name, _ in tally)

    # If not all the rows fit, the errors come first, and then the items with a text of their own.
    kept = np.flatnonzero(run.run.source_rows.contains(positions))
    items = kept[np.lexsort((~other_text[kept], ~run.errors[positions[kept]]))]
    return RunExcerpt(
        answers=np.where(has_item, run.answers[positions], ABSENT).tolist(),
        types=types.tolist(),
        numbers=None if run.numbers is None else run.numbers[positions].round(3).tolist(),
        other_texts=np.flatnonzero(other_text).tolist(),
        tally=[
            (truth, answer, None if name is None else index, n)
            for (truth, answer, name, n), index in zip(tally, tally_types, strict=True)
        ],
        rows=_rows(run.run, items, positions[items], pool, budget),
    )


def _rows(run: Run, items: Ints, positions: Ints, pool: StringPool, budget: float) -> Rows:
    source = run.source_rows
    columns = list(range(min(source.table.num_columns, MOST_COLUMNS)))
    if source.text_column is not None and source.text_column not in columns:
        columns.append(source.text_column)
    most = min(len(items), int(budget / (_ROW + _STRING_INDEX * len(columns))))
    if most <= 0:
        return Rows([], [], [], [], None, None, 0)
    table = _take(source, positions[:most], columns)
    texts = list(map(_cut, table.columns))
    kept = pool.add_rows(texts, most, budget - _ROW * most)
    pool.size += _ROW * kept
    return Rows(
        items=items[:kept].tolist(),
        numbers=run.items.rows[positions[:kept]].tolist(),
        columns=pool.add([wording.shortened(name, 100) for name in table.column_names]),
        cells=[pool.indexes(column[:kept]) for column in texts],
        text_column=None if source.text_column is None else columns.index(source.text_column),
        id_column=id_column(run, table.column_names),
        columns_left_out=source.table.num_columns - len(columns),
    )


def _take(source: SourceRows, positions: Ints, columns: list[int]) -> pa.Table:
    return SourceRows(source.table.select(columns), source.positions, None).take(positions)


def _cut(column: pa.ChunkedArray) -> list[str]:
    """Keeps one character more than is shown, so that the script can tell that a text was cut."""
    texts: list[str] = pc.utf8_slice_codeunits(column, 0, CELL_LENGTH + 1).to_pylist()
    return texts
