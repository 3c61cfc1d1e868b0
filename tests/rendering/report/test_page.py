"""The report on NL2FOL's files: what is on screen is what the CSV files say."""

import csv
import io
import re

from playwright.sync_api import expect

from browsing import (
    OTHER,
    RUN,
    fragment,
    interval,
    listed,
    names,
    reported,
    rows,
    standings,
    starting,
)
from support import read_csv

pytest_plugins = ["browsing"]


def source(nl2fol, run):
    return read_csv(nl2fol / f"results/{run}_results.csv")


def right(nl2fol, run):
    return {
        r["articles"] for r in source(nl2fol, run) if (r["label"] == "0") == (r["result"] == "LF")
    }


def test_the_first_screen(visit, real_report):
    assert real_report.page.stat().st_size < 4_000_000
    page = visit(real_report, viewport={"width": 1440, "height": 900})
    expect(page.locator(".verdicts li")).to_have_count(8)
    for part in (".verdicts li:last-child", "#findings details:last-child", ".dataset h3"):
        expect(page.locator(part).first).to_be_in_viewport()
    expect(page.locator("#overview header")).to_contain_text("positive class is fallacy (label 0)")
    expect(page.locator(".reading").first).to_contain_text("label 'label', result 'result'")
    expect(page.locator(".curves, #paper")).to_have_count(0)

    finding = page.locator(".finding.warning").first
    finding.get_by_text("Worse than chance", exact=True).click()
    for place, run in (
        (finding, "few_shot_combined"),
        (page.locator(".verdicts"), RUN),
        (page.locator("#systems .standings").first, "nog_4o"),
    ):
        place.get_by_role("link", name=run, exact=True).click()
        expect(page.locator(".run:focus summary")).to_have_text(starting(run))
        expect(page.locator(".run:focus .bars")).to_be_in_viewport()


def assert_logic_b(page, project):
    table = [row for row in project.table("comparison.csv") if row["dataset"] == "logic-B"]
    assert [(row["Run"], row["F1"], row["Recall"]) for row in rows(standings(page))] == [
        (row["run"], interval(row, "f1_score"), interval(row, "recall")) for row in table
    ]
    order, dataset = [row["run"] for row in table], page.locator(".dataset").first
    expect(dataset.locator(".conclusion:visible")).to_have_text(starting(order[0]))
    expect(page.locator(".verdicts p:visible").first).to_have_text(starting(order[0]))

    pairs = [row for row in project.table("pairwise.csv") if row["dataset"] == "logic-B"]
    matrix = dataset.locator(".pairwise:visible")
    cells, colours = rows(matrix), matrix.locator("td").evaluate_all("c => c.map(x => x.className)")
    for pair in pairs:
        a, b = order.index(pair["run_a"]), order.index(pair["run_b"])
        gap = pair["difference"] and f"{float(pair['difference']):+z.3f}"
        assert cells[a][str(b + 1)] == gap
        assert (colours[a * len(order) + b] == "better") == (pair["outcome"] == "better")
        assert (colours[b * len(order) + a] == "worse") == (pair["outcome"] == "better")

    pair = next(p for p in pairs if {p["run_a"], p["run_b"]} == {RUN, OTHER})
    a, b = order.index(pair["run_a"]), order.index(pair["run_b"])
    matrix.locator("tbody tr").nth(a).locator("td").nth(b).get_by_role("link").press("Enter")
    value, bounds = interval(pair, "difference", "low", "high").split(" ", 1)
    expect(page.locator("#versus .conclusion")).to_contain_text(
        f"On {pair['n']} items, the difference in F1 is {value}, with a 95% interval of {bounds}"
    )
    assert len(listed(page.locator("#fixed"))) == int(pair["only_a_right"])
    assert len(listed(page.locator("#broken"))) == int(pair["only_b_right"])

    errors = page.locator("#errors")
    errors.locator("[name=run]").select_option(RUN)
    errors.get_by_label("Kind").select_option("fn")
    assert len(listed(errors)) == int(table[order.index(RUN)]["fn"])


