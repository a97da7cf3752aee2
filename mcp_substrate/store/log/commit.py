"""One write: what it may read, what it has staged, and its entry in the log of commits."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from mcp_substrate.model import intervals, rights, times
from mcp_substrate.model.errors import Forbidden
from mcp_substrate.model.intervals import Interval, Segment
from mcp_substrate.model.records import ClosedReason, Connection, Row, Session, Version
from mcp_substrate.model.times import Instant
from mcp_substrate.store.log import digests, hash_chain, property_names
from mcp_substrate.store.log.noted_head import ChainHead
from mcp_substrate.store.log.snapshot import Pin, Snapshot
from mcp_substrate.store.log.staged import ClosedRows, Closing, Staged
from mcp_substrate.store.neo4j.database import Database

if TYPE_CHECKING:
    from mcp_substrate.store.neo4j.bolt import Transaction

T = TypeVar("T", Version, Connection)
R = TypeVar("R")


class NeedsRead(BaseException):
    """Aborts a write attempt. The store runs `work` without the lock, then retries the write."""

    def __init__(self, key: Hashable, work: Callable[[Snapshot], object]) -> None:
        self.key = key
        self.work = work


class Commit(Snapshot):
    """A write transaction, which holds the store's write lock.

    Reads see the store as the commit before left it. Changes are staged and sent together, in
    one statement, so a batch costs the same round trips as one item.
    """

    is_latest = True

    def __init__(
        self,
        database: Database,
        transaction: "Transaction",
        previous: Pin,
        max_chars: int | None,
        read_ahead: Mapping[Hashable, Any],
    ) -> None:
        self._read_ahead = read_ahead
        is_tied = previous.now == previous.dates.date(previous.at)
        self.now: Instant = previous.dates.unused(previous.now + is_tied)
        """The present, in valid time. It is also the date that is shown for the commit."""
        self.at: Instant = max(self.now, previous.at + 1)
        """Its place in transaction time. After a clock that was ahead, that is later than `now`."""
        super().__init__(database, transaction, previous, self.now, max_chars)
        self.moment = times.to_datetime(self.at)
        self.epoch = previous.epoch
        """The store's epoch once this has committed."""
        self.caller = rights.caller()
        self.session_id: str | None = None
        self.expected_session: Session | None = None
        """The session that the caller named, read with the lock to save a round trip."""
        self.connects = False
        """Whether it appends or closes rows of connections."""
        self.extra: dict[str, object] = {}
        """More properties for its entry in the log. Never user content."""
        self.rewritten: digests.Contents = {}
        """What an erasure has put in the place of earlier commits' contents."""
        self.versions: list[tuple[int, int]] = []
        """The entity id and number of each version that it appends."""
        self.last_id = previous.last_id
        """The highest id given out so far."""
        self.staged = Staged()
        self._closing: dict[int, dict[str, Closing]] = {}
        self.domains: set[int] = set()
        """The ids of the domains that it touches."""
        self._entities: set[int] = set()

    @property
    def is_empty(self) -> bool:
        """Whether nothing is staged. An empty commit is rolled back."""
        return not self.staged.by_statement()

    def unlocked(self, key: Hashable, work: Callable[[Snapshot], R]) -> R:
        if key not in self._read_ahead:
            raise NeedsRead(key, work)
        found: R = self._read_ahead[key]
        return found

    def date(self, instant: Instant) -> Instant:
        return self.now if instant == self.at else super().date(instant)

    def new_id(self) -> int:
        """An id for a domain, entity or connection, higher than all before it."""
        self.last_id += 1
        return self.last_id

    def new_ids(self, count: int) -> range:
        self.last_id += count
        return range(self.last_id - count + 1, self.last_id + 1)

    def touch(self, domain_id: int, entity_id: int | None = None) -> None:
        """Record what this commit affects, which the caller must have the right to write."""
        if domain_id not in self.domains:
            self.check_write(domain_id)
        self.domains.add(domain_id)
        if entity_id is not None:
            self._entities.add(entity_id)

    def check_write(self, domain_id: int) -> None:
        caller = rights.caller()
        if caller.writes is None:
            return None
        named = self.transaction.domain_ids(caller.reads or caller.writes)
        named = named | {domain.name: domain.id for domain in self.known_domains.values()}
        if name := next((name for name in named if named[name] == domain_id), None):
            return caller.check_write(name)
        raise Forbidden("This would change a domain that you may not write.")

    def check_staged(self) -> None:
        """Refuse records that were staged without `touch`, and so were never checked."""
        if not (self.domains or self.caller.has_all_rights):
            raise Forbidden("This would change the store outside your domains.")

    def supersede(
        self,
        rows: Sequence[Row[T]],
        timeline: Iterable[Segment[T]],
        reason: ClosedReason,
        note: str | None,
    ) -> list[Segment[T]]:
        """Close the open rows that are not in `timeline`, and give the segments to append."""
        wanted = intervals.in_order(timeline)
        held = {row.segment: row for row in rows if row.believed}
        for segment in held.keys() - set(wanted):
            source_id = segment.value.source_id
            if source_id not in self._closing:
                causes = self._closing[source_id] = {}
                self.staged.closed_rows.append(
                    ClosedRows(source_id=source_id, tx_to=self.moment, causes=causes)
                )
            self._closing[source_id][held[segment].handle] = _closing(held[segment], reason, note)
        return [segment for segment in wanted if segment not in held]

    def send(self, tool: str, request_id: str) -> ChainHead:
        """Run what is staged, and record the commit."""
        property_names.add_copies(self.transaction, self.staged)
        unsent = self.staged.by_statement()
        if self.staged.connection_columns:
            # An import's rows are many, so they are hashed while Neo4j writes them.
            with ThreadPoolExecutor(1) as pool:
                sealing = pool.submit(self.seal, tool, request_id)
                self.transaction.run_together(unsent, at=self.moment)
            record, unsent = sealing.result(), {}
        else:
            record = self.seal(tool, request_id)
        self.transaction.run_together(unsent | {"store/clock/record": [record]}, at=self.moment)
        return ChainHead(record["seq"], record["hash"])

    def seal(self, tool: str, request_id: str) -> dict[str, Any]:
        """The properties of its `_Commit` node, with the hash of all that is staged."""
        record = self.extra | {
            "seq": self.pin.seq + 1,
            "at": self.moment,
            # Once one commit has `wall`, all later ones do, so readers need check only the last.
            "wall": times.to_datetime(self.now)
            if self.at != self.now or self.pin.dates.moved
            else None,
            "request_id": request_id,
            "tool": tool,
            "caller": self.caller.name,
            "session_id": self.session_id,
            "domains": sorted(self.domains),
            "entities": sorted(self._entities),
            "connects": self.connects or None,
            "first_id": self.pin.last_id + 1 if self.last_id > self.pin.last_id else None,
            "last_id": self.last_id,
        }
        contents = digests.of_staged(self.staged, self.at)
        for key, content in self.rewritten.items():
            contents[key] = digests.joined(contents.get(key, b""), content)
        return record | hash_chain.seal(record, contents, self.pin.hash)


def _closing(row: Row[T], reason: ClosedReason, note: str | None) -> Closing:
    value, start = row.value, row.interval.start
    which = {"tx_from": row.tx_from, "valid_from": None if start == times.NO_START else start}
    if isinstance(value, Version):
        which["entity_id"], kind = value.entity_id, "state"
    else:
        which["id"], kind = value.id, "connection"
    return Closing(reason=reason, note=note, kind=kind, row=which)


def valid_time(interval: Interval) -> dict[str, object]:
    """The properties of a row that holds over the interval."""
    return {
        "valid_from": times.to_datetime(interval.start),
        "valid_to": times.to_datetime(interval.end),
    }
