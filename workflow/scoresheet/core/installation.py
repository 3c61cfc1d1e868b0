"""This copy of Scoresheet: its version, where its files are, and what it runs on."""

from functools import cache
from importlib import metadata
from pathlib import Path

VERSION = "0.3.0"

PACKAGE = Path(__file__).resolve().parents[1]
# The folder with the Snakefile and the profiles. A wheel has it inside the package.
HOME = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]

LIBRARIES = ("numpy", "scipy", "scikit-learn", "pyarrow", "matplotlib", "seaborn", "jinja2")


@cache
def versions() -> dict[str, str]:
    """Scoresheet's version, and those of the libraries that its outputs depend on."""
    return {"scoresheet": VERSION} | {name: metadata.version(name) for name in LIBRARIES}
