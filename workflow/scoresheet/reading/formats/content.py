"""Gets at what a file holds: its bytes, unpacked, or its text."""

import codecs
import gzip
import io
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import chardet

from scoresheet.core.config import Limits
from scoresheet.core.refusal import Refusal, TemporaryRefusal
from scoresheet.reading.formats.limits import check_unpacked

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
DETECTED_BYTES = 16_000_000
_LONGEST_LINE = 1_000_000  # Within that, the last line is looked at whole.
# A colour code or a form feed says nothing of the encoding, but chardet holds it against ASCII.
_CONTROLS_AS_TABS = bytes(9 if 0 < byte < 32 or byte == 127 else byte for byte in range(256))
_USUAL_PACKING = 20


@dataclass(frozen=True)
class Content:
    """It stays in its file, so that a large one is not held in memory beside its table."""

    path: Path
    file: io.BufferedReader | io.BytesIO
    start: int = 0

    def at(self, place: int = 0) -> BinaryIO:
        self.file.seek(self.start + place)
        return self.file

    def read(self, most: int = -1) -> bytes:
        return self.at().read(most)

    def holding(self, data: bytes) -> Content:
        return Content(self.path, io.BytesIO(data))

    def last_byte(self) -> bytes:
        self.file.seek(-1, io.SEEK_END)
        return self.file.read()


@contextmanager
def opened(path: Path, limits: Limits) -> Iterator[Content]:
    """Whatever is made of a file that changes meanwhile, a refusal too, is not to be trusted."""
    try:
        before = path.stat()
        if not stat.S_ISREG(before.st_mode):
            raise Refusal("it is not a regular file.")
        if before.st_size > limits.file_mb * 1e6:
            raise Refusal(
                f"its {before.st_size / 1e6:,.1f} MB are past the limit of "
                f"{limits.file_mb:,g} MB. Raise limits.file_mb in the config."
            )
        with path.open("rb") as file:
            try:
                yield Content(path, file)
            finally:
                after = path.stat()
                if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                    raise TemporaryRefusal.still_being_written()
    except OSError as error:
        raise TemporaryRefusal(f"it cannot be opened: {error.strerror}.") from None


def unpacked(content: Content, limits: Limits) -> Content:
    if content.read(2) != b"\x1f\x8b":
        return content
    kept, size, lines = io.BytesIO(), 0, 0
    usual = _USUAL_PACKING * content.file.seek(0, io.SEEK_END)
    try:
        with gzip.open(content.at()) as packed:
            while block := packed.read1(1 << 20):
                size += len(block)
                check_unpacked(size, limits)
                # What swells unusually is only measured, until it is known to be within the limit.
                if size <= usual:
                    kept.write(block)
                lines += block.count(b"\n")
        data = kept.getvalue() if size <= usual else gzip.decompress(content.read())
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise Refusal(
            f"line {lines + 1}: the gzip archive is cut off or damaged here. Write it again."
        ) from None
    return content.holding(data)


def as_utf8(content: Content, encoding: str | None) -> tuple[Content, list[str]]:
    """The text in UTF-8 with no BOM, and a note if its encoding had to be guessed.

    What is in UTF-8 already is not decoded: its parser finds any fault.
    """
    lines = content.read(DETECTED_BYTES) + content.file.readline(_LONGEST_LINE)
    more = content.file.read(1)
    opening, whole = (lines + more).translate(_CONTROLS_AS_TABS), len(lines) + (not more)
    detected = chardet.detect(opening, max_bytes=whole, include_encodings=ENCODINGS)
    encoding, notes = encoding or detected["encoding"] or "utf-8", []
    if encoding.lower() not in ("ascii", "utf-8", "utf-8-sig"):
        data = content.read()
        try:
            content = content.holding(data.decode(encoding).encode())
        except UnicodeError:
            raise not_text(data, encoding) from None
        if encoding == "Windows-1252" and not data.isascii():
            notes.append("It is not UTF-8 and was read as Windows-1252.")
    bom = codecs.BOM_UTF8
    return replace(content, start=len(bom) * (content.read(len(bom)) == bom)), notes


def not_text(data: bytes, encoding: str = "utf-8", first_line: int = 1) -> Refusal:
    line = first_line + data.decode(encoding, "replace").partition("\ufffd")[0].count("\n")
    return Refusal(
        f"line {line} is not text in {encoding}, or is cut off within a character. Save the file "
        "in UTF-8, or set encoding in the config."
    )
