"""Where the local database keeps its files."""

import os
from pathlib import Path

import platformdirs

APPLICATION = "mcp-substrate"


def default_home() -> Path:
    """The folder for data: `SUBSTRATE_HOME`, else the user's data folder."""
    named = os.environ.get("SUBSTRATE_HOME")
    return absolute(Path(named or platformdirs.user_data_dir(APPLICATION, appauthor=False)))


def default_cache() -> Path:
    """The folder for downloads: `SUBSTRATE_CACHE`, else the user's cache folder."""
    named = os.environ.get("SUBSTRATE_CACHE")
    return absolute(Path(named or platformdirs.user_cache_dir(APPLICATION, appauthor=False)))


def absolute(path: Path) -> Path:
    """`path` from the root. No shell expands a `~` in an MCP client's configuration, so we do."""
    return path.expanduser().absolute()


class Layout:
    """The files of one home's database. `root` is what Neo4j calls its home directory."""

    def __init__(self, home: Path) -> None:
        self.root = home / "neo4j"
        self.password = self.root / "password"
        self.data = self.root / "data"
        self.unfinished = self.data / "unfinished"
        self.workshop = self.root / "workshop"
        self.rebuilt = self.root / "data.rebuilt"
        self.discarded = self.root / "data.discarded"
        self.initial_login = self.data / "dbms" / "auth.ini"
        self.configuration = self.root / "conf" / "neo4j.conf"
        self.no_plugins = self.root / "plugins"
        self.logs = self.root / "logs"
        self.console_log = self.logs / "console.log"
        self.debug_log = self.logs / "debug.log"
        self.supervisor_log = self.logs / "supervisor.log"
        self.run = self.root / "run"
        self.lock = self.run / "supervisor.lock"
        self.workshop_lock = self.run / "workshop.lock"
        self.state = self.run / "state.json"
        self.last_used = self.run / "last-used"
        self.loaded_classes = self.run / "classes.txt"
        self.stop_request = self.run / "stop"
        self.repair_request = self.run / "repair"

    def cut_logs(self) -> list[Path]:
        """Where Neo4j has kept the ends that it cut off its logs of transactions."""
        return list(self.data.glob("*/*/corrupted-*/*"))

    def create(self) -> None:
        """Make the folders, under a root that only its owner can enter."""
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.configuration.parent, self.no_plugins, self.logs, self.run):
            folder.mkdir(exist_ok=True)
