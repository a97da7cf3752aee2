"""Whether one memory answers a question on firm ground. This imports numpy, so import it late.

The thresholds are cosines. They were chosen on model-labelled stores of everyday memories, to give
as many right answers as can be had with at most one wrong answer in twenty questions.
"""

from typing import NamedTuple

from mcp_substrate.model import terms
from mcp_substrate.model.records import Entity
from mcp_substrate.model.times import Instant
from mcp_substrate.search import english, fit, periods
from mcp_substrate.search.candidates import Candidate
from mcp_substrate.search.questions import ParsedQuestion
from mcp_substrate.tools.memory import succession
from mcp_substrate.tools.memory.finding import Search
from mcp_substrate.tools.memory.inquiry import Inquiry
from mcp_substrate.tools.memory.succession import Succession

_LOOKED_AT = 6
_MOST_RIVALS = 2
_NEARLY_BEST = 0.8
_FITS, _UPDATE_FITS, _SAYS_SO, _IS_OF_CATEGORY = 0.45, 0.35, 0.55, 0.3
"""How near the words that question and memory do not share must be: as a rule, for a memory that
updates another, for a yes or no, and for "Which city…?"."""
_RIVALS, _RIVALS_AN_UPDATE = 0.24, 0.42
"""The closeness from which a later memory is a rival."""
_FARTHEST_BEHIND = 0.4
"""Nor is a rival's closeness more than this below the memory's similarity to the question."""
_ANNOUNCES = 0.55
_RIVALLED = (
    "A later memory may replace the one that fits. If it does, remember it again with the older "
    "one's name in `contradicts`."
)
_CIRCLE = "These memories contradict each other. Remember the one that holds again."


class Verdict(NamedTuple):
    answer: Candidate | None = None
    beside: tuple[Candidate, ...] = ()
    """With an answer, what may hold as well. Without one, what the caller should read first."""
    trail: Succession = Succession([], [])
    has_none: bool = False
    """Whether what fits is known to hold nothing at the time asked about."""
    is_contested: bool = False
    """Whether the first of `beside` may hold in the answer's place, or as well."""
    upcoming: tuple[Candidate, ...] = ()
    notice: str | None = None


def judge(inquiry: Inquiry, found: list[Candidate]) -> Verdict:
    """`found` are the best of the ranking, in order. What a language model wrote is no ground."""
    asked, scores = inquiry.asked, inquiry.scores
    if not (found := [memory for memory in found if not memory.state.value.is_synthesis]):
        return Verdict()
    best = float(scores.total[found[0].row])
    on_subject = [
        memory
        for memory in found[:_LOOKED_AT]
        if scores.match(memory.row).confident
        and fit.is_on_subject(asked, memory, scores.terms_of(memory.row))
    ]
    if asked.periods:
        return _then(inquiry, on_subject)
    general = [memory for memory in on_subject if fit.is_general(asked, memory)]
    if not general or scores.total[general[0].row] < _NEARLY_BEST * best or asked.wants_earlier:
        return Verdict()
    standing = {memory.entity.id for memory in general if inquiry.search.stands(memory)}
    if scores.is_bare and len(standing) > 1 and not _is_named(asked, general[0]):
        return Verdict()
    return _now(inquiry, general[0])


def in_force(search: Search, entity: Entity) -> Verdict:
    """What a memory or subject leads to, by its states and contradictions."""
    trail = succession.follow(search.links, entity)
    standing = [memory for held in trail.standing if (memory := search.in_force(held.id))]
    if standing:
        return Verdict(standing[0], tuple(standing[1:]), trail, is_contested=len(standing) > 1)
    if all(search.links.against(passed.id) for passed in trail.passed) and trail.passed:
        return Verdict(trail=trail, is_contested=True, notice=_CIRCLE)
    return Verdict(trail=trail, has_none=True)


def unless_rivalled(inquiry: Inquiry, held: Verdict, least: float = _RIVALS_AN_UPDATE) -> Verdict:
    """The verdict, or no answer if a later memory is at least this close to it."""
    memory, now = held.answer, inquiry.asked.now
    assert memory
    least = max(least, (inquiry.similarity(memory) or 0) - _FARTHEST_BEHIND)
    near = _near(inquiry, memory)
    later = [m for m, closeness in near if closeness >= least and _may_replace(m, memory, now)]
    if later := [*succession.unsettled(inquiry.search, memory), *later][:_MOST_RIVALS]:
        return held._replace(
            answer=None, beside=(*later, memory), is_contested=True, notice=_RIVALLED
        )
    return held


def _is_named(asked: ParsedQuestion, memory: Candidate) -> bool:
    """Whether the question asks for just this subject, and not for all about someone."""
    return set(terms.query_terms(asked.user.without(memory.subject or ""))) == asked.matter != set()


def _now(inquiry: Inquiry, first: Candidate) -> Verdict:
    search, asked = inquiry.search, inquiry.asked
    held, fits = in_force(search, first.entity), _fits(inquiry, first, _FITS)
    if fit.asks_when(asked) and not english.asks_about_past(asked.text):
        last = held.answer.entity if held.answer else [first.entity, *held.trail.passed][-1]
        coming = [m for m in succession.upcoming(search, last.id) if m.at == m.state.interval.start]
        if coming and (not held.answer or _is_appointment(inquiry, held.answer, coming[0])):
            return _settled(inquiry, coming[0])
    if not held.answer:
        return held._replace(has_none=held.has_none and fits)
    if held.answer.state.value.number > 1 and english.adds_to_another(held.answer.text):
        # A list that was told under one subject: its earlier states may still hold.
        return Verdict(None, (held.answer, first))
    if held.answer == first:
        return _settled(inquiry, first)
    if fits or _fits(inquiry, held.answer, _UPDATE_FITS):
        return unless_rivalled(inquiry, held)
    return Verdict(None, (held.answer,))


def _is_appointment(inquiry: Inquiry, memory: Candidate, following: Candidate) -> bool:
    """Whether a subject's state is of one day, rather than how things stand until the next."""
    if memory.at is None:
        return False
    said = periods.named(memory.text, memory.at, inquiry.asked.zone)
    is_of_its_day = any(memory.at in period for period in said)
    return is_of_its_day or memory.text == following.text or english.is_past(memory.text)


def _then(inquiry: Inquiry, on_subject: list[Candidate]) -> Verdict:
    """For a question with a date."""
    asked, links = inquiry.asked, inquiry.search.links
    fitting = [memory for memory in on_subject if _fits(inquiry, memory, _FITS)]
    dated = [memory for memory in fitting if _date(inquiry, memory) is not None]
    if asked.periods[0].end > asked.now:
        dated = [memory for memory in dated if not links.against(memory.entity.id)]
    if not dated:
        # In "Is the fair on Saturday?", the day may be a value rather than a time to look at.
        said = set(asked.keywords) - asked.matter
        if said and fitting and said <= fitting[0].terms and not inquiry.scores.is_bare:
            return Verdict() if english.asks_about_past(asked.text) else _now(inquiry, fitting[0])
        is_gap = bool(fitting and fitting[0].subject and fitting[0].at is not None)
        return Verdict(has_none=is_gap and not asked.wants_next)
    if asked.wants_next:
        return _settled(inquiry, min(dated, key=lambda memory: _date(inquiry, memory) or 0))
    first = dated[0]
    several = [m for m in dated[1:] if inquiry.scores.is_bare or m.entity.id == first.entity.id]
    if several or (links.against(first.entity.id) and first.since < asked.periods[0].start):
        return Verdict(None, tuple(dated))
    against = [
        e
        for e in links.against(first.entity.id)
        if inquiry.search.snapshot.told(e.state.value) < asked.periods[0].end
    ]
    return Verdict(None, tuple(dated)) if against else _settled(inquiry, first)


def _date(inquiry: Inquiry, memory: Candidate) -> Instant | None:
    """When it is of, if that fits the question's dates. Its own words come before its telling."""
    asked = inquiry.asked
    is_undated = memory.at is None and not memory.subject
    if is_undated and (said := periods.named(memory.text, memory.told, asked.zone)):
        return said[0].start if any(map(said[0].overlaps, asked.periods)) else None
    dated = inquiry.scores.dated
    is_dated = dated is not None and dated[memory.row]
    return int(inquiry.search.dates.at[memory.row]) if is_dated else None


def _settled(inquiry: Inquiry, first: Candidate) -> Verdict:
    """The memory or its last retelling, if that fits and nothing later rivals it."""
    now = inquiry.asked.now
    tellings = [first, *(m for m, _ in _near(inquiry, first) if inquiry.retells(first, m))]
    told = [telling for telling in tellings if telling.since <= now] or tellings
    memory = next((m for m in told if all(m.follows(o) for o in told if o != m)), first)
    if len(tellings) == 1:
        memory = _announced(inquiry, first) or first
    is_update = len(tellings) > 1 or memory != first or _replaces(inquiry, memory)
    others = tuple(other for other in tellings if other != memory)
    if not any(_fits(inquiry, m, _UPDATE_FITS if is_update else _FITS) for m in {first, memory}):
        return Verdict(None, (memory, *others))
    held = Verdict(memory, others or ((first,) if memory != first else ()))
    held = held._replace(is_contested=bool(held.beside))
    return unless_rivalled(inquiry, held, _RIVALS_AN_UPDATE if is_update else _RIVALS)


def _near(inquiry: Inquiry, memory: Candidate) -> list[tuple[Candidate, float]]:
    """Under a date, only what is of that date too, or moves something away from it."""
    return [
        (other, closeness)
        for other, closeness in inquiry.near(memory)
        if not inquiry.asked.periods
        or _date(inquiry, other) is not None
        or english.reschedules(other.text)
    ]


def _may_replace(other: Candidate, memory: Candidate, valid_at: Instant) -> bool:
    """Of what was told after `valid_at` without a date, nobody knows whether it held by then."""
    if memory.since > valid_at:
        return memory.at is None or other.may_follow(memory)
    return other.since <= valid_at and other.may_follow(memory)


def _announced(inquiry: Inquiry, memory: Candidate) -> Candidate | None:
    """A later memory that says in so many words that this very thing has changed."""
    scores = inquiry.scores
    for other, closeness in _near(inquiry, memory):
        if (
            closeness >= _ANNOUNCES
            and english.tells_of_change(other.text)
            and other.follows(memory)
            and other.since <= inquiry.asked.now
            and scores.total[other.row] >= _NEARLY_BEST * scores.total[memory.row]
            and fit.is_on_subject(inquiry.asked, other, scores.terms_of(other.row))
        ):
            return other
    return None


def _replaces(inquiry: Inquiry, memory: Candidate) -> bool:
    """Whether it is itself the news of a change to an earlier memory."""
    return english.tells_of_change(memory.text) and any(
        closeness >= _RIVALS_AN_UPDATE and memory.follows(other)
        for other, closeness in _near(inquiry, memory)
    )


def _fits(inquiry: Inquiry, memory: Candidate, least: float) -> bool:
    """Whether it has what is asked for, in the question's words or in others that mean the same."""
    asked = inquiry.asked
    if not fit.gives_what_is_asked(asked, memory):
        return False
    lacking = fit.unmatched(asked, inquiry.scores.terms_of(memory.row))
    if not lacking or inquiry.scores.is_bare:
        return True
    if not fit.is_open(asked):
        least = _SAYS_SO
    elif fit.names_a_category(asked, memory, lacking):
        least = _IS_OF_CATEGORY
    return (inquiry.beyond_shared_words(memory) or 0) >= least
