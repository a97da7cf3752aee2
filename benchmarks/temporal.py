"""The temporal tools beside TGMS and Raphtory, on the same data in one run.

    python benchmarks/temporal.py [college] [100k] [1M] [--keep FOLDER] [--chart FILE]

Each system runs in a process of its own, which times its whole public call. A job's answers must
agree before it is timed, and the systems then take turns, so that a busy moment falls on all.
CollegeMsg is read from the folder in SUBSTRATE_TEST_DATA, and left out if it is not there.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from harness import machine, peer, throwaway_neo4j
from temporal_report import OURS, RAPHTORY, TGMS, chart, tables

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("SUBSTRATE_TEST_DATA", HERE.parents[1] / "shared" / "data"))
ROUNDS = 5
TURN_S = 0.1
# Java compiles a statement only after many runs.
WARM_UP_S = {OURS: 1.5, TGMS: 0.2, RAPHTORY: 0}
SLOW_MS = 1_000
WRITES = 15


class Data(NamedTuple):
    name: str
    events: np.ndarray
    """Source, target and second, in time order."""
    source: str
    delta: int


def college():
    if not (file := DATA / "CollegeMsg.txt.gz").exists():
        print(f"Leaving out CollegeMsg: there is no {file}", file=sys.stderr)
        return None
    return Data("CollegeMsg", np.loadtxt(file, np.int64), "9", 3600)


def synthetic(name, m):
    """100 events a node, without ties. Seven in ten stay within a group of 50 nodes."""
    random, n = np.random.default_rng(7), m // 100
    source = random.integers(0, n, m)
    near, far = source // 50 * 50 + random.integers(0, 50, m), random.integers(0, n, m)
    target = np.where(random.random(m) < 0.7, near, far)
    target = np.where(target == source, (source + 1) % n, target)
    return Data(name, np.column_stack((source, target, np.arange(m) * 10)), "1", m // 5)


GRAPHS = {
    "college": college,
    "100k": lambda: synthetic("100k", 100_000),
    "1M": lambda: synthetic("1M", 1_000_000),
}


class Worker:
    """A process that serves one system's jobs until the stack closes."""

    def __init__(self, stack, command, **setup):
        self._process = stack.enter_context(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        print(json.dumps(setup), file=self._process.stdin, flush=True)

    def repeat(self, job, arguments, seconds):
        """The milliseconds of each call that began within `seconds`, and the last answer."""
        print(json.dumps([job, arguments, seconds]), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            sys.exit(f"{self._process.args[1:]} failed at {job}.")
        return json.loads(line)

    def once(self, job, **arguments):
        [ms], answer = self.repeat(job, arguments, 0)
        return ms, answer


def scan(data, max_wait):
    """Earliest arrivals under a waiting limit, in plain Python, for where TGMS refuses."""
    origin, first, latest = int(data.source), {}, {}
    for source, target, time in data.events.tolist():
        if source == origin or time - latest.get(source, -np.inf) <= max_wait:
            first.setdefault(target, time)
            latest[target] = time
    return {str(node): time for node, time in first.items() if node != origin}


class Run:
    """All jobs on one graph. `figures` has each job's milliseconds by system."""

    def __init__(self, data, home, peers):
        self.data, self.home, self.peers = data, home, peers
        self.folder = home / "benchmark" / data.name
        self.start, self.end = int(data.events[0, 2]), int(data.events[-1, 2]) + 1
        self.has_ties = bool((np.diff(data.events[:, 2]) == 0).any())
        self.figures = {}

    def ours(self, stack, shape, **more):
        command = [sys.executable, HERE / "temporal_substrate.py"]
        setup = {"domain": f"{self.data.name} {shape}", "start": self.start, "end": self.end}
        return Worker(stack, command, home=str(self.home), **setup | more)

    def peer(self, stack, name, **setup):
        command = [self.peers / "python", HERE / "temporal_peers.py", name]
        return Worker(stack, command, **setup)

    def tgms(self, stack, shape):
        folder = str(self.folder / shape)
        return self.peer(stack, "tgms", folder=folder, start=self.start, end=self.end)

    def record(self, job, figures):
        self.figures.setdefault(job, {}).update(figures)
        print(f"{self.data.name} {job}: {figures}", file=sys.stderr)

    def load(self, shape, rows, heading):
        """Write the rows as a file, and give it to both stores unless they were kept with it."""
        file, receipt = self.folder / f"{shape}.csv", self.folder / f"{shape}.loaded"
        if not receipt.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            np.savetxt(file, rows, "%d", ",", header=heading, comments="")
            for system, start in ((TGMS, self.tgms), (OURS, self.ours)):
                with ExitStack() as stack:
                    ms, stored = start(stack, shape).once("load", file=str(file))
                if stored != len(rows):
                    sys.exit(f"{system} stored {stored} of {len(rows)} rows. Use an empty folder.")
                self.record(f"load {shape}", {system: ms})
            receipt.touch()
        return str(file)

    def compare(self, label, job, workers, expected=None, **arguments):
        first = {system: worker.once(job, **arguments) for system, worker in workers.items()}
        ours = first[OURS][1]
        if not ours or expected not in (None, ours):
            sys.exit(f"{label}: our answer is wrong.")
        timings = {}
        for system, (ms, answer) in first.items():
            if isinstance(answer, dict) and "refused" in answer:
                self.record(label, {system: answer["refused"]})
            elif not self.agrees(job, system, answer, ours):
                sys.exit(f"{label}: {system} says {answer!s:.300}, and we say {ours!s:.300}")
            elif system == RAPHTORY and ms > SLOW_MS:
                self.record(label, {system: ms})
            else:
                timings[system] = []
                if ms < SLOW_MS or system == OURS:
                    workers[system].repeat(job, arguments, WARM_UP_S[system])
        for _ in range(ROUNDS):
            for system, taken in timings.items():
                if len(taken) < 3 or min(taken) < SLOW_MS:
                    taken += workers[system].repeat(job, arguments, TURN_S)[0]
        self.record(label, {system: statistics.median(ms) for system, ms in timings.items()})
        return ours

    def agrees(self, job, system, answer, ours):
        if (job, system) == ("triangles", TGMS) and self.has_ties:
            # It orders simultaneous events by a hash. Raphtory, which keeps them in the order of
            # the file as we do, is the exact check.
            return abs(answer - ours) <= ours / 100
        return answer == ours

    def events(self):
        data = self.data
        file = self.load("events", data.events, "source,target,at")
        shutil.rmtree(self.home / "cache", ignore_errors=True)
        with ExitStack() as stack:
            ours, tgms = self.ours(stack, "events"), self.tgms(stack, "events")
            raphtory = self.peer(stack, "raphtory")
            self.record("load events", {RAPHTORY: raphtory.once("load", file=file)[0]})
            idle = ours.once("memory")[1]
            self.record("cold", {OURS: ours.once("reach", source=data.source)[0]})

            two = {OURS: ours, TGMS: tgms}
            reached = self.compare("reach", "reach", two, source=data.source)
            scanned = None if self.has_ties else scan(data, data.delta)
            self.compare("wait", "reach", two, scanned, source=data.source, max_wait=data.delta)
            census = self.compare(
                "motifs", "motifs", {OURS: ours, RAPHTORY: raphtory}, delta=data.delta
            )
            self.compare("triangles", "triangles", two, census["ab,bc,ca"], delta=data.delta)
            self.compare("buckets", "buckets", two, width=-((self.start - self.end) // 100))
            self.compare("sources", "sources", two)
            self.record("memory", {OURS: (ours.once("memory")[1] - idle) / len(data.events)})
            self.first_queries(ours, reached)

    def first_queries(self, ours, reached):
        def first_query(worker):
            ms, answer = worker.once("reach", source=self.data.source)
            if answer != reached:
                sys.exit("A first query gave another answer than a warm one.")
            return ms

        timings = []
        for source, target, _ in self.data.events[:WRITES].tolist():
            ours.once("write", source=str(source), target=str(target))
            timings.append(first_query(ours))
        self.record("after write", {OURS: statistics.median(timings)})
        timings = []
        for _ in range(3):
            with ExitStack() as stack:
                timings.append(first_query(self.ours(stack, "events")))
        self.record("new process", {OURS: statistics.median(timings)})

    def intervals(self):
        """The same events, each lasting a twentieth of the whole span."""
        # A repeated interval is one connection to us and two to TGMS, so it is given once.
        firsts = np.unique(self.data.events, axis=0, return_index=True)[1]
        events = self.data.events[np.sort(firsts)]
        span, starts = self.end - self.start, events[:, 2]
        ends = starts + span // 20
        self.load("intervals", np.column_stack((events, ends)), "source,target,start,end")
        one = self.start + span // 4
        other = one + span // 40
        was, is_ = ((starts <= instant) & (instant < ends) for instant in (one, other))
        with ExitStack() as stack:
            two = {
                OURS: self.ours(stack, "intervals", paged=True),
                TGMS: self.tgms(stack, "intervals"),
            }
            # A node begins with its first edge.
            old, all_ = (np.unique(events[starts <= instant, :2]) for instant in (one, other))
            total = int((was ^ is_).sum()) + len(all_) - len(old)
            self.compare("difference", "difference", two, total, one=one, other=other)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("graphs", nargs="*", default=list(GRAPHS))
    parser.add_argument(
        "--keep", type=Path, help="keep the loaded stores here, so that later runs skip the imports"
    )
    parser.add_argument("--chart", type=Path, help="draw the last graph's figures in this SVG file")
    options = parser.parse_args()
    if unknown := set(options.graphs) - set(GRAPHS):
        parser.error(f"Choose among {', '.join(GRAPHS)}, not {', '.join(unknown)}.")
    peers = peer("temporal", "tgms==0.8.0", "raphtory==0.17.0", "pandas")
    results, loads = {}, [psutil.getloadavg()[0]]
    with ExitStack() as stack:
        home = options.keep or stack.enter_context(throwaway_neo4j())[0]
        for data in filter(None, (GRAPHS[name]() for name in options.graphs)):
            run = Run(data, home.resolve(), peers)
            for part in (run.events, run.intervals):
                part()
                loads.append(psutil.getloadavg()[0])
            results[data.name] = run.figures
    if not results:
        sys.exit("There was no graph to run on.")
    print(f"{machine()}. Load average {min(loads):.1f} to {max(loads):.1f}.\n\n{tables(results)}")
    if options.chart:
        options.chart.write_text(chart(*results.popitem()), encoding="utf-8")


if __name__ == "__main__":
    main()
