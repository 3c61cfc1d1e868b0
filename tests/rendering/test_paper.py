"""Tables for a paper: their numbers, their bold, what config may not mean, and how they print."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from sklearn import metrics

from scoresheet.rendering import outputs
from scoresheet.rendering.figures import BLUE, ORANGE
from scoresheet.rendering.tables import markdown
from scoresheet.rendering.tables.paper import paper_grid
from support import ROOT, SCORESHEET, with_texts, write_outputs
from tabulating import evaluated, in_a_paper, markdown_rows, pdf_text

HEADLINE = ["accuracy", "precision", "recall", "f1_score"]


def written(folder, inputs, **config):
    evaluation = evaluated(inputs, **config)
    write_outputs(outputs.table_outputs(evaluation.summary), folder)
    return evaluation


def figures(row):
    return [float(re.search(r"[\d.]+", cell)[0]) for cell in row]


@pytest.fixture(scope="module")
def published(nl2fol):
    """The heading and rows of the table in the README of the real files."""
    return markdown_rows((nl2fol / "README.md").read_text())


@pytest.fixture(scope="module")
def reports(nl2fol, published, tmp_path_factory):
    pairs = list(zip(published[1::2], published[2::2], strict=True))
    by_run = [{"group": a[0], "runs": [row[1]]} for a, b in pairs for row in (a, b)]
    by_system = [
        dict(zip(["group", "name"], a[0].split(", "), strict=True), runs=[a[1], b[1]])
        for a, b in pairs
    ]
    datasets = {"LOGIC": ["logic-A", "logic-B"], "LogicClimate": "logicclimate-*"}
    shared = {"metrics": HEADLINE, "decimals": 2, "caption": "Fallacy detection"}
    tables = {
        "runs": {"rows": by_run, "label": "tab:runs", **shared},
        "sides": {"rows": by_system, "datasets": datasets, **shared},
        "narrow": {
            "rows": ["gpt4o", "llm_4o", "nog_4o"],
            "datasets": ["logic-B"],
            "intervals": True,
        },
        "wide": {"datasets": ["logic-B", "logicclimate-B"], "intervals": True, "metrics": HEADLINE},
    }
    folder, inputs = tmp_path_factory.mktemp("paper"), nl2fol / "results/*_results.csv"
    config = {"missing": "positive", "ranking": {"reference": "gpt4o-logic"}, "tables": tables}
    assert not written(folder, inputs, **config).errors
    return folder


def test_config_reproduces_the_published_table(reports, published):
    text = (reports / "tables/runs.md").read_text()
    heading, *rows = markdown_rows(text)
    assert heading == published[0]
    for row, expected in zip(rows, published[1:], strict=True):
        assert [row[0], row[1].partition("<sup>")[0]] == expected[:2]
        assert figures(row[2:]) == pytest.approx(figures(expected[2:]), abs=0.011)
    assert "**" not in text
    assert "different samples" in text
    assert "counted as fallacy" in text


def test_datasets_side_by_side(reports, published):
    table = pd.read_csv(reports / "tables/sides.csv")
    for heading, rows in (("LOGIC", published[1::2]), ("LogicClimate", published[2::2])):
        assert list(table[f"{heading}: run_names"]) == [row[1] for row in rows]
        expected = np.array([figures(row[2:]) for row in rows])
        found = table[[f"{heading}: {name}" for name in HEADLINE]].to_numpy()
        assert found == pytest.approx(expected, abs=0.011)

    text = (reports / "tables/sides.md").read_text()
    key = dict(re.findall(r"\((\w)\) (\S+) \(n=200\)", text))
    marks = [re.findall("<sup>(.)</sup>", "".join(row)) for row in markdown_rows(text)[1:]]
    samples = table[["LOGIC: dataset", "LogicClimate: dataset"]].to_numpy().tolist()
    assert [[key[mark] for mark in row] for row in marks] == samples
    assert "**" not in text


def test_all_of_them_fit_a_two_column_paper(reports, published):
    names = ["runs", "sides", "narrow", "wide"]
    body = "".join(rf"\input{{tables/{name}}}" for name in names) + r"\input{reference}"
    text = in_a_paper(reports, body + r"\clearpage\noindent\includegraphics{tables/narrow.pdf}")
    printed = [line.split()[-4:] for line in text.splitlines() if line.strip()]
    for row in markdown_rows((reports / "tables/runs.md").read_text())[1:]:
        assert row[2:] in printed
    assert "minus that of gpt4o-logic" in " ".join(text.split())
    assert "tab:runs" in (reports / "paper.aux").read_text()
    kinds = [(reports / f"tables/{name}.tex").read_text().split("[")[0] for name in names[1:3]]
    assert kinds == [r"\begin{table*}", r"\begin{table}"]


def test_the_ablation(reports, nl2fol):
    def f1(run):
        given = pd.read_csv(nl2fol / f"results/{run}_results.csv")
        return metrics.f1_score(given.label == 0, given.result != "Valid")

    text = (reports / "reference.md").read_text()
    heading, *rows = markdown_rows(text)
    rows = {row[0]: dict(zip(heading, row, strict=True)) for row in rows}
    difference = f1("nog_4o_logic") - f1("gpt4o-logic")
    assert rows["nog_4o"]["Difference"].startswith(f"**{difference:.3f}**")
    assert (rows["nog_4o"]["Outcome"], rows["llm_4o"]["Outcome"]) == ("worse", "not shown")
    (across,) = (
        markdown_rows(f"{each}\n")
        for each in text.split("\n\n")
        if "| few_shot_gpt-4o_run | 100 |" in each
    )
    assert across[0][2] == "Recall"


def add(project, name, wrong, prefix="item", rows=200):
    """It misses the first `wrong` fallacies, and is right otherwise."""
    groups = (wrong, "0,Valid"), (100 - wrong, "0,LF"), (rows - 100, "1,Valid")
    project.add(name, with_texts(*groups, prefix=prefix))


@pytest.fixture
def batch(project):
    for name, wrong in (("best", 0), ("good", 20), ("near", 21), ("poor", 60)):
        add(project, f"{name}_logic", wrong)
    add(project, "good_folio", 40, "other")
    add(project, "poor_folio", 10, "other")
    return project


def table_of(project, config=(), **table):
    (made,) = evaluated(project.results, tables={"t": table}, **dict(config)).summary.tables
    return str(markdown.render(paper_grid(made)))


def test_bold_is_decided_among_the_rows_and_by_each_metric(batch):
    table = {"datasets": ["logic", "folio"], "metrics": ["recall", "specificity"], "decimals": 2}
    text = table_of(batch, rows=["poor", {"system": "good", "name": "Ours"}, "near"], **table)
    assert markdown_rows(text)[1:] == [
        ["poor", "0.40", "**1.00**", "**0.90**", "**1.00**"],
        ["Ours", "**0.80**", "**1.00**", "0.60", "**1.00**"],
        ["near", "**0.79**", "**1.00**", "–", "–"],
    ]
    assert "where there is no run" in text


def test_lower_is_better(project):
    truth = np.arange(100) % 2
    for name, sureness in (("sharp", 0.9), ("blunt", 0.6)):
        chance = np.where(truth, sureness, 1 - sureness)
        project.add(name, pd.DataFrame({"y_true": truth, "y_prob": chance}).to_csv(index=False))
    text = table_of(project, rows=["blunt", "sharp"], metrics=["brier"])
    assert markdown_rows(text)[1:] == [["blunt", "0.160"], ["sharp", "**0.010**"]]
    assert "lower is better" in text


def test_seeds_give_a_mean_and_an_incomplete_run_is_marked(project):
    for seed, wrong in enumerate((10, 20, 30)):
        add(project, f"net_seed{seed}", wrong)
    add(project, "cut", 90, rows=190)
    text = table_of(project, rows=["net", "cut", {"runs": ["net_seed0"]}], metrics=["recall"])
    assert [[cell.replace("**", "") for cell in row] for row in markdown_rows(text)[1:]] == [
        ["net", "0.800 ±0.100"],
        ["cut<sup>†</sup>", "0.100"],
        ["net_seed0", "0.900"],
    ]
    assert "3 seeds" in text
    assert "cut (95%)" in text


def test_by_default_every_system_has_a_row(batch):
    rows = markdown_rows(table_of(batch))[1:]
    assert [row[0] for row in rows] == ["logic", "", "", "", "folio", ""]
    assert len(markdown_rows(table_of(batch, datasets=["folio"]))[1:]) == 2


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ({"rows": ["god"], "datasets": ["logic"]}, "no system or run is named 'god'.*good"),
        ({"rows": [{"runs": ["good_logic", "x*"]}]}, r"no run is named 'x\*'"),
        ({"rows": ["good"], "datasets": ["Logic"]}, "no dataset is named 'Logic'.*logic"),
        ({"rows": ["good"]}, "'good' has runs on logic and folio"),
        ({"rows": ["good"], "datasets": {"All": "*"}}, "room for one under 'All'"),
        ({"rows": [{"runs": ["*_logic"]}]}, "not seeds of one system"),
        ({"rows": ["good", "best"], "datasets": ["folio"]}, "'best' is on logic, and on none"),
        ({"rows": ["best"], "datasets": ["logic", "folio"]}, "no row has a run under 'folio'"),
        ({"rows": ["best"], "metrics": ["roc_auc"]}, "no run has roc_auc"),
    ],
)
def test_config_that_cannot_be_followed_is_an_error_and_no_table(batch, table, told):
    evaluation = evaluated(batch.results, tables={"bad": table, "fine": {}})
    (error,) = evaluation.errors
    assert re.match(f"tables.bad: .*{told}", error)
    assert [each.name for each in evaluation.summary.tables] == ["fine"]


def test_the_rest_is_written_beside_a_table_that_cannot_be(project):
    add(project, "only", 10)
    project.configure(tables={"bad": {"rows": ["other"]}}).evaluate()
    assert project.findings("table")
    assert "tables.bad" in (project.reports / "report.html").read_text()
    assert not (project.reports / "tables").exists()


def test_the_figure_shows_the_table(batch):
    rows = [{"system": "good", "name": "Good one"}, {"system": "poor", "name": "Poor one"}]
    table = {
        "rows": rows,
        "datasets": ["logic", "folio"],
        "metrics": ["recall"],
        "caption": "Title",
    }
    written(batch.reports, batch.results, tables={"t": table})
    text = pdf_text(batch.reports / "tables/t.pdf")
    assert re.search("(?s)logic.*folio.*Good one.*Poor one.*Recall", text)
    assert "Title" not in text
    assert "<image" not in (batch.reports / "tables/t.svg").read_text()

    pixels = np.asarray(Image.open(batch.reports / "tables/t.png").convert("RGB"), int)
    middles = []
    for colour in (BLUE, ORANGE):
        inked = abs(pixels - list(bytes.fromhex(colour[1:]))).sum(2) < 60
        # The legend's sign is narrower than any interval.
        lines = np.flatnonzero(inked.sum(1) > 20)
        middles += [np.flatnonzero(inked[y]).mean() for y in (lines[0], lines[-1])]
    assert np.corrcoef(middles, [0.8, 0.4, 0.6, 0.9])[0, 1] > 0.99


def test_the_walk_through_in_the_docs(tmp_path, monkeypatch):
    page = (ROOT / "docs/paper.md").read_text()
    blocks = {}
    for language, code in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        blocks.setdefault(language, []).append(code)
    shutil.copytree(ROOT / "results/examples/seeds", tmp_path / "results/examples/seeds")
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(blocks["yaml"][0])
    (command,) = blocks["sh"]
    script = command.replace("scoresheet ", f"'{SCORESHEET}' ")
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)

    made = (tmp_path / "reports/tables/main.md").read_text()
    assert markdown_rows(made) == markdown_rows(page)
    assert "No pretraining" in in_a_paper(tmp_path, blocks["latex"][0])

    monkeypatch.chdir(tmp_path)
    exec(blocks["python"][0], scope := {})
    means = pd.read_csv("reports/systems.csv")["mean"]
    assert list(scope["evaluation"].systems["mean"]) == pytest.approx(list(means))
    assert yaml.safe_load(blocks["yaml"][0])["tables"]["main"]["caption"] in made
