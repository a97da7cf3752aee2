"""Keyword hits joined by those that are close in meaning. Import this late, for numpy."""

from dataclasses import replace

import numpy as np

from mcp_substrate.search.finder import Finder, Hit, named_first
from mcp_substrate.search.meaning import Meaning
from mcp_substrate.store import domains, entities
from mcp_substrate.store.columns.texts import texts_of

# Something is always nearest, so an entity that shares no word with the query must be this close.
_RELATED = 0.3


def search(finder: Finder, query: str) -> tuple[list[Hit], str | None]:
    """The hits, by the mean of both scores, and a notice if meaning could not be used."""
    snapshot, meaning = finder.snapshot, Meaning(finder.snapshot)
    worded = replace(finder, limit=2 * finder.limit).by_keywords(query)
    if not meaning.encoder():
        return worded[: finder.limit], meaning.notice

    closeness: dict[int, float] = {}
    related: list[tuple[float, int, int]] = []
    for domain in [finder.domain] if finder.domain else domains.every(snapshot):
        texts = texts_of(snapshot, domain)
        shown = texts.believed if finder.include_ended else texts.in_force(snapshot.valid_at)
        similar = meaning.similarities(texts, shown, query)
        if similar is None:
            continue
        ids, numbers = texts.rows["node"], texts.rows["version"]
        for row in np.flatnonzero(shown & texts.of([hit.entity.id for hit in worded])):
            closeness[int(ids[row])] = max(closeness.get(int(ids[row]), 0), float(similar[row]))
        rows = np.flatnonzero(shown & (similar >= _RELATED))
        # A filter by type may pass over any number of them.
        rows = rows[np.argsort(-similar[rows])][: None if finder.types else 2 * finder.limit]
        related += zip(
            similar[rows].tolist(), ids[rows].tolist(), numbers[rows].tolist(), strict=True
        )

    found = {hit.entity.id: hit.entity for hit in worded}
    related.sort(reverse=True)
    taken = 0
    for start in range(0, len(related), finder.limit):
        some = related[start : start + finder.limit]
        loaded = entities.load(snapshot, (entity_id for _, entity_id, _ in some))
        for similarity, entity_id, number in some:
            entity = loaded[entity_id]
            if entity.state.value.number == number and finder.shows(entity):
                found[entity_id], closeness[entity_id], taken = entity, similarity, taken + 1
        if taken >= finder.limit:
            break

    words = {hit.entity.id: hit.score / worded[0].score for hit in worded}
    nearest = max([_RELATED, *closeness.values()])
    hits = [
        Hit(entity, (words.get(i, 0) + closeness.get(i, 0) / nearest) / 2)
        for i, entity in found.items()
    ]
    return named_first(hits, query)[: finder.limit], meaning.notice
