"""The tables for people, as grids. Each caption says everything that its numbers depend on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from scoresheet.analysis.comparison import VALUES_SHOWN, Breakdown, Comparison
from scoresheet.analysis.ranking import Entry, Leaderboard, Pair
from scoresheet.analysis.scorecard import Scorecard
from scoresheet.analysis.summary import Summary
from scoresheet.analysis.systems import Ablation, Mean, System
from scoresheet.core import wording
from scoresheet.core.config import Policy
from scoresheet.core.kind import Kind
from scoresheet.core.model import TYPES, Estimate
from scoresheet.kinds import metric_of
from scoresheet.kinds.classification import CLASS_METRICS
from scoresheet.rendering.tables import Cell, Grid, Row
from scoresheet.rendering.tables.records import OUTCOMES
from scoresheet.stats.paired import difference_level

DATASETS_PER_GRID = 8
WITHHELD_NOTE = "An interval is withheld where the items cannot support one."
_BOLD_UNDER_DATASET = "Under a dataset, bold cannot be told from the best of all its systems."
_BEATS_BASELINE = {1: "yes", 0: "not shown", -1: "worse"}

# A column's name, and its cells from the top.
Column = tuple[str, list[Cell]]


# The grids of one dataset


def ranking_grids(comparison: Comparison) -> list[Grid]:
    """The standings and, if those are of systems, the systems' runs."""
    runs = [runs_grid(comparison)] if comparison.dataset.seeded else []
    return [standings_grid(comparison), *runs]


def standings_grid(comparison: Comparison, policy: Policy | None = None) -> Grid:
    """The main table, with a row for each run or, if there are seeds, for each system."""
    board, seeded = comparison.board(policy), comparison.dataset.seeded
    entries = board.entries
    columns = _ranking_columns(board, comparison.metric_title, systems=seeded)
    metric_under = {metric_of(comparison.kind, name).title: name for name in comparison.metrics[1:]}
    columns += [_metric_column(title, name, entries) for title, name in metric_under.items()]
    columns += _answered_column(entries)
    if comparison.baselines:
        outcomes = [_outcome_cell(entry.beats_baseline, _BEATS_BASELINE) for entry in entries]
        columns.append(("Beats baseline", outcomes))

    metric_under[comparison.metric_title] = comparison.metric
    footer = []
    for name, estimates in comparison.baselines.items():
        cells = [
            estimate_cell(estimates.get(metric_under[title], Estimate()))
            if title in metric_under
            else Cell()
            for title, _ in columns[1:]
        ]
        footer.append([Cell(f"Baseline: {name}"), *cells])

    size = wording.size(comparison.size)
    if comparison.units < comparison.size.items:
        size += f" in {comparison.units:,} independent units"
    best = f"the best by {comparison.metric_word}"
    if not metric_of(comparison.kind, comparison.metric).higher_is_better:
        best += ", where lower is better"
    caption = (
        f"{comparison.name}: {size}, {_dataset_conditions(comparison, policy)}. "
        f"{_bold_note(board, comparison.noun, best)}"
    )
    if any(comparison.on_fewer_items(entry.against_baseline) for entry in entries):
        caption += (
            f" The baselines are scored on all items, but each {comparison.noun} is tested against "
            "the one that does best on the items that it answered."
        )
    if seeded:
        caption += " Scores are means over seeds, and intervals cover both items and seeds."
    return _grid(caption + _incomplete_note(entries), columns, footer)


def runs_grid(comparison: Comparison, policy: Policy | None = None) -> Grid:
    """The runs behind each system's mean. They are not ranked."""
    by_name = {entry.name: entry for entry in comparison.run_board(policy).entries}
    system_of = {
        run: entry.name for entry in comparison.board(policy).entries for run in entry.runs
    }
    entries = [by_name[run] for run in system_of]
    columns = [
        ("Run", list(map(_name_cell, entries))),
        ("System", [Cell(system, system=system) for system in system_of.values()]),
    ]
    for name in comparison.metrics:
        columns.append(_metric_column(metric_of(comparison.kind, name).title, name, entries))
    columns += _answered_column(entries)
    caption = f"{comparison.name}: each system's runs, {_dataset_conditions(comparison, policy)}."
    return _grid(caption + _incomplete_note(entries), columns, labels=2)


