"""Enough of a run to place it in a dataset, in few enough bytes to hold for every run."""

from dataclasses import dataclass

import numpy as np

from scoresheet.model import Identity, Origin, Run, Task

# A run with nine tenths of another's items all but surely has one of the other's lowest hashes.
_LOWEST_KEPT = 24


@dataclass(frozen=True)
class Profile:
    name: str
    file: str | None
    origin: Origin
    task: Task
    identity: Identity
    rows: int
    items: int
    digest: int  # Equal for runs on the same items, in whatever order and however often.
    lowest: list[int]  # The lowest hashes of its items, in order.

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """What two runs must share to be compared. An id that is a row's number is its position."""
        return self.task.graded, self.task.has_positive, self.identity == "text"


def profile(run: Run) -> Profile:
    items = run.items.distinct
    kept = min(_LOWEST_KEPT, len(items))
    return Profile(
        name=run.name,
        file=run.source.file,
        origin=run.origin,
        task=run.predictions.task,
        identity=run.items.identity,
        rows=len(run.predictions),
        items=len(items),
        digest=int(items.sum()),
        lowest=sorted(np.partition(items, kept - 1)[:kept].tolist()),
    )
