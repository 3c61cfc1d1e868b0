"""Every table, held to a plain and slow evaluation of the same random batches.

The tests of each statistic show that it is right. These show that each is given the right rows,
policy and correction. `SCORESHEET_BATCHES=100` tries more batches.
"""

import math
import os
import re
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from batches import SETTINGS, SYSTEMS, Batch, under
from plain_statistics import holm, interval, paired_test
from tabulating import markdown_rows, tabulated

BATCHES = int(os.environ.get("SCORESHEET_BATCHES", len(SETTINGS)))
PAIR_COLUMNS = [
    *("n", "difference", "low", "high", "p_value", "p_permutation", "p_holm"),
    *("only_a_right", "only_b_right", "significant", "outcome"),
]
MARGIN = 0.15
# By the last word of a heading, such as "F1 if counted as errors".
POLICIES = {"errors": "wrong", "out": "drop", "0": "negative", "1": "positive"}
POLICIES |= {"valid": "negative", "fallacy": "positive"}


class Evaluated(Batch):
    def __init__(self, seed, folder):
        super().__init__(seed, folder / "results")
        self.reports, self.difference_level = folder / "reports", min(self.level, 1 - self.alpha)
        # The paper's table leaves out a system, so that its correction is not the dataset's.
        table = {"rows": ["lean", "full"], "datasets": list(self.datasets)}
        table["rows"] += [name for name in SYSTEMS[3:] if name in self.datasets["north"].systems]
        self.table_rows, bound = table["rows"], "maximum" if self.metric.sign < 0 else "minimum"
        self.bound = 0.25 if self.metric.sign < 0 else 0.7
        against = {"runs": "*_north_*", "not_worse_than": "lean_north_seed0", "answered": 0}
        gate = [{bound: self.bound, "answered": 0}, against, against | {"margin": MARGIN}]
        config = self.config | {"tables": {"main": table}, "gate": gate}
        self.summary = tabulated(self.reports, self.folder, **config).summary

    def table(self, name, **wanted):
        table = pd.read_csv(self.reports / name)
        for column, value in wanted.items():
            table = table[table[column] == value]
        return table

    def run(self, dataset, name, policy=None):
        return under(dataset.runs[name], policy or dataset.policy, self.classes)

    def runs(self, dataset):
        return {name: [[self.run(dataset, name)]] for name in dataset.runs}

    def systems(self, *datasets):
        """Those that have all of the datasets."""
        return {
            name: [[self.run(each, run) for run in each.systems[name]] for each in datasets]
            for name in SYSTEMS
            if all(name in each.systems for each in datasets)
        }

    def score(self, contender):
        return np.mean([np.mean([self.metric.of(run) for run in seeds]) for seeds in contender])

    def test(self, a, b):
        return paired_test(a, b, self.metric, self.difference_level)

    def corrected(self, tests, family=0):
        adjusted = holm([test["p_value"] for test in tests], family)
        for test, p in zip(tests, adjusted, strict=True):
            better = test["difference"] * self.metric.sign > 0
            outcome = "not shown" if p > self.alpha else "better" if better else "worse"
            test |= {"p_holm": p, "significant": p <= self.alpha}
            test["outcome"] = math.nan if math.isnan(p) else outcome
        return tests

    def ranking(self, contenders, order):
        """The pairs, and each one's rank. `order` decides only between equal scores."""
        assert sorted(order) == sorted(contenders)
        scores = [self.score(contenders[name]) * self.metric.sign for name in order]
        assert (np.diff(scores) < 1e-12).all()
        pairs = list(combinations(order, 2))
        tested = pairs[: len(order) - 1] if len(order) > self.all_pairs_up_to else pairs
        tests = [self.test(contenders[a], contenders[b]) for a, b in tested]
        tests = dict(zip(tested, self.corrected(tests, len(pairs)), strict=True))
        wins = [pair for pair, test in tests.items() if test["outcome"] == "better"]
        wins += [pair[::-1] for pair, test in tests.items() if test["outcome"] == "worse"]
        ranks = {}
        for name in order:
            above, below = (sum(pair[side] == name for pair in wins) for side in (1, 0))
            ranks[name] = {"rank_low": 1 + above, "rank_high": len(order) - below}
            ranks[name]["among_best"] = not above
        return tests, ranks


