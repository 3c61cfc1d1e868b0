"""What happens when Snakemake reads the Snakefile, and when it runs a rule's body."""

import gc
import os
import signal
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

import msgspec
from snakemake.exceptions import WorkflowError

from scoresheet.core import wording
from scoresheet.pipeline import publishing
from scoresheet.pipeline.adapter import Snakemake
from scoresheet.pipeline.call import Call
from scoresheet.pipeline.config_loader import config_file, read_config
from scoresheet.pipeline.console import Console
from scoresheet.pipeline.plan import BATCH_BYTES
from scoresheet.pipeline.stages import ALL, STAGES, Job, Tasks, files_to_publish
from scoresheet.pipeline.store import Receipt, read_receipts
from scoresheet.pipeline.workers import Workers, started_early

# Handing work to a worker takes as long as a small task does, so tasks go in chunks.
TASKS_PER_CHUNK = 16

_already_explained = partial(WorkflowError, "Scoresheet has said why it fails.")
# Snakemake reads a module's Snakefile again for each `use rule`. Each must get the same runner.
_runners: dict[tuple[Any, ...], Runner] = {}


def own_config_file(workflow: Any) -> str | None:
    """The config file for Snakemake to load, if there is one with keys in it."""
    snakemake = Snakemake(workflow)
    if not snakemake.is_main_snakefile:  # The workflow that uses this module has its own config.
        return None
    # Snakemake would accept a key that is given twice, and fail on a file with only comments.
    with Console().explaining(Path(), SystemExit(1)):
        for path in snakemake.config_files:
            read_config(path)
        return str(own) if (own := config_file()) and read_config(own) else None


def start(workflow: Any, config: Mapping[str, Any]) -> tuple[Call, Runner]:
    snakemake = Snakemake(workflow)
    identity = id(workflow), snakemake.with_prefix("."), repr(config)
    if identity not in _runners:
        with (console := Console()).explaining(Path(), SystemExit(1)):
            _runners[identity] = Runner(Call(snakemake, config, console))
    return _runners[identity].call, _runners[identity]


class Runner:
    def __init__(self, call: Call) -> None:
        self.call, self.console, snakemake = call, call.console, call.snakemake
        self.workers = started_early.pop() if started_early else Workers(snakemake.cores)
        if snakemake.is_main_snakefile and not snakemake.is_asked_for_detail:
            snakemake.hide_job_messages(hide_errors=lambda: self.console.has_failed)
            # A first call is sure to have work, so the workers can load while Snakemake plans.
            if not snakemake.has_job_limit and not call.state.exists():
                self.workers.start("read_results")
        # `publish` writes the files that `output_file` declares.
        snakemake.hide_existing_output_warnings(call.reports)

    def begin(self) -> None:
        """Runs just before Snakemake schedules jobs, unless this workflow is a module."""
        if self.call.shares_workers:
            stages = self.call.stages_due()
            # Reading large files comes first. It ends with a core idle, which then loads the rest.
            if sum(self.call.sizes()) > BATCH_BYTES and "read_results" in stages:
                stages = ["read_results"]
            for stage in stages:
                self.workers.start(stage)
        else:
            # Each job starts `python -m snakemake`, which would import from the working folder.
            os.environ["PYTHONSAFEPATH"] = "1"
        with suppress(ValueError):  # Only the main thread may set a handler.
            signal.signal(signal.SIGINT, self._interrupt)
        Thread(target=self.console.show_progress, args=(self._progress,), daemon=True).start()
        self.call.snakemake.poll_slurm_often()

    def job(
        self, stage: str, wildcards: Any, input: Any, output: Any, threads: int, log: Any
    ) -> None:
        call, plan = self.call, self.call.plan
        threads = self.workers.cores if call.shares_workers else threads
        with self.console.explaining(call.reports, _already_explained()):
            job = Job(
                config=plan.config,
                discovered=plan.discovered,
                given=read_receipts(input if STAGES[stage].needs else []),
                perform=partial(self._perform, stage, threads, Path(log[0])),
                files=plan.files(wildcards.get("batch")),
                fingerprints=plan.fingerprints,
            )
            call.store.save(STAGES[stage].work(job), Path(output[0]))

    def publish(self, job_outputs: list[str]) -> None:
        call = self.call
        self.workers.stop()
        with self.console.explaining(call.reports, _already_explained()):
            made = read_receipts(job_outputs)
            files, summary = call.store.sources(files_to_publish(made)), made["summarise"][ALL]
            for message in publishing.publish(
                call.reports, files, call.plan.fingerprints, call.key
            ):
                self.console.say(message)
            call.store.keep_only(job_outputs)
            if call.snakemake.is_main_snakefile and summary.errors:
                # The job then has no output, so it fails on every call, whatever the target is.
                self._show(summary)
            call.store.save(summary, Path(call.published))

    def check(self, file: str) -> None:
        if not Path(file).exists():
            with suppress(OSError):
                Path(file).parent.rmdir()
            self.console.fail(f"Scoresheet: {file} is not an output for these result files.")
            raise _already_explained()

    def conclude(self) -> None:
        gc.freeze()  # The process is about to end, so collecting its garbage would waste time.
        self._show(msgspec.json.decode(Path(self.call.published).read_bytes(), type=Receipt))

    def _perform(
        self, stage: str, threads: int, log: Path, function: str, tasks: Tasks
    ) -> dict[str, Receipt]:
        """Hands the tasks that are not cached to the workers."""
        plan, store = self.call.plan, self.call.store
        keys = {name: plan.task_key(stage, function, tasks[name]) for name in tasks}
        reusable = () if stage in plan.forced else tasks
        receipts = {name: receipt for name in reusable if (receipt := store.find(keys[name]))}
        due = [name for name in tasks if name not in receipts]

        def hand_over(names: list[str]) -> None:
            chunk = [(keys[name], tasks[name]) for name in names]
            made = self.workers.call(stage, store, function, chunk)
            for name, receipt in zip(names, made, strict=True):
                receipts[name] = receipt
                log_file.write(f"{function} {name}\n")

        chunks = min(len(due), max(2 * threads, len(due) // TASKS_PER_CHUNK))
        with log.open("a", encoding="utf-8") as log_file, ThreadPoolExecutor(threads) as pool:
            list(pool.map(hand_over, (due[first::chunks] for first in range(chunks))))
        return {name: receipts[name] for name in tasks}

    def _show(self, summary: Receipt) -> None:
        """Prints the results. Raises if there are errors."""
        self.console.end(f"\n{summary.overview}\n\nReport: {self.call.reports / 'report.html'}")
        if summary.errors:
            self.console.fail("\n" + "\n".join(summary.errors))
            raise _already_explained()

    def _interrupt(self, *_: Any) -> None:
        self.console.fail("Scoresheet: interrupted. Run again to bring the reports up to date.")
        self.workers.stop()
        raise KeyboardInterrupt

    def _progress(self) -> tuple[float, str]:
        """Counts the jobs' outputs, so it works on a cluster too."""
        plan = self.call.plan

        def files_done(stage: str) -> int:
            outputs = self.call.outputs(stage)
            return sum(len(plan.files(batch)) for batch in outputs if Path(outputs[batch]).exists())

        done = {name: files_done(name) for name, stage in STAGES.items() if stage.per_batch}
        written = min(count for name, count in done.items() if STAGES[name].writes_files)
        counts = f"{done['read_results']:,} read, {done['score']:,} scored, {written:,} written"
        # The stages for all the files count as one more.
        share = sum(done.values()) / (len(done) + 1) / max(len(plan.files()), 1)
        return share, f"{wording.count(len(plan.files()), 'file')}: {counts}"
