"""Reads a file of any format into sheets."""

import hashlib
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from scoresheet.core.config import Reading
from scoresheet.reading.formats import FORMATS, file_type, suffix
from scoresheet.reading.formats.content import opened, unpacked
from scoresheet.reading.formats.limits import check_cells, check_rows
from scoresheet.reading.sheet import Expected, Sheet


def read_sheets(path: Path, reading: Reading, expected: Expected) -> list[Sheet]:
    with opened(path, reading.limits) as stored:
        content = unpacked(stored, reading.limits)
        named = (suffix(path.name) or ".csv").removesuffix(".gz")
        kind = file_type.true_suffix(content.read(file_type.TELLING_BYTES), named)
        module = import_module(f"{__package__}.{FORMATS[kind]}")
        sheets: list[Sheet] = module.read(content, reading, expected)
        stored.file.seek(0)
        sha256 = hashlib.file_digest(stored.file, "sha256").hexdigest()
    for sheet in sheets:
        check_rows(len(sheet.rows), reading.limits)
        check_cells(sheet.table, sheet.rows, reading.limits)
    return [replace(sheet, sha256=sha256) for sheet in sheets]