def policies_grid(comparison: Comparison) -> Grid:
    entries, kind = comparison.run_board().entries, comparison.kind
    cards = [comparison.cards[entry.name] for entry in entries]
    columns = [
        ("Run", list(map(_name_cell, entries))),
        ("Answered", [_percent_cell(card.share_answered) for card in cards]),
    ]
    if all(card.tally for card in cards):
        for code, name in reversed(list(enumerate(kind.classes))):
            counts = [_count_cell(card.missing_by_class[code]) for card in cards]
            columns.append((f"Missing on {name}", counts))
    else:
        columns.append(("Missing", [_count_cell(card.missing) for card in cards]))
    for policy in kind.policies:
        scores = [number_cell(comparison.score(entry.name, policy).value) for entry in entries]
        columns.append((f"{comparison.metric_title} if {kind.describe_policy(policy)}", scores))
    caption = (
        f"{comparison.name}: {comparison.metric_word} under each policy for missing predictions."
    )
    return _grid(caption, columns)


def breakdown_title(breakdown: Breakdown, kind: Kind) -> str:
    return f"{metric_of(kind, breakdown.metric).title} by {slice_name(breakdown.column, kind)}"


def breakdown_grid(breakdown: Breakdown, comparison: Comparison, most: int = VALUES_SHOWN) -> Grid:
    title = breakdown_title(breakdown, comparison.kind)
    return _runs_by_value(breakdown, comparison, most, title, "slices.csv")


def classes_grid(comparison: Comparison, most: int = VALUES_SHOWN) -> Grid | None:
    """Each run's F1 in the commonest classes, if the runs are scored by class."""
    cards = {entry.name: comparison.cards[entry.name] for entry in comparison.run_board().entries}
    if not any(card.per_class for card in cards.values()):
        return None
    support = zip(comparison.kind.classes, comparison.support, strict=True)
    largest_first = sorted(((name, n) for name, n in support if n), key=lambda pair: -pair[1])
    shown, left_out = dict(largest_first[:most]), len(largest_first[most:])
    estimates = {
        run: [
            card.per_class[name].estimates["f1_score"] if name in card.per_class else Estimate()
            for name in shown
        ]
        for run, card in cards.items()
    }
    breakdown = Breakdown("", "f1_score", [*shown], [*shown.values()], left_out, estimates)
    return _runs_by_value(breakdown, comparison, most, "F1 by class", "per_class.csv")


def _runs_by_value(
    breakdown: Breakdown, comparison: Comparison, most: int, title: str, file: str
) -> Grid:
    caption = f"{comparison.name}: {title}, {_dataset_conditions(comparison)}."
    if comparison.policy == "drop":
        caption += f" n includes them; {file} counts them for each run."
    caption += _left_out_note(
        breakdown.left_out + len(breakdown.values[most:]), "rarer value", file
    )
    columns = [("Run", [Cell(run, run=run) for run in breakdown.estimates])]
    for index, value in enumerate(breakdown.values[:most]):
        cells = [estimate_cell(of_run[index]) for of_run in breakdown.estimates.values()]
        columns.append((_with_size(value, breakdown.sizes[index]), cells))
    return _grid(caption, columns)


def _dataset_conditions(comparison: Comparison, policy: Policy | None = None) -> str:
    policy_note = comparison.kind.describe_policy(policy or comparison.policy)
    return _conditions(comparison.scoring.intervals.level, policy_note)


# The grids of one run. They are None if the run is not scored by class.


def per_class_grid(card: Scorecard, most: int = 50) -> Grid | None:
    if not card.per_class:
        return None
    commonest = set(sorted(card.per_class, key=lambda name: -card.per_class[name].support)[:most])
    names = [name for name in card.per_class if name in commonest]
    classes = [card.per_class[name] for name in names]
    columns = [
        ("Class", list(map(Cell, names))),
        (f"{card.row_noun.title()}s", [_count_cell(scores.support) for scores in classes]),
    ]
    for name, metric in CLASS_METRICS.items():
        columns.append(
            (metric.title, [estimate_cell(scores.estimates[name]) for scores in classes])
        )
    if card.missing:
        columns.append(("Missing", [_count_cell(scores.missing) for scores in classes]))
    conditions = _conditions(card.settings.intervals.level, card.policy_note)
    left_out = _left_out_note(len(card.per_class) - most, "rarer class", "per_class.csv")
    return _grid(f"{card.run}: each class against the rest, {conditions}.{left_out}", columns)


