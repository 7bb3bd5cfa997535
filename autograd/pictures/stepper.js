// The step-through page: its state, its controls, and the numbers in the picture.

import {
  applyTyped,
  byId,
  complain,
  element,
  fieldsAreValid,
  followTheme,
  onKeys,
  onNumber,
  paragraphs,
} from "../pages/controls.js";
import { TextbookGraph } from "../pages/graph.js";
import { digits, say } from "../pages/text.js";
import { descend, descendAgain, drawSlice, slice } from "./descent.js";
import { buttons, details, neighbours } from "./details.js";
import { boxes, Story } from "./story.js";
import { Viewport } from "./viewport.js";

const PLAY_MILLISECONDS = 1600;
const PIXELS_PER_UNIT = 100;
const svg = document.querySelector("#picture svg");
const graph = new TextbookGraph();
const nodeOf = new Map(data.boxes.map(([node, id]) => [byId(id), node]));
const isEditable = !data.needsPython.length;
const canDescend = isEditable && data.show === "all" && graph.weights.length > 0;
const canEdit = (node) => isEditable && graph.rows[node] === null;
const isEdited = (node) => canEdit(node) && !Object.is(original[node], graph.values[node]);
window.graph = graph; // Lets a reader explore the graph in the browser's console.

graph.run();
const original = graph.values.slice();
let story = new Story(graph);
let current = 0;
let selected = null;
let chosen = canEdit(data.asked) ? data.asked : graph.weights[0]; // The leaf on the curve's x axis
let lastDescent = null;
let rate = Number(byId("rate").value);
let timer = null;

// ---- Showing the state

function render() {
  const known = story.after(current);
  const isLast = current === story.steps.length - 1;
  const { title, lines, reasons = [] } = story.text(current);
  const nanNote = known.hasValue(graph.output) && story.working.nanNote();
  byId("step").replaceChildren(
    element("h2", {}, title),
    ...paragraphs([nanNote, ...reasons], "reason"),
    ...paragraphs(lines),
  );
  byId("counter").textContent = `${current + 1} / ${story.steps.length}`;
  byId("first").disabled = byId("previous").disabled = current === 0;
  byId("last").disabled = byId("next").disabled = isLast;
  byId("goal").textContent = `${data.goal} = ${answer(known)}`;
  const hasEdits = original.some((_, node) => isEdited(node));
  byId("reset").disabled = byId("same-graph").hidden = !hasEdits;
  byId("folding").replaceChildren(
    ...paragraphs(hasEdits ? data.foldingAfterEdit : data.folding, "hint"),
  );
  byId("details").hidden = selected === null;
  if (selected !== null) byId("working").replaceChildren(...details(story, known, selected));
  renderPicture(known);
  renderDescent(isLast);
}

function answer(known) {
  if (data.asked === null)
    return known.hasValue(graph.output) ? digits(graph.values[graph.output]) : "?";
  if (!known.isComplete(data.asked)) return "?";
  return digits(data.asked < 0 ? 0 : graph.gradients[data.asked]);
}

function renderPicture(known) {
  const write = (selector, text) => {
    const cell = svg.querySelector(`${selector} text`);
    if (cell) cell.textContent = text;
  };
  const origin = Number.isNaN(graph.values[graph.output]) && graph.nanOrigin(graph.output);
  for (const [node, id] of boxes) {
    const gradient = known.gradient(node);
    const folded = known.shares(node).find((share) => !share.arrows);
    const isOrigin = node === origin && known.hasValue(node);
    write(`#a_${id}-value`, known.hasValue(node) ? digits(graph.values[node]) : "?");
    write(`#a_${id}-grad`, gradient === undefined ? "?" : digits(gradient));
    write(`#a_${id}-folded`, folded ? say("of_it_folded", { share: digits(folded.share) }) : "");
    write(`#a_${id}-nan`, isOrigin ? say("nan_here") : "");
    byId(id).classList.toggle("nan", isOrigin);
    byId(id).classList.toggle("selected", node === selected);
    byId(id).classList.toggle("edited", isEdited(node));
  }
  for (const { target, arrows } of data.show === "all" ? story.links : []) {
    for (const { id, factor } of arrows) {
      write(`#${id}`, `\xa0${known.isPassed(target) ? digits(factor) : "?"}\xa0`);
    }
  }
  fitPills();
  const focus = inFocus();
  for (const part of viewport.parts) {
    part.classList.toggle("dimmed", focus.length > 0 && !focus.includes(part));
    part.classList.toggle("current", part === focus[0]);
  }
}

