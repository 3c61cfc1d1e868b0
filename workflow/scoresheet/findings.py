"""A finding: something about the runs that a reader should know before trusting a number."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Kind:
    severity: Severity
    heading: str
    quotes: bool = True  # Its text may hold a file's cells, so a page without items withholds it.


# Most serious first. An error makes the workflow exit non-zero.
KINDS = {
    "no_files": Kind("error", "No result files", quotes=False),
    "refused": Kind("error", "Refused files"),
    "gate": Kind("error", "Failed gate", quotes=False),
    "table": Kind("error", "Tables that could not be made", quotes=False),
    "worse_than_chance": Kind("warning", "Worse than chance"),
    "rival_column": Kind("warning", "Another column holds predictions too"),
    "mixed_runs": Kind("warning", "Several runs may be scored as one"),
    "restart": Kind("warning", "Some items occur more often than others"),
    "unmatched_gold": Kind("warning", "Predictions and truth that do not match up"),
    "incomplete": Kind("warning", "Incomplete runs", quotes=False),
    "few_answers": Kind("warning", "Most predictions missing", quotes=False),
    "missing_scores": Kind("warning", "Predictions without a score", quotes=False),
    "one_answer": Kind("warning", "Always one answer"),
    "identical": Kind("warning", "Duplicate runs", quotes=False),
    "one_class": Kind("warning", "Only one class", quotes=False),
    "conflicting_labels": Kind("warning", "Same text, different labels", quotes=False),
    "different_texts": Kind("warning", "Same ids, different texts", quotes=False),
    "unused_config": Kind("warning", "Config that matches nothing", quotes=False),
    "unranked": Kind("warning", "Runs without a rank", quotes=False),
    "policy_leader": Kind("warning", "The leader depends on missing predictions", quotes=False),
    "certain_errors": Kind("warning", "Certain, and wrong", quotes=False),
    "limit": Kind("note", "Where the statistics reach their limits", quotes=False),
    "repeats": Kind("note", "Repeated items, each counted as one unit", quotes=False),
    "miscalibrated": Kind("note", "Probabilities that are not calibrated", quotes=False),
    "stray_classes": Kind("note", "Predicted classes that no item has"),
    "missing_by_class": Kind("note", "Failures depend on the true class", quotes=False),
    "policy_score": Kind("note", "Scores that hang on missing predictions", quotes=False),
    "baseline": Kind("note", "Runs not shown to beat a trivial baseline", quotes=False),
    "overlap": Kind("note", "Datasets that overlap, and are ranked apart", quotes=False),
    "by_position": Kind("note", "Runs paired by row position", quotes=False),
    "folds": Kind("note", "Folds joined into one run", quotes=False),
    "extracted": Kind("note", "Free-text answers, and what they were taken for"),
    "unrecognised": Kind("note", "Unknown answers, counted as missing"),
    "reading": Kind("note", "How files were read"),
    "skipped": Kind("note", "Skipped files", quotes=False),
}


@dataclass(frozen=True)
class Finding:
    kind: str
    subject: str  # What it is about, in a few words.
    text: str
    runs: list[str] = field(default_factory=list)

    @property
    def severity(self) -> Severity:
        return KINDS[self.kind].severity

    @property
    def heading(self) -> str:
        return KINDS[self.kind].heading


def by_kind(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings in groups, most serious first."""
    groups: dict[str, list[Finding]] = {kind: [] for kind in KINDS}
    for finding in findings:
        groups[finding.kind].append(finding)
    return [group for group in groups.values() if group]
