"""Whoever does what a refusal says, to the letter, gets the right score or another refusal."""

import io
import json
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import scoresheet
from scoresheet import Refusal
from scoresheet.api.command import main
from support import as_csv

QUICK = {"intervals": {"draws": 100}}
# 1 is what the classifier is to find. No two ways to misread these rows give the same scores.
TRUTH = [1] * 8 + [0] * 14
FOUND = [1] * 5 + [0] * 3 + [1] * 2 + [0] * 12
STALE = [1, 0] * 11
RIGHT = {"tp": 5, "fp": 2, "fn": 3, "tn": 12}
CHANCES = [0.1 + 0.5 * found + n / 100 for n, found in enumerate(FOUND)]


def advice(message):
    """Each choice in a message: the config that its lines give, and its flags if it has any."""
    _, _, text = message.partition("Add to the config ")
    for lines, flags in re.findall(
        r"(`.+?`(?: and `.+?`)*)(?: \(flags: `(.+?)`\))?(?:, or |\.$)", text
    ):
        yield yaml.safe_load("\n".join(re.findall(r"`(.+?)`", lines))), shlex.split(flags)


def added(config, lines):
    """As a user adds lines to a config that has some of their keys."""
    both = [key for key in lines if key in ("columns", "values") and key in config]
    return config | lines | {key: config[key] | lines[key] for key in both}


def holds(lines, facts):
    """Whether all that a choice says is true of the file."""
    columns, values = lines.get("columns", {}), lines.get("values", {})
    claims = [facts.get(role) == name for role, name in columns.items()]
    claims += [str(lines.get("positive", facts["labels"][1])) == facts["labels"][1]]
    for column, cells in values.items():
        own = facts["labels" if column == "label" else "answers"]
        for meaning, listed in cells.items():
            true = {"negative": own[:1], "positive": own[1:2], "missing": own[2:]}[meaning]
            claims.append([str(cell) for cell in listed] == list(true))
    return all(claims)


def by_config(path, facts, config, steps=0):
    """Where each true choice leads: a record, or None for a refusal with no true choice."""
    try:
        yield config, scoresheet.score(path, **QUICK, **config).to_dict()
    except Refusal as refusal:
        assert steps < 4, f"the advice goes round in circles: {refusal}"  # noqa: PT017
        true = [lines for lines, _ in advice(str(refusal)) if holds(lines, facts)]
        for lines in true:
            yield from by_config(path, facts, added(config, lines), steps + 1)
        if not true:
            yield config, None


def by_flags(path, facts):
    typed = []
    for _ in range(4):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            status = main(["metrics", str(path), "--json", *typed])
        if status == 0:
            return json.loads(out.getvalue())
        message = " ".join(err.getvalue().split("\n")).strip()
        typed += next(flags for lines, flags in advice(message) if flags and holds(lines, facts))
    return None


def write(folder, columns):
    path = folder / "a.csv"
    path.write_text(as_csv([list(columns), *zip(*columns.values(), strict=True)]))
    return path


def spelled(codes, words):
    return [words[code] for code in codes]


def facts(label, result=None, labels="0 1", answers=None, **more):
    words = {"labels": labels.split(), "answers": (answers or labels).split()}
    return {"label": label, "result": result, **words, **more}


WITH_FLAGS = {
    "unusual names": ({"is spam": TRUTH, "it's": FOUND}, facts("is spam", "it's")),
    "an unusual truth": ({"-churn": TRUTH, "pred": FOUND, "male": STALE}, facts("-churn", "pred")),
    "an unusual answer": ({"label": TRUTH, "guess": FOUND}, facts("label", "guess")),
    "0 is positive": (
        {"ok": spelled(TRUTH, "10"), "seems ok": spelled(FOUND, "10")},
        facts("ok", "seems ok", "1 0"),
    ),
    "rival answers": ({"y": TRUTH, "pred": STALE, "y_pred": FOUND}, facts("y", "y_pred")),
    "rival truths": ({"label": STALE, "gt": TRUTH, "pred": FOUND}, facts("gt", "pred")),
    "label is the answer": ({"label": FOUND, "truth": TRUTH}, facts("truth", "label")),
    "result is a grade": (
        {
            "label": TRUTH,
            "pred": FOUND,
            "result": [int(a == b) for a, b in zip(TRUTH, FOUND, strict=True)],
        },
        facts("label", "pred"),
    ),
    "correct is the truth": ({"correct": TRUTH, "pred": FOUND}, facts("correct", "pred")),
    "an unusual score": ({"label": TRUTH, "risk": CHANCES}, facts("label", score="risk")),
    "whose score": ({"y": TRUTH, "p_ill": CHANCES}, facts("y", score="p_ill")),
    "two scores": (
        {"y": TRUTH, "p_well": [1 - p for p in CHANCES], "p_ill": CHANCES},
        facts("y", score="p_ill"),
    ),
    "scores as results": ({"label": TRUTH, "result": CHANCES}, facts("label", score="result")),
    "one score for two words": (
        {"label": spelled(TRUTH, ["ham", "spam"]), "prob": CHANCES},
        facts("label", None, "ham spam"),
    ),
}
WITH_CONFIG = {
    "yes for 1": (
        {"label": TRUTH, "result": spelled(FOUND, ["No", "Yes"])},
        facts("label", "result", answers="No Yes"),
    ),
    "yes for 0": (
        {"label": spelled(TRUTH, "10"), "result": spelled(FOUND, ["No", "Yes"])},
        facts("label", "result", "1 0", "No Yes"),
    ),
    "numbers for words": (
        {"y_true": spelled(TRUTH, ["ham", "spam"]), "y_pred": FOUND},
        facts("y_true", "y_pred", "ham spam", "0 1"),
    ),
    "another word for LF": (
        {"label": spelled(TRUTH, "10"), "result": spelled(FOUND, ["Valid", "Fallacy"])},
        facts("label", "result", "1 0", "Valid Fallacy"),
    ),
    "LF for 1": (
        {"y_true": TRUTH, "y_pred": spelled(FOUND, ["Valid", "LF"])},
        facts("y_true", "y_pred", answers="Valid LF"),
    ),
    "a marker of failure": (
        {"y_true": TRUTH, "y_pred": [*FOUND[:5], -1, -1, *FOUND[7:]]},
        facts("y_true", "y_pred", answers="0 1 -1"),
    ),
}


