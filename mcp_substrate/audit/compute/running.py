"""Runs one `compute` step."""

from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from mcp_substrate.audit import values
from mcp_substrate.audit.compute import cells, tables
from mcp_substrate.audit.compute import options as arguments
from mcp_substrate.audit.compute.options import LISTS, REDUCERS, SET_FUNCTIONS, Options
from mcp_substrate.audit.shapes import Shape
from mcp_substrate.model.errors import InvalidArgument


def run(given: Mapping[str, Any], shape: Shape, zone: tzinfo) -> dict[str, Any]:
    """`value`, or `rows` and their `total`. The step was checked, and found to have `shape`."""
    options = arguments.parse(given, zone)
    for name in LISTS:
        if not isinstance(given.get(name, []), list):
            raise InvalidArgument(f"`{name}` must be a list, not {values.shown(given[name])}.")
    if "value" in shape.fields:
        return {"value": _value(options, zone)}
    rows = _rows(options, shape.fields["rows"].item, zone)
    return {"rows": rows, "total": len(rows)}


def _value(options: Options, zone: tzinfo) -> Any:
    if options.fn in REDUCERS:
        return tables.reduce(options.fn, tables.column(options.input, options.field))
    if options.fn == "interval_relation":
        return cells.relation(options.a, options.b, zone)
    if options.fn == "round":
        return cells.rounded(options.x, options.digits)
    found = cells.calculate(options.x, "sub" if options.fn == "diff" else "div", options.y, zone)
    return cells.calculate(found, "mul", 100, zone) if options.fn == "percent" else found


def _rows(options: Options, row: Shape, zone: tzinfo) -> list[Any]:
    if options.fn in REDUCERS:
        return tables.reduce_groups(options)
    if options.fn in SET_FUNCTIONS:
        return tables.combined(options)
    if options.fn == "distinct":
        return list(tables.distinct(tables.column(options.input, options.field)).values())
    if options.fn == "filter":
        return tables.filtered(options, zone)
    if options.fn == "derive":
        return tables.derived(options, zone)
    if options.fn == "join":
        return tables.joined(options, row.fields)
    return tables.ranked(options)
