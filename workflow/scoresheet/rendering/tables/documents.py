"""The comparison and the ablation as Markdown documents."""

from collections.abc import Iterable, Iterator

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.summary import Summary
from scoresheet.findings import by_kind
from scoresheet.installation import versions
from scoresheet.rendering import methods
from scoresheet.rendering.tables import layouts
from scoresheet.rendering.tables.grid import Cell, Grid
from scoresheet.rendering.tables.markdown import escaped, render
from scoresheet.rendering.verdicts import mean_verdict, verdict
from scoresheet.wording import DASH, printable, series


def ranking(comparison: Comparison) -> list[Grid]:
    """The standings and, where those are of systems, the runs beneath them."""
    runs = [layouts.runs_grid(comparison)] if comparison.dataset.seeded else []
    return [layouts.standings_grid(comparison), *runs]


def dataset_document(comparison: Comparison) -> str:
    return _joined(_dataset(comparison, "#"))


def summary_document(summary: Summary) -> str:
    return _joined(_summary(summary))


def reference_document(grids: Iterable[Grid], summary: Summary) -> str:
    return _joined([f"# {escaped(f'Against {summary.config.ranking.reference}')}", *grids])


def _summary(summary: Summary) -> Iterator[str | Grid]:
    yield "# Comparison"
    yield from layouts.systems_grids(summary)
    for mean in summary.means:
        yield f"## {escaped(f'Mean over {series(mean.datasets)}')}"
        yield escaped(str(mean_verdict(mean)))
        yield layouts.mean_grid(mean, summary)
    for comparison in summary.comparisons:
        yield from _dataset(comparison, "##")
    if summary.findings:
        yield "## Findings"
    for group in by_kind(summary.findings):
        yield f"### {group[0].heading}"
        yield "\n".join(f"- {escaped(finding.text)}" for finding in group)
    yield "## Methods"
    yield escaped(methods.summary_methods(summary))
    yield f"    {printable(methods.signature(summary.comparisons))}"
    yield f"Versions: {', '.join(' '.join(entry) for entry in versions().items())}."
    sources = (card.source for each in summary.comparisons for card in each.cards.values())
    files = dict.fromkeys((each.file, each.sha256 or DASH) for each in sources if each.file)
    if files:
        yield Grid("", ["Input", "SHA-256"], [list(map(Cell, each)) for each in files])


def _dataset(comparison: Comparison, level: str) -> Iterator[str | Grid]:
    yield f"{level} {escaped(comparison.dataset.name)}"
    yield escaped(str(verdict(comparison)))
    yield from ranking(comparison)
    if len(comparison.runs) > 1:
        yield layouts.policies_grid(comparison)


def _joined(blocks: Iterable[str | Grid]) -> str:
    texts = (block if isinstance(block, str) else str(render(block)) for block in blocks)
    return "\n\n".join(text.rstrip("\n") for text in texts) + "\n"
