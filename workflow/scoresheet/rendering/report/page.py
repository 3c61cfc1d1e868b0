"""Renders the page, and keeps it within its size."""

from collections import defaultdict
from functools import cache
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from scoresheet import wording
from scoresheet.analysis.library import Library
from scoresheet.analysis.summary import Summary
from scoresheet.findings import by_kind
from scoresheet.installation import versions
from scoresheet.rendering import methods, verdicts
from scoresheet.rendering.report import facts, pairs, panels, plots, privacy
from scoresheet.rendering.report.excerpts import counts_size, excerpts, item_key
from scoresheet.rendering.report.grids import Tables
from scoresheet.rendering.report.links import Links, address, anchor
from scoresheet.rendering.report.pool import CELL_LENGTH, script_json
from scoresheet.rendering.report.sections import Section, sections
from scoresheet.rendering.tables import layouts
from scoresheet.stats import metrics
from scoresheet.stats.paired import difference_level

PAGE_BYTES = 14_000_000
BODY_SHARE = 0.8  # The rest is kept for the items.
EXCERPT_BYTES = 6_000_000
RUNS_SHOWN = 600

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "tables", "runs", "curves", "items", "print")
_SCRIPTS = ("view", "policy", "tables", "curves", "answers", "items", "errors", "versus")


def render_page(summary: Summary, library: Library) -> bytes:
    """A page that proves too large is made again, with fewer runs or fewer items."""
    room, budget = RUNS_SHOWN, EXCERPT_BYTES * summary.config.page.items
    while True:
        shown = sections(summary.comparisons, room, library, items=summary.config.page.items)
        body, runs = _body(summary, shown), sum(len(each.runs) for each in shown)
        taken = len(body) + counts_size(shown)
        if taken > BODY_SHARE * PAGE_BYTES and runs > 1:
            room = max(int(0.9 * runs * BODY_SHARE * PAGE_BYTES / taken), 1)
            continue
        budget = max(min(budget, int(0.9 * (PAGE_BYTES - taken))), 0)
        page = body + _end(shown, library, budget)
        if len(page) <= PAGE_BYTES or not budget:
            return page
        budget //= 2


def _end(shown: list[Section], library: Library, budget: int) -> bytes:
    found, strings = excerpts(shown, library, budget)
    return (
        b'<script type="application/json" id="excerpts">%b</script>\n'
        b'<script type="module">%b</script>\n</body>\n</html>\n'
    ) % (script_json({"excerpts": found, "strings": strings}), _static(_SCRIPTS, "js").encode())


def _body(summary: Summary, shown: list[Section]) -> bytes:
    config, links = summary.config, Links(shown)
    tables, findings = Tables(links), privacy.shown_findings(summary.findings, config)
    findings_of = defaultdict(list)
    for finding in findings:
        for run in finding.runs:
            findings_of[run].append(finding)
    overlays = {anchor("curves", s.name): each for s in shown if (each := plots.overlay(s))}
    shared = list(facts.shared_facts(summary, links.runs))
    by_datasets = groupby(summary.shared_pairs, lambda each: (each.dataset_a, each.dataset_b))
    compared = summary.comparisons
    cards = [card for comparison in compared for card in comparison.cards.values()]
    data = {
        "copies": tables.copies,  # Filled by the tables, which the page renders before this.
        "items": config.page.items,
        "level": wording.level(difference_level(config.scoring, config.ranking.alpha)),
        "cellLength": CELL_LENGTH,
        "datasets": [facts.dataset_facts(each, items=config.page.items) for each in shown],
        "shared": shared,
        "curves": {
            key: {"stops": each.stops, "counts": [line.counts for line in each.lines]}
            for key, each in overlays.items()
        },
    }
    page = _templates().get_template("page.html")
    return page.render(
        summary=summary,
        items=config.page.items,
        run_count=len(cards),
        sections=shown,
        links=links,
        tables=tables,
        overlays=overlays,
        overlapping=[(names, next(group).pair) for names, group in by_datasets],
        class_notes=list(dict.fromkeys(next(iter(c.cards.values())).class_note for c in compared)),
        treatments=list(dict.fromkeys(wording.policy(c.policy, c.task) for c in compared)),
        inputs=list({(c.source.file, c.source.sha256): None for c in cards if c.source.file}),
        rivals={run for pair in shared for run in pair[:2]},
        finding_groups=by_kind(findings),
        findings_of=findings_of,
        settings=privacy.shown_settings(config),
        style=Markup(_static(_STYLES, "css")),
        data=data,
    ).encode()


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants costs more than it saves in one rendering.
    )
    environment.filters["json"] = lambda data: Markup(script_json(data).decode())
    modules = layouts, methods, metrics, pairs, panels, verdicts, wording
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in modules}
    environment.globals |= {each.__name__: each for each in (address, anchor, item_key)}
    environment.globals |= {"versions": versions(), "cell_length": CELL_LENGTH}
    return environment


def _static(names: tuple[str, ...], suffix: str) -> str:
    return "\n".join((_HERE / "static" / f"{name}.{suffix}").read_text("utf-8") for name in names)
