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
"""The gradient of each node, by its serial number."""
Causes = dict[int, tuple[N, str]]
"""For each node with a NaN gradient: the node that first passed a NaN back, and how it did."""


def checked_for_nan(nodes: Sequence[Node], gradients: Gradients) -> Gradients:
    """The settled gradients. Raise if the output is NaN, or the gradient of any variable."""
    gradients, causes = settle(nodes, gradients)
    variables = [node for node in nodes if not node.operation and not node.is_constant]
    raise_on_nan(nodes, causes, variables)
    return gradients


def settle(
    nodes: Sequence[N], gradients: Gradients, wanted: Container[int] = ()
) -> tuple[Gradients, Causes[N]]:
    """If the plain chain rule met a 0 × inf, go over it again, and find each NaN's cause."""
    refuse_in_trace("calls backward() or gradients()", "Use grad(f) inside it")
    if not isnan(sum(gradients.values())) and not isnan(nodes[-1]._data):
        return gradients, {}
    rules = ZeroTimesInfinity(nodes, wanted)
    return sweep(nodes, rules.shares), rules.causes


class ZeroTimesInfinity(Generic[N]):
    """The chain rule for a graph in which 0 meets inf. It tells two kinds of zero apart.

    A local derivative is 0 for good where the operand was not selected, or is multiplied by a
    constant 0. Such an edge is *dead*, and passes nothing back. Any other derivative merely happens
    to be 0, and cannot cancel a pole.
    """

    def __init__(self, nodes: Sequence[N], wanted: Container[int]) -> None:
        self.causes: Causes[N] = {}
        self._sums: Gradients = {}  # What each node has been passed so far
        self._varying: set[int] = set()  # The nodes that live edges join to a variable
        for node in nodes:
            if node.serial in wanted or self._varies(node):
                self._varying.add(node.serial)
        self._used = {nodes[-1].serial}  # The nodes that live edges join to the output
        for node in reversed(nodes):
            if node.serial in self._used:
                self._used.update(self._live_serials(node))

    def shares(self, node: N, gradient: float) -> Iterator[tuple[N, float]]:
        """What `node` passes back to each operand. The cause of each NaN is noted on the way."""
        op = node.operation
        if op is None or node.serial not in self._used:
            return
        at_pole = bool(op.pole and op.pole(*node.numbers))
        if gradient == 0 and not at_pole:
            return
        for operand, local, meets_zero in self._live_edges(node, op):
            serial = operand.serial
            varies = serial in self._varying and not meets_zero
            share = passed_back(op, gradient, local, at_pole and varies)
            self._sums[serial] = self._sums.get(serial, 0.0) + share
            if isnan(self._sums[serial]) and serial not in self.causes:
                if isnan(share):
                    how = (
                        f"has a local derivative of {local:g}, "
                        f"which meets a gradient of {gradient:g}"
                    )
                else:
                    how = f"passes back {share:g}, which is added to {-share:g}"
                self.causes[serial] = self.causes.get(node.serial, (node, how))
            yield operand, share

    def _varies(self, node: N) -> bool:
        if node.operation:
            return not self._varying.isdisjoint(self._live_serials(node))
        return not node.is_constant

    def _live_serials(self, node: N) -> list[int]:
        """The serial numbers of the operands on live edges. Mostly that takes no derivative."""
        op = node.operation
        if op and (op.selects or any(self._meets_constant_zero(node))):
            return [operand.serial for operand, _, _ in self._live_edges(node, op)]
        return [operand.serial for operand in node.operands if operand is not None]

    def _live_edges(self, node: N, op: Op) -> Iterator[tuple[N, float, bool]]:
        """Each live edge's operand, its local derivative, and whether it meets a constant 0."""
        edges = op.edges(node.operands, node.numbers)
        for (operand, local), meets_zero in zip(edges, self._meets_constant_zero(node)):
            is_dead = local == 0 and (meets_zero or op.selects)
            if operand is not None and not is_dead:
                yield operand, local, meets_zero

    def _meets_constant_zero(self, node: Node) -> list[bool]:
        """For each operand, whether its partner is a constant 0."""
        zeros = {
            place
            for place, operand in enumerate(node.operands)
            if node._numbers[place] == 0
            and (operand is None or operand.serial not in self._varying)
        }
        return [place in zeros for place in partners(node.operation, len(node.operands))]


def partners(op: Op | None, count: int) -> list[int | None]:
    """For each operand, the place of the one that it is paired with, as w is with x in w·x."""
    if op is dot:  # Its derivatives are each operand's partner, or 1.0 for a bias.
        return [j if type(j) is int else None for j in dot.derivatives[0](range(count))]
    if isinstance(op, Binary):
        return [1, 0]
    return [None] * count


def raise_on_nan(nodes: Sequence[N], causes: Causes[N], wanted: Sequence[N] = ()) -> None:
    """Raise if the last of `nodes` is NaN, or the gradient of one of `wanted`."""
    if isnan(nodes[-1].data):
        origin = nan_origin(nodes)
        if any(map(isnan, origin.numbers)):
            cause = "was given nan"
        elif origin.operation:
            cause = "gave nan"
        else:
            cause = "is nan"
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
            if node.operation is where:  # Only the branch that was taken counts.
                operands = [where.forward(node.numbers[0], *operands[1:])]
            for operand, number in operands:
                if operand is not None and isnan(number):
                    tainted[operand.serial] = operand
    return tainted[min(tainted)]


def describe(node: Node) -> str:
    """A node in an error message, such as `log(-1)`, `h1 = sqrt(x = 0)` or `w1`."""
    if not node.operation:
        return str(node.label) or f"Value({node.data:g})"
    operands = []
    for operand, number in zip(node.operands, node.numbers):
        operands.append(_labelled(operand, f"{number:g}"))
    if len(operands) > 8:
        operands[8:] = ["…"]
    return _labelled(node, f"{node.op}({', '.join(operands)})")


def _labelled(node: Node | None, text: str) -> str:
    if node is not None and node.label:
        return f"{node.label} = {text}"
    return text
