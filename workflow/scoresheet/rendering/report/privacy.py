"""Keeps the machine's folders out of the page and, if config asks, the files' contents too."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import msgspec
import yaml

from scoresheet.core import wording
from scoresheet.core.config import Config
from scoresheet.core.findings import CATEGORIES, Finding

_FINDING_LENGTH, _SETTINGS_LENGTH = 3000, 100_000


def shown_findings(findings: Iterable[Finding], config: Config) -> list[Finding]:
    paths = [config.results, *config.inputs, *(entry.gold for entry in (config, *config.overrides))]
    # Relative paths and file names say nothing about the machine, so they stay.
    folders = {str(PurePath(p).parent) for p in paths if p and PurePath(p).is_absolute()}
    longest_first = sorted(
        {*folders, str(Path.cwd())} - {"/"}, key=lambda folder: (-len(folder), folder)
    )

    def without_folders(text: str) -> str:
        for folder in longest_first:
            text = text.replace(folder, "…")
        return wording.shortened(text, _FINDING_LENGTH)

    def text(finding: Finding) -> str:
        if config.page.items or not CATEGORIES[finding.category].quotes:
            return finding.text
        return f"{finding.subject}: see findings.csv, as this may quote the file."

    return [
        replace(f, subject=without_folders(f.subject), text=without_folders(text(f)))
        for f in findings
    ]


def shown_settings(config: Config) -> str:
    settings: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(config))
    for key in ("results", "reports", "inputs"):
        del settings[key]
    for entry in (settings, *settings["overrides"]):
        entry["gold"] = entry["gold"] and PurePath(entry["gold"]).name
    text = yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, sort_keys=False)
    return wording.shortened(text, _SETTINGS_LENGTH)
