"""Makes tests/data/memories with the other memory systems themselves, from made-up content.

Name the samples to make, in an environment (Python 3.12) that has what they need:

    server-memory   npm install -g @modelcontextprotocol/server-memory@2026.8.31
    basic-memory    pip install basic-memory==0.24.1
    mem0            pip install mem0ai==2.2.1
    tgms            pip install tgms==0.8.0
    iglegais        pip install numpy; pip install --no-deps iglegais==0.9.0
    neo4j-memory    pip install neo4j pydantic; pip install --no-deps mcp-neo4j-memory==0.4.5
    graphiti        pip install graphiti-core==0.31.2

The last two need an empty Neo4j in NEO4J_URL and NEO4J_PASSWORD. No model is called: embeddings
are constants, and what a language model would extract is given.
"""

import asyncio
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import types
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

OUT = Path(os.environ.get("SAMPLES", Path(__file__).parent.parent / "tests/data/memories"))
ENTITIES = [
    ("Mira Søren", "person", ["Keeps bees", 'Calls her oldest hive "the cathedral"']),
    ("Hive Club", "organisation", ["Dues are 30 euros", "毎週金曜日に集まります"]),
    ("Old Mill", "place", []),
    ("Late frost", "event", ["Froze the apple blossom in April"]),
    ("Thin harvest", "problem", ["Only 11 jars this year"]),
]
RELATIONS = [
    ("Mira Søren", "belongs to", "Hive Club"),
    ("Hive Club", "meets at", "Old Mill"),
    ("Late frost", "causes", "Thin harvest"),
]


def day(month, number=1):
    return datetime(2025, month, number, tzinfo=UTC)


def save(name, value):
    (OUT / name).write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", "utf-8")


def server_memory(scratch):
    file = scratch / "memory.jsonl"
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    entities = [{"name": n, "entityType": t, "observations": o} for n, t, o in ENTITIES]
    relations = [{"from": a, "relationType": words, "to": b} for a, words, b in RELATIONS]
    with subprocess.Popen(
        ["mcp-server-memory"],
        env=os.environ | {"MEMORY_FILE_PATH": str(file)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", **hello, clientInfo={"name": "samples", "version": "1"})
        ask("tools/call", name="create_entities", arguments={"entities": entities})
        ask("tools/call", name="create_relations", arguments={"relations": relations})
        graph = ask("tools/call", name="read_graph", arguments={})["content"][0]["text"]
    shutil.copy(file, OUT / "server-memory.jsonl")
    (OUT / "server-memory-graph.json").write_text(graph, "utf-8")


def basic_memory(scratch):
    settings = {
        "HOME": str(scratch / "notes"),
        "CONFIG_DIR": str(scratch / "config"),
        "NO_PROMOS": "1",
        "AUTO_UPDATE": "false",
        "SEMANTIC_SEARCH_ENABLED": "false",
    }
    variables = os.environ | {f"BASIC_MEMORY_{key}": value for key, value in settings.items()}
    notes = {
        ("Hive Club", "clubs", "organisation"): (
            "A club for the valley's beekeepers.\n\n## Observations\n"
            "- [fee] @effective[2025-01-01,2026-01-01) Dues are 30 euros #money (the newsletter)\n"
            "- [ ] Order more frames\n\n## Relations\n- meets_at [[Old Mill]] (summer only)\n"
        ),
        ("Mira Søren", "people", "person"): (
            'Keeps bees near the [[Old Mill|mill]].\n\n- "belongs to" [[clubs/hive-club]]\n'
        ),
        ("Old Mill", "places", "note"): "Its roof leaks. See [[Repair fund]], not `[[this]]`.\n",
    }
    for (title, folder, kind), text in notes.items():
        flags = ["--title", title, "--folder", folder, "--type", kind, "--tags", "bees"]
        command = ["basic-memory", "tool", "write-note", *flags, "--content", text]
        subprocess.run(command, env=variables, check=True)
    shutil.rmtree(OUT / "basic-memory", ignore_errors=True)
    shutil.copytree(scratch / "notes", OUT / "basic-memory", ignore=shutil.ignore_patterns(".*"))


def mem0(scratch):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(scratch), "OPENAI_API_KEY": "unused"}
    from mem0 import Memory
    from mem0.embeddings.mock import MockEmbeddings

    vectors = {"path": str(scratch / "vectors"), "embedding_model_dims": 10}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": str(scratch / "history.db"),
        }
    )
    memory.embedding_model = MockEmbeddings()

    def add(text, user="mira", **more):
        return memory.add(text, user_id=user, infer=False, **more)["results"][0]["id"]

    tea = add("Drinks green tea", metadata={"topic": "food"})
    memory.update(tea, "Drinks rooibos")
    memory.update(tea, "Drinks green tea")
    add("Has a stall at the Søndag market", run_id="spring", expiration_date="2025-06-01")
    memory.delete(add("Owns a red van"))
    add("Is allergic to stings", user="tomas")
    (OUT / "mem0").mkdir(exist_ok=True)
    for user in ("mira", "tomas"):
        dump = memory.get_all(filters={"user_id": user}, top_k=1_000_000, show_expired=True)
        save(f"mem0/{user}.json", dump)
    memory.db.close()
    shutil.copy(scratch / "history.db", OUT / "mem0")


