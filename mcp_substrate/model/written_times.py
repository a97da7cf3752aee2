"""Times as people write them. Whatever can be read in two ways is refused with both."""

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dateutil import parser

from mcp_substrate.model.errors import InvalidTime
from mcp_substrate.model.times import FIRST, LAST, Instant, from_datetime, now

_EXAMPLES = "Write it like 2025, 2025-03-04, 4 March 2025 or 2025-03-04T14:30+01:00."

_ZONE_SUFFIX = re.compile(r"(.*?) ?\[([^\[\]]+)\]")
_CLOCK = (
    r"(?P<hour>\d{1,2})(?::?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
    r"(?: ?(?P<utc>z|utc|gmt))?"
    r"(?: ?(?P<sign>[+-])(?P<hours>\d{1,2})(?::?(?P<minutes>[0-5]\d)(?::(?P<seconds>\d\d))?)?)?"
)
# In running text a clock shows itself by its colon or its am or pm; other digits are the date's.
_CLOCK_IN_TEXT = re.compile(rf"(?:\bat )?(?<![\d:])(?=\d{{1,2}}(?::| ?[ap]\.?m\b)){_CLOCK}", re.I)
_DIGITS_THEN_CLOCK = re.compile(rf"(?P<day>[\dW./-]+)(?:(?:T|,? ){_CLOCK})?", re.I)
_YEAR_FIRST = re.compile(r"(\d{3,4})(?:([-/])(\d\d?)|([-/.])(\d\d?)\4(\d\d?))?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})")
_WORDS = parser.parserinfo()


def parse_zone(name: str) -> tzinfo:
    """The IANA time zone of that name."""
    if name.upper() in ("UTC", "Z"):
        return UTC
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InvalidTime(
            f"{name!r} is not a time zone. Use an IANA name such as Europe/Berlin, or UTC."
        ) from None


def parse_time(value: object, zone: tzinfo = UTC) -> Instant:
    """The first instant of what `value` names. Without a zone of its own it is in `zone`."""
    try:
        if isinstance(value, datetime):
            moment = value if value.tzinfo else _localise(value, zone)
        elif isinstance(value, date):
            moment = datetime(value.year, value.month, value.day, tzinfo=zone)
        elif (text := " ".join(str(value).split())).lower() == "now":
            return now()
        else:
            moment = _read(text, zone)
        instant = from_datetime(moment)
    except InvalidTime:
        raise
    except (ValueError, OverflowError):
        raise InvalidTime(f"{str(value)[:80]!r} is not a date or time. {_EXAMPLES}") from None
    if not FIRST <= instant <= LAST:
        raise InvalidTime(f"{value!r} lies outside the years 1 to 9999 in UTC.")
    return instant


def _read(text: str, zone: tzinfo) -> datetime:
    if len(text) > 120:
        raise ValueError(text)
    if suffix := _ZONE_SUFFIX.fullmatch(text):
        text, zone = suffix[1], parse_zone(suffix[2])
    if clock := _DIGITS_THEN_CLOCK.fullmatch(text):
        day = _day_in_digits(clock["day"], needs_day=clock["hour"] is not None)
    else:
        clock = _CLOCK_IN_TEXT.search(text)
        day = _day_in_words(text.replace(clock[0], " ") if clock else text, clock is not None)
    if clock is None or clock["hour"] is None:
        return datetime(day.year, day.month, day.day, tzinfo=zone)

    local = _at_clock(day, clock)
    if not (clock["utc"] or clock["sign"]):
        return _localise(local, zone)
    offset = timedelta(**{unit: int(clock[unit] or 0) for unit in ("hours", "minutes", "seconds")})
    moment = local.replace(tzinfo=timezone(-offset if clock["sign"] == "-" else offset))
    if suffix and clock["sign"] and moment.astimezone(zone).utcoffset() != moment.utcoffset():
        raise InvalidTime(f"The offset in {text!r} is not that of {zone} then. Give only one.")
    return moment


def _day_in_digits(text: str, needs_day: bool) -> date:
    if parts := _YEAR_FIRST.fullmatch(text):
        if needs_day and not parts[6]:
            raise ValueError(text)
        return date(int(parts[1]), int(parts[3] or parts[5] or 1), int(parts[6] or 1))
    if parts := _YEAR_LAST.fullmatch(text):
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        if first != second and 1 <= first <= 12 and 1 <= second <= 12:
            one, other = date(year, first, second), date(year, second, first)
            raise InvalidTime(
                f"{text!r} can mean {one.day} {one:%B} {year} or {other.day} {other:%B} {year}. "
                f"Write {one.isoformat()} or {other.isoformat()}."
            )
        return date(year, min(first, second), max(first, second))
    if re.fullmatch(r"\d{8}|\d{4}-?(\d{3}|W\d\d(-?\d)?)", text):
        return parser.isoparse(text).date()
    raise ValueError(text)


def _day_in_words(text: str, needs_day: bool) -> date:
    """A date with its month spelled out, and a year of three or four digits."""
    bare = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|the)\b", "", text.lower())
    # A minus sign before a number counts as a word, and so is not understood.
    words = re.findall(r"[^\W\d_]+|(?<!\S)-(?=\d)", bare)
    months = [month for word in words if (month := _WORDS.month(word))]
    weekdays = [n for word in words if (n := _WORDS.weekday(word)) is not None]
    *days, year = sorted(re.findall(r"\d+", text), key=len) or [""]
    understood = len(months) == 1 and len(words) == 1 + len(weekdays)
    if not understood or len(year) not in (3, 4) or len(days) > 1 or (needs_day and not days):
        raise ValueError(text)
    day = date(int(year), months[0], int(days[0]) if days else 1)
    if weekdays and (not days or weekdays != [day.weekday()]):
        raise InvalidTime(f"The weekday in {text.strip()!r} does not fit the date. Leave it out.")
    return day


def _at_clock(day: date, clock: re.Match[str]) -> datetime:
    hour, minute, second = (int(clock[unit] or 0) for unit in ("hour", "minute", "second"))
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(clock[0])
        hour = hour % 12 + (12 if clock["half"].lower() == "p" else 0)
    if (hour, minute, second, microsecond) == (24, 0, 0, 0):
        day, hour = day + timedelta(days=1), 0
    return datetime(day.year, day.month, day.day, hour, minute, second, microsecond)  # noqa: DTZ001


def _localise(local: datetime, zone: tzinfo) -> datetime:
    one, other = local.replace(tzinfo=zone, fold=0), local.replace(tzinfo=zone, fold=1)
    if one.utcoffset() != other.utcoffset():
        raise InvalidTime(
            f"The clocks change at {local.isoformat()} in {zone}, so that time is not one "
            f"instant. Write {one.isoformat()} or {other.isoformat()}."
        )
    return one
