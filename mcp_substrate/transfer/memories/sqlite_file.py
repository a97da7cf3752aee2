"""Reads an SQLite file without changing it or leaving anything beside it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.transfer.source import Source

MAGIC = b"SQLite format 3\0"


class Tables:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def columns(self, table: str) -> set[str]:
        found = self._connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        return {name for (name,) in found}

    def rows(self, table: str, *columns: str) -> list[tuple[int, dict[str, Any]]]:
        """Each row's id and those of the columns that the table has, in the order written."""
        present = sorted(self.columns(table).intersection(columns))
        if not present:
            return []
        query = f"SELECT rowid, {', '.join(present)} FROM {table} ORDER BY rowid"
        return [
            (number, dict(zip(present, map(_cell, cells), strict=True)))
            for number, *cells in self._connection.execute(query)
        ]


def _cell(value: object) -> object:
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else value


@contextmanager
def opened(source: Source) -> Iterator[Tables]:
    path = source.path.resolve()
    log = path.with_name(f"{path.name}-wal")
    with ExitStack() as stack:
        if path.with_name(f"{path.name}-shm").exists() and log.exists():
            # Its owner may be running, and SQLite's own locks then give a consistent view.
            mode = "mode=ro"
        elif source.compression or log.exists():
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
            with source.open() as content, path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            if log.exists():
                shutil.copyfile(log, f"{path}-wal")
            mode = "mode=rw"
        else:
            mode = "immutable=1"
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as connection:
                connection.text_factory = _cell
                connection.execute("BEGIN")
                yield Tables(connection)
        except sqlite3.Error as error:
            raise InvalidArgument(
                f"{source.path.name!r} cannot be read as SQLite ({error}). Check that it is whole, "
                "and that any -wal file was copied with it."
            ) from None
