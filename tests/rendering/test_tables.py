"""The tables of each kind of run, held to scikit-learn's numbers."""

import csv
import io
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import scoresheet
from scoresheet.rendering.tables import Cell, Grid, latex, layouts, markdown, spreadsheet
from scoresheet.rendering.tables import text as plain_text
from support import ROOT, read_csv, with_texts
from tabulating import compiled, evaluated, in_a_paper, markdown_rows, tabulated

EXAMPLES = ROOT / "results/examples"
SEEDS = EXAMPLES / "seeds/{dataset}/{system}_seed{seed}.csv"
ITEMS = 120
approx = partial(pytest.approx, abs=1e-9)


class Tables:
    def __init__(self, folder, inputs, **config):
        self.folder = folder / "reports"
        self.evaluation = tabulated(self.folder, inputs, **config)
        self.summary = self.evaluation.summary

    @classmethod
    def of(cls, folder, frames, **config):
        (folder / "in").mkdir()
        for name, frame in frames.items():
            pd.DataFrame(frame).to_csv(folder / "in" / f"{name}.csv", index=False)
        return cls(folder, folder / "in", **config)

    def __getitem__(self, name):
        path = self.folder / name
        return pd.read_csv(path) if name.endswith(".csv") else path.read_text()

    def files(self, run):
        return {path.name for path in (self.folder / "runs" / run).iterdir()}


def guesses(truth, skill, seed, classes=(0, 1)):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(len(truth)) < skill, truth, rng.choice(classes, len(truth)))


def frame(truth, **columns):
    return pd.DataFrame(
        {"text": [f"item {i}" for i in range(len(truth))], "y_true": truth, **columns}
    )


def reported(text, name):
    (line,) = (line for line in text.splitlines() if line.strip().startswith(f"{name} "))
    return [float(each) for each in line.split()[-4:]]


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    truth = np.arange(ITEMS) % 3 == 0
    said = {
        n: guesses(truth, skill, 1) for n, skill in (("good", 0.9), ("coin", 0.2), ("cut", 0.8))
    }
    said["inverted"] = 1 - said["good"]
    frames = {name: frame(truth * 1, y_pred=each.astype(object)) for name, each in said.items()}
    frames["good"].loc[:9, "y_pred"] = None
    frames["cut"] = frames["cut"][:-2]
    return frames, Tables.of(tmp_path_factory.mktemp("binary"), frames)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    return Tables(tmp_path_factory.mktemp("seeds"), SEEDS, ranking={"reference": "full"})


@pytest.fixture(scope="module")
def real_summary(nl2fol):
    return evaluated(nl2fol / "results/*_results.csv", ranking={"reference": "gpt4o-logic"}).summary


def test_two_classes(binary):
    frames, tables = binary
    rows = tables["comparison.csv"].set_index("run")
    for run, source in frames.items():
        truth, row = source.y_true, rows.loc[run]
        said = source.y_pred.fillna(1 - truth).astype(int)
        assert [row.tn, row.fp, row.fn, row.tp] == list(metrics.confusion_matrix(truth, said).flat)
        assert row.f1_score == row.score_if_wrong == approx(metrics.f1_score(truth, said))
        assert row.kappa == approx(metrics.cohen_kappa_score(truth, said))
        assert row.score_if_positive == approx(
            metrics.f1_score(truth, source.y_pred.fillna(1).astype(int))
        )
        assert (row.n, row.incomplete) == (len(source), run == "cut")
        expected = metrics.classification_report(truth, said, output_dict=True)["macro avg"]
        report = tables[f"runs/{run}/classification_report.txt"]
        assert reported(report, "macro avg") == pytest.approx(list(expected.values()), abs=5e-5)
        for file, label in (("false_positives.csv", 0), ("false_negatives.csv", 1)):
            errors, wrong = tables[f"runs/{run}/{file}"], source[(truth == label) & (said != label)]
            assert list(errors) == [*source, "source_row", "prediction_missing"]
            assert list(errors.text) == list(wrong.text)
            assert list(errors.source_row) == list(wrong.index + 2)
            assert list(errors.prediction_missing) == list(wrong.y_pred.isna())


