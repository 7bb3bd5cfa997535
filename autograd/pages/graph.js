// The engine: a forward and a backward pass. `data.rows` holds the operations, with every formula,
// as operations.py wrote them. A graph's `rows` has each node's operation, or null for a leaf.

/** Nodes are numbered so that operands come first. Plain numbers are kept after the nodes. */
export class Graph {
  constructor({ numbers, rows, operands, weights }) {
    this.values = Float64Array.from(numbers);
    this.gradients = new Float64Array(numbers.length);
    this.rows = rows.map((row) => data.rows[row] ?? null);
    this.operands = operands;
    this.weights = weights;
    this.size = rows.length;
    this.used = new Uint8Array(numbers.length);
    this.varies = new Uint8Array(numbers.length);
    this.gathered = new Float64Array(operands.reduce((most, x) => Math.max(most, x.length), 0));
    for (const weight of weights) this.varies[weight] = 1;
    for (const [node, own] of operands.entries()) {
      this.varies[node] ||= own.some((operand) => this.varies[operand]);
    }
  }

  /** The numbers of a node's operands, in an array that the next call overwrites. */
  gather(node) {
    const operands = this.operands[node];
    for (let k = 0; k < operands.length; k++) this.gathered[k] = this.values[operands[k]];
    return this.gathered;
  }

  slopes(node) {
    return this.rows[node].slopes(this.gather(node));
  }

  compute(node) {
    return this.rows[node] ? this.rows[node].value(this.gather(node)) : this.values[node];
  }

  forward() {
    for (let node = 0; node < this.size; node++) this.values[node] = this.compute(node);
  }

  backward(output) {
    const { gradients, used } = this;
    gradients.fill(0);
    used.fill(0);
    gradients[output] = used[output] = 1;
    for (let node = output; node >= 0; node--) {
      const gradient = this.complete(node);
      if (!this.rows[node] || !used[node]) continue;
      const operands = this.operands[node];
      const slopes = this.slopes(node);
      for (let k = 0; k < operands.length; k++) {
        if (slopes[k] === 0 && (this.rows[node].selects || this.meetsZero(node, k))) continue;
        used[operands[k]] = 1;
        const share = gradient * slopes[k];
        gradients[operands[k]] += Number.isNaN(share) ? this.settle(node, k, slopes[k]) : share;
      }
    }
  }

  /** A node's gradient, once all its users have had their turn. */
  complete(node) {
    return this.gradients[node];
  }

  /** Whether an operand is paired with a 0 that no weight can change. */
  meetsZero(node, k) {
    const partner = this.operands[node][this.rows[node].partners[k]];
    return this.values[partner] === 0 && !this.varies[partner];
  }

  /** What to pass back to operand k when gradient × slope is NaN, as 0 × inf is. */
  settle(node, k, slope) {
    const moves = this.varies[this.operands[node][k]] && !this.meetsZero(node, k);
    const atPole = moves && this.rows[node].pole(this.gather(node));
    return data.passBack([this.gradients[node], slope, Number(atPole)]);
  }
}

/** The graph as a textbook has it. Where that would lose digits, the exact graph supplies them. */
export class TextbookGraph extends Graph {
  constructor() {
    super(data.plain);
    this.exact = new Graph(data.exact);
    this.output = this.size - 1;
    this.users = this.rows.map(() => []);
    for (const [node, operands] of this.operands.entries()) {
      for (const operand of new Set(operands)) this.users[operand]?.push(node);
    }
  }

  set(leaf, number) {
    this.exact.values[data.twins[leaf]] = number;
  }

  /** Bring every number up to date. */
  run() {
    this.exact.forward();
    this.exact.backward(data.twins[this.output]);
    this.forward();
    this.backward(this.output);
  }

  /** The output if this leaf held another number. */
  outputWith(leaf, number) {
    this.set(leaf, number);
    this.exact.forward();
    this.set(leaf, this.values[leaf]);
    return this.exact.values[data.twins[this.output]];
  }

  compute(node) {
    return this.exact.values[data.twins[node]];
  }

  complete(node) {
    const own = this.gradients[node];
    const exact = this.exact.gradients[data.twins[node]];
    const isLost = Number.isNaN(own) || (!Number.isFinite(own) && exact !== 0);
    if (isLost || !this.rows[node]) this.gradients[node] = exact;
    return this.gradients[node];
  }

  /** Which operand a `where` or a lookup takes; for any other node, undefined. */
  branch(node) {
    const [name, first] = [this.rows[node]?.name, this.values[this.operands[node]?.[0]]];
    if (name === "where") return first !== 0 ? 1 : 2;
    return name === "lookup" ? 1 + first : undefined;
  }

  /** The node where the NaN in `start` began. */
  nanOrigin(start) {
    let node = start;
    for (;;) {
      const taken = this.branch(node);
      const operands = taken ? [this.operands[node][taken]] : this.operands[node];
      const earlier = operands.find((x) => x < this.size && Number.isNaN(this.values[x]));
      if (earlier === undefined) return node;
      node = earlier;
    }
  }
}
