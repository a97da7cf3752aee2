// The reads behind the drawing.

import { byId } from "./dom.js";
import { ask, askAll, clocks, latest } from "./tools.js";

export const MOST_ENTITIES = 500;
const SERIOUS = ["undermined", "contradicted", "expired"];
const PIXELS_PER_ENTITY = 10_000;

/** The view's own limit, else as many entities as there is room to name. */
export function limitOf(view) {
  const { clientWidth, clientHeight } = byId("canvas");
  const fitting = 5 * Math.round((clientWidth * clientHeight) / PIXELS_PER_ENTITY / 5);
  return view.limit ?? Math.min(Math.max(fitting, 15), 100);
}

export function picture(view) {
  const { domain, around, hops } = view;
  return askAll("show_graph", { domain, around, hops, limit: limitOf(view), ...clocks(view) });
}

/** The times at which the view's graph changes, and its size today. */
export function timeline({ domain, around }) {
  return askAll("show_graph", { domain, around, limit: 1, timeline: true, ...latest() });
}

/** The view's picture if that is the whole domain, else one around the names in a spotlight. */
export async function pictureFor(view, spotlight) {
  if (!spotlight?.names.length) return picture(view);
  const isWhole = !view.around && (await timeline(view)).left_out.entities < limitOf(view);
  if (isWhole) return picture(view);
  const names = spotlight.names.slice(0, MOST_ENTITIES);
  const near = (around) => picture({ ...view, around, hops: 1, limit: names.length + 12 });
  // A name on a trail may be of another domain. The first never is.
  return near(names).catch(() => near(names.slice(0, 1)));
}

/** The findings that put a belief in doubt. The picture does not fail for want of them. */
export function doubts(view) {
  const given = { domain: view.domain, kinds: SERIOUS, ...clocks(view) };
  return ask("review_knowledge", given).catch(() => ({ findings: [], total: 0 }));
}

/** The view's clocks as the store reads them: the user may have typed "May 2025". */
export async function resolved(view) {
  if (!view.valid_at && !view.known_at) return latest();
  const { valid_at, known_at } = await ask("list_domains", clocks(view));
  return { valid_at, known_at };
}
