"""Graphs that hold inf or NaN: their gradients, and where a NaN began."""

from __future__ import annotations

from collections.abc import Iterable
from math import isnan
from typing import TYPE_CHECKING

from autograd.errors import NonFiniteError
from autograd.graph import ancestors, by_age, descendants
from autograd.table import passed_back, where

if TYPE_CHECKING:
    from autograd.value import Value


def careful_gradients(output: Value) -> dict[Value, float]:
    """Backpropagation under IEEE 754 and the rules for 0 × inf. The nodes come youngest first."""
    found = dict.fromkeys(reversed(ancestors([output])), 0.0)
    found[output] = 1.0
    for node, gradient in found.items():
        if gradient != 0:
            for operand, local in node._edges():
                found[operand] += passed_back(node._op, gradient, local)
    return found


def check_output(output: Value) -> None:
    if isnan(output._number):
        origin = nan_origin(output)
        cause = "is nan" if origin._op is None else "gave nan"
        if any(map(isnan, origin._numbers())):
            cause = "was given nan"
        raise NonFiniteError(f"the result is nan because {describe(origin)} {cause}")


def check_gradients(found: dict[Value, float], wanted: Iterable[Value] | None = None) -> None:
    """Raise if a `wanted` gradient is NaN. By default that is every leaf other than plain data."""
    if wanted is None:
        wanted = (node for node in found if node._op is None and node._needs_gradient)
    for node in wanted:
        if isnan(found.get(node, 0.0)):
            cause = nan_gradient_origin(found, node)[1]
            raise NonFiniteError(f"the gradient of {describe(node)} is nan because {cause}")


def nan_origin(output: Value) -> Value:
    """The first node to be NaN among those whose NaN reached `output`."""
    tainted = {output}
    for node in reversed(ancestors([output])):
        if node in tainted:
            operands = list(zip(node._operands(), node._numbers()))
            if node._op is where:
                operands = [where.forward(node._numbers()[0], *operands[1:])]
            tainted.update(x for x, number in operands if x is not None and isnan(number))
    return min(tainted, key=by_age)


def nan_gradient_origin(found: dict[Value, float], x: Value) -> tuple[Value, str]:
    """The first node that passed a NaN back towards `x`, and how it came to."""
    nodes = ancestors(found)
    sums = dict.fromkeys(descendants([x], nodes), 0.0)
    for node in reversed(nodes):
        for operand, local in node._edges():
            if operand not in sums:
                continue
            share = passed_back(node._op, found[node], local)
            if isnan(share):
                return node, (
                    f"{describe(node)} has a local derivative of {local:g}, "
                    f"which meets a gradient of {found[node]:g}"
                )
            sums[operand] += share
            if isnan(sums[operand]):
                return node, f"{describe(node)} passes back {share:g}, which is added to {-share:g}"
    raise ValueError("the gradient is not NaN")


def describe(node: Value) -> str:
    """Such as `log(-1)`, `h1 = sqrt(x = 0)` or `w1`."""
    if node._op is None:
        return str(node.label) or f"Value({node._number:g})"
    operands = [
        f"{operand.label} = {number:g}" if operand is not None and operand.label else f"{number:g}"
        for operand, number in zip(node._operands(), node._numbers())
    ]
    shown = ", ".join(operands[:8]) + (", …" if len(operands) > 8 else "")
    return (f"{node.label} = " if node.label else "") + f"{node._op.name}({shown})"
