"""Which column holds what: by usual names, or as `--columns` says."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mcp_substrate.model import names
from mcp_substrate.model.errors import InvalidArgument

_RELATION = "relation relationship predicate rel reltype relationtype relationshiptype edgetype"
# Names of one rank are equally good, so two of them in one table are ambiguous. The ranks of
# source and target correspond.
_USUAL = {
    "source": "source | src sourceid sourcenode sourcename srcid fromid fromnode fromnodeid node1 "
    "startid startnode | subject head | sender caller origin | from | u",
    "target": "target | dst targetid targetnode targetname dstid toid tonode tonodeid node2 endid "
    "endnode | object tail | recipient receiver callee dest destination | to | v",
    "type": f"type | {_RELATION}",
    "label": f"label | {_RELATION}",
    "start": "validfrom | start starttime startdate startyear startedat begin since vts "
    "fromdate datefrom begindate | from",
    "end": "validto | end endtime enddate endyear endedat until validuntil vte todate dateto "
    "| to stop finish",
    "at": "at | time timestamp date datetime ts t when unixtime unixts unixseconds epoch "
    "eventtime eventdate occurredat sentat | year seconds createdat",
}
_RANKS = {role: [rank.split() for rank in ranks.split("|")] for role, ranks in _USUAL.items()}
_GIVEN = {role: role for role in _USUAL} | {
    "validfrom": "start",
    "validto": "end",
    "relation": "type",
    "subject": "source",
    "object": "target",
    "time": "at",
    "timestamp": "at",
}
_UNIT = re.compile(r"(.+?)[ _(\[]+(s|ms|us|ns|utc)[)\]]?", re.I)
_COUNT = re.compile(r"t|v?ts|vte|.*(time|timestamp|seconds|epoch)|unix.*")
_DROPPED = "-"
_ENDS = ("source", "target")

TIME_ROLES = ("at", "start", "end")


@dataclass(frozen=True)
class Columns:
    titles: list[str]
    roles: dict[str, int]
    """The position of each role's column. `clock` is a time of day that completes `at`."""
    properties: dict[int, str]

    def spare_time(self) -> str | None:
        """A property with a usual name for `at`, which it was not given beside an interval."""
        ranks = _ranks(self.properties, "at") if "at" not in self.roles else {}
        return next((self.properties[n] for n, rank in ranks.items() if rank <= 1), None)

    def unit(self) -> str | None:
        """The unit that the names of the time columns state, as `time_ms` or `year` do."""
        for role in TIME_ROLES:
            title = self.titles[self.roles[role]] if role in self.roles else ""
            if stated := _UNIT.fullmatch(title):
                return stated[2].lower()
            if _key(title).endswith("year"):
                return "date"
        return None

    def suggest_counts(self) -> bool:
        """Whether a time column is named as a count of ticks would be, and a year hardly."""
        titles = (self.titles[self.roles[role]] for role in TIME_ROLES if role in self.roles)
        return any(_COUNT.fullmatch(_key(title)) for title in titles)


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", title).casefold())


def _ranks(titles: Mapping[int, str], role: str) -> dict[int, int]:
    """By position, the rank of each title that is a usual name for the role."""
    ranks = {}
    for position, title in titles.items():
        stated = _UNIT.fullmatch(title) if role in TIME_ROLES else None
        keys = {_key(title), _key(stated[1] if stated else title)}
        if found := [n for n, rank in enumerate(_RANKS[role]) if keys.intersection(rank)]:
            ranks[position] = found[0]
    return ranks


def _entries(given: str | None) -> list[str]:
    return [entry.strip() for entry in given.split(",")] if given else []


def listed(given: str | None) -> list[str]:
    """The entries of `--columns`, if it goes by position."""
    return [] if "=" in (given or "") else _entries(given)


def _named(given: str | None) -> list[tuple[str, str]]:
    if listed(given):
        return []
    pairs = [entry.partition("=") for entry in _entries(given)]
    if not all(meaning and title for meaning, _, title in pairs):
        raise InvalidArgument(
            "--columns either lists every column, as in source,target,at, or names some, as in "
            "source=caller,target=callee."
        )
    return [(meaning.strip(), title.strip()) for meaning, _, title in pairs]


