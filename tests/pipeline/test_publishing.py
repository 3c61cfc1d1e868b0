"""Nothing of the user's is lost, wherever publishing is stopped."""

import itertools
import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoresheet import Refusal, evaluate
from scoresheet.pipeline.publishing import SCRATCH, digest_of, other_inputs, publish_new
from support import made_up_run

NAMES = ["report.html", "runs/a/metrics.json", "runs/a/errors.csv", "runs/b/metrics.png"]
OUTPUTS = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(["one", "two"]))


class Killed(BaseException):
    pass


def publish(reports, outputs, operations=None):
    """Stops dead before the given number of files have been moved or removed."""
    count = itertools.count()

    def counted(operation):
        def call(*arguments, **options):
            if operations is not None and next(count) >= operations:
                raise Killed
            return operation(*arguments, **options)

        return call

    def write():
        sources = {name: reports / SCRATCH / str(index) for index, name in enumerate(outputs)}
        for name, path in sources.items():
            path.write_text(outputs[name])
        return {name: (path, digest_of(path)) for name, path in sources.items()}

    steps = {name: counted(getattr(Path, name)) for name in ("replace", "unlink", "rmdir")}
    with patch.multiple(Path, **steps), suppress(Killed):
        return publish_new(reports, write)
    return None


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    named = {str(path.relative_to(folder)): path.read_text() for path in files}
    return {n: text for n, text in named.items() if not n.startswith((".scoresheet", "set-aside"))}


@given(st.lists(st.tuples(OUTPUTS, st.integers(0, 9), st.sampled_from([None, *NAMES]))), OUTPUTS)
def test_after_any_kills_and_edits_just_the_edits_are_set_aside(history, last):
    with tempfile.TemporaryDirectory() as folder:
        reports, edits = Path(folder), []
        for number, (outputs, operations, edited) in enumerate(history):
            publish(reports, outputs, operations)
            if edited and contents(reports).get(edited) in ("one", "two"):
                edits.append(f"{number:03}")
                (reports / edited).write_text(edits[-1])
        publish(reports, last)
        assert contents(reports) == last
        assert sorted(contents(reports / "set-aside").values()) == edits
        assert not [path for path in reports.glob("runs/**/") if not any(path.iterdir())]


def test_whatever_stands_in_an_outputs_place_is_set_aside_and_named(tmp_path):
    reports, elsewhere = tmp_path / "reports", tmp_path / "elsewhere"
    (reports / "comparison.csv").mkdir(parents=True)
    (reports / "comparison.csv/mine").write_text("in a folder")
    (reports / "runs").write_text("a file")
    (reports / "notes.txt").write_text("stays")
    elsewhere.write_text("linked")
    (reports / "report.html").symlink_to(elsewhere)
    outputs = dict.fromkeys(["comparison.csv", "report.html", "runs/a/metrics.json"], "ours")
    said = publish(reports, outputs)
    assert [Path(sentence.split()[0]).name for sentence in said] == [*list(outputs)[:2], "runs"]

    (reports / "runs/a/metrics.json").write_text("edited")
    publish(reports, outputs)
    assert contents(reports) == outputs | {"notes.txt": "stays"}
    assert contents(reports / "set-aside") == {
        "comparison.csv/mine": "in a folder",
        "report.html": "linked",
        "runs": "a file",
        "2/runs/a/metrics.json": "edited",
    }


def test_a_folder_with_no_manifest_is_taken_over(tmp_path):
    old = {"report.html": "old", "runs/a/metrics.json": "same", "runs/gone/errors.csv": "old"}
    publish(tmp_path, old | {"runs/gone/notes.csv": "mine"})
    shutil.rmtree(tmp_path / ".scoresheet")
    new = {"report.html": "new", "runs/a/metrics.json": "same"}
    publish(tmp_path, new)
    assert contents(tmp_path) == new | {"runs/gone/notes.csv": "mine"}
    assert contents(tmp_path / "set-aside") == {"report.html": "old", "runs/gone/errors.csv": "old"}


def test_a_manifest_cannot_point_out_of_the_folder(tmp_path):
    reports = tmp_path / "reports"
    publish(reports, {"report.html": "same"})
    (tmp_path / "thesis.tex").write_text("same")
    manifest = json.loads((reports / ".scoresheet/manifest.json").read_text())
    for name in ("../thesis.tex", str(tmp_path / "thesis.tex")):
        manifest["files"][name] = manifest["files"]["report.html"]
    (reports / ".scoresheet/manifest.json").write_text(json.dumps(manifest))
    publish(reports, {})
    assert contents(tmp_path)["thesis.tex"] == "same"


@pytest.mark.parametrize("inputs", ["", "runs/a", "tables"])
def test_outputs_never_land_among_the_inputs(tmp_path, inputs):
    (tmp_path / inputs).mkdir(parents=True, exist_ok=True)
    (path := tmp_path / inputs / "comparison.csv").write_text(made_up_run(0))
    with pytest.raises(Refusal, match="among the result files"):
        evaluate(path).write(tmp_path)
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [path]


def test_reports_are_on_other_files_only_while_those_exist_and_none_is_shared(tmp_path):
    a, b, c, gold = (tmp_path / name for name in ("a", "b", "c", "gold"))
    for path in (a, b, gold):
        path.touch()
    publish_new(reports := tmp_path / "reports", dict, [a, b, gold])
    assert other_inputs(reports, [b, c], [gold]) == []
    assert other_inputs(reports, [c], [gold]) == ["a", "b"]
    a.unlink()
    b.unlink()
    assert other_inputs(reports, [c], [gold]) == []
