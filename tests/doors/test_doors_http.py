"""The server over HTTP, on loopback."""

import socket
import subprocess
from contextlib import contextmanager

import httpx2
import pytest
from door_clients import COMMAND, WAIT_S, begin, connected, creation, isolated, names, shell
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.server.options import HttpOptions

TOKEN = "a-secret-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FRIEND = "https://app.example"


@contextmanager
def serving(variables, folder, *flags):
    """The URL of a new server process."""
    command = [*COMMAND, "--server-port", "0", *flags]
    with (
        (folder / "stdout").open("w") as stdout,
        subprocess.Popen(
            command, env=isolated(variables), stdout=stdout, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        try:
            yield process.stderr.readline().removeprefix("Serving MCP at ").strip()
        finally:
            process.terminate()
            process.communicate(timeout=WAIT_S)


@pytest.fixture(scope="module", params=["streamable-http", "sse"])
def guarded(request, address, tmp_path_factory):
    """The transport and URL of a server with a token, set up by variables."""
    folder = tmp_path_factory.mktemp("http")
    variables = {
        "NEO4J_URI": address.url,
        "NEO4J_PASSWORD": address.password,
        "NEO4J_TRANSPORT": request.param,
        "NEO4J_MCP_SERVER_PATH": "/api/memory",
        "NEO4J_MCP_SERVER_ALLOW_ORIGINS": f"{FRIEND}, https://other.example",
        "NEO4J_MCP_SERVER_ALLOWED_HOSTS": "127.0.0.1,memory.example,*.team.example",
        "SUBSTRATE_AUTH_TOKEN": TOKEN,
        "SUBSTRATE_HOME": str(folder),
    }
    with serving(variables, folder) as url:
        yield request.param, url


def knock(guarded, headers, suffix=""):
    """The response to the first request that a client of this transport makes."""
    transport, url = guarded
    ping = None if transport == "sse" else {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    headers = {"Accept": "application/json, text/event-stream"} | headers
    method = "POST" if ping else "GET"
    with httpx2.stream(method, url + suffix, json=ping, headers=headers, trust_env=False) as reply:
        return reply


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_client_with_the_token_writes_and_reads(guarded, wipe, mode):
    wipe()
    transport, url = guarded
    if transport == "sse":
        channel = sse_client(url, headers=BEARER)
    else:
        http = httpx2.AsyncClient(headers=BEARER, timeout=WAIT_S, trust_env=False)
        channel = streamable_http_client(url, http_client=http)

    with connected(channel, mode) as client:
        client.reply("create_knowledge", **creation(begin(client), "Over the wire"))
        assert names(client) == ["Over the wire"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        ({"Authorization": f"Basic {TOKEN}"}, 401),
        ({"Authorization": "Bearer clé".encode()}, 401),
        (BEARER | {"Host": "elsewhere.example"}, 421),
        (BEARER | {"Host": "memory.example.elsewhere.example"}, 421),
        (BEARER | {"Host": "notteam.example"}, 421),
        (BEARER | {"Host": "Memory.example:8443"}, 200),
        (BEARER | {"Host": "a.team.example"}, 200),
        (BEARER | {"Origin": "https://elsewhere.example"}, 403),
        (BEARER | {"Origin": "null"}, 403),
        (BEARER | {"Origin": FRIEND}, 200),
        (BEARER | {"Host": "memory.example", "Origin": "https://memory.example"}, 200),
    ],
)
def test_token_host_and_origin_are_checked(guarded, headers, status):
    assert knock(guarded, headers).status_code == status


def test_the_path_answers_with_or_without_a_slash_and_no_other_does(guarded):
    statuses = [knock(guarded, BEARER, suffix).status_code for suffix in ("", "/", "/more")]

    assert statuses == [200, 200, 404]


def test_an_allowed_origins_preflight_needs_no_token(guarded):
    asking = {
        "Origin": FRIEND,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    answer = httpx2.options(guarded[1], headers=asking, trust_env=False)

    assert answer.status_code == 200
    assert answer.headers["access-control-allow-origin"] == FRIEND


def test_on_loopback_no_token_is_needed_and_a_flag_beats_its_variable(environment, tmp_path):
    variables = environment | {"NEO4J_TRANSPORT": "sse"}
    with serving(variables, tmp_path, "--transport", "http") as url, connected(url) as client:
        assert url.startswith("http://127.0.0.1:")
        assert url.endswith("/mcp/")
        assert client.reply("list_domains")["result"] == []
        assert "mcp-session-id" not in knock(("http", url), {}).headers
        assert knock(("http", url), {"Host": "elsewhere.example"}).status_code == 421


def test_a_port_in_use_is_reported_without_a_traceback(environment):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = shell(environment, "--transport", "http", "--server-port", port)

    assert done.returncode == 1
    assert "--server-port" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "memory.example"])
def test_off_loopback_the_options_need_a_token_or_an_explicit_waiver(host):
    with pytest.raises(InvalidArgument, match="SUBSTRATE_AUTH_TOKEN"):
        HttpOptions(host)
    assert TOKEN not in repr(HttpOptions(host, token=TOKEN))
    assert HttpOptions(host, no_auth=True).token is None


def test_the_default_options_are_the_references():
    hosts = ("localhost", "127.0.0.1")
    assert HttpOptions() == HttpOptions("127.0.0.1", 8000, "/mcp/", (), hosts)