def test_all_that_is_shown_follows_the_policy_or_says_so(visit, real_report, nl2fol, project):
    page = visit(real_report)
    assert_logic_b(page, real_report)
    expect(page.locator(".configured:visible, #policy:visible")).to_have_count(0)

    page.get_by_role("radio", name="left out").first.check()
    assert names(standings(page))[0] == "run_direct"
    assert_logic_b(page, reported(project, results=nl2fol / "results", missing="drop"))
    for part in ("#policy", "#errors .count", "#versus .conclusion"):
        expect(page.locator(part)).to_contain_text("Missing predictions are left out")
    for part in ("#findings", ".dataset", "#systems", "#reference", "#methods"):
        expect(page.locator(f"{part} > .configured").first).to_be_visible()
    expect(page.locator(".dataset > .configured").first).to_contain_text("counted as valid")
    page.get_by_role("button", name="Reset").click()
    assert names(standings(page))[0] == RUN


def test_slices_the_reference_and_means(visit, real_report):
    page = visit(real_report)
    shown = rows(page.locator(".heatmap").first)[0]
    assert shown.pop("Run") == RUN
    assert {heading: cell.split()[0] for heading, cell in shown.items()} == {
        f"{row['value']} (n={row['n']})": f"{float(row['recall']):.2f}"
        for row in real_report.table(f"runs/{RUN}/slices.csv")
    }
    ablation = [row for table in page.locator(".reference").all() for row in rows(table)]
    assert {row["System"]: row["Difference"] for row in ablation} == {
        row["system"]: interval(row, "difference", "low", "high")
        for row in real_report.table("reference.csv")
        if not row["column"]
    }
    assert {r["System"]: r["Mean F1"] for r in rows(page.locator("#systems .standings").first)} == {
        row["system"]: interval(row, "mean", "low", "high")
        for row in real_report.table("systems.csv")
        if row["dataset"] == "(mean) logic-B + logicclimate-B"
    }


def test_tables_sort_and_copy_with_their_caption(visit, real_report):
    page = visit(real_report)
    table = [row for row in real_report.table("comparison.csv") if row["dataset"] == "logic-B"]
    by_precision = [row["run"] for row in sorted(table, key=lambda row: -float(row["precision"]))]
    standings(page).get_by_role("button", name="Precision").press("Enter")
    assert names(standings(page)) == by_precision
    standings(page).get_by_role("button", name="Precision").click()
    again = standings(visit(real_report, fragment(page)))
    expect(again).to_be_in_viewport()
    assert names(again) == by_precision[::-1]

    standings(page).get_by_role("button", name="Recall").click()
    copied = {}
    for name in ("CSV", "Markdown", "LaTeX"):
        button = standings(page).locator(f"button[name={name}]")
        button.click()
        expect(button).to_have_text("Copied")
        copied[name] = page.evaluate("navigator.clipboard.readText()")
        assert re.search("logic-B: 200 items.*counted as valid.*F1", copied[name])
    lines = list(csv.DictReader(io.StringIO(copied["CSV"])))
    assert [row["Run"] for row in lines[:9]] == names(standings(page))
    assert (lines[0]["Run"], float(lines[0]["Recall"])) == (OTHER, 0.84)
    assert copied["Markdown"].splitlines()[2].startswith(f"| **{OTHER}** |")
    assert r"\textbf{run\_nl2fol\_4o\_mini}" in copied["LaTeX"]


def test_the_error_browser(visit, real_report, nl2fol):
    page, file = visit(real_report), source(nl2fol, RUN)
    errors = page.locator("#errors")

    def shows(wanted):
        assert sorted(listed(errors)) == sorted(row["articles"] for row in file if wanted(row))

    standings(page).get_by_role("link", name=RUN).click()
    page.locator(".run[open]").get_by_role("link", name="Browse its errors").click()
    expect(errors).to_be_in_viewport()
    errors.get_by_label("Kind").select_option("fp")
    shows(lambda row: row["label"] == "1" and row["result"] == "LF")
    errors.get_by_label("Search").fill("WOMAN")
    shows(lambda r: r["label"] == "1" and r["result"] == "LF" and "woman" in r["articles"].lower())
    errors.get_by_label("Search").fill("")
    errors.get_by_label("Kind").select_option("missing")
    shows(lambda row: not row["result"])
    expect(errors.locator(".tags b")).to_have_text(["No answer, counted as valid"] * 5)
    expect(errors).not_to_contain_text("wrong in 0")
    errors.get_by_label("Kind").select_option("fn")
    errors.locator("[name=type]").select_option("false causality")
    shows(lambda row: row["updated_label"] == "false causality" and row["result"] != "LF")

    # The missing answers have cells of their own in the matrix, and every cell leads to its items.
    matrix = page.locator(".run[open] .confusion")
    for cell, (label, result) in enumerate((t, r) for t in "01" for r in ("LF", "Valid", "")):
        link = matrix.get_by_role("link").nth(cell)
        link.click()
        shows(lambda row, wanted=(label, result): (row["label"], row["result"]) == wanted)
        expect(errors.locator(".count")).to_have_text(starting(f"{link.inner_text()} items."))


