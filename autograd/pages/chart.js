// Drawing on a canvas.

import { digits } from "./text.js";

export const [BLUE, ORANGE] = ["#2f7ed8", "#e8710a"];

/** A canvas, cleared and as sharp as the screen. Its units are CSS pixels. */
export class Sheet {
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [width, height] = [this.width, this.height].map((x) => Math.round(x * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const style = getComputedStyle(canvas);
    for (const name of ["ink", "muted", "rule", "card", "alarm"]) {
      this[name] = style.getPropertyValue(`--${name}`);
    }
    this.pen = canvas.getContext("2d");
    this.pen.reset();
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.textBaseline = "middle";
    this.fontFamily = style.fontFamily;
    this.setFont(13);
  }

  setFont(size) {
    this.pen.font = `${size}px ${this.fontFamily}`;
  }

  line(pixels, color, width = 2, dashes = []) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: color, lineWidth: width, lineJoin: "round" });
    pen.setLineDash(dashes);
    pen.beginPath();
    let isDown = false; // A number that is not finite leaves a gap.
    for (const [x, y] of pixels) {
      if (isDown) pen.lineTo(x, y);
      else pen.moveTo(x, y);
      isDown = Number.isFinite(x + y);
    }
    pen.stroke();
  }

  dot([x, y], radius, fill, outline = this.card, width = 1) {
    const { pen } = this;
    Object.assign(pen, { fillStyle: fill, strokeStyle: outline, lineWidth: width });
    pen.setLineDash([]);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }

  write(text, [x, y], textAlign = "center", color = this.muted, room = this.width) {
    Object.assign(this.pen, { fillStyle: color, textAlign }).fillText(text, x, y, room);
  }
}

/** A canvas with two axes. An axis is {name, span}, and may say how to `write` its ticks. */
export class Chart extends Sheet {
  constructor(canvas, across, up) {
    super(canvas);
    Object.assign(this, { across, up, left: 56, top: 22 });
    Object.assign(this, { right: this.width - 14, bottom: this.height - (across.name ? 36 : 20) });
    for (const [number, text] of ticks(across, (this.right - this.left) / 80)) {
      const [x] = this.at([number, 0]);
      this.line(
        [this.top, this.bottom].map((y) => [x, y]),
        this.rule,
        1,
      );
      this.write(text, [x, this.bottom + 11]);
    }
    for (const [number, text] of ticks(up, (this.bottom - this.top) / 22)) {
      const [, y] = this.at([0, number]);
      this.line(
        [this.left, this.right].map((x) => [x, y]),
        this.rule,
        1,
      );
      this.write(text, [this.left - 5, y], "right", this.muted, this.left - 6);
    }
    this.write(across.name, [(this.left + this.right) / 2, this.height - 8], "center", this.ink);
    this.write(up.name, [2, 9], "left", this.ink);
    this.pen.beginPath();
    this.pen.rect(
      this.left - 6,
      this.top - 6,
      this.right - this.left + 12,
      this.bottom - this.top + 12,
    );
    this.pen.clip();
  }

  /** The pixel at which a point of the data is drawn. */
  at([x, y]) {
    const share = (number, { span: [low, high] }) => (number - low) / (high - low);
    return [
      this.left + share(x, this.across) * (this.right - this.left),
      this.bottom - share(y, this.up) * (this.bottom - this.top),
    ];
  }

  curve(points, ...style) {
    const pixels = points.map((point) => this.at(point));
    this.line(pixels, ...style);
  }
}

/** The range of the finite `numbers`, with a margin. */
export function spanOf(numbers, margin = 0.08) {
  const finite = numbers.filter(Number.isFinite);
  if (!finite.length) return [0, 1];
  const [low, high] = [Math.min, Math.max].map((f) => finite.reduce((a, b) => f(a, b)));
  const room = margin * (high - low) || Math.abs(high) / 2 || 1;
  return [low - room, high + room];
}

export const evenly = ([low, high], count) =>
  Array.from({ length: count }, (_, i) => low + ((high - low) * i) / (count - 1));

function ticks({ span: [low, high], least = 0, write }, most) {
  const rough = Math.max((high - low) / Math.max(most, 2), least);
  const gap = [1, 2, 5, 10]
    .map((x) => x * 10 ** Math.floor(Math.log10(rough)))
    .find((x) => x >= rough);
  const first = Math.ceil(low / gap);
  const count = Math.floor(high / gap) - first + 1;
  const needed = Math.ceil(Math.log10(Math.max(-low, high) / gap)) + 1;
  return Array.from({ length: count || 0 }, (_, i) => (first + i) * gap).map((number) => [
    number,
    write?.(number) ?? digits(number, Math.min(Math.max(needed, 5), 17)),
  ]);
}
