"""A report of more than a page can hold: it stays small, and its totals stay true."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from browsing import listed, reported, starting
from scoresheet.rendering import report
from scoresheet.rendering.report import excerpts
from support import as_csv, made_up_run, with_texts

pytest_plugins = ["browsing"]

N, RARE = 3000, 4


@pytest.fixture(scope="module")
def sampled(new_project):
    """Runs that are tested against the leader only, in a page with room for 300 items."""
    project, rng = new_project(), np.random.default_rng(0)
    project.truth, project.said = np.arange(N) % 2, {}
    for run, skill in zip("abcd", (0.95, 0.8, 0.75, 0.7), strict=True):
        said = np.where(rng.random(N) < skill, project.truth, 1 - project.truth)
        said[rng.random(N) < 0.05] = 2
        said[: 2 * RARE] = 1
        rows = [
            (
                t,
                ["LF", "Valid", ""][s],
                f"text {i}",
                "" if t else "rare" if i < 2 * RARE else "usual",
            )
            for i, (t, s) in enumerate(zip(project.truth, said, strict=True))
        ]
        project.add(run, as_csv([("label", "result", "articles", "updated_label"), *rows]))
        project.said[run] = said
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(excerpts, "ITEMS_PER_DATASET", 300)
        return reported(project, ranking={"all_pairs_up_to": 3})


def test_a_sample_is_never_given_as_the_total(visit, sampled):
    page, said, truth = visit(sampled, "#errors?run=c"), sampled.said["c"], sampled.truth
    errors, table = page.locator("#errors"), {r["run"]: r for r in sampled.table("comparison.csv")}
    for kind, total in (
        ("", (said != truth).sum()),
        ("fn", int(table["c"]["fn"])),
        ("missing", int(table["c"]["missing"])),
        ("right", (said == truth).sum()),
    ):
        errors.get_by_label("Kind").select_option(kind)
        count = f"{len(listed(errors))} of {total:,} items."
        expect(errors.locator(".count")).to_have_text(starting(count))
    errors.get_by_label("Kind").select_option("")
    errors.locator("[name=type]").select_option("rare")
    assert sorted(listed(errors)) == [f"text {i}" for i in range(0, 2 * RARE, 2)]
    errors.get_by_label("Search").fill("absent")
    expect(errors.locator(".count")).to_have_text(starting("No item in this page matches."))


def test_any_two_runs_have_their_true_counts_and_difference(visit, sampled):
    page, truth = visit(sampled, "#versus?a=c&b=b"), sampled.truth
    scores = {row["run"]: float(row["f1_score"]) for row in sampled.table("comparison.csv")}
    conclusion = page.locator("#versus .conclusion")
    expect(conclusion).to_contain_text(f"difference in F1 is {scores['c'] - scores['b']:.3f}")
    expect(conclusion).to_contain_text("It has no test")
    for policy, stand_in in (("counted as valid", 1), ("counted as fallacy", 0), ("left out", 2)):
        page.get_by_role("radio", name=policy).check()
        b, c = (np.where(sampled.said[run] == 2, stand_in, sampled.said[run]) for run in "bc")
        for half, right, wrong in (("Fixed", c, b), ("Broken", b, c)):
            place, total = (
                page.locator(f"#{half.lower()}"),
                ((right == truth) & (wrong == 1 - truth)).sum(),
            )
            expect(place.locator("h3")).to_have_text(f"{half} by c: {total} items")
            expect(place.locator(".left-out")).to_contain_text(
                f"holds {len(listed(place))} of them"
            )


def test_where_kinds_of_error_are_too_many_to_count_a_total_is_a_least(visit, project, monkeypatch):
    monkeypatch.setattr(report, "EXCERPT_BYTES", 10_000)
    rows = [(f"t{i}", f"c{i % 100}", f"c{(i + i // 100) % 100}") for i in range(1000)]
    project.add("a", as_csv([("text", "label", "prediction"), *rows]))
    page = visit(reported(project))
    count = page.locator("#errors .count")
    expect(count).to_have_text(re.compile(r"\d+ of 900 items"))
    page.locator("[name=true]").select_option("c99")
    expect(count).to_have_text(re.compile(r"\d of at least \d items?"))


def test_100000_errors_give_whole_files_and_a_bounded_page(visit, project):
    project.add("a", with_texts((100_000, "0,Valid"), (5, "1,Valid"), prefix="<long> " * 40))
    reported(project, files_of=["a"])
    assert (project.reports / "runs/a/false_negatives.csv").read_bytes().count(b"\n") == 100_001
    assert project.page.stat().st_size < 7_000_000
    page = visit(project)
    expect(page.locator("#errors .count")).to_have_text(re.compile(r"\d,\d{3} of 100,000 items"))
    expect(page.locator("#errors .left-out")).to_contain_text(
        re.compile(r"9\d,\d{3} items .*runs/a/")
    )


def test_a_page_that_would_be_too_large_details_fewer_runs(visit, project, monkeypatch):
    monkeypatch.setattr(report, "PAGE_BYTES", 300_000)
    for seed in range(20):
        project.add(f"r{seed}", made_up_run(seed, dataset=seed % 2))
    assert reported(project).page.stat().st_size <= 300_000
    notice = visit(project).locator("#datasets .left-out")
    expect(notice).to_contain_text(re.compile(r"details \d+ runs of 20.*comparison\.csv"))
