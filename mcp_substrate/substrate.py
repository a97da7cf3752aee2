"""The store as a Python library."""

from collections.abc import Mapping
from datetime import tzinfo
from pathlib import Path
from typing import Any, Self

import mcp_substrate.toolsets  # noqa: F401
from mcp_substrate._methods import Methods
from mcp_substrate.registry.environment import settings_from
from mcp_substrate.registry.runner import Runner


class Substrate(Methods):
    """A store, with one method for each tool. Safe to share between threads.

    A method returns what an MCP client gets as `structuredContent`, or raises a SubstrateError.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    @classmethod
    def open(
        cls,
        db_url: str | None = None,
        *,
        username: str | None = None,
        password: str | None = None,
        database: str | None = None,
        home: Path | str | None = None,
        timezone: str | tzinfo | None = None,
        read_timeout: float | None = None,
        max_result_chars: int | None = None,
        read_only: bool | None = None,
    ) -> Self:
        """Open a store. What is left out comes from the command line's variables and defaults.

        If neither an argument nor a variable names a connection, it is the local Neo4j of `home`,
        which the first call starts. Results are whole unless `max_result_chars` or its variable
        is set.
        """
        settings = settings_from(
            db_url=db_url,
            username=username,
            password=password,
            database=database,
            home=home,
            timezone=timezone,
            read_timeout=read_timeout,
            max_result_chars=max_result_chars,
            read_only=read_only,
            default_max_chars=None,
        )
        return cls(Runner(settings))

    def call(self, tool: str, arguments: Mapping[str, object] | None = None) -> dict[str, Any]:
        """Call any tool by its name."""
        return self._runner.call(tool, arguments or {})

    def close(self) -> None:
        """Close the connection. A local Neo4j runs on until it has long been unused."""
        self._runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _forward(self, tool: str, arguments: dict[str, Any]) -> Any:
        return self.call(tool, {name: v for name, v in arguments.items() if name != "self"})
