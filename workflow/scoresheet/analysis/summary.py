"""All that is said of the runs together: what the top-level tables and the report show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from scoresheet.analysis import overlap
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.gate import check_gate
from scoresheet.analysis.library import Library
from scoresheet.analysis.paper import PaperTable, paper_tables
from scoresheet.analysis.reference import Ablation, ablate, find_runs
from scoresheet.analysis.scores import unused_threshold
from scoresheet.analysis.shared import SharedPair, shared_pairs
from scoresheet.analysis.systems import Mean, System, gather_systems, means
from scoresheet.findings import Finding, by_kind
from scoresheet.reading.discovery import Found
from scoresheet.settings import Config, FileSettings, matches, stated


@dataclass(frozen=True)
class Summary:
    config: Config
    comparisons: list[Comparison]  # Those with the most runs come first.
    systems: list[System]
    means: list[Mean]
    shared_pairs: list[SharedPair]
    ablations: list[Ablation]  # Against `ranking.reference`. Those on all the items come first.
    tables: list[PaperTable]
    findings: list[Finding]  # The most serious come first.


def summarise(
    comparisons: Sequence[Comparison],
    library: Library,
    found: Found,
    refusals: Mapping[str, str],
    config: Config,
) -> Summary:
    """`refusals` has the cause for each file that could not be read, by its name."""
    ordered = sorted(comparisons, key=lambda comparison: -len(comparison.cards))
    findings = [
        *_file_findings(found, refusals, config),
        *check_gate(config.gate, ordered, library),
    ]
    findings += [finding for comparison in ordered for finding in comparison.findings]
    tables, faults = paper_tables(config, ordered, library)
    findings += faults
    findings += _unused_config(config, ordered, found)

    identified = [each for each in ordered if each.dataset.identity != "position"]
    datasets = [each.dataset for each in identified]
    wholes = [overlap.whole_run(each, library) for each in identified]
    overlaps, more = overlap.find_overlaps(datasets, wholes) if wholes[1:] else ([], 0)
    findings += overlap.describe_overlaps(overlaps, more, identified)
    findings += overlap.conflicting_labels(datasets, wholes)

    systems, reference = gather_systems(ordered), config.ranking.reference
    named = {each.dataset.name: each for each in ordered}
    return Summary(
        config=config,
        comparisons=ordered,
        systems=systems,
        means=list(means(systems, ordered, library)),
        shared_pairs=list(shared_pairs(overlaps, named, library)),
        ablations=ablate(reference, ordered, library, config) if reference else [],
        tables=tables,
        findings=[finding for group in by_kind(findings) for finding in group],
    )


def _file_findings(found: Found, refusals: Mapping[str, str], config: Config) -> Iterator[Finding]:
    if not found.files and not found.refused:
        text = f"No file in the folder {config.results!r} matches *_results.csv."
        yield Finding(
            "no_files", "", "No result file is among the inputs." if config.inputs else text
        )
    for name, text in refusals.items():
        yield Finding("refused", name, text)
    for file, cause in found.refused.items():
        yield Finding("refused", file, f"{file}: {cause}")
    for file, reason in found.skipped.items():
        yield Finding("skipped", file, f"{file} was not scored: {reason}.")
    for text in found.unused:
        yield Finding("unused_config", text.partition(":")[0], text)


def _unused_config(
    config: Config, comparisons: Sequence[Comparison], found: Found
) -> Iterator[Finding]:
    datasets = [each.dataset for each in comparisons]
    runs = {run for each in datasets for run in (*each.runs, *each.parts)}
    sliced = {breakdown.column for each in comparisons for breakdown in each.breakdowns}
    for column in config.slices:
        if column not in sliced:
            yield Finding("unused_config", column, f"slices: no file has a column {column!r}.")
    for name in sorted(config.datasets.rename.keys() - runs - {d.given_name for d in datasets}):
        text = f"datasets.rename: no dataset or run is named {name!r}."
        yield Finding("unused_config", name, text)
    sources = [card.source for each in comparisons for card in each.cards.values()]
    if sources and (problem := unused_threshold(config, sources)):
        yield Finding("unused_config", "threshold", problem)
    files = {file.name for file in found.files}
    for override in config.overrides:
        pattern = override.runs
        if not any(matches(pattern, run) for run in runs | files):
            yield Finding("unused_config", pattern, f"overrides: no run matches {pattern!r}.")
        elif stated(override, FileSettings()) and not any(matches(pattern, f) for f in files):
            text = f"overrides: {pattern!r} matches no file, and how to read is set file by file."
            yield Finding("unused_config", pattern, text)
    # Of a file with several runs, those that were left out are not known here.
    if files == {run for each in datasets for run in each.parts}:
        for pattern in config.exclude:
            if not any(matches(pattern, name) for name in found.excluded):
                yield Finding("unused_config", pattern, f"exclude: no run matches {pattern!r}.")
    if (wanted := config.ranking.reference) and not find_runs(wanted, comparisons):
        text = f"ranking.reference: no system or run is named {wanted!r}. systems.csv lists them."
        yield Finding("unused_config", wanted, text)
