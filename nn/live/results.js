// How well the model does: its loss curve, and its predictions against the data.

import { BLUE, Chart, evenly, ORANGE, spanOf } from "../../autograd/pages/chart.js";
import { element } from "../../autograd/pages/controls.js";
import { digits, say } from "../../autograd/pages/text.js";
import { present } from "./training.js";

const PALETTE = [
  BLUE,
  ORANGE,
  "#2ca02c",
  "#d62750",
  "#9467bd",
  "#17becf",
  "#bcbd22",
  "#e377c2",
  "#8c564b",
  "#7f7f7f",
];
const [TABLE_ROWS, MOST_POINTS, WORK_PER_PICTURE] = [50, 600, 1e6];
const colorOf = (kind) => PALETTE[kind % PALETTE.length];
const largestOf = (numbers) => numbers.indexOf(Math.max(...numbers));
const isOneHot = (row) => row.every((x) => x === 0 || x === 1) && row.filter(Boolean).length === 1;
const isIndex = ([x, ...rest]) =>
  !rest.length && Number.isInteger(x) && x >= 0 && x < data.outputs.length;

/** Whether the outputs are scores for classes. Then a prediction and a target are each a class. */
const hasClasses = data.outputs.length > 1 && (data.y.every(isIndex) || data.y.every(isOneHot));
const targets = data.y.map((row) => (hasClasses && row.length > 1 ? [largestOf(row)] : row));
const inputAxes = data.X[0]
  .slice(0, 2)
  .map((_, i) => ({ name: data.columns[i], span: spanOf(data.X.map((x) => x[i])) }));
const work = data.exact.operands.reduce((sum, operands) => sum + operands.length + 4, 0);
const hasOneResult = targets[0].length === 1 && (hasClasses || data.outputs.length === 1);

/** What draws the predictions and gives each sample's pixel; or null, if it takes a table. */
export const drawPredictions =
  [drawFit, hasOneResult && drawBoundary][data.inputs.length - 1] || null;

function outputsFor(graph, inputs) {
  present(graph, inputs);
  return data.outputs.map((node) => graph.values[node]);
}

const prediction = (outputs) => (hasClasses ? [largestOf(outputs)] : outputs);

export function drawLoss(canvas, moments, now) {
  const stride = Math.ceil(moments.length / MOST_POINTS);
  const some = moments.filter(
    (moment, i) => i % stride === 0 || moment === now || i === moments.length - 1,
  );
  const [low, high] = spanOf(
    some.map(({ loss }) => loss),
    1e-9,
  );
  const isLog = some.every(({ loss }) => loss > 0) && high > 30 * low;
  const point = ({ epoch, loss }) => [epoch, isLog ? Math.log10(loss) : loss];
  const up = { name: say("loss"), span: spanOf(some.map((moment) => point(moment)[1])) };
  if (isLog) Object.assign(up, { least: 1, write: (power) => digits(10 ** power) });
  const across = { name: say("epoch"), span: [0, Math.max(moments.at(-1).epoch, 1)], least: 1 };
  const chart = new Chart(canvas, across, up);
  chart.curve(some.map(point), BLUE);
  chart.dot(chart.at(point(now)), 5, ORANGE);
}

function drawFit(canvas, graph, chosen) {
  const [across] = inputAxes;
  const chart = new Chart(canvas, across, {
    name: data.columns.slice(1).join(", "),
    span: spanOf(targets.flat(), 0.25),
  });
  const pixels = targets.map((row, i) => row.map((y) => chart.at([data.X[i][0], y])));
  for (const row of pixels) for (const [k, pixel] of row.entries()) chart.dot(pixel, 4, colorOf(k));
  const xs = evenly(across.span, Math.min(Math.ceil(WORK_PER_PICTURE / work) + 20, 200));
  const predicted = xs.map((x) => prediction(outputsFor(graph, [x])));
  for (const k of predicted[0].keys()) {
    chart.curve(
      xs.map((x, i) => [x, predicted[i][k]]),
      predicted[0].length > 1 ? colorOf(k) : ORANGE,
      3,
    );
  }
  return marked(
    chart,
    pixels.map(([first]) => first),
    chosen,
  );
}

