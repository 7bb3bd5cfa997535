"""A scalar autograd engine that explains and draws every gradient.

The engine is in this folder. Read value.py and table.py first.

value       Value, the forward pass and the backward pass
table       the common operations, each with its formula and its derivatives
special     the rarer operations
series      the series and fitted polynomials behind erf and the gamma functions
auxiliary   the operations that the chain rule and the compiler are built from
op          what an operation is, and how its formulas run
node        the base class of Value: rarer methods, comparing and printing
nonfinite   gradients in graphs that hold inf or NaN, and where a NaN began
conditions  what a comparison gives under a transform or a trace
context     the trace or the transform that is under way
refusals    errors for what floats can do and Values cannot
errors      the two kinds of error that are this library's own
"""

from importlib import import_module
from typing import TYPE_CHECKING

from autograd import stats
from autograd.arrays import protocols  # noqa: F401
from autograd.arrays.array import ValueArray, array
from autograd.errors import NonFiniteError, TraceError
from autograd.functions.primitives import primitive
from autograd.functions.sequences import (
    dot,
    leaky_relu,
    log_softmax,
    logistic,
    logsumexp,
    mean,
    softmax,
    total,
)
from autograd.graphs import copying  # noqa: F401
from autograd.libraries.shipped import record_classes
from autograd.op import where
from autograd.pickles import moved, old_graphs  # noqa: F401
from autograd.special import (
    acos,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cosh,
    digamma,
    erf,
    erfc,
    expm1,
    floor,
    hypot,
    lgamma,
    log1p,
    log2,
    log10,
    log_ndtr,
    maximum,
    minimum,
    sinh,
    softplus,
)
from autograd.table import cos, exp, log, relu, sigmoid, sin, sqrt, step, tan, tanh
from autograd.transforms.grad import grad, hessian, hvp, jacobian, value_and_grad
from autograd.transforms.gradcheck import gradcheck
from autograd.transforms.gradients import gradients
from autograd.transforms.vmap import vmap
from autograd.value import Value, topological_order

if TYPE_CHECKING:
    from autograd.compiler.jit import jit
    from autograd.explanations.explain import explain
    from autograd.marking.engines import mark_engine
    from autograd.marking.mark import mark
    from autograd.pictures.draw import draw
else:
    # These are loaded on first use, which keeps importing quick.
    _HOMES = {
        "jit": "autograd.compiler.jit",
        "explain": "autograd.explanations.explain",
        "draw": "autograd.pictures.draw",
        "mark": "autograd.marking.mark",
        "mark_engine": "autograd.marking.engines",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return list({*globals(), *__all__})


__all__ = [
    "Value",
    "array",
    "topological_order",
    "NonFiniteError",
    "TraceError",
    "exp",
    "log",
    "log1p",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "atan",
    "tanh",
    "sigmoid",
    "relu",
    "leaky_relu",
    "softplus",
    "step",
    "maximum",
    "minimum",
    "where",
    "logistic",
    "expm1",
    "log2",
    "log10",
    "sinh",
    "cosh",
    "asin",
    "acos",
    "atan2",
    "hypot",
    "erf",
    "erfc",
    "asinh",
    "atanh",
    "lgamma",
    "digamma",
    "log_ndtr",
    "floor",
    "stats",
    "dot",
    "total",
    "mean",
    "logsumexp",
    "softmax",
    "log_softmax",
    "gradients",
    "grad",
    "value_and_grad",
    "jacobian",
    "hessian",
    "hvp",
    "gradcheck",
    "primitive",
    "jit",
    "vmap",
    "explain",
    "draw",
    "mark",
    "mark_engine",
]

record_classes([Value, ValueArray, stats.norm, stats.t, stats.multivariate_normal])
