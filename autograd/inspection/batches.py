"""Recognising a batch in a graph, and which of its rows each node belongs to."""

from collections import defaultdict
from collections.abc import Sequence

from autograd import auxiliary, table
from autograd.value import Value, topological_order

SCALINGS = table.mul, table.div, table.neg, auxiliary.identity
MIXED = -1  # The row of a node that depends on several rows
MOST_SUMS_SEARCHED = 100


def find_rows(nodes: list[Value], namesakes: list[list[Value]], wanted: int) -> dict[Value, int]:
    """The row of each node that belongs to just one. It is empty unless the graph is a batch.

    Each list in `namesakes` holds nodes that share a label, which suggests one for each row.
    `wanted` is the number of rows that the user has named, or 0.
    """
    if wanted == 1 or not (namesakes or wanted):
        return {}
    repeated = {node for group in namesakes for node in group}
    later = set[Value]()  # The nodes that depend on a repeated one
    for node in nodes:
        if not (repeated.isdisjoint(node.operands) and later.isdisjoint(node.operands)):
            later.add(node)

    # A row begins with the first nodes whose label comes again, or else is one term of the loss.
    starts = [[x for x in group if x not in later] for group in namesakes]
    starts = list(filter(None, starts)) or [_alike_terms(nodes[-1], wanted)]
    size = min(map(len, starts))
    if wanted and size % wanted == 0:
        size = wanted
    row = {x: i * size // len(group) for group in starts for i, x in enumerate(group)}
    for node in nodes:
        rows = {row[x] for x in node.operands if x is not None and x in row}
        if rows:
            row[node] = rows.pop() if len(rows) == 1 else MIXED

    is_even = all(len(group) % size == 0 for group in starts)
    is_batch = size > 1 and is_even and all(row[x] != MIXED for x in repeated)
    if wanted and not (is_batch and size == wanted):
        held = f"{size} rows" if is_batch else "no separate rows"
        raise ValueError(f"samples has {wanted} names, but this graph has {held}")
    if not is_batch:
        return {}
    _extend_backwards(nodes, row)
    return {node: i for node, i in row.items() if i != MIXED}


def _extend_backwards(nodes: list[Value], row: dict[Value, int]) -> None:
    """Add to `row` the nodes that are computed before the rows begin, but for only one of them."""
    used_by = {node: set[int]() for node in nodes if node.operation and node not in row}
    for node in reversed(nodes):
        if len(used_by.get(node, ())) == 1:
            row[node] = used_by[node].pop()
        for operand in used_by.keys() & node.operands:
            used_by[operand].add(row.get(node, MIXED))


def _alike_terms(loss: Value, count: int) -> list[Value]:
    """`count` terms of a sum in the loss that are built alike, unlike a penalty beside them."""
    sums = [_terms(loss)]
    candidates = []
    for terms in sums:  # The list grows as we go.
        by_shape = defaultdict(list)
        for term in terms:
            by_shape[term.op, *(x.op for x in _values(term.operands))].append(term)
            if len(sums) < MOST_SUMS_SEARCHED and len(inner := _terms(term)) > 1:
                sums.append(inner)
        candidates += [group for group in by_shape.values() if len(group) == count]
        if candidates and len(by_shape) == 1:
            break
    return max(candidates, key=lambda group: len(topological_order(group[0])), default=[loss])


def _terms(y: Value) -> list[Value]:
    """The terms that `y` is the sum of. The sum may be scaled, as a mean is."""
    while y.operation in SCALINGS and len(_values(y.operands)) == 1:
        (y,) = _values(y.operands)
    if y.operation is table.total:
        return _values(y.operands)
    terms: list[Value] = []
    while y.operation is table.add and len(_values(y.operands)) == 2:
        y, last = _values(y.operands)
        terms.insert(0, last)
    return [y, *terms]


def _values(operands: Sequence[Value | None]) -> list[Value]:
    return [x for x in operands if x is not None]
