"""The jobs of audit.py, for `tgms` in its own environment and for `substrate`."""

import sys

from audit_claims import step
from audit_trials import DELTA
from temporal_worker import Job, serve

US = 10**6


def tgms_jobs():
    from temporal_peers import Tgms
    from tgms.core.model import EntityRef

    class Jobs(Tgms):
        def fresh(self, source):
            asked = {"src": source, "window": self.window, "limit": 10_000}
            result = self.unguarded.call("temporal_reachability", asked)
            return Job(lambda: self.store.check_result(result), _state)

        def trials(self, nodes, first, trials):
            def run():
                for node in nodes:
                    self.store.assert_node(node, "Node")
                for write in first:
                    self._write(write)
                return [self._trial(*trial) for trial in trials]

            return Job(run, lambda found: found)

        def _trial(self, question, writes, _):
            result, answer = self._ask(question)
            for write in writes:
                self._write(write)
            return answer, _state(self.store.check_result(result))

        def _write(self, write):
            (a, b, second), disc = write["event"], str(write["key"])
            edge = EntityRef("edge", src=a, dst=b, rel_type="MSG", disc=disc)
            if write["do"] == "annotate":
                self.store.correct(edge, {"weight": write["weight"]}, second * US, second * US + 1)
            if write["do"] in ("retract", "move"):
                self.store.retract(edge, second * US)
            if write["do"] in ("add", "move"):
                at = write.get("to", second) * US
                self.store.assert_edge(a, b, "MSG", {}, at, at + 1, disc)

        def _ask(self, question):
            def call(operator, **arguments):
                window = {"t_a": question["start"] * US, "t_b": question["end"] * US}
                return self.router.call(operator, {"window": window, **arguments})

            kind, node = question["kind"], question["node"]
            if kind == "reach":
                reply = call("temporal_reachability", src=node)
                return reply, {row["uid"]: row["earliest_arrival"] // US for row in reply["rows"]}
            if kind == "cycles":
                reply = call("count_temporal_motifs", motif="M_triangle_cyclic", delta=DELTA * US)
                return reply, {"cycles": reply["count"], "events": reply["n_events_in_window"]}
            role = "src" if kind == "senders" else "dst"
            reply = call(
                "aggregate_events",
                group_by=[{"dim": "endpoint", "role": role}],
                aggregates=[{"agg": "count"}],
                **{"endpoint_filter": {"role": "src", "uids": [node]}} if kind == "sent" else {},
            )
            return reply, {row[role]: row["count"] for row in reply["rows"]}

    return Jobs


def _state(verdict):
    return str(getattr(verdict.state, "value", verdict.state)).upper()


def substrate_jobs():
    from temporal_substrate import Ours

    class Jobs(Ours):
        def fresh(self, source):
            steps = [step("s1", "temporal_reachability", source=source, **self.scope)]
            known_at = self.substrate.run_plan(steps)["known_at"]
            return Job(
                lambda: self.substrate.check_freshness(steps, known_at),
                lambda reply: reply["verdict"],
            )

    return Jobs


if __name__ == "__main__":
    serve({"tgms": tgms_jobs, "substrate": substrate_jobs}[sys.argv[1]]())
