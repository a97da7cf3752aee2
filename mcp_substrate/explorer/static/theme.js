// Light and dark. The colours are in theme.css; a canvas needs them as plain values.

const root = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");
const listeners = [];
const colours = new Map();

export const theme = () => root.style.colorScheme || (system.matches ? "dark" : "light");

export const onTheme = (listener) => listeners.push(listener);

/** "light", "dark", or nothing to follow the system. */
export function setTheme(name) {
  root.style.colorScheme = name ?? "";
  changed();
}

function changed() {
  colours.clear();
  for (const listener of listeners) listener();
}
system.addEventListener("change", changed);

/** The value of a colour variable, or with a `type` that type's colour. */
export function colour(name, type = "") {
  const key = name + type;
  if (!colours.has(key)) {
    const probe = root.appendChild(document.createElement("i"));
    probe.dataset.type = type;
    probe.style.color = `var(--${name})`;
    colours.set(key, getComputedStyle(probe).color);
    probe.remove();
  }
  return colours.get(key);
}
