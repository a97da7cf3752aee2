"""Whether `why` finds exactly the root causes among 200 distractors, over MCP.

Usage: python benchmarks/why.py
"""

import os
import sys
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path

import anyio
import numpy as np
from harness import table, throwaway_neo4j
from mcp import Client, StdioServerParameters

from mcp_substrate.inference import DEFAULT_MODEL
from mcp_substrate.inference.backends import load

INCIDENTS = tomllib.loads((Path(__file__).parent / "data/incidents.toml").read_text())["incident"]
# On the incidents' own subjects, so that they compete with the symptoms.
THINGS = [
    "nightly report",
    "greenhouse",
    "flight booking",
    "bread recipe",
    "newsletter",
    "cellar",
    "checkout dashboard",
    "Android app",
    "iOS app",
    "product launch",
    "cloud bill",
    "hospital contract",
    "school concert",
    "car",
    "login page",
    "sales table",
    "battery",
    "DNS zone",
    "packaging",
    "message queue",
]
REMARKS = [
    "was discussed on Monday",
    "has a new owner",
    "was redesigned",
    "is described in the wiki",
    "passed its review",
    "was photographed for the archive",
    "is on next week's agenda",
    "got a mention in the minutes",
    "looked fine last year",
    "has its own folder",
]
DISTRACTORS = [f"The {thing} {remark}." for thing, remark in product(THINGS, REMARKS)]


async def traced(home):
    """The texts that stand, and the root causes that `why` gives for each incident."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("NEO4J_")}
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "mcp_substrate", "--read-timeout", "600"],
        env=variables | {"SUBSTRATE_HOME": str(home)},
    )
    async with Client(server) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.structured_content
            return result.structured_content

        names = {}
        chains = [c for i in INCIDENTS for c in i.get("chains", []) + i.get("wrong", [])]
        for chain in [*chains, *([text] for text in DISTRACTORS)]:
            causes = []
            for text in chain:
                names[text] = (await call("remember", content=text, caused_by=causes))["name"]
                causes = [names[text]]
        session = (await call("begin_session", domain="default", purpose="Retract"))["result"]
        for chain in (chain for incident in INCIDENTS for chain in incident.get("wrong", [])):
            wrong = {"name": names.pop(chain[0]), "reason": "wrong"}
            await call("retract_knowledge", session_id=session["session_id"], **wrong)
        replies = [await call("why", query=incident["question"]) for incident in INCIDENTS]
    return list(names), [{root["content"] for root in r["root_causes"]} for r in replies]


def main():
    with throwaway_neo4j() as (home, _):
        texts, answers = anyio.run(traced, home)
    encoder = load(DEFAULT_MODEL)
    vectors = np.concatenate(encoder.texts(texts, lambda: None))

    outcomes = defaultdict(list)
    for incident, answer in zip(INCIDENTS, answers, strict=True):
        roots = {chain[0] for chain in incident.get("chains", [])}
        nearest = np.argsort(-vectors @ encoder.question(incident["question"]))[:10]
        found = bool(roots) and roots <= {texts[i] for i in nearest}
        outcomes[incident["kind"]].append((answer == roots, found))
        if answer != roots:
            print(f"Missed: {incident['question']} {answer}", file=sys.stderr)
    rows = [[kind, len(some), *np.sum(some, axis=0)] for kind, some in outcomes.items()]
    print(table(["Case", "Questions", "`why` is exact", "All roots in the vector top 10"], rows))


if __name__ == "__main__":
    main()
