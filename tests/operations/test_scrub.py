import neo4j
import pytest
from operations_support import operator, put_back, whole_copy
from support import Notebook
from whole_graph import content

from mcp_substrate.localdb import LocalDatabase, replacement
from mcp_substrate.localdb.layout import Layout
from mcp_substrate.registry.runner import Runner
from mcp_substrate.registry.settings import Settings
from mcp_substrate.store import copying

# Neo4j packs a short ASCII string into fewer bits, where a search for bytes would miss it.
SECRETS = {
    "name": "Żaneta Quillfeather",
    "description": "Her diagnosis is xylotomy, which she keeps from everyone at the office. " * 2,
    "label": "Zwölfkämpferin",
    "note": "Told in confidence at Ærøskøbing harbour, and never to be repeated to anyone else.",
}
WORDS = ["quillfeath", "xylotom", "Zwölfkämpferin", "Ærøskøbing"]


def holding(home):
    files = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    return [word for word in WORDS if any(word.encode() in data for data in files)]


def raw_of(database):
    def run(query, **parameters):
        endpoint = database.status()
        login = (endpoint.username, endpoint.password)
        with neo4j.GraphDatabase.driver(endpoint.url, auth=login) as driver:
            return [dict(record) for record in driver.execute_query(query, parameters).records]

    return run


@pytest.mark.long
def test_after_a_scrub_the_text_is_in_no_file_and_all_else_is_kept(tmp_path, monkeypatch):
    database = LocalDatabase(tmp_path, gds=False)
    settings = Settings(home=tmp_path, timeout_s=None, embedding_model="none")
    runners = [Runner(settings), Runner(settings)]
    for runner in runners:
        runner.store.database.local = database  # Without GDS it starts sooner.
    raw, substrate = raw_of(database), operator(Notebook(runners[1]))
    try:
        notebook = Notebook(runners[0]).begin("notes")
        notebook.create("Sol", "A yellow star.", valid_from="1900")
        raw("MATCH (v:EntityVersion) SET v.embedding = $vector", vector=b"\x00\x01")
        notebook.create(SECRETS["name"], SECRETS["description"], sub_labels=[SECRETS["label"]])
        notebook.connect(SECRETS["name"], "CAUSING", "Sol", note=SECRETS["note"])
        notebook.call("recall", domain="notes", query="diagnosis")
        notebook.call("search_knowledge", query="diagnosis", mode="lucene")
        raw("MATCH (e:Entity {name: 'Sol'}) CREATE (:Guest {since: date()})-[:ADMIRES]->(e)")
        raw("CREATE INDEX their_own FOR (guest:Guest) ON (guest.since)")
        substrate.erase(SECRETS["name"], domain="notes")
        assert holding(tmp_path) == WORDS
        indexes = "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name ORDER BY name"
        before = content(raw), raw(indexes)

        def copy(*arguments, copy=copying.copy):
            assert "erase --scrub" in str(notebook.refused("remember", content="Too late."))
            copy(*arguments)

        monkeypatch.setattr(copying, "copy", copy)
        assert substrate.erase(scrub=True)["scrubbed"]

        assert holding(tmp_path) == []
        assert (content(raw), raw(indexes)) == before
        assert notebook.call("search_knowledge", query="yellow")["entities"][0]["name"] == "Sol"
        notebook.call("create_domain", name="later", description="")
    finally:
        for runner in runners:
            runner.close()
        database.stop()


def test_the_copy_has_the_same_times_to_neo4j_and_so_the_same_history(notebook, raw, wipe):
    notebook.create("Sol", "A star.")
    raw("CREATE (:Guest {seen: [datetime()], due: datetime('2030-01-01T09:00[Europe/Berlin]')})")
    times = """MATCH (c:_Commit), (g:Guest), ()-[row:HAS_STATE]->()
        RETURN [t IN [c.at, g.seen[0], g.due, row.tx_from] | toString(t)] ORDER BY c.seq"""
    before = raw(times), notebook.call("get_changes", start="2000")["changes"]

    put_back(notebook, whole_copy(notebook), wipe)

    assert (raw(times), notebook.call("get_changes", start="2000")["changes"]) == before


@pytest.mark.parametrize(
    "left",
    [
        {"data": "old", "rebuilt": "new"},
        {"discarded": "old", "rebuilt": "new"},
        {"discarded": "old", "data": "new"},
    ],
)
def test_the_next_start_finishes_a_change_of_files_that_was_killed(tmp_path, left):
    layout = Layout(tmp_path)
    layout.create()
    for folder, text in left.items():
        getattr(layout, folder).mkdir()
        (getattr(layout, folder) / "store").write_text(text)

    replacement.take_up(layout)

    assert {path: path.read_text() for path in tmp_path.rglob("store")} == {
        layout.data / "store": "new"
    }
