"""Runs checked plans, each at one commit."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

from mcp_substrate.audit import calls, compute, queries, reading, references, values
from mcp_substrate.audit.evidence import Doubt, Evidence, Grade, Outcome
from mcp_substrate.audit.paths import Path
from mcp_substrate.audit.plan import Plan, Receipt, Step, blamed
from mcp_substrate.model import times
from mcp_substrate.model.errors import (
    Ambiguous,
    InvalidArgument,
    NotFound,
    QueryFailed,
    ReadOnly,
    SubstrateError,
)
from mcp_substrate.model.times import Instant
from mcp_substrate.registry import Call, Operation, arguments
from mcp_substrate.store import answers
from mcp_substrate.store.snapshot import Snapshot

Run: TypeAlias = dict[str, Outcome]

# The faults of a step. Any other, such as the time limit, ends the call.
_FAULTS = (InvalidArgument, NotFound, Ambiguous, QueryFailed, ReadOnly)
_UNFILTERED = (
    "Its query does not filter by $known_at, and the store has been written to since then. Filter "
    "as read_cypher describes, or save the answer."
)
_REWRITTEN = (
    "Its query reads a property or label of :Entity nodes that may have been rewritten since. Read "
    "it from the version, through HAS_STATE, or save the answer."
)
_DRIFTED = "It no longer gives what was saved, because it reads what later commits rewrote."


class Clocks(NamedTuple):
    valid_at: Instant
    known_at: Instant


class Executor:
    """Reads plans at their own clocks or, with `moment`, as if they were asked then."""

    def __init__(self, call: Call, moment: Clocks | None = None, *, erased: bool = False) -> None:
        self._call = call
        self._moment = moment
        self._erased = erased
        self._runs: dict[Receipt, Run] = {}

    def clocks(self, receipt: Receipt) -> Clocks:
        if self._moment is None:
            return Clocks(receipt.valid_at, receipt.known_at)
        valid_at = self._moment.valid_at if receipt.about_now else receipt.valid_at
        return Clocks(valid_at, self._moment.known_at)

    def run(self, receipt: Receipt) -> Run:
        """A step that fails fails those that read it. The others go on."""
        if receipt not in self._runs:
            run: Run = {}
            for step in receipt.plan.steps.values():
                self._call.deadline.check()
                try:
                    run[step.id] = self._outcome(receipt, step, run)
                except _FAULTS as error:
                    run[step.id] = Outcome(error=blamed(step.id, error))
            self._runs[receipt] = run
        return self._runs[receipt]

    def _outcome(self, receipt: Receipt, step: Step, run: Run) -> Outcome:
        sources: dict[Path, Outcome] = {}
        for place, reference in step.references.items():
            home = self.run(receipt.plan.cited[reference.answer]) if reference.answer else run
            sources[place] = source = home[reference.step]
            if source.error:
                cause = f" {source.error}" if reference.answer else ""
                raise type(source.error)(f"It reads `{reference.step}`, which failed.{cause}")
        found = {place: _evidence(step, place, source) for place, source in sources.items()}
        given = references.replaced(step.arguments, lambda place, _: found[place].value)
        if step.operation:
            given = values.plain(given)
            outcome = self._read(step.operation, given, receipt.plan, self.clocks(receipt))
        else:
            outcome = Outcome(compute.run(given, step.shape, receipt.plan.zone))
            outcome = _with_echoes(outcome, step, found, sources)
        outcome = self._pinned(receipt, step, outcome)
        if not any(evidence.doubt.grade for evidence in found.values()):
            return outcome
        place = max(found, key=lambda place: found[place].doubt.grade)
        doubt = found[place].doubt
        if doubt.grade is Grade.PARTIAL:
            doubt = Doubt(Grade.TAINTED, f"It reads `{step.references[place]}`. {doubt.why}")
        return replace(outcome, doubt=max(outcome.doubt, doubt))

    def _read(
        self, operation: Operation, given: Mapping[str, Any], plan: Plan, clocks: Clocks
    ) -> Outcome:
        given = calls.with_now(operation, given, clocks.valid_at)
        checked = arguments.check(operation.model, operation.schema, given, plan.zone)
        asked = checked.get("known_at")
        # The plan's commit holds all earlier beliefs, so a step may look further back.
        known_at = clocks.known_at if asked is None else min(asked, clocks.known_at)
        valid_at = checked.get("valid_at")
        if valid_at is None:
            valid_at = clocks.valid_at if asked is None else asked
        # Algorithms take the clocks themselves, in place of their projection's.
        own = {"valid_at": valid_at, "known_at": known_at}
        checked = {n: own.get(n, v) for n, v in checked.items() if n not in operation.added}

        def read(snapshot: Snapshot) -> Outcome:
            return reading.read(operation, snapshot, checked, given)

        if operation.name != reading.CYPHER:
            return read(self._call.view(valid_at, known_at))
        # In a transaction of its own, which a faulty query ends.
        call = self._call
        outcome = call.store.read(read, call.deadline, valid_at=valid_at, known_at=known_at)
        if outcome.is_echo or not answers.later_commits(call, known_at, times.LAST).times:
            return outcome
        if not queries.uses(checked["query"], "known_at"):
            return replace(outcome, doubt=Doubt(Grade.UNPINNED, _UNFILTERED))
        if queries.entity_terms(checked["query"]) & answers.rewritten(call, known_at):
            return replace(outcome, doubt=Doubt(Grade.UNPINNED, _REWRITTEN))
        return outcome

    def _pinned(self, receipt: Receipt, step: Step, outcome: Outcome) -> Outcome:
        """Where reading again may not give what was saved, the saved digest tells."""
        if self._moment or not receipt.saved or not (self._erased or step.tool == reading.CYPHER):
            return outcome
        if outcome.digest != receipt.saved.digests[step.id]:
            return replace(outcome, doubt=Doubt(Grade.UNPINNED, _DRIFTED))
        if outcome.doubt.why in (_UNFILTERED, _REWRITTEN):
            return replace(outcome, doubt=reading.TOO_LARGE if outcome.partial else Doubt())
        return outcome


def _evidence(step: Step, place: Path, source: Outcome) -> Evidence:
    reference = step.references[place]
    evidence = source.evidence(reference)
    if step.operation or place[0] in ("k", "pct", "digits"):
        calls.refuse_vacant(step.operation, place, reference, evidence.value)
    return evidence


def _with_echoes(
    outcome: Outcome, step: Step, found: Mapping[Path, Evidence], sources: Mapping[Path, Outcome]
) -> Outcome:
    """What is computed from the plan's own literals is no more evidence than they are."""

    def is_echo(name: str) -> bool:
        given = step.arguments[name]
        inside = [evidence.is_echo for place, evidence in found.items() if place[0] == name]
        if isinstance(given, list):
            return not given or any(inside) or not all(map(references.of, given))
        return all(inside)

    fn, given = step.arguments["fn"], step.arguments
    operands = [name for name in compute.OPERANDS if given.get(name) is not None]
    if fn == "difference" or given.get("how") == "anti":
        operands = ["input"]
    echoes = (any if fn in ("union", "join") else all)(map(is_echo, operands))
    columns = frozenset(name for source in sources.values() for name in source.echoed_columns)
    echoes = echoes or (given.get("field") in columns and fn not in ("count", "filter"))
    return replace(outcome, is_echo=echoes, echoed_columns=columns)


def failure(plan: Plan, run: Run) -> SubstrateError | None:
    """The first error, if there is one."""
    return next((error for step_id in plan.steps if (error := run[step_id].error)), None)


def gets_nowhere(plan: Plan, run: Run) -> bool:
    """Whether no branch reached its end."""
    return all(run[step_id].error for step_id in plan.final)
