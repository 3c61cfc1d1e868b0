"""Reads a config as people type it, and says plainly what is wrong with it."""

import difflib
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from os.path import expanduser
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import inspect, structs

from scoresheet.core.config import Config, FileSettings
from scoresheet.core.refusal import Refusal
lazy from scoresheet.kinds import (
    METRICS,
)  # This loads NumPy, so only config that names a metric waits.

CONFIG_FILES = Path("config/config.yaml"), Path("config/config.yml")

_TYPE_WORDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false"}
_TYPE_WORDS |= {"array": "a list", "object": "a mapping of keys"}


def config_file() -> Path | None:
    """The working folder's config file, if it has one."""
    present = [path for path in CONFIG_FILES if path.exists()]
    if len(present) > 1:
        raise Refusal(f"config: there are both {present[0]} and {present[1]}. Keep one.")
    return present[0] if present else None


def read_config(path: Path) -> dict[str, Any]:
    try:
        given = yaml.load(path.read_bytes(), _Loader) or {}
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise Refusal(f"cannot read the config in {path}: {error}") from None
    if not isinstance(given, dict):
        raise Refusal(f"the config in {path} must have keys at its top level.")
    return given


def make_config(given: Mapping[str, Any]) -> Config:
    tree = _coerced(given, config_shape(), "")
    try:
        config = msgspec.convert(tree, Config)
    except msgspec.ValidationError as error:
        raise Refusal(f"config: {_explained(str(error))}.") from None
    if problems := list(_contradictions(config)):
        raise Refusal("\n".join(f"config: {problem}" for problem in problems))
    folders = {key: expanduser(getattr(config, key)) for key in ("results", "reports")}  # noqa: PTH111
    return structs.replace(config, **folders)


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice. PyYAML would keep the last, and could drop a gate."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[str, int] = {}
        for key, _ in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                where = f"line {line}" + f" and line {lines[name]}" * (line != lines[name])
                raise ValueError(f"the key {name!r} is given twice, in {where}. Merge the two.")
            lines[name] = line
        return node


@cache
def config_shape() -> inspect.Type:
    return inspect.type_info(Config)


def types_allowed(shape: inspect.Type) -> dict[type, Any]:
    """The types that a key allows, by their class in `msgspec.inspect`."""
    if isinstance(shape, inspect.Metadata):
        return types_allowed(shape.type)
    if isinstance(shape, inspect.UnionType):
        return {key: t for member in shape.types for key, t in types_allowed(member).items()}
    return {type(shape): shape}


def _coerced(given: Any, shape: inspect.Type, place: str) -> Any:
    """Converts a value to the JSON type that its key expects.

    It may come from YAML, from Python, or from `--config`, where everything is text.
    """
    options = types_allowed(shape)
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, Mapping):
        if inspect.StructType in options:
            return _section(given, options[inspect.StructType], place)
        if inspect.DictType not in options:
            return dict(given)
        inner = options[inspect.DictType].value_type
        return {str(key): _coerced(item, inner, f"{place}.{key}") for key, item in given.items()}
    if isinstance(given, list | tuple):
        if inspect.VarTupleType not in options:
            return list(given)
        inner = options[inspect.VarTupleType].item_type
        return [_coerced(item, inner, f"{place}[{index}]") for index, item in enumerate(given)]
    return _scalar(given, options, place)


def _section(given: Mapping[Any, Any], shape: inspect.StructType, place: str) -> dict[str, Any]:
    fields, section = {field.name: field for field in shape.fields}, {}
    for key, value in given.items():
        path = f"{place}.{key}".lstrip(".")
        if key not in fields:
            close = difflib.get_close_matches(str(key), fields, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Known keys: {', '.join(fields)}."
            raise Refusal(f"config: unknown key {path!r}. {hint}")
        if value is not None or not _may_be_empty(fields[key]):
            section[key] = _coerced(value, fields[key].type, path)
    return section


def _may_be_empty(field: inspect.Field) -> bool:
    """Whether a key with no value means its default. If that is a list with entries, it could also
    mean an empty list."""
    types = types_allowed(field.type).keys()
    return field.default == () or bool(types & {inspect.StructType, inspect.DictType})


def _scalar(given: Any, options: dict[type, Any], place: str) -> Any:
    if inspect.NoneType in options and given in (None, "null", "~"):
        return None
    if options.keys() == {inspect.VarTupleType}:
        raise Refusal(f"config: {place}: must be a list, such as [{given or ''}].")
    if literal := options.get(inspect.LiteralType):
        if given not in literal.values:
            known = ", ".join(literal.values)
            raise Refusal(f"config: {place}: {given!r} is not one of {known}.")
    elif isinstance(given, str) and inspect.StrType not in options:
        with suppress(msgspec.DecodeError):
            given = msgspec.json.decode(given.lower())
    if isinstance(given, float) and not math.isfinite(given):
        raise Refusal(f"config: {place}: {given} is not a number. Give one, or put it in quotes.")
    if given is None or isinstance(given, bool):
        return given
    # YAML reads a name such as 2024 as a number or a date, so that becomes text again.
    numeric = options.keys() & {inspect.IntType, inspect.FloatType}
    if isinstance(given, int | float) and (numeric or inspect.StrType not in options):
        return int(given) if inspect.FloatType not in options and given == int(given) else given
    return str(given)


def _explained(error: str) -> str:
    problem, _, place = error.partition(" - at ")
    place = re.sub(r"`(key` in `)?\$\.?|`|\[\.\.\.\]", "", place) or "the top level"
    if "matching regex" in problem:
        what = "a LaTeX label" if place.endswith("label") else "the name of a file or folder"
        return f"{place}: this cannot be {what}"
    problem = problem.replace("Object missing required field", "it lacks the key")

    def worded(found: re.Match[str]) -> str:
        return " or ".join(_TYPE_WORDS.get(name, name) for name in found[1].split(" | "))

    return f"{place}: {re.sub('`(.*?)`', worded, problem[0].lower() + problem[1:])}"


def _contradictions(config: Config) -> Iterator[str]:
    for settings in (config, *config.overrides):
        yield from _file_contradictions(settings)
    for index, condition in enumerate(config.gate):
        if (condition.minimum, condition.maximum, condition.not_worse_than) == (None,) * 3:
            yield f"gate[{index}]: give minimum, maximum or not_worse_than."
        if condition.margin is not None and condition.not_worse_than is None:
            yield f"gate[{index}]: a margin needs not_worse_than, the run that it is measured from."
    for name, table in config.tables.items():
        if any(not isinstance(r, str) and bool(r.system) == bool(r.runs) for r in table.rows):
            yield f"tables.{name}: give each row either a system or runs."

    named = [config.ranking.metric, *(condition.metric for condition in config.gate)]
    named += [metric for table in config.tables.values() for metric in table.metrics]
    for metric in filter(None, named):
        if metric not in METRICS:
            yield f"{metric!r} is no metric. Use one of {', '.join(METRICS)}."


def _file_contradictions(settings: FileSettings) -> Iterator[str]:
    label, result = settings.columns.label, settings.columns.result
    if isinstance(label, str) and isinstance(result, str) and label.casefold() == result.casefold():
        yield "columns.label and columns.result name the same column."
    for column, values in structs.asdict(settings.values).items():
        if bool(values.positive) != bool(values.negative):
            yield f"values.{column}: give both positive and negative."
    if settings.encoding:
        try:
            "".encode(settings.encoding)
        except LookupError:
            yield f"encoding: {settings.encoding!r} is not known."
    try:
        re.compile(settings.extract or "")
    except re.error as error:
        yield f"extract: this is no regular expression: {error}."
