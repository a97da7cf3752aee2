// The tabs beside the graph. Each turns the view into `{ content, spotlight }`.

import { byId, el, fill, note, refill } from "./dom.js";
import { entitiesTab } from "./tab-entities.js";
import { pathTab } from "./tab-path.js";
import { reviewTab } from "./tab-review.js";
import { sessionsTab } from "./tab-sessions.js";
import { go } from "./view.js";

const badge = el("span.badge");
// The first tab is the view's default, so it has no name.
const TABS = [
  { title: "Entities", render: entitiesTab },
  { name: "sessions", title: "Sessions", render: sessionsTab },
  { name: "review", title: "Review", render: reviewTab, badge },
  { name: "path", title: "Path", render: pathTab },
];
const panel = byId("panel");
let subject;

const buttons = TABS.map(({ name, title, badge }, place) => {
  function onkeydown({ key }) {
    const move = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[key];
    const next = move && buttons[(place + move) % TABS.length];
    next?.focus();
    next?.click();
  }
  const attributes = {
    role: "tab",
    "aria-controls": "panel",
    onclick: () => go({ tab: name }),
    onkeydown,
  };
  return el("button", attributes, title, badge);
});
fill(byId("tabs"), buttons);

const tabOf = (view) => TABS.find((tab) => tab.name === view.tab) ?? TABS[0];

export function showTabs(view) {
  buttons.forEach((button, place) => {
    button.ariaSelected = TABS[place] === tabOf(view);
    button.tabIndex = TABS[place] === tabOf(view) ? 0 : -1;
  });
  panel.ariaLabel = tabOf(view).title;
}

export function showDoubts(total) {
  fill(badge, total > 0 && total.toLocaleString("en"));
}

/** Gives what the tab wants lit up in the graph, if anything. */
export async function showPanel(view) {
  const about = JSON.stringify([view.domain, view.tab, view.entity, view.pair]);
  panel.classList.toggle("stale", about !== subject);
  const { content, spotlight } = await tabOf(view)
    .render(view)
    .catch((error) => ({ content: note(error.message) }));
  const top = about === subject ? panel.scrollTop : 0;
  refill(panel, content);
  panel.classList.remove("stale");
  panel.scrollTop = top;
  subject = about;
  return spotlight;
}
