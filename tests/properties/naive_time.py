"""Time for the naive model: a short calendar of whole days, and a value for each of them.

Day 0 stands for all time before day 1, and the last day for all time after it. Nothing here does
arithmetic on intervals, which is how the product works.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any, NamedTuple

BEGINNING, END = 0, 80
ALWAYS = range(BEGINNING, END)
NOTHING = (None,) * END

# So that the calendar crosses 1970, where instants change sign.
_DAY_ZERO = datetime(1969, 12, 1, tzinfo=UTC)


def moment(day):
    return _DAY_ZERO + timedelta(days=day)


def iso(day):
    return None if day in (None, BEGINNING, END) else moment(day).isoformat()


def micros(day):
    return round(moment(day).timestamp() * 1_000_000)


def dates(days):
    return {"valid_from": iso(days.start), "valid_to": iso(days.stop)}


@dataclass(frozen=True, eq=False)
class Stroke:
    """Days that were written together. Neighbours that agree are still reported apart."""

    value: Any


class Run(NamedTuple):
    days: range
    value: Any


def runs(cells):
    found = []
    for stroke, group in groupby(ALWAYS, key=cells.__getitem__):
        if stroke:
            days = list(group)
            found.append(Run(range(days[0], days[-1] + 1), stroke.value))
    return found


def values(cells):
    return [stroke and stroke.value for stroke in cells]


def paint(cells, days, stroke):
    """The cells with `stroke`, or nothing, on these days."""
    painted = [stroke if day in days else cells[day] for day in ALWAYS]
    result = []
    for old, group in groupby(painted):
        result += [old and Stroke(old.value)] * len(list(group))
    return tuple(result)


def nearest(cells, day):
    """The run on that day, else the last before it, else the first after."""
    order = [*range(int(day), -1, -1), *range(int(day), END)]
    held = next(other for other in order if cells[other])
    return next(run for run in runs(cells) if held in run.days)


def extent(cells):
    held = [day for day in ALWAYS if cells[day]]
    return range(held[0], held[-1] + 1)


def standing(days, day):
    return "current" if int(day) in days else "upcoming" if day < days.start else "ended"


def differing(before, after):
    """The stretches of days on which two lists of values differ."""
    changed = Stroke(True)
    marks = [changed if old != new else None for old, new in zip(before, after, strict=True)]
    return [run.days for run in runs(marks)]
