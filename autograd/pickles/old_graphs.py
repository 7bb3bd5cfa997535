"""The names by which earlier releases' pickles rebuild a graph."""

from typing import Any

from autograd import special, transforms, value
from autograd.auxiliary import identity
from autograd.functions.primitives import find_row
from autograd.graphs.copying import rebuild
from autograd.node import Node
from autograd.transforms.grad import Derivative
from autograd.value import Value

REFINED = object()  # Stands for a retired operation that gave the second of two equal operands
RETIRED = {"normalizer": special.logsumexp, "refined": REFINED}


def _find(name: str, built_in: bool) -> object:
    if built_in and name in RETIRED:
        return RETIRED[name]
    return find_row(name, built_in)


def _rebuild(ancestors: object, left: Any, right: Value | None, kind: type, *fields: Any) -> Value:
    """An old node had two slots for operands, and two for their numbers, x and y."""
    data, grad, label, op, x, y = fields
    if type(left) is tuple:  # With more than two operands, the first slots held them all.
        operands = left
        numbers = x
    elif op is None:
        operands = numbers = ()
    elif op is REFINED:
        op = identity
        operands = (right,)
        numbers = (y,)
    elif y is None:
        operands = (left,)
        numbers = (x,)
    else:
        operands = (left, right)
        numbers = (x, y)
    return rebuild(ancestors, operands, tuple(map(float, numbers)), kind, data, grad, label, op)


Conveniences = Node
vars(value)["Wide"] = Value
vars(transforms)["Derivative"] = Derivative
