"""A graph's Jacobian: backwards from each output, or forwards from all the inputs at once."""

from itertools import accumulate

import numpy as np

from autograd.context import current_trace
from autograd.graphs.nodes import read_data
from autograd.op import Array
from autograd.transforms.forward import MOST_TANGENTS, tangent_graphs_of, tangents_of
from autograd.transforms.gradients import (
    gradient_graph,
    gradient_numbers,
    nan_with,
    noted_as_derivatives,
)
from autograd.value import Value, topological_order


def jacobian_of(
    ys: list[Value], xs: list[Value], nodes: list[Value], as_graph: bool, allow_nan: bool
) -> Array:
    """A matrix of floats, or with `as_graph` of Values. `nodes` are `ys` and all behind them."""
    if _is_forward_cheaper(ys, len(xs), len(nodes), as_graph):
        matrix = _tangent_graphs(ys, xs, nodes, allow_nan) if as_graph else _tangents(ys, xs, nodes)
        # Only reverse mode knows the rules for 0 × inf, and can name the cause of a NaN.
        if current_trace() or _is_finite(ys, matrix):
            return matrix

    matrix = np.full((len(ys), len(xs)), Value(0.0) if as_graph else 0.0)
    column = {x.serial: j for j, x in enumerate(xs)}
    differentiate = gradient_graph if as_graph else gradient_numbers
    for i, y in enumerate(ys):
        behind = topological_order(y) if len(ys) > 1 else nodes
        for serial, gradient in differentiate(behind, column, allow_nan).items():
            matrix[i, column[serial]] = gradient
    return matrix


def _is_forward_cheaper(ys: list[Value], inputs: int, nodes: int, as_graph: bool) -> bool:
    """Compare the two modes by how many nodes each would visit."""
    if as_graph:
        forward_cost: float = nodes * inputs
    elif nodes * inputs > MOST_TANGENTS:
        return False
    else:  # NumPy handles hundreds of derivatives about as quickly as one.
        forward_cost = nodes * (2 + inputs / 300)
    if len(ys) * nodes <= forward_cost:
        return False
    # With a running total, the counting can stop early.
    reverse_costs = accumulate(len(topological_order(y)) for y in reversed(ys))
    return any(cost > forward_cost for cost in reverse_costs)


def _is_finite(ys: list[Value], matrix: Array) -> bool:
    numbers = read_data(list(matrix.flat)) if matrix.dtype == object else matrix
    return bool(np.isfinite(numbers).all() and np.isfinite(read_data(ys)).all())


def _tangents(ys: list[Value], xs: list[Value], nodes: list[Value]) -> Array:
    """The Jacobian by forward mode, in floats."""
    tangents = tangents_of(nodes, xs)
    zeros = np.zeros(len(xs))
    return np.array([tangents.get(id(y), zeros) for y in ys])


@noted_as_derivatives()
def _tangent_graphs(ys: list[Value], xs: list[Value], nodes: list[Value], allow_nan: bool) -> Array:
    """The Jacobian by forward mode, in Values."""
    tangents = tangent_graphs_of(nodes, xs)
    matrix = np.full((len(ys), len(xs)), Value(0.0))
    for i, y in enumerate(ys):
        # Even a row of zeros needs one entry that can show a NaN in y.
        tangent = tangents.get(id(y)) or {0: 0.0}
        for j, derivative in tangent.items():
            matrix[i, j] = nan_with(y, derivative, allow_nan)
    return matrix