def test_a_baseline_that_is_not_beaten_is_not_called_better(binary):
    _, tables = binary
    rows = {row["run"]: row for row in read_csv(tables.folder / "comparison.csv")}
    shown = {row[0].strip("*"): row[-1] for row in markdown_rows(tables["comparison.md"])}
    for run, beats, word in [
        ("good", "true", "yes"),
        ("coin", "false", "not shown"),
        ("inverted", "false", "worse"),
    ]:
        assert (rows[run]["beats_baseline"], shown[run]) == (beats, word)


def test_people_are_told_of_incomplete_runs_and_policies_in_plain_words(binary):
    _, tables = binary
    overview = plain_text.overview(tables.summary)
    for text in (tables["comparison.md"], tables["comparison.tex"].replace("\\%", "%"), overview):
        assert "(incomplete: 98%)" in text
        assert "counted as errors" in text
    assert "F1 if left out" in tables["comparison.md"]
    assert "The positive class is" in overview
    assert "label 'y_true'; result 'y_pred'" in overview


def test_many_classes(tmp_path):
    names = ["ant", "bee", "cat", "rare"]
    truth = np.array([*names[:3] * 40, "rare", "rare"])
    said = guesses(truth, 0.6, 2, names[:3])
    said[-2:], said[0] = "ant", "yak"
    source = frame(truth, y_pred=["", "", *said[::-1][2:]][::-1])
    tables, said = Tables.of(tmp_path, {"a": source}), source.y_pred.replace("", "none")
    expected = metrics.precision_recall_fscore_support(
        truth, said, labels=names, average=None, zero_division=0
    )

    by_class = tables["runs/a/per_class.csv"].set_index("class").loc[names]
    for column, values in zip(["precision", "recall", "f1_score", "n"], expected, strict=True):
        assert list(by_class[column].fillna(0)) == approx(list(values))
    row, report = tables["comparison.csv"].iloc[0], tables["runs/a/classification_report.txt"]
    macro = [each.mean() for each in expected[:3]]
    assert [row.precision, row.recall, row.f1_score] == approx(macro)
    assert reported(report, "macro avg") == pytest.approx([*macro, len(truth)], abs=5e-5)
    assert f"Accuracy is {metrics.accuracy_score(truth, said):.4f}." in report

    errors, wrong = tables["runs/a/errors.csv"].fillna("none"), said != truth
    assert list(zip(errors.true_class, errors.predicted_class, strict=True)) == list(
        zip(truth[wrong], said[wrong], strict=True)
    )
    confusions = tables["runs/a/confusions.csv"].fillna("none")
    assert confusions.n.is_monotonic_decreasing
    counted = errors.groupby(["true_class", "predicted_class"]).size().to_dict()
    assert confusions.set_index(["true_class", "predicted_class"]).n.to_dict() == counted
    assert "false_positives.csv" not in tables.files("a")
    assert markdown_rows(tables["comparison.md"])[0][2] == "Macro F1"


def test_probabilities(tmp_path):
    rng, truth = np.random.default_rng(3), np.arange(ITEMS) % 2
    chance = np.clip(rng.normal(0.35 + 0.3 * truth, 0.2), 0.01, 0.99).round(2)
    tables = Tables.of(tmp_path, {"a": frame(truth, y_prob=chance)})
    row = tables["comparison.csv"].iloc[0]
    assert row.roc_auc == approx(metrics.roc_auc_score(truth, chance))
    assert row.log_loss == approx(metrics.log_loss(truth, chance))
    for each in tables["runs/a/thresholds.csv"].itertuples():
        said = chance >= each.threshold
        expected = metrics.precision_recall_fscore_support(
            truth, said, average="binary", zero_division=np.nan
        )
        assert [each.precision, each.recall, each.f1_score] == approx(expected[:3], nan_ok=True)
        assert each.accuracy == approx(metrics.accuracy_score(truth, said))
        assert each.specificity == approx(metrics.recall_score(truth, said, pos_label=0))
    flagged, missed = (tables[f"runs/a/false_{kind}.csv"] for kind in ("positives", "negatives"))
    assert list(flagged.y_prob) == sorted(chance[(truth == 0) & (chance >= 0.5)], reverse=True)
    assert list(missed.y_prob) == sorted(chance[(truth == 1) & (chance < 0.5)])
    assert list(missed.confidence) == approx(list(1 - missed.y_prob))
    assert list(missed.text) == [f"item {row - 2}" for row in missed.source_row]


