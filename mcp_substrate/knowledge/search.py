"""Searching entities."""

from typing import Annotated, Literal

from pydantic import Field

from mcp_substrate.knowledge.fields import AnyDomain
from mcp_substrate.knowledge.views import Slice, connection_view, entity_view
from mcp_substrate.registry import Stream, Toolset, listing, operation
from mcp_substrate.registry.fields import Name, Text, doc
from mcp_substrate.search.finder import Finder
from mcp_substrate.store import connections, domains
from mcp_substrate.store.snapshot import Snapshot


@operation(Toolset.KNOWLEDGE)
def search_knowledge(
    snapshot: Snapshot,
    query: Text,
    domain: AnyDomain = None,
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
    mode: Annotated[
        Literal["hybrid", "keyword", "name", "lucene"],
        doc(
            "`keyword`: plain words only. `name`: resolve a half-known name. `lucene`: raw syntax."
        ),
    ] = "hybrid",
    types: Annotated[list[Name] | None, doc("Only these entity types or sub-labels.")] = None,
    include_ended: Annotated[bool, doc("Also ended and upcoming entities.")] = False,
) -> Stream[Slice]:
    """Find entities by the words of their names and descriptions, best first.

    Any text is safe; endings and accents do not matter. `wor*`, `wurd~`, `name:X` and `*` also
    work. `connections` are those among the hits. Search before you create.
    """
    place = None if domain is None else domains.find(snapshot, domain)
    if domain is not None and place is None:
        notice = domains.absence(snapshot, domain)
        return listing(Slice(entities=[], connections=[], notice=notice), "entities", "connections")
    finder = Finder(snapshot, place, limit, types, include_ended)
    if mode == "name":
        hits = finder.by_name(query)
    elif mode == "lucene":
        hits = finder.by_lucene(query)
    else:
        hits = finder.by_keywords(query, syntax=mode == "hybrid")
    ids = [hit.entity.id for hit in hits]
    rows = connections.touching(snapshot, ids, within=ids) if ids else []
    reply = Slice(
        entities=[entity_view(snapshot, hit.entity, score=hit.score) for hit in hits],
        connections=[connection_view(snapshot, row.segment) for row in rows],
    )
    return listing(reply, "entities", "connections")
