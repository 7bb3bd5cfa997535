"""Running a trace forward on NumPy columns, for jobs too small to be worth loading numba."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import table
from autograd.algebra import Algebra
from autograd.compilation.rewrite import Product, PythonCall, Rewrite
from autograd.compilation.trace import Trace
from autograd.op import Op
from autograd.value import Value, read_data

NUMBERS_AT_ONCE = 1 << 19

# The rows that NumPy provides. All others are formulas of these.
UFUNCS: dict[Op, Any] = {
    table.add: np.add,
    table.sub: np.subtract,
    table.mul: np.multiply,
    table.div: np.divide,
    table.neg: np.negative,
    table.power: lambda x, y: np.where(np.isnan(x) | np.isnan(y), np.nan, np.pow(x, y)),
    table.unequal: np.not_equal,
    table.both: np.logical_and,
    table.either: np.logical_or,
} | {
    table.TABLE[name]: getattr(np, name)
    for name in [
        "exp",
        "log",
        "log1p",
        "sqrt",
        "sin",
        "cos",
        "tan",
        "atan",
        "tanh",
        "abs",
        "where",
        "less",
        "less_equal",
        "equal",
    ]
}


class Column(Algebra):
    """One node's numbers for many samples."""

    def __init__(self, numbers: Any) -> None:
        self.numbers = np.asarray(numbers, float)

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        arrays = [x.numbers if isinstance(x, Column) else x for x in operands]
        if isinstance(op, PythonCall):
            return Column(np.frompyfunc(lambda *xs: op.value(xs), len(arrays), 1)(*arrays))
        return Column(UFUNCS[op](*arrays)) if op in UFUNCS else op.forward(*operands)


@np.errstate(all="ignore")
def evaluate_columns(trace: Trace, inputs: list[Value], points: np.ndarray) -> np.ndarray:
    """The trace's outputs for each row of `points`."""
    graph = Rewrite(trace, inputs)
    matrices = {
        id(step): read_data(step.weights).reshape(len(step.nodes), -1)
        for step in graph.steps
        if isinstance(step, Product)
    }

    def run(part: np.ndarray) -> np.ndarray:
        known = dict(zip(inputs, map(Column, part.T)))

        def column(node: Value) -> Column:
            return known[node] if node in known else Column(np.full(len(part), node._number))

        for step in graph.steps:
            if isinstance(step, Product):
                sums = matrices[id(step)] @ np.array([column(x).numbers for x in step.vector])
                known.update(zip(step.nodes, map(Column, sums)))
            else:
                known[step.node] = column(step.operands[0])._apply(
                    step.op, list(map(column, step.operands))
                )
        return np.transpose([column(output).numbers for output in trace.outputs])

    outputs = np.empty((len(points), len(trace.outputs)))
    size = max(NUMBERS_AT_ONCE // len(graph.varying), 64)
    for first in range(0, len(points), size):
        outputs[first : first + size] = run(points[first : first + size])
    return outputs
