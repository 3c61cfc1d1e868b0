"""Brings all the datasets together, into what the top-level tables and the report show."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from scoresheet.analysis import overlap
from scoresheet.analysis.comparison import Comparison, with_all_folds
from scoresheet.analysis.gate import check_gate
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.overlap import SharedPair
from scoresheet.analysis.paper import PaperTable, paper_tables
from scoresheet.analysis.systems import (
    Ablation,
    Mean,
    System,
    collect_systems,
    compare_with_reference,
    find_runs,
    rank_by_means,
)
from scoresheet.core.config import Config, FileSettings, matches, non_default_keys
from scoresheet.core.findings import Finding, by_category
from scoresheet.core.model import Source
from scoresheet.reading.discovery import DiscoveredFiles


@dataclass(frozen=True)
class Summary:
    config: Config
    comparisons: list[Comparison]  # Those with the most runs come first.
    systems: list[System]
    means: list[Mean]
    shared_pairs: list[SharedPair]
    ablations: list[Ablation]  # Against `ranking.reference`. Slices come last.
    tables: list[PaperTable]
    findings: list[Finding]  # The most serious come first.

    @property
    def by_dataset(self) -> dict[str, Comparison]:
        return {comparison.name: comparison for comparison in self.comparisons}

    @property
    def inputs(self) -> list[tuple[str, str | None]]:
        """The name and the SHA-256 of each file that was scored."""
        sources = (card.source for c in self.comparisons for card in c.cards.values())
        return list({(source.file, source.sha256): None for source in sources if source.file})


def summarise(
    comparisons: Sequence[Comparison],
    loader: RunLoader,
    discovered: DiscoveredFiles,
    refusals: Mapping[str, str],
    config: Config,
) -> Summary:
    """`refusals` says why each file that could not be read was refused."""
    loader = with_all_folds(loader, comparisons)
    comparisons = sorted(comparisons, key=lambda comparison: -len(comparison.cards))
    by_dataset = {comparison.name: comparison for comparison in comparisons}
    tables, table_problems = paper_tables(config, comparisons, loader)

    # Items that are known only by their position cannot be recognised in another dataset.
    identified = [c for c in comparisons if c.dataset.identity != "position"]
    datasets = [comparison.dataset for comparison in identified]
    fullest_runs = [overlap.fullest_run(comparison, loader) for comparison in identified]
    overlaps, unlisted = overlap.find_overlaps(datasets, fullest_runs)

    findings = [
        *_file_findings(discovered, refusals, config),
        *check_gate(config.gate, comparisons, loader),
        *(finding for comparison in comparisons for finding in comparison.findings),
        *table_problems,
        *_unused_config(config, by_dataset, discovered),
        *overlap.describe_overlaps(overlaps, unlisted, by_dataset),
        *overlap.conflicting_labels(datasets, fullest_runs),
    ]
    systems, ablations = collect_systems(by_dataset), []
    if reference := config.ranking.reference:
        ablations = compare_with_reference(reference, systems, by_dataset, loader, config)
    return Summary(
        config=config,
        comparisons=comparisons,
        systems=systems,
        means=list(rank_by_means(systems, by_dataset, loader)),
        shared_pairs=list(overlap.shared_pairs(overlaps, by_dataset, loader)),
        ablations=ablations,
        tables=tables,
        findings=[finding for group in by_category(findings) for finding in group],
    )


def unused_threshold(config: Config, sources: Iterable[Source]) -> str | None:
    """The message to give if config has a threshold, and none of these runs used one."""
    configured = any(settings.threshold is not None for settings in (config, *config.overrides))
    if not configured or any(source.threshold is not None for source in sources):
        return None
    return (
        "threshold has no effect here: it applies where a run has scores for a positive class, and "
        "no predictions of its own. Leave it out, or give the scores alone. To set a file's "
        "predictions aside, make columns.result null."
    )


def _file_findings(
    discovered: DiscoveredFiles, refusals: Mapping[str, str], config: Config
) -> Iterator[Finding]:
    if not discovered.files and not discovered.refused:
        text = f"No file in the folder {config.results!r} matches *_results.csv."
        if config.inputs:
            text = "No result file is among the inputs."
        yield Finding("no_files", "", text)
    for name, text in refusals.items():
        yield Finding("refused", name, text)
    for file, cause in discovered.refused.items():
        yield Finding("refused", file, f"{file}: {cause}")
    for file, reason in discovered.skipped.items():
        yield Finding("skipped", file, f"{file} was not scored: {reason}.")
    for text in discovered.unused:
        yield Finding("unused_config", text.partition(":")[0], text)


def _unused_config(
    config: Config, comparisons: Mapping[str, Comparison], discovered: DiscoveredFiles
) -> Iterator[Finding]:
    """Finds config that matches nothing, which is usually a spelling mistake."""

    def unused(subject: str, text: str) -> Finding:
        return Finding("unused_config", subject, text)

    datasets = [comparison.dataset for comparison in comparisons.values()]
    runs_as_read = {run for dataset in datasets for run in dataset.parts}
    runs = runs_as_read.union(*(dataset.runs for dataset in datasets))
    files = {file.name for file in discovered.files}

    sliced = {breakdown.column for c in comparisons.values() for breakdown in c.breakdowns}
    for column in config.slices:
        if column not in sliced:
            yield unused(column, f"slices: no file has a column {column!r}.")
    original_names = {dataset.original_name for dataset in datasets}
    for name in sorted(config.datasets.rename.keys() - runs - original_names):
        yield unused(name, f"datasets.rename: no dataset or run is named {name!r}.")
    sources = [card.source for c in comparisons.values() for card in c.cards.values()]
    if sources and (problem := unused_threshold(config, sources)):
        yield unused("threshold", problem)
    for override in config.overrides:
        pattern = override.runs
        changes_reading = bool(non_default_keys(override, FileSettings()))
        if not any(matches(pattern, name) for name in runs | files):
            yield unused(pattern, f"overrides: no run matches {pattern!r}.")
        elif changes_reading and not any(matches(pattern, name) for name in files):
            text = f"overrides: {pattern!r} matches no file, and how to read is set file by file."
            yield unused(pattern, text)
    # If a file has several runs, the reader drops the excluded ones, and they are not known here.
    if files == runs_as_read:
        for pattern in config.exclude:
            if not any(matches(pattern, name) for name in discovered.excluded):
                yield unused(pattern, f"exclude: no run matches {pattern!r}.")
    if (name := config.ranking.reference or "") and not find_runs(name, comparisons):
        text = f"ranking.reference: no system or run is named {name!r}. systems.csv lists them."
        yield unused(name, text)
