"""Delimited text as people save and type it."""

import csv
import gzip
import os
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scoresheet
from scoresheet import Refusal
from scoresheet.analysis.scorecard import Confusion
from scoresheet.pipeline.config_loader import make_config
from scoresheet.reading.columns import ResultColumns
from scoresheet.reading.formats import delimited
from scoresheet.reading.formats.delimited import regular
from scoresheet.reading.formats.files import read_sheets
from scoresheet.reading.sheet import headerless
from support import as_csv, read_csv


def read_sheet(path, **config):
    reading = make_config(config).reading("")
    [sheet] = read_sheets(path, reading, ResultColumns(reading))
    return sheet


ROWS = [
    ["label", "articles", "result"],
    ["0", "Café, “naïve”", "LF"],
    ["1", "Señor; déjà vu", "Valid"],
    ["0", 'He said "so"', "Valid"],
]
CLEAN = as_csv(ROWS, lineterminator="\n")
SEMICOLONS = as_csv(ROWS, delimiter=";")
TABS = as_csv(ROWS, delimiter="\t")

SAME_AS_CLEAN = {
    "semicolons": SEMICOLONS,
    "tabs": TABS,
    "bars": as_csv(ROWS, delimiter="|"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "BOM and quoted header": as_csv(ROWS, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "UTF-16": TABS.encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "Windows-1252": SEMICOLONS.encode("cp1252"),
    "gzipped": gzip.compress(CLEAN.encode(), mtime=0),
    "gzipped UTF-16": gzip.compress(TABS.encode("utf-16"), mtime=0),
    "CR": CLEAN.replace("\n", "\r"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "Python's CR CR LF on Windows": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "bare separators": CLEAN.replace("\n", "\n,,\n,,,,\n"),
    "a title": 'Run of 3 May, "final\n\n' + CLEAN,
    "a title with Excel's commas": "Model: small,,\n,,\n" + CLEAN,
    "a title in JSON": '{"seed": 1}\n' + CLEAN,
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "padded header": CLEAN.replace("label", " Label ").replace("result", "RESULT\xa0"),
    "loose values": CLEAN.replace("LF", " lf ").replace("Valid", "Valid."),
    "a line break in a label": CLEAN.replace("\n0,", '\n"0\n",'),
    "decimal commas": SEMICOLONS.replace("\n0;", "\n0,0;").replace("\n1;", "\n1,00;"),
    "trailing commas": CLEAN.replace("LF\n", "LF,\n").replace("Valid\n", "Valid,\n"),
    "one trailing comma": CLEAN.replace("LF\n", "LF,\n"),
    "a trailing comma in the header": CLEAN.replace("result", "result,"),
    "typed with spaces": "".join(
        ", ".join('"{}"'.format(cell.replace('"', '""')) for cell in row) + "\n" for row in ROWS
    ),
    "R's write.csv": as_csv(
        [[str(i or ""), *row] for i, row in enumerate(ROWS)], quoting=csv.QUOTE_ALL
    ),
}

REFUSED = {
    "": "the file is empty",
    "\ufeff\n\n": "the file is empty",
    "label,result\n": "a header but no rows",
    'label,result,articles\n0,LF,fine\n1,LF,"cut of': "row 3: a quote .* is never closed",
    "label,articles,result\n0,fine,LF\n1,cut of": "row 3: .*cut off",
    "label,result,articles\n0,LF,fine\n1,Va": "row 3: the file is cut off",
    b"PK\x03\x04\x14\x00\x06\x00": "an Excel workbook",
    b"\xd0\xcf\x11\xe0\xa1\xb1": "an Excel workbook",
    "label,result,Result\n0,LF,LF\n": r"column 2 \('result'\) and column 3 \('Result'\)",
    "label,mine\n0,LF\n": "'mine'.*columns.*result",
    "0,LF\n1,Valid\n": "no column has a usual name.*'0', 'LF'",
    "label,articles,result\n0,one, two,LF\n": "row 2: the header has 3 cells and this row has 4",
    '"label","result"\n"1",0,"LF"\n': "row 2: .*row.names",
    'label,articles,result\n0,"Stop,LF\n1,"Go" now,Valid\n': "row 2: a quoted cell goes on",
    "label,articles,result,note\n"
    + "0,a,LF,\n1,b,Valid,\n" * 20
    + "0,c, d,LF,\n": "row 42: .*shifted",
    "label,result\n0,LF\nlabel,result\n1,LF\n": "row 3: the header is repeated",
    "Title\n\nlabel,result\n\n0,LF\nTotal,1\n": "row 6: the label 'Total'",
    "0,LF\n0,LF\nlabel,result\n1,LF\n": "row 1 holds data, but the header is in row 3",
    'label\tarticles\tresult\n0\t"Stop\tLF\n1\tgo\tLF\n1\tnow"\tValid': "row 2: .*one row of them",
    "label,result\nTRUE,LF\n": r"'TRUE'.*values\.",
    b"label,result,articles\n0,LF,\x81\x8d\n": "line 2 is not text",
    "label,result,articles\n0,LF,é\n1,LF,é".encode()[:-1]: "line 3 .*cut off",
    'label,result,"articles\n0,LF,so"\n1,LF,b\n': "row 1: .*one row of them",
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_it_gives_the_clean_files_result(project, content):
    path = project.add("a", content)
    assert scoresheet.score(path).confusion == Confusion(tp=1, fp=0, fn=1, tn=1)
    assert read_sheet(path).table["articles"].to_pylist() == [row[1] for row in ROWS[1:]]


@pytest.mark.parametrize(("content", "cause"), REFUSED.items(), ids=REFUSED.values())
def test_it_is_refused_with_its_cause(project, content, cause):
    with pytest.raises(Refusal, match=f"a_results.csv: .*{cause}"):
        scoresheet.score(project.add("a", content))


def test_a_trailing_comma_does_not_shift_columns(project):
    assert scoresheet.score(project.add("a", "label,result\n0,LF,\n1,Valid,\n")).accuracy == 1


def test_config_names_any_other_encoding(project):
    path = project.add("a", "label,result,articles\n0,LF,Привет\n".encode("cp1251"))
    sheet = read_sheet(path, encoding="cp1251")
    assert sheet.table["articles"].to_pylist() == ["Привет"]


def test_one_accent_far_down_decides_the_encoding(project):
    path = project.add("a", b"label,result,articles\n" + b"0,LF,plain\n" * 100_000 + b"0,LF,\xe9\n")
    assert read_sheet(path).table["articles"][-1].as_py() == "é"


@pytest.mark.parametrize("inside", ["\n", "\r\n"])
def test_line_breaks_in_cells_survive_a_file_of_many_blocks(project, inside):
    text = inside * 40
    path = project.add("a", "label,result,articles\n" + f'0,LF,"{text}"\r\n' * 90_000)
    sheet = read_sheet(path)
    assert sheet.table["articles"].unique().to_pylist() == [text]
    assert sheet.rows.tolist() == list(range(2, 90_002))


def test_what_is_not_a_readable_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("pipe", "not a regular file"), ("absent", "No such file")):
        with pytest.raises(Refusal, match=cause):
            scoresheet.score(tmp_path / name)


@pytest.mark.parametrize("more", [b"0,more,LF\n", b'0,"cut off'], ids=["a row", "half a row"])
def test_a_file_that_grows_while_it_is_read(project, monkeypatch, more):
    path, parse = project.add("a", CLEAN), delimited.parse_regular

    def append_then_parse(*arguments):
        with path.open("ab") as file:
            file.write(more)
        return parse(*arguments)

    monkeypatch.setattr(delimited, "parse_regular", append_then_parse)
    with pytest.raises(Refusal, match="still being written"):
        read_sheet(path)


@pytest.mark.parametrize("zero", ["0.0", " 0", "０"])
def test_a_label_spelled_otherwise_in_the_first_row_alone(project, zero):
    rows = f"label,result\n{zero},LF\n" + "0,LF\n1,Valid\n" * 10
    assert vars(scoresheet.score(project.add("a", rows)).confusion) == {
        "tp": 11, "fp": 0, "fn": 0, "tn": 10
    }  # fmt: skip


def test_limits(project):
    with project.add("huge", "").open("wb") as sparse:
        sparse.truncate(2_000_000_001)
    with pytest.raises(Refusal, match=r"limits\.file_mb"):
        scoresheet.score(project.results / "huge_results.csv")
    long = project.add("long", f"label,result,articles\n0,LF,a\n0,LF,{'x' * 10_000_001}\n")
    with pytest.raises(Refusal, match=r"row 3: .*limits\.cell_mb"):
        scoresheet.score(long)
    assert scoresheet.score(long, limits={"cell_mb": 11}).n == 2
    with pytest.raises(Refusal, match=r"line 3 is longer .*limits\.cell_mb"):
        scoresheet.score(long, limits={"cell_mb": 0.1})


@st.composite
def dialects_and_tables(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    letters = st.characters(codec=encoding.removesuffix("-sig"))
    if encoding == "cp1252":
        # Some byte pairs, such as those of "Ã©", are UTF-8 too, and are read as that.
        letters = st.sampled_from("abc éüñçÉ€’")
    cells = st.text(st.sampled_from(',;\t|"\r\n\\ ') | letters, max_size=12)
    if encoding == "cp1252":
        cells = cells.map(" ".join)
    row = st.tuples(st.sampled_from("01"), st.sampled_from(["LF", "Valid", ""]), cells, cells)
    order = draw(st.permutations(range(4)))
    rows = [("label", "result", "articles", "other"), *draw(st.lists(row, min_size=1, max_size=6))]
    dialect = {
        "delimiter": draw(st.sampled_from(",;\t|")),
        "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    }
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    table = [[row[i] for i in order] for row in rows]
    lines = [as_csv([row], **dialect).removesuffix("\r\n") + ending for row in table]
    title = draw(st.sampled_from(["", "", f"Results{ending}"]))
    return table, (title + "".join(lines)).encode(encoding)


@settings(max_examples=200)
@given(dialects_and_tables())
def test_any_table_in_any_dialect_reads_back_the_same(tmp_path, written):
    (header, *rows), content = written
    (tmp_path / "file").write_bytes(content)
    table = read_sheet(tmp_path / "file").table
    assert table.column_names == header
    assert [list(row.values()) for row in table.to_pylist()] == rows


@settings(max_examples=250)
@given(
    st.lists(st.sampled_from([*'01,,"\n\r x\ufeff\x1c', '""', "\n0,", ',"', '"\n']), max_size=20),
    st.sampled_from([8, 16, 1000]),
)
def test_the_quick_parser_accepts_only_what_the_strict_one_reads_alike(tmp_path, body, block):
    (tmp_path / "file").write_bytes(f"label,result\n0,LF\n{''.join(body)}".encode())

    def outcome():
        try:
            sheet = read_sheet(tmp_path / "file")
        except Refusal as refusal:
            return str(refusal)
        return sheet.table.to_pylist(), sheet.rows.tolist()

    with patch.object(regular, "BLOCK", block):
        quick = outcome()
    with patch.object(delimited, "parse_regular", return_value=None):
        assert quick == outcome()


def test_an_ordinary_file_takes_the_quick_way_whatever_its_blocks(project, monkeypatch):
    rows = [[i % 2, "LF", f'"{i}", and\r\nso on'] for i in range(20)]
    path = project.add("a", "Title\n" + as_csv([["label", "result", "articles"], *rows]) + "\n")
    monkeypatch.setattr(delimited.Body, "parse", None)
    for block in range(40, 64):
        monkeypatch.setattr(regular, "BLOCK", block)
        assert read_sheet(path).table["articles"].to_pylist() == [row[2] for row in rows]


STRAY = (
    'label,result,articles\n0,LF,"Everyone buys it\n1,LF,b\n0,Valid,c\n'
    '1,Valid,so, it is good."\n0,LF,e\n'
)
HONEST = as_csv([[0, "LF", "One line,\nand another"], [1, "Valid", "Yes,no,maybe\nso"]])
STRAYS = {
    "as it is": STRAY,
    "tabs": STRAY.replace(",", "\t"),
    "a blank line": STRAY.replace("b\n", "b\n\n"),
    "CR": STRAY.replace("\n", "\r"),
    "CRLF": STRAY.replace("\n", "\r\n"),
    "CR only within": STRAY.replace("\n1", "\r1").replace("\n0,V", "\r0,V"),
    "spaces": STRAY.replace(",", ", ").replace(",  ", ", "),
    "a short row within": STRAY.replace("1,LF,b", "1,LF"),
    "a broken text within": STRAY.replace("1,LF,b", "1,LF,b\nand more"),
    "no answer in the last": STRAY.replace("1,Valid,so", "1,,so"),
    "beside honest cells": STRAY + HONEST,
    "UTF-16": STRAY.encode("utf-16"),
    "the text first": 'articles,label,result\n"Stop,0,LF\nb,1,LF\nso, now",1,Valid\ne,0,LF\n',
    "commas on both sides": 'label,articles,result\n0,"So, no,LF\n1,so, now",Valid\n0,e,LF\n',
    "closed in another column": 'label,result,articles,note\n0,LF,"a,x\n1,LF,b,6"\n1,LF,c,y\n',
    "classes": 'y_true,y_pred,text\ncat,cat,"a\ndog,fox,b, c"\ncat,dog,e\n',
    "odd classes": 'y_true,y_pred,text\na (b,é*,"x\na (b,é*,y"\na (b,é*,"an\nhonest one"\n',
    "probabilities": 'y_true,y_score,text\n1,0.25,"a\n0,0.125,b"\n0,0.75,e\n',
}


@pytest.mark.parametrize("content", STRAYS.values(), ids=STRAYS)
def test_rows_between_stray_quotes_are_not_lost(project, content):
    with pytest.raises(Refusal, match=r"row 2: a quote opens here .* one row of them"):
        scoresheet.score(project.add("a", content))


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        ("label,result,articles", [[0, "LF", "As in:\n0,LF,a\n1,Valid,b\nNow judge this."]]),
        ("articles,label,result", [["One,\ntwo", 0, "LF"], ["P(x,y)\nQ(x,y,z)", 1, "LF"]]),
        ("claim,result,label,text,a,b,c", [["x", "LF", 0, "One\nand two", "LF", 1, "y"]]),
        ("y_true,y_pred,text", [["cat", "cat", "Hello.\nWell, yes, it is"], ["dog", "cat", "b"]]),
        ("y_true,y_pred,text", [[0, 1, "In all:\n1,000,000 people"], [1, 1, "a\nb"]]),
        ("y_true,y_pred,text", [[0, 1, "def f():\n\t\treturn g(a,b,c)"], [1, 1, "a"]]),
    ],
)
@pytest.mark.parametrize("separator", ",\t")
def test_honest_cells_of_several_lines_are_kept(project, names, rows, separator):
    path = project.add("a", as_csv([names.split(","), *rows], delimiter=separator))
    read = [list(row.values()) for row in read_sheet(path).table.to_pylist()]
    assert read == [list(map(str, row)) for row in rows]


def test_the_real_files_are_read_as_the_csv_module_reads_them(nl2fol):
    paths = list((nl2fol / "results").glob("*.csv"))
    assert len(paths) >= 36
    for path in paths:
        assert read_sheet(path).table.to_pylist() == read_csv(path)


def test_a_quoted_cell_that_ends_in_nul_loses_no_row(project):
    texts = [f"{'x' * (i % 40)},\0" if i % 7 == 0 else f"item {i}" for i in range(300)]
    rows = [[0, text, "LF"] for text in texts]
    path = project.add("a", as_csv([["label", "articles", "result"], *rows]))
    assert read_sheet(path).table["articles"].to_pylist() == texts


@pytest.mark.parametrize("control", ["\x1b[31m", "\f", "\x1b[0m" * 30, "\x07\x1b$B", "~{"])
@pytest.mark.parametrize("last", ["plain", "café"])
def test_utf8_with_control_bytes_is_utf8(project, control, last):
    sheet = read_sheet(project.add("a", f"label,result,articles\n0,LF,{control}\n1,LF,{last}\n"))
    assert (sheet.table["articles"].to_pylist(), sheet.notes) == ([control, last], [])


def test_a_control_byte_early_and_an_accent_after_18_mb(project):
    plain = f"0,LF,{'plain ' * 100}\n" * 30_000
    sheet = read_sheet(project.add("a", f"label,result,articles\n0,LF,\x1b[1m\n{plain}1,LF,café\n"))
    assert (sheet.table["articles"][-1].as_py(), sheet.notes) == ("café", [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("detected_bytes", [500, 5000])
def test_any_script_in_any_unicode_encoding(project, monkeypatch, encoding, detected_bytes):
    monkeypatch.setattr("scoresheet.reading.formats.content.DETECTED_BYTES", detected_bytes)
    text = "So Привет 模型 😀"
    path = project.add("a", ("label,result,articles\n" + f"0,LF,{text}\n" * 30).encode(encoding))
    assert read_sheet(path).table["articles"].to_pylist() == [text] * 30


def test_the_callers_field_limit_stays(project):
    before = csv.field_size_limit()
    assert scoresheet.score(project.add("a", f'label,result,articles\n0,LF,{"x" * before}5"\n')).n
    with pytest.raises(Refusal, match="never closed"):
        scoresheet.score(project.add("a", 'label,result\n0,"LF'))
    assert csv.field_size_limit() == before


@pytest.mark.parametrize("name", ["a.tsv", "a.TXT", "a.csv.gz", "a.tsv.gz", "a.out", "a"])
def test_any_recognised_header_under_any_name(tmp_path, name):
    text = b"Run 3, final\n\ny_true\ty_pred\n1\t1\n1\t0\n0\t0\n"
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    assert scoresheet.score(tmp_path / name).confusion == Confusion(tp=1, fp=0, fn=1, tn=1)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "values", [["1"], ["1", "0", "", "1"], ["", "cat", "dog"], ["No", "Yes, it is", "No"]]
)
def test_a_file_of_one_value_a_line_keeps_each_in_its_place(project, values, end):
    sheet = headerless(read_sheet(project.add("a", end.join([*values, "", ""]))))
    assert sheet.table.column(0).to_pylist() == values
    assert sheet.rows.tolist() == list(range(1, len(values) + 1))
