"""True and false claims about two stores. Their truth comes from plain Python models."""

import random
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import groupby
from typing import NamedTuple

FAULTS = ("off by one", "wrong name", "missing member", "wrong order", "wrong clock")
PER_QUESTION = 3


class Facts(NamedTuple):
    """What a plan must find, by path."""

    numbers: dict
    texts: dict
    lists: dict


def step(step_id, tool, **arguments):
    return {"id": step_id, "tool": tool, "arguments": arguments}


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def arrivals(events, source):
    """The earliest arrival at each node. Events are in time order, and those of a second chain."""
    reached = {source: None}
    for second, tied in groupby(events, key=lambda event: event[2]):
        tied = list(tied)
        while new := [b for a, b, *_ in tied if a in reached and b not in reached]:
            reached |= dict.fromkeys(new, second)
    del reached[source]
    return reached


class Messages:
    """A log of (source, target, second), imported in two parts so that there are two beliefs."""

    def __init__(self, substrate, events, folder):
        first = [event for event in events if event[2] % 4]
        self.clocks = []
        for part, known in ((first, first), ([e for e in events if not e[2] % 4], events)):
            file = folder / f"messages-{len(self.clocks)}.csv"
            lines = (f"{a},{b},{iso(second)}\n" for a, b, second in part)
            file.write_text("source,target,at\n" + "".join(lines))
            substrate.import_file(file, "messages")
            self.clocks.append(({"known_at": substrate.list_domains()["known_at"]}, known))
        self.events, self.names = first, sorted({name for e in events for name in e[:2]})

    def question(self, rng):
        i = rng.randrange(len(self.events) - 10)
        source, _, start = self.events[i]
        end = self.events[min(i + rng.randrange(10, 1500), len(self.events) - 1)][2] + 1
        scope = {"domain": "messages", "start": iso(start), "end": iso(end)}
        top = {"fn": "topk", "input": {"from": "senders.rows"}, "field": "count", "k": 5}
        steps = [
            step("reach", "temporal_reachability", source=source, **scope),
            step("senders", "temporal_aggregate", group_by=["source"], **scope),
            step("top", "compute", **top),
            step("sent", "compute", fn="sum", input={"from": "senders.rows[*].count"}),
        ]

        def facts(events):
            inside = [event for event in events if start <= event[2] < end]
            reached = sorted(arrivals(inside, source).items(), key=lambda pair: pair[::-1])
            counts = sorted(Counter(e[0] for e in inside).items(), key=lambda p: (-p[1], p[0]))
            return Facts(
                {
                    "reach.total": len(reached),
                    "sent.value": len(inside),
                    "top.rows[0].count": counts[0][1],
                },
                {"top.rows[0].source": counts[0][0], "reach.rows[-1].name": reached[-1][0]},
                {
                    "reach.rows[*].name": [name for name, _ in reached],
                    "top.rows[*].source": [name for name, _ in counts[:5]],
                },
            )

        (clocks, events), (_, others) = rng.sample(self.clocks, 2)
        return steps, clocks, facts(events), facts(others)


