// The charts over the epochs: the loss of this run and earlier ones, the accuracy, and one weight.

import { BLUE, Chart, ORANGE, spanOf } from "../../autograd/pages/chart.js";
import { byId, element, setText } from "../../autograd/pages/controls.js";
import { digits, say } from "../../autograd/pages/text.js";
import { colorOf } from "./classes.js";
import { slotOf } from "./training.js";

const MOST_POINTS = 600;
const SETS = [
  { id: "training", color: BLUE, dashes: [] },
  { id: "validation", color: ORANGE, dashes: [6, 4] },
];
const colorOfRun = ({ color }) => colorOf(2 + (color % (data.colors.length - 2)));
const percentRight = ({ rows, wrong }) => (100 * (rows - wrong.length)) / rows;
let labelled = null;

export function showCurves({ moments, now, earlier }, weight) {
  const own = thinned(moments, now);
  const others = earlier.map((run) => thinned(run.curve));
  const last = Math.max(...[own, ...others].map((curve) => curve.at(-1).epoch), 1);
  const across = { name: say("epoch"), span: [0, last], least: 1 };
  const { up, height } = lossAxis(own, others, now);
  const chart = new Chart(byId("losses"), across, up);
  chart.pen.globalAlpha = 0.55;
  for (const [i, run] of earlier.entries()) drawSets(chart, others[i], height, colorOfRun(run));
  chart.pen.globalAlpha = 1;
  drawSets(chart, own, height, null, now);
  if (data.classes) {
    const percents = own.flatMap(({ scores }) => scores.map(percentRight));
    const up = { name: say("percent_right"), span: spanOf([...percents, 90, 100]) };
    drawSets(new Chart(byId("accuracies"), across, up), own, percentRight, null, now);
  }
  drawPath(own, now, weight, across);
  for (const [k, { loss, rows, wrong }] of now.scores.entries()) {
    const right = data.classes && say("right_of", { count: rows - wrong.length, rows });
    const parts = [say("loss_of", { name: say(SETS[k].id), loss: digits(loss) }), right];
    setText(SETS[k].id, parts.filter(Boolean).join(", "));
  }
  if (labelled !== earlier) byId("runs").replaceChildren(...earlier.map(legendEntry));
  labelled = earlier;
}

function drawPath(moments, now, weight, across) {
  const at = ({ epoch, point }) => [epoch, point.weights[slotOf.get(data.twins[weight])]];
  const points = moments.map(at);
  const up = { name: data.names[weight], span: spanOf(points.map(([, y]) => y)) };
  const chart = new Chart(byId("path"), { ...across, name: "" }, up);
  chart.curve(points, chart.ink, 1.5);
  chart.dot(chart.at(at(now)), 4, chart.ink);
}

const legendEntry = (run) =>
  element("li", {}, element("b", { style: `color: ${colorOfRun(run)}` }, "— "), run.label);

/** The moments to plot. The stride is odd, so that a loss that zigzags is drawn as a zigzag. */
function thinned(moments, now) {
  const stride = Math.ceil(moments.length / MOST_POINTS) | 1;
  return moments.filter((x, i) => i % stride === 0 || x === now || i === moments.length - 1);
}

/** The loss axis. It leaves out very high losses, which would flatten the current run's curve. */
function lossAxis(own, others, now) {
  const lossesOf = (curve) => curve.flatMap(({ scores }) => scores.map(({ loss }) => loss));
  const start = Math.abs(own[0].scores[0].loss);
  let losses = [...lossesOf(own), ...others.flatMap(lossesOf).filter((x) => x < 10 * start)];
  const [low, high] = spanOf(losses, 1e-9);
  // Keep the axis linear for a validation loss: on a logarithmic one, its rise would look flat.
  const best = now.scores[1] && Math.min(...own.map(({ scores }) => scores[1].loss));
  const isWatched = low > -1e-6 && best > start / 100;
  const ceiling = isWatched ? Math.max(5 * best, ...lossesOf([now, own.at(-1)])) : Infinity;
  losses = losses.map((loss) => Math.min(loss, ceiling));
  const isLog = !isWatched && losses.every((loss) => !(loss <= 0)) && high > 30 * low;
  const height = ({ loss }) => (isLog ? Math.log10(loss) : loss);
  const up = { name: say("loss"), span: spanOf(losses.map((loss) => height({ loss }))) };
  if (isLog) Object.assign(up, { least: 1, write: (power) => digits(10 ** power) });
  return { up, height };
}

function drawSets(chart, moments, height, faintColor, now) {
  for (const k of moments[0].scores.keys()) {
    const point = ({ epoch, scores }) => [epoch, height(scores[k])];
    const { color, dashes } = SETS[k];
    chart.curve(moments.map(point), faintColor ?? color, faintColor ? 1.5 : 2, dashes);
    if (now) chart.dot(chart.at(point(now)), 5, color);
  }
}
