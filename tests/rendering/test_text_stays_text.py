"""Users' text in spreadsheets, LaTeX, Markdown, figures and the terminal."""

import csv
import html
import io
import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scoresheet.core.wording import printable
from scoresheet.rendering.tables import Cell, Grid, latex, markdown
from scoresheet.rendering.tables.spreadsheet import neutralised, write_csv
from support import HOSTILE_NAMES, HOSTILE_TEXTS, Project, hostile_run
from tabulating import compiled, in_a_paper, pdf_text

awkward = st.text(st.sampled_from("=+-@'\" \t\r\n1.e,a_*[]()<>&|\\`#$~!:^"), max_size=8)


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("hostile"))
    for seed, name in enumerate(HOSTILE_NAMES):
        project.add(name, hostile_run(seed))
    rows = [{"runs": [name], "group": HOSTILE_TEXTS[0]} for name in HOSTILE_NAMES]
    table = {"rows": rows, "datasets": {"=A&B%": "*"}, "caption": r"100% \end{table}"}
    project.configure(
        figures=["pdf", "svg"],
        classes={"positive": "$b&d_"},
        ranking={"reference": HOSTILE_NAMES[1]},
        tables={"t": table},
    ).evaluate()
    return project


@pytest.mark.parametrize("text", ["=1+1", "@x", "+a", "-2+3", " =1", "\t1", "-", "'=1"])
def test_formulas_are_neutralised(text):
    assert neutralised(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+1.5", "-1e-5", "-0,5", "a=b", "'tis", "007", ""])
def test_numbers_and_plain_text_are_left_alone(text):
    assert neutralised(text) == text


@given(st.lists(awkward, min_size=2))
def test_a_written_cell_can_be_restored(cells):
    write_csv(pa.table([cells[1:]], cells[:1]), file := io.BytesIO())
    written = [cell for (cell,) in csv.reader(io.StringIO(file.getvalue().decode(), newline=""))]
    assert written == list(map(neutralised, cells))
    assert [re.sub(r"^'(?='*([\t\r]|[ \t\r\n]*[-=+@]))", "", cell) for cell in written] == cells


def test_no_csv_holds_a_formula(hostile):
    for path in hostile.reports.rglob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            for cell in (cell for row in csv.reader(file) for cell in row):
                assert not re.match(r"[=@+]|-\D", cell), (path, cell)
    texts = {row["articles"] for row in hostile.table("runs/=1+1/false_negatives.csv")}
    assert texts == {"'=1+1", "'@x", *HOSTILE_TEXTS[2:]}


@given(awkward.filter(str.strip))
def test_markdown_renders_as_the_text_itself(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = parser.render(str(markdown.render(Grid("", ["Run", "F1"], [[Cell(text), Cell("1")]]))))
    shown = re.search(r"<td[^>]*>(.*?)</td>\n<td[^>]*>1</td>", page)[1]
    assert "<" not in shown
    assert html.unescape(shown) == printable(text).strip()


def test_latex_compiles_alone_and_within_a_paper(hostile, tmp_path):
    (tmp_path / "comparison.tex").write_bytes((hostile.reports / "comparison.tex").read_bytes())
    alone = compiled(tmp_path, "comparison.tex")
    for expected in ("b&50%$x$", "[U+6A21][U+578B]", "[x]\\input{y}", "Holm"):
        assert expected in alone
    preamble = r"\documentclass{article}\usepackage{booktabs}"
    assert "The end." in in_a_paper(tmp_path, r"\input{comparison}The end.", preamble, fits=False)


def test_a_table_for_a_paper(hostile):
    text = in_a_paper(hostile.reports, r"\input{tables/t}\input{reference}")
    for expected in ("=A&B%", "b&50%$x$", "[x]\\input{y}"):
        assert expected in text
        assert expected in pdf_text(hostile.reports / "tables/t.pdf")
    assert "100% \\end{table}" in text


def test_latex_compiles_with_any_character_and_many_tables(tmp_path):
    names = ["".join(map(chr, range(start, start + 16))) for start in range(0, 0x2100, 16)]
    grids = [
        Grid(name, ["Run", name], [[Cell(name, bold=True), Cell(name)]]) for name in names[:60]
    ]
    grids.append(Grid("All", ["Run"], [[Cell(name)] for name in names]))
    (tmp_path / "all.tex").write_text(latex.document(grids, "Done.", "a|b"), "ascii")
    assert "Done." in compiled(tmp_path, "all.tex", fits=False)


def test_figure_labels(hostile):
    assert "a_b&50%$x$" in pdf_text(hostile.reports / "runs/a_b&50%$x$/metrics.pdf")
    (forest,) = hostile.reports.glob("datasets/*/forest.pdf")
    assert "always $b&d_" in pdf_text(forest)
    assert len(list(hostile.reports.rglob("*.svg"))) == 2 * len(HOSTILE_NAMES) + 4


def test_the_terminal_gets_no_control_characters(project):
    project.add("a\x1b[2Jb", hostile_run(0))
    project.add("c\x1b[2J", "label,result\n\x1b[2J,LF\n")
    outcome = project.snakemake()
    assert "a[U+001B][2Jb" in outcome.stdout
    assert "\x1b" not in outcome.stdout + outcome.stderr
