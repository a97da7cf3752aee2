"""A disk that is full, as far as this process can tell."""

import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest


@contextmanager
def full_disk(room_bytes=100):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room_bytes, before[1]))
    try:
        # A late import would leave a cut .pyc file behind.
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
