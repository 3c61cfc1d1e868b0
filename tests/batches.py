"""Random batches of result files, with the plain record of what each run said."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from plain_statistics import Metric

DATASETS = ["north", "south", "west"]
SYSTEMS = ["full", "lean", "rough", "tiny"]
# A kind of run, the metric that it is ranked by, and `missing`. Each batch takes the next.
SETTINGS = [
    ("two classes", "f1_score", None),
    ("two classes", "f1_score", "drop"),
    ("probabilities", "brier", "wrong"),
    ("grades", "accuracy", "drop"),
    ("two classes", "accuracy", "positive"),
    ("three classes", "accuracy", None),
    ("two classes", "accuracy", "drop"),
    ("probabilities", "brier", "drop"),
    ("two classes", "accuracy", None),
    ("three classes", "accuracy", "drop"),
    ("grades", "accuracy", None),
]


@dataclass
class Dataset:
    name: str
    items: pd.DataFrame
    policy: str
    runs: dict = field(default_factory=dict)  # A missing answer is NaN.
    systems: dict = field(default_factory=dict)  # The names of each one's runs.


class Batch:
    """It mixes policies, seeds, folds, samples, clusters, overlaps and incomplete runs."""

    def __init__(self, seed, folder):
        self.rng, self.folder = np.random.default_rng(seed), folder
        self.kind, metric, self.missing = SETTINGS[seed % len(SETTINGS)]
        self.classes = {"grades": 1, "three classes": 3}.get(self.kind, 2)
        self.metric = Metric(metric, binary=self.classes == 2)
        self.alpha, self.level = self.pick((0.05, 0.95), (0.1, 0.95), (0.05, 0.9))
        self.all_pairs_up_to, self.clustered = self.pick(50, 50, 3), seed % 4 == 3
        folder.mkdir()
        self.datasets = {}
        for name in DATASETS[: self.pick(2, 2, 3)]:
            self._add_dataset(name)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    @property
    def config(self):
        return {
            "missing": self.missing,
            "datasets": {"words": DATASETS},
            "intervals": {"level": self.level, "draws": 100},
            "columns": {"cluster": "patient"} if self.clustered else {},
            "slices": ["source"],
            "ranking": {
                "metric": self.metric.name,
                "alpha": self.alpha,
                "all_pairs_up_to": self.all_pairs_up_to,
                "reference": "full",
            },
        }

    def _add_dataset(self, name):
        items = self._items(name)
        # With no `missing` in config, NL2FOL's files have a default of their own.
        nl2fol = self.kind == "two classes" and name == "south"
        dataset = Dataset(name, items, self.missing or ("negative" if nl2fol else "wrong"))
        self.datasets[name], sampled = dataset, self.rng.random() < 0.3
        for rank, system in enumerate(SYSTEMS):
            if rank > 1 and self.rng.random() < 0.4:
                continue
            dataset.systems[system] = [
                f"{system}_{name}_seed{seed}" for seed in range(self.pick(1, 1, 1, 2, 3))
            ]
            skill = self.rng.uniform(0.7, 1) - 0.1 * rank
            for run in dataset.systems[system]:
                # A dataset's first run has all its items, and every fold keeps the rare class 2.
                held = items.iloc[self.rng.permutation(len(items))]
                lacking = held.index[held.truth < 2][: self.pick(0, 0, 3) * bool(dataset.runs)]
                answers = self._answers(
                    held.drop(lacking), skill, self.pick(1, 3) if sampled else 1
                )
                dataset.runs[run] = answers
                self._save(run, answers, nl2fol)

    def _items(self, name):
        n = self.pick(40, 48, 60)
        # Class 0 is the commonest. Every slice of the shared items has all the classes.
        truth = np.resize({1: [0], 2: [0, 0, 1], 3: [0, 0, 0, 1, 1, 2]}[self.classes], n)
        items = pd.DataFrame({"item": [f"{name} item {i}" for i in range(n)]})
        items["truth"] = truth
        items["source"] = np.resize(np.repeat(["web", "books"], 6), n)
        items["fold"] = np.arange(n) // 12 % 2
        items["unit"] = (
            [f"{name} patient {i // 2}" for i in range(n)] if self.clustered else items["item"]
        )
        if name == "south":
            north = self.datasets["north"].items
            items = pd.concat([items[24:], north[:24]], ignore_index=True)
        return items

    def _answers(self, items, skill, samples):
        run = items.merge(pd.DataFrame({"sample": range(samples)}), how="cross")
        run = run.iloc[self.rng.permutation(len(run))].reset_index(drop=True)
        right, noise = self.rng.random((2, len(run)))
        other = (run.truth + 1 + (self.classes == 3) * (noise < 0.5)) % max(self.classes, 2)
        run["said"] = np.where(right < skill, run.truth, other).astype(float)
        run["probability"] = np.round(run.said * 0.51 + noise * 0.48, 3)
        # Failures are likelier outside class 1, so that the policy matters.
        failed = self.rng.random(len(run)) < self.pick(0, 0.1, 0.35) * np.where(run.truth, 0.4, 1)
        run.loc[failed, ["said", "probability"]] = np.nan
        return run.assign(row=run["item"] + "/" + run["sample"].astype(str))

    def _save(self, name, run, nl2fol):
        table = pd.DataFrame({"articles": run["item"], "source": run.source})
        if self.clustered:
            table["patient"] = run.unit
        if run["sample"].any():
            table["sample"] = run["sample"]
        if nl2fol:
            table["label"], table["result"] = 1 - run.truth, run.said.map({1: "LF", 0: "Valid"})
        elif self.kind == "grades":
            table["correct"] = 1 - run.said
        elif self.kind == "probabilities":
            table["y_true"], table["y_prob"] = run.truth, run.probability
        else:
            table["y_true"], table["y_pred"] = run.truth, run.said.astype("Int64")
        if self.rng.random() < 0.75:
            table.to_csv(self.folder / f"{name}.csv", index=False)
            return
        for fold, rows in table.groupby(run.fold):
            rows.to_csv(self.folder / f"{name}_fold{fold}.csv", index=False)


def under(run, policy, classes):
    """The run with its missing answers filled in, or left out."""
    if policy == "drop":
        return run.dropna()
    wrong = 1 - run.truth if classes == 2 else classes
    stand_in = {"negative": 0, "positive": 1, "wrong": wrong}[policy]
    return run.assign(said=run.said.fillna(stand_in), probability=run.probability.fillna(stand_in))
