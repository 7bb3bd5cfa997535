// Training as Python's `fit` does it, and a record of the epochs to go back through.

const MOST_KEPT = 4e6; // Numbers in the record. Beyond that, it keeps every other epoch.
const STATES = data.state.length / data.trained.length;

/** Put a sample into a graph and compute it. Only a step of training has a key for dropout. */
export function present(graph, inputs, targets = data.y[0], key = data.key.quiet) {
  graph.values[data.key.node] = key;
  for (let i = 0; i < inputs.length; i++) graph.values[data.inputs[i]] = inputs[i];
  for (let i = 0; i < targets.length; i++) graph.values[data.targets[i]] = targets[i];
  graph.forward();
}

export function loadWeights(graph, weights) {
  for (let i = 0; i < weights.length; i++) graph.values[data.trained[i]] = weights[i];
}

/** A moment is all that training goes on from. Those of a `Training` never change. */
export class Training {
  constructor(graph) {
    this.graph = graph;
    this.output = data.twins.at(-1);
    const weights = Float64Array.from(data.trained, (node) => graph.values[node]);
    const [steps, rate] = data.settings;
    const start = { epoch: 0, weights, state: data.state, steps, dice: BigInt(data.shuffler[0]) };
    this.rate = rate;
    this.moments = [{ ...start, loss: workOn(this.meanLoss()).value }];
    this.goTo(0);
  }

  get now() {
    return this.moments[this.index];
  }

  goTo(index) {
    this.index = index;
    this.underway = null;
    this.progress = 0;
    this.hasDiverged = false;
  }

  /** Work on the next epoch until it ends or the time is up. Says whether it ended. */
  advance(deadline = Infinity) {
    this.underway ??= this.epoch(this.now);
    const result = workOn(this.underway, deadline);
    if (!result.done) return false;
    this.underway = null;
    this.hasDiverged = result.value === null;
    if (!this.hasDiverged) this.record(result.value);
    return true;
  }

  /** What came after the present moment is given up. */
  record(moment) {
    this.moments.length = this.index + 1;
    const size = data.trained.length + data.state.length + 100;
    if (this.moments.length * size > MOST_KEPT) {
      this.moments = this.moments.filter((_, i) => i % 2 === 0 || i === this.index);
    }
    this.index = this.moments.push(moment) - 1;
  }

  /** It pauses now and then, so that the page can answer. Gives null if training diverges. */
  *epoch(before) {
    const { graph } = this;
    const [weights, state] = [before.weights.slice(), Float64Array.from(before.state)];
    const [order, keys, dice] = shuffled(before.dice, data.X.length);
    let { steps } = before;
    loadWeights(graph, weights);
    for (let first = 0; first < order.length; first += data.batchSize) {
      const gradients = yield* this.meanGradients(order.slice(first, first + data.batchSize), keys);
      steps += 1;
      this.progress = first / order.length;
      if (!update(weights, gradients, state, [steps, this.rate, ...data.settings.slice(2)]))
        return null;
      loadWeights(graph, weights);
    }
    const loss = yield* this.meanLoss();
    return Number.isFinite(loss)
      ? { epoch: before.epoch + 1, weights, state, steps, dice, loss }
      : null;
  }

  *meanGradients(rows, keys = []) {
    const { graph, output } = this;
    const sums = new Float64Array(data.trained.length);
    for (const row of rows) {
      present(graph, data.X[row], data.y[row], keys[row]);
      graph.backward(output);
      if (!Number.isFinite(graph.values[output])) return sums.fill(NaN);
      for (let i = 0; i < sums.length; i++) sums[i] += graph.gradients[data.trained[i]];
      if (row % 16 === 0) yield;
    }
    return sums.map((sum) => sum / rows.length);
  }

  *meanLoss() {
    let sum = 0;
    for (const [row, inputs] of data.X.entries()) {
      present(this.graph, inputs, data.y[row]);
      sum += this.graph.values[this.output];
      if (row % 16 === 0) yield;
    }
    return sum / data.X.length;
  }
}

/** Go on with a generator until it is done or the time is up. */
export function workOn(work, deadline = Infinity) {
  let result = work.next();
  while (!result.done && performance.now() < deadline) result = work.next();
  return result;
}

/** The optimizer's rule for each weight. Says whether all numbers stayed finite. */
function update(weights, gradients, state, settings) {
  const given = new Float64Array(2 + STATES + settings.length);
  given.set(settings, 2 + STATES);
  for (let i = 0; i < weights.length; i++) {
    given[0] = weights[i];
    given[1] = gradients[i];
    for (let k = 0; k < STATES; k++) given[2 + k] = state[i * STATES + k];
    const results = data.update(given);
    if (!Number.isFinite(gradients[i]) || !results.every(Number.isFinite)) return false;
    weights[i] = results[0];
    for (let k = 0; k < STATES; k++) state[i * STATES + k] = results[1 + k];
  }
  return true;
}

/** The rows in the order of one draw each from NumPy's PCG64, their keys, and its next state. */
function shuffled(start, count) {
  const [multiplier, increment] = [0x2360ed051fc65da44385df649fccf645n, BigInt(data.shuffler[1])];
  let dice = start;
  const draws = Array.from({ length: count }, () => {
    dice = BigInt.asUintN(128, dice * multiplier + increment);
    const [bits, turn] = [BigInt.asUintN(64, (dice >> 64n) ^ dice), dice >> 122n];
    return BigInt.asUintN(64, (bits >> turn) | (bits << (64n - turn)));
  });
  const order = [...draws.keys()].sort((a, b) => (draws[a] < draws[b] ? -1 : 1));
  return [order, draws.map((draw) => Number(draw % BigInt(data.key.count))), dice];
}

/** The text of a file for `nn.load`, with the weights that this graph holds. */
export function modelFile(graph) {
  const text = (x) =>
    Array.isArray(x) ? `[${x.map(text)}]` : (graph.values[x.node] ?? x).toExponential();
  const weights = data.file.weights.map(([name, x]) => `${JSON.stringify(name)}: ${text(x)}`);
  return `${data.file.rest.slice(0, -1)}, "weights": {${weights.join(", ")}}}\n`;
}
