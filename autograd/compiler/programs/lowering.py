"""From a traced graph to a program: expression trees and matrix products, on numbered operands.

A node that is used once is fused into the expression that uses it, and never goes through memory.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import chain, count
from math import inf, nan

import numpy as np

from autograd import auxiliary, special, table
from autograd.compiler.programs.program import AnyStep, Call, Matrix, Product, Program, Step
from autograd.compiler.programs.sums import Graph, Layer, Sums
from autograd.compiler.programs.trees import LEAF, Branch, Tree
from autograd.node import get_serial
from autograd.op import Formula, Op, Primitive, Variadic, as_float, evaluate, where
from autograd.symbols.algebra import Algebra
from autograd.value import Value

# Build time follows the cost of the distinct trees. Past the budget, no new ones are fused.
LARGEST_TREE = 24
BUDGET = 600
CHEAP = """
    add sub mul div neg square abs relu total where maximum minimum greatest chain floor sqrt
    less less_equal equal unequal both either detach leaky_relu step
""".split()  # noqa: SIM905
COST_OF_OTHERS = 7
# These operations take their operands four at a time, and this number fills up the last four.
NEUTRAL: dict[Op, float] = {
    table.total: 0.0,
    special.norm: 0.0,
    special.logsumexp: -inf,
    special.greatest: -inf,
}
SMALL_EXPONENTS = {n / 2 for n in range(-6, 9) if n}  # These need no call of C's pow.

Expression = int | tuple[Tree, list[int]]
"""The index of a number, or a tree and its leaves for which there is no step yet."""


class Lowering:
    """The making of one program."""

    def __init__(
        self, inputs: Sequence[Value], weights: Sequence[Value], older: list[Value]
    ) -> None:
        """Each of the `older` nodes that is neither an input nor a weight becomes a weight too."""
        self._inputs = list(map(get_serial, inputs))
        self._lowered: dict[int, Expression] = dict(
            zip(map(get_serial, [*inputs, *weights]), count())
        )
        """What each node has become, by its serial number."""
        self._new_indices = count(len(inputs) + len(weights))
        others = [node for node in older if node.serial not in self._lowered]
        self._lowered.update(zip(map(get_serial, others), self._new_indices))
        self.weights = [*weights, *others]

        self._steps: list[AnyStep] = []
        self._constants: dict[int, float] = {}
        self._is_exact = False  # Whether the node that is being lowered leads up to a jump
        self._budget = BUDGET
        self._paid_for: set[Tree] = set()
        # Each of these is made only once, so that like steps can be recognised.
        self._constant_indices: dict[float | str, int] = defaultdict(self._new_indices.__next__)
        self._trees: dict[Hashable, Tree | None] = {}
        self._matrices: dict[Hashable, Matrix] = {}
        self._lenient_derivatives: dict[int, Formula] = {}

    def program(
        self, nodes: list[Value], outputs: list[Value], exact: set[int], merges: bool = False
    ) -> Program:
        """The program that computes `outputs`. If it `merges`, equal nodes are computed once."""
        graph, results = self._graph(nodes, outputs)
        if merges:
            graph, results, exact = _merged(graph, results, exact)
        uses = Counter(chain(results, *[operands for _, operands in graph.values()]))
        zero = ~self._constant(0.0)
        one = ~self._constant(1.0)
        layers = Sums(graph, {*self._inputs, *graph}, uses, exact, zero, one).rewrite()

        lowered = self._lowered
        lowered.update({~index: index for index in self._constants})
        for node, (op, operands) in graph.items():
            self._is_exact = node in exact
            if node in layers:
                if node not in lowered:
                    self._add_layer(layers[node])
                continue
            if exact and not self._is_exact:  # A tree is exact as a whole or not at all.
                for operand in exact.intersection(operands):
                    lowered[operand] = self.stored(lowered[operand])
            expression = self.applied(op, [lowered[x] for x in operands])
            lowered[node] = expression if uses[node] == 1 else self.stored(expression)

        inputs = len(self._inputs)
        return Program(
            outputs=[self.stored(lowered[x]) for x in results],
            size=next(self._new_indices),
            inputs=inputs,
            weights=range(inputs, inputs + len(self.weights)),
            constants=self._constants,
            matrices=list(self._matrices.values()),
            steps=self._steps,
            nodes=len(nodes) + len(self.weights),
        )

    def _graph(self, nodes: list[Value], outputs: list[Value]) -> tuple[Graph, list[int]]:
        """The graph and its outputs. A plain number or a new leaf is a constant, written ~index."""
        graph: Graph = {}
        indices = self._constant_indices
        leaves = {x.serial: ~self._constant(x._data) for x in nodes if not x.operation}
        for node in nodes:
            if node.operation:
                operands = [0 if x is None else x.serial for x in node.operands]
                if 0 in operands:  # This is `_constant`, written out since data has many numbers.
                    pairs = zip(operands, node._numbers)
                    operands = [x or ~indices[n or repr(n)] for x, n in pairs]
                if leaves:
                    operands = [leaves.get(x, x) for x in operands]
                graph[node.serial] = node.operation, operands
        self._constants.update(zip(indices.values(), map(float, indices)))
        return graph, [leaves.get(x.serial, x.serial) for x in outputs]

    def _constant(self, number: float) -> int:
        """The index of this constant."""
        index = self._constant_indices[number or repr(number)]  # As floats, 0.0 is -0.0.
        self._constants[index] = number
        return index

    def index_of(self, term: _Stored | float) -> int:
        return term.index if isinstance(term, _Stored) else self._constant(as_float(term))

    def stored(self, expression: Expression) -> int:
        """Add the step that computes the expression, and return the index of its result."""
        if isinstance(expression, int):
            return expression
        tree, leaves = expression
        if tree not in self._paid_for:
            self._paid_for.add(tree)
            self._budget -= tree.cost
        result = next(self._new_indices)
        self._steps.append(Step(result, tree, leaves))
        return result

    def _add_layer(self, layer: Layer) -> None:
        operands = [self.stored(self._lowered[x]) for x in layer.vector]
        results = [next(self._new_indices) for _ in layer.weights]
        weights = tuple(chain.from_iterable(reversed(layer.weights.values())))
        is_lookup = layer.op is special.lookup
        key = is_lookup, len(results), weights
        matrix = self._matrices.get(key)
        if matrix is None:
            entries = np.fromiter(map(self._lowered.__getitem__, weights), int)
            matrix = self._matrices[key] = Matrix(entries.reshape(len(results), -1), is_lookup)
        self._steps.append(Product(results, matrix, operands, self._is_exact))
        self._lowered.update(zip(reversed(layer.weights), results))

    def applied(self, op: Op, operands: list[Expression]) -> Expression:
        """The operation on these operands, in its cheapest form."""
        if isinstance(op, (Variadic, Primitive)):
            return self._expanded(op, operands)
        if op is auxiliary.identity:
            return operands[0]
        # Python's `sum` begins by adding 0, which changes nothing but the sign of a −0.0.
        if op is table.add and not self._is_exact and self._number(operands[0]) == 0:
            return operands[1]
        if op is table.power:
            base = operands[0]
            exponent = self._number(operands[1])
            if exponent == 1:
                return base
            if exponent == 2:
                return self._fused(special.square, [base])
            if exponent in SMALL_EXPONENTS:
                return self._fused(op, [base, exponent])
        return self._fused(op, operands)

    def _number(self, expression: Expression) -> float:
        """The value of a constant, and NaN for anything else."""
        return self._constants.get(expression, nan) if isinstance(expression, int) else nan

    def _fused(self, op: Op, operands: Sequence[Expression | float]) -> Expression:
        """One tree for the operation and its operands, unless that is too large.

        A float among the operands becomes a part of the tree.
        """
        branches: list[Branch] = []
        leaves = []
        for operand in operands:
            if type(operand) is int:
                branches.append(LEAF)
                leaves.append(operand)
            elif isinstance(operand, tuple):
                branches.append(operand[0])
                leaves += operand[1]
            else:
                branches.append(operand)
        key = op, self._is_exact, *branches
        try:
            tree = self._trees[key]
        except KeyError:
            tree = self._trees[key] = self._new_tree(op, branches)
        if tree is None:
            return self._fused(op, [self.stored(x) if type(x) is tuple else x for x in operands])
        return tree, leaves

    def _new_tree(self, op: Op, branches: list[Branch]) -> Tree | None:
        """The tree, or None if it would cost too much."""
        inner_cost = sum(branch.cost for branch in branches if isinstance(branch, Tree))
        price = 1 if op.name in CHEAP else COST_OF_OTHERS
        cost = inner_cost + price * max(len(branches) - 2, 1)
        if inner_cost and (cost > LARGEST_TREE or self._budget < 0):
            return None
        return Tree(op, branches, self._is_exact, cost)

    def _expanded(self, op: Op, operands: list[Expression]) -> Expression:
        """A primitive, or an operation of any number of operands, in terms of simpler ones."""
        if op is table.dot:
            n = len(operands) // 2
            products = [self._fused(table.mul, pair) for pair in zip(operands[:n], operands[n:])]
            return self._expanded(table.total, products + operands[2 * n :])
        if op is special.lookup:
            return self._expanded(table.total, self._masked(*operands))
        if op is table.total and self._is_exact:
            return self._in_order(operands)
        if op in NEUTRAL and (op is special.greatest or not self._is_exact):
            return self._in_fours(op, operands)
        terms = [_Stored(self, x) for x in operands]
        if isinstance(op, Variadic):
            return self.index_of(op.expanded(terms))
        # A user's primitive is its value, with its declared slopes attached.
        result = auxiliary.detach(self._users_formula(op.forward, op.forward, terms))
        for term, derivative in zip(terms, op.derivatives):
            lenient = partial(_or_nan, derivative)
            fallback = self._lenient_derivatives.setdefault(id(derivative), lenient)
            slope = self._users_formula(derivative, fallback, terms)
            result = auxiliary.with_slope(result, term, slope)
        return result.index

    def _masked(self, position: Expression, *options: Expression) -> list[Expression]:
        """The option at this position, and 0 for each other. A bad position picks the first."""
        x = _Stored(self, position)
        zero = self._constant(0.0)
        chosen = where((x == special.floor(x)) & (x > 0) & (x < len(options)), x, 0).index
        masked = []
        for i, option in enumerate(options):
            is_chosen = self._fused(auxiliary.equal, [chosen, self.index_of(i)])
            masked.append(self._fused(where, [is_chosen, option, zero]))
        return masked

    def _in_order(self, terms: list[Expression]) -> Expression:
        """A sum from left to right, as the eager engine takes it."""
        so_far: Expression = self._constant(0.0)
        for first in range(0, len(terms), 4):
            so_far = self._fused(table.total, [self.stored(so_far), *terms[first : first + 4]])
        return so_far

    def _in_fours(self, op: Op, operands: list[Expression]) -> Expression:
        """Combine four operands at a time, so that sums of any length share the same few trees."""
        if len(operands) == 1 and op is not special.norm:
            return operands[0]
        if len(operands) <= 4:
            return self._fused(op, operands)
        while len(operands) > 1:
            operands = operands + [self._constant(NEUTRAL[op])] * (4 - len(operands))
            n = len(operands) // 4
            results: list[Expression] = []
            for i in range(n):
                four = operands[i : 4 * n : n]
                shapes = {x[0] if type(x) is tuple else LEAF for x in four}
                if len(shapes) > 1:  # Each mixture would be a new tree.
                    four = list(map(self.stored, four))
                results.append(self.stored(self._fused(op, four)))
            operands = results + operands[4 * n :]
        return operands[0]

    def _users_formula(self, formula: Formula, fallback: Formula, terms: list[_Stored]) -> _Stored:
        """Add the formula's steps. If it cannot run on symbols, add a call of `fallback`."""
        try:
            result = self.index_of(formula(*terms))
        except (TypeError, AttributeError):  # Such as math.asinh, which takes only floats
            result = next(self._new_indices)
            self._steps.append(Call([result], fallback, [term.index for term in terms]))
        return _Stored(self, result)


