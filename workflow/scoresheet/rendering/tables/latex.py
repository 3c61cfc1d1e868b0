"""Writes grids as LaTeX, which pdflatex compiles with only the booktabs package.

A table that is too wide for one of two columns spans both, and one that is too wide for the page is
made narrower. If it still does not fit and the document loads graphicx, it is scaled down.
"""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.summary import Summary
from scoresheet.core.wording import code_point, printable
from scoresheet.rendering import sentences
from scoresheet.rendering.tables import Cell, Grid, Rendered, Row, layouts

LINES_PER_TABLE = 44
_TABLES_PER_FLUSH = 8  # LaTeX can hold only a limited number of floats at once.
# The most columns of numbers before a table is split. Config's tables are split as a last resort.
_USUAL_COLUMNS, _REFERENCE_COLUMNS, _PAPER_COLUMNS = 12, 6, 24
# Widths in characters of a \small table, in a paper with two columns.
_COLUMN_WIDTH, _PAGE_WIDTH, _GAP_WIDTH = 54, 112, 2
_SHORT_HEADING = 10

# \@nodocument is \relax only inside a document. So the file compiles alone, and can be \input too.
_OPENING = r"""% Compile this file with pdflatex, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\scoresheetend{}
\else
  \documentclass{article}
  \usepackage[margin=15mm]{geometry}
  \usepackage{booktabs,graphicx}
  \def\scoresheetend{\end{document}}
  \begin{document}
\fi
"""
_FITTED = r"""\centering\small\setlength{\tabcolsep}{4pt}
\providecommand{\resizebox}[3]{#3}% Needs booktabs and, to shrink to the page's width, graphicx.
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
"""
_SYMBOLS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    # After the end of a row, a bracket or a star would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "–": "--",
    "—": "---",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "…": r"\ldots{}",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "−": "$-$",
    "†": r"\dag{}",
    "\xa0": "~",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip
_SPECIAL = re.compile(r"[^-\w .,:;()/+=@!?']|_|[^\x00-\x7f]|-(?=-)")


def dataset_document(comparison: Comparison) -> str:
    methods, signature = sentences.methods([comparison]), sentences.signature([comparison])
    return document(layouts.ranking_grids(comparison), methods, signature)


def summary_document(summary: Summary) -> str:
    grids = [
        grid for comparison in summary.comparisons for grid in layouts.ranking_grids(comparison)
    ]
    grids += [layouts.mean_grid(mean, summary) for mean in summary.means]
    grids += layouts.systems_grids(summary)
    methods, signature = (
        sentences.summary_methods(summary),
        sentences.signature(summary.comparisons),
    )
    return document(grids, methods, signature)


def reference_document(summary: Summary) -> str | None:
    grids = [*layouts.reference_grids(summary), *layouts.reference_slice_grids(summary)]
    return document(grids, most_columns=_REFERENCE_COLUMNS) if grids else None


def paper_table(grid: Grid, label: str | None) -> str:
    return floats([grid], _PAPER_COLUMNS, label)


def render(grid: Grid, label: str | None = None) -> Rendered:
    tight = _is_tight(grid)
    environment = "table" if _width(grid, tight) <= _COLUMN_WIDTH else "table*"
    shape = "".join(_alignment(grid, column) for column in range(len(grid.columns)))
    names = (_stacked(_heading(grid, i, tight), side) for i, side in enumerate(shape))
    head = (
        f"\\begin{{{environment}}}[tp]\n{_FITTED}\\begin{{tabular}}{{{shape}}}\n"
        f"\\toprule\n{_spans(grid)}{_line(list(names))}\\midrule\n"
    )
    rows = [
        "\\midrule\n" * (index in grid.breaks) + _row(row, grid.labels, tight)
        for index, row in enumerate(grid.rows)
    ]
    footer = "".join(_row(row, grid.labels, tight) for row in grid.footer)
    foot = [
        "\\midrule\n" * bool(footer) + footer,
        f"\\bottomrule\n\\end{{tabular}}}}\n\\caption{{{escaped(grid.caption)}}}\n",
        f"\\label{{{label}}}\n" if label else "",
        f"\\end{{{environment}}}\n",
    ]
    return Rendered(head, rows, "".join(foot))


