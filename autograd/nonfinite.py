"""Graphs that hold inf or NaN: their gradients, and where a NaN began."""

from collections.abc import Container, Iterator, Sequence
from math import isnan
from typing import Generic

from autograd.auxiliary import passed_back
from autograd.context import refuse_in_trace
from autograd.errors import NonFiniteError
from autograd.node import N, Node, sweep
from autograd.op import Binary, Op, where
from autograd.table import dot

Gradients = dict[int, float]
Causes = dict[int, tuple[N, str]]


def checked_for_nan(nodes: Sequence[Node], gradients: Gradients) -> Gradients:
    """Raise if the output is NaN, or the gradient of any variable."""
    settled, causes = settle(nodes, gradients)
    if settled is not gradients:
        raise_on_nan(nodes, causes, [x for x in nodes if not x.operation and not x.is_constant])
    return settled


def settle(
    nodes: Sequence[N], gradients: Gradients, wanted: Container[int] = ()
) -> tuple[Gradients, Causes[N]]:
    """If the plain chain rule met a 0 × inf, go over it again, and find each NaN's cause."""
    refuse_in_trace("calls backward() or gradients()", "Use grad(f) inside it")
    total = sum(gradients.values())
    if not isnan(total) and not isnan(nodes[-1]._data):
        return gradients, {}
    rules = ZeroTimesInfinity(nodes, wanted)
    return sweep(nodes, rules.shares), rules.causes


class ZeroTimesInfinity(Generic[N]):
    """Shares under IEEE 754 that also tell the two kinds of zero apart. Nodes go by serial number.

    A slope is 0 for good where the operand was not selected, or is multiplied by a constant 0.
    That stops anything. Any other slope merely happens to be 0, and cannot cancel a pole.
    """

    def __init__(self, nodes: Sequence[N], wanted: Container[int]) -> None:
        self.causes: Causes[N] = {}
        """For each NaN gradient, the node that first passed a NaN back, and how it came to."""
        self._sums: dict[int, float] = {}
        self._varying: set[int] = set()
        for node in nodes:
            moved = (operand.serial in self._varying for operand in self._live_operands(node))
            if node.serial in wanted or (any(moved) if node.operation else not node.is_constant):
                self._varying.add(node.serial)
        self._used = {nodes[-1].serial}
        for node in reversed(nodes):
            if node.serial in self._used:
                self._used.update(operand.serial for operand in self._live_operands(node))

    def shares(self, node: N, gradient: float) -> Iterator[tuple[N, float]]:
        op = node.operation
        if op is None or node.serial not in self._used:
            return
        at_pole = bool(op.pole and op.pole(*node.numbers))
        if gradient == 0 and not at_pole:
            return
        for operand, local, meets_zero in self._live_edges(node):
            moves = operand.serial in self._varying and not meets_zero
            share = passed_back(op, gradient, local, at_pole and moves)
            so_far = self._sums[operand.serial] = self._sums.get(operand.serial, 0.0) + share
            if isnan(so_far) and operand.serial not in self.causes:
                how = f"passes back {share:g}, which is added to {-share:g}"
                if isnan(share):
                    how = f"has a local derivative of {local:g}, "
                    how += f"which meets a gradient of {gradient:g}"
                self.causes[operand.serial] = self.causes.get(node.serial) or (node, how)
            yield operand, share

    def _live_operands(self, node: N) -> list[N]:
        if node.operation and (node.operation.selects or any(self._meets_constant_zero(node))):
            return [operand for operand, _, _ in self._live_edges(node)]
        return [operand for operand in node.operands if operand is not None]

    def _live_edges(self, node: N) -> Iterator[tuple[N, float, bool]]:
        assert node.operation
        edges = node.operation.edges(node.operands, node.numbers)
        for (operand, local), meets_zero in zip(edges, self._meets_constant_zero(node)):
            if operand is not None and not (local == 0 and (meets_zero or node.operation.selects)):
                yield operand, local, meets_zero

    def _meets_constant_zero(self, node: N) -> list[bool]:
        pairs = zip(node.operands, node.numbers)
        zeros = [n == 0 and (x is None or x.serial not in self._varying) for x, n in pairs]
        return [j is not None and zeros[j] for j in partners(node.operation, len(zeros))]


def partners(op: Op | None, count: int) -> list[int | None]:
    """For each operand, the one that it is paired with, if any."""
    if op is dot:  # Its derivatives are each operand's partner, or 1.0 for a bias.
        return [j if type(j) is int else None for j in dot.derivatives[0](range(count))]
    return [1, 0] if isinstance(op, Binary) else [None] * count


def raise_on_nan(nodes: Sequence[N], causes: Causes[N], wanted: Sequence[N] = ()) -> None:
    """Raise if the last of `nodes` is NaN, or the gradient of one of `wanted`."""
    if isnan(nodes[-1].data):
        origin = nan_origin(nodes)
        cause = "gave nan" if origin.operation else "is nan"
        cause = "was given nan" if any(map(isnan, origin.numbers)) else cause
        raise NonFiniteError(f"the result is nan because {describe(origin)} {cause}")
    for node in wanted:
        if node.serial in causes:
            origin, how = causes[node.serial]
            raise NonFiniteError(
                f"the gradient of {describe(node)} is nan because {describe(origin)} {how}"
            )


def nan_origin(nodes: Sequence[N]) -> N:
    """The first node to be NaN among those whose NaN reached the last of `nodes`."""
    tainted = {nodes[-1].serial: nodes[-1]}
    for node in reversed(nodes):
        if node.serial in tainted:
            operands = list(zip(node.operands, node.numbers))
            if node.operation is where:
                operands = [where.forward(node.numbers[0], *operands[1:])]
            tainted |= {x.serial: x for x, number in operands if x is not None and isnan(number)}
    return tainted[min(tainted)]


def describe(node: Node) -> str:
    """Such as `log(-1)`, `h1 = sqrt(x = 0)` or `w1`."""
    if not node.operation:
        return str(node.label) or f"Value({node.data:g})"
    operands = [
        f"{operand.label} = {number:g}" if operand is not None and operand.label else f"{number:g}"
        for operand, number in zip(node.operands, node.numbers)
    ]
    shown = ", ".join(operands[:8]) + (", …" if len(operands) > 8 else "")
    return (f"{node.label} = " if node.label else "") + f"{node.op}({shown})"
