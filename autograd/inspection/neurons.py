"""The neurons in a graph, whatever code built it: each weighted sum, with its activation."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from autograd import table
from autograd.graphs.nodes import ancestors
from autograd.inspection.views import users_of
from autograd.value import Value


class GraphNeuron(NamedTuple):
    """The nodes that make up one neuron."""

    sum: Value
    """The dot product of its weights and inputs."""
    links: list[tuple[Value, int]]
    """Each weight, and the position among the sum's operands of the input that it multiplies."""
    bias: Value | None
    biased: Value
    """The sum with the bias added. This is `sum` itself if the dot product includes the bias."""
    output: Value
    """The result of the activation, or `biased` if there is none."""


def find_neurons(outputs: Iterable[Value], weights: Container[Value]) -> dict[Value, GraphNeuron]:
    """The neurons behind `outputs`, by their sums."""
    ends = set(outputs)
    nodes = ancestors(ends)
    users = users_of(nodes)
    for end in ends:
        users[end] = []  # A neuron ends at an output, even if another output is made from that.
    return neurons_among(nodes, users, weights)


def neurons_among(
    nodes: list[Value], users: Mapping[Value | None, list[Value]], weights: Container[Value]
) -> dict[Value, GraphNeuron]:
    """A neuron for each dot product among `nodes` that uses one of `weights`, by that sum."""

    def only_user(node: Value) -> Value | None:
        return users[node][0] if len(users[node]) == 1 else None

    neurons = {}
    for node in nodes:
        if node.operation is not table.dot:
            continue
        operands = node.operands
        n = len(operands) // 2
        pairs = [*zip(operands, range(n, 2 * n)), *zip(operands[n:], range(n))]
        links = [(w, position) for w, position in pairs if w is not None and w in weights]
        if not links:
            continue

        biased = node
        bias = operands[-1] if len(operands) % 2 else None
        user = only_user(node)
        if bias is None and user is not None and user.operation is table.add:
            for operand in user.operands:  # The bias is added afterwards, as in W @ x + b.
                if operand in weights:
                    bias = operand
                    biased = user
        if bias not in weights:
            bias = None

        output = only_user(biased)
        if output is None or not _is_activation_of(output, biased):
            output = biased
        neurons[node] = GraphNeuron(node, links, bias, biased, output)
    return neurons


def _is_activation_of(user: Value, node: Value) -> bool:
    """Whether `user` is a function of `node` alone."""
    return user.operation is not table.dot and all(x is None or x is node for x in user.operands)
