"""What the figures show, read from their pixels and from where their words stand."""

import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import uniform_filter
from sklearn import metrics
from sklearn.calibration import calibration_curve

import scoresheet
from pictures import DPI, Seen
from scoresheet.core.model import Estimate
from scoresheet.rendering import outputs
from scoresheet.rendering.figures import lettering, styled
from scoresheet.rendering.figures.paper import paper_figure
from support import HOSTILE_NAMES

BLUE, ORANGE, GREY = (31, 99, 168), (200, 97, 26), (230, 233, 237)
BAR, INK, WHITE = (132, 169, 207), (28, 37, 48), (255, 255, 255)
ANIMALS = np.array(["ant", "bee", "cat", "dog"])
TYPES = np.array(["circular", "slope", "strawman"])
CURVES = {"roc", "precision_recall", "reliability"}


def evaluate(tables, **config):
    return scoresheet.evaluate(tables, intervals={"draws": 500}, **config)


def by_name(files):
    return {path.rpartition("/")[2]: content for path, content in files}


def run_figures(result, formats):
    return by_name(outputs.plot_outputs(result, formats))


def of_run(evaluation, run, formats=("pdf",)):
    return run_figures(evaluation.loader.result(run), formats)


def of_dataset(evaluation, formats=("pdf",)):
    (comparison,) = evaluation.summary.comparisons
    return by_name(outputs.dataset_figure_outputs(comparison, formats))


def names(files):
    return {name.partition(".")[0] for name in files}


def two_classes(skill, seed=0, n=400):
    truth = (np.arange(n) % 5 < 2).astype(int)
    noise = np.random.default_rng(seed).normal(size=n)
    score = 1 / (1 + np.exp(-skill * (noise + skill * (truth - 0.5))))
    return {"id": np.arange(n), "y_true": truth, "y_pred": (score > 0.5) * 1, "y_prob": score}


def many_classes(classes, n, skill=0.7):
    rng = np.random.default_rng(0)
    truth = np.append(np.arange(len(classes)), rng.integers(len(classes), size=n - len(classes)))
    wrong = (truth + rng.geometric(0.6, n)) % len(classes)
    said = np.where(rng.random(n) < skill, truth, wrong)
    return {"y_true": classes[truth], "y_pred": classes[said]}


def fallacies(found):
    """Of 20 fallacies of each type, it finds so many."""
    answers = ["LF" if i < count else "Valid" for count in found for i in range(20)]
    return {
        "label": [0] * 60 + [1] * 20,
        "result": answers + ["Valid"] * 20,
        "updated_label": [*np.repeat(TYPES, 20), *[""] * 20],
        "articles": [f"text {i}" for i in range(80)],
    }


# The twins differ in too few items for any test to tell them apart.
RUNS = {"weak": two_classes(0.5), "strong": two_classes(2.5), "twin": two_classes(2.45)}
PETS = many_classes(ANIMALS, 300)


@pytest.fixture(scope="module")
def three():
    return evaluate(RUNS)


@pytest.fixture(scope="module")
def weak(three):
    return of_run(three, "weak")


@pytest.fixture(scope="module")
def together(three):
    return of_dataset(three)


@pytest.fixture(scope="module")
def pets():
    return of_run(evaluate({"pets": PETS}), "pets")


@pytest.fixture(scope="module")
def typed():
    runs = {"keen": fallacies([19, 10, 15]), "shy": fallacies([2, 12, 6])}
    return of_dataset(evaluate(runs), ["pdf", "svg"])


def test_each_kind_of_run_gets_its_figures(three, weak, together, pets, typed):
    assert names(weak) == {"metrics", "confusion_matrix", *CURVES}
    assert names(together) == {"forest", "pairwise", *CURVES}
    assert names(pets) == {"metrics", "confusion_matrix", "per_class"}
    assert names(typed) == {"forest", "pairwise", "recall_by_type"}
    assert set(of_run(three, "weak", [])) == {f"{name}.png" for name in names(weak)}

    table = RUNS["weak"]
    logits = evaluate({"a": {"y_true": table["y_true"], "score": 9 * table["y_prob"] - 5}})
    assert names(of_run(logits, "a", [])) == {"metrics", "roc", "precision_recall"}
    assert names(of_dataset(logits, [])) == {"forest", "roc", "precision_recall"}
    graded = of_run(evaluate({"a": {"mark": [1, 0.5, 0, 1] * 9}}, columns={"grade": "mark"}), "a")
    assert names(graded) == {"metrics"}
    assert Seen(graded, "metrics").row("Accuracy") == "Accuracy 0.625"


