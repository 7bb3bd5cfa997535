// The picture of the network. A weight that has no line in it is shown as a bar below it.

import { BLUE, ORANGE, Sheet, spanOf } from "../../autograd/pages/chart.js";
import { canSay, digits } from "../../autograd/pages/text.js";
import { hasTile, layOut, lines, pixelLines, units } from "./layout.js";
import { bitmap, dimensions, imageOf, isLookup, overGrid, side } from "./plane.js";

const MOST_BARS = 12;
const inputUnits = data.imageShape ? [] : units.filter((unit) => "input" in unit);
const wired = new Set([
  ...lines.map(([, , weight]) => weight),
  ...units.flatMap(({ node, bias }) => (isLookup(node) ? data.plain.operands[node] : bias)),
]);
const unwired = data.plain.weights.filter((weight) => !wired.has(weight));
const colorOfSign = (number) => (number < 0 ? ORANGE : BLUE);
const largestOf = (numbers) => numbers.reduce((most, x) => Math.max(most, Math.abs(x) || 0), 0);
const tiles = new Map(); // Each unit's canvas, kept to be reused in the next picture

/** Whether the unit is off or saturated for the sample that the graph holds. */
export function isFlat(graph, { node }) {
  const isActivation = graph.operands[node].length === 1 && canSay(`flat_${graph.rows[node].name}`);
  return isActivation && Math.abs(graph.slopes(node)[0]) < data.limits.flat;
}

/** The table entry that a lookup node picks for the current sample, or null for other nodes. */
const entryOf = (graph, node) => (isLookup(node) ? graph.operands[node][graph.branch(node)] : null);

export class NetworkPicture extends Sheet {
  constructor(canvas, graph, row, chosen) {
    super(canvas);
    Object.assign(this, { graph, row, chosen, values: graph.values });
    this.largest = Math.max(largestOf(data.plain.weights.map((w) => graph.values[w])), 1);
    this.marks = []; // Where each weight is drawn, to find the one that was clicked
    this.lines = lines.map(([from, to, weight]) => ({
      ends: [units[from], units[to]],
      weight: weight ?? entryOf(graph, units[to].node) ?? null,
    }));
    const isDrawn = [...this.lines, ...units].some((x) => (x.weight ?? x.bias) === chosen);
    const bars = [...new Set([...(isDrawn ? [] : [chosen]), ...unwired])].slice(0, MOST_BARS);
    const barHeight = Math.min(28, this.height / (lines.length ? 3 : 1) / (bars.length + 1));
    const height = lines.length ? this.height - barHeight * bars.length : 0;
    if (lines.length) this.drawNetwork(height);
    for (const [i, weight] of bars.sort((a, b) => a - b).entries()) {
      this.drawBar(weight, height + (i + 0.5) * barHeight, barHeight);
    }
  }

