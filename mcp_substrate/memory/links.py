"""What causes and what contradicts a memory."""

from collections import defaultdict
from collections.abc import Iterable

from mcp_substrate.knowledge import doubts
from mcp_substrate.model.records import Connection, Entity
from mcp_substrate.store import connections, entities, memories
from mcp_substrate.store.snapshot import Snapshot


class Links:
    """Reads each entity's links once. Those from an entity held to be wrong do not count."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._read: set[int] = set()
        self._into: dict[tuple[str, int], list[Connection]] = defaultdict(list)

    def read(self, ids: Iterable[int]) -> None:
        """Asking about many entities is quicker after this."""
        if not (new := set(ids) - self._read):
            return
        self._read |= new
        rows = memories.causes_and_contradictions(self._snapshot, new)
        found = [row.value for row in connections.visible(self._snapshot, rows)]
        against = doubts.unanswered(self._snapshot, [c for c in found if c.type == "INVALIDATING"])
        for link in [*(c for c in found if c.type == "CAUSING"), *against]:
            self._into[link.type, link.target_id].append(link)

    def causes(self, entity_id: int) -> list[Entity]:
        return self._sources("CAUSING", entity_id)

    def against(self, entity_id: int) -> list[Entity]:
        """What contradicts the entity as it stands, the latest contradiction last."""
        return [e for e in self._sources("INVALIDATING", entity_id) if e.status != "upcoming"]

    def _sources(self, kind: str, entity_id: int) -> list[Entity]:
        self.read([entity_id])
        ids = (link.source_id for link in self._into[kind, entity_id])
        return list(entities.load(self._snapshot, ids).values())
