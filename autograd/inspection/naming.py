"""One name for each node, whichever question is asked, and the row of the batch that it is in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple

from autograd import special, table
from autograd.core import internal
from autograd.core.probabilities import Softmax, complement, family, softmax_row
from autograd.value import Value, topological_order

SUMS = table.add, table.sub, table.total, complement
SCALINGS = table.mul, table.div, table.neg, internal.identity
MIXED = -1  # The row of a node that depends on several


class Name(NamedTuple):
    label: str
    tag: str = ""
    """Which of several nodes with this label it is: a sample's name, or a number."""

    def __str__(self) -> str:
        return f"{self.label}[{self.tag}]" if self.tag else self.label


class Names:
    def __init__(self, nodes: list[Value], samples: Iterable[object] | None) -> None:
        self.taken = {node.label for node in nodes}
        self.outputs: dict[object, dict[int, Value]] = defaultdict(dict)
        """For each softmax, its outputs by their numbers."""
        for node in nodes:
            if isinstance(node.operation, Softmax):
                self.outputs[family(node)].setdefault(node.operation.k, node)
        self._label_probabilities(nodes if self.outputs else [])
        namesakes: dict[str, list[Value]] = defaultdict(list)
        for node in nodes:
            namesakes[node.label].append(node)
        groups = [group for label, group in namesakes.items() if label and len(group) > 1]
        self.samples = [] if samples is None else _checked(samples)
        softmaxes = _softmaxes(nodes if self.outputs else [])
        self.row = _rows(nodes, groups + softmaxes, len(self.samples))
        self.samples = self.samples or [str(i + 1) for i in sorted(set(self.row.values()))]
        self.has_numbered = bool(groups or softmaxes) and not self.row

        self.of = {node: Name(node.label, self.sample_of(node)) for node in nodes if node.label}
        for group in softmaxes if not self.row else ():
            number = {_family(node): str(i) for i, node in enumerate(group, 1)}
            for node in [node for node in self.of if _family(node) in number]:
                self.of[node] = Name(node.label, number[_family(node)])
        for group in groups:
            uses, seen = Counter(self.of[node] for node in group), Counter[Name]()
            for node in [node for node in group if uses[self.of[node]] > 1]:
                seen[name := self.of[node]] += 1
                self.of[node] = Name(name.label, f"{name.tag} {seen[name]}".lstrip())
        if nodes[-1] not in self.of and "L" not in self.taken:
            self.of[nodes[-1]] = Name("L")
        for node in [node for node in nodes if node.label and node.operation]:
            self._name_the_sums_in(node)
        self.meaningful = set(self.of)
        # A copy that is there only because it was asked about must not renumber the others.
        rest = sorted((x for x in nodes if x not in self.of), key=lambda x: x.op == "identity")
        fresh = (Name(f"v{i}") for i in count(1) if f"v{i}" not in self.taken)
        self.of.update(zip(rest, fresh))

    def sample_of(self, node: Value) -> str:
        return self.samples[self.row[node]] if node in self.row else ""

    def sibling(self, probability: Value, k: int) -> Value:
        """Another output of the same softmax, which need not be in the graph."""
        outputs, op = self.outputs[family(probability)], softmax_row(k)
        if k not in outputs:
            numbers = tuple(probability.numbers)
            outputs[k] = Value(op.value(numbers), "", op, probability.operands, numbers)
        self.of.setdefault(outputs[k], self.sibling_name(probability, k))
        return outputs[k]

    def sibling_name(self, probability: Value, k: int) -> Name:
        op, name = probability.operation, self.of[probability]
        assert isinstance(op, Softmax)
        if (known := self.outputs[family(probability)].get(k)) in self.of:
            return self.of[known]
        numbered = re.fullmatch(r"(\D+)(\d+)", name.label)
        if probability.label and numbered and int(numbered[2]) == op.k + 1:
            label = f"{numbered[1]}{k + 1}"
            if label not in self.taken or name.tag:
                return Name(label, name.tag)
        return Name(self.unused(f"{name.label}_{k + 1}"), name.tag)

    def unused(self, label: str) -> str:
        return self.unused(label + "′") if label in self.taken else label

    def _label_probabilities(self, nodes: list[Value]) -> None:
        """A cross-entropy's probabilities are worth a name, and these nodes are copies."""
        for x in (x for node in nodes if node.op == "log" for x in node.operands):
            if x is not None and isinstance(x.operation, Softmax) and not x.label:
                x.label = self.unused(f"p{x.operation.k + 1}")

    def _name_the_sums_in(self, node: Value) -> None:
        """What goes into the activation of h1 is z_h1."""
        op, sums = node.operation, [(node.operands[0], self.of[node])]
        if isinstance(op, Softmax):
            sums = [(x, self.sibling_name(node, k)) for k, x in enumerate(node.operands)]
        elif op is not special.leaky_relu and (op in (*SCALINGS, *SUMS) or len(node.operands) > 1):
            return
        for x, (label, tag) in sums:
            is_free = label.isidentifier() and f"z_{label}" not in self.taken
            if x is not None and x.operation and is_free:
                self.of.setdefault(x, Name(f"z_{label}", tag))


