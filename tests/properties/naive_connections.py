"""The naive model's writes to connections. See naive_entities for their form."""

from collections import Counter
from dataclasses import replace

from naive_entities import ended, join
from naive_time import (
    ALWAYS,
    NOTHING,
    Stroke,
    dates,
    extent,
    nearest,
    paint,
    runs,
    standing,
    values,
)
from naive_world import Link, Refused, Saying, between, only, window

_KINDS = {"end": "ended", "correct": "corrected", "retract": "retracted"}
_VALUES = {
    "new_label": "label",
    "new_note": "note",
    "confidence": "confidence",
    "properties": "properties",
}


def create_connections(world, connections, new_ids, session_id=None):
    home = session_id and join(world, session_id)
    spans = [
        between(new.get("at", new.get("valid_from")), new.get("valid_to")) for new in connections
    ]
    pairs = [_ends(world, home, new) for new in connections]
    if any(world.things[end].is_wrong for pair in pairs for end in pair):
        raise Refused("not_found")
    result, seen = [], Counter()
    for new, days, (source, target) in zip(connections, spans, pairs, strict=True):
        saying = Saying(*map(new.get, Saying._fields))
        first_dates = (days, saying.at)
        same = [
            link
            for link in _joining(world, source, new["type"], target)
            if link.first_dates == first_dates and saying.label in link.labels
        ]
        identity = (source, new["type"], target, saying.label, first_dates)
        nth = seen[identity] if saying.at else 0
        seen[identity] += 1
        if created := nth == len(same):
            number, cells = next(new_ids), paint(NOTHING, days, Stroke(saying))
            assert number > max(world.links, default=0), "ids must rise in input order"
            labels = frozenset([saying.label])
            world.links[number] = Link(
                number, source, new["type"], target, world.day, first_dates, labels, cells, cells
            )
            same.append(world.links[number])
        status = _status(same[nth].cells, world.day)
        result.append({"id": same[nth].id, "created": created, "status": status})
    return {"result": result}


def revise_connections(world, session_id, revisions):
    home = join(world, session_id)
    options = [_options(world, home, revision) for revision in revisions]
    drafts = {number: link.cells for number, link in world.links.items()}
    kinds, chosen = {}, []
    for revision, links in zip(revisions, options, strict=True):
        link = _choose(revision, links, drafts, world.day)
        before = drafts[link.id]
        after = _revised(revision, before, before if any(before) else link.last_cells, world.day)
        if values(after) == values(before):
            raise Refused("nothing_to_change")
        if any(after) and any(world.survivor(end) != end for end in link.ends):
            raise Refused("not_found")
        kind = _KINDS[revision["action"]]
        kinds[link.id] = kind if kinds.get(link.id, kind) == kind else "corrected"
        drafts[link.id] = after
        chosen.append(link.id)
    for number, kind in kinds.items():
        link, cells = world.links[number], drafts[number]
        if values(cells) != values(link.cells):
            world.links[number] = replace(
                link,
                cells=cells,
                last_cells=cells if any(cells) else link.last_cells,
                labels=link.labels | {run.value.label for run in runs(cells)},
                last_change=kind,
            )
    return {
        "connections": [
            {
                "id": number,
                "status": _status(drafts[number], world.day),
                "holds": [dates(run.days) for run in runs(drafts[number])],
            }
            for number in chosen
        ]
    }


def _status(cells, day):
    return standing(nearest(cells, day).days, day) if any(cells) else "retracted"


def _ends(world, home, given):
    """A name without a domain is looked for in the session's, and then in all."""
    found = []
    for end in ("source", "target"):
        name, domain = given[end], given.get(f"{end}_domain")
        at_home = [] if domain else world.candidates(name, home)
        found.append((only(at_home) if at_home else world.find(name, domain)).key)
    return found


def _joining(world, source, kind, target):
    return [
        link
        for link in world.links.values()
        if (world.survivor(link.source), link.type, world.survivor(link.target))
        == (source, kind, target)
    ]


def _options(world, home, revision):
    if "id" in revision:
        return [link for link in world.links.values() if link.id == revision["id"]]
    source, target = _ends(world, home, revision)
    return _joining(world, source, revision["type"], target)


def _choose(revision, links, drafts, today):
    if label := revision.get("label"):
        links = [c for c in links if any(run.value.label == label for run in runs(c.last_cells))]
    links = [link for link in links if any(drafts[link.id])] or links
    if revision["action"] == "end":
        links = [link for link in links if drafts[link.id][revision.get("at", today)]] or links
    return only(links)


def _revised(revision, cells, last, today):
    part = window(revision.get("during"))
    if revision["action"] == "retract":
        return paint(cells, part, None)
    if revision["action"] == "end":
        return ended(cells, revision.get("at", today)) if any(cells) else cells
    changes = {field: revision[key] for key, field in _VALUES.items() if key in revision}
    if revision.keys() & {"valid_from", "valid_to", "at"}:
        start = revision.get("at", revision.get("valid_from"))
        last = cells = _spanning(last, between(start, revision.get("valid_to"), extent(last)))
        if start is not None:
            changes["at"] = revision.get("at")
    for run in runs(last):
        days = [day for day in run.days if day in part]
        cells = paint(cells, days, Stroke(run.value._replace(**changes)))
    return cells


def _spanning(cells, days):
    """The cells cut to these days, with the outermost that remain spread to fill them."""
    held = [day for day in days if cells[day]]
    if not held:
        return paint(NOTHING, days, Stroke(nearest(cells, days.start).value))
    return tuple(cells[min(max(day, held[0]), held[-1])] if day in days else None for day in ALWAYS)
