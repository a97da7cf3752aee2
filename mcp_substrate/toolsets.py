"""Importing this declares every operation, in the order that clients list them."""

from importlib import import_module

for _toolset in ("knowledge", "analytics", "memory", "temporal", "audit"):
    import_module(f"mcp_substrate.{_toolset}")
