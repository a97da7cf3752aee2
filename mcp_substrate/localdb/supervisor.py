"""The detached process that downloads, launches, watches and stops one home's Neo4j.

It holds the home's lock for as long as it lives, so there is never a second one. Clients read
its state file, touch `last-used` to keep it going, and write `stop` to end it.
"""

import logging
import os
import secrets
import signal
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from mcp_substrate.localdb import login, replacement
from mcp_substrate.localdb.files import replace_text
from mcp_substrate.localdb.jars import JarCache, pinned_jars
from mcp_substrate.localdb.jvm import Jvm
from mcp_substrate.localdb.layout import Layout
from mcp_substrate.localdb.progress import CHECKING, STARTING, STOPPING, Progress
from mcp_substrate.localdb.readiness import await_url, kill_if_halted
from mcp_substrate.localdb.settings import Settings
from mcp_substrate.localdb.state import State
from mcp_substrate.model.errors import Unavailable

# Clients take the lock for an instant, to see whether anyone holds it.
LOCK_TIMEOUT_S = 0.5
WATCH_POLL_S = 0.5

log = logging.getLogger(__name__)


class _StopRequested(Exception):
    """A client or a signal asked for the end."""


class _HomeGone(Exception):
    """The home was deleted or moved, so its path is no longer ours to write to."""


class Supervisor:
    """One run of Neo4j. Create it only while holding the home's lock."""

    def __init__(self, layout: Layout, jars: JarCache) -> None:
        self._layout = layout
        self._jars = jars
        self._lock_inode = layout.lock.stat().st_ino
        self._signalled = False
        self._state = State(run=secrets.token_hex(8), progress=Progress(CHECKING))
        # A supervisor that was killed leaves its Neo4j behind, to be taken over.
        self._jvm = Jvm.search(layout)
        left = State.read(layout.state)
        if self._jvm and self._jvm.pid == left.pid:
            self._state = replace(left, run=self._state.run)
        layout.stop_request.unlink(missing_ok=True)
        self._publish(self._state)

    def on_signal(self, *_: object) -> None:
        self._signalled = True

    def run(self) -> None:
        """Return when Neo4j has ended, with the reason in the state if it never became ready."""
        with suppress(_HomeGone):
            try:
                self._shut_down(self._serve())
            finally:
                if self._jvm:
                    self._jvm.kill()

    def _serve(self) -> str:
        """Keep Neo4j up while it is wanted. Returns what to tell those still waiting for it."""
        try:
            settings = Settings.from_environment()
            jvm = self._jvm = self._jvm or self._launch(settings)
            url = self._state.url or await_url(
                jvm, self._layout, lambda: self._report(Progress(STARTING))
            )
            self._layout.unfinished.unlink(missing_ok=True)
            self._publish(replace(self._state, pid=jvm.pid, url=url))
            self._watch(jvm, settings.idle_s)
        except _StopRequested:
            if self._state.url:
                return ""
            return "The local Neo4j was stopped while it was starting. Try again to start it."
        except Unavailable as error:
            return str(error)
        except OSError as error:
            return (
                f"Cannot run the local Neo4j in {self._layout.root}: {error}. Free some space or "
                "fix the folder's permissions, or set SUBSTRATE_HOME to another folder."
            )
        return ""

    def _launch(self, settings: Settings) -> Jvm:
        self._jars.fill(self._report)
        self._report(Progress(STARTING))
        replacement.take_up(self._layout)
        self._prepare_data()
        login.prepare_password(self._layout)
        plugins = self._jars.plugins or self._layout.no_plugins
        repair = self._layout.repair_request.exists()
        self._layout.repair_request.unlink(missing_ok=True)
        replace_text(self._layout.configuration, settings.configuration(plugins, repair=repair))
        return Jvm.launch(self._layout, self._jars.folders, settings)

    def _prepare_data(self) -> None:
        """Mark a new store as unfinished, and start afresh if an earlier one still is.

        Neo4j cannot recover from being killed while it creates a store. No client has seen such
        a store, but someone may have copied files into it, so it is moved and not deleted.
        """
        data = self._layout.data
        if self._layout.unfinished.exists() and (data / "databases").exists():
            data.rename(data.with_name(f"data.unfinished-{self._state.run}"))
        if not (data / "databases").exists():
            data.mkdir(exist_ok=True)
            self._layout.unfinished.touch()

    def _watch(self, jvm: Jvm, idle_s: float) -> None:
        """Return when Neo4j has died or has long been unused."""
        ready = self._state
        # Only a change of the file's time counts, so setting the wall clock does no harm.
        stamp, used_at = self._last_used(), time.monotonic()
        while jvm.is_alive():
            self._publish(ready)
            self._check_wanted()
            idle = time.monotonic() - used_at > idle_s
            if idle:
                # Withdraw the URL before the last look. A client touches before it reads, so
                # either we see the touch or it sees that we are stopping.
                self._publish(replace(ready, url="", progress=Progress(STOPPING)))
            if (latest := self._last_used()) != stamp:
                stamp, used_at = latest, time.monotonic()
            elif idle:
                log.info("Stopping Neo4j, unused for %g minutes", idle_s / 60)
                return
            time.sleep(WATCH_POLL_S)
        log.warning("Neo4j ended by itself; see %s", self._layout.console_log)

    def _shut_down(self, error: str) -> None:
        if error:
            log.error("%s", error)
        # A full disk must not get in the way of a clean stop.
        with suppress(OSError):
            self._publish(replace(self._state, url="", progress=Progress(STOPPING)))
        if self._jvm:
            kill_if_halted(self._jvm, self._layout)
            self._jvm.stop()
        self._publish(State(run=self._state.run, error=error))

    def _report(self, progress: Progress) -> None:
        self._publish(replace(self._state, progress=progress))
        self._check_wanted()

    def _publish(self, state: State) -> None:
        try:
            if self._layout.lock.stat().st_ino != self._lock_inode:
                raise _HomeGone
        except (FileNotFoundError, NotADirectoryError):
            raise _HomeGone from None
        self._state = state
        if State.read(self._layout.state) != state:
            state.write(self._layout.state)

    def _check_wanted(self) -> None:
        if self._signalled or self._layout.stop_request.exists():
            raise _StopRequested

    def _last_used(self) -> int:
        try:
            return self._layout.last_used.stat().st_mtime_ns
        except FileNotFoundError:
            return 0


def _answer_spawner() -> None:
    """Tell the client that the home has a supervisor, and let go of the pipe to it."""
    with suppress(OSError):  # The client may be gone already.
        os.write(1, b"\n")
    os.dup2(2, 1)


def main(home: str, cache: str, flavour: str) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)
    layout = Layout(Path(home))
    jars = JarCache(Path(cache), pinned_jars(), gds=flavour == "gds")
    try:
        with FileLock(layout.lock, timeout=LOCK_TIMEOUT_S):
            supervisor = Supervisor(layout, jars)
            signal.signal(signal.SIGTERM, supervisor.on_signal)
            signal.signal(signal.SIGINT, supervisor.on_signal)
            _answer_spawner()
            supervisor.run()
    except Timeout:
        _answer_spawner()


if __name__ == "__main__":
    main(*sys.argv[1:])
