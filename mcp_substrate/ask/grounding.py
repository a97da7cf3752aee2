"""Finds what a plan or an answer may have invented, and what of the question a plan ignores."""

import calendar
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from typing import Any

from mcp_substrate.ask.reports import Evaluated, Json
from mcp_substrate.model import names, terms
from mcp_substrate.model.records import Domain
from mcp_substrate.search import mentions, periods
from mcp_substrate.store.log.snapshot import Snapshot
from mcp_substrate.store.records import domains, name_index
from mcp_substrate.tools.audit import compute, coverage, reading, references

_NAMING = {"source", "target", "name", "names", "nodes", "around", "check", "about", "subject"}
_TIMED = {"start", "end", "valid_at", "known_at"}
_FILTERS = ("a", "b")
_QUOTED = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\"""", re.S)
_WORD = re.compile(r"[^\W_]+")
# In "Trader 35" the number is the name.
_NUMBERED = re.compile(r"\b([^\W\d_]+) #?(\d+)\b")
_PROSE_WORDS = 4
_QUANTITY = re.compile(r"(?:dozen|hundred|thousand|[mb]illion)s?|half|twice|thrice")
_SUPERLATIVE = re.compile(
    r"\b(?:(?<!at )(?:most|least)(?! recent)|fewest|highest|lowest|largest|smallest)\b", re.I
)
_RANKING = re.compile(r"\b(?:topk|sort|order.by|min|max)\b", re.I)
_VERDICTS = ("yes", "no", "not")
_OPENERS = """
according across after again all almost also although altogether among another any apart around
because before below between both currently during each earlier either every everyone few fewer
finally first however instead just last later least less many more most much nearly neither next no
nobody none nothing now once one only other others out over overall roughly second several since
some still such third though together total under until utc while within without yes
"""
_CALENDAR = (*calendar.month_name, *calendar.month_abbr, *calendar.day_name)
_NO_NAMES = frozenset(terms.words(" ".join([_OPENERS, *_CALENDAR])))


def occurs(part: str, text: str) -> bool:
    """Whether `text` has `part` as whole words, ignoring case, accents and punctuation."""
    words = terms.words(part)
    if not words or any(map(terms.is_unspaced, words)):
        return terms.fold(part) in terms.fold(text)
    return f" {' '.join(words)} " in f" {' '.join(terms.words(text))} "


def literals(value: Any) -> Iterator[str]:
    """The texts and numbers that are written out, as opposed to referred to."""
    if isinstance(value, dict | list):
        if not references.of(value):
            for item in value.values() if isinstance(value, dict) else value:
                yield from literals(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def ungrounded(snapshot: Snapshot, question: str, steps: Sequence[Json]) -> list[str]:
    """The entity names that a plan has and the question does not."""
    certain = [name for step in steps for name in _named(step) if not occurs(name, question)]
    possible = [text for step in steps for text in _values(step) if not occurs(text, question)]
    every: list[Domain] = domains.every(snapshot) if possible else []
    held = name_index.holders(snapshot, ((d.id, text) for d in every for text in possible))
    found = [text for (_, text), claims in held.items() if name_index.exact(text, claims)]
    return list(dict.fromkeys([*certain, *found]))


def ignored(snapshot: Snapshot, question: str, plan: Evaluated) -> list[str]:
    """What the question is about and the plan neither takes nor gives: its names, or its time."""
    arguments = [step["arguments"] for step in plan.steps]
    given = " ; ".join(literals(arguments))
    final = [step["result"] for step in plan.reply["steps"] if step["id"] in plan.final()]
    seen = " ; ".join([given, *literals(final)])
    named = [
        mention.text
        for domain in domains.every(snapshot)
        if any(one.get("domain") == domain.name for one in arguments)
        for mention in mentions.find(snapshot, domain, question, in_any_case=False)
    ]
    found = [] if any(occurs(name, seen) for name in named) else list(map(repr, named))
    now = snapshot.valid_at
    is_timed = any(map(_TIMED.intersection, arguments)) or periods.named(given, now, UTC)
    if periods.named(question, now, UTC) and not is_timed:
        found.append("a certain time (give `start` and `end`)")
    return found


def _named(step: Json) -> Iterator[str]:
    """The step's arguments that its tool reads as entity names."""
    if step["tool"] == compute.NAME:
        return
    for key, value in step["arguments"].items():
        if key in _FILTERS and isinstance(value, dict):
            yield from literals([value.get("source"), value.get("target")])
        elif key in _NAMING or key in _FILTERS:
            yield from literals(value)


