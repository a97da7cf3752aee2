"""Tables whose cells have types: JSON Lines and Parquet."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.transfer.source import UNDECODED, Source
from mcp_substrate.transfer.tables.table import CHUNK_ROWS, Chunk, Record, Table, chunked

_MOST_KEYS = 1_000


def read_jsonl(source: Source, encoding: str) -> Table:
    """An object on each line, with the keys of all lines as columns; or a list on each line."""

    def values() -> Iterator[tuple[int, int, dict[str, Any] | list[Any] | str]]:
        for line, text in source.lines(encoding):
            if (text := text.strip()) and not text.startswith(("#", "//", "```")):
                yield line, len(text), _parse(text, encoding)

    keys: dict[str, Any] = {}
    width = 0
    for _, _, value in values():
        if isinstance(value, dict):
            keys.update(value)
            if len(keys) > _MOST_KEYS:
                raise InvalidArgument(
                    f"The lines have over {_MOST_KEYS} different keys. Put those that vary in one "
                    'object, such as "properties".'
                )
        elif isinstance(value, list) and not any(isinstance(v, dict | list) for v in value[:2]):
            width = width or len(value)
    if not keys and not width:
        raise InvalidArgument(
            "No line is a whole JSON object. If the file is one JSON document, write each "
            "connection on a line of its own, as `jq -c '.[]'` does."
        )
    header = list(keys)

    def records() -> Iterator[Record]:
        for line, length, value in values():
            if isinstance(value, dict) and header:
                yield line, length, list(map(value.get, header))
            elif isinstance(value, str) or (not header and len(value) == width):
                yield line, length, value if isinstance(value, str) else list(value)
            else:
                yield line, 0, "It does not have the shape of the other lines."

    return Table(
        "jsonl", len(header) or width, header or None, lambda: chunked(records()), True, encoding
    )


def _parse(text: str, encoding: str) -> dict[str, Any] | list[Any] | str:
    """The line's value, or what is wrong with it."""
    if not text.isascii() and UNDECODED.search(text):
        return f"It holds bytes that are not {encoding}."
    try:
        value = json.loads(text.removesuffix(","))
    except (ValueError, RecursionError) as error:
        return f"It is not whole JSON ({getattr(error, 'msg', 'too large')})."
    return value if isinstance(value, dict | list) else "It is not a JSON object."


def read_parquet(source: Source) -> Table:
    """A row's `line` is its position, from 1."""
    with _parquet(source) as file:
        # pandas saves an index that is not a plain range as a column.
        header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]

    def chunks() -> Iterator[Chunk]:
        with _parquet(source) as file:
            line = 1
            for batch in file.iter_batches(CHUNK_ROWS, columns=header, use_threads=False):
                cells: list[Any] = [_cells(column) for column in batch.columns]
                yield Chunk(range(line, line + batch.num_rows), cells, [])
                line += batch.num_rows

    return Table("parquet", len(header), header, chunks, typed=True)


@contextmanager
def _parquet(source: Source) -> Iterator[Any]:
    import pyarrow
    from pyarrow import parquet

    with source.open() as content, ExitStack() as stack:
        file: IO[bytes] = content
        if source.compression:
            # Parquet is read from its end and out of order, which a compressed stream cannot do.
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(content, file)
        try:
            yield parquet.ParquetFile(file, pre_buffer=False)
        except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
            raise InvalidArgument(
                f"{source.path.name!r} cannot be read as Parquet ({error}). Check that it is whole."
            ) from None


def _cells(column: Any) -> list[Any]:
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us", column.type.tz and "UTC"), safe=False)
    if pyarrow.types.is_timestamp(column.type) or pyarrow.types.is_date(column.type):
        # As text, a year that Python's datetime cannot hold spoils only its own row.
        column = column.cast(pyarrow.string())
    elif pyarrow.types.is_float32(column.type):
        # Through text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    cells: list[Any] = column.to_pylist()
    return cells
