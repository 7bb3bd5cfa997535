// Backpropagation as steps through the picture's boxes, and what is known after each.

import { digits, numeral, say, sumOf, times, worked } from "../pages/text.js";
import { along, sum } from "../pages/view.js";
import { Working } from "../pages/working.js";

export const boxes = new Map(data.boxes);

/** The steps for the graph's current numbers. Make a new story when those change.
 *
 * Each step has a `kind`, and perhaps a `box`. A step that adds to gradients has `shares`.
 */
export class Story {
  constructor(graph) {
    this.graph = graph;
    this.working = new Working(graph);
    this.links = data.links.map((link) => this.numbered(link));
    const inner = [...boxes.keys()].filter((box) => graph.rows[box]);
    this.steps = [{ kind: "given" }, ...inner.map((box) => ({ kind: "forward", box }))];
    if (data.show === "all") {
      const back = [...boxes.keys()].reverse().flatMap((box) => this.stepsBack(box));
      this.steps.push({ kind: "start" }, ...back, { kind: "end" });
    }
  }

  /** Add numbers to a link: the arrows from one box to another. It `isWhole` if none is folded. */
  numbered({ source, target, arrows }) {
    const { view } = this.working;
    const factorOf = ([from, to, operand]) =>
      view.edges(to).find((edge) => edge.source === from && edge.operand === operand)?.factor ?? 0;
    const numbered = arrows.map(({ id, stretches }) => {
      const products = stretches.map((edges) => edges.map(factorOf).reduce(along, 1));
      return { id, factor: sum(products) };
    });
    const isWhole =
      arrows.every((arrow) => arrow.stretches[0].length === 1) &&
      arrows.length === view.edges(target).filter((edge) => edge.source === source).length;
    const factor = sum(numbered.map((arrow) => arrow.factor));
    return {
      source,
      target,
      factor,
      arrows: numbered,
      isWhole,
      share: this.share(source, target, factor),
    };
  }

  /** A non-finite share counts as 0 if the gradient is finite. `stepsBack` adds the rest. */
  share(source, target, factor) {
    const { gradients } = this.graph;
    const share = gradients[target] * factor;
    const isLost = Number.isNaN(share)
      ? !Number.isNaN(gradients[source])
      : !Number.isFinite(share) && Number.isFinite(gradients[source]);
    return isLost ? 0 : share;
  }

  linksInto(box) {
    return this.links.filter((link) => link.target === box);
  }

  stepsBack(box) {
    const drawn = this.links.filter((link) => link.source === box).map((link) => link.share);
    const rest = this.graph.gradients[box] - sum(drawn);
    const noise = 1e-9 * sum(drawn.map(Math.abs)) + 1e-15 * !data.isFolded;
    const hasMore = box !== this.graph.output && Math.abs(rest) > noise;
    return [
      {
        kind: data.isFolded ? "folded" : "rescued",
        box,
        shares: hasMore ? [{ source: box, share: rest }] : [],
      },
      { kind: "backward", box, shares: this.linksInto(box) },
    ].filter((step) => step.shares.length);
  }

  /** What a reader may know once the step at `index` is done. */
  after(index) {
    const { graph } = this;
    const done = this.steps.slice(0, index + 1);
    const [past, future] = [done, this.steps.slice(index + 1)].map((x) =>
      x.flatMap((step) => step.shares ?? []),
    );
    const lastOf = (kind) => done.findLast((step) => step.kind === kind)?.box;
    const hasStarted = done.some((step) => step.kind === "start");
    const isOver = hasStarted && !future.length;
    const isPassed = (node) => isOver || node >= lastOf("backward");
    const shares = (box) => past.filter((share) => share.source === box);
    const isComplete = (node) =>
      boxes.has(node) ? hasStarted && !future.some((x) => x.source === node) : isPassed(node);
    return {
      hasValue: (node) => !graph.rows[node] || node <= lastOf("forward"),
      isPassed,
      isComplete,
      shares,
      gradient(node) {
        if (isComplete(node)) return graph.gradients[node];
        if (hasStarted && boxes.has(node)) return sum(shares(node).map((x) => x.share));
      },
    };
  }

  /** What the step at `index` says: lines of working, and reasons to take note of. */
  text(index) {
    const { graph, working } = this;
    const { kind, box, shares } = this.steps[index];
    const title = say(`step_${kind}`, { name: data.names[box] });
    const gradientOf = (x) => `${working.gradientName(x).text} = ${digits(graph.gradients[x])}`;
    working.mentioned.clear();
    if (kind === "given") {
      const leaves = [...boxes.keys()].filter((x) => !graph.rows[x]);
      return {
        title,
        lines: [leaves.map((x) => working.equation(x).replaceAll(" ", "\xa0")).join(",  ")],
      };
    }
    if (kind === "forward")
      return { title, lines: [working.equation(box), ...working.definitions()] };
    if (kind === "start")
      return { title, lines: [gradientOf(graph.output), say("starts_at_zero")] };
    if (kind === "end") return { title, lines: [say("click_a_box")] };

    const before = this.after(index - 1);
    const lines = kind === "backward" ? [say("is_complete", { equation: gradientOf(box) })] : [];
    for (const link of shares) {
      const soFar = before.gradient(link.source);
      const factors = link.arrows ? [graph.gradients[box], link.factor] : [link.share];
      const name = say("so_far", { gradient: working.gradientName(link.source).text });
      const added = () => sumOf([numeral(soFar), times(factors)]);
      if (link.arrows) lines.push(this.factor(link));
      lines.push([worked(name, added, soFar + link.share), "sum"]);
      if (this.after(index).isComplete(link.source)) lines.push(working.error(link.source));
    }
    // The arrows into a box mostly vanish for one and the same reason.
    const vanishing = shares.find((link) => link.isWhole && working.whySmall(link));
    const reasons = [
      vanishing && working.whySmall(vanishing),
      kind === "rescued" && say("rescued"),
    ];
    return { title, lines: [...lines, ...working.definitions()], reasons };
  }

  factor(link) {
    if (link.isWhole) return this.working.opened(link);
    const [source, target] = [link.source, link.target].map((x) => data.names[x]);
    return say("drawn_paths", { source, target, factor: digits(link.factor) });
  }
}
