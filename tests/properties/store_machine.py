"""Makes the same calls to the product and to the naive model, and compares all that they say."""

import os
from itertools import count
from math import inf
from random import Random

import naive_connections
import naive_entities
import naive_reads
from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule
from invariants import dump, faults, rewrites, valid
from naive_reads import Unordered
from naive_time import BEGINNING, END, iso, micros, runs
from naive_world import Refused, World
from random_calls import DOMAINS, READS, WRITES, Caller

from mcp_substrate.model.errors import SubstrateError

FIRST_DAY = 15
STEPS = 50
READS_PER_WRITE = float(os.environ.get("SUBSTRATE_TEST_READS_PER_WRITE", 1))

_TIMES = {"valid_from", "valid_to", "at", "t_valid", "start", "end", "valid_at", "known_at"}
_SEEDS = st.integers(0, 2**32)


class Calendar:
    """The wall clock of a run. Each write has a day to itself, so the future does arrive."""

    today = FIRST_DAY

    def now(self):
        return micros(self.today)


class StoreMachine(RuleBasedStateMachine):
    """`whole` and `paged` are notebooks on one empty store, without and with a size limit."""

    def __init__(self, whole, paged, raw, calendar, tally, salt):
        super().__init__()
        self.whole, self.paged, self.raw = whole, paged, raw
        self.calendar, self.tally, self.salt = calendar, tally, salt
        self.worlds = [World(FIRST_DAY)]
        whole.call("list_domains")  # Starts the store's clock before the first write's day.
        self.graph = dump(raw)
        self.pinned = []
        self.settle_in()

    def caller(self, seed):
        # Hypothesis favours a few seeds, and the same seed should not mean the same call.
        random = Random(f"{self.salt} {self.calendar.today} {seed}")
        return Caller(random, self.worlds[-1], self.calendar.today + 1)

    def settle_in(self):
        for domain in DOMAINS:
            self.write("create_domain", {"name": domain, "description": ""})
            self.write("begin_session", {"domain": domain, "purpose": "Begin", "user": "A"})
        session = {"session_id": next(iter(self.worlds[-1].sessions))}
        names = ["Ash", "Birch", "Cedar"]
        entities = [{"name": name, "type": "Insight", "description": "amber"} for name in names]
        self.write("create_knowledge", session | {"entities": entities})
        spell = {"name": "Ash", "description": "onyx", "valid_from": 10, "valid_to": 40}
        self.write("evolve_knowledge", session | spell)
        links = [{"source": name, "type": "REQUIRING", "target": "Ash"} for name in names[1:]]
        self.write("create_connections", session | {"connections": links})

    @rule(seed=_SEEDS)
    def write_then_read(self, seed):
        caller = self.caller(seed)
        self.write(*caller.call(WRITES))
        self.check_graph()
        caller.world = self.worlds[-1]
        for _ in range(int(READS_PER_WRITE + caller.random.random())):
            self.read_at_random(caller)

    def read_at_random(self, caller):
        # A quarter of a day in, or a microsecond before the next.
        offsets = [0, 0, 0.25, 1 - 1 / 86_400e6]
        valid_at = caller.day(caller.thing()) + caller.pick(offsets)
        known_at = caller.random.randint(FIRST_DAY + 4, caller.today) + caller.pick(offsets)
        tool, arguments = caller.call(READS)
        clocks = caller.maybe(0.5, known_at=known_at)
        if tool not in ("list_domains", "get_session_history"):
            clocks |= caller.maybe(0.7, valid_at=valid_at)
        self.read(caller.pick([self.whole, self.whole, self.paged]), tool, arguments, clocks)

    def repeat_every_read(self):
        for notebook, tool, arguments, reply in self.pinned:
            again = _read(notebook, tool, arguments)
            assert _facts(again) == _facts(reply), f"{tool} {arguments} has changed its answer"
            self.tally["pinned reads repeated", "done"] += 1

    def write(self, tool, arguments):
        self.calendar.today += 1
        note(f"day {self.calendar.today}: {tool} {arguments}")
        reply = _attempt(self.whole.call, tool, **_sent(arguments))
        world = self.worlds[-1].copy(self.calendar.today)
        model = getattr(naive_connections if "connections" in tool else naive_entities, tool)
        expected = _attempt(model, world, **arguments, **_ids_given(tool, reply))
        if "refused" not in expected:
            if world.facts != self.worlds[-1].facts:
                self.worlds.append(world)
            expected["known_at"] = iso(self.worlds[-1].day)
        _compare(tool, reply, expected)
        self.tally[tool, "refused" if "refused" in reply else "done"] += 1

    def read(self, notebook, tool, arguments, clocks):
        note(f"  {tool} {arguments | clocks}")
        known_at = clocks.get("known_at", self.calendar.today)
        valid_at = clocks.get("valid_at", known_at)
        worlds = [world for world in self.worlds if world.day <= known_at]
        reply = _attempt(_read, notebook, tool, _sent(arguments | clocks))
        expected = _attempt(getattr(naive_reads, tool), worlds, valid_at, **arguments)
        if "refused" not in expected:
            expected |= {"valid_at": iso(valid_at), "known_at": iso(worlds[-1].day)}
        _compare(tool, reply, expected)
        self.tally[tool, "refused" if "refused" in reply else "done"] += 1
        if "refused" not in reply:
            learned = [change["at"] for change in reply.get("changes", ()) if "at" in change]
            assert learned == sorted(learned), "the log is out of order"
            pins = {clock: reply[clock] for clock in ("valid_at", "known_at")}
            self.pinned.append((notebook, tool, _sent(arguments) | pins, reply))

    def check_graph(self):
        before, graph, world = self.graph, dump(self.raw), self.worlds[-1]
        self.graph = graph
        _compare("the invariants", faults(graph) + rewrites(before, graph), [])
        commits = [commit["at"] for commit in graph.commits]
        _compare("the commits", commits, [micros(each.day) for each in self.worlds[1:]])
        if graph.commits == before.commits:
            assert (graph.nodes, graph.edges) == (before.nodes, before.edges), "written in passing"
        for entity_id, thing in zip(sorted(graph.entities), world.things.values(), strict=True):
            stored = [(valid(r), r.end.data["version"]) for r in _open(graph.states[entity_id])]
            due = [(_instants(run.days), run.value) for run in runs(thing.cells)]
            _compare(f"the state rows of {thing.name}", stored, due)
        _compare("the connections", sorted(graph.connections), list(world.links))
        for number, link in world.links.items():
            rows = _open(graph.connections[number])
            stored = [(valid(row), row.data.get("confidence")) for row in rows]
            due = [(_instants(run.days), run.value.confidence) for run in runs(link.cells)]
            _compare(f"the rows of connection {number}", stored, due)

    def teardown(self):
        self.repeat_every_read()


