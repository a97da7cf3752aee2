"""The `gds` toolset: graph algorithms on projections of the store."""

from mcp_substrate.analytics import projecting, running

__all__ = ["projecting", "running"]
