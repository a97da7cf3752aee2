// What needs another look. Opening a finding lights up its entities, and how they rest on a mistake.

import { count, el, growing, note } from "./dom.js";
import { askAll, clocks } from "./tools.js";
import { go, select } from "./view.js";

const GAP = "…";

const keyOf = ({ kind, names }) => `${kind}:${names.slice(0, 2).join(",")}`;

export async function reviewTab(view) {
  const given = { domain: view.domain, ...clocks(view) };
  const { findings, counts, total } = await askAll("review_knowledge", given, { pages: 2 });
  if (!total) return { content: note("Nothing needs another look.") };
  const open = findings.find((finding) => keyOf(finding) === view.finding);
  const item = (finding) => el("li", card(finding, finding === open));
  const tally = ([kind, n]) => el(`span.tag.${kind}`, `${n.toLocaleString("en")} ${kind}`);
  const undermined = findings.filter((finding) => finding.kind === "undermined");
  return {
    content: [
      el("p.tally", Object.entries(counts).map(tally)),
      growing("ul.findings", findings, item, Math.max(40, findings.indexOf(open) + 1)),
      findings.length < total &&
        note(`${count(total - findings.length, "more is", "more are")} not listed.`),
    ],
    spotlight: spotlightOn(open ? [open] : undermined.slice(0, 10)),
  };
}

function card(finding, isOpen) {
  const { kind, names, why, advice, call } = finding;
  const toggle = () => go({ finding: isOpen ? null : keyOf(finding) });
  const link = (name) => el("button", { onclick: () => select({ name }) }, name);
  return [
    el(
      "button.card",
      { "aria-expanded": isOpen, "data-key": keyOf(finding), onclick: toggle },
      el("b", names[0], el(`span.tag.${kind}`, kind)),
      el("span", why),
    ),
    isOpen && [
      el("div.buttons", names.slice(0, 12).map(link)),
      note(advice),
      el("pre", el("b", call.tool), ` ${JSON.stringify(call.arguments, null, 1)}`),
    ],
  ];
}

/** From the mistake to what rests on it. A long trail comes with a gap in its middle. */
function trail({ path, via }) {
  const steps = via.map((_, place) => {
    return { source: path[place + 1], target: path[place], text: "undermines" };
  });
  return steps.filter(({ source, target }) => source !== GAP && target !== GAP);
}

function stepsOf({ names, evidence }) {
  const against = (source) => ({ source: source.name, target: names[0], text: "contradicts" });
  return [...(evidence.causes ?? []).flatMap(trail), ...(evidence.against ?? []).map(against)];
}

function spotlightOn(findings) {
  if (!findings.length) return null;
  const all = findings.flatMap(stepsOf);
  const steps = [...new Map(all.map((s) => [JSON.stringify([s.source, s.target]), s])).values()];
  const names = [
    ...findings.flatMap((f) => f.names),
    ...steps.flatMap((s) => [s.source, s.target]),
  ];
  return { names: [...new Set(names)], steps, tone: "doubt" };
}
