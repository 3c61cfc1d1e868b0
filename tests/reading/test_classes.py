"""Which class is positive, what counts as a class, and what answers and scores are taken for."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import scoresheet
from scoresheet import Refusal

QUICK = {"intervals": {"draws": 100}}
ONE = {"positive": [1], "negative": [0]}
ZERO = {"positive": [0], "negative": [1]}
YES = {"positive": ["Yes"], "negative": ["No"]}
# F1 is 0.5 if 1 is positive, and 0.75 if 0 is.
SKEWED = (1, "1,1"), (2, "1,0"), (3, "0,0")


def table(header, *groups):
    rows = [row for times, row in groups for _ in range(times)]
    extra = header.endswith(("articles", "message"))
    return header + "\n" + "".join(f"{r}{f',text {i}' * extra}\n" for i, r in enumerate(rows))


@pytest.fixture
def score(tmp_path):
    def scored(header, *groups, **config):
        (tmp_path / "a.csv").write_text(table(header, *groups))
        return scoresheet.score(tmp_path / "a.csv", **QUICK, **config)

    return scored


@pytest.fixture
def findings(tmp_path):
    """Of the file that was last scored."""

    def found(kind, **config):
        frame = scoresheet.evaluate(tmp_path / "a.csv", **QUICK, **config).findings
        return list(frame.text[frame.kind == kind])

    return found


def value(card, metric):
    return card.estimate(metric).value


@pytest.mark.parametrize(
    ("header", "config", "positive", "f1", "policy"),
    [
        ("label,result", {}, "fallacy", 0.75, "negative"),
        ("Label, Result", {}, "fallacy", 0.75, "negative"),
        ("label,prediction,articles", {}, "fallacy", 0.75, "negative"),
        ("label,guess,articles", {"columns": {"result": "guess"}}, "fallacy", 0.75, "negative"),
        ("label,result,message", {"columns": {"text": "message"}}, "fallacy", 0.75, "negative"),
        ("label,result,message", {"columns": {"id": "message"}}, "fallacy", 0.75, "negative"),
        ("label,result", {"classes": {"positive": "spam"}}, "spam", 0.75, "negative"),
        ("label,result", {"values": {"label": ZERO}}, "fallacy", 0.75, "negative"),
        ("label,result", {"values": {"result": ZERO}}, "fallacy", 0.75, "negative"),
        ("label,result", {"values": {"result": {"missing": ["x"]}}}, "fallacy", 0.75, "negative"),
        ("label,result", {"positive": 1}, "1", 0.5, "wrong"),
        ("label,result", {"values": {"label": ONE, "result": ONE}}, "1", 0.5, "wrong"),
        ("y_true,y_pred", {"values": {"label": ZERO, "result": ZERO}}, "0", 0.75, "wrong"),
        ("y_true,y_pred", {}, "1", 0.5, "wrong"),
        ("label,prediction", {}, "1", 0.5, "wrong"),
        ("y_true,y_pred", {"positive": 0}, "0", 0.75, "wrong"),
        ("y_true,y_pred", {"positive": True}, "1", 0.5, "wrong"),
        ("a,b", {"columns": {"label": "a", "result": "b"}, "positive": "1"}, "1", 0.5, "wrong"),
    ],
)
def test_the_positive_class_of_0_and_1(score, header, config, positive, f1, policy):
    card = score(header, *SKEWED, **config)
    assert (card.kind.positive, card.f1_score, card.settings.missing) == (positive, f1, policy)
    assert ("fallacy" in json.dumps(card.settings.classes)) == (positive == "fallacy")


@pytest.mark.parametrize(
    ("header", "config"),
    [
        ("y_true,y_pred", {"columns": {"label": "y_true", "result": "y_pred"}}),
        ("label,y_pred", {"columns": {"result": "y_pred"}}),
        ("y_true,result", {"columns": {"label": "y_true"}}),
        ("label,y_pred", {"overrides": [{"runs": "a", "columns": {"result": "y_pred"}}]}),
        ("label,y_pred", {"columns": {"result": "y_pred"}, "classes": {"positive": "spam"}}),
        ("label,result", {"values": {"label": ONE}}),
        ("label,result", {"values": {"result": ONE}}),
    ],
)
def test_what_once_meant_0_is_asked_and_never_flipped(score, header, config):
    with pytest.raises(Refusal, match="positive"):
        score(header, *SKEWED, **config)


def test_one_value_map_says_nothing_of_the_other_columns_digits(score):
    truth = {"positive": [True], "negative": [False]}
    rows = (9, "True,1"), (9, "False,0"), (1, "True,0"), (1, "False,1")
    with pytest.raises(Refusal, match=r"values\.result"):
        score("label,result", *rows, values={"label": truth})
    with pytest.raises(Refusal, match=r"values\.label"):
        score("label,result", (9, "1,Yes"), (9, "0,No"), (2, "1,No"), values={"result": YES})
    assert score("label,result", *rows).accuracy == 0.9


def test_one_value_map_is_enough_for_nl2fols_files(score):
    rows = (3, "0,Yes"), (1, "0,No"), (2, "1,No")
    assert score("label,result,articles", *rows, values={"result": YES}).recall == 0.75
    words = {"positive": ["bad"], "negative": ["good"]}
    rows = (3, "bad,LF"), (1, "bad,Valid"), (2, "good,Valid")
    assert score("label,result", *rows, values={"label": words}).recall == 0.75


def test_nl2fols_answers_keep_their_meaning_when_valid_is_positive(score):
    card = score("label,result", (3, "0,LF"), (1, "1,LF"), (1, "1,Valid"), positive=1)
    assert (card.kind.positive, card.accuracy, card.recall) == ("valid", 0.8, 0.5)


@pytest.mark.parametrize("pair", ["false true", "No Yes", "N Y", "Negative Positive", "0.0 1.0"])
@pytest.mark.parametrize("answers", [None, "0 1", "False True"])
def test_the_second_of_a_customary_pair_is_positive(score, pair, answers):
    (no, yes), (off, on) = pair.split(), (answers or pair).split()
    card = score("y_true,y_pred", (1, f"{yes},{on}"), (2, f"{yes},{off}"), (3, f"{no},{off}"))
    assert (card.kind.positive, card.f1_score) == (yes.removesuffix(".0"), 0.5)


def test_two_other_classes_have_no_positive_one_until_it_is_named(score):
    rows = (1, "spam,spam"), (2, "spam,ham"), (3, "ham,ham")
    card = score("label,result", *rows)
    assert (card.kind.positive, card.f1_score) == (None, (0.5 + 0.75) / 2)
    assert score("label,result", *rows, positive="Spam").f1_score == 0.5
    assert score("label,result", *rows, classes={"positive": "ham"}).f1_score == 0.75
    with pytest.raises(Refusal, match="no label is"):
        score("label,result", *rows, positive=1)


def test_arrays_of_0_and_1_need_positive():
    with pytest.raises(Refusal, match="positive="):
        scoresheet.score([1, 1, 1, 0], [1, 1, 0, 0])
    assert scoresheet.score([1, 1, 1, 0], [1, 1, 0, 0], positive=1).precision == 1
    assert scoresheet.score([True, True, True, False], [True, True, False, False]).precision == 1


def test_keyed_columns_are_paired_by_key_or_refused():
    assert scoresheet.score({0: 1, 1: 0}, {0: 0, 1: 1}, positive=1).accuracy == 0
    assert scoresheet.score({"a": 1, "b": 0}, {"b": 0, "a": 1}, positive=1).accuracy == 1
    labels = pd.Series([1, 1, 0], index=[7, 8, 9])
    assert scoresheet.score(labels, labels[::-1], positive=1).accuracy == 1
    assert scoresheet.score(labels, [1, 1, 0], positive=1).accuracy == 1
    for results in (pd.Series([1, 1, 0]), labels.set_axis([7, 7, 9]), {7: 1, 8: 1}, {1, 0}, "110"):
        with pytest.raises(Refusal):
            scoresheet.score(labels, results, positive=1)
    with pytest.raises(Refusal, match="keys"):
        scoresheet.score([1, 0], {0: 1, 1: 0}, positive=1)


@pytest.mark.parametrize(
    "results",
    [
        [1, None, 0, 0],
        np.array([1, np.nan, 0, 0], np.float32),
        np.ma.masked_array([1, 1, 0, 0], [0, 1, 0, 0]),
        pd.Series([1, None, 0, 0], dtype="Int64"),
        pd.Series([True, None, False, False], dtype="boolean"),
        pd.Series(["1", None, "0", "0"], dtype="category"),
        np.array([[1], [np.nan], [0], [0]]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_every_way_to_hold_a_missing_answer(results):
    card = scoresheet.score([1, 1, 1, 0], results, positive=1, **QUICK)
    assert (card.missing, card.accuracy) == (1, 0.5)


def test_an_answer_that_is_neither_class_is_an_error(score):
    assert score("label,result", (10, "1,1"), (9, "0,0"), (1, "0,2"), positive=1).accuracy == 0.95
    assert (
        scoresheet.score([1] * 10 + [0] * 10, [1] * 10 + [0] * 9 + [2], positive=1).accuracy == 0.95
    )


def test_many_classes(score):
    card = score("label,result", (1, "2,2"), (1, "1,1"), (1, "0,0"), (1, "0,1"))
    assert card.f1_score == pytest.approx(0.7778, abs=1e-4)
    card = score("label,result", (2, "a,a"), (2, "b,b"), (1, "b,c"))
    assert (card.classes, card.accuracy, card.f1_score) == (("a", "b", "c"), 0.8, 0.9)


@pytest.mark.parametrize(
    ("rows", "classes"),
    [
        ("foo,foo bar,bar 102,102 101,101", ("101", "102", "bar", "foo")),
        ("10,10.0 9,9.0 -1,-1.0 -0.0,0", ("-1", "0", "9", "10")),
        ("c10,C10 c9,c9. c1,c1", ("c1", "c9", "c10")),
        ("007,007 7,7 1.1,1.1 1.10,1.10", ("1.1", "1.10", "007", "7")),
        ("A,A a,a .,. ?,?", (".", "?", "A", "a")),
        (
            "none,none racism,racism error,error unknown,unknown",
            ("error", "none", "racism", "unknown"),
        ),
    ],
)
def test_what_is_one_class_and_in_which_order(score, rows, classes):
    card = score("y_true,y_pred", *((1, row) for row in rows.split()))
    assert (card.classes, card.accuracy, card.missing) == (classes, 1, 0)


def test_labels_that_look_alike_are_named(score):
    card = score("y_true,y_pred", (2, "Cat,Cat"), (1, "cat,Cat"), (2, "dog,dog"))
    assert card.accuracy == 0.8
    assert "'Cat', 'cat'" in card.source.notes[0]


@pytest.mark.parametrize(
    ("header", "rows", "message"),
    [
        ("y_true,y_pred", "0,cat 1,dog 2,cow 3,ant 4,bee", "another vocabulary"),
        ("y_true,y_pred", "cat,0 dog,1 cow,2", "another vocabulary"),
        ("y_true,y_pred", "0,1 1,2 2,3 " * 5, "count from 0"),
        ("y_true,y_pred,n", "cat,cat,1 dog,cat,1 Total,,", "row 4: 'Total'"),
        ("y_true,y_pred,n", "0,0,1 1,1,1 Summe,,", "row 4: 'Summe'"),
        ("id,y_true,y_pred", "a,0,0 b,1,1 c,1,1 Total,2,2", "row 5: '2'"),
        ("y_true,y_pred", "-,- " + "0,0 1,1 " * 5, "row 2: '-'"),
        ("y_true,y_pred", "0,0 1,1 " * 5 + "5,4", "row 12: '5'"),
        ("y_true,y_pred", "0,0 1,1 Mean,0.5", "row 4: 'Mean'"),
        ("label,result", "0,LF 1,Valid 2,LF", "row 4: .*more than two classes"),
        ("y_true,y_pred", "a,a y_true,y_pred b,b", "row 3: the header is repeated"),
        ("y_true,y_pred", "a,a b,b NA,a", "row 4: the label is blank"),
        ("y_true,y_pred", "0,0 1,1 None,None", "row 4: the label is blank"),
        pytest.param("y_true,y_pred", f"a,a {'b' * 1001},a", "row 3: .*no class", id="long"),
        ("y_true,y_pred", "1.5,1.4 2.25,2.5 3.0,2.9", "regression"),
        ("y_true,y_pred", "1,1.4 2,2.5 3,2.9", "regression"),
        ("y_true,y_pred", "0,-3.2 1,2.5", "logits"),
    ],
)
def test_what_is_no_classification(score, header, rows, message):
    with pytest.raises(Refusal, match=message):
        score(header, *((1, row) for row in rows.split()))


def test_the_limit_on_classes():
    labels = np.arange(1001)
    with pytest.raises(Refusal, match=r"limits\.classes"):
        scoresheet.score(labels, labels)
    with pytest.raises(Refusal, match=r"limits\.classes"):
        scoresheet.score([2, 3, 4, 4], [2, 3, 4, 5], limits={"classes": 3})
    assert len(scoresheet.score(labels[1:], labels[1:], **QUICK).classes) == 1000


SPELLINGS = [
    lambda codes: np.array([7, -2, 30, 4])[codes],
    lambda codes: np.array([7, -2, 30, 4], np.float32)[codes],
    lambda codes: [[7, -2, 30, 4][code] for code in codes],
    lambda codes: pd.Series(np.array(["7", "-2.0", "30", "4"])[codes]),
]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=30),
    st.permutations(range(4)),
    st.sampled_from(SPELLINGS),
    st.sampled_from(SPELLINGS),
)
def test_neither_the_order_nor_the_type_of_labels_matters(rows, order, as_truth, as_answers):
    truth, answers = np.array([*rows, *((code, code) for code in range(4))]).T
    order = np.array(order)
    card = scoresheet.score(as_truth(order[truth]), as_answers(order[answers]), **QUICK)
    assert card.f1_score == pytest.approx(metrics.f1_score(truth, answers, average="macro"))
    assert value(card, "mcc") == pytest.approx(metrics.matthews_corrcoef(truth, answers))
    recalls = metrics.recall_score(truth, answers, average=None)
    names = np.array(["7", "-2", "30", "4"])[order]
    assert [card.per_class[name].recall for name in names] == pytest.approx(recalls)


@pytest.mark.parametrize(
    "answer", ["**Yes**", "(Yes)", "Answer: Yes", "1. Yes", "The answer is **yes**.", "['Yes']"]
)
def test_plain_wrappers(score, findings, answer):
    card = score("y_true,y_pred", (2, f"Yes,{answer}"), (1, "No,**Answer:** No"))
    assert (card.accuracy, card.missing) == (1, 0)
    assert f"{answer!r} as Yes (2)" in findings("extracted")[0]


def test_wrapped_letters_and_numbers(score):
    rows = "B,(B)", "A,Answer: A", "C,C)", r"D,\boxed{D}", "A,<answer>A</answer>"
    assert score("y_true,y_pred", *((1, row) for row in rows)).accuracy == 1
    assert score("y_true,y_pred", (1, "0,LABEL_0"), (1, "1,tensor(1)"), (1, "0,-0.0")).accuracy == 1
    assert score("y_true,y_pred", (10, "0,0"), (9, "1,1"), (1, "0,1. No")).missing == 1


def test_only_extract_finds_an_answer_in_a_sentence(score, findings):
    rows = (3, "Yes,No doubt about it: yes"), (2, "No,Well: no"), (1, "No,Hmm"), (1, "No,No")
    with pytest.raises(Refusal, match="extract"):
        score("y_true,y_pred", *rows)
    card = score("y_true,y_pred", *rows, extract=r": (\w+)$")
    assert (card.accuracy, card.missing) == (6 / 7, 1)
    (text,) = findings("extracted", extract=r": (\w+)$")
    assert "'yes' as Yes (3) and 'no' as No (2)" in text
    assert "missed 1: 'Hmm' (1)" in text
    with pytest.raises(Refusal, match="change extract"):
        score("y_true,y_pred", *rows[:3], extract="maybe")


def test_an_answer_about_errors_is_unknown_and_no_failure(score):
    rows = (10, "0,LF"), (8, "1,Valid"), (1, "0,Errors in this argument: Yes"), (1, "0,Error: 500")
    card = score("label,result", *rows)
    assert card.missing == 2
    assert sum(card.source.unrecognised.values()) == 1


@pytest.mark.parametrize("times", [1, 10])
@pytest.mark.parametrize("classes", ["0 1", "cat dog"])
@pytest.mark.parametrize(
    "text",
    [
        "AuthError: bad key sk-SECRET",
        "Incorrect API key: SECRET",
        "sk-SECRET",
        "SECRET12345678901234",
        "The server would not take SECRET and closed the connection",
    ],
)
def test_error_text_is_kept_out_of_what_is_stored(tmp_path, text, classes, times):
    a, b = classes.split()
    path = tmp_path / "a.csv"
    path.write_text(
        table("y_true,y_pred", (20, f"{a},{a}"), (20, f"{b},{b}"), (times, f"{a},{text}"))
    )
    try:
        evaluation = scoresheet.evaluate(path, **QUICK)
    except Refusal as refusal:
        stored = str(refusal)
    else:
        assert evaluation.cards["a"].missing == times
        stored = json.dumps(evaluation.cards["a"].to_dict()) + evaluation.findings.to_csv()
    assert "secret" not in stored.lower()


def test_ties_among_scores(score):
    card = score("y_true,y_score", (1, "1,0"), (3, "0,0"))
    assert (value(card, "average_precision"), value(card, "roc_auc")) == (0.25, 0.5)
    card = score("y_true,prob", (1, "0,0.5"), (1, "1,0.9"), (1, "1,0.5"))
    assert (value(card, "roc_auc"), card.accuracy, card.source.threshold) == (0.75, 2 / 3, 0.5)


@pytest.fixture(scope="module")
def binary():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 60)
    logit = rng.normal(2 * truth - 1, 1.5)
    p = 1 / (1 + np.exp(-logit))
    return pd.DataFrame({"y": truth, "hat": (p >= 0.5) * 1, "p": p, "q": 1 - p, "logit": logit})


def named(frame, **columns):
    return pd.DataFrame({"y_true": frame.y} | {new: frame[old] for new, old in columns.items()})


@pytest.mark.parametrize(
    "columns",
    [
        {"y_prob": "p"},
        {"y_pred": "p"},
        {"p0": "q", "p1": "p"},
        {"probs.1": "p", "probs.0": "q"},
        {"prob_0": "q"},
        {"prob_negative": "q", "prob_positive": "p"},
        {"logit": "logit", "probability": "p"},
        {"y_pred": "hat", "score": "p"},
        {"y_pred": "hat", "score": "q"},
        {"prediction": "p", "predicted_label": "hat"},
        {"y_pred": "hat", "P(benign)": "q", "P(malignant)": "p"},
    ],
    ids=" ".join,
)
def test_probabilities_by_their_usual_names(binary, columns):
    card = scoresheet.score(named(binary, **columns), **QUICK)
    assert value(card, "roc_auc") == pytest.approx(metrics.roc_auc_score(binary.y, binary.p))
    assert value(card, "log_loss") == pytest.approx(metrics.log_loss(binary.y, binary.p))
    assert card.f1_score == pytest.approx(metrics.f1_score(binary.y, binary.hat))


def test_logits_only_order_the_items(binary):
    card = scoresheet.score(named(binary, logit="logit"), **QUICK)
    assert set(card.estimates) == {"roc_auc", "average_precision"}
    assert value(card, "roc_auc") == pytest.approx(metrics.roc_auc_score(binary.y, binary.logit))
    card = scoresheet.score(named(binary, logit="logit"), threshold=1, **QUICK)
    assert card.f1_score == pytest.approx(metrics.f1_score(binary.y, binary.logit >= 1))
    assert "brier" not in card.estimates
    with pytest.raises(Refusal, match="threshold"):
        scoresheet.score(named(binary, prob="p"), threshold=50)


@pytest.mark.parametrize("name", ["confidence", "score", "max_prob"])
def test_a_confidence_is_never_the_positive_classs_probability(binary, name):
    frame = named(binary, y_pred="hat").assign(**{name: np.maximum(binary.p, binary.q)})
    card = scoresheet.score(frame, **QUICK)
    assert "roc_auc" not in card.estimates
    assert "confidence in the predicted class" in card.source.notes[0]
    card = scoresheet.score(frame, columns={"score": name}, **QUICK)
    assert value(card, "brier") == pytest.approx(metrics.brier_score_loss(binary.y, binary.p))


def test_scores_whose_class_is_in_doubt(binary):
    for frame, config in [
        (named(binary, confidence="p"), {}),
        (named(binary, prob_benign="q"), {}),
        (named(binary, prob_benign="q", prob_malignant="p"), {}),
        (named(binary, prob="p"), {"positive": 0}),
        (named(binary, score="hat"), {}),
        (named(binary, prob="p").replace({"y_true": {0: "cat", 1: "dog"}}), {}),
    ]:
        with pytest.raises(Refusal):
            scoresheet.score(frame, **config)
    unrelated = named(binary, y_pred="hat").assign(score=np.arange(60) % 7)
    assert "roc_auc" not in scoresheet.score(unrelated, **QUICK).estimates


def test_one_fraction_among_the_answers_is_never_missing(score):
    rows = (10, "1,1"), (9, "0,0"), (1, "1,0.97")
    card = score("y_true,y_pred", *rows)
    assert (card.missing, value(card, "brier")) == (0, pytest.approx(0.03**2 / 20))
    for header, groups in [
        ("label,result", rows),
        ("y_true,y_pred", [(1, "1,0.97"), (1, "1,Hmm"), (30, "1,1"), (30, "0,0")]),
    ]:
        with pytest.raises(Refusal, match="score"):
            score(header, *groups)


def test_probabilities_as_people_write_them(score):
    card = score(
        "y_true;prob", (1, "1;0,9"), (1, "0; [0.2]"), (1, "1;70%"), (1, "0;NA"), missing="drop"
    )
    assert (card.missing, value(card, "brier")) == (1, pytest.approx((0.01 + 0.04 + 0.09) / 3))
    with pytest.raises(Refusal, match="row 3: 'high'"):
        score("y_true,prob", (1, "1,0.9"), (1, "0,high"))


@pytest.mark.parametrize("cell", ["about 0.4", "inf", "7"])
def test_a_faulty_cell_among_probabilities_is_named(binary, cell):
    frame = named(binary, y_pred="hat", y_prob="p").astype(str)
    frame.loc[30, "y_prob"] = cell
    assert "row 30: " in scoresheet.score(frame, **QUICK).source.notes[0]
    with pytest.raises(Refusal, match="row 30: "):
        scoresheet.score(frame.drop(columns="y_pred"))


@pytest.mark.parametrize("name", ["{}", "prob_{}", "{}_score", ".pred_{}", "P({})"])
def test_a_column_of_probabilities_for_each_class(name):
    rng, classes = np.random.default_rng(1), np.array(["ant", "bee", "no insect"])
    truth, p = classes[rng.integers(0, 3, 40)], rng.dirichlet(np.ones(3), 40)
    frame = pd.DataFrame({"truth": truth} | {name.format(classes[i]): p[:, i] for i in (2, 0, 1)})
    for card in scoresheet.score(frame, **QUICK), scoresheet.score(truth, scores=p, **QUICK):
        assert card.accuracy == metrics.accuracy_score(truth, classes[p.argmax(axis=1)])
        assert value(card, "log_loss") == pytest.approx(metrics.log_loss(truth, p))


def test_scores_for_a_class_that_no_item_has_and_a_row_that_lacks_one(score):
    rows = (1, "a,0.7,0.2,0.1"), (1, "b,0.1,0.3,0.6"), (1, "b,0.1,0.8,0.1"), (1, "a,0.9,,0.1")
    card = score("y_true,p_a,p_b,p_c", *rows, missing="drop")
    assert (card.classes, card.missing, card.accuracy) == (("a", "b", "c"), 1, 2 / 3)
    assert value(card, "log_loss") == pytest.approx(-np.log([0.7, 0.3, 0.8]).mean())


def test_the_truth_in_one_hot_columns_is_no_probability(score):
    card = score("y_true,y_pred,cat,dog", (2, "cat,dog,1,0"), (2, "dog,dog,0,1"))
    assert "roc_auc" not in card.estimates


@pytest.mark.parametrize("grades", ["C P I C", "1 0.5 0 1.0", "True 0.5 false yes"])
def test_grades(score, grades):
    card = score("id,grade", *((1, f"q{i},{grade}") for i, grade in enumerate(grades.split())))
    assert (card.accuracy, list(card.estimates)) == (2.5 / 4, ["accuracy"])


def test_a_column_of_correct_is_used_only_where_there_are_no_classes(score):
    open_ended = [(1, f"Q{i},{i},It is {i},{i % 4 > 0}") for i in range(12)]
    card = score("question,answer,prediction,correct", *open_ended)
    assert (card.kind.name, card.accuracy) == ("graded", 0.75)
    assert score("y_true,y_pred,correct", (1, "1,1,1"), (1, "1,0,0"), (2, "0,0,1")).recall == 0.5
    with pytest.raises(Refusal, match="or be the truth"):
        score("correct,prediction", (3, "1,1"), (1, "0,0"))
    with pytest.raises(Refusal, match="row 3: '7' in 'grade' is no grade"):
        score("id,grade", (1, "a,1"), (1, "b,7"))
