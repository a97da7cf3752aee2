"""`mcp-substrate import`: a table, chats, or another system's memory."""

import json
from collections.abc import Iterator
from typing import Any

import typer

from mcp_substrate.admin.methods import TransferMethods
from mcp_substrate.cli.flags import with_flags_of
from mcp_substrate.cli.progress import progress_line
from mcp_substrate.cli.reporting import AsJson, job, present, printable, say
from mcp_substrate.importers.options import (
    ImportProgress,
    ImportReport,
    Understood,
    fault_line,
)
from mcp_substrate.registry.settings import Settings

# 1 is a refusal, and 2 a mistake in the command.
_SOME_ROWS_BAD = 3


@with_flags_of(TransferMethods.import_file)
def import_file(settings: Settings, *, as_json: AsJson = False, **options: Any) -> None:
    """Import a table, chats or another system's memory. A repeat resumes, and adds what is new.

    The exit status is 3 if some rows were bad, and the rest was imported.

    Example: mcp-substrate import calls.csv --domain calls --dry-run
    """
    with (
        job(
            settings, as_json=as_json, if_stopped="Run the same command again to resume."
        ) as runner,
        progress_line("Reading") as line,
    ):

        def follow(step: ImportProgress) -> None:
            if not step.done:
                if not as_json:
                    say(printable(_explanation(step.understood)))
                line.show("rows", "Storing")
            elif step.done < step.total:
                line.count("rows", step.done, step.total)
            else:
                # Neo4j's own importer does all its work after the last row.
                line.show("finishing", "Finishing")

        report = TransferMethods(runner).import_file(**options, on_progress=follow)
    present(report, printable(_outcome(report)), as_json=as_json)
    if report["bad_rows"]:
        raise typer.Exit(_SOME_ROWS_BAD)


def _explanation(understood: Understood) -> Iterator[str]:
    delimiter, header = understood["delimiter"], understood["header_line"]
    details = (
        understood["format"],
        understood["compression"],
        understood["encoding"],
        delimiter and f"separated by {delimiter!r}",
        header and f"header on line {header}",
    )
    yield f"Format   {', '.join(str(detail) for detail in details if detail)}"
    for n, (title, meaning) in enumerate(understood["columns"].items()):
        yield f"{'' if n else 'Columns':8} {title}: {meaning}"
    yield f"Times    {understood['times'] or 'none, so everything holds at all times'}"
    for note in understood["notes"]:
        yield f"Note     {note}"
    for n, row in enumerate(understood["sample"]):
        yield f"{'' if n else 'Sample':8} {json.dumps(row, ensure_ascii=False)}"


def _outcome(report: ImportReport) -> Iterator[str]:
    yield from map(fault_line, report["errors"])
    if unlisted := report["bad_rows"] - len(report["errors"]):
        yield f"{unlisted:,} more bad rows are not listed."
    yield f"Rows     {report['good_rows']:,} good, {report['bad_rows']:,} bad"
    if report["dry_run"]:
        yield "This was a dry run. Nothing was written."
    else:
        count = len(report["domains"])
        where = repr(report["domain"]) if count == 1 else f"{count:,} domains"
        yield (
            f"Added    {report['connections_created']:,} connections and "
            f"{report['entities_created']:,} entities to {where}; "
            f"{report['already_stored']:,} rows were already stored"
        )
    if report["versions_added"] or report["connections_revised"]:
        yield (
            f"History  {report['versions_added']:,} later versions, "
            f"{report['connections_revised']:,} revisions of connections"
        )
    for notice in report["notices"]:
        yield f"Note     {notice}"
