"""Findings that put a belief in doubt: undermined, contradicted and expired."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypedDict

from mcp_substrate.knowledge.findings import Finding, Reviewer
from mcp_substrate.model import ontology, times
from mcp_substrate.model.records import Connection, Entity, Version
from mcp_substrate.store import connections, doubts, entities
from mcp_substrate.store.snapshot import Snapshot

_MOST_CAUSES = 5
# A longer path shows its two ends, so that a long chain does not cost its length squared.
_LONGEST_PATH = 24
_RECHECK = "Check it. If it still holds, make this call; if not, evolve or retract it."


class Dependent(TypedDict):
    name: str
    domain: str
    path: list[str]
    """From this entity down to the one that it rests on."""
    via: list[str]
    """The type of the connection at each step."""


class _Trail(NamedTuple):
    """How an entity rests on a cause: directly on `below`, by a connection of `type`."""

    entity_id: int
    type: str = ""
    below: "_Trail | None" = None
    length: int = 0
    base: "_Trail | None" = None
    """The part of the trail that is nearest to the cause and still shown."""


def resting_on(snapshot: Snapshot, entity: Entity) -> list[Dependent]:
    """What a mistake about the entity would undermine, nearest first."""
    trails = [trail for [trail] in _trails(snapshot, [entity.id]).values()]
    known = entities.load(snapshot, (trail.entity_id for trail in trails))
    return [_dependent(snapshot, trail) for trail in trails if _is_live(known[trail.entity_id])]


def undermined(reviewer: Reviewer) -> list[Finding]:
    """Entities that rest on something found wrong since they were last written or confirmed."""
    snapshot = reviewer.snapshot
    mistakes = sorted(doubts.mistakes(snapshot), key=lambda version: -version.t_created)
    if not mistakes:
        return []
    entities.load(snapshot, (version.entity_id for version in mistakes))
    causes: dict[int, Version] = {}
    for version in mistakes:
        # What rested on a duplicate now rests on the entity that it was folded into.
        holder = entities.survivor(snapshot, version.entity_id).id
        causes.setdefault(holder, replace(version, entity_id=holder))
    trails = _trails(snapshot, list(causes))
    known = entities.load(snapshot, [*trails, *causes])
    ids = [i for i in trails if known[i].domain_id == reviewer.domain.id and _is_live(known[i])]
    checked = doubts.last_checked(snapshot, ids)

    findings = []
    for entity in (known[entity_id] for entity_id in ids):
        shown = [(causes[_cause(trail)], trail) for trail in trails[entity.id]]
        shown = [pair for pair in shown if pair[0].t_created > checked[entity.id].last]
        if not shown:
            continue
        evidence = [_evidence(snapshot, cause, trail) for cause, trail in shown]
        cause, trail = shown[0]
        path = _dependent(snapshot, trail)["path"]
        through = f" (through {' → '.join(path[1:-1])})" if len(path) > 2 else ""
        verdict = "retracted as wrong" if cause.reason == "wrong" else "corrected"
        because = f": {cause.note}" if cause.note else "."
        findings.append(
            Finding(
                kind="undermined",
                names=[entity.name],
                why=f"{entity.name!r} rests on {path[-1]!r}{through}, which was {verdict} on "
                f"{times.iso(cause.t_created)[:10]}{because}",
                evidence={
                    "path": path,
                    "last_checked": times.iso(checked[entity.id].last),
                    "causes": evidence,
                },
                call=reviewer.confirmation(entity),
                advice=_RECHECK,
            )
        )
    return findings


def unanswered(snapshot: Snapshot, contradictions: Sequence[Connection]) -> list[Connection]:
    """Those whose target has been neither evolved nor confirmed since."""
    targets = [value.target_id for value in contradictions]
    checked = doubts.last_checked(snapshot, targets) if targets else {}
    return [value for value in contradictions if value.t_created >= checked[value.target_id].last]


def contradicted(reviewer: Reviewer) -> list[Finding]:
    """Entities with evidence against them that nobody has answered by evolving or confirming."""
    snapshot = reviewer.snapshot
    rows = connections.visible(snapshot, doubts.contradictions(snapshot, reviewer.domain))
    against: dict[int, list[Connection]] = defaultdict(list)
    for value in unanswered(snapshot, [row.value for row in reversed(rows)]):
        against[value.target_id].append(value)

    findings = []
    for entity in filter(_is_live, entities.load(snapshot, against).values()):
        sources = entities.load(snapshot, (value.source_id for value in against[entity.id]))
        first = next(iter(sources.values()))
        why = f"{entity.name!r} is contradicted by {first.name!r}. {first.content.description}"
        evidence = [
            {
                "connection_id": value.id,
                "name": sources[value.source_id].name,
                "description": sources[value.source_id].content.description,
                "note": value.note,
                "at": times.iso(value.t_created),
            }
            for value in against[entity.id]
        ]
        findings.append(
            Finding(
                kind="contradicted",
                names=[entity.name, *(source.name for source in sources.values())],
                why=why.strip(),
                evidence={"description": entity.content.description, "against": evidence},
                call=reviewer.confirmation(entity),
                advice=_RECHECK,
            )
        )
    return findings


def expired(reviewer: Reviewer) -> list[Finding]:
    """Entities in force whose expiry has passed."""
    findings = []
    ids = doubts.expired(reviewer.snapshot, reviewer.domain)
    for entity in entities.load(reviewer.snapshot, ids).values():
        expiry = entity.content.t_valid
        assert expiry is not None
        call = reviewer.call(
            "retract_knowledge", name=entity.name, domain=entity.domain, reason="ended"
        )
        if expiry > entity.state.interval.start:
            call["arguments"]["at"] = times.iso(expiry)
        findings.append(
            Finding(
                kind="expired",
                names=[entity.name],
                why=f"{entity.name!r} expired on {times.iso(expiry)[:10]}.",
                evidence={"t_valid": times.iso(expiry), "description": entity.content.description},
                call=call,
                advice="If it has lapsed, make this call. If it was renewed, evolve it with a "
                "later t_valid.",
            )
        )
    return findings


def _is_live(entity: Entity) -> bool:
    return entity.status in ("current", "upcoming")


def _trails(snapshot: Snapshot, causes: Sequence[int]) -> dict[int, list[_Trail]]:
    """For all that rests on a cause, the shortest trail to each of its first few causes."""
    above = _supports(snapshot, causes)
    found: dict[int, list[_Trail]] = defaultdict(list)
    for cause in causes:
        snapshot.deadline.check()
        seen, queue = {cause}, deque([_Trail(cause)])
        while queue:
            below = queue.popleft()
            for entity_id, kind in above[below.entity_id]:
                if entity_id not in seen and len(found[entity_id]) < _MOST_CAUSES:
                    seen.add(entity_id)
                    base = below if below.length <= _LONGEST_PATH // 2 else below.base
                    found[entity_id].append(_Trail(entity_id, kind, below, below.length + 1, base))
                    queue.append(found[entity_id][-1])
    return found


def _supports(snapshot: Snapshot, causes: Iterable[int]) -> dict[int, list[tuple[int, str]]]:
    """For each entity that is reached, what rests directly on it and by which type."""
    above: dict[int, list[tuple[int, str]]] = {cause: [] for cause in causes}
    frontier = list(above)
    while frontier:
        found, frontier = doubts.supports(snapshot, frontier), []
        for value in found:
            upper, lower = value.ends
            if ontology.RESTING_END[value.type] == "target":
                upper, lower = lower, upper
            above[lower].append((upper, value.type))
            if upper not in above:
                above[upper] = []
                frontier.append(upper)
    return above


def _steps(trail: _Trail) -> Iterator[_Trail | None]:
    """The trail from the top down, with None for the middle of a long one."""
    step: _Trail | None = trail
    for count in range(_LONGEST_PATH + 2):
        if step is None:
            return
        if count == _LONGEST_PATH // 2 and trail.length > _LONGEST_PATH + 1:
            yield None
            step = trail.base
        assert step is not None
        yield step
        step = step.below


def _cause(trail: _Trail) -> int:
    return [step for step in _steps(trail) if step][-1].entity_id


def _dependent(snapshot: Snapshot, trail: _Trail) -> Dependent:
    steps = list(_steps(trail))
    known = entities.load(snapshot, (step.entity_id for step in steps if step))
    return Dependent(
        name=known[trail.entity_id].name,
        domain=known[trail.entity_id].domain,
        path=[known[step.entity_id].name if step else "…" for step in steps],
        via=[step.type if step else "…" for step in steps[:-1]],
    )


def _evidence(snapshot: Snapshot, cause: Version, trail: _Trail) -> dict[str, object]:
    entity, dependent = snapshot.known_entities[cause.entity_id], _dependent(snapshot, trail)
    return {
        "name": entity.name,
        "domain": entity.domain,
        "reason": cause.reason,
        "at": times.iso(cause.t_created),
        "note": cause.note,
        "description": cause.content.description,
        "path": dependent["path"],
        "via": dependent["via"],
    }
