"""A hash of an item that a file cannot hold, by which `load` tells whether it is the same.

Saved models hold these hashes, so an item's fingerprint must not change between releases.
"""

import copyreg
import hashlib
import json
import random
from collections.abc import Iterable, Iterator
from enum import Enum
from operator import methodcaller
from types import CodeType, FunctionType, MethodType

import numpy as np

from autograd import Value
from autograd.libraries.trust import Trust, trust
from autograd.op import Op
from nn.module import Module
from nn.state.encoding import CONTAINERS, members

# Neither a graph nor a stream of numbers can be put back.
NOT_STATE = Value | Iterator | random.Random | np.random.Generator | np.random.RandomState


def fingerprint(item: object) -> str:
    """The same for equal items, in any process. Code goes by its name and by what it holds."""
    try:
        content = json.dumps(_content(item, {}))
    except RecursionError:
        content = type(item).__name__
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def code_name(item: object) -> str | None:
    """The name of a function, a class, an operation or an enum's member. Data has none."""
    if isinstance(item, Op | Enum):
        return item.name
    return getattr(item, "__name__", None) if callable(item) else None


def _content(item: object, seen: dict[int, object]) -> object:
    """The item as nested lists of text. An object that is among those `seen` gives None."""
    if isinstance(item, np.ndarray | np.generic) and item.dtype != object:
        item = [item.dtype.kind, item.shape, hashlib.sha256(item.tobytes()).digest()]
    if isinstance(item, int | float | str | bytes | complex | np.dtype | None):
        return repr(item)
    if isinstance(item, NOT_STATE | Module) or id(item) in seen:
        return None
    if name := code_name(item):  # Code counts wherever it appears, except inside itself.
        return [name, *(_content(part, seen | {id(item): item}) for part in _held_by_code(item))]
    if not isinstance(item, tuple | frozenset):  # Python may or may not share equal ones of these.
        seen[id(item)] = item
    return [type(item).__name__, *(_content(part, seen) for part in _held_by_data(item))]


def _held_by_data(item: object) -> Iterable[object]:
    if hasattr(item, "__array__"):
        labels = [axis.tolist() for axis in getattr(item, "axes", ()) if axis is not item]
        return [*labels, np.asarray(item).tolist()]
    if type(item) in CONTAINERS.values():
        return members(item)
    # Any other object goes by what pickle would store.
    reduce = copyreg.dispatch_table.get(type(item), methodcaller("__reduce_ex__", 4))
    try:
        recipe = reduce(item)
    except Exception:
        return []
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _held_by_code(code: object) -> list[object]:
    """What tells functions of one name apart. Bytecode would change with Python's version."""
    if isinstance(code, MethodType):
        return [code.__self__]
    # The insides of a library's function may change with its version too.
    if not isinstance(code, FunctionType) or trust(code.__module__ or "") is not Trust.READ:
        return []
    captured = [cell.cell_contents for cell in code.__closure__ or ()]
    held: list[object] = [code.__defaults__, captured]
    if code.__name__ == "<lambda>":
        held.append(_names_and_floats(code.__code__))
    return held


def _names_and_floats(code: CodeType) -> set[object]:
    found: set[object] = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found |= _names_and_floats(constant)
        elif type(constant) is float:
            found.add(constant)
    return found
