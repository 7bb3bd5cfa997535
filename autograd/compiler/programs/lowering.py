"""From a traced graph to a program: expression trees and matrix products, on numbered operands.

A node that is used once is fused into the expression that uses it, and never goes through memory.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain, count
from math import inf, nan
from typing import Any

from autograd import auxiliary, special, table
from autograd.compiler.programs.program import AnyStep, Call, Lookup, Product, Program, Step
from autograd.compiler.programs.sums import Graph, Rows, Sums
from autograd.compiler.programs.trees import LEAF, Tree
from autograd.node import get_serial
from autograd.op import TABLE, Formula, Op, Primitive, Variadic, as_float, evaluate, where
from autograd.symbols.algebra import Algebra
from autograd.value import Value

# Build time follows the size of the distinct trees. Past the budget, no new ones are fused.
LARGEST_TREE, BUDGET = 24, 600
CHEAP = "add sub mul div neg square abs relu total where maximum minimum greatest chain floor sqrt"
CHEAP += " less less_equal equal unequal both either detach leaky_relu step"
COST_OF_OTHERS = 7
# These rows of many operands are taken four at a time, and this number fills a last group.
NEUTRAL: dict[Op, float] = {table.total: 0.0, special.norm: 0.0}
NEUTRAL |= {special.logsumexp: -inf, special.greatest: -inf}
EXPONENTS = {n / 2 for n in range(-6, 9) if n}  # These take no call of pow.
PLAIN = {op for op in TABLE.values() if not isinstance(op, Variadic)}
PLAIN -= {auxiliary.identity, table.add, table.power}

Expression = int | tuple[int, list[int]]  # An index, or a tree's number and its leaves


class Lowering:
    def __init__(
        self, inputs: Sequence[Value], weights: Sequence[Value], older: list[Value]
    ) -> None:
        """Any other of the `older` nodes becomes a weight too."""
        self._of: dict[int, Any] = dict(zip(map(get_serial, [*inputs, *weights]), count()))
        others = [node for node in older if node.serial not in self._of]
        self._of.update(zip(map(get_serial, others), count(len(inputs) + len(weights))))
        self.weights, self._inputs = [*weights, *others], list(map(get_serial, inputs))
        self._fresh = count(len(inputs) + len(self.weights))
        self._constants: dict[int, float] = {}
        self._constant_indices: dict[object, int] = {}
        self._steps: list[AnyStep] = []
        self._trees: list[Tree] = []
        self._costs: list[int] = []
        self._exact_trees: list[bool] = []
        self._is_exact = False  # Whether the node that is being lowered leads up to a jump
        self._tree_numbers: dict[tuple[object, ...], int] = {}
        self._built: set[int] = set()
        self._budget = BUDGET
        self._lenient: dict[int, Formula] = {}  # One for each derivative, so that calls are alike

    def program(
        self, nodes: list[Value], outputs: list[Value], exact: set[int], merges: bool = False
    ) -> Program:
        graph, results = self._graph(nodes, outputs)
        if merges:
            graph, results, exact = _merged(graph, results, exact)
        uses = Counter(chain(results, *[operands for _, operands in graph.values()]))
        zero, one = ~self._constant(0.0), ~self._constant(1.0)
        sums, of = Sums(graph, self._inputs, uses, exact, zero, one), self._of
        of.update({~index: index for index in self._constants})
        unusual = {*sums.rows, *sums.totals, *sums.inner}
        for node, (op, operands) in graph.items():
            if node in unusual:
                if node in sums.rows and node not in of:
                    self._add_rows(sums.rows[node], node in exact)
                if node in of or node in sums.inner:
                    continue
                op, operands = table.total, sums.totals[node]
            self._is_exact = node in exact
            if exact and not self._is_exact:  # A tree is exact as a whole or not at all.
                for operand in exact.intersection(operands):
                    of[operand] = self.stored(of[operand])
            expression = self.applied(op, [of[x] for x in operands])
            of[node] = expression if uses[node] == 1 else self.stored(expression)
        stored = [self.stored(of[x]) for x in results]
        parts = self._constants, self._trees, self._exact_trees, self._steps, stored
        size, inputs, values = next(self._fresh), len(self._inputs), len(nodes) + len(self.weights)
        return Program(size, inputs, range(inputs, inputs + len(self.weights)), *parts, values)

    def _graph(self, nodes: list[Value], outputs: list[Value]) -> tuple[Graph, list[int]]:
        """The graph and its outputs. A plain number, or a new leaf, goes by ~ its index."""
        graph: Graph = {}
        leaves = {x.serial: ~self._constant(x._data) for x in nodes if not x.operation}
        for node in nodes:
            if op := node.operation:
                operands = [0 if x is None else x.serial for x in node.operands]
                if 0 in operands:
                    pairs = enumerate(operands)
                    operands = [x or ~self._constant(node._numbers[i]) for i, x in pairs]
                if leaves:
                    operands = [leaves.get(x, x) for x in operands]
                graph[node.serial] = op, operands
        return graph, [leaves.get(x.serial, x.serial) for x in outputs]

    def _constant(self, number: float) -> int:
        key = number or repr(number)  # As floats, 0.0 and -0.0 would be one key.
        if (index := self._constant_indices.get(key)) is None:
            index = self._constant_indices[key] = next(self._fresh)
            self._constants[index] = number
        return index

    def index_of(self, term: object) -> int:
        return term.index if isinstance(term, _Stored) else self._constant(as_float(term))

    def stored(self, expression: Expression) -> int:
        """Add the step that computes it, and return the index of its result."""
        if isinstance(expression, int):
            return expression
        tree, leaves = expression
        if tree not in self._built:
            self._built.add(tree)
            self._budget -= self._costs[tree]
        self._steps.append(Step(result := next(self._fresh), tree, leaves))
        return result

    def _add_rows(self, rows: Rows, is_exact: bool) -> None:
        operands = [self.stored(self._of[x]) for x in rows.vector]
        results = [next(self._fresh) for _ in rows.nodes]
        matrix = tuple(map(self._of.__getitem__, chain.from_iterable(rows.weights[::-1])))
        kind = Lookup if rows.op is special.lookup else Product
        self._steps.append(kind(results, matrix, operands, is_exact))
        self._of.update(zip(rows.nodes[::-1], results))

    def applied(self, op: Any, operands: list[Any]) -> Expression:
        if op in PLAIN:
            return self._fused(op, operands)
        if isinstance(op, (Variadic, Primitive)):
            return self._expanded(op, operands)
        # Python's `sum` begins by adding 0, which changes nothing but the sign of a −0.0.
        adds_zero = op is table.add and self._number(operands[0]) == 0 and not self._is_exact
        if op is auxiliary.identity or adds_zero:
            return operands[-1]
        if op is table.power and (n := self._number(operands[1])) in EXPONENTS:
            if n == 1:
                return operands[0]
            op, operands = (special.square, operands[:1]) if n == 2 else (op, [operands[0], n])
        return self._fused(op, operands)

    def _number(self, expression: Expression) -> float | None:
        return self._constants.get(expression) if isinstance(expression, int) else None

    def _fused(self, op: Op, operands: list[Any]) -> Expression:
        """A float among the operands becomes part of the tree."""
        parts: list[Any] = [op, self._is_exact]
        leaves = []
        for x in operands:
            if type(x) is int:
                parts.append(LEAF)
                leaves.append(x)
            elif type(x) is tuple:
                parts.append(x[0])
                leaves += x[1]
            else:
                parts.append(repr(x))
        if (tree := self._tree_numbers.get(key := tuple(parts))) is None:
            tree = self._tree_numbers[key] = self._new_tree(op, operands)
        if tree < 0:
            return self._fused(op, [self.stored(x) if type(x) is tuple else x for x in operands])
        return tree, leaves

    def _new_tree(self, op: Op, operands: list[Any]) -> int:
        """Its number, or -1 if it would be too large."""
        inner = [x[0] for x in operands if type(x) is tuple]
        cost = sum(self._costs[tree] for tree in inner)
        cost += (1 if op.name in CHEAP.split() else COST_OF_OTHERS) * max(len(operands) - 2, 1)
        if inner and (cost > LARGEST_TREE or self._budget < 0):
            return -1
        branches = (self._trees[x[0]] if type(x) is tuple else _leaf(x) for x in operands)
        self._trees.append((op.name, *branches))
        self._costs.append(cost)
        self._exact_trees.append(self._is_exact)
        return len(self._trees) - 1

    def _expanded(self, op: Op, operands: list[Expression]) -> Expression:
        if op is table.dot:
            n = len(operands) // 2
            products = [self._fused(table.mul, [*pair]) for pair in zip(operands[:n], operands[n:])]
            op, operands = table.total, products + operands[2 * n :]
        elif op is special.lookup:
            op, operands = table.total, self._options(operands[0], operands[1:])
        if op is table.total and self._is_exact:
            return self._in_order(operands)
        if op in NEUTRAL and (op is special.greatest or not self._is_exact):
            return self._in_fours(op, operands)
        terms = [_Stored(self, self.stored(x)) for x in operands]
        if isinstance(op, Variadic):
            return self.index_of(op.expanded(terms))
        # A user's operation is its value, with its declared slopes attached.
        result = auxiliary.detach(self._run(op.forward, op.forward, terms))
        for term, derivative in zip(terms, op.derivatives):
            lenient = self._lenient.setdefault(id(derivative), partial(_or_nan, derivative))
            slope = self._run(derivative, lenient, terms)
            result = auxiliary.with_slope(result, term, slope)
        return result.index

    def _options(self, given: Expression, options: list[Expression]) -> list[Expression]:
        """Each option where the index picks it, and otherwise 0. A bad index picks the first."""
        x, zero, picks = _Stored(self, self.stored(given)), self._constant(0.0), []
        index = where((x == special.floor(x)) & (x > 0) & (x < len(options)), x, 0).index
        for i, option in enumerate(options):
            hit = self._fused(auxiliary.equal, [index, self._constant(float(i))])
            picks.append(self._fused(where, [hit, option, zero]))
        return picks

    def _in_order(self, terms: list[Expression]) -> Expression:
        """A sum from left to right, as the eager engine takes it."""
        so_far: Expression = self._constant(0.0)
        for first in range(0, len(terms), 4):
            so_far = self._fused(table.total, [self.stored(so_far), *terms[first : first + 4]])
        return so_far

    def _in_fours(self, op: Op, operands: list[Any]) -> Expression:
        """Sums of any length then come to the same few trees, which can run side by side."""
        is_long = len(operands) > 4
        while is_long and len(operands) > 1:
            operands = operands + [self._constant(NEUTRAL[op])] * (4 - len(operands))
            n, results = len(operands) // 4, []
            for i in range(n):
                four = operands[i : 4 * n : n]
                if len({x[0] if type(x) is tuple else LEAF for x in four}) > 1:
                    four = list(map(self.stored, four))
                results.append(self.stored(self._fused(op, four)))
            operands = results + operands[4 * n :]
        if len(operands) == 1 and (is_long or op is not special.norm):
            return operands[0]
        return self._fused(op, operands)

    def _run(self, formula: Formula, in_python: Formula, terms: list["_Stored"]) -> "_Stored":
        try:
            return _Stored(self, self.index_of(formula(*terms)))
        except (TypeError, AttributeError):  # Such as math.asinh, which takes only floats
            call = Call(next(self._fresh), in_python, [term.index for term in terms])
            self._steps.append(call)
            return _Stored(self, call.result)


class _Stored(Algebra):
    """A number of the program. Arithmetic on it adds steps."""

    def __init__(self, lowering: Lowering, index: int) -> None:
        self.lowering, self.index = lowering, index

    def _apply(self, op: Op, operands: Sequence[Any]) -> "_Stored":
        expression = self.lowering.applied(op, list(map(self.lowering.index_of, operands)))
        return _Stored(self.lowering, self.lowering.stored(expression))


def _merged(graph: Graph, results: list[int], exact: set[int]) -> tuple[Graph, list[int], set[int]]:
    """Of the nodes that apply one row to the same operands, only the first is kept."""
    merged: Graph = {}
    first: dict[object, int] = {}
    same: dict[int, int] = {}
    for node, (op, operands) in graph.items():
        operands = [same.get(x, x) for x in operands]
        same[node] = first.setdefault((op, *operands), node)
        merged.setdefault(same[node], (op, operands))
    return merged, [same.get(x, x) for x in results], {same.get(x, x) for x in exact}


def _leaf(operand: int | float) -> Tree:
    return LEAF if isinstance(operand, int) else operand


def _or_nan(derivative: Formula, *numbers: float) -> float:
    """Eager code skips the derivative of an unused branch, so there it must not raise."""
    try:
        return evaluate(derivative, numbers)
    except (ArithmeticError, ValueError):
        return nan