@pytest.fixture(scope="module", params=range(BATCHES))
def batch(request, tmp_path_factory):
    return Evaluated(request.param, tmp_path_factory.mktemp("batch"))


def assert_row(row, expected, columns=None):
    for column in columns or expected:
        wanted = expected[column]
        if isinstance(wanted, float):
            wanted = pytest.approx(wanted, rel=1e-6, abs=1e-9, nan_ok=True)
        assert row[column] == wanted, column


def assert_pairs(table, sides, tests):
    assert list(zip(*(table[side] for side in sides), strict=True)) == list(tests)
    for row, test in zip(table.to_dict("records"), tests.values(), strict=True):
        assert_row(row, test, PAIR_COLUMNS)


def assert_score(batch, row, columns, contender):
    expected = [batch.score(contender), *(interval(contender, batch.metric, batch.level) or ())]
    assert_row(row, dict(zip(columns, expected, strict=False)))
    value, low, high = (row[column] for column in columns)
    assert low <= value <= high


def with_bounds(name):
    return [name, f"{name}_low", f"{name}_high"]


def by(column, table):
    return table.set_index(column).to_dict("index")


def test_each_runs_row(batch):
    for dataset in batch.datasets.values():
        rows = by("run", batch.table("comparison.csv", dataset=dataset.name))
        assert rows.keys() == dataset.runs.keys()
        for name, raw in dataset.runs.items():
            run = batch.run(dataset, name)
            assert_score(batch, rows[name], with_bounds(batch.metric.name), [[run]])
            expected = {
                "system": name.split("_")[0],
                "policy": dataset.policy,
                "n": len(raw),
                "units": raw.unit.nunique(),
                "missing": raw.said.isna().sum(),
                "share_answered": raw.said.notna().mean(),
                "share_of_items": raw["item"].nunique() / len(dataset.items),
                "incomplete": raw["item"].nunique() < len(dataset.items),
                "accuracy": metrics.accuracy_score(run.truth, run.said),
            }
            for policy in ["wrong", "drop", "negative", "positive"][: 2 + 2 * batch.metric.binary]:
                expected[f"score_if_{policy}"] = batch.metric.of(batch.run(dataset, name, policy))
            if batch.metric.binary:
                counts = metrics.confusion_matrix(run.truth, run.said).ravel()
                expected |= zip(("tn", "fp", "fn", "tp"), counts, strict=True)
                expected["missing_on_positive"] = raw.truth[raw.said.isna()].sum()
                expected["missing_on_negative"] = (1 - raw.truth[raw.said.isna()]).sum()
            assert_row(rows[name], expected)


def test_the_ranks_and_pairs_of_runs(batch):
    for dataset in batch.datasets.values():
        rows = by("run", batch.table("comparison.csv", dataset=dataset.name))
        tests, ranks = batch.ranking(batch.runs(dataset), list(rows))
        for name, rank in ranks.items():
            assert_row(rows[name], rank)
        for file in ("pairwise.csv", f"datasets/{dataset.name}/pairwise.csv"):
            assert_pairs(batch.table(file, dataset=dataset.name), ("run_a", "run_b"), tests)


def test_the_tests_against_the_baseline(batch):
    for dataset in batch.datasets.values():
        rows = by("run", batch.table("comparison.csv", dataset=dataset.name))
        if batch.kind == "grades":
            assert all(pd.isna(row["baseline"]) for row in rows.values())
            continue
        everything = pd.concat(dataset.runs.values()).drop_duplicates("row")
        answers = [0, 1] if batch.metric.binary else everything.truth.mode()[:1]
        guesses = [everything.assign(said=x, probability=everything.truth.mean()) for x in answers]
        tests = []
        for contender in batch.runs(dataset).values():
            against = [batch.test(contender, [[guess]]) for guess in guesses]
            tests.append(max(against, key=lambda test: test["score_b"] * batch.metric.sign))

        # The random baseline cannot be drawn here. By luck, it is now and then the best.
        lucky = [name for name in rows if rows[name]["baseline"] == "stratified random"]
        for name, test in zip(dataset.runs, batch.corrected(tests), strict=True):
            if name in lucky:
                assert rows[name]["baseline_score"] >= test["score_b"] - 1e-12
                continue
            expected = {"baseline_score": test["score_b"]}
            if not lucky:
                expected["baseline_p_holm"] = test["p_holm"]
                expected["baseline_outcome"] = test["outcome"]
                expected["beats_baseline"] = test["outcome"] == "better"
            assert_row(rows[name], expected)


