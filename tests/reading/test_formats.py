"""JSON, Parquet and workbooks keep the promises that CSV keeps."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import pickle
import subprocess
import sys
import tarfile
import uuid
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score

import scoresheet
from scoresheet import Refusal
from scoresheet.core.arrow import as_text
from scoresheet.reading.formats import json_values, stem
from support import as_csv
from test_delimited import read_sheet

RECORDS = [
    {"id": "007", "y_true": 1, "y_pred": 1, "y_score": 0.9, "text": "Café, “naïve”"},
    {"id": "7", "y_true": 1, "y_pred": 0, "y_score": 0.25, "text": 'Two\nlines, "so"'},
    {"id": "2024-05-01", "y_true": 0, "y_pred": 0, "y_score": 0.375, "text": "None"},
    {"id": "1e3", "y_true": 0, "y_pred": 1, "y_score": 0.625, "text": "a\u2028b"},
    {"id": "9007199254740993", "y_true": 1, "y_pred": 1, "y_score": 0.75, "text": "true"},
]
FRAME = pd.DataFrame(RECORDS)
GRID = [list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def lines(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records).encode()


def parquet(columns, **options):
    return written(lambda file: pq.write_table(pa.table(columns), file, **options))


def workbook(**worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in worksheets.items():
        worksheet = book.create_sheet(title)
        for row in rows:
            worksheet.append(row)
    return written(book.save)


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def edited(archive, change, added=()):
    with zipfile.ZipFile(io.BytesIO(archive)) as old:
        return zipped({name: change(name, old.read(name)) for name in old.namelist()} | dict(added))


def texts(sheet):
    columns = zip(sheet.table.column_names, sheet.table.columns, strict=True)
    return {name: as_text(column).to_pylist() for name, column in columns}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SAME_AS_CLEAN = {
    "plain.csv": as_csv(GRID).encode(),
    "plain.jsonl": lines(RECORDS),
    "unescaped.ndjson": lines(RECORDS, ensure_ascii=False),
    "packed.jsonl.gz": gzip.compress(lines(RECORDS)),
    "appended.jsonl.gz": b"".join(gzip.compress(lines([record])) for record in RECORDS),
    "lines.json": lines(RECORDS),
    "lines.txt": lines(RECORDS),
    "windows.jsonl": b"\xef\xbb\xbf" + lines(RECORDS).replace(b"\n", b"\r\n\r\n"),
    "cr.jsonl": lines(RECORDS).replace(b"\n", b"\r"),
    "powershell.jsonl": lines(RECORDS, ensure_ascii=False).decode().encode("utf-16"),
    "array.json": json.dumps(RECORDS).encode(),
    "spread.jsonl": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"model": "a", "steps": [{"loss": 1}], "rows": RECORDS}).encode(),
    "columns.json": json.dumps(FRAME.to_dict("list")).encode(),
    "pandas.json": FRAME.to_json().encode(),
    "pandas.parquet": written(FRAME.to_parquet),
    "categories.parquet": written(FRAME.astype({"id": "category"}).to_parquet),
    "groups.pq": parquet(FRAME, row_group_size=2, compression="zstd"),
    "deltas.parquet": parquet(
        FRAME, use_dictionary=False, column_encoding={"text": "DELTA_BYTE_ARRAY"}
    ),
    "parquet.csv": parquet(FRAME),
    "plain.xlsx": workbook(Sheet=GRID),
    "workbook.csv": workbook(Sheet=GRID),
    "titled.xlsx": workbook(S=[["Predictions"], [], *([None, *row] for row in GRID), [], [" "]]),
    "second.xlsx": workbook(Notes=[["Model", "F1"], ["a", 0.5]], Empty=[], Rows=GRID),
    "wrong size.xlsx": edited(workbook(S=GRID), lambda _, xml: xml.replace(b"A1:E6", b"A1:E3")),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_every_format_gives_the_same_cells_and_scores(save, name):
    content = SAME_AS_CLEAN[name]
    path = save(name, content)
    assert texts(read_sheet(path)) == FRAME.astype(str).to_dict("list")
    card = scoresheet.score(path)
    assert card.f1_score == pytest.approx(f1_score(FRAME.y_true, FRAME.y_pred))
    assert card.estimate("roc_auc").value == pytest.approx(
        roc_auc_score(FRAME.y_true, FRAME.y_score)
    )
    assert card.source.sha256 == hashlib.sha256(content).hexdigest()
    assert path.read_bytes() == content


def test_a_name_loses_its_suffix():
    names = ["a.b.CSV", "a.tsv.gz", "a.jsonl.gz", "a.eval", "a.pkl", "a.gz"]
    assert list(map(stem, names)) == ["a.b", "a", "a", "a", None, None]


NESTED = [
    {"label": "a", "probs": [0.75, 0.25], "response": {"choices": [{"text": "a"}, {"text": "b"}]}},
    {"label": "b", "probs": None, "response": None},
    {"label": "b", "probs": [0.5], "response": {"choices": [{"text": "b"}]}},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines(NESTED)),
        ("a.parquet", parquet(pa.Table.from_pylist(NESTED))),
        ("a.parquet", parquet(pa.Table.from_pylist(NESTED), row_group_size=1)),
    ],
    ids=["JSON Lines", "Parquet", "Parquet in groups"],
)
def test_nested_fields_have_dotted_names(save, name, content):
    path = save(name, content)
    assert texts(read_sheet(path)) == {
        "label": ["a", "b", "b"],
        "probs.0": ["0.75", "", "0.5"],
        "probs.1": ["0.25", "", ""],
        "response.choices.0.text": ["a", "", "b"],
        "response.choices.1.text": ["b", "", ""],
    }
    card = scoresheet.score(path, columns={"result": "response.choices.0.text", "score": None})
    assert (card.n, card.missing, card.accuracy) == (3, 1, pytest.approx(2 / 3))


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.sampled_from([0, 1, -7, 2**53 + 1, 2**63, 10**30, 0.5, 1.0, float("nan"), "007", "", "é"]),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


def leaves(value, name=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{name}.{key}".lstrip("."))
    elif value not in (None, ""):
        yield (
            name,
            value if isinstance(value, str) else json.dumps(value).lower().removesuffix(".0"),
        )


@given(st.lists(VALUES, min_size=2, max_size=6), st.sampled_from([1, 2, 1000]))
def test_no_value_is_lost_or_changed_whatever_the_types(save, monkeypatch, values, block):
    monkeypatch.setattr(json_values, "RECORDS_AT_ONCE", block)
    records = [{"label": 0, "x": value} for value in values]
    columns = texts(read_sheet(save("a.jsonl", lines(records))))
    read = [{n: cells[i] for n, cells in columns.items() if cells[i]} for i in range(len(records))]
    assert read == [dict(leaves(record)) for record in records]


def test_half_a_surrogate_pair_loses_no_row(save):
    path = save("a.jsonl", lines([{"y_true": 1, "y_pred": 1, "text": "cut \ud83d"}] * 2))
    assert texts(read_sheet(path))["text"] == ["cut ?"] * 2


def test_parquets_other_types_become_text(save):
    image, key = b"\x89PNG" + bytes(100), uuid.UUID(int=7)
    columns = {
        "large": (pa.array([2**64 - 1], pa.uint64()), "18446744073709551615"),
        "single": (pa.array([0.1], pa.float32()), "0.1"),
        "half": (pa.array(np.array([0.5], np.float16)), "0.5"),
        "decimal": ([Decimal("1.50")], "1.50"),
        "date": ([date(2024, 5, 1)], "2024-05-01"),
        "flag": ([True], "true"),
        "nothing": ([None], ""),
        "bytes": ([b"cat"], "cat"),
        "image": ([image], hashlib.sha256(image).hexdigest()),
        "key": (pa.array([key.bytes], pa.uuid()), str(key)),
    }
    nested = {
        "map": pa.array([[("cat", 0.5)]], pa.map_(pa.string(), pa.float64())),
        "pair": pa.array([[1, 2]], pa.list_(pa.int8(), 2)),
    }
    path = save("a.parquet", parquet({name: c for name, (c, _) in columns.items()} | nested))
    expected = {name: [text] for name, (_, text) in columns.items()}
    assert texts(read_sheet(path)) == expected | {
        "map.cat": ["0.5"],
        "pair.0": ["1"],
        "pair.1": ["2"],
    }


def test_each_worksheet_with_results_is_a_run(save):
    perfect = [GRID[0], *([*row[:2], row[1], *row[3:]] for row in GRID[1:])]
    path = save("models.xlsx", workbook(About=[["By us"]], svm=GRID, forest=perfect))
    scores = scoresheet.evaluate(path).comparison.set_index("run")["accuracy"]
    assert scores.to_dict() == pytest.approx({"models_svm": 0.6, "models_forest": 1})


def test_the_heart_workbook_has_the_cells_of_its_csv(outside):
    book, text = (
        read_sheet(outside / f"heart/test_predictions.{suffix}").table.to_pandas().astype(float)
        for suffix in ("xlsx", "csv.gz")
    )
    assert len(book) == 18_599
    pd.testing.assert_frame_equal(book, text, rtol=1e-12)


def tarred(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))


BLANK_TRUTH = [*GRID[:3], [], ["x", None, 1, 0.5, "y"]]
REFUSED = [
    ("a.pkl", pickle.dumps(RECORDS), "a Python pickle"),
    ("a.csv", gzip.compress(pickle.dumps(RECORDS)), "a Python pickle"),
    ("a.npy", written(lambda file: np.save(file, [1])), "a NumPy array"),
    ("a.npz", written(lambda file: np.savez(file, [1])), "a NumPy archive"),
    ("a.pt", zipped({"a/data.pkl": ""}), "a PyTorch file"),
    ("a.feather", written(FRAME.to_feather), "Feather"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", r"old kind \(xls\)"),
    ("a.zip", zipped({"a.csv": as_csv(GRID)}), "a zip archive. Unpack it"),
    ("a.eval", zipped({"a.csv": as_csv(GRID)}), "no log of Inspect"),
    ("a.tar.gz", written(tarred), "an archive"),
    ("a.csv.bz2", bz2.compress(b"a"), "bzip2"),
    ("a.csv.xz", lzma.compress(b"a"), "xz"),
    ("a.csv", "\n\n<!DOCTYPE html>\n<html>", "a web page"),
    ("a.csv", "%PDF-1.7\n", "a PDF"),
    ("a.parquet", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ("a.parquet", as_csv(GRID), "no Parquet file"),
    *((name, "", "empty") for name in ("a.jsonl", "a.parquet", "a.xlsx", "a.eval")),
    *(("a.json", text, "empty") for text in ("[]", "{}", " \n")),
    ("a.xlsx", workbook(Sheet=[]), "empty"),
    ("a.xlsx", workbook(Sheet=GRID[:1]), "no rows"),
    ("a.parquet", parquet(FRAME[:0]), "no rows"),
    ("a.parquet", parquet(pa.table([[1], [0]], ["y_true"] * 2)), "'y_true' more than once"),
    ("a.jsonl", lines(RECORDS)[:-9], "line 5: .*cut off"),
    ("a.json", json.dumps(RECORDS, indent=1)[:-2], "line 36: .*cut off"),
    ("a.jsonl", lines(RECORDS) + b"Traceback (most recent\n", "line 6, .*not JSON"),
    ("a.jsonl", lines(RECORDS).replace(b"\n", b"", 1), "line 1, .*not JSON"),
    ("a.jsonl", f"{RECORDS[0]}\n{RECORDS[1]}\n", "line 1, .*json.dumps"),
    ("a.json", json.dumps(RECORDS)[:-1] + ",]", "line 1, .*not JSON"),
    ("a.jsonl", lines([RECORDS[0], None, RECORDS[1]]), "row 2 is not a record"),
    ("a.jsonl", lines(RECORDS) + b"\n" + lines([{"f1": 0.5}]), "row 7: "),
    ("a.json", '{"y_true": [1, 0], "y_pred": [1]}', "differ in their lengths"),
    ("a.xlsx", workbook(S=BLANK_TRUTH), "row 5: "),
    ("a.xlsx", workbook(S=[GRID[1], *GRID]), "worksheet 'S': row 1 holds data"),
    ("a.xlsx", workbook(S=[*GRID, ["x", 1, "=B7"]]), "row 7: the formula under 'y_pred'"),
    ("a.xlsx", edited(workbook(S=GRID), lambda n, x: x[:-40] if "sheet1" in n else x), "damaged"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[each[2] for each in REFUSED])
def test_it_is_refused_with_its_cause(save, name, content, cause):
    with pytest.raises(Refusal, match=f"{name}: .*{cause}"):
        scoresheet.score(save(name, content))


@pytest.mark.parametrize(
    "name", ["packed.jsonl.gz", "array.json", "pandas.parquet", "plain.xlsx", "plain.jsonl"]
)
def test_a_file_that_is_cut_off_is_refused(save, name):
    content = SAME_AS_CLEAN[name]
    for end in range(8, len(content), 1 + len(content) // 150):
        if name != "plain.jsonl" or not content[:end].endswith((b"}", b"\n")):
            with pytest.raises(Refusal, match="cut off"):
                read_sheet(save(name, content[:end]))


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def with_cells(rows, shared=b""):
    """A workbook with these rows, in XML, below its header, and one text for cells to share."""
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = b'<Override PartName="/xl/sharedStrings.xml" ContentType="%b"/></Types>' % kind
    space = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return edited(
        workbook(S=GRID[:1]),
        lambda _, xml: xml.replace(b"</sheetData>", rows + b"</sheetData>").replace(
            b"</Types>", listed
        ),
        {"xl/sharedStrings.xml": b'<sst xmlns="%b"><si><t>%b</t></si></sst>' % (space, shared)},
    )


def past_limits():
    wide = {"y_true": 1, "y_pred": 1} | {f"c{i}": 0 for i in range(10_000)}
    long, deep = "x" * 1_000_001, 1
    for _ in range(33):
        deep = {"a": deep}
    header = b"y_true,y_pred," + b",".join(b"c%d" % i for i in range(4000)) + b"\n"
    return {
        "columns": {
            "a.csv": as_csv([wide, *[wide.values()] * 20]).encode(),
            "a.jsonl": lines([wide]),
            "list.jsonl": lines([{"y_true": 1, "tokens": [0] * 1_000_000}] * 2),
            "a.parquet": parquet({"tokens": [[0] * 100_000]}),
            "a.xlsx": with_cells(b'<row r="99999"><c r="XFD99999"><v>1</v></c></row>'),
        },
        "nesting": {
            "a.jsonl": lines([deep]),
            "a.json": b"[" * 1_000_000,
            "a.parquet": parquet(pa.Table.from_pylist([deep])),
        },
        "cell_mb": {
            "a.jsonl": lines([RECORDS[0], {"text": long}]),
            "line.jsonl.gz": gzip.compress(lines([RECORDS[0], {"text": long * 11}]), 1),
            "a.parquet": parquet({"text": [long]}),
            "a.xlsx": with_cells(b'<row><c t="s"><v>0</v></c></row>', long.encode()),
        },
        "rows": {"a.csv": b"y_true,y_pred\n" + b"1,1\n" * 12_000_000},
        "file_mb": {
            "a.csv.gz": gzip.compress(b"1,1\n" * 2_500_000) * 1000,
            "short rows.csv": header + b"1,1\n" * 1_000_000,
            "keys.jsonl": lines({f"item {i}": 1} for i in range(6000)),
            "rows.parquet": parquet({f"c{i}": pa.nulls(1_000_000) for i in range(7)}),
            "texts.parquet": parquet({"text": repeated(long[2:], 100_000)}, store_schema=False),
            "parts.xlsx": with_cells(b" " * 51_000_000),
            "texts.xlsx": with_cells(b'<row><c t="s"><v>0</v></c></row>' * 9999, long[2:].encode()),
            "far.xlsx": with_cells(b'<row><c r="XFD9"/></row>' * 100_000),
        },
    }


READ_UNDER_A_CAP = """
import json, pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
import scoresheet
said, limits = {}, {"file_mb": 50, "cell_mb": 1, "rows": 10**7}
for path in sys.argv[1:]:
    try:
        said[path] = repr(scoresheet.score(path, limits=limits))
    except scoresheet.Refusal as refusal:
        said[path] = str(refusal)
