"""Working with many nodes at once.

Sets and dicts here hold serial numbers, because a sample's input hashes as the number it holds.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from itertools import chain, repeat
from math import isnan
from operator import attrgetter
from typing import Any

import numpy as np

from autograd import nonfinite, table
from autograd.conditions import Condition
from autograd.context import current_trace
from autograd.node import up_to_date
from autograd.op import as_float
from autograd.value import Constant, Value, apply, chain_rule, topological_order


def ancestors(ys: Iterable[Value], stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`topological_order` for several outputs."""
    root = apply(table.total, *ys)  # A node that joins the outputs, and is left out again
    if stop is None:
        return topological_order(root)[:-1]
    return topological_order(root, lambda node: node is not root and stop(node))[:-1]


def descendants(sources: Collection[int], nodes: Iterable[Value]) -> list[Value]:
    """The nodes that are among the `sources` or depend on one. `nodes` is in topological order."""
    if not sources:
        return []
    found: dict[int, Value] = {}  # By id, which a plain number's None has too
    found_ids = found.keys()
    for node in nodes:
        if node.serial in sources or not found_ids.isdisjoint(map(id, node.operands)):
            found[id(node)] = node
    return list(found.values())


def all_gradients(
    nodes: list[Value], wanted: Container[int] = ()
) -> tuple[nonfinite.Gradients, nonfinite.Causes[Value]]:
    """The gradients of `nodes`, and the cause of each that is NaN. No `.grad` changes."""
    return nonfinite.settle(nodes, chain_rule(nodes), wanted)


def is_as_recorded(nodes: Sequence[Value]) -> bool:
    """Whether every operand still holds the number that it held in the forward pass."""
    # No loop runs in Python, for speed. A plain number's None falls back on the recorded number.
    operands = chain.from_iterable(map(attrgetter("operands"), nodes))
    recorded = list(chain.from_iterable(map(attrgetter("_numbers"), nodes)))
    current = list(map(getattr, operands, repeat("_data"), recorded))
    return current == recorded


def as_recorded(operand: Value | None, number: float) -> Value:
    """The operand with the number it had in the forward pass, even if its data changed since."""
    if operand is None:
        return Constant(number)  # Dividing by a float 0 would raise, but by a Value it gives inf.
    if operand._data != number or isinstance(operand, Condition):
        operand = +operand  # A new node, which is a plain Value and passes its gradient on
        operand._data = number
    return operand


def require_value(node: object, caller: str) -> None:
    """Raise a TypeError, in the name of the function `caller`, unless `node` is a Value."""
    if not isinstance(node, Value):
        message = f"{caller} works on Values, got {type(node).__name__}"
        if isinstance(node, str):
            message += f": write model.named_parameters()[{node!r}]"
        raise TypeError(message)


def as_value(operand: Any) -> Value:
    """A Value as it is, and a plain number as a new leaf."""
    return operand if isinstance(operand, Value) else Value(operand)


def number_of(operand: object) -> float:
    """The float in a Value or a plain number."""
    return operand.data if isinstance(operand, Value) else as_float(operand)


def checked_number(result: object) -> float:
    """Like `number_of`, but a NaN raises, naming where it began."""
    number = number_of(result)
    if isnan(number):
        nonfinite.raise_on_nan(topological_order(as_value(result)), {})
    return number


@np.errstate(all="ignore")
def disagreement(
    results: Sequence[object], others: Sequence[float] | np.ndarray
) -> tuple[float, float] | None:
    """A result and its counterpart among `others`, if they differ by more than rounding can."""
    ours = np.array(list(map(number_of, results)))
    theirs = np.asarray(others, float)
    if ours.shape != theirs.shape:
        raise ValueError(f"one call gave {len(ours)} result(s), and another {len(theirs)}")
    gaps = abs(ours - theirs)
    gaps[np.isclose(ours, theirs, rtol=1e-9, atol=0, equal_nan=True)] = 0
    if not gaps.any():
        return None
    relative_gaps = np.where(gaps, gaps / abs(ours), 0)
    for i in {gaps.argmax(), relative_gaps.argmax()}:
        allowed = 1e-12 * _sensitivity(as_value(results[int(i)])) + 1e-300
        if isnan(gaps[i]) or gaps[i] > allowed:
            return ours[i], theirs[i]
    return None


def _sensitivity(y: Value) -> float:
    """How far `y` moves for a relative error in every node: the sum of |number × gradient|."""
    nodes = topological_order(y)
    sizes = abs(read_data(nodes))
    gradients, _ = all_gradients(nodes)
    moves = abs(sizes * list(gradients.values()))
    return moves.sum() or sizes.max()  # At an exact fit or a kink, all gradients are 0.


def read_data(values: Sequence[Value]) -> np.ndarray:
    """The `.data` of each Value, as an array."""
    # `_data` is quicker, but only `.data` refuses what a trace must not read.
    numbers = [x.data for x in values] if current_trace() else [x._data for x in values]
    return np.fromiter(numbers, float, len(values))


def write_data(values: Sequence[Value], numbers: np.ndarray) -> None:
    """Set the `.data` of each Value."""
    if current_trace():
        read_data(values)  # This refuses what a trace must not write, before anything is written.
    for value, number in zip(values, numbers.tolist()):
        value._data = number
    up_to_date.clear()
