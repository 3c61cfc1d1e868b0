"""The plan of one call: its files in batches, its settings, and the keys that name jobs' outputs.

The plan is saved for jobs in other processes, so a file that arrives later waits for the next call.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from scoresheet.core.config import Config
from scoresheet.core.installation import PACKAGE, versions
from scoresheet.core.refusal import Refusal
from scoresheet.pipeline.publishing import check_apart
from scoresheet.pipeline.stages import STAGES
from scoresheet.pipeline.store import digest, file_size, fingerprint
from scoresheet.reading.discovery import DiscoveredFiles, ResultFile
from scoresheet.reading.naming import SUFFIX

# A job costs Snakemake milliseconds and a cluster seconds, so each job takes a batch of files.
BATCH_FILES = 64
BATCH_BYTES = 200_000_000


@dataclass(frozen=True)
class Plan:
    config: Config
    code: dict[str, str]  # The digest of the code that each stage depends on.
    discovered: DiscoveredFiles
    # For each result and gold file. None if one of the user's own rules makes the file.
    fingerprints: dict[str, str | None]
    batches: dict[str, list[ResultFile]]  # By their keys.
    key: str  # A digest of all the files and settings.
    forced: list[str]  # The stages to run again even if they are up to date.

    def files(self, batch: str | None = None) -> list[ResultFile]:
        return self.batches[batch] if batch else self.discovered.files

    def task_key(self, stage: str, function: str, arguments: tuple[Any, ...]) -> str:
        return digest(function, self.code[stage], arguments)


def make_plan(
    config: Config,
    code: dict[str, str],
    discovered: DiscoveredFiles,
    made_by_rules: Mapping[str, bool],
    forced: list[str],
) -> Plan:
    """`made_by_rules` has the paths that the user's own rules make, and whether each is `temp`."""
    paths = paths_of(*discovered.files)
    check_apart(Path(config.reports), paths)
    present = (
        file.path in made_by_rules or os.path.lexists(file.path) for file in discovered.files
    )
    # This is usually a mistyped path, which must not wipe the earlier reports.
    if not (discovered.refused or any(present)):
        raise _nothing_to_score(config, discovered)

    fingerprints = {path: None if path in made_by_rules else fingerprint(path) for path in paths}
    # A file that a rule makes counts as empty, or the batches would change once it exists.
    sizes = {path: 0 if path in made_by_rules else file_size(path) for path in paths}
    # A job needs all its inputs, so Snakemake would make a whole batch's temporary files again.
    temporary = [file for file in discovered.files if made_by_rules.get(file.path)]
    lasting = [file for file in discovered.files if not made_by_rules.get(file.path)]
    batches = {}
    for files in [*_in_batches(lasting, sizes), *([file] for file in temporary)]:
        readings = [config.reading(file.name) for file in files]
        contents = [fingerprints[path] for path in paths_of(*files)]
        batches[digest(code["read_results"], files, readings, contents)] = files
    discovered = replace(discovered, unrelated=[])
    key = digest([*batches], discovered, config)
    return Plan(config, code, discovered, fingerprints, batches, key, forced)


def code_digests() -> dict[str, str]:
    """For each stage, a digest of the libraries' versions and of the source that it uses."""
    files = {
        path.relative_to(PACKAGE).as_posix(): xxh3_128_hexdigest(path.read_bytes())
        for path in sorted(PACKAGE.rglob("*.*"))
        if path.suffix in (".py", ".html", ".css", ".js")
    }
    digests = {}
    for name, stage in STAGES.items():
        used = [
            content for path, content in files.items() if not path.startswith(stage.unused_code)
        ]
        digests[name] = digest(versions(), used)
    return digests


def paths_of(*files: ResultFile) -> list[str]:
    return list(dict.fromkeys(path for file in files for path in file.paths))


def _nothing_to_score(config: Config, discovered: DiscoveredFiles) -> Refusal:
    causes = [f"There is no file {file.path}." for file in discovered.files] + discovered.unused
    causes += [] if config.inputs else [f"No file in {config.results!r} matches *{SUFFIX}."]
    causes += [f"{file} was skipped: {why}." for file, why in discovered.skipped.items()]
    return Refusal("\n".join(["there is nothing to score.", *causes[:10]]))


def _in_batches(
    files: list[ResultFile], sizes: dict[str, int], depth: int = 0
) -> Iterator[list[ResultFile]]:
    """Halves the files by a hash of their names, so that a new file changes only one batch."""
    too_large = sum(sizes[file.path] for file in files) > BATCH_BYTES
    if len(files) > BATCH_FILES or (too_large and len(files) > 1):
        for bit in (0, 1):
            half = [file for file in files if int(digest(file.name, depth), 16) % 2 == bit]
            yield from _in_batches(half, sizes, depth + 1)
    elif files:
        yield files