  /** The weight whose line or pixel, or the bias whose ring, is nearest to a point. */
  weightAt([x, y]) {
    const gaps = this.marks.map(({ ends: [[x0, y0], [x1, y1]], radius = 0 }) => {
      const [dx, dy] = [x1 - x0, y1 - y0];
      const along = ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy) || 0;
      const share = Math.min(Math.max(along, 0), 1);
      return Math.hypot(x0 + share * dx - x, y0 + share * dy - y) - radius;
    });
    return this.marks[gaps.indexOf(gaps.reduce((a, b) => Math.min(a, b), Infinity))]?.weight;
  }

  drawBar(weight, y, height) {
    const [number, zero, isChosen] = [
      this.values[weight],
      0.68 * this.width,
      weight === this.chosen,
    ];
    const across = (...xs) => xs.map((x) => [x, y]);
    const text = `${data.names[weight]} = ${digits(number)}`;
    this.write(text, [4, y], "left", isChosen ? this.ink : this.muted, 0.36 * this.width);
    this.line(across(zero - 0.5, zero + 0.5), this.muted, height);
    const end = zero + (0.3 * this.width * number) / this.largest;
    this.line(across(zero, end), colorOfSign(number), height * (isChosen ? 0.8 : 0.4));
    this.marks.push({ weight, ends: across(0, this.width) });
  }

  drawNetwork(height) {
    const pitch = height / inputUnits.length;
    this.setFont(Math.min(13, pitch));
    const widest = largestOf(inputUnits.map((x) => this.pen.measureText(data.names[x.node]).width));
    const isLegible = pitch >= 8 && inputUnits.length > 0;
    const margin = isLegible ? Math.min(widest, Math.max(0.4 * this.width, 60)) + 5 : 0;
    this.places = layOut(this.width, height, margin);
    for (const unit of isLegible ? inputUnits : []) {
      const { centre, size } = this.places.get(unit);
      this.writeWrapped(
        data.names[unit.node],
        [centre[0] - size / 2 - 4, centre[1]],
        margin - 4,
        pitch,
      );
    }
    this.drawLines();
    if (data.imageShape) this.drawImage();
    for (const unit of units) if (!(data.imageShape && "input" in unit)) this.drawUnit(unit);
  }

  /** Write right-aligned text, on two lines if it is too long for one and there is room. */
  writeWrapped(text, [x, y], room, height) {
    const breaks = [...text.matchAll(/[ _]/g)].map(({ index }) => index + 1);
    const offCentre = (place) => Math.abs(place - text.length / 2);
    const cut = breaks.sort((a, b) => offCentre(a) - offCentre(b))[0] ?? text.length >> 1;
    const isCut = this.pen.measureText(text).width > room && height >= 26;
    const parts = isCut ? [text.slice(0, cut).trim(), text.slice(cut)] : [text];
    for (const [i, part] of parts.entries()) {
      this.write(part, [x, y + 13 * (i - (parts.length - 1) / 2)], "right", this.ink, room);
    }
  }

  /** Draw the weights as lines. A pixel's weight is in a tile, and has a line only if chosen. */
  drawLines() {
    const isTiled = ({ ends, weight }) =>
      "input" in ends[0] && pixelLines.has(ends[1]) && weight !== null;
    const shown = this.lines.filter((line) => !isTiled(line) || line.weight === this.chosen);
    const thickest = Math.max(Math.min(7, 40 / Math.sqrt(shown.length)), 1);
    const strokes = shown.flatMap(({ ends: [from, to], weight }) => {
      const [start, end] = [from, to].map((unit) => this.places.get(unit).centre);
      if (to.column - from.column === 1) return { weight, ends: [start, end] };
      // A line that skips a column bends, or it could lie hidden behind that column's lines.
      const bend = [(start[0] + end[0]) / 2, Math.max((start[1] + end[1]) / 2 - 45, 3)];
      return [start, end].map((tip) => ({ weight, ends: [tip, bend] }));
    });
    const uses = shown.filter(({ weight }) => weight === this.chosen).length;
    const stroke = ({ weight, ends }) => {
      const number = this.values[weight] ?? this.largest / 4;
      const width = thickest * Math.max(Math.abs(number) / this.largest, 0.06);
      const isChosen = weight === this.chosen;
      if (isChosen) this.line(ends, this.ink, width + (uses > 2 ? 2.5 : 5));
      this.line(ends, weight === null ? this.muted : colorOfSign(number), width + Number(isChosen));
    };
    this.pen.globalAlpha = 0.75;
    strokes.forEach(stroke);
    this.pen.globalAlpha = 1;
    strokes.filter(({ weight }) => weight === this.chosen).forEach(stroke);
    this.marks = this.marks.concat(strokes.filter(({ weight }) => weight !== null));
  }

  drawImage() {
    const [rows, columns] = data.imageShape;
    const { centre, size } = this.places.get(units[0]);
    const place = [units[0].input % columns, Math.floor(units[0].input / columns)];
    const box = [...centre.map((x, i) => x - (place[i] + 0.5) * size), columns * size, rows * size];
    Object.assign(this.pen, {
      imageSmoothingEnabled: false,
      strokeStyle: this.muted,
      lineWidth: 1,
    });
    this.pen.drawImage(imageOf(this.row, this.ink), ...box);
    this.pen.strokeRect(...box);
  }

  /** Draw a tile or a circle, with the bias as its ring. A unit that is off is crossed out. */
  drawUnit(unit) {
    const { pen, graph } = this;
    const { node, bias } = unit;
    const { centre, size, lanes } = this.places.get(unit);
    const [left, top] = centre.map((x) => x - size / 2);
    const outline = (color, width, fill = "transparent") => {
      Object.assign(pen, { strokeStyle: color, lineWidth: width, fillStyle: fill });
      pen.beginPath();
      pen.roundRect(left, top, size, size, hasTile(unit) ? 2 : size / 2);
      pen.fill();
      pen.stroke();
    };
    const ring = Math.min(
      1 + (4 * Math.abs(this.values[bias] ?? 0)) / this.largest,
      size / 8 + 0.5,
    );
    const isOff = isFlat(graph, unit);
    outline(this.ink, ring + 5 * (bias === this.chosen), isOff ? this.rule : this.card);
    pen.globalAlpha = isOff ? 0.7 : 1;
    if (hasTile(unit)) this.drawTile(unit, left, top, size);
    pen.globalAlpha = 1;
    outline(bias === null ? this.muted : colorOfSign(this.values[bias]), ring);
    const reach = (hasTile(unit) ? 0.5 : 0.35) * size;
    const slash = [-reach, reach].map((x) => [centre[0] + x, centre[1] - x]);
    if (isOff) this.line(slash, this.alarm, 1.5);
    const name = data.names[entryOf(graph, node) ?? node];
    this.setFont(hasTile(unit) || size < 26 ? 10 : 13);
    if (size > 18 && !("input" in unit) && !pixelLines.has(unit)) {
      if (hasTile(unit)) this.write(name, [left + 2, top + 7], "left", this.ink, size - 4);
      else this.write(name, centre, "center", this.ink, size - 3);
    }
    if (pixelLines.has(unit) && lanes === 1)
      this.write(name, [left - 5, top + 5], "right", this.ink);
    const spot = pixelLines.has(unit) ? [left, top] : centre;
    const radius = pixelLines.has(unit) ? 0 : size / 2;
    if (bias !== null) this.marks.push({ weight: bias, ends: [spot, spot], radius });
  }

  /** What the unit has learned: its weights as an image, or its output as a map or a curve. */
  drawTile(unit, left, top, size) {
    const isImage = pixelLines.has(unit);
    const numbers = isImage
      ? this.pixelWeights(unit, left, top, size)
      : overGrid.get(data.twins[unit.node]);
    if (!isImage && dimensions === 1) {
      const [low, high] = spanOf([0, ...numbers], 0.12);
      const at = (share, x) => [left + share * size, top + (size * (high - x)) / (high - low)];
      this.line([at(0, 0), at(1, 0)], this.rule, 1);
      const curve = Array.from(numbers, (x, i) => at(i / (numbers.length - 1), x));
      return this.line(curve, this.ink, 1.5);
    }
    const largest = largestOf(numbers);
    const shade = (i) => [colorOfSign(numbers[i]), (0.9 * Math.abs(numbers[i])) / largest];
    tiles.set(unit, bitmap(isImage ? data.imageShape : [side, side], shade, tiles.get(unit)));
    this.pen.imageSmoothingEnabled = !isImage;
    this.pen.drawImage(tiles.get(unit), left, top, size, size);
  }

  /** The unit's weight for each pixel. Also notes where each lies in the tile, for clicks. */
  pixelWeights(unit, left, top, size) {
    const [rows, columns] = data.imageShape;
    const numbers = new Float64Array(rows * columns);
    for (const [from, , weight] of pixelLines.get(unit)) {
      const { input } = units[from];
      const x = left + (((input % columns) + 0.5) * size) / columns;
      const spot = [x, top + ((Math.floor(input / columns) + 0.5) * size) / rows];
      numbers[input] += this.values[weight];
      this.marks.push({ weight, ends: [spot, spot], radius: size / Math.max(rows, columns) / 2 });
    }
    return numbers;
  }
}
