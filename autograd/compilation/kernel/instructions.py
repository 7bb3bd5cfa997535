"""The kernel's instruction set.

An instruction is eight integers: an opcode and its fields. Most fields name a *register*, which
holds one number for each sample in flight. Weights are the same for all samples, and live in the
flat array `shared` instead, whose second half holds their gradients.
"""

from autograd.op import Variadic
from autograd.table import TABLE

SIZE = 8
WIDTH = 8  # Numbers in one vector: 64 bytes, a cache line.

# Registers that every plan has
ZERO = 0
SEED = 1  # The gradient that backpropagation starts from
FIRST_INPUT = 2  # The inputs, a 1 for biases, then the targets

# fmt: off
PRODUCT = 0          # y, w, x, m, k:       y… = (the m×k matrix at shared[w]) @ x…
PRODUCT_TO_W = 1     # g, w, x, m, k:       the matrix's gradient += g… @ (x…)ᵀ
PRODUCT_TO_X = 2     # g, w, x, m, k, keep: x… = matrixᵀ @ g… + keep · x…
BROADCAST = 3        # y, w:                y = shared[w]
REDUCE = 4           # g, w:                the gradient of shared[w] += the sum of g
GATHER = 5           # to, w, n:            copy n weights to where a matrix needs them
SCATTER = 6          # to, w, n:            move their gradients back
CALL = 7             # i:                   have Python run the plan's i-th call
FIRST_ELEMENTWISE = 8
# fmt: on

# One opcode for each row's forward formula (operand None), and one for each of its derivatives.
#   forward:    y, a, b, c:          y = op(a, b, c)
#   derivative: y, a, b, c, g, sum:  y = sum + g × ∂op(a, b, c)/∂operand
_FORMULAS = [
    (op, operand)
    for op in TABLE.values()
    for operand in [None, *range(len(op.derivatives))]
    if not isinstance(op, Variadic) and (operand is None or op.fixed_slopes[operand] != 0)
]
ELEMENTWISE = {key: opcode for opcode, key in enumerate(_FORMULAS, FIRST_ELEMENTWISE)}