def assert_systems(batch, name, datasets):
    contenders, pairs = batch.systems(*datasets), batch.table("system_pairs.csv", dataset=name)
    rows = by("system", batch.table("systems.csv", dataset=name))
    tests, ranks = batch.ranking(contenders, [*dict.fromkeys([*pairs.system_a, *pairs.system_b])])
    assert_pairs(pairs, ("system_a", "system_b"), tests)
    assert rows.keys() == contenders.keys()
    for system, contender in contenders.items():
        assert_score(batch, rows[system], ["mean", "low", "high"], contender)
        runs = [(each, each.runs[run]) for each in datasets for run in each.systems[system]]
        expected = ranks[system] | {
            "runs": len(runs),
            "least_answered": min(run.said.notna().mean() for _, run in runs),
            "incomplete": any(run["item"].nunique() < len(each.items) for each, run in runs),
        }
        if len(set(map(len, contender))) == 1:
            seeds = pd.DataFrame([map(batch.metric.of, each) for each in contender]).mean()
            expected |= {"sd": seeds.std(), "lowest": seeds.min(), "highest": seeds.max()}
            expected["seeds"] = len(seeds)
        assert_row(rows[system], expected)
    return ranks


def test_systems_on_each_dataset_and_the_table_for_people(batch):
    for dataset in batch.datasets.values():
        ranks = assert_systems(batch, dataset.name, [dataset])
        text = (batch.reports / f"datasets/{dataset.name}/comparison.md").read_text()
        _, *rows = markdown_rows(text)
        for (system, rank), (name, ranked, score, *_) in zip(ranks.items(), rows, strict=False):
            assert name.strip("*").startswith(system)
            assert name.startswith("**") == score.startswith("**") == rank["among_best"]
            assert ranked == "–".join(map(str, sorted({rank["rank_low"], rank["rank_high"]})))
            expected = batch.score(batch.systems(dataset)[system])
            assert_shows(score.split()[0], expected)


def test_the_rankings_under_the_other_policies(batch):
    """The page's switch shows them."""
    comparison = batch.summary.comparisons[-1]
    dataset = batch.datasets[comparison.dataset.name]
    for policy in set(comparison.policies) - {dataset.policy}:
        board, contenders = (
            comparison.system_board(policy),
            batch.systems(replace(dataset, policy=policy)),
        )
        tests, ranks = batch.ranking(contenders, [entry.name for entry in board.entries])
        expected = [test["p_holm"] for test in tests.values()]
        assert [pair.p_holm for pair in board.pairs] == pytest.approx(expected)
        assert {e.name: e.among_best for e in board.entries} == {
            name: rank["among_best"] for name, rank in ranks.items()
        }


def test_means_over_datasets(batch):
    sets = set()
    for a, b in combinations(SYSTEMS, 2):
        both = [each for each in batch.datasets.values() if {a, b} <= each.systems.keys()]
        for policy in {each.policy for each in both}:
            sets.add(frozenset(each.name for each in both if each.policy == policy))
    names = [name for name in batch.table("systems.csv").dataset.unique() if "(mean)" in name]
    means = {name: name.removeprefix("(mean) ").split(" + ") for name in names}
    assert set(map(frozenset, means.values())) == {each for each in sets if len(each) > 1}
    for name, datasets in means.items():
        assert_systems(batch, name, [batch.datasets[each] for each in datasets])


