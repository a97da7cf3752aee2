"""`ask`, `remember`'s inferences and `consolidate`, with a real language model.

    python benchmarks/real_model.py --llm-url URL [--ask DATA_FOLDER] [--infer FILE]
        [--consolidate FILE] [--stores N]

DATA_FOLDER has CollegeMsg.txt.gz and tgms-collegemsg-dev.json. FILE is as for everyday.py.
"""

import argparse
import gzip
import json
import math
from collections import Counter
from datetime import datetime
from pathlib import Path

from harness import table, throwaway_neo4j

from mcp_substrate import Substrate

MODEL_TIMEOUT_S = 1_800
# The questions give a bucket's width to a tenth of a day, and the gold answers have it exactly.
BUCKET_SLACK_S = 86_400


def in_microseconds(value):
    try:
        return datetime.fromisoformat(value).timestamp() * 1e6
    except (TypeError, ValueError):
        return value


def is_right(question, report):
    """Whether one of the claims behind the answer has the gold value."""
    gold, slack = question["gold"], 1e-6
    if question["answer_kind"] == "interval":
        gold, slack = gold["t_a"], BUCKET_SLACK_S * 1e6
    said = (in_microseconds(claim.get("expected")) for claim in report["claims"])
    numbers = (value for value in said if isinstance(value, int | float))
    return any(math.isclose(value, gold, rel_tol=0, abs_tol=slack) for value in numbers)


def ask(store, data, home):
    with gzip.open(data / "CollegeMsg.txt.gz", "rt") as lines:
        rows = [f"n{source},n{target},{time}" for source, target, time in map(str.split, lines)]
    (home / "messages.csv").write_text("\n".join(["source,target,time", *rows]))
    store.import_file(home / "messages.csv", domain="messages")
    outcomes = Counter(right=0, refused=0, wrong=0)
    for question in json.loads((data / "tgms-collegemsg-dev.json").read_text()):
        report = store.ask(question["question_text"], "messages")
        # Bare results are offered as such, and not as an answer.
        is_answer = report["worded_by"] == "model"
        outcome = "refused" if not is_answer else "right" if is_right(question, report) else "wrong"
        outcomes[outcome] += 1
        if report["worded_by"] == "plan":
            outcomes["refused, with bare results"] += 1
            outcomes["refused, with the right value among them"] += is_right(question, report)
        shown = {key: report[key] for key in ("answer", "steps", "claims", "notices")}
        print(outcome, question["id"], question["gold"], json.dumps(shown)[:2500], flush=True)
    return outcomes


def infer(store, stores):
    seen = Counter({"replacements": 0, "inferred rightly": 0, "inferred wrongly": 0})
    for one in stores:
        names, texts = {}, {}
        for memory in one["memories"]:
            reply = store.remember(content=memory["text"], domain=one["id"])
            names[memory["id"]] = reply["name"]
            seen["memories"] += 1
            seen["replacements"] += bool(memory["replaces"])
            for name in (reply["inferred"] or {}).get("may_replace", ()):
                verdict = "rightly" if name == names.get(memory["replaces"]) else "wrongly"
                seen[f"inferred {verdict}"] += 1
                print(verdict, repr(memory["text"]), "for", repr(texts[name]), flush=True)
            texts[reply["name"]] = memory["text"]
    return seen


def consolidate(store, stores, home):
    """Each synthesis is printed with its sources, for a reader to judge."""
    seen = Counter(clusters=0, syntheses=0)
    for one in stores:
        domain, names, texts = f"{one['id']} to consolidate", {}, {}
        with Substrate.open(home=home) as without_model:
            for memory in one["memories"]:
                replaced = [names[memory["replaces"]]] if memory["replaces"] else None
                reply = without_model.remember(memory["text"], domain=domain, contradicts=replaced)
                names[memory["id"]], texts[reply["name"]] = reply["name"], memory["text"]
        report = store.consolidate(domain)
        seen.update({key: len(report[key]) for key in seen})
        for synthesis in report["syntheses"]:
            print(synthesis["content"], [texts[name] for name in synthesis["sources"]], flush=True)
        print(*report["notices"], sep="\n")
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm-url", required=True)
    parser.add_argument("--llm-model", default="default")
    parser.add_argument("--ask", type=Path)
    parser.add_argument("--infer", type=Path)
    parser.add_argument("--consolidate", type=Path)
    parser.add_argument("--stores", type=int)
    options = parser.parse_args()
    model = {"llm_url": options.llm_url, "llm_model": options.llm_model}

    def stores_in(file):
        return json.loads(file.read_text("utf-8"))["stores"][: options.stores]

    with (
        throwaway_neo4j() as (home, _),
        Substrate.open(home=home, timezone="UTC", read_timeout=MODEL_TIMEOUT_S, **model) as store,
    ):
        counts = dict(ask(store, options.ask, home)) if options.ask else {}
        if options.infer:
            counts.update(infer(store, stores_in(options.infer)))
        if options.consolidate:
            counts.update(consolidate(store, stores_in(options.consolidate), home))
    print(table(["", "Count"], list(counts.items())))


if __name__ == "__main__":
    main()
