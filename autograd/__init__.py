"""A scalar autograd engine that explains and draws every gradient."""

from importlib import import_module
from typing import TYPE_CHECKING

from autograd.value import Value, topological_order
from autograd import stats
from autograd.arrays.array import array
from autograd.compiler.jit import jit
from autograd.compiler.purity.libraries import record_classes
from autograd.core import old_pickles  # noqa: F401
from autograd.core.internal import where
from autograd.core.primitives import primitive
from autograd.errors import NonFiniteError, TraceError
from autograd.functions import (
    dot, leaky_relu, log_softmax, logistic, logsumexp, mean, softmax, total,
)
from autograd.special import (
    acos, asin, asinh, atan, atan2, atanh, cosh, digamma, erf, erfc, expm1, floor, hypot, lgamma,
    log1p, log2, log10, log_ndtr, maximum, minimum, sinh, softplus,
)
from autograd.table import cos, exp, log, relu, sigmoid, sin, sqrt, step, tan, tanh
from autograd.transforms.grad import grad, hessian, hvp, jacobian, value_and_grad
from autograd.transforms.gradcheck import gradcheck
from autograd.transforms.gradients import gradients
from autograd.transforms.vmap import vmap

if TYPE_CHECKING:
    from autograd.pictures.draw import draw
    from autograd.explanations.explain import explain
    from autograd.marking.engines import mark_engine
    from autograd.marking.mark import mark
else:

    def __getattr__(name: str) -> object:
        """These are loaded on first use, which keeps importing quick."""
        homes = {"explain": "explanations.explain", "draw": "pictures.draw"}
        homes |= {"mark": "marking.mark", "mark_engine": "marking.engines"}
        if name in homes:
            return getattr(import_module(f"autograd.{homes[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Value", "array", "topological_order", "NonFiniteError", "TraceError",
    "exp", "log", "log1p", "sqrt", "sin", "cos", "tan", "atan", "tanh", "sigmoid", "relu",
    "leaky_relu", "softplus", "step", "maximum", "minimum", "where", "logistic",
    "expm1", "log2", "log10", "sinh", "cosh", "asin", "acos", "atan2", "hypot", "erf", "erfc",
    "asinh", "atanh", "lgamma", "digamma", "log_ndtr", "floor", "stats",
    "dot", "total", "mean", "logsumexp", "softmax", "log_softmax",
    "gradients", "grad", "value_and_grad", "jacobian", "hessian", "hvp", "gradcheck",
    "primitive", "jit", "vmap", "explain", "draw", "mark", "mark_engine",
]

record_classes(__name__)
