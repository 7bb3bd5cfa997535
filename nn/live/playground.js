// The playground: its state and its controls.

import {
  byId,
  element,
  followTheme,
  numberIn,
  onKeys,
  paragraphs,
  part,
} from "../../autograd/pages/controls.js";
import { Graph, TextbookGraph } from "../../autograd/pages/graph.js";
import { digits, enoughDigits, say } from "../../autograd/pages/text.js";
import { Working } from "../../autograd/pages/working.js";
import { drawNetwork, weightAt } from "./network.js";
import { colorKey, drawLoss, drawPredictions, predictionRows } from "./results.js";
import { loadWeights, modelFile, present, Training, workOn } from "./training.js";

const FRAME_MILLISECONDS = 25; // Of training, between two pictures
const GROWTH_WORTH_A_WORD = 100;
const training = new Training(new Graph(data.exact));
const graph = new TextbookGraph(); // The moment that is shown, with the chosen sample
const slotOf = new Map(data.trained.map((node, slot) => [node, slot]));
const trainable = graph.weights.filter((weight) => slotOf.has(data.twins[weight]));
Object.assign(window, { graph, training }); // For those who open the browser's console

let lastEpoch = null; // While training runs, the epoch to stop after
let drawnLines = [];
let drawnSamples = [];
let means = new Map();
let request = null; // For the next frame

// ---- Showing the state

function render() {
  const { now, moments, index } = training;
  const [row, weight] = [Number(byId("sample").value), Number(byId("weight").value)];
  loadWeights(graph.exact, now.weights);
  if (drawPredictions) drawnSamples = drawPredictions(byId("fit"), graph.exact, row);
  else byId("rows").replaceChildren(...predictionRows(graph.exact, row));
  present(graph.exact, data.X[row], data.y[row]);
  graph.run();
  drawnLines = drawNetwork(byId("network"), graph.values, weight);
  drawLoss(byId("losses"), moments, now);
  byId("working").replaceChildren(...why(row, weight));
  byId("status").textContent = say("status", { count: now.epoch, loss: digits(now.loss) });
  Object.assign(byId("history"), { max: moments.length - 1, value: index });
  byId("history").ariaValueText = String(now.epoch);
  setText("trouble", trouble());
}

/** Text that is set anew would be read out anew, and would lose a click in Firefox. */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function trouble() {
  if (training.hasDiverged) return say("diverged", { count: training.now.epoch + 1 });
  const growth = training.now.loss / training.moments[0].loss;
  const isGrowing = training.now.loss > 0 && growth > GROWTH_WORTH_A_WORD;
  return isGrowing ? say("growing", { times: digits(growth, 2) }) : "";
}

function why(row, weight) {
  const working = new Working(graph);
  const { sum, factors, reasons } = working.chainRule(weight);
  const given = [...data.X[row], ...data.y[row]].map(
    (x, i) => `${data.columns[i]}\xa0=\xa0${digits(x)}`,
  );
  const gradient = `${working.gradientName(weight).text} = ${digits(graph.gradients[weight])}`;
  const lines = [given.length <= 12 && given.join(",  "), working.equation(graph.output), sum];
  return [
    ...paragraphs([movement(weight), meanGradient(working, weight)]),
    ...part(say("this_sample", { name: data.rowNames[row], gradient }), paragraphs(lines)),
    ...paragraphs([...reasons, working.nanNote()], "reason"),
    ...part(say("its_locals"), paragraphs(factors)),
  ];
}

function movement(weight) {
  const [name, after] = [data.names[weight], graph.values[weight]];
  const earlier = training.moments[training.index - 1];
  if (!earlier) return `${name} = ${digits(after)}`;
  const before = earlier.weights[slotOf.get(data.twins[weight])];
  const count = enoughDigits(before, after);
  const parts = {
    name,
    before: digits(before, count),
    after: digits(after, count),
    count: earlier.epoch,
  };
  return say(earlier.epoch === training.now.epoch - 1 ? "moved" : "moved_since", parts);
}

