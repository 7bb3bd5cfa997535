"""Plain data as JSON. docs/saving.md describes the tags."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np

from autograd.arrays.readout import is_plain_array

CONTAINERS: dict[str, type] = {x.__name__: x for x in (list, tuple, dict, deque, set, frozenset)}


def is_plain(item: object) -> bool:
    """Whether this is a number, text or None, or a built-in container or an array of those."""
    if isinstance(item, np.ndarray | np.generic):
        if not is_plain_array(item) and type(item) is not item.dtype.type:
            return False
        if item.dtype == object:
            return all(map(is_plain, item.flat))
        return item.dtype.kind in "biufU"
    if type(item) in CONTAINERS.values():
        return all(map(is_plain, members(item)))
    return item is None or type(item) in (bool, int, float, str)


def is_plain_mapping(item: object) -> bool:
    """Whether this is any kind of dict, such as a Counter, that holds plain data."""
    return isinstance(item, dict) and is_plain(dict(item))


def members(container: Any) -> Iterable[object]:
    """What one of the `CONTAINERS` holds, in an order that is the same in every process."""
    if isinstance(container, set | frozenset):
        return sorted(container, key=repr)
    return container.items() if isinstance(container, dict) else container


def encoded(item: object) -> object:
    """JSON has no inf, tuple or array, so each of those becomes an object that names its kind."""
    if isinstance(item, np.ndarray | np.generic):
        return _encoded_array(item)
    if isinstance(item, float) and not math.isfinite(item):
        return {"float": str(item)}
    if type(item) not in CONTAINERS.values():
        return item
    parts = list(map(encoded, members(item)))
    if isinstance(item, deque):
        return {"deque": parts, "maxlen": item.maxlen}
    return parts if isinstance(item, list) else {type(item).__name__: parts}


def _encoded_array(array: np.ndarray | np.generic) -> dict[str, object]:
    cells = array.ravel().tolist()
    if array.dtype == object:
        cells = list(map(encoded, cells))
    elif array.dtype.kind == "f":  # Only text can hold inf, or the digits of a long double.
        cells = [x if type(x) is float and math.isfinite(x) else str(x) for x in cells]
    return {
        "array": cells,
        "dtype": "str" if array.dtype.kind == "U" else array.dtype.name,
        "shape": list(array.shape) if isinstance(array, np.ndarray) else None,
    }


def decoded(item: object) -> Any:
    """The plain data that `encoded` was given."""
    if isinstance(item, list):
        return list(map(decoded, item))
    if not isinstance(item, dict):
        return item
    if "array" in item:
        if item["dtype"] == "object":
            array = np.fromiter(map(decoded, item["array"]), object)
        else:
            array = np.array(item["array"], item["dtype"])
            if not is_plain(array):
                raise ValueError(f"an array must hold numbers or text, not {item['dtype']}")
        return array[0] if item["shape"] is None else array.reshape(item["shape"])
    if "deque" in item:
        return deque(map(decoded, item["deque"]), item["maxlen"])
    [(tag, content)] = item.items()
    if tag == "float":
        return float(content)
    return CONTAINERS[tag](map(decoded, content))
