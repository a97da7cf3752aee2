"""The tables and the chart of temporal.py, from figures by graph, job and system."""

import math

from harness import table

OURS, TGMS, RAPHTORY = "mcp-substrate", "TGMS", "Raphtory"
COLOURS = {OURS: "#0969da", TGMS: "#d4760a", RAPHTORY: "#8c959f"}
JOBS = {
    "reach": "Reachability",
    "wait": "Reachability, waiting limit",
    "motifs": "All 36 motifs",
    "triangles": "Cyclic triangles",
    "difference": "Difference of two snapshots",
    "buckets": "Counts in 100 buckets",
    "sources": "Counts by source",
    "load events": "Import",
    "cold": "First query ever (cold pull)",
    "after write": "First query after one write",
    "new process": "First query in a new process",
}
# The graph, the job, the peer, and how many times as fast as the peer it should be.
SPEED_UPS = [
    ("1M", "reach", TGMS, 30),
    ("CollegeMsg", "reach", TGMS, 3),
    ("1M", "motifs", RAPHTORY, 25),
    ("1M", "triangles", TGMS, 5),
    ("1M", "difference", TGMS, 3),
    ("1M", "buckets", TGMS, 2),
    ("1M", "sources", TGMS, 2),
]


def number(value):
    if value is None or isinstance(value, str):
        return "refuses" if value else ""
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}"


def tables(results):
    return "\n\n".join((_timings(results), _targets(results)))


def _timings(results):
    grows = {"100k", "1M"} <= results.keys()
    rows = []
    for job, label in JOBS.items():
        for system in COLOURS:
            cells = {name: found.get(job, {}).get(system) for name, found in results.items()}
            if any(cells.values()):
                row = [label if system == OURS else "", system, *map(number, cells.values())]
                if grows:
                    small, large = cells["100k"], cells["1M"]
                    are_times = isinstance(small, float) and isinstance(large, float)
                    row.append(f"{large / small:.1f}×" if are_times else "")
                rows.append(row)
    return table(["Job, in ms", "System", *results, *["100k to 1M"] * grows], rows)


def _targets(results):
    rows = []

    def add(label, target, value, unit, met):
        rows.append([label, target, number(value) + unit, "met" if met else "**missed**"])

    for graph, job, system, least in SPEED_UPS:
        if graph in results:
            ratio = results[graph][job][system] / results[graph][job][OURS]
            label = JOBS[job] if graph == "1M" else f"{JOBS[job]} on {graph}"
            add(label, f"{least}× as fast as {system}", ratio, "×", ratio >= least)
    if figures := results.get("1M"):
        ours = {job: found.get(OURS) for job, found in figures.items()}
        costs = [(job, ours["reach"], "a plain, warm one", 10) for job in ("wait", "after write")]
        if ours["load events"]:
            costs.append(("load events", figures["load events"][TGMS], "TGMS's time", 3))
        for job, base, what, most in costs:
            ratio = ours[job] / base
            add(JOBS[job], f"at most {most}× {what}", ratio, "×", ratio <= most)
        ms, size = ours["new process"], ours["memory"]
        add(JOBS["new process"], "at most 1 s beyond start-up", ms, " ms", ms <= 1000)
        add("Peak memory above idle", "under 150 bytes an event", size, " bytes", size < 150)
    return table(["On 1M events", "Target", "Measured", ""], rows)


def chart(graph, figures):
    """A row of dots for each job that a peer also does, on a logarithmic scale of time."""
    timed = {
        label: {system: ms for system, ms in figures[job].items() if isinstance(ms, float)}
        for job, label in JOBS.items()
        if len(figures.get(job, ())) > 1
    }
    left, per_decade, top, per_row = 215, 100, 70, 40
    bottom = top + per_row * len(timed)

    def x(ms):
        return round(left + per_decade * math.log10(max(ms, 1)))

    def text(at_x, at_y, words, anchor="middle", fill="#1f2328", size=13):
        place = f'x="{at_x}" y="{at_y}" text-anchor="{anchor}"'
        return f'<text {place} fill="{fill}" font-size="{size}">{words}</text>'

    def dot(at_x, at_y, system):
        return f'<circle cx="{at_x}" cy="{at_y}" r="6" fill="{COLOURS[system]}"/>'

    parts = [
        text(16, 28, f"Time of one call on the {graph} graph (left is faster)", "start", size=16)
    ]
    for place, system in enumerate(COLOURS):
        at_x = left + 130 * place
        parts += dot(at_x, 50, system), text(at_x + 12, 55, system, "start")
    for power, label in enumerate(["1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s"]):
        parts.append(f'<path d="M{x(10**power)} {top}V{bottom}" stroke="#e4e8ec"/>')
        parts.append(text(x(10**power), bottom + 18, label, fill="#59636e"))
    for row, (label, found) in enumerate(timed.items()):
        y = top + per_row * row + 26
        ends = f"M{x(min(found.values()))} {y}H{x(max(found.values()))}"
        parts += text(left - 15, y + 4, label, "end"), f'<path d="{ends}" stroke="#afb8c1"/>'
        for system, ms in found.items():
            shown = f"{number(ms)} ms" if ms < 1000 else f"{number(ms / 1000)} s"
            parts += (
                dot(x(ms), y, system),
                text(x(ms), y - 10, shown, fill=COLOURS[system], size=11),
            )
    size = f'viewBox="0 0 {left + 5 * per_decade + 45} {bottom + 32}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
