"""What the page keeps to itself: the machine's folders and, if config says so, the files' cells."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import msgspec
import yaml

from scoresheet import wording
from scoresheet.findings import KINDS, Finding
from scoresheet.settings import Config

_FINDING_LENGTH, _SETTINGS_LENGTH = 3000, 100_000


def shown_findings(findings: Iterable[Finding], config: Config) -> list[Finding]:
    paths = [config.results, *config.inputs, *(each.gold for each in (config, *config.overrides))]
    # A relative path tells nothing of the machine, and a pattern's last part is of use.
    folders = {str(PurePath(p).parent) for p in paths if p and PurePath(p).is_absolute()}
    longest_first = sorted(
        {*folders, str(Path.cwd())} - {"/"}, key=lambda folder: (-len(folder), folder)
    )

    def unplaced(text: str) -> str:
        for folder in longest_first:
            text = text.replace(folder, "…")
        return wording.shortened(text, _FINDING_LENGTH)

    def text(finding: Finding) -> str:
        if config.page.items or not KINDS[finding.kind].quotes:
            return finding.text
        return f"{finding.subject}: see findings.csv, as this may quote the file."

    return [replace(f, subject=unplaced(f.subject), text=unplaced(text(f))) for f in findings]


def shown_settings(config: Config) -> str:
    settings: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(config))
    for key in ("results", "reports", "inputs"):
        del settings[key]
    for each in (settings, *settings["overrides"]):
        each["gold"] = each["gold"] and PurePath(each["gold"]).name
    text = yaml.safe_dump(settings, allow_unicode=True, default_flow_style=None, sort_keys=False)
    return wording.shortened(text, _SETTINGS_LENGTH)