def test_the_png_shows_what_the_pdf_does(weak, together, pets, typed):
    """The other tests read words in the PDF, and the PNG's are drawn another way."""
    for files in (weak, together, pets, typed):
        for name in names(files):
            seen = Seen(files, name)
            assert len(seen.words) > 15, name
            for word in seen.words:
                box = np.s_[int(word.top) : int(word.bottom), int(word.left) : int(word.right) + 1]
                assert np.ptp(seen.pixels[box].sum(2)) > 120, (name, word)
            apart = uniform_filter((seen.pixels - seen.printed).astype(float), (15, 15, 1))
            assert np.abs(apart).max() < 50, name


def test_bars_and_whiskers(three, weak):
    seen, table = Seen(weak, "metrics"), RUNS["weak"]
    pixel, answers = seen.across(), (table["y_true"], table["y_pred"])
    for word, metric, expected in [
        ("Accuracy", "accuracy", metrics.accuracy_score(*answers)),
        ("Precision", "precision", metrics.precision_score(*answers)),
        ("Recall", "recall", metrics.recall_score(*answers)),
        ("F1", "f1_score", metrics.f1_score(*answers)),
        ("ROC", "roc_auc", metrics.roc_auc_score(table["y_true"], table["y_prob"])),
    ]:
        assert seen.row(word).endswith(f" {expected:.3f}")
        y, within = seen.leftmost(word).y, (pixel(0) - 5, pixel(1))
        assert seen.extent(BAR, y - 9, *within) == pytest.approx(pixel([0, expected]), abs=3)
        interval = three.cards["weak"].ci[metric]
        assert seen.extent(INK, y, *within) == pytest.approx(pixel(interval), abs=3)


def assert_matrix(seen, truth, said, classes, columns=None):
    columns = list(classes) if columns is None else columns
    counts = metrics.confusion_matrix(truth, said, labels=columns)[: len(classes)]
    shades = []
    for (row, column), count in np.ndenumerate(counts):
        word = seen.cell(classes[row], columns[column])
        assert (int(word.text) if word else 0) == count
        if word:
            shades.append((count / counts[row].sum(), seen.behind(word).sum()))
    brightness = [each for _, each in sorted(shades)]
    assert brightness == sorted(brightness, reverse=True)
    assert brightness[0] > brightness[-1] + 30


def test_the_matrix_of_two_classes():
    truth, said = np.repeat([["sick", "well"] * 2, ["sick"] * 2 + ["well"] * 2], [31, 5, 12, 52], 1)
    files = of_run(evaluate({"a": {"y_true": truth, "y_pred": said}}, positive="sick"), "a")
    seen = Seen(files, "confusion_matrix")
    assert_matrix(seen, truth, said, ["sick", "well"])
    assert seen.leftmost("Truth").x < seen.leftmost("sick").x
    assert seen.lowest("Predicted").y > seen.lowest("sick").y
    for count, kind in {
        "31": "true positive",
        "12": "false negative",
        "5": "false positive",
    }.items():
        above = seen.leftmost(count)
        below = [w for w in seen.words if 10 < w.y - above.y < 50 and abs(w.x - above.x) < 70]
        assert " ".join(word.text for word in below) == kind


def test_the_matrix_of_more_classes(pets):
    assert_matrix(Seen(pets, "confusion_matrix"), PETS["y_true"], PETS["y_pred"], ANIMALS)


def test_missing_answers_have_a_column():
    said = np.where(np.arange(300) % 7, PETS["y_pred"], "")
    seen = Seen(of_run(evaluate({"a": PETS | {"y_pred": said}}), "a"), "confusion_matrix")
    said = np.where(said == "", "(missing)", said)
    assert_matrix(seen, PETS["y_true"], said, ANIMALS, [*ANIMALS, "(missing)"])
    assert "86% answered (the rest counted as errors)" in seen.text


