"""The `knowledge` toolset: domains, sessions, chains, connections, changes and review."""

from importlib import import_module
from importlib.util import find_spec

# In the order that clients list the tools: that of a session's routine.
for _module in (
    "domains sessions lookup search state create evolve retract merge connect revise chain "
    "changes review taxonomy cypher"
).split():
    if find_spec(f"{__name__}.{_module}"):
        import_module(f"{__name__}.{_module}")
