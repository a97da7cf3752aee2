"""The belief in force, by way of versions and contradictions."""

from typing import Annotated, Literal, NamedTuple, NotRequired

from mcp_substrate.knowledge.views import Belief, belief, tell
from mcp_substrate.memory import fields, likeness
from mcp_substrate.memory.fields import Brief, Former, MemoryDomain, Namespace, Query, Question
from mcp_substrate.memory.links import Links
from mcp_substrate.model import names, times
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.model.history import believed
from mcp_substrate.model.records import Domain, Entity
from mcp_substrate.registry import Reply, Stream, Toolset, listing, operation
from mcp_substrate.registry.fields import OptionalName, doc
from mcp_substrate.store import connections, directory, domains, entities, memories
from mcp_substrate.store.directory import Reference
from mcp_substrate.store.snapshot import Snapshot

_CANDIDATES = 8
_EARLIER_STATES = 3
_OVERTAKEN = (
    "{name!r} is later and tells of a change, but nothing links the two. If it replaces the "
    "answer, remember it again with the answer's name in `contradicts`."
)


class Past(Former, Belief):
    """One state, as it was recorded and for as long as it was believed."""


class TruthReply(Reply):
    answer: str | None
    name: str | None
    at: str | None
    status: Literal["current", "unsure", "no_current_match"]
    superseded: list[Former]
    ambiguous: bool
    also_possible: list[Brief]
    history: NotRequired[list[Past]]


class _Trail(NamedTuple):
    passed: list[Entity]
    """What was contradicted or has ended, in the order followed."""
    standing: list[Entity]
    """The beliefs in force that it leads to, by the latest contradiction first."""


@operation(Toolset.MEMORY)
def whats_true(
    snapshot: Snapshot,
    query: Query = None,
    subject: Annotated[OptionalName, doc("As given to remember, in place of a query.")] = None,
    domain: MemoryDomain = None,
    namespace: Namespace = None,
    history: Annotated[bool, doc("Also list every earlier belief.")] = False,
) -> Stream[TruthReply]:
    """The one belief in force on a matter, after all updates and contradictions.

    `answer` is null unless `status` is `current`. Pass valid_at to ask what was true earlier.
    """
    if not query and not subject:
        raise InvalidArgument("Give a `query`, or the `subject` that it was remembered under.")
    name = fields.domain_name(domain, namespace) or fields.DEFAULT_DOMAIN
    reply = TruthReply(
        answer=None,
        name=None,
        at=None,
        status="no_current_match",
        superseded=[],
        ambiguous=False,
        also_possible=[],
    )
    links, trail = Links(snapshot), _Trail([], [])
    if not (place := domains.find(snapshot, name)):
        reply["notice"] = fields.nothing_in(snapshot, name)
    elif subject:
        reference = Reference(subject, place)
        if found := directory.candidates(snapshot, [reference])[reference]:
            trail = _follow(links, directory.only(snapshot, reference, found))
        if not found or not found[0].content.description:
            close = [] if found else directory.nearest(snapshot, [subject], place)[subject]
            hint = f"Nearest: {names.listed(close)}." if close else "Try a `query`."
            reply["notice"] = f"Nothing was remembered under the subject {subject!r}. {hint}"
    elif query:
        trail = _search(snapshot, place, query, links, reply)

    answer = trail.standing[:1]
    for entity in answer:
        reply["answer"], reply["name"] = entity.content.description, entity.name
        reply["at"], reply["status"] = times.iso_or_none(fields.when(entity.state)), "current"
    reply["also_possible"] = [fields.brief(other) for other in trail.standing[1:]]
    reply["ambiguous"] = len(trail.standing) > 1
    if not answer and trail.passed and all(links.against(e.id) for e in trail.passed):
        reply["status"], reply["ambiguous"] = "unsure", True
        tell(reply, "These memories contradict each other. Remember the one that holds again.")

    passed = {e.id: e for e in (*trail.passed, *_replaced(snapshot, links, answer, history))}
    rows = entities.states(snapshot, [*passed, *(entity.id for entity in answer)])
    for entity in answer:
        ended = [s for s in believed(rows[entity.id]) if s.interval.end <= snapshot.valid_at]
        said = [state for state in reversed(ended) if state.value.content.description]
        reply["superseded"] += [fields.former(entity, state) for state in said[:_EARLIER_STATES]]
    reply["superseded"] += [
        fields.former(e, e.state) for e in passed.values() if e.status in ("current", "ended")
    ]
    if not history:
        return listing(reply, "superseded")
    # Each version once, by its last row: carving leaves several.
    latest = {
        (e.id, r.value.number): (e, r) for e in (*passed.values(), *answer) for r in rows[e.id]
    }
    ordered = sorted(latest.values(), key=lambda p: (p[1].interval.start, p[1].value.t_created))
    reply["history"] = [
        Past(**fields.former(entity, row.segment), **belief(row))
        for entity, row in ordered
        if row.value.content.description
    ]
    return listing(reply, "history", "superseded")


