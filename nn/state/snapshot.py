"""A model's whole state, kept in memory."""

from collections.abc import Mapping
from copy import deepcopy
from inspect import getattr_static
from types import MemberDescriptorType

import numpy as np

from autograd import Value
from autograd.compiler.purity.state import CONTAINERS, State
from autograd.graphs.nodes import read_data, write_data
from autograd.op import Array
from nn.module import Module
from nn.parameters.contents import Place, contents, holds_only_parameters, values_in
from nn.state.fingerprints import code_name, fingerprint
from nn.state.places import is_holder, is_left_alone, places, put


class Snapshot:
    """A `State` records which item is where. This adds the Values' numbers, and copies of data.

    Data that was changed in place is replaced by its copy and not rewritten, since others may hold
    it too.
    """

    def __init__(self, model: Module, trained: list[Value], others: list[Value]) -> None:
        """The Values in `trained` and `others` count too, even if the model does not hold them."""
        self._state = State()
        self._trained = list(trained)
        self._values = others + trained
        holders: dict[int, object] = {}
        data = []
        for place in places(model):
            if holds_only_parameters(place):
                self._values += values_in(place.item)
            elif not is_holder(place):
                data.append(place)
                continue
            holders[id(place.item)] = place.item
            self._watch(place.path, place.item)
        self._held = read_data(self._values)
        self._copies = [
            (place, fingerprint(place.item), _copy(place.item, holders))
            for place in data
            if _may_change_in_place(place.item)
        ]

    def has_changed(self) -> bool:
        if not np.array_equal(read_data(self._values), self._held):
            return True
        return self._state.change() is not None or bool(self._changed_data())

    def restore(self, trained: Array) -> None:
        """Put everything back, but with these numbers for the trained weights."""
        changed = self._changed_data()
        self._state.undo()
        for place, copy in changed:
            put(place, copy)
        write_data(self._values, self._held)
        write_data(self._trained, trained)

    def _watch(self, path: str, holder: object) -> None:
        if isinstance(holder, CONTAINERS | Mapping):
            self._state.watch_container(path, holder)
        elif not isinstance(holder, Value | tuple | frozenset):
            attributes = getattr(holder, "__dict__", {})
            self._state.watch_container(path, attributes)
            # Watch its slots too, and those attributes of its classes that no subclass overrides.
            parts = contents(holder)
            for name in parts.keys() - attributes:
                member = getattr_static(holder, name)
                if member is parts[name] or isinstance(member, MemberDescriptorType):
                    self._state.watch_variable(path, holder, name)

    def _changed_data(self) -> list[tuple[Place, object]]:
        """The places whose data has been changed in place, each with the copy that was kept."""
        return [(x, copy) for x, before, copy in self._copies if fingerprint(x.item) != before]


def _may_change_in_place(item: object) -> bool:
    return not (
        isinstance(item, str | int | float | None) or code_name(item) or is_left_alone(item)
    )


def _copy(item: object, shared: dict[int, object]) -> object:
    """A deep copy that still refers to the `shared` objects, which are given by their id."""
    try:
        return deepcopy(item, dict(shared))
    except (TypeError, RecursionError):  # The item is a file, say, or holds one.
        return item
