"""Gradients of a graph that leave `.grad` alone: as floats, or as a graph of their own."""

from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import contextmanager
from math import inf, isclose, isfinite, isnan, nan
from typing import Literal, overload

import numpy as np

from autograd import auxiliary, table
from autograd.arrays.array import array
from autograd.context import current_trace
from autograd.errors import NonFiniteError
from autograd.graphs.nodes import (
    all_gradients,
    as_recorded,
    as_value,
    descendants,
    number_of,
    require_value,
)
from autograd.graphs.probabilities import with_stable_forms
from autograd.node import serials, sweep
from autograd.nonfinite import raise_on_nan
from autograd.op import Op, where
from autograd.value import Constant, Value, topological_order

Scalar = Value | float


@overload
def gradients(y: Value, xs: Iterable[Value], create_graph: Literal[False] = ...) -> list[float]: ...
@overload
def gradients(y: Value, xs: Iterable[Value], create_graph: Literal[True]) -> list[Value]: ...
def gradients(y: Value, xs: Iterable[Value], create_graph: bool = False) -> Iterable[Scalar]:
    """∂y/∂x for each x: floats, or with `create_graph` Values that can be differentiated again.

    An array of Values gives an array.
    """
    if isinstance(xs, Value):
        raise TypeError("gradients takes a list of Values: write gradients(y, [x])")
    if isinstance(xs, np.ndarray):
        listed = gradients(y, list(xs.flat), create_graph)  # type: ignore[call-overload]
        return (array(listed) if create_graph else np.array(listed)).reshape(xs.shape)
    xs = list(xs)
    for node in (y, *xs):
        require_value(node, "gradients")
    differentiate = gradient_graph if create_graph else gradient_numbers
    found = differentiate(topological_order(y), {x.serial for x in xs})
    return [found.get(x.serial, Value(0.0) if create_graph else 0.0) for x in xs]


def gradient_numbers(
    nodes: list[Value], wanted: Collection[int], allow_nan: bool = False
) -> dict[int, float]:
    """The gradient of the last of `nodes` by those of them that are `wanted`, by serial number."""
    is_nan = isnan(nodes[-1]._data)
    if allow_nan and not isfinite(nodes[-1]._data):
        return dict.fromkeys(wanted, nan)
    found, causes = all_gradients(nodes, wanted)
    if (is_nan or causes) and not allow_nan:
        raise_on_nan(nodes, causes, [node for node in nodes if node.serial in wanted])
    return {serial: x for serial, x in found.items() if serial in wanted}


@contextmanager
def noted_as_derivatives() -> Iterator[None]:
    """Tell a trace which nodes come from the table's derivatives, and not from the user's code."""
    first = next(serials)
    yield
    if trace := current_trace():
        trace.derivatives.update(range(first, next(serials)))


@noted_as_derivatives()
def gradient_graph(
    nodes: list[Value], wanted: Collection[int], allow_nan: bool = False
) -> dict[int, Scalar]:
    """Like `gradient_numbers`, with the table's formulas run on Values instead of floats."""
    y = nodes[-1]
    is_traced = bool(current_trace())
    # Outside a trace the floats go first, to raise on a NaN and to check the graph against.
    numbers = {} if is_traced else gradient_numbers(nodes, wanted, allow_nan)
    nodes, stable = with_stable_forms(nodes, wanted)
    nodes = descendants(wanted, nodes)
    between = {node.serial for node in nodes}
    found: dict[int, Scalar] = {}
    dropped = []  # The names of the operations whose share was NaN

    def shares(node: Value, gradient: Scalar) -> Iterator[tuple[Value, Scalar]]:
        if node.serial in wanted:
            found[node.serial] = nan_with(y, gradient, allow_nan)
        # A gradient of 0 passes nothing back through an infinite number, at any order.
        if not is_traced and abs(node._data) == inf and number_of(gradient) == 0:
            return
        if node.operation and (isinstance(gradient, Value) or gradient):
            for operand, local in local_graphs(node, node.operation, between, stable):
                share = _share(node.operation, gradient, local, is_traced)
                # The floats have been checked, so a NaN share does not reach a wanted gradient.
                number = share._data if isinstance(share, Value) else share
                if isnan(number) and not is_traced:
                    dropped.append(node.operation.name)
                elif number or isinstance(share, Value):
                    yield operand, share

    if nodes:
        sweep(nodes, shares)
    for serial, number in numbers.items():
        if isnan(number):
            found[serial] = Constant(number)
        # A stable form can give a NaN where the floats had none. Dropping it changes the result.
        elif dropped and not isclose(number_of(found.get(serial, 0.0)), number, abs_tol=1e-9):
            if not allow_nan:
                raise NonFiniteError(f"a derivative overflows on its way through {dropped[0]}")
            found[serial] = Constant(nan)
    return found


def nan_with(y: Value, derivative: Scalar, also_if_infinite: bool) -> Value:
    """The derivative as a new node, which in a trace is NaN if `y` is, so compiled code notices.

    The node must be new, since a derivative can be a constant or one of the user's own nodes.
    """
    if not current_trace():
        return as_value(+derivative)
    has_value = abs(y) < inf if also_if_infinite else y <= inf
    return as_value(where(has_value, derivative, nan))


def local_graphs(
    node: Value, op: Op, between: Container[int], stable: dict[int, Value]
) -> list[tuple[Value, Scalar]]:
    """Each operand whose serial number is in `between`, with its local derivative as a graph.

    A node that has a `stable` form counts as a copy of that form.
    """
    if node.serial in stable:
        form = stable[node.serial]
        return [(form, 1.0)] if form.serial in between else []
    followed = {i: x for i, x in enumerate(node.operands) if x is not None and x.serial in between}
    if not followed:
        return []
    arguments: list[Scalar] = list(map(as_recorded, node.operands, node._numbers))
    if op is table.power and node.operands[1] is None:
        arguments[1] = node._numbers[1]  # As a node it would get a gradient, with log(x) in it.
    return list(zip(followed.values(), op.slopes(arguments, followed)))


def _share(op: Op, gradient: Scalar, local: Scalar, is_traced: bool) -> Scalar:
    """gradient × local, without nodes for the many factors that are a constant 1."""
    if not isinstance(local, Value) and local == 1:
        return gradient
    if not isinstance(gradient, Value) and gradient == 1 and not op.selects:
        return local
    return auxiliary.passed_back(op, gradient, local, at_pole=is_traced and bool(op.pole))
