"""Each vector's nearest others, in n log n time. This imports numpy, so import it late."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mcp_substrate.inference.encoder import Vectors
from mcp_substrate.store.columns.tables import Column

_LEAF = 1_024
_TREES = 6
_SAMPLE = 256
_REFINEMENTS = 2


class Neighbours(NamedTuple):
    """Both are (n_vectors, k), the nearest first. A cosine of -inf marks an empty place."""

    places: Column
    cosines: Vectors


def nearest_later(vectors: Vectors, k: int, check: Callable[[], None]) -> Neighbours:
    """For each unit vector, the `k` nearest of those after it. The same input, the same answer.

    It is exact for as many vectors as it would compare anyway. More are split several times over
    into small groups of similar ones, so a pair that no group holds is missed.
    """
    n = len(vectors)
    best = Neighbours(np.zeros((n, k), np.int32), np.full((n, k), -np.inf, np.float32))
    rng, everything = np.random.default_rng(0), np.arange(n, dtype=np.int32)
    groups = [everything]
    if n > _TREES * _LEAF:
        groups = [leaf for _ in range(_TREES) for leaf in _leaves(vectors, everything, rng)]
    for group in groups:
        for first in range(0, len(group), _LEAF):
            check()
            _compare(vectors, group[first : first + _LEAF], group[first:], best)
    return best


def _leaves(vectors: Vectors, group: Column, rng: np.random.Generator) -> Iterator[Column]:
    """Halves the group again and again, across a random direction in which it is wide."""
    if len(group) <= _LEAF:
        yield np.sort(group)
        return
    sample = vectors[rng.choice(group, _SAMPLE)]
    sample -= sample.mean(axis=0)
    direction = rng.standard_normal(vectors.shape[1], np.float32)
    for _ in range(_REFINEMENTS):
        direction = (sample @ direction) @ sample
    blocks = (group[first : first + _LEAF] for first in range(0, len(group), _LEAF))
    along = np.concatenate([vectors[block] @ direction for block in blocks])
    for half in np.array_split(group[np.argsort(along, kind="stable")], 2):
        yield from _leaves(vectors, half, rng)


def _compare(vectors: Vectors, some: Column, others: Column, best: Neighbours) -> None:
    """Improve `best` for `some`. `others` is ascending, and begins with them."""
    k = best.places.shape[1]
    cosines = vectors[some] @ vectors[others].T
    cosines[some[:, None] >= others] = -np.inf
    # A neighbour that an earlier group gave must not be listed twice.
    held = best.places[some]
    again = np.minimum(np.searchsorted(others, held), len(others) - 1)
    rows, columns = np.nonzero((others[again] == held) & np.isfinite(best.cosines[some]))
    cosines[rows, again[rows, columns]] = -np.inf

    cosines = np.hstack([best.cosines[some], cosines])
    places = np.hstack([held, np.broadcast_to(others, (len(some), len(others)))])
    top = np.argpartition(-cosines, k, axis=1)[:, :k]
    places, cosines = (np.take_along_axis(values, top, 1) for values in (places, cosines))
    order = np.lexsort((places, -cosines))
    best.places[some] = np.take_along_axis(places, order, 1)
    best.cosines[some] = np.take_along_axis(cosines, order, 1)
