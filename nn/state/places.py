"""Finding each item of a model's state, and putting another in its place."""

from collections import deque
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence
from typing import Any

import numpy as np

from nn.module import Module
from nn.optimizers import Optimizer
from nn.parameters.contents import Parts, Place, contents, holds_only_parameters, is_searched, walk
from nn.state.encoding import code_name, is_no_state, is_plain

MISSING = object()
SEQUENCES = list, tuple, deque, np.ndarray


def places(model: Module, opens: Callable[[Place], bool] | None = None) -> list[Place]:
    """The model and all that it holds, down to parameters and to items that are taken whole."""
    found: list[Place] = []

    def is_last(place: Place) -> bool:
        found.append(place)
        return not (opens or is_holder)(place)

    deque(walk(model, parts_of, is_last), maxlen=0)
    return found


def parts_of(item: Any) -> Parts:
    if isinstance(item, SEQUENCES):
        return dict(enumerate(item.flat if isinstance(item, np.ndarray) else item))
    return contents(item)


def is_holder(place: Place) -> bool:
    """Whether it is a module, an object of the user's, or a container of more than plain data."""
    item = place.item
    if isinstance(item, Module):
        return True
    if is_plain(item) or is_plain_mapping(item) or code_name(item) or holds_only_parameters(place):
        return False
    if isinstance(item, np.ndarray):
        return item.dtype == object
    return isinstance(item, (Mapping, *SEQUENCES)) or is_searched(item)


def is_plain_mapping(item: object) -> bool:
    """Such as a Counter."""
    return isinstance(item, dict) and is_plain(dict(item))


def is_left_alone(item: object) -> bool:
    """An optimizer or a History belongs to a run, and not to the model."""
    is_numeric = isinstance(item, np.ndarray) and item.dtype != object
    if isinstance(item, (Mapping, *SEQUENCES)) and not is_numeric:  # Such as the last outputs
        return all(map(is_left_alone, parts := parts_of(item).values())) and bool(parts)
    is_ours = type(item).__module__.split(".")[0] in ("autograd", "nn") and not callable(item)
    return is_no_state(item) or isinstance(item, Optimizer) or is_ours


def put(holder: Place, key: Any, item: object) -> None:
    container = holder.item
    if isinstance(container, tuple) and holder.holder:
        members = [*container[:key], item, *container[key + 1 :]]
        holder.item = getattr(type(container), "_make", tuple)(members)
        put(holder.holder, holder.key, holder.item)
    elif isinstance(container, np.ndarray):
        container.flat[key] = item
    elif isinstance(container, MutableSequence) and key == len(container):
        container.append(item)
    elif isinstance(container, MutableMapping | MutableSequence):
        container[key] = item
    else:
        object.__setattr__(container, key, item)  # A frozen dataclass takes it too.
