// The playground: its state and its controls.

import {
  byId,
  element,
  fieldsAreValid,
  followTheme,
  onKeys,
  onNumber,
  setText,
} from "../../autograd/pages/controls.js";
import { Graph, TextbookGraph } from "../../autograd/pages/graph.js";
import { digits, say } from "../../autograd/pages/text.js";
import { sum } from "../../autograd/pages/view.js";
import { showCurves } from "./curves.js";
import { isFlat, NetworkPicture } from "./network.js";
import { dimensions, survey } from "./plane.js";
import { aboutSample, colorKey, drawPredictions, tableHead, tableRows } from "./results.js";
import { Run } from "./run.js";
import { loadWeights, lossNode, modelFile, present, slotOf, workOn } from "./training.js";
import { accountOf, why } from "./why.js";

const FRAME_MILLISECONDS = 25; // How long to train between two redraws
const [GROWTH_WORTH_A_WORD, TABLE_ROWS, OPENING_ROWS] = [100, 50, 32];
const run = new Run(new Graph(data.exact));
const graph = new TextbookGraph(); // The graph that is displayed; the run trains its own.
const trainable = graph.weights.filter((weight) => slotOf.has(data.twins[weight]));
Object.assign(window, { graph, run, picture: () => picture }); // For use in the browser's console

let lastEpoch = null; // While training runs, the epoch to stop after
let picture = null;
let drawnSamples = [];
let tableLength = TABLE_ROWS;
let request = null; // The id of the pending animation frame

const chosen = () => ["sample", "weight"].map((id) => Number(byId(id).value));

// ---- Showing the state

function render() {
  const { now, moments, index } = run;
  const [row, weight] = chosen();
  survey(graph.exact, now.point.weights);
  if (drawPredictions) drawnSamples = drawPredictions(byId("fit"), row);
  else renderTable(row);
  setText("outcome", aboutSample(graph.exact, row));
  present(graph.exact, data.X[row], data.y[row]);
  graph.forward();
  picture = new NetworkPicture(byId("network"), graph, row, weight);
  const flat = data.network.units.filter((x) => isFlat(graph, x)).map((x) => data.names[x.node]);
  const names = flat.join(", ") || say("none");
  setText("flat", say("flat_for", { name: data.rowNames[row], names }));
  showCurves(run, weight);
  setText("status", say("status", { count: now.epoch, loss: digits(now.scores[0].loss) }));
  Object.assign(byId("history"), { max: moments.length - 1, value: index });
  byId("history").ariaValueText = String(now.epoch);
  setText("trouble", trouble());
}

function renderTable(row) {
  byId("rows").replaceChildren(...tableRows(graph.exact, run.now.scores, row, tableLength));
  byId("more").hidden = tableLength >= data.X.length;
  setText("more", say("more_rows", { count: tableLength, rows: data.X.length }));
}

function trouble() {
  if (run.hasDiverged) return say("diverged", { count: run.now.epoch + 1 });
  const [first, loss] = [run.moments[0], run.now].map(({ scores }) => scores[0].loss);
  const isGrowing = loss > 0 && loss / first > GROWTH_WORTH_A_WORD;
  return isGrowing ? say("growing", { times: digits(loss / first, 2) }) : "";
}

/** Explain the chosen weight. Replaying its epoch may take frames, so the old text is faded. */
function explain() {
  const [row, weight] = chosen();
  const work = accountOf(run, weight, row);
  const carryOn = () => {
    const { done, value } = workOn(work, performance.now() + FRAME_MILLISECONDS);
    byId("share").value = done ? 0 : value;
    byId("working").ariaBusy = String(!done);
    if (done) showAccount(value);
    else request = requestAnimationFrame(carryOn);
  };
  cancelAnimationFrame(request);
  carryOn();
}

function showAccount(account) {
  const table = document.activeElement.closest("#updates, #shares")?.id;
  const chooseRow = (row) => choose("sample", row);
  byId("working").replaceChildren(...(account.chosen ? why(account, graph, chooseRow) : []));
  byId(table)?.querySelector(".chosen button")?.focus({ preventScroll: true });
}

// ---- Changing the state

function frame() {
  const deadline = performance.now() + FRAME_MILLISECONDS;
  const from = run.now;
  const last = Math.min(from.epoch + Number(byId("speed").value), lastEpoch);
  while (run.now.epoch < last && !run.hasDiverged && run.advance(deadline));
  if (run.hasDiverged || run.now.epoch >= lastEpoch) return stop();
  byId("share").value = run.now === from ? run.progress : 0;
  byId("working").ariaBusy = "true";
  if (run.now !== from) render();
  request = requestAnimationFrame(frame);
}

