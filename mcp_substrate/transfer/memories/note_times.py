"""What a note says of when it holds and how sure it is, in its front matter and observations."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from typing import Any

from dateutil.relativedelta import relativedelta

from mcp_substrate.model import times
from mcp_substrate.model.errors import InvalidTime
from mcp_substrate.model.intervals import ALWAYS, Interval
from mcp_substrate.model.records import Content
from mcp_substrate.model.times import Instant
from mcp_substrate.model.written_times import parse_time
from mcp_substrate.transfer.memories import cells, wording
from mcp_substrate.transfer.memories.markdown_note import Field, Observation
from mcp_substrate.transfer.memories.records import Step

OF_CONTENT = ("confidence", "sources", "t_valid")
_UNITS = {1: relativedelta(years=1), 2: relativedelta(months=1)}


def statement(fields: Mapping[str, Field], zone: tzinfo) -> tuple[dict[str, Any], Interval]:
    """The keys that mean what they do here. One that is used otherwise is left to be text."""
    single = {key: field.values[0] for key, field in fields.items() if len(field.values) == 1}
    stated: dict[str, Any] = {}
    if "sources" in fields and fields["sources"].values:
        stated["sources"] = tuple(cells.texts(fields["sources"].values))
    if re.fullmatch(r"0(\.\d+)?|1(\.0+)?", single.get("confidence", "")):
        stated["confidence"] = float(single["confidence"])
    for key in ("t_valid", "valid_from", "valid_to"):
        if key in single and single[key].lower() != "now":
            with suppress(InvalidTime):
                stated[key] = parse_time(single[key], zone)
    try:
        span = Interval.of(stated.get("valid_from"), stated.get("valid_to"))
    except InvalidTime:
        return {key: stated[key] for key in OF_CONTENT if key in stated}, ALWAYS
    if span != ALWAYS and single.get("status") in ("ended", "upcoming"):
        stated["status"] = single["status"]
    return stated, span


def observed(observation: Observation, zone: tzinfo) -> Step[Content]:
    when = observation.when
    if when[0] in "[(":
        first, last = (part.strip() for part in when[1:-1].split(","))
        start = _bound(first, zone, after=when[0] == "(")
        end = _bound(last, zone, after=when[-1] == "]")
    else:
        # A year or a month is that period, and a day is the start of what still holds.
        start = _bound(when, zone, after=False)
        end = _bound(when, zone, after=True) if _parts(when) < 3 else None
    happened = observation.kind == "occurred"
    content = wording.content([observation.category], "Event" if happened else "Insight")
    content = replace(content, description=observation.text, at=start)
    # What has happened stays true.
    return Step(content, Interval.of(start, None if happened else end))


def _bound(text: str, zone: tzinfo, *, after: bool) -> Instant | None:
    """The first instant of the day, month or year that is named, or the first after it."""
    if not text:
        return None
    if not re.search(r"\d", text):
        raise InvalidTime(f"{text!r} is not a fixed time, so the observation stays undated.")
    instant = parse_time(text, zone)
    if not after:
        return instant
    if ":" in text or instant > times.LAST - 366 * times.DAY:
        return min(instant + 1, times.LAST)
    unit = _UNITS.get(_parts(text), relativedelta(days=1))
    moment = times.to_datetime(instant)
    assert moment
    return times.from_datetime(moment.astimezone(zone) + unit)


def _parts(text: str) -> int:
    """1 for a year, 2 for a month, and more for a day or a moment."""
    return 3 if re.fullmatch(r"\d{8}", text) else len(re.findall(r"\d+|[^\W\d_]{3,}", text))
