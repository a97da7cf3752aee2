"""The checker that other tests rely on must itself be able to fail."""

import pytest
from invariants import dump, faults, rewrites, violations

DAMAGE = [
    ("1", "MATCH (c:_Commit {seq: 2}) SET c.seq = 99"),
    ("1", "MATCH (c:_Commit {seq: 2}) SET c.at = datetime('2000-01-01')"),
    ("2", "MATCH ()-[r:HAS_STATE]->() REMOVE r.closed_reason"),
    ("3", "MATCH (v:EntityVersion {name: 'Sun'}) SET v.name = 'Pluto'"),
    ("3", "MATCH (e:Entity {name: 'Sun'}) SET e.domain = 'nowhere'"),
    ("4", "MATCH (a {version: 3})-->(:EntityVersion)-->(c) CREATE (a)-[:EVOLVED_FROM]->(c)"),
    ("4", "MATCH (v:EntityVersion {version: 3}) SET v.version = 4"),
    ("5", "MATCH ()-[r:DISCOVERED]->({version: 2}) DELETE r"),
    ("5", "MATCH ()-[r:REQUIRING]->() SET r.tx_from = r.tx_from + duration('P1D')"),
    ("6", "MATCH ()-[r:HAS_STATE]->() REMOVE r.tx_to, r.closed_reason"),
    ("6", "MATCH (a)-[r:REQUIRING]->(b) CREATE (a)-[copy:REQUIRING]->(b) SET copy = properties(r)"),
    ("7", "MATCH (a)-[:REQUIRING]->(b) CREATE (a)-[:LIKES]->(b)"),
    ("8", "MATCH ()-[r:NEXT_SESSION]->() DELETE r"),
    ("9", "MATCH (v:EntityVersion {version: 3}) SET v.t_created = datetime('2000-01-01')"),
    ("names", "MATCH (n:_Name {text: 'Planet X'}) DELETE n"),
    ("mirror", "MATCH (e:Entity {name: 'Sun'}) SET e.description = 'A planet.'"),
]

REWRITES = [
    ("2", "MATCH (v:EntityVersion {version: 1}) SET v.description = 'Never said.'"),
    ("2", "MATCH ()-[r:REQUIRING]->() DELETE r"),
    ("2", "MATCH ()-[r:HAS_STATE WHERE r.tx_to IS NOT NULL]->() SET r.tx_to = datetime()"),
    ("9", "MATCH ()-[r:REQUIRING]->() SET r.tx_to = r.tx_from, r.closed_reason = 'ended'"),
]


@pytest.fixture
def sky(notebook):
    notebook.create("Pluto", "A planet.", aliases=["Planet X"])
    notebook.create("Sun", "A star.")
    notebook.evolve("Pluto", "A dwarf planet.", valid_from="2006")
    notebook.evolve("Pluto", "A plutoid.", valid_from="2008")
    notebook.connect("Pluto", "REQUIRING", "Sun")
    return notebook.begin("notes")


@pytest.fixture
def damaged(driver):
    """The graph after a statement, which is then rolled back."""

    def run(statement):
        with driver.session(database="neo4j") as session, session.begin_transaction() as attempt:
            attempt.run(statement).consume()
            graph = dump(lambda query: list(attempt.run(query)))
            attempt.rollback()
        return graph

    return run


def kinds(found):
    return {fault.split(":")[0] for fault in found}


def test_honest_writes_break_nothing(sky, raw):
    before = dump(raw)
    sky.create("Planet X", "Not found yet.")
    sky.call("retract_knowledge", name="Pluto", reason="wrong")
    sky.call("merge_knowledge", name="Planet X", into="Sun")
    sky.call("end_session", summary="Done.")

    assert violations(raw) == []
    assert rewrites(before, dump(raw)) == []


def test_each_kind_of_damage_is_caught(sky, damaged):
    missed = [(kind, how) for kind, how in DAMAGE if kind not in kinds(faults(damaged(how)))]

    assert missed == []


def test_rewritten_history_is_caught(sky, raw, damaged):
    before = dump(raw)

    found = [kinds(rewrites(before, damaged(how))) for _, how in REWRITES]

    assert found == [{kind} for kind, _ in REWRITES]
