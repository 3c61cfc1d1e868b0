"""The methods paragraph and signature, written from what was done."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scoresheet import wording
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.summary import Summary
from scoresheet.installation import VERSION


def signature(comparisons: Sequence[Comparison]) -> str:
    """A line for each way in which these datasets were scored. Mostly there is one."""
    lines = (
        f"{card.signature}|rank:{each.metric}|test:jackknife+permutation|correction:holm"
        f"|alpha:{each.ranking.alpha:g}|all-pairs:{each.ranking.all_pairs_up_to}"
        for each in comparisons
        for card in each.cards.values()
    )
    return " ".join(dict.fromkeys(lines))


def methods(comparisons: Sequence[Comparison]) -> str:
    """A sentence that does not hold for all of the datasets names those for which it does."""
    holds_for = defaultdict(list)
    for comparison in comparisons:
        for sentence in dict.fromkeys(_sentences(comparison)):
            holds_for[sentence].append(comparison.dataset.name)
    sentences = [
        text if len(names) == len(comparisons) else f"{text[:-1]} (on {wording.series(names)})."
        for text, names in holds_for.items()
    ]
    return " ".join([f"Runs were scored with Scoresheet {VERSION}.", *sentences])


def summary_methods(summary: Summary) -> str:
    sentences = [methods(summary.comparisons)]
    if summary.means:
        sentences.append(
            "A mean over datasets weighs them equally, and its test speaks of those datasets only."
        )
    if summary.ablations:
        sentences.append(
            f"Systems were compared with {summary.config.ranking.reference} on the items that they "
            "share with it, with Holm's correction over those comparisons only."
        )
    return " ".join(sentences)


def _sentences(comparison: Comparison) -> Iterator[str]:
    dataset, board, cards = comparison.dataset, comparison.board(), comparison.cards.values()
    yield next(iter(cards)).class_note
    yield f"Missing predictions are {wording.policy(comparison.policy, comparison.task)}."
    for threshold in sorted({c.source.threshold for c in cards if c.source.threshold is not None}):
        yield f"Where a run gave only scores, those of {threshold:g} or more count as positive."
    if any(len(parts) > 1 for parts in dataset.folds.values()):
        yield "A run's folds were pooled, and scored as one."
    yield from comparison.methods
    yield (
        f"{comparison.noun.capitalize()}s were ranked by {comparison.metric_word}, with Holm's "
        f"correction within each dataset at a level of {comparison.ranking.alpha:g}."
    )
    if board.has_no_test:
        yield f"The items allowed no test of the differences from the best {comparison.noun}."
    if any(map(comparison.on_fewer_items, board.pairs)):
        yield "Each pair was compared on the items that both answered."
    if any(pair.by_item for pair in board.pairs):
        yield "Runs with different numbers of answers to an item were compared by each item's mean."
    if board.leader_only:
        yield "Each was compared with the leader only, with the correction taken over all pairs."
    if board.pairs and dataset.identity == "position":
        yield "Items were paired by row position."
