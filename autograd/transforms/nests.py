"""Arguments and results as a flat list of numbers, and the way back to their form."""

from collections.abc import Callable, Iterator, Mapping
from math import prod
from typing import Any, NamedTuple

import numpy as np

from autograd.core.op import Array
from autograd.value import Value

Shape = tuple[int, ...]


class Branches(NamedTuple):
    """The form of a dict, a list or a tuple."""

    kind: type
    keys: tuple[object, ...]
    parts: tuple["Shape | Branches", ...]


Form = Shape | Branches


class Several(tuple[object, ...]):
    """A tuple that stays one, even if its parts would make an array."""


def flatten(x: object) -> tuple[list[Any], Shape]:
    """The items of a number, a sequence or an array, and its shape."""
    if isinstance(x, Value | float):
        return [x], ()
    array = np.asarray(list(x) if isinstance(x, Iterator) else x, dtype=object)
    return array.ravel().tolist(), array.shape


def flatten_nest(x: Any, keeps_arrays_apart: bool = False) -> tuple[list[Any], Form]:
    """Like `flatten`, but also for dicts, and for lists and tuples whose parts differ in shape."""
    is_named = _is_a_named_tuple(x)
    kind = dict if isinstance(x, Mapping) else tuple if isinstance(x, tuple) else type(x)
    if kind not in (dict, list, tuple) or not x:
        return flatten(() if kind is dict else x)
    parts = x.values() if kind is dict else x
    items, forms = zip(*[flatten_nest(part, keeps_arrays_apart) for part in parts])
    form: Form = Branches(type(x) if is_named else kind, tuple(x if kind is dict else ()), forms)
    is_even = type(forms[0]) is tuple and len(set(forms)) == 1
    is_apart = keeps_arrays_apart and (is_named or any(getattr(part, "ndim", 0) for part in parts))
    if is_even and kind is not dict and not (is_apart or isinstance(x, Several)):
        form = len(x), *forms[0]
    return [item for part in items for item in part], form


def flatten_argument(x: object) -> tuple[list[Any], Form]:
    """Lists of plain numbers become arrays, and the rest of a nest stays as it is."""
    return flatten_nest(x, keeps_arrays_apart=True)


def flatten_result(y: object, argument: Form) -> tuple[list[Any], Form]:
    """Arrays of one shape are stacked, unless they may be a new version of a list of parameters."""
    return flatten_nest(y, isinstance(argument, Branches) and argument.kind is not dict)


def map_nest(
    f: Callable[[Any], object], x: Any, is_leaf: Callable[[Any], bool] | None = None
) -> Any:
    """The same dicts, lists and tuples, with `f` of all else."""
    if type(x) is dict:
        return {key: map_nest(f, part, is_leaf) for key, part in x.items()}
    is_sequence = type(x) in (list, tuple) or _is_a_named_tuple(x)
    if is_sequence and not (is_leaf and is_leaf(x)):
        return _made(type(x), [map_nest(f, part, is_leaf) for part in x])
    return f(x)


def _is_a_named_tuple(x: object) -> bool:
    return isinstance(x, tuple) and hasattr(x, "_fields")


def _made(kind: type, parts: list[object]) -> object:
    return getattr(kind, "_make", kind)(parts)


def size(form: Form) -> int:
    return sum(map(size, form.parts)) if isinstance(form, Branches) else prod(form)


def unflatten(array: Array, *forms: Form, lead: Shape = ()) -> Any:
    """`array` has an axis of items for each form, after those of `lead`. The first is outermost."""
    form, *inner = forms
    if not isinstance(form, Branches):
        if inner:
            return unflatten(array, *inner, lead=lead + form)
        return array.reshape(lead + form) if lead or form else array.item()
    axis = array.ndim - len(forms)
    pieces = np.split(array, np.cumsum([size(part) for part in form.parts[:-1]], dtype=int), axis)
    parts = [unflatten(x, part, *inner, lead=lead) for x, part in zip(pieces, form.parts)]
    return dict(zip(form.keys, parts)) if form.kind is dict else _made(form.kind, parts)
