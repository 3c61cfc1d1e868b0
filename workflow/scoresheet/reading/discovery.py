"""Finds the result files and names them. The Snakefile calls this on every start: keep it light."""

import glob
import os
import re
import unicodedata
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from scoresheet.core.config import Config, matches
from scoresheet.core.refusal import Refusal
from scoresheet.reading import column_names, formats, naming
from scoresheet.reading.formats.glance import opening_words
from scoresheet.reading.naming import SUFFIX

LISTED = 200
_FOLDERS_SEARCHED = 500
_TABLES = (*formats.SUFFIXES, ".xls", ".gz", ".zip")
FIELDS = ("system", "dataset", "seed", "fold")
_TOOLS_FOLDERS = ("__pycache__", "node_modules", "site-packages", "wandb")


@dataclass(frozen=True)
class ResultFile:
    name: str  # Its run's name, if it holds one run.
    path: str
    gold: str | None = None
    declared: dict[str, str] = field(default_factory=dict)  # By a path pattern's fields.
    prefix: str = ""  # Of its runs' names, if it holds several.
    beside: list[str] = field(default_factory=list)  # Files that its format reads with it.

    @property
    def paths(self) -> list[str]:
        """All that reading it depends on."""
        return [self.path, *filter(None, [self.gold]), *self.beside]


@dataclass(frozen=True)
class DiscoveredFiles:
    files: list[ResultFile] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # The cause, by file.
    skipped: dict[str, str] = field(default_factory=dict)
    unrelated: list[str] = field(default_factory=list)  # For the terminal only.
    unused: list[str] = field(default_factory=list)  # Sentences on config that matches nothing.
    excluded: list[str] = field(default_factory=list)


def discover(config: Config) -> DiscoveredFiles:
    found = DiscoveredFiles()
    declared = _from_inputs(config, found) if config.inputs else _from_results(config, found)
    if len(declared) > config.limits.runs:
        raise Refusal(
            f"there are {len(declared):,} result files, past the limit of "
            f"{config.limits.runs:,}. Raise limits.runs in the config."
        )
    paths = []
    for path in sorted(declared):
        if _readable(path) == path:
            paths.append(path)
        else:
            found.refused[_readable(Path(path).name)] = "its name is not valid UTF-8. Rename it."

    named = dict(zip(naming.name_files([Path(path) for path in paths]), paths, strict=True))
    names = sorted(named)
    for place, name in enumerate(names, 1):
        if any(matches(pattern, name) for pattern in config.exclude):
            found.excluded.append(name)
        else:
            longer = names[place : bisect(names, f"{name}\U0010ffff")]
            prefix = naming.prefix(name, longer) if len(names) > 1 else ""
            found.files.append(_file(name, named[name], declared[named[name]], prefix, config))
    return found


def single(path: Path, config: Config) -> ResultFile:
    return _file(naming.name_files([path])[0], str(path), {}, "", config)


def _file(
    name: str, path: str, declared: dict[str, str], prefix: str, config: Config
) -> ResultFile:
    gold = config.reading(name).gold if config.overrides else config.gold
    if gold:
        gold = re.sub(r"\{(\w+)\}", lambda key: declared.get(key[1], key[0]), _at_home(gold))
    beside = [str(each) for each in formats.beside(Path(path))]
    return ResultFile(name, path, gold, declared, prefix, beside)


def _from_results(config: Config, found: DiscoveredFiles) -> dict[str, dict[str, str]]:
    top = Path(config.results)
    if not top.is_dir() or not os.access(top, os.R_OK | os.X_OK):
        raise Refusal(
            f"there is no readable folder {top.absolute()} to look for *{SUFFIX} in. Put the "
            "files there, or set results or inputs in the config."
        )
    golds, namesakes = _golds(config), defaultdict(list)
    for folder, files in islice(walk(top, config), _FOLDERS_SEARCHED):
        for path in (folder / file for file in files):
            if golds and path.resolve() in golds:
                continue
            if (reason := _reason_to_skip(path.name, nested=folder != top)) is None:
                namesakes[naming.file_stem(path)].append(str(path))
            elif SUFFIX in path.name.lower():
                _pass_over(found, path.relative_to(top), reason)
            elif folder == top and path.name.lower().endswith(_TABLES):
                related = len(found.skipped) < LISTED and _fit(path, config) > 0
                _pass_over(found, path.relative_to(top), reason if related else None)
    for first, *others in namesakes.values():
        if others:
            both = _readable(" and ".join([first, *others]))
            cause = f"{both} would be the same run. Rename or remove one."
            found.refused[_readable(Path(first).name)] = cause
    return {path: {} for path, *others in namesakes.values() if not others}


def _reason_to_skip(file: str, *, nested: bool) -> str | None:
    if nested:
        return "it is in a sub-folder"
    if not file.lower().endswith(SUFFIX):
        return f"its name does not end in {SUFFIX}"
    if len(file) == len(SUFFIX):
        return f"it has no run name before {SUFFIX}"
    return "it is hidden" if file.startswith(".") else None


