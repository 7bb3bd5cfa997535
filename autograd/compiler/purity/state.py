"""Telling whether variables and containers are still as they were."""

import re
from array import array
from collections import deque
from collections.abc import Callable, Collection
from datetime import date, time, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from itertools import chain
from numbers import Complex
from operator import call, is_
from types import EllipsisType, FunctionType, NoneType, NotImplementedType
from typing import Any

import numpy as np

# What never changes, so that an equal one is as good as the same one
ATOMS = (
    *(float, int, str, bytes, NoneType, EllipsisType, NotImplementedType, range, re.Pattern),
    *(np.generic, np.dtype, Complex, Decimal, date, time, timedelta, tzinfo),
)
PANDAS_ATOMS = {"Interval", "Period", "NAType", "NaTType"}
CONTAINERS = list, dict, set, deque, array, bytearray, np.ndarray
KEPT_BY_PYTHON = {"__slotnames__", "__annotations__", "__annotations_cache__"}  # Added when needed
MISSING = object()


class State:
    def __init__(self) -> None:
        self._watched: set[tuple[int, str]] = set()
        self._variables: list[tuple[str, Any, str]] = []
        self._getters: list[Callable[[], object]] = []
        self._held: list[object] = []
        self._containers: list[tuple[str, Any, list[object], bool]] = []
        # Lists and dicts are first compared all at once, which mostly finds the very same items.
        self._views: list[Collection[object]] = []
        self._lengths: list[int] = []
        self._items: list[object] = []
        self._others: list[tuple[str, Any, list[object], bool]] = []
        self._classes: list[tuple[type, dict[str, object]]] = []

    def watch_variable(self, path: str, owner: Any, name: str) -> object:
        """Watch a dict's entry or an object's attribute, and return what it holds."""
        if isinstance(owner, type):
            get = partial(vars(owner).get, name, MISSING)
        elif isinstance(owner, dict):
            get = partial(owner.get, name, MISSING)
        elif isinstance(owner, FunctionType):
            get = partial(getattr, owner, name)
        else:
            get = partial(_attribute, owner, name)
        if (id(owner), name) not in self._watched:
            self._watched.add((id(owner), name))
            self._variables.append((path, owner, name))
            self._getters.append(get)
            self._held.append(get())
        return get()

    def watch_container(self, path: str, container: Any, only_atoms: bool = False) -> None:
        # Then == is enough, and much quicker. It would take −0.0 for 0.0.
        is_plain = only_atoms and type(container) is list and not _has_zeros(container)
        watched = path, container, _contents(container), is_plain
        self._containers.append(watched)
        if type(container) in (list, dict) and not is_plain:
            views = [container, container.values()] if type(container) is dict else [container]
            self._views += views
            self._lengths += map(len, views)
            self._items += watched[2]
        else:
            self._others.append(watched)

    def watch_class(self, kind: type) -> None:
        """Watch all its members at once, which is quicker than one by one."""
        self._classes.append((kind, dict(vars(kind))))

    def holds(self, item: object) -> bool:
        return any(item is x for _, _, held, _ in self._containers for x in held)

    def change(self) -> str | None:
        """The path to something that has changed, if anything has."""
        return changes[0][0] if (changes := self._changes()) else None

    def undo(self) -> None:
        for _, put_back in self._changes():
            put_back()

    def _changes(self) -> list[tuple[str, Callable[[], object]]]:
        found: list[tuple[str, Callable[[], object]]] = []
        if not all(map(is_, map(call, self._getters), self._held)):
            for (path, owner, name), get, held in zip(self._variables, self._getters, self._held):
                if not same(get(), held):
                    found.append((path, partial(_assign, owner, name, held)))
        for kind, members in self._classes:
            if not _are_equal(now := vars(kind), members):
                for name in {*now, *members} - KEPT_BY_PYTHON:
                    if now.get(name, MISSING) is not (held := members.get(name, MISSING)):
                        put_back = partial(_assign, kind, name, held)
                        found.append((f"{kind.__name__}.{name}", put_back))
        are_same = list(map(len, self._views)) == self._lengths
        are_same = are_same and all(map(is_, chain.from_iterable(self._views), self._items))
        for path, container, held, is_plain in self._others if are_same else self._containers:
            if (container != held) if is_plain else _has_changed(container, held):
                path += _changed_key(container, held)
                found.append((path, partial(_refill, container, held)))
        return found


def is_atom(kind: type) -> bool:
    is_pandas_atom = kind.__name__ in PANDAS_ATOMS and "pandas" in kind.__module__
    return issubclass(kind, ATOMS) or is_pandas_atom


def same(a: Any, b: Any) -> bool:
    if a is b or type(a) is not type(b) or not is_atom(type(a)):
        return a is b
    if isinstance(a, float | np.floating):  # 0.0 equals −0.0, and a NaN equals nothing.
        return repr(a) == repr(b)
    return bool(a == b or (a != a and b != b))


def _has_zeros(items: list[object]) -> bool:
    return any(isinstance(x, float) and x == 0 for x in items)


def _are_equal(members: object, before: object) -> bool:
    try:
        return members == before  # The very same members are not even compared.
    except ValueError:  # Two arrays
        return False


def _has_changed(container: Any, held: list[object]) -> bool:
    if not held:
        return len(container) > 0
    now = _contents(container)
    return len(now) != len(held) or not (all(map(is_, now, held)) or all(map(same, now, held)))


def _contents(container: Any) -> list[object]:
    if isinstance(container, dict):
        return [*container, *container.values()]
    if isinstance(container, np.ndarray):
        cells = container.flat if container.dtype == object else [np.ndarray.tobytes(container)]
        return [*cells, container.dtype, *container.shape]
    if isinstance(container, CONTAINERS):
        return list(container)
    # A pandas table or column
    # An index is never changed, only replaced.
    labels = [label for axis in getattr(container, "axes", ()) for label in (axis, *axis.names)]
    return [*_contents(np.asarray(container)), *labels]


def _changed_key(container: Any, held: list[object]) -> str:
    if not isinstance(container, dict):
        return ""
    before = _as_dict(held)
    changed = (key for key, item in container.items() if not same(item, before.get(key, MISSING)))
    return next((f".{key}" for key in changed), "")


def _as_dict(contents: list[object]) -> dict[object, object]:
    return dict(zip(contents, contents[len(contents) // 2 :]))


def _attribute(owner: object, name: str) -> object:
    try:
        return object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # An empty slot or cell
        return MISSING


def _assign(owner: Any, name: str, held: object) -> None:
    kind: Any = type if isinstance(owner, type) else object
    if isinstance(owner, dict):
        owner.pop(name) if held is MISSING else owner.update({name: held})
    else:
        kind.__delattr__(owner, name) if held is MISSING else kind.__setattr__(owner, name, held)


def _refill(container: Any, held: list[Any]) -> None:
    if isinstance(container, np.ndarray):
        cells = held[: container.size]
        is_raw = container.dtype != object
        container.flat[:] = np.frombuffer(held[0], container.dtype) if is_raw else cells
    elif isinstance(container, (dict, set)):
        container.clear()
        container.update(_as_dict(held) if isinstance(container, dict) else held)
    elif isinstance(container, (list, deque, array, bytearray)):
        container *= 0
        container.extend(held)
