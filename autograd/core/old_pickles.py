"""Opening what versions 0.1.0 and 0.2.0 pickled. A pickle names the code that rebuilds it."""

import sys
from typing import Any

from autograd import special, transforms, value
from autograd.compiler import jit
from autograd.core.copying import rebuild
from autograd.core.internal import identity
from autograd.core.primitives import find_row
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


for name in "copying", "primitives", "compilation":
    sys.modules[f"autograd.{name}"] = sys.modules[__name__]
sys.modules["autograd.compilation.jit"] = jit
vars(value)["Wide"], vars(transforms)["Derivative"] = value.Value, Derivative
