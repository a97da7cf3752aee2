"""What the text of a Cypher step says about how far its rows can be relied on."""

import re
from collections.abc import Iterable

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
_CONSTANT = rf"(?:{_LITERAL}(?:\s*[-+*/]\s*{_LITERAL})*|\[(?:\s*{_LITERAL}\s*,?)*\])"
_NAMED = re.compile(
    rf"(?:\b(?:RETURN|WITH|DISTINCT)|,)\s*(?:{_CONSTANT}|(\w+))\s+AS\s+(\w+|`[^`]+`)", re.I
)
_NODE = re.compile(r"\(\s*(\w*+)\s*((?::[\w\s:|&!]*+)?)(\{[^{}]*+\})?")
_OTHER_NODE = re.compile(r"\b(?:EntityVersion|Session|Domain)\b")
_NO_ENTITY = re.compile(r"-\s*\[\s*(\w+)|HAS_STATE[^\]]*+\]\s*->\s*\(\s*(\w+)")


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


def entity_terms(query: str) -> set[str]:
    """The properties and labels that it may read from `Entity` nodes, which have no clocks."""
    code = _code(query).replace("`", "")
    others = {name for names in _NO_ENTITY.findall(code) for name in names if name}
    terms = set(re.findall(r"\b(labels)\s*\(", code))
    for name, labels, wanted in _NODE.findall(code):
        if _OTHER_NODE.search(labels):
            others.update([name] if name else [])
        elif name not in others:
            terms.update(re.findall(r"\w+", labels), re.findall(r"(\w+)\s*:", wanted))
    read = re.findall(r"(?<![\w$])(\w*+)[.:](\w+)", code)
    return terms | {term for owner, term in read if owner not in others}


def given_columns(query: str, columns: Iterable[str]) -> frozenset[str]:
    """The columns that hold only literals or parameters, under whatever name."""
    unnamed = (name for name in columns if f"`{name}`" not in query)
    found = {name for name in unnamed if re.fullmatch(_CONSTANT, _code(name), re.I)}
    for variable, name in _NAMED.findall(_code(query)):
        if not variable or variable in found:
            found.add(name.strip("`"))
    return frozenset(found)
