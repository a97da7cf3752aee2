"""Check the server and its bundle with the Model Context Protocol's own tools.

    python scripts/conformance.py

Needs Node.js 22.19 or later. It runs on a throw-away store, and exits with 1 if a check fails.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import build_bundle

from mcp_substrate.installation.entries import own_command
from mcp_substrate.localdb import LocalDatabase
from mcp_substrate.registry.environment import VARIABLES

PACKAGES = (
    "@modelcontextprotocol/conformance@0.1.16",
    "@modelcontextprotocol/inspector@2.12.0",
    "@anthropic-ai/mcpb@2.1.2",
)
OLDEST_NODE = (22, 19)
# The suite's other scenarios call tools, prompts and resources that only its own sample server
# has, or need logging, sampling, elicitation or subscriptions, which this server does not offer.
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "resources-list",
    "prompts-list",
    "completion-complete",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)
TIMEOUT_S = 300

Check = tuple[str, Callable[[], None]]


class Failed(Exception):
    pass


class Tools:
    """The npm packages, installed in a folder that is also their home."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        node, npm = shutil.which("node"), shutil.which("npm")
        version = subprocess.check_output([node, "--version"], text=True) if node else ""
        if not npm or tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_NODE:
            sys.exit("Put Node.js {}.{} or later, with npm, on the PATH.".format(*OLDEST_NODE))
        quietly = ["--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run([npm, "install", "--prefix", folder, *quietly, *PACKAGES], check=True)

    def run(self, program: str, *arguments: str | Path) -> str:
        path = shutil.which(program, path=self._folder / "node_modules" / ".bin")
        run = subprocess.run(
            [path or program, *arguments],
            cwd=self._folder,
            env=os.environ | {"HOME": str(self._folder), "USERPROFILE": str(self._folder)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_S,
        )
        if run.returncode:
            raise Failed(run.stdout + run.stderr)
        return run.stdout


def expect(wanted: str, output: Callable[[], str]) -> None:
    if not re.search(wanted, text := output()):
        raise Failed(f"Expected {wanted!r} in:\n{text}")


def inspector_checks(tools: Tools, transport: str, *target: str) -> Iterator[Check]:
    """A session's worth of requests, each of which must show what it is there for."""
    domain = f"over {transport}"
    uri = f"substrate://domain/over%20{transport}"
    requests: list[tuple[str, list[str], str]] = [
        ("tools/list", ["--strict"], '"begin_session"'),
        (
            "tools/call",
            [
                *("--tool-name", "remember", "--tool-arg", f"domain={domain}"),
                *("subject=Gate", "content=The code is 1234."),
            ],
            '"version": 1',
        ),
        ("resources/list", [], uri),
        ("resources/templates/list", [], "/entity/"),
        ("resources/read", ["--uri", f"{uri}/entity/Gate"], "The code is 1234"),
        ("prompts/list", [], '"close_session"'),
        (
            "prompts/get",
            ["--prompt-name", "start_session", "--prompt-args", "purpose=Bees"],
            "Bees",
        ),
    ]
    for method, arguments, wanted in requests:
        run = partial(tools.run, "mcp-inspector", "--cli", *target, "--method", method, *arguments)
        yield f"inspector, {transport}: {method}", partial(expect, wanted, run)


def conformance_checks(tools: Tools, url: str) -> Iterator[Check]:
    for scenario in SCENARIOS:
        run = partial(tools.run, "conformance", "server", "--url", url, "--scenario", scenario)
        yield f"conformance: {scenario}", partial(expect, r"Passed: ([1-9]\d*)/\1, 0 failed", run)


def validate_bundle(tools: Tools, folder: Path) -> None:
    with zipfile.ZipFile(build_bundle.build(None, folder)) as bundle:
        bundle.extractall(folder / "unpacked")
    tools.run("mcpb", "validate", folder / "unpacked" / "manifest.json")


@contextmanager
def http_server(variables: dict[str, str]) -> Iterator[str]:
    """The URL of a server on loopback."""
    command = [*own_command(), "--transport", "http", "--server-port", "0"]
    ours = tuple(name for names in VARIABLES.values() for name in names)
    inherited = {k: v for k, v in os.environ.items() if not k.startswith((*ours, "NEO4J_"))}
    inherited.pop("SUBSTRATE_AUTH_TOKEN", None)
    with subprocess.Popen(
        command, env=inherited | variables, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr is not None
            greeting = server.stderr.readline()
            if not (url := re.search(r"http://\S+", greeting)):
                sys.exit(f"The server did not start: {greeting}")
            yield url[0]
        finally:
            server.terminate()


def main(scratch: Path) -> int:
    tools, database = Tools(scratch / "npm"), LocalDatabase(scratch / "home")
    variables = {
        "SUBSTRATE_HOME": str(database.home),
        "SUBSTRATE_CACHE": str(database.cache),
        "SUBSTRATE_EMBEDDING_MODEL": "none",
    }
    command, *arguments = own_command()
    entry: dict[str, Any] = {"command": command, "args": arguments, "env": variables}
    configuration = scratch / "mcp.json"
    configuration.write_text(json.dumps({"mcpServers": {"substrate": entry}}), "utf-8")
    failures = 0
    try:
        database.start()
        with http_server(variables) as url:
            checks = [
                *inspector_checks(tools, "http", url, "--transport", "http"),
                *inspector_checks(
                    tools, "stdio", "--config", str(configuration), "--server", "substrate"
                ),
                *conformance_checks(tools, url),
                ("mcpb validate", partial(validate_bundle, tools, scratch)),
            ]
            for name, check in checks:
                try:
                    check()
                    print(f"ok      {name}", flush=True)
                except (Failed, subprocess.TimeoutExpired) as failure:
                    failures += 1
                    print(f"FAILED  {name}\n{failure}", flush=True)
    finally:
        database.stop()
    print(f"{len(checks) - failures} of {len(checks)} passed.")
    return 1 if failures else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
