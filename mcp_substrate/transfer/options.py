"""What a caller can say about a file, and what an import says back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, TypedDict, get_args

from mcp_substrate.model import ontology
from mcp_substrate.model.errors import InvalidArgument

Format: TypeAlias = Literal["csv", "tsv", "whitespace", "jsonl", "parquet"]
TimeUnit: TypeAlias = Literal["s", "ms", "us", "ns", "date", "spreadsheet"]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
DecimalMark: TypeAlias = Literal["point", "comma"]


@dataclass(frozen=True)
class Options:
    """Whatever is None is worked out from the file."""

    format: Format | None = None
    columns: str | None = None
    header: bool | None = None
    encoding: str | None = None
    time_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    connection_type: str = "ASSOCIATED_WITH"
    entity_type: str = "Actor"

    def __post_init__(self) -> None:
        ontology.check_connection_type(self.connection_type)
        choices = {
            "format": get_args(Format),
            "time_unit": get_args(TimeUnit),
            "date_order": get_args(DateOrder),
            "decimal": get_args(DecimalMark),
            "entity_type": (*ontology.TYPES, *ontology.SUB_LABELS),
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in (None, *allowed):
                flag = name.replace("_", "-")
                raise InvalidArgument(f"--{flag} is one of {', '.join(allowed)}, not {value!r}.")


class BadRow(TypedDict):
    line: int
    reason: str


class Understood(TypedDict):
    format: str
    compression: str | None
    encoding: str | None
    delimiter: str | None
    header_line: int | None
    columns: dict[str, str]
    """What each column was taken for."""
    times: str | None
    notes: list[str]
    sample: list[dict[str, object]]
    """The first rows, as they are stored."""


class Report(TypedDict):
    file: str
    domain: str
    dry_run: bool
    understood: Understood
    good_rows: int
    bad_rows: int
    errors: list[BadRow]
    """The first thousand bad rows."""
    entities_created: int
    connections_created: int
    already_stored: int
    """Good rows that added nothing, because the store holds their connection."""
    session_id: str | None
    known_at: str | None


class Step(NamedTuple):
    """How far an import has come, in rows."""

    understood: Understood
    done: int
    total: int


OnProgress: TypeAlias = Callable[[Step], None]
