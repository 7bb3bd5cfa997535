// What both pages share: building elements, the theme, and keys.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A line is a text, or a text and its class. Those that are empty are left out. */
export const paragraphs = (lines, className = "") =>
  lines.filter(Boolean).map((line) => paragraph(...[line, className].flat()));

/** An equation that is too long breaks before one of its later equals signs, if it can. */
function paragraph(text, className) {
  const [left, first, ...later] = text.split(/ (?== )/);
  if (!later.length || className === "reason" || text.includes("\n")) {
    return element("p", { className }, text);
  }
  const sides = later.flatMap((side) => [" ", element("span", { className: "side" }, side)]);
  return element("p", { className }, `${left} ${first}`, ...sides);
}

/** A heading and its lines, unless there are none. */
export const part = (title, children) =>
  children.length ? [element("h3", {}, title), ...children] : [];

/** The number in a field, or null if it is not a finite one of at least `least`. */
export function numberIn(field, least = -Infinity) {
  const text = field.value.normalize("NFKC").replace("−", "-");
  const number = text.trim() ? Number(text) : NaN;
  const isValid = Number.isFinite(number) && number >= least;
  field.ariaInvalid = String(!isValid);
  return isValid ? number : null;
}

/** Follow the system's theme until the button is pressed, and redraw when the looks change. */
export function followTheme(redraw) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const set = (isDark) => {
    document.documentElement.classList.toggle("dark", isDark);
    byId("theme").ariaPressed = String(isDark);
    redraw();
  };
  system.onchange = () => set(system.matches);
  byId("theme").onclick = () => set(byId("theme").ariaPressed === "false");
  window.onresize = redraw;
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
