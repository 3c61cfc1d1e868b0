"""How the later stages get at a run and its scores, wherever those are kept."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from msgspec import structs

from scoresheet.analysis.alignment import Aligned, align
from scoresheet.analysis.folds import Folds, join_folds
from scoresheet.analysis.scores import Scores, score_run
from scoresheet.model import Run, Task
from scoresheet.settings import Policy, Scoring

_JOINED_KEPT = 64


@dataclass(frozen=True)
class Library:
    run: Callable[[str], Run]
    scores: Callable[[str], Scores]

    def aligned(self, runs: Iterable[str], task: Task) -> Aligned:
        return align(list(map(self.run, runs)), task)

    def scores_under(self, name: str, policy: Policy, scoring: Scoring) -> Scores:
        """A dataset has one policy, though its files may differ in their defaults."""
        if (own := self.scores(name)).card.settings.missing == policy:
            return own
        return score_run(self.run(name), structs.replace(scoring, missing=policy))

    def with_folds(self, folds: Folds, scoring: Scoring) -> Library:
        """One that also has the runs that these folds make."""

        @lru_cache(_JOINED_KEPT)
        def joined(name: str) -> Run:
            return join_folds(name, folds[name], list(map(self.run, folds[name])))

        def run(name: str) -> Run:
            return joined(name) if name in folds else self.run(name)

        def scores(name: str) -> Scores:
            made = len(folds.get(name, ())) > 1
            return score_run(joined(name), scoring) if made else self.scores(name)

        return Library(run, scores)
