"""`recall` and `remember` on a large store, beside iglegais.

Usage: python benchmarks/memory_scale.py [--size 100000] [--no-peer]

Embedding every text would take most of the time, and an exact scan costs the same whatever the
numbers are. So both stores are filled in bulk with the same vectors: the model's for each of
1,000 sentences, plus noise for each copy. Questions go through the real model.
"""

import argparse
import multiprocessing
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count, cycle

import iglegais_peer
import neo4j
import numpy as np
from harness import machine, median_ms, table, throwaway_neo4j
from recall import lines

from mcp_substrate import Substrate
from mcp_substrate.inference import DEFAULT_MODEL
from mcp_substrate.inference.backends import load

BATCH = 2_000
FIRST = 2_000
PEOPLE = ["Priya", "Tomas", "Mei", "Jonas", "Ida", "Omar", "Lena", "Kofi", "Sara", "Yuki"]
ROWS = [line.split("\t") for line in lines("notes.tsv")]
QUESTIONS = [row[1] for row in ROWS if len(row) > 1]
KEEP = """UNWIND $rows AS row
MATCH (:Entity {domain: 'default', name: row[0]})-[:HAS_STATE]->(version)
SET version.embedding = row[1], version.embedding_model = $model"""


def corpus(size):
    rng = random.Random(0)
    pool = [f"{rng.choice(ROWS)[0]} {rng.choice(ROWS)[0]}" for _ in range(1_000)]
    embedded = np.concatenate(load(DEFAULT_MODEL).texts(pool, lambda: None))
    vectors = np.random.default_rng(0).standard_normal((size, embedded.shape[1]), np.float32) / 50
    vectors += embedded[np.arange(size) % len(pool)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return [f"{pool[i % len(pool)]} Note {i}." for i in range(size)], vectors.astype("<f2")


def fill(store, driver, texts, vectors, start, stop):
    """As `remember` would have: each about a person, in sessions."""
    for first in range(start, stop, BATCH):
        names = {i: f"note#{i:06x}" for i in range(first, min(first + BATCH, stop))}
        session = store.begin_session(domain="default", purpose="Fill")["result"]["session_id"]
        new = [{"name": n, "type": "Event", "description": texts[i]} for i, n in names.items()]
        store.create_knowledge(session_id=session, entities=new)
        about = {"type": "INFORMING", "label": "about"}
        links = [about | {"source": n, "target": PEOPLE[i % len(PEOPLE)]} for i, n in names.items()]
        store.create_connections(session_id=session, connections=links)
        rows = [[name, vectors[i].tobytes()] for i, name in names.items()]
        driver.execute_query(KEEP, rows=rows, model=DEFAULT_MODEL)
        print(f"\rStored {first + len(names):,}", end="", file=sys.stderr)
    print(file=sys.stderr)


def remember_ms(store, tag):
    turns = zip(count(), cycle(ROWS), cycle(PEOPLE))

    def remember():
        i, row, person = next(turns)
        store.remember(content=f"{row[0]} Said {tag} {i}.", about=[person])

    # A JVM takes a few hundred calls to reach its speed.
    return median_ms(remember, runs=100, warm_up=300)


def measure(home):
    """In a process of its own, so that its memory is the product's alone."""
    with Substrate.open(home=home, read_timeout=600) as store:
        questions, turns = cycle(QUESTIONS), count()

        def recall():
            reply = store.recall(query=next(questions))
            assert reply["memories"], reply
            assert "notice" not in reply, reply

        def alternate():
            store.remember(content=f"Aside {next(turns)}.")
            recall()

        def search():
            store.search_knowledge(query=next(questions), domain="default")

        began = time.perf_counter()
        recall()
        found = {"first `recall` in a new process (s)": time.perf_counter() - began}
        found["`recall` (ms)"] = median_ms(recall, len(QUESTIONS), warm_up=3 * len(QUESTIONS))
        found["hybrid `search_knowledge` (ms)"] = median_ms(search, 50, warm_up=100)
        found["`remember`, then `recall` (ms)"] = median_ms(alternate, 10)
        found["`remember` (ms)"] = remember_ms(store, time.time_ns())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found | {
        "peak of the Python process (MB)": peak / (1e6 if sys.platform == "darwin" else 1e3)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000, help=f"More than {FIRST}.")
    parser.add_argument("--no-peer", action="store_true", help="Leave iglegais out.")
    options = parser.parse_args()
    # Started while this process is small, because a child inherits its parent's peak.
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context) as pool:
        pool.submit(int).result()
    texts, vectors = corpus(options.size)

    columns = {}
    with (
        throwaway_neo4j() as (home, at),
        Substrate.open(home=home, embedding_model="none", read_timeout=600) as store,
        neo4j.GraphDatabase.driver(at.url, auth=(at.username, at.password)) as driver,
    ):
        store.remember(content="The cast.", about=PEOPLE)
        for start, stop in ((0, FIRST), (FIRST, options.size)):
            fill(store, driver, texts, vectors, start, stop)
            with ProcessPoolExecutor(1, context) as pool:
                columns[f"{stop:,} memories"] = pool.submit(measure, home).result()
        np.save(path := home / "vectors.npy", vectors)
        peers = {}
        if not options.no_peer:
            peers = iglegais_peer.ask(
                "speed", texts=texts, vectors=str(path), questions=QUESTIONS[:22]
            )

    small, large = columns.values()
    rows = [[name, f"{small[name]:.1f}", f"{large[name]:.1f}"] for name in small]
    rows += [
        [f"iglegais `recall`, {kind} install (ms)", "", f"{ms:.1f}"] for kind, ms in peers.items()
    ]
    print(machine(), table(["", *columns], rows), sep="\n\n")


if __name__ == "__main__":
    main()
