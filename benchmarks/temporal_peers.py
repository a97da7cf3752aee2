"""The jobs of temporal.py for `tgms` and `raphtory`. Times in arguments are seconds."""

import sys

import pandas as pd
from temporal_worker import Job, serve

US = 10**6
# Raphtory's 40 counts, as their second and third edges. Two-node motifs are there twice.
SLOTS = """
    abcb abbc bacb babc baca baac abca abac cbab cbba bcab bcba caba caab acba acab
    cbcb cbbc bccb bcbc caca caac acca acac abab abba baab baba baba baab abba abab
    cbac cbca bcac bcca cabc cacb acbc accb
"""


class Tgms:
    def __init__(self, folder, start, end):
        import tgms
        from tgms.tools.server import ToolRouter

        self.store = tgms.open(folder)
        self.router = ToolRouter(self.store.adapter, tt_source=self.store)
        # By default it refuses to count the triangles of a million events.
        self.unguarded = ToolRouter(
            self.store.adapter, tt_source=self.store, cost_ceilings={"expansions_est": 10**12}
        )
        self.window = {"t_a": start * US, "t_b": end * US}

    def _job(self, operator, answer, router=None, **arguments):
        return Job(
            lambda: (router or self.unguarded).call(operator, arguments),
            lambda reply: {"refused": reply["error"]} if "error" in reply else answer(reply),
        )

    def load(self, file):
        events = [
            {"src": str(source), "dst": str(target), "rel_type": "MSG"}
            | {key: t * US for key, t in zip(("vt_s", "vt_e"), times, strict=False)}
            for source, target, *times in pd.read_csv(file).to_numpy().tolist()
        ]
        return Job(lambda: self.store.ingest_events(events), lambda _: len(events))

    def reach(self, source, max_wait=None):
        return self._job(
            "temporal_reachability",
            lambda reply: {row["uid"]: row["earliest_arrival"] // US for row in reply["rows"]},
            src=source,
            window=self.window,
            limit=10_000,
            **({"delta_max_wait": max_wait * US, "router": self.router} if max_wait else {}),
        )

    def triangles(self, delta):
        return self._job(
            "count_temporal_motifs",
            lambda reply: reply["count"],
            motif="M_triangle_cyclic",
            delta=delta * US,
            window=self.window,
        )

    def _counts(self, dimension, answer, **arguments):
        return self._job(
            "aggregate_events",
            lambda reply: answer(reply["rows"]),
            group_by=[dimension],
            aggregates=[{"agg": "count"}],
            window=self.window,
            limit=10_000,
            **arguments,
        )

    def buckets(self, width):
        return self._counts(
            {"dim": "time_bucket"},
            lambda rows: {row["t_a"] // US: row["count"] for row in rows},
            stride=width * US,
        )

    def sources(self):
        return self._counts(
            {"dim": "endpoint", "role": "src"},
            lambda rows: {row["src"]: row["count"] for row in rows},
        )

    def difference(self, one, other):
        return self._job(
            "diff_snapshots",
            lambda reply: sum(
                reply[f"{change}_total"]
                for change in ("nodes_added", "edges_added", "edges_removed")
            ),
            t1=one * US,
            t2=other * US,
            limit=50,
        )


class Raphtory:
    def __init__(self):
        import raphtory

        self.algorithms, self.graph = raphtory.algorithms, raphtory.Graph()

    def load(self, file):
        frame = pd.read_csv(file)
        return Job(
            lambda: self.graph.load_edges(frame, time="at", src="source", dst="target"),
            lambda _: self.graph.count_temporal_edges(),
        )

    def motifs(self, delta):
        names = [f"ab,{slot[:2]},{slot[2:]}" for slot in SLOTS.split()]
        return Job(
            lambda: self.algorithms.global_temporal_three_node_motif(self.graph, delta),
            lambda counts: dict(zip(names, counts, strict=True)),
        )


if __name__ == "__main__":
    serve({"tgms": Tgms, "raphtory": Raphtory}[sys.argv[1]])
