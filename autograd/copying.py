"""Pickle and deepcopy for graphs of any depth.

Both would recurse once for each level of a graph. Here a node's ancestors go first, oldest to
youngest, so that every node finds its operands done already.
"""

import copy
import threading
import weakref
from collections.abc import Callable
from typing import Any

from autograd.collector import collector_paused

_this_thread = threading.local()
Node = Any  # This module lies below the class, and handles nothing but its slots.
Recipe = tuple[object, ...]


@collector_paused()
def deepcopy(root: Node, memo: dict[int, Any]) -> Node:
    def twin(operand: Node) -> Node:
        return None if operand is None else memo[id(operand)]

    for node in root._graph(lambda node: id(node) in memo):
        if id(node) not in memo:
            memo[id(node)] = _rebuild(None, *_fields(node, twin))
            if hasattr(node, "__dict__"):
                vars(memo[id(node)]).update(copy.deepcopy(vars(node), memo))
    return memo[id(root)]


def reduce(node: Node) -> Recipe:
    first = None
    if node.operation:
        record = _Record.current()
        first = record, _Ancestors(node, record)
    return _rebuild, (first, *_fields(node, lambda x: x)), getattr(node, "__dict__", None)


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

    def __init__(self, node: Node, record: _Record) -> None:
        self.node, self.done = node, record.serials

    def __reduce__(self) -> Recipe:
        if self.node.serial in self.done:
            return tuple, ()
        nodes = self.node._graph(lambda node: node.serial in self.done)
        self.done.update(node.serial for node in nodes)
        return tuple, (nodes[:-1],)


def _fields(node: Node, twin: Callable[[Node], Node]) -> Recipe:
    """A wide node has all its operands in the place of the left one, and their numbers in x's."""
    is_wide = node.operation and node._x is None
    left = tuple(map(twin, node.operands)) if is_wide else twin(node._left)
    own = type(node), node.data, node.grad, node.label, node.operation
    return left, twin(node._right), *own, node._numbers if is_wide else node._x, node._y


def _rebuild(_first: object, left: Node, right: Node, kind: Node, *fields: object) -> Node:
    if is_wide := type(left) is tuple:
        kind = next(k for k in [kind, *kind.__subclasses__()] if "operands" in vars(k))
    node = object.__new__(kind)
    node._data, node.grad, node.label, node.operation, node._x, node._y = fields
    node._left, node._right, node._seen_by, node.serial = left, right, None, next(node._serials)
    if is_wide:
        node.operands, node._numbers, node._left, node._x = left, node._x, None, None
    return node
