"""Tracing a function's further arguments as *data*, which may hold other numbers on each call.

The function gets a `StandIn` for each. What it does with data alone, such as `X[rows] / 255`, is
written down, and NumPy or pandas does that again on each call. So it means just what it does
without `jit`, for any type. Where data meets a Value, its numbers become weights of the program.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence, Sized
from copy import copy
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np

from autograd.arrays.array import ValueArray
from autograd.arrays.labelled import has_labels
from autograd.compiler.tracing import Fed
from autograd.context import refuse
from autograd.errors import TraceError
from autograd.op import Array, Formula
from autograd.transforms.pytrees import is_table, leaves, map_pytree
from autograd.value import Value

LARGEST_INTEGER = 2**26  # The product of two such integers is still exact as a float.
SAME_ON_EVERY_CALL = {"shape", "ndim", "size", "dtype", "columns"}


class Slot(int):
    """Refers to an argument or, after those, to the result of a step."""


class Step(NamedTuple):
    """One call of NumPy or pandas. Its arguments hold slots in place of data."""

    function: Formula
    args: tuple[object, ...]
    kwargs: dict[str, object]
    outline: object


def outline_of(x: Any) -> object:
    """All that traced code may know of a piece of data, which must be the same on every call."""
    if not hasattr(x, "shape"):
        return type(x), len(x) if isinstance(x, Sized) else None
    columns = tuple(x.columns) if hasattr(x, "columns") else None
    return type(x), x.shape, getattr(x, "dtype", None), columns


class StepError(Exception):
    """A step has raised on this call's data. The function itself may catch what it raised."""


class Feed:
    """The way from a call's arguments to the numbers that its program takes as data."""

    def __init__(self, arguments: int) -> None:
        self._arguments = arguments
        self._steps: list[Step] = []
        self._sources: list[tuple[Slot, tuple[int, ...], bool]] = []
        """For each array that is fed to the program: its slot, its shape, and if it holds bools."""
        self.leaves: list[Fed] = []
        """The Values that stand for all those numbers in the trace."""
        self.has_other_types = False
        """Whether any of the arrays that are fed is not of float64."""
        self.labels: tuple[Any, Any] | None = None
        """In the trace: the row labels of any pandas data, and those that stand in for them."""

    def add_step(self, step: Step) -> Slot:
        self._steps.append(step)
        return Slot(self._arguments + len(self._steps) - 1)

    def add_source(self, slot: Slot, numbers: Array) -> Array:
        """Have these numbers fed to the program, and return the Values that stand for them."""
        if numbers.dtype.kind not in "fiub":
            refuse("computes with an argument that is not all numbers", "Pass an array of floats")
        self.has_other_types |= numbers.ndim > 0 and numbers.dtype != float
        self._sources.append((slot, numbers.shape, numbers.dtype == bool))
        new = list(map(Fed, numbers.astype(float).ravel().tolist()))
        for leaf in new:
            leaf.source = numbers.dtype
        self.leaves += new
        return np.fromiter(new, object, len(new)).reshape(numbers.shape).view(ValueArray)

    def numbers(self, arguments: Sequence[object]) -> list[Array]:
        """Take the steps on a call's arguments. Raises TraceError if the trace does not hold."""
        known = list(arguments)
        for function, args, kwargs, outline in self._steps:
            named = {name: _filled(x, known) for name, x in kwargs.items()}
            try:
                known.append(function(*_filled(args, known), **named))
            except Exception as error:
                raise StepError from error
            if outline_of(known[-1]) != outline:
                raise TraceError("the shape of what it picks from its data differs between calls")

        arrays = []
        for slot, shape, are_bools in self._sources:
            numbers = np.asarray(known[slot])
            kind = numbers.dtype.kind
            if numbers.shape != shape or kind not in ("b" if are_bools else "fiu"):
                raise TraceError("the shape or the type of a list differs between calls")
            if kind in "iu" and np.abs(numbers, dtype=float).max(initial=0) > LARGEST_INTEGER:
                raise TraceError("its data holds integers above 2²⁶. Pass them as floats")
            arrays.append(numbers.ravel())
        if self.labels:
            labelled = [known[slot] for slot, _, _ in self._sources if has_labels(known[slot])]
            if not all(labelled[0].index.equals(other.index) for other in labelled[1:]):  # type: ignore[attr-defined]
                raise TraceError("its pandas data have different labels")
        return arrays


