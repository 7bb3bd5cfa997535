"""The expressions that `mark_engine` tries, from the simplest up, and what failing each one means.

An expression is Python source in the leaves a, b and c. It may first define h, as in
"h = a * b; h + h".
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The operations beyond a + b and a * b, each with the method that a class needs for it.
# The marks say which of the usual ones a class lacks, but do not mention the rarer ones.
USUAL_OPERATIONS = {
    "a + 2": "__add__",
    "a * 3": "__mul__",
    "2 + a": "__radd__",
    "3 * a": "__rmul__",
    "-a": "__neg__",
    "a - b": "__sub__",
    "a - 2": "__sub__",
    "2 - a": "__rsub__",
    "a ** 2": "__pow__",
    "a ** 3": "__pow__",
    "a ** -1": "__pow__",
    "a / b": "__truediv__",
    "a / 2": "__truediv__",
    "2 / a": "__rtruediv__",
    "a.relu()": "relu",
    "a.tanh()": "tanh",
    "a.sigmoid()": "sigmoid",
    "a.exp()": "exp",
}
RARER_OPERATIONS = {"a.log()": "log", "a.sqrt()": "sqrt", "a.sin()": "sin", "a.cos()": "cos"}

# micrograd writes a - b as a + b * -1, and a / b as a * b ** -1.
BUILT_FROM = {"-": ["+", "*", "-"], "/": ["*", "**", "/"]}

# These show whether backward() visits the nodes in a right order.
ORDER_CHECKS = [
    "a * c + b * c",  # With a equal to b, two nodes have equal numbers, but are still two.
    # In the rest, h is used twice. It must wait for both uses, whichever is reached first.
    "h = a * b; h + h",
    "h = a * b; h + h * c",
    "h = a * b; h * c + h",
    "h = a * b; h + h * c * c",
    "h = a * b; h * c * c + h",
    "h = a * b; (h + c) * (h * c)",
]


class Check(NamedTuple):
    expression: str
    fault: str
    """What a failure means, if all the checks that this one rests on have passed."""
    symbol: str = ""
    """The operation that is being checked, such as "*" or "tanh"."""
    rests_on: Sequence[str] = ()
    """The expressions of earlier checks whose failure would explain a failure of this one."""


def checks_for(operations: list[str]) -> list[Check]:
    """The checks of +, * and the order, and then of `operations`, which often build on those."""
    checks = [
        Check("a + b", "derivative", "+"),
        Check("a * b", "derivative", "*"),
        Check("a + a", "overwritten", "+", ["a + b"]),
        Check("a * a", "overwritten", "*", ["a * b"]),
        Check("a + b + c", "order", rests_on=["a + b"]),
    ]
    basics = [check.expression for check in checks]
    order_checks = [Check(expression, "order") for expression in ORDER_CHECKS]
    for check in *_inside_a_graph("a + b"), *_inside_a_graph("a * b"), *order_checks:
        checks.append(check._replace(rests_on=basics.copy()))
        basics.append(check.expression)

    for operation in operations:
        symbol = _symbol(operation)
        parts = BUILT_FROM.get(symbol, [symbol])
        rests_on = basics + [check.expression for check in checks if check.symbol in parts]
        checks.append(Check(operation, "derivative", symbol, rests_on))
        for check in *_inside_a_graph(operation), *_on_inner_nodes(operation):
            checks.append(check._replace(rests_on=[*rests_on, operation]))
    return checks


def _inside_a_graph(operation: str) -> Iterator[Check]:
    """Check with an upstream gradient other than 1, and with operands that have another use."""
    yield Check(f"({operation}) * c", "upstream", _symbol(operation))
    for name in leaf_names(operation):
        yield Check(f"({operation}) + {name}", "overwritten", _symbol(operation))


def _on_inner_nodes(operation: str) -> Iterator[Check]:
    """Check with an inner node as each operand, which backward() then has to reach."""
    for name in leaf_names(operation):
        on_h = re.sub(rf"\b{name}\b", "h", operation)
        yield Check(f"h = {name} * c; {on_h}", "unlinked", _symbol(operation))


def leaf_names(expression: str) -> list[str]:
    return sorted(set(re.findall(r"\b[abc]\b", expression)))


def _symbol(operation: str) -> str:
    """The first operator or method name in an expression: "**" for "a ** -1"."""
    return re.findall(r"\w{3,}|[-+*/]+", operation)[0]
