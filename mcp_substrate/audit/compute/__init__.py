"""`compute`: the step that calculates, exactly, with what other steps read."""

from mcp_substrate.audit.compute.checking import check
from mcp_substrate.audit.compute.options import LISTS, NAME, OPERANDS, SCHEMA
from mcp_substrate.audit.compute.running import run

__all__ = ["LISTS", "NAME", "OPERANDS", "SCHEMA", "check", "run"]