@pytest.mark.parametrize("case", WITH_FLAGS | WITH_CONFIG)
def test_the_config_lines_lead_to_the_right_score(tmp_path, case):
    columns, known = (WITH_FLAGS | WITH_CONFIG)[case]
    ends = list(by_config(write(tmp_path, columns), known, {}))
    assert all(config for config, _ in ends)
    assert [record and record["confusion"] for _, record in ends] == [RIGHT] * len(ends)


@pytest.mark.parametrize("case", WITH_FLAGS)
def test_the_flags_lead_to_the_right_score(tmp_path, monkeypatch, case):
    monkeypatch.chdir(tmp_path)
    columns, known = WITH_FLAGS[case]
    assert by_flags(write(tmp_path, columns), known)["confusion"] == RIGHT


@pytest.mark.parametrize(
    ("config", "answers"),
    [
        ({"values": {"label": {"positive": [1], "negative": [0]}}}, "0 1"),
        ({"values": {"label": {"positive": [1], "negative": [0]}}}, "1 0"),
        ({"values": {"result": {"positive": ["Yes"], "negative": ["No"]}}}, "No Yes"),
        ({"values": {"result": {"positive": [1], "negative": [0]}}}, "0 1"),
    ],
)
def test_the_advice_completes_a_config_with_one_value_map(tmp_path, config, answers):
    path = write(tmp_path, {"label": TRUTH, "result": spelled(FOUND, answers.split())})
    ((cured, record),) = by_config(path, facts("label", "result", answers=answers), config)
    assert cured != config
    assert record["confusion"] == RIGHT


def test_the_advice_on_repeated_ids_and_on_ids_that_the_gold_file_lacks(tmp_path):
    columns = {"k": [*range(22)] * 2, "y": TRUTH * 2, "pred": FOUND * 2, "try": [1] * 22 + [2] * 22}
    known = facts("y", "pred", sample="try", id=None)
    ((_, record),) = by_config(write(tmp_path, columns), known, {"columns": {"id": "k"}})
    assert record["confusion"] == {cell: 2 * count for cell, count in RIGHT.items()}

    (tmp_path / "gold.txt").write_text("".join(f"{label}\n" for label in TRUTH))
    path = write(tmp_path, {"id": range(500, 522), "pred": FOUND})
    ((cured, record),) = by_config(path, known, {"gold": str(tmp_path / "gold.txt")})
    assert (cured["columns"], record["confusion"]) == ({"id": None}, RIGHT)


VOCABULARIES = ["0 1", "1 0", "No Yes", "false true", "ham spam", "-1 1", "1 2", "Valid LF"]


@settings(max_examples=150)
@given(
    label=st.sampled_from(["y_true", "target", "is_spam", "Class", "a: b"]),
    result=st.sampled_from(["result", "y_pred", "guess", "answer", "#1"]),
    labels=st.sampled_from(VOCABULARIES[:-1]),
    answers=st.sampled_from([None, *VOCABULARIES]),
    other=st.sampled_from([None, "label", "prediction", "male"]),
    stated=st.sets(st.sampled_from(["label", "result"])),
)
def test_any_true_advice_leads_to_the_right_score(
    tmp_path_factory, label, result, labels, answers, other, stated
):
    # What a cell of 0 or 1 means cannot be told where two columns use it for different classes.
    answers = answers or labels
    sides = [{word: side for side, word in enumerate(each.split())} for each in (labels, answers)]
    if any(sides[0][word] != sides[1][word] for word in sides[0].keys() & sides[1]) or (
        labels != answers and "1 0" in (labels, answers)
    ):
        answers = labels
    known = facts(label, result, labels, answers)
    columns = {label: spelled(TRUTH, known["labels"]), result: spelled(FOUND, known["answers"])}
    # A usual name on the wrong column is a doubt only beside a usual name on the right one.
    if other == "male" or (other and (label, result) == ("y_true", "y_pred")):
        columns[other] = spelled(STALE, known["answers" if other == "prediction" else "labels"])
    path = write(tmp_path_factory.mktemp("advice"), columns)
    start = {"columns": {role: known[role] for role in stated}}

    for config, record in by_config(path, known, start):
        if record is None:
            continue
        assert record["accuracy"] == pytest.approx(metrics.accuracy_score(TRUTH, FOUND))
        if "positive" in config or "label" in config.get("values", {}):
            assert record["confusion"] == RIGHT
        elif record["confusion"]:
            assert record["settings"]["classes"]["positive"] in ("1", "Yes", "true")
