"""Groups runs into datasets by their items, and names the datasets."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase

import numpy as np

from scoresheet.analysis.folds import Folds, find_folds
from scoresheet.analysis.library import Library
from scoresheet.analysis.names import DatasetWords, systems_of
from scoresheet.analysis.profiles import Profile, profile
from scoresheet.model import Identity, Task, common_task
from scoresheet.reading.formats import stem
from scoresheet.reading.naming import SPLIT
from scoresheet.refusal import Refusal
from scoresheet.settings import Config

# A run with this share of a dataset's items, and no others, is an incomplete run of that dataset.
SHARE_TO_JOIN = 0.9


@dataclass(frozen=True)
class Dataset:
    name: str
    runs: list[str]
    systems: dict[str, list[str]]  # Each one's runs, in the order of their seeds.
    folds: Folds
    task: Task
    identity: Identity
    n: int  # The rows of the run with the most items.
    word: str | None  # The name that it is declared under, or that most of its runs' names hold.
    given_name: str  # Before config renamed it.

    @property
    def parts(self) -> list[str]:
        """The runs as they were read."""
        return [part for run in self.runs for part in self.folds.get(run, [run])]

    @property
    def system_of(self) -> dict[str, str]:
        return {run: system for system, runs in self.systems.items() for run in runs}

    @property
    def seeded(self) -> bool:
        return len(self.systems) < len(self.runs)


@dataclass
class _Group:
    declared: str | None
    hint: frozenset[str]
    members: list[Profile] = field(default_factory=list)  # The largest comes first.


def group_runs(profiles: Sequence[Profile], library: Library, config: Config) -> list[Dataset]:
    folds = find_folds(profiles)
    library = library.with_folds(folds, config.scoring)
    parts = {part for each in folds.values() for part in each}
    runs = [each for each in profiles if each.name not in parts]
    runs += [profile(library.run(name)) for name in folds]

    stated: dict[str, str] = {}
    for index, run in enumerate(runs):
        names = run.name, *folds.get(run.name, ())
        for override in (each for name in names for each in config.overrides_of(name)):
            if override.system:
                stated[run.name] = override.system
            if override.dataset:
                runs[index] = replace(run, origin=replace(run.origin, dataset=override.dataset))

    words = DatasetWords(config.datasets)
    # An order that the items alone decide, so that a new run changes no namesake's letter.
    groups = sorted(_groups(runs, words, library), key=lambda group: -group.members[0].lowest[-1])
    datasets = [_dataset(group, folds, stated, words) for group in groups]
    renamed = _renamed(_distinct(datasets), config.datasets.rename)
    return sorted(renamed, key=lambda dataset: dataset.name.casefold())


def _groups(runs: list[Profile], words: DatasetWords, library: Library) -> list[_Group]:
    groups: list[_Group] = []
    by_name: dict[tuple[object, ...], _Group] = {}
    by_key: dict[int, list[_Group]] = defaultdict(list)
    # The largest found a group, and among equals those that declare its name.
    for run in sorted(runs, key=lambda r: (-r.items, -r.rows, r.origin.dataset is None, r.name)):
        declared, hint = run.origin.dataset, frozenset(SPLIT.findall(run.name.lower()))
        hint |= frozenset() if declared else words.within(run.name)
        home = by_name.get((declared, run.kind))
        if home and "position" in (run.identity, home.members[0].identity):
            home = None
        fitting = (each for each in by_key[run.lowest[0]] if _fits(run, hint, each, library))
        if (home := home or next(fitting, None)) is None:
            groups.append(home := _Group(declared, hint))
            for key in run.lowest:
                by_key[key].append(home)
        home.members.append(run)
        if declared:
            home.declared, by_name[declared, run.kind] = declared, home
    return groups


def _fits(run: Profile, hint: frozenset[str], group: _Group, library: Library) -> bool:
    whole, declared = group.members[0], run.origin.dataset
    if run.kind != whole.kind or (declared and group.declared not in (None, declared)):
        return False
    # Equal label sequences are weak evidence, so with nothing else the names must agree as well.
    if "position" in (run.identity, whole.identity) and hint != group.hint:
        return False
    if (run.items, run.rows) == (whole.items, whole.rows):
        return run.digest == whole.digest
    if run.items < SHARE_TO_JOIN * whole.items and not (declared and group.declared):
        return False
    part, all_of = library.run(run.name).items, library.run(whole.name).items
    # Ids that count from 1 are a part of any longer such count, so the texts must agree too.
    if run.identity != "text" and part.texts is not None and all_of.texts is not None:
        return bool(np.isin(part.items ^ part.texts, all_of.items ^ all_of.texts).all())
    return bool(np.isin(part.items, all_of.items).all())


def _dataset(group: _Group, folds: Folds, stated: dict[str, str], words: DatasetWords) -> Dataset:
    whole, members = group.members[0], sorted(group.members, key=lambda each: each.name)
    names = [each.name for each in members]
    word = group.declared or words.commonest(names)
    name = word or (names[0] if len(names) == 1 else _file_name(members))
    return Dataset(
        name=name,
        runs=names,
        systems=systems_of({each.name: each.origin for each in members}, stated, word, words),
        folds={run: folds[run] for run in names if run in folds},
        task=common_task([each.task for each in sorted(members, key=lambda each: -each.rows)]),
        identity=min(each.identity for each in members),  # An id vouches for a position.
        n=whole.rows,
        word=word,
        given_name=name,
    )


def _file_name(members: list[Profile]) -> str:
    """Runs that all come from one file go by its name."""
    file, *others = {each.file for each in members}
    name = "" if others or file is None else stem(file.rpartition("/")[2]) or ""
    name = re.sub(r"(?i)_results$", "", name).lstrip(".")
    return name if name and all(name != each.name for each in members) else "dataset"


def _distinct(datasets: list[Dataset]) -> list[Dataset]:
    """Samples of one name are told apart by their sizes or, where sizes are equal, by letters."""
    namesakes = defaultdict(list)
    for dataset in datasets:
        namesakes[dataset.name.casefold()].append(dataset)
    taken = {name for name, group in namesakes.items() if len(group) == 1}
    distinct = []
    for group in namesakes.values():
        if len(group) == 1:
            distinct += group
            continue
        by_size = len({dataset.n for dataset in group}) == len(group)
        for index, dataset in enumerate(group):
            letter = ascii_uppercase[index] if len(group) <= 26 else index + 1
            name = f"{dataset.name}-{dataset.n if by_size else letter}"
            while name.casefold() in taken:
                name += "_"
            taken.add(name.casefold())
            distinct.append(replace(dataset, name=name, given_name=name))
    return distinct


def _renamed(datasets: list[Dataset], rename: dict[str, str]) -> list[Dataset]:
    renamed = []
    for dataset in datasets:
        names = (rename[k] for k in (dataset.name, *dataset.runs, *dataset.parts) if k in rename)
        renamed.append(replace(dataset, name=next(names, dataset.name)))
    for name, times in Counter(dataset.name.casefold() for dataset in renamed).items():
        if times > 1:
            raise Refusal(
                f"config: datasets.rename gives the name {name!r} to {times} datasets with "
                "different items. Give each its own."
            )
    return renamed
