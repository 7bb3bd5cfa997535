"""Forward mode. A node's *tangent* lists its derivatives by all of the inputs.

A node that depends on no input has no tangent.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np

from autograd.graphs.nodes import descendants
from autograd.graphs.probabilities import with_stable_forms
from autograd.op import Array, Formula, Op, where
from autograd.transforms.gradients import Scalar, local_graphs
from autograd.value import Value

MOST_TANGENTS = 30_000_000  # How many floats all the tangents of a graph may hold together

Tangent = TypeVar("Tangent", Array, "SparseTangent")


def tangent_rule(
    op: Op, terms: Iterable[tuple[Tangent, Any]], choose: Formula = np.where
) -> Tangent | None:
    """The tangent of a result: the sum of tangent × slope, with one term for each operand.

    An operand that `op` did not select is left out, since its tangent may be inf or NaN. If that
    differs from case to case, as in a trace, `choose(is_unused, 0.0, share)` leaves it out.
    """
    whole: Tangent | None = None
    for tangent, slope in terms:
        is_unused = op.selects and slope == 0
        if op.selects and isinstance(is_unused, Value | np.ndarray):
            share = choose(is_unused, 0.0, tangent * slope)
        elif is_unused:
            continue
        elif type(slope) is float and slope == 1:
            share = tangent
        else:
            share = tangent * slope
        whole = share if whole is None else whole + share
    return whole


@np.errstate(all="ignore")
def tangents_of(nodes: list[Value], xs: list[Value]) -> dict[int, Array]:
    """The tangents of `nodes` as arrays of floats, by serial number."""
    tangents = dict(zip([x.serial for x in xs], np.eye(len(xs))))
    for node in nodes:
        op = node.operation
        if op and node.serial not in tangents:
            terms = []
            for operand, slope in op.local_derivatives(node):
                if operand is not None and operand.serial in tangents:
                    terms.append((tangents[operand.serial], slope))
            tangent = tangent_rule(op, terms)
            if tangent is not None:
                tangents[node.serial] = tangent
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
    tangents = {x.serial: SparseTangent({j: 1.0}) for j, x in enumerate(xs)}
    nodes, stable = with_stable_forms(nodes, tangents)
    for node in descendants(set(tangents), nodes):
        op = node.operation
        if op and node.serial not in tangents:
            slopes = local_graphs(node, op, tangents, stable)
            terms = [(tangents[operand.serial], slope) for operand, slope in slopes]
            tangents[node.serial] = tangent_rule(op, terms, _sparse_where) or SparseTangent()
    return tangents
