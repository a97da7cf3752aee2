"""How the world at one instant differs from the world at another, as one commit believes."""

from collections.abc import Collection

from mcp_substrate.knowledge.belief_log import Change, connection_change, entity_change
from mcp_substrate.knowledge.views import connection_view, entity_view
from mcp_substrate.model import history, intervals
from mcp_substrate.model.records import Domain
from mcp_substrate.store import changes, connections, entities
from mcp_substrate.store.snapshot import Snapshot


def between(
    then: Snapshot, now: Snapshot, domain: Domain, scope: Collection[int] | None
) -> list[Change]:
    """The entities that differ and then the connections, each by id. A connection is in scope if
    both its ends are."""
    ids, rows = changes.between(now, domain, then.valid_at, now.valid_at)
    ids = sorted(entity_id for entity_id in ids if scope is None or entity_id in scope)
    rows = [row for row in rows if scope is None or all(end in scope for end in row.value.ends)]

    found = []
    earlier = entities.load(then, ids)
    for entity in entities.load(now, ids).values():
        was, is_ = (e if e.status == "current" else None for e in (earlier[entity.id], entity))
        if (was and was.content) != (is_ and is_.content):
            before, after = was and entity_view(then, was), is_ and entity_view(now, is_)
            found.append(entity_change(_kind(was, is_), entity.name, before, after))

    for own in history.by_connection(connections.visible(now, rows)).values():
        timeline = history.believed(own)
        old, new = intervals.at(timeline, then.valid_at), intervals.at(timeline, now.valid_at)
        if (old and old.value) != (new and new.value):
            found.append(
                connection_change(
                    _kind(old, new),
                    old and connection_view(now, old, "current"),
                    new and connection_view(now, new),
                )
            )
    return found


def _kind(before: object, after: object) -> str:
    return "created" if before is None else "ended" if after is None else "changed"
