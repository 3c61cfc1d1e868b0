"""Renders report.html, a single file that works offline.

Its script only filters, sorts and counts. Every score, interval and test is computed in Python.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import asdict
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.ranking import Pair
from scoresheet.analysis.summary import Summary
from scoresheet.core import wording
from scoresheet.core.config import Policy
from scoresheet.core.findings import by_category
from scoresheet.core.installation import versions
from scoresheet.core.kind import Kind
from scoresheet.core.model import MISSING
from scoresheet.kinds import metric_of
from scoresheet.rendering import sentences
from scoresheet.rendering.report import elements, privacy
from scoresheet.rendering.report.excerpts import (
    CELL_LENGTH,
    counts_size,
    error_names,
    item_key,
    make_excerpts,
    script_json,
)
from scoresheet.rendering.report.sections import Links, Section, address, anchor, choose_sections
from scoresheet.rendering.tables import layouts
from scoresheet.rendering.tables.paper import paper_grid
from scoresheet.stats.paired import difference_level

PAGE_BYTES = 14_000_000
BODY_SHARE = 0.8  # The rest of the page is kept for the items.
EXCERPT_BYTES = 6_000_000
RUNS_SHOWN = 600

_HERE = Path(__file__).parent
_STYLES = ("base", "overview", "tables", "runs", "curves", "items", "print")
_SCRIPTS = ("view", "policy", "tables", "curves", "answers", "items", "errors", "versus")


def render_page(summary: Summary, loader: RunLoader) -> bytes:
    """If the page turns out too large, it is made again with fewer runs or fewer items."""
    with_items = summary.config.page.items
    most_runs, budget = RUNS_SHOWN, EXCERPT_BYTES if with_items else 0
    while True:
        shown = choose_sections(summary.comparisons, most_runs, loader, items=with_items)
        body, runs = _body(summary, shown), sum(len(section.runs) for section in shown)
        size = len(body) + counts_size(shown)
        if size > BODY_SHARE * PAGE_BYTES and runs > 1:
            most_runs = max(int(0.9 * runs * BODY_SHARE * PAGE_BYTES / size), 1)
            continue
        budget = max(min(budget, int(0.9 * (PAGE_BYTES - size))), 0)
        page = body + _items_and_script(shown, loader, budget)
        if len(page) <= PAGE_BYTES or not budget:
            return page
        budget //= 2


def _items_and_script(shown: list[Section], loader: RunLoader, budget: int) -> bytes:
    of_datasets, strings = make_excerpts(shown, loader, budget)
    items = script_json({"excerpts": of_datasets, "strings": strings})
    return (
        b'<script type="application/json" id="excerpts">%b</script>\n'
        b'<script type="module">%b</script>\n</body>\n</html>\n'
    ) % (items, _static(_SCRIPTS, "js").encode())


def _body(summary: Summary, shown: list[Section]) -> bytes:
    config, comparisons, links = summary.config, summary.comparisons, Links(shown)
    tables, findings = elements.Tables(links), privacy.shown_findings(summary.findings, config)
    findings_of = defaultdict(list)
    for finding in findings:
        for run in finding.runs:
            findings_of[run].append(finding)
    overlays = {
        anchor("curves", section.name): overlay
        for section in shown
        if (overlay := elements.overlay(section))
    }
    shared = list(_shared_pairs_data(summary, links.runs))
    by_datasets = groupby(summary.shared_pairs, lambda pair: (pair.dataset_a, pair.dataset_b))
    data = {
        "copies": tables.copies,  # The tables fill this in. The template renders them first.
        "items": config.page.items,
        "level": wording.level(difference_level(config.scoring, config.ranking.alpha)),
        "cellLength": CELL_LENGTH,
        "datasets": [_dataset_data(section, items=config.page.items) for section in shown],
        "shared": shared,
        "curves": {
            key: {"stops": overlay.stops, "counts": [line.counts for line in overlay.lines]}
            for key, overlay in overlays.items()
        },
    }
    page = _templates().get_template("page.html")
    return page.render(
        summary=summary,
        items=config.page.items,
        run_count=sum(len(comparison.cards) for comparison in comparisons),
        sections=shown,
        links=links,
        tables=tables,
        overlays=overlays,
        overlapping=[next(pairs) for _, pairs in by_datasets],
        kind_notes=list(dict.fromkeys(comparison.kind_note for comparison in comparisons)),
        policy_notes=list(dict.fromkeys(comparison.policy_note for comparison in comparisons)),
        rivals={run for pair in shared for run in pair[:2]},
        finding_groups=by_category(findings),
        findings_of=findings_of,
        settings=privacy.shown_settings(config),
        style=Markup(_static(_STYLES, "css")),
        data=data,
    ).encode()


def _dataset_data(section: Section, *, items: bool) -> dict[str, Any]:
    """What the script needs to know about a dataset, apart from its items."""
    comparison, kind = section.comparison, section.comparison.kind
    index_of = {run: index for index, run in enumerate(section.runs)}
    system_of, ranked = comparison.dataset.system_of, {entry.name for entry in section.entries}

    def run_data(run: str) -> dict[str, Any]:
        metrics = [metric_of(kind, name) for name in comparison.cards[run].estimates]
        return {
            "name": run,
            "system": system_of[run],
            "has_answers": not all(metric.of_scores for metric in metrics),
            "has_scores": any(metric.of_scores for metric in metrics),
            "probabilistic": any(metric.needs_probabilities for metric in metrics),
            "scores": {
                policy: comparison.score(run, policy).value for policy in comparison.policies
            },
        }

    names = [wording.shortened(name, elements.NAME_LENGTH) for name in kind.answer_names]
    return {
        "name": section.name,
        "classes": names if items else [],
        "labelled": bool(kind.classes),
        "error_names": error_names(kind),
        "phrases": asdict(kind.item_phrases),
        "identified": comparison.dataset.identity != "position",
        "metric": comparison.metric_word,
        "policy": comparison.policy,
        "policies": {policy: kind.describe_policy(policy) for policy in comparison.policies},
        "right_if_missing": {policy: _right_if_missing(kind, policy) for policy in kind.policies},
        "runs_left_out": len(comparison.cards) - len(index_of),
        "runs": list(map(run_data, section.runs)),
        "pairs": {
            policy: [
                (index_of[pair.a], index_of[pair.b], _pair_text(pair))
                for pair in board.pairs
                if pair.a in index_of and pair.b in index_of
            ]
            for policy, board in comparison.run_boards.items()
        },
        "system_pairs": {
            policy: [
                (pair.a, pair.b, _pair_text(pair))
                for pair in board.pairs
                if pair.a in ranked and pair.b in ranked
            ]
            for policy, board in comparison.system_boards.items()
        },
    }


def _right_if_missing(kind: Kind, policy: Policy) -> list[int] | None:
    """The true classes for which a missing answer counts as right. None if it is left out."""
    stand_ins = kind.stand_ins(policy).tolist()
    if MISSING in stand_ins:
        return None
    return [truth for truth, answer in enumerate(stand_ins) if answer == truth]


def _shared_pairs_data(summary: Summary, shown: Container[str]) -> Iterator[list[object]]:
    """The tests between runs of different datasets."""
    comparisons = summary.by_dataset
    for shared in summary.shared_pairs:
        pair, kind = shared.pair, comparisons[shared.dataset_a].kind
        if pair.a in shown and pair.b in shown:
            yield [
                *(pair.a, pair.b, _pair_text(pair), metric_of(kind, pair.metric).word),
                *(pair.only_a_right, pair.only_b_right),
                *(shared.policy, kind.describe_policy(shared.policy)),
            ]


def _pair_text(pair: Pair) -> str:
    """The numbers are formatted here, so that the script cannot round them differently."""
    difference, number = pair.difference, wording.number
    bounds = (
        "|" if difference.low is None else f"{number(difference.low)}|{number(difference.high)}"
    )
    test = f"{_p_text(pair.p)}|{_p_text(pair.p_holm)}|{pair.outcome}"
    return f"{pair.items}|{number(difference.value)}|{bounds}|{test}{'|by item' * pair.by_item}"


@lru_cache(4096)
def _p_text(p: float | None) -> str:
    return "" if p is None else wording.p_value(p).removeprefix("p ")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # A template is rendered once, so optimizing costs more than it saves.
    )
    environment.filters["json"] = lambda data: Markup(script_json(data).decode())
    environment.globals.update(
        elements=elements,
        layouts=layouts,
        sentences=sentences,
        wording=wording,
        address=address,
        anchor=anchor,
        item_key=item_key,
        paper_grid=paper_grid,
        versions=versions(),
        cell_length=CELL_LENGTH,
    )
    return environment


def _static(names: tuple[str, ...], suffix: str) -> str:
    return "\n".join((_HERE / "static" / f"{name}.{suffix}").read_text("utf-8") for name in names)
