"""The server as a process on pipes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from door_clients import (
    begin,
    connected,
    creation,
    eventually,
    names,
    piped,
    silent_database,
    stdio,
)

RECORDING = Path(__file__).parent.parent / "data" / "reference-calls.jsonl"
# The reference returns GDS's raw rows from these two.
FREE_REPLIES = ("gds_create_projection", "gds_drop_projection")
JSON_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,)}


def departures(value, shape, path):
    """Where a reply lacks a recorded key or type. A recorded null or [] says nothing of types."""
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            yield f"{path} is not an object"
            return
        for key, inner in shape.items():
            if key in value:
                yield from departures(value[key], inner, f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"
    elif isinstance(shape, list):
        if not isinstance(value, list) or (shape and not value):
            yield f"{path} is {value!r}, not a list like the recorded one"
        elif shape:
            # The recording merges a list's elements, so one element with a value is enough.
            faults = [set(departures(item, shape[0], f"{path}[]")) for item in value]
            yield from set.intersection(*faults)
            yield from {f for found in faults for f in found if " is None," not in f}
    elif shape != "null" and type(value) not in JSON_TYPES[shape]:
        yield f"{path} is {value!r}, not a {shape}"


def test_the_references_recorded_calls_get_replies_of_the_recorded_shape(environment):
    sessions, faults = {}, []
    with connected(stdio(environment), "legacy") as client:
        for number, line in enumerate(RECORDING.read_text("utf-8").splitlines(), 1):
            call = json.loads(line)
            tool, arguments = call["tool"], call["arguments"]
            if "session_id" in arguments:
                arguments["session_id"] = sessions[arguments["session_id"]]
            result = client.call_tool(tool, arguments)
            reply = result.structured_content
            assert not result.is_error, (number, reply)
            assert json.loads(result.content[0].text) == reply.get("result", reply)
            if tool == "begin_session":
                sessions[f"${len(sessions) + 1}"] = reply["result"]["session_id"]
            if tool not in FREE_REPLIES:
                faults += departures(reply, call["shape"], f"line {number}, {tool}: ")
    assert faults == []


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_both_generations_of_the_protocol_write_and_read(environment, mode, version):
    with connected(stdio(environment), mode) as client:
        client.reply("create_knowledge", **creation(begin(client), "京都 trip"))

        assert client.client.protocol_version == version
        assert names(client) == ["京都 trip"]


def test_a_tool_without_arguments_takes_an_empty_call_on_an_empty_store(environment):
    with piped(environment) as pipe:
        for call in ({"arguments": {}}, {"arguments": None}, {}):
            result = pipe.ask("tools/call", name="list_domains", **call)
            assert result["structuredContent"]["result"] == []


def test_twenty_writes_sent_without_waiting_all_exist_once_after_a_restart(environment):
    jars = [f"Jar {number} is labelled" for number in range(1, 21)]
    with piped(environment) as pipe:
        session_id = begin(pipe)
        requests = [
            pipe.send("tools/call", name="create_knowledge", arguments=creation(session_id, jar))
            for jar in jars
        ]
        assert not any(pipe.result(request).get("isError") for request in requests)

    with piped(environment) as pipe:
        assert names(pipe) == sorted(jars)


def test_two_servers_share_a_store_and_one_may_be_killed(environment):
    with piped(environment) as first, piped(environment) as second:
        first.reply("create_knowledge", **creation(begin(first), "From the first"))
        second.reply("create_knowledge", **creation(begin(second), "From the second"))
        assert names(first) == names(second) == ["From the first", "From the second"]

        first.process.kill()
        second.reply("create_knowledge", **creation(begin(second), "Later"))
        with piped(environment) as restarted:
            assert names(restarted) == ["From the first", "From the second", "Later"]


def test_debug_logging_leaves_only_protocol_on_stdout_and_no_password_in_the_log(
    environment, tmp_path
):
    log = tmp_path / "stderr"
    with log.open("w") as stderr, piped(environment, "--log-level", "debug", stderr=stderr) as pipe:
        pipe.ask("tools/list")
        pipe.reply("create_knowledge", **creation(begin(pipe), "Honey"))
        assert pipe.reply("search_knowledge", query="honey")["entities"]
        assert pipe.ask("tools/call", name="begin_session", arguments={})["isError"]

        assert pipe.hang_up() == (0, "")
    assert "DEBUG" in log.read_text("utf-8")
    assert environment["NEO4J_PASSWORD"] not in log.read_text("utf-8")


def test_a_database_that_hangs_holds_up_neither_the_handshake_nor_the_exit(tmp_path):
    with (
        silent_database() as (listener, url),
        piped({"SUBSTRATE_HOME": str(tmp_path)}, "--db-url", url) as pipe,
    ):
        tools = pipe.ask("tools/list")["tools"]
        with listener.accept()[0]:  # Listing the tools is what sets off the connection.
            pipe.send("tools/call", name="list_domains")

            assert pipe.ask("tools/list")["tools"] == tools
            assert pipe.ask("tools/call", name="list_knowledge_types")["structuredContent"]
            assert pipe.hang_up()[0] == 0


def test_nothing_heavy_is_imported_before_the_handshake():
    script = "import sys, mcp_substrate.cli, mcp_substrate.server.protocol; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    heavy = {"neo4j", "pandas", "pyarrow", "networkx", "numpy", "graphdatascience"}
    assert heavy.intersection(loaded) == set()


def test_a_cancelled_write_stops_waiting_and_writes_nothing(environment, driver, raw):
    def blocked():
        return raw("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN 1")

    with piped(environment, "--read-timeout", "600") as pipe, driver.session() as session:
        arguments = creation(begin(pipe), "Never")
        with session.begin_transaction() as other_writer:
            other_writer.run("MATCH (clock:_Store) SET clock.seq = clock.seq + 1").consume()
            request = pipe.send("tools/call", name="create_knowledge", arguments=arguments)
            eventually(blocked)

            pipe.notify("notifications/cancelled", params={"requestId": request})
            eventually(lambda: not blocked())
            other_writer.rollback()

        pipe.reply("create_knowledge", **creation(arguments["session_id"], "Afterwards"))
        assert names(pipe) == ["Afterwards"]


def test_namespace_toolsets_and_read_only_shape_the_list_of_tools(environment):
    flags = ["--namespace", "bee-club", "--read-only", "--toolsets", "knowledge"]
    with connected(stdio(environment, *flags)) as client:
        tools = {tool.name: tool for tool in client.list_tools().tools}
        write = client.call_tool("bee-club-create_domain", {"name": "x", "description": "y"})
        ranking = client.call_tool("bee-club-gds_pagerank", {"projection": "x"})

        assert client.reply("bee-club-list_domains")["result"] == []
    assert "bee-club-search_knowledge" in tools
    assert all(name.startswith("bee-club-") and "gds" not in name for name in tools)
    assert all(tool.annotations.read_only_hint for tool in tools.values())
    assert write.structured_content["code"] == "read_only"
    assert "--toolsets" in ranking.structured_content["message"]
