"""Scores, intervals and comparisons for classifiers. See `evaluate`, `score` and `compare`."""

from scoresheet.installation import VERSION
from scoresheet.refusal import Refusal

# The Snakefile imports this package on every call, and should not wait for NumPy and Arrow.
lazy from scoresheet.analysis.scorecard import Scorecard
lazy from scoresheet.api import load, score
lazy from scoresheet.difference import Difference, compare
lazy from scoresheet.evaluation import Evaluation, evaluate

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
