"""What the text of a Cypher step says about how far its rows can be relied on."""

import re

from mcp_substrate.model import cypher_guard
from mcp_substrate.model.errors import InvalidArgument

_INERT = re.compile(
    r"""(`[^`]*`)|(//[^\n]*|/\*.*?(?:\*/|\Z))|'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?""", re.S
)
_UNREPEATABLE = re.compile(
    r"(?<![\w.])(?:(?:local)?(?:datetime|date|time)(?:\.\w+)?|timestamp|rand|randomUUID)\s*\(\s*\)",
    re.I,
)
_READS = re.compile(r"\b(?:MATCH|CALL\s+db)\b|\b(?:EXISTS|COUNT)\s*\{|\)\s*<?-[-\[]", re.I)
_LITERAL = r"(?:\$[\w.]+|''|-?\d+(?:\.\d+)?|true|false)"
_GIVEN = re.compile(
    rf"(?:\b(?:RETURN|WITH|DISTINCT)|,)\s*(?:{_LITERAL}|\[(?:\s*{_LITERAL}\s*,?)*\])"
    r"\s+AS\s+(\w+|`[^`]+`)",
    re.I,
)


def _code(query: str) -> str:
    """Without comments, and with every string empty."""
    return _INERT.sub(lambda found: found[1] or (" " if found[2] else "''"), query)


def check(query: str) -> None:
    cypher_guard.check_text(query)
    if found := _UNREPEATABLE.search(_code(query)):
        raise InvalidArgument(
            f"{found[0]} gives another value each time, and a plan must be repeatable. For the "
            "present moment, write $valid_at."
        )


def uses(query: str, parameter: str) -> bool:
    return bool(re.search(rf"\$`?{parameter}\b", _code(query)))


def reads_store(query: str) -> bool:
    return bool(_READS.search(_code(query)))


def given_columns(query: str) -> frozenset[str]:
    """The columns that are a literal or a parameter under a name."""
    return frozenset(name.strip("`") for name in _GIVEN.findall(_code(query)))
