"""A domain's states as rows to search: their clocks, their terms and what they are about.

A row keeps its number for as long as its `Shelf` lives, so postings and vectors only ever grow.
"""

import threading
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mcp_substrate.model.records import Domain
from mcp_substrate.model.times import Instant
from mcp_substrate.store.columns import tables
from mcp_substrate.store.columns.embeddings import Embeddings
from mcp_substrate.store.columns.replica import Feed, Replica, view_of
from mcp_substrate.store.columns.tables import Column, Layout, Table
from mcp_substrate.store.snapshot import Snapshot

Mask: TypeAlias = NDArray[np.bool_]

_BYTES_PER_TERM = 200


class Shelf:
    """What is derived from the rows of one table, whatever the commit."""

    def __init__(self) -> None:
        self.embeddings = Embeddings()
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lock = threading.Lock()
        self._n_rows = self._n_postings = 0

    @property
    def nbytes(self) -> int:
        postings = 4 * self._n_postings + _BYTES_PER_TERM * len(self._postings)
        return postings + self.embeddings.nbytes

    def extend(self, codes: Column, decoded: list[str]) -> None:
        with self._lock:
            for row, code in enumerate(codes[self._n_rows :].tolist(), self._n_rows):
                found = decoded[code].split()
                self._n_postings += len(found)
                for term in found:
                    self._postings[term].append(row)
            self._n_rows = len(codes)

    def occurrences(self, term: str) -> Column:
        """The row of each, ascending."""
        with self._lock:
            return np.array(self._postings.get(term, ()), np.int32)


_shelves: WeakKeyDictionary[Table, Shelf] = WeakKeyDictionary()


class Texts:
    """The rows as one commit knew them. Masks and scores have one element for each row."""

    def __init__(self, replica: Replica["Texts"], known_at: Instant) -> None:
        table = replica.tables["states"]
        self.domain = replica.domain
        self.size = table.size
        self.rows = table.columns()
        self.shelf = _shelves.setdefault(table, Shelf())
        self._terms = replica.codes["terms"].decoded
        self.shelf.extend(self.rows["terms"], self._terms)
        self.known: Mask = self.rows["tx_from"] <= known_at
        self.believed = tables.believed(self.rows, known_at)
        self._no_session = replica.codes["session"].get("", -1)
        topics = replica.tables["topics"].columns()
        held = tables.believed(topics, known_at)
        self._topics = {name: topics[name][held] for name in _TOPICS.plain}

    @property
    def nbytes(self) -> int:
        # A replica holds two views, which share the shelf.
        return self.shelf.nbytes // 2 + 48 * self.size

    def in_force(self, valid_at: Instant) -> Mask:
        return self.believed & tables.valid(self.rows, valid_at)

    def of(self, ids: Collection[int] | Column) -> Mask:
        """The rows of these entities."""
        return np.isin(self.rows["node"], ids if isinstance(ids, np.ndarray) else list(ids))

    def holding(self, term: str, among: Mask) -> tuple[Column, Column]:
        """The rows with this term, and how often each has it."""
        rows = self.shelf.occurrences(term)
        rows = rows[: np.searchsorted(rows, self.size)]
        rows = rows[among[rows]]
        firsts = np.flatnonzero(np.diff(rows, prepend=-1))
        return rows[firsts], np.diff(firsts, append=len(rows))

    def saying(self, phrase: Sequence[str], among: Mask) -> Mask:
        """The rows that have these terms one after another."""
        found = np.zeros(self.size, np.bool_)
        rows = min((self.holding(term, among)[0] for term in phrase), key=len)
        if len(phrase) > 1:
            wanted, codes = f" {' '.join(phrase)} ", self.rows["terms"][rows].tolist()
            rows = rows[np.array([wanted in f" {self._terms[code]} " for code in codes], np.bool_)]
        found[rows] = True
        return found

    def about(self, ids: Collection[int], valid_at: Instant, *, stated: bool = False) -> Mask:
        """The rows linked to these entities; with `stated`, not for merely naming them."""
        topics = self._topics
        chosen = np.isin(topics["target"], list(ids)) & tables.valid(topics, valid_at)
        return self.of(topics["source"][chosen & topics["stated"] if stated else chosen])

    @cached_property
    def has_topic(self) -> Mask:
        """The rows whose writer said what they are about."""
        return self.of(self._topics["source"][self._topics["stated"]])

    @cached_property
    def says_something(self) -> Mask:
        """All but the entities that are only a name for others to be about."""
        return ~(self.rows["blank"] & self.of(self._topics["target"]))

    @cached_property
    def in_sessions(self) -> Column:
        """The rows written in sessions that callers began: session by session, as written."""
        rows = np.flatnonzero(self.rows["session"] != self._no_session)
        return rows[np.lexsort([self.rows[key][rows] for key in ("node", "written", "session")])]


_CLOCK = {"start": "i8", "end": "i8"}
_STATES = Layout(
    "columns/texts",
    {"node": "i8", "version": "i4", "written": "i8", "at": "i8", "blank": "?", "asks": "?"}
    | _CLOCK,
    coded={"session": "session", "terms": "terms"},
    key=("node", "start"),
)
_TOPICS = Layout(
    "columns/topics",
    {"id": "i8", "source": "i8", "target": "i8", "stated": "?"} | _CLOCK,
    coded={},
    key=("id", "start"),
)
_FEED = Feed("texts", {"states": _STATES, "topics": _TOPICS}, Texts)


def texts_of(snapshot: Snapshot, domain: Domain) -> Texts:
    return view_of(snapshot, domain, _FEED)
