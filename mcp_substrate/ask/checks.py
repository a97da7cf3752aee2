"""Validates a model's plan or answer. A refusal tells the model how to repair it."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, cast

from mcp_substrate.ask import grounding, prompts, readout
from mcp_substrate.ask.reports import BadModelReply, CheckedClaim, Evaluated, Json, WordedAnswer
from mcp_substrate.model import names
from mcp_substrate.model.errors import (
    Ambiguous,
    Forbidden,
    InvalidArgument,
    NotFound,
    QueryFailed,
    ReadOnly,
    TimedOut,
)
from mcp_substrate.registry import arguments
from mcp_substrate.registry.runner import Runner
from mcp_substrate.tools.audit import compute, paths
from mcp_substrate.tools.audit.fields import PlanReply
from mcp_substrate.tools.audit.values import shown

_REPAIRABLE = (InvalidArgument, NotFound, Forbidden, Ambiguous, QueryFailed, ReadOnly, TimedOut)
_MOST_FAULTS = 8
_LONGEST_ANSWER = 4_000


@contextmanager
def _repairable() -> Iterator[None]:
    try:
        yield
    except _REPAIRABLE as error:
        raise BadModelReply(str(error).removesuffix(" Nothing was written.")) from error
    except RecursionError:
        raise BadModelReply("The reply is nested too deeply.") from None


def unpaged(runner: Runner) -> Runner:
    """With no limit on a reply's size, because one that is cut into pages could hide a verdict."""
    whole = copy.copy(runner)
    whole.settings = replace(runner.settings, max_chars=None)
    return whole


class Checks:
    def __init__(self, runner: Runner, question: str, domain: str | None) -> None:
        self._runner = unpaged(runner)
        self._question, self._domain = question, domain
        self.tools = prompts.tools(runner.operations)

    def plan(self, reply: Any) -> tuple[Evaluated, WordedAnswer] | None:
        """The plan as it ran, and its results as text. None if the model sees no way to answer."""
        given = reply.get("steps") if isinstance(reply, dict) else reply
        if given == []:
            return None
        if not given:
            raise BadModelReply('The reply has no `steps`. Reply {"steps": [...]}.')
        with _repairable():
            steps = [self._step(s) for s in self._parsed("run_plan", "steps", given)]
            find = partial(grounding.ungrounded, question=self._question, steps=steps)
            if invented := self._runner.store.read(find, self._runner.deadline()):
                raise BadModelReply(
                    f"The question does not name {names.listed(invented[:_MOST_FAULTS])}. Take "
                    'such names from an earlier step, like {"from": "s1.rows[0].source"}.'
                )
            ran = cast(PlanReply, self._runner.call("run_plan", {"steps": steps}))
            if errors := [step["error"]["message"] for step in ran["steps"] if "error" in step]:
                raise BadModelReply(" ".join(errors[:_MOST_FAULTS]))
            plan = Evaluated(steps, ran)
            find = partial(grounding.ignored, question=self._question, plan=plan)
            if ignored := self._runner.store.read(find, self._runner.deadline()):
                raise BadModelReply(f"The question is about {ignored[0]}, which the plan ignores.")
            return plan, self._read_out(plan)

    def _parsed(self, tool: str, name: str, given: object) -> list[Any]:
        operation, zone = self._runner.operations[tool], self._runner.settings.zone
        return list(arguments.check(operation.model, operation.schema, {name: given}, zone)[name])

    def _step(self, step: Any) -> Json:
        given = dict(step.arguments or {})
        if step.tool != compute.NAME and step.tool not in self.tools:
            offered = ", ".join([*self.tools, compute.NAME])
            raise BadModelReply(f"{shown(step.tool)} cannot be a step. The tools are: {offered}.")
        takes = self.tools[step.tool].schema["properties"] if step.tool in self.tools else ()
        if self._domain and "domain" in takes:
            if any(given.get(key) not in (None, self._domain) for key in ("domain", "namespace")):
                raise BadModelReply(f"Step `{step.id}`: Read only the domain {self._domain!r}.")
            given["domain"] = self._domain
        return {"id": step.id, "tool": step.tool, "arguments": given}

    def _read_out(self, plan: Evaluated) -> WordedAnswer:
        """The results as checked claims. Refuses a final step that is literal or incomplete."""
        checked, _ = self._verify(plan, readout.claims(plan), None)
        for step in plan.final():
            own = [one for one in checked if paths.parse(one.claim["from"])[0] == step]
            if own and not any(one.holds for one in own):
                raise BadModelReply(
                    f"Step `{step}` proves nothing. {own[0].verdict.get('why', '')}"
                )
        supported = [one for one in checked if one.holds]
        return WordedAnswer(readout.text(supported), supported)

    def wording(self, plan: Evaluated, reply: Any) -> WordedAnswer:
        text, given = (
            reply.get(k) if isinstance(reply, dict) else None for k in ("text", "claims")
        )
        if not (isinstance(text, str) and text.strip() and given):
            raise BadModelReply('Reply {"text": "...", "claims": [...]}, with at least one claim.')
        if len(text) > _LONGEST_ANSWER:
            raise BadModelReply("The text is too long. Write one to three sentences.")
        # Remove invisible characters, which could hide a name or a number from the check.
        text = " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
        with _repairable():
            parsed = self._parsed("verify_claims", "claims", given)
            claims = [claim.model_dump(by_alias=True, exclude_none=True) for claim in parsed]
            if not (claims and text):
                raise BadModelReply("Give a text and at least one claim.")
            checked, unclaimed = self._verify(plan, claims, text)
            faults = [_fault(one) for one in checked if not one.holds][:_MOST_FAULTS]
            supported = [one.claim for one in checked if one.holds]
            left = grounding.unbacked(text, unclaimed, self._question, plan.steps, supported)
        if left:
            listed = names.listed(left[:_MOST_FAULTS])
            faults.append(
                f"No supported claim covers {listed}. Add claims, or leave that out. A word with "
                "a capital is taken for a name."
            )
        if superlatives := grounding.unranked(text, plan.steps, supported):
            faults.append(f"The plan ranks nothing, so leave out {names.listed(superlatives)}.")
        if grounding.only_repeats(text, self._question, supported):
            faults.append("The text only repeats the question. State what a claim shows.")
        if faults:
            raise BadModelReply(" ".join(faults), checked)
        return WordedAnswer(text, checked)

    def _verify(
        self, plan: Evaluated, claims: list[Json], text: str | None
    ) -> tuple[list[CheckedClaim], list[str]]:
        given = {"steps": plan.steps, "claims": claims, "text": text}
        given |= {"valid_at": plan.reply["valid_at"], "known_at": plan.reply["known_at"]}
        reply = self._runner.call("verify_claims", given)
        return list(map(CheckedClaim, claims, reply["verdicts"])), reply["unclaimed"]


def _fault(one: CheckedClaim) -> str:
    actual = f" It is {shown(one.verdict['actual'])}." if "actual" in one.verdict else ""
    verdict = f"The claim on `{one.claim['from']}` is {one.verdict['verdict']}."
    return f"{verdict}{actual} {one.verdict.get('why', '')}".strip()
