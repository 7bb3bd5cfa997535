"""Functions that are built from the table's operations.

sequences   dot, total, mean, softmax and the like; signatures has their types
noise       dropout's random choices, in a form that compiles
primitives  operations that users declare
"""

# A pickle names a function by the module that it was in, and released ones name this.
from autograd.functions.sequences import (  # noqa: F401
    dot,
    leaky_relu,
    log_softmax,
    logistic,
    logsumexp,
    mean,
    softmax,
    total,
)