def iglegais(scratch):
    sys.modules["iglegais.embedding"] = types.SimpleNamespace(embed=lambda _: [0.0] * 384)
    from iglegais.local import LocalMemoryGraph

    graph = LocalMemoryGraph(str(scratch / "memory.db"))

    def add(month, text, **more):
        with mock.patch("time.time", day(month).timestamp):
            return graph.add(text, **more)

    frost = add(4, "A late frost froze the apple blossom")
    site = add(4, "The hives stand in the orchard", subject="hive site")
    hunger = add(5, "The bees found little nectar", causes=[frost, site])
    add(8, "The harvest was only 11 jars", causes=[hunger])
    add(9, "The hives stand by the lime trees", subject="hive site")
    for text in ("Mira likes green tea", "Mira dislikes green tea", "Mira likes green tea"):
        add(6, text, subject="tea")
    fair = add(6, "The honey fair is on Saturday")
    add(7, "The honey fair was moved to Sunday", contradicts=[fair], follows=fair)
    add(7, "Invoices go out on Mondays", namespace="work")
    graph.conn.execute("VACUUM")
    graph.conn.close()
    shutil.copy(scratch / "memory.db", OUT / "iglegais.db")


def tgms(scratch):
    """Random writes, some of which TGMS refuses, and what TGMS believes after them."""
    import tgms
    from tgms.core.errors import TgmsError
    from tgms.core.model import OPEN_END, EntityRef

    store, rng = tgms.open(scratch / "store"), random.Random(os.environ.get("SEED", "1"))
    months = [int(day(month).timestamp()) * 10**6 for month in range(1, 13)]
    mail = [{"src": "ana", "dst": "cy", "rel_type": "MAIL", "vt_s": t} for t in months[2:5]]
    nodes = [{"uid": "cy", "label": "Person", "props": {"n": -1}, "vt_s": months[0]}]
    store.ingest_events([*mail, mail[0] | {"props": {"n": -2}}], nodes=nodes)
    store.retract(EntityRef("edge", src="ana", dst="cy", rel_type="MAIL", disc="#1"), months[3])
    for n in range(int(os.environ.get("WRITES", "40"))):
        start, end = sorted(rng.sample([0, *months, OPEN_END, OPEN_END - 1], 2))
        start, end = min(start, months[-1] - 2), OPEN_END if end > months[-1] else end
        uid, disc = rng.choice(["ben", "mill"]), rng.choice(["", "b"])
        edge = EntityRef("edge", src="ana", dst=uid, rel_type="VISITS", disc=disc)
        ref, action = rng.choice([EntityRef("node", uid), edge]), rng.random()
        with suppress(TgmsError):
            if action < 0.25:
                store.retract(ref, start)
            elif action < 0.5:
                store.correct(ref, {"n": n}, start, end)
            elif ref.kind == "node":
                store.assert_node(uid, rng.choice(["Keeper", "Site"]), {"n": n}, start, end)
            else:
                store.assert_edge("ana", uid, "VISITS", {"n": n}, start, end, disc)

    def believed(versions, *keys):
        rows = ([getattr(v, key) for key in keys] for v in versions if v.tt_e == OPEN_END)
        return sorted(rows, key=str)

    span = ("vt_s", "vt_e", "props")
    beliefs = {
        "nodes": believed(store.adapter.all_node_versions(), "uid", "label", *span),
        "edges": believed(store.adapter.all_edge_versions(), "src", "rel_type", "dst", *span),
    }
    store.close()
    (OUT / "tgms").mkdir(exist_ok=True)
    shutil.copy(scratch / "store" / "eventlog.jsonl", OUT / "tgms")
    (OUT / "tgms-believed.json").write_text(json.dumps(beliefs) + "\n")


