"""A graph as it is to be read: with the numbers of the forward pass, and without idle nodes.

An idle node only passes an operand on, as in 0 + x. Most nodes are the user's own. One that has to
differ gets a copy, with the same serial number, and so do the nodes that use it.
"""

from collections.abc import Mapping, Sequence
from math import isnan

from autograd import auxiliary, table
from autograd.graphs.nodes import is_as_recorded
from autograd.graphs.probabilities import Softmax, complement, log_of_probability, with_stable_forms
from autograd.nonfinite import describe
from autograd.value import Constant, Value, topological_order

MAY_BE_IDLE = auxiliary.identity, auxiliary.chain


class Textbook:
    """`originals` are the nodes of the user's graph, and `nodes` those of the tidied graph."""

    def __init__(self, y: Value, asked: Value | None, labels: Mapping[int, str]) -> None:
        """The node `asked` is never left out. `labels` renames leaves, by serial number."""
        self.originals = topological_order(y)
        self.changed = _changed_numbers(self.originals)
        """What nodes held in the forward pass, by serial number, if their `.data` has changed."""
        self._asked = asked
        self._labels = labels
        self._originals: dict[Value, Value] = {}
        # The keys are ids, because a sample's input hashes as the number that it holds.
        self._copies: dict[int, Value | float] = {}
        for node in self.originals:
            if node.serial in self.changed or node.serial in labels or self._needs_copy(node):
                self._copies[id(node)] = self._copy(node)
        output = self.copy_of(y)
        assert isinstance(output, Value)
        self.nodes = topological_order(output) if self._copies else self.originals

    def copy_of(self, node: Value) -> Value | float:
        """What stands for one of the user's nodes. An unlabelled constant is just its number."""
        return self._copies.get(id(node), node)

    def original_of(self, node: Value) -> Value:
        return self._originals.get(node, node)

    def result_with(self, leaves: dict[int, float]) -> float:
        """What the graph gives if these leaves, by serial number, hold other numbers."""
        nodes, stable = with_stable_forms(self.originals)
        numbers = self.changed | leaves
        for node in nodes:
            if node.serial in stable:
                numbers[node.serial] = numbers[stable[node.serial].serial]
            elif node.operation:
                pairs = zip(node.operands, node.numbers)
                held = [n if x is None else numbers.get(x.serial, n) for x, n in pairs]
                numbers[node.serial] = node.operation.value(held)
        return numbers.get(nodes[-1].serial, nodes[-1].data)

    def _needs_copy(self, node: Value) -> bool:
        op = node.operation
        if op is None:
            is_plain_number = node.is_constant and not node.label
            return is_plain_number or node.equals_by_number or type(node.label) is not str
        # A softmax's output is copied so that naming.py may give it a label.
        if op in MAY_BE_IDLE or isinstance(op, Softmax) or _adds_to_zero(node):
            return True
        return bool(self._copies) and not self._copies.keys().isdisjoint(map(id, node.operands))

    def _copy(self, node: Value) -> Value | float:
        number = self.changed.get(node.serial, node.data)
        label = self._labels.get(node.serial, str(node.label))
        terms = [n if x is None else self.copy_of(x) for x, n in zip(node.operands, node.numbers)]
        operands = tuple(x if isinstance(x, Value) else None for x in terms)
        is_output = node is self.originals[-1]
        must_stay = label or is_output or node is self._asked
        same = _passed_on(node, terms)

        copy: Value
        if (node.operation or node.is_constant) and all(x is None for x in operands):
            if not must_stay:
                return number
            copy = Constant(number, label)
        elif not isinstance(same, Value):
            copy = Value(number, label, node.operation, operands, tuple(node.numbers))
        elif not must_stay:
            return same
        elif is_output and self._is_anonymous(same):  # The output takes over that operation.
            copy = Value(number, label, same.operation, same.operands, tuple(same.numbers))
        else:
            copy = Value(number, label, auxiliary.identity, (same,), (number,))
        copy.serial = node.serial
        self._originals[copy] = node
        return copy

    def _is_anonymous(self, node: Value) -> bool:
        """Whether this is an inner node that the user has neither labelled nor asked about."""
        return not (node.operation is None or node.label or self.original_of(node) is self._asked)


def _adds_to_zero(node: Value) -> bool:
    """Whether the node is 0 + x, which is how Python's `sum` begins."""
    return node.operation is table.add and node.operands[0] is None and node.numbers[0] == 0


def _passed_on(node: Value, terms: list[Value | float]) -> Value | float | None:
    """The term that an idle node only passes on, or None if the node is not idle."""
    op = node.operation
    if op is auxiliary.identity or _adds_to_zero(node):
        return terms[-1]

    def is_needless_one(i: int) -> bool:
        """A plain 1 that the user wrote, as in x * 1, is not needless."""
        is_generated = op is auxiliary.chain or node.operands[i] is not None
        return is_generated and not isinstance(terms[i], Value) and terms[i] == 1

    is_product = op in (table.mul, auxiliary.chain)
    if is_product and is_needless_one(0):
        return terms[1]
    if (is_product or op is table.power) and is_needless_one(1):
        return terms[0]
    return None


def _changed_numbers(nodes: Sequence[Value]) -> dict[int, float]:
    """The forward pass's number for each node whose `.data` has changed since, by serial number."""
    y = nodes[-1]
    numbers = {}
    # No node remembers the output's number, so it is computed again, unless that would lose digits.
    if y.operation and y.operation not in (log_of_probability, complement):
        numbers[y.serial] = y.operation.value(y.numbers)
    if not is_as_recorded(nodes):
        for node in nodes:
            for x, held in zip(node.operands, node.numbers):
                if x is not None and _differ(numbers.setdefault(x.serial, held), held):
                    raise ValueError(
                        f"{describe(x)} changed from {numbers[x.serial]:g} to {held:g} while this "
                        "graph was being built, so it has no one value: build the graph again"
                    )
    return {
        x.serial: numbers[x.serial]
        for x in nodes
        if x.serial in numbers and _differ(x.data, numbers[x.serial])
    }


def _differ(a: float, b: float) -> bool:
    return a != b and not (isnan(a) and isnan(b))
