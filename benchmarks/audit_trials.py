"""Random writes after a saved answer. Plain Python models say whether the answer changed.

Trials are data, so that any system can be put through the same ones.
"""

import random
from collections import Counter
from itertools import combinations
from typing import NamedTuple

from audit_claims import arrivals, iso, step

SPAN = 100_000
DELTA = SPAN // 10


class Trial(NamedTuple):
    question: dict
    writes: list
    answers: list
    """The model's, before the writes and after each."""


def _trials(world, rng, count):
    for _ in range(count):
        question = world.question(rng)
        answers, writes = [world.answer(question)], []
        for _ in range(rng.choice([1, 1, 1, 3])):
            writes.append(world.write(rng, question))
            answers.append(world.answer(question))
        yield Trial(question, writes, answers)


class Events:
    """Messages among 24 nodes in three groups, at distinct seconds."""

    nodes = tuple(f"n{n:02}" for n in range(24))

    def __init__(self, seed):
        self._rng = random.Random(seed)
        self._seconds = self._rng.sample(range(1, SPAN), SPAN - 1)
        self._events, self._n_made = {}, 0
        self.first = [self._add(self._rng) for _ in range(200)]

    def trials(self, count):
        return list(_trials(self, self._rng, count))

    def _add(self, rng):
        group = 8 * rng.randrange(3)
        a, b = rng.sample(self.nodes[group : group + 8] if rng.random() < 0.85 else self.nodes, 2)
        self._n_made += 1
        self._events[self._n_made] = (a, b, self._seconds.pop())
        return {"do": "add", "key": self._n_made, "event": self._events[self._n_made]}

    def write(self, rng, _):
        action = rng.choice(["add", "add", "retract", "retract", "move", "annotate"])
        if action == "add" or len(self._events) < 150:
            return self._add(rng)
        key = rng.choice(sorted(self._events))
        write = {"do": action, "key": key, "event": self._events[key]}
        if action == "retract":
            del self._events[key]
        elif action == "move":
            write["to"] = self._seconds.pop()
            self._events[key] = (*write["event"][:2], write["to"])
        else:
            write["weight"] = rng.random()
        return write

    def question(self, rng):
        width = rng.randrange(SPAN // 4, SPAN)
        start = rng.randrange(SPAN - width)
        kind = rng.choice(["reach", "senders", "sent", "cycles"])
        return {"kind": kind, "start": start, "end": start + width, "node": rng.choice(self.nodes)}

    def answer(self, question):
        found = (e for e in self._events.values() if question["start"] <= e[2] < question["end"])
        events = sorted(found, key=lambda event: event[2])
        if question["kind"] == "reach":
            return arrivals(events, question["node"])
        if question["kind"] == "senders":
            return dict(Counter(a for a, _, _ in events))
        if question["kind"] == "sent":
            return dict(Counter(b for a, b, _ in events if a == question["node"]))
        cycles = sum(
            (c, e, f) == (b, d, a)
            for i, (a, b, first) in enumerate(events)
            for (c, d, _), (e, f, _) in combinations(_soon(events[i + 1 :], first), 2)
        )
        return {"cycles": cycles, "events": len(events)}


def _soon(events, first):
    return [event for event in events if event[2] - first <= DELTA]


class EventStore:
    """Puts mcp-substrate through the trials of `Events`."""

    domain = "events"

    def __init__(self, substrate, world):
        self._substrate, self._ids = substrate, {}
        self._session = _begin(substrate, self.domain, world.nodes)
        self._add(world.first)

    def _add(self, writes):
        links = [
            {"source": a, "type": "INFORMING", "target": b, "at": iso(second)}
            for a, b, second in (write["event"] for write in writes)
        ]
        reply = self._substrate.create_connections(links, self._session)
        self._ids |= {w["key"]: c["id"] for w, c in zip(writes, reply["result"], strict=True)}
        return reply

    def write(self, write):
        if write["do"] == "add":
            return self._add([write])
        revision = {"id": self._ids[write["key"]], "action": "correct"}
        if write["do"] == "retract":
            revision["action"] = "retract"
        elif write["do"] == "move":
            revision["at"] = iso(write["to"])
        else:
            revision["properties"] = {"weight": write["weight"]}
        return self._substrate.revise_connections(self._session, [revision])

    def plan(self, question):
        node, window = question["node"], {key: iso(question[key]) for key in ("start", "end")}
        sent = {"group_by": ["target"], "nodes": [node], "role": "source"}
        tool, arguments = {
            "reach": ("temporal_reachability", {"source": node}),
            "senders": ("temporal_aggregate", {"group_by": ["source"]}),
            "sent": ("temporal_aggregate", sent),
            "cycles": ("temporal_motifs", {"pattern": "ab,bc,ca", "delta": f"{DELTA}s"}),
        }[question["kind"]]
        return {"steps": [step("s1", tool, domain=self.domain, **window, **arguments)]}


class Notes:
    """Entities in two domains, with dated connections within and between them."""

    today = 2100

    def __init__(self, seed):
        self._rng = random.Random(seed)
        self.homes = {f"e{n:02}": "notes" if n < 12 else "other notes" for n in range(16)}
        self._versions, self._wrong = dict.fromkeys(self.homes, 1), set()
        self._links, self._n_made = {}, 0
        self.first = [self._connect(self._rng, name) for name in [*self.homes] * 2]

    def trials(self, count):
        return list(_trials(self, self._rng, count))

    def _connect(self, rng, name):
        ends = rng.sample([name, rng.choice(sorted(self.homes.keys() - self._wrong - {name}))], 2)
        start = rng.randrange(2000, 2010)
        self._n_made += 1
        self._links[self._n_made] = (*ends, start, rng.choice([None, start + rng.randint(1, 8)]))
        return {"do": "connect", "key": self._n_made, "link": self._links[self._n_made]}

    def write(self, rng, question):
        """Half of them at or beside the entity asked about, where a change is likely."""
        near = [
            end for link in self._links.values() if question["name"] in link[:2] for end in link[:2]
        ]
        name = rng.choice(near if near and rng.random() < 0.5 else sorted(self.homes))
        action = rng.choice(["changed", "corrected", "confirm", "domain", *["link"] * 5, "wrong"])
        if name in self._wrong or (action == "wrong" and len(self._wrong) > 2):
            action = "changed"
        if action == "link":
            return self._relink(rng, name)
        if action in ("changed", "corrected", "wrong"):
            self._versions[name] += 1
            self._wrong = self._wrong | {name} if action == "wrong" else self._wrong - {name}
        return {"do": action, "name": name, "text": f"Take {self._versions[name]}"}

    def _relink(self, rng, name):
        own = {key: set(link[:2]) for key, link in self._links.items() if name in link[:2]}
        shown = [key for key, ends in own.items() if not self._wrong & ends]
        if rng.random() < 0.3 or len(shown) < 3:
            return self._connect(rng, name)
        key = rng.choice(shown)
        a, b, start, end = self._links.pop(key)
        if end is not None:
            return {"do": "retract", "key": key}
        self._links[key] = (a, b, start, start + rng.randint(1, 8))
        return {"do": "end", "key": key, "year": self._links[key][3]}

    def question(self, rng):
        kind = rng.choice(["entity", "around", "around", "query", "cited"])
        name = rng.choice(sorted(self.homes.keys() - self._wrong))
        return {"kind": kind, "name": name, "year": rng.choice([None, rng.randrange(2000, 2018)])}

    def answer(self, question):
        name, year = question["name"], question["year"] or self.today
        held = {k: x for k, x in self._links.items() if x[2] <= year < (x[3] or self.today + 1)}
        if question["kind"] == "query":
            return sum(link[0] == name for link in held.values())
        shown = {key: link for key, link in held.items() if not self._wrong & set(link[:2])}
        near = {name}
        if question["kind"] != "entity":
            near.update(end for link in shown.values() if name in link[:2] for end in link[:2])
        if question["kind"] == "cited":
            return len(near)
        # Each entity in a reply shows its latest version's number, and each connection its dates.
        among = {key: link for key, link in shown.items() if near >= set(link[:2])}
        return {entity: self._versions[entity] for entity in near}, among


_OUTGOING = """MATCH (:Entity {domain: $domain, name: $name})-[r:INFORMING]->()
WHERE r.tx_from <= $known_at AND coalesce($known_at < r.tx_to, true)
  AND r.valid_from <= $valid_at AND coalesce($valid_at < r.valid_to, true)
RETURN count(r) AS n"""


class NoteStore:
    """Puts mcp-substrate through the trials of `Notes`."""

    def __init__(self, substrate, world):
        self._substrate, self._homes, self._ids = substrate, world.homes, {}
        self.domain = min(world.homes.values())
        for domain in sorted(set(world.homes.values())):
            names = [name for name, home in world.homes.items() if home == domain]
            self._session = _begin(substrate, domain, names)
        for write in world.first:
            self.write(write)

    def write(self, write):
        substrate, session, action = self._substrate, self._session, write["do"]
        if action == "connect":
            a, b, start, end = write["link"]
            link = {"source": a, "type": "INFORMING", "target": b, "label": f"l{write['key']}"}
            link |= {"source_domain": self._homes[a], "target_domain": self._homes[b]}
            dates = {"valid_from": str(start), "valid_to": end and str(end)}
            reply = substrate.create_connections([link | dates], session)
            self._ids[write["key"]] = reply["result"][0]["id"]
            return reply
        if action in ("end", "retract"):
            at = str(write["year"]) if action == "end" else None
            revision = {"action": action, "id": self._ids[write["key"]], "at": at}
            return substrate.revise_connections(session, [revision])
        name, domain = write["name"], self._homes[write["name"]]
        if action == "domain":
            return substrate.create_domain(f"spare {name}", "Made once.")
        if action == "confirm":
            return substrate.confirm_knowledge(session, [name], domain=domain)
        if action == "wrong":
            return substrate.retract_knowledge(session, name, reason="wrong", domain=domain)
        return substrate.evolve_knowledge(
            session, name, write["text"], domain=domain, reason=action
        )

    def plan(self, question):
        name, kind, year = question["name"], question["kind"], question["year"]
        domain, clock = self._homes[name], {"valid_at": year and f"{year}-07-01"}
        if kind == "query":
            params = {"domain": domain, "name": name}
            return {"steps": [step("s1", "read_cypher", query=_OUTGOING, params=params)], **clock}
        steps = [
            step("s1", "get_knowledge", names=[name], domain=domain, hops=int(kind != "entity"))
        ]
        if kind != "cited":
            return {"steps": steps, **clock}
        self._substrate.run_plan(steps, "cited", self.domain, **clock)
        cited = {"from": "s1.entities", "answer": "cited"}
        return {"steps": [step("s1", "compute", fn="count", input=cited)]}


def _begin(substrate, domain, names):
    substrate.create_domain(domain, "For trials.")
    session = substrate.begin_session(domain, "Trials")["result"]["session_id"]
    substrate.create_knowledge(session, [{"name": name, "type": "Actor"} for name in names])
    return session


def campaign(substrate, store, trials):
    """How often each (whether it changed, verdict) came up, and how often witnesses were wrong."""
    counts = Counter()
    for trial in trials:
        substrate.run_plan(**store.plan(trial.question), save_as="trial", domain=store.domain)
        commits = [store.write(write)["known_at"] for write in trial.writes]
        found = substrate.check_freshness(answer="trial", domain=store.domain)
        changed = trial.answers[0] != trial.answers[-1]
        counts[changed, found["verdict"]] += 1
        causes = {at for i, at in enumerate(commits) if trial.answers[i] != trial.answers[i + 1]}
        named = {witness["at"] for witness in found["witnesses"]}
        counts["wrong witnesses"] += not named <= causes or bool(named) != changed
    return counts
