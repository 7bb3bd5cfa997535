"""The neurons in a graph, whatever code built it: each weighted sum, with its activation."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import NamedTuple

from autograd import Value
from autograd.internals import ancestors


class Unit(NamedTuple):
    sum: Value
    links: list[tuple[Value, int]]
    """Each weight, and the place among the sum's operands of what it multiplies."""
    bias: Value | None
    biased: Value
    output: Value
    """What its activation gives, or `biased` if it has none."""


def units_of(outputs: Iterable[Value], weights: Container[Value]) -> dict[Value, Unit]:
    """The units behind `outputs`, by their sums."""
    ends = set(outputs)
    nodes, users = ancestors(ends), defaultdict(list)
    for node in nodes:
        for operand in node.operands:
            users[operand].append(node)

    def only_user(node: Value) -> Value | None:
        return users[node][0] if len(users[node]) == 1 and node not in ends else None

    units = {}
    for node in [node for node in nodes if node.op == "dot"]:
        operands, n = node.operands, len(node.operands) // 2
        pairs = [*zip(operands[:n], range(n, 2 * n)), *zip(operands[n:], range(n))]
        links = [(w, place) for w, place in pairs if w is not None and w in weights]
        biased, bias = node, operands[-1] if len(operands) % 2 else None
        if bias is None and (user := only_user(node)) is not None and user.op == "add":
            added = [x for x in user.operands if x in weights]  # As in W @ x + b
            biased, bias = (user, added[0]) if added else (node, None)
        user = only_user(biased)
        output = user if user is not None and _acts_on(user, biased) else biased
        if links:
            units[node] = Unit(node, links, bias if bias in weights else None, biased, output)
    return units


def _acts_on(user: Value, node: Value) -> bool:
    return user.op != "dot" and all(x is None or x is node for x in user.operands)
