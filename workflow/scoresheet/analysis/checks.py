"""Looks for what a reader should be warned of: first in each run, and then in each dataset."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from xxhash import xxh3_128

from scoresheet.analysis.alignment import AlignedRuns
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.core import wording
from scoresheet.core.config import Policy, Scoring
from scoresheet.core.findings import Finding
from scoresheet.core.model import Predictions, Run
from scoresheet.stats.confusion import p_worse_than_chance
from scoresheet.stats.curves import Curves
from scoresheet.stats.jackknife import too_sparse
from scoresheet.stats.metrics import metric_value
from scoresheet.stats.rows import weighted_rows

if TYPE_CHECKING:
    from scoresheet.analysis.comparison import Comparison
    from scoresheet.analysis.scoring import RunResult

CHANCE_P = 0.05
# These two are stricter. With many runs, a level of 0.05 would often raise a false alarm.
CALIBRATION_P = 0.01
MISSING_BY_CLASS_P = 0.01
# A run is noted if its score varies this much between the policies.
POLICY_SPREAD = 0.1
FEW_SEEDS = 5
FEW_CLUSTERS = 20

# A finding's category, and the text that follows the run's name.
_Remarks = Iterator[tuple[str, str]]


def check_run(
    run: Run, card: Scorecard, answered_curves: Curves | None, scoring: Scoring
) -> Iterator[Finding]:
    raw = run.predictions
    remarks = [*_few_answers(card), *_suspect_answers(raw), *_stray_classes(card)]
    if answered_curves:
        remarks += _suspect_scores(raw, answered_curves)
    for category, text in remarks:
        yield Finding(category, run.name, f"{run.name} {text}", [run.name])
    for text in statistical_limits(raw.with_policy(card.settings.missing), scoring):
        yield Finding("limit", run.name, f"{run.name}: {text}", [run.name])


def _few_answers(card: Scorecard) -> _Remarks:
    if card.missing_scores > card.missing:
        yield "missing_scores", card.missing_scores_note
    if card.missing == card.n:
        yield "few_answers", "answers nothing: every prediction is missing."
    elif card.share_answered < 0.5:
        yield "few_answers", f"answers {card.n - card.missing:,} of {card.n:,} {card.row_noun}s."


def _suspect_answers(raw: Predictions) -> _Remarks:
    if raw.predicted is None or (answered := int(raw.answered.sum())) < 2:
        return
    counts = np.bincount(raw.predicted[raw.answered])
    commonest, times = (*raw.kind.classes, "no class")[counts.argmax()], int(counts.max())
    if p_worse_than_chance(raw) <= CHANCE_P:
        cause = (
            f"It is not inverted: it says {commonest} {times:,} times in {answered:,}."
            if times > 0.85 * answered
            else "Its answers may be inverted, or its classes numbered otherwise than the labels. "
            "It is scored as it stands."
        )
        score = wording.number(metric_value(raw, "balanced_accuracy"))
        yield "worse_than_chance", f"is worse than chance (balanced accuracy {score}). {cause}"
    if times == answered:
        yield "one_answer", f"says “{commonest}” in all its {answered:,} answers."


def _stray_classes(card: Scorecard) -> _Remarks:
    """Classes that the run predicts, and that no item has."""
    predicted = {code for _, code, _ in card.confusion_cells}
    stray = [
        name
        for code, (name, scores) in enumerate(card.per_class.items())
        if code in predicted and not scores.support
    ]
    if stray and card.f1_score is not None:
        true_classes = len({truth for truth, _, _ in card.confusion_cells})
        over_all_classes = card.f1_score * true_classes / (true_classes + len(stray))
        names = wording.series([repr(wording.shortened(name, 40)) for name in stray])
        yield (
            "stray_classes",
            f"predicts {names}, which no item is. Those are errors, and macro averages run over "
            f"the true classes: macro F1 is {wording.number(card.f1_score)}. scikit-learn's "
            f"default averages over these too, and gives {wording.number(over_all_classes)}.",
        )


def _suspect_scores(raw: Predictions, curves: Curves) -> _Remarks:
    smaller_class = min(curves.overall.positives, curves.overall.negatives)
    auc = metric_value(raw, "roc_auc") if smaller_class and not curves.pooled else None
    # The margin is two standard errors of the AUC of a run that guesses.
    if auc is not None and auc < 0.5 - 2 / (6 * smaller_class) ** 0.5:
        yield (
            "worse_than_chance",
            f"has ROC AUC {wording.number(auc)}. Its scores may be those of the other class: "
            "check columns.score and positive. It is scored as it stands.",
        )
    if curves.certain_errors:
        yield (
            "certain_errors",
            f"gives the true class a probability of 0 on "
            f"{wording.count(curves.certain_errors, 'item')}. Its log loss is finite only since "
            "probabilities are clipped, as scikit-learn clips them, and it hangs on that.",
        )
    if curves.calibration_p is not None and curves.calibration_p <= CALIBRATION_P:
        yield (
            "miscalibrated",
            "has probabilities that do not match how often it is right (Spiegelhalter's test, "
            f"{wording.p_value(curves.calibration_p)}). See its reliability diagram.",
        )


def statistical_limits(predictions: Predictions, scoring: Scoring) -> Iterator[str]:
    """A sentence for each known limit of the statistics that these predictions run into."""
    metrics = [predictions.kind.metrics[name] for name in predictions.metrics]
    averages = [metric for metric in metrics if metric.macro or metric.small_class]
    if predictions.units is None and not averages:
        return
    rows = weighted_rows(predictions, metrics[0].estimator.field)
    if sparse := list({metric.word: None for metric in averages if too_sparse(rows, metric)[0]}):
        sizes = rows.class_units[rows.class_units > 0]
        smallest = wording.count(int(sizes.min()), "item" if predictions.units is None else "unit")
        lacks = "no test" if scoring.intervals.method == "percentile" else "no interval and no test"
        yield (
            f"Too many of the {len(sizes):,} classes are small ({(sizes == sizes.min()).sum():,} "
            f"with only {smallest}), so there is {lacks} for {wording.series(sparse, len(sparse))}."
        )
    units = int(rows.group_units[0])
    if rows.clustered and units == 1:
        yield "All rows are one unit, which shows nothing of how units vary."
    elif rows.clustered and units < FEW_CLUSTERS:
        yield f"The rows form only {units} units, so intervals are wide and tests find little."


def check_dataset(
    comparison: Comparison, aligned: AlignedRuns, results: Mapping[str, RunResult]
) -> Iterator[Finding]:
    """Also passes on the findings of the dataset's runs."""
    yield from _duplicate_runs(comparison, aligned)
    yield from _leader_depends_on_policy(comparison)
    yield from _suspect_items(comparison, aligned)
    yield from _incomplete_or_unranked(comparison, aligned)
    yield from _few_seeds(comparison)
    yield from _baseline_not_beaten(comparison)
    yield from _merge_notes([finding for result in results.values() for finding in result.findings])
    for run, result in results.items():
        if result.card.missing:
            yield from _missing_answers(comparison, aligned.runs[run], result.p_missing_by_class)


