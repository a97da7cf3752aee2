"""The sample graphs of other memory systems, which `import` reads from a Neo4j."""

from contextlib import contextmanager
from datetime import datetime


@contextmanager
def holding(raw, rows):
    """The tests' one Neo4j holds the rows of a .graph.jsonl sample for just this long."""

    def typed(row):
        held = {
            key: datetime.fromisoformat(value["datetime"]) if isinstance(value, dict) else value
            for key, value in row["properties"].items()
        }
        return row | {"properties": held}

    [made] = raw(
        """UNWIND $nodes AS row CREATE (n:$(row.labels)) SET n = row.properties
        WITH collect(n) AS nodes UNWIND $edges AS row
        WITH nodes, row, nodes[row.ends[0]] AS a, nodes[row.ends[1]] AS b
        CREATE (a)-[r:$(row.type)]->(b) SET r = row.properties
        RETURN DISTINCT [n IN nodes | elementId(n)] AS ids""",
        nodes=[typed(row) for row in rows if "labels" in row],
        edges=[typed(row) for row in rows if "type" in row],
    )
    try:
        yield
    finally:
        raw("MATCH (n) WHERE elementId(n) IN $ids DETACH DELETE n", **made)
