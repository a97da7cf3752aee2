"""Stages a memory and its links."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count
from typing import NamedTuple

from mcp_substrate.model import history, intervals, names, ontology, times
from mcp_substrate.model.intervals import ALWAYS, Interval, Segment, Timeline
from mcp_substrate.model.records import Connection, Content, Domain, Entity, Reason, Row, Version
from mcp_substrate.model.times import Instant
from mcp_substrate.search import periods
from mcp_substrate.store.log.commit import Commit
from mcp_substrate.store.records import chains, connections, entities, name_index, sessions
from mcp_substrate.store.records.name_index import NameReference
from mcp_substrate.tools.knowledge import evolve
from mcp_substrate.tools.knowledge.fields import canonical
from mcp_substrate.tools.knowledge.review import beliefs
from mcp_substrate.tools.memory import placing
from mcp_substrate.tools.memory.fields import Former, former
from mcp_substrate.tools.memory.links import Links
from mcp_substrate.tools.memory.placing import Telling

CORRECTED = "A later memory put it right."
"""The note on what `corrects` retracts."""

_PROBED = 4


class MemoryLink(NamedTuple):
    label: str
    other: Entity
    mark: str | None = None
    """`mentioned` or `inferred`, if the caller did not ask for it."""


class WriteOutcome(NamedTuple):
    entity: Entity
    version: int
    is_written: bool
    superseded: Sequence[Former] = ()
    unsettled: Sequence[Segment[Version]] = ()
    """The subject's later states that it may have been meant to replace."""
    resumes: Segment[Version] | None = None
    """The state that the subject goes back to at `until`."""


