"""Pickle and deepcopy for graphs of any depth.

Both would recurse once for each level of a graph. Here a node's ancestors go first, oldest to
youngest, so that every node finds its operands done already.
"""

import copy
import threading
import weakref

from autograd.graphs.collector import collector_paused
from autograd.node import Node
from autograd.op import Op
from autograd.value import Value, topological_order

_this_thread = threading.local()
Recipe = tuple[object, ...]
"""What `__reduce__` returns: a function, the arguments to call it with, and perhaps attributes."""


@collector_paused()
def deepcopy(root: Value, memo: dict[int, Value]) -> Value:
    """The `__deepcopy__` of a node."""
    for node in topological_order(root, lambda node: id(node) in memo):
        if id(node) not in memo:
            operands = tuple([None if x is None else memo[id(x)] for x in node.operands])
            twin = rebuild(None, operands, *_fields(node))
            memo[id(node)] = twin
            if hasattr(node, "__dict__"):
                vars(twin).update(copy.deepcopy(vars(node), memo))
    return memo[id(root)]


def reduce(node: Value) -> Recipe:
    """The `__reduce__` of a node, which tells pickle how to rebuild it."""
    ancestors = None
    if node.operation:
        record = _Record.current()
        ancestors = record, _Ancestors(node, record)
    return rebuild, (ancestors, node.operands, *_fields(node)), getattr(node, "__dict__", None)


class _Record:
    """The nodes that the running pickler has been given. Only that pickler keeps this alive."""

    def __init__(self) -> None:
        self.serials: set[int] = set()

    @staticmethod
    def current() -> "_Record":
        record = getattr(_this_thread, "record", lambda: None)() or _Record()
        _this_thread.record = weakref.ref(record)
        return record

    def __reduce__(self) -> Recipe:
        self.serials.clear()  # A pickler reduces an object only once, so a new pickler has begun.
        return tuple, ()


class _Ancestors:
    """Pickles as the list of a node's ancestors that are not on record yet."""

    def __init__(self, node: Value, record: _Record) -> None:
        self.node = node
        self.done = record.serials

    def __reduce__(self) -> Recipe:
        if self.node.serial in self.done:
            return tuple, ()
        nodes = topological_order(self.node, lambda node: node.serial in self.done)
        self.done.update(node.serial for node in nodes)
        return tuple, (nodes[:-1],)


def _fields(node: Value) -> tuple[tuple[float, ...], type[Value], float, float, str, Op | None]:
    """The arguments of `rebuild` that follow the operands."""
    return node._numbers, type(node), node.data, node.grad, node.label, node.operation


def rebuild(
    _ancestors: object,
    operands: tuple[Value | None, ...],
    numbers: tuple[float, ...],
    kind: type[Value],
    data: float,
    grad: float,
    label: str,
    operation: Op | None,
) -> Value:
    """Make a node from its fields. `_ancestors` is only there so that pickle loads them first."""
    node = object.__new__(kind)
    Value.__init__(node, data, "", operation, operands, numbers)
    node.grad = grad
    node.label = label  # The constructor would turn a subclass of str into a plain string.
    return node


Node.__reduce__ = reduce  # type: ignore[assignment, method-assign]
Node.__deepcopy__ = deepcopy
