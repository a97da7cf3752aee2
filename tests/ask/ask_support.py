"""Plans, claims and a model with a script, for the tests of `ask`."""

import json

from mcp_substrate import Substrate


def step(id, tool, **arguments):
    return {"id": id, "tool": tool, "arguments": arguments}


def plan(*steps):
    return {"steps": list(steps)}


def claim(path, expected, kind="value"):
    return {"kind": kind, "from": path, "expected": expected}


def wording(text, *claims):
    return {"text": text, "claims": list(claims)}


SENDERS = step("s1", "temporal_aggregate", domain="notes", group_by=["source"])
TOP = step("s2", "compute", fn="topk", input={"from": "s1.rows"}, field="count", k=1)
BUSIEST = plan(SENDERS, TOP)
THREE = claim("s2.rows[0].count", 3)


def record_calls(notebook, first, second, third):
    """The first calls three times, the second once and the third never."""
    notebook.create_all(first, second, third)
    calls = [(first, second), (first, third), (first, second), (second, third)]
    given = {"type": "INFORMING", "label": "calls", "properties": {"minutes": 7}}
    connections = [
        {"source": source, "target": target, "at": f"2025-03-0{day}"} | given
        for day, (source, target) in enumerate(calls, 1)
    ]
    notebook.call("create_connections", connections=connections)


class Asker:
    def __init__(self, open_store, server):
        self.server = server
        self.notebook = open_store(llm=server.chat).begin("notes")
        self.substrate = Substrate(self.notebook.runner)

    def script(self, *replies):
        """The last reply is repeated. One may be a function, which is called for the reply."""
        left = list(replies)

        def answer():
            reply = left.pop(0) if left[1:] else left[0]
            return reply() if callable(reply) else reply

        self.server.requests.clear()
        self.server.answer = answer

    def ask(self, question, *replies, **options):
        self.script(*replies)
        return self.substrate.ask(question, **options)

    @property
    def told(self):
        """The last message of each request."""
        return [body["messages"][-1]["content"] for _, _, body in self.server.requests]

    @property
    def task(self):
        return json.loads(self.told[0])
