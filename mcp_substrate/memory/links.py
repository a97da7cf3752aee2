"""What causes and what contradicts a memory."""

from collections import defaultdict
from collections.abc import Iterable

from mcp_substrate.knowledge import doubts
from mcp_substrate.model.records import Connection, Entity, Row, Version
from mcp_substrate.store import connections, entities, memories
from mcp_substrate.store.snapshot import Snapshot


class Links:
    """Reads each entity's links once. Those from an entity held to be wrong do not count."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._read: set[int] = set()
        self._into: dict[tuple[str, int], list[Connection]] = defaultdict(list)
        self._states: dict[int, list[Row[Version]]] = {}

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

    def as_linked(self, entity: Entity, cause: Entity, effect: Entity) -> str | None:
        """What one end of a causal link said when it was made, if that is of another time.

        A link joins entities, so it outlasts the states that it was about.
        """
        if entity.head.number == 1:
            return None
        if entity.id not in self._states:
            self._states |= entities.states(self._snapshot, [entity.id])
        made = max(c.t_created for c in self._into["CAUSING", effect.id] if c.source_id == cause.id)
        rows = [row for row in self._states[entity.id] if row.value.t_created <= made]
        number = max((row.value.number for row in rows), default=0)
        # A state that was corrected has no open row, and its correction stands for it.
        texts = (
            r.value.content.description for r in rows if r.believed and r.value.number == number
        )
        text = next(texts, "")
        return text if text not in ("", entity.content.description) else None

    def against(self, entity_id: int) -> list[Entity]:
        """What contradicts the entity as it stands, the latest contradiction last."""
        return [e for e in self._sources("INVALIDATING", entity_id) if e.status != "upcoming"]

    def _sources(self, kind: str, entity_id: int) -> list[Entity]:
        self.read([entity_id])
        ids = (link.source_id for link in self._into[kind, entity_id])
        return list(entities.load(self._snapshot, ids).values())
