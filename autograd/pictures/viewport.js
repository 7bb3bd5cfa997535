// Panning and zooming the picture, and telling a tap from a drag.

const [MARGIN, TAP, LEGIBLE, READABLE, LARGEST] = [10, 12, 0.45, 0.6, 1.4];

export class Viewport {
  /** `onTap` gets a box or null. `dragger(box, pointerType)` may return a handler for the drag. */
  constructor(svg, onTap, dragger) {
    this.svg = svg;
    this.view = svg.viewBox.baseVal;
    this.parts = [...svg.querySelectorAll(".node, .edge")];
    const pointers = new Map();
    let press = null;

    svg.onpointerdown = (event) => {
      if (event.button) return;
      pointers.set(event.pointerId, event);
      const box = event.target.closest(".node");
      press = pointers.size === 1 ? { start: event, box, isTap: true } : null;
    };
    window.onpointermove = (event) => {
      const before = pointers.get(event.pointerId);
      if (!before || (press?.isTap && distance(event, press.start) <= TAP)) return;
      pointers.set(event.pointerId, event);
      if (press?.isTap)
        press = { ...press, isTap: false, drag: dragger(press.box, event.pointerType) };
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      if (other) this.zoom(distance(event, other) / distance(before, other), other);
      else if (press?.drag)
        press.drag(event.clientX - press.start.clientX, event.clientY - press.start.clientY);
      else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
    };
    window.onpointerup = window.onpointercancel = (event) => {
      if (pointers.delete(event.pointerId) && press?.isTap && event.type === "pointerup")
        onTap(press.box);
      press = null;
    };
    svg.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 500), event);
    };
  }

  get scale() {
    return this.svg.getScreenCTM().a;
  }

  pan(dx, dy) {
    const { scale } = this;
    this.view.x -= dx / scale;
    this.view.y -= dy / scale;
  }

  /** Zoom about a pointer, or about the middle. */
  zoom(wish, pointer) {
    const { view, svg } = this;
    const frame = svg.getBoundingClientRect();
    const middle = { clientX: frame.x + frame.width / 2, clientY: frame.y + frame.height / 2 };
    const { clientX, clientY } = pointer ?? middle;
    const fixed = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    const factor = Math.max(Math.min(wish, 6 / this.scale), Math.min(0.02 / this.scale, 1));
    view.x = fixed.x - (fixed.x - view.x) / factor;
    view.y = fixed.y - (fixed.y - view.y) / factor;
    view.width /= factor;
    view.height /= factor;
    this.isOwn = true;
  }

  /** Fill the frame with these parts of the picture. */
  fit(parts = this.parts) {
    const boxes = parts.map((part) => part.getBBox());
    const low = (x) => Math.min(...boxes.map((box) => box[x])) - MARGIN;
    const high = (x, size) => Math.max(...boxes.map((box) => box[x] + box[size])) + MARGIN;
    const { matrix } = this.svg.querySelector(".graph").transform.baseVal.consolidate();
    const from = new DOMPoint(low("x"), low("y")).matrixTransform(matrix);
    const to = new DOMPoint(high("x", "width"), high("y", "height")).matrixTransform(matrix);
    Object.assign(this.view, { x: from.x, y: from.y, width: to.x - from.x, height: to.y - from.y });
    if (this.scale > LARGEST) this.zoom(LARGEST / this.scale);
    this.isOwn = false;
  }

  /** Bring these parts into view: closely, if the whole picture is too small to read. */
  follow(parts) {
    if (!this.svg.getBoundingClientRect().height) return; // The picture is not on screen yet.
    if (!this.isOwn) {
      this.fit();
      if (parts.length && this.scale < READABLE) this.fit(parts);
      if (this.scale >= LEGIBLE) return;
      this.zoom(READABLE / this.scale);
      this.isOwn = false;
      if (!parts.length) this.reveal(this.svg.querySelector(".node"));
    }
    for (const part of parts.toReversed()) this.reveal(part);
  }

  reveal(part) {
    const [box, frame] = [part, this.svg].map((x) => x.getBoundingClientRect());
    const overhang = (before, after) => Math.max(before + MARGIN, 0) - Math.max(after + MARGIN, 0);
    this.pan(
      overhang(frame.left - box.left, box.right - frame.right),
      overhang(frame.top - box.top, box.bottom - frame.bottom),
    );
  }
}

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;
