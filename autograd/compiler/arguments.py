"""A jitted function's further arguments, which are all but the first.

Most are frozen into the program, so other ones need another trace. Arrays and floats may instead be
compiled as *data*: the program takes their numbers as weights, which can differ on each call.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from autograd.arrays.array import ValueArray
from autograd.arrays.readout import is_plain_array
from autograd.compiler.purity import state
from autograd.compiler.purity.reach import Reach
from autograd.context import refuse
from autograd.transforms.grad import Function
from autograd.transforms.pytrees import map_pytree
from autograd.value import Constant, Value

# Arrays of up to so many numbers in all are data from the start. Larger ones must change first.
MOST_NUMBERS_IN_SMALL_ARRAYS = 4096


class Datum(Constant):
    """A number in an argument that is compiled as data."""

    __slots__ = ()

    def __hash__(self) -> int:
        refuse("uses an argument's number as a key", "Compare it with where")


@dataclass(eq=False)
class Bound:
    """`f` with all its arguments but the first. A *place* is an index into their `leaves`."""

    f: Function
    args: tuple[object, ...]
    kwargs: dict[str, object]
    _leaves: list[Any] | None = None

    def __call__(self, x: object) -> object:
        return self.f(x, *self.args, **self.kwargs)

    @property
    def leaves(self) -> list[Any]:
        """The leaves of the arguments, taken as a pytree."""
        if self._leaves is None:
            found: list[object] = []
            self._map(found.append)
            self._leaves = found
        return self._leaves

    def _map(self, change: Function) -> "Bound":
        return Bound(self.f, *map_pytree(change, (self.args, self.kwargs), _is_a_leaf))

    def replaced(self, new: dict[int, object]) -> "Bound":
        """A copy with `new` leaves, by their places."""
        places = count()
        return self._map(lambda leaf: new.get(next(places), leaf))

    def copy(self) -> "Bound":
        """A copy that stays as it is if the caller writes into an array."""
        return self._map(lambda x: x.copy() if is_plain_array(x) else x)

    def reach(self) -> Reach:
        """All that the function can get at. Raises TraceError unless that is of known kinds."""
        roots: dict[str, object] = {getattr(self.f, "__name__", "f"): self.f}
        for key, argument in [*enumerate(self.args, 2), *self.kwargs.items()]:
            roots[f"argument {key}"] = argument
        reach = Reach(roots)
        reach.require_pure()
        return reach

    def signature(self) -> tuple[object, ...]:
        """A cache key: which arguments there are, and the shapes and types of their arrays."""
        if not (self.args or self.kwargs):
            return ()
        arrays = [(x.shape, x.dtype, _can_be_data(x)) for x in self.leaves if is_plain_array(x)]
        return len(self.args), *self.kwargs, *arrays

    def is_like(self, other: "Bound", but_for: Collection[int] = ()) -> bool:
        """Whether the arguments are the same. At the places `but_for`, only their types must be."""
        if not (self.args or self.kwargs or other.args or other.kwargs):
            return True
        return _same(self._outline(but_for), other._outline(but_for))

    def _outline(self, places: Collection[int]) -> tuple[object, object]:
        """The arguments, with types in place of the leaves at these places."""
        if not places:
            return self.args, self.kwargs
        outline = self.replaced({i: type(x) for i, x in enumerate(self.leaves) if i in places})
        return outline.args, outline.kwargs

    def small_arrays(self) -> set[int]:
        """The places of the arrays that can be data, if they are small in all."""
        places = {i for i, x in enumerate(self.leaves) if is_plain_array(x) and _can_be_data(x)}
        numbers = sum(self.leaves[i].size for i in places)
        return places if numbers <= MOST_NUMBERS_IN_SMALL_ARRAYS else set()

    def changed_data(self, old: "Bound", known: Collection[int]) -> set[int]:
        """The places whose numbers are not those of `old`, or are `known` to change."""
        pairs = enumerate(zip(self.leaves, old.leaves))
        return {i for i, (x, y) in pairs if _can_be_data(x) and (i in known or not _same(x, y))}

    def may_notice_values(self, places: Collection[int], reach: Reach) -> bool:
        """Whether the code could tell that the numbers at these places have become Values."""
        if asks_about_types(reach):
            return True
        # An array that is made like one of integers would cut off the fractions stored in it.
        has_integers = any(np.asarray(self.leaves[i]).dtype != float for i in places)
        copies = {"copy", "zeros_like", "ones_like", "empty_like", "full_like"}
        return has_integers and reach.mentions(copies)

    def numbers(self, places: Sequence[int]) -> list[np.ndarray]:
        """The numbers at each of these places, as a flat array."""
        return [np.ravel(self.leaves[i]) for i in places]

    def on_values(self, places: Sequence[int]) -> tuple["Bound", list[Value]]:
        """A copy with Values for the numbers at these places, and a list of those Values."""
        new: dict[int, object] = {}
        values: list[Value] = []
        for i in places:
            leaf = np.asarray(self.leaves[i])
            cells = np.fromiter(map(Datum, leaf.ravel().tolist()), object)
            cells.flags.writeable = False  # Compiled code could not write into the caller's array.
            new[i] = cells.reshape(leaf.shape).view(ValueArray)[()]  # A float becomes one Value.
            values.extend(cells)
        return self.replaced(new), values


def asks_about_types(reach: Reach) -> bool:
    """Whether the code may act on the type of a number, and so tell a Value from a float."""
    names = {"dtype", "__class__", "result_type", "isrealobj", "isreal"}
    askers = {id(isinstance), id(type), id(hasattr)}
    return reach.mentions(names) or not askers.isdisjoint(reach.reached)


def _is_a_leaf(x: object) -> bool:
    """Only plain dicts, tuples and lists of arrays are looked into. Other lists may be long."""
    if type(x) is list:
        return not (x and isinstance(x[0], np.ndarray | tuple))
    return type(x) is not dict and not isinstance(x, tuple)


def _can_be_data(x: object) -> bool:
    """Whether float64 computes with x as NumPy would. Narrower types round, or wrap around."""
    if not (isinstance(x, np.ndarray) and is_plain_array(x)):
        return type(x) in (float, np.float64)
    # The product of two such integers is still exact as a float.
    return x.dtype == float or (x.dtype == np.int64 and np.abs(x).max(initial=0) < 2**26)


def _same(a: Any, b: Any) -> bool:
    """Whether two pytrees hold the same, bit for bit."""
    if a is b:
        return True
    if type(a) is not type(b):
        return False
    if isinstance(a, dict):
        return list(a) == list(b) and all(_same(a[k], b[k]) for k in a)
    if isinstance(a, tuple) or type(a) is list:
        return len(a) == len(b) and all(map(_same, a, b))
    if is_plain_array(a):
        return a.dtype == b.dtype != object and a.shape == b.shape and a.tobytes() == b.tobytes()
    return state.same(a, b)
