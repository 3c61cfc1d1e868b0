"""The docs' commands, code and links are those of the product."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import scoresheet
from support import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[cr]*/README.md")]


def test_the_python_on_the_usage_page_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "results", tmp_path / "results")
    monkeypatch.chdir(tmp_path)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/usage.md").read_text(), re.DOTALL)
    exec(code, {})
    # Three of the four pairs of a positive and a negative item are in the right order.
    assert capsys.readouterr().out.splitlines()[1] == "0.75"
    assert Path("reports-classes/report.html").is_file()


def test_the_examples_show_what_their_readme_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    commands = re.findall(r"`(scoresheet evaluate .*?)`", Path("results/README.md").read_text())
    classes, probabilities, seeds = (scoresheet.evaluate(shlex.split(c)[2]) for c in commands)
    assert {len(card.per_class) for card in classes.cards.values()} == {5}
    assert probabilities.comparison.roc_auc.notna().sum() == 3
    assert list(seeds.systems.runs[:6]) == [3] * 6


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_files_that_the_architecture_page_names_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    sources = [
        path.as_posix() for top in ("workflow", "tests") for path in (ROOT / top).rglob("*.py")
    ]
    named = re.findall(r"[` ]([\w/]+\.py)\b", page)
    assert named
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in sources)] == []
