"""The report wherever it is read: going back, in a frame, on a phone, in the dark and on paper."""

import io
import re
import subprocess

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect

from browsing import PHONE, listed, names, reported, standings
from support import as_csv, program

pytest_plugins = ["browsing"]


def test_back_undoes_each_step_and_keeps_the_place(visit, example_report):
    page = visit(example_report)
    errors = page.locator("#errors")
    everything = listed(errors)
    errors.get_by_label("Kind").select_option("fp")
    errors.get_by_label("Search").click()
    filtered, place = errors.locator(".count").inner_text(), page.evaluate("scrollY")
    errors.get_by_label("Search").press_sequentially("road")
    page.get_by_role("link", name="Datasets").click()
    page.go_back()
    expect(errors.get_by_label("Search")).to_have_value("road")
    page.go_back()
    expect(errors.locator(".count")).to_have_text(filtered)
    page.wait_for_function("y => scrollY === y", arg=place, timeout=5000)
    page.go_back()
    expect(errors.get_by_label("Kind")).to_have_value("")
    expect(errors.locator(".item")).to_have_count(len(everything))

    errors.locator(".item").last.scroll_into_view_if_needed()
    page.get_by_role("link", name="Methods").click()
    page.go_back()
    expect(errors.locator(".item").last).to_be_in_viewport()


@pytest.mark.parametrize("sandbox", ["allow-scripts", "allow-scripts allow-same-origin"])
@pytest.mark.parametrize("kind", ["blob", "srcdoc"])
def test_in_a_frame_as_a_notebook_shows_it(visit, example_report, project, kind, sandbox):
    project.page = project.folder / "notebook.html"
    project.page.write_text("<link rel=icon href=data:,><iframe width=1200 height=600></iframe>")
    page = visit(project)
    page.locator("iframe").evaluate(
        """(frame, [html, kind, sandbox]) => {
          // Chromium warns of the second sandbox, which is JupyterLab's, so none stands for it.
          if (!sandbox.includes("origin")) frame.sandbox = sandbox;
          html = html.replace("<head>", `<head><base href="${location.href}" target="_self">`);
          if (kind === "srcdoc") frame.srcdoc = html;
          else frame.src = URL.createObjectURL(new Blob([html], { type: "text/html" }));
        }""",
        [example_report.page.read_text(), kind, sandbox],
    )
    frame = page.frame_locator("iframe")
    standings(frame).get_by_role("button", name="Run").click()
    assert names(standings(frame)) == sorted(names(standings(frame)))
    standings(frame).get_by_role("link", name="example-solver_logic").click()
    frame.locator(".run[open]").get_by_role("link", name="Browse").click()
    expect(frame.locator("#errors [name=run]")).to_have_value("example-solver_logic")
    expect(frame.locator("#errors .count")).to_be_in_viewport()


def test_on_a_phone_nothing_overflows_and_intervals_show(visit, real_report):
    page = visit(real_report, "#datasets", viewport=PHONE)
    for part in ("td small", "td.forest"):
        expect(standings(page).locator(part).first).to_be_in_viewport(ratio=0.99)
    assert standings(page).locator("line:not(.baseline)").first.bounding_box()["width"] > 16
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_the_dark_theme_is_for_the_screen(visit, example_report):
    page = visit(example_report, "#datasets", color_scheme="dark")

    def tones():
        grey = ImageStat.Stat(Image.open(io.BytesIO(page.screenshot())).convert("L"))
        return grey.median[0], grey.extrema[0][1] - grey.extrema[0][0]

    background, contrast = tones()
    assert background < 50 < 180 < contrast
    page.emulate_media(media="print")
    assert tones()[0] == 255


def test_print_repeats_headings_and_keeps_every_column(visit, project):
    types = [f"kind{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    for run in range(45):
        rows = [(0, "LF" if (i + run) % 5 else "Valid", f"t{i}", types[i % 24]) for i in range(48)]
        rows += [(1, "LF" if i < run % 7 else "Valid", f"v{i}", "") for i in range(12)]
        project.add(
            f"run{run:02}", as_csv([("label", "result", "articles", "updated_label"), *rows])
        )
    paper = {"width": 688, "height": 1000}  # A4, within its margins.
    page = visit(reported(project, ranking={"all_pairs_up_to": 16}), viewport=paper)
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == paper["width"]
    pdf = page.pdf(format="A4")
    command = [program("pdftotext"), "-layout", "-", "-"]
    pages = (
        subprocess.run(command, input=pdf, capture_output=True, check=True)
        .stdout.decode()
        .split("\f")
    )

    with_ranks = [text for text in pages if re.search(r"run\d\d +\d+–\d+ ", text)]
    assert len(with_ranks) > 1
    assert all(re.search("Rank +F1 .* Recall", text) for text in with_ranks)
    with_types = [text for text in pages if re.search(r"(\d\.\d\d +){20}", text)]
    assert with_types
    assert all(name in text for text in with_types for name in types)