@dataclass
class MemoryWriter:
    """One commit's work in one domain."""

    commit: Commit
    domain: Domain
    links: Links = field(init=False)

    def __post_init__(self) -> None:
        self.links = Links(self.commit)

    def find(self, wanted: Iterable[str]) -> dict[str, list[Entity]]:
        """What each name may mean."""
        references = [NameReference(name, self.domain) for name in wanted]
        found = name_index.candidates(self.commit, references) if references else {}
        return {reference.name: found[reference] for reference in references}

    def only(self, name: str, found: Sequence[Entity]) -> Entity:
        return name_index.only(self.commit, NameReference(name, self.domain), found)

    def create(
        self, name: str, content: Content, interval: Interval = ALWAYS, note: str | None = None
    ) -> Entity:
        """Stage an entity under a name that nothing holds, even as an alias or in another case."""
        sessions.sign(self.commit, self.domain)
        entity = chains.create(self.commit, self.domain, name, (), content, interval, note)
        self.commit.known_entities[entity.id] = entity
        return entity

    def note(
        self,
        report: Telling,
        kind: str | None,
        pinned: bool | None = None,
        *,
        repeats: Entity | None = None,
        is_new: bool = False,
        note: str | None = None,
    ) -> WriteOutcome:
        """A memory without a subject, named after its text and time so that a repeat finds it.

        `repeats` is a memory that the caller knows it to repeat, whatever that is named.
        """
        text, at, until = report
        Interval.of(at, until)  # Refuses an end before the start.
        content = _content(text, kind or ("Insight" if at is None else "Event"), at, pinned)
        if repeats and self._stands(repeats, until):
            return self._repeat(repeats, until, pinned)
        for first in count(0, _PROBED):
            tried = [names.generated(text, at, n) for n in range(first, first + _PROBED)]
            for name, found in self.find(tried).items():
                if not found:
                    start = None if at is None else min(at, self.commit.now)
                    return WriteOutcome(
                        self.create(name, content, Interval.of(start, until), note), 1, True
                    )
                held = found[0]
                is_same = (held.content.description, held.content.at) == (text, at)
                if is_same and not is_new and self._stands(held, until):
                    return self._repeat(held, until, pinned)
        raise AssertionError("unreachable")

    def begin(
        self, subject: str, report: Telling, kind: str | None, pinned: bool | None, note: str | None
    ) -> WriteOutcome:
        content = _content(report.text, kind or "Insight", report.at, pinned)
        interval = Interval.of(report.at, report.until)
        return WriteOutcome(self.create(subject, content, interval, note), 1, True)

    def update(
        self,
        entity: Entity,
        report: Telling,
        kind: str | None,
        pinned: bool | None,
        note: str | None,
        *,
        corrects: bool = False,
    ) -> WriteOutcome:
        """The subject's next state. With `corrects`, it replaces one that never was true."""
        commit = self.commit
        is_plain = report.at is None and report.until is None and not corrects
        rows = self._rows(entity, commit.now if is_plain and entity.status == "current" else None)
        before = history.believed(rows)
        wrong = (placing.corrected if corrects else placing.rescheduled)(before, report, commit.now)
        held, others, replaced = placing.place(before, report, commit.now, wrong, commit.told)
        start = held[0].start
        base = wrong or intervals.nearest(before or history.last_believed(rows), start)
        at = base.value.content.at if wrong and report.at is None else report.at
        content = replace(evolve.revised(base.value.content, report.text, kind, None), at=at)
        content = _pinned(content, pinned)

        same = intervals.at(before, start)
        if same and not wrong and _repeats(same, content, report):
            if same.value.content.sub_labels != content.sub_labels:
                return self._restate(entity, rows, same, same.interval, content.sub_labels)
            is_challenged = any(placing.unsettled(state, same, commit.told) for state in before)
            if same == entity.state and (is_challenged or self.links.against(entity.id)):
                self.confirm(entity)
            return WriteOutcome(entity, same.value.number, False)

        def place(version: Version) -> Timeline[Version]:
            return intervals.in_order([*others, *(Segment(part, version) for part in held)])

        reason: Reason = "corrected" if corrects else "changed"
        after, version, _ = self._add_version(entity, rows, place, content, reason, note)
        gone = [s for s in replaced if s.value.content.description not in ("", report.text)]
        left = [s for s in others if placing.unsettled(Segment(held[-1], version), s, commit.told)]
        cut = {state.value for state in gone}
        resumes = next(
            (s for s in others if s.interval.start == report.until and s.value in cut), None
        )
        return WriteOutcome(
            after, version.number, True, [former(entity, s) for s in gone], left, resumes
        )

    def retract(self, entity: Entity) -> Former | None:
        """Take back a memory, or a subject's latest state, as never true. Gives what went."""
        commit, rows = self.commit, self._rows(entity)
        before = history.believed(rows)
        if not (wrong := placing.corrected(before, Telling(""), commit.now)):
            return None
        left = placing.without(before, wrong)
        self._add_version(entity, rows, lambda _: left, wrong.value.content, "wrong", CORRECTED)
        return former(entity, wrong)

    def withdraw(self, entity: Entity, wrong: Sequence[Segment[Version]]) -> None:
        """Take back these states as never true. Whatever they cut short goes on."""
        rows = self._rows(entity)
        left = reduce(placing.without, wrong, history.believed(rows))
        self._add_version(entity, rows, lambda _: left, wrong[-1].value.content, "wrong", None)

    def pin(self, entity: Entity, state: Segment[Version], *, pinned: bool) -> None:
        labels = _pinned(state.value.content, pinned).sub_labels
        self._restate(entity, self._rows(entity), state, state.interval, labels)

    def overturned_at(self, target: Entity, at: Instant | None) -> Instant:
        """When a contradiction dated `at` takes effect. An appointment is off at once."""
        now, planned = self.commit.now, target.content.at
        is_appointment = planned is not None and planned > self.commit.told(target.state.value)
        if at is None or (at > now and (is_appointment or self._names_day_ahead(target))):
            return now
        return at

    def _names_day_ahead(self, entity: Entity) -> bool:
        told, zone = self.commit.told(entity.state.value), times.display().zone
        return periods.day_ahead(entity.content.description, told, zone) is not None

    def confirm(self, entity: Entity) -> None:
        """Saying a thing again answers whatever was said against it in between."""
        sessions.sign(self.commit, self.domain)
        chains.confirm(self.commit, entity)

    def _add_version(
        self,
        entity: Entity,
        rows: Sequence[Row[Version]],
        place: Callable[[Version], Timeline[Version]],
        content: Content,
        reason: Reason,
        note: str | None,
    ) -> chains.AddedVersion:
        """Later steps of the same call see the entity as this leaves it."""
        sessions.sign(self.commit, self.domain)
        revision = chains.add_version(self.commit, entity, rows, place, content, reason, note)
        self.commit.known_entities[entity.id] = revision.entity
        return revision

    def _rows(self, entity: Entity, open_after: Instant | None = None) -> list[Row[Version]]:
        return entities.states(self.commit, [entity.id], open_after)[entity.id]

    def _stands(self, entity: Entity, until: Instant | None) -> bool:
        is_held = entity.status == "current" or (entity.believed and until is not None)
        return is_held and not self.links.against(entity.id)

    def _repeat(self, entity: Entity, until: Instant | None, pinned: bool | None) -> WriteOutcome:
        state, labels = entity.state, _pinned(entity.content, pinned).sub_labels
        interval = state.interval.with_bounds(None, until)
        if (interval, labels) == (state.interval, entity.content.sub_labels):
            return WriteOutcome(entity, state.value.number, False)
        return self._restate(entity, self._rows(entity), state, interval, labels)

    def _restate(
        self,
        entity: Entity,
        rows: Sequence[Row[Version]],
        state: Segment[Version],
        interval: Interval,
        labels: tuple[str, ...],
    ) -> WriteOutcome:
        """The same words, with another end or other sub-labels."""
        content = replace(state.value.content, sub_labels=labels)
        others = [s for s in history.believed(rows) if s != state]

        def place(version: Version) -> Timeline[Version]:
            return intervals.place(others, Segment(interval, version))

        after, version, _ = self._add_version(entity, rows, place, content, "changed", None)
        return WriteOutcome(after, version.number, True)

    def link(
        self, memory: Entity, wanted: Sequence[MemoryLink], at: Instant | None
    ) -> list[MemoryLink]:
        """Stage those of the links that are new, and give them."""
        commit = self.commit
        unique: dict[tuple[str, int], MemoryLink] = {}
        for link in wanted:
            if link.other.id != memory.id:
                unique.setdefault((link.label, link.other.id), link)
        ends = {link: _ends(memory, link) for link in unique.values()}
        is_old = memory.id <= commit.pin.last_id
        stored = connections.between(commit, ends.values()) if is_old and ends else {}
        known = {(r.value.label, *r.value.ends) for rows in stored.values() for r in rows}

        added = []
        for link, (source, kind, target) in ends.items():
            interval, exists = ALWAYS, (link.label, source.id, target.id) in known
            if link.label == "contradicts":
                # The target stays true of the time before. It may be contradicted anew once it
                # has answered an earlier contradiction.
                interval = Interval(self.overturned_at(target, at))
                exists &= not _was_answered(commit, stored.values(), source, target)
            elif link.label == ontology.ABOUT and memory.head.t_created == commit.at:
                # A subject's link covers a later state only if that names the topic.
                wording = f"{memory.name} {memory.head.content.description}"
                exists &= names.key(link.other.name) in names.key(wording)
            if not exists:
                sessions.sign(self.commit, self.domain)
                marks = canonical({link.mark: True} if link.mark else None)
                value = Connection(
                    commit.new_id(),
                    source.id,
                    kind,
                    target.id,
                    commit.at,
                    link.label,
                    properties=marks,
                )
                connections.write(commit, [], [Segment(interval, value)])
                added.append(link)
        return added


