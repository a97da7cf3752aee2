"""The command line, and the rule by which flags and variables become settings."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC

import psutil
import pytest
from door_clients import COMMAND, WAIT_S, eventually, isolated, shell

import mcp_substrate
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.registry.environment import VARIABLES, settings_from
from mcp_substrate.registry.settings import Settings
from mcp_substrate.store.address import Address


@pytest.fixture
def variables(monkeypatch):
    """Sets variables, from a state in which none is set."""
    for names in VARIABLES.values():
        for name in names:
            monkeypatch.delenv(name, raising=False)
    return lambda **values: [monkeypatch.setenv(name, value) for name, value in values.items()]


def test_without_a_connection_setting_the_store_is_the_local_one(variables):
    variables(NEO4J_URL="")

    assert settings_from() == Settings(None, None, UTC, timeout_s=30, max_chars=40_000)


def test_any_connection_setting_brings_the_references_other_defaults(variables):
    variables(NEO4J_DATABASE="notes")

    assert settings_from().address == Address("bolt://localhost:7687", "neo4j", "password", "notes")


def test_an_argument_beats_neo4j_url_which_beats_neo4j_uri(variables):
    variables(NEO4J_URI="bolt://uri")
    assert settings_from().address.url == "bolt://uri"
    variables(NEO4J_URL="bolt://url")
    assert settings_from().address.url == "bolt://url"
    assert settings_from(db_url="bolt://given").address.url == "bolt://given"


def test_every_limit_has_a_variable(variables):
    variables(
        NEO4J_READ_TIMEOUT="5",
        SUBSTRATE_TIMEZONE="Asia/Tokyo",
        SUBSTRATE_MAX_RESULT_CHARS="9000",
        SUBSTRATE_TOOLSETS="gds, knowledge",
        SUBSTRATE_READ_ONLY="True",
    )
    settings = settings_from()

    assert (settings.timeout_s, str(settings.zone), settings.max_chars) == (5, "Asia/Tokyo", 9000)
    assert settings.toolsets == {"gds", "knowledge"}
    assert settings.read_only
    assert not settings_from(read_only=False).read_only


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("NEO4J_READ_TIMEOUT", "soon", "NEO4J_READ_TIMEOUT"),
        ("NEO4J_READ_TIMEOUT", "0", "--read-timeout"),
        ("SUBSTRATE_READ_ONLY", "ture", "true or false"),
        ("SUBSTRATE_TIMEZONE", "Europe", "Europe/Berlin"),
        ("SUBSTRATE_TOOLSETS", "gsd", "gds"),
    ],
)
def test_a_bad_variable_is_refused_with_advice(variables, name, value, advice):
    variables(**{name: value})

    with pytest.raises(InvalidArgument, match=advice):
        settings_from()


def test_call_takes_flags_on_either_side_and_json_from_standard_input(environment):
    url, password = environment["NEO4J_URL"], environment["NEO4J_PASSWORD"]
    wrong = environment | {"NEO4J_URL": "not an address", "NEO4J_PASSWORD": "wrong"}
    domain = json.dumps({"name": "Küche", "description": "台所"}, ensure_ascii=False)

    flags = ["--db-url", url, "call", "--password", password]
    created = shell(wrong, *flags, "create_domain", "-", stdin=domain)
    listed = shell(environment, "call", "list_domains")

    assert (created.returncode, created.stderr) == (0, "")
    assert [d["description"] for d in json.loads(listed.stdout)["result"]] == ["台所"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["list_domain"], "not_found"),
        (["list_domains", "{oops"], "invalid_argument"),
        (["list_domains", "[]"], "invalid_argument"),
        (["create_domain", "--read-only"], "read_only"),
        (["list_domains", "--password", "not-the-password"], "unavailable"),
    ],
)
def test_a_refused_call_prints_json_and_exits_with_1(environment, arguments, code):
    done = shell(environment, "call", *arguments)

    assert done.returncode == 1
    assert json.loads(done.stdout)["code"] == code
    assert "not-the-password" not in done.stdout + done.stderr


def test_a_bad_flag_is_a_message_and_not_a_traceback(environment):
    done = shell(environment, "--timezone", "Mars/Olympus")

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: 'Mars/Olympus' is not a time zone.")


def test_version_prints_the_packages(tmp_path):
    done = shell({"SUBSTRATE_HOME": str(tmp_path)}, "--version")

    assert done.stdout == f"mcp-substrate {mcp_substrate.__version__}\n"


@pytest.fixture
def scratch(tmp_path):
    """A folder for the demo's temporary files, and variables that the demo must not follow."""
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp", {
        "TMPDIR": str(tmp_path / "tmp"),
        "NEO4J_URL": "not an address",
        "SUBSTRATE_READ_ONLY": "1",
        "SUBSTRATE_HOME": str(tmp_path / "home"),
    }


def processes_in(folder):
    commands = (" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))
    return [command for command in commands if str(folder) in command]


def test_the_demo_tells_its_story_and_leaves_nothing_behind(scratch, tmp_path):
    folder, variables = scratch
    installed = os.environ.get("SUBSTRATE_TEST_DEMO")
    done = shell(variables, "demo", command=[installed] if installed else COMMAND)

    assert done.returncode == 0, done.stderr
    for fact in ("name_taken", "version 2", "undermined", "engine: gds", "respecting: False"):
        assert fact in done.stdout
    assert "<- A wet summer" in done.stdout
    assert "Two shops got it: refuted, it is 1" in done.stdout
    assert "Now also: Corner cafe That store is now deleted." in " ".join(done.stdout.split())
    assert list(folder.iterdir()) == []
    assert not (tmp_path / "home").exists()
    eventually(lambda: not processes_in(folder))


@pytest.mark.skipif(sys.platform == "win32", reason="Sends a POSIX signal.")
def test_an_interrupted_demo_leaves_nothing_behind(scratch):
    folder, variables = scratch
    with subprocess.Popen(
        [*COMMAND, "demo"],
        env=isolated(variables),
        stderr=subprocess.PIPE,
        text=True,
        # A runner that starts the tests in the background has them ignore this signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as demo:
        next(line for line in demo.stderr if "starting Neo4j" in line)
        os.kill(demo.pid, signal.SIGINT)
        _, complaints = demo.communicate(timeout=3 * WAIT_S)

    assert demo.returncode != 0
    assert "Traceback" not in complaints
    assert list(folder.iterdir()) == []
    eventually(lambda: not processes_in(folder))
