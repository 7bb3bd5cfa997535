"""Arguments and results as a flat list of numbers, and the way back to their form."""

from collections.abc import Iterator, Mapping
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


def flatten_nest(x: Any) -> tuple[list[Any], Form]:
    """Like `flatten`, but also for dicts, and for lists and tuples whose parts differ in shape."""
    kind = dict if isinstance(x, Mapping) else tuple if isinstance(x, tuple) else type(x)
    if kind not in (dict, list, tuple) or not x:
        return flatten(() if kind is dict else x)
    items, forms = zip(*map(flatten_nest, x.values() if kind is dict else x))
    is_even = type(forms[0]) is tuple and len(set(forms)) == 1
    form: Form = Branches(kind, tuple(x if kind is dict else ()), forms)
    if is_even and kind is not dict and not isinstance(x, Several):
        form = len(x), *forms[0]
    return [item for part in items for item in part], form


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
    return form.kind(zip(form.keys, parts) if form.kind is dict else parts)
