// The picture of the network. Weights that are on none of its lines are shown as bars below it.

import { BLUE, ORANGE, Sheet } from "../../autograd/pages/chart.js";
import { digits } from "../../autograd/pages/text.js";

const MOST_BARS = 12;
const { units, lines } = data.network;
const unitsByColumn = Map.groupBy(units, ([, column]) => column);
const drawnWeights = new Set([...lines, ...units].map(([, , weight]) => weight));
const barred = data.plain.weights.filter((weight) => !drawnWeights.has(weight));
const colorOfSign = (number) => (number < 0 ? ORANGE : BLUE);

/** Gives the line on the canvas that stands for each weight. */
export function drawNetwork(canvas, values, chosen) {
  const sheet = new Sheet(canvas);
  const largest = data.plain.weights.reduce((most, w) => Math.max(most, Math.abs(values[w])), 1);
  const bars = [...new Set([...barred.filter((w) => w === chosen), ...barred])]
    .slice(0, MOST_BARS)
    .sort((a, b) => a - b);
  const barHeight = Math.min(28, sheet.height / (lines.length ? 3 : 1) / (bars.length + 1));
  const height = lines.length ? sheet.height - barHeight * bars.length : 0;
  const drawn = lines.length ? drawUnits(sheet, height, values, largest, chosen) : [];
  for (const [i, weight] of bars.entries()) {
    const [zero, y] = [0.68 * sheet.width, height + (i + 0.5) * barHeight];
    const end = zero + (0.3 * sheet.width * values[weight]) / largest;
    const text = `${data.names[weight]} = ${digits(values[weight])}`;
    sheet.write(
      text,
      [4, y],
      "left",
      weight === chosen ? sheet.ink : sheet.muted,
      0.36 * sheet.width,
    );
    sheet.line(
      [
        [zero, y - barHeight / 2],
        [zero, y + barHeight / 2],
      ],
      sheet.muted,
      1,
    );
    sheet.line(
      [
        [zero, y],
        [end, y],
      ],
      colorOfSign(values[weight]),
      barHeight * (weight === chosen ? 0.8 : 0.4),
    );
    drawn.push({
      weight,
      ends: [
        [0, y],
        [sheet.width, y],
      ],
    });
  }
  return drawn;
}

function drawUnits(sheet, height, values, largest, chosen) {
  const radiusOf = (column) => Math.min(height / unitsByColumn.get(column).length / 2.3, 19);
  const centres = units.map((unit) => {
    const own = unitsByColumn.get(unit[1]);
    const x = 24 + (unit[1] * (sheet.width - 48)) / (unitsByColumn.size - 1);
    return [x, ((own.indexOf(unit) + 0.5) * height) / own.length];
  });
  const thickest = Math.max(Math.min(7, 60 / Math.sqrt(lines.length)), 1);
  const drawn = lines.flatMap(([from, to, weight]) => {
    const [start, end] = [centres[from], centres[to]];
    if (units[to][1] - units[from][1] === 1) return { weight, ends: [start, end] };
    // A line that skips a column bends, or it could lie hidden behind that column's lines.
    const bend = [(start[0] + end[0]) / 2, Math.max((start[1] + end[1]) / 2 - 45, 3)];
    return [start, end].map((tip) => ({ weight, ends: [tip, bend] }));
  });
  const stroke = ({ weight, ends }) => {
    const width = thickest * Math.max(Math.abs(values[weight] ?? largest / 4) / largest, 0.06);
    if (weight === chosen) sheet.line(ends, sheet.ink, width + 5);
    sheet.line(
      ends,
      weight === null ? sheet.muted : colorOfSign(values[weight]),
      width + Number(weight === chosen),
    );
  };
  sheet.pen.globalAlpha = 0.75;
  drawn.forEach(stroke);
  sheet.pen.globalAlpha = 1;
  drawn.filter(({ weight }) => weight === chosen).forEach(stroke);
  for (const [i, [node, column, bias]] of units.entries()) {
    const radius = radiusOf(column);
    const ring = Math.min(1 + (5 * Math.abs(values[bias] ?? 0)) / largest, radius);
    if (bias === chosen) sheet.dot(centres[i], radius + 5, sheet.ink);
    sheet.dot(
      centres[i],
      radius,
      sheet.card,
      bias === null ? sheet.muted : colorOfSign(values[bias]),
      ring,
    );
    if (radius > 9) sheet.write(data.names[node], centres[i], "center", sheet.ink, 2 * radius - 3);
    if (bias !== null) drawn.push({ weight: bias, ends: [centres[i], centres[i]], radius });
  }
  return drawn.filter(({ weight }) => weight !== null);
}

/** The weight whose line, or the bias whose circle, is nearest to a pixel. */
export function weightAt(drawn, [x, y]) {
  const gaps = drawn.map(({ ends: [[x0, y0], [x1, y1]], radius = 0 }) => {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const share = Math.min(
      Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0, 0),
      1,
    );
    return Math.hypot(x0 + share * dx - x, y0 + share * dy - y) - radius;
  });
  return drawn[gaps.indexOf(gaps.reduce((a, b) => Math.min(a, b), Infinity))]?.weight;
}
