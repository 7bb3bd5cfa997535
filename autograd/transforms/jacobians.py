"""A graph's Jacobian: backwards from each output, or forwards from all the inputs at once."""

from collections.abc import Iterator

import numpy as np

from autograd.context import current_trace
from autograd.graphs.nodes import descendants, read_data
from autograd.graphs.probabilities import with_stable_forms
from autograd.op import Array, pick
from autograd.transforms.gradients import (
    Scalar,
    gradient_graph,
    gradient_numbers,
    local_graphs,
    nan_with,
    noted_as_derivatives,
)
from autograd.value import Value, topological_order

MOST_TANGENTS = 30_000_000  # Numbers that going forwards may hold


def jacobian_of(
    ys: list[Value], xs: list[Value], nodes: list[Value], as_graph: bool, allow_nan: bool
) -> Array:
    """A matrix of floats, or with `as_graph` of Values. `nodes` are `ys` and all behind them."""
    # Both ways cost by the nodes that they visit. NumPy takes many tangents as quickly as one.
    forwards = len(nodes) * (len(xs) if as_graph else 2 + len(xs) / 300)
    fits = as_graph or len(nodes) * len(xs) <= MOST_TANGENTS
    backwards = _costs_backwards(ys) if len(ys) * len(nodes) > forwards else ()
    if fits and any(cost > forwards for cost in backwards):
        matrix = (_tangent_graphs if as_graph else _tangents)(ys, xs, nodes)
        # Only the way backwards knows the rules for 0 × inf, and can name the cause of a NaN.
        if current_trace() or _is_finite(ys, matrix):
            return matrix

    matrix = np.full((len(ys), len(xs)), Value(0.0) if as_graph else 0.0)
    column = {x.serial: j for j, x in enumerate(xs)}
    differentiate = gradient_graph if as_graph else gradient_numbers
    for i, behind in enumerate(map(topological_order, ys) if len(ys) > 1 else [nodes]):
        for serial, gradient in differentiate(behind, column, allow_nan).items():
            matrix[i, column[serial]] = gradient
    return matrix


def _costs_backwards(ys: list[Value]) -> Iterator[int]:
    """A running total, so that counting can stop early."""
    cost = 0
    for y in reversed(ys):
        yield (cost := cost + len(topological_order(y)))


def _is_finite(ys: list[Value], matrix: Array) -> bool:
    numbers = read_data(list(matrix.flat)) if matrix.dtype == object else matrix
    return bool(np.isfinite(numbers).all() and np.isfinite(read_data(ys)).all())


def _tangents(ys: list[Value], xs: list[Value], nodes: list[Value]) -> Array:
    tangents, zeros = tangents_of(nodes, xs), np.zeros(len(xs))
    return np.array([tangents.get(y.serial, zeros) for y in ys])


@np.errstate(all="ignore")
def tangents_of(nodes: list[Value], xs: list[Value]) -> dict[int, Array]:
    """Forward mode. A node's tangent lists its derivatives by all of `xs`, if it has any."""
    tangents = dict(zip([x.serial for x in xs], np.eye(len(xs))))
    for node in nodes:
        if (op := node.operation) and node.serial not in tangents:
            whole = None
            for operand, slope in op.local_derivatives(node):
                tangent = None if operand is None else tangents.get(operand.serial)
                if tangent is not None and (slope or not op.selects):
                    share = tangent if slope == 1 else slope * tangent
                    whole = share if whole is None else whole + share
            if whole is not None:
                tangents[node.serial] = whole
    return tangents


@noted_as_derivatives()
def _tangent_graphs(ys: list[Value], xs: list[Value], nodes: list[Value]) -> Array:
    """The same on Values. Each would be a node, so a tangent holds only those that are not 0."""
    tangents: dict[int, dict[int, Scalar]] = {x.serial: {j: 1.0} for j, x in enumerate(xs)}
    nodes, stable = with_stable_forms(nodes, tangents)
    for node in descendants(set(tangents), nodes):
        if (op := node.operation) and node.serial not in tangents:
            whole: dict[int, Scalar] = {}
            for operand, slope in local_graphs(node, op, tangents, stable):
                is_unused = op.selects and slope == 0
                if not isinstance(is_unused, Value) and is_unused:
                    continue
                for j, tangent in tangents[operand.serial].items():
                    share = pick(is_unused, 0.0, _product(slope, tangent))
                    whole[j] = whole[j] + share if j in whole else share
            tangents[node.serial] = whole
    matrix = np.full((len(ys), len(xs)), Value(0.0))
    for i, y in enumerate(ys):
        for j, tangent in (tangents.get(y.serial) or {0: 0.0}).items():
            matrix[i, j] = nan_with(y, tangent)
    return matrix


def _product(a: Scalar, b: Scalar) -> Scalar:
    return b if type(a) is float and a == 1 else a if type(b) is float and b == 1 else a * b
