"""The net under compiling: compiled results are held against real calls.

Purity is proved by reading code, and a proof can miss a case. Pure code may be called again at no
harm, so a few calls more turn such a case into a TraceError.
"""

from collections.abc import Callable, Sequence

import numpy as np

from autograd.compiler.program import Call, Program
from autograd.core.graph import disagreement, number_of
from autograd.errors import TraceError

FEWEST_ROWS, MOST_ROWS, MOST_NODES = 2, 8, 20_000


def spread(program: Program, rows: int) -> np.ndarray:
    """Which of so many rows to try: fewer for a large program, since an eager call is slow."""
    count = min(max(MOST_NODES // (program.nodes + 1), FEWEST_ROWS), MOST_ROWS, rows)
    return np.linspace(0, rows - 1, count).astype(int)


def made_up_points(program: Program, point: np.ndarray) -> np.ndarray:
    """`point`, and others with other signs and sizes. A user's primitive gets no made-up input."""
    if any(isinstance(step, Call) for step in program.steps):
        return point[None]
    count = len(spread(program, MOST_ROWS))
    waves = np.sin(np.arange(1, 1 + (count - 2) * len(point)) ** 2).reshape(count - 2, len(point))
    return np.vstack([point, -1.13 * point - 0.017, 3 * waves * (abs(point) + 0.1)])


@np.errstate(all="ignore")
def crosscheck(
    eager: Callable[[np.ndarray], Sequence[object]],
    compiled: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
) -> bool:
    """`eager` gives the results for one row, and `compiled` for several. False if it took none."""
    answered, results = [], []
    for row in rows:
        try:
            result = eager(row)
        except (ArithmeticError, LookupError, ValueError):
            continue  # The row is outside the function's domain.
        if not np.isnan(list(map(number_of, result))).any():
            answered.append(row)
            results.append(result)
    for result, numbers in zip(results, compiled(np.array(answered)) if answered else ()):
        if len(result) != len(numbers):
            difference = f"{len(numbers)} result(s) where a real call gives {len(result)}"
        # A NaN from compiled code is never handed out: that row is run again eagerly.
        elif not np.isnan(numbers).any() and (pair := disagreement(result, numbers)):
            difference = f"{pair[1]:.9g} where a real call gives {pair[0]:.9g}"
        else:
            continue
        raise TraceError(
            f"cannot compile, because the compiled code gives {difference}. Does the code draw "
            "random numbers, keep state, ask what type a number has, or compare two numbers that "
            "differ only by rounding?"
        )
    return bool(answered)
