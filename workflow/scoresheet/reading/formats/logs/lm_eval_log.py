"""The files that lm-evaluation-harness writes with `--log_samples`: a sheet for each filter."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, defstruct, structs

from scoresheet.core.config import Columns, Limits
from scoresheet.core.model import Origin
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.content import opened
from scoresheet.reading.formats.json_values import Blocks, Record, decoded
from scoresheet.reading.formats.logs import LM_EVAL_SAMPLES, beside, graded
from scoresheet.reading.formats.logs.graded import plain_fields
from scoresheet.reading.sheet import Sheet, listing, quoted

Row = tuple[Any, ...]  # A sample's row number, and then its cells.

_FIELDS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps"}
_NOT_METRICS = _FIELDS | {"filter", "metrics", "doc_hash", "prompt_hash", "target_hash"}
_LOWER_IS_BETTER = {"brier_score", "ter", "wer", "cer"}
_SHORTEST_TEXT = 10


class Results(Struct):
    """The results file, which the harness writes before the samples."""

    results: dict[str, dict[str, Any]]
    model_name: str | None = None
    higher_is_better: dict[str, dict[str, bool | None]] = {}
    sizes: dict[str, dict[str, int | None]] = msgspec.field(default={}, name="n-samples")


class Request(Struct, gc=False):
    context: Any = msgspec.field(default="", name="arg_0")
    continuation: Any = msgspec.field(default="", name="arg_1")


class Sample(Struct, gc=False):
    doc_id: int | str
    doc: dict[str, Any]
    target: Any
    arguments: dict[str, Request] | list[list[Any]]  # Lists, in older versions.
    filtered_resps: list[Any]
    filter: str | None = None

    def cells(self) -> tuple[Any, ...]:
        """Its id, text, target, answer and doc, and then its metrics."""
        if isinstance(self.arguments, dict):
            requests = list(self.arguments.values())
        else:
            requests = [Request(*request[:2]) for request in self.arguments]
        text = self._text(str(requests[0].context) if requests else "")
        metrics = structs.astuple(self)[len(Sample.__struct_fields__) :]
        return (
            self.doc_id,
            text,
            str(self.target),
            self._answer(requests),
            plain_fields(self.doc),
            *metrics,
        )

    def _text(self, prompt: str) -> str:
        """A prompt may open with examples, the same for every item. The item is its doc's part."""
        text = ""
        for value in self.doc.values():
            if type(value) is str and len(value) > len(text) and value in prompt:
                text = value
        return text if len(text) > _SHORTEST_TEXT else prompt

    def _answer(self, requests: list[Request]) -> str:
        """The likeliest choice after its number, or the text that was generated."""
        responses = self.filtered_resps
        if not len(responses) == len(requests) > 1 or type(responses[0]) is not list:
            return "\n".join([response for response in responses if type(response) is str])
        # For mutual information, each choice is asked a second time, with no context.
        asked = responses if requests[-1].context else responses[: len(responses) // 2]
        try:
            likelihoods = [float(response[0]) for response in asked]
        except ValueError, TypeError, LookupError:
            return ""
        best = likelihoods.index(max(likelihoods))
        return f"{best}: {str(requests[best].continuation).strip()}"


def with_metrics(names: Sequence[str]) -> type[Struct]:
    """A sample has a field for each of its task's metrics, whose names can be anything."""
    metrics = [
        (f"metric{i}", Any, msgspec.field(default=None, name=name)) for i, name in enumerate(names)
    ]
    return defstruct("Sample", metrics, bases=(Sample,), gc=False)


@dataclass(frozen=True)
class _Task:
    origin: Origin
    figures: dict[str, Any] = field(default_factory=dict)  # By "metric,filter".
    lower_is_better: frozenset[str] = frozenset(_LOWER_IS_BETTER)
    evaluated: int | None = None
    available: int | None = None


def is_sample(record: Record) -> bool:
    return record.keys() >= _FIELDS


def sheets(
    path: Path, first: Record, blocks: Callable[[Any], Blocks], limits: Limits
) -> list[Sheet]:
    task = _task(path, limits)
    metrics = [key for key in first if key not in _NOT_METRICS]
    names = list(dict.fromkeys(key.split(",", 1)[1] for key in task.figures if "," in key))
    filters: dict[str, list[Row]] = defaultdict(list, {name: [] for name in names})
    seen = Counter[int | str]()
    for rows, samples in blocks(with_metrics(metrics)):
        for row, sample in zip(rows.tolist(), samples, strict=True):
            if (name := sample.filter) is None:
                # Older versions log an item once for each filter, in order, and do not name it.
                turn, seen[sample.doc_id] = seen[sample.doc_id], seen[sample.doc_id] + 1
                name = names[turn] if turn < len(names) else f"filter{turn + 1}"
            filters[name].append((row, *sample.cells()))
    _check_whole({name: len(rows) for name, rows in filters.items()}, task)
    return [_sheet(name, rows, metrics, task, limits) for name, rows in filters.items()]


def _task(path: Path, limits: Limits) -> _Task:
    if not (named := LM_EVAL_SAMPLES.fullmatch(path.name)):
        return _Task(Origin())
    name, folder = named["task"], path.absolute().parent
    for results in beside(path):
        with suppress(Refusal), opened(results, limits) as content:
            found = decoded(content.read(), limits, kind=Results)
            better, sizes = found.higher_is_better.get(name, {}), found.sizes.get(name, {})
            return _Task(
                Origin(found.model_name or folder.name, name),
                found.results.get(name, {}),
                frozenset(metric for metric, higher in better.items() if higher is False),
                sizes.get("effective"),
                sizes.get("original"),
            )
    return _Task(Origin(folder.name.replace("__", "/"), name))


def _check_whole(counts: dict[str, int], task: _Task) -> None:
    whole = task.evaluated or max(counts.values())
    for name, count in counts.items():
        if count < whole:
            raise Refusal(
                f"it has {count:,} of the {whole:,} samples under the filter {quoted(name)}, so "
                "it is cut off. Copy it again, or run the evaluation again."
            )


def _sheet(name: str, samples: list[Row], metrics: list[str], task: _Task, limits: Limits) -> Sheet:
    rows, ids, texts, targets, answers, docs, *values = zip(*samples, strict=True)
    usable, unlike = {}, []
    for metric, own in zip(metrics, values, strict=True):
        grades = graded.as_grades(own)
        reported = task.figures.get(f"{metric},{name}")
        if grades and metric not in task.lower_is_better:
            if graded.differs(grades, reported):
                unlike.append(metric)
            else:
                usable[metric] = grades
    if unlike and not usable:
        raise Refusal(
            f"the figure for {quoted(unlike[0])} in the results file beside it is not the mean of "
            "these samples. To score their mean all the same, move that file away."
        )
    if not usable:
        raise graded.no_grades(metrics)
    taken, *others = usable
    notes = graded.passed_over([metric for metric in metrics if metric not in usable])
    if others:
        notes.append(f"Its grade is {quoted(taken)}. columns.grade can name {listing(others, 8)}.")
    if task.evaluated is None:
        notes.append("With no results file of the harness beside it, it may be cut off unseen.")
    elif task.evaluated < (task.available or 0):
        notes.append(f"The harness ran {task.evaluated:,} of the task's {task.available:,} items.")

    items = [graded.item_id(task.origin.dataset, own) for own in ids]
    columns: dict[str, Sequence[Any]] = {
        "id": items,
        "text": texts,
        "target": targets,
        "answer": answers,
        **usable,
        "doc": docs,
    }
    roles = Columns(grade=taken, id="id", text="text")
    sheet = graded.graded_sheet(columns, rows, roles, task.origin, limits)
    return replace(sheet, notes=notes, part=name)
