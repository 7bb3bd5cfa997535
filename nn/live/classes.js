// From a classifier's outputs to its class, and to what each class scored.

import { digits } from "../../autograd/pages/text.js";

export const colorOf = (kind) => data.colors[kind % data.colors.length];

/** The class of the largest output. A single output is compared with a threshold. */
export function classOf(outputs) {
  if (outputs.length > 1) return outputs.indexOf(Math.max(...outputs));
  return Number(outputs[0] > data.classes.cut);
}

/** Each class's probability as text, or its score if the outputs are not probabilities. */
export function perClass(outputs) {
  const percent = (p) => `${Number.isNaN(p) ? "nan" : (100 * p).toFixed(1)}%`;
  if (data.classes.probabilities) return data.classes.probabilities(outputs).map(percent);
  return outputs.length > 1 ? outputs.map((x) => digits(x, 3)) : null;
}