def _open(rows):
    return sorted((row for row in rows if "tx_to" not in row.data), key=valid)


def _instants(days):
    start = -inf if days.start == BEGINNING else micros(days.start)
    return start, inf if days.stop == END else micros(days.stop)


def _sent(value, key=None):
    """The arguments with times in place of days."""
    if isinstance(value, dict):
        return {name: _sent(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_sent(item) for item in value]
    return (iso(value) or "unbounded") if key in _TIMES else value


def _ids_given(tool, reply):
    """What the model cannot foresee: the ids that the store hands out."""
    if tool == "begin_session":
        return {"new_id": reply.get("result", {}).get("session_id")}
    if tool == "create_connections":
        made = [link["id"] for link in reply.get("result", ()) if link["created"]]
        spare = count(10**9)
        return {"new_ids": (made.pop(0) if made else number for number in spare)}
    return {}


def _attempt(function, /, *arguments, **named):
    try:
        return function(*arguments, **named)
    except Refused as refusal:
        return {"refused": str(refusal)}
    except SubstrateError as error:
        return {"refused": error.code, "message": str(error)}


def _read(notebook, tool, arguments):
    """All pages of a read, as one reply."""
    reply, *others = notebook.pages(tool, **arguments)
    for page in others:
        for key in ("result", "entities", "connections", "changes", "findings"):
            if key in page:
                reply[key] += page[key]
        assert all(page[key] == reply[key] for key in ("total", "valid_at", "known_at"))
    return reply


def _facts(reply):
    """A reply without what may change: rankings, and advice on what to call today."""
    reply = {key: value for key, value in reply.items() if key != "next_cursor"}
    reply["notice"] = "notice" in reply
    if "findings" in reply:
        reply["findings"] = [finding | {"call": None} for finding in reply["findings"]]
    if any(entity["score"] for entity in reply.get("entities", ())):
        unranked = (entity | {"score": None} for entity in reply["entities"])
        reply["entities"] = sorted(unranked, key=str)
    return reply


def _compare(what, actual, expected):
    gap = _gap(actual, expected)
    assert gap is None, f"{what}{gap}"


def _gap(actual, expected):
    """Where the reply first lacks what is expected, if it does. Its objects may have more keys."""
    if isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() <= actual.keys():
        parts = ((key, actual[key], item) for key, item in expected.items())
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        if isinstance(expected, Unordered):
            actual = _aligned(actual, expected)
        parts = zip(count(), actual, expected)
    else:
        return None if actual == expected else f" gave\n{actual}\nand the model\n{expected}"
    return next((f"[{key!r}]{gap}" for key, a, b in parts if (gap := _gap(a, b))), None)


def _aligned(actual, expected):
    """The reply's items in the model's order, with those that match nothing in the gaps."""
    left = dict(enumerate(actual))
    matches = [
        left.pop(next((i for i, other in left.items() if not _gap(other, item)), None), None)
        for item in expected
    ]
    return [left.popitem()[1] if match is None else match for match in matches]
