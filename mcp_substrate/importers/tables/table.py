"""What every format of table gives: cells in columns, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from mcp_substrate.files import limits
from mcp_substrate.importers.options import BadRow
from mcp_substrate.model.errors import InvalidArgument

CHUNK_ROWS = 50_000
_CHUNK_CHARS = 4_000_000

Record: TypeAlias = tuple[int, int, Sequence[Any] | str]
"""A line's number, its length, and either its cells or what is wrong with it."""


class Chunk(NamedTuple):
    lines: Sequence[int]
    columns: list[Sequence[Any]]
    """Each as long as `lines`."""
    bad: list[BadRow]


@dataclass
class Table:
    format: str
    width: int
    header: list[str] | None
    chunks: Callable[[], Iterator[Chunk]]
    typed: bool = False
    """Whether cells have types of their own. Otherwise all are text."""
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.width > limits.COLUMNS:
            raise InvalidArgument(
                f"A table holds at most {limits.COLUMNS:,} columns, not {self.width:,}. Put one "
                "row on each line."
            )


def chunked(records: Iterable[Record]) -> Iterator[Chunk]:
    """The good records must be of one width."""
    lines: list[int] = []
    # In one list, because the garbage collector would scan a list for each row again and again.
    flat: list[Any] = []
    bad: list[BadRow] = []
    chars = 0

    def chunk() -> Chunk:
        width = len(flat) // max(len(lines), 1)
        return Chunk(lines, [flat[n::width] for n in range(width)], bad)

    for line, length, cells in records:
        if isinstance(cells, str):
            bad.append(BadRow(line=line, reason=cells))
        else:
            lines.append(line)
            flat += cells
        chars += length
        if len(lines) + len(bad) >= CHUNK_ROWS or chars >= _CHUNK_CHARS:
            yield chunk()
            lines, flat, bad, chars = [], [], [], 0
    if lines or bad:
        yield chunk()
