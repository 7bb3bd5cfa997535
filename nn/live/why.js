// Why a weight moved: an epoch is trained again, and each update of that weight is noted.

import { element, paragraphs, part } from "../../autograd/pages/controls.js";
import {
  digits,
  enoughDigits,
  equation,
  faithful,
  numeral,
  say,
  words,
  written,
} from "../../autograd/pages/text.js";
import { sum } from "../../autograd/pages/view.js";
import { Working } from "../../autograd/pages/working.js";
import { epoch, loadWeights, present, slotOf } from "./training.js";

const [UPDATES_AROUND, FIRST_SHARES, MOST_GIVEN, LONGEST_INLINE] = [3, 6, 12, 20];

/** A weight's updates in the epoch just trained or, before any training, in the first epoch.
 *
 * The `chosen` update is the one that holds `row`, or else the first.
 */
export function* accountOf(run, weight, row) {
  const { start, point } = run.now;
  const settings = start ? point.settings : (run.next?.point.settings ?? run.settings);
  const optimizer = data.optimizers[settings.optimizer];
  const account = { weight, row, settings, optimizer, epoch: run.now.epoch, updates: [] };
  const note = (update, weights, keys) => {
    const own = { ...update, results: optimizer.update(update.given) };
    if (account.updates.push(own) > 1 && !update.rows.includes(row)) return;
    Object.assign(account, { chosen: own, weights: weights.slice(), key: keys[row] });
  };
  yield* epoch(run.graph, start ?? point, settings, { slot: slotOf.get(data.twins[weight]), note });
  return account;
}

/** The elements that explain the result of `accountOf`. `choose(row)` selects another sample. */
export function why(account, graph, choose) {
  const { weight, updates, chosen, optimizer, row } = account;
  const [before, after] = [updates[0].given[0], updates.at(-1).results[0]];
  const precision = Math.max(enoughDigits(before, after), precisionOf(chosen));
  const move = say(account.epoch ? "moved" : "will_move", {
    name: data.names[weight],
    epoch: account.epoch,
    before: digits(before, precision),
    after: digits(after, precision),
    change: digits(after - before),
    count: updates.length,
  });
  const place = {
    number: updates.indexOf(chosen) + 1,
    count: updates.length,
    name: optimizer.name,
  };
  const gradient = new Working(graph).gradientName(weight).text;
  const section = (id, ...children) => element("div", { id }, ...children);
  return [
    section("move", ...paragraphs([move])),
    ...(updates.length > 1 ? [updateTable(account, precision, choose)] : []),
    section("rule", ...part(say("update_of", place), paragraphs(ruleLines(account)))),
    section("shares", ...shares(account, gradient, choose, FIRST_SHARES)),
    section(
      "chain",
      ...(chosen.rows.includes(row)
        ? chainRule(account, graph)
        : paragraphs([say("not_in_update", { name: data.rowNames[row] })], "reason")),
    ),
  ];
}

const precisionOf = ({ given, results }) => enoughDigits(given[0], results[0]);
const changeOf = ({ given, results }) => results[0] - given[0];

/** An update's samples with their gradients, the largest first. */
const ranked = ({ rows, gradients }) =>
  rows.map((row, i) => [row, gradients[i]]).sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));

/** A table. Each row is [its cells, what a click does, whether it is the chosen one]. */
function table(id, titles, rows) {
  const line = ([[first, ...rest], onclick, isChosen]) => {
    const head = onclick ? element("button", { className: "plain" }, first) : first;
    const cells = [head, ...rest].map((x) => element("td", {}, x));
    return element("tr", { onclick, className: isChosen ? "chosen" : "" }, ...cells);
  };
  const head = element("tr", {}, ...titles.map((title) => element("th", {}, title)));
  return element(
    "table",
    { id },
    element("thead", {}, head),
    element("tbody", {}, ...rows.map(line)),
  );
}

/** A table of the updates near the chosen one. One row sums the earlier ones, and one the later. */
function updateTable({ weight, updates, chosen }, precision, choose) {
  const length = 2 * UPDATES_AROUND + 1;
  const first = Math.max(
    Math.min(updates.indexOf(chosen) - UPDATES_AROUND, updates.length - length),
    0,
  );
  const end = Math.min(first + length, updates.length);
  const single = Array.from({ length: end - first }, (_, i) => [first + i, first + i + 1]);
  const ranges = [[0, first], ...single, [end, updates.length]].filter(([a, b]) => a < b);
  const rows = ranges.map(([from, to]) => {
    const own = updates.slice(from, to);
    const [nearest, isOne] = [to <= first ? own.at(-1) : own[0], own.length === 1];
    const count = sum(own.map((update) => update.rows.length));
    const cells = [
      isOne ? String(to) : `${from + 1}–${to}`,
      count === 1 ? data.rowNames[nearest.rows[0]] : say("so_many_samples", { count }),
      isOne ? digits(nearest.given[1]) : "",
      digits(sum(own.map(changeOf))),
      digits(own.at(-1).results[0], precision),
    ];
    return [cells, () => choose(ranked(nearest)[0][0]), nearest === chosen];
  });
  const titles = [say("an_update"), say("sample"), "g", say("change"), data.names[weight]];
  return table("updates", titles, rows);
}

