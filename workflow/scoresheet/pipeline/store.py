"""The store: what the tasks have made, named so that to exist is to be current.

A file is named by the digest of its content, and a task's receipt by the task's key. Both are
written out of sight and then renamed, so a kill leaves nothing that passes for whole.
"""

import io
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, BinaryIO
from uuid import uuid4

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_128

from scoresheet.publishing import SCRATCH, STATE, digest_of

Digest = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]+$")]
StoredRuns = dict[str, tuple[Digest, Digest]]  # By a run's name: the run, and its scores.


class Receipt(msgspec.Struct, omit_defaults=True):
    """What one task made. Most steps fill in one field."""

    key: Digest = "0"
    files: dict[str, Digest] = {}  # To be published, by their paths in the reports folder.
    records: dict[str, Digest] = {}  # For later tasks.
    parts: dict[str, list[str]] = {}  # The runs of each dataset.
    stored_runs: StoredRuns = {}
    refusals: dict[str, str] = {}
    errors: list[str] = []
    overview: str = ""
    lasting: bool = True  # If not, the next call tries again.

    @property
    def digests(self) -> list[str]:
        return [*self.files.values(), *self.records.values()]

    def runs_of(self, dataset: str) -> StoredRuns:
        return {run: self.stored_runs[run] for run in self.parts[dataset]}


# A job's output: the receipts of its tasks by step, and then by the file, run or dataset.
Receipts = dict[str, dict[str, Receipt]]


def digest(*parts: Any) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(parts))


def receipts(outputs: Iterable[str]) -> Receipts:
    merged: Receipts = defaultdict(dict)
    for path in outputs:
        for step, made in msgspec.json.decode(Path(path).read_bytes(), type=Receipts).items():
            merged[step] |= made
    return merged


@dataclass(frozen=True)
class Store:
    reports: Path

    def path(self, name: str) -> Path:
        return Path(f"{self.reports}/{STATE}/store/{name}")

    def put(self, write: Callable[[BinaryIO], None]) -> str:
        """Keeps what is written, and gives its digest."""
        with _Digesting(scratch := self._scratch()) as file:
            write(file)
            path = self.path(file.hash.hexdigest())
        # Many small tables are equal, and to rename over a file has ext4 flush it to the disk.
        if path.exists() and digest_of(path) == path.name:
            scratch.unlink()
        else:
            scratch.replace(path)
        return path.name

    def save(self, record: Any, path: Path) -> None:
        (scratch := self._scratch()).write_bytes(msgspec.json.encode(record))
        scratch.replace(path)

    def find(self, key: str) -> Receipt | None:
        with suppress(FileNotFoundError, msgspec.DecodeError):
            receipt = msgspec.json.decode(self.path(key).read_bytes(), type=Receipt)
            if all(self.path(each).exists() for each in receipt.digests):
                return receipt
        return None

    def outputs(self, made: Receipts) -> dict[str, tuple[Path, str]]:
        """A run is left out if its file was refused for sharing a run's name with another."""
        left_out = made["score"].keys() - made["group"][""].stored_runs.keys()
        return {
            name: (self.path(content), content)
            for step, tasks in made.items()
            for subject, receipt in tasks.items()
            if step == "dataset_outputs" or subject not in left_out
            for name, content in receipt.files.items()
        }

    def keep_only(self, outputs: list[str]) -> None:
        """Removes what these jobs' outputs do not list, starting with the other outputs."""
        listed = (
            e for path in outputs for tasks in receipts([path]).values() for e in tasks.values()
        )
        live = {*map(os.path.basename, outputs), *(n for e in listed for n in (e.key, *e.digests))}
        for folder in (Path(outputs[0]).parent, self.path("")):
            for name in set(os.listdir(folder)) - live:  # noqa: PTH208
                if re.match("[0-9a-f]{16}", name):  # The folder may be a link to anywhere.
                    (folder / name).unlink()

    def _scratch(self) -> Path:
        return Path(f"{self.reports}/{SCRATCH}/{uuid4().hex}")


class _Digesting(io.BufferedWriter):
    """A file that comes to `publishing.digest_of` without being read again."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path, "w"))
        self.hash = xxh3_128()

    def write(self, data: Any) -> int:
        self.hash.update(data)
        return super().write(data)
