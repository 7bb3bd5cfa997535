// Python has computed every number. This script only shows them.
"use strict";
const byId = (id) => document.getElementById(id);
const { steps, boxes, words } = JSON.parse(byId("data").textContent);
const svg = document.querySelector("#picture svg");
const PLAY_MILLISECONDS = 1600;
const MARGIN = 6;

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}
const paragraphs = (lines) => lines.map((line) => element("p", line));

// Stepping

let current = 0;
let timer = null;

function show(index) {
  current = Math.max(0, Math.min(index, steps.length - 1));
  const step = steps[current];
  const known = Object.assign({}, ...steps.slice(0, current + 1).map((s) => s.numbers));
  for (const box of Object.keys(boxes)) {
    for (const cell of [`${box}-value`, `${box}-grad`]) {
      const text = svg.querySelector(`#a_${cell} text`);
      if (text) text.textContent = known[cell] ?? "?";
    }
  }
  for (const part of svg.querySelectorAll(".node, .edge")) {
    part.classList.toggle("dimmed", step.focus.length > 0 && !step.focus.includes(part.id));
    part.classList.toggle("current", part.id === step.focus[0]);
  }
  byId("step").replaceChildren(element("h2", step.title), ...paragraphs(step.lines));
  byId("counter").textContent = `${current + 1} / ${steps.length}`;
  byId("first").disabled = byId("previous").disabled = current === 0;
  byId("last").disabled = byId("next").disabled = current === steps.length - 1;
  if (current === steps.length - 1) pause();
  for (const id of [...step.focus].reverse()) bringIntoView(byId(id));
  byId("step").parentElement.scrollTop = 0;
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = words.play;
}

function togglePlay() {
  if (timer) return pause();
  timer = setInterval(() => show(current + 1), PLAY_MILLISECONDS);
  byId("play").textContent = words.pause;
  show((current + 1) % steps.length);
}

const moves = {
  first: () => 0,
  previous: () => current - 1,
  next: () => current + 1,
  last: () => steps.length - 1,
};
const keys = { Home: "first", ArrowLeft: "previous", ArrowRight: "next", End: "last" };

function move(name) {
  pause();
  show(moves[name]());
}

for (const name of Object.keys(moves)) byId(name).onclick = () => move(name);
byId("play").onclick = togglePlay;
document.onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in keys) move(keys[event.key]);
  else if (event.key === " " && event.target.tagName !== "BUTTON") togglePlay();
  else return;
  event.preventDefault();
};

// Inspecting a box

function inspect(node) {
  const box = boxes[node.id];
  const sections = box.sections.flatMap(([title, lines]) => [element("h3", title), ...paragraphs(lines)]);
  byId("details").replaceChildren(element("h2", box.name), ...sections);
  byId("details").scrollIntoView({ block: "nearest" });
  for (const other of svg.querySelectorAll(".node")) other.classList.toggle("selected", other === node);
}

for (const title of svg.querySelectorAll("title")) title.remove();
for (const node of svg.querySelectorAll(".node")) {
  node.setAttribute("tabindex", "0");
  node.setAttribute("role", "button");
  node.setAttribute("aria-label", boxes[node.id].name);
  node.onclick = () => dragged < 5 && inspect(node);
  node.onkeydown = (event) => event.key === "Enter" && inspect(node);
}

// Panning and zooming

const view = svg.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
const pointers = new Map();
let dragged = 0;

const pixelsPerUnit = () => svg.getScreenCTM().a;

function pan(dx, dy) {
  const scale = pixelsPerUnit();
  view.x -= dx / scale;
  view.y -= dy / scale;
}

function zoom(factor, clientX, clientY) {
  const frame = svg.getBoundingClientRect();
  const pixel = new DOMPoint(clientX ?? frame.x + frame.width / 2, clientY ?? frame.y + frame.height / 2);
  const fixed = pixel.matrixTransform(svg.getScreenCTM().inverse());
  factor = Math.max(Math.min(factor, view.width / 60), view.width / whole.width / 3);
  view.x = fixed.x - (fixed.x - view.x) / factor;
  view.y = fixed.y - (fixed.y - view.y) / factor;
  view.width /= factor;
  view.height /= factor;
}

function bringIntoView(node) {
  const box = node.getBoundingClientRect();
  const frame = svg.getBoundingClientRect();
  const overhang = (before, after) => Math.max(before + MARGIN, 0) - Math.max(after + MARGIN, 0);
  pan(
    overhang(frame.left - box.left, box.right - frame.right),
    overhang(frame.top - box.top, box.bottom - frame.bottom),
  );
}

svg.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
};
window.onpointerup = window.onpointercancel = (event) => pointers.delete(event.pointerId);
window.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
  const other = [...pointers.values()].find((pointer) => pointer !== before);
  if (other) zoom(distance(event, other) / distance(before, other), other.clientX, other.clientY);
  else pan(event.clientX - before.clientX, event.clientY - before.clientY);
  dragged += distance(event, before);
  pointers.set(event.pointerId, event);
};
svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), event.clientX, event.clientY);
}, { passive: false });
byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("zoom-fit").onclick = () => Object.assign(view, whole);

// On a small screen the whole picture would be too small to read.
const READABLE = 0.6;
if (pixelsPerUnit() < READABLE) zoom(READABLE / pixelsPerUnit());
show(0);
