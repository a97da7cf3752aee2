"""The `knowledge` toolset: domains, sessions, chains, connections, changes and review."""

from mcp_substrate.knowledge import (  # noqa: F401
    chain,
    changes,
    connect,
    create,
    cypher,
    domains,
    evolve,
    lookup,
    merge,
    picture,
    retract,
    review,
    revise,
    search,
    sessions,
    state,
    taxonomy,
)
