"""A model's state other than its parameters, as the entries of its file.

An entry's `value` is put back. What a file cannot hold has a `check`, which must match already.
"""

from collections.abc import Callable, Mapping, MutableMapping
from copy import copy
from enum import Enum
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from nn.module import Module
from nn.parameters.contents import Place, holds_only_parameters
from nn.state import places
from nn.state.encoding import decoded, encoded, fingerprint, is_plain
from nn.state.layouts import NOT_AMONG_THE_ENTRIES
from nn.state.places import MISSING, SEQUENCES, parts_of

Entry = dict[str, Any]
ADVICE = (
    "Build the model as it was when saved and pass it as into=, "
    'or pass only the file\'s "weights" to load_state_dict'
)


def entries(held: list[Place]) -> list[Entry]:
    found = []
    for place in held:
        if place.holder is None or _is_stored_elsewhere(place.holder.item, place.key):
            continue
        entry = {"check": check} if (check := _check(place)) else {}
        if (data := _data(place.item)) is not MISSING:
            entry["value"] = encoded(data)
        if entry:
            found.append({"in": place.holder.path, "key": encoded(_key(place.key))} | entry)
    return found


def restorer(model: Module, stored: list[Entry], version: int) -> Callable[[], None]:
    """Check the entries now, and give the function that puts them into the model."""
    paths = {"", *(x for e in stored for x in accumulate(e["in"].split("."), "{}.{}".format))}
    holders = {
        place.path: place for place in places.places(model, lambda place: place.path in paths)
    }

    @cache
    def parts_in(path: str) -> dict[object, Place]:
        return {_key(k): holders[path].part(k, x) for k, x in parts_of(holders[path].item).items()}

    changes = []
    for entry in stored:
        path, key = entry["in"], decoded(entry["key"])
        name = f"{path}.{key}".lstrip(".")
        if path not in holders:
            raise ValueError(f"the model has no place for {name}. {ADVICE}")
        place = parts_in(path).get(key) or holders[path].part(key, MISSING)
        if "check" in entry and (place.item is MISSING or _check(place) != entry["check"]):
            raise ValueError(f"the model's {name} is not as it was when saved. {ADVICE}")
        if "value" not in entry or _holds(place.item, entry["value"]):
            continue
        if not _has_room(place):
            raise ValueError(f"the model has no place for {name}. {ADVICE}")
        changes.append((holders[path], place.key, _rebuilt(place.item, entry, version)))

    def restore() -> None:
        for change in changes:
            places.put(*change)

    return restore


def _is_stored_elsewhere(holder: object, key: object) -> bool:
    return any(key in names and isinstance(holder, x) for x, names in NOT_AMONG_THE_ENTRIES.items())


def _key(key: object) -> object:
    return key if is_plain(key) else fingerprint(key)


def _data(item: Any) -> object:
    """What a file can hold of the item, if anything."""
    if is_plain(item):
        return item
    if places.is_plain_mapping(item):
        return dict(item)
    if hasattr(type(item), "axes") and hasattr(type(item), "iloc"):  # From pandas
        columns = [item] if item.ndim == 1 else [column for _, column in item.items()]
        if all(isinstance(x.dtype, np.dtype) and x.dtype.kind in "biuf" for x in columns):
            return list(map(np.asarray, columns))
    return MISSING


def _check(place: Place) -> str | None:
    """The fingerprint of the rest of the item, if there is a rest."""
    item = place.item
    if is_plain(item) or holds_only_parameters(place) or places.is_left_alone(item):
        return None
    if _data(item) is not MISSING:
        return fingerprint(type(item) if isinstance(item, dict) else item.axes)
    if not places.is_holder(place):
        return fingerprint(item)
    if isinstance(item, (Mapping, *SEQUENCES)):
        return fingerprint(getattr(item, "_fields", None) or set(map(_key, parts_of(item))))
    # This library's modules are told apart by their weights and their attributes.
    return None if type(item).__module__.startswith("nn.") else fingerprint(type(item))


def _holds(item: object, value: object) -> bool:
    """Then the item stays the object that it is, which others may share."""
    return is_plain(item) and repr(encoded(item)) == repr(value)


def _rebuilt(item: Any, entry: Entry, version: int) -> object:
    """The entry's value, in the form of the `item` that it replaces."""
    data = decoded(entry["value"])
    if version == 2 and hasattr(type(item), "axes") and isinstance(data, np.ndarray):
        return type(item)(data, *item.axes)  # It holds a table as one array.
    if "check" not in entry:
        return data
    if isinstance(item, dict):
        item = copy(item)
        item.clear()
        item.update(data)
        return item
    if item.ndim == 1:
        return type(item)(data[0], item.index, name=item.name)
    return type(item)(dict(enumerate(data)), item.index).set_axis(item.columns, axis=1)


def _has_room(place: Place) -> bool:
    assert place.holder
    holder, key = place.holder.item, place.key
    if isinstance(holder, SEQUENCES):
        return place.item is not MISSING
    if isinstance(holder, Mapping | Enum):
        return isinstance(holder, MutableMapping)
    is_object = hasattr(holder, "__dict__") or place.item is not MISSING
    return is_object and isinstance(key, str) and not key.startswith("__")