/** The optimizer's rule with its numbers: what it is given, its new state, and the new weight. */
function ruleLines({ weight, chosen, optimizer, settings }) {
  const { given, results } = chosen;
  const numbers = [...given, ...results];
  const own = optimizer.names.with(0, data.names[weight]);
  const names = [...own, own[0], ...own.slice(2, 1 + results.length)];
  const isSetting = (i) => i >= 1 + results.length && i < given.length;
  const used = new Set();
  const exactAt = (i) => ({ ...words(names[i]), number: numbers[i] });
  const lineFor = (tree, k) => {
    const count = k ? 4 : precisionOf(chosen);
    const asNumber = (i) =>
      numeral(numbers[i], isSetting(i) ? 12 : i === 0 && count > 4 ? count + 1 : undefined);
    const asName = (i) => used.add(i) && exactAt(i);
    const numeric = faithful(() => written(tree, asNumber, exactAt), results[k], count);
    const rule = written(tree, asName, exactAt);
    const isLong = rule.text.length > LONGEST_INLINE;
    const left = words(`${names[given.length + k]} ← ${rule.text}`);
    return equation(left, [numeric, numeral(results[k], count)], isLong ? "\n= " : " = ");
  };
  const [last, ...states] = optimizer[settings.decay ? "formulas" : "withoutDecay"].map(lineFor);
  const values = [...given.keys()]
    .filter((i) => used.has(i) && i > 0)
    .map((i) => `${names[i]}\xa0=\xa0${digits(given[i], isSetting(i) ? 12 : 4)}`);
  return [values.join(",  "), ...states, [last, "sum"]];
}

/** The `count` largest shares of g, with the chosen sample's. A click on the rest lists more. */
function shares(account, gradient, choose, count) {
  const { chosen, row } = account;
  const [all, size] = [ranked(chosen), chosen.rows.length];
  const isListed = ([own], i) => i < count || own === row || size === count + 1;
  const rest = all.filter((x, i) => !isListed(x, i)).map(([, x]) => x);
  const rows = all
    .filter(isListed)
    .map(([own, x]) => [
      [data.rowNames[own], digits(x), digits(x / size)],
      () => choose(own),
      own === row,
    ]);
  const more = ({ currentTarget }) =>
    currentTarget
      .closest("#shares")
      .replaceChildren(...shares(account, gradient, choose, 8 * count));
  const others = [say("more_factors", { count: rest.length }), "", digits(sum(rest) / size)];
  if (rest.length) rows.push([others, more]);
  rows.push([["g", "", digits(chosen.given[1])]]);
  const titles = [say("sample"), gradient, say("share_of", { count: size })];
  const heading = say("mean_of", { gradient, count: size });
  return part(
    heading,
    size > 1
      ? [table("", titles, rows)]
      : paragraphs([`g = ${gradient} = ${digits(chosen.given[1])}`]),
  );
}

/** The chain rule for the chosen sample, with the weights and the dropout that its update used. */
function chainRule({ weight, row, weights, key }, graph) {
  loadWeights(graph.exact, weights);
  present(graph.exact, data.X[row], data.y[row], key);
  graph.run();
  const working = new Working(graph);
  const { sum, factors, reasons } = working.chainRule(weight);
  const given = [...data.X[row], ...data.y[row]].map(
    (x, i) => `${data.columns[i]}\xa0=\xa0${digits(x)}`,
  );
  const gradient = `${working.gradientName(weight).text} = ${digits(graph.gradients[weight])}`;
  const lines = [
    given.length <= MOST_GIVEN && given.join(",  "),
    working.equation(graph.output),
    sum,
  ];
  return [
    ...part(say("this_sample", { name: data.rowNames[row], gradient }), paragraphs(lines)),
    ...paragraphs([...reasons, working.nanNote()], "reason"),
    ...part(say("its_locals"), paragraphs(factors)),
  ];
}
