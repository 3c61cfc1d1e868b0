"""The rules of docs/architecture.md that can be checked by reading the source."""

import ast
import re
import subprocess
import sys

import pytest

from support import ROOT

PACKAGE = ROOT / "workflow/scoresheet"
# A folder may import from itself and from those before it.
FOLDERS = ["core", "stats", "kinds", "reading", "analysis", "rendering", "pipeline", "api"]


def imported_folders(node):
    """Skips `if TYPE_CHECKING:`, whose imports never run."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import | ast.ImportFrom):
        assert not getattr(node, "level", 0), "relative imports would escape this check"
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            package, *parts = (prefix + alias.name).split(".")
            if package == "scoresheet":
                yield parts[0] if parts else "api"
    for child in ast.iter_child_nodes(node):
        yield from imported_folders(child)


def files_matching(pattern, *endings):
    everything = [ROOT / "Snakefile", *(ROOT / "workflow").rglob("*")]
    paths = (path for path in everything if path.name.endswith(endings))
    return {path.name for path in paths if re.search(pattern, path.read_text("utf-8"))}


def test_all_source_is_in_the_known_folders_and_the_tests_mirror_them():
    assert {path.name for path in PACKAGE.glob("[!_]*/")} == set(FOLDERS)
    assert all(any((ROOT / "tests" / folder).glob("test_*.py")) for folder in FOLDERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_go_one_way(folder):
    allowed = set(FOLDERS[: FOLDERS.index(folder) + 1])
    for path in (PACKAGE / folder).rglob("*.py"):
        assert set(imported_folders(ast.parse(path.read_text("utf-8")))) <= allowed, path


def test_only_the_adapter_reaches_into_snakemake():
    attribute_or_logger = r"workflow\.[a-z_]|snakemake\.logging"
    assert files_matching(attribute_or_logger, ".py", ".smk", "Snakefile") == {"adapter.py"}


def test_only_one_file_writes_the_tags_of_a_table():
    assert files_matching(r"<(table|tr|th|td)\b", ".py", ".html", ".js") == {"html.py"}


def test_reading_the_snakefile_loads_no_slow_library():
    code = (
        "import sys; from scoresheet.pipeline import runner, call;"
        "call.make_config({}); call.output_pattern([]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "pandas", "matplotlib"} & set(loaded)
