"""Pickle and deepcopy for graphs of any depth.

Both would recurse once for each level of a graph. Here a node's ancestors go first, oldest to
youngest, so that every node finds its operands done already.
"""

import copy
import threading
import weakref
from typing import Any

from autograd.graphs.collector import collector_paused
from autograd.node import Node
from autograd.value import Value, topological_order

_this_thread = threading.local()
Recipe = tuple[object, ...]


@collector_paused()
def deepcopy(root: Value, memo: dict[int, Any]) -> Value:
    for node in topological_order(root, lambda node: id(node) in memo):
        if id(node) not in memo:
            operands = tuple([None if x is None else memo[id(x)] for x in node.operands])
            memo[id(node)] = rebuild(None, operands, *_fields(node))
            if hasattr(node, "__dict__"):
                vars(memo[id(node)]).update(copy.deepcopy(vars(node), memo))
    return memo[id(root)]


def reduce(node: Value) -> Recipe:
    first = None
    if node.operation:
        record = _Record.current()
        first = record, _Ancestors(node, record)
    return rebuild, (first, node.operands, *_fields(node)), getattr(node, "__dict__", None)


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
        self.serials.clear()  # A pickler asks only once, so this one is new.
        return tuple, ()


class _Ancestors:
    """Pickles as the list of a node's ancestors that are not on record yet."""

    def __init__(self, node: Value, record: _Record) -> None:
        self.node, self.done = node, record.serials

    def __reduce__(self) -> Recipe:
        if self.node.serial in self.done:
            return tuple, ()
        nodes = topological_order(self.node, lambda node: node.serial in self.done)
        self.done.update(node.serial for node in nodes)
        return tuple, (nodes[:-1],)


def _fields(node: Value) -> Recipe:
    return node._numbers, type(node), node.data, node.grad, node.label, node.operation


def rebuild(_ancestors: object, operands: Any, numbers: Any, kind: Any, *own: Any) -> Value:
    node, (data, grad, label, operation) = object.__new__(kind), own
    Value.__init__(node, data, "", operation, operands, numbers)
    node.grad, node.label = grad, label
    return node


Node.__reduce__ = reduce  # type: ignore[assignment, method-assign]
Node.__deepcopy__ = deepcopy
