"""Which boxes and arrows a picture shows, and what it says about them and about the rest."""

import math
from collections import Counter
from typing import Literal

from autograd.graphs.nodes import descendants
from autograd.inspection.account import Account
from autograd.inspection.paths import Path, largest_paths
from autograd.inspection.views import Edge, View, labelled_view
from autograd.notation.printing import digits, faithful, numeral, product_of
from autograd.pictures import folding
from autograd.value import Value

ViewName = Literal["auto", "ops", "named"]

# Without its weights, a network is drawn whole if it is this small,
MOST_LAYERS = 5
MOST_PER_LAYER = 6
# or if it has more layers but is this narrow. Such a network is called a chain.
MOST_PER_LAYER_OF_A_CHAIN = 2

LONGEST_FORMULA = 48  # In characters


def highlighted_nodes(account: Account) -> set[Value]:
    """The node that was asked about, and every node that depends on it."""
    if account.asked is None:
        return set()
    return set(descendants([account.asked.serial], account.nodes))


def goal(account: Account, wrt: Value | None) -> str:
    """The name of what is to be worked out: the gradient by `wrt`, or else the output."""
    if wrt is None:
        return account.title(account.output).text
    return account.gradient_name(wrt).text


class Scene:
    """The content of a picture. A graph that is too large to read is folded: nodes are left out.

    A box's gradient is always what its arrows pass back to it, plus its entry in `from_folded`.
    """

    is_network = False
    is_chain = False

    def __init__(
        self, account: Account, view: ViewName, max_boxes: int, show: Literal["all", "values"]
    ) -> None:
        self.account = account
        self.say = account.say
        self.output = account.output
        self.show = show
        # A picture of values alone says nothing of gradients.
        self.wrt = account.asked if show == "all" else None
        self.nan_origin = account.nan_origin() if show == "all" else None
        self.highlighted = highlighted_nodes(account)

        self._ends = {x for x in (self.output, account.asked, self.nan_origin) if x is not None}
        self._always_shown = self._ends | account.scores
        has_inner_labels = any(node.label and node.operation for node in account.nodes[:-1])
        self._is_named = view == "named" or (view == "auto" and has_inner_labels)
        self.shown = self._always_shown | {
            node for node in account.nodes if node.label or not node.operation or not self._is_named
        }
        """The nodes that arrows run between, whether or not there is room to draw them."""
        whole = View(set(self.shown), account.gradient)  # A copy, since `_paths_to` adds nodes
        self.paths, self.path_count = self._paths_to(account.asked)

        self.skipped: dict[Edge, list[folding.Stretch]] = {}
        """Each arrow that stands for the middles of paths, and those middles."""
        edges = folding.all_edges(whole, self.output, max_boxes)
        self.is_folded = edges is None
        self._what_is_shown = ""
        if edges is None:
            edges = self._network(whole, max_boxes) or self._fold(whole)
        self.edges = edges
        self.boxes = sorted({self.output, *(edge.source for edge in edges)}, key=lambda x: x.serial)
        self.from_folded = self._from_folded() if self.is_folded and show == "all" else {}
        self._labelled = {node for node in account.nodes if node.label}.union(self.boxes)
        self._meaningful = self._labelled | account.names.meaningful

        # Boxes and arrows get ids, by which the page finds them in the SVG.
        self.ids = {box: f"n{i}" for i, box in enumerate(self.boxes)}
        self.arrows_into: dict[Value, dict[str, Edge]] = {box: {} for box in self.boxes}
        for i, edge in enumerate(edges):
            self.arrows_into[edge.target][f"e{i}"] = edge

    # ---- What is drawn

    def _paths_to(self, source: Value | None) -> tuple[list[Path], float]:
        """The largest paths from the output back to `source`, and how many paths there are."""
        if source is None:
            return [], 0
        between = descendants({source.serial}, self.account.nodes)
        if self._is_named:
            view = labelled_view(between, self._always_shown)
        else:
            view = View(set(between), set(between))
        shown = [node for node in between if node in view.shown]
        self.shown.update(shown)
        return largest_paths(shown, view.edges, self.output, source, folding.HEIGHT)

    def _network(self, whole: View, max_boxes: int) -> list[Edge]:
        """Every edge between the inputs and neurons if those fit, and otherwise none."""
        inner = [node for node in self.account.nodes if node.operation and node in whole.shown]
        if len(inner) > max_boxes:
            return []
        edges = [edge for node in inner for edge in whole.edges(node)]
        users = Counter(source for source, _ in {(edge.source, edge.target) for edge in edges})

        def is_weight(node: Value) -> bool:
            # Outside a batch, a leaf that feeds several neurons is an input.
            is_input = node.is_constant or (users[node] > 1 and not self.account.names.row)
            return not (node.operation or is_input)

        edges = [edge for edge in edges if edge.source in self._ends or not is_weight(edge.source)]
        column = folding.columns(edges)
        layer_sizes = Counter(column[box] for box in {edge.source for edge in edges})
        if not 0 < layer_sizes.total() < max_boxes:
            return []
        largest = max(layer_sizes.values())
        if len(layer_sizes) <= MOST_LAYERS:
            self.is_network = self._is_named and largest <= MOST_PER_LAYER
        else:  # A chain runs down the page, where its gradient can be seen to shrink.
            self.is_chain = largest <= MOST_PER_LAYER_OF_A_CHAIN
        self._what_is_shown = self.say("shown_network")
        return edges if self.is_network or self.is_chain else []

    def _fold(self, whole: View) -> list[Edge]:
        """The paths to a NaN and to the node that was asked about, or else the strongest edges."""
        paths_to_nan, _ = self._paths_to(self.nan_origin)
        paths = paths_to_nan[:1] + self.paths
        if not any(path.edges for path in paths):
            key = "shown_strongest" if self.show == "all" else "shown_nearest"
            self._what_is_shown = self.say(key)
            return folding.strongest_edges(self.account, whole)

        folded = folding.FoldedPaths(paths, self.output)
        self.skipped = folded.skipped
        count = sum(path in folded.drawn for path in self.paths)
        if count == self.path_count > 1:
            key = "shown_all"
        else:
            key = "shown_largest" if self.show == "all" else "shown_some"
        all_paths = self.say("paths", self.path_count)
        self._what_is_shown = self.say(key, count, paths=all_paths) if self.paths else ""
        return folded.edges

    def _from_folded(self) -> dict[Value, float]:
        """For each box that has one, the part of its gradient that no drawn arrow passes back."""
        rests = {}
        for box in self.boxes[:-1]:
            gradient = self.account.gradient[box]
            drawn = sum(self.account.share(edge) for edge in self.edges if edge.source is box)
            if not math.isclose(gradient, drawn) and not math.isnan(gradient - drawn):
                rests[box] = gradient - drawn
        return rests

    # ---- What is written

    def title(self) -> str:
        """The goal and its number, with the product or sum that gives a gradient."""
        name = goal(self.account, self.wrt)
        if self.wrt is None:
            return f"{name} = {digits(self.output.data)}"
        gradient = self.account.gradient.get(self.wrt, 0.0)
        sides = [name]
        if self.path_count != 1:
            sides.append(self.say("sum_over", paths=self.say("paths", self.path_count)))
        elif 1 < len(self.paths[0].edges) <= 6:
            factors = self.paths[0].factors
            product = faithful(lambda: product_of(list(map(numeral, factors))), gradient)
            if product is not None:
                sides.append(product.text)
        return " = ".join([*sides, digits(gradient)])

    def heading(self, box: Value) -> str:
        """The name of a box, with its formula if that is short and uses only meaningful names."""
        name = self.account.title(box).text
        if not box.operation:
            return name
        longest = LONGEST_FORMULA / 2.5 if self.is_folded else LONGEST_FORMULA
        for named in self._labelled, self._meaningful:
            formula = self.account.equation(box, named)[1]
            is_clear = formula.mentions and named.issuperset(formula.mentions)
            if is_clear and len(formula.text) <= longest:
                return f"{name} = {formula.text}"
        return name

    def folding_notes(self) -> list[str]:
        if not self.is_folded:
            return []
        total = len(self.account.nodes)
        hidden = total - len(self.boxes)
        return [self.say("folded", hidden, total=f"{total:,}", shown=self._what_is_shown).rstrip()]

    def notes(self) -> list[str]:
        notes = self.folding_notes()
        if self.nan_origin is not None:
            sides = self.account.equation(self.nan_origin, named=self.account.gradient)
            notes.append(self.say("nan_begins", where=" = ".join(side.text for side in sides[:3])))
        return notes + self.account.notes()

    def legend(self) -> list[str]:
        y = self.account.name(self.output).text
        if self.show == "values":
            return [self.say("legend_values", y=y)]
        has_bare_arrows = self.is_network and self.wrt is None
        lines = [self.say("legend_boxes" if has_bare_arrows else "legend_all", y=y)]
        if self.wrt is not None and self.wrt in self.ids:
            lines.append(self.say("legend_thick", x=self.account.name(self.wrt).text, y=y))
        return lines
