"""A cheap look at a file for the names of its columns. It need not be right."""

import gzip
import re
import zipfile
from pathlib import Path

lazy from pyarrow import parquet

from scoresheet.reading.formats import FORMATS, suffix

_BYTES = 65_536


def opening_words(path: Path) -> list[str] | None:
    """The short cells or keys at the top of a file. None for a format that has no glance."""
    match FORMATS.get(suffix(path.name) or "", "delimited"):
        case "delimited":
            cells = re.split(r"[,;\t|]", ",".join(_opening(path).strip().splitlines()[:5]))
        case "json_text":
            cells = re.findall(r'"([^"]*)"\s*:', _opening(path))
        case "parquet":
            return list(parquet.read_schema(path).names)
        case "workbook":
            with zipfile.ZipFile(path) as book:
                parts = [n for n in book.namelist() if n.endswith(("Strings.xml", "/sheet1.xml"))]
                data = b"".join(book.open(part).read(_BYTES) for part in parts)
            cells = re.findall(r"<t\b[^>]*>([^<]*)<", data.decode(errors="ignore"))
        case _:
            return None
    return list(dict.fromkeys(cell for cell in cells if len(cell) < 80))[:1000]


def _opening(path: Path) -> str:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        return file.read(_BYTES).replace(b"\0", b"").decode(errors="ignore")
