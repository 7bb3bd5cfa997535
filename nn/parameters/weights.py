"""A model's weights as named arrays, for `state_dict` and `load_state_dict`."""

from collections.abc import Callable, Mapping
from functools import singledispatch
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from autograd import Value
from autograd.graphs.nodes import read_data, write_data
from nn.parameters.contents import (
    Part,
    Parts,
    Place,
    contents,
    holds_only_parameters,
    values_in,
    walk,
)


class Model(Protocol):
    def parameters(self) -> list[Value]: ...


@singledispatch
def shown_parts(module: object, parts: Parts) -> Parts:
    """A module's attributes as `state_dict` shows them.

    nn/state/layouts.py registers the modules that show something other than what they hold.
    """
    return parts


def state_dict(model: Model) -> dict[str, np.ndarray]:
    """A copy of the numbers in each of the model's `slots`."""
    state = {}
    for name, slot in slots(model).items():
        if _is_float_array(slot):
            state[name] = slot.copy()
        else:
            state[name] = read_data(values_in(slot)).reshape(slot.shape)
    return state


def slots(model: Model, parts_of: Callable[[object], Parts] = contents) -> dict[str, np.ndarray]:
    """Where each entry of the state lives: in an array of Values or an array of floats."""

    def shown(item: object) -> Parts:
        parts = parts_of(item)
        if not isinstance(item, Part):
            return parts
        # A module's arrays of floats are left out, unless `shown_parts` puts them back.
        return shown_parts(item, {key: x for key, x in parts.items() if not _is_float_array(x)})

    def is_entry(place: Place) -> bool:
        in_module = place.holder is not None and isinstance(place.holder.item, Part)
        return holds_only_parameters(place) or (in_module and _is_float_array(place.item))

    first: dict[int, Place] = {}  # An item that is held twice goes by its first path.
    for place in walk(model, shown, is_entry):
        first.setdefault(id(place.item), place)
    found = {place.path: _as_array(place.item) for place in first.values()}

    # A subclass with its own parameters() may keep some where the walk does not look.
    if parts_of is contents or not model.parameters.__module__.startswith("nn."):
        known = {value for slot in found.values() for value in values_in(slot)}
        hidden = [p for p in model.parameters() if p not in known]
        if hidden:
            found["parameters"] = _as_array(hidden)
    return found


def fill(slots: Mapping[str, np.ndarray], state: Mapping[str, ArrayLike]) -> None:
    """Put the numbers of `state` into the slots, or raise and change nothing."""
    missing = sorted(slots.keys() - state.keys())
    extra = sorted(state.keys() - slots.keys())
    if missing or extra:
        raise ValueError(f"the weights do not fit: missing {missing}, unexpected {extra}")
    arrays = {name: _checked_array(name, state[name], slot.shape) for name, slot in slots.items()}
    numbers: dict[Value, float] = {}
    for name, slot in slots.items():
        for value, number in zip(values_in(slot), arrays[name].ravel().tolist()):
            if numbers.setdefault(value, number) != number:
                raise ValueError(
                    f"the weights do not fit: the model ties one in {name} to another, "
                    "but they are given different numbers"
                )
    write_data(list(numbers), np.fromiter(numbers.values(), float))
    for name, slot in slots.items():
        if _is_float_array(slot):
            slot[...] = arrays[name]


def _as_array(item: object) -> np.ndarray:
    """A Value or a list of Values as an array. An array stays itself."""
    if isinstance(item, np.ndarray):
        return item
    shape = () if isinstance(item, Value) else -1
    return np.fromiter(values_in(item), object).reshape(shape)


def _is_float_array(item: object) -> bool:
    return isinstance(item, np.ndarray) and item.dtype != object


def _checked_array(name: str, numbers: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """The entry `name` as an array of finite floats, which must have this shape."""
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(f"{name} has rows of unequal length, expected shape {shape}") from None
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers only")
    return array.astype(float)
