"""Formulas, names and numbers, as text and as LaTeX.

`Printed` is a symbol: running one of the table's formulas on it writes that formula down.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from autograd import auxiliary, special, table
from autograd.notation.latex import in_math_mode
from autograd.op import Logical, Op, Primitive, S, Variadic, where
from autograd.symbols.algebra import Algebra

if TYPE_CHECKING:
    from autograd.value import Value

# An expression's rank is its precedence, which decides where it needs brackets.
CHOICE, COMPARISON, SUM, PRODUCT, POWER, ATOM = range(6)
INFIX = {  # The rank, the text and the LaTeX of each sign
    "and": (CHOICE, " and ", r"\land"),
    "or": (CHOICE, " or ", r"\lor"),
    "<": (COMPARISON, " < ", "<"),
    ">": (COMPARISON, " > ", ">"),
    "=": (COMPARISON, " = ", "="),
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
NEUTRAL = {"+": 0, "·": 1, "^": 1}  # x + 0, x·1 and x^1 are all written as x.
MOST_TERMS = 10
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
    mentions: tuple[Value, ...] = ()
    """The nodes whose names appear in the expression."""
    summands: Sequence[Printed] = ()
    """The terms of a sum, between which a line may break."""

    def _apply(self, op: Op, operands: Sequence[Printed | float]) -> Printed | float:
        terms = list(map(as_printed, operands))
        plain = [None if isinstance(x, Printed) else x for x in operands]
        if op.symbol in NEUTRAL and plain[-1] == NEUTRAL[op.symbol]:
            return terms[0]
        if op.symbol == "·" and plain[0] == 1:
            return terms[1]
        if op is table.power and plain[1] == 0:
            return 1.0
        result = written(op, terms)
        if isinstance(op, Logical) and result.number is not None:
            return bool(result.number)
        return result

    def within(self, rank: int) -> Printed:
        """The expression in brackets, unless it binds at least as tightly as `rank`."""
        if self.rank >= rank:
            return self
        latex = rf"\left({self.latex}\right)"
        return Printed(f"({self.text})", latex, ATOM, self.number, self.mentions)


# ---- Operations


def written(op: Op, terms: Sequence[Printed]) -> Printed:
    """`op` of these terms, as it is written in a textbook."""
    return replace(_notation(op, terms), number=_evaluated(op.value, terms))


def _evaluated(compute: Callable[[list[float]], float], terms: Sequence[Printed]) -> float | None:
    """`compute` of the terms' numbers, or None if one of those is not known."""
    numbers = [term.number for term in terms if term.number is not None]
    return compute(numbers) if len(numbers) == len(terms) else None


def _notation(op: Op, terms: Sequence[Printed]) -> Printed:
    first = terms[0]
    match op:
        case auxiliary.identity:
            return first
        case table.dot:
            n = len(terms) // 2
            products = [_notation(table.mul, pair) for pair in zip(terms[:n], terms[n:])]
            return sum_of([*products, *terms[2 * n :]])
        case table.total:
            return sum_of(terms)
        case table.neg:
            x = first.within(PRODUCT)
            return Printed("−" + x.text, "-" + x.latex, SUM, mentions=x.mentions)
        case table.power:
            return _power(first.within(ATOM), terms[1])
        case special.probability:
            return applied("exp", [_notation(table.sub, terms)])
        case special.logsumexp:
            return applied("log", [sum_of([applied("exp", [term]) for term in terms])])
        case table.one_minus_tanh_squared:
            return joined("−", [numeral(1), _power(applied("tanh", terms), numeral(2))])
        case special.kept:  # The first two operands only seed the random choice.
            return applied("dropout", terms[2:])
        case special.log1p:
            return applied("log", [sum_of([numeral(1), first])])
        case _ if op is where and first.rank <= COMPARISON:
            parts = [terms[1].within(SUM), words(" if "), first, words(", else "), terms[2]]
            return Printed("".join(x.text for x in parts), "".join(x.latex for x in parts), CHOICE)
        case _ if op is where and not first.mentions and first.text in "01":
            return applied("where", [words(str(first.text == "1")), *terms[1:]])
    if op.symbol in "<≤" and first.number is not None:  # 0 < x reads better as x > 0.
        return joined(">" if op is auxiliary.less else "≥", terms[::-1])
    if op.symbol not in INFIX:
        return applied(op.symbol, terms)
    if len(terms) != 2 or isinstance(op, Primitive):
        return applied(op.name, terms)
    rank = INFIX[op.symbol][0]
    return joined(op.symbol, [first.within(rank), terms[1].within(rank + 1)])


