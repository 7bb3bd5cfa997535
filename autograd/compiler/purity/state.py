"""Recording variables and containers, telling whether they have changed, and undoing that."""

import re
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, MutableMapping
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from itertools import chain
from numbers import Complex
from operator import call, is_
from types import EllipsisType, FunctionType, NoneType, NotImplementedType
from typing import Any

import numpy as np

# An atom never changes, so an equal one is as good as the same one.
ATOMS = (
    float,
    int,
    str,
    bytes,
    NoneType,
    EllipsisType,
    NotImplementedType,
    range,
    re.Pattern,
    np.generic,
    np.dtype,
    Complex,
    Decimal,
    date,
    time,
    timedelta,
    tzinfo,
)
PANDAS_ATOMS = {"Interval", "Period", "NAType", "NaTType"}
CONTAINERS = list | dict | set | deque | array | bytearray | np.ndarray
# Python adds these to a class when it first needs them.
KEPT_BY_PYTHON = {"__slotnames__", "__annotations__", "__annotations_cache__"}
MISSING = object()

Change = tuple[str, Callable[[], None]]
"""The path to something that has changed, and the function that puts it back."""
Record = tuple[str, object, list[object], bool]
"""A container's path, the container, what it held, and whether == can compare the two."""


class State:
    """Some variables, containers and classes, each as it was when it began to be watched.

    A warm `jit` call checks all of them, so the records lie in flat lists that `map` can compare.
    """

    def __init__(self) -> None:
        # These three have an entry for each variable, in the same order.
        self._variables: dict[tuple[int, str], tuple[str, object, str]] = {}
        self._getters: list[Callable[[], object]] = []
        self._held: list[object] = []

        self._classes: list[tuple[type, dict[str, object]]] = []
        self._containers: list[Record] = []
        # Lists and dicts are first compared all at once, through live views of their items.
        self._views: list[Collection[object]] = []
        self._lengths: list[int] = []
        self._items: list[object] = []
        self._without_views: list[Record] = []

    def watch_variable(self, path: str, owner: object, name: str) -> object:
        """Watch a dict's entry or an object's attribute, and return what it holds."""
        if isinstance(owner, type):
            get = partial(vars(owner).get, name, MISSING)
        elif isinstance(owner, dict):
            get = partial(owner.get, name, MISSING)
        elif isinstance(owner, FunctionType):
            get = partial(getattr, owner, name)
        else:
            get = partial(_attribute, owner, name)
        key = id(owner), name
        if key not in self._variables:
            self._variables[key] = path, owner, name
            self._getters.append(get)
            self._held.append(get())
        return get()

    def watch_container(self, path: str, container: object, only_atoms: bool = False) -> None:
        """Watch which items a collection, an array or a pandas table holds."""
        held = _contents(container)
        # For a list of atoms == is enough, and much quicker. But it would take −0.0 for 0.0.
        by_equality = only_atoms and type(container) is list and not _has_zeros(held)
        record = path, container, held, by_equality
        self._containers.append(record)
        views: list[Collection[object]]
        if type(container) is dict:
            views = [container, container.values()]
        elif type(container) is list and not by_equality:
            views = [container]
        else:
            self._without_views.append(record)
            return
        self._views += views
        self._lengths += map(len, views)
        self._items += held

    def watch_class(self, kind: type) -> None:
        """Watch all the members of a class at once, which is quicker than one by one."""
        self._classes.append((kind, dict(vars(kind))))

    def holds(self, item: object) -> bool:
        """Whether one of the containers held this very item."""
        return any(item is x for _, _, held, _ in self._containers for x in held)

    def change(self) -> str | None:
        """The path to something that has changed, if anything has."""
        for path, _ in self._changes():
            return path
        return None

    def undo(self) -> None:
        # Containers go first, since refilling a `__dict__` would wipe out a restored attribute.
        for _, put_back in reversed(list(self._changes())):
            put_back()

    def _changes(self) -> Iterator[Change]:
        if not all(map(is_, map(call, self._getters), self._held)):
            variables = zip(self._variables.values(), self._getters, self._held)
            for (path, owner, name), get, held in variables:
                if not same(get(), held):
                    yield path, partial(_assign, owner, name, held)

        for kind, members in self._classes:
            now = vars(kind)
            if _are_equal(now, members):
                continue
            for name in {*now, *members} - KEPT_BY_PYTHON:
                held = members.get(name, MISSING)
                if now.get(name, MISSING) is not held:
                    yield f"{kind.__name__}.{name}", partial(_assign, kind, name, held)

        suspects = self._containers
        same_lengths = list(map(len, self._views)) == self._lengths
        if same_lengths and all(map(is_, chain.from_iterable(self._views), self._items)):
            suspects = self._without_views
        for path, container, held, by_equality in suspects:
            has_changed = container != held if by_equality else _has_changed(container, held)
            if has_changed:
                yield path + _changed_key(container, held), partial(_refill, container, held)


