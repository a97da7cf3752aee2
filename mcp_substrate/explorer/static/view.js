// The view: all that the user has chosen. The page is drawn from it alone, and it fits in a URL.

const LISTS = ["around", "pair", "pair_domains"];
const NUMBERS = ["hops", "limit", "route", "hop"];
const TEXTS = [
  ...["domain", "valid_at", "known_at", "tab", "entity", "entity_domain"],
  ...["session", "finding", "from", "to", "best"],
];

const listeners = [];
let current = {};

export const view = () => current;

/** The listener gets whether the change is a step that the Back button should undo. */
export const onChange = (listener) => listeners.push(listener);

export function show(whole, isStep = false) {
  current = Object.fromEntries(Object.entries(whole).filter(([, value]) => value != null));
  for (const listener of listeners) listener(isStep);
}

export const go = (changes) => show({ ...current, ...changes }, true);

/** A change too small for the browser's history, such as a slider's. */
export const adjust = (changes) => show({ ...current, ...changes });

export const NOTHING = { entity: null, entity_domain: null, pair: null, pair_domains: null };

const foreign = (domain) => (domain === current.domain ? null : domain);

export function select({ name, domain }, changes) {
  go({ ...NOTHING, tab: null, entity: name, entity_domain: foreign(domain), ...changes });
}

export function selectPair(one, other) {
  const domains = [one, other].map((end) => end.domain ?? current.domain);
  const pair_domains = domains.some(foreign) ? domains : null;
  go({ ...NOTHING, tab: null, pair: [one.name, other.name], pair_domains });
}

/** Draw the entity's neighbourhood, in its own domain. */
export function centreOn({ name, domain = current.domain }) {
  const { valid_at, known_at, hops } = current;
  show({ domain, valid_at, known_at, hops, around: [name], entity: name }, true);
}

export function toQuery() {
  const pairs = Object.entries(current).flatMap(([key, value]) =>
    [value].flat().map((item) => [key, item]),
  );
  return new URLSearchParams(pairs).toString();
}

export function fromQuery(query) {
  const given = new URLSearchParams(query);
  const read = (keys, value) => keys.filter((key) => given.get(key)).map((k) => [k, value(k)]);
  return Object.fromEntries([
    ...read(TEXTS, (key) => given.get(key)),
    ...read(LISTS, (key) => given.getAll(key)),
    ...read(NUMBERS, (key) => (/^\d+$/.test(given.get(key)) ? Number(given.get(key)) : null)),
  ]);
}
