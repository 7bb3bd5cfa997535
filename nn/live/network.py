"""The network to draw: a unit for each input, each lookup in a table and each weighted sum."""

from collections.abc import Sequence

from autograd import Value
from autograd.internals import ancestors
from autograd.pages import LiveGraph
from nn.core.units import Unit, units_of

Link = tuple[int, int | None]  # The unit that a line comes from, and its weight


def network(
    live: LiveGraph, inputs: list[Value], outputs: list[Value], parameters: list[Value]
) -> dict[str, object]:
    """Lines are [from a unit, to a unit, weight], by index."""
    copy_of, place = live.account.textbook.copy_of, live.plain
    weights = {w for w in map(copy_of, parameters) if isinstance(w, Value)}
    ends = [x for x in map(copy_of, outputs) if isinstance(x, Value) and x in place]
    neurons = units_of(ends, weights)
    units: list[dict[str, int | None]] = []
    columns: list[int] = []
    lines: list[list[int | None]] = []
    behind: dict[Value | None, frozenset[int]] = {}  # The nearest units that feed each node

    def add_unit(node: Value, links: Sequence[Link], **more: int | None) -> frozenset[int]:
        columns.append(max((columns[source] + 1 for source, _ in links), default=0))
        lines.extend([source, len(units), weight] for source, weight in links)
        units.append({"node": place[node], "column": columns[-1], "bias": None} | more)
        return frozenset([len(units) - 1])

    def unit_for(node: Value) -> int:
        """What mixes several units, as a residual sum does, is a unit of its own."""
        if len(behind[node]) > 1:
            behind[node] = add_unit(node, [(source, None) for source in sorted(behind[node])])
        return min(behind[node])

    def links_of(neuron: Unit) -> list[Link]:
        sources = [(neuron.sum.operands[i], w) for w, i in neuron.links]
        return [(unit_for(x), place[w]) for x, w in sources if x is not None and behind[x]]

    for i, x in enumerate(inputs):
        if isinstance(copy := copy_of(x), Value) and copy in place:
            behind[copy] = add_unit(copy, [], input=i)
    for node in [node for node in ancestors(ends) if node not in behind]:
        first = node.operands[0] if node.operands else None
        if (neuron := neurons.get(node)) and (links := links_of(neuron)):
            bias = None if neuron.bias is None else place[neuron.bias]
            behind[node] = add_unit(_labelled(live, neuron), links, bias=bias)
        elif node.op == "lookup" and first is not None and behind[first]:
            behind[node] = add_unit(node, [(unit_for(first), None)])  # The sample picks its weight.
        else:
            behind[node] = frozenset().union(*(behind.get(x, ()) for x in node.operands))
    return {"units": units, "lines": lines}


def _labelled(live: LiveGraph, neuron: Unit) -> Value:
    """The neuron's output. In a softmax layer, that is the probability named after its sum."""
    names, users = live.account.names.of, live.account.users[neuron.sum]
    label = names[neuron.sum].label
    return next((x for x in users if label == f"z_{names[x].label}"), neuron.output)