function train(epochs) {
  if (!fieldsAreValid()) return;
  cancelAnimationFrame(request);
  run.goTo(run.index);
  lastEpoch = run.now.epoch + epochs;
  setText("play", say(epochs > 1 ? "pause" : "play"));
  frame();
}

function stop() {
  lastEpoch = null;
  setText("play", say("play"));
  refresh();
}

function refresh() {
  render();
  if (lastEpoch === null) explain();
}

function goTo(index) {
  run.goTo(index);
  stop();
}

const togglePlay = () => (lastEpoch === Infinity ? stop() : train(Infinity));

function reset() {
  run.goTo(0);
  run.endHere();
  stop();
}

function change(settings) {
  run.change(settings);
  if (lastEpoch === null && run.index === 0) explain();
}

function download() {
  loadWeights(graph.exact, run.now.point.weights);
  const file = new Blob([modelFile(graph.exact)], { type: "application/json" });
  element("a", { href: URL.createObjectURL(file), download: "model.json" }).click();
}

function choose(id, value) {
  if (value !== undefined && byId(id).querySelector(`[value="${value}"]`)) byId(id).value = value;
  refresh();
}

/** The sample and weight to show first: those with the largest gradient in the first layer. */
function opening() {
  const { units, lines } = data.network;
  const weighted = lines.filter(([, , weight]) => weight !== null);
  const isFirst = ([, to]) => units[to].column === units[weighted[0][1]].column;
  const first = new Set(weighted.filter(isFirst).map(([, , weight]) => weight));
  const some = trainable.filter((weight) => first.has(weight));
  const weights = some.length ? some : trainable;
  const stride = Math.ceil(data.trainingRows / OPENING_ROWS);
  const rows = [...Array(data.trainingRows).keys()].filter((row) => row % stride === 0);
  const gradients = rows.map((row) => {
    present(graph.exact, data.X[row], data.y[row]);
    graph.exact.backward(lossNode);
    return weights.map((weight) => graph.exact.gradients[data.twins[weight]]);
  });
  const largest = (xs) =>
    xs.reduce((best, x, i) => (Math.abs(x) > Math.abs(xs[best]) ? i : best), 0);
  const k = largest(weights.map((_, i) => sum(gradients.map((own) => own[i]))));
  return [rows[largest(gradients.map((own) => own[k]))], weights[k]];
}

// ---- Controls

const option = (name, value) => element("option", { value }, name);
byId("sample").append(...data.rowNames.map(option));
byId("weight").append(...trainable.map((weight) => option(data.names[weight], weight)));
[byId("sample").value, byId("weight").value] = opening();
byId("sample").onchange = byId("weight").onchange = refresh;
byId("network").onclick = (event) =>
  choose("weight", picture.weightAt([event.offsetX, event.offsetY]));
byId("fit").onclick = ({ offsetX, offsetY }) => {
  const gaps = drawnSamples.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  choose("sample", gaps.indexOf(Math.min(...gaps)));
};
// Training replaces the table's rows, which loses clicks, so taps are found from pointer events.
byId("rows").onpointerdown = (down) => {
  byId("rows").onpointerup = (up) => {
    const isTap = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 10;
    if (isTap) choose("sample", down.target.closest("tr")?.dataset.row);
  };
};
byId("more").onclick = () => {
  tableLength *= 4;
  render();
};
const tileKey = data.imageShape
  ? "tiles_of_weights"
  : ["", "tiles_of_curves", "tiles_of_maps"][dimensions];
byId("network-legend").append(tileKey && ` ${say(tileKey)}`);
byId("network-legend").hidden = byId("flat").hidden = !data.network.lines.length;
byId("key").append(...colorKey());
byId("head").append(...tableHead());
byId("fit").hidden = !drawPredictions;
byId("table").hidden = Boolean(drawPredictions);
byId("accuracies").hidden = !data.classes;

byId("play").onclick = togglePlay;
byId("one-epoch").onclick = () => train(1);
byId("reset").onclick = reset;
byId("download").onclick = download;
byId("history").oninput = ({ target }) => goTo(target.valueAsNumber);
byId("optimizer").append(...data.optimizers.map(({ name }, i) => option(name, i)));
byId("optimizer").onchange = ({ target }) => change({ optimizer: Number(target.value) });
for (const [id, name, kind] of [
  ["rate", "rate", "size"],
  ["batch", "batchSize", "count"],
  ["decay", "decay", "size"],
]) {
  byId(id).value = run.settings[name];
  onNumber(byId(id), kind, (number) => change({ [name]: number }));
}
onKeys({
  " ": togglePlay,
  ArrowLeft: () => goTo(Math.max(run.index - 1, 0)),
  ArrowRight: () => (run.index < run.moments.length - 1 ? goTo(run.index + 1) : train(1)),
});
followTheme(render);
explain();
