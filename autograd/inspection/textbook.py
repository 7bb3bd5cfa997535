"""A graph as it is to be read: with the numbers of the forward pass, and without idle nodes.

Most nodes are the user's own. One that has to differ gets a copy, with the same serial number, and
so do the nodes that use it.
"""

from collections.abc import Mapping, Sequence
from math import isnan

from autograd import table
from autograd.core import internal
from autograd.core.graph import is_as_recorded
from autograd.core.nonfinite import describe
from autograd.core.probabilities import Softmax, complement, log_of_probability, with_stable_forms
from autograd.value import Constant, Value, topological_order

Term = Value | float


class Textbook:
    def __init__(self, y: Value, asked: Value | None, labels: Mapping[int, str]) -> None:
        """`labels` has other names for some leaves, by serial number."""
        self.originals, self._asked, self._labels = topological_order(y), asked, labels
        self.changed = _changed_numbers(self.originals)
        """What nodes held in the forward pass, by serial number, if their `.data` has changed."""
        self._originals: dict[Value, Value] = {}
        self._copies: dict[int, Term] = {}  # By id, as a sample's input hashes as its number
        special, copied = self.changed.keys() | labels.keys(), self._copies.keys()
        for node in self.originals:
            op = node.operation
            if op is None:
                is_fine = type(node.label) is str and not node.equals_by_number
                is_fine = is_fine and bool(node.label or not node.is_constant)
            else:
                is_fine = not (op in MAY_BE_IDLE or isinstance(op, Softmax) or _is_0_plus(node))
                is_fine = is_fine and not (copied and not copied.isdisjoint(map(id, node.operands)))
            if not is_fine or node.serial in special:
                self._copies[id(node)] = self._copy(node)
        self.nodes = topological_order(self.copy_of(y)) if copied else self.originals  # type: ignore[arg-type]

    def copy_of(self, node: Value) -> Term:
        return self._copies.get(id(node), node)

    def _copy(self, node: Value) -> Term:
        number = self.changed.get(node.serial, node.data)
        label = self._labels.get(node.serial, str(node.label))
        op, numbers = node.operation, tuple(node.numbers)
        terms = [n if x is None else self.copy_of(x) for x, n in zip(node.operands, numbers)]
        operands = tuple(x if isinstance(x, Value) else None for x in terms)
        is_output = node is self.originals[-1]
        stands_alone = bool(label) or is_output or node is self._asked
        if (op or node.is_constant) and not any(x is not None for x in operands):
            if not stands_alone:
                return number
            copy: Value = Constant(number, label)
        elif not isinstance(same := _passed_on(node, terms), Value):
            copy = Value(number, label, op, operands, numbers)
        elif not stands_alone:
            return same
        elif is_output and same.operation and not (same.label or self._is_asked(same)):
            copy = Value(number, label, same.operation, same.operands, tuple(same.numbers))
        else:
            copy = Value(number, label, internal.identity, (same,), (number,))
        copy.serial, self._originals[copy] = node.serial, node
        return copy

    def _is_asked(self, node: Value) -> bool:
        return self.original_of(node) is self._asked

    def original_of(self, node: Value) -> Value:
        return self._originals.get(node, node)

    def result_with(self, leaves: dict[int, float]) -> float:
        """What the graph gives if these leaves, by serial number, hold other numbers."""
        (nodes, stable), numbers = with_stable_forms(self.originals), self.changed | leaves
        for node in nodes:
            if node.serial in stable:
                numbers[node.serial] = numbers[stable[node.serial].serial]
            elif node.operation:
                pairs = zip(node.operands, node.numbers)
                held = [n if x is None else numbers.get(x.serial, n) for x, n in pairs]
                numbers[node.serial] = node.operation.value(held)
        return numbers.get(nodes[-1].serial, nodes[-1].data)


MAY_BE_IDLE = internal.identity, internal.chain


def _is_0_plus(node: Value) -> bool:
    """As Python's `sum` begins."""
    return node.operation is table.add and node.operands[0] is None and node.numbers[0] == 0


def _passed_on(node: Value, terms: list[Term]) -> Term | None:
    """The operand that a node only passes on, such as a derivative that is multiplied by 1."""
    op = node.operation
    if op is internal.identity or _is_0_plus(node):
        return terms[-1]
    for i in (1,) if op is table.power else (0, 1) if op in (internal.chain, table.mul) else ():
        is_made_up = op is internal.chain or node.operands[i] is not None
        if is_made_up and not isinstance(terms[i], Value) and terms[i] == 1:
            return terms[1 - i]
    return None


def _changed_numbers(nodes: Sequence[Value]) -> dict[int, float]:
    """`.data` may have changed since, but each node remembers what its operands held."""
    y, numbers = nodes[-1], {}
    if y.operation and y.operation not in (log_of_probability, complement):
        numbers[y.serial] = y.operation.value(y.numbers)
    for node in () if is_as_recorded(nodes) else nodes:
        for x, held in zip(node.operands, node.numbers):
            if x is not None and _differ(numbers.setdefault(x.serial, held), held):
                raise ValueError(
                    f"{describe(x)} changed from {numbers[x.serial]:g} to {held:g} while this "
                    "graph was being built, so it has no one value: build the graph again"
                )
    listed = (x for x in nodes if x.serial in numbers)
    return {x.serial: numbers[x.serial] for x in listed if _differ(x.data, numbers[x.serial])}


def _differ(a: float, b: float) -> bool:
    return a != b and not (isnan(a) and isnan(b))