def _values(step: Json) -> list[str]:
    """The step's other literal texts, which count as names only if an entity has them."""
    arguments, found = step["arguments"], []
    if step["tool"] == compute.NAME:
        found = [arguments.get(key) for key in ("value", "fill", *compute.OPERANDS)]
    elif step["tool"] == reading.CYPHER:
        quoted = _QUOTED.findall(str(arguments.get("query", "")))
        found = [arguments.get("params"), *(single or double for single, double in quoted)]
    return [text for text in _texts(found) if len(text) <= names.LONGEST_NAME]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and not references.of(value):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def unbacked(
    text: str, unclaimed: Iterable[str], question: str, steps: Sequence[Json], claims: list[Json]
) -> list[str]:
    """The names and numbers in the text that neither a supported claim nor the plan backs.

    A term of the question may be repeated if the plan used it too: "of those with 20 ratings".
    Being in the question is not enough, or a leading question would be its own evidence.
    """
    used = " ; ".join(literals([step["arguments"] for step in steps]))
    absent = list(literals([c.get("expected") for c in claims if c["kind"] == "none"]))
    claimed = list(literals([c.get("expected") for c in claims if c["kind"] != "none"]))
    premises = " ; ".join([used, *absent])
    prose = " ; ".join(said for said in claimed if said.count(" ") + 1 >= _PROSE_WORDS)
    shared = coverage.numbers(question) & coverage.numbers(premises)

    def is_backed(part: str) -> bool:
        is_asked, numbers = occurs(part, question), coverage.numbers(part)
        if numbers and not any(map(str.isalpha, part)):
            return numbers <= shared or (occurs(part, prose) and numbers <= coverage.numbers(prose))
        is_premise = occurs(part, premises) or (bool(numbers) and numbers <= shared)
        return (is_asked and is_premise) or occurs(part, prose)

    left = [part for part in unclaimed if not is_backed(part)]
    named = set(_texts([claim.get("expected") for claim in claims]))
    nouns = [noun for noun, number in _NUMBERED.findall(text) if number in named]
    sources = " ".join([question, used, *claimed, *nouns])
    return list(dict.fromkeys([*left, *_strangers(text, sources)]))


def unranked(text: str, steps: Sequence[Json], claims: list[Json]) -> list[str]:
    """The text's superlatives, unless the plan ranks something or a claimed text has them."""
    if _RANKING.search(str([step["arguments"] for step in steps])):
        return []
    claimed = " ; ".join(literals([claim.get("expected") for claim in claims]))
    return [word for word in _SUPERLATIVE.findall(text) if not occurs(word, claimed)]


def only_repeats(text: str, question: str, claims: list[Json]) -> bool:
    """Whether it has no word that the question lacks, and no claimed value either."""
    new = set(terms.words(text)) - set(terms.words(question))
    named = _texts([claim.get("expected") for claim in claims])
    says_more = any(word in _VERDICTS or not terms.is_stop_word(word) for word in new)
    return not (says_more or any(occurs(name, text) for name in named))


def _strangers(text: str, sources: str) -> Iterator[str]:
    """The quantities and capitalised words of the text that are not in `sources`.

    `verify_claims` cannot list a name that the store lacks.
    """
    known = set(map(terms.stem, terms.words(sources)))
    for word in _WORD.findall(text):
        folded = terms.fold(word)
        is_common = folded in _NO_NAMES or terms.is_stop_word(word) or coverage.numbers(word)
        is_telling = (word[0].isupper() and not is_common) or _QUANTITY.fullmatch(folded)
        if is_telling and terms.stem(folded) not in known:
            yield word
