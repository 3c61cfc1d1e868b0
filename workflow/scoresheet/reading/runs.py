"""The one way from a file, a table or arrays to runs."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import UNSET, structs

from scoresheet.core import wording
from scoresheet.core.arrow import as_text, from_numpy
from scoresheet.core.config import Columns, Reading, matches
from scoresheet.core.findings import Finding
from scoresheet.core.model import (
    POSITIVE,
    TYPES,
    Bools,
    Groups,
    Hashes,
    Origin,
    Predictions,
    Run,
    SourceRows,
)
from scoresheet.core.refusal import Refusal
from scoresheet.reading import arrays, column_names, gold, naming, rivals
from scoresheet.reading.classes import Truth
from scoresheet.reading.columns import ResultColumns
from scoresheet.reading.discovery import ResultFile
from scoresheet.reading.formats.file_type import NO_ROWS
from scoresheet.reading.formats.files import read_sheets
from scoresheet.reading.items import identify
from scoresheet.reading.predictions import SystemPredictions, read_predictions
from scoresheet.reading.repeats import on_repeats
from scoresheet.reading.sheet import Sheet
from scoresheet.reading.sheet_view import SheetView
from scoresheet.reading.splitting import Part, constants, split
from scoresheet.reading.vocabulary import BLANKS, LONGEST_NAME

_LONGEST_DATASET = 100
_MOST_SCORES_SHOWN = 100
# Wider than `naming.FOLD`: a hint is enough here, as no run is joined or renamed for it.
_FOLD_IN_NAME = re.compile(r"(?i)(?<![a-z])(k?fold|split|cv)[\W_]?\d")
_NO_SOURCE_ROWS = SourceRows(pa.table([], []), np.empty(0, np.int64), None)


def read_runs(file: ResultFile, reading: Reading) -> list[Run]:
    path = Path(file.path)
    try:
        sheets = read_sheets(path, reading, ResultColumns(reading, gold=file.gold is not None))
        if file.gold:
            sheets = [gold.with_first_line(sheet, reading, "result") for sheet in sheets]
        return _runs(file, sheets, reading)
    except Refusal as refusal:
        raise refusal.within(path.name) from None


def table_runs(name: str, columns: Mapping[str, Any], reading: Reading) -> list[Run]:
    sheet = arrays.sheet_of([(str(key), values) for key, values in columns.items()])
    return _runs(ResultFile(name, "", reading.gold), [sheet], reading)


def array_runs(
    labels: Any, results: Mapping[str, Any], scores: Mapping[str, Any], reading: Reading
) -> list[Run]:
    """A run for each name in `results` or `scores`. With no file, they have no cells."""
    runs = []
    for name in dict.fromkeys([*results, *scores]):
        answers, given = results.get(name), scores.get(name)
        scored = [] if given is None else arrays.score_columns(given, labels, answers)
        answered = [] if answers is None else [(arrays.RESULT, answers)]
        sheet = arrays.sheet_of([(arrays.LABEL, labels), *answered, *scored])
        score = f"{arrays.SCORE} {{class}}" if len(scored) > 1 else scored[0][0] if scored else None
        columns = Columns(arrays.LABEL, arrays.RESULT if answered else None, score)
        frame = SheetView(sheet, structs.replace(reading, columns=columns), columns)
        (run,) = _of_part(ResultFile(name, ""), Part(frame, {}, {}), "", [], with_cells=False)
        runs.append(replace(run, name=name))
    return runs


def _runs(file: ResultFile, sheets: Sequence[Sheet], reading: Reading) -> list[Run]:
    truth = gold.read_gold(Path(file.gold), reading) if file.gold else None
    is_fold = "fold" in file.declared or _FOLD_IN_NAME.search(file.name) is not None
    runs: list[Run] = []
    for sheet in sheets:
        if not len(sheet.rows):
            raise Refusal(NO_ROWS)
        label = sheet.part if len(sheets) > 1 else ""
        for part in split(SheetView(sheet, reading, _columns(reading.columns, sheet.columns))):
            unmatched: list[str] = []
            if truth:
                dataset = part.values.get("dataset") or file.declared.get("dataset")
                frame, unmatched = gold.join(part.frame, truth, dataset, partial=is_fold)
                part = replace(part, frame=frame)
            try:
                runs += _of_part(file, part, label, unmatched)
            except Refusal as refusal:
                place = _name(file, part, label, "")
                raise refusal.within(f"run {place}") if place != file.name else refusal from None
    names = naming.distinct([run.name for run in runs])
    return [
        run if run.name == name else _renamed(run, name)
        for run, name in zip(runs, names, strict=True)
    ]


def _renamed(run: Run, name: str) -> Run:
    return replace(run, name=name, findings=[replace(each, runs=[name]) for each in run.findings])


def _columns(stated: Columns, fixed: Columns | None) -> Columns:
    """Config wins over the format, and with a format that fixes roles no name is recognised."""
    if fixed is None:
        return stated
    roles: dict[str, Any] = {
        role: None if name is UNSET else name for role, name in structs.asdict(fixed).items()
    }
    roles |= {"label": fixed.label, "type": fixed.type}
    if stated.result or stated.score:
        roles["grade"] = None
    roles |= {role: name for role, name in structs.asdict(stated).items() if name is not UNSET}
    return Columns(**roles)


def _name(file: ResultFile, part: Part, label: str, system: str) -> str:
    systems = [part.values.get("system"), system]
    seed = part.values.get("seed")
    words = [*systems, label, part.values.get("dataset"), seed and f"seed{seed}"]
    if not any(words):
        return file.name
    prefix = file.prefix if any(systems) else file.prefix or f"{file.name}_"
    return naming.folder_name(prefix + "_".join(filter(None, words)))


def _origin(file: ResultFile, part: Part, label: str, system: str) -> Origin:
    declared = vars(part.frame.sheet.origin) | constants(part) | file.declared
    systems = [declared["system"], part.values.get("system"), system]
    dataset = part.values.get("dataset") or declared["dataset"]
    name = wording.shortened("_".join(filter(None, systems)), LONGEST_NAME)
    return Origin(
        system=(f"{name} ({label})" if label else name) if name else None,
        dataset=dataset and naming.folder_name(dataset, _LONGEST_DATASET),
        seed=part.values.get("seed") or declared["seed"],
        fold=declared["fold"],
    )


def _of_part(
    file: ResultFile, part: Part, label: str, unmatched: list[str], *, with_cells: bool = True
) -> Iterator[Run]:
    frame = part.frame

    def excluded(system: str) -> bool:
        name = _name(file, part, label, system)
        return name != file.name and any(matches(each, name) for each in frame.reading.exclude)

    if excluded(""):
        return
    read = read_predictions(frame, excluded)
    known = identify(frame, read.truth)
    slices = _read_slices(frame, read.truth, known.columns["fold"])
    shared = {role: [i] for role, i in (known.columns | part.columns).items() if i is not None}
    own = [index for entry in read.entries for each in entry.columns.values() for index in each]
    used = {*own, *read.others, *(each[0] for each in shared.values())}
    remarks = [("unmatched_gold", text) for text in unmatched]
    remarks += on_repeats(frame, known.items, used)
    sampled = _sampled_rows(known.items.keys) if with_cells else None

    for entry in read.entries:
        name, said = _name(file, part, label, entry.system), list(remarks)
        if read.truth and len(read.entries) == 1 and len(frame.names) > len(used):
            rivals.check_result_is_no_grade(frame, read.truth, entry)
            said += (("rival_column", t) for t in rivals.on_rivals(frame, read.truth, entry, used))
        source = replace(
            entry.source,
            file=Path(file.path).name or None,
            sha256=frame.sheet.sha256,
            columns=_column_names(frame, entry.columns | shared),
            notes=[*frame.sheet.notes, *entry.source.notes],
        )
        predictions = replace(entry.predictions, units=known.units)
        _check_policy(predictions, frame.reading)
        left_out = set(read.others).difference(*entry.columns.values())
        if len(scores := entry.columns.get("score", ())) > _MOST_SCORES_SHOWN:
            left_out.update(scores)
        cells = _NO_SOURCE_ROWS
        if sampled is not None:
            cells = _keep_source_rows(frame, predictions, sampled, left_out, known.columns["text"])
        findings = _findings(name, entry, said, source.notes)
        origin = _origin(file, part, label, entry.system)
        yield Run(name, origin, source, predictions, known.items, slices, cells, findings)


def _check_policy(predictions: Predictions, reading: Reading) -> None:
    if reading.needs_positive and not (
        predictions.kind.positive is not None or predictions.complete
    ):
        raise Refusal(
            "some predictions are missing, and with no positive class they cannot count as the "
            "positive or the negative one.",
            {"missing": "wrong"},
            {"missing": "drop"},
        )


def _column_names(
    frame: SheetView, columns: dict[str, list[int]]
) -> dict[str, str | list[str] | None]:
    found: dict[str, str | list[str] | None] = dict.fromkeys(("label", "result", "text", "id"))
    found["type"] = [name for name in _type_names(frame) if frame.find(name) is not None]
    for role, indexes in columns.items():
        names = [frame.names[index] for index in indexes]
        found[role] = names if len(names) > 1 else next(iter(names), None)
    return found


def _findings(
    name: str, entry: SystemPredictions, said: list[tuple[str, str]], notes: list[str]
) -> list[Finding]:
    texts = [(kind, f"{name} {text}") for kind, text in said]
    if entry.extracted:
        texts.append(("extracted", f"{name}: {entry.extracted}"))
    if unknown := entry.source.unrecognised:
        texts.append(("unrecognised", f"{name}: {wording.tallied(unknown)}."))
    if notes:
        texts.append(("reading", f"{name}: {' '.join(notes)}"))
    return [Finding(kind, name, text, [name]) for kind, text in texts]


def _sampled_rows(keys: Hashes) -> Bools:
    if len(keys) <= SourceRows.SAMPLED:
        return np.ones(len(keys), bool)
    lowest: Bools = keys <= np.partition(keys, SourceRows.SAMPLED - 1)[SourceRows.SAMPLED - 1]
    return lowest


def _keep_source_rows(
    frame: SheetView,
    predictions: Predictions,
    sampled: Bools,
    but: Collection[int],
    text: int | None,
) -> SourceRows:
    wanted = sampled | (predictions.credit != 1)
    kept = [index for index in range(len(frame.names)) if index not in but]
    table = frame.sheet.table.select(kept)
    table = table if wanted.all() else table.filter(from_numpy(wanted))
    table = pa.table([as_text(column) for column in table.columns], table.column_names)
    return SourceRows(table, np.flatnonzero(wanted), None if text is None else kept.index(text))


def _type_names(frame: SheetView) -> list[str]:
    return list(column_names.TYPES if frame.columns.type is UNSET else frame.columns.type)


def _read_slices(frame: SheetView, truth: Truth | None, fold: int | None) -> dict[str, Groups]:
    slices = {}
    typed = [index for name in _type_names(frame) if (index := frame.find(name)) is not None]
    if typed and truth and truth.binary:
        # R and pandas write an absent type as NA or nan.
        slices[TYPES] = _first_filled(frame, typed, BLANKS, truth.codes == POSITIVE)
    columns = {
        name: index for name in frame.reading.slices if (index := frame.find(name)) is not None
    }
    if fold is not None and fold not in columns.values():
        columns[frame.names[fold]] = fold
    for name, index in columns.items():
        slices[name] = _first_filled(frame, [index], frozenset({""}), np.ones(len(frame), bool))
    return slices


def _first_filled(
    frame: SheetView, columns: list[int], blanks: frozenset[str], wanted: Bools
) -> Groups:
    names: list[str] = []
    index = np.full(len(frame), -1)
    for column in columns:
        cells = frame.distinct(column)
        trimmed = [cell.strip() for cell in cells.values]
        filled = np.array([cell.lower() not in blanks for cell in trimmed])[cells.index]
        index = np.where(wanted & filled & (index < 0), cells.index + len(names), index)
        names += trimmed
    used = np.flatnonzero(np.bincount(index + 1)[1:]).tolist()
    values, limit = sorted({names[place] for place in used}), frame.reading.limits.slice_values
    if len(values) > limit:
        raise Refusal(
            f"the column {frame.names[columns[0]]!r} has {len(values):,} values, past the limit "
            f"of {limit:,} to slice by. Raise limits.slice_values in the config."
        )
    code = {value: place for place, value in enumerate(values)}
    return Groups(values, np.array([*(code.get(name, -1) for name in names), -1])[index])
