"""Which columns of a query can hold what its author wrote, and not what the store has."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from mcp_substrate.audit.queries import syntax
from mcp_substrate.audit.queries.syntax import Piece, Pieces, at, split

_Scope: TypeAlias = Mapping[str, bool]
"""For each variable and $parameter, whether a text that the author wrote can come out of it."""

# Whatever these are given, none of it comes out.
_MEASURES = {"count", "size", "length", "sum", "avg", "truncate", "split"}
_MEASURES |= {"exists", "any", "all", "none", "single"}
_TESTS = {"=", "<", ">", "IN", "IS", "CONTAINS", "STARTS", "ENDS", "AND", "OR", "XOR", "NOT"}


def reads_store(query: str) -> bool:
    return _reads(syntax.parse(query), is_query=True)


def given_columns(query: str, params: Mapping[str, Any], columns: Iterable[str]) -> frozenset[str]:
    """Those that hold a literal or a parameter, under whatever name, in any of their rows."""
    scope = {f"${name}": True for name, v in params.items() if not isinstance(v, int | float)}
    given = _returned(syntax.parse(query), scope)
    return frozenset(
        name
        for name in (columns if given else ())
        if given.get(name, given.get(syntax.written(syntax.parse(name)), True))
    )


def _reads(pieces: Pieces, *, is_query: bool = False) -> bool:
    for keyword, body in syntax.clauses(pieces) if is_query else ():
        subquery = syntax.called(body) if keyword == "CALL" else ()
        if keyword == "MATCH" or subquery is None or _reads(subquery, is_query=True):
            return True
    return any(
        syntax.is_pattern(pieces, i) or _reads(piece.inner, is_query=syntax.is_subquery(pieces, i))
        for i, piece in enumerate(pieces)
    )


def _returned(query: Pieces, outer: _Scope) -> dict[str, bool]:
    """For each column, whether any branch of the query may fill it with what was given."""
    columns: dict[str, bool] = {}
    scope = dict(outer)
    for keyword, body in syntax.clauses(query):
        if keyword == "UNION":
            scope = dict(outer)
        elif keyword == "CALL" and (subquery := syntax.called(body)) is not None:
            scope |= _returned(subquery, scope)
        elif keyword in ("MATCH", "CALL"):
            # The blank name is for rows that were read without a variable, which can be counted.
            scope = dict.fromkeys(["", *_bound(body)], False) | scope
        elif keyword in ("UNWIND", "WITH", "RETURN"):
            named = {name: _is_given(value, scope) for value, name in syntax.items(body)}
            scope |= named
            if keyword == "RETURN":
                for name, is_given in (scope if "*" in named else named).items():
                    columns[name] = is_given or columns.get(name, False)
    return columns


def _bound(pattern: Pieces) -> Iterator[str]:
    for i, piece in enumerate(pattern):
        if piece.is_name and at(pattern, i - 1).syntax not in (":", "|", "&"):
            yield piece.text
        elif piece.syntax in ("(", "["):
            yield from _bound(split(piece.inner, "WHERE")[0])


def _is_given(value: Pieces, scope: _Scope) -> bool:
    is_test = any(piece.syntax in _TESTS for piece in value)
    return not (_reads(value) or _depends(value, scope)) or (not is_test and _leaks(value, scope))


def _depends(value: Pieces, scope: _Scope) -> bool:
    """Whether it uses a variable that was read from the store, or counts rows that were."""
    for i, piece in enumerate(value):
        name = piece.text if piece.is_name else None
        if at(value, i + 1).syntax == "(" and piece.syntax not in ("DISTINCT", *_TESTS):
            name = "" if piece.syntax == "COUNT" else None
        if (name is not None and scope.get(name) is False) or _depends(piece.inner, scope):
            return True
    return False


def _leaks(value: Pieces, scope: _Scope) -> bool:
    """Whether something that was given can come out of an expression that also reads."""
    for i, piece in enumerate(value):
        function = at(value, i - 1).text.lower()
        if piece.kind == "string":
            found = any(map(str.isalnum, piece.text))
        elif piece.kind != "group":
            name = f"${piece.text}" if piece.kind == "parameter" else piece.text
            found = piece.kind not in ("key", "symbol") and scope.get(name, False)
        elif function in _MEASURES and piece.text in ("(", "{"):
            found = False
        elif syntax.is_subquery(value, i):
            found = any(_returned(piece.inner, scope).values())
        else:
            is_list = piece.text == "[" and any(inner.syntax == "," for inner in piece.inner)
            is_choice = is_list or piece.text in ("{", "CASE") or function == "coalesce"
            test = _is_given if is_choice else _leaks
            found = any(test(part, scope) for part in _outputs(piece))
        if found:
            return True
    return False


def _outputs(group: Piece) -> Iterator[Pieces]:
    """Its parts, less conditions, keys, nulls and the properties of a map projection."""
    separators = (",", "|", "WHERE", "WHEN", "THEN", "ELSE")
    openers = ["", *(piece.syntax for piece in group.inner if piece.syntax in separators)]
    for opener, part in zip(openers, split(group.inner, *separators), strict=True):
        value = part[2:] if group.text == "{" and at(part, 1).syntax == ":" else part
        is_silent = not value or value[0].kind == "key" or value[0].syntax in ("NULL", ".")
        if opener not in ("WHERE", "WHEN") and not is_silent:
            yield value
