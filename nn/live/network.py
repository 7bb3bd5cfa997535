"""The network to draw: a unit for each input, each lookup in a table and each weighted sum."""

from collections.abc import Sequence

from autograd import Value
from autograd.graphs.nodes import ancestors
from autograd.inspection.neurons import GraphNeuron, find_neurons
from autograd.pages.live import LiveGraph

Link = tuple[int, int | None]  # The index of the unit that a line comes from, and of its weight


def network(
    live: LiveGraph, inputs: list[Value], outputs: list[Value], parameters: list[Value]
) -> dict[str, object]:
    """The page's units, and its lines as [from a unit, to a unit, weight], all by index."""
    copy_of = live.account.textbook.copy_of  # The page draws the textbook's copy of the graph.
    index = live.plain
    weights = {w for w in map(copy_of, parameters) if isinstance(w, Value)}
    ends = [x for x in map(copy_of, outputs) if isinstance(x, Value) and x in index]
    neurons = find_neurons(ends, weights)
    units: list[dict[str, int | None]] = []
    columns: list[int] = []
    lines: list[list[int | None]] = []
    sources: dict[Value | None, set[int]] = {None: set()}  # The nearest units that feed each node

    def add_unit(node: Value, links: Sequence[Link], **more: int | None) -> set[int]:
        """Add a unit to the right of all that feed it, and give a set of just its index."""
        new = len(units)
        column = max((columns[source] + 1 for source, _ in links), default=0)
        columns.append(column)
        units.append({"node": index[node], "column": column, "bias": None, **more})
        lines.extend([source, new, weight] for source, weight in links)
        return {new}

    def unit_for(node: Value) -> int:
        """The unit behind a node. A node that mixes units, as a residual sum does, becomes one."""
        if len(sources[node]) > 1:
            sources[node] = add_unit(node, [(source, None) for source in sorted(sources[node])])
        return min(sources[node])

    def links_of(neuron: GraphNeuron) -> list[Link]:
        """A link for each weight that multiplies something which depends on the inputs."""
        links: list[Link] = []
        for weight, place in neuron.links:
            operand = neuron.sum.operands[place]
            if operand is not None and sources[operand]:
                links.append((unit_for(operand), index[weight]))
        return links

    for i, node in enumerate(map(copy_of, inputs)):
        if isinstance(node, Value) and node in index:
            sources[node] = add_unit(node, [], input=i)
    for node in ancestors(ends):
        if node in sources:
            continue
        links = links_of(neurons[node]) if node in neurons else []
        key = node.operands[0] if node.op == "lookup" else None
        if links:
            neuron = neurons[node]
            bias = None if neuron.bias is None else index[neuron.bias]
            sources[node] = add_unit(_shown_output(live, neuron), links, bias=bias)
        elif key is not None and sources[key]:
            # This line has no fixed weight: each sample picks one from the table.
            sources[node] = add_unit(node, [(unit_for(key), None)])
        else:
            sources[node] = {unit for x in node.operands for unit in sources[x]}
    return {"units": units, "lines": lines}


def _shown_output(live: LiveGraph, neuron: GraphNeuron) -> Value:
    """The neuron's output. In a softmax layer, that is the probability o1 of the sum z_o1."""
    names = live.account.names.of
    for user in live.account.users[neuron.sum]:
        if names[neuron.sum].label == f"z_{names[user].label}":
            return user
    return neuron.output
