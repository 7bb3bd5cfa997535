"""A model's weights as named arrays, for `state_dict` and `load_state_dict`."""

from collections.abc import Callable, Mapping
from functools import singledispatch
from typing import Any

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


@singledispatch
def shown_parts(module: object, parts: Parts) -> Parts:
    """A module's attributes as `state_dict` shows them. layouts.py has those that differ."""
    return parts


def state_dict(model: Any) -> dict[str, np.ndarray]:
    return {
        name: read_data(list(x.flat)).reshape(x.shape) if x.dtype == object else x.copy()
        for name, x in slots(model).items()
    }


def slots(model: Any, parts_of: Callable[[Any], Parts] = contents) -> dict[str, np.ndarray]:
    """Where each entry of the state lives: in an array of Values or an array of floats."""

    def shown(item: object) -> Parts:
        if not isinstance(item, Part):
            return parts_of(item)
        return shown_parts(
            item, {k: x for k, x in parts_of(item).items() if not _is_float_array(x)}
        )

    def is_entry(place: Place) -> bool:
        in_module = place.holder is not None and isinstance(place.holder.item, Part)
        return holds_only_parameters(place) or (in_module and _is_float_array(place.item))

    first: dict[int, Place] = {}
    for place in walk(model, shown, is_entry):
        first.setdefault(id(place.item), place)
    found = {place.path: _as_array(place.item) for place in first.values()}
    # A subclass with its own parameters() may keep some where the walk does not look.
    if parts_of is contents or not model.parameters.__module__.startswith("nn."):
        known = {value for slot in found.values() if slot.dtype == object for value in slot.flat}
        if hidden := [p for p in model.parameters() if p not in known]:
            found["parameters"] = np.fromiter(hidden, object)
    return found


def fill(slots: Mapping[str, np.ndarray], state: Mapping[str, ArrayLike]) -> None:
    missing, extra = slots.keys() - state.keys(), state.keys() - slots.keys()
    if missing or extra:
        raise ValueError(
            f"the weights do not fit: missing {sorted(missing)}, unexpected {sorted(extra)}"
        )
    arrays = {name: _fitting(name, state[name], slot.shape) for name, slot in slots.items()}
    numbers: dict[Value, float] = {}
    for name, slot in slots.items():
        pairs = zip(slot.flat, arrays[name].ravel().tolist()) if slot.dtype == object else ()
        for value, number in pairs:
            if numbers.setdefault(value, number) != number:
                raise ValueError(
                    f"the weights do not fit: the model ties one in {name} to another, "
                    "but they are given different numbers"
                )
    write_data(list(numbers), np.fromiter(numbers.values(), float))
    for name, slot in slots.items():
        if slot.dtype != object:
            slot[...] = arrays[name]


def _as_array(item: Any) -> np.ndarray:
    if isinstance(item, np.ndarray):
        return item
    return np.fromiter(values_in(item), object).reshape(() if isinstance(item, Value) else -1)


def _is_float_array(item: object) -> bool:
    return isinstance(item, np.ndarray) and item.dtype != object


def _fitting(name: str, numbers: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    try:
        array = np.asarray(numbers)
    except ValueError:
        raise ValueError(f"{name} has rows of unequal length, expected shape {shape}") from None
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    if array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise ValueError(f"{name} must hold finite numbers only")
    return array.astype(float)
