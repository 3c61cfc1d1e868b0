"""Copies the outputs into the reports folder, without losing any file of the user's.

A manifest lists the digest of each published file. A file is replaced or removed only if it still
has that digest, and is set aside otherwise. New digests are listed before the files are copied, so
even if the process is killed, the next call knows which files are Scoresheet's own.
"""

import fcntl
import itertools
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path

import msgspec
from xxhash import xxh3_128

from scoresheet.core import wording
from scoresheet.core.refusal import Refusal
from scoresheet.rendering.outputs import run_and_dataset_pattern

STATE = ".scoresheet"
SCRATCH = f"{STATE}/scratch"
SET_ASIDE = "set-aside"
_MANIFEST = f"{STATE}/manifest.json"


class ManifestEntry(msgspec.Struct, array_like=True):
    digests: list[str]  # More than one only while the file is being replaced.
    stamp: str = ""  # The file's size and times. While they are unchanged, it has the first digest.


class Manifest(msgspec.Struct):
    key: str = ""  # The caller's digest of everything that the outputs were made from.
    inputs: list[str] = []  # Relative to the reports folder.
    files: dict[str, ManifestEntry] = {}


# For each output, by its path in the reports folder: the file to copy, and its digest.
Sources = Mapping[str, tuple[Path, str]]


def publish_new(
    reports: Path, make: Callable[[], Sources], inputs: Collection[str | Path] = ()
) -> list[str]:
    """Takes the lock, calls `make`, which may write to the scratch folder, and publishes."""
    check_apart(reports, inputs)
    with locked(reports):
        try:
            return publish(reports, make(), inputs)
        finally:
            shutil.rmtree(reports / SCRATCH, ignore_errors=True)


def publish(
    reports: Path,
    outputs: Sources,
    inputs: Iterable[str | Path],
    key: str = "",
) -> list[str]:
    """Makes the folder hold these outputs, and gives a message for each file that was set aside.

    The caller must hold the lock.
    """
    if outside := [name for name in outputs if not _may_be_output(name)]:
        raise Refusal(f"{outside[0]!r} cannot be the name of an output.")
    before = _manifest(reports)
    listed = {name: entry for name, entry in before.files.items() if _may_be_output(name)}
    for name, (_, digest) in outputs.items():
        listed.setdefault(name, ManifestEntry([])).digests.append(digest)
    _save(reports, Manifest("", before.inputs, listed))

    aside: list[str] = []
    # Remove first. If the file system ignores case, a run renamed from a to A has the same paths.
    for name in sorted({*listed, *_with_output_names(reports)} - outputs.keys()):
        if _own_digest(reports, name, listed.get(name), aside):
            (reports / name).unlink()
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # The folder stays while anything else is in it.
                (reports / folder).rmdir()
    after = {}
    for name, (source, digest) in outputs.items():
        if _own_digest(reports, name, listed[name], aside) != digest:
            _make_room(reports, name, aside)
            # Copy, because editing a link would also change the file in the store.
            shutil.copyfile(source, reports / SCRATCH / "output").replace(reports / name)
        after[name] = ManifestEntry([digest], _stamp(reports, name))
    _save(reports, Manifest(key, list(_relative(reports, inputs)), after))
    return aside if len(aside) <= 20 else [*aside[:10], _more(reports, len(aside) - 10)]


def is_current(reports: Path, key: str) -> bool:
    """Whether the folder was last published under this key, and is still as it was left."""
    manifest = _manifest(reports)
    return manifest.key == key and all(
        _content(reports, name, listed) in listed.digests for name, listed in manifest.files.items()
    )


@contextmanager
def locked(reports: Path) -> Iterator[None]:
    """Locks the folder. The system releases the lock when this process ends, even by a kill."""
    (reports / STATE).mkdir(parents=True, exist_ok=True)
    with (reports / STATE / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"another run is writing to {reports}. Wait for it to end.") from None
        shutil.rmtree(reports / SCRATCH, ignore_errors=True)
        (reports / SCRATCH).mkdir(exist_ok=True)
        yield


