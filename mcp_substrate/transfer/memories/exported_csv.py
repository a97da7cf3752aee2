"""The CSV that `export` writes, which has a row for each entity as well as each connection."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from mcp_substrate.model import names, ontology
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.model.intervals import Interval
from mcp_substrate.model.records import Content
from mcp_substrate.transfer.memories import cells
from mcp_substrate.transfer.memories.records import (
    Memories,
    Place,
    Ref,
    Relation,
    Step,
    Thing,
    Values,
)
from mcp_substrate.transfer.source import MOST_WHOLE_CHARS, Source
from mcp_substrate.transfer.views.csv_table import unguarded

T = TypeVar("T")

# A spreadsheet may have saved it with other quotes and delimiters, and its columns in any order.
_HEADER = re.compile(
    r'^(?=[\w "]+([,;\t])( ?))(?=.*\bkind\b)(?=.*\bsub_labels\b)(?=.*\bsource_domain\b)',
    re.IGNORECASE | re.MULTILINE,
)
_TEXTS = TypeAdapter(tuple[str, ...]), "a JSON list of texts"
_OBJECT = TypeAdapter(dict[str, Any]), "a JSON object"
_SHARE = TypeAdapter[float](Annotated[float, Field(ge=0, le=1)]), "a number from 0 to 1"


def is_in(source: Source) -> bool:
    """Whatever the encoding, since the header is ASCII."""
    head = source.head.decode("ascii", "ignore").replace("\0", "").replace("\r", "\n")
    return bool(_HEADER.search(head))


def read(text: str, memories: Memories, zone: tzinfo) -> None:
    memories.times = f"written times, in {zone} unless they name a zone"
    memories.notes.append(
        "It is a CSV of `mcp-substrate export`, which holds no history. To move a whole store, "
        "export an archive and restore that."
    )
    for place, row in _rows(text, memories):
        with memories.row(*place):
            kind = cells.keyword(row.get("kind"))
            if kind == "entity":
                memories.add(_thing(place, row, zone))
            elif kind == "connection":
                memories.relations.append(_relation(place, row, zone))
            else:
                raise InvalidArgument('Its "kind" is neither "entity" nor "connection".')


def _rows(text: str, memories: Memories) -> Iterator[tuple[Place, dict[str, str]]]:
    """Each row's cells that are filled. A description may run over any number of lines."""
    if not (start := _HEADER.search(text)):
        raise InvalidArgument("The header cannot be read. Check the file and --encoding.")
    csv.field_size_limit(max(csv.field_size_limit(), MOST_WHOLE_CHARS))
    table = csv.reader(
        io.StringIO(text[start.start() :]),
        delimiter=start[1],
        skipinitialspace=bool(start[2]),
        strict=True,
    )
    line = first = text.count("\n", 0, start.start()) + 1
    try:
        titles = next(table)
        header = list(map(cells.keyword, titles))
        line = first + table.line_num
        for row in table:
            filled = {key: unguarded(cell) for key, cell in zip(header, row, strict=False) if cell}
            if len(row) < len(header) or any(row[len(header) :]):
                if "".join(row).strip():
                    reason = f"It does not have the table's {len(header)} cells, but {len(row)}."
                    memories.bad.append(Place(line).fault(reason))
            elif filled and row != titles:
                yield Place(line), filled
            line = first + table.line_num
    except csv.Error as error:
        raise InvalidArgument(
            f"Line {line} is not whole CSV ({error}). Mend the file, or export it again."
        ) from None


def _thing(place: Place, row: Mapping[str, str], zone: tzinfo) -> Thing:
    kind = cells.name(row, "type")
    if kind not in (*ontology.TYPES, *ontology.SUB_LABELS):
        raise InvalidArgument(f"{kind!r} is not a type. Use one of {', '.join(ontology.TYPES)}.")
    sub_labels = map(ontology.check_sub_label, _value(row, "sub_labels", _TEXTS) or ())
    content = Content(
        *ontology.classify(kind, sub_labels),
        cells.text(row.get("description")),
        _confidence(row),
        _value(row, "sources", _TEXTS),
        cells.instant(row, "t_valid", zone),
    )
    aliases = [names.clean(alias) for alias in _value(row, "aliases", _TEXTS) or ()]
    return Thing(place, _ref(row, "name", "domain"), [Step(content, _span(row, zone))], aliases)


def _relation(place: Place, row: Mapping[str, str], zone: tzinfo) -> Relation:
    values = Values(
        cells.text(row.get("note")) or None,
        cells.properties(_value(row, "properties", _OBJECT) or {}),
        _confidence(row),
        _value(row, "sources", _TEXTS),
    )
    at = cells.instant(row, "at", zone)
    return Relation(
        place,
        _ref(row, "source", "source_domain"),
        ontology.check_connection_type(cells.name(row, "type")),
        _ref(row, "target", "target_domain"),
        cells.optional_name(row, "label") or None,
        [Step(values, _span(row, zone) if at is None else Interval(at))],
        at,
    )


def _ref(row: Mapping[str, str], name: str, domain: str) -> Ref:
    return Ref(cells.name(row, name), cells.optional_name(row, domain))


def _span(row: Mapping[str, str], zone: tzinfo) -> Interval:
    return Interval.of(*(cells.instant(row, key, zone) for key in ("valid_from", "valid_to")))


def _confidence(row: Mapping[str, str]) -> float | None:
    """Between 0 and 1, a comma can only be the decimal mark."""
    return _value({"confidence": row.get("confidence", "").replace(",", ".")}, "confidence", _SHARE)


def _value(row: Mapping[str, str], column: str, kind: tuple[TypeAdapter[T], str]) -> T | None:
    adapter, wanted = kind
    text = cells.text(row.get(column)).strip()
    try:
        return adapter.validate_json(text) if text else None
    except ValidationError:
        raise InvalidArgument(f"Its {column!r} is not {wanted}.") from None