def _family(node: Value) -> object:
    return family(node) if isinstance(node.operation, Softmax) else None


def _softmaxes(nodes: list[Value]) -> list[list[Value]]:
    """One output of each, for softmaxes that would give their other outputs the same names."""
    found: dict[str, dict[object, Value]] = defaultdict(dict)
    for node in [node for node in nodes if node.label and _family(node)]:
        found[node.label.rstrip("0123456789")].setdefault(_family(node), node)
    return [list(group.values()) for group in found.values() if len(group) > 1]


def _checked(samples: Iterable[object]) -> list[str]:
    names = list(map(str, samples))
    if isinstance(samples, str) or not all(names) or len(set(names)) < max(len(names), 1):
        raise ValueError(f"samples must list a different name for each row, got {samples!r}")
    return names


def _rows(nodes: list[Value], groups: list[list[Value]], wanted: int) -> dict[Value, int]:
    """The row of each node that belongs to just one. It is empty unless the graph is a batch."""
    if wanted == 1 or not (groups or wanted):
        return {}
    repeated = {node for group in groups for node in group}
    later, reached = set[Value](), set(repeated)
    for node in nodes:
        if not reached.isdisjoint(node.operands):
            later.add(node)
            reached.add(node)
    # A row begins with the first nodes whose label comes again, or else is one term of the loss.
    firsts = [kept for group in groups if (kept := [x for x in group if x not in later])]
    firsts = firsts or [_alike_terms(nodes[-1], wanted)]
    size = min(map(len, firsts))
    size = wanted if wanted and not size % wanted else size
    row: dict[Any, Any] = {
        x: i * size // len(group) for group in firsts for i, x in enumerate(group)
    }
    for node in nodes:
        if found := set(map(row.get, node.operands)) - {None}:
            row[node] = found.pop() if len(found) == 1 else MIXED
    is_batch = size > 1 and not any(len(group) % size for group in firsts)
    is_batch = is_batch and all(row[x] != MIXED for x in repeated)
    if wanted and not (is_batch and size == wanted):
        held = f"{size} rows" if is_batch else "no separate rows"
        raise ValueError(f"samples has {wanted} names, but this graph has {held}")
    # What is computed before the rows, but for only one of them, belongs to that one.
    users = {node: set[int]() for node in nodes if node.operation and node not in row}
    for node in reversed(nodes) if users else ():
        if len(users.get(node, ())) == 1:
            row[node] = users[node].pop()
        for operand in users.keys() & node.operands:
            users[operand].add(row.get(node, MIXED))
    return {node: i for node, i in row.items() if i != MIXED and is_batch}


def _alike_terms(y: Value, count: int) -> list[Value]:
    """So many terms of a sum in the loss that are built alike, unlike a penalty beside them."""
    sums, found = [_terms(y)], []
    for terms in sums:
        alike = defaultdict(list)
        for term in terms:
            alike[term.op, *(x.op for x in _values(term.operands))].append(term)
        found += [group for group in alike.values() if len(group) == count]
        sums += [inner for term in terms if len(sums) < 100 and len(inner := _terms(term)) > 1]
        if found and len(alike) == 1:
            break
    return max(found, key=lambda group: len(topological_order(group[0])), default=[y])


def _terms(y: Value) -> list[Value]:
    """What the loss is a sum of, perhaps scaled."""
    while y.operation in SCALINGS and len(inner := _values(y.operands)) == 1:
        y = inner[0]
    terms: list[Value] = []
    while y.operation is table.add and len(pair := _values(y.operands)) == 2:
        y, terms = pair[0], [pair[1], *terms]
    return _values(y.operands) if y.operation is table.total and not terms else [y, *terms]


def _values(operands: Sequence[Value | None]) -> list[Value]:
    return [x for x in operands if x is not None]
