"""Laying out a rewritten graph in memory, and writing its forward and backward instructions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd import table
from autograd.compilation import instructions as code
from autograd.compilation.rewrite import Product, Rewrite, Step
from autograd.compilation.trace import Trace
from autograd.op import Formula, Op
from autograd.value import Value

WIDTH = 8  # Numbers in one vector: 64 bytes, a cache line.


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
        self.start = trace.start
        self.shared = [*trained, *[graph.one] * (-len(trained) % WIDTH)]
        self.trained_count = len(self.shared)
        self.constant_rows: dict[int, float] = {}
        self.calls: list[Call] = []
        self.row_count = code.FIRST_INPUT
        self.output_count = len(trace.outputs)

        self._graph = graph
        self._trained = dict(zip(trained, range(len(trained))))
        self._row: dict[Value, int] = {}
        self._matrices: dict[tuple[Value, ...], int] = {}
        self._forward: list[tuple[int, ...]] = []
        self._ops: list[Op | None] = []  # For each forward instruction, if it is elementwise
        self._active: set[int] = set()  # The rows whose gradient is needed

        self._lay_out(inputs, targets, trace.outputs, differentiate and not trained)
        self.forward_count = len(self._forward)
        backward = _Backward(self, len(inputs)).code if differentiate else []
        padded = [
            (*fields, 0, 0, 0, 0, 0, 0, 0)[: code.SIZE] for fields in self._forward + backward
        ]
        self.code = np.array(padded, np.int32).reshape(-1, code.SIZE)
        del self._graph, self._row, self._matrices, self._forward, self._ops, self._active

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

    def _is_constant(self, node: Value) -> bool:
        return node._op is None and node._serial >= self.start

    def _reserve(self, nodes: Sequence[Value]) -> int:
        """A block of rows for `nodes`. Any that have no row yet will be computed right there."""
        first = self._row.get(nodes[0], -1)
        if all(self._row.get(node) == row for row, node in enumerate(nodes, first)):
            return first
        first = self._new_rows(len(nodes))
        for row, node in enumerate(nodes, first):
            if self._is_constant(node):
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
            if self._is_constant(node):
                self.constant_rows[row] = node._number
            elif node in self._trained:
                self._emit(code.BROADCAST, row, self._trained[node])
                self._active.add(row)
            else:
                self._emit(code.BROADCAST, row, len(self.shared))
                self.shared.append(node)
        return self._row[node]

    def _emit(self, *fields: int, op: Op | None = None) -> None:
        self._forward.append(fields)
        self._ops.append(op)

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
        if not step.op.derivatives:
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
            runs: list[list[int]] = []
            for to, weight in enumerate(weights if self._trained else (), len(self.shared)):
                if (source := self._trained.get(weight)) is None:
                    continue
                if runs and to - runs[-1][0] == source - runs[-1][1] == runs[-1][2]:
                    runs[-1][2] += 1
                else:
                    runs.append([to, source, 1])
            for run in runs:
                self._emit(code.GATHER, *run)
            self.shared += weights
        return self._matrices[key]


class _Backward:
    """Backpropagation over instructions: it writes down each step instead of taking it."""

    def __init__(self, plan: Plan, input_count: int) -> None:
        self.code: list[tuple[int, ...]] = []
        self.offset, self.active = plan.row_count, plan._active
        # The row that holds each gradient so far. Rows are written, never cleared, between runs.
        self.gradient = {plan.first_output: code.SEED}
        for (opcode, *fields), op in zip(reversed(plan._forward), reversed(plan._ops)):
            if opcode == code.PRODUCT:
                self._product(*fields)
            elif opcode == code.GATHER:
                self.code.append((code.SCATTER, *fields))
            elif opcode == code.CALL or fields[0] not in self.active:
                continue
            elif opcode == code.BROADCAST:
                self.code.append((code.REDUCE, self.gradient.get(fields[0], code.ZERO), fields[1]))
            elif op and fields[0] in self.gradient:
                self._elementwise(op, self.gradient[fields[0]], fields[1:])
        if code.FIRST_INPUT in self.active:
            self._settle(code.FIRST_INPUT, input_count)

    def _elementwise(self, op: Op, g: int, operands: list[int]) -> None:
        a, b, c = (*operands, 0, 0)[:3]
        for i, (row, slope) in enumerate(zip(operands, op.slopes)):
            if slope == 0 or row not in self.active:
                continue
            if slope == 1 and row not in self.gradient:
                self.gradient[row] = g
            else:
                so_far = self.gradient.get(row, code.ZERO)
                self.gradient[row] = row + self.offset
                self.code.append((code.ELEMENTWISE[op, i], row + self.offset, a, b, c, g, so_far))

    def _product(self, y: int, w: int, x: int, m: int, k: int, learns: int) -> None:
        if y not in self.active:
            return
        self._settle(y, m)
        if learns:
            self.code.append((code.PRODUCT_TO_W, y + self.offset, w, x, m, k))
        vector = range(x, x + k)
        if not self.active.isdisjoint(vector):
            keep = any(row in self.gradient for row in vector)
            if keep:
                self._settle(x, k)
            self.code.append((code.PRODUCT_TO_X, y + self.offset, w, x + self.offset, m, k, keep))
            self.gradient.update((row, row + self.offset) for row in vector)

    def _settle(self, first: int, count: int) -> None:
        """Bring the gradients of a block of rows into a block."""
        for row in range(first, first + count):
            source = self.gradient.get(row, code.ZERO)
            if source != row + self.offset:
                self.code.append(
                    (code.ELEMENTWISE[table.identity, None], row + self.offset, source)
                )
                self.gradient[row] = row + self.offset
