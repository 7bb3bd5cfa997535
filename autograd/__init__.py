"""A scalar autograd engine that explains and draws every gradient."""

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
from autograd.inspection.draw import draw
from autograd.inspection.explain import explain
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
from autograd.value import Constant, Value

__all__ = [
    "Value", "Constant", "NonFiniteError", "TraceError",
    "exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "tanh", "sigmoid", "relu",
    "leaky_relu", "softplus", "step", "maximum", "minimum", "where", "logistic",
    "dot", "total", "mean", "logsumexp", "softmax", "log_softmax",
    "gradients", "grad", "value_and_grad", "jacobian", "hessian", "gradcheck", "primitive",
    "jit", "explain", "draw",
]  # fmt: skip