def _merge_notes(findings: list[Finding]) -> Iterator[Finding]:
    """Merges notes that differ only in the run that they are about."""
    groups = defaultdict(list)
    for finding in findings:
        is_note = finding.severity == "note"
        text = finding.text.removeprefix(finding.subject) if is_note else finding.text
        groups[finding.category, text].append(finding)
    for first, *others in groups.values():
        names = wording.series([finding.subject for finding in others])
        runs = list(dict.fromkeys(run for finding in (first, *others) for run in finding.runs))
        text = f"{first.text} The same holds for {names}." if others else first.text
        yield Finding(first.category, first.subject, text, runs)


def _suspect_items(comparison: Comparison, aligned: AlignedRuns) -> Iterator[Finding]:
    name, identity = comparison.name, comparison.dataset.identity
    for label, rows in zip(comparison.kind.classes, comparison.support, strict=False):
        if rows == comparison.n:
            yield Finding(
                "one_class",
                name,
                f"Every item of {name} is labelled {label}, so some metrics are undefined and "
                "others say little.",
            )
    if identity == "position" and len({card.source.file for card in comparison.cards.values()}) > 1:
        yield Finding(
            "by_position",
            name,
            f"The files of {name} have no text, and no id but a row's number. They are "
            "paired by row position, as their labels and the dataset words in their names agree.",
        )
    if identity == "id" and _texts_differ(aligned):
        yield Finding(
            "different_texts",
            name,
            f"The runs of {name} share ids and labels, but their texts differ. Check that "
            "columns.id identifies an item across files.",
        )


def _texts_differ(aligned: AlignedRuns) -> bool:
    seen = np.zeros(len(aligned), np.uint64)
    for name, run in aligned.runs.items():
        if (texts := run.items.texts) is not None:
            earlier = seen[aligned.positions[name]]
            if ((earlier != 0) & (earlier != texts)).any():
                return True
            seen[aligned.positions[name]] = texts
    return False


def _incomplete_or_unranked(comparison: Comparison, aligned: AlignedRuns) -> Iterator[Finding]:
    dataset, metric = comparison.name, comparison.metric_word
    for entry in comparison.run_board().entries:
        run = entry.name
        if entry.incomplete:
            yield Finding(
                "incomplete",
                run,
                f"{run} has {aligned.items_in(run):,} of the {comparison.size.items:,} items of "
                f"{dataset}. It is scored on those, and each pair on what both have.",
                [run],
            )
        if entry.rank is None:
            cause = f"its file has nothing to give {metric}"
            if comparison.metric in entry.estimates:
                cause = f"its {metric} is undefined"
            yield Finding("unranked", run, f"{run} has no rank on {dataset}: {cause}.", [run])