def check_apart(reports: Path, inputs: Iterable[str | Path]) -> None:
    """Refuses a layout in which outputs would land among the input files."""
    top, paths = reports.resolve(), list(map(Path, inputs))
    ours = [top / name for name in ("runs", "datasets", "tables", STATE)]
    paths += [path.resolve() for path in paths if path.is_symlink()]
    for folder in sorted(map(Path.resolve, {path.parent for path in paths})):
        if folder == top or any(map(folder.is_relative_to, ours)):
            raise Refusal(
                f"outputs would be written among the result files in {folder}. Write the reports "
                "to another folder."
            )


def other_inputs(reports: Path, results: Iterable[str], golds: Iterable[str]) -> list[str]:
    """The inputs of the existing reports, if they still exist and none is among these results."""
    earlier = set(_manifest(reports).inputs).difference(_relative(reports, golds))
    if not earlier.isdisjoint(_relative(reports, results)):
        return []
    return sorted(Path(path).name for path in earlier if (reports / path).exists())


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).hexdigest()


def _own_digest(
    reports: Path, name: str, listed: ManifestEntry | None, aside: list[str]
) -> str | None:
    """The digest of the file, if Scoresheet wrote it. Anything else at that path is set aside."""
    content = _content(reports, name, listed)
    if content is None or (listed and content in listed.digests):
        return content
    reason = "has been edited" if listed and listed.stamp else "is on no list of outputs"
    aside.append(f"{reports / name} {reason}, and is set aside as {_set_aside(reports, name)}.")
    return None


def _content(reports: Path, name: str, listed: ManifestEntry | None) -> str | None:
    """The digest. It is "" if the path is not a readable file, and None if nothing is there."""
    if not (stamp := _stamp(reports, name)):
        return None
    if listed and stamp == listed.stamp:
        return listed.digests[0]
    path = reports / name
    ordinary = path.is_file() and not path.is_symlink() and os.access(path, os.R_OK)
    return digest_of(path) if ordinary else ""


def _stamp(reports: Path, name: str) -> str:
    try:
        status = os.lstat(f"{reports}/{name}")
    except FileNotFoundError, NotADirectoryError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _make_room(reports: Path, name: str, aside: list[str]) -> None:
    if not (reports / name).parent.is_dir():
        for folder in reversed(Path(name).parents[:-1]):
            if not (reports / folder).is_dir():
                _own_digest(reports, str(folder), None, aside)
                (reports / folder).mkdir()


def _set_aside(reports: Path, name: str) -> Path:
    """If a file of this name was set aside before, this one goes under 2/, or 3/, and so on."""
    (top := reports / SET_ASIDE).mkdir(exist_ok=True)
    for number in itertools.count(1):
        place = top / name if number == 1 else top / str(number) / name
        with suppress(FileExistsError, NotADirectoryError):
            place.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(place):
                break
    return (reports / name).replace(place)


def _more(reports: Path, count: int) -> str:
    return f"So are {wording.count(count, 'more file')}, all under {reports / SET_ASIDE}."


def _with_output_names(reports: Path) -> Iterator[str]:
    """The files under runs/ and datasets/ that are named like outputs."""
    pattern = re.compile(run_and_dataset_pattern())
    for top in ("runs", "datasets"):
        for folder, _, files in os.walk(reports / top):
            names = (f"{top}{folder.removeprefix(str(reports / top))}/{file}" for file in files)
            yield from filter(pattern.fullmatch, names)


def _may_be_output(name: str) -> bool:
    """The folder may be somebody else's, with a manifest that lists paths outside it."""
    parts = name.split("/")
    return parts[0] not in (STATE, SET_ASIDE) and {"", ".", ".."}.isdisjoint(parts)


def _relative(reports: Path, inputs: Iterable[str | Path]) -> Iterator[str]:
    top = reports.resolve()
    return (wording.printable(os.path.relpath(os.path.realpath(path), top)) for path in inputs)


def _manifest(reports: Path) -> Manifest:
    try:
        return msgspec.json.decode((reports / _MANIFEST).read_bytes(), type=Manifest)
    except FileNotFoundError, NotADirectoryError, msgspec.DecodeError:
        return Manifest()


def _save(reports: Path, manifest: Manifest) -> None:
    (reports / SCRATCH / "manifest").write_bytes(msgspec.json.encode(manifest))
    (reports / SCRATCH / "manifest").replace(reports / _MANIFEST)
