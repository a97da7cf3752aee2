"""A runner's operations as MCP tools, and HOWTO.xml as a resource and a prompt."""

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server

import mcp_substrate
from mcp_substrate.model import howto
from mcp_substrate.model.errors import SubstrateError, Unavailable
from mcp_substrate.registry import OPERATIONS, Operation, replies, schemas
from mcp_substrate.registry.runner import Runner

log = logging.getLogger(__name__)

HOWTO_URI = "substrate://howto"
_HOWTO_NAME = "howto"
_HOWTO_TITLE = "How to use this memory"
_HOWTO_SUMMARY = "The types and connections, when to create, evolve or confirm, and the two clocks."
_XML = "application/xml"

_PARALLEL_CALLS = 64
_WARM_UP_DELAY_S = 0.2

_INSTRUCTIONS = (
    "Long-term memory that keeps its history. Call list_domains, then begin_session, and read its "
    "briefing. Search before you create; evolve or confirm what is already known; connect what "
    "you add; finish with end_session. Reads take valid_at (when it was true) and known_at (what "
    f"was believed then). The resource {HOWTO_URI} is the full guide."
)


def build(runner: Runner, namespace: str = "") -> Server[Any]:
    """The server, for any transport. It touches the database only after listing its tools."""
    prefix = f"{namespace.removesuffix('-')}-" if namespace else ""
    tools = _Tools(runner, prefix)
    return Server(
        "mcp-substrate",
        version=mcp_substrate.__version__,
        instructions=_INSTRUCTIONS + (f" Tool names here start with {prefix}" if prefix else ""),
        get_tool_input_schema=tools.input_schema,
        on_list_tools=tools.list,
        on_call_tool=tools.call,
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_resource_templates,
        on_read_resource=_read_resource,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


class _Tools:
    def __init__(self, runner: Runner, prefix: str) -> None:
        self._runner = runner
        self._prefix = prefix
        self._names = {prefix + name: name for name in OPERATIONS}
        self._listed = False

    @cached_property
    def _limiter(self) -> anyio.CapacityLimiter:
        # Not the default limiter: stdio needs that one's threads to read and write.
        return anyio.CapacityLimiter(_PARALLEL_CALLS)

    def input_schema(self, name: str) -> schemas.Schema | None:
        operation = self._runner.operations.get(self._names.get(name, name))
        return schemas.published(operation.schema) if operation else None

    async def list(self, _context: object, _params: object) -> types.ListToolsResult:
        tools = [_tool(op, self._prefix) for op in self._runner.operations.values()]
        if not self._listed:
            self._listed = True
            # After the reply has left, because importing the driver holds the GIL for a second.
            asyncio.get_running_loop().call_later(_WARM_UP_DELAY_S, self._warm_up)
        return types.ListToolsResult(tools=tools)

    async def call(
        self, _context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # A bare name works too, since replies suggest calls without knowing the namespace.
        tool = self._names.get(params.name, params.name)
        deadline = self._runner.deadline()
        try:
            reply = await anyio.to_thread.run_sync(
                lambda: self._runner.call(tool, params.arguments or {}, deadline),
                abandon_on_cancel=True,
                limiter=self._limiter,
            )
        except SubstrateError as error:
            log.debug("%s was refused (%s)", tool, error.code)
            return _result(replies.failure(error), is_error=True)
        except anyio.get_cancelled_exc_class():
            deadline.cancel()
            raise
        log.debug("%s succeeded", tool)
        return _result(reply, is_error=False)

    def _warm_up(self) -> None:
        with suppress(Unavailable):  # The server is already shutting down.
            self._runner.store.database.begin().add_done_callback(_log_failure)


def _log_failure(opening: Future[Any]) -> None:
    if error := opening.exception():
        log.warning("%s The next call will try again.", error)


def _tool(operation: Operation, prefix: str) -> types.Tool:
    return types.Tool(
        name=prefix + operation.name,
        title=operation.title,
        description=operation.description,
        input_schema=schemas.published(operation.schema),
        annotations=types.ToolAnnotations(
            title=operation.title,
            read_only_hint=operation.read_only,
            destructive_hint=operation.destructive,
            idempotent_hint=operation.idempotent,
            open_world_hint=operation.open_world,
        ),
    )


def _result(reply: Mapping[str, Any], *, is_error: bool) -> types.CallToolResult:
    return types.CallToolResult(
        content=[_text(block) for block in replies.text_blocks(reply)],
        structured_content=reply,
        is_error=is_error,
    )


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)


async def _list_resources(_context: object, _params: object) -> types.ListResourcesResult:
    guide = types.Resource(
        uri=HOWTO_URI,
        name=_HOWTO_NAME,
        title=_HOWTO_TITLE,
        description=_HOWTO_SUMMARY,
        mime_type=_XML,
    )
    return types.ListResourcesResult(resources=[guide])


async def _list_resource_templates(
    _context: object, _params: object
) -> types.ListResourceTemplatesResult:
    return types.ListResourceTemplatesResult(resource_templates=[])


async def _read_resource(
    _context: object, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    if params.uri != HOWTO_URI:
        raise MCPError(types.INVALID_PARAMS, f"There is no such resource. Read {HOWTO_URI}.")
    guide = types.TextResourceContents(uri=HOWTO_URI, mime_type=_XML, text=howto.text())
    return types.ReadResourceResult(contents=[guide])


async def _list_prompts(_context: object, _params: object) -> types.ListPromptsResult:
    guide = types.Prompt(name=_HOWTO_NAME, title=_HOWTO_TITLE, description=_HOWTO_SUMMARY)
    return types.ListPromptsResult(prompts=[guide])


async def _get_prompt(
    _context: object, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if params.name != _HOWTO_NAME:
        raise MCPError(types.INVALID_PARAMS, f"There is no such prompt. Get {_HOWTO_NAME}.")
    guide = types.PromptMessage(role="user", content=_text(howto.text()))
    return types.GetPromptResult(description=_HOWTO_SUMMARY, messages=[guide])
