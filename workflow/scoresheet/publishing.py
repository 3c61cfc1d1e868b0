"""Puts outputs into the reports folder, so that nothing of the user's is lost.

A manifest lists what was published. A file is replaced or removed only if the manifest vouches for
its content, and is set aside otherwise. New content is listed before it moves into place, so after
a kill at any point the next call still knows which files are its own.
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

from scoresheet import wording
from scoresheet.refusal import Refusal

STATE = ".scoresheet"
SCRATCH = f"{STATE}/scratch"
SET_ASIDE = "set-aside"
_MANIFEST = f"{STATE}/manifest.json"

# The names that outputs can have, as regular expressions. Those in tables/ come from the config.
TOP_LEVEL = (
    r"report\.html|(?:comparison|reference)\.(?:csv|md|tex)"
    r"|(?:pairwise|systems|system_pairs|shared_pairs|findings)\.csv"
)
NESTED = (
    r"(?:runs|datasets)/[^/]+/(?:metrics\.json|classification_report\.txt|comparison\.(?:csv|md|tex)"
    r"|(?:false_positives|false_negatives|errors|slices|per_class|confusions|thresholds|pairwise"
    r"|hardest_items)\.csv|(?:metrics|confusion_matrix|per_class|roc|precision_recall|reliability"
    r"|forest|pairwise|recall_by_type)\.(?:png|pdf|svg))"
)


class Listed(msgspec.Struct, array_like=True):
    digests: list[str]  # More than one only while the file is being replaced.
    stamp: str = ""  # While the file has this stamp, it has the first digest.


class Manifest(msgspec.Struct):
    key: str = ""  # What the outputs were made from, in the caller's own terms.
    inputs: list[str] = []  # Relative to the reports folder.
    files: dict[str, Listed] = {}


def publish_new(
    reports: Path, write: Callable[[Path], None], inputs: Collection[str | Path] = ()
) -> list[str]:
    """Publishes what `write` puts in a scratch folder. Gives sentences on what was set aside."""
    check_apart(reports, inputs)
    with locked(reports):
        (folder := reports / SCRATCH / "new").mkdir()
        try:
            write(folder)
            outputs = {name: (path, digest_of(path)) for name, path in files_in(folder).items()}
            return publish(reports, outputs, inputs)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def publish(
    reports: Path,
    outputs: Mapping[str, tuple[Path, str]],
    inputs: Iterable[str | Path],
    key: str = "",
) -> list[str]:
    """Makes the folder hold these outputs, each given by its source and digest. Needs the lock."""
    if outside := [name for name in outputs if not _may_be_output(name)]:
        raise Refusal(f"{outside[0]!r} cannot be the name of an output.")
    before = _manifest(reports)
    listed = {name: each for name, each in before.files.items() if _may_be_output(name)}
    for name, (_, digest) in outputs.items():
        listed.setdefault(name, Listed([])).digests.append(digest)
    _save(reports, Manifest("", before.inputs, listed))

    aside: list[str] = []
    # Removals come first: where case is ignored, a run renamed from a to A has the same files.
    for name in sorted({*listed, *_with_output_names(reports)} - outputs.keys()):
        if _survey(reports, name, listed.get(name), aside):
            (reports / name).unlink()
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # The folder stays while anything else is in it.
                (reports / folder).rmdir()
    after = {}
    for name, (source, digest) in outputs.items():
        if _survey(reports, name, listed[name], aside) != digest:
            _make_room(reports, name, aside)
            # A copy, since an edit to a link would reach the source.
            shutil.copyfile(source, reports / SCRATCH / "output").replace(reports / name)
        after[name] = Listed([digest], _stamp(reports, name))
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
    """Holds the folder. The lock goes with this process, however that ends."""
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
    """The files that the folder reports on, if they still exist and none is among these results."""
    earlier = set(_manifest(reports).inputs).difference(_relative(reports, golds))
    if not earlier.isdisjoint(_relative(reports, results)):
        return []
    return sorted(Path(path).name for path in earlier if (reports / path).exists())


def files_in(folder: Path) -> dict[str, Path]:
    found = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder).as_posix(): path for path in sorted(found)}


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_128).hexdigest()


def _survey(reports: Path, name: str, listed: Listed | None, aside: list[str]) -> str | None:
    """The digest of our own file by that name. Anything else there is set aside."""
    content = _content(reports, name, listed)
    if content is None or (listed and content in listed.digests):
        return content
    reason = "has been edited" if listed and listed.stamp else "is on no list of outputs"
    aside.append(f"{reports / name} {reason}, and is set aside as {_set_aside(reports, name)}.")
    return None


def _content(reports: Path, name: str, listed: Listed | None) -> str | None:
    """A digest; "" for what is no readable file; None if nothing is there."""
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
                _survey(reports, str(folder), None, aside)
                (reports / folder).mkdir()


def _set_aside(reports: Path, name: str) -> Path:
    """Where the name is taken by an earlier file, it goes under 2/, or else 3/, and so on."""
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
    for top in ("runs", "datasets"):
        for folder, _, files in os.walk(reports / top):
            names = (f"{top}{folder.removeprefix(str(reports / top))}/{file}" for file in files)
            yield from filter(re.compile(NESTED).fullmatch, names)


def _may_be_output(name: str) -> bool:
    """The folder may have come from somebody else, with a manifest that points out of it."""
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
