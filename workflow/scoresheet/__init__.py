"""Scores, intervals and comparisons for classifiers. See `evaluate`, `score` and `compare`."""

from scoresheet.core.installation import VERSION
from scoresheet.core.refusal import Refusal

# The Snakefile imports this package on every call, and should not wait for NumPy and Arrow.
lazy from scoresheet.analysis.scorecard import Scorecard
lazy from scoresheet.api.evaluate import Evaluation, evaluate
lazy from scoresheet.api.score import Difference, compare, load, score

__all__ = [
    "Difference",
    "Evaluation",
    "Refusal",
    "Scorecard",
    "compare",
    "evaluate",
    "load",
    "score",
]
__version__ = VERSION
