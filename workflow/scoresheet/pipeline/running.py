"""What happens when Snakemake reads the Snakefile, and when it runs a rule's body."""

import gc
import os
import signal
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from typing import Any

import msgspec
from snakemake.exceptions import WorkflowError
from snakemake.logging import logger

from scoresheet import publishing, wording
from scoresheet.config import config_file, read_config
from scoresheet.pipeline.call import Call
from scoresheet.pipeline.console import Console
from scoresheet.pipeline.jobs import Job
from scoresheet.pipeline.plan import BATCH_BYTES, BATCH_STAGES
from scoresheet.pipeline.store import Receipt, receipts
from scoresheet.pipeline.workers import Workers, ahead

# Snakemake never closes its own source cache, which is an error under `-W error`.
warnings.filterwarnings("ignore", ".*snakemake-runtime-cache", ResourceWarning)

_FAILED = partial(WorkflowError, "Scoresheet has said why it fails.")
# A module's Snakefile is read again for each `use rule`, and must get the same call each time.
_started: dict[tuple[Any, ...], Runner] = {}


def own_config_file(workflow: Any) -> str | None:
    """The config file for Snakemake to load, if there is one with keys in it."""
    # A workflow that uses this one as a module has a config file of its own.
    if not workflow.modifier.is_main_snakefile():
        return None
    # Snakemake lets the last of two equal keys win, and fails on a file of comments alone.
    with Console().explaining(Path(), SystemExit(1)):
        for path in workflow.overwrite_configfiles:
            read_config(Path(path))
        return str(own) if (own := config_file()) and read_config(own) else None


def start(workflow: Any, config: Mapping[str, Any]) -> tuple[Call, Runner]:
    identity = id(workflow), workflow.modifier.modify_path("."), repr(config)
    if identity not in _started:
        with (console := Console()).explaining(Path(), SystemExit(1)):
            _started[identity] = Runner(Call(workflow, config, console))
    return _started[identity].call, _started[identity]


class Runner:
    def __init__(self, call: Call) -> None:
        self.call, self.console, workflow = call, call.console, call.workflow
        self.workers = ahead.pop() if ahead else Workers(workflow.resource_settings.cores)
        plain = workflow.output_settings.dryrun or workflow.output_settings.verbose
        if call.alone and not plain:
            self.console.quieten()
            if workflow.resource_settings.nodes is None and not call.state.exists():
                self.workers.start("read_results")
        # Snakemake warns when it finds that `publish` has written the file of `output_file`.
        logger.addFilter(lambda r: r.funcName != "prepare" or f"{call.reports}/" not in str(r.msg))

    def begin(self) -> None:
        """Runs when Snakemake is about to schedule jobs, unless this is a module."""
        if self.call.pooled:
            # After large files a core is left idle, which can load scikit-learn at no cost.
            large = sum(self.call.sizes()) > BATCH_BYTES
            for stage in set(self.call.due()) - ({"score_files"} if large else set()):
                self.workers.start(stage)
        else:
            # Each job starts `python -m snakemake`, which would import from the working folder.
            os.environ["PYTHONSAFEPATH"] = "1"
        with suppress(ValueError):  # Only the main thread may do so.
            signal.signal(signal.SIGINT, self._interrupt)
        Thread(target=self.console.follow, args=(self._progress,), daemon=True).start()
        if getattr(self.call.workflow.executor_settings, "status_command", None) == "squeue":
            Thread(target=self._keep_looking, daemon=True).start()

    def job(
        self, stage: str, wildcards: Any, input: Any, output: Any, threads: int, log: Any
    ) -> None:
        call, batch = self.call, wildcards.get("batch")
        threads = self.workers.cores if call.pooled else threads
        with self.console.explaining(call.reports, _FAILED()):
            given = receipts(input if stage != "read_results" else [])
            job = Job(stage, call.plan, call.store, self.workers, batch, given, threads, log[0])
            call.store.save(getattr(job, stage)(), Path(output[0]))

    def publish(self, given: list[str]) -> None:
        call = self.call
        self.workers.stop()
        with self.console.explaining(call.reports, _FAILED()):
            made = receipts(given)
            outputs, summary = call.store.outputs(made), made["summarise"][""]
            for said in publishing.publish(call.reports, outputs, call.plan.fingerprints, call.key):
                self.console.say(said)
            call.store.keep_only(given)
            if call.alone and summary.errors:
                self._end(summary)  # With no output this job fails again, whatever the target is.
            call.store.save(summary, Path(call.published))

    def check(self, file: str) -> None:
        if not Path(file).exists():
            with suppress(OSError):
                Path(file).parent.rmdir()
            self.console.fail(f"Scoresheet: {file} is not an output for these result files.")
            raise _FAILED()

    def conclude(self) -> None:
        gc.freeze()  # The process is about to end, and need not tidy its heap first.
        self._end(msgspec.json.decode(Path(self.call.published).read_bytes(), type=Receipt))

    def _end(self, summary: Receipt) -> None:
        self.console.end(f"\n{summary.overview}\n\nReport: {self.call.reports / 'report.html'}")
        if summary.errors:
            self.console.fail("\n" + "\n".join(summary.errors))
            raise _FAILED()

    def _interrupt(self, *_: Any) -> None:
        self.console.fail("Scoresheet: interrupted. Run again to bring the reports up to date.")
        self.workers.stop()
        raise KeyboardInterrupt

    def _keep_looking(self) -> None:
        """Slurm's plugin waits ever longer between looks at the queue, and then waits for good for
        a job that Slurm has forgotten meanwhile. No flag caps that wait."""
        executor = self.call.workflow.scheduler.get_executor(SimpleNamespace(is_local=False))
        while True:
            executor.next_seconds_between_status_checks = None
            time.sleep(1)

    def _progress(self) -> tuple[float, str]:
        """Goes by the jobs' outputs, so it is the same wherever they run."""
        plan, done = self.call.plan, []
        for outputs in map(self.call.outputs, BATCH_STAGES):
            done.append(sum(len(plan.files(b)) for b in outputs if Path(outputs[b]).exists()))
        read, scored, *written = done
        counts = f"{read:,} read, {scored:,} scored, {min(written):,} written"
        share = sum(done) / (len(done) + 1) / max(len(plan.files()), 1)
        return share, f"{wording.count(len(plan.files()), 'file')}: {counts}"
