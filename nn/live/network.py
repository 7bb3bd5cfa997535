"""The network in a graph, whatever code built it: a unit for each input and each weighted sum."""

from collections.abc import Sequence

from autograd import Value
from autograd.pages import LiveGraph


def network(live: LiveGraph, inputs: list[Value], parameters: list[Value]) -> dict[str, object]:
    """Units are [node, column, bias], and lines [from a unit, to a unit, weight], by index."""
    account, place = live.account, live.plain
    copy_of = account.textbook.copy_of
    weights = set(map(copy_of, parameters))
    units: list[list[int | None]] = []
    columns: list[int] = []
    lines: list[list[int | None]] = []
    behind: dict[Value | None, frozenset[int]] = {}  # The nearest units that feed each node

    def add_unit(
        node: Value, links: Sequence[tuple[int, int | None]], bias: int | None = None
    ) -> int:
        columns.append(max((columns[source] + 1 for source, _ in links), default=0))
        lines.extend([source, len(units), weight] for source, weight in links)
        units.append([place[node], columns[-1], bias])
        behind[node] = frozenset([len(units) - 1])
        return len(units) - 1

    def unit_for(node: Value) -> int:
        """What mixes several units, as a residual sum does, is a unit of its own."""
        if len(behind[node]) == 1:
            return min(behind[node])
        return add_unit(node, [(source, None) for source in sorted(behind[node])])

    for x in inputs:
        if isinstance(copy := copy_of(x), Value) and copy in place:
            add_unit(copy, [])
    for node in [node for node in account.nodes if node not in behind]:
        operands, n = node.operands, len(node.operands) // 2
        pairs = [*zip(operands[:n], operands[n:]), *zip(operands[n:], operands[:n])]
        links = [
            (unit_for(x), place[w])
            for w, x in (pairs if node.op == "dot" else ())
            if w in weights and x is not None and behind[x]
        ]
        if links:
            bias = operands[-1] if len(operands) % 2 else None
            add_unit(_activation(live, node), links, place[bias] if bias in weights else None)
            behind[node] = frozenset([len(units) - 1])
        elif node not in behind:
            behind[node] = frozenset().union(*(behind.get(x, ()) for x in operands))
    return {"units": units, "lines": lines}


def _activation(live: LiveGraph, node: Value) -> Value:
    """The labelled node that a weighted sum goes into, or else the sum itself."""
    names = live.account.names.of
    users = live.account.users[node]
    return next((x for x in users if names[node].label == f"z_{names[x].label}"), node)
