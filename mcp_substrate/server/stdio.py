"""MCP over standard input and output."""

import sys
from contextlib import redirect_stdout
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.stdio import stdio_server


def serve(server: Server[Any]) -> None:
    """Serve until standard input closes."""
    anyio.run(_serve, server)


async def _serve(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        # The SDK diverts the descriptor, but a buffered `print` would reach the wire afterwards.
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())
