// Values and gradients, worked out as Python's `explain` does it.

import {
  atom,
  canSay,
  digits,
  equation,
  faithful,
  filled,
  negated,
  numeral,
  partial,
  productOf,
  say,
  sumOf,
  words,
  written,
} from "./text.js";
import { sum, View } from "./view.js";

const [MOST_PATHS, MOST_ROUTES, MOST_FACTORS, MOST_OPENED] = [8, 8, 12, 24];
const MOST_REASONS = 3;
const [DEEPEST_FORMULA, LONGEST_FORM] = [4, 160];
const [steps, shown] = [data.steps, data.shown].map((x) => new Set(x));
const siblings = new Map(data.siblings);
const bySize = (a, b) => Math.abs(a.factor) - Math.abs(b.factor);

/** Writes equations for the graph's current numbers. The node `also` is treated as shown. */
export class Working {
  constructor(graph, also) {
    this.graph = graph;
    this.view = new View(graph, (node) => shown.has(node) || node === also);
    this.mentioned = new Set();
  }

  title(node) {
    return { text: data.names[node], rank: data.ranks[node], number: this.graph.values[node] };
  }

  gradientName(node) {
    return partial(this.title(this.graph.output), this.title(node), this.graph.gradients[node]);
  }

  /** A node as a name, a number or its own formula. `depth` counts nesting within an equation. */
  term(node, numeric, depth) {
    const { graph } = this;
    const taken = !shown.has(node) && graph.branch(node);
    if (taken) return this.term(graph.operands[node][taken], numeric, depth);
    const isStep = (depth === undefined || depth > DEEPEST_FORMULA) && steps.has(node);
    const isNamed = isStep || (depth !== undefined && shown.has(node));
    if (graph.rows[node] && !isNamed) return this.formula(node, numeric, depth);
    if (numeric || node >= graph.size) return numeral(graph.values[node]);
    this.mentioned.add(node);
    return atom(this.title(node));
  }

  formula(node, numeric, depth) {
    const { graph } = this;
    const [row, operands] = [graph.rows[node], graph.operands[node]];
    const terms = operands.map((x) =>
      this.term(x, numeric, depth === undefined ? depth : depth + 1),
    );
    if (graph.branch(node) && operands[0] >= graph.size) {
      terms[0].text = terms[0].number ? "True" : "False";
    }
    if (siblings.has(node)) {
      // A softmax's last operand says which output it is. Write that output's score in its place.
      const own = graph.values[operands.at(-1)];
      terms[terms.length - 1] = { ...terms[own], number: own };
    }
    return filled(row.written, terms, row);
  }

  /** The node's name and formula. Unless `isSecret`, also the formula in numbers and the value. */
  equation(node, isSecret = false) {
    const value = this.graph.values[node];
    if (!this.graph.rows[node]) return equation(this.title(node), [numeral(value)]);
    const symbolic = inNames(() => this.formula(node, false, 0), value);
    const numeric = () => [faithful(() => this.formula(node, true, 0), value), numeral(value)];
    return equation(this.title(node), [symbolic, ...(isSecret ? [] : numeric())]);
  }

  /** "∂L/∂z = p − 1" for the right class's score, or "= p" for another, if a loss makes it so. */
  error(score) {
    const { graph } = this;
    const probabilities = graph.users[score].filter(
      (x) => siblings.has(x) || graph.rows[x].name === "sigmoid",
    );
    if (!probabilities.length) return null;
    const [first, gradient] = [probabilities[0], graph.gradients[score]];
    const scores = graph.operands[first].slice(0, -1);
    const k = scores.indexOf(score);
    const name = k < 0 ? data.names[first] : siblings.get(first)[k];
    const p =
      k < 0 ? graph.values[first] : graph.rows[first].value([...scores.map(this.numberOf), k]);
    const target = [0, 1].find((y) => Math.abs(p - y - gradient) <= 1e-9 * Math.abs(gradient));
    if (target === undefined) return null;
    return equation(this.gradientName(score), [
      words(target ? `${name} − 1` : name),
      numeral(gradient),
    ]);
  }

  numberOf = (node) => this.graph.values[node];

  /** Which class each probability that a path passes through stands for. */
  classes(nodes) {
    const isPicked = (x) => siblings.has(x) && this.graph.gradients[x] !== 0;
    return nodes
      .filter(isPicked)
      .slice(0, MOST_REASONS)
      .map((x) => {
        const count = this.graph.values[this.graph.operands[x].at(-1)];
        return `${data.names[x]}: ${say("class_of", { count })}`;
      });
  }

