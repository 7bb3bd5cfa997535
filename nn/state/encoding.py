"""Plain data as JSON, and a fingerprint for whatever is not plain."""

import copyreg
import hashlib
import json
import math
import random
from collections import deque
from collections.abc import Iterator, Mapping
from enum import Enum
from operator import methodcaller
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from autograd import Value
from autograd.arrays.readout import is_plain_array
from autograd.libraries.trust import Trust, trust
from autograd.op import Op
from nn.module import Module

CONTAINERS: dict[str, Any] = {x.__name__: x for x in (list, tuple, dict, deque, set, frozenset)}


def is_plain(item: Any) -> bool:
    """Numbers, text and None, and built-in containers and arrays of those."""
    if isinstance(item, np.ndarray | np.generic):
        if not is_plain_array(item) and type(item) is not item.dtype.type:
            return False
        return all(map(is_plain, item.flat)) if item.dtype == object else item.dtype.kind in "biufU"
    if type(item) in CONTAINERS.values():
        return all(map(is_plain, _members(item)))
    return item is None or type(item) in (bool, int, float, str)


def _members(container: Any) -> Any:
    if isinstance(container, set | frozenset):
        return sorted(container, key=repr)
    return container.items() if isinstance(container, Mapping) else container


def encoded(item: Any) -> Any:
    """JSON has no inf, tuple or array, so each of those is an object that names its kind."""
    if isinstance(item, np.ndarray | np.generic):
        cells = item.ravel().tolist()
        if item.dtype == object:
            cells = list(map(encoded, cells))
        elif item.dtype.kind == "f":  # Text holds inf, and the digits of a long double.
            cells = [x if type(x) is float and math.isfinite(x) else str(x) for x in cells]
        name = "str" if item.dtype.kind == "U" else item.dtype.name
        shape = list(item.shape) if isinstance(item, np.ndarray) else None
        return {"array": cells, "dtype": name, "shape": shape}
    if isinstance(item, deque):
        return {"deque": list(map(encoded, item)), "maxlen": item.maxlen}
    if type(item) in CONTAINERS.values():
        members = list(map(encoded, _members(item)))
        return members if isinstance(item, list) else {type(item).__name__: members}
    return {"float": str(item)} if isinstance(item, float) and not math.isfinite(item) else item


def decoded(item: Any) -> Any:
    if isinstance(item, list):
        return list(map(decoded, item))
    if not isinstance(item, dict):
        return item
    if "array" in item:
        if item["dtype"] == "object":
            array = np.fromiter(map(decoded, item["array"]), object)
        elif not is_plain(array := np.array(item["array"], item["dtype"])):
            raise ValueError(f"an array must hold numbers or text, not {item['dtype']}")
        return array[0] if item["shape"] is None else array.reshape(item["shape"])
    if "deque" in item:
        return deque(map(decoded, item["deque"]), item["maxlen"])
    ((kind, members),) = item.items()
    return float(members) if kind == "float" else CONTAINERS[kind](map(decoded, members))


def fingerprint(item: object) -> str:
    """The same for equal items, in any process. Code goes by its name and by what it holds."""
    try:
        content = json.dumps(_content(item, {}))
    except RecursionError:
        content = type(item).__name__
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def code_name(item: object) -> str | None:
    if isinstance(item, Op | Enum):
        return item.name
    return getattr(item, "__name__", None) if callable(item) else None


def _held_by_code(code: object) -> list[object]:
    """What tells functions of one name apart. Bytecode would change with Python's version."""
    if isinstance(code, MethodType):
        return [code.__self__]
    if not isinstance(code, FunctionType):
        return []
    if trust(code.__module__ or "") is not Trust.READ:  # A library's insides may change.
        return []
    held: list[object] = [
        code.__defaults__,
        [cell.cell_contents for cell in code.__closure__ or ()],
    ]
    return [*held, _names_in(code.__code__)] if code.__name__ == "<lambda>" else held


def _names_in(code: CodeType) -> set[object]:
    inner = (_names_in(x) for x in code.co_consts if isinstance(x, CodeType))
    return {*code.co_names, *(x for x in code.co_consts if type(x) is float)}.union(*inner)


def is_no_state(item: object) -> bool:
    """A graph, or a stream of random or other numbers: neither can be put back."""
    streams = Iterator, random.Random, np.random.Generator, np.random.RandomState
    return isinstance(item, (Value, *streams))


def _content(item: Any, seen: dict[int, object]) -> object:
    if isinstance(item, np.ndarray | np.generic) and item.dtype != object:
        item = [item.dtype.kind, item.shape, hashlib.sha256(item.tobytes()).digest()]
    if item is None or isinstance(item, bool | int | float | str | bytes | complex | np.dtype):
        return repr(item)
    if is_no_state(item) or isinstance(item, Module) or id(item) in seen:
        return None
    if not isinstance(item, tuple | frozenset):  # Equal ones of those may or may not be one object.
        seen[id(item)] = item
    if name := code_name(item):
        del seen[id(item)]
        return [name, *(_content(part, seen | {id(item): item}) for part in _held_by_code(item))]
    if hasattr(item, "__array__"):
        labels = [axis.tolist() for axis in getattr(item, "axes", ()) if axis is not item]
        parts = [*labels, np.asarray(item).tolist()]
    elif type(item) in CONTAINERS.values():
        parts = _members(item)
    else:
        try:  # What pickle would store
            recipe = copyreg.dispatch_table.get(type(item), methodcaller("__reduce_ex__", 4))(item)
        except Exception:
            recipe = ""
        parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    return [type(item).__name__, *(_content(part, seen) for part in parts)]
