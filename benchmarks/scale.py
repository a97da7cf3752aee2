"""Every tool on a small domain and on one ten times the size; commits a second; and a soak.

    python benchmarks/scale.py [soak] [tools] [--size 100000] [--soak-calls 20000]

Both domains are in one store, and have two dated connections for each entity. Search is by
keywords; memory_scale.py times it with the embedding model.
"""

import argparse
import itertools
import math
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psutil
from harness import machine, median_ms, table, throwaway_neo4j
from knowledge import WEIGHTS, WORDS

from mcp_substrate import Substrate, TimedOut
from mcp_substrate.registry import OPERATIONS

BATCH = 2_000
FIRST_DAY = datetime(2024, 1, 1, tzinfo=UTC)
SLOW_MS = 300
MOST_GROWTH = 1.05
TIME_LIMIT_S = 60


class Domain:
    def __init__(self, store, size):
        self.store, self.size, self.name = store, size, f"{size:,}"
        self.random, self.serial = random.Random(size), itertools.count()
        store.create_domain(self.name, "A benchmark.")
        self.session_id = self.begin()
        for first in range(0, size, BATCH):
            entities = [self.entity(f"Item {n}") for n in range(first, min(size, first + BATCH))]
            store.create_knowledge(self.session_id, entities)
        for _ in range(0, 2 * size, BATCH):
            store.create_connections([self.link() for _ in range(BATCH)], self.session_id)
        print(f"Stored {self.name} entities", file=sys.stderr)

    def begin(self):
        return self.store.begin_session(self.name, self.text(4))["result"]["session_id"]

    def text(self, words):
        return " ".join(self.random.choices(WORDS, cum_weights=WEIGHTS, k=words))

    def item(self):
        return f"Item {self.random.randrange(self.size)}"

    def entity(self, name=None):
        name = name or f"New {next(self.serial)}"
        return {"name": name, "type": "Insight", "description": self.text(15)}

    def link(self):
        start = FIRST_DAY + timedelta(seconds=self.random.randrange(365 * 86_400))
        kind = self.random.choice(("CAUSING", "INFORMING", "COMPOSING", "ASSOCIATED_WITH"))
        ends = {"source": self.item(), "type": kind, "target": self.item()}
        return ends | {"valid_from": start, "valid_to": start + timedelta(days=4_000)}

    def spare(self):
        """An entity to use up, with two versions."""
        name = self.store.create_knowledge(self.session_id, [self.entity()])["result"][0]["name"]
        self.store.evolve_knowledge(self.session_id, name, self.text(15))
        return name

    def arguments(self, tool):
        """For one call, with whatever that needs written first."""
        here, session = {"domain": self.name}, {"session_id": self.session_id}
        count = {"id": "s1", "tool": "temporal_aggregate", "arguments": here}
        plan = {"steps": [count]}
        claim = {"kind": "value", "from": "s1.rows[0].count", "expected": 1}

        def now():
            return {"known_at": self.store.list_domains()["known_at"]}

        def revision():
            [made] = self.store.create_connections([self.link()], self.session_id)["result"]
            return session | {"revisions": [{"action": "retract", "id": made["id"]}]}

        makers = {
            "create_domain": lambda: {"name": self.name, "description": ""},
            "begin_session": lambda: here | {"purpose": self.text(4)},
            "end_session": lambda: {"session_id": self.begin(), "summary": "Done."},
            "create_knowledge": lambda: session | {"entities": [self.entity()]},
            "evolve_knowledge": lambda: (
                session | {"name": self.item(), "description": self.text(9)}
            ),
            "confirm_knowledge": lambda: session | {"names": [self.item()]},
            "merge_knowledge": lambda: session | {"name": self.spare()},
            "retract_knowledge": lambda: session | {"name": self.spare(), "reason": "wrong"},
            "create_connections": lambda: session | {"connections": [self.link()]},
            "revise_connections": revision,
            "get_knowledge": lambda: here | {"names": [self.item()]},
            "get_chain_history": lambda: here | {"name": self.item()},
            "search_knowledge": lambda: here | {"query": self.text(2)},
            "show_graph": lambda: here | {"around": [self.item()]},
            "read_cypher": lambda: {"query": "MATCH (e:Entity) RETURN e.name LIMIT 9"},
            "gds_create_projection": lambda: here | {"name": f"of{self.size}"},
            "gds_drop_projection": lambda: {"name": "absent"},
            "remember": lambda: here | {"content": self.text(15), "about": [self.item()]},
            "recall": lambda: here | {"query": self.text(4)},
            # Only its first step, which erases nothing.
            "forget": lambda: here | {"names": [self.item()]},
            "why": lambda: here | {"name": self.item()},
            "whats_true": lambda: here | {"subject": self.item()},
            "temporal_reachability": lambda: here | {"source": self.item()},
            "temporal_paths": lambda: here | {"source": self.item(), "target": self.item()},
            "temporal_motifs": lambda: here | {"delta": "30d"},
            "temporal_aggregate": lambda: here | {"group_by": ["source"], "limit": 100},
            "temporal_overlaps": lambda: here | {"a": {"source": self.item()}},
            "run_plan": lambda: plan,
            "verify_claims": lambda: plan | now() | {"claims": [claim]},
            "check_freshness": lambda: plan | now(),
        }
        if tool in makers:
            return makers[tool]()
        takes = OPERATIONS[tool].schema["properties"]
        return {k: v for k, v in (here | {"projection": f"of{self.size}"}).items() if k in takes}

    def time(self, tool):
        """The first calls warm Java and the caches, and show how many the tool can afford."""

        def median(runs, warm_up):
            ready = iter([self.arguments(tool) for _ in range(runs + warm_up)])
            return median_ms(lambda: self.store.call(tool, next(ready)), runs, warm_up)

        try:
            second = median(1, 1)
            return second if second > SLOW_MS else median(15, 5)
        except TimedOut:
            return math.inf