/** An edit may make an arrow's number longer than the pill that Graphviz drew around it. */
function fitPills() {
  const measured = [...svg.querySelectorAll(".edge:has(text)")].map((edge) => {
    const [[, ...pill], text] = [edge.querySelectorAll("path"), edge.querySelector("text")];
    return [pill, text, pill[0].getBBox(), text.getComputedTextLength()];
  });
  for (const [pill, text, { x, width }, length] of measured) {
    text.setAttribute("text-anchor", "middle");
    text.setAttribute("x", x + width / 2);
    for (const path of pill) path.style.scale = `${Math.max((length + 2) / width, 1)} 1`;
  }
}

/** The box of this step, and what leads into it. */
function inFocus() {
  const { box } = story.steps[current];
  const idsOf = (link) => [boxes.get(link.source), ...link.arrows.map((arrow) => arrow.id)];
  return box === undefined
    ? []
    : [boxes.get(box), ...story.linksInto(box).flatMap(idsOf)].map(byId);
}

function renderDescent(isLast) {
  byId("descent").hidden = !(canDescend && isLast);
  if (byId("descent").hidden) return;
  const { lines = [], effect, trouble, curve = slice(graph, chosen) } = lastDescent ?? {};
  const names = { y: data.names.at(-1), x: data.names[curve.leaf], slope: digits(curve.slope) };
  byId("effect").replaceChildren(...paragraphs([effect]), ...paragraphs([trouble], "reason"));
  byId("updates").replaceChildren(...paragraphs(lines));
  const hasTangent = Number.isFinite(curve.slope + curve.here[1]);
  const caption = [
    effect ? "curve_before" : "curve",
    hasTangent && "tangent",
    curve.hasRing && "ring",
  ];
  byId("caption").textContent = caption
    .filter(Boolean)
    .map((key) => say(key, names))
    .join(" ");
  drawSlice(byId("curve"), curve);
}

// ---- Changing the state

function show(index) {
  current = Math.max(0, Math.min(index, story.steps.length - 1));
  if (current === story.steps.length - 1) pause();
  render();
  viewport.follow(inFocus());
  byId("panel").scrollTop = 0;
}

/** Update after leaves have changed. Steps may come and go, so find the current one again. */
function recompute(descent = null) {
  const { kind, box } = story.steps[current];
  lastDescent = descent;
  graph.run();
  story = new Story(graph);
  const same = story.steps.findIndex((step) => step.kind === kind && step.box === box);
  current = same < 0 ? Math.min(current, story.steps.length - 1) : same;
  render();
}

function edit(number, source) {
  graph.set(selected, number);
  recompute();
  showLeaf(source);
}

/** Put the selected leaf's number into the controls. A slider that is in use keeps its range. */
function showLeaf(source) {
  if (!canEdit(selected)) return;
  const number = graph.values[selected];
  byId("number").value = digits(number, 12);
  complain(byId("number"), null);
  if (source === byId("slider")) return;
  const unit = unitOf(number);
  const middle = Number.isFinite(number) ? Math.round(number / unit) * unit : 0;
  Object.assign(byId("slider"), {
    min: middle - 5 * unit,
    max: middle + 5 * unit,
    step: unit / 100,
    value: number,
  });
}

/** The scale for a slider or a drag: 1 for small numbers, and a power of ten for large ones. */
const unitOf = (number) =>
  Math.abs(number) < Infinity ? 10 ** Math.max(Math.floor(Math.log10(Math.abs(number) / 2)), 0) : 1;

function select(node) {
  applyTyped(); // A number that is being typed belongs to the node selected until now.
  selected = node;
  complain(byId("number"), null);
  if (canEdit(node) && node !== chosen) {
    chosen = node;
    lastDescent &&= descendAgain(graph, lastDescent, chosen);
  }
  byId("found").replaceChildren();
  render();
  if (node === null) return;
  byId("name").textContent = data.names[node];
  byId("edit").hidden = !canEdit(node);
  byId("fixed").textContent = canEdit(node) || graph.rows[node] ? "" : story.working.equation(node);
  byId("neighbours").replaceChildren(...neighbours(graph, node, goTo));
  showLeaf();
  byId("details").scrollIntoView({ block: "nearest" });
}

/** Select a node from the panel, and keep the focus in the panel. */
function goTo(node) {
  select(node);
  if (boxes.has(node)) viewport.reveal(byId(boxes.get(node)));
  byId("name").focus();
}

/** Close the panel. The focus goes back to the box, or it would be lost with the panel. */
function close() {
  const box = byId(boxes.get(selected));
  const hadFocus = byId("details").contains(document.activeElement);
  showLeaf(); // What is half typed is dropped.
  if (hadFocus) (box ?? byId("find")).focus();
  select(null);
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = say("play");
}

