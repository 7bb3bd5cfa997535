"""Forward mode. A node's *tangent* lists its derivatives by all of the inputs.

Tangents are kept in a dict, by the `id` of their node. A node that depends on no input has none.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from autograd.graphs.probabilities import with_stable_forms
from autograd.op import Array, Formula, Op, where
from autograd.transforms.gradients import Scalar, local_graphs
from autograd.value import Value

MOST_TANGENTS = 30_000_000  # How many floats all the tangents of a graph may hold together
VARYING = Value, np.ndarray  # The types of a condition that differs from case to case

Tangent = TypeVar("Tangent", Array, "SparseTangent")


def tangent_rule(
    op: Op,
    slopes: Iterable[tuple[object, Any]],
    tangents: dict[int, Tangent],
    choose: Formula = np.where,
) -> Tangent | None:
    """The tangent of a result: the sum of each operand's tangent × the slope by that operand.

    An operand that `op` did not select is left out, since its tangent may be inf or NaN. Where that
    differs from case to case, as in a trace, `choose(is_unused, 0.0, share)` leaves it out.
    """
    whole: Tangent | None = None
    for operand, slope in slopes:
        tangent = tangents.get(id(operand))
        if tangent is None:
            continue
        is_unused = op.selects and slope == 0
        if op.selects and isinstance(is_unused, VARYING):
            share = choose(is_unused, 0.0, tangent * slope)
        elif is_unused:
            continue
        elif type(slope) is float and slope == 1.0:
            share = tangent
        else:
            share = tangent * slope
        whole = share if whole is None else whole + share
    return whole


@np.errstate(all="ignore")
def tangents_of(nodes: list[Value], xs: list[Value]) -> dict[int, Array]:
    """The tangents of `nodes`, as arrays of floats. Each of `xs` has a row of the unit matrix."""
    tangents = dict(zip(map(id, xs), np.eye(len(xs))))
    for node in nodes:
        if op := node.operation:
            tangent = tangent_rule(op, op.local_derivatives(node), tangents)
            if tangent is not None:
                tangents[id(node)] = tangent
    return tangents


class SparseTangent(dict[int, Scalar]):
    """Derivatives by the position of the input. Each is a node, so those that are 0 are omitted."""

    def __mul__(self, slope: Scalar) -> "SparseTangent":
        product = SparseTangent()
        for j, x in self.items():
            product[j] = slope if type(x) is float and x == 1 else slope * x
        return product

    def __add__(self, other: "SparseTangent") -> "SparseTangent":
        whole = SparseTangent(self)
        for j, x in other.items():
            whole[j] = whole[j] + x if j in whole else x
        return whole


def _sparse_where(condition: Value, number: float, tangent: SparseTangent) -> SparseTangent:
    return SparseTangent({j: where(condition, number, x) for j, x in tangent.items()})


def tangent_graphs_of(nodes: list[Value], xs: list[Value]) -> dict[int, SparseTangent]:
    """Like `tangents_of`, but the derivatives are Values that can be differentiated again."""
    tangents = {id(x): SparseTangent({j: 1.0}) for j, x in enumerate(xs)}
    varying = {x.serial for x in xs}  # No graph is made of a slope by any other operand.
    nodes, stable = with_stable_forms(nodes, varying)
    for node in nodes:
        if op := node.operation:
            slopes = local_graphs(node, op, varying, stable)
            tangent = tangent_rule(op, slopes, tangents, _sparse_where)
            if tangent is not None:
                tangents[id(node)] = tangent
                varying.add(node.serial)
    return tangents