def in_neo4j(name, fill):
    """Saves the nodes and edges that `fill` writes into an empty database, then removes them."""
    import neo4j

    def plain(element):
        return {
            key: {"datetime": value.iso_format()} if hasattr(value, "iso_format") else value
            for key, value in sorted(element.items())
        }

    url, login = os.environ["NEO4J_URL"], ("neo4j", os.environ["NEO4J_PASSWORD"])
    with neo4j.GraphDatabase.driver(url, auth=login) as driver:
        if driver.execute_query("MATCH (n) RETURN n LIMIT 1").records:
            sys.exit("The database is not empty.")
        try:
            asyncio.run(fill(url, login))
            nodes = [n for (n,) in driver.execute_query("MATCH (n) RETURN n").records]
            edges = [r for (r,) in driver.execute_query("MATCH ()-[r]->() RETURN r").records]
        finally:
            driver.execute_query("MATCH (n) DETACH DELETE n")
    ids = [node.element_id for node in nodes]
    rows = [{"labels": sorted(node.labels), "properties": plain(node)} for node in nodes] + [
        {"type": e.type, "ends": [ids.index(n.element_id) for n in e.nodes], "properties": plain(e)}
        for e in edges
    ]
    lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (OUT / name).write_text("".join(lines), "utf-8")


def neo4j_memory(_):
    # Its storage needs none of what its server imports.
    sys.modules["mcp_neo4j_memory.server"] = types.ModuleType("server")
    import neo4j
    from mcp_neo4j_memory.neo4j_memory import Entity, Neo4jMemory, Relation

    async def fill(url, login):
        async with neo4j.AsyncGraphDatabase.driver(url, auth=login) as driver:
            memory = Neo4jMemory(driver)
            await memory.create_fulltext_index()
            await memory.create_entities(
                [Entity(name=n, type=t, observations=o) for n, t, o in ENTITIES]
            )
            await memory.create_relations(
                [
                    Relation(source=a, target=b, relationType=words.replace(" ", "_"))
                    for a, words, b in RELATIONS
                ]
            )
            await driver.execute_query("CALL db.awaitIndexes()")
            save("neo4j-memory-graph.json", (await memory.read_graph()).model_dump())
            await driver.execute_query("DROP INDEX search")

    in_neo4j("neo4j-memory.graph.jsonl", fill)


def graphiti(_):
    os.environ["GRAPHITI_TELEMETRY_ENABLED"] = "false"
    from graphiti_core import edges, nodes
    from graphiti_core.driver.neo4j_driver import Neo4jDriver

    async def fill(url, login):
        with mock.patch.object(Neo4jDriver, "build_indices_and_constraints", mock.AsyncMock()):
            driver = Neo4jDriver(url, *login)

        async def add(kind, month=1, group_id="bees", **fields):
            made = kind(group_id=group_id, created_at=day(month), **fields)
            await made.save(driver)
            return made.uuid

        async def entity(name, summary, *labels, **more):
            fields = {"summary": summary, "labels": list(labels), "name_embedding": [0.6, 0.8]}
            return await add(nodes.EntityNode, name=name, **fields, **more)

        async def link(kind, source, target, **more):
            await add(kind, source_node_uuid=source, target_node_uuid=target, **more)

        async def fact(source, name, target, text, **more):
            fields = {"name": name, "fact": text, "fact_embedding": [0.6, 0.8]}
            await link(edges.EntityEdge, source, target, **fields, **more)

        mira = await entity("Mira", "Keeps bees.", "Person", attributes={"hives": 4})
        mill = await entity("Old Mill", "A water mill.", "Place")
        await entity("Old Mill", "A pub.", month=2)
        await entity("Invoices", "Go out on Mondays.", group_id="work")
        episode = await add(
            nodes.EpisodicNode,
            name="chat 1",
            content="user: I started work at the mill in March.",
            source=nodes.EpisodeType.message,
            source_description="chat",
            valid_at=day(3, 5),
        )
        await link(edges.EpisodicEdge, episode, mira)
        dates = {"valid_at": day(3), "invalid_at": day(8), "expired_at": day(9)}
        await fact(mira, "WORKS_AT", mill, "Mira works at the mill", episodes=[episode], **dates)
        await fact(mira, "LIKES", mill, "Mira likes the mill's wheel", month=4)
        await fact(mira, "LIKES", mill, "Mira likes its pond", month=5, attributes={"stars": 5})
        valley = await add(
            nodes.CommunityNode, name="Valley", summary="Village life.", name_embedding=[0.6, 0.8]
        )
        await link(edges.CommunityEdge, valley, mira)
        await driver.close()

    in_neo4j("graphiti.graph.jsonl", fill)


if __name__ == "__main__":
    makers = (server_memory, basic_memory, mem0, iglegais, tgms, neo4j_memory, graphiti)
    by_name = {maker.__name__.replace("_", "-"): maker for maker in makers}
    if not sys.argv[1:] or not by_name.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    OUT.mkdir(parents=True, exist_ok=True)
    for wanted in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            by_name[wanted](Path(folder))
