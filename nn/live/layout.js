// Where each unit of the network goes in its picture.

import { dimensions } from "./plane.js";

const [LARGEST_TILE, LARGEST_CIRCLE, SMALLEST_TILE, MOST_LANES] = [48, 38, 26, 12];
export const { units, lines } = data.network;
const columns = [...Map.groupBy(units, (unit) => unit.column).values()];

/** For each unit whose inputs are the pixels of an image, its lines from those pixels. */
export const pixelLines = Map.groupBy(
  lines.filter(([from, , weight]) => data.imageShape && "input" in units[from] && weight !== null),
  ([, to]) => units[to],
);
export const hasTile = (unit) => dimensions > 0 || pixelLines.has(unit);

/** For each unit, its centre and its size. Input names get a `margin` at the left. */
export function layOut(width, height, margin) {
  const places = new Map();
  const room = (width - margin) / columns.length;
  const shapes = columns.map((own) => shapeOf(own, room * 0.8, height));
  const [first, last] = [shapes[0].width / 2, shapes.at(-1).width / 2];
  for (const [k, own] of columns.entries()) {
    const { lanes, size, pitch } = shapes[k];
    const middle =
      margin + first + 3 + (k * (width - margin - first - last - 8)) / (columns.length - 1);
    const rows = Math.ceil((data.imageShape && k === 0 ? data.inputs.length : own.length) / lanes);
    for (const [i, unit] of own.entries()) {
      const isPixel = data.imageShape && k === 0;
      const place = isPixel ? unit.input : i;
      const [lane, row] = [place % lanes, Math.floor(place / lanes)];
      const y = height / 2 + (row - (rows - 1) / 2) * (isPixel ? size : height / rows);
      places.set(unit, { centre: [middle + (lane - (lanes - 1) / 2) * pitch, y], size, lanes });
    }
  }
  return places;
}

/** A column's layout. Its tiles stand several abreast if they would otherwise be too small. */
function shapeOf(own, width, height) {
  if (data.imageShape && "input" in own[0]) {
    const [rows, lanes] = data.imageShape;
    const size = Math.min(Math.min(width, 2 * LARGEST_TILE) / lanes, height / rows);
    return { lanes, size, pitch: size, width: lanes * size };
  }
  const largest = hasTile(own[0]) ? LARGEST_TILE : LARGEST_CIRCLE;
  const sizeWith = (lanes) =>
    Math.min(Math.min(height / Math.ceil(own.length / lanes), width / lanes) / 1.16, largest);
  let lanes = 1;
  const isCramped = () => hasTile(own[0]) && sizeWith(lanes) < SMALLEST_TILE;
  while (lanes < MOST_LANES && isCramped() && sizeWith(lanes + 1) > sizeWith(lanes)) lanes += 1;
  const size = sizeWith(lanes);
  return { lanes, size, pitch: 1.16 * size, width: (1.16 * (lanes - 1) + 1) * size };
}
