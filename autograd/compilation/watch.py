"""Noticing when the plain Python state that a trace has frozen is no longer the same."""

import pickle
import random
import sys
from collections.abc import Callable
from functools import partial
from operator import is_not
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd.value import Value

_LIBRARIES = {"autograd", "numpy", "scipy", "pandas", "matplotlib", *sys.stdlib_module_names}
_PLAIN = {Value, float, int, bool, str, type(None)}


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

    def drew_random_numbers(self) -> bool:
        return self._read_random_states() != self._random_readings

    def _read_random_states(self) -> bytes:
        return pickle.dumps([read() for read in self._random_states])

    def _look_into(self, item: Any) -> list[Any]:
        """Start watching `item`, and list what it refers to."""
        if isinstance(item, (list, tuple, dict, set)):
            if not isinstance(item, tuple):
                self._containers.append(item)
            items = _items(item)
            return [] if _PLAIN.issuperset(map(type, items)) else list(items)
        if isinstance(item, (np.random.Generator, np.random.RandomState, random.Random)):
            if not isinstance(item, random.SystemRandom):
                self._random_states.append(lambda: item)
        elif isinstance(item, np.ndarray) or hasattr(type(item), "to_numpy"):
            self._readers.append(lambda: np.asarray(item).tobytes())
        elif isinstance(item, FunctionType):
            return self._variables_of(item)
        elif isinstance(item, MethodType):
            return [item.__self__, item.__func__]
        elif isinstance(item, partial):
            return [item.func, item.args, item.keywords]
        elif isinstance(item, type) and _belongs_to_user(item.__module__):
            names = [name for name in vars(item) if name == "__call__" or name[:2] != "__"]
            return [self._binding(getattr, item, name) for name in names] + list(item.__bases__)
        elif not isinstance(item, (ModuleType, type)):
            slots = [name for name in getattr(item, "__slots__", ()) if hasattr(item, name)]
            held = [] if isinstance(item, Value) else slots
            attributes = [self._binding(getattr, item, name) for name in held]
            return [getattr(item, "__dict__", None), type(item), *attributes]
        return []

    def _variables_of(self, function: FunctionType) -> list[Any]:
        found = [function.__defaults__, function.__kwdefaults__]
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
                    is_users_module = isinstance(item, ModuleType) and _belongs_to_user(
                        item.__name__
                    )
                    if is_users_module and id(item) not in map(id, found[:-1]):
                        scopes.append(vars(item))
        return found

    def _binding(self, get: Callable[[Any, str], Any], owner: Any, name: str) -> Any:
        """Watch which object a name refers to, and return that object."""
        item = get(owner, name)
        self._readers.append(lambda: get(owner, name) is item)
        return item


def _items(container: Any) -> Any:
    return container.values() if isinstance(container, dict) else container


def _belongs_to_user(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)
