"""Every number and name in a graph, as of its forward pass."""

from collections.abc import Callable
from itertools import count
from math import isnan

from autograd.graph import all_gradients
from autograd.inspection import printing
from autograd.inspection.printing import Printed
from autograd.nonfinite import describe, nan_origin
from autograd.op import Op
from autograd.value import Value, topological_order

DEEPEST_FORMULA = 4


class Snapshot:
    def __init__(self, output: Value, number_namesakes: bool = False) -> None:
        self.output = output
        self.number_namesakes = number_namesakes
        self.namesakes: dict[str, dict[Value, int]] = {}
        self.nodes = topological_order(output)
        gradients, self.causes = all_gradients(self.nodes)
        self.gradient = dict(zip(self.nodes, gradients))
        self.number = self._recorded_numbers()
        self._names: dict[Value, str] = {}
        self._taken = {str(node.label) for node in self.nodes}
        self._counters = {"v": count(1), "z": count(1)}
        if not output.label and "L" not in self._taken:
            self._names[output] = "L"

    def _recorded_numbers(self) -> dict[Value, float]:
        """`.data` may have changed since, but each node remembers what its operands held."""
        root = self.output
        number = {root: root.operation.value(root.numbers) if root.operation else root.data}
        for node in self.nodes:
            for operand, held in zip(node.operands, node.numbers) if node.operation else ():
                if operand is not None and _differ(number.setdefault(operand, held), held):
                    raise ValueError(
                        f"{describe(operand)} changed from {number[operand]:g} to {held:g} while "
                        "this graph was being built, so it has no one value: build the graph again"
                    )
        return number

    def change_note(self) -> list[str]:
        changed = [node for node in self.nodes if _differ(node.data, self.number[node])]
        if not changed:
            return []
        others = f" and {len(changed) - 1:,} more" if len(changed) > 1 else ""
        return [
            f"{self.name(changed[0]).text}{others} changed after this graph was built: "
            "all numbers here are the old ones, from the forward pass."
        ]

    def nan_origin(self) -> Value | None:
        """Where the NaN began that reached the output, or else a gradient, or else anywhere."""
        if isnan(self.output.data):
            return nan_origin(self.nodes)
        for node in self.nodes:
            if isnan(self.gradient[node]):
                return self.causes[node.serial][0]
        return next((node for node in self.nodes if isnan(self.number[node])), None)

    def name(self, node: Value, letter: str = "v") -> Printed:
        """The node's label. A node without one gets a name, such as v1, when first asked."""
        if not node.label and node not in self._names:
            fresh = (f"{letter}{i}" for i in self._counters[letter])
            self._names[node] = next(name for name in fresh if name not in self._taken)
        name = str(node.label or self._names[node])
        if self.number_namesakes:  # In a formula, only its name tells one node from another.
            same = self.namesakes.setdefault(name, {})
            if same.setdefault(node, len(same) + 1) > 1:
                name += f"[{same[node]}]"
        return printing.name(name, self.number.get(node))

    def has_name(self, node: Value) -> bool:
        return bool(node.label) or node in self._names

    def formula(self, node: Value, with_numbers: bool = False) -> Printed:
        """How an inner node was computed from named ones. What has no name appears as a number."""

        def term(operand: Value | None, number: float, depth: int) -> Printed:
            if operand is None or (with_numbers and self.has_name(operand)):
                return printing.numeral(number)
            if self.has_name(operand):
                return self.name(operand)
            if operand.operation is None or depth == DEEPEST_FORMULA:
                return printing.numeral(number)
            return expanded(operand, depth + 1)

        def expanded(inner: Value, depth: int) -> Printed:
            return printing.notation(
                operation_of(inner), _terms(inner, lambda x, n: term(x, n, depth))
            )

        result = expanded(node, 1)
        return Printed(result.text, result.latex, result.rank, self.number[node])


def operation_of(inner: Value) -> Op:
    assert inner.operation
    return inner.operation


def _differ(a: float, b: float) -> bool:
    return a != b and not (isnan(a) and isnan(b))


def _terms(node: Value, term: Callable[[Value | None, float], Printed]) -> list[Printed]:
    """A term for each operand. Only the ends of a long list get printed, so skip the rest."""
    operands, numbers = node.operands, node.numbers
    middle, skipped = len(operands) // 2, printing.words("…")
    return [
        term(x, numbers[i]) if min(i, abs(i - middle), len(operands) - i) <= 5 else skipped
        for i, x in enumerate(operands)
    ]