# ---- Comparing


def is_atom(kind: type) -> bool:
    is_pandas_atom = kind.__name__ in PANDAS_ATOMS and "pandas" in kind.__module__
    return issubclass(kind, ATOMS) or is_pandas_atom


def same(a: object, b: object) -> bool:
    """Whether these are one object, or equal atoms of one class."""
    if a is b:
        return True
    if type(a) is not type(b) or not is_atom(type(a)):
        return False
    if isinstance(a, float | np.floating):  # With ==, 0.0 equals −0.0 and a NaN equals nothing.
        return repr(a) == repr(b)
    return bool(a == b or (a != a and b != b))


def _has_zeros(items: list[object]) -> bool:
    return any(isinstance(x, float) and x == 0 for x in items)


def _are_equal(members: object, before: object) -> bool:
    try:
        return members == before  # Members that are the same object are not even compared.
    except ValueError:  # One array has been replaced by another.
        return False


def _has_changed(container: object, held: list[object]) -> bool:
    now = _contents(container)
    return len(now) != len(held) or not (all(map(is_, now, held)) or all(map(same, now, held)))


def _changed_key(container: object, held: list[object]) -> str:
    """The end of the path to the first entry of a dict that has changed, such as ".calls"."""
    if isinstance(container, dict):
        before = _as_dict(held)
        for key, item in container.items():
            if not same(item, before.get(key, MISSING)):
                return f".{key}"
    return ""


# ---- Reading and putting back


def _attribute(owner: object, name: str) -> object:
    try:
        return object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # The slot or the cell is empty.
        return MISSING


def _assign(owner: object, name: str, held: object) -> None:
    """Put a variable back, without running any `__setattr__` of the user's."""
    if isinstance(owner, dict):
        if held is MISSING:
            owner.pop(name, None)
        else:
            owner[name] = held
        return
    base: Any = type if isinstance(owner, type) else object
    if held is MISSING:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, held)


def _contents(container: object) -> list[object]:
    """All that a container holds, in one flat list. A mapping's keys come before its values."""
    if isinstance(container, np.ndarray):
        cells = container.flat if container.dtype == object else [np.ndarray.tobytes(container)]
        return [*cells, container.dtype, *container.shape]
    if isinstance(container, Mapping):
        return [*container, *container.values()]
    if isinstance(container, CONTAINERS):
        return list(container)
    # This is a pandas table or column. Its index is never changed, only replaced.
    labels = [label for axis in getattr(container, "axes", ()) for label in (axis, *axis.names)]
    return _contents(np.asarray(container)) + labels


def _as_dict(contents: list[object]) -> dict[object, object]:
    """The mapping that `_contents` has flattened."""
    return dict(zip(contents, contents[len(contents) // 2 :]))


def _refill(container: object, held: list[Any]) -> None:
    if isinstance(container, np.ndarray):
        if container.dtype == object:
            container.flat[:] = np.fromiter(held[: container.size], object)
        else:
            container.flat[:] = np.frombuffer(held[0], container.dtype)
    elif isinstance(container, MutableMapping):
        container.clear()
        container.update(_as_dict(held))
    elif isinstance(container, set):
        container.clear()
        container.update(held)
    elif isinstance(container, list | deque | array | bytearray):
        container *= 0  # An `array.array` has no `clear`.
        container.extend(held)
