"""One question, its ranking, and how the memories that it found bear on each other.

This imports numpy, so import it late.
"""

import re
from functools import cached_property

import numpy as np

from mcp_substrate.model import terms
from mcp_substrate.search import english, fit, rivals
from mcp_substrate.search.candidates import Candidate
from mcp_substrate.search.questions import ParsedQuestion
from mcp_substrate.search.ranking import WEAK, Scores
from mcp_substrate.search.rivals import Space
from mcp_substrate.tools.memory.finding import Search

_POOL = 64
_NEAREST = 8
_LEAST_CLOSENESS = 0.2
_SIBLINGS_OVERLAP, _CLEARLY_NEARER = 0.35, 0.12
_BY_WORDS = 0.5
_FOR_CHANGE = 0.15
"""What a word of change, such as "now" or "moved", adds to a later memory's closeness."""


class Inquiry:
    def __init__(self, search: Search, asked: ParsedQuestion, scores: Scores) -> None:
        self.search, self.asked, self.scores = search, asked, scores
        self._near: dict[int, list[tuple[Candidate, float]]] = {}
        self._spaces: dict[int, Space | None] = {}

    @cached_property
    def _pool(self) -> list[int]:
        """The standing rows among which rivals are looked for."""
        return [m.row for m in self.scores.best(_POOL, self.search.standing, per_entity=2)]

    def _space(self, memory: Candidate) -> Space | None:
        if not self.scores.parts["meaning"].any():
            return None
        if memory.row not in self._pool:
            self._pool.append(memory.row)
        # The pool only grows, so its length says which rows a space holds.
        if (size := len(self._pool)) not in self._spaces:
            search, gist = self.search, self.asked.gist
            found = search.meaning.vectors(search.texts, np.array(self._pool), gist)
            self._spaces = {size: Space(found[0], self._pool, found[1], gist) if found else None}
        return self._spaces[size]

    def by_meaning(self, best: Candidate) -> list[int]:
        """The standing rows, in an order that favours news of `best` in other words."""
        parts, written = self.scores.parts, self.search.texts.rows["written"]
        space = self._space(best)
        alike = space.to_row(best.row) if space else {}

        def score(row: int) -> float:
            own = self.scores.total[row] - (1 - WEAK) * parts["words"][row] * bool(space)
            return float(own + WEAK * alike.get(row, 0) * (written[row] > written[best.row]))

        return sorted(self._pool, key=score, reverse=True)

    def similarity(self, memory: Candidate) -> float | None:
        """To the question. None without a model."""
        space = self._space(memory)
        return space.to_question(memory.row) if space else None

    def beyond_shared_words(self, memory: Candidate) -> float | None:
        """How near the rest of the question is to the rest of the memory. None without a model.

        "How heavy" is near "weighs 5 kg", and "what breed" is not, though both name the same cat.
        """
        space = self._space(memory)
        shared = self._words(self.scores.terms_of(memory.row))
        return space.to_question(memory.row, shared) if space else None

    def near(self, memory: Candidate) -> list[tuple[Candidate, float]]:
        """The standing memories, earlier or later, that may be on the same matter, each with its
        closeness to both this one and the question. The closest come first."""
        if memory.row not in self._near:
            found = [
                (other, closeness + _FOR_CHANGE * english.tells_of_change(other.text))
                for other, closeness in self._close(memory)
                if other.entity.id != memory.entity.id
                and self.search.stands_as_told(other)
                and not english.is_aside(other.text)
                and not rivals.is_of_another_thing(
                    self.asked, memory, other, *self._asked_of(memory, other)
                )
                and not self._is_sibling(memory, other)
            ]
            self._near[memory.row] = sorted(found, key=lambda pair: -pair[1])
        return self._near[memory.row]

    def retells(self, memory: Candidate, other: Candidate) -> bool:
        """Whether `other` has the same words, those of the question too, and another value."""
        keeps = not self._asked_of(memory, other)[1]
        is_same_tense = english.is_past(memory.text) == english.is_past(other.text)
        return (
            keeps and is_same_tense and rivals.same_words(memory.text, other.text, self.asked.user)
        )

    def _asked_of(self, memory: Candidate, other: Candidate) -> tuple[set[str], set[str]]:
        """The question's terms that a memory has or is about, and those that `other` lacks."""
        shared = self.asked.matter & self.scores.terms_of(memory.row)
        return shared, shared - self.scores.terms_of(other.row)

    def _is_sibling(self, memory: Candidate, other: Candidate) -> bool:
        """Whether the two differ in just what is asked about, as "pet insurance: yearly" and "home
        insurance: yearly" do for a question about the dog. Then one is clearly nearer to it."""
        if english.tells_of_change(other.text) or not fit.is_open(self.asked):
            return False
        if english.overlap(memory.text, other.text) < _SIBLINGS_OVERLAP or self.retells(
            memory, other
        ):
            return False
        if rivals.keeps_value(self.asked, memory, other):
            return False
        near, far = (self.similarity(one) or 0 for one in (memory, other))
        return near - far >= _CLEARLY_NEARER

    def _close(self, memory: Candidate) -> list[tuple[Candidate, float]]:
        if space := self._space(memory):
            names = self._words(self.asked.names & memory.terms)
            closeness = space.closeness(memory.row, " ".join([names, *self._users(memory)]).strip())
            rows = sorted(closeness.keys() - {memory.row}, key=lambda row: -closeness[row])
            rows = [row for row in rows if closeness[row] >= _LEAST_CLOSENESS]
            return [
                (other, closeness[other.row]) for other in self.search.load(self._few(memory, rows))
            ]
        rows = self._few(memory, [row for row in self._pool if row != memory.row])
        return [(other, self._by_words(memory, other)) for other in self.search.load(rows)]

    def _few(self, memory: Candidate, rows: list[int]) -> list[int]:
        """The first of those written later, and of those written earlier."""
        written = self.search.texts.rows["written"]
        later = [row for row in rows if written[row] > written[memory.row]]
        earlier = [row for row in rows if written[row] <= written[memory.row]]
        return later[: 2 * _NEAREST] + earlier[: _NEAREST // 2]

    def _by_words(self, memory: Candidate, other: Candidate) -> float:
        """With no model to tell otherwise, any news of the same person may be on the matter."""
        shared = (self.asked.matter - self.asked.names) & other.terms
        overlap = english.overlap(memory.text, other.text)
        return (
            max(_BY_WORDS, overlap)
            if shared or english.tells_of_change(other.text)
            else overlap / 2
        )

    def _users(self, memory: Candidate) -> list[str]:
        return [
            name
            for name in ("user", *self.asked.user.names[-1:])
            if terms.fold(name) in memory.terms
        ]

    def _words(self, wanted: set[str]) -> str:
        """The question's words that have these terms."""
        words = re.findall(r"[\w'’]+", self.asked.gist)
        return " ".join(word for word in words if wanted & set(terms.index_terms(word)))
