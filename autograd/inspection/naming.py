"""One name for each node, which stays the same whichever question is asked of the graph."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain, count
from typing import NamedTuple

from autograd import special, table
from autograd.graphs.probabilities import Softmax, complement, family, softmax_row
from autograd.inspection.batches import SCALINGS, find_rows
from autograd.value import Value

SUMS = table.add, table.sub, table.total, complement


class Name(NamedTuple):
    label: str
    tag: str = ""
    """Which of several nodes with this label it is: a sample's name, or a number."""

    def __str__(self) -> str:
        return f"{self.label}[{self.tag}]" if self.tag else self.label


class Names:
    """`of` has the name of each node: its label, L for the output, z_h for h's sum, or v1, v2…"""

    def __init__(self, nodes: list[Value], samples: Iterable[object] | None) -> None:
        self.taken = {node.label for node in nodes}
        self.probabilities = {x: x.operation.k for x in nodes if isinstance(x.operation, Softmax)}
        """The nodes that are outputs of a softmax, and which output each one is, from 0."""
        self._outputs: dict[Hashable, dict[int, Value]] = defaultdict(dict)
        for node, k in self.probabilities.items():
            self._outputs[family(node)].setdefault(k, node)
        self.softmaxes = [next(iter(outputs.values())) for outputs in self._outputs.values()]
        """One output of each softmax."""
        self._label_probabilities(nodes)

        labelled = [node for node in nodes if node.label]
        namesakes = _clashes(labelled, lambda node: node.label)
        alike_softmaxes = self._alike_softmaxes()
        self.samples = [] if samples is None else _checked(samples)
        self.row = find_rows(nodes, namesakes + alike_softmaxes, len(self.samples))
        """For each node that belongs to one row of a batch, that row's place in `samples`."""
        if not self.samples:
            self.samples = [str(i + 1) for i in sorted(set(self.row.values()))]
        self.has_numbered = bool(namesakes or alike_softmaxes) and not self.row
        """Whether nodes that share a label are told apart by numbers, rather than by samples."""

        self.of = {node: Name(node.label, self._sample_of(node)) for node in labelled}
        if not self.row:
            self._number_softmaxes(alike_softmaxes)
        for group in _clashes(chain(*namesakes), self.of.get):
            for i, node in enumerate(group, 1):
                self.of[node] = Name(node.label, f"{self.of[node].tag} {i}".lstrip())
        if "L" not in self.taken:
            self.of.setdefault(nodes[-1], Name("L"))
        for node in labelled:
            if node.operation:
                self._name_inputs_of_activation(node)
        self.meaningful = set(self.of)
        """The nodes that have a better name than v1, v2…"""

        # A copy that is there only because it was asked about must not renumber the others.
        rest = sorted((x for x in nodes if x not in self.of), key=lambda x: x.op == "identity")
        fresh = (Name(f"v{i}") for i in count(1) if f"v{i}" not in self.taken)
        self.of.update(zip(rest, fresh))

    def sibling(self, probability: Value, k: int) -> Value:
        """Output `k` of the same softmax. It is made and named if the graph does not have it."""
        outputs = self._outputs[family(probability)]
        if k not in outputs:
            op = softmax_row(k)
            scores = tuple(probability.numbers)
            outputs[k] = Value(op.value(scores), "", op, probability.operands, scores)
        self.of.setdefault(outputs[k], self.sibling_name(probability, k))
        return outputs[k]

    def sibling_name(self, probability: Value, k: int) -> Name:
        """The name of output `k` of the same softmax: p2 beside p1, or q_2 beside q."""
        known = self._outputs[family(probability)].get(k)
        if known in self.of:
            return self.of[known]
        own, tag = self.of[probability]
        numbered = re.fullmatch(r"(\D+)(\d+)", own)
        if (
            probability.label
            and numbered
            and int(numbered[2]) == self.probabilities[probability] + 1
        ):
            label = f"{numbered[1]}{k + 1}"
            if label not in self.taken or tag:
                return Name(label, tag)
        return Name(self.unused(f"{own}_{k + 1}"), tag)

    def unused(self, label: str) -> str:
        """`label`, with as many primes as it takes to differ from the user's labels."""
        while label in self.taken:
            label += "′"
        return label

    def _sample_of(self, node: Value) -> str:
        return self.samples[self.row[node]] if node in self.row else ""

    def _label_probabilities(self, nodes: list[Value]) -> None:
        """Label the probabilities under a log p1, p2… They are copies, not the user's nodes."""
        under_a_log = {node.operands[0] for node in nodes if node.op == "log"}
        for node, k in self.probabilities.items():
            if node in under_a_log and not node.label:
                node.label = self.unused(f"p{k + 1}")

    def _alike_softmaxes(self) -> list[list[Value]]:
        """Groups of softmaxes whose outputs would get the same names, with one output for each."""
        by_stem: dict[str, dict[Hashable, Value]] = defaultdict(dict)
        for node in self.probabilities:
            if node.label:
                by_stem[node.label.rstrip("0123456789")].setdefault(family(node), node)
        return [list(group.values()) for group in by_stem.values() if len(group) > 1]

    def _number_softmaxes(self, groups: list[list[Value]]) -> None:
        """Tag the labelled outputs of each softmax with that softmax's place in its group."""
        tags = {family(x): str(i) for group in groups for i, x in enumerate(group, 1)}
        for node in self.probabilities:
            if node.label:
                self.of[node] = Name(node.label, tags.get(family(node), ""))

    def _name_inputs_of_activation(self, node: Value) -> None:
        """If `node` is an activation called h1, call the sum that goes into it z_h1."""
        op = node.operation
        if isinstance(op, Softmax):
            names = [self.sibling_name(node, k) for k in range(len(node.operands))]
        elif op is special.leaky_relu or (len(node.operands) == 1 and op not in SCALINGS + SUMS):
            names = [self.of[node]]
        else:
            return
        for x, (label, tag) in zip(node.operands, names):
            is_free = label.isidentifier() and f"z_{label}" not in self.taken
            if x is not None and x.operation and is_free:
                self.of.setdefault(x, Name(f"z_{label}", tag))


def _clashes(nodes: Iterable[Value], key: Callable[[Value], Hashable]) -> list[list[Value]]:
    """The groups of two or more nodes that have the same key."""
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node)].append(node)
    return [group for group in groups.values() if len(group) > 1]


def _checked(samples: Iterable[object]) -> list[str]:
    names = list(map(str, samples))
    if isinstance(samples, str) or not names or "" in names or len(set(names)) < len(names):
        raise ValueError(f"samples must list a different name for each row, got {samples!r}")
    return names
