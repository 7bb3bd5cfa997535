"""Turning a formula into JavaScript, by running it on symbols that record each operation."""

import json
from collections.abc import Callable, Sequence

from autograd.op import Op, as_float
from autograd.symbols.algebra import Algebra

# An operation's `machine` is its name in C. JavaScript has the same operators, and the same
# functions in Math, except for these.
UNLIKE_C = {
    "&&": "{} !== 0 && {} !== 0",
    "||": "{} !== 0 || {} !== 0",
    "?:": "{} !== 0 ? {} : {}",
    "fabs": "Math.abs({})",
    # Math.pow gives 1 for NaN ** 0 and NaN for 1 ** Infinity. Both have to be the other way round.
    "pow": "Number.isNaN({0}) ? NaN : Math.abs({0}) === 1 && Math.abs({1}) === Infinity "
    "? 1 : Math.pow({0}, {1})",
}


class Source(str):
    """JavaScript source, which `literal` writes out as it is, without quotes."""


class Code(Algebra):
    """A number in the function that is being written. Arithmetic on it adds a line to that."""

    def __init__(self, lines: dict[str, str], text: str) -> None:
        self.lines = lines  # Each expression so far, and the variable that holds it
        self.text = text  # The variable that holds this number

    def _apply(self, op: Op, operands: Sequence[object]) -> "Code | float":
        if not op.machine or callable(op.machine):
            return op.expanded(operands)
        expression = _expression(op.machine, list(map(_text, operands)))
        # An expression that has come up before keeps its variable, and is computed only once.
        return Code(self.lines, self.lines.setdefault(expression, f"t[{len(self.lines)}]"))


def function(formula: Callable[[list[Code]], object], count: int) -> Source:
    """`formula` as a JavaScript function, from an array of `count` numbers to its result."""
    lines: dict[str, str] = {}
    result = _text(formula([Code(lines, f"x[{i}]") for i in range(count)]))
    if not lines:
        return Source(f"(x) => {result}")
    # Interim results go into the array t, since many local variables would overflow the stack.
    body = " ".join(f"{variable} = {expression};" for expression, variable in lines.items())
    return Source(f"((t) => (x) => {{ {body} return {result}; }})(new Float64Array({len(lines)}))")


def literal(data: object) -> str:
    """`data` in JavaScript, safe to put inside a script element. A dict may hold `Source`."""
    if isinstance(data, dict):
        return "{" + ",\n".join(f"{key}: {literal(item)}" for key, item in data.items()) + "}"
    if isinstance(data, list) and data and isinstance(data[0], dict):
        return "[" + ",\n".join(map(literal, data)) + "]"
    if isinstance(data, Source):
        return data
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _expression(name: str, operands: list[str]) -> str:
    """The operator or function that C calls `name`, applied to the operands."""
    if name in UNLIKE_C:
        return UNLIKE_C[name].format(*operands)
    if name.isidentifier():
        return f"Math.{name}({', '.join(operands)})"
    if len(operands) == 1:
        return f"{name}({operands[0]})"
    return f" {name} ".join(operands)


def _text(term: object) -> str:
    """The JavaScript for a symbol, a plain number, or a list of those."""
    if isinstance(term, (list, tuple)):
        return f"[{', '.join(map(_text, term))}]"
    if isinstance(term, Code):
        return term.text
    return json.dumps(as_float(term))