def test_fifty_classes_can_be_read():
    classes = np.array([f"kind{i:02}" for i in range(50)])
    table = many_classes(classes, 3000)
    scores = evaluate({"a": table}).loader.result("a")
    seen = Seen(run_figures(scores, ["pdf"]), "confusion_matrix")
    assert_matrix(seen, table["y_true"], table["y_pred"], classes)
    assert min(word.bottom - word.top for word in seen.words if word.text.isdigit()) > 12

    cells = [(0, 0, 1234), (10, 10, 56_789), (20, 20, 2_340_000)]
    huge = replace(scores, card=replace(scores.card, confusion_cells=cells))
    seen = Seen(run_figures(huge, ["pdf"]), "confusion_matrix")
    assert [seen.cell(name, name).text for name in classes[:21:10]] == ["1234", "57k", "2.3M"]


def test_past_fifty_classes_the_commonest_confusions_and_the_worst_classes_are_shown():
    truth = np.repeat([f"kind{i:02}" for i in range(80)], 20)
    said = truth.copy()
    said[60:69], said[1500:1504], said[200] = "kind41", "kind02", "kind11"
    files = of_run(evaluate({"a": {"y_true": truth, "y_pred": said}}), "a")
    seen = Seen(files, "confusion_matrix")
    assert [seen.row(name) for name in ("kind03", "kind75", "kind10")] == [
        "kind03 → kind41 9 of 20",
        "kind75 → kind02 4 of 20",
        "kind10 → kind11 1 of 20",
    ]
    assert seen.leftmost("kind03").y < seen.leftmost("kind75").y < seen.leftmost("kind10").y
    pixel = seen.across()
    bar = seen.extent(BAR, seen.leftmost("kind75").y, pixel(0) - 5, pixel(9))
    assert bar == pytest.approx(pixel([0, 4]), abs=3)

    seen = Seen(files, "per_class")
    shown = sorted((w for w in seen.words if w.text.startswith("kind")), key=lambda w: w.y)
    worst = np.argsort(metrics.f1_score(truth, said, average=None))[:6]
    assert [word.text for word in shown[:6]] == [f"kind{code:02}" for code in worst]
    assert len(shown) == 50
    assert "The 50 of 80 classes with the lowest F1" in seen.text


def test_scores_by_class(pets):
    seen = Seen(pets, "per_class")
    expected = metrics.precision_recall_fscore_support(PETS["y_true"], PETS["y_pred"], average=None)
    titles = [word.text for word in seen.level_with(seen.lowest("Recall"))]
    assert titles == ["Precision", "Recall", "F1"]
    for name, *scores, support in zip(ANIMALS, *expected, strict=True):
        assert seen.row(name) == f"{name} ({support}) " + " ".join(f"{s:.2f}" for s in scores)
        for panel, score in enumerate(scores):
            pixel, y = seen.across(panel, 3), seen.leftmost(name).y
            assert np.mean(seen.extent(BLUE, y - 5, *pixel([0, 1]))) == pytest.approx(
                pixel(score), abs=2
            )
            low, high = seen.extent(BLUE, y, *pixel([0, 1]))
            assert low < pixel(score - 0.06) < pixel(score + 0.06) < high


def assert_curves(files, table, colour_of):
    truth, score = table["y_true"], table["y_prob"]
    precision, recall, _ = metrics.precision_recall_curve(truth, score)
    observed, predicted = calibration_curve(truth, score, n_bins=10, strategy="uniform")
    sizes = np.histogram(score, np.linspace(0, 1, 11))[0]
    full = sizes[sizes > 0] >= 10
    for name, (x, y), least in [
        ("roc", metrics.roc_curve(truth, score)[:2], 0.9),
        ("precision_recall", (recall, precision), 0.9),
        ("reliability", (predicted[full], observed[full]), 1),
    ]:
        seen = Seen(files, name)
        colour, points = colour_of(seen), zip(seen.across()(x), seen.up()(y), strict=True)
        # Another run's line may lie over a few of the points.
        assert np.mean([seen.has(colour, *point) for point in points]) >= least, name


