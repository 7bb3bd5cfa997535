"""Working with many nodes at once.

Nodes go by their serial numbers here, because a sample's input hashes as the number it holds.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import numpy as np

from autograd import nonfinite, table
from autograd.conditions import Condition
from autograd.context import current_trace
from autograd.op import as_float
from autograd.value import Constant, Value, apply, chain_rule, topological_order


def ancestors(ys: Iterable[Value], stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`topological_order` for several outputs."""
    root = apply(table.total, *ys)
    return topological_order(root, stop and (lambda node: node is not root and stop(node)))[:-1]


def descendants(sources: Collection[int], nodes: Iterable[Value]) -> list[Value]:
    """Those of `nodes`, which are in order, that are among the `sources` or depend on one."""
    found, ids = [], set[int]()
    for node in nodes if sources else ():
        if node.serial in sources or not ids.isdisjoint(map(id, node.operands)):
            found.append(node)
            ids.add(id(node))
    return found


def all_gradients(
    nodes: list[Value], wanted: Container[int] = ()
) -> tuple[nonfinite.Gradients, nonfinite.Causes[Value]]:
    """The gradients of `nodes`, and the cause of each that is NaN. No `.grad` changes."""
    return nonfinite.settle(nodes, chain_rule(nodes), wanted)


def is_as_recorded(nodes: Sequence[Value]) -> bool:
    """Whether every operand still holds the number that it held in the forward pass."""
    operands = chain.from_iterable(map(attrgetter("operands"), nodes))
    held = list(chain.from_iterable(map(attrgetter("_numbers"), nodes)))
    return list(map(getattr, operands, repeat("_data"), held)) == held


def as_recorded(operand: Value | None, number: float) -> Value:
    """The operand with the number it had in the forward pass, even if its data changed since."""
    if operand is None:
        return Constant(number)  # As a Value, 1 / 0 is inf.
    if operand._data != number or isinstance(operand, Condition):  # A formula needs a number.
        operand = +operand
        operand._data = number
    return operand


def require_value(node: object, caller: str) -> None:
    if not isinstance(node, Value):
        advice = f": write model.named_parameters()[{node!r}]" if isinstance(node, str) else ""
        raise TypeError(f"{caller} works on Values, got {type(node).__name__}{advice}")


def as_value(operand: Any) -> Value:
    """A Value as it is, and a plain number as a new leaf."""
    return operand if isinstance(operand, Value) else Value(operand)


def number_of(operand: object) -> float:
    """The float in a Value or a plain number."""
    return operand.data if isinstance(operand, Value) else as_float(operand)


def checked_number(result: object) -> float:
    """Like `number_of`, but a NaN raises, naming where it began."""
    number = number_of(result)
    if number != number:
        nonfinite.raise_on_nan(topological_order(as_value(result)), {})
    return number


@np.errstate(all="ignore")
def disagreement(
    results: Sequence[object], others: Sequence[float] | np.ndarray
) -> tuple[float, float] | None:
    """A result and its counterpart among `others`, if they differ by more than rounding can."""
    ours, theirs = np.array(list(map(number_of, results))), np.asarray(others, float)
    if ours.shape != theirs.shape:
        raise ValueError(f"one call gave {len(ours)} result(s), and another {len(theirs)}")
    gaps = np.where(np.isclose(ours, theirs, 1e-9, 0, equal_nan=True), 0, abs(ours - theirs))
    for i in {gaps.argmax(), np.where(gaps, gaps / abs(ours), 0).argmax()} if gaps.any() else ():
        # Each node may be off in its last digits, which moves the result by that × its gradient.
        nodes = topological_order(as_value(results[int(i)]))
        sizes = np.abs(read_data(nodes))
        reach = np.abs(sizes * list(all_gradients(nodes)[0].values())).sum()
        reach = reach or sizes.max()  # At an exact fit or a kink, all gradients are 0.
        if np.isnan(gaps[i]) or gaps[i] > 1e-12 * reach + 1e-300:
            return ours[i], theirs[i]
    return None


def read_data(values: Sequence[Value]) -> np.ndarray:
    numbers = [x.data for x in values] if current_trace() else [x._data for x in values]
    return np.fromiter(numbers, float, len(values))


def write_data(values: Sequence[Value], numbers: np.ndarray) -> None:
    if current_trace():
        read_data(values)  # It refuses what must not be written, before anything is.
    for value, number in zip(values, numbers.tolist()):
        value._data = number
