// The classes that a model tells apart, if it does.

import { digits } from "../../autograd/pages/text.js";

export const colorOf = (kind) => data.colors[kind % data.colors.length];

/** The class of the largest output. A single output is cut in two. */
export function classOf(outputs) {
  if (outputs.length > 1) return outputs.indexOf(Math.max(...outputs));
  return Number(outputs[0] > data.classes.cut);
}

/** For each class, its probability; or its score, if the outputs stand for no probabilities. */
export function perClass(outputs) {
  const percent = (p) => `${Number.isNaN(p) ? "nan" : (100 * p).toFixed(1)}%`;
  if (data.classes.probabilities) return data.classes.probabilities(outputs).map(percent);
  return outputs.length > 1 ? outputs.map((x) => digits(x, 3)) : null;
}
