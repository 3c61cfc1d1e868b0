"""Chooses the datasets and runs that fit in the page, and makes the links to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import quote

import numpy as np
from markupsafe import Markup, escape
from xxhash import xxh32_hexdigest

from scoresheet.analysis.comparison import VALUES_SHOWN, Comparison, HardItem
from scoresheet.analysis.loader import RunLoader
from scoresheet.analysis.ranking import Entry
from scoresheet.core import wording
from scoresheet.core.config import Policy
from scoresheet.core.model import Run

HARDEST_SHOWN = 5
# The cells that all the runs in the page may have together.
_HEATMAP_CELLS, _CLASS_CELLS = 6_000, 60_000


@dataclass(frozen=True)
class Section:
    """What the page shows of one dataset."""

    comparison: Comparison
    entries: list[Entry]  # The top of the leaderboard, under the configured policy.
    runs: list[str]  # The runs of those entries.
    heatmap_columns: int
    class_cells: int  # The most cells for each run's confusion matrix or table of classes.
    hardest: list[tuple[HardItem, str]]  # Each with its text.

    @property
    def name(self) -> str:
        return self.comparison.name

    @property
    def other_policies(self) -> list[Policy]:
        """The policies that the reader can switch to."""
        return [policy for policy in self.comparison.policies if policy != self.comparison.policy]


def choose_sections(
    comparisons: Sequence[Comparison], most_runs: int, loader: RunLoader, *, items: bool
) -> list[Section]:
    """Shares `most_runs` evenly among the datasets, and takes the best runs of each."""
    shown = comparisons[: (most_runs + 3) // 4]
    sizes = [len(comparison.cards) for comparison in shown]
    per_dataset = min(max(sizes, default=0), most_runs)
    while per_dataset > 1 and sum(min(size, per_dataset) for size in sizes) > most_runs:
        per_dataset -= 1
    runs = sum(min(size, per_dataset) for size in sizes)
    heatmap_rows = sum(min(len(c.cards), per_dataset) * (len(c.breakdowns) + 1) for c in shown)
    heatmap_columns = min(max(4, _HEATMAP_CELLS // max(heatmap_rows, 1)), VALUES_SHOWN)
    hardest = HARDEST_SHOWN if items else 0
    return [
        Section(
            comparison,
            *_best(comparison, per_dataset),
            heatmap_columns,
            _CLASS_CELLS // runs,
            [(item, _item_text(item, loader)) for item in comparison.hardest[:hardest]],
        )
        for comparison in shown
    ]


def _best(comparison: Comparison, most_runs: int) -> tuple[list[Entry], list[str]]:
    entries: list[Entry] = []
    runs: list[str] = []
    for entry in comparison.board().entries:
        if len(runs) < most_runs:
            entries.append(entry)
            runs += entry.runs
    return entries, runs[:most_runs]


def id_column(run: Run, names: list[str]) -> int | None:
    name = run.source.columns.get("id")
    return names.index(name) if isinstance(name, str) and name in names else None


def _item_text(item: HardItem, loader: RunLoader) -> str:
    """An item without a text is named by its id, or else by its row."""
    run, position = loader.run(item.run), np.array([item.position])
    (text,), names = run.source_rows.texts(position), run.source_rows.table.column_names
    if not text and (column := id_column(run, names)) is not None:
        text = f"{names[column]} {run.source_rows.take(position).column(column)[0]}"
    return wording.shortened(text, 400) or f"Row {run.items.rows[item.position]} of {item.run}"


def anchor(prefix: str, name: str) -> str:
    """An element's id. It stays the same when other runs are added or removed."""
    return f"{prefix}-{xxh32_hexdigest(name.encode())}"


def address(section: str, **view: str) -> Markup:
    """A link to a view that the script shows. It is escaped for use in an attribute."""
    return Markup(f"#{section}?" + "&amp;".join([f"{k}={_quoted(v)}" for k, v in view.items()]))


@lru_cache(4096)
def _quoted(text: str) -> str:
    return quote(text, safe="")


class Links:
    """The anchors of the runs and systems. Those that are not in the page have none."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self.runs = {run: anchor("run", run) for section in sections for run in section.runs}
        # By system and dataset. The dataset None stands for the system's first one.
        self._systems: dict[tuple[str, str | None], str] = {}
        for section in sections:
            dataset = section.comparison.dataset
            for name, (first, *others) in dataset.systems.items():
                if first in self.runs:
                    target = anchor("system", first) if others else self.runs[first]
                    self._systems[name, dataset.name] = target
                    self._systems.setdefault((name, None), target)

    def target(self, run: str | None, system: str | None, dataset: str | None) -> str | None:
        if run is not None:
            return self.runs.get(run)
        return None if system is None else self._systems.get((system, dataset))

    def within(
        self, text: str, names: Iterable[str], dataset: str | None = None, *, systems: bool = False
    ) -> Markup:
        """The text, with the first mention of each of these runs or systems as a link."""
        spans: list[tuple[int, int, str]] = []
        for name in sorted({name for name in names if name in text}, key=lambda n: (-len(n), n)):
            target = self.target(None if systems else name, name, dataset)
            start = text.find(name)
            while start >= 0 and not _stands_alone(text, start, start + len(name), spans):
                start = text.find(name, start + 1)
            if target and start >= 0:
                spans.append((start, start + len(name), target))
        parts, done = [], 0
        for start, end, target in sorted(spans):
            parts.append(
                f'{escape(text[done:start])}<a href="#{target}">{escape(text[start:end])}</a>'
            )
            done = end
        return Markup("".join([*parts, str(escape(text[done:]))]))


def _stands_alone(text: str, start: int, end: int, taken: list[tuple[int, int, str]]) -> bool:
    joined = any(
        c.isalnum() or c in "_-" for c in text[max(start - 1, 0) : start] + text[end : end + 1]
    )
    return not joined and all(end <= first or last <= start for first, last, _ in taken)
