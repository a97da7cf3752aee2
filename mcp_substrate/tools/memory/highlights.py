"""The sections of an overview, each the most important first. Import this late, for numpy."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from mcp_substrate.model import names, ontology, terms, times
from mcp_substrate.search import english, periods, rivals
from mcp_substrate.search.candidates import Candidate
from mcp_substrate.store.columns.texts import Mask
from mcp_substrate.store.records import entities
from mcp_substrate.tools.memory import fields, views
from mcp_substrate.tools.memory.fields import Entry
from mcp_substrate.tools.memory.finding import Search

_READ = 150
"""How many of the latest memories are read for the names and dates in their words."""
_MOST_PEOPLE = 10
_MOST_DOUBTS = 3
_ENTRY_CHARS = 200
_SAME_APPOINTMENT = 0.4
"""The overlap, dates aside, from which two texts tell of one appointment."""
_NAME = re.compile(r"\b[A-ZÀ-Þ][^\W\d_]+(?: [A-ZÀ-Þ][^\W\d_]+)*")


class Highlights:
    def __init__(self, search: Search, max_tokens: int) -> None:
        self._search = search
        self._texts = texts = search.texts
        self._now = search.snapshot.valid_at
        self._memories = search.standing & ~texts.rows["blank"]
        # An entry takes at least this many tokens.
        self._most = max(_READ, max_tokens // 15)
        self.count = len(np.unique(texts.rows["node"][self._memories]))
        self.user = next(iter(search.user.names), None)

    @cached_property
    def pinned(self) -> list[Candidate]:
        return self._newest(self._texts.labelled([ontology.PINNED]) & self._search.begun)

    def sections(self) -> dict[str, Iterator[Any]]:
        subjects = self._newest(self._texts.named & self._search.begun)
        introduction = [] if (row := self._search.user.row) is None else self._search.load([row])
        return {
            "pinned": (_entry(memory, None) for memory in self.pinned),
            "upcoming": map(_entry, self._upcoming()),
            "people": iter(self._people()),
            "in_doubt": self._doubts(),
            "subjects": map(_entry, [*introduction, *subjects]),
            "recent": map(_entry, self._latest),
        }

    def _newest(self, among: Mask) -> list[Candidate]:
        rows = np.flatnonzero(self._memories & among)
        rows = rows[np.lexsort([self._texts.rows[key][rows] for key in ("node", "written")])]
        found = self._search.load(rows[::-1][: self._most].tolist())
        return [memory for memory in found if self._search.stands_as_told(memory)]

    @cached_property
    def _latest(self) -> list[Candidate]:
        return self._newest(self._search.begun)

    @cached_property
    def _retold(self) -> dict[int, Candidate]:
        """By row, the later memory in the same words as each of the latest that has one."""
        plain = [memory for memory in self._latest if not memory.subject and memory.at is None]
        return {a.row: b for a, b in rivals.retold(plain, self._search.user)}

    def _upcoming(self) -> list[Candidate]:
        """The soonest first: by `at`, else by a date in the words."""
        told, at = self._search.dates
        zone = times.display().zone
        [today] = periods.named("today", self._now, zone)
        ahead = np.flatnonzero(self._memories & (at >= today.start) & (at > told))
        soonest = ahead[np.argsort(at[ahead], kind="stable")][: self._most]
        # A state that is only handed back to is no news.
        found = {m: m.at for m in self._search.load(soonest.tolist()) if m.at == at[m.row] and m.at}
        months = self._texts.holding_any(list(periods.MONTH_TERMS), self._memories)
        for memory in (*self._latest, *self._newest(months)):
            day = memory.at is None and periods.day_ahead(memory.text, memory.told, zone)
            if day and day.end > self._now:
                found[memory] = day.start
        standing = [m for m in found if self._search.stands(m) and m.row not in self._retold]
        moved = [memory for memory in standing if english.reschedules(memory.text)]
        # Of an appointment and the news that it moved, the news is listed first.
        for news in moved:
            for memory in standing:
                if (
                    news.was_told_after(memory)
                    and english.overlap(*(periods.without(m.text) for m in (news, memory)))
                    >= _SAME_APPOINTMENT
                ):
                    found[news] = min(found[news], found[memory] - 1)
        return sorted(standing, key=found.__getitem__)

    def _people(self) -> list[str]:
        """By the memories linked to each name, or by how many of the latest have it."""
        ids, counts = self._texts.topics(self._now, self._memories)
        top = np.argsort(-counts, kind="stable")[:_MOST_PEOPLE]
        linked = dict(zip(ids[top].tolist(), counts[top].tolist(), strict=True))
        topics = entities.load(self._search.snapshot, linked).values()
        found = Counter({e.name: linked[e.id] for e in topics if not names.is_generated(e.name)})
        texts = [memory.text for memory in self._latest]
        found |= Counter({name: n for name, n in names_in(texts).items() if n > 1})
        ordered = sorted(found, key=lambda name: (-found[name], name))
        return [name for name in ordered if not self._search.user.is_called(name)][:_MOST_PEOPLE]

    def _doubts(self) -> Iterator[Entry]:
        shown = [*self.pinned, *self._latest]
        why = views.doubted(self._search, shown)
        for memory in self._latest:
            if later := self._retold.get(memory.row):
                why.setdefault(
                    memory.entity.id,
                    f"A later memory has the same words: {later.text[:_ENTRY_CHARS]}",
                )
        doubted = [memory for memory in dict.fromkeys(shown) if memory.entity.id in why]
        for memory in doubted[:_MOST_DOUBTS]:
            yield _entry(memory) | {"why": why[memory.entity.id]}


def _entry(memory: Candidate, longest: int | None = _ENTRY_CHARS) -> Entry:
    view = views.excerpt(memory, longest) if longest else fields.dated(memory.entity, memory.state)
    entry = Entry(name=view["name"], content=view["content"], told_at=view["told_at"][:10])
    if memory.at is not None:
        entry["at"] = times.iso(memory.at)[:16].removesuffix("T00:00")
    return entry


def names_in(texts: Iterable[str]) -> Counter[str]:
    """How many texts have each run of capitalised words that is somewhere clearly a name."""
    counts: Counter[str] = Counter()
    sure = set()
    for text in texts:
        found = set()
        for run in _NAME.finditer(text):
            words = run[0].split()
            name = " ".join(
                w for w in words if not terms.is_stop_word(w) and not periods.is_calendar_word(w)
            )
            found.add(name)
            is_inner = re.search(r"[\w,] $", text[: run.start()][-2:])
            if is_inner or text[run.end() : run.end() + 2] in ("'s", "’s"):
                sure.add(name)
        counts.update(found)
    return Counter({name: counts[name] for name in sure if name})
