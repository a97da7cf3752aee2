"""The knowledge tools beside mcp-temporal-knowledge, and how they grow.

    python benchmarks/knowledge.py [reference] [growth]

Each server is driven over stdio by the same client, on a new Neo4j of its own. The things that are
compared take turns call by call, so that a busy moment on the machine falls on both.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import statistics
import sys
import time
from contextlib import AsyncExitStack

from harness import machine, peer, table, throwaway_neo4j
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

OURS = (sys.executable, "-m", "mcp_substrate")
RUNS = 30
BATCH = 100
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_words = random.Random(1)
WORDS = ["".join(_words.choices(SYLLABLES, k=3)) for _ in range(3000)]
# As in a language, a few words are common and most are rare.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Domain:
    """One domain on one server, with a seeded supply of arguments."""

    def __init__(self, client, name):
        self.client, self.name = client, name
        self.random = random.Random(2)
        self.names = []
        self.session_id = None
        self.reply_chars = {}

    async def call(self, tool, **arguments):
        """The structured reply, and the milliseconds it took."""
        began = time.perf_counter()
        result = await self.client.call_tool(tool, arguments)
        elapsed_ms = (time.perf_counter() - began) * 1000
        if result.is_error:
            raise RuntimeError(f"{tool}: {result.content[0].text}")
        self.reply_chars[tool] = sum(len(block.text) for block in result.content)
        return result.structured_content, elapsed_ms

    def text(self, words):
        return " ".join(self.random.choices(WORDS, cum_weights=WEIGHTS, k=words))

    async def fill(self, size):
        await self.call("create_domain", name=self.name, description="A benchmark.")
        await self.begin()
        for _ in range(size // BATCH):
            await self.create(BATCH)
        for _ in range(size // BATCH):
            await self.connect(BATCH)

    async def begin(self):
        reply, ms = await self.call("begin_session", domain=self.name, purpose=self.text(4))
        self.session_id = reply["result"]["session_id"]
        return reply, ms

    async def state(self):
        return await self.call("get_domain_state", domain=self.name)

    async def create(self, count):
        names = [f"{self.text(2)} {len(self.names) + i}" for i in range(count)]
        self.names += names
        entities = [
            {"name": n, "type": "Insight", "description": self.text(20)[:135]} for n in names
        ]
        return await self.call("create_knowledge", session_id=self.session_id, entities=entities)

    async def evolve(self, name=None):
        name = name or self.random.choice(self.names)
        arguments = {
            "session_id": self.session_id,
            "name": name,
            "description": self.text(20)[:135],
        }
        return await self.call("evolve_knowledge", **arguments)

    async def connect(self, count):
        ends = {"type": "INFORMING", "source_domain": self.name, "target_domain": self.name}
        pairs = [self.random.sample(self.names, 2) for _ in range(count)]
        links = [{"source": source, "target": target, **ends} for source, target in pairs]
        return await self.call("create_connections", connections=links)

    async def search(self, **mode):
        return await self.call("search_knowledge", query=self.text(2), domain=self.name, **mode)

    async def get(self, name):
        return await self.call("get_knowledge", names=[name], domain=self.name)


async def medians(*calls, warm_up):
    """The median milliseconds of each call, as they take turns."""
    rounds = [[(await call())[1] for call in calls] for _ in range(warm_up + RUNS)]
    return [statistics.median(column) for column in zip(*rounds[warm_up:], strict=True)]


async def serve(stack, *command):
    home, neo4j = stack.enter_context(throwaway_neo4j())
    variables = {"NEO4J_URL": neo4j.url, "NEO4J_PASSWORD": neo4j.password}
    # Without this the reference asks the network for a newer version of its framework.
    variables |= {"SUBSTRATE_HOME": str(home), "FASTMCP_CHECK_FOR_UPDATES": "off"}
    server = StdioServerParameters(
        command=str(command[0]), args=list(command[1:]), env=dict(os.environ) | variables
    )
    log = stack.enter_context((home / "server.log").open("w"))
    return await stack.enter_async_context(Client(stdio_client(server, log), mode="legacy"))


async def against_reference(stack):
    client = await serve(stack, *OURS)
    commands = peer("reference", "mcp-temporal-knowledge==0.7.1", "fastmcp<4")
    other = await serve(stack, commands / "mcp-temporal-knowledge")
    theirs, ours = Domain(other, "compared"), Domain(client, "compared")
    for domain in (theirs, ours):
        await domain.fill(2000)
    patience = time.monotonic() + 120
    # A search finishes the embedding that would otherwise run beside the first timings.
    while "notice" in (await ours.search())[0] and time.monotonic() < patience:
        await asyncio.sleep(1)

    def by_keywords(domain):
        return domain.search(mode="keyword") if domain is ours else domain.search()

    rows = []
    # Batches come last, because they grow the domain.
    for label, job, warm_up, target in [
        ("`begin_session`", Domain.begin, 20, 10),
        ("`get_domain_state` (ours: one page)", Domain.state, 5, 1),
        ("`search_knowledge` by keywords", by_keywords, 100, 1),
        ("`search_knowledge` (ours: also by meaning)", Domain.search, 100, 1),
        ("`evolve_knowledge`", Domain.evolve, 100, 1),
        ("`create_connections`, 1", lambda domain: domain.connect(1), 100, 1),
        ("`create_knowledge`, 1", lambda domain: domain.create(1), 100, 1),
        ("`create_connections`, 100", lambda domain: domain.connect(BATCH), 0, 5),
        ("`create_knowledge`, 100", lambda domain: domain.create(BATCH), 0, 5),
    ]:
        calls = [lambda domain=domain, job=job: job(domain) for domain in (theirs, ours)]
        slow, fast = await medians(*calls, warm_up=warm_up)
        rows.append([label, f"{slow:,.1f}", f"{fast:,.1f}", f"{slow / fast:.1f}×", f"{target}×"])
    print(table(["Call", "Reference, ms", "Ours, ms", "Faster", "Target"], rows))
    sizes = [domain.reply_chars["begin_session"] for domain in (theirs, ours)]
    print("\nbegin_session's text: {:,} characters against our {:,}.\n".format(*sizes))


async def growth(stack):
    client = await serve(stack, *OURS, "--embedding-model", "none")
    small, large = Domain(client, "small"), Domain(client, "large")
    await small.fill(2000)
    await large.fill(20_000)
    chain = Domain(client, "chain")
    await chain.fill(0)
    await chain.create(2)
    short, long = chain.names
    for _ in range(999):
        await chain.evolve(long)
    reply, _ = await chain.get(long)
    assert reply["entities"][0]["version"] == 1000, json.dumps(reply)

    rows = []
    for label, calls, target in [
        (
            "`get_knowledge`: 1 version, 1,000",
            (lambda: chain.get(short), lambda: chain.get(long)),
            2,
        ),
        ("`begin_session`: 2,000 entities, 20,000", (small.begin, large.begin), 3),
    ]:
        few, many = await medians(*calls, warm_up=20)
        rows.append([label, f"{few:.1f}", f"{many:.1f}", f"{many / few:.2f}×", f"{target}×"])
    print(table(["Call", "Small, ms", "Large, ms", "Costs", "At most"], rows))


async def main(parts):
    print(f"{machine()}. Medians of {RUNS} warm calls.\n")
    for name, part in {"reference": against_reference, "growth": growth}.items():
        if name in parts:
            async with AsyncExitStack() as stack:
                await part(stack)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["reference", "growth"])
    asyncio.run(main(parser.parse_args().parts))