const [lowest, highest] = spanOf(targets.flat(), 1e-12);

/** A result's color, and how strongly it shows. One output fades halfway between the targets. */
function shade(outputs) {
  if (hasClasses) return [colorOf(Math.max(largestOf(outputs), 0)), 1];
  const side = (2 * (outputs[0] - lowest)) / (highest - lowest) - 1;
  return [side > 0 ? BLUE : ORANGE, 0.25 + 0.75 * Math.min(Math.abs(side) || 0, 1)];
}

/** What the colors of the map stand for. */
export function colorKey() {
  if (drawPredictions !== drawBoundary) return [];
  const classes = () => [...data.outputs.keys()].map((kind) => [kind, colorOf(kind)]);
  const ends = [
    [lowest, ORANGE],
    [highest, BLUE],
  ].map(([x, color]) => [Number(x.toFixed(9)), color]);
  return (hasClasses ? classes() : ends).map(([number, color]) =>
    element("span", { style: `color: ${color}` }, `●\xa0${digits(number)} `),
  );
}

function drawBoundary(canvas, graph, chosen) {
  const chart = new Chart(canvas, ...inputAxes);
  const side = Math.max(Math.min(Math.floor(Math.sqrt(WORK_PER_PICTURE / work)), 56), 12);
  const [xs, ys] = inputAxes.map(({ span }) => evenly(span, 2 * side + 1).filter((_, i) => i % 2));
  const image = new ImageData(side, side);
  for (let i = 0; i < side * side; i++) {
    const [color, strength] = shade(
      outputsFor(graph, [xs[i % side], ys[side - 1 - Math.floor(i / side)]]),
    );
    const rgb = Number.parseInt(color.slice(1), 16);
    image.data.set([rgb >> 16, (rgb >> 8) & 255, rgb & 255, 130 * strength], 4 * i);
  }
  const tile = element("canvas", { width: side, height: side });
  tile.getContext("2d").putImageData(image, 0, 0);
  chart.pen.drawImage(
    tile,
    chart.left,
    chart.top,
    chart.right - chart.left,
    chart.bottom - chart.top,
  );
  const pixels = data.X.map((point) => chart.at(point));
  for (const [i, pixel] of pixels.entries()) {
    const [color, strength] = hasClasses ? [colorOf(targets[i][0]), 1] : shade(targets[i]);
    const alpha = Math.round(255 * strength).toString(16);
    chart.dot(pixel, pixels.length > 30 ? 4 : 7, color + alpha);
    if (pixels.length <= 12)
      chart.write(
        data.rowNames[i],
        [pixel[0], pixel[1] + (pixel[1] > chart.height / 2 ? -18 : 18)],
        "center",
        chart.ink,
      );
  }
  return marked(chart, pixels, chosen);
}

function marked(chart, pixels, chosen) {
  chart.dot(pixels[chosen], 10, "transparent", chart.ink, 2);
  return pixels;
}

/** The rows of a table, for the chosen sample and those around it. */
export function predictionRows(graph, chosen) {
  const first = chosen - (chosen % TABLE_ROWS);
  const cell = (numbers) => element("td", {}, numbers.map((x) => digits(x)).join(", "));
  return data.X.slice(first, first + TABLE_ROWS).map((inputs, i) => {
    const row = first + i;
    const cells = [targets[row], prediction(outputsFor(graph, inputs))].map(cell);
    const made = element(
      "tr",
      { className: row === chosen ? "chosen" : "" },
      element("td", {}, data.rowNames[row]),
      ...cells,
    );
    made.dataset.row = row;
    return made;
  });
}
