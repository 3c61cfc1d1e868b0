"""The whole job from Python. It runs the workflow's stages in memory."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from scoresheet.analysis.comparison import with_all_folds
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.overlap import compare_shared, metric_on
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import find_runs, shared_with_reference
from scoresheet.api.score import Difference, check_metric, check_threshold, config_of
from scoresheet.core.config import Config
from scoresheet.core.model import Run
from scoresheet.core.refusal import Refusal
from scoresheet.pipeline import tasks
from scoresheet.pipeline.config_loader import make_config
from scoresheet.pipeline.publishing import Sources, publish_new
from scoresheet.pipeline.stages import ALL, STAGES, Job, Tasks, files_to_publish
from scoresheet.pipeline.store import MemoryStore, Receipt, Receipts
from scoresheet.reading.discovery import DiscoveredFiles, ResultFile, discover
from scoresheet.reading.runs import read_runs, table_runs
from scoresheet.rendering.outputs import REPORT
from scoresheet.rendering.tables import records, text
lazy from scoresheet.rendering.tables.html import notebook_view


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` found. Each DataFrame has the columns of the CSV file of its name."""

    summary: Summary
    _store: MemoryStore
    _receipts: Receipts
    _inputs: list[str]
    _refusals: list[Refusal]

    @property
    def comparison(self) -> DataFrame:
        return records.comparison(self.summary)

    @property
    def pairwise(self) -> DataFrame:
        return records.pairwise(self.summary)

    @property
    def systems(self) -> DataFrame:
        return records.systems(self.summary)

    @property
    def system_pairs(self) -> DataFrame:
        return records.system_pairs(self.summary)

    @property
    def reference(self) -> DataFrame:
        return records.reference(self.summary)

    @property
    def findings(self) -> DataFrame:
        return records.findings(self.summary)

    @property
    def cards(self) -> dict[str, Scorecard]:
        comparisons = self.summary.comparisons
        return {run: card for dataset in comparisons for run, card in dataset.cards.items()}

    @property
    def errors(self) -> list[str]:
        """What would make the workflow exit 1: refused files, and a failed gate."""
        return text.errors(self.summary)

    @property
    def loader(self) -> RunLoader:
        runs = self._receipts["group"][ALL].stored_runs
        return with_all_folds(tasks.loader_of(self._store, runs), self.summary.comparisons)

    def compare(self, a: str, b: str, metric: str | None = None) -> Difference:
        """Compares any two runs or systems on the items that they share.

        If they share several datasets, their means over those are compared.
        """
        by_dataset, config = self.summary.by_dataset, self.summary.config
        runs_a, runs_b = find_runs(a, by_dataset), find_runs(b, by_dataset)
        if not (runs_a and runs_b):
            raise Refusal(f"no system or run is named {b if runs_a else a!r}.")
        parts = shared_with_reference(runs_a, runs_b, by_dataset, self.loader)
        if not parts:
            raise Refusal(f"{a} and {b} are not known to share any item.")
        check_metric(metric)
        first, shared = by_dataset[next(iter(parts))], list(parts.values())
        defined = metric_on(shared, metric or first.metric)
        if metric not in (None, "accuracy", defined):
            raise Refusal(f"the items that {a} and {b} share are of one class. Compare {defined}.")
        pair = compare_shared(a, b, shared, metric or defined, config.scoring, config.ranking.alpha)
        return Difference.of(pair, first.kind)

    def write(self, folder: str | PathLike[str] | None = None) -> Path:
        """Writes everything that the workflow would, and gives the path of the report."""
        config = self.summary.config
        store = replace(self._store, reports=Path(folder or config.reports).expanduser())

        def make_files() -> Sources:
            stages = [name for name, stage in STAGES.items() if stage.writes_files]
            made = _run_stages(stages, store, config, DiscoveredFiles(), self._receipts)
            return store.sources(files_to_publish(made))

        for message in publish_new(store.reports, make_files, self._inputs):
            warnings.warn(message, stacklevel=2)
        return store.reports / REPORT

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [text.overview(self.summary), *self.errors]))

    def _repr_html_(self) -> str:
        return notebook_view(self.summary)


