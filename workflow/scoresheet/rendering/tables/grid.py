"""A table for people to read, before it takes any format."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from scoresheet.model import Estimate


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # Set smaller, after the text.
    bold: bool = False
    value: float | None = None  # The number behind the text, to sort by.
    estimate: Estimate | None = None
    outcome: int | None = None  # Of a test: 1 for better, -1 for worse, 0 for not shown.
    mark: str = ""  # Set raised. The caption says what it means.
    # What the text names, so that a page can link to it.
    run: str | None = None
    system: str | None = None


Row = Sequence[Cell]


@dataclass(frozen=True)
class Grid:
    """`footer` holds rows of another kind, such as baselines."""

    caption: str
    columns: Sequence[str]
    rows: Sequence[Row]
    footer: Sequence[Row] = ()
    labels: int = 1  # So many columns at the left name the row. The others hold figures.
    headings: Sequence[str] = ()  # If any, one above each column. Equal neighbours are one.
    breaks: Sequence[int] = ()  # The rows that start a new group.

    @property
    def spans(self) -> list[tuple[str, int]]:
        """Each heading, and the number of columns beneath it."""
        return [(heading, len(list(same))) for heading, same in groupby(self.headings)]

    @property
    def full_columns(self) -> list[str]:
        """For a format that has one row of names."""
        above = self.headings or [""] * len(self.columns)
        return [": ".join(filter(None, both)) for both in zip(above, self.columns, strict=True)]

    def pages(self, rows: int, figures: int) -> Iterator[Grid]:
        """In parts of at most so many rows and columns of figures, each with the labels."""
        across = max(len(self.columns) - self.labels, 1)
        rows, figures = _evened(len(self.rows), rows), _evened(across, figures)
        for left in range(self.labels, self.labels + across, figures):
            kept = [*range(self.labels), *range(len(self.columns))[left : left + figures]]
            for top in range(0, len(self.rows), rows):
                first = (top, left) == (0, self.labels)
                yield replace(
                    self,
                    caption=self.caption if first else f"{self.caption} (Continued.)",
                    columns=[self.columns[i] for i in kept],
                    rows=[[row[i] for i in kept] for row in self.rows[top : top + rows]],
                    footer=[[row[i] for i in kept] for row in self.footer],
                    headings=self.headings and [self.headings[i] for i in kept],
                    breaks=[row - top for row in self.breaks if top < row < top + rows],
                )


@dataclass(frozen=True)
class Rendered:
    """A grid and its caption in some format, in parts so that the page can reorder the rows."""

    head: str
    rows: list[str]
    foot: str

    def __str__(self) -> str:
        return self.head + "".join(self.rows) + self.foot


def _evened(count: int, most: int) -> int:
    """The size of as few parts as can be, so that the last is not left with a lone row."""
    return math.ceil(count / math.ceil(count / most))
