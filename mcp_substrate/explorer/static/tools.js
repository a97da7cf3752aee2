// Calls the store's tools. Every read is pinned to a commit, so its reply can be kept.

const MOST_KEPT = 200;

const kept = new Map();
let send;
let head;
let running = 0;

/** `sender(tool, arguments)` gives an MCP tool result. */
export function connect(sender) {
  send = sender;
}

export function replyOf({ isError, structuredContent, content = [] }) {
  if (isError) {
    const message = structuredContent?.message ?? content[0]?.text ?? "The call failed.";
    const error = new Error(message.replace(" Nothing was written.", ""));
    throw Object.assign(error, { code: structuredContent?.code });
  }
  // Some hosts pass on only the text, where a wrapped `result` comes first and bare.
  const [first, beside] = structuredContent ? [] : content.map((block) => JSON.parse(block.text));
  return structuredContent ?? (beside ? { result: first, ...beside } : first);
}

const call = async (tool, given) => replyOf(await send(tool, JSON.parse(JSON.stringify(given))));

/** The first page of a reply. */
export function ask(tool, given) {
  const key = JSON.stringify([tool, given]);
  if (!kept.has(key)) {
    if (kept.size >= MOST_KEPT) kept.delete(kept.keys().next().value);
    kept.set(key, call(tool, given));
    kept.get(key).catch(() => kept.delete(key));
  }
  return kept.get(key);
}

/** A reply with its lists filled from up to `pages` pages. */
export async function askAll(tool, given, { pages = 20, by = ask } = {}) {
  const whole = { ...(await by(tool, given)) };
  while (whole.next_cursor && --pages) {
    const page = await by(tool, { ...given, cursor: whole.next_cursor });
    for (const [key, value] of Object.entries(page)) {
      whole[key] = Array.isArray(value) ? whole[key].concat(value) : value;
    }
  }
  return whole;
}

/** Look for new commits. Gives the domains, and whether anything was written. */
export async function catchUp() {
  const { result, valid_at, known_at } = await askAll("list_domains", {}, { by: call });
  const isNew = known_at !== head?.known_at;
  if (isNew) {
    head = { valid_at, known_at };
    kept.clear();
  }
  return { domains: result, isNew };
}

/** Both clocks at the latest commit that the page has seen. */
export const latest = () => head;

/** Both clocks of a view. Unlike the tools' default, "true at" does not follow "known at". */
export function clocks({ valid_at = head.valid_at, known_at = head.known_at }) {
  return { valid_at, known_at };
}

/** Marks the page as busy until the work is done. */
export async function busy(work) {
  document.body.ariaBusy = ++running > 0;
  try {
    return await work();
  } finally {
    document.body.ariaBusy = --running > 0;
  }
}

/** Runs one at a time, and once more for all requests made meanwhile: a slider makes many. */
export function coalesced(work) {
  let isRunning = false;
  let isDue = false;
  return () =>
    busy(async () => {
      isDue = true;
      if (isRunning) return;
      isRunning = true;
      try {
        while (isDue) {
          isDue = false;
          await work();
        }
      } finally {
        isRunning = false;
      }
    });
}