def _power(base: Printed, exponent: Printed) -> Printed:
    raised = {"2": "²", "3": "³"}.get(exponent.text, "^" + exponent.within(ATOM).text)
    latex = f"{{{base.latex}}}^{{{exponent.latex}}}"
    return Printed(base.text + raised, latex, POWER, mentions=base.mentions + exponent.mentions)


def softmax_form(own: Printed, scores: Sequence[Printed]) -> Printed:
    """The output of a softmax that belongs to the score `own`."""
    numerator, *powers = (written(table.exp, [score]) for score in [own, *scores])
    return written(table.div, [numerator, sum_of(powers, most=5)])


def applied(function: str, terms: Sequence[Printed]) -> Printed:
    """A call, such as f(x, y)."""
    head = words(function)
    inside = joined(",", abridged(terms))
    latex = rf"{head.latex}\left({inside.latex}\right)"
    return Printed(f"{head.text}({inside.text})", latex, mentions=inside.mentions)


def sum_of(terms: Sequence[Printed], most: int = MOST_TERMS) -> Printed:
    shown = [term.within(PRODUCT if i else SUM) for i, term in enumerate(abridged(terms, most))]
    return replace(joined("+", shown), number=_evaluated(sum, terms), summands=shown)


def product_of(terms: Sequence[Printed]) -> Printed:
    if len(terms) > 1:
        terms = [term.within(PRODUCT) for term in terms]
    return replace(joined("×", terms), number=_evaluated(math.prod, terms))


def joined(sign: str, terms: Sequence[Printed]) -> Printed:
    """The terms with one of the `INFIX` signs between them. No brackets are added."""
    if len(terms) == 1:
        return terms[0]
    rank, text, latex = INFIX[sign]
    return Printed(
        text.join(term.text for term in terms),
        f" {latex} ".join(term.latex for term in terms),
        rank,
        mentions=tuple(node for term in terms for node in term.mentions),
    )


def abridged(terms: Sequence[Printed], most: int = MOST_TERMS) -> Sequence[Printed]:
    """The terms, or only the first two and the last two if there are more than `most`."""
    if len(terms) <= most:
        return terms
    return [*terms[:2], words("…"), *terms[-2:]]


def distinct(forms: Iterable[Printed | None]) -> list[Printed]:
    """The forms that are not None. A repeated form appears once, in its last place."""
    by_text: dict[str, Printed] = {}
    for form in forms:
        if form is not None:
            by_text[form.text] = by_text.pop(form.text, form)
    return list(by_text.values())


# ---- Derivatives


def partial(y: Printed, x: Printed, number: float | None = None) -> Printed:
    """The symbol ∂y/∂x."""
    y = y.within(ATOM)
    x = x.within(ATOM)
    latex = rf"\frac{{\partial {y.latex}}}{{\partial {x.latex}}}"
    return Printed(f"∂{y.text}/∂{x.text}", latex, POWER, number)


def local_form(op: Op, i: int, terms: Sequence[Printed | float], result: Printed) -> Printed:
    """The derivative of `result`, which is `op` of `terms`, by the term at `i`."""
    try:
        return as_printed(printed_slope(op, i, terms, result))
    except NEEDS_FLOATS:
        return primed(op, i, list(map(as_printed, terms)))


