"""The tables of items: each run's errors, and a dataset's hardest items."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from scoresheet.analysis.comparison import Comparison
from scoresheet.analysis.library import Library
from scoresheet.arrow import from_numpy, text_array
from scoresheet.model import NEGATIVE, POSITIVE, Bools, Predictions, Run
from scoresheet.rendering.tables.columns import Record, table_of
from scoresheet.settings import Policy
from scoresheet.stats.curves import confidence


def error_files(run: Run, policy: Policy) -> Iterator[tuple[str, pa.Table]]:
    """Scores that only order the items make no errors, and so no file."""
    chosen = run.predictions.under(policy)
    if chosen.predicted is None and chosen.grades is None:
        return
    wrong = chosen.credit < 1
    if chosen.task.has_positive:
        yield "false_positives.csv", _errors(run, wrong & (chosen.truth == NEGATIVE))
        yield "false_negatives.csv", _errors(run, wrong & (chosen.truth == POSITIVE))
    else:
        yield "errors.csv", _errors(run, wrong)


def hardest_table(comparison: Comparison, library: Library) -> pa.Table:
    classes, runs = comparison.task.classes or (None,), len(comparison.cards)
    rows: list[Record] = [
        vars(each) | {"truth": classes[each.truth], "runs": runs} for each in comparison.hardest
    ]
    by_run: dict[str, list[Record]] = defaultdict(list)
    for row in rows:
        by_run[row["run"]].append(row)
    for name, its_rows in by_run.items():
        run, places = library.run(name), np.array([row["place"] for row in its_rows])
        found = zip(its_rows, run.cells.texts(places), run.items.rows[places], strict=True)
        for row, text, source_row in found:
            row.update(text=text, source_row=source_row)
    return table_of(["text", "truth", "wrong", "missing", "runs", "run", "source_row"], rows)


def _errors(run: Run, wrong: Bools) -> pa.Table:
    """The surest come first, where there are scores. Otherwise the file's order stays."""
    places = np.flatnonzero(wrong)
    if (sure := confidence(run.predictions.take(places))) is not None:
        order = np.argsort(-sure, kind="stable")
        places, sure = places[order], sure[order]
    given = run.predictions.take(places)
    added = {
        "source_row": from_numpy(run.items.rows[places]),
        "prediction_missing": from_numpy(~given.answered),
        **_judged(given),
        **({} if sure is None else {"confidence": from_numpy(sure, ~np.isnan(sure))}),
    }
    table = run.cells.of(places)
    for name, column in added.items():
        while name in table.column_names:
            name += "_"
        table = table.append_column(name, column)
    return table


def _judged(given: Predictions) -> dict[str, pa.Array]:
    """What the name of the file does not tell already."""
    if given.grades is not None:
        return {"grade": from_numpy(given.grades, given.answered)}
    if given.task.has_positive or given.predicted is None:
        return {}
    names = text_array([*given.task.classes, ""])
    return {
        "true_class": names.take(from_numpy(given.truth)),
        "predicted_class": names.take(from_numpy(given.predicted, given.answered)),
    }
