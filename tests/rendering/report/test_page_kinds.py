"""The report on classes, probabilities, grades and seeds, and the views that each calls for."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from browsing import EXAMPLES, fragment, interval, listed, reported, rows, standings, starting
from support import as_csv, made_up_run, read_csv

pytest_plugins = ["browsing"]


def assert_standings(page, project, **metrics):
    assert [[row["Run"], *map(row.get, metrics.values())] for row in rows(standings(page))] == [
        [row["run"], *(interval(row, metric) for metric in metrics)]
        for row in project.table("comparison.csv")
    ]


def test_classes(visit, project):
    run = "small-model"
    page = visit(reported(project, inputs=[str(EXAMPLES / "classes")], files_of=[run]))
    assert_standings(page, project, f1_score="Macro F1", accuracy="Accuracy")
    expect(page.locator("#overview")).to_contain_text("No class is positive")
    expect(page.locator(".curves, .policies, #systems, [value=fp]")).to_have_count(0)

    standings(page).get_by_role("link", name=run).click()
    assert [(row["Class"], row["Recall"]) for row in rows(page.locator(".run[open] .classes"))] == [
        (row["class"], interval(row, "recall"))
        for row in project.table(f"runs/{run}/per_class.csv")
    ]
    file, matrix = read_csv(EXAMPLES / f"classes/{run}.csv"), page.locator(".run[open] .confusion")
    cells = [list(row.items()) for row in rows(matrix)]
    shown = Counter({(row[0][1], said): int(n) for row in cells for said, n in row[1:]})
    assert +shown == Counter((row["label"], row["prediction"]) for row in file)
    for link, cell in list(zip(matrix.get_by_role("link").all(), +shown, strict=True))[:3]:
        link.click()
        assert sorted(listed(page.locator("#errors"))) == sorted(
            row["text"] for row in file if (row["label"], row["prediction"]) == cell
        )


def test_past_50_classes_the_commonest_confusions_stand_for_the_matrix(visit, project):
    rng = random.Random(0)
    file = [(f"t{i}", f"c{i % 60}", f"c{(i + (rng.random() < 0.3)) % 60}") for i in range(600)]
    project.add("a", as_csv([("text", "label", "prediction"), *file]))
    page = visit(reported(project, files_of=["a"]))
    expect(page.locator(".confusion, #versus")).to_have_count(0)
    table, first = page.locator(".panels .table").first, project.table("runs/a/confusions.csv")[:20]
    assert [tuple(row.values())[:3] for row in rows(table)] == [
        tuple(r.values())[:3] for r in first
    ]
    table.get_by_role("link").first.click()
    cell = first[0]["true_class"], first[0]["predicted_class"]
    assert sorted(listed(page.locator("#errors"))) == sorted(r[0] for r in file if r[1:] == cell)


def test_probabilities(visit, project):
    page = visit(reported(project, inputs=[str(EXAMPLES / "probabilities")], files_of=["forest"]))
    assert_standings(page, project, f1_score="F1", roc_auc="ROC AUC")
    expect(page.locator(".plot polyline:visible")).to_have_count(9)
    curves, roc = page.locator(".curves"), page.locator(".plot").first
    forest = roc.locator("g", has_text="forest")

    points = [
        tuple(map(int, p.split(",")))
        for p in forest.locator("polyline").get_attribute("points").split()
    ]
    area = sum((x2 - x1) * (2000 - y1 - y2) for (x1, y1), (x2, y2) in pairwise(points)) / 2e6
    (scores,) = (row for row in project.table("comparison.csv") if row["run"] == "forest")
    assert area == pytest.approx(float(scores["roc_auc"]), abs=0.003)

    thresholds = {
        float(row["threshold"]): row for row in project.table("runs/forest/thresholds.csv")
    }
    for threshold in (0.5, 0.45, 0.4):
        expect(curves.locator("output")).to_have_text(str(threshold))
        (shown,), row = (
            (r for r in rows(curves.locator("table")) if r["Run"] == "forest"),
            thresholds[threshold],
        )
        assert (shown["True positives"], shown["False positives"]) == (row["tp"], row["fp"])
        assert shown["F1"] == f"{float(row['f1_score']):.3f}"
        x, y = (float(forest.locator(".marker").get_attribute(c)) / 1000 for c in ("cx", "cy"))
        assert (1 - x, 1 - y) == pytest.approx((float(row["specificity"]), float(row["recall"])))
        curves.get_by_role("slider").press("ArrowLeft")
    curves.get_by_label("forest").uncheck()
    again = visit(project, fragment(page))
    expect(again.locator("output")).to_have_text("0.35")
    expect(again.locator(".plot").first.locator("g:visible")).to_have_text(["linear", "network"])

    page.locator("#errors [name=run]").select_option("forest")
    page.get_by_label("Kind").select_option("fn")
    missed = {f"id {row['id']}": row for row in project.table("runs/forest/false_negatives.csv")}
    assert [float(missed[title]["confidence"]) for title in listed(page.locator("#errors"))] == (
        sorted((float(row["confidence"]) for row in missed.values()), reverse=True)
    )


def test_logits_have_curves_and_no_errors(visit, project):
    project.add("a", as_csv([("label", "logit"), *((i % 2, i % 2 * 3 - i % 7) for i in range(60))]))
    page = visit(reported(project, columns={"score": "logit"}, positive=1))
    assert_standings(page, project, roc_auc="ROC AUC")
    expect(page.locator(".plot figcaption")).to_have_text(["ROC", "Precision and recall"])
    expect(page.locator("#errors, .confusion")).to_have_count(0)

    project.add("b", as_csv([("label", "logit", "pred"), *((i % 2, i % 5, 1) for i in range(60))]))
    page = visit(reported(project, columns={"score": "logit"}, positive=1, page={"items": False}))
    expect(page.locator("#versus .conclusion")).to_contain_text("cannot be compared")
    expect(page.locator(".halves")).to_be_hidden()


def test_grades(visit, project):
    rng = random.Random(0)
    grades = {run: rng.choices(["1", "0.5", "0", ""], [6, 1, 2, 1], k=60) for run in "ab"}
    for run, each in grades.items():
        project.add(run, as_csv([("text", "grade"), *((f"q{i}", g) for i, g in enumerate(each))]))
    page = visit(reported(project, columns={"grade": "grade"}), "#errors?run=a")
    assert_standings(page, project, accuracy="Accuracy")
    expect(page.locator(".confusion, .curves, [name=true]:visible")).to_have_count(0)

    errors = page.locator("#errors")
    assert set(listed(errors)) == {f"q{i}" for i, g in enumerate(grades["a"]) if g != "1"}
    errors.locator("[name=said]").select_option("partial credit")
    expect(errors.locator(".tags b")).to_have_text(["grade 0.5"] * grades["a"].count("0.5"))
    page.locator("[name=a]").select_option("a")
    both = enumerate(zip(*grades.values(), strict=True))
    assert set(listed(page.locator("#fixed"))) == {f"q{i}" for i, (a, b) in both if a == "1" != b}


def test_runs_with_unlike_numbers_of_samples_are_compared_by_each_items_mean(visit, project):
    for run, samples in (("once", [19]), ("five", [15, 10, 14, 12, 14])):
        answers = ((i, s, i < right) for s, right in enumerate(samples) for i in range(20))
        project.add(run, as_csv([("id", "sample", "correct"), *answers]))
    page = visit(reported(project), "#versus?a=once&b=five")
    conclusion = page.locator("#versus .conclusion")
    expect(conclusion).to_contain_text("On 20 items, the difference in accuracy is 0.300")
    expect(conclusion).to_contain_text("each item’s mean is compared")
    expect(page.locator("#versus .halves")).to_be_hidden()


@pytest.mark.parametrize(
    ("policy", "counted_as"),
    [
        ("wrong", ["as false negative", "as false positive"]),
        ("negative", ["as false negative", "as true negative"]),
        ("positive", ["as true positive", "as false positive"]),
        ("drop", ["left out", "left out"]),
    ],
)
def test_the_matrix_says_what_missing_answers_count_as(visit, project, policy, counted_as):
    project.add("a", "label,result\n0,LF\n0,\n1,Valid\n1,\n")
    page = visit(reported(project, missing=policy))
    expect(page.locator(".confusion .missing small")).to_have_text(counted_as)


def test_seeds(visit, project):
    page = visit(
        reported(project, inputs=[str(EXAMPLES / "seeds/{dataset}/{system}_seed{seed}.csv")])
    )
    systems = [row for row in project.table("systems.csv") if row["dataset"] == "reviews"]
    assert [(row["System"], row["F1"], row["SD"]) for row in rows(standings(page))] == [
        (row["system"], interval(row, "mean", "low", "high"), f"{float(row['sd']):.3f}")
        for row in systems
    ]
    scores = {row["run"]: float(row["f1_score"]) for row in project.table("comparison.csv")}
    low, high = map(float, standings(page).locator("th.forest span").all_inner_texts())
    for row, system in zip(standings(page).locator("tbody tr").all(), systems, strict=True):
        drawn = row.locator("line:not(.baseline), .seed").evaluate_all(
            "marks => marks.flatMap(m => m.cx ? [m.cx] : [m.x1, m.x2])"
            ".map(x => x.baseVal.valueInSpecifiedUnits)"
        )
        wanted = [system["low"], system["high"], *map(scores.get, system["run_names"].split("; "))]
        assert [low + (high - low) * x / 100 for x in drawn] == pytest.approx(
            list(map(float, wanted)), abs=0.001
        )

    pair = project.table("system_pairs.csv")[0]
    page.locator(".pairwise td a").first.click()
    expect(page.locator("#versus .conclusion p").first).to_contain_text(
        f"{pair['system_a']} cannot be told from {pair['system_b']}. On 200 items, the difference "
        f"in F1 is {float(pair['difference']):.3f}"
    )
    standings(page).get_by_role("link", name="no-context").click()
    expect(page.locator("h4:focus + .run summary")).to_have_text(
        starting("reviews_no-context_seed1")
    )


def test_the_tables_for_the_paper(visit, example_report):
    table = visit(example_report).locator("#paper .table")
    expect(table.locator(".spans th")).to_have_text(["", "logic", "logicclimate"])
    scores = {row["name"]: row for row in example_report.table("tables/main.csv")}
    for row in table.locator("tbody tr").all():
        name, *cells = row.locator("th, td").all_inner_texts()
        assert cells == [
            format(float(scores[name][f"{dataset}: {metric}"]), ".3f")
            for dataset in ("logic", "logicclimate")
            for metric in ("recall", "f1_score")
        ]
    expect(table.locator("tbody tr")).to_have_count(4)


def test_in_a_batch_of_every_kind_each_run_lists_its_own_errors(visit, project):
    rng, wrong = random.Random(0), {}

    def add(run, header, rows, is_wrong=lambda row: row[1] != row[2], whole=None):
        project.add(run, as_csv([header.split(), *rows]))
        wrong.setdefault(whole or run, set()).update(row[0] for row in rows if is_wrong(row))

    for run, n in (("x_seed1", 40), ("x_seed2", 40), ("y_seed1", 40), ("y_seed2", 38)):
        answers = [rng.choice(["abc"[i % 3]] * 5 + ["a", "d", ""]) for i in range(n)]
        add(run, "text label pred", [(f"c{i}", "abc"[i % 3], a) for i, a in enumerate(answers)])
    for fold in range(2):
        rows = [(f"f{fold}/{i}", i % 2, int(rng.random() < 0.5)) for i in range(20)]
        add(f"cv_fold{fold}", "text y_true y_pred", rows, whole="cv")
    rows = [(f"f{i // 20}/{i % 20}", i % 2, round(rng.random(), 3)) for i in range(40)]
    add("soft", "text y_true prob", rows, lambda row: row[1] != (row[2] >= 0.5))
    project.add("fallacies", made_up_run(0))
    page = visit(reported(project, tables={"bad": {"rows": ["nobody"]}}))

    expect(page.get_by_role("alert")).to_contain_text("tables.bad")
    expect(page.locator("#overview header")).to_contain_text("Each dataset says which class")
    expect(standings(page)).to_contain_text("incomplete")
    page.get_by_role("radio", name="counted as fallacy").check()
    expect(page.locator(".standings:visible")).to_have_count(3)
    page.get_by_role("radio", name="left out").first.check()
    for run, texts in wrong.items():
        page.locator("#errors [name=run]").select_option(run)
        assert set(listed(page.locator("#errors"))) == texts
    page.locator("[name=a]").select_option("cv")
    assert set(listed(page.locator("#fixed"))) == wrong["soft"] - wrong["cv"]
