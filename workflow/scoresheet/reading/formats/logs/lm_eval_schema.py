"""The fields of lm-evaluation-harness's files that are used. The decoder skips the rest."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, defstruct, field, structs

from scoresheet.reading.formats.logs.graded import plain_fields

_SHORTEST_TEXT = 10


class Results(Struct):
    """The results file, which the harness writes before the samples."""

    results: dict[str, dict[str, Any]]
    model_name: str | None = None
    higher_is_better: dict[str, dict[str, bool | None]] = {}
    sizes: dict[str, dict[str, int | None]] = field(default={}, name="n-samples")


class Request(Struct, gc=False):
    context: Any = field(default="", name="arg_0")
    continuation: Any = field(default="", name="arg_1")


class Sample(Struct, gc=False):
    doc_id: int | str
    doc: dict[str, Any]
    target: Any
    arguments: dict[str, Request] | list[list[Any]]  # Lists, in older versions.
    filtered_resps: list[Any]
    filter: str | None = None

    def cells(self) -> tuple[Any, ...]:
        """Its id, text, target, answer and doc, and then its metrics."""
        if isinstance(self.arguments, dict):
            requests = list(self.arguments.values())
        else:
            requests = [Request(*request[:2]) for request in self.arguments]
        text = self._text(str(requests[0].context) if requests else "")
        metrics = structs.astuple(self)[len(Sample.__struct_fields__) :]
        return (
            self.doc_id,
            text,
            str(self.target),
            self._answer(requests),
            plain_fields(self.doc),
            *metrics,
        )

    def _text(self, prompt: str) -> str:
        """A prompt may open with examples, the same for every item. The item is its doc's part."""
        text = ""
        for value in self.doc.values():
            if type(value) is str and len(value) > len(text) and value in prompt:
                text = value
        return text if len(text) > _SHORTEST_TEXT else prompt

    def _answer(self, requests: list[Request]) -> str:
        """The likeliest choice after its number, or the text that was generated."""
        responses = self.filtered_resps
        if not len(responses) == len(requests) > 1 or type(responses[0]) is not list:
            return "\n".join([response for response in responses if type(response) is str])
        # For mutual information, each choice is asked a second time, with no context.
        asked = responses if requests[-1].context else responses[: len(responses) // 2]
        try:
            likelihoods = [float(response[0]) for response in asked]
        except ValueError, TypeError, LookupError:
            return ""
        best = likelihoods.index(max(likelihoods))
        return f"{best}: {str(requests[best].continuation).strip()}"


def with_metrics(names: Sequence[str]) -> type[Struct]:
    """A sample has a field for each of its task's metrics, whose names can be anything."""
    metrics = [(f"metric{i}", Any, field(default=None, name=name)) for i, name in enumerate(names)]
    return defstruct("Sample", metrics, bases=(Sample,), gc=False)
