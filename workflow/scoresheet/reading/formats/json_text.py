"""JSON Lines, and JSON that holds a table. A harness's log is handed to its own reader."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scoresheet.core.config import Limits, Reading
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats import file_type, logs
from scoresheet.reading.formats.content import Content, as_utf8
from scoresheet.reading.formats.fields import Stack
from scoresheet.reading.formats.json_values import (
    Blocks,
    Record,
    array_of_records,
    decoded,
    lines_of_records,
)
from scoresheet.reading.formats.limits import check_rows_of_text
from scoresheet.reading.formats.logs import inspect_log, lm_eval_log
from scoresheet.reading.formats.logs.inspect_schema import Log
from scoresheet.reading.sheet import Expected, Sheet, fitting, listing

# An array, an object that is spread over lines, or nothing after the first line.
_ARRAY_OR_SPREAD = re.compile(rb"\s*(\[(?!.*\]\s*\n\s*\[)|\{\s*\n)")
_ONE_LINE = re.compile(rb"\s*+[^\r\n]*+\s*+")


def read(content: Content, reading: Reading, expected: Expected) -> list[Sheet]:
    text, notes = as_utf8(content, reading.encoding)
    data, limits = text.read(), reading.limits
    if not data or data.isspace():
        raise Refusal(file_type.EMPTY)
    if logs.INSPECT_OPENING.match(data):
        sheets = inspect_log.sheets(decoded(data, limits, kind=Log), limits)
    elif _ARRAY_OR_SPREAD.match(data) or _ONE_LINE.fullmatch(data):
        sheets = _document(decoded(data, limits), content.path, limits, expected)
    else:
        check_rows_of_text(text.file, limits, not_rows=0, quoting=False)
        sheets = _sheets(partial(lines_of_records, data, limits), content.path, limits)
    return [replace(sheet, notes=notes + sheet.notes) for sheet in sheets]


def _sheets(blocks: Callable[[Any], Blocks], path: Path, limits: Limits) -> list[Sheet]:
    _, [first, *_] = next(blocks(dict), (None, [{}]))
    if lm_eval_log.is_sample(first):
        return lm_eval_log.sheets(path, first, blocks, limits)
    stack, rows = Stack(limits), []
    for numbers, records in blocks(dict):
        stack.add_records(records)
        rows.append(numbers)
    if not stack.fields:
        raise Refusal(file_type.EMPTY)
    return [Sheet(stack.table(), np.concatenate(rows))]


def _document(document: Any, path: Path, limits: Limits, expected: Expected) -> list[Sheet]:
    sheets = [
        replace(sheet, part=key) if key else sheet
        for key, records in _arrays(document, expected).items()
        for sheet in _sheets(partial(array_of_records, records), path, limits)
    ]
    return sheets if sheets[0].columns else fitting(sheets, expected, "arrays")


def _arrays(document: Any, expected: Expected) -> dict[str, list[Any]]:
    """Records in an array, which may be under a key; or columns by their names; or one record."""
    if not isinstance(document, dict):
        return {"": document if isinstance(document, list) else [document]}
    columns = {key: value for key, value in document.items() if isinstance(value, list | dict)}
    single = expected.header_fit([key for key in document if key not in columns])
    arrays = {k: v for k, v in columns.items() if isinstance(v, list) and v and type(v[0]) is dict}
    if arrays and single < 2 and not lm_eval_log.is_sample(document):
        return arrays
    return {"": _transposed(columns) if expected.header_fit(list(columns)) > single else [document]}


def _transposed(columns: dict[str, list[Any] | Record]) -> list[Record]:
    """Each column is a list or, as pandas writes it, an object with the index for its keys."""
    keyed: dict[str, dict[Any, Any]] = {
        name: c if isinstance(c, dict) else dict(enumerate(c)) for name, c in columns.items()
    }
    first, *others = keyed
    if unlike := [name for name in others if keyed[name].keys() != keyed[first].keys()]:
        raise Refusal(
            f"its columns {listing([first, *unlike], 4)} differ in their lengths or keys. Write "
            "one record for each item."
        )
    return [{name: cells[key] for name, cells in keyed.items()} for key in keyed[first]]
