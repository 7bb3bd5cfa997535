"""Finding the nodes whose last digit matters.

Compiled code may fuse a·b + c, reorder a sum and use an `exp` of its own, all of which change last
digits. At a jump that decides the side: 0.1 + 0.3 − 0.4 is 0 in one order and not in another. So
whatever leads up to a jump is *exact*: it is rounded just as the eager engine rounds it.
"""

from collections.abc import Container, Sequence

from autograd import special, table
from autograd.conditions import Condition
from autograd.op import Logical, Primitive, where
from autograd.value import Value

JUMPS = {table.step, special.floor, special.atan2}
KINKS = {table.relu, special.leaky_relu, special.absolute, special.maximum, special.minimum}


def before_jumps(
    outputs: list[Value], nodes: list[Value], with_kinks: bool, ignored: Container[int]
) -> set[int]:
    """The serial numbers of those of `nodes` that lead up to a jump in `outputs`.

    A kink, where only the derivative jumps, counts if `with_kinks` is set. The nodes whose serial
    numbers are `ignored` do not count as jumps themselves.
    """
    if not any(_deciding_operands(node, with_kinks) for node in nodes):
        return set()
    listed = set(map(id, nodes))
    used = set(map(id, outputs))
    exact: set[int] = set()
    for node in reversed(nodes):
        operands = listed.intersection(map(id, node.operands))  # Weights are many, and left out.
        if id(node) in exact:
            exact.update(operands)
        elif id(node) in used:
            used.update(operands)
            if node.serial not in ignored:
                exact.update(map(id, _deciding_operands(node, with_kinks)))
    return {node.serial for node in nodes if id(node) in exact}


def _deciding_operands(node: Value, with_kinks: bool) -> Sequence[Value | None]:
    """The operands that decide which side of a jump the node is on, if it has one."""
    op = node.operation
    if op in JUMPS or (with_kinks and op in KINKS):
        return node.operands
    if isinstance(node, Condition) or isinstance(op, Primitive):  # A primitive may hide a jump.
        return node.operands
    if op is where or op is special.lookup:
        chooser = node.operands[0]
        # A user's comparison counts on its own, and the ones inside a softmax make no jump.
        if chooser is not None and not isinstance(chooser.operation, Logical):
            return [chooser]
    return ()
