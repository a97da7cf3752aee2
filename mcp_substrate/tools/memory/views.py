"""How a search's memories are shown."""

from typing import TYPE_CHECKING, TypedDict, cast

from mcp_substrate.model import intervals, times
from mcp_substrate.model.records import SYNTHESISED
from mcp_substrate.tools.knowledge.review import beliefs
from mcp_substrate.tools.memory import fields
from mcp_substrate.tools.memory.fields import Dated
from mcp_substrate.tools.memory.writing import CORRECTED

if TYPE_CHECKING:
    from mcp_substrate.search.candidates import Candidate
    from mcp_substrate.search.ranking import Scores
    from mcp_substrate.tools.memory.finding import Search

LONG_CHARS = 1_000
"""A longer text is shown by the passage that matched."""
_EXCERPT_CHARS = 400
_MOST_RULED_OUT = 3


class Marks(TypedDict, total=False):
    until: str
    last_told_at: str
    """When it was last repeated or confirmed."""
    in_doubt: str
    """Why it may no longer hold."""


class Origin(TypedDict, total=False):
    """Only on what comes from a chat."""

    kind: str
    """`turn` or `conversation`."""
    speaker: str
    source: str
    conversation: str


class Shown(Dated, Marks, Origin):
    status: str
    """`current`, `past`, `upcoming` or `contradicted`; `said` for what comes from a chat."""


class RuledOut(Dated):
    """A belief that was retracted as wrong."""

    retracted_at: str
    note: str | None


def shown(search: "Search", memory: "Candidate", question: str | None = None) -> Shown:
    """With a `question`, a long text is cut to the passage that matches it best."""
    interval = memory.state.interval
    status = intervals.standing(interval, search.snapshot.valid_at)
    status_now = "past" if status == "ended" else status
    view = cast(Shown, {**fields.dated(memory.entity, memory.state), "status": status_now})
    if status != "ended" and search.links.against(memory.entity.id):
        view["status"] = "contradicted"
    if until := times.iso_or_none(interval.end):
        view["until"] = until
    if memory.last_told != memory.told:
        view["last_told_at"] = times.iso(memory.last_told)
    if memory.state.value.is_synthesis:
        view["in_doubt"] = SYNTHESISED
    if question and len(view["content"]) > LONG_CHARS:
        view["content"] = f"… {passage(search, memory, question)} …"
    return view


def excerpt(memory: "Candidate", longest: int = _EXCERPT_CHARS) -> Dated:
    """For a memory that is shown beside another: of a long text, only the start."""
    view = fields.dated(memory.entity, memory.state)
    if len(view["content"]) > longest:
        view["content"] = view["content"][:longest] + "…"
    return view


def passage(search: "Search", memory: "Candidate", question: str) -> str:
    text = memory.state.value.content.description
    return search.meaning.passage(search.texts, memory.row, text, question)


def doubted(search: "Search", memories: list["Candidate"]) -> dict[int, str]:
    """By entity id, why those that rest on something withdrawn may no longer hold."""
    found = beliefs.in_doubt(search.snapshot, {memory.entity.id for memory in memories})
    return {entity_id: doubt["why"] for entity_id, doubt in found.items()}


def ruled_out(search: "Search", scores: "Scores") -> list[RuledOut]:
    """The retracted beliefs that fit the question. What was merely misheard is left out."""
    if not search.retracted.any():
        return []
    matches = scores.best(2 * _MOST_RULED_OUT, search.retracted)
    found = []
    for memory in search.load(match.row for match in matches if match.confident):
        head = memory.entity.head
        if memory.entity.status == "wrong" and head.note != CORRECTED and not head.is_undo:
            view = fields.dated(memory.entity, memory.state)
            found.append(RuledOut(**view, retracted_at=fields.told_at(head), note=head.note))
    return found[:_MOST_RULED_OUT]
