"""Noticing when the plain Python state that a trace has frozen is no longer the same."""

import dis
import gc
import pickle
import random
import sys
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import is_not
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    ModuleType,
    NoneType,
)
from typing import Any

import numpy as np

from autograd.op import Op
from autograd.table import is_built_in
from autograd.value import Value

FAR_AHEAD = 1_000_003
_LIBRARIES = {"autograd", "nn", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
_SIMPLE = (Value, float, int, str, np.generic, NoneType)
_OPAQUE = (ModuleType, type, CodeType, FrameType, GeneratorType, np.ufunc)


class Watch:
    """A snapshot of what `roots` can reach: closures, globals, attributes, lists and arrays."""

    def __init__(self, *roots: Any) -> None:
        self._containers: list[Any] = []
        self._readers: list[Callable[[], Any]] = []
        self._random_states: list[Callable[[], Any]] = [random.getstate, np.random.get_state]
        self._reached: dict[int, Any] = {}
        pending = list(roots)
        while pending:
            item = pending.pop()
            if id(item) not in self._reached:
                self._reached[id(item)] = item
                pending += self._look_into(item)
        self._copies = [container.copy() for container in self._containers]
        self._readings = [read() for read in self._readers]
        self._random_readings = self._read_random_states()

    def changed(self) -> bool:
        try:
            return (
                self._containers != self._copies
                or [read() for read in self._readers] != self._readings
            )
        except ValueError:  # An array was replaced, and NumPy will not say whether by an equal one.
            return True

    def replaced(self) -> bool:
        """Like `changed`, but it also counts if an item gave way to an equal one."""
        pairs = zip(map(_items, self._containers), map(_items, self._copies))
        return self.changed() or any(any(map(is_not, *pair)) for pair in pairs)

    @contextmanager
    def counters_run_ahead(self) -> Iterator[None]:
        """Advance each attribute that has counted up, to show a warm-up that it will end."""
        counters = [
            (live, key)
            for live, copy in zip(self._containers, self._copies)
            if isinstance(live, dict)
            for key, old in copy.items()
            if type(old) is type(live.get(key)) is int and live[key] > old
        ]
        for live, key in counters:
            live[key] += FAR_AHEAD
        try:
            yield
        finally:
            for live, key in counters:
                live[key] -= FAR_AHEAD

    def drew_random_numbers(self) -> bool:
        return self._read_random_states() != self._random_readings

    def _read_random_states(self) -> bytes:
        return pickle.dumps([read() for read in self._random_states])

    def _look_into(self, item: Any) -> list[Any]:
        """Start watching `item`, and list what it refers to."""
        if isinstance(item, (list, tuple, dict, set)):
            if not isinstance(item, tuple):
                self._containers.append(item)
            kinds = set(map(type, _items(item)))
            return [] if all(issubclass(kind, _SIMPLE) for kind in kinds) else list(_items(item))
        if isinstance(item, (np.random.Generator, np.random.RandomState, random.Random)):
            if not isinstance(item, random.SystemRandom):
                self._random_states.append(lambda: item)
        elif isinstance(item, (np.ndarray, array, bytearray)) or hasattr(type(item), "to_numpy"):
            self._readers.append(lambda: np.asarray(item).tobytes())
        elif isinstance(item, FunctionType):
            return self._variables_of(item)
        elif isinstance(item, type) and _belongs_to_user(item.__module__):
            names = [name for name in vars(item) if name[:2] != "__" or callable(vars(item)[name])]
            return [self._binding(_own, item, name) for name in names] + list(item.__bases__)
        elif not _belongs_to_user(type(item).__module__) and hasattr(item, "__wrapped__"):
            return [item.__wrapped__]  # Such as another compiled function, whose memory is its own
        elif isinstance(item, Op):
            return [] if is_built_in(item) else [item.forward, item.derivatives]
        elif not isinstance(item, _SIMPLE + _OPAQUE):
            attributes = getattr(item, "__dict__", None)
            if attributes is None or hasattr(item, "__slots__"):  # Slots, a deque, a method…
                self._readers.append(lambda: list(map(id, gc.get_referents(item))))
            return [attributes, *gc.get_referents(item)]
        return []

    def _variables_of(self, function: FunctionType) -> list[Any]:
        found = [function.__defaults__, function.__kwdefaults__, vars(function)]
        for cell in function.__closure__ or ():
            if cell != type(cell)():  # Its variable may not have been assigned yet.
                found.append(self._binding(getattr, cell, "cell_contents"))
        if _belongs_to_user(function.__module__):
            names = _names_in(function.__code__)
            scopes = [function.__globals__]
            for scope in scopes:
                for name in names & scope.keys():
                    item = self._binding(dict.get, scope, name)
                    found.append(item)
                    is_new = isinstance(item, ModuleType) and id(vars(item)) not in map(id, scopes)
                    if is_new and _belongs_to_user(item.__name__):
                        scopes.append(vars(item))
        return found

    def _binding(self, get: Callable[[Any, str], Any], owner: Any, name: str) -> Any:
        """Watch which object a name refers to, and return that object."""
        item = get(owner, name)
        self._readers.append(lambda: get(owner, name) is item)
        return item


def is_self_contained(function: Callable[..., Any]) -> bool:
    """Whether `function` surely neither reads nor changes anything that could vary."""

    def is_fixed(item: Any) -> bool:
        if isinstance(item, FunctionType):
            stores = "STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"
            return not any(line.opname in stores for line in dis.get_instructions(item))
        fixed = float, int, str, np.generic, NoneType, BuiltinFunctionType, ModuleType, np.ufunc
        return isinstance(item, fixed) or (type(item) is dict and not item)

    return all(map(is_fixed, Watch(function)._reached.values()))


def _own(kind: type, name: str) -> Any:
    return vars(kind).get(name)


def _items(container: Any) -> Any:
    return container.values() if isinstance(container, dict) else container


def _belongs_to_user(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)
