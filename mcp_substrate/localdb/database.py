"""A client's handle on the local Neo4j."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from mcp_substrate.localdb import space
from mcp_substrate.localdb.jvm import SHUTDOWN_TIMEOUT_S, Jvm
from mcp_substrate.localdb.layout import Layout, absolute, default_cache, default_home
from mcp_substrate.localdb.login import USERNAME, read_password
from mcp_substrate.localdb.progress import Progress
from mcp_substrate.localdb.readiness import kill_if_halted
from mcp_substrate.localdb.spawn import spawn_supervisor
from mcp_substrate.localdb.state import State
from mcp_substrate.model.errors import Unavailable

POLL_S = 0.05
MAX_SPAWNS = 3
# Both are longer than the supervisor's own limits, so they matter only if it hangs.
STALL_TIMEOUT_S = 900
STOP_TIMEOUT_S = 3 * SHUTDOWN_TIMEOUT_S


@dataclass(frozen=True)
class Endpoint:
    """Where a running local Neo4j listens. The URL and the pid change at each start."""

    url: str
    username: str
    password: str = field(repr=False)
    pid: int


class LocalDatabase:
    """The one Neo4j of a home, shared by every thread and process that names that home.

    `cache`, `gds` and the `SUBSTRATE_*` variables apply only when it is this object that
    launches Neo4j. Every failure is an `Unavailable`.
    """

    def __init__(
        self, home: Path | None = None, cache: Path | None = None, *, gds: bool = True
    ) -> None:
        self.home = absolute(home) if home else default_home()
        self.cache = absolute(cache) if cache else default_cache()
        self._gds = gds
        self._layout = Layout(self.home)

    def start(self, progress: Callable[[Progress], None] | None = None) -> Endpoint:
        """Download and launch Neo4j as needed, and wait until it answers queries.

        `progress` hears of each change, whichever process began the start, and of nothing if
        Neo4j is already up. The start goes on if the caller is interrupted or killed.
        """
        try:
            self._layout.create()
            self.touch()
            return self._await_ready(progress or (lambda _: None))
        except OSError as error:
            raise self._unusable(error) from error

    def status(self) -> Endpoint | None:
        """The endpoint if Neo4j is up and ready. Changes nothing, and does not count as use."""
        return self._endpoint(State.read(self._layout.state))

    def stop(self) -> bool:
        """Stop Neo4j cleanly, or call off its start, and wait. False if there was neither."""
        try:
            stopped = self._stop_supervisor()
        except OSError as error:
            raise self._unusable(error) from error
        if not stopped and (orphan := Jvm.search(self._layout)):
            orphan.stop()
            return True
        return stopped

    def repair(self, progress: Callable[[Progress], None] | None = None) -> list[Path]:
        """Start Neo4j although its log of transactions is damaged, by cutting the log there.

        Gives the files in which Neo4j has kept what it cut off.
        """
        self.stop()
        before = set(self._layout.cut_logs())
        try:
            self._layout.create()
            self._layout.repair_request.touch()
        except OSError as error:
            raise self._unusable(error) from error
        try:
            self.start(progress)
        finally:
            self._layout.repair_request.unlink(missing_ok=True)
        return sorted(set(self._layout.cut_logs()) - before)

    def kill_if_halted(self) -> None:
        """End a Neo4j that has given up, so that the next start recovers its store."""
        if jvm := Jvm.at(State.read(self._layout.state).pid, self._layout):
            kill_if_halted(jvm, self._layout)

    def check_room(self) -> None:
        """Refuse a write while the disk is nearly full."""
        # A home that is gone shows when the write finds no Neo4j.
        with suppress(OSError):
            space.check(self.home, space.TO_WRITE_MB, "take a write")

    def touch(self) -> None:
        """Put off the idle stop. One system call; never fails, and never starts Neo4j."""
        with suppress(OSError):
            self._layout.last_used.touch()

    def _await_ready(self, report: Callable[[Progress], None]) -> Endpoint:
        state = State.read(self._layout.state)
        earlier_failure = state.run if state.error else None
        reported, changed_at, spawns = None, time.monotonic(), 0
        while True:
            supervised = self._is_supervised()
            state = State.read(self._layout.state)
            if state.error and state.run != earlier_failure:
                raise Unavailable(state.error)
            if not supervised:
                if spawns == MAX_SPAWNS:
                    raise self._stuck("keeps ending before Neo4j is ready")
                space.check(self.home, space.TO_START_MB, "start")
                spawn_supervisor(self.home, self.cache, gds=self._gds)
                spawns += 1
                continue
            if endpoint := self._endpoint(state):
                return endpoint
            if state.progress != reported:
                reported, changed_at = state.progress, time.monotonic()
                report(reported)
            elif time.monotonic() - changed_at > STALL_TIMEOUT_S:
                raise self._stuck(f"makes no progress ({reported})")
            time.sleep(POLL_S)

    def _endpoint(self, state: State) -> Endpoint | None:
        if state.url and Jvm.at(state.pid, self._layout):
            return Endpoint(state.url, USERNAME, read_password(self._layout), state.pid)
        return None

    def _stop_supervisor(self) -> bool:
        if not self._is_supervised():
            return False
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while self._is_supervised():
            if time.monotonic() > deadline:
                raise self._stuck("does not stop")
            self._layout.stop_request.touch()
            time.sleep(POLL_S)
        return True

    def _is_supervised(self) -> bool:
        if not self._layout.lock.exists():
            return False
        try:
            with FileLock(self._layout.lock, timeout=0):
                return False
        except Timeout:
            return True

    def _stuck(self, what: str) -> Unavailable:
        return Unavailable(
            f"The process that looks after the local Neo4j {what}. Check that the disk has space "
            f"and see {self._layout.supervisor_log}. Then end any process that runs "
            f"mcp_substrate.localdb.supervisor on {self.home}, and try again."
        )

    def _unusable(self, error: OSError) -> Unavailable:
        return Unavailable(
            f"Cannot use {self.home} for the local Neo4j: {error}. Free some space or fix the "
            "folder's permissions, or set SUBSTRATE_HOME to another folder."
        )
