"""Importing the generated events of temporal.py, beside TGMS, and the first queries afterwards.

    python benchmarks/imports.py [--events 1000000]

Each step is a process of its own, which times its public call. Ours reads a CSV file, and TGMS is
handed events that are already in memory.
"""

import argparse
import shutil
import sys
from contextlib import ExitStack

import numpy as np
from harness import machine, peer, table, throwaway_neo4j
from temporal import HERE, Worker, synthetic

EMPTY = "empty"
"""The domain of the first import."""


def steps(data, home):
    """The name, the milliseconds and our peak of memory in bytes, of each."""
    file, count = home / "events.csv", len(data.events)
    np.savetxt(file, data.events, "%d", ",", header="source,target,at", comments="")
    window = {"start": 0, "end": int(data.events[-1, 2]) + 1}

    def ours(domain, job, **arguments):
        with ExitStack() as stack:
            command = [sys.executable, HERE / "temporal_substrate.py"]
            worker = Worker(stack, command, home=str(home), domain=domain, **window)
            return *worker.once(job, **arguments), worker.once("memory")[1]

    def load(name, domain, expected):
        ms, stored, peak = ours(domain, "load", file=str(file))
        if stored != expected:
            sys.exit(f"{name}: {stored} connections were added, not {expected}.")
        return name, ms, peak

    yield load("Import into an empty store", EMPTY, count)
    ms, reached, peak = ours(EMPTY, "reach", source=data.source)
    yield "First query after it, in a new process", ms, peak
    with ExitStack() as stack:
        python = peer("imports", "tgms==0.8.0", "pandas") / "python"
        command = [python, HERE / "temporal_peers.py", "tgms"]
        tgms = Worker(stack, command, folder=str(home / "tgms"), **window)
        yield "Import, by TGMS", tgms.once("load", file=str(file))[0], None
    yield load("Import into a store in use", "in use", count)
    yield load("The same file again, which adds nothing", "in use", 0)
    shutil.rmtree(home / "cache")
    ms, pulled, peak = ours("in use", "reach", source=data.source)
    if pulled != reached:
        sys.exit("The two imports give different answers.")
    yield "First query with no cache", ms, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=1_000_000)
    options = parser.parse_args()
    rows = []
    with throwaway_neo4j() as (home, _):
        for name, ms, peak in steps(synthetic("", options.events), home):
            rows.append([name, f"{ms / 1000:.1f}", peak >> 20 if peak else ""])
            print(*rows[-1], file=sys.stderr)
    print(table([f"{options.events:,} events", "Seconds", "Peak MB"], rows), machine(), sep="\n\n")


if __name__ == "__main__":
    main()
