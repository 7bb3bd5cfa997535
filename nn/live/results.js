// The model's predictions against the data: as a curve, a map or a table.

import { BLUE, Chart, ORANGE, spanOf } from "../../autograd/pages/chart.js";
import { element } from "../../autograd/pages/controls.js";
import { digits, say } from "../../autograd/pages/text.js";
import { classOf, colorOf, perClass } from "./classes.js";
import { bitmap, dimensions, grid, imageOf, inputAxes, overGrid, side } from "./plane.js";
import { outputsOf, present } from "./training.js";

const { classes } = data;
const [MOST_COLUMNS, MOST_NAMED, MOST_LABELLED] = [4, 30, 12];
const hasScores = classes && data.outputs.length > 1;
const targets = hasScores ? classes.of.map((kind) => [kind]) : data.y;
const hasOneResult = hasScores || (targets[0].length === 1 && data.outputs.length === 1);
const [lowest, highest] = spanOf(classes && !hasScores ? classes.labels : targets.flat(), 1e-12);
const isHeldOut = (row) => row >= data.trainingRows;
const outputsAt = (i) => data.outputs.map((node) => overGrid.get(node)[i]);
const listed = (numbers) => numbers.map((x) => digits(x)).join(", ");

/** The function that draws the predictions and gives each sample's pixel, or null for a table. */
export const drawPredictions = [null, drawFit, hasOneResult && drawBoundary][dimensions] || null;

function drawFit(canvas, chosen) {
  const up = { name: data.columns.slice(1).join(", "), span: spanOf(targets.flat(), 0.25) };
  const chart = new Chart(canvas, inputAxes[0], up);
  const pixels = targets.map((own, row) => own.map((y) => chart.at([data.X[row][0], y])));
  for (const [row, own] of pixels.entries()) {
    for (const [k, pixel] of own.entries()) {
      const plain = own.length > 1 ? colorOf(k) : isHeldOut(row) ? ORANGE : BLUE;
      drawSample(chart, row, pixel, 4, classes ? colorOf(classes.of[row]) : plain);
    }
  }
  const predicted = grid.map((_, i) => (hasScores ? [classOf(outputsAt(i))] : outputsAt(i)));
  for (const k of predicted[0].keys()) {
    const points = grid.map(([x], i) => [x, predicted[i][k]]);
    chart.curve(points, predicted[0].length > 1 ? colorOf(k) : chart.ink, 2.5);
  }
  return marked(
    chart,
    pixels.map(([first]) => first),
    chosen,
  );
}

/** A prediction's color and its strength. A single output is palest midway between the targets. */
function shade(outputs) {
  if (hasScores) return [colorOf(Math.max(classOf(outputs), 0)), 1];
  const share = (2 * (outputs[0] - (classes?.cut ?? (lowest + highest) / 2))) / (highest - lowest);
  return [colorOf(Number(share > 0)), 0.25 + 0.75 * Math.min(Math.abs(share) || 0, 1)];
}

function drawBoundary(canvas, chosen) {
  const chart = new Chart(canvas, ...inputAxes);
  const map = bitmap([side, side], (i) => shade(outputsAt(i)));
  chart.pen.globalAlpha = 0.5;
  chart.pen.drawImage(
    map,
    chart.left,
    chart.top,
    chart.right - chart.left,
    chart.bottom - chart.top,
  );
  chart.pen.globalAlpha = 1;
  const pixels = data.X.map((point) => chart.at(point));
  for (const [row, [x, y]] of pixels.entries()) {
    const [color, strength] = classes ? [colorOf(classes.of[row]), 1] : shade(targets[row]);
    const alpha = Math.round(255 * strength).toString(16);
    drawSample(chart, row, [x, y], pixels.length > 30 ? 4 : 7, color + alpha);
    const beside = [x, y + (y > chart.height / 2 ? -18 : 18)];
    if (pixels.length <= MOST_LABELLED)
      chart.write(data.rowNames[row], beside, "center", chart.ink);
  }
  return marked(chart, pixels, chosen);
}

/** Draw a sample as a dot, which is hollow for a validation sample. */
function drawSample(chart, row, pixel, radius, color) {
  if (isHeldOut(row)) chart.dot(pixel, radius - 1, chart.card, color, 1.5);
  else chart.dot(pixel, radius, color);
}

function marked(chart, pixels, chosen) {
  chart.dot(pixels[chosen], 10, "transparent", chart.ink, 2);
  return pixels;
}

/** The legend of the colors and the hollow dots. */
export function colorKey() {
  const ends = [lowest, highest].map((x) => digits(Number(x.toFixed(9))));
  const names = classes?.names ?? (drawPredictions === drawBoundary ? ends : []);
  const entry = (mark, color, name) =>
    element("span", {}, element("b", { style: `color: ${color}` }, mark), `\xa0${name} `);
  const entries = names.map((name, kind) => entry("●", colorOf(kind), name));
  if (isHeldOut(data.X.length - 1)) entries.push(entry("○", "inherit", say("validation")));
  return drawPredictions ? entries : [];
}

/** A sample's target and its prediction in words, and each class's probability or score. */
function outcome(graph, row) {
  present(graph, data.X[row]);
  const outputs = outputsOf(graph);
  if (!classes) return [listed(targets[row]), listed(outputs), []];
  const [kind, each] = [classOf(outputs), perClass(outputs)];
  const mark = kind === classes.of[row] ? "✓" : "✗";
  const name = [classes.names[kind] ?? "nan", !each && `(${listed(outputs)})`, mark];
  return [classes.names[classes.of[row]], name.filter(Boolean).join("\xa0"), each ?? []];
}

export function aboutSample(graph, row) {
  const [target, prediction, each] = outcome(graph, row);
  const named = each.map((text, kind) => [`${classes.names[kind]}:\xa0${text}`, parseFloat(text)]);
  const largest = named.sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMED);
  const sentence = say("outcome", { name: data.rowNames[row], target, prediction });
  return [sentence, ...largest.map(([text]) => text)].join("  ");
}

const hasColumns = classes?.names.length <= MOST_COLUMNS && (hasScores || classes.probabilities);

export function tableHead() {
  const titles = [...["sample", "target", "prediction"].map((key) => say(key))];
  return [...titles, ...(hasColumns ? classes.names : [])].map((x) => element("th", {}, x));
}

/** The first `count` rows of the table, where misclassified samples come first. */
export function tableRows(graph, scores, chosen, count) {
  const wrong = new Set(scores.toReversed().flatMap((score) => score.wrong));
  const rows = [...new Set([...wrong, ...data.X.keys()])].slice(0, count);
  const ink = getComputedStyle(document.body).getPropertyValue("--ink");
  return rows.map((row) => {
    const [target, prediction, each] = outcome(graph, row);
    const texts = [data.rowNames[row], target, prediction, ...(hasColumns ? each : [])];
    const made = element("tr", {}, ...texts.map((text) => element("td", {}, text)));
    if (data.imageShape) made.firstChild.prepend(imageOf(row, ink));
    made.classList.toggle("chosen", row === chosen);
    made.classList.toggle("wrong", wrong.has(row));
    made.dataset.row = row;
    return made;
  });
}
