"""Tells what a file is by its first bytes, since its name may be wrong."""

import re

from scoresheet.core.refusal import Refusal

EMPTY = "the file is empty. Check that the run wrote its results."
NO_ROWS = "the file has a header but no rows. Check that the run finished."
SAVE = "Save its table as CSV, JSON Lines, Parquet or xlsx."
TELLING_BYTES = 1_000_000
_UNPACK = "Unpack it. Of compressed files, only gzip is read."

# Each kind by its first bytes, with the cure.
_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": ("an Excel workbook of the old kind (xls), or one with a password", SAVE),
    rb"\x80[\x02-\x05]": ("a Python pickle, which could run code if it were opened", SAVE),
    rb"\x93NUMPY": ("a NumPy array", SAVE),
    rb"\x89HDF": ("an HDF5 file", SAVE),
    rb"ARROW1\0|\xff\xff\xff\xff": ("an Arrow or Feather file", SAVE),
    rb"SQLite format 3\0": ("an SQLite database", SAVE),
    rb"RD[AX]\d\n|X\n\0\0\0": ("an R data file", SAVE),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", SAVE),
    rb"%PDF-": ("a PDF document", SAVE),
    rb"\x89PNG|\xff\xd8\xff": ("an image", SAVE),
    rb"\{\\rtf": ("a document in rich text", SAVE),
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html|table))": (
        "a web page",
        "If it was downloaded, download the raw file in its place.",
    ),
    rb"(\xef\xbb\xbf)?<\?xml": ("an XML document", SAVE),
    rb"version https://git-lfs": ("a Git LFS pointer", "Fetch the file with `git lfs pull`."),
    rb"BZh\d1AY": ("a bzip2 archive", _UNPACK),
    rb"\xfd7zXZ": ("an xz archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    rb"7z\xbc\xaf|Rar!\x1a|\x1f\x8b|.{257}ustar[\0 ][0 ][0\0]": ("an archive", "Unpack it."),
}


def true_suffix(data: bytes, named: str) -> str:
    """The suffix that the file should have. A kind that is not read is refused."""
    if not data:
        raise Refusal(EMPTY)
    for opening, (kind, cure) in _NOT_READ.items():
        if re.match(opening, data, re.DOTALL):
            raise Refusal(f"it is {kind}. {cure}")
    if data.startswith(b"PAR1\x15"):
        return ".parquet"
    if data.startswith(b"PK\x03\x04") and named != ".eval":
        return ".xlsx"
    # A line of JSON may also stand above a header, as a title, but then no second one follows.
    if re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*\{\s*"|\{\s*\n\s*"|\{".*\}\s*(\{"|\Z))', data):
        return ".json"
    return named