function togglePlay() {
  if (timer) return pause();
  timer = setInterval(() => show(current + 1), PLAY_MILLISECONDS);
  byId("play").textContent = say("pause");
  show((current + 1) % story.steps.length);
}

function move(index) {
  pause();
  show(index);
}

// ---- Controls

const moves = {
  first: () => move(0),
  previous: () => move(current - 1),
  next: () => move(current + 1),
  last: () => move(Infinity),
};
for (const [id, action] of Object.entries(moves)) byId(id).onclick = action;
byId("play").onclick = togglePlay;
onKeys({
  Home: moves.first,
  ArrowLeft: moves.previous,
  ArrowRight: moves.next,
  End: moves.last,
  " ": togglePlay,
  Escape: close,
});

onNumber(byId("number"), "any", edit);
byId("slider").oninput = ({ target }) => edit(target.valueAsNumber, target);
byId("close").onclick = close;
onNumber(byId("rate"), "size", (number) => {
  rate = number;
});
byId("descend").onclick = () => {
  if (!fieldsAreValid()) return;
  recompute(descend(graph, rate, chosen));
  showLeaf();
  move(Infinity);
};
byId("reset").onclick = () => {
  for (const [node, number] of original.entries()) if (canEdit(node)) graph.set(node, number);
  recompute();
  showLeaf();
};
byId("learning").hidden = !canDescend;
byId("reset").hidden = !isEditable;

/** The nodes whose names hold the text that was typed, an exact match first. */
function matches() {
  const text = byId("find").value.trim().toLowerCase();
  const named = (test) => [...data.names.keys()].filter((x) => test(data.names[x].toLowerCase()));
  const exact = data.names.indexOf(byId("find").value.trim());
  const found = [exact, ...named((name) => name === text), ...named((name) => name.includes(text))];
  return text ? [...new Set(found)].filter((node) => node >= 0) : [];
}
byId("find").oninput = () => {
  const found = buttons(matches(), goTo);
  const none = paragraphs([byId("find").value.trim() && say("no_such_node")]);
  byId("found").replaceChildren(...(found.length ? found : none));
};
byId("find").onkeydown = (event) => {
  if (event.key === "Enter" && matches().length) goTo(matches()[0]);
};

// ---- The picture

function typeOver(node) {
  select(node);
  if (!canEdit(node)) return;
  byId("number").focus();
  byId("number").select();
}

/** A tap selects a box. A second tap on the same box starts typing over its number. */
function tap(box) {
  const node = nodeOf.get(box) ?? null;
  if (node === selected) typeOver(node);
  else select(node);
}

/** Dragging a leaf to the right or upwards raises its number. A finger has to tap it first. */
function dragger(box, pointerType) {
  const isPanning = pointerType === "touch" && nodeOf.get(box) !== selected;
  if (!canEdit(nodeOf.get(box)) || isPanning) return null;
  select(nodeOf.get(box));
  const start = Number.isFinite(graph.values[selected]) ? graph.values[selected] : 0;
  return (dx, dy) => edit(start + (Math.round(dx - dy) * unitOf(start)) / PIXELS_PER_UNIT);
}

// The picture's title and tooltips would give the answers away.
for (const part of svg.querySelectorAll("title, #a_header, .graph > polygon")) part.remove();
for (const cell of svg.querySelectorAll("a")) cell.replaceWith(...cell.childNodes);
for (const [box, node] of nodeOf) {
  box.parentNode.append(box); // So that Tab goes through them in the order they were made
  box.setAttribute("tabindex", "0");
  box.setAttribute("role", "button");
  box.setAttribute("aria-label", data.names[node]);
  box.classList.toggle("editable", canEdit(node));
  box.classList.toggle("was-nan", box.querySelector("[id$=-nan]") !== null);
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    typeOver(node);
  });
}
document.addEventListener("keyup", ({ key, target }) => {
  if (key === "Tab" && nodeOf.has(target)) viewport.reveal(target);
});
const viewport = new Viewport(svg, tap, dragger);
byId("zoom-in").onclick = () => viewport.zoom(1.4);
byId("zoom-out").onclick = () => viewport.zoom(1 / 1.4);
byId("zoom-fit").onclick = () => viewport.fit();

const frozen =
  data.needsPython.length && say("needs_python", { name: data.needsPython.join(", ") });
byId("legend").replaceChildren(
  ...paragraphs([frozen, say(isEditable ? "hint_editing" : "hint"), ...data.legend], "hint"),
);
followTheme(() => {
  render();
  viewport.follow(inFocus());
});
