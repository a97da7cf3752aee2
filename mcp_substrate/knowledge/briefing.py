"""What a model needs to hear at the start of a session, in a few thousand characters."""

from collections import Counter
from collections.abc import Sequence
from typing import TypedDict

from mcp_substrate.knowledge import doubts
from mcp_substrate.knowledge.findings import Reviewer
from mcp_substrate.knowledge.news import BriefChange, SinceLastVisit, day, short, since_last_visit
from mcp_substrate.model import howto
from mcp_substrate.model.records import Entity, Session
from mcp_substrate.registry.replies import size
from mcp_substrate.store import sessions
from mcp_substrate.store.snapshot import Snapshot

_MOST_CHARS = 6_000
_SUMMARIES = 3
_SESSIONS_SEARCHED = 12
_RELEVANT = 5
_FINDINGS = 5


class PastSession(TypedDict):
    when: str
    user: str
    purpose: str
    summary: str


class Gist(TypedDict):
    name: str
    description: str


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
    since = since_last_visit(snapshot, own[-1], relevant[:_RELEVANT]) if own else None
    review = _review(snapshot, session, relevant)
    briefing = Briefing(
        overview=_overview(snapshot, session, total, since, review),
        relevant=[
            Gist(name=entity.name, description=short(entity.content.description, 160))
            for entity in relevant[:_RELEVANT]
        ],
        last_sessions=[
            PastSession(
                when=day(past.started_at),
                user=short(past.user, 60),
                purpose=short(past.purpose, 100),
                summary=short(past.summary, 400),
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
    about = short(session.domain.description, 160).rstrip(".")
    parts = [f"Today is {day(snapshot.valid_at)} (UTC).", f"Domain: {about}." if about else ""]
    parts.append(f"Entities in force: {total}.")
    if since is None:
        parts.append("This is this user's first session here.")
    else:
        news = "see since_last_visit" if since["counts"] else "nobody else has changed anything"
        parts.append(f"This user was last here on {since['since'][:10]}; {news}.")
    if doubtful := sum(review["counts"].values()):
        parts.append(f"In doubt: {doubtful}; review_knowledge gives the call that settles each.")
    return " ".join(part for part in parts if part)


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
            BriefFinding(kind=f["kind"], names=f["names"], why=short(f["why"], 300)) for f in top
        ],
    )
