"""Choosing the edges to draw: all of them if they can be read, or else a part that fits a slide."""

from collections import defaultdict
from functools import reduce

from autograd.inspection.account import Account
from autograd.inspection.paths import Path
from autograd.inspection.views import Edge, View, along
from autograd.value import Value

# The size of a folded picture, in boxes
WIDTH = 5
HEIGHT = 5
MOST_BOXES = 14

Stretch = tuple[Edge, ...]  # A part of a path, from the output's side backwards


def columns(edges: list[Edge]) -> dict[Value, int]:
    """The column of each box, which is the number of boxes on the longest path to it."""
    column: dict[Value, int] = defaultdict(lambda: 1)
    for edge in sorted(edges, key=lambda edge: edge.target.serial):
        column[edge.target] = max(column[edge.target], column[edge.source] + 1)
    return column


def depth(edges: list[Edge]) -> int:
    """The number of columns."""
    return max(columns(edges).values(), default=1)


def all_edges(view: View, output: Value, max_boxes: int) -> list[Edge] | None:
    """Every edge of the view, or None as soon as it proves too large to read."""
    edges = []
    boxes = [output]
    seen = {output}
    for box in boxes:  # The list grows as we go.
        for edge in view.edges(box):
            edges.append(edge)
            if edge.source not in seen:
                seen.add(edge.source)
                boxes.append(edge.source)
        # Each edge beyond those of a tree is likely to cross others.
        if len(boxes) > max_boxes or len(edges) - len(boxes) > max_boxes / 2:
            return None
    return edges if depth(edges) <= max(max_boxes / 2.5, WIDTH) else None


def strongest_edges(account: Account, view: View) -> list[Edge]:
    """Column by column from the output, the edges that pass back the most."""
    chosen: list[Edge] = []
    column = [account.output]
    seen = set(column)
    for _ in range(WIDTH - 1):
        edges = [edge for node in column for edge in view.edges(node) if edge.source not in seen]
        edges = list(filter(account.share, edges)) or edges[:1]  # Keep one, even if all pass 0.
        # Inner nodes and leaves are sorted apart, and at least two places are left for leaves.
        edges.sort(key=lambda edge: (not edge.source.operation, -abs(account.share(edge))))
        inner = [edge for edge in edges if edge.source.operation]
        leaves = edges[len(inner) :]
        strongest = (inner[: HEIGHT - 2] + leaves)[:HEIGHT]
        chosen += strongest
        column = list(dict.fromkeys(edge.source for edge in strongest))
        seen.update(column)
    return chosen


class FoldedPaths:
    """As many paths as fit into a picture. The middle of a long path becomes a single arrow."""

    def __init__(self, paths: list[Path], output: Value) -> None:
        self.drawn: list[Path] = []
        kept_edges: list[Edge] = []
        middles: dict[tuple[Value, Value], list[Stretch]] = defaultdict(list)
        boxes = {output}
        hidden: set[Value] = set()
        first_copies: dict[Edge, Edge] = {}
        for path in paths:
            # Two copies of an edge differ if its factor is NaN, so all paths use the first copy.
            kept = [first_copies.setdefault(edge._replace(factor=0), edge) for edge in path.edges]
            middle: Stretch = ()
            if len(kept) >= WIDTH:
                middle = tuple(kept[2:-1])
                del kept[2:-1]
            needed = {node for edge in kept for node in (edge.source, edge.target)}
            passed_over = {edge.source for edge in middle[:-1]}
            clashes = len(boxes | needed) > MOST_BOXES or needed & hidden or passed_over & boxes
            # The first path to each node is drawn even if it clashes.
            if clashes and any(path.nodes[-1] is other.nodes[-1] for other in self.drawn):
                break
            self.drawn.append(path)
            kept_edges += kept
            boxes |= needed
            hidden |= passed_over
            if middle:
                middles[middle[-1].source, middle[0].target].append(middle)

        self.skipped: dict[Edge, list[Stretch]] = {}
        """Each arrow that stands for the middles of paths, and those middles."""
        for (source, target), stretches in middles.items():
            stretches = list(dict.fromkeys(stretches))
            factor = sum(sorted(reduce(along, stretch, 1.0) for stretch in stretches))
            self.skipped[Edge(source, target, factor)] = stretches
        self.edges = list(dict.fromkeys([*kept_edges, *self.skipped]))