def test_pairs_on_the_items_that_two_datasets_share(batch):
    table = batch.table("shared_pairs.csv")
    ((first, second),) = set(zip(table.dataset_a, table.dataset_b, strict=True))
    assert {first, second} == {"north", "south"}
    a, b = batch.datasets[first], batch.datasets[second]
    policy = a.policy if a.policy == b.policy else "wrong"
    orders = (batch.table("comparison.csv", dataset=name).run for name in (first, second))
    pairs = list(product(*orders))
    tests = [batch.test([[batch.run(a, x, policy)]], [[batch.run(b, y, policy)]]) for x, y in pairs]
    assert_pairs(table, ("run_a", "run_b"), dict(zip(pairs, batch.corrected(tests), strict=True)))


def beside_the_reference(batch, system, home):
    """The system's seeds and the reference's, on the items that all of them answered."""
    overlapping = {"north": "south", "south": "north"}.get(home.name, home.name)
    places = [each for each in (home, batch.datasets[overlapping]) if system in each.systems]
    if not places:
        return None
    sides = [
        [batch.run(dataset, run, home.policy) for run in dataset.systems[name]]
        for name, dataset in ((system, places[0]), ("full", home))
    ]
    items = set.intersection(*(set(run["item"]) for side in sides for run in side))

    def kept(run):
        """Pooled with another dataset's, an item's answers are still paired within this one."""
        run = run[run["item"].isin(items)]
        return run.assign(row=home.name + run.row, item=home.name + run["item"])

    return [list(map(kept, side)) for side in sides]


def against_the_reference(batch, parts):
    """The tests over these datasets, by the value of `source`. None stands for all the items."""
    ours, theirs = zip(*parts, strict=True)
    tests = {None: batch.test(ours, theirs)}
    if len({(len(a), len(b)) for a, b in parts}) == 1:
        pooled = [list(map(pd.concat, zip(*side, strict=True))) for side in (ours, theirs)]
        for value in ("web", "books"):
            sides = ([[run[run.source == value] for run in side]] for side in pooled)
            tests[value] = batch.test(*sides)
    return tests


def test_the_reference(batch):
    families = {}
    for system in SYSTEMS[1:]:
        parts = {n: beside_the_reference(batch, system, d) for n, d in batch.datasets.items()}
        homes = [name for name in parts if parts[name]]
        for scope in {(home,) for home in homes} | ({tuple(homes)} if homes else set()):
            for value, test in against_the_reference(batch, [parts[n] for n in scope]).items():
                families.setdefault((frozenset(scope), value is None), {})[system, value] = test
    expected = {
        (scope, *key): test
        for (scope, _), family in families.items()
        for key, test in zip(family, batch.corrected(list(family.values())), strict=True)
    }
    rows = {
        (
            frozenset(row["dataset"].removeprefix("(mean) ").split(" + ")),
            row["system"],
            None if pd.isna(row["value"]) else row["value"],
        ): row
        for row in batch.table("reference.csv").to_dict("records")
    }
    assert rows.keys() == expected.keys()
    for key, test in expected.items():
        assert_row(rows[key], test, PAIR_COLUMNS)
        scores = {"score": test["score_a"], "reference_score": test["score_b"]}
        assert_row(rows[key], scores | {"metric": batch.metric.name})


def test_the_papers_table(batch):
    rows = by("name", batch.table("tables/main.csv"))
    _, *printed = markdown_rows((batch.reports / "tables/main.md").read_text())
    assert list(rows) == [cells[0] for cells in printed] == batch.table_rows
    printed = {name: cells for name, *cells in printed}
    for place, dataset in enumerate(batch.datasets.values()):
        column = f"{dataset.name}: {batch.metric.name}"
        contenders = {n: each for n, each in batch.systems(dataset).items() if n in rows}
        in_rows = [name for name in rows if name in contenders]
        order = sorted(in_rows, key=lambda name: -batch.metric.sign * rows[name][column])
        _, ranks = batch.ranking(contenders, order)
        for name, contender in contenders.items():
            assert_score(batch, rows[name], with_bounds(column), contender)
            seeds, best = pd.Series(map(batch.metric.of, contender[0])), ranks[name]["among_best"]
            assert_row(rows[name], {f"{column}_among_best": best, f"{column}_sd": seeds.std()})
            cell = printed[name][place]
            assert cell.startswith("**") == best
            assert_shows(cell, seeds.mean(), seeds.std())
            runs = [batch.run(dataset, run) for run in dataset.systems[name]]
            raw = [dataset.runs[run] for run in dataset.systems[name]]
            lacks_items = any(run["item"].nunique() < len(dataset.items) for run in raw)
            assert ("†" in cell) == (lacks_items or sum(map(len, runs)) < sum(map(len, raw)))


