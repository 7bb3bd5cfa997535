"""Working with many nodes at once, on the engine's one walk and one sweep.

Nodes go by their serial numbers here, because a sample's input hashes as the number it holds.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from autograd import nonfinite, table
from autograd.freezing import guard
from autograd.node import Shares, one_thread_at_a_time
from autograd.op import as_float
from autograd.value import Value, chain_rule, topological_order

T = TypeVar("T")


def ancestors(ys: Iterable[Value], stop: Callable[[Value], bool] | None = None) -> list[Value]:
    """`topological_order` for several outputs."""
    root = table.total(Value(0.0), *ys)
    return topological_order(root, stop and (lambda node: node is not root and stop(node)))[:-2]


def descendants(sources: Container[int], nodes: Iterable[Value]) -> list[Value]:
    """Those of `nodes`, which are in order, that are among the `sources` or depend on one."""
    found: dict[int, Value] = {}
    for node in nodes:
        if node.serial in sources:
            found[node.serial] = node
        for operand in node.operands if node.operation else ():
            if operand is not None and operand.serial in found:
                found[node.serial] = node
                break
    return list(found.values())


def sweep(nodes: Sequence[Value], shares: Shares[Value]) -> list[Any]:
    """The gradients of `nodes` when each passes back these `shares`. No `.grad` changes."""
    return _apart(nodes, lambda: chain_rule(nodes, shares))[0]


def all_gradients(
    nodes: Sequence[Value], wanted: Container[int] = ()
) -> tuple[list[float], nonfinite.Causes[Value]]:
    """The gradients of `nodes`, and the cause of each that is NaN. No `.grad` changes."""
    gradients, causes = _apart(nodes, lambda: nonfinite.swept(chain_rule, nodes, wanted))
    return gradients, causes or {}


def _apart(nodes: Sequence[Value], run: Callable[[], T]) -> tuple[list[Any], T]:
    """A primitive's derivative may itself take a gradient, in the middle of another sweep."""
    is_nested = one_thread_at_a_time._is_owned()  # type: ignore[attr-defined]
    with one_thread_at_a_time:
        outer = [getattr(node, "_gradient", 0.0) for node in nodes] if is_nested else ()
        try:
            result = run()
            return [node._gradient for node in nodes], result
        finally:
            for node, gradient in zip(nodes, outer):
                node._gradient = gradient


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
        reach = np.abs(read_data(nodes) * all_gradients(nodes)[0]).sum()
        if np.isnan(gaps[i]) or gaps[i] > 1e-12 * reach + 1e-300:
            return ours[i], theirs[i]
    return None


def read_data(values: Sequence[Value]) -> np.ndarray:
    numbers = [x.data for x in values] if guard.get() else [x._data for x in values]
    return np.fromiter(numbers, float, len(values))


def write_data(values: Sequence[Value], numbers: np.ndarray) -> None:
    if guard.get():
        read_data(values)  # It refuses what must not be written, before anything is.
    for value, number in zip(values, numbers.tolist()):
        value._data = number
