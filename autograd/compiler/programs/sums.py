"""Finding a graph's layers and embeddings, and its long sums, however they were written."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograd import special, table
from autograd.op import Op

SMALLEST_PRODUCT = 8  # A hand-written sum with fewer weights than this is quicker step by step.
LONG_SUM = 16
SUMS = table.add, table.total

Graph = dict[int, tuple[Op, list[int]]]
"""Each node's operation and operands, by serial number. A constant has a negative number."""


class Layer(NamedTuple):
    """Nodes that each combine one vector with weights of their own. The newest is first."""

    op: Op
    vector: Sequence[int]
    weights: dict[int, Sequence[int]]
    """For each node, its weights."""
    absorbed: list[int]
    """The sums and products inside those nodes, which a matrix product would make needless."""

    def is_worth_a_matrix(self) -> bool:
        if self.op is special.lookup:
            return True
        first, *others = self.weights.values()
        if not others and max(first) < 0:  # One sum, with only constants for weights
            return False
        return self.op is table.dot or len(self.vector) * len(self.weights) >= SMALLEST_PRODUCT


@dataclass
class Sums:
    """A search through the sums of one graph."""

    graph: Graph
    varying: set[int]
    """The inputs and the graph's nodes. All else is the same for every sample."""
    uses: Counter[int]
    exact: set[int]
    """The nodes whose terms must keep their order."""
    zero: int
    one: int
    """How the graph refers to these two constants."""

    def rewrite(self) -> dict[int, Layer]:
        """Make each long a + b + c + … one total, and return the layer of each node that has one.

        The nodes that a total or a layer makes needless are removed from the graph.
        """
        self._candidates: dict[Hashable, Layer] = {}
        self._needless: set[int] = set()
        self._opened: set[int] = set()  # The sums that were found inside another sum
        for node, (op, operands) in reversed(self.graph.items()):
            if op is table.dot:
                self._consider_dot(node, operands)
            elif op is special.lookup and self.varying.isdisjoint(operands[1:]):
                self._join_layer(op, node, operands[:1], operands[1:])
            elif op in SUMS and node not in self._opened:
                self._consider_sum(node)
        layers = {}
        for layer in self._candidates.values():
            if layer.is_worth_a_matrix():
                layers.update(dict.fromkeys(layer.weights, layer))
                self._needless.update(layer.absorbed)
        for node in self._needless:
            del self.graph[node]
        return layers

    def _join_layer(
        self, op: Op, node: int, vector: Sequence[int], weights: Sequence[int]
    ) -> Layer:
        """Put the node with the others that do the same to this vector."""
        key = op, node in self.exact, len(weights), *vector
        layer = self._candidates.get(key)
        if layer is None:
            layer = self._candidates[key] = Layer(op, vector, {}, [])
        layer.weights[node] = weights
        return layer

    def _consider_dot(self, node: int, operands: list[int]) -> None:
        n = len(operands) // 2
        if not n:
            return
        weights = operands[:n]
        vector = operands[n : 2 * n]
        if not self.varying.isdisjoint(weights):
            weights, vector = vector, weights
            if not self.varying.isdisjoint(weights):
                return
        # If the order is free, the bias comes first, since it need not wait for anything.
        place = n if node in self.exact else 0
        for bias in operands[2 * n :]:
            weight, entry = self._times_one(bias)
            weights.insert(place, weight)
            vector.insert(place, entry)
        self._join_layer(table.dot, node, vector, weights)

    def _consider_sum(self, root: int) -> None:
        """Open a tree of additions, and see whether it is long, or a weighted sum."""
        is_exact = root in self.exact
        terms: list[int] = []
        inner_sums = []
        products = {}  # For each term that is a weight times something, those two factors
        pending = self._terms_of(root)[::-1]
        while pending:
            term = pending.pop()
            op, operands = self._if_used_once(term)
            # a + (b + c) is not (a + b) + c to the last digit, so only a first term can be opened.
            if op in SUMS and not (is_exact and terms):
                inner_sums.append(term)
                pending += self._terms_of(term)[::-1]
            elif term != self.zero:  # Python's `sum` begins with 0.
                terms.append(term)
                if op is table.mul and not self.varying.issuperset(operands):
                    products[term] = operands[::-1] if operands[0] in self.varying else operands
        self._opened.update(inner_sums)
        if len(terms) >= LONG_SUM:
            self.graph[root] = table.total, terms
            self._needless.update(inner_sums)
        if len(products) > 1:
            if not is_exact:  # As in a dot, the bias comes first.
                terms = sorted(terms, key=self.varying.__contains__)
            weights, vector = zip(*[products.get(x) or self._times_one(x) for x in terms])
            layer = self._join_layer(table.total, root, vector, weights)
            layer.absorbed.extend([*inner_sums, *products])

    def _times_one(self, term: int) -> tuple[int, int]:
        """A term that is no product, as a weight and an entry of the vector."""
        return (self.one, term) if term in self.varying else (term, self.one)

    def _if_used_once(self, node: int) -> tuple[Op | None, list[int]]:
        """The node's operation and operands, unless something else needs its result too."""
        if self.uses[node] == 1 and node in self.graph:
            return self.graph[node]
        return None, []

    def _terms_of(self, node: int) -> list[int]:
        """The operands of a sum. b + sum(xs) is exactly sum(xs) + b, so it is turned round."""
        op, terms = self.graph[node]
        if op is table.add and node in self.exact:
            left, right = (self._if_used_once(term)[0] for term in terms)
            if right in SUMS and left not in SUMS:
                return terms[::-1]
        return terms
