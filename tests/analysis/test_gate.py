"""The gate, and the ways in which a bad run might slip through it."""

import re

import numpy as np
import pytest

from support import GOOD, SIX_MORE_FALSE_POSITIVES, as_csv, evaluated, verdicts, with_texts

RELEASED = with_texts((90, "0,LF"), (10, "0,Valid"), (90, "1,Valid"), (10, "1,LF"))
MUCH_WORSE = with_texts((50, "0,LF"), (50, "0,Valid"), (50, "1,Valid"), (50, "1,LF"))
A_LITTLE_WORSE = with_texts((86, "0,LF"), (14, "0,Valid"), (90, "1,Valid"), (10, "1,LF"))
TIMEOUTS = with_texts((1, "0,LF"), (99, "0,timeout"), (100, "1,timeout"))


def first_rows(content, rows):
    return "".join(content.splitlines(keepends=True)[: rows + 1])


def failures(project, runs, condition, **config):
    evaluated(project, runs, gate=[condition], **config)
    return project.findings("gate")


@pytest.mark.parametrize(
    ("condition", "failure"),
    [
        ({"minimum": 0.8}, None),
        ({"runs": "a", "minimum": 0.9, "metric": "accuracy"}, None),
        ({"runs": "?", "minimum": 0.85}, "b: F1 is 0.833333, and the minimum is 0.85"),
        ({"runs": "a", "minimum": 0.5, "metric": "roc_auc"}, "ROC AUC is undefined"),
        ({"runs": "a", "not_worse_than": "b"}, None),
        ({"not_worse_than": "a", "metric": "recall"}, None),
        ({"runs": "z*", "minimum": 0}, "No scored run matches 'z*'"),
        ({"not_worse_than": "z"}, "z, the run to compare with, was not scored"),
        ({"runs": "elsewhere", "not_worse_than": "a"}, "cannot be compared"),
        ({"not_worse_than": "elsewhere"}, "no run to compare with"),
    ],
)
def test_conditions(project, condition, failure):
    runs = {"a": GOOD, "b": SIX_MORE_FALSE_POSITIVES, "elsewhere": verdicts((3, "0,LF"))}
    found = failures(project, runs, condition)
    assert [failure in text for text in found] == ([True] if failure else [])


@pytest.mark.parametrize("pattern", ["*", "candidate"])
@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        (MUCH_WORSE, "significantly worse"),
        (first_rows(MUCH_WORSE, 199), "significantly worse than released: .* on 199 items"),
        (first_rows(MUCH_WORSE, 1), "has 1 of the 200 items"),
        (first_rows(RELEASED, 120)[:-3], "has 119 of the 200 items"),
        (MUCH_WORSE.replace("item 7\n", "item seven\n"), "worse than released: .* on 199 items"),
        (MUCH_WORSE + first_rows(MUCH_WORSE, 100).partition("\n")[2], "worse .* on 200 items"),
    ],
    ids=[
        "whole",
        "less its last row",
        "one right row",
        "cut within a text",
        "reworded",
        "restarted",
    ],
)
def test_a_bad_candidate_fails_against_the_released_run(project, pattern, candidate, cause):
    runs = {"released": RELEASED, "sibling": RELEASED, "candidate": candidate}
    (text,) = failures(project, runs, {"runs": pattern, "not_worse_than": "released"})
    assert re.search(cause, text)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("texts", [True, False])
def test_a_candidate_cut_to_one_right_row_fails_a_minimum(project, copies, texts):
    whole = RELEASED if texts else verdicts((100, "0,LF"), (100, "1,Valid"))
    runs = {"released": whole} | {f"new{n}": first_rows(whole, 1) for n in range(copies)}
    found = failures(project, runs, {"minimum": 0.7})
    assert ["only 1 of the 200 items" in text for text in found] == [True] * copies
    assert failures(project, {}, {"minimum": 0.7}, datasets={"rename": {"new0": "tiny"}}) == []


def test_a_whole_run_is_no_part_of_one_that_only_repeats_items(project):
    runs = {"whole": RELEASED, "twice": RELEASED + RELEASED.partition("\n")[2]}
    assert failures(project, runs, {"minimum": 0.7}) == []


