"""NL2FOL's own result files, against their expected counts and the paper."""

import hashlib
import re
from collections import defaultdict

import pytest

import scoresheet
from support import read_csv


def rows_of_table(nl2fol, heading):
    section = (nl2fol / "README.md").read_text().split(heading)[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def test_counts(real, nl2fol):
    expected = read_csv(nl2fol / "expected.csv")
    table = {row["run"]: row for row in real.table("comparison.csv")}
    assert len(expected) == len(table) == 36
    for row in expected:
        record, ours = real.metrics(row["run"]), table[row["run"]]
        assert record["confusion"] == {cell: int(row[cell]) for cell in ("tp", "fp", "fn", "tn")}
        assert (ours["n"], ours["missing_on_positive"], ours["missing_on_negative"]) == (
            row["n"],
            row["missing_on_fallacy"],
            row["missing_on_valid"],
        )
        content = (nl2fol / f"results/{row['run']}_results.csv").read_bytes()
        assert ours["sha256"] == record["source"]["sha256"] == hashlib.sha256(content).hexdigest()


def test_error_files_hold_exactly_the_wrong_rows(real, nl2fol):
    for path in (nl2fol / "results").glob("*_results.csv"):
        expected = defaultdict(list)
        for number, row in enumerate(read_csv(path), 2):
            added = {
                "source_row": str(number),
                "prediction_missing": str(not row["result"]).lower(),
            }
            expected[row["label"], row["result"] in ("LF", "0")].append(row | added)
        for name, key in (("false_positives", ("1", True)), ("false_negatives", ("0", False))):
            ours = real.table(f"runs/{path.name.removesuffix('_results.csv')}/{name}.csv")
            restored = [
                {k: re.sub(r"^'(?='*\s*[-=+@])", "", v) for k, v in r.items()} for r in ours
            ]
            assert restored == expected[key]


def test_datasets(real, nl2fol):
    ours = {row["run"]: row["dataset"] for row in real.table("comparison.csv")}
    names = {(row["items"], ours[row["run"]]) for row in read_csv(nl2fol / "expected.csv")}
    assert names == {
        ("logic A", "logic-A"),
        ("logic B", "logic-B"),
        ("climate A", "logicclimate-A"),
        ("climate B", "logicclimate-B"),
        ("logic A + climate A", "combined-400"),
        ("logic A + climate A + nli", "combined-600"),
        ("nli", "nli"),
        ("20 items of logic B", "run_1"),
    }


def test_the_papers_table(nl2fol):
    rows = rows_of_table(nl2fol, "## The paper's Table 2")
    assert len(rows) == 10
    for _, run, *published in rows:
        card = scoresheet.score(nl2fol / f"results/{run}_results.csv", missing="positive")
        ours = card.accuracy, card.precision, card.recall, card.f1_score
        assert ours == pytest.approx(list(map(float, published)), abs=0.011)


def test_p_values(real, nl2fol):
    pairs = {(row["run_a"], row["run_b"]): row for row in real.table("pairwise.csv")}
    rows = rows_of_table(nl2fol, "## Exact paired permutation tests")
    assert len(rows) == 4
    for a, b, difference, p in rows:
        assert float(pairs[a, b]["difference"]) == pytest.approx(float(difference), abs=1e-6)
        assert float(pairs[a, b]["p_permutation"]) == pytest.approx(float(p), rel=1e-5)
        assert float(pairs[a, b]["p_value"]) >= float(pairs[a, b]["p_permutation"])


@pytest.mark.parametrize(
    "point",
    [
        "final_run and logic_run are duplicates: they are the same file",
        "logic-[AB] and logic-[AB] share 100 fallacy items and no valid item",
        "logicclimate-[AB] and logicclimate-[AB] share 100 fallacy items and no valid item",
        "run_direct answers 19 of 200 items",
        r"run_direct \(10% answered\) would top it were they left out",
        "gpt4o-logicclimate fails on 19 fallacy items and 2 valid items. Its F1 is 0.682 if they "
        "are counted as valid, 0.800 if they are counted as fallacy",
        "“always fallacy” has F1 0.667. Runs that do not significantly beat it",
        "few_shot_combined is worse than chance .* not inverted: it says fallacy 554 times in 600",
        "run_1.csv was not scored",
    ],
)
def test_what_a_reader_should_find_out(real, point):
    for name in ("report.html", "comparison.md"):
        assert re.search(point, re.sub(r"</?a\b[^>]*>", "", (real.reports / name).read_text()))


def test_the_page_is_small_and_holds_a_text_once(real, nl2fol):
    page = (real.reports / "report.html").read_text()
    assert len(page.encode()) < 4_000_000
    assert str(nl2fol) not in page
    excerpts = page.split('id="excerpts">')[1]
    for row in real.table("datasets/logic-B/hardest_items.csv")[:5]:
        assert excerpts.count(f'"{row["text"]}"') == 1


def test_the_terminal_is_brief_and_ends_with_the_report(real):
    assert len(real.outcome.stderr.splitlines()) < 15
    assert re.search(r"\* gpt4o-logic +1–5 +0\.778 \[", real.outcome.stdout)
    assert real.outcome.stdout.endswith("Report: reports/report.html\n")
