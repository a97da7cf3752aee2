// Builds elements. Strings only ever become text nodes, so users' text cannot become markup.

const ICONS = {
  back: "M10 3 5 8l5 5",
  close: "M4 4l8 8M12 4l-8 8",
  expand: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5 9 7M2.5 13.5 7 9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  minus: "M3 8h10",
  next: "M6 3l5 5-5 5",
  pause: "M5.5 3v10M10.5 3v10",
  play: "M4.5 3v10l8-5z",
  plus: "M3 8h10M8 3v10",
  reload: "M13.3 9.5a5.5 5.5 0 1 1-.7-4.5M13 1.8v3.5H9.5",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9zM10.5 10.5 14 14",
  theme: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12zM8 2v12M8 5h5M8 8h6M8 11h5",
};

export const byId = (id) => document.getElementById(id);

/** `el("p.note", { title: "…", onclick }, "text")`. Children that are false or null are skipped. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true && !name.startsWith("aria-")) element.setAttribute(name, "");
    else if (value != null && (value !== false || name.startsWith("aria-"))) {
      element.setAttribute(name, value);
    }
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Like `fill`, but the keyboard's focus stays on the control with the same `data-key`. */
export function refill(element, ...children) {
  const hadFocus = element.contains(document.activeElement);
  const key = document.activeElement?.dataset.key;
  fill(element, ...children);
  if (!hadFocus) return;
  const same = [...element.querySelectorAll("[data-key]")].find((c) => c.dataset.key === key);
  (same ?? element).focus({ preventScroll: true });
}

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function iconButton(name, label, onclick) {
  const attributes = { "aria-label": label, title: label, "data-key": label, onclick };
  return el("button.tool", attributes, icon(name));
}

export const dot = (type) => el("span.dot", { "data-type": type, title: type });

export const note = (...text) => el("p.note", ...text);

export const section = (title, ...content) => el("section", el("h3", title), ...content);

export function count(n, one, many = `${one}s`) {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

/** Joins the parts that are there with a middle dot. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** How a connection reads: its own words, else its type. */
export const wording = ({ label, type }) => label ?? type.toLowerCase().replaceAll("_", " ");

/** A list that shows a few items, and more on request. */
export function growing(selector, items, render, step = 40) {
  const list = el(selector);
  const more = el("button.link.more", { onclick: grow });
  function grow() {
    list.append(...items.slice(list.children.length, list.children.length + step).map(render));
    more.textContent = `Show more (${(items.length - list.children.length).toLocaleString("en")})`;
    more.hidden = list.children.length === items.length;
  }
  grow();
  return [list, more];
}
