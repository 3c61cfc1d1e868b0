"""One call of Snakemake, as the rules see it: their paths and their resources.

Reading the Snakefile only checks the config. The plan is made once a job needs it, and the reports
folder is touched only if jobs are to run.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
from snakemake.io import ancient, local

from scoresheet import publishing, wording
from scoresheet.config import make_config
from scoresheet.pipeline import plan as planning
from scoresheet.pipeline import resources
from scoresheet.pipeline.console import Console
from scoresheet.pipeline.plan import BATCH_STAGES, STAGES, Plan, paths_of, size
from scoresheet.pipeline.store import Store, digest
from scoresheet.reading.discovery import discover
from scoresheet.refusal import Refusal
from scoresheet.settings import Config

THREADS_PER_JOB = 4


class Call:
    """Its paths are flagged `local`, which keeps a module's prefix from being added again."""

    def __init__(self, workflow: Any, given: Mapping[str, Any], console: Console) -> None:
        def prefixed(folder: object) -> Path:
            return Path(workflow.modifier.modify_path(os.path.expanduser(str(folder))))  # noqa: PTH111

        self.workflow, self.console = workflow, console
        self.alone: bool = workflow.modifier.is_main_snakefile()
        self.reports = prefixed(given.get("reports", "reports"))
        self.state, self.store = self.reports / publishing.STATE, Store(self.reports)
        self.published = local(self.state / "published.json")
        self.output_file = local(self.reports / "{file}")
        self._plan_file, self._held, self._stored = self.state / "plan.json", ExitStack(), None
        if not workflow.is_main_process:
            # There is no plan for the job of a user's rule that needs none of ours.
            with suppress(FileNotFoundError, msgspec.DecodeError):
                _, stored = msgspec.json.decode(self._plan_file.read_bytes(), type=tuple[int, Plan])
                self._stored, self.config, self.code = stored, stored.config, stored.code
                return
        config, self.code = make_config(given), planning.code_digests()
        folders = {"reports": str(self.reports), "results": str(prefixed(config.results))}
        # As other processes will read it from the plan, where 1 may have become 1.0.
        self.config = msgspec.convert(msgspec.to_builtins(config) | folders, Config)

    def output_of(self, stage: str) -> Any:
        """The output of a stage's jobs."""
        wildcard = "{batch}" if stage in BATCH_STAGES else "{key}"
        settings = planning.stage_key(stage, self.config, self.code[stage])
        return local(f"{self.state}/jobs/{wildcard}.{settings}.{stage}.json")

    def outputs_of(self, *stages: str) -> Callable[[Any], list[Any]]:
        """An input function: the outputs of all the jobs of these stages."""
        return lambda _: [local(path) for stage in stages for path in self.outputs(stage).values()]

    def outputs(self, stage: str) -> dict[str, str]:
        keys = self.plan.batches if stage in BATCH_STAGES else [self.plan.key]
        pattern = self.output_of(stage)
        return {key: pattern.format(batch=key, key=key) for key in keys}

    def log(self, name: str) -> Any:
        return local(f"{self.state}/logs/{name}.log")

    def output_names(self) -> str:
        tables = (rf"tables/{re.escape(name)}\.\w+" for name in self.config.tables)
        return "|".join([publishing.TOP_LEVEL, publishing.NESTED, *tables])

    def result_files(self, wildcards: Any) -> list[Any]:
        """The content of a file is in its batch's key, unless a rule is yet to make it."""
        paths, seen = paths_of(*self.plan.files(wildcards.batch)), self.plan.fingerprints
        present = [
            ancient(local(Path(path))) for path in paths if seen[path] and _may_be_input(path)
        ]
        return present + [local(Path(path)) for path in paths if not seen[path]]

    def plan_file(self, _: Any) -> list[Any]:
        """Snakemake cannot see whether the published files are current, so the plan tells it: where
        they are not, the plan counts as new."""
        path, key = local(self._plan_file), self.key
        if self._stored or (
            not self.due()
            and Path(self.published).exists()
            and publishing.is_current(self.reports, key)
        ):
            return [ancient(path)] if Path(path).exists() else []
        return [path] if self.executing else []

    def threads(self, wildcards: Any) -> int:
        """Where all jobs share the workers, more of them at once leave no core idle."""
        files = len(self.plan.files(wildcards.get("batch")))
        return 1 if self.pooled else max(1, min(files, THREADS_PER_JOB))

    def memory(self, wildcards: Any, threads: int, attempt: int) -> int:
        return resources.memory_mb(self.sizes(wildcards.get("batch")), threads, attempt)

    def little_memory(self, _: Any, threads: int, attempt: int) -> int:
        """A cluster job adds up its rules' memory, so some leave the files' share to the others."""
        return resources.memory_mb([], threads, attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return resources.minutes(self.sizes(wildcards.get("batch")), attempt)

    def due(self) -> list[str]:
        """The stages that lack an output."""
        return [s for s in STAGES if not all(map(os.path.exists, self.outputs(s).values()))]

    @property
    def key(self) -> str:
        return digest(self.plan.key, self.code, self.alone)

    @property
    def executing(self) -> bool:
        return self.workflow.execution_settings is not None and not self.workflow.dryrun

    @property
    def pooled(self) -> bool:
        """Whether this workflow's jobs have all the cores, and run in this process's threads."""
        here = self.alone and self.workflow.is_main_process and self.workflow.local_exec
        return bool(here and self.executing and self.workflow.execution_settings.use_threads)

    @cached_property
    def plan(self) -> Plan:
        workflow, asked = self.workflow, self.workflow.dag_settings
        if self._stored:
            if all(job.rulename.endswith(tuple(STAGES)) for job in asked.target_jobs):
                # No flag reaches a cluster's group job, whose rules would each start a Snakemake.
                workflow.execution_settings.use_threads = True
            return self._stored
        if self.pooled:
            # No flag lifts this limit, which is meant for clusters and delays the exit by a second.
            workflow.scheduling_settings.max_jobs_per_timespan = None

        outputs = [output for rule in workflow.rules for output in rule.output]
        theirs = [output for output in outputs if not output.startswith(str(self.state))]
        # A module's rules may have been given a prefix.
        forced = [
            s for s in STAGES if asked.forceall or any(str(n).endswith(s) for n in asked.forcerun)
        ]
        with self.console.explaining(self.reports, SystemExit(1)):
            found = discover(self.config)
            self.plan = planning.make_plan(self.config, self.code, found, theirs, forced)
            results, golds = [f.path for f in found.files], {f.gold for f in found.files if f.gold}
            others = publishing.other_inputs(self.reports, results, golds)
            if others and self.alone and not asked.forceall:
                raise Refusal(
                    f"{self.reports} holds the reports on other files: {wording.series(others)}. "
                    "Write to another folder (--out, or the key reports), or add --forceall to "
                    "replace them."
                )
            unread = self._claim(self.plan)
        if workflow.execution_settings and (self.alone or unread):
            work = f"redoing {', '.join(self.due())}" if self.due() else "nothing has changed"
            work = f"reading {wording.series(unread)}" if unread else work
            self.console.say(f"Scoresheet: {wording.count(len(found.files), 'file')}; {work}.")
            if found.unrelated:
                self.console.say(f"Not taken for results: {wording.series(found.unrelated, 10)}.")
        return self.plan

    def _claim(self, plan: Plan) -> list[str]:
        """Takes the reports folder, if jobs are to run. Gives the files that are yet to be read."""
        if self.executing:
            self._held.enter_context(publishing.locked(self.reports))
            shutil.rmtree(self.state / "logs", ignore_errors=True)
            self.store.path("").mkdir(exist_ok=True)
            # With the time, since Snakemake takes an input of the same content for an old one.
            self.store.save((time.time_ns(), plan), self._plan_file)
        unread = []
        for batch, listing in self.outputs("read_results").items():
            for file in plan.batches[batch]:
                key = plan.task_key("read_results", "read", plan.reading_task(file))
                present = all(plan.fingerprints[path] or size(path) for path in paths_of(file))
                if present and not self.store.path(key).exists():
                    unread.append(file.path)
                    if self.executing:  # It may hold a refusal that can pass, or a rule's old file.
                        Path(listing).unlink(missing_ok=True)
        return sorted(unread)

    def sizes(self, batch: str | None = None) -> list[int]:
        return [size(file.path) for file in self.plan.files(batch)]


def _may_be_input(path: str) -> bool:
    """Snakemake stops at a name that looks like a pattern, a missing file, or a future time."""
    with suppress(OSError):
        return not re.search("[{}<>]", path) and Path(path).stat().st_mtime < time.time()
    return False
