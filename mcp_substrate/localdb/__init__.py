"""Fetch, start and stop the local Neo4j."""

from mcp_substrate.localdb.database import Endpoint, LocalDatabase
from mcp_substrate.localdb.layout import default_cache, default_home
from mcp_substrate.localdb.progress import Progress

__all__ = ["Endpoint", "LocalDatabase", "Progress", "default_cache", "default_home"]
