"""Turns each entry of `inputs` into paths, and tells result files from what lies beside them."""

import glob
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from pathlib import Path

from scoresheet.reading import spellings
from scoresheet.reading.formats.glance import opening_words
from scoresheet.refusal import Refusal
from scoresheet.settings import Config

FIELDS = ("system", "dataset", "seed", "fold")
_TOOLS_FOLDERS = ("__pycache__", "node_modules", "site-packages", "wandb")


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
    for field in re.findall(r"\{(\w+)\}", entry):
        if field not in FIELDS:
            known = ", ".join(f"{{{each}}}" for each in FIELDS)
            raise Refusal(f"config: inputs: {{{field}}} is not known. Use {known} or *.")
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


def fit(path: Path, config: Config) -> int:
    """As `spellings.fit`, from a glance at the file."""
    try:
        names = opening_words(path) if path.is_file() else []
    except OSError, EOFError, ValueError, zipfile.BadZipFile:
        return 1
    if names is None:
        return 2
    gold = any(settings.gold for settings in (config, *config.overrides))
    return max(
        spellings.fit(names, settings.columns, gold=gold)
        for settings in (config, *config.overrides)
    )
