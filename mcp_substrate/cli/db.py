"""`mcp-substrate db`: start, stop and inspect the local Neo4j."""

import json
from typing import Annotated

import typer

from mcp_substrate.cli.progress import starting
from mcp_substrate.cli.reporting import AsJson, failures
from mcp_substrate.localdb import Endpoint, LocalDatabase

app = typer.Typer(help="Start, stop and inspect the local Neo4j.", no_args_is_help=True)

ShowPassword = Annotated[bool, typer.Option("--show-password", help="Include the password.")]


@app.command()
def start(as_json: AsJson = False, show_password: ShowPassword = False) -> None:
    """Start the local Neo4j, downloading it the first time, and wait until it is ready."""
    if_stopped = "The local Neo4j may go on starting."
    with failures(as_json=as_json, if_stopped=if_stopped), starting() as progress:
        endpoint = LocalDatabase().start(progress)
    _present(endpoint, as_json=as_json, show_password=show_password)


@app.command()
def stop(as_json: AsJson = False) -> None:
    """Stop the local Neo4j. Its data stays, and the next call starts it again."""
    stopped = LocalDatabase().stop()
    if as_json:
        typer.echo(json.dumps({"running": False, "stopped": stopped}))
    else:
        typer.echo("Stopped the local Neo4j." if stopped else "The local Neo4j was not running.")


@app.command()
def status(as_json: AsJson = False, show_password: ShowPassword = False) -> None:
    """Say whether the local Neo4j is running, and how to connect to it."""
    _present(LocalDatabase().status(), as_json=as_json, show_password=show_password)


@app.command()
def repair() -> None:
    """Start a local Neo4j that cannot read its log of transactions, by cutting off the damage."""
    with starting() as progress:
        kept = LocalDatabase().repair(progress)
    if not kept:
        typer.echo("The log of transactions is whole, and the local Neo4j is running.")
        return
    typer.echo(
        "The local Neo4j is running, with all that was written before the damage. What was cut "
        f"off is in {', '.join(map(str, kept))}. Check the store with `mcp-substrate verify`, and "
        "its latest writes with `mcp-substrate call get_changes`."
    )


def _present(endpoint: Endpoint | None, *, as_json: bool, show_password: bool) -> None:
    names = ["pid", "url", "username", *(["password"] if show_password else [])]
    details = {name: getattr(endpoint, name) if endpoint else None for name in names}
    if as_json:
        typer.echo(json.dumps({"running": endpoint is not None, **details}))
    elif endpoint:
        typer.echo("The local Neo4j is running.")
        for name, value in details.items():
            typer.echo(f"  {name:9} {value}")
    else:
        typer.echo("The local Neo4j is not running. Start it with `mcp-substrate db start`.")
