"""Decides which runs belong together: as folds of a run, on a dataset, and as seeds of a system.

Datasets are found from the runs' items. Folds, seeds and the datasets' names come from what the
files declare, or else from the runs' names.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np

from scoresheet.analysis.loader import Folds, RunLoader
from scoresheet.core.config import Config, Naming
from scoresheet.core.kind import Kind, common_kind
from scoresheet.core.model import Identity, Origin, Run
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats import stem
from scoresheet.reading.naming import FOLD, SEED, SPLIT

# A run with this share of a dataset's items, and no other items, is an incomplete run of it.
SHARE_TO_JOIN = 0.9
# A run with 90% of another's items is almost certain to have one of the other's 24 lowest hashes.
_LOWEST_HASHES_KEPT = 24
# Marks where a seed, a fold or a dataset was cut out of a run's name.
_GAP = "\0"
_UNINFORMATIVE_NAMES = {"", "run", "runs", "unnamed", "results"}


@dataclass(frozen=True)
class Dataset:
    name: str
    runs: list[str]
    systems: dict[str, list[str]]  # Each system's runs, in the order of their seeds.
    folds: Folds
    kind: Kind
    identity: Identity
    n: int  # The rows of the run with the most items.
    word: str | None  # The declared name, or the dataset word that most of its runs' names have.
    original_name: str  # Its name before `datasets.rename`.

    @property
    def parts(self) -> list[str]:
        """The runs as they were read, before any folds were joined."""
        return [part for run in self.runs for part in self.folds.get(run, [run])]

    @property
    def system_of(self) -> dict[str, str]:
        return {run: system for system, runs in self.systems.items() for run in runs}

    @property
    def seeded(self) -> bool:
        return len(self.systems) < len(self.runs)


@dataclass(frozen=True)
class _Profile:
    """What grouping needs to know about a run. It is small enough to keep for every run."""

    name: str
    file: str | None
    origin: Origin
    kind: Kind
    identity: Identity
    rows: int
    items: int
    item_checksum: int  # Equal for runs on the same items, whatever their order and repeats.
    lowest_hashes: list[int]  # Of its items, in ascending order.

    @classmethod
    def of(cls, run: Run) -> _Profile:
        items = run.items.distinct
        kept = min(_LOWEST_HASHES_KEPT, len(items))
        return cls(
            name=run.name,
            file=run.source.file,
            origin=run.origin,
            kind=run.predictions.kind,
            identity=run.items.identity,
            rows=len(run.predictions),
            items=len(items),
            item_checksum=int(items.sum()),
            lowest_hashes=sorted(np.partition(items, kept - 1)[:kept].tolist()),
        )

    @property
    def family(self) -> tuple[str, bool]:
        """Only runs of one family can be compared. Row numbers as ids match positions."""
        return self.kind.name, self.identity == "text"


@dataclass
class _Group:
    """A dataset that is still being collected."""

    declared_name: str | None
    name_hints: frozenset[str]
    members: list[_Profile] = field(default_factory=list)  # The largest comes first.


class _DatasetWords:
    """Finds dataset words in run names. The first spelling of a word stands for all of them."""

    def __init__(self, naming: Naming) -> None:
        entries = [(entry,) if isinstance(entry, str) else entry for entry in naming.words]
        self._words = [spellings[0] for spellings in entries]
        self._word_of = {
            spelling.lower(): spellings[0] for spellings in entries for spelling in spellings
        }
        longest_first = "|".join(map(re.escape, sorted(self._word_of, key=len, reverse=True)))
        self._pattern = re.compile(
            rf"(?<![a-z])(?:{longest_first or '(?!)'})(?![a-z])", re.IGNORECASE | re.ASCII
        )

    def find(self, run: str) -> frozenset[str]:
        return frozenset(self._word_of[found.lower()] for found in self._pattern.findall(run))

    def commonest(self, runs: Iterable[str]) -> str | None:
        votes = Counter(word for run in runs for word in self.find(run))
        return max(self._words, key=votes.__getitem__) if votes else None

    def cut_out(self, run: str, word: str | None) -> str:
        def replacement(found: re.Match[str]) -> str:
            return _GAP if self._word_of[found[0].lower()] == word else found[0]

        return self._pattern.sub(replacement, run)


def group_runs(names: Sequence[str], loader: RunLoader, config: Config) -> list[Dataset]:
    profiles = [_Profile.of(loader.run(name)) for name in names]
    folds = _find_folds(profiles)
    loader = loader.with_folds(folds, config.scoring)
    fold_parts = {part for parts in folds.values() for part in parts}
    runs = [profile for profile in profiles if profile.name not in fold_parts]
    runs += [_Profile.of(loader.run(name)) for name in folds]

    configured_systems: dict[str, str] = {}
    for index, run in enumerate(runs):
        for name in (run.name, *folds.get(run.name, ())):
            for override in config.overrides_of(name):
                if override.system:
                    configured_systems[run.name] = override.system
                if override.dataset:
                    runs[index] = replace(run, origin=replace(run.origin, dataset=override.dataset))

    words = _DatasetWords(config.datasets)
    groups = _group_by_items(runs, words, loader)
    # This order depends only on the items, so a new run does not swap "logic-A" and "logic-B".
    groups.sort(key=lambda group: -group.members[0].lowest_hashes[-1])
    datasets = [_make_dataset(group, folds, configured_systems, words) for group in groups]
    renamed = _rename(_with_unique_names(datasets), config.datasets.rename)
    return sorted(renamed, key=lambda dataset: dataset.name.casefold())


def _find_folds(profiles: Sequence[_Profile]) -> Folds:
    """A fold with no siblings is listed too, so that it is not paired with a different fold."""
    siblings: dict[tuple[str, object, object], dict[str, str]] = defaultdict(dict)
    by_name = {profile.name: profile for profile in profiles}
    for name, profile in sorted(by_name.items()):
        in_name, origin = FOLD.search(name), replace(profile.origin, fold=None)
        if fold := profile.origin.fold or (in_name and str(int(in_name[1]))):
            siblings[_close_gaps(_cut_out(name, FOLD, fold)), origin, profile.family][name] = fold

    folds: Folds = {}
    for (common_name, _, _), parts in siblings.items():
        members = [by_name[name] for name in parts]
        # If every fold's model was tested on the same items, they are like seeds and stay separate.
        same_items = len({member.item_checksum for member in members}) == 1
        one_test_set = same_items and members[0].identity != "position"
        if one_test_set or len(set(parts.values())) < max(len(parts), 2):
            folds |= {name: {name: fold} for name, fold in parts.items()}
            continue
        name = common_name or "folds"
        while name in by_name or name in folds:
            name += "_folds"
        folds[name] = parts
    return folds


def _group_by_items(runs: list[_Profile], words: _DatasetWords, loader: RunLoader) -> list[_Group]:
    groups: list[_Group] = []
    by_declared_name: dict[tuple[object, ...], _Group] = {}
    by_hash: dict[int, list[_Group]] = defaultdict(list)

    def founders_first(run: _Profile) -> tuple[int, int, bool, str]:
        """A group is started by its largest run, preferring one that declares its dataset."""
        return -run.items, -run.rows, run.origin.dataset is None, run.name

    for run in sorted(runs, key=founders_first):
        declared, hints = run.origin.dataset, frozenset(SPLIT.findall(run.name.lower()))
        hints |= frozenset() if declared else words.find(run.name)
        group = by_declared_name.get((declared, run.family))
        if group and "position" in (run.identity, group.members[0].identity):
            group = None
        if group is None:
            candidates = by_hash[run.lowest_hashes[0]]
            group = next((other for other in candidates if _fits(run, hints, other, loader)), None)
        if group is None:
            group = _Group(declared, hints)
            groups.append(group)
            for item_hash in run.lowest_hashes:
                by_hash[item_hash].append(group)
        group.members.append(run)
        if declared:
            group.declared_name, by_declared_name[declared, run.family] = declared, group
    return groups


def _fits(run: _Profile, hints: frozenset[str], group: _Group, loader: RunLoader) -> bool:
    largest, declared = group.members[0], run.origin.dataset
    if run.family != largest.family or (declared and group.declared_name not in (None, declared)):
        return False
    # With no ids or texts, equal labels are weak evidence, so the runs' names must agree as well.
    if "position" in (run.identity, largest.identity) and hints != group.name_hints:
        return False
    if (run.items, run.rows) == (largest.items, largest.rows):
        return run.item_checksum == largest.item_checksum
    if run.items < SHARE_TO_JOIN * largest.items and not (declared and group.declared_name):
        return False
    part, whole = loader.run(run.name).items, loader.run(largest.name).items
    # The ids 1 to 90 are within the ids 1 to 100 of any other dataset, so compare the texts too.
    if run.identity != "text" and part.texts is not None and whole.texts is not None:
        return bool(np.isin(part.items ^ part.texts, whole.items ^ whole.texts).all())
    return bool(np.isin(part.items, whole.items).all())


def _make_dataset(
    group: _Group, folds: Folds, configured_systems: dict[str, str], words: _DatasetWords
) -> Dataset:
    members = sorted(group.members, key=lambda run: run.name)
    origins = {run.name: run.origin for run in members}
    word = group.declared_name or words.commonest(origins)
    name = word or (members[0].name if len(members) == 1 else _name_from_file(members))
    identities = {run.identity for run in members}
    return Dataset(
        name=name,
        runs=list(origins),
        systems=_group_seeds(origins, configured_systems, word, words),
        folds={run: folds[run] for run in origins if run in folds},
        kind=common_kind([run.kind for run in sorted(members, key=lambda run: -run.rows)]),
        # If one run numbers its rows and another has no ids, the numbers identify both runs' items.
        identity="id" if "id" in identities else members[0].identity,
        n=group.members[0].rows,
        word=word,
        original_name=name,
    )


def _name_from_file(members: list[_Profile]) -> str:
    """If all the runs come from one file, the dataset is named after that file."""
    file, *other_files = {run.file for run in members}
    name = "" if other_files or file is None else stem(file.rpartition("/")[2]) or ""
    name = re.sub(r"(?i)_results$", "", name).lstrip(".")
    return name if name and all(name != run.name for run in members) else "dataset"


def _with_unique_names(datasets: list[Dataset]) -> list[Dataset]:
    """Datasets with the same name get their size as a suffix or, if sizes are equal, a letter."""
    by_name = defaultdict(list)
    for dataset in datasets:
        by_name[dataset.name.casefold()].append(dataset)
    taken = {name for name, namesakes in by_name.items() if len(namesakes) == 1}
    unique = []
    for namesakes in by_name.values():
        if len(namesakes) == 1:
            unique += namesakes
            continue
        sizes_differ = len({dataset.n for dataset in namesakes}) == len(namesakes)
        for index, dataset in enumerate(namesakes):
            letter = ascii_uppercase[index] if len(namesakes) <= 26 else index + 1
            name = f"{dataset.name}-{dataset.n if sizes_differ else letter}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            unique.append(replace(dataset, name=name, original_name=name))
    return unique


def _rename(datasets: list[Dataset], new_names: dict[str, str]) -> list[Dataset]:
    renamed = []
    for dataset in datasets:
        keys = [key for key in (dataset.name, *dataset.runs, *dataset.parts) if key in new_names]
        renamed.append(replace(dataset, name=new_names[keys[0]]) if keys else dataset)
    for name, times in Counter(dataset.name.casefold() for dataset in renamed).items():
        if times > 1:
            raise Refusal(
                f"config: datasets.rename gives the name {name!r} to {times} datasets with "
                "different items. Give each its own."
            )
    return renamed


def _group_seeds(
    origins: Mapping[str, Origin],
    configured: Mapping[str, str],
    dataset_word: str | None,
    words: _DatasetWords,
) -> dict[str, list[str]]:
    """One dataset's runs by system, each system's in the order of their seeds.

    A run's system is set in config, or declared by its file. Otherwise it is the run's name without
    the seed and the dataset, so `bert_logic_seed1` belongs to `bert`.
    """
    seeds, without_seed, short_names = {}, {}, {}
    for run, origin in origins.items():
        in_name = SEED.search(run)
        seeds[run] = origin.seed or (in_name[1] if in_name else "")
        if run not in configured:
            name = without_seed[run] = _cut_out(_cut_out(run, FOLD, origin.fold), SEED, origin.seed)
            if origin.dataset:
                name = _cut_out(name, None, origin.dataset)
            else:
                name = words.cut_out(name, dataset_word)
            short_names[run] = origin.system or _close_gaps(name)

    # Runs are averaged only if they differ in nothing but the seed: gpt_logic is not logic_gpt.
    variants = defaultdict(set)
    for run, name in short_names.items():
        variants[name].add(name if origins[run].seed else without_seed[run])
    systems = defaultdict(list)
    for run in sorted(origins, key=lambda run: (len(seeds[run]), seeds[run], run)):
        name = configured.get(run) or short_names[run]
        ambiguous = len(variants[name]) > 1 or name in configured.values()
        if run not in configured and (ambiguous or name.lower() in _UNINFORMATIVE_NAMES):
            name = without_seed[run].replace(_GAP, "seed*")
        systems[name].append(run)
    return dict(sorted(systems.items()))


def _cut_out(name: str, pattern: re.Pattern[str] | None, declared: str | None) -> str:
    """Replaces a match such as `seed3` by a gap. Failing that, it replaces the declared value."""
    if pattern and pattern.search(name):
        return pattern.sub(_GAP, name)
    if declared is None:
        return name
    last_as_a_word = rf"(?s)^(.*)(?<![^\W_]){re.escape(declared)}(?![^\W_])"
    return re.sub(last_as_a_word, rf"\1{_GAP}", name)


def _close_gaps(name: str) -> str:
    """Removes each gap, together with one of the separators beside it."""
    return re.sub(rf"^(?:{_GAP}[-_ .,]*)+|[-_ .,]?{_GAP}", "", name)
