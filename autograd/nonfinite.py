"""Graphs that hold inf or NaN: their gradients, and where a NaN began."""

from __future__ import annotations

from collections.abc import Container, Iterable
from math import isnan
from typing import TYPE_CHECKING

from autograd.errors import NonFiniteError
from autograd.graph import ancestors, by_age
from autograd.table import dot, is_built_in, passed_back, where

if TYPE_CHECKING:
    from autograd.value import Value


class CarefulSweep:
    """Backpropagation under IEEE 754, which also tells the two kinds of zero apart.

    A slope is 0 for good where the operand was not selected, or is multiplied by a constant 0.
    That stops anything. Any other slope merely happens to be 0, and cannot cancel a pole.
    """

    def __init__(self, output: Value, wanted: Container[Value] = ()) -> None:
        nodes = ancestors([output])
        self._varying: set[Value | None] = set()
        for node in nodes:
            moved = (x in self._varying and not cut for x, cut in self._operands(node))
            if node in wanted or (any(moved) if node._op else node._needs_gradient):
                self._varying.add(node)
        self.gradients = dict.fromkeys(reversed(nodes), 0.0) | {output: 1.0}
        self.causes: dict[Value, tuple[Value, str]] = {}
        """For each NaN gradient, the node that first passed a NaN back, and how it came to."""
        self._used = {output}
        for node in reversed(nodes):
            if node in self._used and node._op:
                self._pass_back(node, self.gradients[node])

    def _pass_back(self, node: Value, gradient: float) -> None:
        op, pinned = node._op, self._meets_constant_zero(node)
        at_pole = bool(op.pole and op.pole(*node._numbers()))
        edges = zip(self._operands(node), node._edges(constants=True), pinned)
        for (operand, is_cut), (_, local), is_pinned in edges:
            if operand is None or is_cut:
                continue
            moves = operand in self._varying and not is_pinned
            share = passed_back(op, gradient, local, at_pole and moves)
            self._used.add(operand)
            self.gradients[operand] += share
            if isnan(self.gradients[operand]) and operand not in self.causes:
                how = f"passes back {share:g}, which is added to {-share:g}"
                if isnan(share):
                    how = (
                        f"has a local derivative of {local:g}, "
                        f"which meets a gradient of {gradient:g}"
                    )
                self.causes[operand] = self.causes.get(node) or (node, f"{describe(node)} {how}")

    def _operands(self, node: Value) -> list[tuple[Value | None, bool]]:
        """Each operand, and whether its slope is 0 for good."""
        cuts = self._meets_constant_zero(node)
        if node._op and (node._op.selects or any(cuts)):
            slopes = [local for _, local in node._edges(constants=True)]
            cuts = [slope == 0 and (cut or node._op.selects) for slope, cut in zip(slopes, cuts)]
        return list(zip(node._operands(), cuts))

    def _meets_constant_zero(self, node: Value) -> list[bool]:
        pairs = zip(node._operands(), node._numbers())
        zeros = [number == 0 and operand not in self._varying for operand, number in pairs]
        if node._op is dot:  # Its derivatives are each operand's partner, or 1.0 for the bias.
            return [partner is True for partner in dot.derivatives[0](zeros)]
        return zeros[::-1] if len(zeros) == 2 and is_built_in(node._op) else [False] * len(zeros)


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
    return CarefulSweep(max(found, key=by_age), {x}).causes[x]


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