def _few_seeds(comparison: Comparison) -> Iterator[Finding]:
    few = [entry.name for entry in comparison.board().entries if len(entry.runs) <= FEW_SEEDS]
    if few and comparison.dataset.seeded:
        yield Finding(
            "limit",
            comparison.name,
            f"On {comparison.name}, systems with {FEW_SEEDS} seeds or fewer: "
            f"{wording.series(few)}. So few say little of how seeds scatter. Where they scatter "
            "widely, a test at 0.05 can err up to 8% of the time, and a system of one run is taken "
            "to have no scatter.",
        )


def _baseline_not_beaten(comparison: Comparison) -> Iterator[Finding]:
    entries = comparison.board().entries
    behind = [entry for entry in entries if entry.beats_baseline in (0, -1)]
    if not behind:
        return
    baseline, estimates = next(iter(comparison.baselines.items()))
    text = (
        f"On {comparison.name}, “{baseline}” has {comparison.metric_word} "
        f"{wording.number(estimates[comparison.metric].value)}. "
        f"{comparison.noun.capitalize()}s that do not significantly beat it: {len(behind):,} "
        f"of {len(entries):,} ({wording.series([entry.name for entry in behind], 8)})."
    )
    on_fewer_items = [
        f"{entry.name} against “{pair.b}” ({wording.number(pair.score_b)})"
        for entry in behind
        if (pair := entry.against_baseline) and comparison.on_fewer_items(pair)
    ]
    if on_fewer_items:
        text += (
            " Those that lack answers are tested against the best baseline on the items that they "
            f"answered: {wording.series(on_fewer_items, 8)}."
        )
    yield Finding(
        "baseline", comparison.name, text, [run for entry in behind for run in entry.runs]
    )


def _missing_answers(comparison: Comparison, run: Run, p_by_class: float) -> Iterator[Finding]:
    """Notes a run that fails more in some classes, or whose score depends much on the policy."""
    name, raw, card = run.name, run.predictions, comparison.cards[run.name]
    scores = {
        policy: score
        for policy in comparison.kind.policies
        if (score := comparison.score(name, policy).value) is not None
    }
    alternatives = ", ".join(
        f"{wording.number(score)} if they are {comparison.kind.describe_policy(policy)}"
        for policy, score in scores.items()
    )
    by_policy = f" Its {comparison.metric_word} is {alternatives}." if scores else ""
    if p_by_class <= MISSING_BY_CLASS_P:
        counts = np.bincount(raw.truth[~raw.answered], minlength=raw.kind.class_count).tolist()
        failures = raw.kind.describe_items(counts, card.row_noun)
        yield Finding("missing_by_class", name, f"{name} fails on {failures}.{by_policy}", [name])
    elif scores and max(scores.values()) - min(scores.values()) >= POLICY_SPREAD:
        missing = wording.count(card.missing, "prediction")
        yield Finding("policy_score", name, f"{name} lacks {missing}.{by_policy}", [name])


def _duplicate_runs(comparison: Comparison, aligned: AlignedRuns) -> Iterator[Finding]:
    if len(aligned.runs) < 2:
        return
    by_digest = defaultdict(list)
    for run in aligned.runs:
        predictions, digest = aligned.predictions(run, "drop"), xxh3_128()
        for array in (predictions.predicted, predictions.scores, predictions.grades):
            digest.update(b"" if array is None else array.data)
        by_digest[digest.digest()].append(run)
    for runs in by_digest.values():
        if len(runs) > 1:
            sources = [comparison.cards[run].source for run in runs]
            contents = {source.sha256 for source in sources}
            files = {source.file for source in sources}
            copies = len(contents) == 1 and None not in contents and len(files) > 1
            how = "they are the same file" if copies else "their predictions are identical"
            subject = wording.series(runs, 6)
            yield Finding("identical", subject, f"{subject} are duplicates: {how}.", runs)


def _leader_depends_on_policy(comparison: Comparison) -> Iterator[Finding]:
    metric, leader = comparison.metric, comparison.board().entries[0]
    leads_under: dict[str, list[Policy]] = defaultdict(list)
    for policy in comparison.policies:
        entries = comparison.board(policy).entries
        usual_leader = next(entry for entry in entries if entry.name == leader.name)
        if entries[0].estimate(metric).value != usual_leader.estimate(metric).value:
            leads_under[entries[0].name].append(policy)
    if not leads_under or leader.rank is None:
        return
    rivals = [entry for entry in comparison.board().entries if entry.name in leads_under]
    alternatives = "; ".join(
        f"{entry.name} ({wording.percent(entry.share_answered)} answered) would top it were they "
        f"{' or '.join(map(comparison.kind.describe_policy, leads_under[entry.name]))}"
        for entry in rivals
    )
    yield Finding(
        "policy_leader",
        comparison.name,
        f"{leader.name} tops the table of {comparison.name} with missing predictions "
        f"{comparison.policy_note}; {alternatives}.",
        [run for entry in (leader, *rivals) for run in entry.runs],
    )