def test_a_runs_curves(weak):
    table = RUNS["weak"]
    assert_curves(weak, table, lambda _: BLUE)
    for name, title, score in [
        ("roc", "ROC AUC", metrics.roc_auc_score),
        ("precision_recall", "Average precision", metrics.average_precision_score),
        ("reliability", "Brier score", metrics.brier_score_loss),
    ]:
        assert f"{title}: {score(table['y_true'], table['y_prob']):.3f} [" in Seen(weak, name).text
    seen = Seen(weak, "roc")
    assert seen.lowest("False").y > seen.up()(0)
    assert seen.leftmost("True").x < seen.across()(0)


def test_overlaid_curves_have_the_colours_of_their_legend(together):
    assert_curves(together, RUNS["weak"], lambda seen: seen.key("weak"))
    seen = Seen(together, "roc")
    for a, b in combinations(map(seen.key, RUNS), 2):
        assert np.abs(a - b).sum() > 100
    for name, table in RUNS.items():
        auc = metrics.roc_auc_score(table["y_true"], table["y_prob"])
        assert seen.row(name).endswith(f"{name} {auc:.3f}")
        assert seen.leftmost(name).left - 60 > seen.across()(1)


def test_each_class_has_its_curve():
    truth = PETS["y_true"]
    hits = truth[:, None] == ANIMALS
    odds = np.exp(np.random.default_rng(0).normal(size=hits.shape) + hits * [0.3, 1, 2, 4])
    chances = odds / odds.sum(1, keepdims=True)
    table = {"y_true": truth} | {f"p_{name}": chances[:, i] for i, name in enumerate(ANIMALS)}
    seen = Seen(of_run(evaluate({"a": table}, columns={"score": "p_{class}"}), "a"), "roc")
    for word, part in {"All": np.s_[:], "ant": np.s_[:, 0]}.items():
        x, y, _ = metrics.roc_curve(hits[part].ravel(), chances[part].ravel())
        colour, points = seen.key(word), zip(seen.across()(x), seen.up()(y), strict=True)
        assert np.mean([seen.has(colour, *point) for point in points]) > 0.85
    auc = metrics.roc_auc_score(truth, chances, multi_class="ovo")
    assert f"ROC AUC (one against one): {auc:.3f}" in seen.text


def test_the_forest(three, together):
    seen = Seen(together, "forest")
    f1 = {name: metrics.f1_score(table["y_true"], table["y_pred"]) for name, table in RUNS.items()}
    assert sorted(RUNS, key=lambda name: seen.leftmost(name).y) == sorted(f1, key=f1.get)[::-1]
    pixel = seen.across()
    for name, score in f1.items():
        y, (low, high) = seen.leftmost(name).y, three.cards[name].ci["f1_score"]
        assert seen.row(name) == f"{name} {score:.3f} [{low:.3f}, {high:.3f}]"
        drawn = seen.extent(BLUE, y, seen.leftmost(name).right, pixel(1))
        assert drawn == pytest.approx(pixel([low, high]), abs=3)
        assert tuple(seen.colour(pixel(score), y)) == (WHITE if name == "weak" else BLUE)
    always = metrics.f1_score(RUNS["weak"]["y_true"], np.ones(400))
    assert f" {always:.3f} [" in seen.row("always")


@pytest.mark.parametrize(
    ("metric", "score", "column"),
    [("f1_score", metrics.f1_score, "y_pred"), ("brier", metrics.brier_score_loss, "y_prob")],
)
def test_blue_is_better_whichever_way_the_metric_goes(metric, score, column):
    runs = {name: {key: run[key] for key in ("y_true", column)} for name, run in RUNS.items()}
    seen = Seen(of_dataset(evaluate(runs, ranking={"metric": metric})), "pairwise")
    assert ("lower is better" in seen.text) == (metric == "brier")
    scores = {name: score(table["y_true"], table[column]) for name, table in RUNS.items()}
    expected = {("strong", "weak"): BLUE, ("weak", "strong"): ORANGE, ("weak", "twin"): ORANGE}
    if metric == "f1_score":
        expected["twin", "strong"] = GREY
    for (a, b), colour in expected.items():
        word = seen.cell(a, seen.row(b).split()[1])
        assert word.text == f"{scores[a] - scores[b]:+z.3f}"
        assert tuple(seen.behind(word)) == colour
    assert "Blue: the row is significantly better. Orange: worse." in seen.text


