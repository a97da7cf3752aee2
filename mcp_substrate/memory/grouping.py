"""Which memories repeat each other, and which share a subject. Import this late, for numpy."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mcp_substrate.model.records import Entity
from mcp_substrate.search import resemblance
from mcp_substrate.search.meaning import Meaning
from mcp_substrate.store.columns.texts import Texts
from mcp_substrate.store.snapshot import Snapshot

SMALLEST_CLUSTER = 3
_LARGEST_CLUSTER = 10
_DUPLICATE = 0.95
_RELATED_IN_MEANING, _RELATED_IN_WORDS = 0.45, 0.25
_NEAREST = 30
_BLOCK = 128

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
    """Pairs of ids, lower first."""
    if not found or not (encoder := meaning.encoder()):
        overlaps = resemblance.overlaps(found, snapshot.deadline).items()
        yield from ((*pair, score) for pair, score in overlaps if score >= _RELATED_IN_WORDS)
        return
    legible = [entity.id for entity in found if encoder.reads(entity.content.description)]
    wanted = texts.in_force(snapshot.valid_at) & texts.of(legible)
    meaning.fill(encoder, texts, wanted)
    rows = np.flatnonzero(wanted)
    vectors = texts.shelf.embeddings.openings(rows[np.argsort(texts.rows["node"][rows])])
    for first in range(0, len(legible), _BLOCK):
        snapshot.deadline.check()
        block = encoder.similarity(vectors[first : first + _BLOCK] @ vectors[first:].T)
        for i, scores in enumerate(block):
            later = i + 1 + np.flatnonzero(scores[i + 1 :] >= _RELATED_IN_MEANING)
            for j in later[np.argsort(-scores[later], kind="stable")[:_NEAREST]]:
                yield legible[first + i], legible[first + j], float(scores[j])
