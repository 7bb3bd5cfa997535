"""A function's further arguments. Its arrays and floats may be compiled as data that can change."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from autograd.arrays.array import ValueArray
from autograd.arrays.readout import is_plain_array
from autograd.compiler.purity import state
from autograd.compiler.purity.reach import Reach
from autograd.context import refuse
from autograd.transforms.grad import Function, call_on
from autograd.transforms.nests import Form, map_nest
from autograd.value import Constant, Value

SMALL = 4096  # Arrays of up to so many numbers in all count as data before they are seen to change.


class Datum(Constant):
    """A number in such an argument."""

    __slots__ = ()

    def __hash__(self) -> int:
        refuse("uses an argument's number as a key", "Compare it with where")


@dataclass(eq=False)
class Bound:
    """`f` with all its arguments but the first."""

    f: Function
    args: tuple[object, ...]
    kwargs: dict[str, object]
    _leaves: list[Any] | None = field(default=None, init=False)

    def __call__(self, x: object) -> object:
        return self.f(x, *self.args, **self.kwargs)

    def call_on(self, xs: Sequence[Value], form: Form) -> object:
        return call_on(self, xs, form)

    @property
    def leaves(self) -> list[Any]:
        """What the arguments hold, also inside tuples and dicts. They go by their places here."""
        if self._leaves is None:
            found: list[object] = []
            self.with_leaves(found.append)
            self._leaves = found
        return self._leaves

    def with_leaves(self, change: Function) -> "Bound":
        args, kwargs = map_nest(change, (self.args, self.kwargs), _is_a_leaf)
        return replace(self, args=args, kwargs=kwargs)

    def replaced(self, new: dict[int, object]) -> "Bound":
        places = count()
        return self.with_leaves(lambda leaf: new.get(next(places), leaf))

    def reach(self) -> Reach:
        """All that the function can get at. Raises TraceError unless that is of known kinds."""
        roots = {getattr(self.f, "__name__", "f"): self.f}
        for key, argument in [*enumerate(self.args, 2), *self.kwargs.items()]:
            roots[f"argument {key}"] = argument  # type: ignore[assignment]
        reach = Reach(roots)
        reach.require_pure()
        return reach

    def shapes(self) -> tuple[object, ...]:
        arrays = [(x.shape, x.dtype, _is_data(x)) for x in self.leaves if is_plain_array(x)]
        return len(self.args), *self.kwargs, *arrays

    def copy(self) -> "Bound":
        return self.with_leaves(lambda x: x.copy() if is_plain_array(x) else x)

    def small_arrays(self) -> set[int]:
        arrays = {i for i, x in enumerate(self.leaves) if is_plain_array(x) and _is_data(x)}
        return arrays if sum(self.leaves[i].size for i in arrays) <= SMALL else set()

    def changed_data(self, old: "Bound", known: Collection[int]) -> set[int]:
        """The places whose numbers are not those of `old`, or are `known` to change."""
        pairs = enumerate(zip(self.leaves, old.leaves))
        return {i for i, (x, y) in pairs if _is_data(x) and (i in known or not same(x, y))}

    def is_like(self, other: "Bound", but_for: Collection[int] = ()) -> bool:
        """Whether the arguments are the same, or at these places of the same type."""
        if not (self.args or self.kwargs or other.args or other.kwargs):
            return True
        own, others = (x._outline(but_for) if but_for else x for x in (self, other))
        return same((own.args, own.kwargs), (others.args, others.kwargs))

    def _outline(self, places: Collection[int]) -> "Bound":
        return self.replaced({i: type(x) for i, x in enumerate(self.leaves) if i in places})

    def may_notice_values(self, places: Collection[int], reach: Reach) -> bool:
        """Whether the code could tell that the numbers at these places have become Values."""
        if asks_about_types(reach):
            return True
        # What is stored in an array that is made like whole numbers would be cut to a whole number.
        has_wholes = any(np.asarray(self.leaves[i]).dtype != float for i in places)
        copies = {"copy", "zeros_like", "ones_like", "empty_like", "full_like"}
        return has_wholes and reach.mentions(copies)

    def numbers(self, places: Sequence[int]) -> list[np.ndarray]:
        return [np.ravel(self.leaves[i]) for i in places]

    def on_values(self, places: Sequence[int]) -> tuple["Bound", list[Value]]:
        """With Values for the numbers at these places; and those Values."""
        values = [np.fromiter(map(Datum, x.tolist()), object) for x in self.numbers(places)]
        new: dict[int, object] = {}
        for i, cells in zip(places, values):
            cells.flags.writeable = False  # Compiled code could not write into the caller's array.
            new[i] = cells.reshape(np.shape(self.leaves[i])).view(ValueArray)[()]
        return self.replaced(new), [x for cells in values for x in cells]


def asks_about_types(reach: Reach) -> bool:
    names = {"dtype", "__class__", "result_type", "isrealobj", "isreal"}
    askers = {id(isinstance), id(type), id(hasattr)}
    return reach.mentions(names) or not askers.isdisjoint(reach.reached)


def _is_a_leaf(x: object) -> bool:
    """Only plain dicts, tuples and lists of arrays are looked into. Other lists may be long."""
    if type(x) is list:
        return not (x and isinstance(x[0], np.ndarray | tuple))
    return type(x) is not dict and not isinstance(x, tuple)


def _is_data(x: Any) -> bool:
    """Whether float64 computes with it as NumPy would. Narrower types round, or wrap around."""
    if not is_plain_array(x):
        return type(x) in (float, np.float64)
    return x.dtype == float or (x.dtype == np.int64 and np.abs(x).max(initial=0) < 2**26)


def same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, dict):
        return list(a) == list(b) and all(same(a[k], b[k]) for k in a)
    if isinstance(a, tuple) or type(a) is list:
        return len(a) == len(b) and all(map(same, a, b))
    if is_plain_array(a):
        return a.dtype == b.dtype != object and a.shape == b.shape and a.tobytes() == b.tobytes()
    return state.same(a, b)
