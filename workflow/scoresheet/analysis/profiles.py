"""Enough of a run to place it in a dataset, in few enough bytes to hold for every run."""

from dataclasses import dataclass

import numpy as np

from scoresheet.model import Identity, Origin, Run, Task

# A run with nine tenths of another's items all but surely has one of the other's lowest keys.
_LOWEST_KEPT = 24


@dataclass(frozen=True)
class Profile:
    name: str
    file: str | None
    origin: Origin
    task: Task
    identity: Identity
    n: int
    digest: int  # Equal for runs on the same items, in whatever order.
    lowest: list[int]  # The lowest keys, in order.

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """What two runs must share to be compared. An id that is a row's number is its position."""
        return self.task.graded, self.task.has_positive, self.identity == "text"


def profile(run: Run) -> Profile:
    keys = run.items.keys
    kept = min(_LOWEST_KEPT, len(keys))
    return Profile(
        name=run.name,
        file=run.source.file,
        origin=run.origin,
        task=run.predictions.task,
        identity=run.items.identity,
        n=len(keys),
        digest=int(keys.sum()),
        lowest=sorted(np.partition(keys, kept - 1)[:kept].tolist()),
    )
