"""Importing a file, from its first byte to the report."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from mcp_substrate.model import names, times
from mcp_substrate.model.errors import InvalidArgument, OutcomeUnknown, ReadOnly, SubstrateError
from mcp_substrate.registry.runner import Runner
from mcp_substrate.store.imports import FileKey
from mcp_substrate.transfer import formats
from mcp_substrate.transfer.edges import Batch
from mcp_substrate.transfer.loader import Loader
from mcp_substrate.transfer.options import BadRow, OnProgress, Options, Report, Step
from mcp_substrate.transfer.source import Source
from mcp_substrate.transfer.tables.edge_table import EdgeTable

_MOST_ERRORS = 1_000
_SAMPLE_ROWS = 3


def import_file(
    runner: Runner,
    path: Path,
    domain: str,
    options: Options,
    *,
    dry_run: bool = False,
    on_progress: OnProgress | None = None,
) -> Report:
    """Store the file's good rows and report the others. A dry run does not touch the database.

    `on_progress` is first called with `done` at 0, before anything is written.
    """
    loader = None
    try:
        if runner.settings.read_only and not dry_run:
            raise ReadOnly("An import writes, and --read-only is set.")
        domain = names.clean(domain)
        source = Source(path.expanduser())
        table = EdgeTable(formats.open_table(source, options), options, runner.settings.zone)
        name = path.name.encode(errors="replace").decode()
        if not dry_run:
            key = FileKey(source.digest, table.reading)
            loader = Loader(runner.store, key, name, domain, options.entity_type)
        return _run(source, table, name, domain, loader, on_progress or (lambda _: None))
    except OutcomeUnknown as error:
        raise OutcomeUnknown(
            "The database stopped answering during a commit. Run the same import again: it goes "
            "on from whatever was stored."
        ) from error
    except SubstrateError as error:
        state = "Nothing was written."
        if loader and (count := loader.connections_created):
            state = f"{count:,} connections were stored; importing again adds only the rest."
        error.args = (f"{error} {state}",)
        raise


def _run(
    source: Source,
    table: EdgeTable,
    name: str,
    domain: str,
    loader: Loader | None,
    on_progress: OnProgress,
) -> Report:
    understood = None
    done, bad = 0, 0
    errors: list[BadRow] = []
    with closing(_ahead(table.batches())) as batches:
        for batch in batches:
            source.check_unchanged()
            if batch.edges and not understood:
                understood = table.understood(source.compression, batch.edges[:_SAMPLE_ROWS])
                on_progress(Step(understood, 0, table.rows))
            faults = batch.bad + (loader.load(batch.edges) if loader else [])
            done, bad = done + len(batch.edges) + len(batch.bad), bad + len(faults)
            errors += sorted(faults, key=lambda row: row["line"])[: _MOST_ERRORS - len(errors)]
            if understood:
                on_progress(Step(understood, done, table.rows))
    if not errors and not understood:
        raise InvalidArgument(f"{name!r} has a header and no rows. Check the export that made it.")
    if not understood:
        reasons = " ".join(f"Line {row['line']}: {row['reason']}" for row in errors[:3])
        raise InvalidArgument(f"None of the {done:,} rows of {name!r} can be read. {reasons}")
    if loader:
        loader.finish(done - bad, bad)
    return Report(
        file=name,
        domain=loader.domain if loader else domain,
        dry_run=loader is None,
        understood=understood,
        good_rows=done - bad,
        bad_rows=bad,
        errors=errors,
        entities_created=loader.entities_created if loader else 0,
        connections_created=loader.connections_created if loader else 0,
        already_stored=done - bad - loader.connections_created if loader else 0,
        session_id=loader.session_id if loader else None,
        known_at=times.iso_or_none(loader.known_at) if loader else None,
    )


def _ahead(batches: Iterator[Batch]) -> Generator[Batch, None, None]:
    """The same batches, each parsed while the caller waits for Neo4j to store the one before."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while batch := coming.result():
            coming = reader.submit(next, batches, None)
            yield batch
