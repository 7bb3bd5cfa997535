"""A model's state other than its parameters, as the entries of its file.

An entry's `value` is put back. What a file cannot hold has a `check`, which must match already.
"""

from collections.abc import Mapping, MutableMapping
from copy import copy
from enum import Enum
from functools import cache
from typing import Any

import numpy as np

from autograd.libraries.trust import dotted_prefixes
from nn.module import Module
from nn.parameters.contents import Place, holds_only_parameters
from nn.state.encoding import decoded, encoded, is_plain, is_plain_mapping
from nn.state.fingerprints import fingerprint
from nn.state.layouts import NOT_AMONG_THE_ENTRIES
from nn.state.places import SEQUENCES, is_holder, is_left_alone, parts_of, places

Entry = dict[str, Any]
MISSING = object()
ADVICE = (
    "Build the model as it was when saved and pass it as into=, "
    'or pass only the file\'s "weights" to load_state_dict'
)

# ---- Saving


def entries(held: list[Place]) -> list[Entry]:
    found = []
    for place in held:
        if place.holder is None or _is_stored_elsewhere(place.holder.item, place.key):
            continue
        entry: Entry = {}
        if check := _check(place):
            entry["check"] = check
        data = _data(place.item)
        if data is not MISSING:
            entry["value"] = encoded(data)
        if entry:
            found.append({"in": place.holder.path, "key": encoded(_key(place.key)), **entry})
    return found


def _is_stored_elsewhere(holder: object, key: object) -> bool:
    return key in NOT_AMONG_THE_ENTRIES and isinstance(holder, NOT_AMONG_THE_ENTRIES[key])


def _key(key: object) -> object:
    """What stands for a key in the file."""
    return key if is_plain(key) else fingerprint(key)


def _data(item: Any) -> object:
    """What a file can hold of the item, or MISSING."""
    if is_plain(item):
        return item
    if is_plain_mapping(item):
        return dict(item)
    if hasattr(type(item), "axes") and hasattr(type(item), "iloc"):  # The item is from pandas.
        columns = [item] if item.ndim == 1 else [column for _, column in item.items()]
        if all(isinstance(x.dtype, np.dtype) and x.dtype.kind in "biuf" for x in columns):
            return list(map(np.asarray, columns))
    return MISSING


def _check(place: Place) -> str | None:
    """The fingerprint of whatever a file cannot hold of the item, if there is any such thing."""
    item = place.item
    if is_plain(item) or holds_only_parameters(place) or is_left_alone(item):
        return None
    if _data(item) is not MISSING:
        return fingerprint(type(item) if isinstance(item, dict) else item.axes)
    if not is_holder(place):
        return fingerprint(item)
    # A holder's parts have entries of their own, so only its keys or its class remain.
    if isinstance(item, Mapping | SEQUENCES):
        return fingerprint(getattr(item, "_fields", None) or set(map(_key, parts_of(item))))
    if type(item).__module__.startswith("nn."):
        return None  # This library's modules are told apart by their weights and attributes.
    return fingerprint(type(item))


# ---- Loading


def replacements(model: Module, stored: list[Entry], version: int) -> list[tuple[Place, object]]:
    """Check the entries against the model, and give each place with the item to put there."""
    paths = {""}
    for entry in stored:
        paths |= dotted_prefixes(entry["in"])
    holders = {place.path: place for place in places(model, lambda place: place.path in paths)}

    @cache
    def places_in(holder_path: str) -> dict[object, Place]:
        holder = holders[holder_path]
        return {_key(key): holder.part(key, item) for key, item in parts_of(holder.item).items()}

    found = []
    for entry in stored:
        path = entry["in"]
        key = decoded(entry["key"])
        name = f"{path}.{key}".lstrip(".")
        no_place = f"the model has no place for {name}. {ADVICE}"
        if path not in holders:
            raise ValueError(no_place)
        place = places_in(path).get(key) or holders[path].part(key, MISSING)
        if "check" in entry and (place.item is MISSING or _check(place) != entry["check"]):
            raise ValueError(f"the model's {name} is not as it was when saved. {ADVICE}")
        # An item that is already right stays the object that it is, since others may share it.
        if "value" not in entry or _equals(place.item, entry["value"]):
            continue
        if not _has_room(holders[path].item, place):
            raise ValueError(no_place)
        found.append((place, _rebuilt(place.item, entry, version)))
    return found


def _equals(item: object, value: object) -> bool:
    """Whether encoding the item gives this value. Their text tells 1 from 1.0 and from True."""
    return is_plain(item) and repr(encoded(item)) == repr(value)


def _has_room(holder: object, place: Place) -> bool:
    """Whether an item can be put at this place in the holder."""
    is_taken = place.item is not MISSING
    if isinstance(holder, SEQUENCES):
        return is_taken
    if isinstance(holder, Mapping | Enum):
        return isinstance(holder, MutableMapping)
    is_attribute = isinstance(place.key, str) and not place.key.startswith("__")
    return is_attribute and (is_taken or hasattr(holder, "__dict__"))


def _rebuilt(item: Any, entry: Entry, version: int) -> object:
    """The entry's value, in the form of the `item` that it replaces."""
    data = decoded(entry["value"])
    if version == 2 and hasattr(type(item), "axes") and isinstance(data, np.ndarray):
        return type(item)(data, *item.axes)  # Version 2 holds a table as one array.
    if "check" not in entry:
        return data
    if isinstance(item, dict):
        item = copy(item)
        item.clear()
        item.update(data)
        return item
    # The item is a pandas column or table, and `data` is the list of its columns.
    if item.ndim == 1:
        return type(item)(data[0], item.index, name=item.name)
    table = type(item)(dict(enumerate(data)), item.index)
    return table.set_axis(item.columns, axis=1)
