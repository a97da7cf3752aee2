"""The jobs of temporal.py for mcp-substrate. Times in arguments are seconds."""

import re
from datetime import UTC, datetime
from pathlib import Path

import psutil
from temporal_worker import Job, serve

from mcp_substrate import Substrate

# About 100 changes, as in the page that TGMS is asked for.
PAGE_CHARS = 55_000


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def seconds(text):
    return int(datetime.fromisoformat(text).timestamp())


class Ours:
    def __init__(self, home, domain, start, end, paged=False):
        self.substrate = Substrate.open(
            home=home,
            embedding_model="none",
            read_timeout=600,
            max_result_chars=PAGE_CHARS if paged else None,
        )
        self.substrate.list_domains()
        self.domain = domain
        self.scope = {"domain": domain, "start": iso(start), "end": iso(end)}

    def load(self, file):
        return Job(
            lambda: self.substrate.import_file(file, self.domain, time_unit="s"),
            lambda report: report["connections_created"],
        )

    def reach(self, source, max_wait=None):
        wait = max_wait and f"{max_wait}s"
        return Job(
            lambda: self.substrate.temporal_reachability(
                source=source, max_wait=wait, limit=10_000, **self.scope
            ),
            lambda reply: {row["name"]: seconds(row["time"]) for row in reply["rows"]},
        )

    def motifs(self, delta):
        return Job(
            lambda: self.substrate.temporal_motifs(delta=f"{delta}s", **self.scope),
            lambda reply: reply["counts"],
        )

    def triangles(self, delta):
        return Job(
            lambda: self.substrate.temporal_motifs(
                delta=f"{delta}s", pattern="ab,bc,ca", **self.scope
            ),
            lambda reply: reply["total"],
        )

    def buckets(self, width):
        return Job(
            lambda: self.substrate.temporal_aggregate(every=f"{width}s", **self.scope),
            lambda reply: {seconds(r["start"]): r["count"] for r in reply["rows"] if r["count"]},
        )

    def sources(self):
        return Job(
            lambda: self.substrate.temporal_aggregate(group_by=["source"], **self.scope),
            lambda reply: {row["source"]: row["count"] for row in reply["rows"]},
        )

    def difference(self, one, other):
        return Job(
            lambda: self.substrate.get_changes(self.domain, "valid", iso(one), iso(other)),
            lambda reply: reply["total"],
        )

    def write(self, source, target):
        """An event of this moment, which is after the window of the other jobs."""
        event = {"source": source, "type": "ASSOCIATED_WITH", "target": target}
        event |= {
            "source_domain": self.domain,
            "target_domain": self.domain,
            "at": datetime.now(UTC).isoformat(),
        }
        return Job(lambda: self.substrate.create_connections([event]))

    def memory(self):
        """The resident bytes of this process: at their peak, where the system tells it."""
        status = Path("/proc/self/status")
        if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
            return Job(lambda: int(peak[1]) * 1024, int)
        return Job(lambda: psutil.Process().memory_info().rss, int)


if __name__ == "__main__":
    serve(Ours)
