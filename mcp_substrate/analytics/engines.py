"""Chooses where algorithms run. Both engines are slow to import, so that waits for a call."""

from typing import Protocol

from mcp_substrate.model.graphs import Algorithm, Graph
from mcp_substrate.store import projections
from mcp_substrate.store.projections import Recipe
from mcp_substrate.store.snapshot import Snapshot


class Engine(Protocol):
    name: str

    def load(self, recipe: Recipe, graph: Graph) -> None:
        """Keep the recipe's graph ready for later calls, if the engine can."""

    def sweep(self, spared: Recipe | None = None) -> None:
        """Free the graphs that no stored recipe describes."""

    def run(self, algorithm: Algorithm, recipe: Recipe) -> dict[int, float]:
        """Each entity's score, or a number that stands for its group."""


def engine_for(snapshot: Snapshot) -> Engine:
    """GDS if the server has it, else networkx. The snapshot is at the projection's clocks."""
    if projections.has_gds(snapshot):
        from mcp_substrate.store import gds

        return gds.Engine(snapshot)
    from mcp_substrate.analytics import in_process

    return in_process.Engine(snapshot)