def test_logits_alone_have_scores_and_no_errors(tmp_path):
    truth = np.arange(ITEMS) % 2
    logits = np.random.default_rng(4).normal(2 * truth - 1, 2)
    tables = Tables.of(tmp_path, {"a": frame(truth, x=logits)}, columns={"score": "x"}, positive=1)
    auc = metrics.roc_auc_score(truth, logits)
    assert tables.files("a") == {"metrics.json", "classification_report.txt", "thresholds.csv"}
    assert f"{auc:.4f}" in tables["runs/a/classification_report.txt"]
    heading, row, *_ = markdown_rows(tables["comparison.md"])
    assert (heading[2], row[2][:9]) == ("ROC AUC", f"**{auc:.3f}**")


def test_grades(tmp_path):
    grades = np.random.default_rng(5).choice([0, 0.5, 1, 1, np.nan], ITEMS)
    source = {"a": {"id": [f"q{i}" for i in range(ITEMS)], "points": grades}}
    tables = Tables.of(tmp_path, source, columns={"grade": "points"})
    mean = np.nansum(grades) / ITEMS
    assert tables["comparison.csv"].accuracy[0] == approx(mean)
    assert f"{mean:.4f}" in tables["runs/a/classification_report.txt"]
    assert list(tables["runs/a/errors.csv"].grade) == approx(list(grades[grades != 1]), nan_ok=True)
    assert markdown_rows(tables["comparison.md"])[0] == ["Run", "Rank", "Accuracy", "Answered"]


def f1_by_seed(dataset, system):
    paths = sorted((EXAMPLES / "seeds" / dataset).glob(f"{system}_seed*.csv"))
    return np.array(
        [metrics.f1_score(each.y_true, each.y_pred) for each in map(pd.read_csv, paths)]
    )


def test_systems_and_their_means(seeds):
    rows, both = seeds["systems.csv"], "(mean) reviews + tweets"
    assert len(rows) == 9
    for row in rows.itertuples():
        datasets = ["reviews", "tweets"] if row.dataset == both else [row.dataset]
        scores = np.mean([f1_by_seed(name, row.system) for name in datasets], axis=0)
        expected = [scores.mean(), scores.std(ddof=1), scores.min(), scores.max()]
        assert [row.mean, row.sd, row.lowest, row.highest] == approx(expected)
        assert row.low < row.mean < row.high
        assert (
            (row.seeds, row.runs) == (3, len(row.run_names.split("; "))) == (3, 3 * len(datasets))
        )
    means = rows.set_index(["dataset", "system"])["mean"]
    pairs, ablation = seeds["system_pairs.csv"], seeds["reference.csv"]
    assert (len(pairs), len(ablation)) == (9, 6)
    for row in pairs.itertuples():
        assert row.difference == approx(
            means[row.dataset, row.system_a] - means[row.dataset, row.system_b]
        )
    for row in ablation.itertuples():
        sides = [means[row.dataset, row.system], means[row.dataset, "full"]]
        assert [row.score, row.reference_score, row.difference] == approx(
            [*sides, sides[0] - sides[1]]
        )


def test_with_seeds_people_see_systems_and_their_runs_beneath(seeds):
    document, scores = seeds["datasets/tweets/comparison.md"], f1_by_seed("tweets", "no-context")
    heading, *rows = markdown_rows(document)
    (row,) = (dict(zip(heading, row, strict=True)) for row in rows if "no-context" in row[0])
    assert f"{scores.mean():.3f}" in row["F1"]
    assert (row["SD"], row["Seeds"]) == (f"{scores.std(ddof=1):.3f}", "3")
    _, *runs = markdown_rows(document.partition("both items and seeds")[2])
    assert [row[2][:5] for row in runs if row[1] == "no-context"] == [f"{x:.3f}" for x in scores]
    overview = plain_text.overview(seeds.summary)
    assert all(f"{x:.3f}" in overview for x in scores)
    assert "Mean over reviews and tweets" in overview


