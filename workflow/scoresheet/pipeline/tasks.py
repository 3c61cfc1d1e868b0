"""What one task does: it loads records from the store, calls the package, and stores the result.

A task's arguments name everything that it reads, so a digest of them says whether it is cached.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from scoresheet.analysis import summary as summarising
from scoresheet.analysis.comparison import Comparison, compare_dataset
from scoresheet.analysis.grouping import Dataset, group_runs
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.scoring import RunResult, score_run
from scoresheet.analysis.summary import Summary
from scoresheet.core.config import Config, Policy, Ranking, Reading, Scoring
from scoresheet.core.model import Run
from scoresheet.core.refusal import Refusal, TemporaryRefusal
from scoresheet.pipeline.stages import ALL
from scoresheet.pipeline.store import Digest, Receipt, Store, StoredRuns, fingerprint
from scoresheet.reading.discovery import DiscoveredFiles, ResultFile
from scoresheet.reading.runs import read_runs
from scoresheet.rendering import outputs
from scoresheet.rendering.tables import text

_MUCH_MEMORY = 100_000_000


def perform(store: Store, function: str, arguments: Sequence[Any]) -> Receipt:
    task: Callable[..., Receipt] = globals()[function]
    return task(store, *arguments)


def perform_and_cache(
    store: Store, function: str, tasks: Sequence[tuple[str, Sequence[Any]]]
) -> list[Receipt]:
    """Takes each task's key and arguments."""
    # Arrow keeps the memory that a large file needed, which helps only in reading the next one.
    if function != "read" and (memory := pa.default_memory_pool()).max_memory() > _MUCH_MEMORY:
        memory.release_unused()
    receipts = []
    for key, arguments in tasks:
        receipts.append(receipt := perform(store, function, arguments))
        if receipt.cacheable:
            receipt.key = key
            store.save(receipt, store.path(key))
    return receipts


def read(store: Store, file: ResultFile, reading: Reading, expected: Mapping[str, str]) -> Receipt:
    """`expected` has the fingerprints that the task's key was made from."""
    outcome: list[Run] | Refusal
    try:
        outcome = read_runs(file, reading)
    except Refusal as refusal:
        outcome = refusal
    for path in expected:
        if fingerprint(path) != expected[path]:
            return refused(TemporaryRefusal.still_being_written().within(Path(path).name))
    return refused(outcome) if isinstance(outcome, Refusal) else stored(store, outcome)


def stored(store: Store, records: Iterable[Run | Dataset | Comparison]) -> Receipt:
    return Receipt(records={record.name: store.put_record(record) for record in records})


def refused(refusal: Refusal) -> Receipt:
    """A refusal is a result like any other, so the other files go on and the report names it."""
    return Receipt(errors=[str(refusal)], cacheable=not isinstance(refusal, TemporaryRefusal))


def score(store: Store, record: Digest, scoring: Scoring) -> Receipt:
    run = store.load(record, Run)
    return Receipt(records={run.name: store.put_record(score_run(run, scoring))})


def group(store: Store, runs: StoredRuns, config: Config) -> Receipt:
    datasets = group_runs(list(runs), loader_of(store, runs), config)
    receipt = stored(store, datasets)
    receipt.stored_runs = runs
    receipt.dataset_runs = {dataset.name: list(dataset.parts) for dataset in datasets}
    return receipt


def compare(
    store: Store, record: Digest, runs: StoredRuns, scoring: Scoring, ranking: Ranking
) -> Receipt:
    dataset = store.load(record, Dataset)
    return stored(store, [compare_dataset(dataset, loader_of(store, runs), scoring, ranking)])


def summarise(
    store: Store,
    records: Sequence[Digest],
    runs: StoredRuns,
    discovered: DiscoveredFiles,
    refusals: Mapping[str, str],
    config: Config,
) -> Receipt:
    comparisons = [store.load(record, Comparison) for record in records]
    loader = loader_of(store, runs)
    summary = summarising.summarise(comparisons, loader, discovered, refusals, config)
    return Receipt(
        records={ALL: store.put_record(summary)},
        overview=text.overview(summary),
        errors=text.errors(summary),
    )


def score_outputs(store: Store, record: Digest) -> Receipt:
    return _written(store, outputs.score_outputs(store.load(record, RunResult)))


def error_outputs(store: Store, record: Digest, missing: Policy | None) -> Receipt:
    return _written(store, outputs.error_outputs(store.load(record, Run), missing))


def plot_outputs(store: Store, record: Digest, formats: Sequence[str]) -> Receipt:
    return _written(store, outputs.plot_outputs(store.load(record, RunResult), formats))


def dataset_outputs(
    store: Store, record: Digest, runs: StoredRuns, formats: Sequence[str]
) -> Receipt:
    comparison = store.load(record, Comparison)
    return _written(store, outputs.dataset_outputs(comparison, loader_of(store, runs), formats))


def table_outputs(store: Store, record: Digest) -> Receipt:
    return _written(store, outputs.table_outputs(store.load(record, Summary)))


def report_outputs(store: Store, record: Digest, runs: StoredRuns) -> Receipt:
    summary = store.load(record, Summary)
    return _written(store, outputs.report_outputs(summary, loader_of(store, runs)))


def loader_of(store: Store, runs: StoredRuns) -> RunLoader:
    return RunLoader(
        run=lambda name: store.load(runs[name][0], Run),
        result=lambda name: store.load(runs[name][1], RunResult),
    )


def _written(store: Store, files: Iterable[outputs.Output]) -> Receipt:
    digests = {path: store.put(partial(outputs.write, content)) for path, content in files}
    return Receipt(files=digests)
