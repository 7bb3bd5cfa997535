"""The names by which earlier releases' pickles rebuild a graph."""

from typing import Any

from autograd import special, transforms, value
from autograd.auxiliary import identity
from autograd.functions.primitives import find_row
from autograd.graphs.copying import rebuild
from autograd.node import Node
from autograd.transforms.grad import Derivative

REFINED = object()  # A row that gave the second of its two equal operands


def _find(name: str, built_in: bool) -> object:
    retired = {"normalizer": special.logsumexp, "refined": REFINED} if built_in else {}
    return retired.get(name) or find_row(name, built_in)


def _rebuild(ancestors: object, left: Any, right: Any, kind: type, *fields: Any) -> object:
    """A node had slots for two operands. With more, the first slots held them all."""
    *own, op, x, y = fields
    count = 0 if op is None else 1 if y is None else 2
    is_wide = type(left) is tuple
    operands, numbers = (left, x) if is_wide else ((left, right)[:count], (x, y)[:count])
    if op is REFINED:
        op, operands, numbers = identity, operands[1:], numbers[1:]
    return rebuild(ancestors, operands, tuple(map(float, numbers)), kind, *own, op)


Conveniences = Node
vars(value)["Wide"] = value.Value
vars(transforms)["Derivative"] = Derivative
