"""Every use of Snakemake's undocumented attributes. Check this file when Snakemake is upgraded.

Because of these, pyproject.toml holds Snakemake and its Slurm plugin to one minor version.
"""

import logging
import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from typing import Any

from snakemake.logging import logger

# Snakemake never closes its own source cache, which is an error under `-W error`.
warnings.filterwarnings("ignore", ".*snakemake-runtime-cache", ResourceWarning)


class Snakemake:
    """Wraps the `workflow` object that a Snakefile is given."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        # False if another workflow uses this one as a module. It is known only while the
        # Snakefile is being read.
        self.is_main_snakefile: bool = workflow.modifier.is_main_snakefile()

    # What Snakemake was asked to do

    @property
    def config_files(self) -> list[Path]:
        """Those given with --configfile."""
        return list(map(Path, self._workflow.overwrite_configfiles))

    @property
    def cores(self) -> int | None:
        cores: int | None = self._workflow.resource_settings.cores
        return cores

    @property
    def has_job_limit(self) -> bool:
        """Whether --jobs was given, as it is for a cluster."""
        return self._workflow.resource_settings.nodes is not None

    @property
    def is_asked_for_detail(self) -> bool:
        """Whether --dry-run or --verbose was given."""
        output = self._workflow.output_settings
        return bool(output.dryrun or output.verbose)

    @property
    def is_main_process(self) -> bool:
        """False in a Snakemake that another one has started to run a job."""
        return bool(self._workflow.is_main_process)

    @property
    def schedules_jobs(self) -> bool:
        """True for a real run and for a dry run. False for --lint, --dag and the like."""
        return self._workflow.execution_settings is not None

    @property
    def executes_jobs(self) -> bool:
        return self.schedules_jobs and not self._workflow.dryrun

    @property
    def runs_jobs_in_threads(self) -> bool:
        """Whether the jobs run in threads of this process, and not in processes of their own."""
        workflow = self._workflow
        is_local = self.is_main_process and workflow.local_exec
        return bool(is_local and self.executes_jobs and workflow.execution_settings.use_threads)

    @property
    def forces_all(self) -> bool:
        return bool(self._workflow.dag_settings.forceall)

    @property
    def forced_rules(self) -> list[str]:
        return list(map(str, self._workflow.dag_settings.forcerun))

    @property
    def target_rules(self) -> list[str]:
        """The rules of the jobs that this process was started for."""
        return [job.rulename for job in self._workflow.dag_settings.target_jobs]

    def with_prefix(self, path: str) -> Path:
        """Adds the `prefix` of the module, if any. Call it while the Snakefile is being read."""
        return Path(self._workflow.modifier.modify_path(path))

    def made_by_rules(self, paths: Iterable[str], own_folder: Path) -> dict[str, bool]:
        """The paths that some rule makes, and whether each is `temp`.

        Rules that write to `own_folder` are not considered.
        """
        outputs = [output for rule in self._workflow.rules for output in rule.output]
        outputs = [output for output in outputs if not output.startswith(str(own_folder))]
        return {
            path: any(output.is_temp for output in matching)
            for path in paths
            if (matching := [output for output in outputs if output.match(str(Path(path)))])
        }

    # Settings that have no flag

    def set_default_target(self, rule: str) -> None:
        self._workflow.default_target = rule

    def use_threads(self) -> None:
        """Flags do not reach a cluster's group job, where each rule would start a Snakemake."""
        self._workflow.execution_settings.use_threads = True

    def lift_job_rate_limit(self) -> None:
        """The limit is meant for clusters, and delays the exit by a second."""
        self._workflow.scheduling_settings.max_jobs_per_timespan = None

    def poll_slurm_often(self) -> None:
        """Stops the Slurm plugin from waiting longer and longer between its calls of `squeue`.

        If Slurm forgets a finished job during such a wait, the plugin waits for that job forever.
        """

        def keep_resetting_the_wait() -> None:
            executor = self._workflow.scheduler.get_executor(SimpleNamespace(is_local=False))
            while True:
                executor.next_seconds_between_status_checks = None
                time.sleep(1)

        if getattr(self._workflow.executor_settings, "status_command", None) == "squeue":
            Thread(target=keep_resetting_the_wait, daemon=True).start()

    # Its messages

    def hide_job_messages(self, hide_errors: Callable[[], bool]) -> None:
        """Once jobs start, only warnings and errors reach the terminal. The log file gets all.

        `--quiet` would empty the log file too.
        """
        started = False

        def is_shown(record: logging.LogRecord) -> bool:
            nonlocal started
            started |= getattr(record, "event", None) == "workflow_started"
            return not started or (record.levelno >= logging.WARNING and not hide_errors())

        for handler in logger.handlers:
            if isinstance(handler, logging.StreamHandler) and not hasattr(handler, "baseFilename"):
                handler.filters.insert(0, is_shown)

    def hide_existing_output_warnings(self, folder: Path) -> None:
        """Snakemake warns if a job's output has appeared since the jobs were planned."""
        logger.addFilter(
            lambda record: record.funcName != "prepare" or f"{folder}/" not in str(record.msg)
        )
