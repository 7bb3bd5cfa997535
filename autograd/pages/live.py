"""An account's graph in the form that a page computes with."""

from collections.abc import Container, Sequence
from typing import Any

from autograd import table
from autograd.core import internal
from autograd.core.graph import ancestors
from autograd.core.probabilities import Softmax, with_stable_forms
from autograd.inspection import factors
from autograd.inspection.account import Account
from autograd.notation import printing
from autograd.pages.rows import Rows
from autograd.pages.script import function
from autograd.value import Value


class LiveGraph:
    """Two graphs. The `exact` one computes each probability in its stable form. The `plain` one is
    the account's, which is written out, and takes its numbers from its twins in the other."""

    def __init__(self, account: Account, also: Sequence[Value] = ()) -> None:
        """`also` are further nodes to compute."""
        self.account, self.rows = account, Rows()
        originals = ancestors([account.textbook.originals[-1], *also])
        self._originals, self._stable = with_stable_forms(originals)
        self.exact = {node.serial: i for i, node in enumerate(self._originals)}
        self.plain = {node: i for i, node in enumerate(account.nodes)}

    def indices(self, nodes: Container[Value]) -> list[int]:
        return [i for node, i in self.plain.items() if node in nodes]

    def data(self, shown: Container[Value]) -> dict[str, object]:
        """Factors will run between the `shown` nodes."""
        account, nodes, names = self.account, self.account.nodes, self.account.names
        given = {x.serial for x in nodes if not x.operation}
        titles = list(map(account.title, nodes))
        return {
            "exact": self._graph(self._originals, given, self._stable),
            "plain": self._graph(nodes, (), {}),
            "rows": self.rows.made,
            "needsPython": self.rows.needs_python,
            "passBack": function(_pass_back, 3),
            "twins": [self.exact[x.serial] for x in nodes],
            "names": [title.text for title in titles],
            "ranks": [title.rank for title in titles],
            "siblings": [
                [i, [printing.name(*names.sibling_name(x, k)).text for k in range(len(x.operands))]]
                for x, i in self.plain.items()
                if isinstance(x.operation, Softmax)
            ],
            "steps": self.indices(account.steps),
            "shown": self.indices(shown),
            "samples": names.samples,
            "sampleOf": [names.row.get(node, -1) for node in nodes] if names.row else [],
            "limits": {"flat": factors.FLAT, "tiny": factors.TINY},
        }

    def _graph(
        self, nodes: list[Value], given: Container[int], stable: dict[int, Value]
    ) -> dict[str, object]:
        """Each node has a place in `numbers`. After them come the plain numbers that they use."""
        place = {node.serial: i for i, node in enumerate(nodes)}
        recorded = self.account.textbook.changed
        numbers, rows, operands = [0.0] * len(nodes), [], []
        for i, node in enumerate(nodes):
            places = []
            if not node.operation or node.serial in given:
                numbers[i] = recorded.get(node.serial, node.data)
                rows.append(-1)
            else:
                node = +stable[node.serial] if node.serial in stable else node
                rows.append(self.rows.of_node(node))
                for x in _operands(node):
                    places.append(place[x.serial] if isinstance(x, Value) else len(numbers))
                    numbers += [] if isinstance(x, Value) else [x]
            operands.append(places)
        weights = [i for i, x in enumerate(nodes) if not x.operation and not x.is_constant]
        return {"numbers": numbers, "rows": rows, "operands": operands, "weights": weights}


def _operands(node: Value) -> list[Value | float]:
    """A softmax's output also says which one it is."""
    own = [node.operation.k] if isinstance(node.operation, Softmax) else []
    return [n if x is None else x for x, n in zip(node.operands, node.numbers)] + own


def _pass_back(given: list[Any]) -> object:
    gradient, local, at_pole = given
    strict, lenient = (internal.passed_back(table.mul, gradient, local, x) for x in (True, False))
    return internal.pick(at_pole, strict, lenient)
