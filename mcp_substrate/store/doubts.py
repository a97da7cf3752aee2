"""The evidence that a review starts from."""

from collections.abc import Iterable
from typing import NamedTuple

from mcp_substrate.model import ontology
from mcp_substrate.model.records import Connection, Domain, Row, Version
from mcp_substrate.model.times import Instant
from mcp_substrate.store import decode
from mcp_substrate.store.snapshot import Snapshot


class Checked(NamedTuple):
    """When an entity was last written, and last confirmed."""

    written: Instant
    confirmed: Instant | None

    @property
    def last(self) -> Instant:
        return self.written if self.confirmed is None else max(self.written, self.confirmed)


def mistakes(snapshot: Snapshot) -> list[Version]:
    """The latest correction, or retraction as wrong, of each connected entity in the store."""
    return [decode.version(raw) for raw in snapshot.value("review/mistakes")]


def supports(snapshot: Snapshot, ids: Iterable[int]) -> list[Connection]:
    """The connections in force by which something rests on one of these entities, by id."""
    resting = ontology.RESTING_END
    raw = snapshot.value(
        "review/dependents",
        ids=list(ids),
        source_rests=[kind for kind, end in resting.items() if end == "source"],
        target_rests=[kind for kind, end in resting.items() if end == "target"],
        ignored_label=ontology.ABOUT,
    )
    return sorted((decode.connection(row).value for row in raw), key=lambda value: value.id)


def contradictions(snapshot: Snapshot, domain: Domain) -> list[Row[Connection]]:
    raw = snapshot.value("review/contradictions", domain=domain.name)
    return sorted(map(decode.connection, raw), key=lambda row: row.value.id)


def pairs(snapshot: Snapshot, ids: Iterable[int]) -> list[tuple[int, int]]:
    """Each of these entities with the other end of each of its believed connections."""
    [row] = snapshot.run("review/pairs", ids=list(ids))
    return list(zip(row["ids"], row["others"], strict=True))


def expired(snapshot: Snapshot, domain: Domain) -> list[int]:
    return sorted(snapshot.value("review/expired", domain_id=domain.id))


def last_checked(snapshot: Snapshot, ids: Iterable[int]) -> dict[int, Checked]:
    raw = snapshot.value("review/last_checked", ids=list(set(ids)))
    return {entity_id: Checked(written, confirmed) for entity_id, written, confirmed in raw}
