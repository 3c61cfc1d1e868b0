"""What a rule's job does. It has a task for each file, run or dataset, and skips those that the
store holds. A task's arguments name all that it reads, so their digest is its key."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scoresheet.pipeline.plan import Plan, size
from scoresheet.pipeline.store import Receipts, Store
from scoresheet.pipeline.workers import Workers

# Waking a worker takes as long as a small task does.
TASKS_AT_ONCE = 16


@dataclass(frozen=True)
class Job:
    stage: str
    plan: Plan
    store: Store
    workers: Workers
    batch: str | None
    given: Receipts  # What the jobs before it made.
    threads: int
    log: str

    def read_results(self) -> Receipts:
        files = sorted(self.plan.files(self.batch), key=lambda file: -size(file.path))
        return self._do("read", {file.name: self.plan.reading_task(file) for file in files})

    def score(self) -> Receipts:
        return self._each("score", self._runs(), self.plan.config.scoring)

    def error_cases(self) -> Receipts:
        return self._each("error_outputs", self._runs(), self.plan.config.missing)

    def score_files(self) -> Receipts:
        return self._each("score_outputs", self._records("score"))

    def plot(self) -> Receipts:
        return self._each("plot_outputs", self._records("score"), self.plan.config.figures)

    def compare(self) -> Receipts:
        config, found = self.plan.config, self.plan.found
        read = {file.name: self.given["read"][file.name] for file in found.files}
        made = self._do("clashes", {"": ({file: list(read[file].records) for file in read},)})
        refusals = {file: receipt.errors[0] for file, receipt in read.items() if receipt.errors}
        refusals |= made["clashes"][""].refusals

        scores = self._records("score")
        kept = [receipt.records for file, receipt in read.items() if file not in refusals]
        stored_runs = {name: (run, scores[name]) for runs in kept for name, run in runs.items()}
        made |= self._do("group", {"": (list(stored_runs), stored_runs, config)})
        (group := made["group"][""]).stored_runs = stored_runs
        settings = config.scoring, config.ranking
        tasks = {name: (d, group.runs_of(name), *settings) for name, d in group.records.items()}
        made |= self._do("compare", tasks)
        compared = [receipt.records["compare"] for receipt in made["compare"].values()]
        return made | self._do("summarise", {"": (compared, stored_runs, found, refusals, config)})

    def dataset_files(self) -> Receipts:
        group, compared = self.given["group"][""], self._records("compare")
        names = sorted(compared, key=lambda name: -len(group.parts[name]))
        tasks = {n: (compared[n], group.runs_of(n), self.plan.config.figures) for n in names}
        return self._do("dataset_outputs", tasks)

    def tables(self) -> Receipts:
        return self._each("table_outputs", self._records("summarise"))

    def report(self) -> Receipts:
        return self._each(
            "report_outputs", self._records("summarise"), self.given["group"][""].stored_runs
        )

    def _runs(self) -> dict[str, str]:
        return {name: run for e in self.given["read"].values() for name, run in e.records.items()}

    def _records(self, step: str) -> dict[str, str]:
        return {subject: receipt.records[step] for subject, receipt in self.given[step].items()}

    def _each(self, step: str, records: Mapping[str, str], *settings: Any) -> Receipts:
        return self._do(step, {name: (record, *settings) for name, record in records.items()})

    def _do(self, step: str, tasks: Mapping[str, tuple[Any, ...]]) -> Receipts:
        keys = {name: self.plan.task_key(self.stage, step, tasks[name]) for name in tasks}
        stored = () if self.stage in self.plan.forced else tasks
        done = {name: receipt for name in stored if (receipt := self.store.find(keys[name]))}
        due = [name for name in tasks if name not in done]

        def hand_over(names: list[str]) -> None:
            given = [(keys[name], tasks[name]) for name in names]
            answers = self.workers.call(self.stage, self.store, step, given)
            for name, made in zip(names, answers, strict=True):
                done[name] = made
                log.write(f"{step} {name}\n")

        shares = min(len(due), max(2 * self.threads, len(due) // TASKS_AT_ONCE))
        with (
            Path(self.log).open("a", encoding="utf-8") as log,
            ThreadPoolExecutor(self.threads) as pool,
        ):
            list(pool.map(hand_over, (due[first::shares] for first in range(shares))))
        return {step: {name: done[name] for name in tasks}}
