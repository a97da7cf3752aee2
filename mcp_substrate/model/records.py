"""What the store holds, as frozen values."""

from dataclasses import dataclass
from typing import Generic, Literal, TypeAlias, TypeVar

from mcp_substrate.model.intervals import Interval, Segment, Standing
from mcp_substrate.model.times import NO_END, Instant

T = TypeVar("T")

Reason: TypeAlias = Literal[
    "created", "changed", "corrected", "renamed", "ended", "wrong", "merged"
]
ClosedReason: TypeAlias = Reason | Literal["retracted"]
Status: TypeAlias = Standing | Literal["wrong", "merged"]

SYNTHESISED = "A language model wrote this from other memories. Nobody has checked it."
"""The note on a version that `consolidate` made. Stored ones are recognised by it."""
UNDONE = "The step before this one was undone."
"""The note on a version that takes back the version before it or, if its reason is `renamed`, the
confirmation before it. A review counts neither of the two."""


@dataclass(frozen=True, slots=True)
class Domain:
    id: int
    name: str
    description: str
    t_created: Instant


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    domain: Domain
    user: str
    purpose: str
    started_at: Instant
    ended_at: Instant | None = None
    summary: str = ""


@dataclass(frozen=True, slots=True)
class Content:
    """What a version says about the world."""

    type: str
    sub_labels: tuple[str, ...] = ()
    description: str = ""
    confidence: float | None = None
    sources: tuple[str, ...] | None = None
    t_valid: Instant | None = None
    at: Instant | None = None

    @property
    def labels(self) -> list[str]:
        return [self.type, *self.sub_labels]


@dataclass(frozen=True, slots=True)
class Version:
    """One link of an entity's chain."""

    entity_id: int
    number: int
    name: str
    aliases: tuple[str, ...]
    content: Content
    reason: Reason
    t_created: Instant
    note: str | None = None
    absorbs_through: int | None = None
    merged_into: int | None = None
    absorbed: tuple[int, ...] = ()
    """The ids of all entities merged into this one so far."""

    @property
    def is_synthesis(self) -> bool:
        return self.note == SYNTHESISED

    @property
    def is_undo(self) -> bool:
        return self.note == UNDONE

    @property
    def source_id(self) -> int:
        """The node that this version's state rows start at, named as in `Connection`."""
        return self.entity_id


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity as one snapshot sees it."""

    id: int
    domain: str
    domain_id: int
    head: Version
    """The highest version, which gives the name."""
    aliases: tuple[str, ...]
    """The head's aliases, less those that another entity has since taken as its name."""
    status: Status
    state: Segment[Version]
    """The state in force, else the nearest; the head if no state is believed."""

    @property
    def name(self) -> str:
        return self.head.name

    @property
    def content(self) -> Content:
        return self.state.value.content

    @property
    def believed(self) -> bool:
        """Whether it is held to exist at some time. If not, reads hide its connections."""
        return self.status not in ("wrong", "merged")

    @property
    def family(self) -> tuple[int, ...]:
        """Its id, and the ids under which its connections may have been recorded earlier."""
        return (self.id, *self.head.absorbed)


@dataclass(frozen=True, slots=True)
class Connection:
    """What one row of a connection says."""

    id: int
    source_id: int
    type: str
    target_id: int
    t_created: Instant
    label: str | None = None
    note: str | None = None
    confidence: float | None = None
    sources: tuple[str, ...] | None = None
    properties: str | None = None
    """Canonical JSON."""
    at: Instant | None = None

    @property
    def ends(self) -> tuple[int, int]:
        return self.source_id, self.target_id


@dataclass(frozen=True, slots=True)
class Row(Generic[T]):
    """A stored edge with two clocks, as it stood at the snapshot's `known_at`."""

    handle: str
    """Finds the edge again within the same transaction."""
    segment: Segment[T]
    tx_from: Instant
    tx_to: Instant = NO_END
    closed_reason: ClosedReason | None = None
    closed_note: str | None = None

    @property
    def value(self) -> T:
        return self.segment.value

    @property
    def interval(self) -> Interval:
        return self.segment.interval

    @property
    def believed(self) -> bool:
        return self.tx_to == NO_END
