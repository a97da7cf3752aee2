"""What the hash chain costs a write and an import, and how long verify and a migration take.

    python benchmarks/hash_chain.py [--events 100000] [--writes 600]

Runs with the chain and without it take turns in one process, on one Neo4j. Without it, nothing is
hashed, a commit stores no digests, and the home notes no head.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random
from typing import Any
from unittest.mock import patch

from harness import machine, table, throwaway_neo4j

from mcp_substrate import Substrate
from mcp_substrate.migration import commands
from mcp_substrate.registry.settings import Settings
from mcp_substrate.store.log import digests, hash_chain
from mcp_substrate.store.log.noted_head import NotedHead
from mcp_substrate.store.log.staged import Staged

ROWS_PER_COMMIT = 50_000
ROUNDS = 5


@contextmanager
def chain(is_on: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if not is_on:
            stack.enter_context(patch.object(digests, "of_staged", lambda *_: {}))
            stack.enter_context(patch.object(hash_chain, "seal", lambda *_: {"hash": "0" * 64}))
            stack.enter_context(patch.object(NotedHead, "read", lambda _: None))
            stack.enter_context(patch.object(NotedHead, "advance", lambda *_: None))
        yield


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def hashing_a_million() -> tuple[float, float]:
    """The CPU seconds, and the stored bytes for each event."""
    random, rows, cpu_s, size = Random(0), range(ROWS_PER_COMMIT), 0.0, 0
    for first in range(0, 1_000_000, ROWS_PER_COMMIT):
        starts = [random.randrange(10**15) for _ in rows]
        columns: Any = {
            "type": "CAUSING",
            "ends": range(10_000),
            "id": [first + n for n in rows],
            "source": [random.randrange(10_000) for _ in rows],
            "target": [random.randrange(10_000) for _ in rows],
            "start": starts,
            "end": [start + 1 for start in starts],
            "is_event": [True for _ in rows],
            "label": None,
            "properties": [f'{{"amount":{random.randrange(10**6)}}}' for _ in rows],
        }
        began = time.process_time()
        added = hash_chain.seal({}, digests.of_staged(Staged(connection_columns=[columns]), 1), "")
        cpu_s += time.process_time() - began
        size += sum(map(len, added.values()))
    return cpu_s, size / 1_000_000


def events(path: Path, count: int) -> Path:
    random, people = Random(0), max(10, count // 100)
    rows = (
        f"p{random.randrange(people)},p{random.randrange(people)},{10**9 + n},{n % 21 - 10}\n"
        for n in range(count)
    )
    path.write_text("source,target,time,rating\n" + "".join(rows))
    return path


def compared(job: str, timings: dict[bool, list[float]]) -> list[str]:
    off, on = (statistics.median(timings[is_on]) * 1000 for is_on in (False, True))
    return [job, f"{off:,.1f} ms", f"{on:,.1f} ms", f"{on / off - 1:+.1%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--writes", type=int, default=600)
    options = parser.parse_args()
    print(machine())
    print(
        "Hashing 1,000,000 events: {:.2f} s of CPU, {:.1f} bytes each".format(*hashing_a_million())
    )
    with throwaway_neo4j() as (home, _), Substrate.open(home=home, embedding_model="none") as store:
        store.create_domain("notes", "A benchmark.")
        path = events(home / "events.csv", options.events)
        store.import_file(path, "first")
        print(f"verify: {seconds(store.verify):.1f} s")
        with commands.opened(Settings(home=home)) as migrator:
            migrator.down(to=1)
            print(f"migrate up from format 1, with its backup: {seconds(migrator.up):.1f} s")

        def write(n: int) -> None:
            entity: Any = {"name": f"Thing {n}", "type": "Insight", "description": "A note. " * 10}
            store.create_knowledge(entities=[entity], domain="notes")

        writes: dict[bool, list[float]] = {False: [], True: []}
        imports: dict[bool, list[float]] = {False: [], True: []}
        for n in range(options.writes):
            with chain(is_on := n % 2 == 1):
                writes[is_on].append(seconds(write, n))
        for n, is_on in enumerate(ROUNDS * (False, True, True, False)):
            with chain(is_on):
                imports[is_on].append(seconds(store.import_file, path, f"events {n}"))
    rows = [compared("A write", writes), compared(f"{options.events:,} events", imports)]
    print(table(["Median", "Without the chain", "With it", "Cost"], rows))


if __name__ == "__main__":
    main()
