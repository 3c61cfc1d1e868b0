"""Config, and what earlier releases stored."""

import json
import re

import jsonschema
import msgspec
import pytest
import yaml

import config_reference
import scoresheet
from scoresheet import Refusal
from scoresheet.pipeline.config_loader import make_config, read_config
from support import ROOT

STORED = sorted((ROOT / "tests/stored").iterdir())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"intervals": {"methd": "x"}}, "unknown key 'intervals.methd'. Did you mean 'method'"),
        ({"overrides": [{"runs": "a", "sytem": "x"}]}, r"unknown key 'overrides\[0\].sytem'"),
        ({"missing": "skip"}, "missing: 'skip' is not one of"),
        ({"intervals": {"level": "95%"}}, "intervals.level: expected a number, got text"),
        ({"columns": {"type": None}}, "columns.type: must be a list"),
        ({"ranking": {"metric": "auc"}}, "'auc' is no metric"),
        ({"slices": "source"}, r"slices: must be a list, such as \[source\]"),
        ({"gate": [{"runs": "a"}]}, "give minimum, maximum or not_worse_than"),
        ({"datasets": {"rename": {"a": "../b"}}}, "cannot be the name of a file or folder"),
        ({"values": {"label": {"positive": [1]}}}, "give both positive and negative"),
        ({"gate": [{"minimum": float("nan")}]}, r"gate\[0\].minimum: nan is not a number"),
        ({"gate": [{"minimum": 0, "margin": 0.1}]}, "a margin needs not_worse_than"),
        ({"extract": "(a"}, "no regular expression"),
        ({"columns": {"label": "label", "result": "Label"}}, "name the same column"),
        ({"encoding": "latin-99"}, "not known"),
    ],
)
def test_config_errors_name_the_key(config, message):
    with pytest.raises(Refusal, match=message):
        make_config(config)


def test_config_is_taken_as_it_was_meant(monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    typed = "columns:\nranking: {alpha: 1e-3}\ngate: [minimum: '0.5']\nreports: ~/out"
    settings = make_config(yaml.safe_load(typed))
    assert (settings.ranking.alpha, settings.gate[0].minimum) == (0.001, 0.5)
    assert settings.reports == "/home/me/out"
    assert make_config({"columns": {"id": "007"}}).columns.id == "007"


def test_the_shipped_config_shows_the_true_defaults():
    text = (ROOT / "config/config.yaml").read_text()
    uncommented = re.sub(r"(?m)^# (?= |\w+:)", "", text.replace("# Examples:", "# ---"))
    defaults, examples = map(yaml.safe_load, uncommented.split("# ---"))
    assert len(defaults) > 5
    assert make_config(defaults) == make_config({})
    assert make_config(examples).gate


def test_what_yaml_and_the_command_line_make_of_values():
    typed = "datasets: {rename: {2024-05-01: May, 7: 2024-06-01}}\nranking: {reference: 1}"
    config = make_config(yaml.safe_load(typed))
    assert config.datasets.rename == {"2024-05-01": "May", "7": "2024-06-01"}
    assert config.ranking.reference == "1"
    config = make_config({"columns": {"id": "null"}, "page": {"items": "False"}, "seed": "3"})
    assert (config.columns.id, config.page.items, config.seed) == (None, False, 3)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("gate:\n  - minimum: 0.9\nseed: 1\ngate:\n  - minimum: 0\n", "line 4 and line 1"),
        ("seed: 1\ngate: [{minimum: 0.9, minimum: 0}]\n", "in line 2"),
    ],
)
def test_a_key_given_twice_is_refused(tmp_path, text, place):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(Refusal, match=f"given twice.*{place}"):
        read_config(tmp_path / "config.yaml")


def test_the_generated_schema_and_table_of_keys_are_current():
    assert config_reference.SCHEMA.read_text() == config_reference.schema_text()
    assert config_reference.README.read_text() == config_reference.readme_text()
    assert "`columns.cluster`" in config_reference.readme_text()


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_what_users_stored_opens_whole(folder):
    def within(stored, opened):
        if isinstance(stored, dict):
            return all(
                key in opened and within(value, opened[key]) for key, value in stored.items()
            )
        if isinstance(stored, list):
            return len(stored) == len(opened) and all(map(within, stored, opened, strict=True))
        return stored == opened

    for path in (folder / "metrics.json", *folder.glob("metrics-*.json")):
        assert within(json.loads(path.read_text()), scoresheet.load(path).to_dict())
    config = read_config(folder / "config.yaml")
    assert within(config, json.loads(msgspec.json.encode(make_config(config))))
    jsonschema.validate(config, yaml.safe_load(config_reference.SCHEMA.read_text()))


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "metrics.json").write_text('{"format_version": 99}')
    with pytest.raises(Refusal, match="needs a newer Scoresheet"):
        scoresheet.load(tmp_path / "metrics.json")