def _filled(x: Any, known: list[object]) -> Any:
    """A step's argument, with data in place of its slots."""
    if type(x) is Slot:
        return known[x]
    if type(x) in (list, tuple):
        return type(x)([_filled(part, known) for part in x])
    if isinstance(x, np.ndarray | int | float | str | slice):
        return x
    return map_pytree(lambda leaf: known[leaf] if type(leaf) is Slot else leaf, x)


def stand_in(feed: Feed, example: object, slot: Slot) -> object:
    """What traced code gets for a piece of data. For a single number, that is a Value."""
    if example is None:  # A method such as sort() has written into the data.
        refuse("changes its data in place", "Write np.sort(x) for x.sort(), and so on")
    found = StandIn(feed, example, slot)
    if not isinstance(example, int | float | np.number | np.bool_):
        return found
    number = found.as_values()[()]
    if isinstance(number, Fed):
        number.stand_in = found
        if not isinstance(example, float):
            number.__class__ = TypedNumber
    return number


class TypedNumber(Fed):
    """An integer or a narrow float. Arithmetic with other data is a step, so it keeps its type."""

    __slots__ = ()


class StandIn:
    """An array, a list or a pandas object in a trace. It hides the numbers in its `example`."""

    __pandas_priority__ = __array_priority__ = Value.__pandas_priority__ + 1

    def __init__(self, feed: Feed, example: Any, origin: Slot | tuple[StandIn, Any]) -> None:
        """`origin` is its slot, or a stand-in and the fixed key that picks this part of it."""
        self._feed = feed
        self._example = example
        self._origin = origin
        self._slot = origin if isinstance(origin, Slot) else None
        self._cells: Array | None = None

    def slot(self) -> Slot:
        """A part gets a step only when one needs it, so that a loop over rows costs nothing."""
        if self._slot is None:
            assert isinstance(self._origin, tuple)
            whole, key = self._origin
            step = Step(operator.getitem, (whole.slot(), key), {}, outline_of(self._example))
            self._slot = self._feed.add_step(step)
        return self._slot

    def cells(self) -> Array:
        """An array of the Values that stand for its numbers. Bools become conditions."""
        if self._cells is None:
            if isinstance(self._origin, Slot):
                numbers = np.asarray(self._example)
                cells = self._feed.add_source(self._origin, numbers)
                if numbers.dtype == bool:
                    cells = np.asarray(cells != 0, object).view(ValueArray)
            else:
                whole, key = self._origin
                cells = whole.cells()[key]
            cells.flags.writeable = False  # Compiled code could not write into the caller's data.
            self._cells = cells
        return self._cells

    def as_values(self) -> Any:
        """Its Values, in the kind of container that the data has."""
        example = self._example
        if isinstance(example, list | tuple):
            return type(example)(self.cells().tolist())
        if not has_labels(example):
            return self.cells()
        # Later calls have other labels, so the trace gets ones that no code can look up.
        if self._feed.labels is None:
            self._feed.labels = example.index, example.index.map(lambda _: object())
        real, hidden = self._feed.labels
        if not real.equals(example.index):
            refuse("pairs pandas data with different labels", "Pass .to_numpy()")
        return type(example)(np.asarray(self.cells()), hidden, *example.axes[1:])

    def apply(self, function: Formula, /, *args: object, **kwargs: object) -> Any:
        """Call the function: as a step if it is given only data, and otherwise on Values."""
        given = args, kwargs
        if any(map(_varies, leaves(given))):
            args, kwargs = map_pytree(_on_values, given, is_table)
            return function(*args, **kwargs)
        if "out" in kwargs:
            refuse("writes its data into an array", "Write a = a + b in place of a += b")
        args, kwargs = map_pytree(_as_example, given, is_table)
        example = function(*args, **kwargs)
        args, kwargs = map_pytree(_as_operand, given)
        slot = self._feed.add_step(Step(function, args, kwargs, outline_of(example)))
        return stand_in(self._feed, example, slot)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: object, **kwargs: object) -> Any:
        return self.apply(getattr(ufunc, method), *args, **kwargs)

    def __array_function__(self, function: Formula, _: object, args: Any, kwargs: Any) -> Any:
        if function in (np.shape, np.ndim, np.size):
            return function(self._observed(), *args[1:], **kwargs)
        return self.apply(function, *args, **kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if dtype is not None and np.dtype(dtype) != object:
            refuse(
                "converts an argument with np.array", "Write X.astype(float), or convert outside"
            )
        cells = np.array(self.cells(), dtype, copy=copy)
        if np.asarray(self._example).dtype != float:  # NumPy would round what is written into it.
            cells.flags.writeable = False
        return cells

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            self._changes_data()
        super().__setattr__(name, value)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._example, name)
        if name in SAME_ON_EVERY_CALL and hasattr(self._example, "shape"):
            return member
        if callable(member) and not hasattr(member, "__getitem__"):  # pandas' .iloc has both.
            return partial(self.apply, partial(_call_method, name), self)
        return self.apply(getattr, self, name)

    def __getitem__(self, key: Any) -> Any:
        example = self._example
        is_fixed = not any(_varies(x) or _is_data(x) for x in leaves(key))
        if not (is_fixed and (isinstance(example, np.ndarray) or is_table(example))):
            return self.apply(operator.getitem, self, key)
        part = example[key]
        if isinstance(part, np.ndarray | list | tuple):
            return StandIn(self._feed, part, (self, map_pytree(_as_operand, key)))
        return self.cells()[key]

    def __len__(self) -> int:
        return len(self._observed())

    def _observed(self) -> Any:
        """The example, for its shape. That of a list's part is known only if it has a step."""
        if not isinstance(self._example, np.ndarray):
            self.slot()
        return self._example

    def __iter__(self) -> Iterator[object]:
        if isinstance(self._example, np.ndarray | list | tuple):
            return map(self.__getitem__, range(len(self)))
        return iter(self.apply(list, self))

    def _needs_values(self, *_: object) -> NoReturn:
        refuse(
            "needs the values in an argument, as an `if` or an index into a plain array does",
            "Pass in what it picks, as in f(w, X[rows]), or pass X as an argument too",
        )

    def _changes_data(self, *_: object) -> NoReturn:
        refuse("changes its data in place", "Write a = a + b in place of a += b, or use np.where")

    __bool__ = __int__ = __float__ = __index__ = __hash__ = __contains__ = _needs_values
    __repr__ = __format__ = _needs_values
    __setitem__ = __iadd__ = __isub__ = __imul__ = __itruediv__ = __ipow__ = _changes_data
    __ifloordiv__ = __imod__ = __iand__ = __ior__ = __ixor__ = __imatmul__ = _changes_data


