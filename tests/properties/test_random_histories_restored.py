"""Random histories are exported and restored, and then erased bit by bit.

SUBSTRATE_TEST_HISTORIES (default 1) says how many.
"""

import os
from collections import Counter
from random import Random

import pytest
from hypothesis import seed, settings
from hypothesis.stateful import run_state_machine_as_test
from store_machine import Calendar, StoreMachine
from test_against_naive_model import SETTINGS
from whole_graph import content, violations

from mcp_substrate import Substrate
from mcp_substrate.model import times


@pytest.mark.parametrize("number", range(int(os.environ.get("SUBSTRATE_TEST_HISTORIES", 1))))
def test_pinned_reads_give_the_same_facts_after_a_restore(
    open_store, wipe, raw, monkeypatch, tmp_path, number
):
    calendar, tally, path = Calendar(), Counter(), tmp_path / "archive"
    monkeypatch.setattr(times, "now", lambda: calendar.now())
    whole, paged = open_store(max_chars=None), open_store(max_chars=3_000)
    substrate = Substrate(whole.runner)

    class Restored(StoreMachine):
        def check_graph(self):
            """Only the restored graph is checked here."""

        def teardown(self):
            before = content(raw)
            substrate.export(path, force=True)
            wipe()
            substrate.restore(path)
            assert content(raw) == before
            self.repeat_every_read()
            things = self.worlds[-1].named(None)
            for thing in Random(number).sample(things, min(3, len(things))):
                substrate.erase(thing.name, domain=thing.domain)
                assert violations(raw) == []
                whole.call("get_changes", domain="north", start="1900")
            substrate.erase(domain="north", whole_domain=True)
            assert violations(raw) == []

    @seed(number)
    def machine():
        nonlocal calendar
        wipe()
        calendar = Calendar()
        return Restored(whole, paged, raw, calendar, tally, f"restored {number}")

    run_state_machine_as_test(machine, settings=settings(SETTINGS, max_examples=2))

    print(dict(tally)["pinned reads repeated", "done"], "pinned reads")
    assert tally["pinned reads repeated", "done"] > 10
