"""The temporal tools alone, on the generated graph of temporal.py at ten times its size.

    python benchmarks/temporal_scale.py [--events 10000000] [--keep FOLDER]

Ten million events need about 6 GB of disk. With --keep, later runs skip the import.
"""

import argparse
import shutil
import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import imports
from harness import machine, median_ms, table, throwaway_neo4j
from temporal import scan, synthetic
from temporal_substrate import Ours
from temporal_worker import Job


def load(home, data):
    if (receipt := home / f"{data.name}.loaded").exists():
        return
    for name, ms, peak in islice(imports.steps(data, home), 2):
        print(f"{name}: {ms / 1000:,.1f} s, {peak >> 20} MB", flush=True)
    receipt.touch()


def jobs(ours, data):
    call, scope, end = ours.substrate.call, ours.scope, int(data.events[-1, 2]) + 1
    ends = {"source": data.source, "target": "700"}
    sides = {"a": {"source": data.source}, "relation": "before", "gap": "1h"}
    return {
        "Reachability, listing 10,000 nodes": ours.reach(data.source),
        "With a waiting limit": ours.reach(data.source, data.delta),
        "The five earliest paths": Job(lambda: call("temporal_paths", scope | ends)),
        "All 36 motifs": ours.motifs(data.delta),
        "Cyclic triangles": ours.triangles(data.delta),
        "Counts in 100 buckets": ours.buckets(-(-end // 100)),
        "Counts by source": ours.sources(),
        "What came within an hour after one node's events": Job(
            lambda: call("temporal_overlaps", scope | sides)
        ),
    }


def check(ours, data):
    """Against a plain scan, and the two motif kernels against each other."""

    def answer(job):
        return job.answer(job.call())

    arrivals = sorted(scan(data, data.delta).values())[:10_000]
    if sorted(answer(ours.reach(data.source, data.delta)).values()) != arrivals:
        sys.exit("The arrivals are wrong.")
    if answer(ours.motifs(data.delta))["ab,bc,ca"] != answer(ours.triangles(data.delta)):
        sys.exit("The counts of triangles disagree.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    data = synthetic(f"{options.events:,}", options.events)
    with ExitStack() as stack:
        home = options.keep or stack.enter_context(throwaway_neo4j())[0]
        load(home, data)
        shutil.rmtree(home / "cache", ignore_errors=True)
        ours = Ours(home, imports.EMPTY, 0, int(data.events[-1, 2]) + 1)
        timings = {"First query ever (cold pull)": median_ms(ours.reach(data.source).call, 1, 0)}
        for name, job in jobs(ours, data).items():
            timings[name] = median_ms(job.call, 3)
            print(name, timings[name], file=sys.stderr)
        peak_mb = ours.memory().call() >> 20
        check(ours, data)
    rows = [[name, f"{ms:,.0f}"] for name, ms in timings.items()]
    print(machine(), table(["Job, in ms", data.name], rows), f"Peak: {peak_mb} MB", sep="\n\n")


if __name__ == "__main__":
    main()