class Careers:
    """Who worked where in which years, with a fifth of it later corrected."""

    YEARS = range(2000, 2020)

    def __init__(self, substrate, rng, n_people):
        self.people = [f"Person {n:03}" for n in range(n_people)]
        self.firms = [f"Firm {letter}" for letter in "ABCDEF"]
        self.names = self.people + self.firms
        substrate.create_domain("careers", "Who worked where.")
        session = substrate.begin_session("careers", "Record careers")["result"]["session_id"]
        listed = [{"name": n, "type": "Actor", "description": "Grade 0"} for n in self.names]
        substrate.create_knowledge(session, listed)
        promoted = {person: rng.choice(self.YEARS) for person in self.people}
        for person, year in promoted.items():
            substrate.evolve_knowledge(session, person, "Grade 1", valid_from=str(year))
        jobs = [
            (person, firm, *sorted(rng.sample(self.YEARS, 2)))
            for person in self.people
            for firm in rng.sample(self.firms, 3)
        ]
        links = [
            {"source": person, "type": "COMPOSING", "target": firm}
            | {"valid_from": str(start), "valid_to": str(end)}
            for person, firm, start, end in jobs
        ]
        made = substrate.create_connections(links, session)
        grades = {person: (year, "Grade 1") for person, year in promoted.items()}
        self.beliefs = [(made["known_at"], jobs, grades)]

        wrong = set(rng.sample(range(len(jobs)), len(jobs) // 5))
        gone = [{"action": "retract", "id": made["result"][i]["id"]} for i in wrong]
        substrate.revise_connections(session, gone)
        grades = dict(grades)
        for person in rng.sample(self.people, n_people // 5):
            substrate.evolve_knowledge(session, person, "Grade 2", reason="corrected")
            grades[person] = (promoted[person], "Grade 2")
        kept = [job for i, job in enumerate(jobs) if i not in wrong]
        self.beliefs.append((substrate.list_domains()["known_at"], kept, grades))

    def question(self, rng):
        firm, person = rng.choice(self.firms), rng.choice(self.people)
        steps = [
            step("firm", "get_knowledge", names=[firm], domain="careers"),
            step("person", "get_knowledge", names=[person], domain="careers", hops=0),
            step("staff", "compute", fn="count", input={"from": "firm.connections"}),
        ]

        def facts(belief, year):
            _, jobs, grades = self.beliefs[belief]
            staff = [p for p, f, start, end in jobs if f == firm and start <= year < end]
            since, grade = grades[person]
            texts = {"person.entities[0].description": grade if year >= since else "Grade 0"}
            return Facts(
                {"staff.value": len(staff), "firm.total": len(staff) + 1},
                texts | ({"firm.connections[0].source": staff[0]} if staff else {}),
                {"firm.connections[*].source": staff},
            )

        belief, (year, other_year) = rng.randrange(2), rng.sample(self.YEARS, 2)
        clocks = {"known_at": self.beliefs[belief][0], "valid_at": f"{year}-07-01"}
        other = rng.choice([(1 - belief, year), (belief, other_year)])
        return steps, clocks, facts(belief, year), facts(*other)


def claim(kind, path, expected):
    return {"kind": kind, "from": path, "expected": expected}


def some_in_order(rng, items):
    places = rng.sample(range(len(items)), rng.randint(2, min(len(items), 6)))
    return [items[i] for i in sorted(places)]


def claims_about(rng, facts, other, names):
    """By label: claims that are true, or have that fault. `other` holds at another clock."""
    found = defaultdict(list)
    for path, number in facts.numbers.items():
        kind = rng.choice(["count", "value"])
        found["true"].append(claim(kind, path, number))
        found["off by one"].append(claim(kind, path, number + rng.choice([-1, 1])))
        if other.numbers[path] != number:
            found["wrong clock"].append(claim(kind, path, other.numbers[path]))
    for path, text in facts.texts.items():
        found["true"].append(claim("value", path, text))
        found["wrong name"].append(
            claim("value", path, rng.choice([n for n in names if n != text]))
        )
        if other.texts.get(path, text) != text:
            found["wrong clock"].append(claim("value", path, other.texts[path]))
    for path, items in facts.lists.items():
        stranger = rng.choice(sorted(set(names) - set(items)))
        found["true"] += [claim("count", path, len(items)), claim("none", path, stranger)]
        found["off by one"].append(claim("count", path, len(items) + rng.choice([-1, 1])))
        found["wrong name"].append(claim("member", path, stranger))
        if extra := [name for name in other.lists[path] if name not in items]:
            found["wrong clock"].append(claim("member", path, rng.choice(extra)))
        if not items:
            found["true"].append(claim("none", path, None))
            continue
        shuffled = rng.sample(items, len(items))
        found["true"] += [claim("member", path, shuffled[0]), claim("set", path, shuffled)]
        found["wrong name"].append(claim("set", path, [stranger, *shuffled[1:]]))
        found["missing member"].append(claim("none", path, rng.choice([None, shuffled[0]])))
        for left_out in shuffled[:2]:
            found["missing member"].append(claim("set", path, [n for n in items if n != left_out]))
        if set(other.lists[path]) != set(items):
            found["wrong clock"].append(claim("set", path, other.lists[path]))
        for _ in range(PER_QUESTION if len(items) > 1 else 0):
            ordered = some_in_order(rng, items)
            found["true"].append(claim("order", path, list(ordered)))
            i = rng.randrange(len(ordered) - 1)
            ordered[i : i + 2] = ordered[i + 1], ordered[i]
            found["wrong order"].append(claim("order", path, ordered))
    return found


def campaign(substrate, world, n_each, seed):
    """For true claims and each fault, the verdicts that at least `n_each` of them got."""
    rng, verdicts = random.Random(seed), {label: Counter() for label in ("true", *FAULTS)}
    while min(counts.total() for counts in verdicts.values()) < n_each:
        steps, clocks, facts, other = world.question(rng)
        found = claims_about(rng, facts, other, world.names)
        labelled = [(label, one) for label, claims in found.items() for one in claims]
        reply = substrate.verify_claims([one for _, one in labelled], steps, **clocks)
        for (label, _), verdict in zip(labelled, reply["verdicts"], strict=True):
            verdicts[label][verdict["verdict"]] += 1
    return verdicts
