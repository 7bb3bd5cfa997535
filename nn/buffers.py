"""A model's own numbers and numeric arrays, which are not trained but belong in its file."""

import math
from collections import deque
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence
from typing import Any

import numpy as np

from nn.contents import Place, contents, holds_only_parameters, walk
from nn.module import Module

NUMBERS = bool, int, float
CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, dict, deque)}


def places(model: Module) -> list[Place]:
    """The model and all that it holds, down to plain data and parameters."""
    found: list[Place] = []

    def is_last(place: Place) -> bool:
        found.append(place)
        return _is_plain(place.item) or holds_only_parameters(place)

    deque(walk(model, _own_contents, is_last), maxlen=0)
    return found


def buffers(held: list[Place]) -> list[dict[str, Any]]:
    """Each attribute or element that is plain data with a number in it, ready for JSON."""
    return [
        {"in": place.holder.path, "key": _encoded(place.key), "value": _encoded(place.item)}
        for place in held
        if place.holder
        and _is_plain(place.item)
        and _has_number(place.item)
        and _is_plain(place.key)
    ]


def restorer(held: list[Place], entries: list[dict[str, Any]]) -> Callable[[], None]:
    """Check the entries now, and give the function that puts them into the model."""
    holders = {place.path: place for place in held}
    changes = []
    for entry in entries:
        holder, key = holders.get(entry["in"]), _decoded(entry["key"])
        if holder is None or not _has_room(holder.item, key):
            raise ValueError(
                f"the model has no place for {entry['in']}.{key}. Build it as it was when saved, "
                'or pass only the file\'s "weights" to load_state_dict'
            )
        item = _decoded(entry["value"])
        frame: Any = contents(holder.item).get(key)
        is_table = _is_table(frame) and isinstance(item, np.ndarray)
        changes.append((holder, key, type(frame)(item, *frame.axes) if is_table else item))

    def restore() -> None:
        for holder, key, item in changes:
            _put(holder, key, item)

    return restore


def _own_contents(item: object) -> Mapping[Any, Any]:
    stored = getattr(item, "_stored_elsewhere", ()) if isinstance(item, Module) else ()
    parts = {key: part for key, part in contents(item).items() if key not in stored}
    return parts | {key: np.asarray(part) for key, part in parts.items() if _is_table(part)}


def _is_table(item: Any) -> bool:
    """A pandas table or column of numbers. Its labels are the instance's to supply."""
    return hasattr(type(item), "axes") and np.asarray(item).dtype.kind in "biuf"


def _is_plain(item: object) -> bool:
    if isinstance(item, (np.ndarray, np.generic)) and not isinstance(item, str):
        return type(item) in (np.ndarray, item.dtype.type) and item.dtype.kind in "biuf"
    if type(item) in CONTAINERS.values():
        return all(map(_is_plain, _members(item)))
    return item is None or type(item) in (bool, int, float, str)


def _has_number(item: object) -> bool:
    if type(item) in CONTAINERS.values():
        return any(map(_has_number, _members(item)))
    return item is not None and not isinstance(item, str)


def _members(container: Any) -> Any:
    return container.items() if isinstance(container, dict) else container


def _encoded(item: Any) -> Any:
    """JSON has no inf, tuple or array, so each of those is an object that names its kind."""
    if isinstance(item, (np.ndarray, np.generic)):
        numbers = [
            x if type(x) in NUMBERS and math.isfinite(x) else str(x) for x in item.ravel().tolist()
        ]
        shape = item.shape if isinstance(item, np.ndarray) else None
        return {"array": numbers, "dtype": item.dtype.name, "shape": shape}
    if isinstance(item, deque):
        return {"deque": list(map(_encoded, item)), "maxlen": item.maxlen}
    if isinstance(item, (list, tuple, dict)):
        members = list(map(_encoded, _members(item)))
        return members if isinstance(item, list) else {type(item).__name__: members}
    return {"float": str(item)} if isinstance(item, float) and not math.isfinite(item) else item


def _decoded(item: Any) -> Any:
    if isinstance(item, list):
        return list(map(_decoded, item))
    if not isinstance(item, dict):
        return item
    if "array" in item:
        array = np.array(item["array"], item["dtype"])
        if not _is_plain(array):
            raise ValueError(f"an array must hold numbers, not {item['dtype']}")
        return array[0] if item["shape"] is None else array.reshape(item["shape"])
    if "deque" in item:
        return deque(map(_decoded, item["deque"]), item["maxlen"])
    ((kind, members),) = item.items()
    return float(members) if kind == "float" else CONTAINERS[kind](map(_decoded, members))


def _has_room(holder: object, key: object) -> bool:
    if isinstance(holder, (list, tuple, deque, np.ndarray)):
        return key in range(holder.size if isinstance(holder, np.ndarray) else len(holder))
    if isinstance(holder, Mapping):
        return isinstance(holder, MutableMapping)
    is_object = hasattr(holder, "__dict__") or key in contents(holder)
    return is_object and isinstance(key, str) and not key.startswith("__")


def _put(holder: Place, key: Any, item: object) -> None:
    container = holder.item
    if isinstance(container, tuple) and holder.holder:
        members = [*container[:key], item, *container[key + 1 :]]
        holder.item = getattr(type(container), "_make", tuple)(members)
        _put(holder.holder, holder.key, holder.item)
    elif isinstance(container, np.ndarray):
        container.flat[key] = item
    elif isinstance(container, (MutableMapping, MutableSequence)):
        container[key] = item
    else:
        object.__setattr__(container, key, item)  # A frozen dataclass takes it too.
