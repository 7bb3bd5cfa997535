"""`explain`: why a gradient is what it is."""

import re
from typing import Any, NamedTuple

from autograd.collector import collector_paused
from autograd.graph import descendants, require_value
from autograd.inspection.factors import MOST_FACTORS, TINY, Factors
from autograd.inspection.paths import Path, how_many, largest_paths
from autograd.inspection.printing import Printed, digits, joined, numeral, partial, words
from autograd.inspection.snapshot import Snapshot
from autograd.inspection.views import Edge, labelled_view
from autograd.nonfinite import raise_on_nan
from autograd.value import Value

MOST_OPENED = 24
MOST_REASONS = 3


class Line(NamedTuple):
    left: Printed
    sign: str
    right: Printed


@collector_paused()
def explain(y: Value, x: Value, max_paths: int = 8) -> "Explanation":
    """∂y/∂x as a sum over paths, each a product of factors between labelled nodes."""
    require_value(y, "explain")
    require_value(x, "explain")
    if max_paths < 1:
        raise ValueError(f"max_paths must be at least 1, got {max_paths}")
    snapshot = Snapshot(y, number_namesakes=True)
    raise_on_nan(snapshot.nodes, snapshot.causes, [x])
    return Explanation(snapshot, x, max_paths)


class Explanation:
    """Print it, or show it in Jupyter. The paths' products plus `remainder` make `gradient`."""

    def __init__(self, snapshot: Snapshot, x: Value, max_paths: int) -> None:
        y, between = snapshot.output, descendants({x.serial}, snapshot.nodes)
        view = labelled_view(between, also={y, x})
        shown = [node for node in between if node in view.shown]

        self.gradient = snapshot.gradient.get(x, 0.0)
        self.paths, self.path_count = largest_paths(shown, view.merged_edges, y, x, max_paths)
        listed = sum(path.product for path in self.paths)
        is_settled = self.path_count == len(self.paths) or listed == self.gradient
        self.remainder = 0.0 if is_settled else self.gradient - listed

        factors = Factors(snapshot, view)
        goal = partial(snapshot.name(y), snapshot.name(x))
        self._blocks = [self._chain_rule(goal, factors), self._opened_factors(factors)]
        self.notes = self._reasons(factors) + snapshot.change_note()
        if shared := [name for name, nodes in snapshot.namesakes.items() if len(nodes) > 1]:
            self.notes.append(f"Nodes that share a label are numbered, as in {shared[0]}[2].")
        if not self.paths:
            self.notes.append(_why_unconnected(snapshot, x))

    def __str__(self) -> str:
        parts = []
        for block in filter(None, self._blocks):
            width = max(len(line.left.text) for line in block)
            parts.append(
                [f"{left.text:>{width}} {sign} {right.text}" for left, sign, right in block]
            )
        return "\n\n".join("\n".join(lines) for lines in [*parts, self.notes] if lines)

    __repr__ = __str__

    def latex(self) -> str:
        """An `aligned` environment, for use in display math."""
        blocks = [
            [
                f"{left.latex} &{'=' if sign == '=' else SUM_INDENT} {right.latex}"
                for left, sign, right in block
            ]
            for block in self._blocks
        ]
        blocks.append([f"& {words(note).latex}" for note in self.notes])
        body = " \\\\[1.5ex]\n".join(" \\\\\n".join(lines) for lines in blocks if lines)
        return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _chain_rule(self, goal: Printed, factors: Factors) -> list[Line]:
        blank, result = words(""), numeral(self.gradient)
        if not any(path.edges for path in self.paths):
            return [Line(goal, "=", result)]
        symbols = [_product(path, factors.symbol) for path in self.paths]
        numbers = [_product(path, lambda edge: numeral(edge.factor)) for path in self.paths]
        if self.path_count == 1:
            if len(self.paths[0].edges) == 1:
                return [Line(goal, "=", result)]
            return [Line(goal, "=", symbols[0]), Line(blank, "=", joined("=", [*numbers, result]))]

        products = [numeral(path.product) for path in self.paths]
        if unlisted := self.path_count - len(self.paths):
            symbols.append(words(how_many(unlisted, "smaller path")))
            products.append(numeral(self.remainder))
            numbers.append(products[-1])
        lines = [
            Line(blank, "+" if i else "=", term)
            for terms in (symbols, numbers)
            for i, term in enumerate(terms)
        ]
        lines[0] = lines[0]._replace(left=goal)
        return [*lines, Line(blank, "=", joined("=", [joined("+", products), result]))]

    def _opened_factors(self, factors: Factors) -> list[Line]:
        edges = dict.fromkeys(edge for path in self.paths for edge in _written(path))
        equations = [factors.opened(edge) for edge in list(edges)[:MOST_OPENED]]
        written = set(re.findall(r"z\d+", " ".join(f.text for forms in equations for f in forms)))
        equations += [forms for forms in factors.definitions if forms[0].text in written]
        return [Line(left, "=", joined("=", rest or [left])) for left, *rest in equations]

    def _reasons(self, factors: Factors) -> list[str]:
        """Why the gradient vanishes, if it does."""
        if not self.paths or not self.paths[0].edges:
            return []
        largest = self.paths[0]
        if abs(self.gradient) < TINY * abs(largest.product):
            return ["The gradient vanishes because its paths cancel each other."]
        by_size = sorted(largest.edges, key=lambda edge: abs(edge.factor))
        if reasons := list(filter(None, map(factors.why_small, by_size[:MOST_FACTORS]))):
            return reasons[:MOST_REASONS]
        if abs(largest.product) >= TINY:
            return []
        shrinking = sum(abs(edge.factor) < 1 for edge in by_size)
        return [
            f"The gradient nearly vanishes: its largest path has {how_many(shrinking, 'factor')} "
            f"below 1, the smallest being {factors.symbol(by_size[0]).text} = "
            f"{digits(by_size[0].factor)}."
        ]


SUM_INDENT = r"\quad +"


def _why_unconnected(snapshot: Snapshot, x: Value) -> str:
    y_name, x_name = snapshot.name(snapshot.output).text, snapshot.name(x).text
    return f"{y_name} does not depend on {x_name}."


def _written(path: Path) -> tuple[Edge, ...]:
    """The factors that get written out: of a long path, only the two ends."""
    half = MOST_FACTORS // 2
    return path.edges if len(path.edges) <= MOST_FACTORS else path.edges[:half] + path.edges[-half:]


def _product(path: Path, show: Any) -> Printed:
    terms = list(map(show, _written(path)))
    if len(terms) < len(path.edges):
        terms.insert(len(terms) // 2, words(f"({len(path.edges) - len(terms):,} more)"))
    return joined("×", terms)
