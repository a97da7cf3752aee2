"""The days, months and years that a question names, in ISO 8601 or in English."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta, tzinfo

from dateutil.parser import parserinfo
from dateutil.relativedelta import relativedelta

from mcp_substrate.model import times
from mcp_substrate.model.intervals import Interval
from mcp_substrate.model.times import Instant

_WORDS = parserinfo()
_MONTH = "|".join(name for spellings in reversed(_WORDS.MONTHS) for name in reversed(spellings))
_DAY = r"\d\d?(?!\d)"
_DATE = re.compile(
    rf"""\b(?:
        (?P<iso>\d{{4}}-\d\d(?:-\d\d)?)
      | (?P<lead>(?:in|of|during|since|last|this|early|late|mid)[\s-])?
        (?:(?P<before>{_DAY})(?:st|nd|rd|th)?\s(?:of\s)?)?(?P<month>{_MONTH})\b\.?
        (?:\s(?P<after>{_DAY})(?:st|nd|rd|th)?)?(?:,?\s?(?P<year>\d{{4}}))?
      | (?P<alone>(?:19|20)\d\d)
      | (?P<near>today|yesterday|tomorrow)
      | (?P<which>this|last|next)\s(?P<unit>week|month|year)
    )(?!\w)""",
    re.I | re.X,
)
_OFFSETS = {"yesterday": -1, "last": -1, "today": 0, "this": 0, "tomorrow": 1, "next": 1}
_LENGTHS = {
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "year": relativedelta(years=1),
}
_YEARS_BACK = 30
_MOST = 4


def named(text: str, now: Instant, zone: tzinfo) -> list[Interval]:
    """A day or month without a year stands for that of any recent year."""
    found = []
    for match in list(_DATE.finditer(text))[:_MOST]:
        try:
            moment = times.to_datetime(now)
            assert moment is not None
            for first, unit in _readings(match, moment.astimezone(zone).date()):
                start = datetime(first.year, first.month, first.day, tzinfo=zone)
                found.append(Interval(*map(times.from_datetime, (start, start + _LENGTHS[unit]))))
        except (ValueError, OverflowError):
            continue
    return found


def without(text: str) -> str:
    """The text less the words that name a period."""
    return _DATE.sub(lambda match: " " if _is_date(match) else match[0], text)


def is_calendar_word(word: str) -> bool:
    return _WORDS.month(word) is not None or _WORDS.weekday(word.removesuffix("s")) is not None


def _is_date(match: re.Match[str]) -> bool:
    """Bare, "may" and "march" are verbs, and "April" is a person."""
    return not match["month"] or any(match.group("before", "after", "year", "lead"))


def _readings(match: re.Match[str], today: date) -> Iterator[tuple[date, str]]:
    if match["iso"]:
        year, month, *day = map(int, match["iso"].split("-"))
        yield date(year, month, *day or [1]), "day" if day else "month"
    elif match["alone"]:
        yield date(int(match["alone"]), 1, 1), "year"
    elif match["near"]:
        yield today + timedelta(_OFFSETS[match["near"].lower()]), "day"
    elif match["unit"]:
        unit = match["unit"].lower()
        monday = today - timedelta(today.weekday())
        first = {"week": monday, "month": today.replace(day=1), "year": date(today.year, 1, 1)}
        yield first[unit] + _LENGTHS[unit] * _OFFSETS[match["which"].lower()], unit
    elif _is_date(match):
        number = match["before"] or match["after"]
        recent = range(today.year - _YEARS_BACK, today.year + 2)
        for year in [int(match["year"])] if match["year"] else recent:
            start = date(year, _WORDS.month(match["month"]) or 0, 1)
            yield start + timedelta(int(number or 1) - 1), "day" if number else "month"
