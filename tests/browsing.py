"""What the report's tests share: reports of each kind of data, and a browser to open them in.

Tests import this before they load it as a plugin, so: PYTEST_DONT_REWRITE
"""

import re

import pytest
from playwright.sync_api import sync_playwright

from scoresheet.api.evaluate import evaluate_files
from scoresheet.pipeline.config_loader import make_config
from scoresheet.rendering import outputs
from support import ROOT, Project, program, write_outputs

EXAMPLES = ROOT / "results/examples"
RUN, OTHER = "gpt4o-logic", "run_nl2fol_4o_mini"  # Both are on logic-B.
PHONE = {"width": 375, "height": 700}
OFFLINE = [
    *("--disable-background-networking", "--disable-component-update"),
    *("--disable-sync", "--disable-quic"),
]

_CELLS = """table => {
  const texts = (row) => [...row.cells].filter((cell) => !cell.matches(".forest"))
    .map((cell) => cell.innerText.replace(/\\s+/g, " ").trim());
  const names = texts(table.querySelector("thead tr:last-child"));
  return [...table.querySelectorAll("tbody tr")]
    .map((row) => texts(row).map((text, index) => [names[index], text]));
}"""


def reported(project, *, files_of=(), **config):
    """Writes the page, the top-level tables and these runs' own, but no figure: those are slow."""
    evaluation = evaluate_files(make_config({"results": project.results} | config))
    summary, loader = evaluation.summary, evaluation.loader
    files = [*outputs.report_outputs(summary, loader), *outputs.table_outputs(summary)]
    for run in files_of:
        files += outputs.score_outputs(loader.result(run))
        files += outputs.error_outputs(loader.run(run), summary.config.missing)
    write_outputs(files, project.reports)
    project.page, project.evaluation = project.reports / "report.html", evaluation
    return project


def rows(table):
    """A table as it is on screen, with a dict for each row."""
    return list(map(dict, table.evaluate(_CELLS)))


def standings(page, dataset=0):
    return page.locator(".dataset").nth(dataset).locator(".standings:visible")


def names(table):
    return [next(iter(row.values())) for row in rows(table)]


def listed(place):
    """The texts of all the items in a list."""
    return place.evaluate("""place => {
      while (place.querySelector(".more")) place.querySelector(".more").click();
      return [...place.querySelectorAll(".items .item > summary .text")].map((t) => t.textContent);
    }""")


def interval(row, value, low=None, high=None):
    """A CSV row's figures, as a table should show them."""
    figures = (float(row[key]) for key in (value, low or f"{value}_low", high or f"{value}_high"))
    return "{:z.3f} [{:z.3f}, {:z.3f}]".format(*figures)


def fragment(page):
    return "#" + page.url.partition("#")[2]


def starting(text):
    return re.compile(rf"^\s*{re.escape(text)}")


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    return lambda: Project(tmp_path_factory.mktemp("page"))


@pytest.fixture(scope="session")
def real_report(nl2fol, new_project):
    config = {"results": nl2fol / "results", "ranking": {"reference": RUN}}
    return reported(new_project(), files_of=[RUN], **config)


@pytest.fixture(scope="session")
def example_report(new_project):
    tables = {"main": {"datasets": ["logic", "logicclimate"], "metrics": ["recall", "f1_score"]}}
    return reported(new_project(), results=ROOT / "results", tables=tables)


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a report. The test also fails on a console message, a dialog or a request."""
    problems, contexts = [], []

    def open_report(project, fragment="", **options):
        address = project.page.as_uri()
        contexts.append(
            browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        )
        page = contexts[-1].new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on("request", lambda r: r.url.startswith((address, "blob:")) or problems.append(r.url))
        page.goto(address + fragment)
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert not problems, problems
