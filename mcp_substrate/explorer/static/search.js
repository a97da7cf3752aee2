// The search box: by name as far as it is typed, and by the words of descriptions.

import { byId, dot, el, fill, icon } from "./dom.js";
import { isDrawn } from "./graph.js";
import { ask, clocks, coalesced } from "./tools.js";
import { centreOn, select, view } from "./view.js";

const MOST_HITS = 8;

let hits = [];
let active = 0;
let isEntered = false;

const list = el("ul", { id: "hits", role: "listbox", "aria-label": "Matches", hidden: true });
const input = el("input", {
  type: "search",
  role: "combobox",
  placeholder: "Search",
  autocomplete: "off",
  spellcheck: "false",
  "aria-label": "Search",
  "aria-controls": "hits",
  "aria-expanded": false,
  "aria-keyshortcuts": "/",
  oninput: () => look(),
  onblur: () => open(false),
  onkeydown: press,
});

function open(isOpen) {
  list.hidden = !isOpen;
  input.ariaExpanded = isOpen;
}

async function find(query) {
  const given = { domain: view().domain, limit: MOST_HITS, include_ended: true, ...clocks(view()) };
  const replies = await Promise.all(
    ["name", "keyword"].map((mode) => ask("search_knowledge", { query, mode, ...given })),
  );
  const byName = new Map(replies.flatMap((r) => r.entities).map((hit) => [hit.name, hit]));
  return [...byName.values()].slice(0, MOST_HITS);
}

const look = coalesced(async () => {
  const query = input.value.trim();
  let remark = "Nothing matches.";
  hits = query ? await find(query).catch(({ message }) => ((remark = message), [])) : [];
  if (query !== input.value.trim()) return;
  fill(list, hits.length ? hits.map(option) : el("li.note", remark));
  activate(0);
  open(Boolean(query) && document.activeElement === input);
  if (isEntered && hits.length) pick(hits[0]);
  isEntered = false;
});

function option(hit, place) {
  // Not on click, which would come after the field's blur has closed the list.
  const attributes = { id: `hit-${place}`, role: "option", onmousedown: () => pick(hit) };
  return el("li", attributes, dot(hit.type), el("b", hit.name), el("span", hit.description));
}

function activate(place) {
  active = (place + hits.length) % hits.length;
  hits.forEach((_, other) => (list.children[other].ariaSelected = other === active));
  input.setAttribute("aria-activedescendant", hits.length ? `hit-${active}` : "");
}

function pick(hit) {
  input.value = "";
  open(false);
  (isDrawn(hit.name) && !view().tab ? select : centreOn)(hit);
}

function press(event) {
  if (event.key === "ArrowDown") activate(active + 1);
  else if (event.key === "ArrowUp") activate(active - 1);
  else if (event.key === "Escape") open(false);
  else if (event.key !== "Enter" || event.isComposing) return;
  else if (!list.hidden && active > 0) pick(hits[active]);
  else {
    // The list may still be of an earlier text.
    isEntered = true;
    look();
  }
  event.preventDefault();
}

export function mountSearch() {
  fill(byId("search"), icon("search"), input, el("kbd", "/"), list);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input:not([type=range])")) return;
    event.preventDefault();
    input.focus();
  });
}
