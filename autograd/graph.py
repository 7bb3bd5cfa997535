"""Walking a graph without recursion."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import attrgetter
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograd.value import Value

serials = count(1)  # A node is younger than its operands, so age alone puts a graph in order.
by_age = attrgetter("_serial")


@contextmanager
def collector_paused() -> Iterator[None]:
    """Graphs have no cycles, so while a big one is handled, Python's collector only wastes time."""
    was_on = gc.isenabled()
    try:
        if was_on:  # Only who turns it on again may turn it off, or threads could leave it so.
            gc.disable()
        yield
    finally:
        if was_on:
            gc.enable()


def ancestors(outputs: Iterable[Value], stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`outputs` and the nodes behind them, oldest first. Nothing behind a `stop` node is listed."""
    nodes = list(dict.fromkeys(outputs))
    seen = {None, *nodes}
    for node in nodes:
        if node._op is not None and not (stop and stop(node)):
            for operand in node._operands():
                if operand not in seen:
                    seen.add(operand)
                    nodes.append(operand)
    nodes.sort(key=by_age)
    return nodes


def descendants(sources: Iterable[Value], nodes: Iterable[Value]) -> set[Value]:
    """`sources`, and those of `nodes` (given oldest first) that depend on one of them."""
    found = set(sources)
    for node in nodes:
        if node._op is not None and not found.isdisjoint(node._operands()):
            found.add(node)
    return found
