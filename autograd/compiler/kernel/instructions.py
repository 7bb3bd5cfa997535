"""The kernel's instruction set.

An instruction is eight integers: an opcode, six fields, and a count n. Most fields name a
*register*, which holds one number for each sample in flight, or the first of a block of them.
Weights are the same for all samples, and live in the flat array `shared` instead, whose second half
holds their gradients.
"""

from autograd.core.op import TABLE, Variadic

SIZE, COUNT = 8, 7
WIDTH = 8  # Numbers in one vector: 64 bytes, a cache line.

# Registers that every plan has
ZERO = 0  # A whole vector of them, even with one lane
SEED = WIDTH  # The gradient that backpropagation starts from; 0 in a lane without a sample
FIRST_INPUT = SEED + 1  # The inputs, a 1 for biases, then the targets and what else a sample has

# A product or a lookup works on n vectors at once: first come their first numbers, and so on.
# fmt: off
PRODUCT = 0          # y, w, x, m, k:       y… = (the m×k matrix at shared[w]) @ x…
PRODUCT_TO_W = 1     # g, w, x, m, k:       the matrix's gradient += g… @ (x…)ᵀ
PRODUCT_TO_X = 2     # g, w, x, m, k, keep: x… = matrixᵀ @ g… + keep · x…
LOOKUP = 3           # y, w, x, m, k:       y… = row x of the k×m matrix at shared[w]
LOOKUP_TO_W = 4      # g, w, x, m, k:       that row's gradient += g…
BROADCAST = 5        # y, w:                y… = shared[w…]
REDUCE = 6           # g, w:                the gradient of shared[w…] += g…, summed over the lanes
GATHER = 7           # to, w:               copy weights to where a matrix needs them
SCATTER = 8          # to, w:               move their gradients back
COPY = 9             # i:                   y = x, for each pair (y, x) listed from places[i] on
ADD = 10             # i:                   y = a + b, for each such triple
SPREAD = 11          # y, x:                y… = x
SUM = 12             # y, x, sum:           y = sum + Σ x…
CALL = 13            # i:                   have Python run the plan's i-th call
FIRST_ELEMENTWISE = 14
# fmt: on

# One opcode for each row's forward formula (operand None), and one for each of its derivatives.
#   forward:    y, a, b, c:          y… = op(a…, b…, c…)
#   derivative: y, a, b, c, g, sum:  y… = sum… + g… × ∂op(a…, b…, c…)/∂operand
# For a derivative of a row with fewer than three operands, c is the row's result.
_FORMULAS = [
    (op, operand)
    for op in TABLE.values()
    for operand in [None, *range(len(op.derivatives))]
    if not isinstance(op, Variadic) and (operand is None or op.fixed_slopes[operand] != 0)
]
ELEMENTWISE = {key: opcode for opcode, key in enumerate(_FORMULAS, FIRST_ELEMENTWISE)}
