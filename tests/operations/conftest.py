import pytest
from operations_support import furnish, set_aside
from typer.testing import CliRunner

from mcp_substrate.cli import app


@pytest.fixture
def sky(notebook, raw):
    furnished = furnish(notebook)
    set_aside(raw, "Pluto", '{"was": "pluto "}')
    return furnished


@pytest.fixture
def command(address, tmp_path):
    """Runs a subcommand on the tests' store, in this process."""
    flags = ["--db-url", address.url, "--username", address.username]
    variables = {
        "NEO4J_PASSWORD": address.password,
        "SUBSTRATE_HOME": str(tmp_path),
        "SUBSTRATE_EMBEDDING_MODEL": "none",
    }

    def run(*arguments, stdin=""):
        return CliRunner().invoke(app, [*flags, *map(str, arguments)], input=stdin, env=variables)

    return run
