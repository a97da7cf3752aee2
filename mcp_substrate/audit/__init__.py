"""Answers that can be audited: plans, checked claims, freshness."""

from mcp_substrate.audit import briefing, tools
from mcp_substrate.knowledge.briefing import ANSWER_CHECKS

__all__ = ["tools"]

ANSWER_CHECKS.append(briefing.stale_answers)