def test_a_dataset_with_a_name_of_its_own_may_lie_within_another(project):
    runs = {"a_combined": RELEASED, "a_logic": first_rows(RELEASED, 150)}
    assert failures(project, runs, {"minimum": 0.7}) == []


@pytest.mark.parametrize(
    ("config", "condition"),
    [
        ({"missing": "drop"}, {"minimum": 0.7}),
        ({"missing": "drop"}, {"not_worse_than": "released"}),
        ({}, {"minimum": 0.7, "metric": "precision"}),
    ],
)
def test_199_timeouts_and_one_right_answer(project, config, condition):
    runs = {"released": RELEASED, "candidate": TIMEOUTS}
    (text,) = failures(project, runs, condition, **config)
    assert text.startswith("candidate ")
    if "minimum" in condition:
        assert "answers 1 of 200 items" in text
        assert failures(project, {}, condition | {"answered": 0}, **config) == []


def test_a_released_run_that_hardly_answered_lets_nothing_pass(project):
    runs = {"released": TIMEOUTS, "candidate": MUCH_WORSE}
    text, *_ = failures(project, runs, {"not_worse_than": "released"}, missing="drop")
    assert text.startswith("released answers 1 of 200 items")


def test_a_declared_dataset_does_not_excuse_a_short_run(project):
    runs = {"released": RELEASED, "candidate": first_rows(RELEASED, 20)}
    declared = [{"runs": "*", "dataset": "test"}]
    (text,) = failures(project, runs, {"minimum": 0.7}, overrides=declared, missing="wrong")
    assert "answers 20 of 200 items" in text


def test_a_margin_turns_the_burden_of_proof(project):
    runs = {"released": RELEASED, "candidate": A_LITTLE_WORSE}
    condition = {"not_worse_than": "released", "metric": "recall"}
    assert failures(project, runs, condition) == []
    (text,) = failures(project, {}, condition | {"margin": 0.05})
    assert "not shown to be within 0.05 of released: the difference in recall is -0.040" in text
    assert failures(project, {}, condition | {"margin": 0.15}) == []


def test_where_lower_is_better(project):
    truth = np.arange(200) % 2
    runs = {
        name: as_csv([("y_true", "y_prob"), *((t, abs(t - miss)) for t in truth)])
        for name, miss in (("released", 0.1), ("candidate", 0.4))
    }
    brier = {"runs": "candidate", "metric": "brier"}
    assert failures(project, runs, brier | {"maximum": 0.2}) == []
    assert "is 0.16, and the maximum" in failures(project, {}, brier | {"maximum": 0.1})[0]
    assert "Give the gate a maximum" in failures(project, {}, brier | {"minimum": 0.1})[0]
    assert "higher by 0.150" in failures(project, {}, brier | {"not_worse_than": "released"})[0]
    assert failures(project, {}, brier | {"runs": "released", "not_worse_than": "candidate"}) == []


def test_a_run_that_has_lost_its_scores_is_named_and_fails(project):
    rows = [(t, t, abs(t - 0.1) if i < 2 else "") for i, t in enumerate(np.arange(200) % 2)]
    runs = {"a": as_csv([("y_true", "y_pred", "y_prob"), *rows])}
    (text,) = failures(project, runs, {"metric": "roc_auc", "minimum": 0.9}, missing="drop")
    assert "answers 2 of 200 items" in text
    assert "has no score for 198 of 200 items" in project.findings("missing_scores")[0]


@pytest.mark.parametrize(
    ("missing", "least"), [("drop", 180), ("negative", 100), ("positive", 100)]
)
def test_the_share_that_a_run_must_answer(project, missing, least):
    runs = {
        name: with_texts((answered, "0,LF"), (200 - answered, "0,"))
        for name, answered in (("enough", least), ("short", least - 1))
    }
    (text,) = failures(project, runs, {"minimum": 0}, missing=missing)
    assert text.startswith(f"short answers {least - 1} of 200 items")
