"""A finding: something about the runs that a reader should know before trusting a number."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Category:
    severity: Severity
    heading: str
    # Whether the text may quote a file's cells. A report with `page.items: false` then hides it.
    quotes: bool = True


# Most serious first. An error makes the workflow exit non-zero.
CATEGORIES = {
    "no_files": Category("error", "No result files", quotes=False),
    "refused": Category("error", "Refused files"),
    "gate": Category("error", "Failed gate", quotes=False),
    "table": Category("error", "Tables that could not be made", quotes=False),
    "worse_than_chance": Category("warning", "Worse than chance"),
    "rival_column": Category("warning", "Another column holds predictions too"),
    "mixed_runs": Category("warning", "Several runs may be scored as one"),
    "restart": Category("warning", "Some items occur more often than others"),
    "unmatched_gold": Category("warning", "Predictions and truth that do not match up"),
    "incomplete": Category("warning", "Incomplete runs", quotes=False),
    "few_answers": Category("warning", "Most predictions missing", quotes=False),
    "missing_scores": Category("warning", "Predictions without a score", quotes=False),
    "one_answer": Category("warning", "Always one answer"),
    "identical": Category("warning", "Duplicate runs", quotes=False),
    "one_class": Category("warning", "Only one class", quotes=False),
    "conflicting_labels": Category("warning", "Same text, different labels", quotes=False),
    "different_texts": Category("warning", "Same ids, different texts", quotes=False),
    "unused_config": Category("warning", "Config that matches nothing", quotes=False),
    "unranked": Category("warning", "Runs without a rank", quotes=False),
    "policy_leader": Category("warning", "The leader depends on missing predictions", quotes=False),
    "certain_errors": Category("warning", "Certain, and wrong", quotes=False),
    "limit": Category("note", "Where the statistics reach their limits", quotes=False),
    "repeats": Category("note", "Repeated items, each counted as one unit", quotes=False),
    "miscalibrated": Category("note", "Probabilities that are not calibrated", quotes=False),
    "stray_classes": Category("note", "Predicted classes that no item has"),
    "missing_by_class": Category("note", "Failures depend on the true class", quotes=False),
    "policy_score": Category("note", "Scores that hang on missing predictions", quotes=False),
    "baseline": Category("note", "Runs not shown to beat a trivial baseline", quotes=False),
    "overlap": Category("note", "Datasets that overlap, and are ranked apart", quotes=False),
    "by_position": Category("note", "Runs paired by row position", quotes=False),
    "folds": Category("note", "Folds joined into one run", quotes=False),
    "extracted": Category("note", "Free-text answers, and what they were taken for"),
    "unrecognised": Category("note", "Unknown answers, counted as missing"),
    "reading": Category("note", "How files were read"),
    "skipped": Category("note", "Skipped files", quotes=False),
}


@dataclass(frozen=True)
class Finding:
    category: str  # A key of `CATEGORIES`.
    subject: str  # What it is about, in a few words.
    text: str
    runs: list[str] = field(default_factory=list)

    @property
    def severity(self) -> Severity:
        return CATEGORIES[self.category].severity

    @property
    def heading(self) -> str:
        return CATEGORIES[self.category].heading


def by_category(findings: Iterable[Finding]) -> list[list[Finding]]:
    """The findings in groups, most serious first."""
    groups: dict[str, list[Finding]] = {category: [] for category in CATEGORIES}
    for finding in findings:
        groups[finding.category].append(finding)
    return [group for group in groups.values() if group]
