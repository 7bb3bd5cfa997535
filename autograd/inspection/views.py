"""A graph seen through some of its nodes. The others are folded into the edges between those."""

from collections import Counter
from collections.abc import Container, Iterator
from typing import NamedTuple

from autograd.core.node import sweep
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
        self.shown, self.relevant = shown, relevant
        self.work = 0
        self._edges: dict[Value, list[Edge]] = {}

    def edges(self, target: Value) -> list[Edge]:
        """The edges that lead into `target`."""
        if target not in self._edges:
            direct = direct_edges(target, self.relevant)
            self._edges[target] = [edge for edge in direct if edge.source in self.shown]
            if len(direct) > len(self._edges[target]):
                self._edges[target] += self._folded_edges(target)
        return self._edges[target]

    def merged_edges(self, target: Value) -> list[Edge]:
        """One edge for each source: the sum of those that run side by side."""
        factors: dict[Value, float] = {}
        for edge in self.edges(target):
            factors[edge.source] = factors.get(edge.source, 0.0) + edge.factor
        return [Edge(source, target, factor) for source, factor in factors.items()]

    def region(self, target: Value) -> list[Value]:
        """`target`, the hidden nodes behind it and the shown ones that feed those, oldest first."""

        def ends_here(node: Value) -> bool:
            return node is not target and (node in self.shown or node not in self.relevant)

        return [node for node in topological_order(target, ends_here) if node in self.relevant]

    def _folded_edges(self, target: Value) -> list[Edge]:
        """Backpropagation from `target`, as far as the next shown nodes."""
        region = self.region(target)
        self.work += len(region)
        reached = {target}

        def shares(node: Value, gradient: float) -> Iterator[tuple[Value, float]]:
            is_inside = node is target or (node in reached and node not in self.shown)
            for edge in direct_edges(node, self.relevant) if is_inside else ():
                if node is not target or edge.source not in self.shown:
                    reached.add(edge.source)
                    yield edge.source, along(gradient, edge)

        slopes = zip(region[:-1], sweep(region, shares).values())
        return [Edge(x, target, slope) for x, slope in slopes if x in self.shown and x in reached]


def labelled_view(nodes: list[Value], also: set[Value]) -> View:
    """The labelled ones among `nodes`, and `also`, with all their edges worked out."""
    shown = {node for node in nodes if node.label} | also
    view = View(shown, set(nodes))
    for node in nodes:
        if node in shown:
            view.edges(node)
        if view.work > 10 * len(nodes) + 100_000:
            # Many labels lead into one big unlabelled region, and each would sweep it again.
            uses = Counter(operand for node in nodes for operand in node.operands)
            return View(shown | {node for node in nodes if uses[node] > 1}, view.relevant)
    return view


def direct_edges(node: Value, relevant: Container[Value]) -> list[Edge]:
    pairs = enumerate(node.operation.edges(node.operands, node.numbers) if node.operation else ())
    return [Edge(x, node, local, i) for i, (x, local) in pairs if x is not None and x in relevant]


def along(gradient: float, edge: Edge) -> float:
    """What `edge` passes back. Wherever a gradient is not NaN, each 0 × inf on its way was 0."""
    return 0.0 if gradient == 0 or edge.factor == 0 else gradient * edge.factor
