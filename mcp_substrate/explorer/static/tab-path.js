// A path whose hops happen in time order, played hop by hop. "True at" follows the hops.

import { count, el, icon, iconButton, note, section, wording } from "./dom.js";
import { moment } from "./time.js";
import { ask, clocks } from "./tools.js";
import { adjust, go, onChange, view } from "./view.js";

const HOP_MS = 1100;
const MOST_HOPS = 12;
const BEST = {
  earliest: "Earliest arrival",
  shortest: "Fewest hops",
  fastest: "Least time",
  latest: "Latest departure",
};
const HINT =
  "Could one thing have reached another? A path counts only if each hop comes no earlier than the one before.";

// Made once, so that what is being typed outlasts the panel's redrawing.
const field = (key) =>
  el("input", {
    "data-key": key,
    spellcheck: "false",
    onkeydown: (e) => e.key === "Enter" && find(),
  });
const fields = {
  from: field("from"),
  to: field("to"),
  best: el(
    "select",
    { "data-key": "best" },
    Object.entries(BEST).map(([value, text]) => el("option", { value }, text)),
  ),
};
// Not a <form>, which a sandboxed frame may not submit.
const form = el(
  "div.form",
  el("label", el("small", "From"), fields.from),
  el("label", el("small", "To"), fields.to),
  el("label", el("small", "Best by"), fields.best),
  el("button.primary", { "data-key": "find", onclick: find }, "Find"),
);

let asked = {};
let player = null;

function find() {
  const values = Object.entries(fields).map(([key, input]) => [key, input.value.trim() || null]);
  stop();
  go({ ...Object.fromEntries(values), route: null, hop: null });
}

function stop() {
  clearInterval(player);
  player = null;
}

onChange(() => view().tab !== "path" && stop());

export async function pathTab(chosen) {
  for (const [key, input] of Object.entries(fields)) {
    if (chosen[key] !== asked[key]) input.value = chosen[key] ?? (key === "best" ? "earliest" : "");
  }
  asked = chosen;
  if (!chosen.from || !chosen.to) return { content: [form, note(HINT)] };
  const { paths: found, notice } = await ask("temporal_paths", {
    domain: chosen.domain,
    source: chosen.from,
    target: chosen.to,
    optimize: chosen.best,
    k: 10,
    max_hops: MOST_HOPS,
    known_at: clocks(chosen).known_at,
  }).catch((error) => ({ paths: [], notice: error.message }));
  // Repeated connections give paths that differ only in their times.
  const byNames = Map.groupBy(found, (path) => JSON.stringify(path.names));
  const paths = [...byNames.values()].map(([best]) => best);
  const path = paths[chosen.route ?? 0] ?? paths[0];
  if (!path) return { content: [form, note(notice ?? "No path respects time.")] };

  const hop = Math.min(chosen.hop ?? path.hops, path.hops);
  const steps = path.edges.map((edge, place) => {
    return { ...edge, text: `${place + 1}. ${wording(edge)}`, isAhead: place >= hop };
  });
  return {
    content: [
      form,
      section(count(path.hops, "hop"), controls(path, hop), hops(path, hop)),
      others(paths, path),
    ],
    spotlight: { names: path.names, steps, tone: "valid", isRoute: true },
  };
}

function reach(path, hop) {
  const { time } = path.edges[Math.max(hop - 1, 0)];
  adjust({ hop, valid_at: time });
}

function controls(path, hop) {
  const step = (to) => () => {
    stop();
    reach(path, Math.max(0, Math.min(to, path.hops)));
  };
  function play() {
    let at = hop < path.hops ? hop : 0;
    player = setInterval(() => {
      if (++at === path.hops) stop();
      reach(path, at);
    }, HOP_MS);
    reach(path, at);
  }
  const toggle = { "data-key": "play", onclick: player ? step(hop) : play };
  return el(
    "div.buttons",
    el("button", toggle, icon(player ? "pause" : "play"), player ? "Pause" : "Play"),
    iconButton("back", "Previous hop", step(hop - 1)),
    iconButton("next", "Next hop", step(hop + 1)),
  );
}

function hops(path, hop) {
  const item = (edge, place) =>
    el(
      place < hop ? "li" : "li.later",
      { "aria-current": place === hop - 1 && "step" },
      el("p", el("b", edge.source), ` ${wording(edge)} `, el("b", edge.target)),
      el("small", edge.time ? moment(edge.time) : "At any time"),
    );
  return el("ol.timeline.hops", path.edges.map(item));
}

function others(paths, shown) {
  const item = (path, route) => {
    const open = () => {
      stop();
      go({ route, hop: null });
    };
    const arrival = path.arrival && el("small", `Arrives ${moment(path.arrival)}`);
    return (
      path !== shown &&
      el("li", el("button.card", { onclick: open }, path.names.join(" → "), arrival))
    );
  };
  return paths.length > 1 && section("Other paths", el("ul.findings", paths.map(item)));
}
