"""All that the naive model believes after one commit."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from naive_time import ALWAYS, NOTHING, Run, nearest, standing


class Refused(Exception):
    """The product must refuse the call, with this code."""


class Content(NamedTuple):
    type: str
    sub_labels: frozenset = frozenset()
    description: str = ""
    confidence: float | None = None
    sources: list | None = None
    t_valid: int | None = None


class Version(NamedTuple):
    reason: str
    content: Content
    name: str
    aliases: frozenset
    day: int
    session_id: str
    note: str | None


@dataclass(frozen=True)
class Thing:
    """An entity. Its cells hold version numbers."""

    key: int
    domain: str
    name: str
    aliases: frozenset = frozenset()
    versions: tuple = ()
    cells: tuple = NOTHING
    last_cells: tuple = NOTHING
    """The latest cells that held anything."""
    confirmations: tuple = ()
    """Pairs of a version number and a day."""
    hidden: int = 0
    """How many versions the history no longer shows."""
    merged_into: int | None = None

    @property
    def is_wrong(self):
        return not any(self.cells) and self.merged_into is None

    def state(self, day):
        return nearest(self.cells, day) if any(self.cells) else Run(ALWAYS, len(self.versions))

    def content(self, day):
        return self.versions[self.state(day).value - 1].content

    def status(self, day):
        if any(self.cells):
            return standing(self.state(day).days, day)
        return "wrong" if self.is_wrong else "merged"


class Saying(NamedTuple):
    """What a connection says of one day."""

    label: str | None = None
    note: str | None = None
    confidence: float | None = None
    properties: dict | None = None
    at: int | None = None


@dataclass(frozen=True)
class Link:
    """A connection. Its cells hold Sayings."""

    id: int
    source: int
    type: str
    target: int
    day: int
    first_dates: tuple
    labels: frozenset
    """Every label that it has had."""
    cells: tuple
    last_cells: tuple
    last_change: str = "created"

    @property
    def ends(self):
        return {self.source, self.target}


class Session(NamedTuple):
    domain: str
    user: str
    summary: str | None = None
    """None while it is open."""


@dataclass
class World:
    day: int
    author: str | None = None
    """The session that made this commit."""
    domains: dict = field(default_factory=dict)
    sessions: dict = field(default_factory=dict)
    things: dict = field(default_factory=dict)
    links: dict = field(default_factory=dict)

    @property
    def facts(self):
        return self.domains, self.sessions, self.things, self.links

    def copy(self, day):
        return World(day, None, *map(dict, self.facts))

    def update(self, thing, **changes):
        self.things[thing.key] = replace(self.things[thing.key], **changes)
        return self.things[thing.key]

    def require(self, domain):
        if domain not in self.domains:
            raise Refused("not_found")
        return domain

    def named(self, domain):
        """The things that have a name in the domain; with None, in any."""
        return [
            thing
            for thing in self.things.values()
            if domain in (None, thing.domain) and thing.merged_into is None
        ]

    def candidates(self, name, domain):
        things = self.named(domain)
        return (
            [t for t in things if t.name == name]
            or [t for t in things if name in t.aliases]
            or [t for t in things if name.lower() in map(str.lower, (t.name, *t.aliases))]
        )

    def find(self, name, domain):
        return only(self.candidates(name, domain and self.require(domain)))

    def survivor(self, key):
        into = self.things[key].merged_into
        return key if into is None else self.survivor(into)

    def is_visible(self, link):
        return not any(self.things[end].is_wrong for end in link.ends)

    def in_force(self, day):
        return [link for link in self.links.values() if link.cells[int(day)]]


def only(found):
    if len(found) != 1:
        raise Refused("ambiguous" if found else "not_found")
    return found[0]


def between(start, end, default=ALWAYS):
    """The days from `start` to `end`, either of which `default` may supply."""
    days = range(default.start if start is None else start, default.stop if end is None else end)
    if not days:
        raise Refused("invalid_time")
    return days


def window(during, default=ALWAYS):
    return between(during.get("start"), during.get("end"), default) if during else default
