"""From a traced graph to a program: simple steps and matrix products, on numbered operands."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, count
from math import nan
from operator import add, attrgetter, mul
from typing import Any

from autograd import special, table
from autograd.compiler.program import AnyStep, Call, Lookup, Product, Program, Step
from autograd.core import internal
from autograd.core.algebra import Algebra
from autograd.core.op import Formula, Op, Primitive, Variadic, as_float, evaluate
from autograd.value import Value

SMALLEST_PRODUCT = 8  # A hand-written sum with fewer weights than this is quicker step by step.
LONG_SUM = 16
_serial = attrgetter("serial")
SUMS = table.add, table.total
Terms = tuple[list[int], list[int]]  # The weights of a sum, and what each multiplies


class Lowering:
    def __init__(
        self, inputs: Sequence[Value], weights: Sequence[Value], older: list[Value]
    ) -> None:
        """Any other of the `older` nodes becomes a weight too."""
        self._index = dict(zip(map(_serial, [*inputs, *weights]), count()))
        others = [node for node in older if node.serial not in self._index]
        self._index.update(zip(map(_serial, others), count(len(self._index))))
        self.weights, self._inputs = [*weights, *others], len(inputs)
        self._fresh = count(len(self._index))
        self._constants: dict[int, float] = {}
        self._constant_indices: dict[str, int] = {}
        self._graph: dict[int, tuple[Op, list[int]]] = {}
        self._varying = set(range(len(inputs)))  # All else is the same for every sample.
        self._steps: list[AnyStep] = []
        self._one = self.constant(1.0)

    def program(self, nodes: list[Value], outputs: list[Value]) -> Program:
        for node in nodes:
            self._index[node.serial] = self._number(node)
        results = [self._index[node.serial] for node in outputs]
        products: dict[int, Product | Lookup] = {**self._find_products(results)}
        products |= self._find_lookups()
        self._join_running_sums(results, products)
        needed = self._needed(results, products)
        for result, (op, operands) in self._graph.items():
            if result in products and result == products[result].results[0]:
                self._steps.append(products[result])
            elif result in needed and result not in products:
                self.add(op, operands, result)
        size, weights = next(self._fresh), range(self._inputs, self._inputs + len(self.weights))
        return Program(size, self._inputs, weights, self._constants, self._steps, results)

    def constant(self, number: float) -> int:
        key = number.hex()  # As floats, 0.0 and -0.0 would be one key.
        if key not in self._constant_indices:
            self._constant_indices[key] = index = next(self._fresh)
            self._constants[index] = number
        return self._constant_indices[key]

    def _number(self, node: Value) -> int:
        if node.operation is None:
            return self.constant(node.data)
        op, index, pairs = node.operation, self._index, zip(node.operands, node.numbers)
        try:
            operands = list(map(index.__getitem__, map(_serial, node.operands)))
        except AttributeError:  # Some are plain numbers.
            operands = [self.constant(n) if x is None else index[x.serial] for x, n in pairs]
        if op is internal.identity or (op is table.add and self._is(operands[0], 0)):
            return operands[-1]  # Python's `sum` begins by adding 0.
        if op is table.power and self._is(operands[1], 1):
            return operands[0]
        self._graph[result := next(self._fresh)] = op, operands
        self._varying.add(result)
        return result

    def _is(self, index: int, *numbers: float) -> bool:
        return self._constants.get(index) in numbers

    def _join_running_sums(self, outputs: list[int], products: Container[int]) -> None:
        """A long a + b + c + … becomes one total, so that its terms need not wait in line."""
        sums = {i: x for i, (op, x) in self._graph.items() if op is table.add and i not in products}
        if len(sums) < LONG_SUM:
            return
        uses = self._uses(outputs)
        while sums:
            result, (left, *terms) = sums.popitem()
            while left in sums and uses[left] == 1:
                left, term = sums.pop(left)
                terms.append(term)
            if len(terms) >= LONG_SUM:
                self._graph[result] = table.total, [left, *terms[::-1]]

    def _uses(self, outputs: list[int]) -> Counter[int]:
        return Counter(chain(outputs, *(operands for _, operands in self._graph.values())))

    def _needed(self, outputs: list[int], products: Mapping[int, Product | Lookup]) -> set[int]:
        """Not the terms that products took over, nor anything else that is now unused."""
        needed = set(outputs).union(*{product.operands for product in products.values()})
        for result, (_, operands) in reversed(self._graph.items()):
            if result in needed and result not in products:
                needed.update(operands)
        return needed

    def add(self, op: Op, operands: Sequence[int], result: int | None = None) -> int:
        """Add the steps that compute `op`, and return the index of its result."""
        if isinstance(op, (Variadic, Primitive)) or (
            op is table.power and self._is(operands[1], 2, 3, 4)
        ):
            expanded = self.index_of(self._expanded(op, [_Term(self, i) for i in operands]))
            op, operands = internal.identity, [expanded]
        if op is table.add and self._is(operands[0], 0):
            op, operands = internal.identity, operands[1:]
        if op is internal.identity and result is None:
            return operands[0]
        result = next(self._fresh) if result is None else result
        self._steps.append(Step(result, op.name, operands))
        return result

    def index_of(self, term: object) -> int:
        return term.index if isinstance(term, _Term) else self.constant(as_float(term))

    def _expanded(self, op: Op, terms: list["_Term"]) -> object:
        if op is table.total:
            return _halves_added(terms)
        if op is table.dot:
            n = len(terms) // 2
            return _halves_added([*map(mul, terms[:n], terms[n:]), *terms[2 * n :]])
        if isinstance(op, Variadic):
            return op.expanded(terms)
        if op is table.power:
            square, exponent = special.square(terms[0]), self._constants[terms[1].index]
            return square if exponent == 2 else square * (terms[0] if exponent == 3 else square)
        # A user's operation is its value, with its declared slopes attached.
        result = internal.detach(self._run(op.forward, op.forward, terms))
        for term, derivative in zip(terms, op.derivatives):
            slope = self._run(derivative, partial(_or_nan, derivative), terms)
            result = internal.with_slope(result, term, slope)
        return result

    def _run(self, formula: Formula, in_python: Formula, terms: list["_Term"]) -> "_Term":
        try:
            return _Term(self, self.index_of(formula(*terms)))
        except (TypeError, AttributeError):  # Such as math.asinh, which takes only floats
            call = Call(next(self._fresh), in_python, [term.index for term in terms])
            self._steps.append(call)
            return _Term(self, call.result)

    def _find_products(self, outputs: list[int]) -> dict[int, Product]:
        """The product that computes each weighted sum."""
        hand_written = sum(op is table.mul for op, _ in self._graph.values()) >= SMALLEST_PRODUCT
        uses = self._uses(outputs) if hand_written else Counter()

        sums: dict[tuple[int, ...], list[tuple[int, list[int]]]] = {}
        inner_sums: set[int] = set()
        for result, (op, operands) in reversed(self._graph.items()):
            weights, vector = self._dot_terms(operands) if op is table.dot else ([], [])
            if hand_written and op in SUMS and result not in inner_sums:
                weights, vector = self._sum_terms(operands, uses, inner_sums)
            if vector:
                sums.setdefault(tuple(vector), []).append((result, weights))

        products = {}
        for key, group in sums.items():
            if (
                len(key) * len(group) >= SMALLEST_PRODUCT
                or self._graph[group[0][0]][0] is table.dot
            ):
                product = Product([], [], key)
                for result, weights in reversed(group):
                    product.results.append(result)
                    product.matrix.extend(weights)
                    products[result] = product
        return products

    def _find_lookups(self) -> dict[int, Lookup]:
        """The step that gives each number which is looked up among weights and constants."""
        columns: dict[tuple[int, int], dict[int, list[int]]] = {}
        for result, (op, operands) in self._graph.items():
            if op is special.lookup and self._varying.isdisjoint(operands[1:]):
                columns.setdefault((operands[0], len(operands)), {})[result] = operands[1:]
        steps = [
            Lookup(list(own), list(chain(*zip(*own.values()))), (index,))
            for (index, _), own in columns.items()
        ]
        return {result: step for step in steps for result in step.results}

    def _dot_terms(self, operands: list[int]) -> Terms:
        n = len(operands) // 2
        left, right = operands[:n], operands[n : 2 * n]
        for weights, vector in (left, right), (right, left):
            if self._varying.isdisjoint(weights):
                for bias in operands[2 * n :]:
                    weights.append(self._one if bias in self._varying else bias)
                    vector.append(bias if bias in self._varying else self._one)
                return weights, vector
        return [], []

    def _sum_terms(self, summands: Iterable[int], uses: Counter[int], inner: set[int]) -> Terms:
        """A tree of additions as weights and a vector, with biases last as in a Neuron."""
        weights, vector, biases, scaled = [], [], [], 0
        pending = list(summands)[::-1]
        while pending:
            term = pending.pop()
            op, operands = self._graph.get(term, (None, [])) if uses[term] == 1 else (None, [])
            if term not in self._varying:
                biases += [] if self._is(term, 0) else [term]
            elif op in SUMS:
                inner.add(term)
                pending += operands[::-1]
            elif op is table.mul and not self._varying.issuperset(operands):
                weight, x = operands[::-1] if operands[0] in self._varying else operands
                weights.append(weight)
                vector.append(x)
                scaled += 1
            else:
                weights.append(self._one)
                vector.append(term)
        return (weights + biases, vector + [self._one] * len(biases)) if scaled > 1 else ([], [])


class _Term(Algebra):
    """A number of the program. Arithmetic on it adds steps."""

    def __init__(self, lowering: Lowering, index: int) -> None:
        self.lowering, self.index = lowering, index

    def _apply(self, op: Op, operands: Sequence[Any]) -> "_Term":
        indices = list(map(self.lowering.index_of, operands))
        return _Term(self.lowering, self.lowering.add(op, indices))


def _halves_added(terms: list[Any]) -> object:
    """Their sum, by steps that can run side by side."""
    while len(terms) > 1:
        half = len(terms) // 2
        terms = [*map(add, terms[:half], terms[half:]), *terms[2 * half :]]
    return terms[0]


def _or_nan(derivative: Formula, *numbers: float) -> float:
    """Eager code skips the derivative of an unused branch, so there it must not raise."""
    try:
        return evaluate(derivative, numbers)
    except (ArithmeticError, ValueError):
        return nan