def _add_operator(name: str) -> None:
    """Let a stand-in answer Python's operator of this name, from either side."""
    function = getattr(operator, f"__{name}__")
    setattr(StandIn, f"__{name}__", lambda self, *other: self.apply(function, self, *other))
    setattr(StandIn, f"__r{name}__", lambda self, other: self.apply(function, other, self))


def _add_arithmetic(name: str) -> None:
    """Let a typed number leave this operator to its stand-in, unless the other side varies."""
    on_values = getattr(Value, name, lambda *_: NotImplemented)

    def method(self: TypedNumber, other: object) -> object:
        if _is_data(other) or isinstance(other, int | float | np.number):
            return getattr(self.stand_in, name)(other)
        return on_values(self, other)

    setattr(TypedNumber, name, method)


OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lt le gt ge eq ne neg pos abs"
for _name in [*OPERATORS.split(), "invert"]:
    _add_operator(_name)
for _name in "add", "sub", "mul", "truediv", "floordiv", "mod", "pow":
    _add_arithmetic(f"__{_name}__")
    _add_arithmetic(f"__r{_name}__")


def _call_method(name: str, owner: object, /, *args: object, **kwargs: object) -> object:
    return getattr(owner, name)(*args, **kwargs)


def _is_data(x: object) -> bool:
    return isinstance(x, StandIn) or (isinstance(x, Fed) and hasattr(x, "stand_in"))


def _varies(x: object) -> bool:
    """Whether `x` is or holds a Value that no step could compute."""
    if _is_data(x):
        return False
    return isinstance(x, Value) or (hasattr(x, "__array__") and np.asarray(x).dtype == object)


def _stand_in_of(x: Any) -> StandIn:
    return x if isinstance(x, StandIn) else x.stand_in


def _on_values(x: object) -> object:
    return x.as_values() if isinstance(x, StandIn) else x


def _as_example(x: object) -> object:
    return _stand_in_of(x)._example if _is_data(x) else x


def _as_operand(x: object) -> object:
    """What a step keeps of an argument. The code may write into the original later on."""
    if _is_data(x):
        return _stand_in_of(x).slot()
    if callable(x) and not isinstance(x, type | np.ufunc):  # Its variables may have moved on.
        refuse("has NumPy or pandas call a function on its data", "Do that before the call")
    return copy(x) if isinstance(x, np.ndarray | set) or has_labels(x) else x