def printed_slope(op: Op, i: int, terms: Sequence[S | float], result: S) -> S | float:
    """Run the textbook's formula for the derivative by operand `i`, on symbols of any kind."""
    if isinstance(op, Variadic):
        return printed_slopes(op, terms, result)[i]
    if op.printed:
        return op.printed[i](*terms, result)
    return op.derivatives[i](*terms)


def printed_slopes(op: Variadic, terms: Sequence[S | float], result: S) -> Sequence[S | float]:
    """Like `printed_slope`, for all the operands of a variadic operation at once."""
    if op.printed:
        return op.printed[0](terms, result)
    return op.derivatives[0](terms)


def primed(op: Op, i: int, terms: Sequence[Printed]) -> Printed:
    """A derivative that has no formula to show, as f′(x), or f′2(x, y) by the second operand."""
    operand = "" if len(terms) == 1 else i + 1
    return applied(f"{op.symbol}′{operand}", terms)


def softmax_slope(own: S, other: S | None) -> S:
    """The derivative of a probability by its own score, or by the score of `other`."""
    if other is None:
        return table.mul(own, table.sub(1, own))
    return table.neg(table.mul(own, other))


# ---- Numbers


def digits(number: float, precision: int | None = None) -> str:
    """Four significant digits, unless `faithful` has asked for more."""
    return f"{number + 0.0:.{precision or _precision.get()}g}"  # Adding 0.0 turns −0.0 into 0.0.


def numeral(number: float, precision: int | None = None) -> Printed:
    if number == math.pi:
        return replace(words("π"), number=number)
    text = digits(number, precision)
    latex = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text)
    latex = latex.replace("inf", r"\infty").replace("nan", r"\text{nan}")
    if number < 0:
        rank = SUM
    elif "e" in text:
        rank = PRODUCT
    else:
        rank = ATOM
    return Printed(text, latex, rank, float(text))


def as_printed(term: Printed | float) -> Printed:
    return term if isinstance(term, Printed) else numeral(term)


def faithful(write: Callable[[], Printed], number: float, shown: int = 4) -> Printed | None:
    """Call `write` with more and more digits, until a reader could work `number` out from them.

    The reader's result may be off by one in the last of the `shown` digits. If no precision is
    enough, the result is None.
    """
    wanted = digits(number, shown)
    for precision in 4, 5, 6, 9, 12:
        token = _precision.set(precision)
        try:
            form = write()
        finally:
            _precision.reset(token)
        if form.number is None:
            return form
        reached = digits(form.number, shown)
        if reached == wanted:
            return form
        if number and math.isfinite(number):
            last_digit = 10 ** (math.floor(math.log10(abs(number))) - shown + 1)
            if abs(float(reached) - float(wanted)) < 1.5 * last_digit:
                return form
    return None


# ---- Names and words


def name(label: str, tag: str = "") -> Printed:
    """A label as it must be written for a formula to treat it as one thing, such as h1[tag]."""
    if tag:
        base = name(label).within(ATOM)
        mark = words(tag)
        return Printed(f"{base.text}[{mark.text}]", f"{{{base.latex}}}^{{[{mark.latex}]}}")
    if indexed := re.fullmatch(r"(z_)?([A-Za-z])([0-9]*)", label):
        prefix, latex, index = indexed.groups()
        if index:
            latex += f"_{{{index}}}"
        if prefix:
            latex = f"z_{{{latex}}}"
        return Printed(label, latex)
    if re.fullmatch(r"(?i)\s*[-+−]?([\d.]+(e[-+]?\d+)?|inf|nan)\s*", label):
        return words(f"‘{label}’")  # Without quotes, this label would be read as a number.
    is_one_word = re.fullmatch(r"(?!.*[²³])[^\W\d]\w*['′]*(\([^()]*\)|\[[\d,]+\])?", label)
    return replace(words(label), rank=ATOM if is_one_word else SUM)


def words(text: str) -> Printed:
    """Any text, kept as text. A control character is shown as its escape code."""
    text = "".join(
        c if c.isprintable() or c in "\u3000\xa0\u200d" else ascii(c)[1:-1] for c in text
    )
    return Printed(text, in_math_mode(text))
