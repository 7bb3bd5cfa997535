"""Which boxes and arrows a picture shows, and what it has to say about the rest."""

import math
from collections import Counter
from functools import reduce
from typing import Literal

from autograd.core.graph import descendants
from autograd.inspection.account import Account
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, View, along, labelled_view
from autograd.notation.printing import digits, faithful, numeral, product_of
from autograd.value import Value

Show = Literal["all", "values"]

# What fits on a slide
COLUMNS, ROWS, FOLDED_BOXES = 5, 5, 14
NETWORK_COLUMNS, NETWORK_ROWS, CHAIN_ROWS = 6, 6, 2


class Scene:
    """A box's gradient is what its arrows pass back to it, plus what `from_folded` says."""

    def __init__(self, account: Account, view: str, max_boxes: int, show: Show) -> None:
        self.account, self.show, self.say = account, show, account.say
        self.wrt, self.output = (wrt := account.asked), account.output
        self.origin = account.nan_origin() if show == "all" else None
        self.highlighted = set(descendants([] if wrt is None else [wrt.serial], account.nodes))
        self.skipped: dict[Edge, list[tuple[Edge, ...]]] = {}
        """The arrows that stand for stretches of paths, and those stretches."""
        self._ends = {node for node in (self.output, wrt, self.origin) if node is not None}
        self._always = self._ends | account.scores
        inner_labels = any(node.label and node.operation for node in account.nodes[:-1])
        self._named = view == "named" or (view == "auto" and inner_labels)

        whole, shown = self._whole_view(), ""
        self.shown = {node for node in account.nodes if node in whole.shown}
        """The nodes that arrows run between, whether or not there is room to draw them."""
        edges = _all_edges(whole, self.output, max_boxes)
        self.is_folded, self.is_network, self.is_chain = edges is None, False, False
        self.paths, self.path_count = self._paths_to(wrt)
        if edges is None:
            edges, shown = self._network(whole, max_boxes) or self._fold(whole)
        self.edges = edges
        self.boxes = sorted({self.output, *(edge.source for edge in edges)}, key=lambda x: x.serial)
        self.names = {box: account.title(box).text for box in self.boxes}
        self.labelled = {node for node in account.nodes if node.label} | set(self.boxes)
        self.meaningful = self.labelled | account.names.meaningful
        # The ids of their SVG elements, by which the page finds what the diagram drew
        self.ids = {box: f"n{i}" for i, box in enumerate(self.boxes)}
        self.arrows_into: dict[Value, dict[str, Edge]] = {box: {} for box in self.boxes}
        for i, edge in enumerate(edges):
            self.arrows_into[edge.target][f"e{i}"] = edge
        self.from_folded = self._unexplained() if self.is_folded and show == "all" else {}
        hidden, total = len(account.nodes) - len(self.boxes), f"{len(account.nodes):,}"
        folded = self.say("folded", hidden, total=total, shown=shown).rstrip()
        self.folding = [folded] if self.is_folded else []
        self.notes = self.folding + self._nan_notes() + account.notes()

    def title(self) -> str:
        account, wrt = self.account, self.wrt
        if wrt is None or self.show == "values":
            return f"{self.names[self.output]} = {digits(self.output.data)}"
        goal, gradient = account.gradient_name(wrt).text, account.gradient.get(wrt, 0.0)
        steps = [goal, digits(gradient)]
        if self.path_count != 1:
            steps.insert(1, self.say("sum_over", paths=self.say("paths", self.path_count)))
        elif 1 < len(factors := self.paths[0].factors) <= 6:
            product = faithful(lambda: product_of(list(map(numeral, factors))), gradient)
            steps[1:1] = [] if product is None else [product.text]
        return " = ".join(steps)

    def _whole_view(self) -> View:
        everything = self.account.gradient
        named = {x for x in everything if x.label or not x.operation} | self._always
        return View(named if self._named else everything, everything)

    def _paths_to(self, x: Value | None) -> tuple[list[Path], float]:
        if x is None:
            return [], 0
        after_x = set(between := descendants({x.serial}, self.account.nodes))
        view = labelled_view(between, self._always) if self._named else View(after_x, after_x)
        shown = [node for node in between if node in view.shown]
        self.shown.update(shown)
        return largest_paths(shown, view.edges, self.output, x, ROWS)

    def _network(self, whole: View, max_boxes: int) -> tuple[list[Edge], str] | None:
        """The inputs and neurons with every link between them, if those fit."""
        inner = [node for node in self.account.nodes if node.operation and node in whole.shown]
        if len(inner) > max_boxes:
            return None
        edges = [edge for node in inner for edge in whole.edges(node)]
        users = Counter(source for source, _ in {(edge.source, edge.target) for edge in edges})
        is_batch = bool(self.account.names.row)

        def is_weight(x: Value) -> bool:
            return not (x.operation or x.is_constant or (users[x] > 1 and not is_batch))

        edges = [edge for edge in edges if edge.source in self._ends or not is_weight(edge.source)]
        column = columns(edges)
        heights = Counter(column.get(box, 1) for box in {edge.source for edge in edges})
        fits = 0 < len(heights) < NETWORK_COLUMNS and max(heights.values()) <= NETWORK_ROWS
        self.is_network = self._named and fits and heights.total() < max_boxes
        # A deep and narrow one runs down the page, where its gradient can be seen to shrink.
        is_narrow = len(heights) >= NETWORK_COLUMNS and max(heights.values()) <= CHAIN_ROWS
        self.is_chain = is_narrow and heights.total() < max_boxes
        return (edges, self.say("shown_network")) if self.is_network or self.is_chain else None

    def _fold(self, whole: View) -> tuple[list[Edge], str]:
        paths = self._paths_to(self.origin)[0][:1] + self.paths
        if not any(path.edges for path in paths):
            key = "shown_strongest" if self.show == "all" else "shown_nearest"
            return self._strongest(whole), self.say(key)
        edges, drawn = self._along(paths)
        count, of = sum(path in drawn for path in self.paths), self.say("paths", self.path_count)
        key = "shown_largest" if self.show == "all" else "shown_some"
        key = "shown_all" if count == self.path_count > 1 else key
        return edges, self.say(key, count, paths=of) if self.paths else ""

    def _strongest(self, view: View) -> list[Edge]:
        """Column by column from the output, the edges that pass back the most."""
        chosen: list[Edge] = []
        column, seen = [self.output], {self.output}
        for _ in range(COLUMNS - 1):
            incoming = [edge for node in column for edge in view.edges(node)]
            fresh = [edge for edge in incoming if edge.source not in seen]
            fresh = [edge for edge in fresh if self.account.share(edge)] or fresh[:1]
            fresh.sort(key=lambda edge: (not edge.source.operation, -abs(self.account.share(edge))))
            inner = [edge for edge in fresh if edge.source.operation][: ROWS - 2]
            leaves = [edge for edge in fresh if not edge.source.operation]
            strongest = inner + leaves[: ROWS - len(inner)]
            chosen += strongest
            column = list(dict.fromkeys(edge.source for edge in strongest))
            seen.update(column)
        return chosen

    def _along(self, paths: list[Path]) -> tuple[list[Edge], list[Path]]:
        """The edges of as many paths as fit. The middle of a long one becomes a single arrow."""
        edges: dict[Edge, None] = {}
        stretches: dict[tuple[Value, Value], dict[tuple[Edge, ...], None]] = {}
        boxes = {self.output}
        hidden: set[Value] = set()
        drawn: list[Path] = []
        known: dict[object, Edge] = {}  # With a NaN for its factor, an edge differs from its copy.
        for path in paths:
            own = tuple(known.setdefault(edge._replace(factor=0), edge) for edge in path.edges)
            is_long = len(own) >= COLUMNS
            middle, kept = (own[2:-1], own[:2] + own[-1:]) if is_long else ((), own)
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
                stretches.setdefault((middle[-1].source, middle[0].target), {})[middle] = None
        for (source, target), parallel in stretches.items():
            factor = sum(sorted(reduce(along, stretch, 1.0) for stretch in parallel))
            edge = Edge(source, target, factor)
            edges[edge] = None
            self.skipped[edge] = list(parallel)
        return list(edges), drawn

    def _unexplained(self) -> dict[Value, float]:
        found = {}
        for box in self.boxes[:-1]:
            shares = [self.account.share(edge) for edge in self.edges if edge.source is box]
            if not math.isclose(self.account.gradient[box], sum(shares), rel_tol=1e-9):
                found[box] = self.account.gradient[box] - sum(shares)
        return {box: rest for box, rest in found.items() if not math.isnan(rest)}

    def _nan_notes(self) -> list[str]:
        if self.origin is None:
            return []
        forms = self.account.equation(self.origin, named=self.account.gradient)
        return [self.say("nan_begins", where=" = ".join(form.text for form in forms[:3]))]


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


def columns(edges: list[Edge]) -> dict[Value, int]:
    """For each box that an edge leads into, the number of boxes on the longest path to it."""
    column: dict[Value, int] = {}
    for edge in sorted(edges, key=lambda edge: edge.target.serial):
        column[edge.target] = max(column.get(edge.target, 1), column.get(edge.source, 1) + 1)
    return column


def depth(edges: list[Edge]) -> int:
    return max(columns(edges).values(), default=1)
