// The difference between two texts, word by word.

import { el } from "./dom.js";

const MOST_CELLS = 4_000_000;
// Texts with less than this in common are easier to read whole, one after the other.
const LEAST_SHARED = 0.4;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const wordsOf = (text) => Array.from(segmenter.segment(text), (part) => part.segment);

/** Runs of `{ kept, removed, added }` text, by the longest common subsequence. */
function runs(before, after) {
  const longest = Array.from(
    { length: before.length + 1 },
    () => new Uint32Array(after.length + 1),
  );
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--) {
      const skipping = Math.max(longest[i + 1][j], longest[i][j + 1]);
      longest[i][j] = before[i] === after[j] ? longest[i + 1][j + 1] + 1 : skipping;
    }
  }
  const found = [{ kept: "", removed: "", added: "" }];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    const run = found.at(-1);
    if (before[i] === after[j]) {
      const word = after[j];
      [i, j] = [i + 1, j + 1];
      const isInsideChange = word === " " && before[i] !== after[j] && run.removed && run.added;
      if (isInsideChange) [run.removed, run.added] = [run.removed + word, run.added + word];
      else if (run.removed || run.added) found.push({ kept: word, removed: "", added: "" });
      else run.kept += word;
    } else if (
      j === after.length ||
      (i < before.length && longest[i + 1][j] >= longest[i][j + 1])
    ) {
      run.removed += before[i++];
    } else run.added += after[j++];
  }
  return found;
}

/** `after`, with what it lost struck out and what it gained marked. */
export function difference(before, after) {
  if (before === after) return [after];
  const [old, fresh] = [wordsOf(before), wordsOf(after)];
  let found = old.length * fresh.length <= MOST_CELLS ? runs(old, fresh) : [];
  const shared = found.reduce((sum, run) => sum + run.kept.length, 0);
  if (!shared || shared < LEAST_SHARED * Math.min(before.length, after.length)) {
    found = [{ removed: before, added: after }];
  }
  return found.map(({ kept, removed, added }) => [
    kept,
    removed && el("del", removed),
    added && el("ins", added),
  ]);
}
