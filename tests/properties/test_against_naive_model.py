"""Random histories, on the real store and on a model too simple to be wrong in the same way.

The long form prints what it ran. SUBSTRATE_TEST_SEED picks other histories, and
SUBSTRATE_TEST_READS_PER_WRITE (default 1) trades reads for time.

    SUBSTRATE_TEST_WRITES=10000 pytest -s --timeout 0 tests/properties/test_against_naive_model.py
"""

import os
import time
from collections import Counter
from itertools import count

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test
from random_calls import READS, WRITES
from store_machine import FIRST_DAY, STEPS, Calendar, StoreMachine

from mcp_substrate.model import times

# Shrinking would replay thousands of histories on Neo4j. A failure prints its calls instead.
SETTINGS = settings(
    max_examples=2,
    stateful_step_count=STEPS,
    phases=[Phase.generate],
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


def test_the_store_agrees_with_a_naive_model_of_two_clocks(open_store, wipe, raw, monkeypatch):
    wanted = int(os.environ.get("SUBSTRATE_TEST_WRITES", 300))
    calendar, tally, began = Calendar(), Counter(), time.monotonic()
    monkeypatch.setattr(times, "now", calendar.now)
    whole, paged = open_store(max_chars=None), open_store(max_chars=3_000)

    for number in count(int(os.environ.get("SUBSTRATE_TEST_SEED", 0))):

        @seed(number)
        def machine(salt=number):
            wipe()
            calendar.today = FIRST_DAY
            return StoreMachine(whole, paged, raw, calendar, tally, salt)

        print(f"seed {number}, after {time.monotonic() - began:.0f} s and {_writes(tally)} writes")
        run_state_machine_as_test(machine, settings=SETTINGS)
        if _writes(tally) >= wanted:
            break

    print(f"{_writes(tally)} writes in {time.monotonic() - began:.0f} s")
    for tool in dict.fromkeys(tool for tool, _ in sorted(tally)):
        print(f"{tool:24}{tally[tool, 'done']:7} done{tally[tool, 'refused']:7} refused")
    assert [tool for tool in (*WRITES, *READS) if not tally[tool, "done"]] == []


def _writes(tally):
    return sum(number for (tool, _), number in tally.items() if tool in WRITES)
