"""A scalar autograd engine that explains and draws every gradient."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autograd.checking import gradcheck
from autograd.compilation.jit import jit
from autograd.derivatives import gradients
from autograd.errors import NonFiniteError, TraceError
from autograd.functions import (
    dot,
    leaky_relu,
    log_softmax,
    logistic,
    logsumexp,
    mean,
    softmax,
    total,
)
from autograd.primitives import primitive
from autograd.table import (
    atan,
    cos,
    exp,
    log,
    log1p,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    step,
    tan,
    tanh,
    where,
)
from autograd.transforms import grad, hessian, jacobian, value_and_grad
from autograd.value import Value

if TYPE_CHECKING:
    from autograd.inspection.draw import draw
    from autograd.inspection.explain import explain

__all__ = [
    "Value", "NonFiniteError", "TraceError",
    "exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "tanh", "sigmoid", "relu",
    "leaky_relu", "softplus", "step", "maximum", "minimum", "where", "logistic",
    "dot", "total", "mean", "logsumexp", "softmax", "log_softmax",
    "gradients", "grad", "value_and_grad", "jacobian", "hessian", "gradcheck", "primitive",
    "jit", "explain", "draw",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Load `explain` and `draw` on first use, which keeps importing quick."""
    if name in ("explain", "draw"):
        return getattr(import_module(f"autograd.inspection.{name}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
