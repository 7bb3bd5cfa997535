"""Laying out a rewritten graph in memory, and writing its instructions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd import table
from autograd.compilation import instructions as code
from autograd.compilation.backward import Backward, Instruction
from autograd.compilation.instructions import WIDTH
from autograd.compilation.rewrite import Product, PythonCall, Rewrite, Step
from autograd.compilation.trace import Trace
from autograd.op import Formula, Op
from autograd.value import Value


class Call(NamedTuple):
    """A formula that only Python can run, with the rows it writes and reads."""

    formula: Formula
    result: int
    operands: list[int]


class Plan:
    """A program for the kernel. Its backward pass finds the gradients of the `trained` weights
    or, if there are none, of the inputs. The gradient of row r is in row r + `row_count`."""

    def __init__(
        self,
        trace: Trace,
        inputs: Sequence[Value],
        targets: Sequence[Value] = (),
        trained: Sequence[Value] = (),
        differentiate: bool = True,
    ) -> None:
        graph = Rewrite(trace, [*inputs, *targets])
        self.shared = [*trained, *[Value(0.0)] * (-len(trained) % WIDTH)]
        self.trained_count = len(self.shared)
        self.constant_rows: dict[int, float] = {}
        self.calls: list[Call] = []
        self.row_count = code.FIRST_INPUT
        self.output_count = len(trace.outputs)

        self._graph = graph
        self._trained = dict(zip(trained, range(len(trained))))
        self._row: dict[Value, int] = {}
        self._matrices: dict[tuple[Value, ...], int] = {}
        self._forward: list[Instruction] = []
        self._active: set[int] = set()  # The rows whose gradient is needed

        self._lay_out(inputs, targets, trace.outputs, differentiate and not trained)
        self.forward_count = len(self._forward)
        program = [fields for fields, _ in self._forward]
        if differentiate:
            layout = self._active, self.row_count, self.first_output, len(inputs)
            program += Backward(self._forward, *layout).code
        padded = [fields + (0,) * (code.SIZE - len(fields)) for fields in program]
        self.code = np.array(padded, np.int32).reshape(-1, code.SIZE)
        del self._graph, self._row, self._matrices, self._forward, self._active

    def _lay_out(
        self,
        inputs: Sequence[Value],
        targets: Sequence[Value],
        outputs: list[Value],
        by_inputs: bool,
    ) -> None:
        for node in *inputs, self._graph.one, *targets:
            self._row[node] = self._new_rows(1)
        self.constant_rows[self._row[self._graph.one]] = 1.0
        if by_inputs:
            self._active.update(self._row[x] for x in inputs)

        # A product reads and writes blocks of adjacent rows, so those are settled first.
        products = [step for step in self._graph.steps if isinstance(step, Product)]
        for product in products:
            self._reserve(product.nodes)
        blocks = {id(product): self._reserve(product.vector) for product in products}
        self.first_output = self._reserve(outputs)

        for step in self._graph.steps:
            if isinstance(step, Product):
                self._add_product(step, blocks[id(step)])
            else:
                self._add_step(step)
        self._fill(self.first_output, outputs)

    def _new_rows(self, count: int) -> int:
        self.row_count += count
        return self.row_count - count

    def _reserve(self, nodes: Sequence[Value]) -> int:
        """A block of rows for `nodes`. Any that have no row yet will be computed right there."""
        first = self._row.get(nodes[0], -1)
        if all(self._row.get(node) == row for row, node in enumerate(nodes, first)):
            return first
        first = self._new_rows(len(nodes))
        for row, node in enumerate(nodes, first):
            if self._graph.is_constant(node):
                self.constant_rows[row] = node._number
            elif node in self._graph.varying:
                self._row.setdefault(node, row)
        return first

    def _fill(self, first: int, nodes: Sequence[Value]) -> None:
        """Copy into a block those nodes that were computed somewhere else."""
        for row, node in enumerate(nodes, first):
            if row not in self.constant_rows and self._row_of(node) != row:
                self._elementwise(table.identity, row, [self._row[node]])

    def _row_of(self, node: Value) -> int:
        if node not in self._row:
            row = self._row[node] = self._new_rows(1)
            if self._graph.is_constant(node):
                self.constant_rows[row] = node._number
            elif node in self._trained:
                self._emit(code.BROADCAST, row, self._trained[node])
                self._active.add(row)
            else:
                self._emit(code.BROADCAST, row, len(self.shared))
                self.shared.append(node)
        return self._row[node]

    def _emit(self, *fields: int, op: Op | None = None) -> None:
        self._forward.append((fields, op))

    def _elementwise(self, op: Op, result: int, operands: list[int]) -> None:
        self._emit(code.ELEMENTWISE[op, None], result, *operands, op=op)
        for row, slope in zip(operands, op.slopes):
            if slope != 0 and row in self._active:
                self._active.add(result)

    def _add_step(self, step: Step) -> None:
        operands = [self._row_of(operand) for operand in step.operands]
        if step.node not in self._row:
            self._row[step.node] = operands[0] if step.op is table.identity else self._new_rows(1)
        result = self._row[step.node]
        if isinstance(step.op, PythonCall):
            self._emit(code.CALL, len(self.calls))
            self.calls.append(Call(step.op.forward, result, operands))
        elif result != operands[0]:
            self._elementwise(step.op, result, operands)

    def _add_product(self, product: Product, x: int) -> None:
        self._fill(x, product.vector)
        y, m, k = self._row[product.nodes[0]], len(product.nodes), len(product.vector)
        learns = any(weight in self._trained for weight in product.weights)
        self._emit(code.PRODUCT, y, self._matrix(product.weights), x, m, k, learns)
        if learns or not self._active.isdisjoint(range(x, x + k)):
            self._active.update(range(y, y + m))

    def _matrix(self, weights: list[Value]) -> int:
        """Where the weights lie side by side in `shared`. A Layer's do so already."""
        first = self._trained.get(weights[0], 0)
        if self.shared[first : first + len(weights)] == weights:
            return first
        key = tuple(weights)
        if key not in self._matrices:
            self._matrices[key] = len(self.shared)
            places = enumerate(weights, len(self.shared))
            for run in _runs([(to, self._trained[w]) for to, w in places if w in self._trained]):
                self._emit(code.GATHER, *run)
            self.shared += weights
        return self._matrices[key]


def _runs(copies: list[tuple[int, int]]) -> list[list[int]]:
    """Copies (to, from) of single weights, joined into (to, from, count) where adjacent."""
    runs: list[list[int]] = []
    for i, (to, source) in enumerate(copies):
        if i and copies[i - 1] == (to - 1, source - 1):
            runs[-1][2] += 1
        else:
            runs.append([to, source, 1])
    return runs