function meanGradient(working, weight) {
  const gradient = working.gradientName(weight).text;
  const mean = means.get(training.now)?.[slotOf.get(data.twins[weight])];
  const count = data.X.length;
  return say("mean_gradient", { count, gradient, mean: mean === undefined ? "…" : digits(mean) });
}

// ---- Changing it

function frame() {
  const deadline = performance.now() + FRAME_MILLISECONDS;
  const from = training.now;
  const last = Math.min(from.epoch + Number(byId("speed").value), lastEpoch);
  while (training.now.epoch < last && !training.hasDiverged && training.advance(deadline));
  if (training.hasDiverged || training.now.epoch === lastEpoch) return stop();
  byId("share").value = training.now === from ? training.progress : 0;
  if (training.now !== from) render();
  request = requestAnimationFrame(frame);
}

function run(epochs) {
  cancelAnimationFrame(request);
  training.goTo(training.index);
  lastEpoch = training.now.epoch + epochs;
  setText("play", say(epochs > 1 ? "pause" : "play"));
  frame();
}

/** The mean gradients take a pass over all the data, which is made during a pause. */
function stop() {
  cancelAnimationFrame(request);
  lastEpoch = null;
  setText("play", say("play"));
  byId("share").value = 0;
  loadWeights(training.graph, training.now.weights);
  const work = training.meanGradients([...data.X.keys()]);
  const carryOn = () => {
    const { done, value } = workOn(work, performance.now() + FRAME_MILLISECONDS);
    if (done) means = new Map([[training.now, value]]);
    else request = requestAnimationFrame(() => carryOn() && render());
    return done;
  };
  carryOn();
  render();
}

function goTo(index) {
  training.goTo(index);
  stop();
}

const togglePlay = () => (lastEpoch === Infinity ? stop() : run(Infinity));

function reset() {
  training.moments.length = 1;
  goTo(0);
}

function download() {
  const file = new Blob([modelFile(graph.exact)], { type: "application/json" });
  const link = element("a", { href: URL.createObjectURL(file), download: "model.json" });
  link.click();
}

// ---- Controls

function choose(id, value) {
  if (value !== undefined && byId(id).querySelector(`[value="${value}"]`)) byId(id).value = value;
  render();
}

const option = (name, value) => element("option", { value }, name);
byId("sample").append(...data.rowNames.map(option));
byId("weight").append(...trainable.map((weight) => option(data.names[weight], weight)));
byId("sample").onchange = byId("weight").onchange = render;
byId("network").onclick = (event) =>
  choose("weight", weightAt(drawnLines, [event.offsetX, event.offsetY]));
byId("fit").onclick = ({ offsetX, offsetY }) => {
  const gaps = drawnSamples.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
  choose("sample", gaps.indexOf(Math.min(...gaps)));
};
byId("rows").onpointerdown = (event) => choose("sample", event.target.closest("tr").dataset.row);
byId("network-legend").hidden = !data.network.lines.length;
byId("key").append(...colorKey());
byId("fit").hidden = !drawPredictions;
byId("table").hidden = Boolean(drawPredictions);

byId("play").onclick = togglePlay;
byId("one-epoch").onclick = () => run(1);
byId("reset").onclick = reset;
byId("download").onclick = download;
byId("history").oninput = ({ target }) => goTo(target.valueAsNumber);
byId("optimizer").textContent = data.optimizer;
byId("rate").value = training.rate;
byId("rate").oninput = ({ target }) => {
  training.rate = numberIn(target, 0) ?? training.rate;
};
byId("rate").onblur = ({ target }) =>
  Object.assign(target, { value: training.rate, ariaInvalid: "false" });
onKeys({
  " ": togglePlay,
  ArrowLeft: () => goTo(Math.max(training.index - 1, 0)),
  ArrowRight: () =>
    training.index < training.moments.length - 1 ? goTo(training.index + 1) : run(1),
});
followTheme(render);
stop();