def test_columns_keep_their_types_without_rows_or_values(project):
    project.add("a", with_texts((3, "0,LF"), (3, "1,Valid")))
    evaluation = evaluated(project.results)
    assert evaluation.pairwise.empty
    kinds = evaluation.pairwise.dtypes[["difference", "n", "significant"]]
    assert [each.kind for each in kinds] == ["f", "i", "b"]
    assert evaluation.comparison.roc_auc.dtype == evaluation.systems.sd.dtype == float


def test_the_overview_of_systems_has_no_empty_cell(real_summary):
    grids = [layouts.mean_grid(mean, real_summary) for mean in real_summary.means]
    grids += layouts.systems_grids(real_summary)
    shown = {row[0].text for grid in grids for row in grid.rows}
    assert shown == {each.name for each in real_summary.systems if len(each.entries) > 1}
    assert all(cell.text for grid in grids for row in grid.rows for cell in row)


def test_copies_carry_their_caption_and_fit_the_page(real_summary, tmp_path):
    comparison = real_summary.comparisons[0]
    grids = [
        layouts.standings_grid(comparison, "drop"),
        layouts.policies_grid(comparison),
        *(layouts.breakdown_grid(each, comparison) for each in comparison.breakdowns),
    ]
    copies = [str(each.render(grids[0])) for each in (latex, markdown, spreadsheet)]
    for copy in copies:
        assert all(fact in copy for fact in (comparison.dataset.name, "by F1", "left out"))
    heading, *rows, _, _ = csv.reader(io.StringIO(copies[-1]))
    assert {len(row) for row in rows} == {len(heading)}
    body = "".join(str(latex.render(grid)) for grid in grids)
    in_a_paper(tmp_path, body, r"\documentclass{article}\usepackage{booktabs,graphicx}")


def test_the_comparison_fits_its_own_page_and_a_paper(seeds):
    assert "no-pretraining" in compiled(seeds.folder, "comparison.tex")
    assert "minus that of full" in " ".join(in_a_paper(seeds.folder, r"\input{reference}").split())


@given(*[st.integers(1, 7)] * 4, st.integers(1, 2))
def test_a_grid_in_pages_shows_each_figure_once(height, width, rows, figures, labels):
    cells = [[Cell(f"{r},{c}") for c in range(labels + width)] for r in range(height)]
    grid = Grid("", list(map(str, range(labels + width))), cells, labels=labels)
    shown = [
        (row[0].text, name, cell.text)
        for page in grid.pages(rows, figures)
        for row in page.rows
        for name, cell in list(zip(page.columns, row, strict=True))[labels:]
    ]
    expected = [
        (f"{r},0", str(c), f"{r},{c}") for r in range(height) for c in range(labels, labels + width)
    ]
    assert sorted(shown) == sorted(expected)


def test_the_tables_of_a_dataset_import_nothing_heavy():
    code = (
        "import sys, scoresheet; from scoresheet.rendering import outputs;"
        f"done = scoresheet.evaluate(results={str(ROOT / 'results')!r});"
        "list(outputs.dataset_table_outputs(done.summary.comparisons[0], done.loader));"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "sklearn", "matplotlib", "scipy.stats"} & set(loaded)


def test_the_table_of_classes_shows_each_runs_f1():
    truth = list("aaaaaabbbbcc")
    runs = {"x": list("aaabbbbbbbca"), "y": list("aaaaaaaabccc")}
    tables = {
        name: pd.DataFrame({"label": truth, "prediction": said}) for name, said in runs.items()
    }
    (comparison,) = scoresheet.evaluate(tables).summary.comparisons
    for name, *cells in layouts.classes_grid(comparison).rows:
        expected = metrics.f1_score(truth, runs[name.text], average=None)
        assert [cell.value for cell in cells] == pytest.approx(list(expected))
