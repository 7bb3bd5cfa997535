"""The symbol that turns a formula into text and LaTeX, each true as it is read."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from autograd import special, table
from autograd.core import internal
from autograd.core.algebra import Algebra
from autograd.core.op import Logical, Op, Primitive, S, Variadic

# How tightly an expression holds together, which decides where it needs brackets.
CHOICE, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(6)
INFIX = {  # Its rank, its text and its LaTeX
    "and": (CHOICE, " and ", r"\land"),
    "or": (CHOICE, " or ", r"\lor"),
    **{sign: (COMPARISON, f" {sign} ", sign) for sign in "<>="},
    "≤": (COMPARISON, " ≤ ", r"\le"),
    "≥": (COMPARISON, " ≥ ", r"\ge"),
    "≠": (COMPARISON, " ≠ ", r"\ne"),
    "+": (SUM, " + ", "+"),
    "−": (SUM, " − ", "-"),
    "·": (PRODUCT, "·", r"\cdot"),
    "×": (PRODUCT, " × ", r"\times"),
    "⊙": (PRODUCT, " ⊙ ", r"\odot"),
    "/": (PRODUCT, "/", "/"),
    ",": (CHOICE, ", ", ","),
}
# MathJax shows the backslash of an escape inside \text, so these are written outside it.
LATEX_SPECIALS = {c: "\\" + c for c in "_%&#${}"} | {c: f"{{{c}}}" for c in "<>|"}
LATEX_SPECIALS |= {"\\": r"\backslash ", "^": r"\hat{\ }", "~": r"{\sim}", "∂": r"\partial "}
LATEX_SPECIALS |= {"′": "{}'", "−": "{-}", "…": r"\dots "}
LATEX_SPECIALS |= {"·": r"{\cdot}", "×": r"{\times}"}
LATEX_SPECIALS |= {"²": "{}^2", "³": "{}^3", "Σ": r"\Sigma ", "Δ": r"\Delta ", "⊙": r"\odot "}
LATEX_SPECIALS |= {"ᵀ": r"{}^{\top}"} | {c: f"{{}}_{i}" for i, c in enumerate("₀₁₂₃₄₅₆₇₈₉")}
for _letter in "αβγδεζηθικλμνξπρστυφχψω":  # Unicode spells one of them "lamda".
    _spelt = unicodedata.name(_letter).split()[-1].lower()
    LATEX_SPECIALS[_letter] = f"\\{_spelt.replace('lamda', 'lambda')} "
MOST_TERMS, MOST_CELLS = 10, 8
NEEDS_FLOATS = TypeError, ValueError, ArithmeticError, AttributeError
"""What a formula raises on a symbol if it works on floats alone."""

_precision = ContextVar("precision", default=4)


@dataclass(eq=False)
class Printed(Algebra):
    """An expression. If it knows its `number`, a formula that picks a branch prints only that."""

    text: str
    latex: str
    rank: int = ATOM
    number: float | None = None
    """What a reader would get from the digits that are shown."""
    mentions: tuple[object, ...] = ()
    """What its names stand for."""
    summands: Sequence[Printed] = ()

    def _apply(self, op: Op, operands: Sequence[Printed | float]) -> Printed | float:
        terms = list(map(as_printed, operands))
        neutral = {"+": 0, "·": 1, "^": 1}.get(op.symbol)
        plain = [None if isinstance(x, Printed) else x for x in operands]
        if neutral is not None and plain[-1] == neutral:  # Needed on floats, but not by a reader
            return terms[0]
        if op.symbol == "·" and plain[0] == 1:
            return terms[1]
        if op is table.power and plain[1] == 0:
            return 1.0
        result = written(op, terms)
        is_decided = isinstance(op, Logical) and result.number is not None
        return bool(result.number) if is_decided else result

    def within(self, rank: int) -> Printed:
        """In brackets, unless it holds together at least as tightly as `rank`."""
        if self.rank >= rank:
            return self
        text, latex = f"({self.text})", rf"\left({self.latex}\right)"
        return Printed(text, latex, ATOM, self.number, self.mentions)


def written(op: Op, terms: Sequence[Printed]) -> Printed:
    """`op` of these terms, as it is written in a textbook."""
    numbers = [term.number for term in terms if term.number is not None]
    number = op.value(numbers) if len(numbers) == len(terms) else None
    return replace(_notation(op, terms), number=number)


def _notation(op: Op, terms: Sequence[Printed]) -> Printed:
    first = terms[0]
    if op is internal.identity:
        return first
    if op is table.dot:
        n = len(terms) // 2
        products = [_notation(table.mul, pair) for pair in zip(terms[:n], terms[n:])]
        return sum_of([*products, *terms[2 * n :]])
    if op is table.total:
        return sum_of(terms)
    if op is table.neg:
        x = first.within(PRODUCT)
        return Printed("−" + x.text, "-" + x.latex, SUM, None, x.mentions)
    if op is table.power:
        base, exponent = first.within(ATOM), terms[1]
        raised = {"2": "²", "3": "³"}.get(exponent.text) or "^" + exponent.within(ATOM).text
        latex = f"{{{base.latex}}}^{{{exponent.latex}}}"
        return Printed(base.text + raised, latex, POWER, None, base.mentions + exponent.mentions)
    if op is special.probability:
        return applied("exp", [_notation(table.sub, terms)])
    if op is special.logsumexp:
        return applied("log", [sum_of([applied("exp", [term]) for term in terms])])
    if op is table.one_minus_tanh_squared:
        squared = _notation(table.power, [applied("tanh", terms), numeral(2)])
        return _notation(table.sub, [numeral(1), squared])
    if op is special.kept:  # Its key and its site would mean nothing to a reader.
        return applied("dropout", terms[2:])
    if op is special.log1p:
        return applied("log", [sum_of([numeral(1), first])])
    if op is internal.where and first.rank <= COMPARISON:
        parts = [terms[1].within(SUM), words(" if "), first, words(", else "), terms[2]]
        return Printed("".join(x.text for x in parts), "".join(x.latex for x in parts), CHOICE)
    if op is internal.where and not first.mentions and first.text in "01":
        return applied("where", [words(str(first.text == "1")), *terms[1:]])
    if op.symbol in "<≤" and first.number is not None:
        return joined(">" if op is internal.less else "≥", terms[::-1])
    if op.symbol in INFIX and len(terms) == 2 and not isinstance(op, Primitive):
        rank = INFIX[op.symbol][0]
        second = terms[1].within(PRODUCT if op.symbol == "+" else rank + 1)
        return joined(op.symbol, [first.within(rank), second])
    return applied(op.symbol if op.symbol not in INFIX else op.name, terms)


def local_form(op: Op, i: int, terms: Sequence[Printed | float], result: Printed) -> Printed:
    """The derivative of `result`, which is `op` of `terms`, by the term at `i`."""
    try:
        return as_printed(printed_slope(op, i, terms, result))
    except NEEDS_FLOATS:
        return primed(op, i, list(map(as_printed, terms)))


def printed_slope(op: Op, i: int, terms: Sequence[S | float], result: S) -> S | float:
    if isinstance(op, Variadic):
        return printed_slopes(op, terms, result)[i]
    return op.printed[i](*terms, result) if op.printed else op.derivatives[i](*terms)


def printed_slopes(op: Variadic, terms: Sequence[S | float], result: S) -> Sequence[S | float]:
    return op.printed[0](terms, result) if op.printed else op.derivatives[0](terms)


def primed(op: Op, i: int, terms: Sequence[Printed]) -> Printed:
    """A derivative that has no formula to show, as f′(x)."""
    return applied(op.symbol + ("′" if len(terms) == 1 else f"′{i + 1}"), terms)


def softmax_form(own: Printed, scores: Sequence[Printed]) -> Printed:
    first, *powers = (written(table.exp, [score]) for score in [own, *scores])
    return written(table.div, [first, sum_of(powers, 5)])


def softmax_slope(own: S, other: S | None) -> S:
    """The derivative of a probability by its own score, or by the score of `other`."""
    return table.mul(own, table.sub(1, own)) if other is None else table.neg(table.mul(own, other))


def faithful(write: Callable[[], Printed], number: float, shown: int = 4) -> Printed | None:
    """What `write` gives, with as few digits as make it come to `number`. None if none do.

    A calculator may then differ by one in the last of the `shown` digits.
    """
    for precision in 4, 5, 6, 9, 12:
        token = _precision.set(precision)
        try:
            form = write()
        finally:
            _precision.reset(token)
        if form.number is None or digits(form.number, shown) == digits(number, shown):
            return form
        if number and math.isfinite(number):
            unit = 10 ** (math.floor(math.log10(abs(number))) - shown + 1)
            if abs(float(digits(form.number, shown)) - float(digits(number, shown))) < 1.5 * unit:
                return form
    return None


def as_matrix(numbers: np.ndarray) -> Printed:
    """As NumPy lists it, and in LaTeX in brackets. A vector is a column there."""

    def ends(items: Sequence[Any], gap: Any) -> list[Any]:
        return list(items) if len(items) <= MOST_CELLS else [*items[:3], gap, *items[-2:]]

    rows = numbers.reshape(len(numbers), -1).tolist()
    gap = words("…")
    cells = ends([ends(row, None) for row in rows], [None] * len(ends(rows[0], None)))
    grid = [[gap if x is None else numeral(x) for x in row] for row in cells]
    texts = [", ".join(x.text for x in row) for row in grid]
    text = ", ".join(f"[{x}]" for x in texts) if numbers.ndim > 1 else ", ".join(texts)
    body = r" \\ ".join(" & ".join(x.latex for x in row) for row in grid)
    return Printed(f"[{text}]", rf"\begin{{bmatrix}} {body} \end{{bmatrix}}")


def applied(function: str, terms: Sequence[Printed]) -> Printed:
    inside, head = joined(",", abridged(terms)), words(function)
    latex = rf"{head.latex}\left({inside.latex}\right)"
    return Printed(f"{head.text}({inside.text})", latex, ATOM, None, inside.mentions)


def sum_of(terms: Sequence[Printed], most: int = MOST_TERMS) -> Printed:
    shown = [term.within(PRODUCT if i else SUM) for i, term in enumerate(abridged(terms, most))]
    return replace(joined("+", shown), number=_fold(sum, terms), summands=shown)


def product_of(terms: Sequence[Printed]) -> Printed:
    shown = [term.within(PRODUCT if len(terms) > 1 else CHOICE) for term in terms]
    return replace(joined("×", shown), number=_fold(math.prod, terms))


def _fold(combine: Callable[[list[float]], float], terms: Sequence[Printed]) -> float | None:
    numbers = [term.number for term in terms if term.number is not None]
    return combine(numbers) if len(numbers) == len(terms) else None


def joined(symbol: str, terms: Iterable[Printed]) -> Printed:
    terms, (rank, text, latex) = list(terms), INFIX[symbol]
    if len(terms) == 1:
        return terms[0]
    text, latex = text.join(t.text for t in terms), f" {latex} ".join(t.latex for t in terms)
    return Printed(text, latex, rank, None, tuple(x for term in terms for x in term.mentions))


def abridged(terms: Sequence[Printed], most: int = MOST_TERMS) -> list[Printed]:
    return list(terms) if len(terms) <= most else [*terms[:2], words("…"), *terms[-2:]]


def digits(number: float, precision: int | None = None) -> str:
    """Four significant digits, unless `faithful` has asked for more."""
    return f"{number + 0.0:.{precision or _precision.get()}g}"


def numeral(number: float, precision: int | None = None) -> Printed:
    if number == math.pi:
        return replace(words("π"), number=number)
    text = digits(number, precision)
    latex = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text)
    latex = latex.replace("inf", r"\infty").replace("nan", r"\text{nan}")
    rank = SUM if number < 0 else PRODUCT if "e" in text else ATOM
    return Printed(text, latex, rank, float(text))


def as_printed(term: Printed | float) -> Printed:
    return term if isinstance(term, Printed) else numeral(term)


def name(label: str, tag: str = "") -> Printed:
    """A label as it must be written for a formula to treat it as one thing."""
    if indexed := re.fullmatch(r"(z_)?([A-Za-z])([0-9]*)", label):
        latex = f"{indexed[2]}_{{{indexed[3]}}}" if indexed[3] else indexed[2]
        result = Printed(label, f"z_{{{latex}}}" if indexed[1] else latex)
    elif re.fullmatch(r"(?i)\s*[-+−]?([\d.]+(e[-+]?\d+)?|inf|nan)\s*", label):
        result = words(f"‘{label}’")  # Or it would be read as that number.
    else:
        is_one_word = re.fullmatch(r"(?!.*[²³])[^\W\d]\w*['′]*(\([^()]*\)|\[[\d,]+\])?", label)
        result = replace(words(label), rank=ATOM if is_one_word else SUM)
    if not tag:
        return result
    result, mark = result.within(ATOM), words(tag)
    return Printed(f"{result.text}[{mark.text}]", f"{{{result.latex}}}^{{[{mark.latex}]}}")


def words(text: str) -> Printed:
    """Any text, kept as text. A control character is shown as its escape code."""
    text = "".join(
        c if c.isprintable() or c in "\u3000\xa0\u200d" else ascii(c)[1:-1] for c in text
    )
    pieces = re.split(f"([{re.escape(''.join(LATEX_SPECIALS))}])", text)
    return Printed(text, "".join(LATEX_SPECIALS.get(p, rf"\text{{{p}}}") for p in pieces if p))


def partial(y: Printed, x: Printed, number: float | None = None) -> Printed:
    y, x = y.within(ATOM), x.within(ATOM)
    latex = rf"\frac{{\partial {y.latex}}}{{\partial {x.latex}}}"
    return Printed(f"∂{y.text}/∂{x.text}", latex, POWER, number)
