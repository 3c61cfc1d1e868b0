"""Names runs so that each name is unique, and can be the name of a folder."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from scoresheet.reading import formats

SUFFIX = "_results.csv"
SEED = re.compile(r"(?<![a-z])seed[-_= ]?(\d+)", re.IGNORECASE)
FOLD = re.compile(r"(?<![a-z])fold[-_= ]?(\d+)", re.IGNORECASE)
# These may be folds too, but may as well be settings, so their runs are not joined.
SPLIT = re.compile(r"(?<![a-z])(?:split|kfold|cv)[-_= ]?\d+", re.IGNORECASE)
# File systems allow 255 bytes.
_LONGEST = 255 - len(SUFFIX)


def file_stem(path: Path) -> str:
    if path.name.lower().endswith(SUFFIX) and len(path.name) > len(SUFFIX):
        return path.name[: -len(SUFFIX)]
    return formats.stem(path.name) or path.stem


def folder_name(text: str, longest: int = _LONGEST) -> str:
    name = re.sub(r"[/\0]|^\.", "_", text) or "_"
    data = name.encode(errors="replace")
    if len(data) <= longest:
        return name
    return f"{data[: longest - 9].decode(errors='ignore')}-{xxh3_64_hexdigest(data)[:8]}"


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with a number after each that an earlier one has taken."""
    taken: dict[str, None] = {}
    for name in names:
        free, number = name, 1
        while free in taken or (number > 1 and free in names):
            number += 1
            free = f"{name}-{number}"
        taken[free] = None
    return list(taken)


def name_files(paths: Sequence[Path]) -> list[str]:
    """A name for each file, from as much of its path as tells it from the others."""
    logs = [index for index, path in enumerate(paths) if formats.is_log(path)]
    tables = sorted(set(range(len(paths))) - set(logs))
    names = dict(zip(tables, _by_path([paths[index] for index in tables]), strict=True))
    names |= zip(logs, _by_content([paths[index] for index in logs]), strict=True)
    return distinct([folder_name(names[index]) for index in range(len(paths))])


def _by_path(paths: Sequence[Path]) -> list[str]:
    names = [file_stem(path) for path in paths]
    if len(set(names)) == len(names):
        return names
    parts = [(*p.absolute().parent.parts[1:], name) for p, name in zip(paths, names, strict=True)]
    common = set.intersection(*map(set, parts))
    names = ["_".join(part for part in each if part not in common) or each[-1] for each in parts]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else name + (formats.suffix(path.name) or "")
        for name, path in zip(names, paths, strict=True)
    ]


def _by_content(logs: Sequence[Path]) -> list[str]:
    """By model and task. The logs' own names sort by date, so the earliest has no number."""
    return [formats.log_name(path) or file_stem(path) for path in logs]


def prefix(name: str, others: Collection[str]) -> str:
    """What to put before the names of a file's several runs, such that no other name starts so."""
    start = f"{name}_"
    while any(other.startswith(start) for other in others):
        start = f"{start.removesuffix('_')}+"
    return start
