"""The net under compiling: compiled results are held against real calls.

Purity is proved by reading code, and a proof can miss a case. Pure code may be called again at no
harm, so a few calls more turn such a case into a TraceError.
"""

from collections.abc import Callable, Sequence

import numpy as np

from autograd.compiler.programs.program import Call, Program
from autograd.errors import TraceError
from autograd.graphs.nodes import disagreement, number_of

FEWEST_ROWS, MOST_ROWS, MOST_NODES = 2, 8, 20_000


def spread(rows: int, nodes: int = 0) -> np.ndarray:
    """Which of so many rows to try: fewer for a graph of many nodes, as an eager call is slow."""
    count = min(max(MOST_NODES // (nodes + 1), FEWEST_ROWS), MOST_ROWS, rows)
    return np.linspace(0, rows - 1, count).astype(int)


def made_up_rows(program: Program, row: np.ndarray) -> list[np.ndarray]:
    """Rows like this one, with other signs and sizes. A user's primitive gets no made-up input."""
    if any(isinstance(step, Call) for step in program.steps):
        return []
    count = len(spread(MOST_ROWS, program.nodes)) - 2
    waves = np.sin(np.arange(1, 1 + count * len(row)) ** 2).reshape(count, len(row))
    return [-1.13 * row - 0.017, *(3 * waves * (abs(row) + 0.1))]


@np.errstate(all="ignore")
def crosscheck(
    eager: Callable[[np.ndarray], Sequence[object]],
    compiled: Callable[[np.ndarray], np.ndarray],
    rows: Sequence[np.ndarray],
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
