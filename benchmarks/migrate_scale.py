"""How `migrate up` and `migrate down` grow, in time and in memory.

    python benchmarks/migrate_scale.py [VERSIONS ...]

Each size is a store of mcp-temporal-knowledge 0.7 with five domains: chains of four versions, a
session for every 50 versions, and one connection an entity, half of them stranded. Times are those
of the whole command, with its backup. Memory is the command's peak, without Neo4j.
"""

import argparse
from itertools import pairwise

import neo4j
from archive import run
from harness import machine, table, throwaway_neo4j

FILL = [
    """
    UNWIND range(0, 4) AS d
    CREATE (:Domain {name: 'domain ' + d, description: 'A benchmark.', t_created: datetime('2024')})
    """,
    """
    UNWIND range(0, $versions / 50 - 1) AS s
    CALL (s) {
      MATCH (domain:Domain {name: 'domain ' + s % 5})
      WITH domain, datetime('2024-02') + duration({minutes: s}) AS began
      CREATE (domain)-[:HAS_SESSION]->(session:Session {
        session_id: randomUUID(), domain: domain.name, user: 'agent', purpose: 'Work ' + s,
        summary: 'Done.', status: 'complete', timestamp: began
      })
      WITH session, began
      UNWIND range(0, 49) AS i
      WITH session, began, i, (s / 20 * 5 + s % 5) * 50 + i AS entity
      CREATE (session)-[:DISCOVERED]->(:Structure:System {
        name: 'Service ' + entity, domain: session.domain, ont_type: 'Structure',
        description: 'Handles the requests of team ' + entity % 977 + ' in region ' + i
          + ', and has run release ' + s + ' since its last deployment to the shared cluster.',
        t_created: began + duration({milliseconds: 100 * (i + 1)})
      })
    } IN TRANSACTIONS OF 100 ROWS
    """,
    """
    MATCH (session:Session) WITH session ORDER BY session.timestamp
    WITH session.domain AS domain, collect(session) AS line
    UNWIND range(1, size(line) - 1) AS i
    WITH line[i - 1] AS before, line[i] AS after
    CREATE (before)-[:NEXT_SESSION]->(after)
    """,
]
CHAINS = """
MATCH (version:System) WITH version ORDER BY version.t_created
WITH version.name AS name, collect(version) AS chain ORDER BY chain[0].t_created
RETURN [version IN chain | elementId(version)]
"""
EDGES = """
UNWIND $pairs AS pair
CALL (pair) {
  MATCH (source) WHERE elementId(source) = pair[0]
  MATCH (target) WHERE elementId(target) = pair[1]
  CREATE (source)-[edge:$($type)]->(target) SET edge.t_created = datetime($at)
} IN TRANSACTIONS OF 5000 ROWS
"""
SIZE = "RETURN COUNT { () } AS nodes, COUNT { ()-->() } AS edges"


def fill(session, versions):
    for statement in FILL:
        session.run(statement, versions=versions).consume()
    chains = session.run(CHAINS).value()
    steps = [[newer, older] for chain in chains for older, newer in pairwise(chain)]
    links = [[chain[n % 2 * 3], chains[n // 2][3]] for n, chain in enumerate(chains)]
    session.run(EDGES, pairs=steps, type="EVOLVED_FROM", at=None).consume()
    session.run(EDGES, pairs=links, type="REQUIRING", at="2024-06").consume()


def measure(versions):
    with (
        throwaway_neo4j() as (home, endpoint),
        neo4j.GraphDatabase.driver(endpoint.url, auth=("neo4j", endpoint.password)) as driver,
        driver.session() as session,
    ):
        fill(session, versions)
        before = session.run(SIZE).data()
        for direction in ("up", "down"):
            seconds, peak_mb = run(home, "migrate", direction)
            per_version = f"{seconds / versions * 1000:.2f}"
            yield [
                f"`{direction}`",
                f"{versions:,}",
                f"{seconds:.1f}",
                per_version,
                f"{peak_mb:.0f}",
            ]
        assert session.run(SIZE).data() == before


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("versions", nargs="*", type=int, default=[10_000, 100_000])
    sizes = parser.parse_args().versions
    if any(versions % 1_000 for versions in sizes):
        parser.error("give whole thousands")
    rows = [row for versions in sizes for row in measure(versions)]
    print(table(["Command", "Versions", "Seconds", "ms a version", "Peak MB"], rows))
    print(machine())


if __name__ == "__main__":
    main()
