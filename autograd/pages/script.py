"""The symbol that turns a formula into JavaScript."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from autograd.core.algebra import Algebra
from autograd.core.op import Op, as_float

# JavaScript has C's operators, and its functions in Math, but for these.
DIFFERENT = {
    "&&": "{} !== 0 && {} !== 0",
    "||": "{} !== 0 || {} !== 0",
    "?:": "{} !== 0 ? {} : {}",
    "fabs": "Math.abs({})",
    # Its own power hides the NaN in NaN ** 0, and makes one of 1 ** Infinity.
    "pow": "Number.isNaN({0}) ? NaN : Math.abs({0}) === 1 && Math.abs({1}) === Infinity "
    "? 1 : Math.pow({0}, {1})",
}


class Source(str):
    """JavaScript, as opposed to a string."""


class Code(Algebra):
    """A number in the function being written. Arithmetic on it adds a line, if that is new."""

    def __init__(self, lines: dict[str, str], text: str) -> None:
        self.lines, self.text = lines, text

    def _apply(self, op: Op, operands: Sequence[object]) -> Any:
        if not op.machine or callable(op.machine):
            return op.expanded(operands)
        expression = _expression(op.machine, [*map(_text, operands)])
        return Code(self.lines, self.lines.setdefault(expression, f"t[{len(self.lines)}]"))


def _expression(name: str, operands: list[str]) -> str:
    if name in DIFFERENT:
        return DIFFERENT[name].format(*operands)
    if name.isidentifier():
        return f"Math.{name}({', '.join(operands)})"
    return f" {name} ".join(operands) if len(operands) > 1 else f"{name}({operands[0]})"


def function(formula: Callable[[list[Any]], object], count: int) -> Source:
    """`formula` as a function of an array of so many numbers. It gives a number, or a list."""
    lines: dict[str, str] = {}
    result = formula([Code(lines, f"x[{i}]") for i in range(count)])
    returned = _text(result)
    if not lines:
        return Source(f"(x) => {returned}")
    # Interim results go into an array, as a long formula's would overflow the stack.
    body = " ".join([*(f"{name} = {x};" for x, name in lines.items()), f"return {returned};"])
    return Source(f"((t) => (x) => {{ {body} }})(new Float64Array({len(lines)}))")


def literal(data: object) -> str:
    """`data` in JavaScript, fit to stand inside a script element. A dict may hold `Source`."""
    if isinstance(data, dict):
        return "{" + ",\n".join(f"{key}: {literal(x)}" for key, x in data.items()) + "}"
    if isinstance(data, list) and data and isinstance(data[0], dict):
        return "[" + ",\n".join(map(literal, data)) + "]"
    if isinstance(data, Source):
        return data
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _text(x: object) -> str:
    if isinstance(x, (list, tuple)):
        return f"[{', '.join(map(_text, x))}]"
    return x.text if isinstance(x, Code) else json.dumps(as_float(x))
