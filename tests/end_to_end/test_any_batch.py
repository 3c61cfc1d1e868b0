"""Random batches that mix the features, held to scikit-learn on the rows that each pair shares."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from support import Project

BATCHES = int(os.environ.get("SCORESHEET_BATCHES", 8))


def random_run(rng, truth, classes, kind):
    """`said` is what it predicts, or None."""
    n = len(truth)
    logits = rng.normal(size=(n, classes)) + rng.uniform(0, 3) * np.eye(classes)[truth]
    chances = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    failed = rng.random(n) < rng.choice([0, 0, 0.1, 0.5])
    frame = pd.DataFrame({"id": [f"item-{i}" for i in range(n)], "source": np.arange(n) % 3})
    if kind == "grades":
        frame["correct"] = np.where(failed, np.nan, chances.argmax(1) == truth)
    else:
        frame["y_true"] = truth
        if rng.random() < 0.5:
            for code in range(int(classes == 2), classes):
                frame[f"prob_{code}"] = np.where(failed, np.nan, chances[:, code])
        if frame.shape[1] == 3 or rng.random() < 0.5:
            frame["y_pred"] = np.where(failed, np.nan, chances.argmax(1))
    known = frame.assign(truth=truth, said=np.where(failed, -1, chances.argmax(1)))
    rows = rng.permutation(n)[: n - rng.choice([0, 0, n // 15])]
    return frame.iloc[rows], known.iloc[rows].set_index("id")


def expected(run, metric, policy, classes, kind):
    run = run[run.said >= 0] if policy == "drop" else run
    binary = classes == 2 and kind == "classes"
    said = run.said.where(run.said >= 0, 1 - run.truth if binary else classes)
    if metric == "accuracy":
        return metrics.accuracy_score(run.truth, said)
    how = {} if binary else {"average": "macro", "labels": np.unique(run.truth)}
    return metrics.f1_score(run.truth, said, zero_division=np.nan if binary else 0, **how)


@pytest.mark.parametrize("seed", range(BATCHES))
def test_a_random_batch(tmp_path, seed):
    rng, project, known = np.random.default_rng(seed), Project(tmp_path), {}
    kind, classes = rng.choice(["classes"] * 4 + ["grades"]), rng.choice([2, 2, 3, 7])
    for dataset in ["logic", "folio"][: rng.integers(1, 3)]:
        truth = rng.permutation(np.arange(rng.choice([21, 45, 90])) % classes)
        for system in ["a", "b", "c"][: rng.integers(1, 4)]:
            for name in (f"{system}_{dataset}_seed{n}" for n in range(rng.choice([1, 1, 3]))):
                frame, known[name] = random_run(rng, truth, classes, kind)
                frame["id"] = dataset + frame["id"]
                folds = [frame] if rng.random() < 0.8 else [frame[::2], frame[1::2]]
                for number, fold in enumerate(folds):
                    suffix = f"_fold{number}" * (len(folds) > 1)
                    project.add(name + suffix, fold.to_csv(index=False))
    metric = "accuracy" if kind == "grades" else rng.choice(["accuracy", "f1_score"])
    policy = rng.choice(["wrong", "drop"])
    project.configure(
        missing=str(policy),
        slices=["source"],
        ranking={"metric": str(metric), "reference": "a"},
        tables={"main": {}},
    )
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        evaluation = project.evaluate()

    assert evaluation.errors == []
    assert evaluation.cards.keys() == known.keys()
    for name, card in evaluation.cards.items():
        score = expected(known[name], metric, policy, classes, kind)
        assert card.estimates[metric].value == pytest.approx(score)
    for pair in evaluation.pairwise.itertuples():
        runs = [known[name] for name in (pair.run_a, pair.run_b)]
        rows = [(run[run.said >= 0] if policy == "drop" else run).index for run in runs]
        shared = rows[0].intersection(rows[1])
        assert pair.n == len(shared)
        if len(shared) and not np.isnan(pair.difference):
            a, b = (expected(run.loc[shared], metric, policy, classes, kind) for run in runs)
            assert pair.difference == pytest.approx(a - b)
        assert not (pair.significant and pair.low <= 0 <= pair.high)