def test_the_gate(batch):
    north, sign, expected = batch.datasets["north"], batch.metric.sign, set()
    for dataset in batch.datasets.values():
        for name, contender in batch.runs(dataset).items():
            if round(batch.score(contender), 12) * sign < batch.bound * sign:
                expected.add((name, "imum is"))
    runs = batch.runs(north)
    reference = runs.pop("lean_north_seed0")
    for name, contender in runs.items():
        test = batch.test(contender, reference)
        if test["p_value"] <= batch.alpha and test["difference"] * sign < 0:
            expected.add((name, "significantly worse"))
        if min(test["low"] * sign, test["high"] * sign) < -MARGIN:
            expected.add((name, "not shown to be within"))
    failures = batch.table("findings.csv", kind="gate")
    causes = failures.text.str.extract("(imum is|significantly worse|not shown to be within)")[0]
    assert set(zip(failures.subject, causes, strict=True)) == expected


def test_slices_and_classes(batch):
    for dataset in batch.datasets.values():
        slices = batch.table(f"datasets/{dataset.name}/slices.csv", column="source")
        rows = by(["run", "value"], slices)
        assert rows.keys() == set(product(dataset.runs, ["web", "books"]))
        for (name, value), row in rows.items():
            raw, run = (
                r[r.source == value] for r in (dataset.runs[name], batch.run(dataset, name))
            )
            assert_row(row, {"n": len(raw), "missing": raw.said.isna().sum()})
            assert_score(batch, row, with_bounds(batch.metric.name), [[run]])
        if batch.classes == 3:
            classes = batch.table(f"datasets/{dataset.name}/per_class.csv")
            for name, raw in dataset.runs.items():
                run, own = batch.run(dataset, name), classes[classes.run == name]
                scores = metrics.precision_recall_fscore_support(
                    run.truth, run.said, labels=own["class"], average=None, zero_division=np.nan
                )
                found = own[["precision", "recall", "f1_score"]].to_numpy().T
                assert found == pytest.approx(np.array(scores[:3]), nan_ok=True)
                if (file := batch.reports / f"runs/{name}/confusions.csv").exists():
                    wrong = run[run.said != run.truth].groupby(["truth", "said"]).size()
                    shares = wrong / raw.truth.value_counts().reindex(wrong.index, level="truth")
                    assert sorted(pd.read_csv(file).share_of_class) == pytest.approx(sorted(shares))
                assert list(own.n) == list(raw.truth.value_counts()[own["class"]])


def test_error_files_and_hardest_items(batch):
    for dataset in batch.datasets.values():
        for name in dataset.runs:
            if not (batch.reports / "runs" / name).exists():
                continue  # Joined folds get their folder with the dataset's figures.
            run = batch.run(dataset, name)
            wrong = run[run.said != run.truth]
            files = {"errors": wrong}
            if batch.metric.binary:
                files = {"false_positives": wrong[wrong.truth == 0]}
                files["false_negatives"] = wrong[wrong.truth == 1]
            for file, rows in files.items():
                listed = batch.table(f"runs/{name}/{file}.csv").sort_values("source_row")
                assert list(listed.source_row) == list(rows.index + 2)
                assert list(listed.articles) == list(rows["item"])
                missing = dataset.runs[name].said.isna()
                assert list(listed.prediction_missing) == list(missing[rows.index])

        answers = pd.concat(dataset.runs.values())
        answers["wrong"] = answers.said.notna() & (answers.said != answers.truth)
        answers["missing"] = answers.said.isna()
        counts = answers.groupby(["item", "sample"])[["wrong", "missing"]].sum().reset_index()
        hard = counts[counts.wrong > len(dataset.runs) / 2][["item", "wrong", "missing"]]
        listed = batch.table(f"datasets/{dataset.name}/hardest_items.csv")
        assert listed.wrong.is_monotonic_decreasing
        found = listed[["text", "wrong", "missing"]].to_numpy().tolist()
        assert sorted(found) == sorted(hard.to_numpy().tolist())


