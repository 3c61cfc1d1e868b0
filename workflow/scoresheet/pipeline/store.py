"""The cache of what tasks have made: output files, records for later tasks, and receipts.

A file or record is named by the digest of its content, and a receipt by its task's key. So anything
that exists is up to date. Everything is written to a scratch file and then renamed, so a process
that is killed leaves no partial file behind.
"""

import io
import math
import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, cast
from uuid import uuid4

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_128, xxh3_128_hexdigest
lazy import numpy as np
lazy import pyarrow as pa

from scoresheet.pipeline.publishing import SCRATCH, STATE, digest_of
lazy from scoresheet.core.kind import Kind
lazy from scoresheet.kinds import kind_from_fields

# A larger file is not read to see whether it changed, as that is too much work for a login node.
HASHED_UP_TO = 4_000_000
_ALIGNMENT = 64

Digest = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]+$")]
StoredRuns = dict[str, tuple[Digest, Digest]]  # By a run's name: its `Run` and its `RunResult`.


class Receipt(msgspec.Struct, omit_defaults=True):
    """What one task made."""

    key: Digest = "0"
    files: dict[str, Digest] = {}  # The outputs, by their paths in the reports folder.
    records: dict[str, Digest] = {}  # For later tasks, by the names of their runs or datasets.
    # From grouping: the runs that were not refused, and those of each dataset.
    stored_runs: StoredRuns = {}
    dataset_runs: dict[str, list[str]] = {}
    # What the terminal is to show.
    errors: list[str] = []
    overview: str = ""
    cacheable: bool = True

    @property
    def digests(self) -> list[str]:
        return [*self.files.values(), *self.records.values()]

    def runs_of(self, dataset: str) -> StoredRuns:
        return {run: self.stored_runs[run] for run in self.dataset_runs[dataset]}


# A job's output: its tasks' receipts, by their function and then by their file, run or dataset.
Receipts = dict[str, dict[str, Receipt]]


def read_receipts(job_outputs: Iterable[str]) -> Receipts:
    merged: Receipts = defaultdict(dict)
    for path in job_outputs:
        for function, made in msgspec.json.decode(Path(path).read_bytes(), type=Receipts).items():
            merged[function] |= made
    return merged


def digest(*parts: Any) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(parts))


def fingerprint(path: str) -> str:
    """Changes when the file's content does, even if its modification time is kept."""
    try:
        status = Path(path).stat()
        if stat.S_ISREG(status.st_mode) and status.st_size <= HASHED_UP_TO:
            return xxh3_128_hexdigest(Path(path).read_bytes())
    except OSError as error:
        return str(error.strerror)
    # A copying tool can keep the modification time, but not the change time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def file_size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0


@dataclass(frozen=True)
class Store:
    reports: Path

    def path(self, name: str) -> Path:
        return Path(f"{self.reports}/{STATE}/store/{name}")

    def put(self, write: Callable[[BinaryIO], None]) -> str:
        """Stores what the function writes, and gives its digest."""
        with _DigestingWriter(scratch := self._scratch()) as file:
            write(file)
            path = self.path(file.hash.hexdigest())
        # Many small tables are equal, and renaming over a file makes ext4 flush it to the disk.
        if path.exists() and digest_of(path) == path.name:
            scratch.unlink()
        else:
            scratch.replace(path)
        return path.name

    def put_record(self, record: Any) -> str:
        return self.put(partial(write_record, record))

    def load[T](self, name: str, record_type: type[T]) -> T:
        return read_record(self.path(name), record_type)

    def save(self, value: Any, path: Path) -> None:
        """Writes the value as JSON."""
        (scratch := self._scratch()).write_bytes(msgspec.json.encode(value))
        scratch.replace(path)

    def find(self, key: str) -> Receipt | None:
        """The receipt of the task with this key, if everything that it lists is still stored."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            receipt = msgspec.json.decode(self.path(key).read_bytes(), type=Receipt)
            if all(self.path(name).exists() for name in receipt.digests):
                return receipt
        return None

    def sources(self, files: Mapping[str, str]) -> dict[str, tuple[Path, str]]:
        """Adds to each output's digest the path from which it can be copied."""
        return {name: (self.path(content), content) for name, content in files.items()}

    def keep_only(self, job_outputs: list[str]) -> None:
        """Removes the outputs of other jobs, and then whatever these outputs do not list."""
        wanted = set(map(os.path.basename, job_outputs))
        for path in job_outputs:
            for receipts in read_receipts([path]).values():
                for receipt in receipts.values():
                    wanted.update([receipt.key, *receipt.digests])
        for folder in (Path(job_outputs[0]).parent, self.path("")):
            for name in set(os.listdir(folder)) - wanted:  # noqa: PTH208
                # The folder could be a link to anywhere, so remove only names like ours.
                if re.match("[0-9a-f]{16}", name):
                    (folder / name).unlink()

    def _scratch(self) -> Path:
        return Path(f"{self.reports}/{SCRATCH}/{uuid4().hex}")


@dataclass(frozen=True)
class MemoryStore(Store):
    """For `scoresheet.evaluate`. Records stay in memory, and files go to the scratch folder."""

    records: dict[str, Any] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        return Path(f"{self.reports}/{SCRATCH}/{name}")

    def put_record(self, record: Any) -> str:
        self.records[name := uuid4().hex] = record
        return name

    def load[T](self, name: str, record_type: type[T]) -> T:
        return cast(T, self.records[name])


def write_record(record: Any, file: BinaryIO) -> None:
    """Arrays and tables come first, then MessagePack, and then 8 bytes that say where that starts.

    Unlike a pickle, such a file cannot run code when it is read.
    """

    def write_apart(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        file.write(bytes(-file.tell() % _ALIGNMENT))
        start = file.tell()
        if isinstance(value, pa.Table):
            with pa.ipc.new_stream(file, value.schema) as stream:
                stream.write_table(value)
            return [start]
        file.write(np.ascontiguousarray(value).data)
        return [start, value.dtype.str, value.shape]

    message = msgspec.msgpack.encode(record, enc_hook=write_apart)
    file.write(message + file.tell().to_bytes(8))


def read_record[T](path: Path, record_type: type[T]) -> T:
    """Arrays and tables are memory-mapped, so a large run costs only the parts that are used."""
    with pa.memory_map(bytes(path)) as file:
        content = file.read_buffer()

    def restore(wanted: type, stored: Any) -> Any:
        if wanted is Kind:
            return kind_from_fields(stored)
        if wanted is pa.Table:
            return pa.ipc.open_stream(content[stored[0] :]).read_all()
        start, dtype, shape = stored
        # Unlike `np.ndarray`, `frombuffer` refuses to treat the bytes as Python objects.
        return np.frombuffer(content, dtype, math.prod(shape), start).reshape(shape)

    message = content[int.from_bytes(content[-8:].to_pybytes()) : -8]
    return msgspec.msgpack.decode(message, type=record_type, dec_hook=restore)


class _DigestingWriter(io.BufferedWriter):
    """Computes the same digest as `publishing.digest_of`, while the file is written."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self.hash = xxh3_128()

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return super().write(data)
