// The graph with what stands around it: how much is shown, the legend, and any message.

import { byId, count, dot, el, fill, icon, iconButton, refill } from "./dom.js";
import { draw, erase } from "./graph.js";
import { MOST_ENTITIES } from "./pictures.js";
import { sceneOf } from "./scene.js";
import { go } from "./view.js";

/** A message in place of the graph. Words between backticks are commands. */
export function showMessage(title, ...paragraphs) {
  const marked = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));
  erase();
  fill(byId("legend"));
  fill(
    byId("message"),
    el("h2", title),
    paragraphs.map((text) => el("p", marked(text))),
  );
}

export function showLoading() {
  showMessage("Loading", "The first look at a large domain takes a while. Later ones are quick.");
  fill(byId("scope"));
}

export function showFailure(error, view = {}) {
  const isEarly = error.code === "not_found" && view.known_at;
  showMessage(isEarly ? "Not known at this time" : "This cannot be shown", error.message);
  refill(byId("scope"), view.around && neighbourhood(view));
}

export function showPicture(picture, view, spotlight, findings) {
  const scene = sceneOf(picture, view, spotlight, findings);
  refill(byId("scope"), view.around && !spotlight && neighbourhood(view), size(picture, spotlight));
  if (!scene.nodes.length) {
    return view.valid_at || view.known_at
      ? showMessage("Nothing at this time", "Move a slider to a later time.")
      : showMessage(
          "Nothing is true here now",
          "What an assistant stores in this domain will appear here.",
        );
  }
  fill(byId("message"));
  fill(byId("legend"), legend(scene.nodes));
  draw(scene);
}

function neighbourhood({ around, hops = 1 }) {
  const reach = (n) => {
    const attributes = { "aria-pressed": n === hops, "aria-label": count(n, "hop"), "data-key": n };
    return el("button", { ...attributes, onclick: () => go({ hops: n }) }, `${n}`);
  };
  const leave = () => go({ around: null, hops: null, limit: null });
  return [
    el(
      "span.chip",
      el("span", "Around ", el("b", around.join(", "))),
      iconButton("close", "Show the whole domain", leave),
    ),
    el("span.choice.live", { role: "group", "aria-label": "Hops" }, [1, 2, 3].map(reach), "hops"),
  ];
}

function size({ entities, connections, left_out }, spotlight) {
  const part = (shown, rest, ...noun) =>
    (rest ? `${shown.toLocaleString("en")} of ` : "") + count(shown + rest, ...noun);
  const drawn = connections.reduce((sum, connection) => sum + connection.count, 0);
  const hasMore = left_out.entities > 0 && entities.length < MOST_ENTITIES && !spotlight;
  const more = () => go({ limit: Math.min(2 * entities.length, MOST_ENTITIES) });
  return el(
    "span.size",
    el("span", part(entities.length, left_out.entities, "entity", "entities"), " · "),
    el("span", part(drawn, left_out.connections, "connection")),
    hasMore && el("button.link.live", { "data-key": "more", onclick: more }, icon("plus"), "More"),
  );
}

function legend(nodes) {
  const types = [...new Set(nodes.map((node) => node.type).filter(Boolean))].sort();
  const has = (name) => nodes.some((node) => node.classes.includes(name));
  return [
    types.map((type) => el("li", dot(type), type)),
    has("hollow") && el("li", el("span.dot.hollow"), "Not in force"),
    has("doubted") && el("li", el("span.dot.doubted"), "In doubt"),
  ];
}
