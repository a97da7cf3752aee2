"""Storing a memory in one call."""

from collections.abc import Mapping
from typing import Annotated, TypedDict

from mcp_substrate.knowledge.fields import OptionalSessionId
from mcp_substrate.knowledge.views import tell
from mcp_substrate.memory import fields, guessing, likeness
from mcp_substrate.memory.fields import Brief, Former, MemoryDomain, Namespace
from mcp_substrate.memory.guessing import Guess
from mcp_substrate.memory.writing import Link, Outcome, Writer
from mcp_substrate.model import names, ontology
from mcp_substrate.model.errors import NotFound
from mcp_substrate.model.records import Content, Domain, Entity
from mcp_substrate.model.times import Instant
from mcp_substrate.registry import Reply, Toolset, operation
from mcp_substrate.registry.fields import EntityType, Name, OptionalName, Text, Time, doc
from mcp_substrate.search import mentions
from mcp_substrate.store import domains, entities, sessions
from mcp_substrate.store.commit import Commit

_INFERRED = "A language model inferred the subject."
_TOPIC = Content("Actor")


class Inferred(TypedDict):
    subject: str | None
    links: dict[str, list[str]]


class RememberReply(Reply):
    name: str
    domain: str
    version: int
    stored: bool
    """False if the text was there already. Links may still have been added."""
    superseded: list[Former]
    similar: list[Brief]
    linked: dict[str, list[str]]
    """The names that this call linked, by label."""
    inferred: Inferred | None


@operation(Toolset.MEMORY, idempotent=True, prepare=guessing.guess)
def remember(
    commit: Commit,
    content: Annotated[Text, doc("One fact or event, clear without the conversation.")],
    subject: Annotated[
        OptionalName,
        doc('The one thing whose value this gives, from `at` on: "Ada\'s employer".'),
    ] = None,
    about: Annotated[list[Name] | None, doc("The people and things that it concerns.")] = None,
    caused_by: Annotated[list[Name] | None, doc("The memories that made this happen.")] = None,
    contradicts: Annotated[list[Name] | None, doc("The memories that this overturns.")] = None,
    follows: list[Name] | None = None,
    derived_from: list[Name] | None = None,
    at: Annotated[Time | None, doc("When it happened or became true, if not now.")] = None,
    type: EntityType | None = None,
    domain: MemoryDomain = None,
    namespace: Namespace = None,
    session_id: Annotated[
        OptionalSessionId, doc("Keeps the turns of a conversation together.")
    ] = None,
    *,
    prepared: Guess,
) -> RememberReply:
    """Store a memory. It needs no set-up, and nothing is ever overwritten.

    You are the best extractor there is, so always pass what you know: `subject` for anything that
    can change, the same each time; `about`; and `caused_by`, which lets `why` answer later. Links
    take the `name` that remember or recall returned, so store a cause first. If a memory in
    `similar` is now out of date, call again with it in `contradicts`. A memory is an entity: if
    one was never true, use evolve_knowledge with reason `corrected`.
    """
    writer = Writer(commit, _domain(commit, fields.domain_name(domain, namespace), session_id))
    given = {
        "caused_by": caused_by or [],
        "contradicts": contradicts or [],
        "follows": follows or [],
        "derived_from": derived_from or [],
    }
    topic = subject or prepared.subject
    wanted = [*(about or ()), *(name for some in given.values() for name in some)]
    found = writer.find([*wanted, topic] if topic else wanted)
    links = [
        Link(label, _believed(writer.only(name, found[name])))
        for label, some in given.items()
        for name in some
    ]
    named = entities.load(
        commit, (m.entity_id for m in mentions.find(commit, writer.domain, content))
    )

    if topic and not subject and not _may_infer(topic, found[topic], about or [], prepared):
        topic = None
    outcome = _store(writer, topic, found, content, type, at, None if subject else _INFERRED)
    memory = outcome.entity
    links += _topics(writer, memory, about or [], found)
    links += [Link(ontology.ABOUT, e, "mentioned") for e in named.values() if e.believed]
    for label, ids in prepared.links.items():
        guessed = entities.load(commit, ids).values()
        links += [Link(label, entity, "inferred") for entity in guessed if entity.believed]
    added = writer.link(memory, links, at)

    overturned = [link.other for link in added if link.label == "contradicts"]
    alike = likeness.similar(commit, writer.domain, content, memory.id)
    inferred = Inferred(
        subject=memory.name if topic and not subject else None,
        links=_by_label([link for link in added if link.mark == "inferred"]),
    )
    reply = RememberReply(
        name=memory.name,
        domain=writer.domain.name,
        version=outcome.version,
        stored=outcome.is_written,
        superseded=[*outcome.superseded, *(fields.former(e, e.state) for e in overturned)],
        similar=[fields.brief(entity) for entity in alike if entity not in overturned],
        linked=_by_label(added),
        inferred=inferred if any(inferred.values()) else None,
    )
    tell(reply, prepared.notice)
    if not outcome.is_written and not overturned:
        tell(reply, _overtaken(writer, memory, alike))
    return reply


def _overtaken(writer: Writer, memory: Entity, alike: list[Entity]) -> str | None:
    """A repeat stores nothing, so it cannot by itself undo what was said in between."""
    later = [e for e in alike if fields.recency(e) > fields.recency(memory)]
    writer.links.read(entity.id for entity in later)
    for entity in later:
        if not writer.links.against(entity.id):
            return (
                f"This was remembered before, and {entity.name!r} is later. If that is out of "
                "date, call again with it in `contradicts`."
            )
    return None


def _domain(commit: Commit, name: str | None, session_id: str | None) -> Domain:
    session = sessions.join(commit, session_id) if session_id else None
    if session and not name:
        return session.domain
    name = name or fields.DEFAULT_DOMAIN
    return domains.find(commit, name) or domains.create(commit, name, "Memories.")


def _believed(entity: Entity) -> Entity:
    if not entity.believed:
        raise NotFound(
            f"{entity.name!r} was retracted as wrong, so a link to it would be hidden. Leave it "
            "out, or revive it first by remembering it as a `subject`."
        )
    return entity


def _may_infer(topic: str, found: list[Entity], about: list[str], guess: Guess) -> bool:
    """A model may replace only a memory that it read, and not one that the caller calls a topic."""
    is_topic = names.key(topic) in map(names.key, about)
    return not is_topic and len(found) < 2 and all(entity.id in guess.shown for entity in found)


def _store(
    writer: Writer,
    subject: str | None,
    found: Mapping[str, list[Entity]],
    text: str,
    kind: str | None,
    at: Instant | None,
    note: str | None,
) -> Outcome:
    if not subject:
        return writer.note(text, kind, at)
    if not found[subject]:
        return writer.begin(subject, text, kind, at, note)
    return writer.update(writer.only(subject, found[subject]), text, kind, at, note)


def _topics(
    writer: Writer, memory: Entity, about: list[str], found: Mapping[str, list[Entity]]
) -> list[Link]:
    """Links to the entities of these names, which are created if need be."""
    created = {names.key(memory.name): memory}
    links = []
    for name in about:
        if found[name]:
            topic = writer.only(name, found[name])
            topic = memory if topic.id == memory.id else _believed(topic)
        else:
            key = names.key(name)
            topic = created[key] = created.get(key) or writer.create(name, _TOPIC)
        links.append(Link(ontology.ABOUT, topic))
    return links


def _by_label(links: list[Link]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for link in links:
        grouped.setdefault(link.label, []).append(link.other.name)
    return grouped
