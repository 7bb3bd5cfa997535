"""Backpropagation: the chain rule, applied to each node of a graph from youngest to oldest."""

from __future__ import annotations

from collections.abc import Container
from threading import RLock
from typing import TYPE_CHECKING

from autograd.errors import TraceError
from autograd.graph import by_age
from autograd.nonfinite import CarefulSweep, check_gradients, check_output
from autograd.tracing import trace_start

if TYPE_CHECKING:
    from autograd.value import Value

_adjoint_lock = RLock()  # Graphs in different threads may share nodes.


def backward(output: Value) -> None:
    """Set each node's `.grad` to ∂output/∂node. A leaf adds that to the `.grad` it has."""
    if output._number != output._number:
        check_output(output)
    if not _sweep(output, None):
        found = CarefulSweep(output).gradients
        check_gradients(found)
        for node, gradient in found.items():
            node.grad = node.grad + gradient if node._op is None else gradient


def all_gradients(output: Value, wanted: Container[Value] = ()) -> dict[Value, float]:
    """∂output/∂node for each node behind `output`, NaN or not. No `.grad` changes."""
    found: dict[Value, float] = {}
    if output._number == output._number and _sweep(output, found):
        return found
    return CarefulSweep(output, wanted).gradients


def _chain_rule(nodes: list[Value], found: dict[Value, float] | None) -> None:
    """Each node in turn adds (its gradient × local derivative) to the gradient of each operand."""
    for node in nodes:
        gradient = node._adjoint  # Complete, since all the younger nodes have had their turn.
        node._adjoint = None
        if found is None:
            node.grad = gradient
        else:
            found[node] = gradient
        op, a, y = node._op, node._a, node._y
        if gradient == 0.0 and not (op.pole and op.pole(*node._numbers())):
            continue
        if y is not None:
            b = node._b
            if op.linear:
                slope_a, slope_b = op.slopes
                if a is not None:
                    a._adjoint += gradient * slope_a
                if b is not None:
                    b._adjoint += gradient * slope_b
            else:
                if a is not None:
                    a._adjoint += gradient * op.derivatives[0](node._x, y)
                if b is not None:
                    b._adjoint += gradient * op.derivatives[1](node._x, y)
        elif type(a) is not tuple:
            a._adjoint += gradient * op.derivatives[0](node._x)
        else:
            edges = zip(a, op.derivatives[0](node._x)) if op.variadic else node._edges()
            for operand, local in edges:
                if operand is not None:
                    operand._adjoint += gradient * local


def _sweep(output: Value, found: dict[Value, float] | None) -> bool:
    """Put all gradients into `found`, or else into `.grad`.

    Returns False, with the leaves as they were, if Python's own arithmetic was not enough.
    """
    if trace_start.get():
        raise TraceError("a compiled function cannot call backward(): use grad(f) inside it")
    inner, leaves = ([], [output]) if output._op is None else ([output], [])
    _adjoint_lock.acquire()
    try:
        output._adjoint = 1.0
        _find_nodes(inner, leaves)
        inner.sort(key=by_age, reverse=True)
        _chain_rule(inner, found)
        inner.clear()
        for leaf in leaves:
            if leaf._adjoint != leaf._adjoint:
                return False
        for leaf in leaves:
            if found is None:
                leaf.grad += leaf._adjoint
            else:
                found[leaf] = leaf._adjoint
        return True
    except (ArithmeticError, ValueError):
        return False
    finally:
        for node in inner + leaves:
            node._adjoint = None
        _adjoint_lock.release()


def _find_nodes(inner: list[Value], leaves: list[Value]) -> None:
    """Grow both lists to cover the graph. A node that has an `_adjoint` is in one already."""
    for node in inner:
        a, b = node._a, node._b
        if b is not None:
            if b._adjoint is None:
                (leaves if b._op is None else inner).append(b)
                b._adjoint = 0.0
        elif type(a) is tuple:
            for operand in a:
                if operand is not None and operand._adjoint is None:
                    (leaves if operand._op is None else inner).append(operand)
                    operand._adjoint = 0.0
            continue
        if a is not None and a._adjoint is None:
            (leaves if a._op is None else inner).append(a)
            a._adjoint = 0.0
