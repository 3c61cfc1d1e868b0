"""Joins the runs that differ only in their fold into one run on all their items."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from scoresheet import wording
from scoresheet.analysis.names import without_fold
from scoresheet.analysis.profiles import Profile
from scoresheet.findings import Finding
from scoresheet.model import Cells, Groups, Hashes, Items, Predictions, Run
from scoresheet.reading.hashes import has_repeats, mixed, occurrences
from scoresheet.reading.items import item_keys
from scoresheet.reading.naming import FOLD

# By the name of a joined run: the fold of each of its parts.
Folds = dict[str, dict[str, str]]


def find_folds(profiles: Sequence[Profile]) -> Folds:
    """A lone fold is joined too, under its own name, so that it is paired with no other fold."""
    siblings: dict[tuple[str, object, object], dict[str, str]] = defaultdict(dict)
    by_name = {each.name: each for each in profiles}
    for each in sorted(profiles, key=lambda each: each.name):
        found, origin = FOLD.search(each.name), replace(each.origin, fold=None)
        if fold := each.origin.fold or (found and str(int(found[1]))):
            siblings[without_fold(each.name, fold), origin, each.kind][each.name] = fold

    folds: Folds = {}
    for (stem, _, _), parts in siblings.items():
        members = [by_name[name] for name in parts]
        first = members[0]
        # The models of all folds, tried on one test set, are like seeds and stay apart.
        one_test_set = first.identity != "position" and len({m.digest for m in members}) == 1
        if one_test_set or len(set(parts.values())) < max(len(parts), 2):
            folds |= {name: {name: fold} for name, fold in parts.items()}
            continue
        name = stem or "folds"
        while name in by_name or name in folds:
            name += "_folds"
        folds[name] = parts
    return folds


def join_folds(name: str, folds: Mapping[str, str], parts: Sequence[Run]) -> Run:
    first = parts[0]
    items = _items(parts, list(folds.values()))
    if len(parts) == 1:
        return replace(first, items=items)

    predictions = Predictions.joined([part.predictions for part in parts])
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
            column: _groups([part.slices[column] for part in parts])
            for column in first.slices
            if all(column in part.slices for part in parts)
        },
        cells=_cells(parts, list(folds.values())),
        findings=[
            *(replace(each, runs=[name]) for part in parts for each in part.findings),
            Finding("folds", name, note, [name]),
        ],
    )


def _item_hashes(part: Run, fold: str) -> Hashes:
    """The first row of one fold is not the first row of another."""
    if part.items.identity != "position":
        return part.items.items
    return mixed(part.items.items ^ np.uint64(xxh3_64_intdigest(fold.encode())))


def _units(part: Run, fold: str) -> Hashes:
    units, items = part.predictions.units, _item_hashes(part, fold)
    return items if units is None else np.where(units == part.items.items, items, units)


def _items(parts: Sequence[Run], folds: list[str]) -> Items:
    def of_all(field: str) -> Hashes | None:
        arrays = [getattr(part.items, field) for part in parts]
        return None if any(each is None for each in arrays) else np.concatenate(arrays)

    items = np.concatenate(list(map(_item_hashes, parts, folds, strict=True)))
    rows = np.concatenate([part.items.rows for part in parts])
    identity = parts[0].items.identity
    repeats = None
    if has_repeats(items):
        fold = np.repeat(np.arange(len(parts)), [len(part.predictions) for part in parts])
        within_fold = [
            np.zeros_like(part.items.rows) if part.items.repeats is None else part.items.repeats
            for part in parts
        ]
        repeats = occurrences(items, fold, np.concatenate(within_fold))
    keys = item_keys(items, repeats)
    return Items(identity, items, keys, of_all("texts"), rows, of_all("ids"), repeats)


def _groups(parts: list[Groups]) -> Groups:
    values = sorted({value for part in parts for value in part.values})
    place = {value: index for index, value in enumerate(values)}
    index = [np.array([*map(place.get, part.values), -1])[part.index] for part in parts]
    return Groups(values, np.concatenate(index))


def _cells(parts: Sequence[Run], folds: list[str]) -> Cells:
    """The columns that all parts have, and one that says which part a row is from."""
    names = [part.cells.table.column_names for part in parts]
    same = all(each == names[0] for each in names)
    shared = [name for name in names[0] if same or all(each.count(name) == 1 for each in names)]
    tables = []
    for part, fold in zip(parts, folds, strict=True):
        table = part.cells.table if same else part.cells.table.select(shared)
        columns = [column.cast(pa.large_string()) for column in table.columns]
        tables.append(pa.table([*columns, pa.repeat(fold, len(table))], [*shared, "source_fold"]))
    starts = np.cumsum([0, *(len(part.predictions) for part in parts[:-1])])
    places = [part.cells.places + start for part, start in zip(parts, starts, strict=True)]
    text = parts[0].cells.text_column
    if text is not None and not same:
        text = shared.index(names[0][text]) if names[0][text] in shared else None
    return Cells(pa.concat_tables(tables), np.concatenate(places), text)
