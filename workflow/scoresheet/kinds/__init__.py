"""The kinds of run. Each module implements `core.kind.Kind`, and is listed in `KINDS`."""

from collections.abc import Mapping
from typing import Any

import msgspec

from scoresheet.core.kind import Kind
from scoresheet.kinds.classification import BinaryClassification, MulticlassClassification
from scoresheet.kinds.graded import Graded
from scoresheet.stats.metrics import Metric

# One example of each kind, by its name.
KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (BinaryClassification(), MulticlassClassification(), Graded())
}

# A CSV file has the same columns whatever kinds of run it holds, so these cover every kind.
METRICS: dict[str, Metric] = {}
for _kind in KINDS.values():
    METRICS |= {name: metric for name, metric in _kind.metrics.items() if name not in METRICS}
HEADLINE_METRICS = tuple({name: None for kind in KINDS.values() for name in kind.headline_metrics})
SLICE_METRICS = tuple({name: None for kind in KINDS.values() for name in kind.slice_metrics})


def metric_of(kind: Kind, name: str) -> Metric:
    """The metric as this kind defines it. Config may also name one that only other kinds have."""
    return kind.metrics.get(name) or METRICS[name]


def kind_from_fields(fields: Mapping[str, Any]) -> Kind:
    """Restores a kind that was stored with a run."""
    return msgspec.convert(fields, type(KINDS[fields["name"]]))


def kind_from_scorecard(named_classes: Mapping[str, str], classes: tuple[str, ...]) -> Kind:
    """Restores the kind of a metrics.json, from its `settings.classes` and its `classes`."""
    if named_classes:
        return BinaryClassification((named_classes["negative"], named_classes["positive"]))
    return MulticlassClassification(classes) if classes else Graded()
