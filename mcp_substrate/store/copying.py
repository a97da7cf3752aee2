"""Copies a whole database into an empty one: also vectors, and other applications' nodes."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

from mcp_substrate.model.errors import SubstrateError
from mcp_substrate.store import schema, upkeep
from mcp_substrate.store.batching import element_batches

if TYPE_CHECKING:
    from mcp_substrate.store.bolt import Bolt, Transaction

Row: TypeAlias = dict[str, Any]

_BATCH = 2_000


def pause(bolt: "Bolt") -> None:
    """Refuse every call from now on, so that no write is left behind in the old files."""
    with bolt.transaction(upkeep.patience(), write=True) as transaction:
        if (found := upkeep.lock(transaction)["format"]) != schema.SCRUBBING:
            schema.check_format(found)
        upkeep.set_clock(transaction, format=schema.SCRUBBING)
        transaction.commit()


def resume(bolt: "Bolt") -> None:
    with bolt.transaction(upkeep.patience(), write=True) as transaction:
        upkeep.set_clock(transaction, format=schema.FORMAT)
        transaction.commit()


def copy(source: "Bolt", target: "Bolt", on_progress: Callable[[int, int], None]) -> None:
    """The source must be paused. It reports how many elements are done, and of how many."""
    deadline = upkeep.patience()
    [size] = source.run("scrub/count", deadline)
    total = size["nodes"] + size["edges"]
    with source.transaction(deadline, write=False) as old:
        for done in accumulate(write(target, *read(old))):
            on_progress(done, total)
        rules = [row["text"] for row in (*old.run("scrub/constraints"), *old.run("scrub/indexes"))]
    with target.transaction(deadline, write=True) as new:
        with target.translating(deadline):
            for text in rules:
                new.native.run(text).consume()
        new.commit()
    target.run("clock/await_schema", deadline)
    if target.run("scrub/count", deadline) != source.run("scrub/count", deadline):
        raise SubstrateError(
            "Another program wrote to Neo4j while it was being copied, so the old files are kept. "
            "Stop that program, and run `mcp-substrate erase --scrub`."
        )
    resume(target)


def read(transaction: "Transaction") -> tuple[Iterator[Row], Iterator[Row]]:
    """All nodes and all edges, fetched as they are used."""
    nodes, edges = transaction.stream("scrub/scan_nodes"), transaction.stream("scrub/scan_edges")
    return map(_to_fill, nodes), map(_to_fill, edges)


def write(target: "Bolt", nodes: Iterable[Row], edges: Iterable[Row]) -> Iterator[int]:
    """Create what `read` gave. It yields how many elements each batch had."""
    deadline = upkeep.patience()
    new_ids: dict[int, int] = {}
    for rows in element_batches(nodes, _BATCH):
        target.check_room()
        new_ids.update(target.run("scrub/create_nodes", deadline, rows=rows)[0]["ids"])
        yield len(rows)
    moved = (row | {"start": new_ids[row["start"]], "end": new_ids[row["end"]]} for row in edges)
    for rows in element_batches(moved, _BATCH):
        target.check_room()
        target.run("scrub/create_edges", deadline, rows=rows)
        yield len(rows)


def _to_fill(row: Row) -> Row:
    """Times travel as text, because the driver would not send them back as they were."""
    from mcp_substrate.store.tagged import sendable

    pairs = row.pop("properties")
    values = {key: sendable(value) for key, value, *is_time in pairs if not is_time}
    return row | {
        "values": values,
        "times": {key: text for key, text, *is_time in pairs if is_time},
    }