def floats(grids: Sequence[Grid], most_columns: int, label: str | None = None) -> str:
    """A float cannot break across pages, so a large grid is split into several."""
    pages = (
        page
        for grid in grids
        for page in grid.pages(LINES_PER_TABLE // (2 if _is_tight(grid) else 1), most_columns)
    )
    return "\n".join(
        str(render(page, label if index == 1 else None))
        + ("" if index % _TABLES_PER_FLUSH else "\\clearpage\n")
        for index, page in enumerate(pages, 1)
    )


def document(
    grids: Sequence[Grid],
    methods: str = "",
    signature: str = "",
    most_columns: int = _USUAL_COLUMNS,
) -> str:
    parts = [_OPENING, floats(grids, most_columns)]
    if methods:
        breakable = escaped(signature).replace(r"\textbar{}", r"\textbar\allowbreak{}")
        parts.append(f"\\paragraph{{Methods.}} {escaped(methods)}\n")
        parts.append(f"\\begin{{flushleft}}\\small\\texttt{{{breakable}}}\\end{{flushleft}}\n")
    return "\n".join([*parts, "\\scoresheetend\n"])


def _alignment(grid: Grid, column: int) -> str:
    """Numbers of equal length are centred, because they still line up and suit their heading."""
    if column < grid.labels:
        return "l"
    cells = (row[column] for row in grid.all_rows)
    lengths = {(len(cell.text), len(cell.detail)) for cell in cells if cell.value is not None}
    return "c" if len(lengths) == 1 else "r"


def _is_tight(grid: Grid) -> bool:
    """A tight table wraps its headings, and puts each interval on a line below its score."""
    return _width(grid, tight=False) > _PAGE_WIDTH


def _width(grid: Grid, tight: bool) -> float:
    """An estimate, in characters."""
    return sum(
        _GAP_WIDTH
        + max(_cells_width(grid, column, tight), *map(len, _heading(grid, column, tight)))
        for column in range(len(grid.columns))
    )


def _cells_width(grid: Grid, column: int, tight: bool) -> float:
    widths = [(len(row[column].text), 0.75 * len(row[column].detail)) for row in grid.all_rows]
    on_two_lines = tight and column >= grid.labels
    return max(map(max if on_two_lines else sum, widths))


def _heading(grid: Grid, column: int, tight: bool) -> list[str]:
    name = grid.columns[column]
    if not tight or not name.strip():
        return [name]
    room = max(_SHORT_HEADING, round(_cells_width(grid, column, tight)))
    return textwrap.wrap(name, room, break_long_words=False, break_on_hyphens=False)


def _stacked(lines: Sequence[str], side: str) -> str:
    text = " \\\\ ".join(map(escaped, lines))
    return f"\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\\end{{tabular}}" if lines[1:] else text


def _spans(grid: Grid) -> str:
    if not (spans := grid.spans):
        return ""
    cells = [f"\\multicolumn{{{n}}}{{c}}{{{escaped(heading)}}}" for heading, n in spans]
    ends = zip(spans, accumulate(n for _, n in spans), strict=True)
    rules = (f"\\cmidrule(lr){{{end - n + 1}-{end}}}" for (heading, n), end in ends if heading)
    return f"{_line(cells)}{''.join(rules)}\n"


def _row(row: Row, labels: int, tight: bool) -> str:
    texts, details = list(map(_text, row)), list(map(_detail, row))
    beside = labels if tight else len(row)  # How many cells keep their detail on the same line.
    upper = [
        f"{text} {detail}".strip() for text, detail in zip(texts, details[:beside], strict=False)
    ]
    line = _line([*upper, *texts[beside:]])
    if not any(details[beside:]):
        return line
    return f"{line.rstrip()}[-2pt]\n{_line([''] * beside + details[beside:])}"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + " \\\\\n"


def _text(cell: Cell) -> str:
    text = escaped(cell.text) if cell.value is None else _with_minus(escaped(cell.text))
    text = f"\\textbf{{{text}}}" if cell.bold else text
    if not cell.mark:
        return text
    # A mark after a number takes no room, so that the digits stay lined up.
    raised = f"\\textsuperscript{{{escaped(cell.mark)}}}"
    return text + (raised if cell.value is None or cell.detail else f"\\rlap{{{raised}}}")


def _detail(cell: Cell) -> str:
    detail = (
        _with_minus(cell.detail)
        if cell.detail.startswith("[") and cell.estimate
        else escaped(cell.detail)
    )
    return detail and f"{{\\scriptsize {detail}}}"


def _with_minus(numbers: str) -> str:
    return re.sub(r"(?<![-\d])-(?=\d)", "$-$", numbers)


def escaped(text: str) -> str:
    """Makes any text print as itself, with no extra package."""
    return _SPECIAL.sub(lambda m: _symbol(m[0]), unicodedata.normalize("NFC", printable(text)))


def _symbol(character: str) -> str:
    if character == "-":
        return "-{}"
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    # pdflatex stops at a character that its fonts lack.
    return f"{{{code_point(character)}}}"