def _was_answered(
    commit: Commit, stored: Iterable[Sequence[Row[Connection]]], source: Entity, target: Entity
) -> bool:
    made = [rows[0].value for rows in stored]
    made = [c for c in made if c.type == "INVALIDATING" and c.ends == (source.id, target.id)]
    return not beliefs.unanswered(commit, made)


def _repeats(state: Segment[Version], content: Content, report: Telling) -> bool:
    """Whether the state says all that the report does. Pinning a dated state need not date it."""
    held = state.value.content
    at = held.at if report.at is None and held.sub_labels != content.sub_labels else content.at
    is_same = held == replace(content, sub_labels=held.sub_labels, at=at)
    return is_same and report.until in (None, state.interval.end)


def _ends(memory: Entity, link: MemoryLink) -> connections.Ends:
    kind, direction = ontology.MEMORY_LINKS[link.label]
    return (memory, kind, link.other) if direction == "from" else (link.other, kind, memory)


def _content(text: str, kind: str, at: Instant | None, pinned: bool | None) -> Content:
    return _pinned(Content(*ontology.classify(kind, ()), text, at=at), pinned)


def _pinned(content: Content, pinned: bool | None) -> Content:
    if pinned is None or pinned == (ontology.PINNED in content.sub_labels):
        return content
    labels = [label for label in content.sub_labels if label != ontology.PINNED]
    return replace(content, sub_labels=(*labels, ontology.PINNED) if pinned else tuple(labels))
