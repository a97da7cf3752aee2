"""Timelines read from the rows of one entity's state, or of one connection."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from mcp_substrate.model.intervals import Segment, in_order
from mcp_substrate.model.records import Connection, Row
from mcp_substrate.model.times import Instant

T = TypeVar("T")


def believed(rows: Iterable[Row[T]]) -> list[Segment[T]]:
    """The timeline that the open rows make."""
    return in_order(row.segment for row in rows if row.believed)


def believed_at(rows: Iterable[Row[T]], known_at: Instant) -> list[Segment[T]]:
    """The timeline as it was believed at an earlier time."""
    return in_order(row.segment for row in rows if row.tx_from <= known_at < row.tx_to)


def last_believed(rows: Sequence[Row[T]]) -> list[Segment[T]]:
    """The timeline now or, if all of it was retracted, just before that."""
    return believed_at(rows, max(row.tx_to for row in rows) - 1)


def by_connection(rows: Iterable[Row[Connection]]) -> dict[int, list[Row[Connection]]]:
    """The rows of each connection in the order written, by rising id."""
    grouped: dict[int, list[Row[Connection]]] = {}
    for row in sorted(rows, key=lambda row: (row.value.id, row.tx_from, row.interval)):
        grouped.setdefault(row.value.id, []).append(row)
    return grouped
