"""Makes sheets of a caller's lists, arrays, Series and dicts."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa

from scoresheet.core.arrow import as_text, from_numpy, text_array
from scoresheet.core.refusal import Refusal
from scoresheet.reading.sheet import Sheet

LABEL, RESULT, SCORE = "label", "prediction", "score"


def sheet_of(columns: list[tuple[str, Any]]) -> Sheet:
    arrays = [_column(name, values) for name, values in _paired(columns)]
    lengths = sorted(set(map(len, arrays)))
    if len(lengths) > 1:
        raise Refusal(f"the columns differ in length: {lengths[0]:,} and {lengths[-1]:,}.")
    if not lengths or not lengths[0]:
        raise Refusal("there are no rows to score.")
    return Sheet(pa.table(arrays, [name for name, _ in columns]), np.arange(lengths[0]))


def score_columns(scores: Any, labels: Any, results: Any) -> list[tuple[str, Any]]:
    """A matrix has a column for each class in sorted order, as scikit-learn gives it."""
    if hasattr(scores, "columns"):
        return [(f"{SCORE} {name}", scores[name]) for name in scores.columns]
    keyed = isinstance(scores, Mapping)
    matrix = np.asarray(list(scores.values()) if keyed else scores)
    if matrix.ndim != 2 or matrix.shape[1] == 1:
        return [(SCORE, scores)]
    width, classes = matrix.shape[1], _sorted_values(labels)
    if len(classes) != width and all(each in range(width) for each in classes):
        classes = list(range(width))
    if len(classes) != width and results is not None:
        classes = sorted(
            {*classes, *_sorted_values(results)}, key=lambda c: (isinstance(c, str), c)
        )
    if len(classes) != width:
        raise Refusal(
            f"the scores have {width:,} columns and the labels {len(classes):,} classes. Give a "
            "DataFrame whose columns are named after the classes."
        )
    return [
        (f"{SCORE} {name}", dict(zip(scores, column, strict=True)) if keyed else column)
        for name, column in zip(classes, matrix.T, strict=True)
    ]


def _sorted_values(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray) and values.dtype != object:
        found = set(np.unique(values).tolist())
    else:
        found = set(values.values() if isinstance(values, Mapping) else values)
    present = (each for each in found if str(each) not in ("None", "nan", "<NA>"))
    return sorted(present, key=lambda each: (isinstance(each, str), each))


def _paired(columns: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """What has keys is put in the order of the first such column."""
    keyed = [values for _, values in columns if hasattr(values, "keys")]
    if len(keyed) < len(columns) and any(isinstance(values, Mapping) for values in keyed):
        raise Refusal("a dict is paired by its keys, so give every column as a dict or a Series.")
    if not keyed:
        return columns
    first, paired = keyed[0].keys(), []
    for name, values in columns:
        if isinstance(values, Mapping) or (
            hasattr(values, "keys")
            and not (hasattr(first, "equals") and first.equals(values.keys()))
        ):
            by_key = dict(values.items())
            if (
                len(by_key) != len(values)
                or len(first) != len(values)
                or by_key.keys() != set(first)
            ):
                raise Refusal(
                    "the columns have different keys or indexes, or repeated ones, so their rows "
                    "cannot be paired. To pair them by position, give lists or arrays."
                )
            if len(keyed) < len(columns) and list(by_key) != list(first):
                raise Refusal(
                    "the indexes are in different orders, and one column has none. Give all as "
                    "Series, or all as arrays."
                )
            values = [by_key[key] for key in first]
        paired.append((name, values))
    return paired


def _column(name: str, values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, str | bytes | Set) or not hasattr(values, "__iter__"):
        raise Refusal(f"{name} must be a list, an array or a Series, with a value for each row.")
    if isinstance(values, pa.Array | pa.ChunkedArray):
        values = values.to_pylist()
    array = np.asarray(values) if hasattr(values, "__array__") else np.fromiter(values, object)
    if array.shape[1:] == (1,):
        array = array.ravel()
    if array.ndim != 1:
        raise Refusal(f"{name} must have one value for each row, and has the shape {array.shape}.")
    masked = np.ma.getmaskarray(values).ravel() if np.ma.isMaskedArray(values) else None
    if array.dtype.kind in "biuf":
        wide = array.dtype.kind == "f" and array.dtype.itemsize not in (4, 8)
        native = np.float64 if wide else array.dtype.newbyteorder("=")
        return from_numpy(array.astype(native, copy=False), None if masked is None else ~masked)
    cells = array.tolist() if masked is None else np.ma.masked_array(array, masked).tolist()
    kinds = set(map(type, cells))
    if (
        kinds in ({int}, {float}, {bool}, {int, float})
        and (numbers := np.array(cells)).dtype != object
    ):
        return from_numpy(numbers)
    return as_text(text_array(cells if kinds == {str} else list(map(_text, cells))))


def _text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    text = str(cell)
    return "" if not isinstance(cell, str) and text in ("None", "nan", "<NA>", "NaT") else text
