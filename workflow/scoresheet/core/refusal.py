"""The exceptions that are meant for the user."""

import shlex
from collections.abc import Mapping
from typing import Any

import yaml

# The config keys that `scoresheet evaluate` and `scoresheet metrics` have a flag for.
FLAGS = {
    "--label": ("columns", "label"),
    "--result": ("columns", "result"),
    "--score": ("columns", "score"),
    "--id": ("columns", "id"),
    "--positive": ("positive",),
    "--gold": ("gold",),
}


class Refusal(ValueError):
    """Input or config that Scoresheet will not guess about. The message says why, and what to do.

    If config can solve it, `choices` has that config for each way in which the file could be read.
    """

    def __init__(self, cause: str, *choices: Mapping[str, Any]) -> None:
        self.cause, self.choices = cause, choices
        super().__init__(with_advice(cause, *choices))

    def within(self, place: str) -> Refusal:
        return type(self)(f"{place}: {self.cause}", *self.choices)


class TemporaryRefusal(Refusal):
    """A refusal that is not cached, because the same file may be readable next time."""

    @classmethod
    def still_being_written(cls) -> TemporaryRefusal:
        return cls("it is still being written. Run again when it is complete.")


def with_advice(text: str, *choices: Mapping[str, Any]) -> str:
    return f"{text} Add to the config {', or '.join(map(_advice, choices))}." if choices else text


def _advice(config: Mapping[str, Any]) -> str:
    lines = (
        yaml.safe_dump(
            {key: value}, default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**6
        ).strip()[1:-1]
        for key, value in config.items()
    )
    flags = _flags(config)
    return " and ".join(f"`{line}`" for line in lines) + (f" (flags: `{flags}`)" if flags else "")


def _flags(config: Mapping[str, Any]) -> str | None:
    """The same config as command-line flags, or None if some key has no flag."""
    flag_of, words = {keys: flag for flag, keys in FLAGS.items()}, []
    for key, entry in config.items():
        nested = entry.items() if isinstance(entry, Mapping) else [(None, entry)]
        for inner, value in nested:
            if (flag := flag_of.get((key, inner) if inner else (key,))) is None or value is None:
                return None
            for text in map(str, value if isinstance(value, list | tuple) else [value]):
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join(words)