# The tests above check the CSV files. Those below check the printed tables against them.


def printed(batch, file):
    """Each table of a Markdown file: its rows as dicts, and its caption."""
    for table, caption in re.findall(
        r"(?m)((?:^\|.*\n)+)\n(.*)", (batch.reports / file).read_text()
    ):
        names, *rows = markdown_rows(table)
        yield [dict(zip(names, row, strict=True)) for row in rows], caption


def assert_shows(cell, *numbers):
    """Its figures are these numbers, as rounded. NaN is a dash."""
    figures = re.findall(r"(-?\d+(?:\.(\d+))?)", cell)
    known = [number for number in numbers if not math.isnan(number)]
    for (figure, decimals), number in zip(figures, known, strict=True):
        assert abs(float(figure) - number) <= 0.5001 * 10 ** -len(decimals), cell


def assert_shows_p(text, p):
    assert (p < 0.001) == ("<" in text)
    if p >= 0.001:
        assert_shows(text, p)


def name_in(cell):
    return cell.split()[0].strip("*")


def test_a_datasets_printed_tables_and_verdict(batch):
    for dataset in batch.datasets.values():
        file = f"datasets/{dataset.name}/comparison.md"
        (standings, _), *further = printed(batch, file)
        runs = by("run", batch.table("comparison.csv", dataset=dataset.name))
        systems = by("system", batch.table("systems.csv", dataset=dataset.name))
        for row in standings[: len(systems)]:
            if "System" in row:
                system = systems[name_in(row["System"])]
                assert_shows(list(row.values())[2], system["mean"], system["low"], system["high"])
                assert_shows(row["SD"], system["sd"])
                assert_shows(row["Seeds"], system["seeds"])
        for row in (row for rows, _ in further for row in rows):
            run = runs[name_in(row["Run"])]
            for heading, cell in row.items():
                if heading.startswith("Missing on"):
                    side = "positive" if heading.endswith(("1", "fallacy")) else "negative"
                    assert_shows(cell, run[f"missing_on_{side}"])
                elif " if " in heading:
                    assert_shows(cell, run[f"score_if_{POLICIES[heading.split()[-1]]}"])
                elif heading == "Accuracy":
                    assert_shows(cell, *map(run.get, with_bounds("accuracy")))

        top = batch.table("system_pairs.csv", dataset=dataset.name).iloc[0]
        text = (batch.reports / file).read_text()
        said = re.search(
            r"Its difference from \S+ is (.*?\]).*?\((p .*?)(?:; corrected, (p .*?))?\)", text
        )
        assert_shows(said[1], top.difference, top.low, top.high)
        assert_shows_p(said[2], top.p_value)
        assert_shows_p(said[3] or said[2], top.p_holm)


def test_the_printed_means_reference_and_methods(batch):
    systems = by(["system", "dataset"], batch.table("systems.csv"))
    for rows, caption in printed(batch, "comparison.md"):
        if "Under a dataset" in caption:
            for row, dataset in product(rows, batch.datasets):
                if cell := row.get(dataset):
                    system = systems[name_in(row["System"]), dataset]
                    assert_shows(cell.partition("(")[0], system["mean"])
                    assert cell.startswith("**") == system["among_best"]

    table = batch.table("reference.csv")
    overall = by(["dataset", "system"], table[table.value.isna()])
    for rows, caption in printed(batch, "reference.md"):
        if (dataset := caption.partition(":")[0]) in batch.datasets and "Reference" in rows[0]:
            for row in rows:
                pair = overall.pop((dataset, row["System"]))
                assert_shows(list(row.values())[2], pair["score"])
                assert_shows(row["Reference"], pair["reference_score"])
                assert_shows(row["Difference"], pair["difference"], pair["low"], pair["high"])
                assert_shows_p(row["Corrected p"], pair["p_holm"])
                assert row["Outcome"] == pair["outcome"]
    assert all(dataset.startswith("(mean)") for dataset, _ in overall)

    methods = (batch.reports / "comparison.md").read_text().partition("## Methods")[2]
    assert f"at a level of {batch.alpha}" in methods
    assert f"{batch.level:.0%} intervals" in methods
