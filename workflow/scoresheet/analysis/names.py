"""What a run's name tells: its dataset, seed, fold and system."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from scoresheet.model import Origin
from scoresheet.reading.naming import FOLD, SEED
from scoresheet.settings import Naming

_GAP = "\0"
_NO_NAME = {"", "run", "runs", "unnamed", "results"}


class DatasetWords:
    """The dataset words in run names. The first spelling of a word stands for all of them."""

    def __init__(self, naming: Naming) -> None:
        lists = [(entry,) if isinstance(entry, str) else entry for entry in naming.words]
        self.order = [spellings[0] for spellings in lists]
        self._word = {each.lower(): spellings[0] for spellings in lists for each in spellings}
        longest_first = "|".join(map(re.escape, sorted(self._word, key=len, reverse=True)))
        self._pattern = re.compile(
            rf"(?<![a-z])(?:{longest_first or '(?!)'})(?![a-z])", re.I | re.A
        )

    def within(self, run: str) -> frozenset[str]:
        return frozenset(self._word[found.lower()] for found in self._pattern.findall(run))

    def commonest(self, runs: Iterable[str]) -> str | None:
        votes = Counter(word for run in runs for word in self.within(run))
        return max(self.order, key=votes.__getitem__) if votes else None

    def replace(self, run: str, word: str | None, by: str) -> str:
        return self._pattern.sub(lambda m: by if self._word[m[0].lower()] == word else m[0], run)


def without_fold(run: str, fold: str) -> str:
    return _closed(_with_gap(run, FOLD, fold))


def systems_of(
    origins: Mapping[str, Origin], stated: Mapping[str, str], word: str | None, words: DatasetWords
) -> dict[str, list[str]]:
    """One dataset's runs by system, each system's in the order of their seeds.

    A system is the one that config states or the file declares, or else the run's name less its
    seed and its dataset.
    """
    seedless, short, seeds = {}, {}, {}
    for run, origin in origins.items():
        found = SEED.search(run)
        seeds[run] = origin.seed or (found[1] if found else "")
        if run not in stated:
            seedless[run] = _with_gap(_with_gap(run, FOLD, origin.fold), SEED, origin.seed)
            short[run] = origin.system or _closed(_less_dataset(seedless[run], origin, word, words))

    # Runs are averaged only if they differ in the seed alone: gpt_logic is not logic_gpt.
    variants = defaultdict(set)
    for run, name in short.items():
        variants[name].add(name if origins[run].seed else seedless[run])
    systems = defaultdict(list)
    for run in sorted(origins, key=lambda run: (len(seeds[run]), seeds[run], run)):
        name = stated.get(run) or short[run]
        if run not in stated and (
            len(variants[name]) > 1 or name in stated.values() or name.lower() in _NO_NAME
        ):
            name = seedless[run].replace(_GAP, "seed*")
        systems[name].append(run)
    return dict(sorted(systems.items()))


def _less_dataset(name: str, origin: Origin, word: str | None, words: DatasetWords) -> str:
    return (
        _with_gap(name, None, origin.dataset) if origin.dataset else words.replace(name, word, _GAP)
    )


def _with_gap(name: str, spelled: re.Pattern[str] | None, declared: str | None) -> str:
    """With a gap for `seed3` or the like or, failing that, for the last word that is `declared`."""
    if spelled and spelled.search(name):
        return spelled.sub(_GAP, name)
    if declared is None:
        return name
    return re.sub(rf"(?s)^(.*)(?<![^\W_]){re.escape(declared)}(?![^\W_])", rf"\1{_GAP}", name)


def _closed(name: str) -> str:
    """The name with each gap taken out, along with one of the separators beside it."""
    return re.sub(rf"^(?:{_GAP}[-_ .,]*)+|[-_ .,]?{_GAP}", "", name)
