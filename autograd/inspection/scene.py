"""Which boxes and arrows a picture shows, and what it has to say about the rest."""

import math
from functools import reduce

from autograd.graph import descendants
from autograd.inspection.paths import Path, how_many, largest_paths
from autograd.inspection.printing import digits, partial
from autograd.inspection.snapshot import Snapshot
from autograd.inspection.views import Edge, View, along, labelled_view
from autograd.nonfinite import describe
from autograd.value import Value

# What fits on a slide
COLUMNS, ROWS, FOLDED_BOXES = 5, 5, 14


class Scene:
    """A box's gradient is what its arrows pass back to it, plus what `from_folded` says."""

    def __init__(self, snapshot: Snapshot, wrt: Value | None, view: str, max_boxes: int) -> None:
        self.snapshot, self.wrt, self.output = snapshot, wrt, snapshot.output
        self.origin = snapshot.nan_origin()
        self.highlighted = set(descendants([] if wrt is None else [wrt.serial], snapshot.nodes))
        self.skipped: dict[Edge, int] = {}
        """The arrows that stand for a stretch of a path, and how many boxes each leaves out."""
        self.notes: list[str] = []
        self._ends = {node for node in (self.output, wrt, self.origin) if node is not None}
        inner_labels = any(node.label and node.operation for node in snapshot.nodes[:-1])
        self._named = view == "named" or (view == "auto" and inner_labels)

        whole = self._whole_view()
        edges = _all_edges(whole, self.output, max_boxes)
        self.is_folded = edges is None
        self.paths, self.path_count = self._paths_to(wrt)
        self.edges = self._fold(whole) if edges is None else edges
        self.boxes = sorted(
            {self.output, *(edge.source for edge in self.edges)}, key=lambda x: x.serial
        )
        self.names = {box: snapshot.name(box).text for box in self.boxes}
        # The ids of their SVG elements, by which the page finds what the diagram drew
        self.ids = {box: f"n{i}" for i, box in enumerate(self.boxes)}
        self.arrows_into: dict[Value, dict[str, Edge]] = {box: {} for box in self.boxes}
        for i, edge in enumerate(self.edges):
            self.arrows_into[edge.target][f"e{i}"] = edge
        self.from_folded = self._unexplained() if self.is_folded else {}
        self._add_notes()

    def gradient_name(self, node: Value) -> str:
        return partial(self.snapshot.name(self.output), self.snapshot.name(node)).text

    def share(self, edge: Edge) -> float:
        return along(self.snapshot.gradient[edge.target], edge)

    def title(self) -> str:
        snapshot = self.snapshot
        if self.wrt is None:
            return f"{self.names[self.output]} = {digits(snapshot.number[self.output])}"
        steps = [self.gradient_name(self.wrt), digits(snapshot.gradient.get(self.wrt, 0.0))]
        if self.path_count != 1:
            steps.insert(1, f"the sum over {how_many(self.path_count, 'path')}")
        elif 1 < len(self.paths[0].edges) <= 6:
            steps.insert(1, " × ".join(map(digits, self.paths[0].factors)))
        return " = ".join(steps)

    def _whole_view(self) -> View:
        everything = self.snapshot.gradient
        if not self._named:
            return View(everything, everything)
        return View(
            {n for n in everything if n.label or n.operation is None} | self._ends, everything
        )

    def _paths_to(self, x: Value | None) -> tuple[list[Path], float]:
        if x is None:
            return [], 0
        after_x = set(between := descendants({x.serial}, self.snapshot.nodes))
        view = labelled_view(between, self._ends) if self._named else View(after_x, after_x)
        shown = [node for node in between if node in view.shown]
        return largest_paths(shown, view.edges, self.output, x, ROWS)

    def _fold(self, whole: View) -> list[Edge]:
        paths = self._paths_to(self.origin)[0][:1] + self.paths
        if not any(path.edges for path in paths):
            self.notes.append(
                "Shown: the strongest links into the output. Pass wrt= to follow one node."
            )
            return self._strongest(whole)
        edges, drawn = self._along(paths)
        if self.paths:
            count = sum(path in drawn for path in self.paths)
            largest = "largest" if count == 1 else f"{count} largest"
            which = "all" if count == self.path_count > 1 else f"the {largest} of"
            self.notes.append(f"Shown: {which} {how_many(self.path_count, 'path')}.")
        return edges

    def _strongest(self, view: View) -> list[Edge]:
        """Column by column from the output, the edges that pass back the most."""
        chosen: list[Edge] = []
        column, seen = [self.output], {self.output}
        for _ in range(COLUMNS - 1):
            incoming = [edge for node in column for edge in view.edges(node)]
            fresh = [edge for edge in incoming if edge.source not in seen]
            fresh = [edge for edge in fresh if self.share(edge)] or fresh[:1]
            fresh.sort(key=lambda edge: (not edge.source.operation, -abs(self.share(edge))))
            inner = [edge for edge in fresh if edge.source.operation][: ROWS - 2]
            strongest = (
                inner + [edge for edge in fresh if not edge.source.operation][: ROWS - len(inner)]
            )
            chosen += strongest
            column = list(dict.fromkeys(edge.source for edge in strongest))
            seen.update(column)
        return chosen

    def _along(self, paths: list[Path]) -> tuple[list[Edge], list[Path]]:
        """The edges of as many paths as fit. The middle of a long one becomes a single arrow."""
        edges: dict[Edge, None] = {}
        stretches: dict[tuple[Value, Value], set[tuple[Edge, ...]]] = {}
        boxes = {self.output}
        hidden: set[Value] = set()
        drawn: list[Path] = []
        for path in paths:
            is_long = len(path.edges) >= COLUMNS
            middle = path.edges[2:-1] if is_long else ()
            kept = path.edges[:2] + path.edges[-1:] if is_long else path.edges
            ends = {node for edge in kept for node in (edge.source, edge.target)}
            inside = {edge.source for edge in middle[:-1]}
            clashes = len(boxes | ends) > FOLDED_BOXES or ends & hidden or inside & boxes
            if clashes and any(path.nodes[-1] is other.nodes[-1] for other in drawn):
                break
            edges |= dict.fromkeys(kept)
            boxes |= ends
            hidden |= inside
            drawn.append(path)
            if middle:
                stretches.setdefault((middle[-1].source, middle[0].target), set()).add(middle)
        for (source, target), parallel in stretches.items():
            factor = sum(sorted(reduce(along, stretch, 1.0) for stretch in parallel))
            edge = Edge(source, target, factor)
            edges[edge] = None
            self.skipped[edge] = len({step.source for stretch in parallel for step in stretch}) - 1
        return list(edges), drawn

    def _unexplained(self) -> dict[Value, float]:
        found = {}
        for box in self.boxes[:-1]:
            shares = [self.share(edge) for edge in self.edges if edge.source is box]
            if not math.isclose(self.snapshot.gradient[box], sum(shares), rel_tol=1e-9):
                found[box] = self.snapshot.gradient[box] - sum(shares)
        return {box: rest for box, rest in found.items() if not math.isnan(rest)}

    def _add_notes(self) -> None:
        total = len(self.snapshot.nodes)
        if self.is_folded:
            self.notes[:] = [
                " ".join([f"Folded: {total - len(self.boxes):,} of {total:,} nodes.", *self.notes])
            ]
        if self.origin is not None:
            self.notes.append(f"The NaN begins at {describe(self.origin)}.")
        self.notes += self.snapshot.change_note()


def _all_edges(view: View, output: Value, max_boxes: int) -> list[Edge] | None:
    """Every edge of the view, or None as soon as it proves too large to read."""
    boxes, edges = [output], []
    seen = {output}
    for box in boxes:
        edges += view.edges(box)
        boxes += dict.fromkeys(edge.source for edge in view.edges(box) if edge.source not in seen)
        seen.update(boxes)
        # Each edge beyond those of a tree is one that is likely to cross others.
        if len(boxes) > max_boxes or len(edges) - len(boxes) > max_boxes / 2:
            return None
    return edges if depth(edges) <= max(max_boxes / 2.5, COLUMNS) else None


def depth(edges: list[Edge]) -> int:
    """The number of boxes on the longest path."""
    column: dict[Value, int] = {}
    for edge in sorted(edges, key=lambda edge: edge.target.serial):
        column[edge.target] = max(column.get(edge.target, 1), column.get(edge.source, 1) + 1)
    return max(column.values(), default=1)
