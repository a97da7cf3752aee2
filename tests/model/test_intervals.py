"""The timeline functions against a plain list with a value for each tick."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from mcp_substrate.model import intervals
from mcp_substrate.model.intervals import Interval, Segment

TICKS = range(12)
seeded = settings(derandomize=True, deadline=None)
bounds = st.lists(st.integers(0, len(TICKS)), min_size=2, max_size=6, unique=True).map(sorted)
spans = bounds.map(lambda found: Interval(found[0], found[1]))


@st.composite
def timelines(draw):
    parts = [Segment(Interval(*pair), i) for i, pair in enumerate(pairwise(draw(bounds)))]
    return [part for part in parts if draw(st.booleans())] or parts


def ticks(timeline):
    held = [[s.value for s in timeline if tick in s.interval] for tick in TICKS]
    assert all(len(values) <= 1 for values in held)
    return [values[0] if values else None for values in held]


@seeded
@given(timelines(), spans)
def test_carving_clipping_and_placing_change_just_the_interval(timeline, cut):
    was = list(enumerate(ticks(timeline)))

    assert ticks(intervals.carve(timeline, cut)) == [None if t in cut else v for t, v in was]
    assert ticks(intervals.clip(timeline, cut)) == [v if t in cut else None for t, v in was]
    placed = intervals.place(timeline, Segment(cut, "new"))
    assert ticks(placed) == ["new" if t in cut else v for t, v in was]


@seeded
@given(timelines(), spans, st.data())
def test_a_neighbour_takes_over_the_time_that_a_correction_gives_up(timeline, new, data):
    old = data.draw(st.sampled_from(timeline))
    was = [*ticks(timeline), None]

    def expected(tick):
        if tick in new:
            return "new"
        if tick not in old.interval:
            return was[tick]
        return was[old.interval.start - 1] if tick < new.start else was[old.interval.end]

    replaced = intervals.replace_segment(timeline, old, Segment(new, "new"))
    assert ticks(replaced) == [expected(tick) for tick in TICKS]


@seeded
@given(timelines(), timelines())
def test_differences_are_the_longest_runs_of_differing_ticks(one, other):
    found = intervals.differences(one, other)

    differing = [a != b for a, b in zip(ticks(one), ticks(other), strict=True)]
    assert [any(tick in part for part in found) for tick in TICKS] == differing
    assert all(a.end < b.start for a, b in pairwise(found))
