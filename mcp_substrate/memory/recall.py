"""Finding memories."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, NotRequired

from pydantic import Field

from mcp_substrate.knowledge.views import tell
from mcp_substrate.memory import fields
from mcp_substrate.memory.fields import Brief, Dated, MemoryDomain, Namespace, Query, brief, dated
from mcp_substrate.memory.links import Links
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.model.records import Entity
from mcp_substrate.registry import Item, Reply, Stream, Toolset, operation
from mcp_substrate.registry.fields import Name, doc
from mcp_substrate.store import domains, entities
from mcp_substrate.store.snapshot import Snapshot

if TYPE_CHECKING:
    from mcp_substrate.search.ranking import Match

_CHARS_PER_TOKEN = 4
# Below this, a memory would lose its keys as well as its text.
_LEAST_ROOM = 400
_SPARE = 3


class Cause(Brief):
    explains: NotRequired[str]
    """The state that it was given as a cause of, if that is not the one shown."""


class Memory(Dated):
    score: float | None
    status: str
    caused_by: list[Cause]
    contradicted_by: list[Brief]
    explain: NotRequired[dict[str, float]]


class RecallReply(Reply):
    memories: list[Memory]
    confidence: float
    confident: bool
    ambiguous: bool


@operation(Toolset.MEMORY)
def recall(
    snapshot: Snapshot,
    query: Query = None,
    about: Annotated[list[Name] | None, doc("Only memories about any of these names.")] = None,
    domain: MemoryDomain = None,
    namespace: Namespace = None,
    limit: Annotated[int, Field(ge=1, le=1000)] = 10,
    max_tokens: Annotated[int, Field(ge=1)] = 4000,
    explain: Annotated[bool, doc("Show the parts of each score.")] = False,
) -> Stream[RecallReply]:
    """Find memories by meaning and words, best first. Ask a whole question, with names and dates.

    `about` alone lists all that is known of someone or something, newest first. If `confident` is
    false, say that you do not know. `ambiguous`: the first two fit equally well.
    """
    if not query and not about:
        raise InvalidArgument("Give a `query`, or `about` to list all that concerns a name.")
    name = fields.domain_name(domain, namespace) or fields.DEFAULT_DOMAIN
    reply = RecallReply(memories=[], confidence=0.0, confident=False, ambiguous=False)
    links = Links(snapshot)
    matches: dict[int, Match] = {}
    ids: list[int] = []
    if place := domains.find(snapshot, name):
        from mcp_substrate.memory.finding import Search

        search = Search(snapshot, place)
        if query:
            found = _demoted(links, search.present(query, limit + _SPARE, about or ()))
            _judge(reply, links, found)
            matches = {match.entity_id: match for match in found[:limit]}
            ids = list(matches)
            for best in entities.load(snapshot, ids[:1]).values():
                tell(reply, fields.too_late(snapshot, query, best))
        elif ids := search.newest(about or ()):
            reply["confidence"], reply["confident"] = 1.0, True
        tell(reply, search.meaning.notice)
    else:
        reply["notice"] = fields.nothing_in(snapshot, name)

    def items(start: int | None) -> Iterator[Item]:
        for first in range(start or 0, len(ids), limit + 1):
            some = entities.load(snapshot, ids[first : first + limit + 1])
            links.read(some)
            for i, entity in enumerate(some.values(), first):
                yield Item("memories", _view(entity, links, matches.get(entity.id), explain), i)

    room = max(_LEAST_ROOM, max_tokens * _CHARS_PER_TOKEN)
    return Stream(reply, items, lambda: {"total": len(ids)}, limit=limit, room=room)


def _demoted(links: Links, matches: Sequence["Match"]) -> list["Match"]:
    """A contradicted memory loses half its score, and what replaced it takes its place."""
    links.read(match.entity_id for match in matches)
    replaced = {e.id: m.score for m in reversed(matches) for e in links.against(m.entity_id)}
    found = []
    for match in matches:
        change = {}
        if links.against(match.entity_id):
            change["contradicted"] = -match.score / 2
        elif replaced.get(match.entity_id, 0) > match.score:
            change["replaces"] = replaced[match.entity_id] - match.score
        score = match.score + sum(change.values())
        found.append(match._replace(score=score, parts=match.parts | change))
    return sorted(found, key=lambda match: -match.score)


def _judge(reply: RecallReply, links: Links, matches: Sequence["Match"]) -> None:
    reply["confidence"] = round(max((match.confidence for match in matches), default=0.0), 3)
    reply["confident"] = any(match.confident for match in matches)
    if len(matches) > 1 and not links.against(matches[1].entity_id):
        first, second = matches[:2]
        reply["ambiguous"] = second.confident and second.alone >= fields.NEAR_TIE * first.alone


def _view(entity: Entity, links: Links, match: "Match | None", explain: bool) -> Memory:
    against = links.against(entity.id)
    view = Memory(
        name=entity.name,
        content=brief(entity)["content"],
        at=dated(entity)["at"],
        score=round(match.score, 3) if match else None,
        status="contradicted" if against else entity.status,
        caused_by=[_cause(cause, entity, links) for cause in links.causes(entity.id)],
        contradicted_by=[brief(other) for other in against],
    )
    if explain and match:
        view["explain"] = {part: round(share, 3) for part, share in match.parts.items()}
    return view


def _cause(cause: Entity, effect: Entity, links: Links) -> Cause:
    content = links.as_linked(cause, cause, effect) or brief(cause)["content"]
    view = Cause(name=cause.name, content=content)
    if explained := links.as_linked(effect, cause, effect):
        view["explains"] = explained
    return view
