"""The symbol that turns a formula into text and LaTeX."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from autograd import table
from autograd.algebra import Algebra
from autograd.op import Op

# How tightly an expression holds together, which decides where it needs brackets.
LOGIC, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(6)
INFIX = {
    "or": (LOGIC, r"\lor"),
    "and": (LOGIC, r"\land"),
    "<": (COMPARISON, "<"),
    "≤": (COMPARISON, r"\le"),
    "=": (COMPARISON, "="),
    "≠": (COMPARISON, r"\ne"),
    "+": (SUM, "+"),
    "−": (SUM, "-"),
    "·": (PRODUCT, r"\cdot"),
    "/": (PRODUCT, "/"),
}
# MathJax shows the backslash of an escape inside \text, so these are written outside it.
LATEX_SPECIALS = {c: "\\" + c for c in "_%&#${}"} | {
    "\\": r"\backslash ",
    "^": r"\hat{\ }",
    "~": r"{\sim}",
    "<": "{<}",
    ">": "{>}",
    "|": "{|}",
    "∂": r"\partial ",
    "σ": r"\sigma ",
    "′": "{}'",
    "−": "{-}",
    "·": r"{\cdot}",
    "×": r"{\times}",
    "…": r"\dots ",
}
MOST_TERMS = 5


class Printed(Algebra):
    """An expression. If it knows its `number`, a formula that picks a branch prints only that."""

    def __init__(
        self, text: str, latex: str, rank: int = ATOM, number: float | None = None
    ) -> None:
        self.text, self.latex, self.rank, self.number = text, latex, rank, number

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        terms = list(map(as_printed, operands))
        numbers: list[Any] = [term.number for term in terms]
        number = None if None in numbers else op.value(numbers)
        if number is not None and INFIX.get(op.symbol, (ATOM,))[0] <= COMPARISON:
            return bool(number)
        if _changes_nothing(op, operands[-1]):
            return terms[0]
        if op.symbol == "·" and _changes_nothing(op, operands[0]):
            return terms[1]
        result = notation(op, terms)
        return Printed(result.text, result.latex, result.rank, number)

    def within(self, rank: int) -> Printed:
        """In brackets, unless it holds together at least as tightly as `rank`."""
        if self.rank >= rank:
            return self
        return Printed(f"({self.text})", rf"\left({self.latex}\right)")


def notation(op: Op, terms: Sequence[Printed]) -> Printed:
    """`op` of these terms, as it is written in a textbook."""
    if op in (table.identity, table.refined):
        return terms[0]
    if op is table.dot:
        n = len(terms) // 2
        products = [notation(table.mul, pair) for pair in zip(terms[:n], terms[n:])]
        return notation(table.total, [*products, *terms[2 * n :]])
    if op is table.total:
        summands = [term.within(PRODUCT if i else SUM) for i, term in enumerate(terms)]
        return joined("+", abridged(summands, MOST_TERMS))
    if op is table.neg:
        x = terms[0].within(PRODUCT)
        return Printed("−" + x.text, "-" + x.latex, SUM)
    if op is table.power:
        base, exponent = terms[0].within(ATOM), terms[1]
        raised = "²" if exponent.text == "2" else "^" + exponent.within(ATOM).text
        return Printed(base.text + raised, f"{{{base.latex}}}^{{{exponent.latex}}}", POWER)
    if op is table.probability:
        return notation(table.exp, [notation(table.sub, terms)])
    if op.symbol in INFIX and len(terms) == 2:
        rank = INFIX[op.symbol][0]
        return joined(op.symbol, [terms[0].within(rank), terms[1].within(rank + 1)])
    return applied(op.symbol, terms)


def applied(function: str, terms: Sequence[Printed]) -> Printed:
    inside, head = joined(",", abridged(terms, MOST_TERMS)), words(function)
    return Printed(f"{head.text}({inside.text})", rf"{head.latex}\left({inside.latex}\right)")


def joined(symbol: str, terms: Iterable[Printed]) -> Printed:
    terms = list(terms)
    rank, latex = INFIX.get(symbol, (PRODUCT, r"\times" if symbol == "×" else symbol))
    text = {"·": "·", "/": "/", ",": ", "}.get(symbol, f" {symbol} ")
    if len(terms) == 1:
        return terms[0]
    return Printed(
        text.join(t.text for t in terms), f" {latex} ".join(t.latex for t in terms), rank
    )


def abridged(terms: Sequence[Printed], most: int) -> list[Printed]:
    if len(terms) <= most:
        return list(terms)
    return [*terms[: most // 2], words("…"), *terms[-(most // 2) :]]


def digits(number: float) -> str:
    """Four significant digits."""
    return f"{number + 0.0:.4g}"


def numeral(number: float) -> Printed:
    text = digits(number)
    latex = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text)
    latex = latex.replace("inf", r"\infty").replace("nan", r"\text{nan}")
    return Printed(text, latex, SUM if number < 0 else POWER if "e" in text else ATOM, number)


def as_printed(term: Printed | float) -> Printed:
    return term if isinstance(term, Printed) else numeral(term)


def name(label: str, number: float | None = None) -> Printed:
    indexed = re.fullmatch(r"([A-Za-z])([0-9]*)", label)
    if not indexed:
        return Printed(words(label).text, words(label).latex, ATOM, number)
    return Printed(label, f"{indexed[1]}_{{{indexed[2]}}}" if indexed[2] else label, ATOM, number)


def words(text: str) -> Printed:
    """Any text, kept as text. A control character is shown as its escape code."""
    text = "".join(
        c if c.isprintable() or c in "\u3000\xa0\u200d" else ascii(c)[1:-1] for c in text
    )
    pieces = re.split(f"([{re.escape(''.join(LATEX_SPECIALS))}])", text)
    return Printed(text, "".join(LATEX_SPECIALS.get(p, rf"\text{{{p}}}") for p in pieces if p))


def partial(y: Printed, x: Printed) -> Printed:
    return Printed(f"∂{y.text}/∂{x.text}", rf"\frac{{\partial {y.latex}}}{{\partial {x.latex}}}")


def _changes_nothing(op: Op, operand: Any) -> bool:
    """Such as + 0 and · 1, which a formula may need on floats but a reader does not."""
    neutral = {"+": 0, "·": 1, "^": 1}.get(op.symbol)
    return not isinstance(operand, Printed) and operand == neutral