def _follow(links: Links, start: Entity) -> _Trail:
    trail, seen, waiting = _Trail([], []), {start.id}, [start]
    while waiting:
        entity = waiting.pop()
        against = links.against(entity.id)
        if against or entity.status != "current":
            trail.passed.append(entity)
        elif entity.content.description:
            trail.standing.append(entity)
        waiting += [other for other in against if other.id not in seen]
        seen.update(other.id for other in against)
    return trail


def _search(
    snapshot: Snapshot, domain: Domain, query: Question, links: Links, reply: TruthReply
) -> _Trail:
    """Where the matches that fit best lead. A weaker match never stands in for them."""
    from mcp_substrate.memory.finding import Search

    search = Search(snapshot, domain)
    matches = search.ever(query, _CANDIDATES)
    tell(reply, search.meaning.notice)
    tied = fields.tied(matches)
    if matches and not tied:
        reply["status"] = "unsure"
    links.read(tied)
    trails = [_follow(links, entity) for entity in entities.load(snapshot, tied).values()]
    standing = list({e.id: e for trail in trails for e in trail.standing}.values())
    if standing:
        # Of two tellings of one fact that nobody linked, the later is the likelier.
        text = standing[0].content.description
        alike = [e for e in standing if likeness.alike(text, e.content.description)] or standing[:1]
        latest = max(alike, key=fields.recency)
        standing.sort(key=lambda entity: entity is not latest)
        tell(reply, fields.too_late(snapshot, query, latest))
        fitting = entities.load(snapshot, (m.entity_id for m in matches if m.confident)).values()
        if news := _updates(links, latest, [e for e in fitting if e not in standing]):
            standing += news
            tell(reply, _OVERTAKEN.format(name=news[0].name))
    leading = [trail for trail in trails if not standing or standing[0] in trail.standing]
    return _Trail([entity for trail in leading for entity in trail.passed], standing)


def _updates(links: Links, answer: Entity, others: list[Entity]) -> list[Entity]:
    """Later memories that tell of a change. Only a link or a subject could make them the answer."""
    from mcp_substrate.search import phrasing

    later = [
        entity
        for entity in others
        if entity.status == "current"
        and fields.recency(entity) > fields.recency(answer)
        and phrasing.tells_of_change(entity.content.description, answer.content.description)
    ]
    links.read(entity.id for entity in later)
    return [entity for entity in later if not links.against(entity.id)]


def _replaced(snapshot: Snapshot, links: Links, start: list[Entity], deep: bool) -> list[Entity]:
    """What these entities contradict and, if `deep`, what that contradicted in turn."""
    found, waiting = {entity.id: entity for entity in start}, list(start)
    while waiting:
        source = waiting.pop()
        rows = connections.visible(snapshot, memories.contradicted_by(snapshot, source.id))
        targets = entities.load(snapshot, (row.value.target_id for row in rows))
        links.read(targets)
        new = [e for e in targets.values() if e.id not in found and source in links.against(e.id)]
        found |= {entity.id: entity for entity in new}
        waiting += new if deep else []
    return list(found.values())[len(start) :]
