"""Answers that can be audited: plans, checked claims, freshness."""
