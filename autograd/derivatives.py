"""Gradients of a graph that leave `.grad` alone: as floats, or as a graph of their own."""

from collections.abc import Iterable, Iterator
from math import inf, isnan
from typing import Any

from autograd import table
from autograd.backprop import all_gradients
from autograd.graph import ancestors, descendants
from autograd.nonfinite import check_gradients, check_output
from autograd.op import Symbol
from autograd.tracing import trace_start
from autograd.value import Constant, Value


def gradients(y: Value, xs: Iterable[Value], create_graph: bool = False) -> list[Any]:
    """∂y/∂x for each x: floats, or with `create_graph` Values that can be differentiated again."""
    if isinstance(xs, Value):
        raise TypeError("gradients takes a list of Values: write gradients(y, [x])")
    xs = list(xs)
    for node in (y, *xs):
        require_value(node, "gradients")
    found = gradient_graph(y, set(xs)) if create_graph else gradient_numbers(y, set(xs))
    return [found[x] if x in found else Value(0.0) if create_graph else 0.0 for x in xs]


def require_value(node: Any, caller: str) -> None:
    if not isinstance(node, Value):
        raise TypeError(f"{caller} works on Values, got {type(node).__name__}")


def gradient_numbers(y: Value, xs: set[Value]) -> dict[Value, float]:
    """∂y/∂x for those of `xs` that are behind `y`, at a cost that does not depend on the rest."""
    check_output(y)
    found = all_gradients(y, xs)
    reached = {node: gradient for node, gradient in found.items() if node in xs}
    check_gradients(found, reached)
    return reached


def gradient_graph(y: Value, xs: set[Value]) -> dict[Value, Value]:
    """Like `gradient_numbers`, with the table's formulas run on Values instead of floats."""
    if not trace_start.get():
        gradient_numbers(y, xs)  # Raises if anything is NaN.
    nodes = ancestors([y])
    reached = [node for node in nodes if node in xs]
    between = descendants(reached, nodes)
    found: dict[Value, Any] = {y: 1.0}
    for node in reversed(nodes):
        if node in found:
            for operand, local in _local_graphs(node, between, xs):
                share = _share(node, found[node], local)
                if _counts(share):
                    found[operand] = found[operand] + share if operand in found else share
    if trace_start.get():  # Compiled code has to notice a NaN result too.
        return {x: table.where(y <= inf, found.get(x, 0.0), y) for x in reached}
    # Each gets a node of its own, since a gradient can be a constant or one of the user's nodes.
    return {x: _fresh(found.get(x, 0.0)) for x in reached}


def _counts(share: Any) -> bool:
    """Outside a trace the gradients are known not to be NaN, so a NaN is stopped further on."""
    if isinstance(share, Value):
        return bool(trace_start.get()) or not isnan(share._number)
    return share != 0 and (bool(trace_start.get()) or not isnan(share))


def _local_graphs(node: Value, wanted: set[Value], xs: set[Value]) -> Iterator[tuple[Value, Any]]:
    op, operands = node._op, node._operands()
    if wanted.isdisjoint(operands):
        return
    if op is table.refined:
        skipped = ancestors(operands[:1], lambda x: x._op in (table.sigmoid, table.probability))
        if xs.isdisjoint(skipped):
            yield operands[1], 1.0
            return
    arguments = list(map(_as_recorded, operands, node._numbers()))
    listed = op.derivatives[0](arguments) if op.variadic else None
    for i, operand in enumerate(operands):
        if operand in wanted:
            yield operand, listed[i] if listed else op.derivatives[i](*arguments)


def _as_recorded(operand: Value | None, number: float) -> Any:
    """The operand with the number it had in the forward pass, even if its data changed since."""
    if operand is None:
        return Constant(number)  # As a Value, 1 / 0 is inf.
    if operand._number != number:
        operand = +operand
        operand._number = number
    return operand


def _share(node: Value, gradient: Any, local: Any) -> Any:
    """gradient × local, without nodes for the many factors that are a constant 1."""
    if not isinstance(local, Symbol) and local == 1:
        return gradient
    if not isinstance(gradient, Symbol) and gradient == 1 and not node._op.selects:
        return local
    return table.passed_back(node._op, gradient, local, bool(node._op.pole and trace_start.get()))


def _fresh(gradient: Any) -> Value:
    return +gradient if isinstance(gradient, Value) else Value(gradient)