def test_an_item_opens_to_the_row_of_any_run(visit, real_report, nl2fol):
    page = visit(real_report)
    hardest = page.locator(".hardest a").nth(4)
    text = hardest.text_content()
    hardest.click()
    expect(page.locator("#errors .item[open] .text").first).to_have_text(text)
    expect(page.locator("#errors .item[open]")).to_be_in_viewport()

    page.locator("#errors [name=run]").select_option(RUN)
    text = next(t for t in reversed(listed(page.locator("#errors"))) if t in right(nl2fol, OTHER))
    page.locator("#errors").get_by_text(text, exact=True).click()
    opened = visit(real_report, fragment(page)).locator("#errors .item[open]")
    expect(opened).to_be_in_viewport()
    expect(opened.locator(".judgements button")).to_have_count(9)
    for run, mark in ((OTHER, "✓"), (RUN, "[✗–]")):
        opened.get_by_role("button", name=re.compile(f"{mark} {run} ?:")).click()
        number, row = next(r for r in enumerate(source(nl2fol, run), 2) if r[1]["articles"] == text)
        expect(opened.locator("dl")).to_contain_text(f"{number} of {run}")
        expect(opened.locator("dl")).to_contain_text(row["Logical Form"])


def test_run_against_run(visit, real_report, nl2fol):
    page = visit(real_report, f"#versus?a={RUN}&b={OTHER}")
    versus, conclusion = page.locator("#versus"), page.locator("#versus .conclusion")
    expect(conclusion).to_contain_text(f"{RUN} cannot be told from {OTHER}.")
    assert set(listed(page.locator("#fixed"))) == right(nl2fol, RUN) - right(nl2fol, OTHER)
    assert set(listed(page.locator("#broken"))) == right(nl2fol, OTHER) - right(nl2fol, RUN)
    versus.locator("[name=a]").select_option("nog_4o_logic")
    versus.locator("[name=b]").select_option(RUN)
    expect(conclusion).to_contain_text(
        re.compile(r"significantly worse .* is -0\.167, .* \[-0\.2\d+, -0\.[01]\d+\] \(p < 0\.001")
    )

    few_shot = "few_shot_gpt-4o_logic_run"  # On another dataset, with the same 100 fallacies.
    versus.locator("[name=a]").select_option(RUN)
    versus.locator("[name=b]").select_option(few_shot)
    shared = real_report.table("shared_pairs.csv")
    (pair,) = (p for p in shared if (p["run_a"], p["run_b"]) == (RUN, few_shot))
    gap = float(pair["difference"])
    expect(conclusion).to_contain_text(
        f"On 100 shared items, the difference in recall is {gap:.3f}"
    )
    assert len(listed(page.locator("#fixed"))) == int(pair["only_a_right"])
    assert len(listed(page.locator("#broken"))) == int(pair["only_b_right"])
    expect(page.locator("#fixed h3")).to_have_text(f"Fixed by {RUN}: {pair['only_a_right']} items")


def test_without_javascript(visit, real_report):
    page = visit(real_report, java_script_enabled=False)
    expect(standings(page)).to_contain_text("0.778")
    expect(standings(page).locator("svg circle")).to_have_count(11)
    for part in (".heatmap", ".pairwise", ".reference"):
        expect(page.locator(part).first).to_be_visible()
    expect(page.locator(".filters").first).to_be_hidden()
