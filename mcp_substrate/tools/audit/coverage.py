"""Finds the numbers, dates and entity names in a text that no supported claim covers."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from mcp_substrate.model import date_grammar, terms, times
from mcp_substrate.model.errors import InvalidTime
from mcp_substrate.model.intervals import Interval
from mcp_substrate.model.records import Domain
from mcp_substrate.model.written_times import parse_period
from mcp_substrate.search import mentions
from mcp_substrate.store.log.snapshot import Snapshot
from mcp_substrate.store.records import entities
from mcp_substrate.tools.audit import values
from mcp_substrate.tools.audit.budget import Budget

_LETTER = rf"[^\W{terms.UNSPACED}]"
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
# "One" alone is more often a pronoun.
_IN_WORDS = re.compile(
    rf"\b(?ai:(?:{_TENS.replace(' ', '|')})[- ](?:{'|'.join(_SMALL.split()[1:10])})"
    rf"|{'|'.join(word for word in _WORDS if word != 'one')})\b"
)
_IN_DIGITS = re.compile(
    rf"(?:(?<!{_LETTER})[-−])?(?<!{_LETTER})(?:\d{{1,3}}(?:,\d{{3}})++(?!\d)|\d++)(?:\.\d++)?"
)
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = f"(?:{'|'.join(_SCALES)})"
_WORD = f"(?:{'|'.join(_WORDS)})"
_SCALED = re.compile(
    rf"\b(?ai:(?:(?:\d{{1,9}}(?:\.\d{{1,9}})?|(?:{_WORD}[- ])?{_WORD}) )?"
    rf"{_SCALE}(?:(?: and)?[- ](?:{_SCALE}|{_WORD})\b){{0,12}})\b"
)
_DATE = re.compile(rf"\b{date_grammar.FIXED}(?:{date_grammar.CLOCK})?(?!\d)", re.I)
_LONGEST_NUMBER = 400


class _TextSpan(NamedTuple):
    start: int
    end: int
    is_covered: bool


def unclaimed(
    snapshot: Snapshot,
    text: str,
    domains: Iterable[Domain],
    vouched: Sequence[Any],
    doubted: Sequence[Any],
    zone: tzinfo,
) -> list[str]:
    """The uncovered parts, in text order. `doubted` are the values of the claims that failed."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    facts = _Facts(list(_leaves(vouched)), zone)
    paced = Budget(snapshot.deadline).paced
    spans = [span for known in paced(facts.texts) for span in _occurrences(text, known, True)]
    for value in paced(_leaves(doubted)):
        if isinstance(value, str):
            spans += _occurrences(text, value, False)
    found = [mention for domain in domains for mention in mentions.find(snapshot, domain, text)]
    named = entities.load(snapshot, (mention.entity_id for mention in found))
    for mention in paced(found):
        spans += _occurrences(text, mention.text, named[mention.entity_id].name in facts.texts)
    spans += (
        _TextSpan(*match.span(), facts.has_date(match[0])) for match in paced(_DATE.finditer(text))
    )
    for match in paced(_IN_DIGITS.finditer(text)):
        spans.append(_TextSpan(*match.span(), facts.has_number(match[0])))
    for match in paced(chain(_IN_WORDS.finditer(text), _SCALED.finditer(text))):
        spans.append(_TextSpan(*match.span(), facts.has_number(_in_digits(match[0]))))

    # What lies inside something longer is part of that: 1,775 names neither 1 nor 775.
    left, reached = [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end, not span.is_covered)):
        if span.start >= reached:
            left += [] if span.is_covered else [text[span.start : span.end]]
            reached = span.end
    return list(dict.fromkeys(left))


def numbers(text: str) -> set[Fraction]:
    """Those that the text has in digits or in words, with the hour of an ISO time."""
    text = re.sub(r"(?<=\d)T(?=\d)", " ", text)
    written = [found for found in _IN_DIGITS.findall(text) if len(found) <= _LONGEST_NUMBER]
    written += map(_in_digits, _IN_WORDS.findall(text) + _SCALED.findall(text))
    return {Fraction(_bare(found)) for found in written}


def _in_digits(words: str) -> str:
    total = group = Decimal()
    for word in re.split(" and |[- ]", words.casefold()):
        if word not in _SCALES:
            group += Decimal(_WORDS.get(word, word))
        elif _SCALES[word] < 1_000:
            group = (group or Decimal(1)) * _SCALES[word]
        else:
            total, group = total + (group or 1) * _SCALES[word], Decimal()
    return f"{(total + group).normalize():f}"


def _bare(written: str) -> str:
    return written.replace(",", "").replace("−", "-")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _occurrences(text: str, part: str, is_covered: bool) -> list[_TextSpan]:
    if not part.strip() or part not in text:
        return []
    before, after = (bool(re.match(_LETTER, end)) for end in (part[0], part[-1]))
    whole = f"(?<!{_LETTER})" * before + re.escape(part) + f"(?!{_LETTER})" * after
    return [_TextSpan(*match.span(), is_covered) for match in re.finditer(whole, text)]


class _Facts:
    def __init__(self, vouched: Sequence[Any], zone: tzinfo) -> None:
        self._zone = zone
        self.texts = {" ".join(value.split()) for value in vouched if isinstance(value, str)}
        self._numbers = {values.exact(value) for value in vouched if values.is_number(value)}
        self._instants = {period.start for text in self.texts if (period := self._period(text))}

    def _period(self, text: str) -> Interval | None:
        try:
            return parse_period(text, self._zone) if _DATE.fullmatch(text) else None
        except InvalidTime:
            return None

    def has_number(self, written: str) -> bool:
        """Whether it is a claimed number, one rounded to decimals, or a claimed time's year."""
        if len(written) > _LONGEST_NUMBER:
            return False
        digits = _bare(written)
        number, places = Fraction(digits), len(digits.partition(".")[2])
        if number in self._numbers:
            return True
        if places:
            return any(abs(number - known) * 2 * 10**places <= 1 for known in self._numbers)
        return any(written == times.iso_in(self._zone, instant)[:4] for instant in self._instants)

    def has_date(self, written: str) -> bool:
        """Whether a claimed time falls in the month, day, minute or second that it names."""
        period = self._period(written)
        return period is not None and any(period.start <= i < period.end for i in self._instants)
