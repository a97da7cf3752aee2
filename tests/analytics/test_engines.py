"""GDS and the in-process library, on a second Neo4j without GDS, must give the same answers."""

import random

import networkx as nx
import pytest
from support import Notebook

from mcp_substrate.analytics import in_process
from mcp_substrate.localdb import LocalDatabase
from mcp_substrate.model.deadline import Deadline
from mcp_substrate.model.errors import TimedOut
from mcp_substrate.model.graphs import Graph
from mcp_substrate.registry.runner import Runner
from mcp_substrate.registry.settings import Settings

NAMES = [f"n{n:02}" for n in range(60)]


def random_pairs():
    """Three dense groups, a sparse fringe, isolated nodes, loops and parallel connections."""
    rng = random.Random(7)
    dense = [rng.choices(NAMES[at : at + 12], k=2) for at in (0, 12, 24) for _ in range(70)]
    fringe = [rng.choices(NAMES[36:56], k=2) for _ in range(18)]
    return [*dense, *fringe, ["n00", "n12"], ["n13", "n24"], ["n25", "n36"], ["n56", "n56"]]


@pytest.fixture(scope="module")
def notebooks(address, wipe, tmp_path_factory):
    wipe()
    home = tmp_path_factory.mktemp("plain")
    plain = LocalDatabase(home, gds=False)
    plain.start()
    runners = [Runner(Settings(place, home, embedding_model="none")) for place in (address, None)]
    try:
        opened = [Notebook(runner).begin("notes") for runner in runners]
        connections = [
            {"source": a, "type": "INFORMING", "target": b, "label": str(n)}
            for n, (a, b) in enumerate(random_pairs())
        ]
        for notebook in opened:
            notebook.create_all(*NAMES)
            notebook.call("create_connections", connections=connections)
            notebook.call("gds_create_projection", name="undirected")
            notebook.call("gds_create_projection", name="directed", undirected=False)
        yield opened
    finally:
        for runner in runners:
            runner.close()
        plain.stop()


def both(notebooks, tool, projection, key):
    replies = [each.call(tool, projection=projection, result_limit=100) for each in notebooks]
    assert [reply["engine"] for reply in replies] == ["gds", "networkx"]
    return [{row["node"]: row[key] for row in reply["result"]} for reply in replies]


@pytest.mark.parametrize("projection", ["undirected", "directed"])
@pytest.mark.parametrize(
    ("tool", "key"),
    [("gds_pagerank", "score"), ("gds_betweenness", "score"), ("gds_wcc", "componentId")],
)
def test_both_engines_give_the_same_values(notebooks, tool, key, projection):
    gds, networkx = both(notebooks, tool, projection, key)

    assert sorted(gds) == NAMES
    assert len(set(gds.values())) > 3
    assert networkx == pytest.approx(gds, abs=1e-5)


def test_both_engines_find_communities_of_like_quality(notebooks):
    graph = nx.MultiGraph(map(tuple, random_pairs()))
    graph.add_nodes_from(NAMES)

    for found in both(notebooks, "gds_louvain", "undirected", "communityId"):
        communities = nx.utils.groups(found).values()
        planted = [NAMES[:12], NAMES[12:24], NAMES[24:36], NAMES[36:]]
        quality = nx.community.modularity(graph, communities)
        assert quality >= nx.community.modularity(graph, planted) - 0.03


def test_without_gds_an_empty_projection_works_and_can_be_dropped(notebooks):
    notebook = notebooks[1]
    notebook.call("gds_create_projection", name="empty", known_at="2000")
    notebook.call("gds_create_projection", name="bare", rel_types=["CAUSING"])

    for tool in ("gds_pagerank", "gds_betweenness", "gds_louvain", "gds_wcc"):
        assert notebook.call(tool, projection="empty")["total"] == 0
        assert notebook.call(tool, projection="bare")["total"] == len(NAMES)
    assert notebook.call("gds_drop_projection", name="empty")["result"][0]["dropped"]


@pytest.mark.parametrize(
    "algorithm", [in_process.pagerank, in_process.betweenness, in_process.louvain]
)
def test_the_time_limit_stops_an_algorithm_in_process(algorithm):
    with pytest.raises(TimedOut):
        algorithm(Graph.of(range(3), [(0, 1), (1, 2)], undirected=True), Deadline(0))
