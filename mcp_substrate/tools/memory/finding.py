"""Which rows each memory tool searches. This imports numpy, so import it late."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from mcp_substrate.model.intervals import Interval
from mcp_substrate.model.records import Domain
from mcp_substrate.search import candidates
from mcp_substrate.search.candidates import Candidate
from mcp_substrate.search.ranking import Match, Ranker
from mcp_substrate.search.semantic import Meaning
from mcp_substrate.search.turns import TurnSearch
from mcp_substrate.search.user import User, user_of
from mcp_substrate.store.columns.texts import Mask, texts_of
from mcp_substrate.store.log.snapshot import Snapshot
from mcp_substrate.store.records import name_index
from mcp_substrate.store.records.name_index import NameReference
from mcp_substrate.tools.memory.fields import Question
from mcp_substrate.tools.memory.links import Links


class Search:
    """One call's search of one domain."""

    def __init__(self, snapshot: Snapshot, domain: Domain, timeout_s: float | None = None) -> None:
        self.snapshot = snapshot
        self.meaning = Meaning(snapshot, timeout_s)
        self.texts = texts_of(snapshot, domain)
        self.dates = self.texts.dates(snapshot)
        self.links = Links(snapshot)
        self._loaded: dict[int, Candidate] = {}

    @cached_property
    def user(self) -> User:
        return user_of(self.texts, self.snapshot.valid_at)

    @cached_property
    def turns(self) -> TurnSearch:
        return TurnSearch(self.snapshot, self.texts.domain)

    @cached_property
    def begun(self) -> Mask:
        return self.texts.believed & (self.texts.rows["start"] <= self.snapshot.valid_at)

    @cached_property
    def past(self) -> Mask:
        return self.texts.believed & (self.texts.rows["end"] <= self.snapshot.valid_at)

    @cached_property
    def told(self) -> Mask:
        """The believed states that have begun, or have been announced."""
        announced = self.dates.told <= self.snapshot.valid_at
        return self.begun | (self.texts.believed & announced)

    @cached_property
    def standing(self) -> Mask:
        return self.told & ~self.past

    @cached_property
    def retracted(self) -> Mask:
        """The last states of the entities that are no longer believed in."""
        texts = self.texts
        closed = texts.known & ~texts.believed
        if not closed.any():
            return closed
        ids = texts.rows["node"]
        return closed & ~np.isin(ids, ids[texts.believed])

    def ranker(self, rows: Mask) -> Ranker:
        return Ranker(self.snapshot, self.texts, rows & self.texts.says_something, self.meaning)

    def load(self, rows: Iterable[int]) -> list[Candidate]:
        """The rows' states, with their links read."""
        wanted = list(rows)
        new = candidates.load(
            self.snapshot, self.texts, (r for r in wanted if r not in self._loaded)
        )
        self.links.read(found.entity.id for found in new)
        self._loaded |= {found.row: found for found in new}
        return [self._loaded[row] for row in wanted]

    def in_force(self, entity_id: int) -> Candidate | None:
        rows = np.flatnonzero(self.texts.of([entity_id]) & self.begun & ~self.past)
        return next(iter(self.load(rows.tolist())), None)

    def stands(self, memory: Candidate) -> bool:
        return bool(self.standing[memory.row]) and not self.links.against(memory.entity.id)

    def stands_as_told(self, memory: Candidate) -> bool:
        """Whether it stands, and is no synthesis by a language model."""
        return self.stands(memory) and not memory.state.value.is_synthesis

    def ever(self, question: Question, limit: int) -> list[Match]:
        """Among all that has been said so far of the entities that are still believed in."""
        texts = self.texts
        begun = texts.known & (texts.rows["start"] <= self.snapshot.valid_at)
        ranker = self.ranker(begun & texts.of(texts.rows["node"][texts.believed]))
        return ranker.rank(*question, limit, context=False)

    def during(self, window: Interval) -> Mask:
        """By the date that a memory was given, else by when it was told."""
        at = self.dates.at
        found: Mask = (window.start <= at) & (at < window.end)
        return found

    def newest(self, among: Mask, *, by_date: bool) -> list[int]:
        """A row for each version. Unless `by_date`, what lies ahead goes by when it was told."""
        rows, found = self.texts.rows, np.flatnonzero(among & self.texts.says_something)
        ids, at, written = rows["node"][found], self.dates.at[found], self.dates.told[found]
        order = np.lexsort((-ids, -written, -(at if by_date else np.minimum(at, written))))
        found, ids, versions = found[order], ids[order], rows["version"][found][order]
        is_new = np.ones(len(found), np.bool_)
        is_new[1:] = (ids[1:] != ids[:-1]) | (versions[1:] != versions[:-1])
        newest: list[int] = found[is_new].tolist()
        return newest

    def about(self, ranker: Ranker, about: Sequence[str]) -> Mask:
        """By link or by wording, since a text may be older than the entity that it names."""
        texts, rows = self.texts, np.zeros_like(ranker.shown)
        if any(map(self.user.is_called, about)):
            about = [*about, *self.user.names, "User", "the user", "me"]
            rows |= texts.holding_any(self.user.terms, ranker.shown)
        references = [NameReference(name, texts.domain) for name in about]
        found = [
            e for some in name_index.candidates(self.snapshot, references).values() for e in some
        ]
        for name in {*about, *(entity.name for entity in found)}:
            rows |= ranker.naming(name)
        ids = [entity.id for entity in found if entity.believed]
        linked = texts.about(ids, self.snapshot.valid_at, rows)
        return (rows | linked | texts.of(ids)) & ranker.shown
