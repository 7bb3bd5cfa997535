"""The largest paths through a graph, found without listing the others."""

import heapq
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import itemgetter
from typing import Any

from autograd.inspection.views import Edge, along
from autograd.value import Value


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
    best: dict[Value, list[tuple[float, Any, Any]]] = {x: [(0.0, None, None)]}
    count = {x: 1.0}
    for node in nodes:
        if incoming := [edge for edge in edges(node) if edge.source in best]:
            count[node] = sum(count[edge.source] for edge in incoming)
            longer = [
                (size + rest[0], edge, rest)
                for edge, size in zip(incoming, map(_log_size, incoming))
                for rest in best[edge.source]
            ]
            best[node] = heapq.nlargest(most, longer, key=itemgetter(0))

    paths = []
    for _, edge, rest in best.get(y, []):
        trail = []
        while edge is not None:
            trail.append(edge)
            _, edge, rest = rest
        paths.append(Path(y, tuple(trail)))
    return sorted(paths, key=lambda path: -abs(path.product)), count.get(y, 0.0)


def _log_size(edge: Edge) -> float:
    if edge.factor == 0:
        return -math.inf
    return math.log(abs(edge.factor)) if math.isfinite(edge.factor) else 1e6
