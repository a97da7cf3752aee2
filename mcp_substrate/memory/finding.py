"""Which rows each memory tool searches. This imports numpy, so import it late."""

from collections.abc import Sequence

import numpy as np

from mcp_substrate.memory.fields import Question
from mcp_substrate.model.records import Domain
from mcp_substrate.search.meaning import Meaning
from mcp_substrate.search.ranking import Match, Ranker
from mcp_substrate.store import directory
from mcp_substrate.store.columns.texts import Mask, texts_of
from mcp_substrate.store.directory import Reference
from mcp_substrate.store.snapshot import Snapshot


class Search:
    """One call's search of one domain."""

    def __init__(self, snapshot: Snapshot, domain: Domain, patience_s: float | None = None) -> None:
        self._snapshot = snapshot
        self.meaning = Meaning(snapshot, patience_s)
        self.texts = texts_of(snapshot, domain)

    def present(self, question: Question, limit: int, about: Sequence[str] = ()) -> list[Match]:
        """Among the states in force, and the first states of what has been announced."""
        ranker = self._ranker(self._present())
        among = self._about(ranker, about) if about else None
        return ranker.rank(*question, limit, context=True, among=among)

    def ever(self, question: Question, limit: int) -> list[Match]:
        """Among all that has been said so far of the entities that are still believed in."""
        texts = self.texts
        begun = texts.known & (texts.rows["start"] <= self._snapshot.valid_at)
        ranker = self._ranker(begun & texts.of(texts.rows["node"][texts.believed]))
        return ranker.rank(*question, limit, context=False)

    def newest(self, about: Sequence[str]) -> list[int]:
        """The ids of all that is about any of these names, the latest first."""
        rows = self.texts.rows
        found = np.flatnonzero(self._about(self._ranker(self._present()), about))
        ids = rows["node"][found]
        return list(dict.fromkeys(ids[np.lexsort((-ids, -rows["at"][found]))].tolist()))

    def _ranker(self, rows: Mask) -> Ranker:
        return Ranker(self._snapshot, self.texts, rows & self.texts.says_something, self.meaning)

    def _present(self) -> Mask:
        texts, valid_at = self.texts, self._snapshot.valid_at
        rows, shown = texts.rows, texts.in_force(valid_at)
        announced = texts.believed & (rows["written"] <= valid_at) & (valid_at < rows["start"])
        if announced.any():
            begun = texts.believed & (rows["start"] <= valid_at)
            shown |= announced & ~texts.of(rows["node"][begun])
        return shown

    def _about(self, ranker: Ranker, about: Sequence[str]) -> Mask:
        """By link or by wording, since a text may be older than the entity that it names."""
        references = [Reference(name, self.texts.domain) for name in about]
        found = [
            e for some in directory.candidates(self._snapshot, references).values() for e in some
        ]
        ids = [entity.id for entity in found if entity.believed]
        rows = self.texts.of(ids) | self.texts.about(ids, self._snapshot.valid_at)
        for name in {*about, *(entity.name for entity in found)}:
            rows |= ranker.naming(name)
        return rows & ranker.shown
