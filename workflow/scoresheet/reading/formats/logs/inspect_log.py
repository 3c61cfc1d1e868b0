"""Inspect's logs, as `.eval` or as JSON: a sheet for each scorer, and each key of its scores."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from scoresheet.core.config import Columns, Limits, Reading
from scoresheet.core.model import Origin
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.archive import Archive
from scoresheet.reading.formats.content import Content
from scoresheet.reading.formats.json_values import decoded
from scoresheet.reading.formats.logs import graded
from scoresheet.reading.formats.logs.inspect_schema import Log, Sample
from scoresheet.reading.sheet import Expected, Sheet, quoted

# Correct, partial, incorrect and no answer. These are Inspect's own values.
_LETTERS = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_UNFINISHED = {"started": "has not finished", "cancelled": "was cancelled"}


def read(content: Content, reading: Reading, expected: Expected) -> list[Sheet]:
    archive = Archive(content.file, "a log of Inspect", reading.limits)
    if "header.json" not in archive.names:
        if "_journal/start.json" in archive.names:
            raise _unfinished("started")
        raise Refusal("it is a zip archive, but no log of Inspect. Unpack it.")
    log = decoded(archive.read("header.json"), reading.limits, kind=Log)
    members = [name for name in archive.names if name.startswith("samples/") and name[-1] != "/"]
    log.samples = [decoded(archive.read(name), reading.limits, kind=Sample) for name in members]
    return sheets(log, reading.limits)


def sheets(log: Log, limits: Limits) -> list[Sheet]:
    # Samples are logged as they finish, which differs from run to run.
    samples = sorted(log.samples or [], key=lambda s: (s.epoch, isinstance(s.id, str), s.id))
    notes = _check_whole(log, samples)
    task = log.eval.task.rpartition("/")[2]
    ids = [graded.item_id(task, sample.id) for sample in samples]
    epochs = [sample.epoch for sample in samples]
    items: dict[str, list[Any]] = {
        "id": ids,
        **({"epoch": epochs} if len(set(epochs)) > 1 else {}),
        "text": [sample.text for sample in samples],
        "target": [s.target if isinstance(s.target, str) else "\n".join(s.target) for s in samples],
    }
    rest: dict[str, list[Any]] = {
        "output": [sample.output.text for sample in samples],
        "metadata": [graded.plain_fields(sample.metadata or {}) for sample in samples],
    }
    texts_differ = len(set(items["text"])) == len(set(ids))
    roles = Columns(
        grade="grade",
        id=None if log.eval.dataset.numbered_at_random and texts_differ else "id",
        text="text",
        sample="epoch" if "epoch" in items else None,
    )
    scores = {part: graded.as_grades(values) for part, values in _scores(samples).items()}
    notes += graded.passed_over([".".join(part) for part, grades in scores.items() if not grades])
    found, rows, origin = [], range(1, len(samples) + 1), Origin(log.eval.model, task)
    for part, grades in scores.items():
        if grades:
            own = [(sample.scores or {}).get(part[0]) for sample in samples]
            answers = [score.answer if score else None for score in own]
            columns = {**items, "answer": answers, "grade": grades, **rest}
            sheet = graded.graded_sheet(columns, rows, roles, origin, limits)
            unlike = _unlike_inspects(log, part, ids, grades)
            found.append(replace(sheet, notes=notes + unlike, part=".".join(part)))
    if not found:
        raise graded.no_grades([".".join(part) for part in scores])
    return found


def _check_whole(log: Log, samples: list[Sample]) -> list[str]:
    if log.status != "success":
        raise _unfinished(log.status)
    if log.invalidated:
        raise Refusal("some of its samples were invalidated. Run them again, or leave the log out.")
    if not samples:
        raise Refusal("it holds no samples. Run the evaluation without --no-log-samples.")
    if log.results is None or len(samples) >= log.results.total_samples:
        return []
    held = f"{len(samples):,} of the evaluation's {log.results.total_samples:,} samples"
    if log.results.early_stopping is None:
        raise Refusal(f"it holds only {held}. Run the evaluation again, or leave the log out.")
    return [f"It holds {held}, since Inspect stopped early."]


def _unfinished(status: str) -> Refusal:
    return Refusal(
        f"its evaluation {_UNFINISHED.get(status, 'ended in an error')}, so samples may be "
        "absent. Finish it with `inspect eval-retry`, which writes a new log, and remove this one."
    )


def _scores(samples: list[Sample]) -> dict[tuple[str, ...], list[Any]]:
    """Each sample's value, by the scorer and, where a score has several values, the key."""
    found: dict[tuple[str, ...], list[Any]] = defaultdict(lambda: [None] * len(samples))
    for index, sample in enumerate(samples):
        for scorer, score in (sample.scores or {}).items():
            if isinstance(score.value, dict):
                for key, value in score.value.items():
                    found[scorer, key][index] = _number(value)
            elif score.value is not None and score.value == score.value:
                found[scorer,][index] = _number(score.value)
    return found


def _number(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            return float(_LETTERS.get(value, _WORDS.get(value.lower(), value)))
    return value


def _unlike_inspects(
    log: Log, part: tuple[str, ...], ids: list[str], grades: graded.Grades
) -> list[str]:
    """Why the mean of these grades is not the figure that Inspect shows."""
    by_item = defaultdict(list)
    for item, grade in zip(ids, grades, strict=True):
        if grade is not None:
            by_item[item].append(grade)
    means = [sum(each) / len(each) for each in by_item.values()]
    notes = []
    if None in grades:
        notes.append(
            "Inspect leaves samples with no grade out of its figure, as `missing: drop` does."
        )
    for result in log.results.scores if log.results else []:
        metric = result.metrics.get("accuracy") or result.metrics.get("mean")
        ours = (result.scorer, result.name) == (part[0], part[-1])
        if ours and metric and graded.differs(means, metric.value):
            how = f" with the reducer {quoted(result.reducer)}" if result.reducer else ""
            notes.append(
                f"Inspect reports {metric.value:.3f}{how}. The grades' mean is scored here."
            )
    return notes