class _Stored(Algebra):
    """A number of the program, as a symbol. Arithmetic on it adds steps."""

    def __init__(self, lowering: Lowering, expression: Expression) -> None:
        self.lowering = lowering
        self.index = lowering.stored(expression)

    def _apply(self, op: Op, operands: Sequence[_Stored | float]) -> _Stored:
        lowering = self.lowering
        return _Stored(lowering, lowering.applied(op, list(map(lowering.index_of, operands))))


def _merged(graph: Graph, results: list[int], exact: set[int]) -> tuple[Graph, list[int], set[int]]:
    """Keep only the first of the nodes that apply the same operation to the same operands."""
    merged: Graph = {}
    first: dict[Hashable, int] = {}
    kept: dict[int, int] = {}  # For each node, the one that takes its place
    for node, (op, operands) in graph.items():
        operands = [kept.get(x, x) for x in operands]
        kept[node] = first.setdefault((op, *operands), node)
        merged.setdefault(kept[node], (op, operands))
    return merged, [kept.get(x, x) for x in results], {kept.get(x, x) for x in exact}


def _or_nan(derivative: Formula, *numbers: float) -> float:
    """Eager code skips the derivative of an unused branch, so compiled code must not raise."""
    try:
        return evaluate(derivative, numbers)
    except (ArithmeticError, ValueError):
        return nan
