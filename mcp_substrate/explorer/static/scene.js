// Turns a reply of show_graph, and what the panel points at, into nodes and edges.
//
// A spotlight is `{ names, steps, tone, isRoute }`. Its steps, `{ source, target, text, isAhead }`,
// are drawn even where the picture has no such connection: a wrong entity's are hidden, and a
// path's may have ended.

import { wording } from "./dom.js";

const MOST_CALM_EDGES = 70;

export function sceneOf(picture, view, spotlight, findings = []) {
  const idOf = (name, domain = picture.domain) => JSON.stringify([domain, name]);
  const nodes = new Map(picture.entities.map((e) => [idOf(e.name, e.domain), { ...e }]));
  const lit = new Set(spotlight?.names.map((name) => idOf(name)));
  const steps = (spotlight?.steps ?? []).map((step) => ({
    source: idOf(step.source),
    target: idOf(step.target),
    text: step.text,
    tone: spotlight.tone,
    classes: step.isAhead ? ["ahead"] : ["lit"],
  }));
  for (const name of (spotlight?.steps ?? []).flatMap((step) => [step.source, step.target])) {
    if (!nodes.has(idOf(name))) nodes.set(idOf(name), { name, status: "absent", degree: 0 });
    lit.add(idOf(name));
  }

  const chosen = new Set(view.tab ? [] : selection(view, idOf));
  const covered = new Set(steps.map(pairOf));
  const edges = picture.connections
    .map((connection) => ({
      source: idOf(connection.source, connection.source_domain),
      target: idOf(connection.target, connection.target_domain),
      text: wording(connection) + (connection.count > 1 ? ` ×${connection.count}` : ""),
      count: connection.count,
      type: connection.type,
    }))
    .filter((edge) => nodes.has(edge.source) && nodes.has(edge.target));
  const isDense = edges.length > MOST_CALM_EDGES;
  for (const edge of edges) {
    const ends = [edge.source, edge.target].filter((id) => chosen.has(id)).length;
    const isChosen = ends > 0 && ends >= chosen.size;
    edge.classes = flags({ dense: isDense, chosen: isChosen, dim: lit.size > 0 });
  }

  const doubted = new Set(findings.map((finding) => idOf(finding.names[0])));
  const most = Math.max(8, ...picture.entities.map((entity) => entity.degree));
  for (const [id, node] of nodes) {
    Object.assign(node, { id, radius: 6 + 9 * Math.sqrt(node.degree / most) });
    node.classes = flags({
      hollow: node.status !== "current",
      doubted: doubted.has(id),
      chosen: chosen.has(id),
      lit: lit.has(id),
      dim: lit.size > 0 && !lit.has(id),
    });
  }
  const route = spotlight?.isRoute ? [...lit] : [];
  return {
    nodes: [...nodes.values()],
    edges: [...edges.filter((edge) => !covered.has(pairOf(edge))), ...steps],
    route,
    subject: JSON.stringify([picture.domain, view.around, view.hops, view.limit, route]),
  };
}

function selection({ entity, entity_domain, pair = [], pair_domains = [] }, idOf) {
  return entity ? [idOf(entity, entity_domain)] : pair.map((n, i) => idOf(n, pair_domains[i]));
}

const pairOf = ({ source, target }) => [source, target].sort().join();

const flags = (named) => Object.keys(named).filter((name) => named[name]);
