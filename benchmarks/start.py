"""From starting a server to its first answers, and the memory that it then holds.

    python benchmarks/start.py [--runs 3]

A client starts the server over stdio and at once asks it to `remember` and to `recall`. Neo4j's
jars and the embedding model are already downloaded.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
from harness import machine, table
from mcp import Client, StdioServerParameters

from mcp_substrate.localdb import LocalDatabase

IDLE_S = 5


async def visit(database):
    """The seconds until each reply, and the resident MB of each process afterwards."""
    variables = os.environ | {"SUBSTRATE_HOME": str(database.home)}
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "mcp_substrate"], env=variables
    )
    calls = {
        "remember": {"content": f"The hive {uuid.uuid4().hex} swarmed."},
        "recall": {"query": "Which hive swarmed?"},
    }
    began = time.perf_counter()
    async with Client(server) as client:
        await client.list_tools()
        seconds = [time.perf_counter() - began]
        for tool, arguments in calls.items():
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise RuntimeError(result.content[0].text)
            seconds.append(time.perf_counter() - began)
        await asyncio.sleep(IDLE_S)
        java = psutil.Process(database.status().pid)
        [ours] = psutil.Process().children()
        return *seconds, *(p.memory_info().rss >> 20 for p in (ours, java, java.parent()))


def one_home():
    with tempfile.TemporaryDirectory(prefix="substrate-benchmark-") as folder:
        database = LocalDatabase(Path(folder))
        try:
            new = asyncio.run(visit(database))
            database.stop()
            stopped = asyncio.run(visit(database))
            running = asyncio.run(visit(database))
        finally:
            database.stop()
    return {"A new home": new, "Neo4j is stopped": stopped, "Neo4j is running": running}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = [one_home() for _ in range(parser.parse_args().runs)]
    rows = []
    for case in runs[0]:
        medians = [statistics.median(each) for each in zip(*(r[case] for r in runs), strict=True)]
        rows.append([case, *(f"{s:.1f} s" for s in medians[:3]), *(f"{m} MB" for m in medians[3:])])
    heading = ["", "Tool list", "`remember`", "`recall`", "Server", "Neo4j", "Supervisor"]
    print(machine(), table(heading, rows), sep="\n\n")


if __name__ == "__main__":
    main()