  /** The local derivative along a single operation. */
  local({ target, operand }, numeric) {
    const { graph } = this;
    const [row, operands] = [graph.rows[target], graph.operands[target]];
    if (!siblings.has(target)) {
      const exactAt = (i) => ({ ...words(""), number: graph.values[operands[i] ?? target] });
      const termAt = (i) => this.term(operands[i] ?? target, numeric);
      return written(row.locals[operand], termAt, exactAt);
    }
    const isOwn = graph.values[operands.at(-1)] === operand;
    const number = row.value([...operands.slice(0, -1).map((x) => graph.values[x]), operand]);
    const other = numeric ? numeral(number) : { ...words(siblings.get(target)[operand]), number };
    return written(row.locals[isOwn ? 0 : 1], (i) => (i ? other : this.term(target, numeric)));
  }

  /** ∂target/∂source, marked as direct if the source also acts through another shown node. */
  symbol({ source, target }) {
    const name = partial(this.title(target), this.title(source));
    return this.view.hasDetour({ source, target })
      ? words(`(${name.text})_${say("direct")}`)
      : name;
  }

  /** An edge's symbol, its formula, the formula in numbers, and its value. */
  opened(edge) {
    const { paths, count } = this.view.routes(edge, MOST_ROUTES);
    const overRoutes = (write) => {
      const terms = paths.toSorted(asWritten).map((route) => this.route(route.edges, write));
      if (count > paths.length)
        terms.push(words(say("more_terms", { count: count - paths.length })));
      return terms.length ? sumOf(terms) : numeral(0);
    };
    const symbolic = inNames(() => overRoutes((step) => this.local(step, false)), edge.factor);
    const inNumbers = (write) => faithful(() => overRoutes(write), edge.factor);
    let numeric = inNumbers((step) => this.local(step, true));
    if (!numeric || numeric.text.length > LONGEST_FORM / 2) {
      numeric = inNumbers((step) => numeral(step.factor));
    }
    const hasValue = !Number.isNaN(symbolic.number) || Number.isNaN(edge.factor);
    const forms = [hasValue && symbolic, numeric].filter((x) => x?.text?.length <= LONGEST_FORM);
    return equation(this.symbol(edge), [...forms, numeral(edge.factor)]);
  }

  /** The factors along a route, with those that are always 1 or −1 reduced to a sign. */
  route(edges, write) {
    const { graph } = this;
    const isSign = ({ target, operand }) =>
      graph.rows[target].signs[operand] || graph.branch(target);
    const rest = edges.filter((edge) => !isSign(edge));
    if (rest.length > MOST_FACTORS) {
      return productOf([...rest.slice(0, 2).map(write), words("…"), ...rest.slice(-2).map(write)]);
    }
    const terms = rest.length ? rest.map(write) : [numeral(1)];
    if (edges.filter((edge) => isSign(edge) && edge.factor < 0).length % 2) {
      terms[0] = negated(terms[0]);
    }
    return productOf(terms);
  }

  /** The operation that makes an edge's factor vanish, if there is one. */
  whySmall(edge) {
    const { graph } = this;
    const factor = this.symbol(edge).text;
    const [route] = this.view.routes(edge, 1).paths;
    if (!route) return say("vanishes", { factor, cause: say("other_branch") });
    if (Math.abs(edge.factor) < data.limits.tiny * Math.abs(route.product)) {
      return say("terms_cancel", { factor });
    }
    const flatness = (step) => `flat_${graph.rows[step.target].name}`;
    const isFlat = (step) =>
      canSay(flatness(step)) &&
      Math.abs(step.factor) < data.limits.flat &&
      !this.isEven(step.target);
    const [step] = route.edges.filter((x) => x.factor === 0 || isFlat(x)).sort(bySize);
    if (!step) return null;
    const name = this.local(step, false).text;
    let cause = say(name === "0" ? "times_zero" : "zero_factor", { name });
    const error = isFlat(step) && this.error(step.source);
    if (error && Math.abs(graph.gradients[step.source]) > 100 * Math.abs(step.factor)) {
      return say("loss_cancels", { what: say(flatness(step)), equation: error });
    }
    if (isFlat(step)) {
      const [at, slope] = [digits(graph.values[step.source]), digits(step.factor)];
      cause = say("passes_through", { what: say(flatness(step)), at, slope });
    }
    return say(edge.factor ? "nearly_vanishes" : "vanishes", { factor, cause });
  }

  /** Whether this is a softmax whose slopes are small only because it has many classes. */
  isEven(node) {
    if (!siblings.has(node)) return false;
    const scores = this.graph.operands[node].slice(0, -1).map(this.numberOf);
    const top = this.graph.rows[node].value([...scores, scores.indexOf(Math.max(...scores))]);
    const { flat } = data.limits;
    return top < 1 - flat && this.numberOf(node) > flat / scores.length;
  }

