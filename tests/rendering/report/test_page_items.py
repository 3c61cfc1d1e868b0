"""Items in the report: whose they are, finding them, linking to them, and leaving them out."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from browsing import fragment, listed, names, reported, standings, starting
from support import HOSTILE_NAMES, HOSTILE_TEXTS, ROOT, as_csv, hostile_run, made_up_run

pytest_plugins = ["browsing"]


def missed(texts, types=None):
    """A run that misses a fallacy for each text."""
    rows = [(f"i{i}", 0, "Valid", text, (types or texts)[i]) for i, text in enumerate(texts)]
    return as_csv([("id", "label", "result", "articles", "updated_label"), *rows])


def test_a_run_shows_its_own_texts_and_types(visit, project):
    project.add("a", missed(["one", "two"], ["ours", "both"]))
    project.add("b", missed(["eins", "two"], ["theirs", "both"]))
    page = visit(reported(project, columns={"id": "id"}))
    errors = page.locator("#errors")
    for run, text, kind in (("a", "one", "ours"), ("b", "eins", "theirs")):
        errors.locator("[name=run]").select_option(run)
        expect(errors.locator("[name=type] option")).to_have_text(["Any type", "both", kind])
        errors.get_by_label("Search").fill(text)
        assert listed(errors) == [text]
        expect(errors.locator(".tags")).to_contain_text(f"labelled fallacy ({kind})")


def test_search_and_the_shape_of_texts(visit, project):
    long, hebrew = "x " * 1500 + "needle", "שלום עולם!"
    texts = ["I don’t know", "un cafe\u0301 noir", "Café au lait", long, "one\ntwo", hebrew]
    project.add("a", missed(texts, "abcdef"))
    page = visit(reported(project))
    errors = page.locator("#errors")

    def box(text, start):
        return errors.locator(".text", has_text=text).evaluate(
            """(text, start) => {
              const range = new Range();
              range.setStart(text.firstChild, start);
              range.setEnd(text.firstChild, start + 1);
              return range.getBoundingClientRect().toJSON();
            }""",
            start,
        )

    assert box("two", 4)["top"] > box("two", 0)["top"]
    assert box(hebrew, len(hebrew) - 1)["left"] < box(hebrew, len(hebrew) - 2)["left"]
    for words, found in (("don't", texts[:1]), ("café", texts[1:3]), ("needle", [])):
        errors.get_by_label("Search").fill(words)
        assert sorted(listed(errors)) == sorted(found)
    expect(errors.locator(".left-out")).to_contain_text(
        re.compile("part of 1 text.*2,000 characters")
    )


def test_links_outlive_other_runs_and_say_what_is_gone(visit, project):
    files = [project.add(f"r{seed}", made_up_run(seed, items=60)) for seed in range(3)]
    page = visit(reported(project), "#errors")
    text = listed(page.locator("#errors"))[-1]
    page.locator("#errors summary").last.click()
    to_item = fragment(page)
    standings(page).get_by_role("link", name="r0").click()
    to_run = fragment(page)

    files[0].unlink()
    files[1].unlink()
    page = visit(reported(project), to_item)
    expect(page.locator(".item[open] > summary .text")).to_have_text(text)
    expect(page.locator(".item[open]")).to_be_in_viewport()
    expect(visit(project, to_run).locator("#gone")).to_be_in_viewport()

    project.add("r3", made_up_run(3, items=60))
    page = visit(reported(project), "#errors?run=r0&a=r2&b=r0&item=x/9")
    for part in ("#errors .count", "#versus .conclusion"):
        expect(page.locator(part)).to_contain_text("The run “r0” is not in this page.")
    expect(page.locator("#errors .linked")).to_contain_text("not in this page")
    expect(page.locator(".item")).to_have_count(0)


def test_a_failure_says_where_to_mend_it(visit, project):
    page = visit(reported(project))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("No file.*results", re.DOTALL))
    expect(page.locator("body")).not_to_contain_text("Nothing looks wrong")
    project.add("a", made_up_run(0))
    expect(visit(reported(project)).locator("#findings")).to_contain_text("Nothing looks wrong")
    page = visit(reported(project, gate=[{"minimum": 0.99}]))
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile(r"minimum is 0\.99.*under gate", re.DOTALL)
    )
    expect(page.locator("body")).not_to_contain_text("Nothing looks wrong")


def test_markup_and_template_syntax_stay_text(visit, project):
    for seed, name in enumerate(HOSTILE_NAMES):
        project.add(name, hostile_run(seed))
    project.add("<b>refused", "label,result\n<img src=x>,LF\n0,LF\n1,Valid\n")
    page = visit(reported(project))
    assert sorted(names(standings(page))) == sorted(HOSTILE_NAMES)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("<b>refused_results.csv.*<img"))
    assert sorted(listed(page.locator("#errors"))) == sorted(HOSTILE_TEXTS)
    standings(page).get_by_role("link", name=HOSTILE_NAMES[-1]).click()
    page.locator(".run[open]").get_by_role("link", name="Browse").click()
    expect(page.locator("#errors [name=run]")).to_have_value(HOSTILE_NAMES[-1])
    page.locator("#errors .item summary").first.click()
    expect(page.locator("#errors dt", has_text="</script><b>")).to_be_visible()
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator("script")).to_have_count(3)


def test_class_names_stay_text(visit, project):
    cells = [
        (f"{a} {b}", a, b)
        for a in HOSTILE_TEXTS
        for b in (a, HOSTILE_TEXTS[-1] if a[0] == "<" else a)
    ]
    project.add("a", as_csv([("text", "label", "prediction"), *cells]))
    page = visit(reported(project))
    assert sorted(names(page.locator(".confusion"))) == sorted(HOSTILE_TEXTS)
    page.locator(".confusion .wrong a").first.click()
    expect(page.locator("#errors .count")).to_have_text(starting("1 item."))
    expect(page.locator("img")).to_have_count(0)


def test_a_page_to_publish_holds_no_cell_and_no_page_holds_a_path(visit, project):
    for run, wrong in (("a", 3), ("b", 9)):
        answers = [["cat", "dog", "eel"][(i + (i < wrong)) % 3] for i in range(30)]
        answers[-2:] = "secret answer", "Answer: eel"
        rows = [
            (f"secret {i}", ["cat", "dog", "eel"][i % 3], a, "secret")
            for i, a in enumerate(answers)
        ]
        project.add(run, as_csv([("text", "label", "prediction", "note"), *rows]))
    project.add("refused", "label,result\nsecret,LF\n0,LF\n1,Valid\n")
    config = {"inputs": [str(project.results), str(project.folder / "none/*.csv")]}
    config["overrides"] = [{"runs": "c", "gold": str(project.folder / "gold.csv")}]

    whole = reported(project, **config).page.read_text()
    assert "secret 1" in whole
    assert "secret answer" in whole
    assert str(project.folder) not in whole
    assert "secret" not in reported(project, **config, page={"items": False}).page.read_text()
    page = visit(project, "#versus?a=a&b=b")
    expect(page.locator("#fixed h3")).to_have_text("Fixed by a: 6 items")
    expect(page.locator(".confusion")).to_have_count(2)
    expect(page.locator("#errors, .hardest, .confusion a")).to_have_count(0)


def test_the_page_is_the_same_each_time_and_imports_nothing_heavy(project):
    script = """if True:
        import sys, scoresheet
        from scoresheet.rendering.report import render_page
        done = scoresheet.evaluate(results=sys.argv[1])
        sys.stdout.buffer.write(render_page(done.summary, done.loader))
        assert not {"pandas", "sklearn", "matplotlib"} & set(sys.modules)
    """
    command = [sys.executable, "-c", script, str(ROOT / "results")]
    written = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    assert written == reported(project, results=ROOT / "results").page.read_bytes()
