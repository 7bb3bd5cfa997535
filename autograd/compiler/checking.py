"""A safety net: compiled results are compared with real calls.

Purity is proved by reading code, and a proof can miss a case. Calling pure code again does no
harm, so a few more calls turn such a case into a TraceError.
"""

from collections.abc import Callable, Sequence

import numpy as np

from autograd.compiler.programs.program import Call, Program
from autograd.errors import TraceError
from autograd.graphs.nodes import disagreement, number_of
from autograd.op import Array

FEWEST_ROWS = 2
MOST_ROWS = 8
MOST_NODES = 20_000  # In all the rows together


def spread(rows: int, nodes: int = 0) -> list[int]:
    """The indices of the rows to check: fewer if the graph is large, as an eager call is slow."""
    affordable = max(MOST_NODES // (nodes + 1), FEWEST_ROWS)
    return np.linspace(0, rows - 1, min(affordable, MOST_ROWS, rows)).astype(int).tolist()


def made_up_rows(program: Program, row: Array) -> list[Array]:
    """Rows like this one, with other signs and sizes. A user's primitive gets no made-up input."""
    if any(isinstance(step, Call) for step in program.steps):
        return []
    count = len(spread(MOST_ROWS, program.nodes)) - 2
    # These numbers look random, but are the same on every run.
    waves = np.sin(np.arange(1, 1 + count * len(row)) ** 2).reshape(count, len(row))
    return [-1.13 * row - 0.017, *(3 * waves * (abs(row) + 0.1))]


@np.errstate(all="ignore")
def crosscheck(
    eager: Callable[[Array], Sequence[object]],
    compiled: Callable[[Array], Array],
    rows: Sequence[Array] | Array,
) -> bool:
    """Raise TraceError if the two disagree. Returns False if `eager` could compute no row.

    `eager` gives the results for one row, and `compiled` gives them for several.
    """
    answered = []
    results = []
    for row in rows:
        try:
            result = eager(row)
        except (ArithmeticError, LookupError, ValueError):
            continue  # The row is outside the function's domain.
        if not np.isnan(list(map(number_of, result))).any():
            answered.append(row)
            results.append(result)
    if not answered:
        return False
    for result, numbers in zip(results, compiled(np.array(answered))):
        if difference := _difference(result, numbers):
            raise TraceError(
                f"cannot compile, because the compiled code gives {difference}. Does the code draw "
                "random numbers, keep state, ask what type a number has, or compare two numbers "
                "that differ only by rounding?"
            )
    return True


def _difference(real: Sequence[object], compiled: Array) -> str:
    """How one row's compiled results differ from the real ones, or "" if they agree."""
    if len(real) != len(compiled):
        return f"{len(compiled)} result(s) where a real call gives {len(real)}"
    if np.isnan(compiled).any():
        return ""  # A NaN from compiled code is never handed out: that row is run again eagerly.
    if pair := disagreement(real, compiled):
        return f"{pair[1]:.9g} where a real call gives {pair[0]:.9g}"
    return ""
