"""The one table that every harness's log becomes."""

import math
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any

import numpy as np

from scoresheet.core.config import Columns, Limits
from scoresheet.core.model import Origin
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.fields import Stack, flattened
from scoresheet.reading.sheet import Sheet, listing

Grades = Sequence[float | None]

_LONGEST_FIELD = 200


def graded_sheet(
    columns: Mapping[str, Sequence[Any]],
    rows: Sequence[int],
    roles: Columns,
    origin: Origin,
    limits: Limits,
) -> Sheet:
    stack = Stack(limits)
    fields = (flattened((name,), cells, limits) for name, cells in columns.items())
    stack.add(len(rows), (field for each in fields for field in each))
    return Sheet(stack.table(), np.array(rows, np.int64), columns=roles, origin=origin)


def item_id(task: str | None, own: int | str) -> str:
    """Every task numbers its items alike."""
    return f"{task}/{own}" if task else str(own)


def plain_fields(record: Mapping[str, Any]) -> dict[str, Any]:
    """What is short and not nested, and so may serve to slice by."""
    return {
        key: value
        for key, value in record.items()
        if type(value) not in (dict, list)
        and (type(value) is not str or len(value) <= _LONGEST_FIELD)
    }


def as_grades(values: Sequence[Any]) -> Grades | None:
    """With None where there is no grade. None in all, if these are not numbers from 0 to 1."""
    if not set(map(type, values)) <= {int, float, bool, NoneType}:
        return None
    grades = [None if value is None or value != value else value for value in values]
    given = [grade for grade in grades if grade is not None]
    if not given or min(given) < 0 or max(given) > 1:
        return None
    return [None if grade is None else float(grade) for grade in grades]


def differs(grades: Grades, reported: object) -> bool:
    """Whether the harness reports a figure, and one that is not the mean of these grades."""
    given = [grade for grade in grades if grade is not None]
    return (
        isinstance(reported, int | float) and abs(math.fsum(given) / len(given) - reported) > 1e-6
    )


def passed_over(names: Sequence[str]) -> list[str]:
    return (
        [f"Passed over, as no grades from 0 to 1 to average: {listing(names, 8)}."] if names else []
    )


def no_grades(names: Sequence[str]) -> Refusal:
    has = f"has only {listing(names, 8)}" if names else "was not scored"
    return Refusal(
        f"it holds no grades from 0 to 1 to average: the evaluation {has}. Evaluate with a metric "
        "such as accuracy, or leave the log out."
    )