def _from_inputs(config: Config, found: DiscoveredFiles) -> dict[str, dict[str, str]]:
    golds, reports = _golds(config), Path(config.reports).resolve()
    taken: dict[Path, tuple[str, dict[str, str]]] = {}
    for entry in map(_at_home, config.inputs):
        pattern, matched = is_pattern(entry), False
        for given, declared in expand(entry).items() if pattern else [(entry, {})]:
            path = Path(given)
            if pattern and (path.resolve().is_relative_to(reports) or path.name.startswith("~$")):
                continue
            if path.is_dir():
                # A glob with ** gives the files within, too.
                paths = [] if "**" in entry else _in_folder(path, golds, config, found)
            elif pattern and (formats.is_log(path) is False or not _could_match(entry, path)):
                continue
            else:
                paths = [path]
            for each in paths:
                matched = True
                if not golds or each.resolve() not in golds:
                    taken.setdefault(Path(os.path.abspath(each)), (str(each), declared))  # noqa: PTH100
        if not matched:
            found.unused.append(f"inputs: {_readable(entry)!r} has no result file.")
    return dict(taken.values())


def _could_match(pattern: str, path: Path) -> bool:
    """A pattern that ends in * means only the kinds of file that are read."""
    return not pattern.endswith("*") or formats.stem(path.name) is not None


def _in_folder(top: Path, golds: set[Path], config: Config, found: DiscoveredFiles) -> list[Path]:
    """Training leaves many tables beside the predictions, and those are not to be refused."""
    paths = [folder / file for folder, files in walk(top, config) for file in files]
    fits = {
        path: 2 if formats.is_log(path) else _fit(path, config)
        for path in paths
        if formats.stem(path.name)
        and path.name[0] != "."
        and formats.is_log(path) is not False
        and not (golds and path.resolve() in golds)
    }
    good = {path.name for path, fit in fits.items() if fit == 2}
    kinds = {formats.suffix(name) for name in good}
    taken = []
    for path, fit in fits.items():
        table = formats.suffix(path.name) != ".json"
        suggestive = table and re.search("pred|_results", path.name, re.IGNORECASE)
        # What a crashed run leaves must be refused, and with nothing else a refusal says why.
        crashed = formats.suffix(path.name) in kinds and path.is_file() and not path.stat().st_size
        if path.name in good or crashed or (table and not good and (fit or suggestive or golds)):
            taken.append(path)
        elif table:
            reason = "it was not seen to hold both truth and predictions"
            _pass_over(found, path, reason if fit or suggestive else None)
    return taken


def _golds(config: Config) -> set[Path]:
    stated = [_at_home(each.gold) for each in (config, *config.overrides) if each.gold]
    return {Path(path).resolve() for gold in stated for path in (gold, *expand(gold))}


def _pass_over(found: DiscoveredFiles, path: Path, reason: str | None) -> None:
    """With no reason, the file has nothing to do with results, and its name stays private."""
    if reason is None and len(found.unrelated) < LISTED:
        found.unrelated.append(_readable(str(path)))
    elif reason is not None and len(found.skipped) < LISTED:
        found.skipped[_readable(str(path))] = reason


def _at_home(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111


def _readable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def walk(top: Path, config: Config) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files, but for hidden folders and the reports."""
    reports = Path(config.reports).resolve()
    for where, folders, files in os.walk(top):
        folder = Path(where)
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and name not in _TOOLS_FOLDERS
            and (folder / name).resolve() != reports
            and not (folder / name / ".scoresheet").exists()
        )
        # Those that start with ._ or ~$ are what macOS and Excel leave beside a file.
        yield folder, sorted(name for name in files if not name.startswith(("._", "~$")))


def is_pattern(entry: str) -> bool:
    if os.path.lexists(entry):
        return False
    for name in re.findall(r"\{(\w+)\}", entry):
        if name not in FIELDS:
            known = ", ".join(f"{{{each}}}" for each in FIELDS)
            raise Refusal(f"config: inputs: {{{name}}} is not known. Use {known} or *.")
    return bool(re.search(r"[*?]|\{\w+\}", entry) or ("[" in entry and expand(entry)))


def expand(pattern: str) -> dict[str, dict[str, str]]:
    """The paths that a glob or pattern matches, each with what stands for the fields."""
    pattern = os.path.normpath(pattern)
    wild = re.sub(r"\{\w+\}", "*", pattern)
    # macOS may give a file's name in another normal form than the one that is typed.
    forms = {unicodedata.normalize(form, wild) for form in ("NFC", "NFD")}
    paths = sorted({path for form in forms for path in glob.iglob(form, recursive=True)})  # noqa: PTH207
    if wild == pattern:
        return {path: {} for path in paths}
    expression = _expression(unicodedata.normalize("NFC", pattern))
    found = ((path, expression.fullmatch(unicodedata.normalize("NFC", path))) for path in paths)
    return {path: match.groupdict() for path, match in found if match}


def _expression(pattern: str) -> re.Pattern[str]:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*?", "?": "[^/]"}
    parts: list[str] = []
    for index, part in enumerate(re.split(r"(\*\*/?|[*?]|\[[^/\]]+\]|\{\w+\})", pattern)):
        if index % 2 == 0:
            parts.append(re.escape(part))
        elif part[0] == "{":
            group = f"(?P<{part[1:-1]}>[^/]+)"
            parts.append(f"(?P={part[1:-1]})" if group in parts else group)
        else:
            parts.append(wildcards.get(part, "[^/]"))
    return re.compile("".join(parts), re.DOTALL)


def _fit(path: Path, config: Config) -> int:
    """As `column_names.fit`, from a glance at the file."""
    try:
        names = opening_words(path) if path.is_file() else []
    except OSError, EOFError, ValueError, zipfile.BadZipFile:
        return 1
    if names is None:
        return 2
    gold = any(settings.gold for settings in (config, *config.overrides))
    return max(
        column_names.fit(names, settings.columns, gold=gold)
        for settings in (config, *config.overrides)
    )
