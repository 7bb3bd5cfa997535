// Sentences, numbers and formulas as text. A term is {text, rank, number}, as Python's Printed is.

import { sum } from "./view.js";

const [SUM, PRODUCT, POWER, ATOM] = [2, 3, 4, 5];
const MOST_TERMS = 10;
const messages = new Map(data.messages);
let precision = 4;

export const canSay = (key) => messages.has(key);

export function say(key, parts = {}) {
  const { count } = parts;
  const template = (count === 1 && messages.get(`${key}_one`)) || messages.get(key);
  const figure = count < 1e9 ? count.toLocaleString("en") : digits(count, 3);
  const all = { ...parts, count: count === Infinity ? messages.get("astronomical") : figure };
  return template.replace(/\{(\w+)\}/g, (_, name) => all[name]);
}

/** Four significant digits, unless `faithful` has asked for more. */
export function digits(number, count = precision) {
  if (!Number.isFinite(number)) return number > 0 ? "inf" : number < 0 ? "-inf" : "nan";
  // Python rounds an exact tie to the even digit, and JavaScript away from 0.
  const tie = number.toExponential(count + 29).match(/^(.*[02468])50{29}(e.*)$/);
  const [mantissa, exponent] = (tie ? tie[1] + tie[2] : number.toExponential(count - 1)).split("e");
  if (exponent >= -4 && exponent < count) return String(Number(`${mantissa}e${exponent}`));
  return `${Number(mantissa)}e${exponent[0]}${exponent.slice(1).padStart(2, "0")}`;
}

/** A number as people type it, by Python's patterns. NaN for a blank, and null if unreadable. */
export function readNumber(typed) {
  let text = typed.normalize("NFKC").trim().toLowerCase();
  for (const [pattern, other] of data.replaced) text = text.replace(RegExp(pattern, "g"), other);
  const [whole, above, below = 1] = text.match(data.number) ?? [];
  if (!text) return NaN;
  return whole && Number(below) ? above / below : null;
}

/** The number of digits that it takes to tell two numbers apart. */
export function enoughDigits(before, after) {
  const counts = [4, 5, 6, 7, 8, 9, 10, 11, 12];
  return counts.find((count) => digits(before, count - 1) !== digits(after, count - 1)) ?? 4;
}

export function numeral(number, count = precision) {
  const text = digits(number, count);
  const rank = number < 0 ? SUM : text.includes("e") ? PRODUCT : ATOM;
  return { text, rank, number: Number.isFinite(number) ? Number(text) : number };
}

export const words = (text) => ({ text, rank: ATOM });
const within = (term, rank) => (term.rank >= rank ? term.text : `(${term.text})`);
export const atom = (term) => ({ ...term, text: within(term, ATOM), rank: ATOM });

export function partial(y, x, number) {
  return { text: `∂${within(y, ATOM)}/∂${within(x, ATOM)}`, rank: POWER, number };
}

export function negated(term) {
  if (term.text === digits(term.number)) return numeral(-term.number);
  return { text: `−${within(term, PRODUCT)}`, rank: SUM, number: -term.number };
}

function numberOf(terms, combine) {
  const numbers = terms.map((term) => term.number);
  return numbers.includes(undefined) ? undefined : combine(numbers);
}

export function sumOf(terms, plus = " + ") {
  if (terms.length === 1) return terms[0];
  const ends = () => [...terms.slice(0, 2), words("…"), ...terms.slice(-2)];
  const shown = terms.length > MOST_TERMS ? ends() : terms;
  const text = shown.map((term, i) => within(term, i ? PRODUCT : SUM)).join(plus);
  return { text, rank: SUM, number: numberOf(terms, sum) };
}

export function productOf(terms) {
  if (terms.length === 1) return terms[0];
  const text = terms.map((term) => within(term, PRODUCT)).join(" × ");
  return { text, rank: PRODUCT, number: numberOf(terms, (all) => all.reduce((a, b) => a * b)) };
}

export const times = (numbers) => productOf(numbers.map((number) => numeral(number)));

/** A template from templates.py, with these terms in its blanks. */
export function filled({ text, rank }, terms, row) {
  const blank = /\0(\d+):(\d)\0/g;
  const number = row && numberOf(terms, row.value);
  if (/^\0\d+:0\0$/.test(text)) return terms[Number.parseInt(text.slice(1), 10)];
  return { text: text.replace(blank, (_, i, least) => within(terms[i], least)), rank, number };
}

/** Write out a tree of templates. Its leaves are numbers, or positions to pass to `termAt`.
 *
 * Conditions are not written, but decided by the terms from `exactAt`.
 */
export function written(tree, termAt, exactAt) {
  if (typeof tree === "number") return numeral(tree);
  if ("term" in tree) return termAt(tree.term);
  if ("choice" in tree) {
    const [condition, yes, no] = tree.choice;
    return written(written(condition, exactAt, exactAt).number ? yes : no, termAt, exactAt);
  }
  const parts = tree.parts.map((part) => written(part, termAt, exactAt));
  return filled(tree, parts, data.rows[tree.row]);
}

/** Whether two numbers differ by at most one in the last of so many digits. */
function isClose(a, b, count) {
  const unit = 10 ** (Math.floor(Math.log10(Math.abs(b))) - count + 1);
  const [x, y] = [a, b].map((number) => digits(number, count));
  return x === y || Math.abs(x - y) < 1.5 * unit;
}

/** What `write` gives, with as few digits as make it come to `number`. Null if none do. */
export function faithful(write, number, count = 4) {
  try {
    for (precision of [4, 5, 6, 9, 12]) {
      const form = write();
      if (form.number === undefined || isClose(form.number, number, count)) return form;
    }
    return null;
  } finally {
    precision = 4;
  }
}

/** Equal expressions on one line. One that is missing, or reads like a later one, is left out. */
export function equation(left, forms, equals = " = ") {
  const texts = forms.filter(Boolean).map((form) => form.text);
  return [left.text, ...texts.filter((text, i) => texts.lastIndexOf(text) === i)].join(equals);
}

/** The equation: `left` = the expression that `write` gives = `result`. */
export function worked(left, write, result) {
  return equation(words(left), [faithful(write, result), numeral(result)]);
}
