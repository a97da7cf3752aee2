"""From a question to an answer. The model retries each reply that the checks refuse."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from mcp_substrate.ask import page, prompts, schemas
from mcp_substrate.ask.checks import Checks
from mcp_substrate.ask.reports import Asked, BadModelReply, Json, Refusal, Stage, Trace
from mcp_substrate.inference.chat import Chat, ChatFailed, json_in
from mcp_substrate.model import names, rights, times
from mcp_substrate.model.deadline import Deadline
from mcp_substrate.model.errors import InvalidArgument, NotFound
from mcp_substrate.model.rights import Caller
from mcp_substrate.registry.runner import Runner
from mcp_substrate.store.log.snapshot import Snapshot
from mcp_substrate.store.records import domains

T = TypeVar("T")

_REPAIRS = 3
_LONGEST_QUESTION = 4_000
_KEPT_CHARS = 8_000


class _GaveUp(Exception):
    """The last repair was refused too, or only repeated a draft."""


def ask(runner: Runner, question: str, domain: str | None, html: Path | None) -> Asked:
    """Answer without writing to the store. The `html` page is written whatever goes wrong."""
    chat = runner.settings.llm
    trace = Trace(question.strip(), chat.model if chat else None)
    with page.written(html, trace) if html else nullcontext():
        conversation = _Conversation(runner, _checked(runner, trace.question), trace)
        domain = None if domain is None else names.clean(domain)
        with rights.acting_as(runner.store.read(partial(_reader_of, domain), Deadline(None))):
            conversation.run(domain)
    return trace.report()


def _checked(runner: Runner, question: str) -> Chat:
    """The model to ask, unless the question cannot be asked."""
    if (chat := runner.settings.llm) is None:
        raise InvalidArgument(
            "ask needs a language model. Give --llm-url and --llm-model, or set SUBSTRATE_LLM_URL "
            "and SUBSTRATE_LLM_MODEL. In a chat, the assistant can call run_plan itself."
        )
    if "run_plan" not in runner.operations:
        raise InvalidArgument("ask needs run_plan. Add audit to --toolsets.")
    if not 0 < len(question) <= _LONGEST_QUESTION:
        raise InvalidArgument(f"Give a question of at most {_LONGEST_QUESTION:,} characters.")
    if any("\ud800" <= character <= "\udfff" for character in question):
        raise InvalidArgument("The question is not valid text. Check the terminal's encoding.")
    return chat


def _reader_of(name: str | None, snapshot: Snapshot) -> Caller:
    """The rights that keep a plan within the domain. It loses Cypher if the store has others."""
    if name is None or len(domains.every(snapshot)) < 2:
        return rights.caller()
    own = domains.require(snapshot, name).name
    return Caller(None, frozenset({own}), frozenset(), own)


class _Conversation:
    def __init__(self, runner: Runner, chat: Chat, trace: Trace) -> None:
        self._runner, self._chat, self._trace = runner, chat, trace

    def run(self, domain: str | None) -> None:
        trace, zone = self._trace, self._runner.settings.zone
        known, now = self._runner.store.read(
            lambda snapshot: (prompts.overview(snapshot, domain), snapshot.valid_at), Deadline(None)
        )
        if not known:
            raise NotFound("The store is empty. Add to it with import or remember, then ask.")
        checks = Checks(self._runner, trace.question, known[0]["name"] if domain else None)
        task: Json = {"domains": known, "now": times.iso(now), "timezone": str(zone)}
        try:
            instructions = prompts.planning(checks.tools, domain)
            schema = schemas.plan(checks.tools)
            planned = self._obtain("plan", instructions, task, schema, checks.plan)
        except _GaveUp:
            problem, drafts = trace.refusals[-1].problem, len(trace.refusals)
            trace.notices.append(f"None of {drafts} plans worked. The last: {problem}")
            return
        if planned is None:
            trace.notices.append("The model sees no way to answer that from the store.")
            return

        (plan, trace.wording), trace.worded_by = planned, "plan"
        trace.plan = plan
        for step in plan.reply["steps"]:
            asides = ((step["result"] or {}).get("notice"), step.get("why"))
            trace.notices += (f"Step `{step['id']}`: {aside}" for aside in asides if aside)
        try:
            task, check = prompts.findings(plan, trace.wording), partial(checks.wording, plan)
            trace.wording = self._obtain("wording", prompts.WORDING, task, schemas.WORDING, check)
            trace.worded_by = "model"
        except _GaveUp:
            trace.notices.append("The model's wording did not hold, so these are the bare results.")
        except ChatFailed as error:
            trace.notices.append(f"These are the bare results. {error}")

    def _obtain(
        self, stage: Stage, instructions: str, task: Json, schema: Json, check: Callable[[Any], T]
    ) -> T:
        asked = json.dumps(task | {"question": self._trace.question}, ensure_ascii=False)
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": asked}]
        for _ in range(1 + _REPAIRS):
            reply = self._chat.text(messages, self._runner.settings.timeout_s, schema)
            try:
                return check(_decoded(reply))
            except BadModelReply as refused:
                kept = reply[:_KEPT_CHARS].encode(errors="replace").decode()
                self._trace.refusals.append(Refusal(stage, kept, str(refused), refused.claims))
                if kept.strip() in (m["content"] for m in messages if m["role"] == "assistant"):
                    break
                again = f"That was refused. {refused}\nReply with the whole JSON object, repaired."
                messages.append({"role": "assistant", "content": kept.strip() or "(nothing)"})
                messages.append({"role": "user", "content": again})
        raise _GaveUp


def _decoded(reply: str) -> Any:
    try:
        return json_in(reply, or_list=True)
    except ValueError as error:
        raise BadModelReply(f"The reply is not one JSON object ({error}).") from None
