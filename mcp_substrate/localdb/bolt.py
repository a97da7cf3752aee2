"""Just enough of the Bolt protocol to ask Neo4j whether it is ready.

The supervisor lives as long as the database, and the driver would add over 100 MB to it.
"""

import re
import socket
from io import BufferedRWPair

HANDSHAKE = bytes.fromhex("6060b017 00000005 00000000 00000000 00000000")  # Bolt 5.0 only
HELLO, RUN, SUCCESS = 0x01, 0x10, 0x70
TIMEOUT_S = 60

Value = str | dict[str, str]


class Refused(Exception):
    """Neo4j answered with a failure; `code` is its status code."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def probe(host: str, port: int, username: str, password: str) -> None:
    """Log in and run a query on the `neo4j` database. Raises `Refused` or `OSError`."""
    with (
        socket.create_connection((host, port), timeout=TIMEOUT_S) as connection,
        connection.makefile("rwb") as stream,
    ):
        stream.write(HANDSHAKE)
        stream.flush()
        _read(stream, 4)
        login = {"scheme": "basic", "principal": username, "credentials": password}
        _request(stream, HELLO, {"user_agent": "mcp-substrate/supervisor", **login})
        _request(stream, RUN, "RETURN 1", {}, {"db": "neo4j"})


def _request(stream: BufferedRWPair, tag: int, *fields: Value) -> None:
    message = bytes([0xB0 + len(fields), tag]) + b"".join(map(_pack, fields))
    stream.write(len(message).to_bytes(2) + message + bytes(2))
    stream.flush()
    reply = b""
    # An empty chunk ends a message, or, before one, only keeps the connection alive.
    while (size := int.from_bytes(_read(stream, 2))) or not reply:
        reply += _read(stream, size)
    if reply[1] != SUCCESS:
        code = re.search(rb"Neo(\.[A-Za-z]+){3}", reply)
        raise Refused(code[0].decode() if code else "an unknown failure")


def _pack(value: Value) -> bytes:
    if isinstance(value, str):
        text = value.encode()
        return b"\xd1" + len(text).to_bytes(2) + text
    return bytes([0xA0 + len(value)]) + b"".join(_pack(k) + _pack(v) for k, v in value.items())


def _read(stream: BufferedRWPair, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise ConnectionError("Neo4j closed the connection")
    return data
