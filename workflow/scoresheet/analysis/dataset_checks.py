"""Looks over one dataset, and its runs beside each other, for findings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from xxhash import xxh3_128

from scoresheet import wording
from scoresheet.analysis.alignment import Aligned
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.scores import Scores
from scoresheet.findings import Finding
from scoresheet.settings import Policy

# Strict, as there are many runs and this finding should not be noise.
MISSING_BY_CLASS_P = 0.01
POLICY_SPREAD = 0.1
FEW_SEEDS = 5


def check_dataset(
    comparison: Comparison, aligned: Aligned, scores: Mapping[str, Scores]
) -> Iterator[Finding]:
    yield from _duplicates(comparison, aligned)
    yield from _leader_by_policy(comparison)
    yield from _items(comparison, aligned)
    yield from _entries(comparison, aligned)
    yield from _baseline(comparison)
    yield from _said_once([finding for each in scores.values() for finding in each.findings])
    for run, each in scores.items():
        if each.card.missing:
            yield from _missing(comparison, aligned, run, each.p_missing_by_class)


def _said_once(findings: list[Finding]) -> Iterator[Finding]:
    """What is noted of one run's items is mostly true of the others' too."""
    alike = defaultdict(list)
    for each in findings:
        rest = each.text.removeprefix(each.subject) if each.severity == "note" else each.text
        alike[each.kind, rest].append(each)
    for first, *others in alike.values():
        names = wording.series([each.subject for each in others])
        runs = list(dict.fromkeys(run for each in (first, *others) for run in each.runs))
        text = f"{first.text} The same holds for {names}." if others else first.text
        yield Finding(first.kind, first.subject, text, runs)


def _items(comparison: Comparison, aligned: Aligned) -> Iterator[Finding]:
    dataset, classes = comparison.dataset, comparison.task.classes

    def finding(kind: str, text: str) -> Finding:
        return Finding(kind, dataset.name, text)

    if classes and max(comparison.support) == comparison.n:
        only = classes[comparison.support.index(comparison.n)]
        yield finding(
            "one_class",
            f"Every item of {dataset.name} is labelled {only}, so some metrics are undefined and "
            "others say little.",
        )
    if (
        dataset.identity == "position"
        and len({c.source.file for c in comparison.cards.values()}) > 1
    ):
        yield finding(
            "by_position",
            f"The files of {dataset.name} have no text, and no id but a row's number. They are "
            "paired by row position, as their labels and the dataset words in their names agree.",
        )
    if dataset.identity == "id" and _texts_differ(aligned):
        yield finding(
            "different_texts",
            f"The runs of {dataset.name} share ids and labels, but their texts differ. Check that "
            "columns.id identifies an item across files.",
        )


def _texts_differ(aligned: Aligned) -> bool:
    seen = np.zeros(len(aligned), np.uint64)
    for name, run in aligned.runs.items():
        if (texts := run.items.texts) is not None:
            before = seen[aligned.places[name]]
            if ((before != 0) & (before != texts)).any():
                return True
            seen[aligned.places[name]] = texts
    return False


def _entries(comparison: Comparison, aligned: Aligned) -> Iterator[Finding]:
    dataset, metric, entries = (
        comparison.dataset,
        comparison.metric_word,
        comparison.board().entries,
    )
    for entry in comparison.run_board().entries:
        run = entry.name
        if entry.incomplete:
            own, items = aligned.runs[run].items, comparison.size.items
            held = len(own.keys if aligned.recurring is None else own.distinct)
            yield Finding(
                "incomplete",
                run,
                f"{run} has {held:,} of the {items:,} items of "
                f"{dataset.name}. It is scored on those, and each pair on what both have.",
                [run],
            )
        if entry.rank is None:
            has = comparison.metric in entry.estimates
            cause = (
                f"its {metric} is undefined" if has else f"its file has nothing to give {metric}"
            )
            yield Finding("unranked", run, f"{run} has no rank on {dataset.name}: {cause}.", [run])

    if few := [each.name for each in entries if len(each.runs) <= FEW_SEEDS and dataset.seeded]:
        yield Finding(
            "limit",
            dataset.name,
            f"On {dataset.name}, systems with {FEW_SEEDS} seeds or fewer: {wording.series(few)}. "
            "So few say little of how seeds scatter. Where they scatter widely, a test at 0.05 can "
            "err up to 8% of the time, and a system of one run is taken to have no scatter.",
        )


def _baseline(comparison: Comparison) -> Iterator[Finding]:
    name, entries = comparison.dataset.name, comparison.board().entries
    if not (behind := [each for each in entries if each.beats_baseline in (0, -1)]):
        return
    baseline = comparison.baselines[0]
    text = (
        f"On {name}, “{baseline.name}” has {comparison.metric_word} "
        f"{wording.number(baseline.estimate(comparison.metric).value)}. "
        f"{comparison.noun.capitalize()}s that do not significantly beat it: {len(behind):,} "
        f"of {len(entries):,} ({wording.series([each.name for each in behind], 8)})."
    )
    partial = [
        f"{each.name} against “{pair.b}” ({wording.number(pair.score_b)})"
        for each in behind
        if (pair := each.against_baseline) and comparison.on_fewer_items(pair)
    ]
    if partial:
        text += (
            " Those that lack answers are tested against the best baseline on the items that they "
            f"answered: {wording.series(partial, 8)}."
        )
    yield Finding("baseline", name, text, [run for each in behind for run in each.runs])


def _missing(comparison: Comparison, aligned: Aligned, run: str, p: float) -> Iterator[Finding]:
    task, raw = comparison.task, aligned.runs[run].predictions
    scores = {each: comparison.score(run, each).value for each in task.policies}
    known = {policy: score for policy, score in scores.items() if score is not None}
    told = ", ".join(
        f"{wording.number(score)} if they are {wording.policy(policy, task)}"
        for policy, score in known.items()
    )
    by_policy = f" Its {comparison.metric_word} is {told}." if known else ""
    if p <= MISSING_BY_CLASS_P:
        counts = np.bincount(raw.truth[~raw.answered], minlength=len(raw.task.classes)).tolist()
        failed = wording.items_by_class(counts, raw.task, comparison.cards[run].row_noun)
        yield Finding("missing_by_class", run, f"{run} fails on {failed}.{by_policy}", [run])
    elif known and max(known.values()) - min(known.values()) >= POLICY_SPREAD:
        lacking = wording.count(comparison.cards[run].missing, "prediction")
        yield Finding("policy_score", run, f"{run} lacks {lacking}.{by_policy}", [run])


def _duplicates(comparison: Comparison, aligned: Aligned) -> Iterator[Finding]:
    alike = defaultdict(list)
    for run in aligned.runs if len(aligned.runs) > 1 else ():
        own, digest = aligned.predictions(run, "drop"), xxh3_128()
        for array in (own.predicted, own.scores, own.grades):
            digest.update(b"" if array is None else array.data)
        alike[digest.digest()].append(run)
    for names in alike.values():
        if len(names) > 1:
            sources = [comparison.cards[run].source for run in names]
            copies = len({s.sha256 for s in sources}) == 1 < len({s.file for s in sources})
            how = "they are the same file" if copies and sources[0].sha256 else None
            subject = wording.series(names, 6)
            text = f"{subject} are duplicates: {how or 'their predictions are identical'}."
            yield Finding("identical", subject, text, names)


def _leader_by_policy(comparison: Comparison) -> Iterator[Finding]:
    metric, task, leader = comparison.metric, comparison.task, comparison.board().entries[0]
    others: dict[str, list[Policy]] = defaultdict(list)
    for policy in comparison.runs:
        first, *_ = entries = comparison.board(policy).entries
        same = next(entry for entry in entries if entry.name == leader.name)
        if first.estimate(metric).value != same.estimate(metric).value:
            others[first.name].append(policy)
    if not others or leader.rank is None:
        return
    rivals = [entry for entry in comparison.board().entries if entry.name in others]
    instead = "; ".join(
        f"{entry.name} ({wording.percent(entry.share_answered)} answered) would top it were they "
        f"{' or '.join(wording.policy(policy, task) for policy in others[entry.name])}"
        for entry in rivals
    )
    name, chosen = comparison.dataset.name, wording.policy(comparison.policy, task)
    text = f"{leader.name} tops the table of {name} with missing predictions {chosen}; {instead}."
    yield Finding("policy_leader", name, text, [r for each in (leader, *rivals) for r in each.runs])
