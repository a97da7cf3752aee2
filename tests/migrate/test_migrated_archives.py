"""Export, restore and erase on a store that came from mcp-temporal-knowledge."""

import pytest
from old_graphs import load, recorded, stored, tangled
from whole_graph import content, violations

from mcp_substrate import Substrate
from mcp_substrate.registry.settings import Settings
from mcp_substrate.transfer.migrate import commands


@pytest.mark.parametrize("origin", ["0.7.1", "tangled"])
def test_a_migrated_store_is_restored_whole_and_can_still_go_back(
    origin, address, open_store, raw, wipe, shared_data, tmp_path
):
    load(raw, tangled(0) if origin == "tangled" else recorded(shared_data, origin))
    original = stored(raw)
    with commands.opened(Settings(address, tmp_path)) as migrator:
        migrator.up()
    notebook = open_store()
    substrate, migrated = Substrate(notebook.runner), content(raw)
    names = [domain["name"] for domain in notebook.call("list_domains")["result"]]
    substrate.export(tmp_path / "all")
    substrate.export(tmp_path / "one", domain=names[0])

    for name in names:
        assert substrate.erase(domain=name, whole_domain=True)["copies"]
        assert violations(raw) == []
    left = raw("MATCH (n) UNWIND labels(n) AS label RETURN DISTINCT label ORDER BY label")
    assert [row["label"] for row in left if row["label"][0] == "_"] == ["_Commit", "_Store"]
    wipe()
    substrate.restore(tmp_path / "one")
    assert violations(raw) == []
    wipe()
    substrate.restore(tmp_path / "all")

    assert content(raw) == migrated
    with commands.opened(Settings(address, tmp_path)) as migrator:
        migrator.down(as_found=True)
    raw("DROP INDEX knowledge_index IF EXISTS")
    assert stored(raw) == original