def confusions_grid(card: Scorecard, most: int = 20) -> Grid | None:
    confusions, names = card.commonest_confusions, (*card.classes, "(no answer)")
    rows = [
        [
            Cell(names[truth]),
            Cell(names[predicted]),
            _count_cell(n),
            _percent_cell(n / card.per_class[names[truth]].support),
        ]
        for truth, predicted, n in confusions[:most]
    ]
    caption = f"{card.run}: the commonest confusions, {_conditions(None, card.policy_note)}."
    caption += _left_out_note(len(confusions) - most, "rarer confusion", "confusions.csv")
    columns = ["True class", "Predicted", f"{card.row_noun.title()}s", "Share of the true class"]
    return Grid(caption, columns, rows, labels=2) if rows else None


# Systems across datasets


def mean_grid(mean: Mean, summary: Summary) -> Grid:
    """The systems ranked by their mean and, if there are few datasets, their score on each."""
    comparisons = _comparisons_of(mean.datasets, summary)
    caption = (
        f"Mean {mean.metric_word} over {wording.series(mean.datasets, DATASETS_PER_GRID)}, "
        f"{_conditions(summary.config.intervals.level, policy_note(comparisons))}. "
        f"{_bold_note(mean.board, 'system', 'the best mean')}"
    )
    columns = _ranking_columns(mean.board, f"Mean {mean.metric_word}", systems=True)
    if len(comparisons) <= DATASETS_PER_GRID:
        by_name = {system.name: system for system in summary.systems}
        systems = [by_name[entry.name] for entry in mean.board.entries]
        columns += [(c.name, _dataset_cells(c, systems)) for c in comparisons]
        caption += f" {_BOLD_UNDER_DATASET}"
    return _grid(caption + _incomplete_note(mean.board.entries), columns)


def systems_grids(summary: Summary) -> list[Grid]:
    """Systems by datasets, for those on several datasets that no `mean_grid` shows in full."""
    shown = {
        (entry.name, dataset)
        for mean in summary.means
        if len(mean.datasets) <= DATASETS_PER_GRID
        for entry in mean.board.entries
        for dataset in mean.datasets
    }
    systems = [
        system
        for system in summary.systems
        if len(system.entries) > 1
        and any((system.name, dataset) not in shown for dataset in system.entries)
    ]
    grids = []
    for datasets in _connected_datasets(systems):
        comparisons = _comparisons_of(datasets, summary)
        for start in range(0, len(comparisons), DATASETS_PER_GRID):
            grids.append(_systems_grid(comparisons[start : start + DATASETS_PER_GRID], systems))
    return grids


def _connected_datasets(systems: Sequence[System]) -> Iterator[set[str]]:
    """The sets of datasets that are connected by common systems. Each set gets its own grid."""
    waiting = [set(system.entries) for system in systems]
    while waiting:
        connected = waiting.pop(0)
        while touching := [datasets for datasets in waiting if datasets & connected]:
            waiting = [datasets for datasets in waiting if not datasets & connected]
            connected = connected.union(*touching)
        yield connected


def _systems_grid(comparisons: Sequence[Comparison], systems: Sequence[System]) -> Grid:
    datasets = [comparison.name for comparison in comparisons]
    systems = [system for system in systems if not system.entries.keys().isdisjoint(datasets)]
    one_metric = len({comparison.metric_title for comparison in comparisons}) == 1
    columns = [("System", [Cell(system.name, system=system.name) for system in systems])]
    for comparison in comparisons:
        name = comparison.name if one_metric else f"{comparison.name} ({comparison.metric_word})"
        columns.append((name, _dataset_cells(comparison, systems)))
    caption = (
        f"{comparisons[0].metric_title if one_metric else 'Scores'} of systems on several "
        f"datasets, {_conditions(None, policy_note(comparisons))}. {_BOLD_UNDER_DATASET}"
    )
    return _grid(caption, columns)


def _dataset_cells(comparison: Comparison, systems: Sequence[System]) -> list[Cell]:
    def cell(entry: Entry) -> Cell:
        details = []
        if entry.sd is not None:
            details.append(f"SD {wording.number(entry.sd)}")
        if comparison.policy == "drop" and entry.share_answered < 1:
            details.append(f"{wording.percent(entry.share_answered)} answered")
        if entry.incomplete:
            details.append("incomplete")
        return replace(
            number_cell(entry.estimate(comparison.metric).value),
            bold=entry.among_best,
            detail=f"({'; '.join(details)})" if details else "",
            run=entry.only_run,
        )

    entries = (system.entries.get(comparison.name) for system in systems)
    return [cell(entry) if entry else Cell() for entry in entries]


# Each system's difference from the reference


