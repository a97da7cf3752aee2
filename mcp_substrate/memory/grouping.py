"""Which memories repeat each other, and which share a subject. Import this late, for numpy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mcp_substrate.model.records import Entity
from mcp_substrate.search import neighbours, resemblance
from mcp_substrate.search.meaning import Meaning
from mcp_substrate.store.columns.texts import Texts
from mcp_substrate.store.snapshot import Snapshot

SMALLEST_CLUSTER = 3
_LARGEST_CLUSTER = 10
_DUPLICATE = 0.95
_RELATED_IN_MEANING, _RELATED_IN_WORDS = 0.45, 0.25
_NEAREST = 30

_Pair: TypeAlias = tuple[int, int, float]


class Groups(NamedTuple):
    duplicates: list[tuple[int, int]]
    """The ids of a memory and of the earliest that it nearly repeats."""
    clusters: list[list[int]]


def group(snapshot: Snapshot, texts: Texts, meaning: Meaning, found: Sequence[Entity]) -> Groups:
    """The same memories always give the same groups. `found` are in force, by rising id."""
    originals = {copy: original for original, copy in resemblance.same_description(found)}
    near: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for one, other, score in _related(snapshot, texts, meaning, found):
        near[one].append((-score, other))
        if score >= _DUPLICATE:
            originals[other] = min(one, originals.get(other, one))

    clusters, taken = [], set(originals)
    for lead in (entity.id for entity in found):
        members = [lead, *(i for _, i in sorted(near[lead]) if i not in taken)][:_LARGEST_CLUSTER]
        if lead not in taken and len(members) >= SMALLEST_CLUSTER:
            taken.update(members)
            clusters.append(sorted(members))
    return Groups(sorted(originals.items()), clusters)


def _related(
    snapshot: Snapshot, texts: Texts, meaning: Meaning, found: Sequence[Entity]
) -> Iterator[_Pair]:
    """Pairs of ids, lower first: by meaning where the model can read both, else by words."""
    encoder = meaning.encoder() if found else None
    legible = [e.id for e in found if encoder and encoder.reads(e.content.description)]
    read = set(legible)
    overlaps = resemblance.overlaps([e for e in found if e.id not in read], snapshot.deadline)
    yield from ((*pair, score) for pair, score in overlaps.items() if score >= _RELATED_IN_WORDS)
    if not encoder or not legible:
        return
    wanted = texts.in_force(snapshot.valid_at) & texts.of(legible)
    meaning.fill(encoder, texts, wanted)
    rows = np.flatnonzero(wanted)
    vectors = texts.shelf.embeddings.wholes(rows[np.argsort(texts.rows["node"][rows])])
    places, cosines = neighbours.nearest_later(vectors, _NEAREST, snapshot.deadline.check)
    for one, others, scores in zip(legible, places, encoder.similarity(cosines), strict=True):
        close = scores >= _RELATED_IN_MEANING
        for other, score in zip(others[close].tolist(), scores[close].tolist(), strict=True):
            yield one, legible[other], score
