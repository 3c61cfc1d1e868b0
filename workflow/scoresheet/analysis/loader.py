"""Gives the later stages each run by its name. The folds of a run are joined when it is loaded."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
from msgspec import structs
from xxhash import xxh3_64_intdigest

from scoresheet.analysis.alignment import AlignedRuns, align
from scoresheet.analysis.scoring import RunResult, score_run
from scoresheet.core import wording
from scoresheet.core.config import Policy, Scoring
from scoresheet.core.findings import Finding
from scoresheet.core.kind import Kind
from scoresheet.core.model import Groups, Hashes, Items, Predictions, Run, SourceRows
from scoresheet.reading.hashes import has_repeats, mixed, occurrences
from scoresheet.reading.items import item_keys

# For each joined run, the runs that it is made of and their folds:
# {"bert": {"bert_fold1": "1", "bert_fold2": "2"}}.
Folds = dict[str, dict[str, str]]

_JOINED_RUNS_CACHED = 64


@dataclass(frozen=True)
class RunLoader:
    """Hides whether runs are in memory or on disk."""

    run: Callable[[str], Run]
    result: Callable[[str], RunResult]

    def aligned(self, runs: Iterable[str], kind: Kind) -> AlignedRuns:
        return align(list(map(self.run, runs)), kind)

    def result_with_policy(self, name: str, policy: Policy, scoring: Scoring) -> RunResult:
        """Scores the run again if its own default policy is not its dataset's."""
        result = self.result(name)
        if result.card.settings.missing == policy:
            return result
        return score_run(self.run(name), structs.replace(scoring, missing=policy))

    def with_folds(self, folds: Folds, scoring: Scoring) -> RunLoader:
        """A loader that also gives the runs that these folds make."""

        @lru_cache(_JOINED_RUNS_CACHED)
        def joined(name: str) -> Run:
            return _join_folds(name, folds[name], list(map(self.run, folds[name])))

        def run(name: str) -> Run:
            return joined(name) if name in folds else self.run(name)

        def result(name: str) -> RunResult:
            is_new = len(folds.get(name, ())) > 1
            return score_run(joined(name), scoring) if is_new else self.result(name)

        return RunLoader(run, result)


def _join_folds(name: str, folds: Mapping[str, str], parts: Sequence[Run]) -> Run:
    first = parts[0]
    items = _join_items(parts, list(folds.values()))
    if len(parts) == 1:
        return replace(first, items=items)

    predictions = Predictions.concatenate([part.predictions for part in parts])
    units = np.concatenate([_units(part, folds[part.name]) for part in parts])
    files = wording.series(list(dict.fromkeys(str(part.source.file) for part in parts)), 3)
    note = f"{name} is {wording.series(list(folds), 3)} as one run on all their items."
    return Run(
        name=name,
        origin=replace(first.origin, fold=None),
        source=replace(first.source, file=files, sha256=None, unrecognised={}, notes=[]),
        predictions=replace(predictions, units=units if has_repeats(units) else None),
        items=items,
        slices={
            column: _join_groups([part.slices[column] for part in parts])
            for column in first.slices
            if all(column in part.slices for part in parts)
        },
        source_rows=_join_source_rows(parts, list(folds.values())),
        findings=[
            *(replace(finding, runs=[name]) for part in parts for finding in part.findings),
            Finding("folds", name, note, [name]),
        ],
    )


def _item_hashes(part: Run, fold: str) -> Hashes:
    """If items are known only by position, row 1 of one fold must differ from row 1 of another."""
    if part.items.identity != "position":
        return part.items.items
    return mixed(part.items.items ^ np.uint64(xxh3_64_intdigest(fold.encode())))


def _units(part: Run, fold: str) -> Hashes:
    units, items = part.predictions.units, _item_hashes(part, fold)
    return items if units is None else np.where(units == part.items.items, items, units)


def _join_items(parts: Sequence[Run], folds: list[str]) -> Items:
    def if_all_have(field: str) -> Hashes | None:
        arrays = [getattr(part.items, field) for part in parts]
        return None if any(array is None for array in arrays) else np.concatenate(arrays)

    items = np.concatenate(list(map(_item_hashes, parts, folds, strict=True)))
    repeats = None
    if has_repeats(items):
        fold = np.repeat(np.arange(len(parts)), [len(part.predictions) for part in parts])
        within_fold = [
            np.zeros_like(part.items.rows) if part.items.repeats is None else part.items.repeats
            for part in parts
        ]
        repeats = occurrences(items, fold, np.concatenate(within_fold))
    return Items(
        identity=parts[0].items.identity,
        items=items,
        keys=item_keys(items, repeats),
        texts=if_all_have("texts"),
        rows=np.concatenate([part.items.rows for part in parts]),
        ids=if_all_have("ids"),
        repeats=repeats,
    )


def _join_groups(parts: list[Groups]) -> Groups:
    values = sorted({value for part in parts for value in part.values})
    index_of = {value: index for index, value in enumerate(values)}
    indexes = [np.array([*map(index_of.get, part.values), -1])[part.index] for part in parts]
    return Groups(values, np.concatenate(indexes))


def _join_source_rows(parts: Sequence[Run], folds: list[str]) -> SourceRows:
    """Keeps the columns that all parts have, and adds one that names each row's fold."""
    sources = [part.source_rows for part in parts]
    headers = [source.table.column_names for source in sources]
    same_header = all(header == headers[0] for header in headers)
    shared = [
        name
        for name in headers[0]
        if same_header or all(header.count(name) == 1 for header in headers)
    ]
    tables = []
    for source, fold in zip(sources, folds, strict=True):
        table = source.table if same_header else source.table.select(shared)
        columns = [column.cast(pa.large_string()) for column in table.columns]
        tables.append(pa.table([*columns, pa.repeat(fold, len(table))], [*shared, "source_fold"]))
    starts = np.cumsum([0, *(len(part.predictions) for part in parts[:-1])])
    positions = [source.positions + start for source, start in zip(sources, starts, strict=True)]
    text_column = sources[0].text_column
    if text_column is not None and not same_header:
        text_name = headers[0][text_column]
        text_column = shared.index(text_name) if text_name in shared else None
    return SourceRows(pa.concat_tables(tables), np.concatenate(positions), text_column)
