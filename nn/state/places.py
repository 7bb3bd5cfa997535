"""Finding each item of a model's state, and putting another in its place."""

from collections import deque
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence

import numpy as np

from nn.module import Module
from nn.optimizers import Optimizer
from nn.parameters.contents import Parts, Place, contents, holds_only_parameters, is_searched, walk
from nn.state.encoding import is_plain, is_plain_mapping
from nn.state.fingerprints import NOT_STATE, code_name

SEQUENCES = list | tuple | deque | np.ndarray


def is_holder(place: Place) -> bool:
    """Whether the item is a module, an object of the user's, or a container of more than data."""
    item = place.item
    if isinstance(item, Module):
        return True
    if is_plain(item) or is_plain_mapping(item) or code_name(item) or holds_only_parameters(place):
        return False
    if isinstance(item, np.ndarray):
        return item.dtype == object
    return isinstance(item, Mapping | SEQUENCES) or is_searched(item)


def places(model: Module, opens: Callable[[Place], bool] = is_holder) -> list[Place]:
    """The model and all that it holds, down to parameters and to items that are taken whole."""
    found: list[Place] = []

    def is_leaf(place: Place) -> bool:
        found.append(place)
        return not opens(place)

    # The walk yields only the leaves, but it asks `is_leaf` about every place on its way.
    list(walk(model, parts_of, is_leaf))
    return found


def parts_of(item: object) -> Parts:
    """Like `contents`, but with the cells of a sequence even if they are all numbers."""
    if isinstance(item, np.ndarray):
        return dict(enumerate(item.flat))
    if isinstance(item, SEQUENCES):
        return dict(enumerate(item))
    return contents(item)


def is_left_alone(item: object) -> bool:
    """Whether the item belongs to a run and not to the model, as an optimizer or a History does."""
    is_numeric = isinstance(item, np.ndarray) and item.dtype != object
    if isinstance(item, Mapping | SEQUENCES) and not is_numeric:  # This may be the last outputs.
        parts = parts_of(item).values()
        return bool(parts) and all(map(is_left_alone, parts))
    is_ours = type(item).__module__.split(".")[0] in ("autograd", "nn")
    return isinstance(item, NOT_STATE | Optimizer) or (is_ours and not callable(item))


def put(place: Place, item: object) -> None:
    """Put `item` where `place.item` was found."""
    holder = place.holder
    assert holder
    container = holder.item
    if isinstance(container, tuple) and holder.holder:  # A tuple has to be replaced as a whole.
        members = list(container)
        members[place.key] = item
        holder.item = getattr(type(container), "_make", tuple)(members)
        put(holder, holder.item)
    elif isinstance(container, np.ndarray):
        container.flat[place.key] = item
    elif isinstance(container, MutableMapping | MutableSequence):
        container[place.key] = item
    else:
        object.__setattr__(container, place.key, item)  # This works on a frozen dataclass too.