def reference_grids(summary: Summary) -> list[Grid]:
    """A grid for each of the reference's datasets, and one for the mean over them.

    Systems that share only one class with the reference have another metric, and so another grid.
    """
    families: dict[tuple[str, ...], dict[str, list[Ablation]]] = defaultdict(dict)
    for ablation in summary.ablations:
        if ablation.column is None:
            families[ablation.datasets].setdefault(ablation.pair.metric, []).append(ablation)
    return [
        _reference_grid(family, summary)
        for by_metric in families.values()
        for family in by_metric.values()
    ]


def reference_slice_grids(summary: Summary, most: int = VALUES_SHOWN) -> list[Grid]:
    """Systems by the commonest values, for each dataset, column to slice by, and metric."""
    families = defaultdict(list)
    for ablation in summary.ablations:
        if ablation.column is not None:
            families[ablation.datasets, ablation.column, ablation.pair.metric].append(ablation)
    return [_reference_slice_grid(family, summary, most) for family in families.values()]


def _reference_grid(family: list[Ablation], summary: Summary) -> Grid:
    comparisons, name = _comparisons_of(family[0].datasets, summary), family[0].pair.metric
    metric = metric_of(comparisons[0].kind, name)
    pairs = [ablation.pair for ablation in family]
    pairs.sort(key=lambda pair: -(pair.difference.value or 0) * metric.sign)
    differences = list(map(difference_cell, pairs))
    columns = [
        ("System", [Cell(pair.a, system=pair.a) for pair in pairs]),
        ("Items", [_count_cell(pair.items) for pair in pairs]),
        (metric.title, [number_cell(pair.score_a) for pair in pairs]),
        ("Reference", [number_cell(pair.score_b) for pair in pairs]),
        ("Difference", differences),
        ("Corrected p", [_p_value_cell(pair.p_holm) for pair in pairs]),
        ("Outcome", [_outcome_cell(cell.outcome, OUTCOMES) for cell in differences]),
    ]
    score = f"mean {metric.word}" if len(comparisons) > 1 else metric.word
    caption = _reference_caption(score, "", comparisons, summary)
    if name != comparisons[0].metric:
        caption += " The shared items are all of one class."
    return _grid(caption, columns)


def _reference_slice_grid(family: list[Ablation], summary: Summary, most: int) -> Grid:
    first, comparisons = family[0], _comparisons_of(family[0].datasets, summary)
    pair_of = {(ablation.pair.a, str(ablation.value)): ablation.pair for ablation in family}
    sizes = defaultdict(set)
    for (_, value), pair in pair_of.items():
        sizes[value].add(pair.items)
    systems = sorted({system for system, _ in pair_of})
    columns = [("System", [Cell(name, system=name) for name in systems])]
    for value in sorted(sizes, key=lambda value: (-max(sizes[value]), value))[:most]:
        heading = _with_size(value, max(sizes[value]), "≤" if len(sizes[value]) > 1 else "=")
        pairs = (pair_of.get((system, value)) for system in systems)
        columns.append((heading, [difference_cell(pair) if pair else Cell() for pair in pairs]))
    kind = comparisons[0].kind
    by = f" by {slice_name(first.column or '', kind)}{', pooled' if len(comparisons) > 1 else ''}"
    caption = _reference_caption(metric_of(kind, first.pair.metric).word, by, comparisons, summary)
    return _grid(
        caption + _left_out_note(len(sizes) - most, "rarer value", "reference.csv"), columns
    )


def _reference_caption(
    score: str, by: str, comparisons: Sequence[Comparison], summary: Summary
) -> str:
    ranking = summary.config.ranking
    level = difference_level(summary.config.scoring, ranking.alpha)
    return (
        f"{wording.series([comparison.name for comparison in comparisons])}: each system's {score} "
        f"minus that of {ranking.reference}{by}, on the items that they share, "
        f"{_conditions(level, policy_note(comparisons))}. Differences in bold are significant at "
        f"{ranking.alpha:g}, after Holm's correction over the comparisons with the reference. The "
        "intervals are not corrected."
    )


# The cells, columns and phrases that the grids share


def _grid(
    caption: str, columns: Sequence[Column], footer: Sequence[Row] = (), labels: int = 1
) -> Grid:
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    scores = (cell.estimate for row in rows for cell in row if cell.estimate)
    if any(score.value is not None and score.low is None for score in scores):
        caption += f" {WITHHELD_NOTE}"
    return Grid(caption, [name for name, _ in columns], rows, footer, labels)


def _comparisons_of(datasets: Iterable[str], summary: Summary) -> list[Comparison]:
    names = set(datasets)
    return [comparison for comparison in summary.comparisons if comparison.name in names]


