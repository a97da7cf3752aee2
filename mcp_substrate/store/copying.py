"""Copies a whole database into an empty one: also vectors, and other applications' nodes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mcp_substrate.model.errors import SubstrateError
from mcp_substrate.store import schema, upkeep
from mcp_substrate.store.survey import batches

if TYPE_CHECKING:
    from mcp_substrate.store.bolt import Bolt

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
    new_ids: dict[int, int] = {}
    done, total = 0, size["nodes"] + size["edges"]
    with source.transaction(deadline, write=False) as old:
        for rows in batches(old.stream("scrub/scan_nodes"), _BATCH):
            new_ids.update(target.run("scrub/create_nodes", deadline, rows=rows)[0]["ids"])
            on_progress(done := done + len(rows), total)
        for rows in batches(old.stream("scrub/scan_edges"), _BATCH):
            for row in rows:
                row["start"], row["end"] = new_ids[row["start"]], new_ids[row["end"]]
            target.run("scrub/create_edges", deadline, rows=rows)
            on_progress(done := done + len(rows), total)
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