def every_tool(small, large):
    rows = []
    for tool in OPERATIONS:
        few, many = small.time(tool), large.time(tool)
        shown = [f"{ms:,.0f}" if ms < math.inf else f"over {TIME_LIMIT_S} s" for ms in (few, many)]
        rows.append([f"`{tool}`", *shown, f"{many / few:.1f}×" if many < math.inf else ""])
        print(*rows[-1], file=sys.stderr)
    return table(["Tool, in ms", small.name, large.name, "Growth"], rows)


def commits_per_second(domain, writers, seconds=10):
    def write(ends):
        done = 0
        while time.monotonic() < ends:
            domain.store.call("create_knowledge", domain.arguments("create_knowledge"))
            done += 1
        return done

    with ThreadPoolExecutor(writers) as pool:
        return sum(pool.map(write, [time.monotonic() + seconds] * writers)) / seconds


def soak(domain, calls, neo4j_pid):
    """Our resident MB and Neo4j's, after each fifth of a mix of reads and writes."""
    mix = ["get_knowledge", "search_knowledge", "recall", "temporal_reachability", "whats_true"]
    tools = itertools.cycle([*mix, "confirm_knowledge", *mix, "evolve_knowledge"])
    for _ in range(5):
        for tool in itertools.islice(tools, calls // 5):
            domain.store.call(tool, domain.arguments(tool))
        yield [psutil.Process(pid).memory_info().rss >> 20 for pid in (None, neo4j_pid)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["soak", "tools"])
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--soak-calls", type=int, default=20_000)
    options = parser.parse_args()
    limits = {"read_timeout": TIME_LIMIT_S, "max_result_chars": 40_000}
    with (
        throwaway_neo4j() as (home, endpoint),
        Substrate.open(home=home, embedding_model="none", **limits) as store,
    ):
        small = Domain(store, options.size // 10)
        print(machine())
        # First, or it could grow unseen into the memory that larger jobs have freed.
        if "soak" in options.parts:
            ours, java = zip(*soak(small, options.soak_calls, endpoint.pid), strict=True)
            print("Resident MB during the soak:", *ours, "and Neo4j's:", *java, flush=True)
            if ours[-1] > ours[0] * MOST_GROWTH:
                sys.exit("Memory grew during the soak.")
        if "tools" in options.parts:
            large = Domain(store, options.size)
            print(every_tool(small, large), flush=True)
            for writers in (1, 8):
                rate = commits_per_second(large, writers)
                print(f"Commits a second, {writers} writing: {rate:.0f}")


if __name__ == "__main__":
    main()
