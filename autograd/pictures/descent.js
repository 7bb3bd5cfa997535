// One step of gradient descent on the page's graph, and the curve that it slides down.

import { BLUE, Chart, evenly, ORANGE, spanOf } from "../pages/chart.js";
import { digits, enoughDigits, faithful, numeral, say, times } from "../pages/text.js";
import { Working } from "../pages/working.js";

const MOST_UPDATES = 12;
const WORK_PER_CURVE = 1.5e5; // A limit on nodes computed, which keeps a large graph quick

/** The output as one leaf alone changes. `reach` is the number that a step moves the leaf to. */
export function slice(graph, leaf, reach = graph.values[leaf]) {
  const at = graph.values[leaf];
  const radius = Math.max(Math.abs(at) / 2, 1.5 * Math.abs(reach - at), 2);
  const count = Math.max(Math.min(Math.floor(WORK_PER_CURVE / graph.exact.size), 81), 13);
  const points = evenly([at - radius, at + radius], count).map((x) => [
    x,
    graph.outputWith(leaf, x),
  ]);
  const [here, slope] = [[at, graph.values[graph.output]], graph.gradients[leaf]];
  const next = reach === at ? null : [reach, graph.outputWith(leaf, reach)];
  return {
    leaf,
    points,
    here,
    slope,
    next,
    hasRing: next?.every(Number.isFinite),
  };
}

export function drawSlice(canvas, { leaf, points, here, slope, next }) {
  const ends = [points[0][0], points.at(-1)[0]];
  const heights = spanOf([...points, here, next ?? here].map(([, y]) => y));
  const chart = new Chart(
    canvas,
    { name: data.names[leaf], span: ends },
    { name: data.names.at(-1), span: heights },
  );
  chart.curve(points, BLUE, 2.5);
  chart.curve(
    ends.map((x) => [x, here[1] + slope * (x - here[0])]),
    ORANGE,
    2,
    [7, 4],
  );
  if (next) chart.dot(chart.at(next), 5, chart.card, chart.ink, 2);
  chart.dot(chart.at(here), 5, ORANGE);
}

/** Update every weight. Gives what to write about it, and the slice along the `chosen` leaf. */
export function descend(graph, rate, chosen) {
  const working = new Working(graph);
  const updates = new Map(
    graph.weights.map((w) => [w, data.descend([graph.values[w], graph.gradients[w], rate])]),
  );
  const lost = graph.weights.find((weight) => !Number.isFinite(updates.get(weight)));
  if (lost !== undefined)
    return { lines: [], trouble: say("not_finite", { name: data.names[lost] }) };

  const listed = [...new Set([chosen, ...graph.weights])].filter((x) => updates.has(x));
  const lines = listed.slice(0, MOST_UPDATES).map((weight) => {
    const [name, next] = [data.names[weight], updates.get(weight)];
    const count = enoughDigits(graph.values[weight], next);
    const numbers = faithful(() => {
      const [old, change] = [
        numeral(graph.values[weight], count),
        times([rate, graph.gradients[weight]]),
      ];
      return { text: `${old.text} − ${change.text} = `, number: old.number - change.number };
    }, next);
    const rule = `${name} ← ${name} − η·${working.gradientName(weight).text}`;
    return `${rule} = ${numbers?.text ?? ""}${digits(next, count)}`;
  });
  if (listed.length > lines.length)
    lines.push(say("more_factors", { count: listed.length - lines.length }));

  const curve = slice(graph, chosen, updates.get(chosen));
  const [before, start] = [graph.values[graph.output], graph.values.slice()];
  for (const [weight, number] of updates) graph.set(weight, number);
  graph.run();
  const after = graph.values[graph.output];
  const count = enoughDigits(before, after);
  const parts = {
    name: data.names.at(-1),
    before: digits(before, count),
    after: digits(after, count),
  };
  return {
    start,
    rate,
    lines,
    curve,
    effect: say("effect", parts),
    trouble: after > before ? say("overshot") : null,
  };
}

/** Redo the `last` step, to describe it for another `chosen` leaf. */
export function descendAgain(graph, last, chosen) {
  if (!last.start) return last;
  for (const weight of graph.weights) graph.set(weight, last.start[weight]);
  graph.run();
  return descend(graph, last.rate, chosen);
}
