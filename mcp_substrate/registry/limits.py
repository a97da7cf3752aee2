"""How much one call may carry. Checking takes time in proportion to the limits, not the call."""

from collections.abc import Mapping
from dataclasses import dataclass

from mcp_substrate.model.errors import InvalidArgument

REQUEST_BYTES = 32 << 20
TEXT_CHARS = 1_000_000
BATCH_ITEMS = 10_000
DEPTH = 32
VALUES = 1_000_000

TOO_LARGE = f"A request holds at most {REQUEST_BYTES >> 20} MiB. Send it as several smaller calls."


@dataclass
class Allowance:
    """What is left to one call."""

    values: int = VALUES
    chars: int = REQUEST_BYTES

    def spend(self, value: object, path: str, depth: int = 0) -> None:
        """Count an argument with all that it holds. `path` names it in a refusal."""
        if isinstance(value, str):
            self.chars -= len(value)
            if self.chars < 0:
                raise InvalidArgument(TOO_LARGE)
        elif isinstance(value, Mapping | list | tuple):
            self.values -= len(value)
            if self.values < 0:
                raise InvalidArgument(
                    f"`{path}`: A call holds at most {VALUES:,} values. Send it in parts."
                )
            if depth == DEPTH:
                raise InvalidArgument(f"`{path}`: It nests more than {DEPTH} deep. Flatten it.")
            for item in (*value, *value.values()) if isinstance(value, Mapping) else value:
                self.spend(item, path, depth + 1)


def check_text(text: str, path: str) -> None:
    if len(text) > TEXT_CHARS:
        raise InvalidArgument(
            f"`{path}`: Text holds at most {TEXT_CHARS:,} characters, not {len(text):,}. "
            "Store it as several entities."
        )


def check_batch(n_items: int, path: str) -> None:
    if n_items > BATCH_ITEMS:
        raise InvalidArgument(
            f"`{path}`: A batch holds at most {BATCH_ITEMS:,} items, not {n_items:,}. Send the "
            "rest in another call, or use `mcp-substrate import`."
        )