def estimate_cell(estimate: Estimate, *, bold: bool = False) -> Cell:
    text, detail = wording.number(estimate.value), wording.bounds(estimate)
    return Cell(text, detail, bold, estimate.value, estimate)


def number_cell(value: float | None) -> Cell:
    return Cell(wording.number(value), value=value)


def difference_cell(pair: Pair) -> Cell:
    cell = estimate_cell(pair.difference, bold=pair.significant)
    return replace(cell, outcome=None if pair.p is None else pair.outcome)


def _count_cell(n: int) -> Cell:
    return Cell(f"{n:,}", value=n)


def _percent_cell(share: float) -> Cell:
    return Cell(wording.percent(share), value=share)


def _p_value_cell(p: float | None) -> Cell:
    text = wording.DASH if p is None else wording.p_value(p).removeprefix("p ").removeprefix("= ")
    return Cell(text, value=p)


def _outcome_cell(outcome: int | None, words: Mapping[int, str]) -> Cell:
    return Cell(wording.DASH if outcome is None else words[outcome], value=outcome, outcome=outcome)


def _name_cell(entry: Entry) -> Cell:
    detail = f"(incomplete: {wording.percent(entry.share_of_items)})" if entry.incomplete else ""
    return Cell(entry.name, detail, run=entry.only_run)


def _metric_column(title: str, metric: str, entries: Sequence[Entry]) -> Column:
    return title, [estimate_cell(entry.estimate(metric)) for entry in entries]


def _ranking_columns(board: Leaderboard, metric_title: str, *, systems: bool) -> list[Column]:
    """The columns that every ranking starts with: name, rank, score, and the spread over seeds."""
    entries, names, ranks, scores = board.entries, [], [], []
    for entry in entries:
        system = entry.name if systems else None
        names.append(replace(_name_cell(entry), bold=entry.among_best, system=system))
        ranks.append(Cell(wording.rank(entry.rank), value=sum(entry.rank or ()) or None))
        scores.append(estimate_cell(entry.estimate(board.metric), bold=entry.among_best))
    columns = [("System" if systems else "Run", names), ("Rank", ranks), (metric_title, scores)]
    if any(len(entry.scores) > 1 for entry in entries):
        seeds = [_count_cell(len(e.scores)) if e.scores else number_cell(None) for e in entries]
        columns += [("SD", [number_cell(entry.sd) for entry in entries]), ("Seeds", seeds)]
    return columns


def _answered_column(entries: Sequence[Entry]) -> list[Column]:
    """The column is left out if it would say 100% in every row."""
    shares = [entry.share_answered for entry in entries]
    return [("Answered", list(map(_percent_cell, shares)))] if min(shares) < 1 else []


def _bold_note(board: Leaderboard, noun: str, best: str) -> str:
    """Says what bold means. `best` is a phrase such as "the best by F1"."""
    if board.has_no_test:
        return f"These items allow no test against {best}, so no {noun} is bold."
    note = f"{noun.capitalize()}s in bold cannot be told from {best}."
    if untested := board.untested:
        note += f" There is no test for {wording.series(untested)}."
    return note


def _incomplete_note(entries: Iterable[Entry]) -> str:
    note = " An incomplete run is scored on the items that it has, and tested on those it shares."
    return note if any(entry.incomplete for entry in entries) else ""


def _left_out_note(n: int, noun: str, file: str) -> str:
    return f" {wording.count(n, noun)} left out: see {file}." if n > 0 else ""


def _conditions(level: float | None, policy_note: str) -> str:
    intervals = f"{wording.level(level)} intervals and " if level else ""
    return f"with {intervals}missing predictions {policy_note}"


def policy_note(comparisons: Iterable[Comparison]) -> str:
    """Completes "Missing predictions are …" for datasets whose policies may differ."""
    return merge_policy_notes(
        {comparison.name: comparison.policy_note for comparison in comparisons}
    )


def merge_policy_notes(by_dataset: Mapping[str, str]) -> str:
    datasets = defaultdict(list)
    for dataset, note in by_dataset.items():
        datasets[note].append(dataset)
    if len(datasets) == 1:
        return next(iter(datasets))
    return "; ".join(f"{note} on {wording.series(names)}" for note, names in datasets.items())


def slice_name(column: str, kind: Kind) -> str:
    return f"{kind.positive} type" if column == TYPES else column


def _with_size(value: str, n: int, relation: str = "=") -> str:
    return f"{wording.shortened(value, 60)} (n{relation}{n:,})"
