"""The flags of every command that uses a store. They work before and after a subcommand."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from mcp_substrate.registry.environment import VARIABLES, settings_from

_FLAGS: dict[str, tuple[type, str]] = {
    "db_url": (str, "Use this Neo4j (5.26 or later) instead of the local one."),
    "username": (str, "Its user. Default: neo4j."),
    "password": (str, "Its password. The variable keeps it out of process lists."),
    "database": (str, "Its database. Default: neo4j."),
    "read_timeout": (float, "Seconds after which a call is stopped. Default: 30."),
    "timezone": (str, "The zone of times written without one. Default: UTC."),
    "max_result_chars": (int, "The size at which a reply is cut. Default: 40000."),
    "toolsets": (str, "The groups of tools to offer, with commas. Default: all."),
    "read_only": (bool, "Drop every tool that writes."),
    "embedding_model": (str, "A Hugging Face name, a folder, or none. Default: all-MiniLM-L6-v2."),
    "llm_url": (str, "An OpenAI-compatible API, such as http://localhost:11434/v1. Default: none."),
    "llm_model": (str, "The language model to use there."),
    "llm_key": (str, "Its API key. The variable keeps it out of process lists."),
}


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these flags, and pass it the outcome as its parameter `settings`.

    Use it as `app.command()(with_settings(command))`. A callback that a subcommand follows is
    not run: its flags are kept for that subcommand. A parameter `flags` gets them as given.
    """
    taken = inspect.signature(command).parameters

    @functools.wraps(command)
    def run(context: typer.Context, **arguments: Any) -> None:
        given = context.ensure_object(dict)
        given |= {name: value for name in _FLAGS if (value := arguments.pop(name)) is not None}
        if context.invoked_subcommand is None:
            supplied = {"settings": settings_from(**given), "flags": given}
            command(**{name: supplied[name] for name in supplied if name in taken}, **arguments)

    own = [p for p in taken.values() if p.name not in ("settings", "flags")]
    parameters = [
        inspect.Parameter(
            "context", inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=typer.Context
        ),
        *own,
        *map(_parameter, _FLAGS),
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _parameter(name: str) -> inspect.Parameter:
    kind, summary = _FLAGS[name]
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        help=f"{summary} Variable: {', '.join(VARIABLES[name])}.",
        show_default=False,
        rich_help_panel="Store",
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )
