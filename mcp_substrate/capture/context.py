"""What a hook adds to a conversation: an overview, or the few memories that bear on a prompt."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from mcp_substrate.model import names, terms, times, turns
from mcp_substrate.model.records import Domain
from mcp_substrate.search.questions import ParsedQuestion
from mcp_substrate.search.ranking import STRONG, enough_among
from mcp_substrate.search.turns import TurnMatch, TurnSearch
from mcp_substrate.store.columns.texts import texts_of
from mcp_substrate.store.log.snapshot import Snapshot
from mcp_substrate.store.records import domains
from mcp_substrate.tools.memory import spoken
from mcp_substrate.tools.memory.finding import Search
from mcp_substrate.tools.memory.overview import overview

PROMPT_BYTES = 1_650
"""With the frame around it, 600 tokens at three bytes each, which code and Chinese come near."""
OVERVIEW_BYTES = 6_000

_MOST_FACTS, _MOST_TURNS = 4, 2
_SPARE = 4
_ANY_PROMPT = "What was new in this project last week?"
_PROMPT_CHARS = 900
_TEXT_BYTES = 500
_EMBEDDING_S = 1.0
_TURN_MARGIN = 0.1
"""How much closer than `recall` asks a turn must be: most of a chat is not worth repeating."""
_MOST_WORDS = 0.6
_FEWEST_WORDS = 2
_QUESTION = re.compile(r"(?:(?![.!。]\s|\n).)*[?？]")
"""A text whose first sentence asks."""
_SPEAKERS = {"user": "the user said", "assistant": "an assistant said", "summary": "a summary said"}


class Line(NamedTuple):
    text: str
    key: str | None = None
    """Identifies a memory's version, so that it is not given twice."""
    score: float = 0.0


def overviews(snapshot: Snapshot, project: str) -> Iterator[Line]:
    """Of the user and the project, what is pinned first. No other domain is even named."""
    found = {"user": overview(snapshot), "project": overview(snapshot, project)}
    if name := found["user"]["user"]:
        yield Line(f"- The user's name: {_quoted(name)}")
    for section in ("pinned", "upcoming", "subjects", "recent", "in_doubt"):
        for whose, reply in found.items():
            for entry in reply[section]:
                notes = [whose, section.replace("_", " "), f"told {entry['told_at']}"]
                notes += [f"dated {entry['at']}"] if "at" in entry else []
                yield Line(_entry(notes, entry["name"], entry["content"]))
    for whose, reply in found.items():
        if reply["people"]:
            yield Line(f"- ({whose}, often named) {', '.join(map(_quoted, reply['people']))}")


def bearing_on(
    snapshot: Snapshot, prompt: str, project: str, conversation: str, shown: Collection[str]
) -> list[Line]:
    """The facts that are near the prompt, then the turns of other conversations that are nearer."""
    if len(prompt) > _PROMPT_CHARS:
        # The request stands before or after what was pasted.
        prompt = f"{prompt[: _PROMPT_CHARS // 2]}\n{prompt[-_PROMPT_CHARS // 2 :]}"
    if len(terms.words(prompt)) < _FEWEST_WORDS and prompt.isascii():
        return []
    facts: list[Line] = []
    said: list[Line] = []
    for whose, name in (("user", domains.DEFAULT), ("project", project)):
        if domain := domains.find(snapshot, name):
            search = _search(snapshot, domain)
            facts += _facts(search, prompt, whose)
            said += _turns(search, prompt, turns.Conversation("", conversation).key)
    return [*_best(facts, _MOST_FACTS, shown), *_best(said, _MOST_TURNS, shown)]


def warm(snapshot: Snapshot, project: str) -> None:
    """Load what a prompt will need."""
    bearing_on(snapshot, _ANY_PROMPT, project, "", ())


def take_in_turns(snapshot: Snapshot, project: str) -> None:
    """Load the project's new turns, and begin to embed them."""
    if domain := domains.find(snapshot, project):
        list(_turns(_search(snapshot, domain), _ANY_PROMPT, ""))


def fitting(lines: Iterable[Line], room: int) -> list[Line]:
    kept = []
    for line in lines:
        if (size := len(line.text.encode()) + 1) <= room:
            room -= size
            kept.append(line)
    return kept


def _search(snapshot: Snapshot, domain: Domain) -> Search:
    is_behind = texts_of(snapshot, domain).shelf.embeddings.is_behind
    return Search(snapshot, domain, 0 if is_behind else _EMBEDDING_S)


def _facts(search: Search, prompt: str, whose: str) -> Iterator[Line]:
    """A request seldom has the words of the preference that bears on it, so go by meaning."""
    ranker = search.ranker(search.standing & ~search.texts.rows["blank"])
    matches = ranker.resembling(prompt, _MOST_FACTS + _SPARE)
    by_meaning = search.meaning.encoder() is not None and not search.meaning.notice
    enough = enough_among(int(ranker.shown.sum())) if by_meaning else STRONG
    scores = {match.row: match.score for match in matches if match.score >= enough}
    for memory in filter(search.stands_as_told, search.load(scores)):
        notes = [whose, f"told {_day(memory.last_told)}"]
        notes += [f"dated {_day(memory.at)}"] if memory.at is not None else []
        text = _passage(memory.state.value.content.description, prompt)
        key = f"{memory.entity.id}.{memory.state.value.number}"
        yield Line(_entry(notes, memory.entity.name, text), key, scores[memory.row])


def _turns(search: Search, prompt: str, conversation: str) -> Iterator[Line]:
    snapshot = search.snapshot
    found = TurnSearch(snapshot, search.texts.domain, patient=False)
    asked = ParsedQuestion(prompt, times.display().zone, snapshot.valid_at, search.user)
    elsewhere = ~found.texts.in_session(conversation)
    enough = enough_among(int(found.said.sum())) + _TURN_MARGIN
    for match in found.best(asked, _MOST_TURNS + _SPARE, among=elsewhere):
        if _is_worth_repeating(match, asked, enough):
            content = match.entity.content
            speaker = _SPEAKERS[turns.speaker_of(content) or "summary"]
            day = _day(content.at or snapshot.told(match.entity.head))
            text = _quoted(_passage(content.description, prompt))
            yield Line(
                f"- (in a chat on {day}, {speaker}) {text}", str(match.entity.id), match.score
            )


def _is_worth_repeating(match: TurnMatch, asked: ParsedQuestion, enough: float) -> bool:
    """It is close, and it tells something: it is no earlier form of the same request."""
    text = match.entity.content.description
    is_close = match.confidence >= enough if match.similarity else match.coverage >= _MOST_WORDS
    if not is_close or len(asked.matter) < _FEWEST_WORDS:
        return False
    news = set(terms.query_terms(text[:_PROMPT_CHARS])) - set(terms.index_terms(asked.text))
    return bool(news) and not _QUESTION.match(text)


def _best(lines: list[Line], most: int, shown: Collection[str]) -> list[Line]:
    """What was shown keeps its place, so that asking again does not bring the next best."""
    return [line for line in sorted(lines, key=lambda x: -x.score)[:most] if line.key not in shown]


def _passage(text: str, prompt: str) -> str:
    return text if len(text.encode()) <= _TEXT_BYTES else f"… {spoken.passage(text, prompt)} …"


def _entry(notes: list[str], name: str, text: str) -> str:
    subject = "" if names.is_generated(name) else f"{_quoted(name)}: "
    return f"- ({', '.join(notes)}) {subject}{_quoted(text)}"


def _quoted(text: str) -> str:
    """On one line and with no tag, so that it cannot pass for the frame around it."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False).replace("<", "\\u003c")


def _day(instant: int) -> str:
    return times.iso(instant)[:10]
