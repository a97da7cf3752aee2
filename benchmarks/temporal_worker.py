"""Serves one system's jobs to temporal.py, a JSON line each way. It runs in any environment."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Job(NamedTuple):
    call: Callable[[], Any]
    """All that is timed."""
    answer: Callable[[Any], Any] = lambda _: None
    """From the call's reply to a form in which the systems can be compared."""


def serve(system: Callable[..., object]) -> None:
    """Each method of the system, which is made from the first line, prepares a Job."""
    replies, sys.stdout = sys.stdout, sys.stderr
    jobs = system(**json.loads(input()))
    for line in sys.stdin:
        name, arguments, seconds = json.loads(line)
        job = getattr(jobs, name)(**arguments)
        timings = []
        ends = time.perf_counter() + seconds
        while not timings or time.perf_counter() < ends:
            reply = None
            began = time.perf_counter()
            reply = job.call()
            timings.append((time.perf_counter() - began) * 1000)
        print(json.dumps([timings, job.answer(reply)]), file=replies, flush=True)
        del job, reply
