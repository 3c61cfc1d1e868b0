"""Generates the config's schema and its table of keys. `make reference` runs it."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
import yaml

from scoresheet.core.config import Config, FileSettings
from scoresheet.core.installation import HOME

SCHEMA = HOME / "workflow/schemas/config.schema.yaml"
README = HOME / "config/README.md"
_NOTICE = "Generated from workflow/scoresheet/core/config.py by `make reference`."

Tree = dict[str, Any]


def schema_text() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **_schema()}
    return f"# {_NOTICE}\n{yaml.safe_dump(schema, sort_keys=False, width=100)}"


def readme_text() -> str:
    """The README with a new table of keys."""
    schema = _schema()
    rows = "".join(_rows(schema["$defs"]["Config"], schema["$defs"], ""))
    table = f"<!-- {_NOTICE} -->\n| Key | Default | Meaning |\n| --- | --- | --- |\n{rows}"
    return re.sub(r"<!-- Generated.*\n(\|.*\n)*", lambda _: table, README.read_text("utf-8"))


def _schema() -> Tree:
    return msgspec.json.decode(msgspec.json.encode(msgspec.json.schema(Config)), type=Tree)


def _rows(section: Tree, definitions: Tree, prefix: str) -> Iterator[str]:
    for key, entry in section["properties"].items():
        if prefix == "overrides[]." and key in FileSettings.__struct_fields__:
            continue
        if "description" in entry:
            yield f"| `{prefix}{key}` | {_default(entry)} | {entry['description']} |\n"
        if inner := re.search(r"#/\$defs/(\w+)", str(entry)):
            suffix = {"array": "[]", "object": ".<name>"}.get(entry.get("type"), "")
            yield from _rows(definitions[inner[1]], definitions, f"{prefix}{key}{suffix}.")


def _default(entry: Tree) -> str:
    if entry.get("default") in (None, [], {}, ""):
        return ""
    text = yaml.safe_dump([entry["default"]], default_flow_style=True, width=1000)
    return f"`{text.strip()[1:-1]}`"


if __name__ == "__main__":
    SCHEMA.write_text(schema_text(), "utf-8")
    README.write_text(readme_text(), "utf-8")
