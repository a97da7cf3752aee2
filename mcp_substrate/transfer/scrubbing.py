"""Rebuilds the local store's files, which keep deleted text until its place is used again."""

import shutil
from contextlib import closing, suppress

from mcp_substrate.localdb import LocalDatabase
from mcp_substrate.localdb.layout import Layout
from mcp_substrate.localdb.workshop import Workshop
from mcp_substrate.model.deadline import Deadline
from mcp_substrate.model.errors import SubstrateError
from mcp_substrate.store import copying, upkeep
from mcp_substrate.store.address import Address
from mcp_substrate.store.store import Store
from mcp_substrate.transfer.reports import OnCount


def scrub(store: Store, tell: OnCount) -> None:
    """Copy what is alive into a new Neo4j, and put its files in the place of the old ones."""
    from mcp_substrate.store.bolt import Bolt

    database, workshop = store.database, Workshop(store.database.local)
    with workshop.claimed():
        store.persist(lambda bolt: bolt.check_server(), Deadline(None))
        endpoint = workshop.start()
        address = Address(endpoint.url, endpoint.username, endpoint.password)
        store.persist(copying.pause, upkeep.patience())
        old = database.connect(Deadline(None))
        try:
            with closing(Bolt(address, database.cache, database.models, database.local)) as new:
                copying.copy(old, new, lambda done, total: tell("elements copied", done, total))
            workshop.hand_over()
        except BaseException:
            if not workshop.is_handed_over:
                with suppress(SubstrateError):
                    store.persist(copying.resume, upkeep.patience())
            raise
        database.discard(old)
        database.cache.clear()
        # Clients that reached the local Neo4j by its URL have caches of their own.
        shutil.rmtree(database.cache.folder.parent, ignore_errors=True)
        workshop.take_up()


def copies(local: LocalDatabase) -> list[str]:
    """What is under the home that only its owner should decide to delete."""
    backups = (path for path in (local.home / "backups").rglob("*") if path.is_file())
    return sorted(map(str, (*backups, *Layout(local.home).root.glob("data.unfinished-*"))))
