"""Keeps a sheet's own cells for the rows that somebody may want to look at."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from scoresheet.arrow import as_text, from_numpy
from scoresheet.model import Bools, Cells, Hashes, Predictions
from scoresheet.reading.frame import Frame

NO_CELLS = Cells(pa.table([], []), np.empty(0, np.int64), None)


def sampled_rows(keys: Hashes) -> Bools:
    if len(keys) <= Cells.SAMPLED:
        return np.ones(len(keys), bool)
    lowest: Bools = keys <= np.partition(keys, Cells.SAMPLED - 1)[Cells.SAMPLED - 1]
    return lowest


def keep_cells(
    frame: Frame, predictions: Predictions, sampled: Bools, but: Collection[int], text: int | None
) -> Cells:
    wanted = sampled | (predictions.credit != 1)
    kept = [index for index in range(len(frame.names)) if index not in but]
    table = frame.sheet.table.select(kept)
    table = table if wanted.all() else table.filter(from_numpy(wanted))
    table = pa.table([as_text(column) for column in table.columns], table.column_names)
    return Cells(table, np.flatnonzero(wanted), None if text is None else kept.index(text))
