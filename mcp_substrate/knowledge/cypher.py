"""read_cypher: the way to ask what no other tool answers."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated, Any

from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.registry import Item, Reply, Stream, Toolset, operation
from mcp_substrate.registry.fields import Text, doc
from mcp_substrate.registry.replies import size
from mcp_substrate.store.snapshot import Snapshot

# For a caller without a size limit of its own: a query can return more than any memory holds.
MOST_ROWS = 100_000
MOST_CHARS = 10_000_000


class Rows(Reply):
    result: list[dict[str, Any]]


@operation(Toolset.KNOWLEDGE)
def read_cypher(
    snapshot: Snapshot,
    query: Text,
    params: Annotated[dict[str, Any] | None, doc("Values for the query's $names.")] = None,
) -> Stream[Rows]:
    """Run a read-only Cypher query, for what other tools cannot answer. To page, use ORDER BY.

    (:Entity:<Type> {id, name, domain, description, status}) is an entity as last written.
    Connections such as -[:CAUSING {label}]-> join entities. History:
    (:Entity)-[:HAS_STATE]->(:EntityVersion {version, name, description})-[:EVOLVED_FROM]->(older);
    (:Domain)-[:HAS_SESSION]->(:Session)-[:DISCOVERED|CONFIRMED]->(:EntityVersion).

    Connections and HAS_STATE are never deleted, so filter each one, r, to those in force:
    r.tx_from <= $known_at AND coalesce($known_at < r.tx_to, true) AND
    coalesce(r.valid_from <= $valid_at, true) AND coalesce($valid_at < r.valid_to, true).
    Both parameters are always bound.
    """
    from mcp_substrate.store import queries

    parameters = params or {}
    for clock in ("valid_at", "known_at"):
        if clock in parameters:
            raise InvalidArgument(f"${clock} is set by the argument `{clock}`, not by `params`.")
    totals: dict[str, int] = {}

    def items(start: int | None) -> Iterator[Item]:
        # The query ends here, one row past a full page, and not whenever the reader lets go.
        page, room = [], snapshot.max_chars or MOST_CHARS
        with closing(queries.rows(snapshot, query, parameters, start or 0)) as rows:
            for index, row in enumerate(rows, start or 0):
                page.append(Item("result", row, index))
                if room < 0 or len(page) > MOST_ROWS:
                    break
                room -= size(row)
        yield from page
        # Reached only if every row found room.
        totals["total"] = len(page)

    return Stream(Rows(result=[]), items, lambda: totals, limit=MOST_ROWS, max_chars=MOST_CHARS)
