"""The JSON schemas that hold a model to a well-formed plan or wording."""

from collections.abc import Iterable

from mcp_substrate.inference.chat import object_schema
from mcp_substrate.registry.schemas import Schema
from mcp_substrate.tools.audit import compute

# Without limits, a small model can repeat itself until its context is full.
_MOST_STEPS = _MOST_CLAIMS = 12
_TEXT = {"type": "string"}
_ANY_OBJECT = {"type": "object", "additionalProperties": True}
# Spelt out, because llama.cpp takes an empty schema to mean an object.
_SCALARS = [{"type": kind} for kind in ("string", "number", "boolean", "null")]
_EXPECTED = {"anyOf": [*_SCALARS, {"type": "array", "items": {"anyOf": _SCALARS}}]}
_KINDS = ["value", "count", "member", "set", "order", "none"]

WORDING = object_schema(
    {
        "claims": {
            "type": "array",
            "items": object_schema(
                {"kind": {"enum": _KINDS}, "from": _TEXT, "expected": _EXPECTED}
            ),
            "minItems": 1,
            "maxItems": _MOST_CLAIMS,
        },
        "text": _TEXT,
    }
)


def plan(tools: Iterable[str]) -> Schema:
    """Each step names one of the tools. Its arguments are left for `run_plan` to check.

    A service that turns a schema into a grammar fixes the order of the keys. A model that wants an
    argument which it has passed by must then write another, and that changes the question.
    """
    tool = {"enum": [*tools, compute.NAME]}
    step = object_schema({"id": _TEXT, "tool": tool, "arguments": _ANY_OBJECT})
    return object_schema({"steps": {"type": "array", "items": step, "maxItems": _MOST_STEPS}})
