"""An account's graph as the data that graph.js computes with, and working.js writes out."""

from collections.abc import Container, Sequence

from autograd import table
from autograd.auxiliary import passed_back
from autograd.graphs.nodes import ancestors
from autograd.graphs.probabilities import Softmax, with_stable_forms
from autograd.inspection import factors
from autograd.inspection.account import Account
from autograd.notation import printing
from autograd.op import pick
from autograd.pages.operations import Operations
from autograd.pages.script import Code, function
from autograd.value import Value


class LiveGraph:
    """A page holds a graph twice, and refers to each node by its position.

    The exact graph computes the numbers, with each probability in its stable form. The plain graph
    is the account's, which the page writes out. Each plain node takes its number from its twin in
    the exact graph.
    """

    def __init__(self, account: Account, also: Sequence[Value] = ()) -> None:
        """The exact graph computes the account's output, and `also` these nodes."""
        self.account = account
        self.operations = Operations()
        originals = ancestors([account.textbook.originals[-1], *also])
        self._exact_nodes, self._stable_forms = with_stable_forms(originals)
        self.exact = {node.serial: i for i, node in enumerate(self._exact_nodes)}
        self.plain = {node: i for i, node in enumerate(account.nodes)}

    def _positions(self, nodes: Container[Value]) -> list[int]:
        """The positions of these nodes in the plain graph."""
        return [i for node, i in self.plain.items() if node in nodes]

    def data(self, shown: Container[Value]) -> dict[str, object]:
        """What the page's scripts read. The chain rule's factors run between the `shown` nodes."""
        nodes = self.account.nodes
        names = self.account.names
        leaves = {node.serial for node in nodes if not node.operation}
        titles = list(map(self.account.title, nodes))
        return {
            "exact": self._graph(self._exact_nodes, leaves, self._stable_forms),
            "plain": self._graph(nodes, leaves, {}),
            "rows": self.operations.descriptions,
            "needsPython": self.operations.needs_python,
            "passBack": function(_pass_back, 3),
            "twins": [self.exact[node.serial] for node in nodes],
            "names": [title.text for title in titles],
            "ranks": [title.rank for title in titles],
            "siblings": [
                [i, self._output_names(node)]
                for i, node in enumerate(nodes)
                if isinstance(node.operation, Softmax)
            ],
            "steps": self._positions(self.account.steps),
            "shown": self._positions(shown),
            "samples": names.samples,
            "sampleOf": [names.row.get(node, -1) for node in nodes] if names.row else [],
            "limits": {"flat": factors.FLAT, "tiny": factors.TINY},
        }

    def _output_names(self, node: Value) -> list[str]:
        """The names of all the outputs of the softmax that `node` is one output of."""
        return [
            printing.name(*self.account.names.sibling_name(node, k)).text
            for k in range(len(node.operands))
        ]

    def _graph(
        self, nodes: list[Value], leaves: Container[int], stable_forms: dict[int, Value]
    ) -> dict[str, object]:
        """A graph as lists. Nodes whose serial numbers are in `leaves` are not computed.

        `numbers` has a place for each node, and then for each operand that is a plain number.
        """
        positions = {node.serial: i for i, node in enumerate(nodes)}
        numbers = [0.0] * len(nodes)
        operations = [-1] * len(nodes)
        operands: list[list[int]] = [[] for _ in nodes]
        for i, node in enumerate(nodes):
            if not node.operation or node.serial in leaves:
                # A leaf that has changed since the forward pass gets the number that it had then.
                numbers[i] = self.account.textbook.changed.get(node.serial, node.data)
                continue
            if node.serial in stable_forms:
                node = +stable_forms[node.serial]  # The + makes a node that copies its operand.
            operations[i] = self.operations.position_for(node)
            for operand in _operands(node):
                if isinstance(operand, Value):
                    operands[i].append(positions[operand.serial])
                else:
                    operands[i].append(len(numbers))
                    numbers.append(operand)
        weights = [i for i, node in enumerate(nodes) if not node.operation and not node.is_constant]
        return {"numbers": numbers, "rows": operations, "operands": operands, "weights": weights}


def _operands(node: Value) -> list[Value | float]:
    """The node's operands. On a page, an output of a softmax also gets its own number as one."""
    operands = [number if x is None else x for x, number in zip(node.operands, node.numbers)]
    if isinstance(node.operation, Softmax):
        operands.append(node.operation.k)
    return operands


def _pass_back(arguments: list[Code]) -> Code:
    """One step of the chain rule, with the engine's rules for 0 × inf."""
    gradient, local, at_pole = arguments
    return pick(
        at_pole,
        passed_back(table.mul, gradient, local, at_pole=True),
        passed_back(table.mul, gradient, local, at_pole=False),
    )
