"""Other projects' files, as they stand, against the figures that their authors published."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import scoresheet

QUICK = {"intervals": {"draws": 100}}
HEART = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1": "f1_score"}
HEART["ROC AUC"] = "roc_auc"


@pytest.mark.parametrize(
    ("file", "threshold", "config"),
    [
        ("test_predictions.csv.gz", 0.0475, {}),
        ("test_predictions.xlsx", 0.0475, {}),
        ("test_predictions.csv.gz", 0.5, {"columns": {"result": None}}),
    ],
)
def test_six_models_side_by_side(outside, file, threshold, config):
    published = pd.read_csv(outside / "heart/model_comparison.csv").query("Threshold == @threshold")
    evaluation = scoresheet.evaluate(outside / "heart" / file, **QUICK, **config)
    table = evaluation.comparison.set_index("run")
    assert (len(table), table.dataset.nunique(), set(table.n)) == (6, 1, {18_599})
    # Where a model flags nothing, they give its precision as 0.
    ours = table.loc[published.Model.str.replace(" ", "_"), list(HEART.values())].fillna(0)
    assert ours.to_numpy() == pytest.approx(published[list(HEART)].to_numpy(), abs=1e-9)


def test_a_probability_column_named_after_each_class(outside):
    path = outside / "yardstick/two_class_example.csv"
    for config in ({}, {"positive": "Class1"}):
        card = scoresheet.score(path, **QUICK, **config)
        ours = [card.estimate(name).value for name in ("accuracy", "kappa", "roc_auc")]
        assert ours == pytest.approx([0.838, 0.675, 0.939], abs=5e-4)


def test_four_classes_in_ten_folds(outside):
    evaluation = scoresheet.evaluate(outside / "yardstick/hpc_cv.csv", **QUICK)
    card, run = evaluation.cards["hpc_cv"], evaluation.loader.run("hpc_cv")
    assert [card.accuracy, card.precision] == pytest.approx([0.709, 0.631], abs=5e-4)

    # Hand and Till's AUC is the mean over pairs of classes. It shows that the folds and the
    # probabilities were read as the authors meant them.
    folds = run.slices["Resample"]
    assert len(folds.values) == 10
    for fold, published in enumerate([0.813, 0.817, 0.869]):
        part, areas = run.predictions.take(folds.index == fold), []
        for one, other in itertools.permutations(range(4), 2):
            pair = part.take(np.isin(part.truth, (one, other)))
            areas.append(metrics.roc_auc_score(pair.truth == one, pair.scores[:, one]))
        assert np.mean(areas) == pytest.approx(published, abs=5e-4)


def test_y_and_n(outside):
    card = scoresheet.score(outside / "washrooms/test_predictions.csv", **QUICK)
    assert card.accuracy == pytest.approx(0.6061, abs=5e-5)
    assert (card.confusion.tp, card.confusion.fp, card.confusion.fn) == (1, 3, 23)
    f2 = 5 * card.precision * card.recall / (4 * card.precision + card.recall)
    assert f2 == pytest.approx(0.05)
