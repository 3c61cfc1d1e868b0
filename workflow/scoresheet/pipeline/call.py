"""One call of Snakemake, as the rules see it: their inputs, outputs and resources.

Reading the Snakefile only checks the config. The plan is made when a job first needs it, and the
reports folder is touched only if jobs are going to run.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from snakemake.io import ancient, local

from scoresheet.core import wording
from scoresheet.core.config import Config
from scoresheet.core.refusal import Refusal
from scoresheet.pipeline import publishing
from scoresheet.pipeline.adapter import Snakemake
from scoresheet.pipeline.config_loader import make_config
from scoresheet.pipeline.console import Console
from scoresheet.pipeline.plan import Plan, code_digests, make_plan, paths_of
from scoresheet.pipeline.stages import STAGES, reading_task
from scoresheet.pipeline.store import Store, digest, file_size
from scoresheet.reading.discovery import DiscoveredFiles, discover
from scoresheet.rendering.outputs import output_pattern

THREADS_PER_JOB = 4

# What a job asks of a cluster. docs/cluster.md has the measurements behind these figures.
_SNAKEMAKE_MB = 500
_WORKER_MB = 500
_MB_PER_INPUT_MB = 5
# A file with only labels and results has many rows for its size, but is never very large.
_MB_PER_NARROW_MB = 25
_NARROW_UP_TO_MB = 80
_START_MINUTES = 5
_SECONDS_PER_RUN = 1
_SECONDS_PER_INPUT_MB = 0.2


class Call:
    """Every path is marked `local`, so that Snakemake does not add a module's prefix again."""

    def __init__(self, snakemake: Snakemake, given: Mapping[str, Any], console: Console) -> None:
        def prefixed(folder: object) -> Path:
            return snakemake.with_prefix(os.path.expanduser(str(folder)))  # noqa: PTH111

        self.snakemake, self.console = snakemake, console
        self.reports = prefixed(given.get("reports", "reports"))
        self.state, self.store = self.reports / publishing.STATE, Store(self.reports)
        self.published = local(self.state / "published.json")
        self.output_file = local(self.reports / "{file}")
        self._plan_file, self._lock = self.state / "plan.json", ExitStack()
        self._saved_plan = None if snakemake.is_main_process else self._read_plan()
        if self._saved_plan:
            self.config, self.code = self._saved_plan.config, self._saved_plan.code
            return
        config, self.code = make_config(given), code_digests()
        folders = {"reports": str(self.reports), "results": str(prefixed(config.results))}
        # Other processes get the config from the saved plan, where 1 may have become 1.0. It must
        # be the same here, or the keys would differ.
        self.config = msgspec.convert(msgspec.to_builtins(config) | folders, Config)

    # Inputs and outputs

    def output_of(self, stage: str) -> Any:
        """The pattern of the outputs of a stage's jobs."""
        wildcard = "{batch}" if STAGES[stage].per_batch else "{key}"
        settings = digest(self.code[stage], STAGES[stage].settings(self.config))
        return local(f"{self.state}/jobs/{wildcard}.{settings}.{stage}.json")

    def inputs_of(self, stage: str) -> Any:
        """The outputs of the stages that it needs: those for its batch, or else all of them."""
        needs = STAGES[stage].needs
        if STAGES[stage].per_batch:
            return list(map(self.output_of, needs))
        return self.outputs_of(*needs)

    def outputs_of(self, *stages: str) -> Callable[[Any], list[Any]]:
        """An input function that gives the outputs of all the jobs of these stages."""
        return lambda _: [local(path) for stage in stages for path in self.outputs(stage).values()]

    def outputs(self, stage: str) -> dict[str, str]:
        """The output of each of the stage's jobs, by the job's key."""
        keys = self.plan.batches if STAGES[stage].per_batch else [self.plan.key]
        pattern = self.output_of(stage)
        return {key: pattern.format(batch=key, key=key) for key in keys}

    def log(self, name: str) -> Any:
        return local(f"{self.state}/logs/{name}.log")

    def output_names(self) -> str:
        return output_pattern(self.config.tables)

    def result_files(self, wildcards: Any) -> list[Any]:
        """A file that exists is `ancient`, because the batch's key already covers its content."""
        paths, fingerprints = paths_of(*self.plan.files(wildcards.batch)), self.plan.fingerprints
        existing = [path for path in paths if fingerprints[path] and _may_be_input(path)]
        made_by_rules = [local(Path(path)) for path in paths if not fingerprints[path]]
        return [ancient(local(Path(path))) for path in existing] + made_by_rules

    def plan_file(self, _: Any) -> list[Any]:
        """The input that makes `publish` run. It is `ancient` if the reports are up to date.

        Snakemake cannot tell that by itself, since the published files are not declared outputs.
        """
        path, key = local(self._plan_file), self.key
        if self._saved_plan or (
            not self.stages_due()
            and Path(self.published).exists()
            and publishing.is_current(self.reports, key)
        ):
            return [ancient(path)] if Path(path).exists() else []
        return [path] if self.snakemake.executes_jobs else []

    # Resources

    def threads(self, wildcards: Any) -> int:
        """If all jobs share the workers, each asks for one thread, so that many run at once."""
        files = len(self.plan.files(wildcards.get("batch")))
        return 1 if self.shares_workers else max(1, min(files, THREADS_PER_JOB))

    def memory(self, wildcards: Any, threads: int, attempt: int) -> int:
        return memory_mb(self.sizes(wildcards.get("batch")), threads, attempt)

    def little_memory(self, _: Any, threads: int, attempt: int) -> int:
        """A group job adds up its rules' memory, so only some rules ask for the files' share."""
        return memory_mb([], threads, attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return runtime_minutes(self.sizes(wildcards.get("batch")), attempt)

    def sizes(self, batch: str | None = None) -> list[int]:
        return [file_size(file.path) for file in self.plan.files(batch)]

    # The plan

    @property
    def key(self) -> str:
        return digest(self.plan.key, self.code, self.snakemake.is_main_snakefile)

    @property
    def shares_workers(self) -> bool:
        """Whether this workflow has all the cores, and runs its jobs in this process's threads."""
        return self.snakemake.is_main_snakefile and self.snakemake.runs_jobs_in_threads

    def stages_due(self) -> list[str]:
        """The stages that lack an output."""
        return [
            stage for stage in STAGES if not all(map(os.path.exists, self.outputs(stage).values()))
        ]

    @cached_property
    def plan(self) -> Plan:
        snakemake = self.snakemake
        # A module's rules may have been given a prefix, so names are matched by their ends.
        if self._saved_plan:
            if all(rule.endswith(tuple(STAGES)) for rule in snakemake.target_rules):
                snakemake.use_threads()
            return self._saved_plan
        if self.shares_workers:
            snakemake.lift_job_rate_limit()
        forced = [
            stage
            for stage in STAGES
            if snakemake.forces_all or any(rule.endswith(stage) for rule in snakemake.forced_rules)
        ]
        with self.console.explaining(self.reports, SystemExit(1)):
            discovered = discover(self.config)
            made_by_rules = snakemake.made_by_rules(paths_of(*discovered.files), self.state)
            self.plan = make_plan(self.config, self.code, discovered, made_by_rules, forced)
            self._check_same_inputs(discovered)
            if snakemake.executes_jobs:
                self._take_reports_folder()
            unread = self._unread_files()
        if snakemake.schedules_jobs and (snakemake.is_main_snakefile or unread):
            self._announce(discovered, unread)
        return self.plan

    def _read_plan(self) -> Plan | None:
        """None for the job of a user's own rule that runs before any plan is saved."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(self._plan_file.read_bytes(), type=tuple[int, Plan])[1]
        return None

    def _check_same_inputs(self, discovered: DiscoveredFiles) -> None:
        results = [file.path for file in discovered.files]
        golds = {file.gold for file in discovered.files if file.gold}
        others = publishing.other_inputs(self.reports, results, golds)
        if others and self.snakemake.is_main_snakefile and not self.snakemake.forces_all:
            raise Refusal(
                f"{self.reports} holds the reports on other files: {wording.series(others)}. "
                "Write to another folder (--out, or the key reports), or add --forceall to "
                "replace them."
            )

    def _take_reports_folder(self) -> None:
        self._lock.enter_context(publishing.locked(self.reports))
        shutil.rmtree(self.state / "logs", ignore_errors=True)
        self.store.path("").mkdir(exist_ok=True)
        # The time makes the content new. Otherwise Snakemake would not count the file as changed.
        self.store.save((time.time_ns(), self.plan), self._plan_file)

    def _unread_files(self) -> list[str]:
        """The files whose reading is not cached. It makes sure that their jobs will run."""
        plan, unread = self.plan, []
        for batch, job_output in self.outputs("read_results").items():
            for file in plan.batches[batch]:
                task = reading_task(file, plan.config, plan.fingerprints)
                receipt = self.store.path(plan.task_key("read_results", "read", task))
                exists = all(plan.fingerprints[path] or file_size(path) for path in file.paths)
                if exists and not receipt.exists():
                    unread.append(file.path)
                    # The output may list a temporary refusal, or a file that a rule has remade.
                    if self.snakemake.executes_jobs:
                        Path(job_output).unlink(missing_ok=True)
        return sorted(unread)

    def _announce(self, discovered: DiscoveredFiles, unread: list[str]) -> None:
        due = self.stages_due()
        work = f"redoing {', '.join(due)}" if due else "nothing has changed"
        work = f"reading {wording.series(unread)}" if unread else work
        self.console.say(f"Scoresheet: {wording.count(len(discovered.files), 'file')}; {work}.")
        if discovered.unrelated:
            self.console.say(f"Not taken for results: {wording.series(discovered.unrelated, 10)}.")


def memory_mb(sizes: Sequence[int], threads: int, attempt: int) -> int:
    """Enough to work on the largest files at the same time. It doubles on each retry."""
    largest_mb = [size / 1e6 for size in sorted(sizes)[-threads:]]
    for_files = sum(
        max(_MB_PER_INPUT_MB * size, _MB_PER_NARROW_MB * min(size, _NARROW_UP_TO_MB))
        for size in largest_mb
    )
    return int(_SNAKEMAKE_MB + threads * _WORKER_MB + for_files) << (attempt - 1)


def runtime_minutes(sizes: Sequence[int], attempt: int) -> int:
    seconds = _SECONDS_PER_RUN * len(sizes) + _SECONDS_PER_INPUT_MB * sum(sizes) / 1e6
    return int(_START_MINUTES + seconds / 60) << (attempt - 1)


def _may_be_input(path: str) -> bool:
    """Snakemake stops if an input looks like a pattern, is missing, or is dated in the future."""
    with suppress(OSError):
        return not re.search("[{}<>]", path) and Path(path).stat().st_mtime < time.time()
    return False
