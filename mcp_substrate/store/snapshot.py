"""A view of the store at one commit and one instant of valid time."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mcp_substrate.model import times
from mcp_substrate.model.records import Domain, Entity
from mcp_substrate.model.times import Instant
from mcp_substrate.store.statements import statement

if TYPE_CHECKING:
    from mcp_substrate.store.bolt import Transaction


@dataclass(frozen=True, slots=True)
class Pin:
    """The last commit that a snapshot sees; `seq` is 0 if there is none."""

    epoch: str
    seq: int
    at: Instant
    last_id: int
    """The highest id of a domain, entity or connection that existed then."""
    latest: Instant = field(compare=False)
    """The time of the store's latest commit: later than `at`, for a look back."""


class Snapshot:
    """Reads through it give the same facts for ever, whatever is written meanwhile."""

    is_latest = False
    """True while no later commit can appear, because the reader holds the clock."""

    def __init__(
        self, transaction: "Transaction", pin: Pin, valid_at: Instant, max_chars: int | None = None
    ) -> None:
        self.transaction = transaction
        self.deadline = transaction.deadline
        self.cache = transaction.bolt.cache
        self.pin = pin
        self.known_at = pin.at
        self.valid_at = valid_at
        self.max_chars = max_chars
        """The size that the caller's reply must fit, if it has a limit."""
        self.known_domains: dict[str, Domain] = {}
        self.known_entities: dict[int, Entity] = {}
        self._pinned = {
            "known_at": times.to_datetime(pin.at),
            "valid_at": times.to_datetime(valid_at),
            "last_id": pin.last_id,
            "is_latest": self.is_latest,
        }

    @property
    def looks_back(self) -> bool:
        """Whether there are commits that it does not see."""
        return self.known_at < self.pin.latest

    def at_instant(self, valid_at: Instant) -> "Snapshot":
        """The same commit at another instant of valid time."""
        return Snapshot(self.transaction, self.pin, valid_at, self.max_chars)

    def run(self, name: str, /, **parameters: object) -> list[dict[str, Any]]:
        """All rows of a statement, with `$known_at`, `$valid_at` and `$last_id` bound."""
        used = statement(name).parameters
        pinned = {key: value for key, value in self._pinned.items() if key in used}
        return self.transaction.run(name, **pinned | parameters)

    def value(self, name: str, /, **parameters: object) -> Any:
        """The only value of a statement's only row."""
        [row] = self.run(name, **parameters)
        [value] = row.values()
        return value
