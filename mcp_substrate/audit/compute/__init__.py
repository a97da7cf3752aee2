"""`compute`: the step that calculates, exactly, with what other steps read."""

from mcp_substrate.audit.compute.checking import check
from mcp_substrate.audit.compute.echoes import outcome
from mcp_substrate.audit.compute.options import NAME, OPERANDS
from mcp_substrate.audit.compute.running import run

__all__ = ["NAME", "OPERANDS", "check", "outcome", "run"]
