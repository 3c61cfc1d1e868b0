"""Opens the zip archives that workbooks and Inspect's logs are."""

import struct
import zipfile
import zlib
from compression.zstd import ZstdError
from typing import BinaryIO

from scoresheet.core.config import Limits
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.limits import check_unpacked

_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD}
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    ZstdError,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


class Archive:
    """No member is unpacked past the size that it declares, and the sizes are within the limit."""

    def __init__(self, file: BinaryIO, kind: str, limits: Limits) -> None:
        self.damaged = Refusal(f"it is {kind} that is cut off or damaged. Write it again.")
        try:
            self.zip = zipfile.ZipFile(file)
        except _FAULTS:
            raise self.damaged from None
        members = self.zip.infolist()
        check_unpacked(sum(member.file_size for member in members), limits)
        if any(member.compress_type not in _METHODS for member in members):
            raise Refusal("it is a zip archive. Unpack it.")
        self.names = list(dict.fromkeys(self.zip.namelist()))

    def read(self, name: str, most: int | None = None) -> bytes:
        """Of members with one name, the last. With `most`, only its opening."""
        try:
            with self.zip.open(name) as stream:
                # To read without a size would unpack all that there is, whatever was declared.
                return stream.read(most or self.zip.getinfo(name).file_size)
        except (KeyError, *_FAULTS):
            raise self.damaged from None