def test_recall_by_type(typed):
    seen = Seen(typed, "recall_by_type")
    # Poppler breaks slanted words apart, and the SVG names each text that it draws.
    slanted = re.findall(
        r"<!-- (\w+) \(20\) -->\s*<g [^>]*translate\(([\d.]+)", typed["recall_by_type.svg"].decode()
    )
    assert [name for name, _ in slanted] == list(TYPES)
    columns = [word.x for word in seen.level_with(seen.leftmost("keen"))[1:]]
    assert [float(x) * DPI / 72 for _, x in slanted] == pytest.approx(columns, abs=8)
    assert (seen.row("keen"), seen.row("shy")) == ("keen 0.95 0.50 0.75", "shy 0.10 0.60 0.30")
    rising = ("0.10", "0.30", "0.50", "0.60", "0.75", "0.95")
    assert (np.diff([seen.behind(seen.leftmost(text)).sum() for text in rising]) < 0).all()


def test_systems_are_ranked_with_their_seeds_beside_them():
    skills = {"steady": (2.0, 2.1, 2.2), "lucky": (0.6, 1.2, 4)}
    tables = {
        f"{system}_seed{seed}": two_classes(skill, seed)
        for system, each in skills.items()
        for seed, skill in enumerate(each)
    }
    files = of_dataset(evaluate(tables))
    seen = Seen(files, "forest")
    assert seen.leftmost("steady").y < seen.leftmost("lucky").y
    for system in skills:
        own = [table for name, table in tables.items() if name.startswith(system)]
        scores = [metrics.f1_score(table["y_true"], table["y_pred"]) for table in own]
        assert seen.row(system).startswith(f"{system} {np.mean(scores):.3f} [")
        for x in seen.across()(scores):
            assert seen.has(INK, x, seen.leftmost(system).y + 14, reach=2)
    for name in ("forest", "pairwise", "roc"):
        assert "_seed" not in Seen(files, name).text


def test_incomplete_runs_are_marked():
    cut = {column: values[:380] for column, values in RUNS["weak"].items()}
    files = of_dataset(evaluate({"whole": RUNS["strong"], "cut": cut}))
    for name in ("forest", "pairwise", "roc"):
        seen = Seen(files, name)
        assert "cut (95% of the items)" in seen.row("cut")
        assert "%" not in seen.row("whole")


def test_nothing_is_drawn_for_an_undefined_score_or_a_withheld_interval():
    silent = {"y_true": [0, 1] * 20, "y_pred": [0] * 40}
    evaluation = evaluate({"a": silent, "b": silent}, ranking={"metric": "precision"})
    assert Seen(of_dataset(evaluation), "forest").row("a") == "a undefined"

    scores = evaluation.loader.result("a")
    withheld = scores.card.estimates | {"accuracy": Estimate(0.5)}
    card = replace(scores.card, by_policy={scores.card.settings.missing: withheld})
    seen = Seen(run_figures(replace(scores, card=card), ["pdf"]), "metrics")
    assert seen.row("Precision") == "Precision undefined"
    assert seen.row("Accuracy") == "Accuracy 0.500 (no interval)"
    within = seen.across()([0, 1])
    assert seen.extent(INK, seen.leftmost("Accuracy").y, *within) is None
    assert seen.extent(BAR, seen.leftmost("Precision").y, *within) is None


def test_long_and_hostile_names_stay_whole_text_within_the_figure():
    long = [f"{'very-long-' * 9}{middle}{'-long-name' * 9}" for middle in "AB"]
    runs = [*HOSTILE_NAMES, *long, "a\x1b[2Jb"]
    classes = np.array(["$x^2$", r"\frac{", "w" * 150])
    evaluation = evaluate({name: many_classes(classes, 60) for name in runs})
    files = of_dataset(evaluation) | of_run(evaluation, long[0])
    for name in names(files):
        seen = Seen(files, name)
        for edge in (seen.pixels[[0, 1, -2, -1]], seen.pixels[:, [0, 1, -2, -1]]):
            assert (edge == 255).all(), name
    forest = Seen(files, "forest").text
    for name in ("a_b&50%$x$", r"[x]\input{y}", "a[U+001B][2Jb", "long-A-long", "long-B-long"):
        assert name in forest
    for name in ("confusion_matrix", "per_class"):
        assert {"$x^2$", r"\frac{"} <= {word.text for word in Seen(files, name).words}


