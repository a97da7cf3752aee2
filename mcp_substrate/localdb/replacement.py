"""Puts rebuilt data files in the place of a home's own, safely at whatever point it is killed."""

import shutil

from mcp_substrate.localdb.layout import Layout


def take_up(layout: Layout) -> None:
    """Change to the rebuilt files, if there are any. Only while Neo4j is down and cannot start."""
    if layout.rebuilt.exists():
        # Neo4j's logs can quote values in an error.
        for log in layout.logs.iterdir():
            if log != layout.supervisor_log:
                log.unlink()
        if layout.data.exists():
            layout.data.rename(layout.discarded)
        layout.rebuilt.rename(layout.data)
    if layout.discarded.exists():
        shutil.rmtree(layout.discarded)
