"""Claims and freshness against plain Python models of the data, and beside TGMS.

    python benchmarks/audit.py claims [--size 1000]
    python benchmarks/audit.py freshness [--size 1000]
    python benchmarks/audit.py speed [--graph 1M] [--keep FOLDER]

`--size` is the least number of claims of each kind on each store, or the trials on each store.
`speed` can use the stores that temporal.py kept. CollegeMsg is read as temporal.py reads it.
A wrong verdict gives exit status 1.
"""

import argparse
import random
import statistics
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import audit_claims
import audit_trials
import temporal
from harness import machine, peer, table, throwaway_neo4j

from mcp_substrate import Substrate

WORKERS = Path(__file__).resolve().with_name("audit_workers.py")
VERDICTS = ("supported", "refuted", "incomplete", "unverifiable")


def peers():
    return peer("temporal", "tgms==0.8.0", "raphtory==0.17.0", "pandas")


def tgms(stack, folder, start, end):
    command = [peers() / "python", WORKERS, "tgms"]
    return temporal.Worker(stack, command, folder=str(folder), start=start, end=end)


def opened(stack, home):
    return stack.enter_context(Substrate.open(home=home, embedding_model="none", read_timeout=600))


def claims(stack, home, options):
    substrate, rows, n_wrong = opened(stack, home), [], 0
    worlds = {"Careers": audit_claims.Careers(substrate, random.Random(options.seed), 60)}
    if college := temporal.college():
        events = [(str(a), str(b), second) for a, b, second in college.events.tolist()]
        worlds["CollegeMsg"] = audit_claims.Messages(substrate, events, home)
    for name, world in worlds.items():
        found = audit_claims.campaign(substrate, world, options.size, options.seed)
        for label, counts in found.items():
            rows.append([f"{name}: {label}", counts.total(), *(counts[v] for v in VERDICTS)])
            n_wrong += counts.total() - counts["supported" if label == "true" else "refuted"]
    print(table(["Claims", "Made", *VERDICTS], rows))
    return n_wrong


def freshness(stack, home, options):
    substrate = opened(stack, home)
    events, notes = audit_trials.Events(options.seed), audit_trials.Notes(options.seed)
    trials = events.trials(options.size)
    store = audit_trials.EventStore(substrate, events)
    ours = {"Events": audit_trials.campaign(substrate, store, trials)}
    store = audit_trials.NoteStore(substrate, notes)
    ours["Notes"] = audit_trials.campaign(substrate, store, notes.trials(options.size))

    worker = tgms(stack, home / "tgms", 0, audit_trials.SPAN)
    _, outcomes = worker.once("trials", nodes=events.nodes, first=events.first, trials=trials)
    theirs = Counter()
    for trial, (answer, state) in zip(trials, outcomes, strict=True):
        if answer != trial.answers[0]:
            sys.exit(f"TGMS and the model disagree on {trial.question}.")
        theirs[trial.answers[0] != trial.answers[-1], "FRESH" if state == "FRESH" else "STALE"] += 1

    def row(label, counts):
        n_changed, n_same = (
            sum(counts[changed, verdict] for verdict in ("FRESH", "STALE", "UNDECIDABLE"))
            for changed in (True, False)
        )
        missed, alarms = n_changed - counts[True, "STALE"], n_same - counts[False, "FRESH"]
        return [label, n_changed, missed, n_same, alarms, f"{alarms / max(n_same, 1):.0%}"]

    rows = [row(f"{name}, mcp-substrate", counts) for name, counts in ours.items()]
    heading = ["Trials", "Changed", "Missed", "Unchanged", "False alarms", "Of unchanged"]
    print(table(heading, [*rows, row("Events, TGMS", theirs)]))
    misnamed = sum(counts["wrong witnesses"] for counts in ours.values())
    print(f"\nTrials whose witnesses were not the commits that changed the answer: {misnamed}")
    return misnamed + sum(missed + alarms for _, _, missed, _, alarms, _ in rows)


def speed(stack, home, options):
    if not (data := temporal.GRAPHS[options.graph]()):
        return 1
    run = temporal.Run(data, home, peers())
    run.load("events", data.events, "source,target,at")
    setup = {"domain": f"{data.name} events", "start": run.start, "end": run.end}
    ours = temporal.Worker(stack, [sys.executable, WORKERS, "substrate"], home=str(home), **setup)
    workers = {
        "mcp-substrate": ours,
        "TGMS": tgms(stack, run.folder / "events", run.start, run.end),
    }
    timings, n_wrong = {name: [] for name in workers}, 0
    ours.repeat("fresh", {"source": data.source}, temporal.WARM_UP_S[temporal.OURS])
    for _ in range(temporal.ROUNDS):
        for name, worker in workers.items():
            taken, verdict = worker.repeat("fresh", {"source": data.source}, temporal.TURN_S)
            timings[name] += taken
            n_wrong += verdict != "FRESH"
    us, them = (statistics.median(taken) for taken in timings.values())
    row = [data.name, f"{us:.1f} ms", f"{them:.0f} ms", f"{them / us:.0f}×"]
    print(f"{machine()}.\n\n{table(['Freshness, no later write', *workers, 'Faster'], [row])}")
    return n_wrong


def main():
    parts = {part.__name__: part for part in (claims, freshness, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=parts)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--graph", choices=temporal.GRAPHS, default="1M")
    parser.add_argument("--keep", type=Path, help="for speed: keep the loaded stores here")
    options = parser.parse_args()
    if options.keep and options.part != "speed":
        parser.error("Only speed takes --keep.")
    with ExitStack() as stack:
        home = options.keep or stack.enter_context(throwaway_neo4j())[0]
        n_wrong = parts[options.part](stack, home.resolve(), options)
    if n_wrong:
        sys.exit(f"Wrong verdicts: {n_wrong}")


if __name__ == "__main__":
    main()
