"""What a model needs to hear at the start of a session, in a few thousand characters."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from mcp_substrate.knowledge import doubts
from mcp_substrate.knowledge.findings import Reviewer
from mcp_substrate.model import howto, times
from mcp_substrate.model.records import Entity, Reason, Session, Version
from mcp_substrate.registry import ToolCall
from mcp_substrate.registry.replies import size
from mcp_substrate.store import changes, entities, sessions
from mcp_substrate.store.snapshot import Snapshot

_MOST_CHARS = 6_000
_SUMMARIES = 3
_SESSIONS_SEARCHED = 12
_RELEVANT = 5
_CHANGES = 8
_FINDINGS = 5
# What was believed and no longer is matters more to someone coming back than what is new.
_KINDS: dict[Reason, str] = {
    "wrong": "retracted",
    "corrected": "corrected",
    "ended": "ended",
    "changed": "changed",
    "merged": "merged",
    "created": "created",
}


class PastSession(TypedDict):
    when: str
    user: str
    purpose: str
    summary: str


class Gist(TypedDict):
    name: str
    description: str


class BriefChange(TypedDict):
    kind: str
    name: str
    description: str
    note: str | None
    when: str


class SinceLastVisit(TypedDict):
    since: str
    counts: dict[str, int]
    changes: list[BriefChange]
    see_all: ToolCall


class BriefFinding(TypedDict):
    kind: str
    names: list[str]
    why: str


class Review(TypedDict):
    counts: dict[str, int]
    findings: list[BriefFinding]


class Briefing(TypedDict):
    overview: str
    relevant: list[Gist]
    last_sessions: list[PastSession]
    since_last_visit: SinceLastVisit | None
    review: Review
    rules: list[str]


def brief(
    snapshot: Snapshot, session: Session, total: int, relevant: Sequence[Entity], max_chars: int
) -> Briefing:
    """The briefing for a session that is just beginning, which the snapshot does not yet hold."""
    recent = sessions.latest(snapshot, session.domain, _SESSIONS_SEARCHED)
    own = [past for past in recent if past.user == session.user]
    if not own and len(recent) == _SESSIONS_SEARCHED:
        own = sessions.latest(snapshot, session.domain, 1, session.user)
    summarised = [past for past in recent if past.summary.strip()][-_SUMMARIES:]
    since = _since(snapshot, own[-1], relevant) if own else None
    review = _review(snapshot, session, relevant)
    briefing = Briefing(
        overview=_overview(snapshot, session, total, since, review),
        relevant=[
            Gist(name=entity.name, description=_short(entity.content.description, 160))
            for entity in relevant[:_RELEVANT]
        ],
        last_sessions=[
            PastSession(
                when=_day(past.started_at),
                user=_short(past.user, 60),
                purpose=_short(past.purpose, 100),
                summary=_short(past.summary, 400),
            )
            for past in reversed(summarised)
        ],
        since_last_visit=since,
        review=review,
        rules=list(howto.essential_rules()),
    )
    # Each list is in order of importance, so the longest gives up its last until the whole fits.
    lists: list[list[Gist] | list[PastSession] | list[BriefFinding] | list[BriefChange]] = [
        briefing["relevant"],
        briefing["last_sessions"],
        review["findings"],
        since["changes"] if since else review["findings"],
    ]
    while size(briefing) > min(max_chars, _MOST_CHARS) and any(lists):
        max(lists, key=size).pop()
    return briefing


def _overview(
    snapshot: Snapshot, session: Session, total: int, since: SinceLastVisit | None, review: Review
) -> str:
    about = _short(session.domain.description, 160).rstrip(".")
    parts = [f"Today is {_day(snapshot.valid_at)}.", f"Domain: {about}." if about else ""]
    parts.append(f"Entities in force: {total}.")
    if since is None:
        parts.append("This is this user's first session here.")
    else:
        news = "see since_last_visit" if since["counts"] else "nothing has changed since"
        parts.append(f"This user was last here on {since['since'][:10]}; {news}.")
    if doubtful := sum(review["counts"].values()):
        parts.append(f"In doubt: {doubtful}; review_knowledge gives the call that settles each.")
    return " ".join(part for part in parts if part)


def _since(snapshot: Snapshot, last: Session, relevant: Sequence[Entity]) -> SinceLastVisit:
    seen_at, connection_writes = changes.last_seen(snapshot, last)
    tallies = changes.tallies(snapshot, last.domain, seen_at, _CHANGES)
    counts = {
        kind: tallies[reason].versions for reason, kind in _KINDS.items() if reason in tallies
    }
    if connection_writes:
        counts["connection_writes"] = connection_writes

    news = [entity.head for entity in relevant[:_RELEVANT] if entity.head.t_created > seen_at]
    news += [v for reason in _KINDS if reason in tallies for v in tallies[reason].latest]
    first: dict[int, Version] = {}
    for version in news:
        if version.absorbs_through is None:
            first.setdefault(version.entity_id, version)
    shown = list(first.values())[:_CHANGES]
    now = entities.load(snapshot, (version.entity_id for version in shown))
    arguments = {"domain": last.domain.name, "start": times.iso(seen_at + 1)}
    return SinceLastVisit(
        since=times.iso(seen_at),
        counts=counts,
        changes=[_change(version, now[version.entity_id]) for version in shown],
        see_all=ToolCall(tool="get_changes", arguments=arguments),
    )


def _change(version: Version, entity: Entity) -> BriefChange:
    # The text is what is believed now: a later version may have replaced the one that is named.
    status = "" if entity.status == "current" else f"({entity.status}) "
    return BriefChange(
        kind=_KINDS[version.reason],
        name=entity.name,
        description=status + _short(entity.content.description, 160),
        note=version.note and _short(version.note, 120),
        when=_day(version.t_created),
    )


def _review(snapshot: Snapshot, session: Session, relevant: Sequence[Entity]) -> Review:
    reviewer = Reviewer(snapshot, session.domain, session.id)
    found = [
        *doubts.undermined(reviewer),
        *doubts.contradicted(reviewer),
        *doubts.expired(reviewer),
    ]
    at_hand = {entity.name for entity in relevant}
    top = sorted(found, key=lambda finding: finding["names"][0] not in at_hand)[:_FINDINGS]
    return Review(
        counts=dict(Counter(finding["kind"] for finding in found)),
        findings=[
            BriefFinding(kind=f["kind"], names=f["names"], why=_short(f["why"], 300)) for f in top
        ],
    )


def _day(instant: times.Instant) -> str:
    return times.iso(instant)[:10]


def _short(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
