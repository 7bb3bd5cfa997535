// The panel about one node. It tells only what the steps so far have worked out.

import { element, paragraphs, part } from "../pages/controls.js";
import { digits, say, times, worked } from "../pages/text.js";
import { sum } from "../pages/view.js";
import { Working } from "../pages/working.js";
import { boxes } from "./story.js";

const [MOST_LISTED, MOST_LINKS] = [12, 40];

export function details(story, known, node) {
  const { graph } = story;
  const working = new Working(graph, node);
  const value = paragraphs([working.equation(node, !known.hasValue(node))]);
  if (data.show !== "all") return graph.rows[node] ? value : [];

  const edges = known.isPassed(node) ? working.view.merged(node) : [];
  const locals = edges.slice(0, MOST_LISTED).map((edge) => working.opened(edge));
  const unlisted = edges.length - locals.length;
  const isExplained = known.isComplete(node) && node !== graph.output;
  const rule = isExplained ? working.chainRule(node) : { factors: [], reasons: [] };
  return [
    ...(graph.rows[node] ? value : []),
    ...part(
      say("its_locals"),
      paragraphs([...locals, unlisted && say("more_factors", { count: unlisted })]),
    ),
    ...part(say("its_gradient"), paragraphs(gradientLines(story, known, node))),
    ...paragraphs(rule.reasons, "reason"),
    ...part(say("shares"), paragraphs(isExplained ? sampleLines(story, node) : [])),
    ...part(say("its_paths"), paragraphs([rule.sum, ...rule.factors])),
  ];
}

/** A gradient and its shares: for a box from the steps so far, and otherwise from its users. */
function gradientLines(story, known, node) {
  const { graph, working } = story;
  const name = working.gradientName(node).text;
  const gradient = known.gradient(node);
  if (gradient === undefined) return [`${name} = ?`];
  const shares = boxes.has(node) ? known.shares(node) : uses(story, node);
  const [listed, unlisted] = largest(shares, ({ share }) => share);
  const lines = listed.map(({ target, factor, share }) => {
    if (target === undefined)
      return say(data.isFolded ? "from_folded" : "from_scores", { share: digits(share) });
    const from = say("from_node", { name: data.names[target] });
    return worked(from, () => times([graph.gradients[target], factor]), share).replace(
      `${from} =`,
      `${from}:`,
    );
  });
  const rest = unlisted.map(({ share }) => share);
  if (rest.length) lines.push(`${say("others")}: ${digits(sum(rest))}`);
  const left = known.isComplete(node) ? name : say("so_far", { gradient: name });
  return [...lines, `${left} = ${digits(gradient)}`];
}

function uses(story, node) {
  return story.graph.users[node]
    .flatMap((user) => story.working.view.direct(user).filter((edge) => edge.source === node))
    .map((edge) => ({ ...edge, share: story.share(node, edge.target, edge.factor) }));
}

function sampleLines(story, node) {
  const shares = new Map();
  for (const { target, share } of data.sampleOf.length ? uses(story, node) : []) {
    shares.set(data.sampleOf[target], (shares.get(data.sampleOf[target]) ?? 0) + share);
  }
  const [listed, rest] = largest(
    [...shares].filter(([row]) => row >= 0),
    ([, share]) => share,
  );
  const lines = listed.map(([row, share]) => `${data.samples[row]}: ${digits(share)}`);
  const others = [...rest.map(([, share]) => share), ...(shares.has(-1) ? [shares.get(-1)] : [])];
  if (others.length) lines.push(`${say("others")}: ${digits(sum(others))}`);
  return shares.size > 1 ? lines : [];
}

/** The items with the largest shares, and the others. Both keep their order. */
function largest(items, shareOf) {
  const bySize = items.toSorted((a, b) => Math.abs(shareOf(b)) - Math.abs(shareOf(a)));
  const listed = new Set(bySize.slice(0, MOST_LISTED));
  return [true, false].map((isListed) => items.filter((item) => listed.has(item) === isListed));
}

/** Buttons that lead to a node's operands and users. */
export function neighbours(graph, node, select) {
  const operands = [...new Set(graph.operands[node])].filter((x) => x < graph.size);
  return [
    ...part(say("its_operands"), buttons(operands, select)),
    ...part(say("its_users"), buttons(graph.users[node], select)),
  ];
}

export function buttons(nodes, select) {
  const button = (text, onclick) => element("button", { className: "link", onclick }, text);
  const made = nodes.slice(0, MOST_LINKS).map((x) => button(data.names[x], () => select(x)));
  const rest = nodes.slice(MOST_LINKS);
  const more = button(say("more_factors", { count: rest.length }), () => {
    const next = buttons(rest, select);
    more.replaceWith(...next);
    next[0].focus();
  });
  return rest.length ? [...made, more] : made;
}
