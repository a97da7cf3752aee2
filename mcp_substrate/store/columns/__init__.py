"""Pulled columns: a domain's rows as numpy arrays. This imports numpy, so import it late.

A `Replica` follows the store by deltas and keeps itself on disk; its `Feed` says what it holds.
A `Graph` is the replica of a domain's connections, as one commit believed them.
"""
