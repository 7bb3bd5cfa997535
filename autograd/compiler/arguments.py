"""A jitted function's further arguments, which are all but the first.

Numbers and arrays of them may be compiled as data, as data.py explains. All else is *frozen* into
the program, so that another value needs another trace.
"""

from collections.abc import Collection
from copy import copy
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from autograd.arrays.array import size_of
from autograd.arrays.labelled import has_labels
from autograd.arrays.readout import is_plain_array
from autograd.compiler.data import Feed, Slot, outline_of, stand_in
from autograd.compiler.purity import state
from autograd.compiler.purity.reach import Reach
from autograd.transforms.grad import Function
from autograd.transforms.pytrees import is_table, map_pytree

# Arrays of up to so many numbers in all are data from the start. Larger ones must change first.
MOST_NUMBERS_IN_SMALL_ARRAYS = 4096


@dataclass(eq=False)
class Bound:
    """`f` with all its arguments but the first. A *place* is an index into their `leaves`."""

    f: Function
    args: tuple[object, ...]
    kwargs: dict[str, object]

    def __post_init__(self) -> None:
        self.leaves: list[Any] = []
        """The leaves of the arguments, taken as a pytree."""
        self._containers: object = None
        """The same pytree, with None for each leaf."""
        if self.args or self.kwargs:
            self._containers = map_pytree(self.leaves.append, (self.args, self.kwargs), _is_a_leaf)

    def __call__(self, x: object) -> object:
        return self.f(x, *self.args, **self.kwargs)

    def replaced(self, new: dict[int, object]) -> "Bound":
        """A copy with `new` leaves, by their places."""
        places = count()
        given = self.args, self.kwargs
        return Bound(self.f, *map_pytree(lambda x: new.get(next(places), x), given, _is_a_leaf))

    def copy(self) -> "Bound":
        """A copy that stays as it is if the caller writes into an array."""
        return self.replaced({i: x.copy() for i, x in enumerate(self.leaves) if is_plain_array(x)})

    def reach(self) -> Reach:
        """All that the function can get at. Raises TraceError unless that is of known kinds."""
        roots: dict[str, object] = {getattr(self.f, "__name__", "f"): self.f}
        for key, argument in [*enumerate(self.args, 2), *self.kwargs.items()]:
            roots[f"argument {key}"] = argument
        reach = Reach(roots)
        reach.require_pure()
        return reach

    def signature(self) -> tuple[object, ...]:
        """A cache key: the arguments' types and shapes. Each value of a flag has its own."""
        return tuple([x if type(x) is bool else _outline(x) for x in self.leaves])

    def is_like(self, other: "Bound", but_for: Collection[int] = ()) -> bool:
        """Whether the arguments are the same, except at the places `but_for`."""
        return _same(self._containers, other._containers) and not self.changes(other, but_for)

    def changes(self, other: "Bound", but_for: Collection[int] = ()) -> list[int]:
        """The places at which the two differ."""
        pairs = enumerate(zip(self.leaves, other.leaves))
        return [i for i, (x, y) in pairs if i not in but_for and not _same(x, y)]

    def arrays(self) -> set[int]:
        """The places of the arrays, lists and tables of numbers."""
        return {i for i, x in enumerate(self.leaves) if _is_an_array(x)}

    def numbers(self) -> set[int]:
        """The places of the single numbers."""
        kinds = int, float, np.integer, np.floating
        return {i for i, x in enumerate(self.leaves) if isinstance(x, kinds) and _is_plain(x)}

    def are_small(self, places: Collection[int]) -> bool:
        return sum(size_of(self.leaves[i]) for i in places) <= MOST_NUMBERS_IN_SMALL_ARRAYS

    def with_stand_ins(self, places: Collection[int], feed: Feed) -> "Bound":
        """A copy for a trace, with the arguments at these places as data."""
        return self.replaced({i: stand_in(feed, copy(self.leaves[i]), Slot(i)) for i in places})


def asks_about_types(reach: Reach) -> bool:
    """Whether the code may act on the type of a number, and so tell a Value from a float."""
    names = {"dtype", "__class__", "result_type", "isrealobj", "isreal"}
    askers = {id(isinstance), id(type), id(hasattr)}
    return reach.mentions(names) or not askers.isdisjoint(reach.reached)


def _outline(x: object) -> object:
    return outline_of(x) if type(x) is list or is_plain_array(x) or has_labels(x) else type(x)


def _is_a_leaf(x: object) -> bool:
    """Only plain dicts, tuples and lists of arrays are looked into. Other lists may be long."""
    if type(x) is list:
        return not (x and isinstance(x[0], np.ndarray | tuple))
    return type(x) is not dict and not isinstance(x, tuple)


def _is_plain(number: object) -> bool:
    """A bool or a member of an Enum is more than its number."""
    return type(number) in (int, float) or isinstance(number, np.number)


def _is_an_array(x: Any) -> bool:
    if is_plain_array(x):
        return x.dtype.kind in "fiub"
    if type(x) is list and x:
        return is_table(x) or all(isinstance(item, bool | np.number | np.bool_) for item in x)
    return has_labels(x) and hasattr(x, "iloc")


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
