"""Ranks the entities that a snapshot shows against a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz import fuzz

from mcp_substrate.model import names, terms
from mcp_substrate.model.errors import QueryFailed
from mcp_substrate.model.records import Domain, Entity
from mcp_substrate.search.queries import keyword_query
from mcp_substrate.store import directory, domains, entities, schema
from mcp_substrate.store.address import StatementFailed
from mcp_substrate.store.snapshot import Snapshot

_LEAST_FUZZY_RATIO = 70


class Hit(NamedTuple):
    entity: Entity
    score: float


@dataclass(frozen=True)
class Finder:
    """Each search gives at most `limit` hits, best first."""

    snapshot: Snapshot
    domain: Domain | None
    limit: int
    types: Sequence[str] | None = None
    include_ended: bool = False

    def by_keywords(self, text: str, *, syntax: bool = False) -> list[Hit]:
        query = keyword_query(text, self.domain.id if self.domain else None, syntax=syntax)
        if query is None:
            # A name may have no words at all, as an emoji has none.
            return [hit for hit in self.by_name(text) if hit.entity.name == text.strip()]
        return named_first(self._matches("substrate_terms", query), text)

    def by_lucene(self, query: str) -> list[Hit]:
        schema.prepare_lucene(self.snapshot.transaction.bolt, self.snapshot.deadline)
        try:
            return self._matches("substrate_text", query)
        except StatementFailed as error:
            if not error.neo4j_code.endswith("ProcedureCallFailed"):
                raise
            raise QueryFailed(
                f"{query[:200]!r} is not a Lucene query that can be run. Balance its quotes and "
                "brackets and escape special characters with \\, or leave `mode` out to search "
                "for it as plain text."
            ) from error

    def by_name(self, text: str) -> list[Hit]:
        """Exact names, then names that differ by case, hold the text, or are spelled like it."""
        text = " ".join(text.split())
        within = [self.domain] if self.domain else domains.every(self.snapshot)
        scores: dict[int, float] = {}
        for claim in directory.every(self.snapshot, within):
            score = _name_score(text, claim.text) - (0.01 if claim.is_alias else 0)
            if score > scores.get(claim.entity_id, 0):
                scores[claim.entity_id] = score
        ranked = sorted(scores, key=lambda entity_id: (-scores[entity_id], entity_id))
        hits: list[Hit] = []
        for start in range(0, len(ranked), 4 * self.limit):
            found = entities.load(self.snapshot, ranked[start : start + 4 * self.limit]).values()
            hits += [Hit(entity, scores[entity.id]) for entity in found if self.shows(entity)]
            if len(hits) >= self.limit:
                break
        return hits[: self.limit]

    def shows(self, entity: Entity) -> bool:
        in_time = entity.believed if self.include_ended else entity.status == "current"
        return in_time and (not self.types or bool({*self.types} & {*entity.content.labels}))

    def _matches(self, index: str, query: str) -> list[Hit]:
        wanted = self.limit + 2
        while True:
            matches = self.snapshot.value(
                "search/matches",
                index=index,
                query=query,
                domain_id=self.domain.id if self.domain else None,
                types=list(self.types) if self.types else None,
                include_ended=self.include_ended,
                limit=wanted,
            )
            found = entities.learn(self.snapshot, (match[0] for match in matches))
            hits: dict[int, Hit] = {}
            for entity, (_, version, score) in zip(found, matches, strict=True):
                if version in (None, entity.state.value.number) and self.shows(entity):
                    hits.setdefault(entity.id, Hit(entity, score))
            # One entity can match several times, so a full list may still hold too few.
            if len(hits) >= self.limit or len(matches) < wanted:
                return list(hits.values())[: self.limit]
            wanted *= 4


def named_first(hits: Sequence[Hit], text: str) -> list[Hit]:
    """Best first. Whoever types a whole name means that entity, however common its words are."""
    whole, best = names.key(" ".join(text.split())), max((hit.score for hit in hits), default=0)
    lifted = [
        Hit(entity, score + best * (whole in map(names.key, (entity.name, *entity.aliases))))
        for entity, score in hits
    ]
    return sorted(lifted, key=lambda hit: -hit.score)


def _name_score(text: str, name: str) -> float:
    if text == name:
        return 1.0
    asked, folded = terms.fold(text), terms.fold(name)
    if asked == folded:
        return 0.95
    if asked in folded:
        return 0.7 + 0.2 * len(asked) / len(folded)
    return 0.7 * fuzz.token_sort_ratio(asked, folded, score_cutoff=_LEAST_FUZZY_RATIO) / 100
