"""Moves a database between formats by the steps of `migration/`: safely, in batches, resumably."""

from importlib import import_module
from typing import TYPE_CHECKING

# The package lies beside this one in the source tree, and inside it once installed.
if TYPE_CHECKING:
    import migration
else:
    migration = import_module("mcp_substrate.migration")

__all__ = ["migration"]
