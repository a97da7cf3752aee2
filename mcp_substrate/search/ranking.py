"""Ranks a domain's rows against a question. This imports numpy, so import it late.

A row's own score, from 0 to 1, is half words and half meaning. The graph adds the rest.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import NamedTuple

import numpy as np

from mcp_substrate.model import terms
from mcp_substrate.search import mentions, periods, phrasing
from mcp_substrate.search.meaning import Meaning
from mcp_substrate.search.mentions import Mention
from mcp_substrate.store.columns.tables import Column
from mcp_substrate.store.columns.texts import Mask, Texts
from mcp_substrate.store.snapshot import Snapshot

STRONG, WEAK = 0.5, 0.25
"""The only two weights."""

_SATURATION = 1.2
"""BM25's k1. Its b is 0: a short text is no likelier to be the answer."""
_ENOUGH, _PER_TENFOLD = 0.2, 0.05
"""The confidence needed among ten rows, and what each tenfold of rows adds to that."""
_NEARBY = 2
_MOST_TERMS = 64
_FEWEST_FOR_COMMON, _COMMON_SHARE = 10, 0.1
_CONTEXT = ("neighbour", "nearby_words", "session")


class Match(NamedTuple):
    entity_id: int
    score: float
    parts: dict[str, float]
    """They add up to the score."""
    confidence: float
    """From 0 to 1, and unlike the score not relative to the other rows."""
    confident: bool

    @property
    def alone(self) -> float:
        """The score without what its session adds."""
        return self.score - sum(self.parts.get(part, 0) for part in _CONTEXT)


class _Term(NamedTuple):
    rows: Column
    weight: float
    """The rarer, the higher."""
    gains: Column


