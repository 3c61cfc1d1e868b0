"""The whole job from Python, in memory."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

lazy from pandas import DataFrame

from scoresheet import stages
from scoresheet.analysis.library import Library
from scoresheet.analysis.reference import find_runs, shared_with
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.shared import contrast, metric_on
from scoresheet.analysis.summary import Summary
from scoresheet.api import check_threshold, config_of
from scoresheet.config import make_config
from scoresheet.difference import Difference
from scoresheet.model import Run
from scoresheet.publishing import publish_new
from scoresheet.reading.discovery import Found, ResultFile, discover
from scoresheet.reading.runs import table_runs
from scoresheet.refusal import Refusal
from scoresheet.rendering.tables import records, terminal
from scoresheet.settings import Config
lazy from scoresheet.rendering.notebook import notebook_view


@dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` found. Each DataFrame has the columns of the CSV file of its name."""

    summary: Summary
    library: Library
    _inputs: list[str]
    _refusals: list[Refusal]

    @property
    def comparison(self) -> DataFrame:
        return records.comparison_table(self.summary.comparisons).to_pandas()

    @property
    def pairwise(self) -> DataFrame:
        return records.pairwise_table(self.summary.comparisons).to_pandas()

    @property
    def systems(self) -> DataFrame:
        return records.systems_table(self.summary).to_pandas()

    @property
    def system_pairs(self) -> DataFrame:
        return records.system_pairs_table(self.summary).to_pandas()

    @property
    def reference(self) -> DataFrame:
        return records.reference_table(self.summary).to_pandas()

    @property
    def findings(self) -> DataFrame:
        return records.findings_table(self.summary).to_pandas()

    @property
    def cards(self) -> dict[str, Scorecard]:
        return {run: card for each in self.summary.comparisons for run, card in each.cards.items()}

    @property
    def errors(self) -> list[str]:
        """What would make the workflow exit 1: refused files, and a failed gate."""
        return terminal.errors(self.summary)

    def compare(self, a: str, b: str, metric: str | None = None) -> Difference:
        """Any two runs or systems on the items that they share, by their mean over datasets."""
        summary, config = self.summary, self.summary.config
        named = {each.dataset.name: each for each in summary.comparisons}
        ours, theirs = (find_runs(name, summary.comparisons) for name in (a, b))
        if not (ours and theirs):
            raise Refusal(f"no system or run is named {b if ours else a!r}.")
        library = stages.with_folds(self.library, summary.comparisons)
        parts = shared_with(ours, theirs, named, library)
        if not parts:
            raise Refusal(f"{a} and {b} are not known to share any item.")
        make_config({"ranking": {"metric": metric}})  # It refuses an unknown metric.
        first, shared = named[next(iter(parts))], list(parts.values())
        defined = metric_on(shared, metric or first.metric)
        if metric not in (None, "accuracy", defined):
            raise Refusal(f"the items that {a} and {b} share are of one class. Compare {defined}.")
        metric = metric or defined
        found = contrast(a, b, shared, metric, config.scoring, config.ranking.alpha)
        return Difference.of(found, first.task)

    def write(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write all that the workflow would, and give the path of the report."""
        reports = Path(folder or self.summary.config.reports).expanduser()
        for said in publish_new(reports, partial(stages.write, self._outputs()), self._inputs):
            warnings.warn(said, stacklevel=2)
        return reports / "report.html"

    def _outputs(self) -> Iterator[stages.Output]:
        summary, library, config = self.summary, self.library, self.summary.config
        for comparison in summary.comparisons:
            for run in comparison.dataset.parts:
                yield from stages.score_outputs(library.scores(run))
                yield from stages.error_outputs(library.run(run), config.missing)
                yield from stages.plot_outputs(library.scores(run), config.figures)
            yield from stages.dataset_outputs(comparison, library, config.figures)
        yield from stages.table_outputs(summary)
        yield from stages.report_outputs(summary, library)

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [terminal.overview(self.summary), *self.errors]))

    def _repr_html_(self) -> str:
        return notebook_view(self.summary)


def evaluate(inputs: Any = None, **config: Any) -> Evaluation:
    """Score and compare runs. Nothing is written until `write` is called.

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
    found = discover(config)
    inputs = [str(Path(path).absolute()) for file in found.files for path in file.paths]
    return _evaluate(found, lambda f: stages.read(f, config.reading(f.name)), inputs, config)


def _evaluate_tables(tables: Mapping[Any, Any], config: Config) -> Evaluation:
    named = {str(name): table for name, table in tables.items()}

    def read(file: ResultFile) -> list[Run]:
        reading = config.reading(file.name)
        try:
            return table_runs(file.name, named[file.name], reading)
        except Refusal as refusal:
            raise refusal.within(file.name) from None

    return _evaluate(Found([ResultFile(name, name) for name in named]), read, [], config)


def _evaluate(
    found: Found, read: Callable[[ResultFile], list[Run]], inputs: list[str], config: Config
) -> Evaluation:
    by_file, refusals = {}, {}
    for file in found.files:
        try:
            by_file[file.name] = read(file)
        except Refusal as refusal:
            refusals[file.name] = refusal
    refused = {name: str(refusal) for name, refusal in refusals.items()}
    refused |= stages.clashes({name: [run.name for run in runs] for name, runs in by_file.items()})

    runs = {run.name: run for name, each in by_file.items() if name not in refused for run in each}
    scores = {name: stages.score(run, config.scoring) for name, run in runs.items()}
    library = Library(runs.__getitem__, scores.__getitem__)
    datasets = stages.group(list(runs), library, config)
    comparisons = [
        stages.compare(each, library, config.scoring, config.ranking) for each in datasets
    ]
    summary = stages.summarise(comparisons, library, found, refused, config)
    return Evaluation(summary, library, inputs, list(refusals.values()))
