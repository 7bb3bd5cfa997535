"""`vmap`: from a function of one item to a function of a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from autograd.arrays.array import wrapped
from autograd.arrays.labelled import has_labels
from autograd.op import Array
from autograd.transforms.grad import Function
from autograd.transforms.pytrees import (
    Structure,
    check_plain,
    flatten_argument,
    flatten_result,
    is_table,
    leaves,
    map_pytree,
    unflatten,
)
from autograd.value import Operand


def vmap(f: Function) -> Function:
    """The function that applies `f` to each item along the first axis of its first argument.

    Each part of the results is stacked, and other arguments pass through. The batch is an array, a
    list of items, or a tuple or a dict of arrays of one length. Put `jit` around it for speed:

        values, gradients = jit(vmap(value_and_grad(f)))(rows)
    """
    if not callable(f):
        raise TypeError(f"vmap takes a function, got {type(f).__name__}")
    return Mapped(f)


@dataclass(frozen=True, eq=False)
class Mapped:
    """The function that `vmap` gives."""

    f: Function

    def __call__(self, x: object, /, *args: object, **kwargs: object) -> Any:
        batch, count = as_batch(x)
        items = (map_pytree(itemgetter(i), batch) for i in range(count))
        results = [self.f(item, *args, **kwargs) for item in items]
        return _stacked(results, flatten_result, "result")


def as_batch(x: object) -> tuple[object, int]:
    """The batch as a pytree of arrays whose first axis runs over the items, and their count."""
    if type(x) is tuple and x and set(map(type, x)) <= {list, tuple}:
        raise ValueError(
            "a tuple of lists may be the items, or the parts of each: pass a list for the first, "
            "or a tuple of arrays for the second"
        )
    if isinstance(x, list) and not is_table(x):
        x = _stacked(x, flatten_argument, "item")
    batch = map_pytree(_as_array, x, lambda part: isinstance(part, list) or is_table(part))
    arrays = leaves(batch)
    counts = {len(array) if array.ndim else 0 for array in arrays}
    if len(counts) != 1 or 0 in counts:
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise ValueError(f"vmap needs a first axis of one length, and not 0, got shape(s) {shapes}")
    return batch, counts.pop()


def _as_array(leaf: object) -> Array:
    if not has_labels(leaf):  # A table's rows are its items, whatever their labels.
        check_plain(leaf)
    return wrapped(np.asarray(leaf))


def _stacked(
    trees: Sequence[object], flatten: Callable[[object], tuple[list[Operand], Structure]], what: str
) -> object:
    """Stack pytrees of one structure into one, whose arrays have a new first axis."""
    rows, structures = zip(*map(flatten, trees))
    for i, structure in enumerate(structures):
        if structure != structures[0]:
            raise ValueError(f"vmap cannot stack {what} {i}, whose shape is not that of the first")
    stacked = unflatten(np.array(rows, object), structures[0], lead=(len(rows),))
    # By way of a list, each array finds its own dtype: float, bool, or object for Values.
    return map_pytree(lambda cells: wrapped(np.array(cells.tolist())), stacked)
