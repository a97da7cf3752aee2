"""Wait for a launched Neo4j to answer, or say why it will not."""

import logging
import re
import time
from collections.abc import Callable
from pathlib import Path

from mcp_substrate.localdb import bolt, login
from mcp_substrate.localdb.jvm import Jvm
from mcp_substrate.localdb.layout import Layout
from mcp_substrate.model.errors import Unavailable

HOST = "127.0.0.1"
# Recovery after a crash can have much to replay.
TIMEOUT_S = 600
POLL_S = 0.1

log = logging.getLogger(__name__)


def await_url(jvm: Jvm, layout: Layout, on_poll: Callable[[], None]) -> str:
    """Neo4j's URL, once it has answered a query. `on_poll` may raise to give up waiting."""
    password = login.read_password(layout)
    deadline = time.monotonic() + TIMEOUT_S
    while jvm.is_alive():
        on_poll()
        if time.monotonic() > deadline:
            raise _failure(f"was not ready after {TIMEOUT_S // 60} minutes", layout.console_log)
        # A refusal is final only once Neo4j says that it has started.
        if " Started." in _read(layout.console_log) and (port := jvm.port()):
            try:
                bolt.probe(HOST, port, login.USERNAME, password)
            except bolt.Refused as refusal:
                raise _refused(refusal.code, layout) from refusal
            except OSError as error:
                log.warning("Neo4j does not answer yet: %s", error)
            else:
                return f"bolt://{HOST}:{port}"
        time.sleep(POLL_S)
    raise _failure("exited while starting", layout.console_log)


def _refused(code: str, layout: Layout) -> Unavailable:
    if ".Security." in code:
        advice = login.reset_advice(layout)
        return Unavailable(f"The local Neo4j refused its stored password. {advice}")
    return _failure(f"cannot open its database ({code})", layout.debug_log)


def _failure(what: str, log_file: Path) -> Unavailable:
    """Quote the root cause from the part of the log that the latest launch wrote."""
    text = _read(log_file).rpartition("System diagnostics")[2]
    causes = re.findall(r"^Caused by: (.+)", text, re.MULTILINE)
    errors = re.findall(r"^.*(?:ERROR |Error|Invalid|insufficient).*", text, re.MULTILINE)
    cause = causes[-1:] or errors[:1] or ["it gave no reason, so it may have been killed"]
    return Unavailable(
        f"The local Neo4j {what}: {cause[0].strip()[:400].rstrip('.')}. Check free disk space "
        f"and memory (SUBSTRATE_HEAP), see {log_file}, then try again."
    )


def _read(log_file: Path) -> str:
    return log_file.read_text(encoding="utf-8", errors="replace")
