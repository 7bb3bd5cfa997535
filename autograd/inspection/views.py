"""A graph seen through some of its nodes. The others are folded into the edges between those."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from autograd.value import Value, topological_order


class Edge(NamedTuple):
    source: Value
    target: Value
    factor: float
    """∂target/∂source along this edge."""
    operand: int | None = None
    """Which operand of the target the source is, or None if there are nodes in between."""


class View:
    """Edges run between the `shown` nodes, and only through `relevant` ones."""

    def __init__(self, shown: Container[Value], relevant: Container[Value]) -> None:
        self.shown = shown
        self.relevant = relevant
        self.work = 0
        """How many nodes have been visited so far to fold edges."""
        self._edges: dict[Value, list[Edge]] = {}

    def edges(self, target: Value) -> list[Edge]:
        """The edges that lead into `target`."""
        if target not in self._edges:
            direct = direct_edges(target, self.relevant)
            edges = [edge for edge in direct if edge.source in self.shown]
            if len(edges) < len(direct):
                edges += self._folded_edges(target)
            self._edges[target] = edges
        return self._edges[target]

    def merged_edges(self, target: Value) -> list[Edge]:
        """One edge for each source: the sum of the parallel edges from it."""
        factors: dict[Value, float] = defaultdict(float)
        for edge in self.edges(target):
            factors[edge.source] += edge.factor
        return [Edge(source, target, factor) for source, factor in factors.items()]

    def region(self, target: Value) -> list[Value]:
        """`target`, the hidden nodes behind it and the shown ones that feed those, oldest first."""

        def ends_here(node: Value) -> bool:
            return node is not target and (node in self.shown or node not in self.relevant)

        return [node for node in topological_order(target, ends_here) if node in self.relevant]

    def _folded_edges(self, target: Value) -> list[Edge]:
        """Backpropagate from `target` through hidden nodes, as far as the next shown ones."""
        region = self.region(target)
        self.work += len(region)
        slopes: dict[Value, float] = defaultdict(float)
        for edge in direct_edges(target, self.relevant):
            if edge.source not in self.shown:
                slopes[edge.source] += edge.factor
        for node in reversed(region):
            if node in slopes and node not in self.shown:
                for edge in direct_edges(node, self.relevant):
                    slopes[edge.source] += along(slopes[node], edge)
        return [Edge(x, target, slopes[x]) for x in region if x in slopes and x in self.shown]


def labelled_view(nodes: list[Value], also: set[Value]) -> View:
    """A view of the labelled ones among `nodes`, and of the nodes in `also`."""
    shown = {node for node in nodes if node.label} | also
    view = View(shown, set(nodes))
    for node in nodes:
        if node in shown:
            view.edges(node)
        if view.work > 10 * len(nodes) + 100_000:
            # Many labelled nodes use one big unlabelled region, and each would fold it again.
            # Showing the nodes that are used more than once cuts that region into small pieces.
            users = users_of(nodes)
            return View(shown | {node for node in nodes if len(users[node]) > 1}, view.relevant)
    return view


def users_of(nodes: Iterable[Value]) -> dict[Value | None, list[Value]]:
    """For any node, the `nodes` that take it as an operand, once for each time that they do."""
    users = defaultdict(list)
    for node in nodes:
        for operand in node.operands:
            users[operand].append(node)
    return users


def direct_edges(node: Value, relevant: Container[Value]) -> list[Edge]:
    """An edge into `node` from each of its `relevant` operands."""
    if not node.operation:
        return []
    pairs = enumerate(node.operation.edges(node.operands, node.numbers))
    return [Edge(x, node, local, i) for i, (x, local) in pairs if x is not None and x in relevant]


def along(gradient: float, edge: Edge) -> float:
    """The gradient that `edge` passes back to its source. Here 0 × inf counts as 0."""
    if gradient == 0 or edge.factor == 0:
        return 0.0
    return gradient * edge.factor