@dataclass(frozen=True)
class Ranker:
    snapshot: Snapshot
    texts: Texts
    shown: Mask
    meaning: Meaning

    def rank(
        self, question: str, zone: tzinfo, limit: int, *, context: bool, among: Mask | None = None
    ) -> list[Match]:
        """The best row of each of the first `limit` entities. `context` lets sessions count."""
        if not self.shown.any() or not terms.words(question):
            return []
        named = mentions.find(self.snapshot, self.texts.domain, question)
        about = [self._about(mention) for mention in named]
        dated = self._dated(question, zone)
        # A row has the words of the names that it is about, whether or not its text repeats them.
        implied: dict[str, list[Mask]] = defaultdict(list)
        for mention, linked in zip(named, about, strict=True):
            for term in terms.query_terms(mention.text):
                implied[term].append(linked)
        is_bare = bool(about or dated) and phrasing.matter(question) <= implied.keys()
        wanted = terms.query_terms(question)[:_MOST_TERMS]
        by_term = {term: self._term(term, implied.get(term, ())) for term in wanted}
        asked = list(by_term.values())
        gained = self._sum((term.rows, term.gains) for term in asked)
        possible = sum(term.weight for term in asked)
        # Between "as good as the best row" and "has all the words", so that the best of poor
        # keyword matches does not outvote meaning.
        words = gained / (math.sqrt(gained.max() * possible) or 1)
        coverage = self._sum((term.rows, term.weight / possible) for term in asked)

        gist = self._gist(question, named, about)
        similar = self.meaning.similarities(self.texts, self.shown, gist)
        if similar is None:
            meant, evidence, enough = np.zeros_like(words), coverage, STRONG
        else:
            lacking = np.isneginf(similar)
            similar = np.maximum(similar, 0) * self.shown
            meant = np.where(lacking, words, similar / (similar.max() or 1))
            # Squared, because one shared word of several is mostly chance.
            evidence = (1 - WEAK) * similar + WEAK * coverage**2
            # The more rows there are, the closer the nearest is by chance.
            enough = _ENOUGH + _PER_TENFOLD * math.log10(max(1, self.shown.sum() / 10))
            evidence[lacking] = coverage[lacking] * (enough / STRONG)
        if is_bare:
            # It asks only for names and dates, so their rows answer it and no meaning is nearer.
            fits = np.logical_and.reduce([np.logical_or.reduce(x) for x in (about, dated) if x])
            fits &= self.shown
            words, evidence = words + fits, np.maximum(evidence, STRONG * fits)
        elif proper := [by_term[term].rows for term in phrasing.proper_names(question) & {*wanted}]:
            # What is said of Alice is close in meaning to a question about Carol.
            evidence[self._sum((rows, 1) for rows in proper) == 0] *= WEAK

        best = float((words + meant).max()) or 1
        parts = {"words": words / best, "meaning": meant / best}
        own = parts["words"] + parts["meaning"]
        if about:
            parts["about"] = np.float32(STRONG) * np.logical_or.reduce(about)
        if dated:
            parts["date"] = np.float32(STRONG) * np.logical_or.reduce(dated)
        if context:
            parts |= self._context(own, asked)
        relevant = (
            own + parts.get("neighbour", 0) + parts.get("about", 0) + parts.get("date", 0) > 0
        )
        rows = np.flatnonzero(relevant & (self.shown if among is None else self.shown & among))
        scores = np.add.reduce(list(parts.values()))
        return [
            Match(
                int(self.texts.rows["node"][row]),
                float(scores[row]),
                {name: float(part[row]) for name, part in parts.items()},
                min(1.0, float(evidence[row])),
                bool(evidence[row] >= enough - 1e-6),
            )
            for row in self._first(rows, scores, limit)
        ]

    def naming(self, name: str) -> Mask:
        """The rows whose words spell a name. Terms have no case, so "Will" and "IT" find none."""
        words = terms.words(name)
        if all(map(terms.is_stop_word, words)):
            return np.zeros_like(self.shown)
        phrases = [terms.index_terms(name)]
        if any(map(terms.is_unspaced, words)):
            phrases = [[term] for term in terms.query_terms(name)]
        found: Mask = np.logical_and.reduce([self.texts.saying(p, self.shown) for p in phrases])
        return found

    def _term(self, term: str, implied: Sequence[Mask]) -> _Term:
        rows, counts = self.texts.holding(term, self.shown)
        if implied:
            each = np.logical_or.reduce(implied).astype(counts.dtype)
            each[rows] = counts
            rows = np.flatnonzero(each)
            counts = each[rows]
        holders = max(len(rows), 1)
        weight = math.log(1 + (np.count_nonzero(self.shown) - holders + 0.5) / (holders + 0.5))
        return _Term(rows, weight, weight * counts * (_SATURATION + 1) / (counts + _SATURATION))

    def _sum(self, additions: Iterator[tuple[Column, Column | float]]) -> Column:
        total = np.zeros(self.texts.size, np.float32)
        for rows, amounts in additions:
            total[rows] += amounts
        return total

    def _about(self, mention: Mention) -> Mask:
        """The entity itself, what was said to be about it, and else what names it."""
        texts, ids, valid_at = self.texts, [mention.entity_id], self.snapshot.valid_at
        found = texts.of(ids) | texts.about(ids, valid_at, stated=True)
        if (unsaid := self.shown & ~texts.has_topic).any():
            found |= unsaid & (texts.about(ids, valid_at) | self.naming(mention.text))
        return found & self.shown

    def _gist(self, question: str, named: Sequence[Mention], about: Sequence[Mask]) -> str:
        """The question without the names that so many rows share that they drown its meaning."""
        common = max(_FEWEST_FOR_COMMON, _COMMON_SHARE * np.count_nonzero(self.shown))
        gist = question
        for mention, rows in zip(named, about, strict=True):
            if np.count_nonzero(rows) >= common:
                gist = re.sub(rf"(?<!\w){re.escape(mention.text)}(?:['’]s)?(?!\w)", "", gist)
        return question if all(map(terms.is_stop_word, terms.words(gist))) else gist

    def _dated(self, question: str, zone: tzinfo) -> list[Mask]:
        at = self.texts.rows["at"]
        found = periods.named(question, self.snapshot.valid_at, zone)
        return [(period.start <= at) & (at < period.end) for period in found]

    def _context(self, own: Column, asked: Sequence[_Term]) -> dict[str, Column]:
        """What the rows around each one add. Outside a session, a row is its own context."""
        order = self.texts.in_sessions
        order = order[self.shown[order]]
        session, line = self.texts.rows["session"][order], own[order]
        neighbour, best = np.zeros_like(own), own.copy()
        if len(order):
            joined = session[1:] == session[:-1]
            # What follows a question is likely to answer it.
            passed_on = np.where(self.texts.rows["asks"][order[:-1]], STRONG, WEAK) * line[:-1]
            before, after = np.pad(passed_on * joined, (1, 0)), np.pad(line[1:] * joined, (0, 1))
            neighbour[order] = np.maximum(before, WEAK * after)
            firsts = np.flatnonzero(np.pad(~joined, (1, 0), constant_values=True))
            lengths = np.diff(firsts, append=len(order))
            best[order] = np.repeat(np.maximum.reduceat(line, firsts), lengths)

        place = np.full(self.texts.size, -1)
        place[order] = np.arange(len(order))

        def around(rows: Column) -> Column:
            places = place[rows]
            places = places[places >= 0, None]
            near = np.clip(places + np.arange(-_NEARBY, _NEARBY + 1), 0, len(order) - 1)
            return np.concatenate([rows, order[near[session[near] == session[places]]]])

        # A row that is listed several times is added to once.
        nearby = self._sum((around(term.rows), term.weight) for term in asked)
        shares = (neighbour, WEAK * nearby / (nearby.max() or 1), STRONG * best)
        return dict(zip(_CONTEXT, shares, strict=True))

    def _first(self, rows: Column, scores: Column, limit: int) -> list[int]:
        """Of equal rows, the one written last comes first."""
        ids, written, taken = self.texts.rows["node"], self.texts.rows["written"], 4 * limit
        while True:
            top = rows
            if len(rows) > taken:
                top = rows[scores[rows] >= np.partition(scores[rows], -taken)[-taken]]
            top = top[np.lexsort((-ids[top], -written[top], -scores[top]))]
            firsts = np.sort(np.unique(ids[top], return_index=True)[1])
            if len(firsts) >= limit or len(top) == len(rows):
                found: list[int] = top[firsts[:limit]].tolist()
                return found
            taken *= 4
