// What the pages share: building elements, fields for numbers, the theme, and keys.

import { readNumber, say } from "./text.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A paragraph for each line that is not empty. A line is a text, or [text, CSS class]. */
export const paragraphs = (lines, className = "") =>
  lines.filter(Boolean).map((line) => paragraph(...[line, className].flat()));

/** An equation that is too long breaks before one of its later equals signs, if it can. */
function paragraph(text, className) {
  const [left, first, ...later] = text.split(/ (?== )/);
  if (!later.length || className === "reason" || text.includes("\n")) {
    return element("p", { className }, ...unbroken(text));
  }
  const side = (text) => [" ", element("span", { className: "side" }, ...unbroken(text))];
  return element("p", { className }, ...unbroken(`${left} ${first}`), ...later.flatMap(side));
}

/** Keep the browser from breaking a line at the minus sign of a number such as 1e-08. */
const unbroken = (text) =>
  text.split(/(\de-\d)/).map((x, i) => (i % 2 ? element("span", { className: "whole" }, x) : x));

/** A heading and its lines, unless there are none. */
export const part = (title, children) =>
  children.length ? [element("h3", {}, title), ...children] : [];

/** Set text only if it differs. Otherwise screen readers repeat it, and Firefox loses a click. */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

const KINDS = {
  any: () => true,
  size: (number) => number >= 0,
  count: (number) => Number.isInteger(number) && number > 0,
};
const complaints = new Map();
let finishTyping = null; // Applies the number that is being typed, if there is one.

/** At Enter or on leaving the field, call `apply` with its number, or show what is wrong. */
export function onNumber(field, kind, apply) {
  const finish = () => {
    finishTyping = null;
    const number = readNumber(field.value);
    const isValid = Number.isFinite(number) && KINDS[kind](number);
    complain(field, !isValid && say(`needs_${kind}`, { text: field.value }));
    if (isValid) apply(number);
  };
  field.oninput = () => {
    finishTyping = finish;
  };
  field.onchange = field.onblur = applyTyped;
  field.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) applyTyped();
  };
}

export function applyTyped() {
  finishTyping?.();
}

export function complain(field, sentence) {
  field.ariaInvalid = String(Boolean(sentence));
  if (sentence) complaints.set(field, sentence);
  else complaints.delete(field);
  setText("complaint", [...complaints.values()].join("\n"));
}

/** Apply what is being typed, and say whether all fields are valid. If one is not, focus it. */
export function fieldsAreValid() {
  applyTyped();
  [...complaints.keys()][0]?.focus();
  return complaints.size === 0;
}

/** Follow the system's theme until the button is pressed, and redraw when theme or size changes. */
export function followTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const set = (isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    byId("theme").ariaPressed = String(isDark);
    redraw();
  };
  system.onchange = () => set(system.matches);
  byId("theme").onclick = () => set(byId("theme").ariaPressed === "false");
  // A notebook's frame may get its size only after the page has loaded.
  new ResizeObserver(() => redraw()).observe(document.documentElement);
  window.onresize = () => redraw();
  set(system.matches);
}

/** Run `actions[key]`, unless the key means something to the control that has the focus. */
export function onKeys(actions) {
  // A button that kept the focus after a click would take the next Space for itself.
  document.addEventListener("click", (event) => {
    if (event.detail) event.target.closest("button")?.blur();
  });
  document.onkeydown = (event) => {
    const { key, target } = event;
    const owners = key === " " ? "button, select, [type=text]" : "input, select";
    const isTaken = key !== "Escape" && target.matches(owners);
    if (event.altKey || event.ctrlKey || event.metaKey || isTaken || !actions[key]) return;
    event.preventDefault();
    actions[key]();
  };
}
