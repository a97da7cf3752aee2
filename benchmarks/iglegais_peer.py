"""iglegais's side of the memory benchmarks. `ask` runs this file in iglegais's own environment."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def ask(job: str, **arguments: object):
    from harness import peer

    python = peer("iglegais", "iglegais[scale]==0.9.0") / "python"
    with tempfile.TemporaryDirectory() as folder:
        request = json.dumps(arguments)
        subprocess.run([python, __file__, job, folder], input=request, text=True, check=True)
        return json.loads(Path(folder, "answer.json").read_text())


def rank(folder, collections):
    """For each collection and question, the places of the first ten texts, and `confident`."""
    from iglegais import MemoryGraph

    answers = []
    for i, (texts, questions) in enumerate(collections):
        graph = MemoryGraph(f"{folder}/{i}.db")
        places = {graph.add(text): place for place, text in enumerate(texts)}
        answers.append(
            [
                (
                    [places[found] for _, found, _ in graph.search_hybrid(question, k=10)],
                    graph.recall(question)["confident"],
                )
                for question in questions
            ]
        )
    return answers


def speed(folder, texts, vectors, questions):
    """Median milliseconds of `recall`, as installed by default and with its `scale` extra."""
    import numpy as np
    from iglegais import MemoryGraph

    os.environ["IGLEGAIS_NO_VEC"] = "1"
    graph = MemoryGraph(f"{folder}/memory.db")
    rows = zip(texts, np.load(vectors).astype(np.float32), strict=True)
    with graph.conn:
        graph.conn.executemany(
            "INSERT INTO memories(content, embedding, ts, namespace) VALUES(?, ?, 0, 'default')",
            ((text, vector.tobytes()) for text, vector in rows),
        )
    found = {"default": _median_ms(graph, questions)}
    del os.environ["IGLEGAIS_NO_VEC"]
    graph = MemoryGraph(f"{folder}/memory.db")
    if graph._vec and graph.conn.execute("SELECT count(*) FROM vec_memories").fetchone()[0]:
        found["scale"] = _median_ms(graph, questions)
    return found


def _median_ms(graph, questions):
    timings = []
    for question in questions:
        began = time.perf_counter()
        graph.recall(question)
        timings.append((time.perf_counter() - began) * 1000)
    return statistics.median(timings[2:])


if __name__ == "__main__":
    job, folder = sys.argv[1:]
    answer = {"rank": rank, "speed": speed}[job](folder, **json.load(sys.stdin))
    Path(folder, "answer.json").write_text(json.dumps(answer))
