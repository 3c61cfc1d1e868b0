"""Decodes JSON as Python writes it, and names the line of a fault."""

import io
import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from scoresheet.core.config import Limits
from scoresheet.core.model import Ints
from scoresheet.core.refusal import Refusal
from scoresheet.reading.formats.content import not_text
from scoresheet.reading.formats.limits import check_depth, check_lines

Record = dict[str, Any]
# Records of some kind with their row numbers, a few at a time. A look at the first is cheap.
Blocks = Iterator[tuple[Ints, list[Any]]]

# More would outlive the garbage collector's quick rounds, which doubles the time.
RECORDS_AT_ONCE = 250
_PART_OF_A_VALUE = re.compile(r"[\w.+\\-]{0,11}\s*")


def decoded(text: bytes, limits: Limits, first_line: int = 1, kind: Any = Any) -> Any:
    try:
        try:
            return msgspec.json.decode(text, type=kind)
        except msgspec.DecodeError:
            # The slower parser also takes NaN and half a surrogate pair, and can name a line.
            return msgspec.convert(json.loads(text.decode()), kind)
    except msgspec.ValidationError as error:
        raise Refusal(f"it is not laid out as such a log is known to be: {error}.") from None
    except RecursionError:
        check_depth(math.inf, limits)
    except json.JSONDecodeError as error:
        raise _fault(error, first_line + error.lineno - 1) from None
    except UnicodeDecodeError:
        raise not_text(text, first_line=first_line) from None
    except ValueError:
        raise Refusal(f"line {first_line}: a number has thousands of digits. Quote it.") from None


def _fault(error: json.JSONDecodeError, line: int) -> Refusal:
    at_the_end = _PART_OF_A_VALUE.fullmatch(error.doc, error.pos) and error.msg != "Extra data"
    if at_the_end or error.msg.startswith("Unterminated"):
        return Refusal(f"line {line}: the JSON is cut off here. Write the file again.")
    return Refusal(
        f"line {line}, character {error.colno}: this is not JSON ({error.msg.lower()}). Correct "
        "it, or write each record with json.dumps, on a line of its own."
    )


def lines_of_records(data: bytes, limits: Limits, kind: Any) -> Blocks:
    check_lines(io.BytesIO(data), limits)
    decoder = msgspec.json.Decoder(kind)
    # Some programs end each line with CR alone.
    stream, first = io.BytesIO(data if b"\n" in data else data.replace(b"\r", b"\n")), 1
    while lines := list(islice(stream, 1 if first == 1 else RECORDS_AT_ONCE)):
        numbers = np.arange(first, first + len(lines))
        try:
            records = list(map(decoder.decode, lines))
        except ValueError, msgspec.DecodeError, RecursionError:
            numbers = numbers[[not line.isspace() for line in lines]]
            records = [
                _record(decoded(lines[row - first].rstrip(), limits, row), row, kind)
                for row in numbers.tolist()
            ]
        if records:
            yield numbers, records
        first += len(lines)


def array_of_records(values: list[Any], kind: Any) -> Blocks:
    for start in range(0, len(values), RECORDS_AT_ONCE):
        block = enumerate(values[start : start + RECORDS_AT_ONCE], start + 1)
        records = [_record(value, row, kind) for row, value in block]
        yield np.arange(len(records)) + start + 1, records


def _record(value: Any, row: int, kind: Any) -> Any:
    if type(value) is not dict:
        raise Refusal(
            f"row {row} is not a record with named fields, such as "
            '{"label": 1, "prediction": 0}. Write one for each item.'
        )
    try:
        return value if kind is dict else msgspec.convert(value, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refusal(f"row {row} is not laid out as the log's samples are: {error}.") from None