def is_header(cells: Sequence[str], given: str | None) -> bool:
    """Whether these cells name a source and a target, or the columns that were given."""
    keys = [_key(cell) for cell in cells]
    if named := _named(given):
        return all(_key(title) in keys for _, title in named)
    if keys == [_key(entry) for entry in listed(given)]:
        return True
    # Nodes may be called "head" and "tail" too, but then their row has a time or a weight.
    if any(key[:1].isdigit() for key in keys) and (given or len(cells) <= 3):
        return False
    return all(_ranks(dict(enumerate(cells)), role) for role in _ENDS)


def assign(header: Sequence[str] | None, width: int, given: str | None) -> Columns:
    """Give each column its meaning, or say how to."""
    titles = [
        " ".join(unicodedata.normalize("NFC", title).split()) or f"column_{n + 1}"
        for n, title in enumerate(header or [""] * width)
    ]
    if entries := listed(given):
        if len(entries) != width:
            raise InvalidArgument(
                f"--columns lists {len(entries)} columns, and the table has {width}. List them "
                f"all, with {_DROPPED} for one to leave out."
            )
        meanings = dict(enumerate(entries))
    else:
        meanings = {_position(titles, title): meaning for meaning, title in _named(given)}

    roles: dict[str, int] = {}
    properties: dict[int, str] = {}
    for position, meaning in meanings.items():
        if (role := _GIVEN.get(_key(meaning))) in roles:
            raise InvalidArgument(f"--columns gives {role} twice. Give it once.")
        if role:
            roles[role] = position
        elif meaning not in ("", _DROPPED):
            properties[position] = meaning
    if entries:
        # A full list stands for a header, so `src` or `date` means what it would there.
        _recognise(properties, roles)
    free = {n: title for n, title in enumerate(titles) if n not in meanings}
    _recognise(free, roles)
    properties |= free

    for role in _ENDS:
        if role not in roles:
            raise InvalidArgument(
                f"No column is known to be the {role} (they are {names.listed(titles[:20])}). "
                "List them all, as in --columns source,target,at, or name some, as in "
                "--columns source=NAME,target=NAME."
            )
    for name in properties.values():
        if list(properties.values()).count(name) > 1:
            raise InvalidArgument(f"Two columns are called {name!r}. Rename them with --columns.")
    return Columns(titles, roles, properties)


def _position(titles: Sequence[str], title: str) -> int:
    found = [n for n, other in enumerate(titles) if other == title]
    found = found or [n for n, other in enumerate(titles) if _key(other) == _key(title)]
    if len(found) != 1:
        raise InvalidArgument(
            f"--columns names {title!r}, which is not one of the columns: "
            f"{names.listed(titles[:20])}."
        )
    return found[0]


def _recognise(free: dict[int, str], roles: dict[str, int]) -> None:
    """Move the columns that have usual names from `free` to `roles`."""
    timed = any(role in roles for role in TIME_ROLES)
    # Ends are named in pairs: beside `from` and `to`, a `subject` is that of an e-mail.
    pairs = set(_ranks(free, "source").values()) & set(_ranks(free, "target").values())
    for role in _RANKS:
        if role in roles or (timed and role in TIME_ROLES and "at" in (role, *roles)):
            continue
        ranks = _ranks(free, role)
        if role in _ENDS:
            ranks = {n: 0 for n, rank in ranks.items() if not pairs or rank == min(pairs)}
        elif role == "at" and "start" in roles:
            # Beside an interval, a timestamp is more likely to say when the row was recorded.
            ranks = {n: rank for n, rank in ranks.items() if rank == 0}
        best = [n for n, rank in ranks.items() if rank == min(ranks.values())]
        by_key = {_key(free[n]): n for n in best}
        if by_key.keys() == {"date", "time"}:
            roles["at"], roles["clock"] = by_key["date"], by_key["time"]
        elif len(best) > 1:
            raise InvalidArgument(
                f"Each of {names.listed(free[n] for n in best)} could be the column {role!r}. "
                f"Choose, as in --columns {role}={free[best[0]]}."
            )
        elif best:
            roles[role] = best[0]
        for n in best:
            del free[n]
