// A graph seen through some of its nodes, and the largest paths through it.

/** gradient × factor, where 0 × inf counts as 0, as it did in any gradient that is not NaN. */
export const along = (gradient, factor) => (gradient === 0 || factor === 0 ? 0 : gradient * factor);
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** Edges run between the shown nodes. Make a new view when the graph's numbers change. */
export class View {
  constructor(graph, isShown) {
    this.graph = graph;
    this.isShown = isShown;
    this.known = new Map();
  }

  /** One edge for each operand that is a node. A branch that is not taken `isIdle`. */
  direct(target) {
    const { graph } = this;
    if (!graph.rows[target]) return [];
    const slopes = graph.slopes(target);
    const taken = graph.branch(target);
    return graph.operands[target]
      .map((source, operand) => {
        const isIdle = taken !== undefined && operand !== taken;
        return { source, target, operand, factor: slopes[operand], isIdle };
      })
      .filter((edge) => edge.source < graph.size);
  }

  /** The edges from shown operands, then those that have hidden nodes folded into them. */
  edges(target) {
    if (!this.known.has(target)) {
      const direct = this.direct(target);
      const shown = direct.filter((edge) => this.isShown(edge.source));
      const folded = shown.length < direct.length ? this.folded(target) : [];
      this.known.set(target, shown.concat(folded));
    }
    return this.known.get(target);
  }

  /** One edge for each source: the sum of those that run side by side. */
  merged(target) {
    const found = new Map();
    for (const x of this.edges(target)) join(found, x.source, target, x.factor, x.isIdle);
    return [...found.values()];
  }

  /** The hidden nodes that lead into `target`, followed by `target` itself. */
  region(target) {
    const found = new Set([target]);
    for (const node of found) {
      for (const operand of this.graph.operands[node]) {
        if (operand < this.graph.size && !this.isShown(operand)) found.add(operand);
      }
    }
    return [...found].sort((a, b) => a - b);
  }

  /** Backpropagation from `target`, as far as the next shown nodes. */
  folded(target) {
    const reached = new Map();
    join(reached, target, target, 1, false);
    for (const node of this.region(target).reverse()) {
      const soFar = reached.get(node);
      for (const { source, factor, isIdle } of this.direct(node)) {
        if (node === target && this.isShown(source)) continue;
        join(reached, source, target, along(soFar.factor, factor), isIdle || soFar.isIdle);
      }
    }
    reached.delete(target);
    return [...reached.values()].filter((edge) => this.isShown(edge.source));
  }

  /** Whether the source of an edge also reaches its target through another shown node. */
  hasDetour({ source, target }) {
    const found = new Set(this.edges(target).map((edge) => edge.source));
    for (const node of found) {
      for (const operand of node > source ? this.graph.operands[node] : []) {
        if (operand === source) return true;
        if (operand < this.graph.size) found.add(operand);
      }
    }
    return false;
  }

  /** The largest paths from the output back to `source`. */
  paths(source, most) {
    const { users, size, output } = this.graph;
    const [isAfter, after] = [new Uint8Array(size), []];
    isAfter[source] = 1;
    for (let node = source; node < size; node++) {
      if (!isAfter[node]) continue;
      if (this.isShown(node)) after.push(node);
      for (const user of users[node]) isAfter[user] = 1;
    }
    return largestPaths(after, (node) => this.merged(node), output, source, most);
  }

  /** The largest routes of single operations inside an edge. */
  routes({ source, target }, most) {
    return largestPaths(this.region(target), (node) => this.direct(node), target, source, most);
  }
}

function join(edges, source, target, factor, isIdle) {
  const edge = edges.get(source);
  if (edge) {
    edge.factor += factor;
    edge.isIdle &&= isIdle;
  } else edges.set(source, { source, target, operand: null, factor, isIdle });
}

const logSize = ({ factor }) => (Number.isFinite(factor) ? Math.log(Math.abs(factor)) : 1e6);

/** The `most` largest paths from `target` back to `source`, and how many paths there are.
 *
 * One pass over `nodes` finds the size of each one's largest path, as a logarithm. The first path
 * follows the best edges. Each later one branches off at the best edge that is not yet taken.
 */
function largestPaths(nodes, edgesInto, target, source, most) {
  const best = new Map([[source, { size: 0, count: 1, edges: [] }]]);
  for (const node of nodes) {
    const edges = edgesInto(node).filter((edge) => !edge.isIdle && best.has(edge.source));
    const own = { size: -Infinity, count: 0, edges };
    for (const edge of edges) {
      own.size = Math.max(own.size, logSize(edge) + best.get(edge.source).size);
      own.count += best.get(edge.source).count;
    }
    if (edges.length) best.set(node, own);
  }
  const paths = [];
  const turns = best.has(target) ? [{ begun: [], length: 0, size: 0 }] : [];
  const largestFirst = (a, b) => b.promise - a.promise || 0;
  while (turns.length && paths.length < most) {
    let turn = turns.sort(largestFirst).shift();
    turns.length = Math.min(turns.length, most);
    const edges = turn.begun.slice(0, turn.length);
    for (;;) {
      if (turn.edge) edges.push(turn.edge);
      const ways = best.get(turn.edge?.source ?? target).edges.map((edge) => {
        const size = turn.size + logSize(edge);
        const promise = size + best.get(edge.source).size;
        return { begun: edges, length: edges.length, edge, size, promise };
      });
      if (!ways.length) break;
      turn = ways.sort(largestFirst).shift();
      turns.push(...ways.slice(0, most));
    }
    paths.push({ edges, product: edges.map((edge) => edge.factor).reduce(along, 1) });
  }
  return { paths, count: best.get(target)?.count ?? 0 };
}