def evaluate(inputs: Any = None, **config: Any) -> Evaluation:
    """Scores and compares runs. Nothing is written until `write` is called.

    `inputs` is a path or several (files, folders, globs or path patterns), a DataFrame, or
    DataFrames by name. By default it is `results/*_results.csv`. Further keywords are config keys.
    Raises `Refusal` if no run can be scored, and otherwise warns of the `errors`.
    """
    if hasattr(inputs, "columns"):
        inputs = {"predictions": inputs}
    if isinstance(inputs, Mapping):
        keys = set(Config.__struct_fields__) - {"results", "gold", "encoding"}
        evaluation = _evaluate_tables(inputs, config_of(config, keys))
    elif inputs is None:
        evaluation = evaluate_files(make_config(config))
    elif paths := [inputs] if isinstance(inputs, str | PathLike) else list(inputs):
        keys = set(Config.__struct_fields__) - {"results"}
        evaluation = evaluate_files(config_of({**config, "inputs": paths}, keys))
    else:
        raise Refusal("the list of inputs is empty.")

    if not evaluation.summary.comparisons:
        refusals = evaluation._refusals
        raise refusals[0] if len(refusals) == 1 else Refusal("\n".join(evaluation.errors))
    check_threshold(evaluation.summary.config, [card.source for card in evaluation.cards.values()])
    for error in evaluation.errors:
        warnings.warn(error, stacklevel=2)
    return evaluation


def evaluate_files(config: Config) -> Evaluation:
    def read(file: ResultFile) -> list[Run]:
        return read_runs(file, config.reading(file.name))

    discovered = discover(config)
    inputs = [str(Path(path).absolute()) for file in discovered.files for path in file.paths]
    return _evaluate(discovered, read, inputs, config)


def _evaluate_tables(tables: Mapping[Any, Any], config: Config) -> Evaluation:
    named = {str(name): table for name, table in tables.items()}

    def read(file: ResultFile) -> list[Run]:
        reading = config.reading(file.name)
        try:
            return table_runs(file.name, named[file.name], reading)
        except Refusal as refusal:
            raise refusal.within(file.name) from None

    return _evaluate(DiscoveredFiles([ResultFile(name, name) for name in named]), read, [], config)


def _evaluate(
    discovered: DiscoveredFiles,
    read: Callable[[ResultFile], list[Run]],
    inputs: list[str],
    config: Config,
) -> Evaluation:
    """Reading is done here, as the input may be DataFrames. The later stages are the workflow's."""
    store, by_file, refusals = MemoryStore(Path(config.reports)), {}, []
    for file in discovered.files:
        try:
            by_file[file.name] = tasks.stored(store, read(file))
        except Refusal as refusal:
            by_file[file.name] = tasks.refused(refusal)
            refusals.append(refusal)
    stages = [name for name, stage in STAGES.items() if stage.needs and not stage.writes_files]
    receipts = _run_stages(stages, store, config, discovered, {"read": by_file})
    summary = store.load(receipts["summarise"][ALL].records[ALL], Summary)
    return Evaluation(summary, store, receipts, inputs, refusals)


def _run_stages(
    stages: Iterable[str],
    store: MemoryStore,
    config: Config,
    discovered: DiscoveredFiles,
    given: Receipts,
) -> Receipts:
    """Gives what was given, together with what these stages make."""

    def perform(function: str, of_stage: Tasks) -> dict[str, Receipt]:
        task = partial(tasks.perform, store, function)
        return {name: task(arguments) for name, arguments in of_stage.items()}

    for stage in stages:
        given = given | STAGES[stage].work(Job(config, discovered, given, perform))
    return given