  /** An equation for each hidden node whose name has been mentioned. */
  definitions() {
    const lines = [];
    for (const node of this.mentioned) {
      if (!shown.has(node) && lines.length < MOST_OPENED) lines.push(this.equation(node));
    }
    this.mentioned.clear();
    return lines;
  }

  /** A gradient as a sum over paths, its factors opened, and why it vanishes if it does. */
  chainRule(node) {
    const gradient = this.graph.gradients[node];
    const { paths, count } = this.view.paths(node, MOST_PATHS);
    const products = paths.map((path) => path.product);
    const isRescued =
      count === paths.length &&
      Math.abs(gradient - sum(products)) > 1e-9 * sum(products.map(Math.abs)) + 1e-15;
    const remainder = products.at(-1) === 0 ? 0 : gradient - sum(products);
    const overPaths = (write, rest, plus) => {
      const terms = [...paths.map(write), ...(count > paths.length ? [rest()] : [])];
      return sumOf(terms, plus);
    };
    const product = (write) => (path) => {
      const terms = ends(path.edges).map(write);
      const hidden = path.edges.length - terms.length;
      if (hidden) terms.splice(MOST_FACTORS / 2, 0, words(say("more_factors", { count: hidden })));
      return productOf(terms);
    };
    const edges = new Map();
    for (const edge of paths.flatMap((path) => ends(path.edges))) {
      edges.set(`${edge.source} ${edge.target}`, edge);
    }
    const smaller = () => words(say("smaller_paths", { count: count - paths.length }));
    const rest = () => numeral(remainder);
    const inNumbers = (write, plus) => faithful(() => overPaths(write, rest, plus), gradient);
    const [asSymbols, asNumbers] = [(x) => this.symbol(x), (x) => numeral(x.factor)].map(product);
    const forms = () => [
      overPaths(asSymbols, smaller, "\n+ "),
      inNumbers(asNumbers, "\n+ "),
      inNumbers((path) => numeral(path.product)),
    ];
    const all = [...(edges.size ? forms() : []), numeral(gradient)];
    this.mentioned.clear();
    const factors = [...edges.values()].slice(0, MOST_OPENED).map((edge) => this.opened(edge));
    const isOneFactor = count === 1 && edges.size === 1; // The gradient is just that factor.
    const name = this.gradientName(node);
    const onPaths = [...new Set([...edges.values()].map((edge) => edge.source))];
    const errors = onPaths.flatMap((x) => this.error(x) ?? []).slice(0, MOST_REASONS);
    return {
      sum: isOneFactor ? factors.pop() : equation(name, all, edges.size ? "\n= " : " = "),
      factors: [...factors, ...errors, ...this.definitions(), ...this.classes(onPaths)],
      reasons: isRescued ? [say("rescued")] : this.reasons(node, paths[0]),
    };
  }

  reasons(node, largest) {
    if (!largest) {
      return [
        say("vanishes", { factor: this.gradientName(node).text, cause: say("other_branch") }),
      ];
    }
    if (Math.abs(this.graph.gradients[node]) < data.limits.tiny * Math.abs(largest.product)) {
      return [say("paths_cancel")];
    }
    const edges = largest.edges.toSorted(bySize);
    const reasons = edges.slice(0, MOST_FACTORS).flatMap((edge) => this.whySmall(edge) ?? []);
    if (reasons.length || !(Math.abs(largest.product) < data.limits.tiny)) {
      return reasons.slice(0, MOST_REASONS);
    }
    const count = edges.filter((edge) => Math.abs(edge.factor) < 1).length;
    const smallest = `${this.symbol(edges[0]).text} = ${digits(edges[0].factor)}`;
    return [say("shrinks", { count, smallest })];
  }

  /** The sentence that says where a NaN in the output began, if there is one. */
  nanNote() {
    const { graph } = this;
    if (!Number.isNaN(graph.values[graph.output])) return null;
    return say("nan_begins", { where: this.equation(graph.nanOrigin(graph.output)) });
  }
}

/** A formula in names. It is written even if its rounded constants do not give `number`. */
const inNames = (write, number) => faithful(write, number) ?? write();

/** Of a long path, only the two ends are written out. */
function ends(edges) {
  const half = MOST_FACTORS / 2;
  return edges.length > MOST_FACTORS ? [...edges.slice(0, half), ...edges.slice(-half)] : edges;
}

function asWritten(a, b) {
  const i = a.edges.findIndex((edge, k) => edge.operand !== b.edges[k]?.operand);
  return i < 0 ? 0 : a.edges[i].operand - b.edges[i].operand;
}
