"""Pickle and deepcopy for graphs of any depth.

Both would recurse once for each level of a graph. Here a node's ancestors go first, oldest to
youngest, so that every node finds its operands done already.
"""

from __future__ import annotations

import copy
import threading
import weakref
from typing import TYPE_CHECKING, Any

from autograd.graph import ancestors, collector_paused, serials

if TYPE_CHECKING:
    from autograd.value import Value

_this_thread = threading.local()


@collector_paused()
def deepcopy(root: Value, memo: dict[int, Any]) -> Value:
    def twin(a: Any) -> Any:
        return tuple(map(twin, a)) if type(a) is tuple else a if a is None else memo[id(a)]

    for node in ancestors([root], stop=lambda node: id(node) in memo):
        if id(node) not in memo:
            memo[id(node)] = _rebuild(None, twin(node._a), twin(node._b), *_fields(node))
            if hasattr(node, "__dict__"):
                vars(memo[id(node)]).update(copy.deepcopy(vars(node), memo))
    return memo[id(root)]


def reduce(node: Value) -> tuple[Any, ...]:
    first = None
    if node._op is not None:
        record = _Record.current()
        first = record, _Ancestors(node, record)
    return _rebuild, (first, node._a, node._b, *_fields(node)), getattr(node, "__dict__", None)


class _Record:
    """The nodes that the running pickler has been given. Only that pickler keeps this alive."""

    def __init__(self) -> None:
        self.nodes: set[Value] = set()

    @staticmethod
    def current() -> _Record:
        record = getattr(_this_thread, "record", lambda: None)() or _Record()
        _this_thread.record = weakref.ref(record)
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        self.nodes.clear()  # A pickler asks only once, so this one is new.
        return tuple, ()


class _Ancestors:
    """Pickles as the list of a node's ancestors that are not on record yet."""

    def __init__(self, node: Value, record: _Record) -> None:
        self.node, self.done = node, record.nodes

    def __reduce__(self) -> tuple[Any, ...]:
        if self.node in self.done:
            return tuple, ()
        nodes = ancestors([self.node], stop=self.done.__contains__)
        self.done.update(nodes)
        return tuple, (nodes[:-1],)


def _fields(node: Value) -> tuple[Any, ...]:
    return type(node), node.data, node.grad, node.label, node._op, node._x, node._y


def _rebuild(_first: Any, a: Any, b: Any, kind: type[Value], *fields: Any) -> Value:
    node = object.__new__(kind)
    node._number, node.grad, node.label, node._op, node._x, node._y = fields
    node._a, node._b, node._serial, node._adjoint = a, b, next(serials), None
    return node
