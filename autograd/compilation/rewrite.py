"""Reducing a traced graph to what the kernel can run: simple steps and matrix products."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from math import nan
from operator import is_
from typing import Any, NamedTuple

from autograd import table
from autograd.compilation.trace import Trace, operations_since
from autograd.errors import TraceError
from autograd.graph import serials
from autograd.op import Formula, Op, evaluate
from autograd.tracing import tracing
from autograd.value import Value, as_value

SMALLEST_PRODUCT = 8  # A hand-written sum with fewer weights than this is quicker step by step.


class PythonCall(Op):
    """A formula of a user's primitive that works on floats alone."""


class Step(NamedTuple):
    node: Value
    op: Op
    operands: Sequence[Value]


@dataclass
class Product:
    """Weighted sums of one vector: a layer, whether or not a Layer made it."""

    vector: tuple[Value, ...]
    nodes: list[Value] = field(default_factory=list)
    weights: list[Value] = field(default_factory=list)
    """The matrix, with a row for each node."""


class Rewrite:
    """`steps` computes the same outputs as the trace. Each plain number has become a leaf."""

    def __init__(self, trace: Trace, inputs: Iterable[Value]) -> None:
        self.start = trace.start
        self.steps: list[Step | Product] = []
        self._constants: dict[str, Value] = {}
        inner = trace.steps
        # All else is shared between samples: weights and constants.
        self.varying = {*inner, *inputs}
        self.one = self._constant(1.0)

        products, absorbed = self._find_products(inner, trace.outputs)
        with tracing(self.start):
            for node in inner:
                if node in products:
                    if node is products[node].nodes[0]:
                        self.steps.append(products[node])
                elif node not in absorbed:
                    self._add_step(node, node._op, self._operands(node))

    def _constant(self, number: float) -> Value:
        key = number.hex()  # As floats, 0.0 and -0.0 would be one key.
        if key not in self._constants:
            self._constants[key] = Value(number)
        return self._constants[key]

    def _operands(self, node: Value) -> Sequence[Value]:
        operands = node._operands()
        if not any(map(is_, operands, repeat(None))):
            return operands
        return [self._constant(n) if x is None else x for x, n in zip(operands, node._numbers())]

    def is_constant(self, node: Value) -> bool:
        return node._op is None and node._serial >= self.start

    def _is(self, node: Value, *numbers: float) -> bool:
        return self.is_constant(node) and node._number in numbers

    def _add_step(self, node: Value, op: Op, operands: Sequence[Value]) -> None:
        if op.variadic:
            self._inline(node, op.forward, operands)
        elif not table.is_built_in(op) and not isinstance(op, PythonCall):
            self._inline(node, _expand_primitive, op, operands)
        elif op is table.refined:
            self.steps.append(Step(node, table.identity, operands[1:]))
        elif op is table.power and self._is(operands[1], 2, 3, 4):
            self._inline(node, _multiply_out, operands[0], int(operands[1]._number))
        elif op is table.add and self._is(operands[0], 0):  # As `sum` begins
            self.steps.append(Step(node, table.identity, operands[1:]))
        elif op is table.add and self._is(operands[1], 0):
            self.steps.append(Step(node, table.identity, operands[:1]))
        else:
            self.steps.append(Step(node, op, operands))

    def _inline(self, node: Value, formula: Formula, *arguments: Any) -> None:
        """Compute `node` by the steps that `formula` takes."""
        mark = next(serials)
        result = as_value(formula(*arguments))
        for new in operations_since(mark, [result])[0]:
            self.varying.add(new)
            self._add_step(new, new._op, self._operands(new))
        self.steps.append(Step(node, table.identity, [result]))

    def _find_products(
        self, inner: list[Value], outputs: list[Value]
    ) -> tuple[dict[Value, Product], set[Value]]:
        """The product that computes each weighted sum, and the nodes that it makes needless."""
        uses = Counter(outputs)
        hand_written = sum(node._op is table.mul for node in inner) >= SMALLEST_PRODUCT
        for node in inner if hand_written else ():
            uses.update(node._operands())

        sums: dict[tuple[Value, ...], list[tuple[Value, list[Value], list[Value]]]] = {}
        visited: set[Value] = set()
        for node in reversed(inner):
            parts: list[Value] = []
            if node._op is table.dot:
                weights, vector = self._dot_terms(node)
            elif hand_written and node._op in (table.add, table.total) and node not in visited:
                weights, vector, parts = self._sum_terms(node, uses)
                visited.update(parts)
            else:
                continue
            if vector:
                sums.setdefault(tuple(vector), []).append((node, weights, parts))

        products, absorbed = {}, set()
        for key, group in sums.items():
            if len(key) * len(group) >= SMALLEST_PRODUCT or group[0][0]._op is table.dot:
                product = Product(key)
                for node, weights, parts in reversed(group):
                    product.nodes.append(node)
                    product.weights += weights
                    products[node] = product
                    absorbed.update(parts)
        return products, absorbed

    def _dot_terms(self, node: Value) -> tuple[list[Value], list[Value]]:
        operands = self._operands(node)
        n = len(operands) // 2
        left, right = list(operands[:n]), list(operands[n : 2 * n])
        for weights, vector in (left, right), (right, left):
            if self.varying.isdisjoint(weights):
                for bias in operands[2 * n :]:
                    weights.append(self.one if bias in self.varying else bias)
                    vector.append(bias if bias in self.varying else self.one)
                return weights, vector
        return [], []

    def _sum_terms(
        self, root: Value, uses: Counter[Value]
    ) -> tuple[list[Value], list[Value], list[Value]]:
        """A tree of additions as weights and a vector, with biases last as in a Neuron."""
        weights, vector, biases, parts = [], [], [], []
        pending = list(self._operands(root))[::-1]
        while pending:
            term = pending.pop()
            is_private = uses[term] == 1 and term._serial >= self.start
            operands = self._operands(term) if is_private else ()
            if term not in self.varying:
                biases += [] if self._is(term, 0) else [term]
            elif is_private and term._op in (table.add, table.total):
                parts.append(term)
                pending += operands[::-1]
            elif term._op is table.mul and not self.varying.issuperset(operands):
                parts.append(term)
                weight, x = operands[::-1] if operands[0] in self.varying else operands
                weights.append(weight)
                vector.append(x)
            else:
                weights.append(self.one)
                vector.append(term)
        if sum(part._op is table.mul for part in parts) < 2:
            return [], [], parts
        return weights + biases, vector + [self.one] * len(biases), parts


def _multiply_out(x: Value, exponent: int) -> Value:
    square = table.square(x)
    return square if exponent == 2 else square * x if exponent == 3 else table.square(square)


def _expand_primitive(op: Op, operands: Sequence[Value]) -> Value:
    """A user's operation as built-in ones: its value, with its declared slopes attached."""

    def run(formula: Formula, in_python: Formula) -> Any:
        try:
            return formula(*operands)
        except (TypeError, TraceError):  # Such as math.erf: the kernel will call Python for it.
            return operands[0]._apply(PythonCall(op.name, op.symbol, in_python, ()), operands)

    result = table.detach(run(op.forward, op.forward))
    for operand, derivative in zip(operands, op.derivatives):
        result = table.with_slope(result, operand, run(derivative, partial(_or_nan, derivative)))
    return result


def _or_nan(derivative: Formula, *numbers: float) -> float:
    """Eager code skips a derivative that meets a gradient of 0, so there it must not raise."""
    try:
        return evaluate(derivative, numbers)
    except (ArithmeticError, ValueError):
        return nan
