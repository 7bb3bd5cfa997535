// Training as Python's `fit` does it.

import { classOf } from "./classes.js";

const ROWS_PER_PAUSE = 16; // The generators pause this often, so that the page stays responsive.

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

export const outputsOf = (graph) => data.outputs.map((node) => graph.values[node]);
export const slotOf = new Map(data.trained.map((node, slot) => [node, slot]));
export const lossNode = data.twins.at(-1);

/** Run a generator until it is done or the time is up. */
export function workOn(work, deadline = Infinity) {
  let result = work.next();
  while (!result.done && performance.now() < deadline) result = work.next();
  return result;
}

/** The first checkpoint, or "point": the weights and all else that training needs to resume. */
export function firstPoint(graph) {
  const { settings, steps, state, shuffler } = data.start;
  const weights = Float64Array.from(data.trained, (node) => graph.values[node]);
  return { settings, steps, state, weights, dice: BigInt(shuffler[0]) };
}

/** Train one epoch from a checkpoint. Gives the next checkpoint, or null if training diverges.
 *
 * A `watcher` is told of each update of the weight in its `slot`, before that update is made.
 */
export function* epoch(graph, before, settings, watcher = null) {
  const optimizer = data.optimizers[settings.optimizer];
  const isSame = settings.optimizer === before.settings.optimizer;
  const weights = before.weights.slice();
  const state = new Float64Array(isSame ? before.state : optimizer.states * weights.length);
  const [order, keys, dice] = shuffled(before.dice, data.trainingRows);
  let steps = isSame ? before.steps : 0;
  for (let first = 0; first < order.length; first += settings.batchSize) {
    const rows = order.slice(first, first + settings.batchSize);
    const [sums, own] = [new Float64Array(weights.length), []];
    loadWeights(graph, weights);
    for (const [i, row] of rows.entries()) {
      present(graph, data.X[row], data.y[row], keys[row]);
      graph.backward(lossNode);
      if (!Number.isFinite(graph.values[lossNode])) return null;
      for (let k = 0; k < sums.length; k++) sums[k] += graph.gradients[data.trained[k]];
      if (watcher) own.push(graph.gradients[data.trained[watcher.slot]]);
      if ((first + i) % ROWS_PER_PAUSE === 0) yield (first + i) / order.length;
    }
    const { states, update } = optimizer;
    const given = new Float64Array(optimizer.names.length);
    given.set([++steps, settings.rate, 0, settings.decay, ...optimizer.settings], 2 + states);
    const argumentsFor = (slot) => {
      given[0] = weights[slot];
      given[1] = sums[slot] / rows.length;
      for (let k = 0; k < states; k++) given[2 + k] = state[slot * states + k];
      return given;
    };
    watcher?.note({ rows, gradients: own, given: [...argumentsFor(watcher.slot)] }, weights, keys);
    for (let slot = 0; slot < weights.length; slot++) {
      const results = update(argumentsFor(slot));
      if (!Number.isFinite(sums[slot]) || !results.every(Number.isFinite)) return null;
      weights[slot] = results[0];
      for (let k = 0; k < states; k++) state[slot * states + k] = results[1 + k];
    }
  }
  return { settings, steps, state, weights, dice };
}

/** The mean loss and the misclassified rows, for the training and then the validation data. */
export function* scoresOf(graph, weights) {
  const scores = [];
  loadWeights(graph, weights);
  for (const [row, inputs] of data.X.entries()) {
    if (row === 0 || row === data.trainingRows) scores.push({ loss: 0, rows: 0, wrong: [] });
    const score = scores.at(-1);
    present(graph, inputs, data.y[row]);
    score.loss += graph.values[lossNode];
    score.rows += 1;
    if (data.classes && classOf(outputsOf(graph)) !== data.classes.of[row]) score.wrong.push(row);
    if (row % ROWS_PER_PAUSE === 0) yield 1;
  }
  return scores.map((score) => ({ ...score, loss: score.loss / score.rows }));
}

/** Shuffle as `fit` does, by sorting the rows by one draw each from NumPy's PCG64 generator.
 *
 * Gives the rows' order, their dropout keys, and the generator's next state.
 */
function shuffled(start, count) {
  const [multiplier, increment] = [
    0x2360ed051fc65da44385df649fccf645n,
    BigInt(data.start.shuffler[1]),
  ];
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
