"""Finding a graph's layers and embeddings, and its long sums, however they were written."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from autograd import special, table
from autograd.op import Op

SMALLEST_PRODUCT = 8  # A hand-written sum with fewer weights than this is quicker step by step.
LONG_SUM = 16
SUMS = table.add, table.total

Graph = dict[int, tuple[Op, list[int]]]
"""Each node's row and operands, by serial number. Those of plain numbers are negative."""


class Rows(NamedTuple):
    """Nodes that each combine one vector with weights of their own. The youngest is first."""

    op: Op
    vector: Sequence[int]
    nodes: list[int]
    weights: list[Sequence[int]]


class Sums:
    def __init__(
        self,
        graph: Graph,
        inputs: Sequence[int],
        uses: Counter[int],
        exact: set[int],
        zero: int,
        one: int,
    ) -> None:
        """The terms of an `exact` node keep their order."""
        self._exact = exact
        self.rows: dict[int, Rows] = {}
        self.totals: dict[int, list[int]] = {}
        """A long a + b + c + … becomes one total, so that its terms need not wait in line."""
        self.inner: set[int] = set()
        """The nodes whose work those take over."""

        self._graph, self._uses, self._zero, self._one = graph, uses, zero, one
        self._varying = {*inputs, *graph}  # All else is the same for every sample.
        self._found: dict[tuple[object, ...], Rows] = {}
        self._parts: dict[int, list[int]] = {}
        seen: set[int] = set()
        for node, (op, operands) in reversed(graph.items()):
            if op is table.dot:
                self._consider_dot(node, operands)
            elif op is special.lookup and self._varying.isdisjoint(operands[1:]):
                self._add(op, node, operands[:1], operands[1:])
            elif op in SUMS and node not in seen:
                seen.update(self._consider_sum(node))
        for rows in filter(_is_worth_a_product, self._found.values()):
            self.rows.update(dict.fromkeys(rows.nodes, rows))
            self.inner.update(*[self._parts[node] for node in rows.nodes if node in self._parts])

    def _add(self, op: Op, node: int, vector: Sequence[int], weights: Sequence[int]) -> None:
        if (
            rows := self._found.get(key := (op, node in self._exact, len(weights), *vector))
        ) is None:
            rows = self._found[key] = Rows(op, vector, [], [])
        rows.nodes.append(node)
        rows.weights.append(weights)

    def _consider_dot(self, node: int, operands: list[int]) -> None:
        n = len(operands) // 2
        left, right = operands[:n], operands[n : 2 * n]
        weights, vector = (left, right) if self._varying.isdisjoint(left) else (right, left)
        if n and (weights is left or self._varying.isdisjoint(right)):
            # If the order is free, the bias comes first, since it need not wait for anything.
            place = n if node in self._exact else 0
            for bias in operands[2 * n :]:
                weights.insert(place, self._one if bias in self._varying else bias)
                vector.insert(place, bias if bias in self._varying else self._one)
            self._add(table.dot, node, vector, weights)

    def _consider_sum(self, root: int) -> list[int]:
        """Open a tree of additions. Returns the nodes inside it."""
        is_exact = root in self._exact
        terms: list[int] = []
        inner, scaled, pending = [], {}, self._terms_of(root)[::-1]
        while pending:
            term = pending.pop()
            op, parts = self._used_once(term)
            # a + (b + c) is not (a + b) + c to the last digit, so only a first term can be opened.
            if op in SUMS and not (is_exact and terms):
                inner.append(term)
                pending += self._terms_of(term)[::-1]
                continue
            terms += [term] * (term != self._zero)  # Python's `sum` begins with 0.
            if op is table.mul and not self._varying.issuperset(parts):
                scaled[term] = parts[::-1] if parts[0] in self._varying else parts
        if len(terms) >= LONG_SUM:
            self.totals[root] = terms
            self.inner.update(inner)
        if len(scaled) > 1:
            ordered = terms if is_exact else sorted(terms, key=self._varying.__contains__)
            pairs = [
                scaled.get(x, [self._one, x]) if x in self._varying else [x, self._one]
                for x in ordered
            ]
            weights, vector = zip(*pairs)
            self._add(table.total, root, vector, weights)
            self._parts[root] = [*inner, *scaled]
        return inner

    def _used_once(self, node: int) -> tuple[Op | None, list[int]]:
        """Its operation and operands, unless something else needs its result too."""
        return self._graph.get(node, (None, [])) if self._uses[node] == 1 else (None, [])

    def _terms_of(self, node: int) -> list[int]:
        """The operands of a sum. b + sum(xs) is exactly sum(xs) + b, so it is turned round."""
        op, terms = self._graph[node]
        is_turned = op is table.add and node in self._exact
        if is_turned and self._used_once(terms[0])[0] not in SUMS:
            return terms[::-1] if self._used_once(terms[1])[0] in SUMS else terms
        return terms


def _is_worth_a_product(rows: Rows) -> bool:
    is_plain_sum = len(rows.nodes) == 1 and max(rows.weights[0]) < 0
    is_large = len(rows.vector) * len(rows.nodes) >= SMALLEST_PRODUCT
    return rows.op is special.lookup or (not is_plain_sum and (is_large or rows.op is table.dot))
