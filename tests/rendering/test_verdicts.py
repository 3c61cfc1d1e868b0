"""The sentences on who leads say what the tests found, and agree with the bold rows."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import scoresheet
from scoresheet.rendering.sentences import methods, verdict
from support import with_texts
from tabulating import markdown_rows, tabulated


def verdict_of(evaluation, policy=None):
    (comparison,) = evaluation.summary.comparisons
    return verdict(comparison, policy)


def answering(*answers):
    """A run on items that are all right, wrong or unanswered: (times, "1") and so on."""
    grades = [grade for times, grade in answers for _ in range(times)]
    return pd.DataFrame({"id": [f"q{n}" for n in range(len(grades))], "correct": grades})


def test_where_every_test_is_withheld_it_says_so_and_nothing_is_bold(project):
    truth = [*["common"] * 60, *(f"rare {n}" for n in range(20))]
    for name, right in (("good", 78), ("fair", 70), ("poor", 62)):
        said = [*truth[:right], *["common"] * (80 - right)]
        project.add(name, pd.DataFrame({"label": truth, "prediction": said}).to_csv(index=False))
    evaluation = project.configure(tables={"main": {}}).evaluate()
    assert evaluation.pairwise.p_value.isna().all()
    assert not evaluation.comparison.among_best.any()
    assert not evaluation.systems.among_best.any()
    assert verdict_of(evaluation).lead == "no test"
    assert "*" not in repr(evaluation)
    for name in ("comparison.md", "comparison.tex", "tables/main.md", "tables/main.tex"):
        text = (project.reports / name).read_text()
        assert "allow no test" in text
        assert not re.search(r"cannot be told|\*\*|textbf", text)
    page = (project.reports / "report.html").read_text()
    assert "These items allow no test of the differences." in page
    assert "not shown to differ" not in page


def test_a_run_with_no_test_against_the_leader_is_not_bold(project):
    runs = {
        "first": answering((40, "1"), (40, "")),
        "close": answering((38, "1"), (2, "0"), (40, "")),
        "apart": answering((40, ""), (30, "1"), (10, "0")),
    }
    for name, run in runs.items():
        project.add(name, run.to_csv(index=False))
    evaluation = tabulated(project.reports, project.results, missing="drop")
    assert list(evaluation.comparison.among_best) == [True, True, False]
    assert verdict_of(evaluation).sentence.endswith("cannot be told from close.")
    assert "There is no test for apart." in (project.reports / "comparison.md").read_text()

    del runs["close"]
    runs["poor"] = answering((10, "1"), (30, "0"), (40, ""))
    found = verdict_of(scoresheet.evaluate(runs, missing="drop"))
    assert found.lead == "no test"
    assert found.sentence.endswith("but has no test against apart.")


def test_a_run_that_only_another_beats_is_no_rival_of_the_leader():
    runs = {
        "first": answering((30, "1"), (170, "")),
        "second": answering((10, "1"), (20, "0"), (170, "1")),
        "third": answering((30, "1"), (170, "0")),
    }
    evaluation = scoresheet.evaluate(runs, missing="drop")
    assert list(evaluation.pairwise.outcome) == ["better", "not shown", "better"]
    assert list(evaluation.comparison.among_best) == [True, False, False]
    found = verdict_of(evaluation)
    assert found.sentence.endswith("is the only run that no other beats significantly.")


def test_on_the_real_files_the_sentence_counts_the_bold_rows(nl2fol, tmp_path):
    tabulated(tmp_path, nl2fol / "results/*_results.csv", missing="drop")
    counted = 0
    for path in tmp_path.glob("datasets/*/comparison.md"):
        if said := re.search(r"cannot be told from (\d+) other runs", text := path.read_text()):
            assert int(said[1]) + 1 == sum(row[0].startswith("**") for row in markdown_rows(text))
            counted += 1
    assert counted >= 2


@settings(max_examples=25)
@given(st.integers(0, 2**32))
def test_the_rivals_in_the_sentence_are_the_bold_rows(seed):
    rng, runs = np.random.default_rng(seed), {}
    for name in "abcdef":
        grades = np.where(rng.random(60) < rng.uniform(0.5, 1), "1", "0")
        grades[rng.random(60) < rng.choice([0, 0.7])] = ""
        runs[name] = answering(*((1, grade) for grade in grades))
    evaluation = scoresheet.evaluate(runs, missing="drop")
    found, table = verdict_of(evaluation), evaluation.comparison
    leader, *others = table.run[table.among_best]
    if leader != found.leader:
        assert "is behind" in found.sentence
    elif len(others) > 2:
        assert found.sentence.endswith(f"cannot be told from {len(others)} other runs.")
    elif others:
        assert found.sentence.endswith(f"cannot be told from {' and '.join(others)}.")
    else:
        assert found.lead == "clear lead"


SKIPS_NEGATIVES = with_texts((76, "0,LF"), (24, "0,Valid"), (3, "1,LF"), (2, "1,Valid"), (95, "1,"))


def test_the_baseline_is_scored_on_the_items_that_the_run_was_tested_on(project):
    project.add("skips", SKIPS_NEGATIVES)
    evaluation = tabulated(project.reports, project.results, missing="drop")
    (row,) = evaluation.comparison.itertuples()
    always = f1_score([1] * 100 + [0] * 5, [1] * 105)
    assert (round(row.f1_score, 2), row.baseline_outcome) == (0.85, "worse")
    assert row.baseline_score == pytest.approx(always)
    assert verdict_of(evaluation).sentence.endswith(
        f"significantly worse than the “always fallacy” baseline ({always:.3f} on the 105 items "
        "that it answered)."
    )
    assert f"skips against “always fallacy” ({always:.3f})" in project.findings("baseline")[0]
    assert "on the items that it answered" in (project.reports / "comparison.tex").read_text()
    assert verdict_of(evaluation, "positive").sentence.endswith("baseline (0.667).")


def test_a_run_cannot_beat_the_baseline_by_skipping_the_commonest_class(project):
    project.add("skips", SKIPS_NEGATIVES + "".join(f"1,,more {n}\n" for n in range(100)))
    config = {"missing": "drop", "ranking": {"metric": "accuracy"}}
    (row,) = tabulated(project.reports, project.results, **config).comparison.itertuples()
    assert (row.baseline, row.baseline_outcome) == ("always fallacy", "worse")
    assert row.baseline_score == pytest.approx(100 / 105)


@pytest.mark.parametrize(
    ("classes", "metric", "method", "seeds", "named", "unnamed"),
    [
        (2, "f1_score", "bayesian", 1, ["Bayesian", "closed form", "permutation"], "draws"),
        (2, "mcc", "bayesian", 1, ["Bayesian", "400 draws"], "seeds"),
        (2, "mcc", "percentile", 1, ["percentile", "400"], "Bayesian"),
        (2, "roc_auc", "bayesian", 1, ["jackknife", "DeLong"], "permutation"),
        (3, "f1_score", "bayesian", 1, ["macro F1", "jackknife"], "permutation"),
        (3, "accuracy", "bayesian", 1, ["permutation"], "Bayesian"),
        (2, "f1_score", "bayesian", 2, ["between seeds"], "permutation"),
    ],
)
def test_the_methods_paragraph_names_what_applies(classes, metric, method, seeds, named, unnamed):
    rng, truth, tables = np.random.default_rng(0), np.arange(30) % classes, {}
    for seed in range(seeds):
        predicted = np.where(rng.random(30) < 0.7, truth, (truth + 1) % classes)
        table = pd.DataFrame({"y_true": truth, "y_pred": predicted})
        if classes == 2:
            table["y_prob"] = (predicted + rng.random(30)) / 2
        tables[f"model_seed{seed}"] = table
    config = {"ranking": {"metric": metric}, "intervals": {"method": method, "draws": 400}}
    text = methods(scoresheet.evaluate(tables, **config).summary.comparisons)
    assert all(words in text for words in named)
    assert unnamed not in text
