"""MCP over standard input and output."""

import json
import re
import sys
from collections.abc import AsyncIterator
from contextlib import redirect_stdout
from typing import Any, BinaryIO, NamedTuple, cast

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from mcp_substrate.registry.limits import REQUEST_BYTES, TOO_LARGE

_EDGE_BYTES = 1_000
_ID = rb'"id"\s*:\s*(0|[1-9]\d{0,17}|"[\w.:-]*")\s*'
_PLAIN_MEMBER = rb'\s*"\w+"\s*:\s*"[^"\\]*"\s*'
# Clients write a request's id before its parameters, or after them.
_FIRST_ID = re.compile(rb"\A\s*\{(?:%s,)*\s*%s," % (_PLAIN_MEMBER, _ID))
_LAST_ID = re.compile(rb",\s*%s(?:,%s)*\}\s*\Z" % (_ID, _PLAIN_MEMBER))


class _Oversized(NamedTuple):
    request_id: int | str | None


def serve(server: Server[Any]) -> None:
    """Serve until standard input closes."""
    anyio.run(_serve, server)


async def _serve(server: Server[Any]) -> None:
    # The SDK would read a line of any length into memory.
    async def lines() -> AsyncIterator[str]:
        while line := await anyio.to_thread.run_sync(_read_line, sys.stdin.buffer):
            if isinstance(line, str):
                yield line
            else:
                error = types.ErrorData(code=types.INVALID_REQUEST, message=TOO_LARGE)
                refusal = types.JSONRPCError(jsonrpc="2.0", id=line.request_id, error=error)
                await outgoing.send(SessionMessage(refusal))

    async with stdio_server(cast("anyio.AsyncFile[str]", lines())) as (incoming, outgoing):
        # The SDK diverts the descriptor, but a buffered `print` would reach the wire afterwards.
        with redirect_stdout(sys.stderr):
            await server.run(incoming, outgoing, server.create_initialization_options())


def _read_line(stream: BinaryIO) -> str | _Oversized:
    line = stream.readline(REQUEST_BYTES + 1)
    if len(line) <= REQUEST_BYTES:
        return line.decode(errors="replace")
    head, tail = line[:_EDGE_BYTES], line[-_EDGE_BYTES:]
    while not tail.endswith(b"\n") and (more := stream.readline(1 << 20)):
        tail = (tail + more)[-_EDGE_BYTES:]
    found = _FIRST_ID.search(head) or _LAST_ID.search(tail)
    return _Oversized(json.loads(found[1]) if found else None)
