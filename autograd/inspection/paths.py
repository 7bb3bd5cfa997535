"""The largest paths through a graph, found without listing the others."""

import heapq
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter

from autograd.inspection.views import Edge, along
from autograd.value import Value

Trail = tuple[Edge, "Trail"] | None  # A linked list of edges, so that paths can share their ends


@dataclass(frozen=True)
class Path:
    """One term of a gradient, from the output towards the input."""

    start: Value
    edges: tuple[Edge, ...]

    @property
    def nodes(self) -> tuple[Value, ...]:
        return self.start, *(edge.source for edge in self.edges)

    @property
    def factors(self) -> tuple[float, ...]:
        return tuple(edge.factor for edge in self.edges)

    @property
    def product(self) -> float:
        return reduce(along, self.edges, 1.0)

    def __repr__(self) -> str:
        return f"Path(factors={self.factors}, product={self.product})"


def largest_paths(
    nodes: Iterable[Value], edges: Callable[[Value], list[Edge]], y: Value, x: Value, most: int
) -> tuple[list[Path], float]:
    """The `most` largest paths from y back to x, and how many there are in all.

    A node's largest paths each continue one of the largest paths of a node that feeds it, so one
    pass over `nodes`, oldest first, is enough. Sizes are logarithms, which cannot underflow.
    """
    largest: dict[Value, list[tuple[float, Trail]]] = {x: [(0.0, None)]}
    count = {x: 1.0}
    for node in nodes:
        incoming = [edge for edge in edges(node) if edge.source in largest]
        if incoming:
            count[node] = sum(count[edge.source] for edge in incoming)
            candidates: list[tuple[float, Trail]] = []
            for edge in incoming:
                step = _log_size(edge.factor)
                candidates += [(step + size, (edge, rest)) for size, rest in largest[edge.source]]
            largest[node] = heapq.nlargest(most, candidates, key=itemgetter(0))

    paths = []
    for _, trail in largest.get(y, []):
        listed = []
        while trail:
            edge, trail = trail
            listed.append(edge)
        paths.append(Path(y, tuple(listed)))
    return sorted(paths, key=lambda path: -abs(path.product)), count.get(y, 0.0)


def _log_size(factor: float) -> float:
    if factor == 0:
        return -math.inf
    if not math.isfinite(factor):
        return 1e6  # This is above any finite factor, but can still be added to −inf.
    return math.log(abs(factor))
