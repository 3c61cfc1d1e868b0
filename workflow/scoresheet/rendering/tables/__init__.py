"""Tables. `records` has those for programs, and `layouts` and `paper` those for people.

A table for people is a `Grid`, which the other modules write as Markdown, LaTeX, HTML, CSV or text.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from scoresheet.core.model import Estimate


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # Printed smaller, after the text.
    bold: bool = False
    value: float | None = None  # The number behind the text, for sorting.
    estimate: Estimate | None = None
    outcome: int | None = None  # Of a test, as in `Pair.outcome`.
    mark: str = ""  # A superscript, which the caption explains.
    # What the text names, so that the report can link to it.
    run: str | None = None
    system: str | None = None


Row = Sequence[Cell]


@dataclass(frozen=True)
class Grid:
    caption: str
    columns: Sequence[str]
    rows: Sequence[Row]
    footer: Sequence[Row] = ()  # Rows of another sort, such as baselines.
    labels: int = 1  # How many columns at the left name the row. The others hold numbers.
    headings: Sequence[str] = ()  # If any, one above each column. Equal neighbours are merged.
    breaks: Sequence[int] = ()  # The rows that start a new group.

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows, *self.footer]

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each heading, and the number of columns beneath it."""
        return [(heading, len(list(same))) for heading, same in groupby(self.headings)]

    @property
    def full_columns(self) -> list[str]:
        """Each column's name with its heading, for formats that have one header row."""
        above = self.headings or [""] * len(self.columns)
        return [": ".join(filter(None, names)) for names in zip(above, self.columns, strict=True)]

    def head(self, rows: int) -> Grid:
        """The first rows. If there were more, the caption says so."""
        if len(self.rows) <= rows:
            return self
        caption = f"{self.caption} Only the first {rows:,} of {len(self.rows):,} rows are shown."
        return replace(self, caption=caption, rows=self.rows[:rows])

    def pages(self, most_rows: int, most_columns: int) -> Iterator[Grid]:
        """Splits it into parts. Each has the label columns, which `most_columns` does not count."""
        across = max(len(self.columns) - self.labels, 1)
        rows, columns = _even_size(len(self.rows), most_rows), _even_size(across, most_columns)
        for left in range(self.labels, self.labels + across, columns):
            kept = [*range(self.labels), *range(len(self.columns))[left : left + columns]]
            for top in range(0, len(self.rows), rows):
                is_first = (top, left) == (0, self.labels)
                yield replace(
                    self,
                    caption=self.caption if is_first else f"{self.caption} (Continued.)",
                    columns=[self.columns[i] for i in kept],
                    rows=[[row[i] for i in kept] for row in self.rows[top : top + rows]],
                    footer=[[row[i] for i in kept] for row in self.footer],
                    headings=self.headings and [self.headings[i] for i in kept],
                    breaks=[row - top for row in self.breaks if top < row < top + rows],
                )


@dataclass(frozen=True)
class Rendered:
    """A grid in some format. The rows are separate, so that the report can copy them sorted."""

    head: str
    rows: list[str]
    foot: str

    def __str__(self) -> str:
        return self.head + "".join(self.rows) + self.foot


def _even_size(count: int, most: int) -> int:
    """A size that gives the fewest parts and keeps them even, so the last is not a single row."""
    return math.ceil(count / math.ceil(count / most))
