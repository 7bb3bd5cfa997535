"""Pytrees: numbers and arrays in nested lists, tuples, dicts and dataclasses.

Flattening a pytree gives a list of its numbers, and its *structure*, from which it can be
built again.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from math import prod
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays.array import check_size, size_of
from autograd.arrays.labelled import has_labels
from autograd.op import Array
from autograd.value import Operand, Value

Shape = tuple[int, ...]
PLAIN_NUMBERS = {float, int}
SCALARS = {float, int, Value}


class Branches(NamedTuple):
    """The structure of a container. The structure of a number or an array is just its shape."""

    kind: type
    keys: tuple[Hashable, ...]
    """The keys of a dict, or the fields of a dataclass."""
    parts: tuple["Shape | Branches", ...]


Structure = Shape | Branches


class Several(tuple[object, ...]):
    """A tuple that stays one, even if its parts would make an array."""


def _opened(x: Any) -> tuple[type, tuple[Hashable, ...], Sequence[object]] | None:
    """The kind, the keys and the parts of a container, or None for anything else."""
    if isinstance(x, Value | np.ndarray):
        return None
    if isinstance(x, list):
        return list, (), x
    if isinstance(x, tuple):
        kind: type = type(x) if hasattr(x, "_fields") else tuple  # A named tuple keeps its class.
        return kind, (), x
    if isinstance(x, Mapping):
        kind = OrderedDict if isinstance(x, OrderedDict) else dict
        return kind, tuple(x), list(x.values())
    if is_dataclass(type(x)) or type(x) is SimpleNamespace:
        names = tuple(getattr(x, "__dict__", None) or [field.name for field in fields(x)])
        return type(x), names, [getattr(x, name) for name in names]
    return None


def _closed(kind: Any, keys: tuple[Hashable, ...], parts: list[object]) -> object:
    """The container that `_opened` would take apart into these."""
    if issubclass(kind, dict):
        return kind(zip(keys, parts))
    if issubclass(kind, list | tuple):
        return getattr(kind, "_make", kind)(parts)
    container = kind.__new__(kind)
    for name, part in zip(keys, parts):
        object.__setattr__(container, str(name), part)  # This works on a frozen dataclass too.
    return container


def flatten(x: object) -> tuple[list[Any], Shape]:
    """The items of a number, a sequence or an array, and its shape."""
    if isinstance(x, Value | float):
        return [x], ()
    array = np.asarray(list(x) if isinstance(x, Iterator) else x, dtype=object)
    return array.ravel().tolist(), array.shape


def flatten_pytree(
    x: object, stays: Callable[[Sequence[object]], bool] = lambda _: False
) -> tuple[list[Any], Structure]:
    """Like `flatten`, for any pytree.

    A list or a tuple whose parts have one shape counts as an array, unless `stays` says True of it.
    """
    opened = _opened(x)
    if opened is None:
        return flatten(x)
    kind, keys, parts = opened
    may_be_array = isinstance(x, list | tuple) and not stays(x)
    if may_be_array and set(map(type, parts)) <= SCALARS:  # A shortcut for the usual case
        return list(parts), (len(parts),)

    items = []
    structures = []
    for part in parts:
        own_items, structure = flatten_pytree(part, stays)
        items += own_items
        structures.append(structure)
    if may_be_array and len(set(structures)) == 1 and not isinstance(structures[0], Branches):
        return items, (len(parts), *structures[0])
    return items, Branches(kind, keys, tuple(structures))


def flatten_argument(x: object) -> tuple[list[Any], Structure]:
    """Check and flatten an argument. Only lists and tuples of numbers count as arrays."""
    found = leaves(x)
    check_size(sum(map(size_of, found)))
    for leaf in found:
        check_plain(leaf)
    return flatten_pytree(x, lambda x: type(x) not in (list, tuple) or _holds_arrays(x))


def flatten_result(y: object) -> tuple[list[Any], Structure]:
    """Flatten a result. Only lists of numbers count as arrays, so a tuple stays a tuple."""
    return flatten_pytree(y, lambda y: isinstance(y, tuple) or _holds_arrays(y))


def _holds_arrays(parts: Sequence[object]) -> bool:
    if set(map(type, parts)) <= PLAIN_NUMBERS:  # This is much quicker than asking each part.
        return False
    return any(getattr(part, "ndim", 0) for part in parts)


def check_plain(leaf: Any) -> None:
    """Refuse an array that means more than its numbers, since a function would get only those."""
    if has_labels(leaf) and (leaf.ndim > 1 or list(leaf.index) != list(range(len(leaf)))):
        raise TypeError(
            f"a {type(leaf).__name__} would lose its labels as the argument to differentiate or "
            "compile by: pass .to_numpy()"
        )
    if isinstance(leaf, np.ndarray) and hasattr(leaf, "mask"):
        raise TypeError("a masked array would lose its mask: pass .filled(…) or .compressed()")
    if isinstance(leaf, np.matrix):
        raise TypeError("an np.matrix would lose the meaning of its *: pass np.asarray(x), with @")


def flatten_like(x: object, structure: Structure) -> list[Operand] | None:
    """The items of `x` in the order of `structure`, or None if `x` has another structure."""
    opened = _opened(x)
    if not isinstance(structure, Branches) or opened is None:
        items, own = flatten_argument(x)
        return items if own == structure else None
    _, keys, parts = opened
    if len(parts) != len(structure.parts) or set(keys) != set(structure.keys):
        return None
    if keys:
        by_key = dict(zip(keys, parts))
        parts = [by_key[key] for key in structure.keys]
    items = []
    for part, part_structure in zip(parts, structure.parts):
        part_items = flatten_like(part, part_structure)
        if part_items is None:
            return None
        items += part_items
    return items


def is_table(x: object) -> bool:
    """Whether `x` is a list or a tuple of plain numbers, or of lists whose first is a table."""
    if type(x) not in (list, tuple) or not isinstance(x, Sequence):
        return False
    kinds = set(map(type, x))
    return kinds <= PLAIN_NUMBERS or (kinds <= {list, tuple} and is_table(x[0]))


def leaves(x: object) -> list[Any]:
    """The numbers, arrays and tables that a pytree holds."""
    opened = _opened(x)
    if opened is None or is_table(x):
        return [x]
    _, _, parts = opened
    return [leaf for part in parts for leaf in leaves(part)]


def map_pytree(
    f: Callable[[Any], object], x: object, is_leaf: Callable[[object], bool] = lambda _: False
) -> Any:
    """A pytree of the same containers, with `f` applied to each leaf."""
    opened = _opened(x)
    if opened is None or is_leaf(x):
        return f(x)
    kind, keys, parts = opened
    return _closed(kind, keys, [map_pytree(f, part, is_leaf) for part in parts])


def size(structure: Structure) -> int:
    """How many numbers a pytree of this structure holds."""
    return sum(map(size, structure.parts)) if isinstance(structure, Branches) else prod(structure)


def unflatten(array: Array, *structures: Structure, lead: Shape = ()) -> Any:
    """Build a pytree from `array`, whose last axes hold the flat items, one axis per structure.

    With two structures, as for a Jacobian, each leaf of the first holds a pytree of the second.
    `lead` is the shape of any axes before those, such as a batch's, which every leaf keeps.
    """
    structure, *inner = structures
    if isinstance(structure, Branches):
        borders = np.cumsum([size(part) for part in structure.parts[:-1]], dtype=int)
        pieces = np.split(array, borders, -len(structures))
        parts = [unflatten(x, part, *inner, lead=lead) for x, part in zip(pieces, structure.parts)]
        return _closed(structure.kind, structure.keys, parts)
    shape = lead + structure
    if inner:
        return unflatten(array, *inner, lead=shape)
    return array.reshape(shape) if shape else array.item()
