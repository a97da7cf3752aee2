"""Builds a store's files with Neo4j's own importer, and puts them in the place of an empty store.

The files are built in a folder of their own while Neo4j goes on serving. One rename then offers
them to the supervisor, which restarts Neo4j. It takes them only if Neo4j has logged no transaction
since the store was seen to be empty. A process that is killed leaves the old store or the new one.
"""

import hashlib
import logging
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from mcp_substrate.localdb.damage import manifest
from mcp_substrate.localdb.files import flush_folder, remove, replace_text
from mcp_substrate.localdb.jars import JarCache, pinned_jars
from mcp_substrate.localdb.jvm import run_java
from mcp_substrate.localdb.layout import Layout

log = logging.getLogger(__name__)

_DRAFTS = "data.import-*"
_EXPECTED, _ACCEPTED = "expected-log", "accepted"
_COMMAND = (
    # Most of what it allocates is dropped at once, while it parses times.
    *("-Xms1g", "-Xmx1g", "-Xmn600m"),
    "org.neo4j.cli.AdminTool",
    *("database", "import", "full", "neo4j"),
    "--id-type=actual",
    "--bad-tolerance=0",
    "--read-buffer-size=8m",
    "--additional-config=conf/neo4j.conf",
)


@contextmanager
def draft_folder(layout: Layout) -> Iterator[Path]:
    """A folder to build in, which is deleted afterwards. One process has it at a time."""
    with FileLock(layout.import_lock):
        _remove_drafts(layout)
        # A new name, because the importer of a process that was killed may still be writing.
        folder = _new_draft(layout)
        folder.mkdir()
        try:
            yield folder
        finally:
            _remove_drafts(layout)


def build(folder: Path, cache: Path, options: Sequence[str]) -> bool:
    """Run the importer on files in the folder, which `options` name. False if it fails."""
    (folder / "conf").mkdir()
    (folder / "conf" / "neo4j.conf").write_text("db.tx_log.preallocate=false\n", "utf-8")
    jars = JarCache(cache, pinned_jars(), gds=False).folders
    variables = {"NEO4J_HOME": str(folder), "NEO4J_CONF": str(folder / "conf")}
    with (folder / "output").open("wb") as output:
        importer = run_java(jars, [*_COMMAND, *options], folder, output.fileno(), variables)
    try:
        if status := importer.wait():
            log.info("Neo4j's importer failed: %s", (folder / "output").read_bytes()[-2_000:])
        return not status
    finally:
        importer.kill()
        importer.wait()


def log_digest(layout: Layout) -> str:
    """It changes with every transaction that writes."""
    digest = hashlib.sha256()
    for path in sorted(layout.transaction_logs.glob("neostore.transaction.db.*")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def offer(layout: Layout, folder: Path, expected_log: str) -> None:
    """Ask the supervisor to take the built files, if `log_digest` is then still the same."""
    replace_text(folder / "data" / _EXPECTED, expected_log)
    (folder / "data").rename(layout.imported)


def take_offered(layout: Layout) -> bool:
    """While Neo4j is stopped, take or refuse what was offered. True if the store was replaced."""
    offered = layout.imported
    expected, accepted = offered / _EXPECTED, offered / _ACCEPTED
    if expected.exists() and expected.read_text("utf-8") == log_digest(layout):
        expected.rename(accepted)
        flush_folder(offered)
    if is_taken := accepted.exists():
        # Each step can be repeated, so the next launch finishes what a killed one began.
        for old in (layout.store, layout.transaction_logs):
            if (new := offered / old.relative_to(layout.data)).exists():
                remove(old)
                new.rename(old)
                flush_folder(old.parent)
        manifest.write(layout, exact=False)
    if offered.exists():
        offered.rename(spent := _new_draft(layout))
        flush_folder(layout.root)
        shutil.rmtree(spent, ignore_errors=True)
    with suppress(Timeout), FileLock(layout.import_lock, timeout=0):
        _remove_drafts(layout)
    return is_taken


def _new_draft(layout: Layout) -> Path:
    return layout.root / _DRAFTS.replace("*", secrets.token_hex(4))


def _remove_drafts(layout: Layout) -> None:
    for folder in layout.root.glob(_DRAFTS):
        # What an importer still holds is left for the next time.
        with suppress(OSError):
            remove(folder)
