"""A second, empty Neo4j inside a home, whose files can then replace the home's own."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mcp_substrate.localdb.database import Endpoint, LocalDatabase
from mcp_substrate.localdb.files import replace_text
from mcp_substrate.localdb.layout import Layout
from mcp_substrate.localdb.login import read_password
from mcp_substrate.model.errors import Unavailable


class Workshop:
    """Use it while holding `claimed`."""

    def __init__(self, home: LocalDatabase) -> None:
        self._home = home
        self._layout = Layout(home.home)
        self._database = LocalDatabase(self._layout.workshop, home.cache, gds=False)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """One at a time. What a killed one left is cleared away or, if it was ready, taken up."""
        try:
            self._layout.create()
            with FileLock(self._layout.workshop_lock, timeout=0):
                self._clear()
                self.take_up()
                try:
                    yield
                finally:
                    self._clear()
        except Timeout:
            raise Unavailable("Another scrub is under way. Wait for it to end.") from None
        except OSError as error:
            raise Unavailable(
                f"Cannot rebuild the files in {self._layout.root}: {error}. Free some space or fix "
                "the folder's permissions, and run `mcp-substrate erase --scrub`."
            ) from error

    def start(self) -> Endpoint:
        """The new Neo4j has the home's login."""
        inner = Layout(self._database.home)
        inner.create()
        replace_text(inner.password, read_password(self._layout))
        return self._database.start()

    def hand_over(self) -> None:
        """From now on, the home's Neo4j changes to the new files at its next start."""
        self._database.stop()
        Layout(self._database.home).data.rename(self._layout.rebuilt)

    @property
    def is_handed_over(self) -> bool:
        return self._layout.rebuilt.exists()

    def take_up(self) -> None:
        """Restart the home's Neo4j if there are new files for it, or old ones to delete."""
        if self.is_handed_over or self._layout.discarded.exists():
            self._home.stop()
            self._home.start()

    def _clear(self) -> None:
        if self._layout.workshop.exists():
            self._database.stop()
            shutil.rmtree(self._layout.workshop)
