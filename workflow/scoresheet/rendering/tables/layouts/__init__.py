"""The tables that people read, as grids. Each caption says all that its figures depend on."""

from scoresheet.rendering.tables.layouts.dataset import (
    breakdown_grid,
    breakdown_title,
    classes_grid,
    policies_grid,
    runs_grid,
    standings_grid,
)
from scoresheet.rendering.tables.layouts.paper import paper_grid
from scoresheet.rendering.tables.layouts.reference import reference_grids, reference_slice_grids
from scoresheet.rendering.tables.layouts.run import confusions_grid, per_class_grid
from scoresheet.rendering.tables.layouts.systems import mean_grid, systems_grids

__all__ = [
    "breakdown_grid",
    "breakdown_title",
    "classes_grid",
    "confusions_grid",
    "mean_grid",
    "paper_grid",
    "per_class_grid",
    "policies_grid",
    "reference_grids",
    "reference_slice_grids",
    "runs_grid",
    "standings_grid",
    "systems_grids",
]