@settings(max_examples=60, deadline=None)
@given(st.text(max_size=60), st.floats(0.5, 4))
def test_any_label_fits_its_room(text, room):
    with styled():
        shown = lettering.fit_text(text, room)
    assert shown.isprintable() or not text.replace("\n", "").isprintable()
    assert lettering.text_width([shown]) <= room + 1e-9


CALLER = """
import pickle, sys
import matplotlib as mpl
from scoresheet.rendering import outputs

mpl.use("pdf")
mpl.rc_file(mpl.get_data_path() + "/stylelib/classic.mplstyle")
mpl.rcParams.update({"text.usetex": True, "savefig.bbox": "tight", "svg.fonttype": "none"})
mpl.rcParams.update({"figure.facecolor": "black", "path.sketch": (1, 100, 2)})
before, files = dict(mpl.rcParams), {}
results, table = pickle.load(sys.stdin.buffer)
for scores in results:
    for path, content in outputs.plot_outputs(scores, ["pdf", "svg"]):
        files[path] = content
        assert dict(mpl.rcParams) == before
assert not {"seaborn", "matplotlib.pyplot"} & sys.modules.keys()
from scoresheet.rendering.figures.paper import paper_figure
files.update(paper_figure(table, "t"))
assert not sys.modules["matplotlib.pyplot"].get_fignums()
sys.modules["seaborn"].reset_orig()
assert dict(mpl.rcParams) == before
pickle.dump(files, sys.stdout.buffer)
"""


def test_the_callers_settings_and_the_order_change_no_byte_and_are_left_alone():
    runs = {"p": fallacies([1, 2, 3]), "q": fallacies([9, 9, 9]), "pets": PETS}
    evaluation = scoresheet.evaluate(runs, tables={"t": {"rows": ["p", "q"]}})
    scores, (table,) = list(map(evaluation.loader.result, runs)), evaluation.summary.tables
    command = [sys.executable, "-c", CALLER]
    theirs = subprocess.run(command, input=pickle.dumps((scores, table)), capture_output=True)
    assert theirs.stderr.decode() == ""
    ours = dict(
        file for each in scores[::-1] for file in outputs.plot_outputs(each, ["pdf", "svg"])
    )
    ours |= paper_figure(table, "t")
    assert len(ours) == 24
    assert [path for path, file in pickle.loads(theirs.stdout).items() if file != ours[path]] == []


def test_reused_charts_keep_nothing_of_other_figures(three, weak, together):
    with (
        mpl.rc_context({"lines.linewidth": 9, "font.family": "serif"}),
        ThreadPoolExecutor() as pool,
    ):
        drawn = list(pool.map(lambda run: of_run(three, run, []), ["strong", "weak"] * 3))
        assert of_dataset(three) == together
    for files in drawn[1::2]:
        assert files.items() <= weak.items()


def test_a_systems_curves_are_labelled_with_the_mean_of_its_seeds():
    runs = {f"model_seed{seed}": two_classes(0.5 + seed, seed) for seed in range(2)}
    mean = np.mean([metrics.roc_auc_score(run["y_true"], run["y_prob"]) for run in runs.values()])
    assert Seen(of_dataset(evaluate(runs)), "roc").row("model").endswith(f"model {mean:.3f}")


def test_a_papers_figure_fills_the_points_that_are_bold():
    evaluation = scoresheet.evaluate({n: RUNS[n] for n in ("weak", "strong")}, tables={"t": {}})
    seen = Seen(dict(paper_figure(evaluation.summary.tables[0], "t")), "t")
    pixel = seen.across()
    for name, colour in (("strong", BLUE), ("weak", WHITE)):
        x = pixel(metrics.f1_score(RUNS[name]["y_true"], RUNS[name]["y_pred"]))
        assert seen.colour(x, seen.all(name)[0].y) == pytest.approx(colour, abs=25)
