// For a model with one or two inputs: each output and each unit, over a grid of inputs.

import { evenly, spanOf } from "../../autograd/pages/chart.js";
import { element } from "../../autograd/pages/controls.js";
import { loadWeights, present } from "./training.js";

const WORK_PER_PICTURE = 1e6;
const work = data.exact.operands.reduce((sum, operands) => sum + operands.length + 4, 0);
export const isLookup = (node) => data.rows[data.plain.rows[node]]?.name === "lookup";

/** The grid's dimensions. There is no grid for over two inputs, or for an embedding's indices. */
export const dimensions =
  data.inputs.length > 2 || data.network.units.some(({ node }) => isLookup(node))
    ? 0
    : data.inputs.length;
export const inputAxes = data.X[0]
  .slice(0, dimensions)
  .map((_, i) => ({ name: data.columns[i], span: spanOf(data.X.map((x) => x[i])) }));
export const side = Math.max(Math.min(Math.floor(Math.sqrt(WORK_PER_PICTURE / work)), 56), 12);

/** The inputs to try: points on a line, or the centres of the plane's cells in pixel order. */
export const grid = [() => [], pointsOfLine, pointsOfPlane][dimensions]();

function pointsOfLine() {
  const count = Math.min(Math.ceil(WORK_PER_PICTURE / work) + 20, 200);
  return evenly(inputAxes[0].span, count).map((x) => [x]);
}

function pointsOfPlane() {
  const [xs, ys] = inputAxes.map(({ span }) => evenly(span, 2 * side + 1).filter((_, i) => i % 2));
  return ys.toReversed().flatMap((y) => xs.map((x) => [x, y]));
}

const watched = [
  ...new Set([...data.outputs, ...data.network.units.map((x) => data.twins[x.node])]),
];
const numbers = watched.map(() => new Float64Array(grid.length));
export const overGrid = new Map(watched.map((node, k) => [node, numbers[k]]));
let surveyed = null;

/** Fill `overGrid` for these weights. */
export function survey(graph, weights) {
  loadWeights(graph, weights);
  for (let i = 0; i < grid.length && weights !== surveyed; i++) {
    present(graph, grid[i]);
    for (let k = 0; k < watched.length; k++) numbers[k][i] = graph.values[watched[k]];
  }
  surveyed = weights;
}

/** A canvas with a pixel for each number. `shade(i)` gives a color and its strength, up to 1. */
export function bitmap([height, width], shade, canvas = element("canvas", {})) {
  const image = new ImageData(width, height);
  let [known, rgb] = [null, 0];
  for (let i = 0; i < width * height; i++) {
    const [color, strength] = shade(i);
    if (color !== known) [known, rgb] = [color, Number.parseInt(color.slice(1), 16)];
    image.data[4 * i] = rgb >> 16;
    image.data[4 * i + 1] = (rgb >> 8) & 255;
    image.data[4 * i + 2] = rgb & 255;
    image.data[4 * i + 3] = 255 * strength;
  }
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas;
}

const [darkest, brightest] = data.imageShape ? spanOf(data.X.flat(), 1e-12) : [];

/** A canvas that shows a sample's inputs as an image. */
export const imageOf = (row, ink) =>
  bitmap(data.imageShape, (i) => [ink, (data.X[row][i] - darkest) / (brightest - darkest)]);
