"""A process that races others to write the same names, and prints what was acknowledged.

python racer.py WHO NAME...
"""

import json
import sys

from mcp_substrate import Substrate
from mcp_substrate.model.errors import NameTaken, VersionConflict

INCREMENTS = 3


def race(store, who, names):
    store.create_domain("race", "")
    session = store.begin_session("race", "Race", user=who)["result"]["session_id"]
    print("ready", flush=True)
    sys.stdin.readline()

    done = {"created": [], "evolved": [], "connected": []}
    for name in names:
        try:
            store.create_knowledge(session, [{"name": name, "type": "Insight", "description": "0"}])
            done["created"].append(name)
        except NameTaken:
            pass
    for name in names[1:]:
        evolved = store.evolve_knowledge(session, name, f"By {who}.")["result"]
        done["evolved"].append([name, evolved["version"], evolved["description"]])
        links = [
            {"source": name, "type": "REQUIRING", "target": names[0]},
            {"source": name, "type": "REQUIRING", "target": names[0], "label": who},
        ]
        made = store.create_connections(links, session)["result"]
        done["connected"] += [link["id"] for link in made if link["created"]]
    for _ in range(INCREMENTS):
        increment(store, session, names[0])
    return done


def increment(store, session, name):
    while True:
        [seen] = store.get_knowledge([name], "race", hops=0)["entities"]
        count, version = int(seen["description"]), seen["latest_version"]
        try:
            return store.evolve_knowledge(session, name, str(count + 1), expected_version=version)
        except VersionConflict:
            continue


if __name__ == "__main__":
    with Substrate.open() as opened:
        print(json.dumps(race(opened, sys.argv[1], sys.argv[2:])))
