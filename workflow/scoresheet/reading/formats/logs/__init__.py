"""The logs of LLM harnesses: which files they are, and what their runs are called.

The Snakefile imports this on every call, so it stays light.
"""

import math
import re
from contextlib import suppress
from pathlib import Path

from scoresheet.core.config import Limits
from scoresheet.core.refusal import Refusal
lazy from scoresheet.reading.formats.archive import Archive

_DATE = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d"
LM_EVAL_SAMPLES = re.compile(rf"samples_(?P<task>.+)_(?P<date>{_DATE}(\.\d+)?)\.jsonl(\.gz)?")
INSPECT_OPENING = re.compile(rb'\s*\{\s*"version":\s*\d+,\s*"status":\s*"\w+",\s*"eval":')
_BY_PRODUCT = re.compile(rf"(results_{_DATE}(\.\d+)?|logs|listing|eval-set)\.json")
_GLANCE = 1 << 22


def is_log(path: Path) -> bool | None:
    """True for a harness's log of samples, False for what it writes beside them, else None."""
    if _BY_PRODUCT.fullmatch(path.name):
        return False
    if LM_EVAL_SAMPLES.fullmatch(path.name) or path.suffix.lower() == ".eval":
        return True
    if path.suffix.lower() == ".json" and INSPECT_OPENING.match(_opening(path, 200)):
        return True
    return None


def beside(path: Path) -> list[Path]:
    """The other files that reading this one looks at: lm-evaluation-harness's own results."""
    named = LM_EVAL_SAMPLES.fullmatch(path.name)
    return sorted(path.parent.glob(f"*_{named['date']}.json")) if named else []


def log_name(path: Path) -> str | None:
    """A log's model and task, or None if they cannot be seen."""
    if named := LM_EVAL_SAMPLES.fullmatch(path.name):
        return f"{path.absolute().parent.name}_{named['task']}"
    with suppress(Refusal, OSError):
        header = _eval_header(path) if path.suffix.lower() == ".eval" else _opening(path, _GLANCE)
        task = re.search(rb'"task":\s*"(?:[^"]*/)?([^"]*)"', header)
        # A task may have an argument called model, too.
        model = re.search(rb'"model":\s*"([^"]*)",\s*"model_', header)
        if task and model:
            return b"_".join([model[1].replace(b"/", b"__"), task[1]]).decode(errors="replace")
    return None


def _opening(path: Path, size: int) -> bytes:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _eval_header(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return Archive(file, "a log", Limits(file_mb=math.inf)).read("header.json", _GLANCE)
