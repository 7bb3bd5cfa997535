"""Functions that are built from the table's operations.

sequences   dot, total, mean, softmax and the like
signatures  their types, for type checkers
noise       dropout's random choices, in a form that compiles
primitives  operations that users declare
"""

# Pickles from earlier releases look for these functions in this module.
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
