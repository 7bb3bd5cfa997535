"""A scalar autograd engine that explains and draws every gradient."""

from importlib import import_module
from typing import TYPE_CHECKING

from autograd.arrays.array import array
from autograd.compilation.jit import jit
from autograd.derivatives import gradients
from autograd.errors import NonFiniteError, TraceError
from autograd.finite_differences import gradcheck
from autograd.functions import (
    dot, leaky_relu, log_softmax, logistic, logsumexp, mean, softmax, total,
)  # fmt: skip
from autograd.primitives import primitive
from autograd.purity.libraries import record_classes
from autograd.special import (
    acos, asin, atan2, cosh, digamma, erf, erfc, expm1, floor, hypot, lgamma, log2, log10, sinh,
)  # fmt: skip
from autograd.table import (
    atan, cos, exp, log, log1p, maximum, minimum, relu, sigmoid, sin, softplus, sqrt, step, tan,
    tanh, where,
)  # fmt: skip
from autograd.transforms import grad, hessian, jacobian, value_and_grad
from autograd.value import Value, topological_order

if TYPE_CHECKING:
    from autograd.inspection.draw import draw
    from autograd.inspection.explain import explain
else:

    def __getattr__(name: str) -> object:
        """Load `explain` and `draw` on first use, which keeps importing quick."""
        if name in ("explain", "draw"):
            return getattr(import_module(f"autograd.inspection.{name}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Value", "array", "topological_order", "NonFiniteError", "TraceError",
    "exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "tanh", "sigmoid", "relu",
    "leaky_relu", "softplus", "step", "maximum", "minimum", "where", "logistic",
    "expm1", "log2", "log10", "sinh", "cosh", "asin", "acos", "atan2", "hypot", "erf", "erfc",
    "lgamma", "digamma", "floor",
    "dot", "total", "mean", "logsumexp", "softmax", "log_softmax",
    "gradients", "grad", "value_and_grad", "jacobian", "hessian", "gradcheck", "primitive",
    "jit", "explain", "draw",
]  # fmt: skip

record_classes(__name__)