peak = pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
print(json.dumps([said, int(peak) / 1000]))
"""


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
def test_a_file_past_a_limit_is_refused_in_little_memory(save):
    limits = {
        str(save(f"{limit} {name}", content)): limit
        for limit, files in past_limits().items()
        for name, content in files.items()
    }
    said, peak_mb = run_python(READ_UNDER_A_CAP, *limits)
    assert {path: text for path, text in said.items() if f"limits.{limits[path]}" not in text} == {}
    assert peak_mb < 600


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_the_limit_on_rows_is_exact_in_every_format(save, name):
    path = save(name, SAME_AS_CLEAN[name])
    assert scoresheet.score(path, limits={"rows": len(FRAME)}).n == len(FRAME)
    with pytest.raises(scoresheet.Refusal, match=r"raise limits\.rows"):
        scoresheet.score(path, limits={"rows": len(FRAME) - 1})


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
def test_rows_are_counted_before_they_are_parsed_and_lines_within_cells_are_not(save, end):
    row = '1,1,"' + "a line\n" * 500 + '"' + end
    path = save("a.csv", f"y_true,y_pred,output{end}{row * 299}0,0,a{end}")
    assert scoresheet.score(path, limits={"rows": 300}).n == 300
    # A parser would stop at the second row, which has a cell too many.
    path = save("b.csv", f"y_true,y_pred,output{end}{row}1,1,1,1{end}{row * 298}")
    with pytest.raises(scoresheet.Refusal, match=r"raise limits\.rows"):
        scoresheet.score(path, limits={"rows": 100})


def test_a_csv_imports_no_library_that_it_does_not_need(save):
    code = (
        "import json, sys, scoresheet; scoresheet.score(sys.argv[1]); "
        "print(json.dumps(list(sys.modules)))"
    )
    loaded = run_python(code, save("a.csv", as_csv(GRID) + "x,1,1,0.5,y,\n"))
    assert {"pandas", "openpyxl", "pyarrow.parquet"}.isdisjoint(loaded)
