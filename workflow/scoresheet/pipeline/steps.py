"""A task, as a worker does it: load the records that it names, call a stage, store the result."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

import pyarrow as pa

from scoresheet import stages
from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.datasets import Dataset
from scoresheet.analysis.library import Library
from scoresheet.analysis.scores import Scores
from scoresheet.analysis.summary import Summary
from scoresheet.model import Run
from scoresheet.pipeline import records
from scoresheet.pipeline.plan import fingerprint
from scoresheet.pipeline.store import Receipt, Store
from scoresheet.reading.discovery import ResultFile
from scoresheet.refusal import PassingRefusal, Refusal
from scoresheet.rendering.tables import terminal
from scoresheet.settings import Reading

_RECORDS = Run, Scores, Dataset, Comparison, Summary
_MUCH_MEMORY = 100_000_000


def perform_all(
    store: Store, step: str, tasks: Sequence[tuple[str, Sequence[Any]]]
) -> list[Receipt]:
    # The memory that one large file took is of use only for the next.
    if step != "read" and (memory := pa.default_memory_pool()).max_memory() > _MUCH_MEMORY:
        memory.release_unused()
    return [perform(store, step, *task) for task in tasks]


def perform(store: Store, step: str, key: str, arguments: Sequence[Any]) -> Receipt:
    """`step` is a function of `stages`. A record among its arguments is given by its digest."""
    function = read if step == "read" else getattr(stages, step)
    made: Any = function(*map(partial(_loaded, store), _shapes(function), arguments, strict=True))
    if step.endswith("_outputs"):
        receipt = Receipt(files={name: store.put(partial(stages.save, c)) for name, c in made})
    else:
        receipt = _as_receipt(step, made)
        for name, record in receipt.records.items():
            receipt.records[name] = store.put(partial(records.write, record))
    if receipt.lasting:
        receipt.key = key
        store.save(receipt, store.path(key))
    return receipt


def read(file: ResultFile, reading: Reading, expected: Mapping[str, str]) -> list[Run] | Refusal:
    """A refusal is a result too: the other files go on, and the report names it."""
    try:
        made: list[Run] | Refusal = stages.read(file, reading)
    except Refusal as refusal:
        made = refusal
    for path in expected:  # The key may vouch only for the content that was read.
        if fingerprint(path) != expected[path]:
            return PassingRefusal.still_being_written().within(Path(path).name)
    return made


def _as_receipt(step: str, made: Any) -> Receipt:
    """With the records themselves, and what the jobs must know of them."""
    if isinstance(made, Refusal):
        return Receipt(errors=[str(made)], lasting=not isinstance(made, PassingRefusal))
    if step == "clashes":
        return Receipt(refusals=made)
    receipt = Receipt(records={r.name: r for r in made} if isinstance(made, list) else {step: made})
    if step == "group":
        receipt.parts = {dataset.name: list(dataset.parts) for dataset in made}
    elif step == "summarise":
        receipt.overview, receipt.errors = terminal.overview(made), terminal.errors(made)
    return receipt


@cache
def _shapes(function: Callable[..., Any]) -> list[Any]:
    return [hint for name, hint in get_type_hints(function).items() if name != "return"]


def _loaded(store: Store, shape: Any, given: Any) -> Any:
    if shape is Library:
        return Library(
            lambda name: _loaded(store, Run, given[name][0]),
            lambda name: _loaded(store, Scores, given[name][1]),
        )
    if shape in _RECORDS:
        return records.read(store.path(given), shape)
    if (inner := get_args(shape)) and inner[0] in _RECORDS:
        return [_loaded(store, inner[0], each) for each in given]
    return given
