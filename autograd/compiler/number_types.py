"""Refusing a trace whose float64 arithmetic on data is not what the data's own types would do.

This concerns only single numbers, since whole arrays of data are left to NumPy itself.
"""

import numpy as np

from autograd import auxiliary, special, table
from autograd.compiler.data import LARGEST_INTEGER
from autograd.compiler.jumps import before_jumps
from autograd.compiler.purity.reach import Reach
from autograd.compiler.tracing import Fed, Graph
from autograd.errors import TraceError
from autograd.graphs.nodes import descendants
from autograd.op import Logical
from autograd.value import Value

ROUNDED_AS_IN_NUMPY = {table.add, table.sub, table.mul, table.div, table.neg, special.absolute}
WIDE_TYPES = set(map(np.dtype, ["float64", "int64", "int32", "bool"]))
# These give integers for integers. A sum's size is at most the sum of its operands' sizes.
SUMS = {table.add, table.sub, table.neg, table.total, special.absolute, auxiliary.identity}
PRODUCTS = {table.mul, table.dot, table.power, special.square}


def refuse_other_arithmetic(graph: Graph, reach: Reach) -> None:
    """Raise if the graph works on data alone, in a way that depends on the data's types."""
    fed = [x for x in graph.older if isinstance(x, Fed)]
    others = {x.serial for x in graph.older if not isinstance(x, Fed)}
    mixed = {x.serial for x in descendants(others, graph.older + graph.newer)}
    alone = fed + [x for x in graph.newer if x.serial not in mixed]
    if any(x.serial in graph.negations for x in alone):
        raise TraceError(
            "it applies ~ to a comparison of arguments, which for Python's numbers gives -1 or -2. "
            "Write np.logical_not"
        )
    deciding = before_jumps(graph.outputs, graph.newer, False, graph.derivatives)
    meets_narrow = any(map(_is_narrow, reach.reached.values()))
    for dtype in {x.source for x in fed}:
        nodes = descendants({x.serial for x in fed if x.source == dtype}, alone)
        if dtype.kind in "iu" and _may_overflow(nodes, dtype):
            raise TraceError(
                f"it computes with single numbers of {dtype}, which may overflow. Work on the "
                "whole array, or pass it as float64"
            )
        for node in nodes:
            if node.operation and _may_differ(node, dtype, node.serial in deciding, meets_narrow):
                raise TraceError(
                    f"it takes {node.op} of single numbers of {dtype}, which NumPy rounds in its "
                    "own way. Work on the whole array, and pass it as float64"
                )


def _is_narrow(x: object) -> bool:
    return isinstance(x, np.ndarray | np.floating) and x.dtype in (np.float16, np.float32)


def _may_overflow(nodes: list[Value], dtype: np.dtype) -> bool:
    """Whether a node could outgrow `dtype`, for any data that a call may bring."""
    largest = np.iinfo(dtype).max
    bounds: dict[int, float] = {}  # For each node that is an integer, how large it can be
    for node in nodes:
        op = node.operation
        if op is None:
            bounds[node.serial] = min(largest, LARGEST_INTEGER)
            continue
        pairs = list(zip(node.operands, node.numbers))
        if not all(n.is_integer() for x, n in pairs if x is None):
            continue  # A fraction makes it a float.
        # An operand without a bound counts as 1 at least, as a comparison may be.
        sizes = [abs(n) if x is None else bounds.get(x.serial, max(abs(n), 1)) for x, n in pairs]
        if op in SUMS:
            bounds[node.serial] = sum(sizes)
        elif op in PRODUCTS:
            bounds[node.serial] = op.value(sizes)
        elif op.selects and not isinstance(op, Logical):
            bounds[node.serial] = max(sizes)
    return max(bounds.values()) > largest


def _may_differ(node: Value, dtype: np.dtype, decides_a_jump: bool, meets_narrow: bool) -> bool:
    """Whether it matters that the node is computed in float64, and not as NumPy does `dtype`.

    `meets_narrow` says that there are narrower floats about, in whose type NumPy would compare.
    """
    op = node.operation
    assert op
    if dtype == np.float64 and meets_narrow and isinstance(op, Logical):
        return True
    if dtype in WIDE_TYPES:
        return decides_a_jump and not op.selects and op not in ROUNDED_AS_IN_NUMPY
    if dtype.kind != "f":  # Small integers wrap around.
        return not op.selects
    if isinstance(op, Logical):  # NumPy would round the other side before it compares.
        return any(float(dtype.type(x)) != x for x in node.numbers)
    return decides_a_jump and not op.selects
